package r600

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/isa/r600"
)

// usableGPRs leaves out the last four, which a driver may set aside as clause temporaries.
const usableGPRs = r600.GPRs - 4

// allocate gives each value, in the order of their starts, the lowest free register in its channel.
// Nothing is spilled: if the schedule needs too many registers, the source's order is tried instead,
// and then every value is let into any channel.
func allocate(c *code) error {
	if !c.assign(false) {
		for _, b := range c.blocks {
			slices.SortStableFunc(b.insts, func(x, y *inst) int { return cmp.Compare(x.order, y.order) })
		}
		if !c.assign(false) {
			if c.freeChannelX(); !c.assign(true) {
				return fmt.Errorf("the kernel needs more than the %d registers of the chip", usableGPRs)
			}
		}
	}
	c.eachVirtual(func(o *operand) {
		r := &c.registers[number(*o)]
		if o.Sel = r.gpr; !r.tuple {
			o.Chan = r.channel
		}
		c.gprs = max(c.gprs, int(r.gpr)+1)
	})
	if c.gprs = max(c.gprs, 1); c.frame.rows > 0 {
		c.gprs = max(c.gprs, frameBase+c.frame.rows)
	}
	for _, b := range c.blocks {
		b.insts = slices.DeleteFunc(b.insts, func(in *inst) bool {
			in.partial = false
			return in.kind == fenceInst || in.isCopy() && in.Dst == in.Src[0]
		})
	}
	return nil
}

// freeChannelX keeps the operands of fetches and stores in X only for the length of a copy.
func (c *code) freeChannelX() {
	for n, r := range c.registers {
		if !r.tuple && !r.input {
			c.registers[n].required, c.registers[n].channel = false, anyChannel
		}
	}
	for _, b := range c.blocks {
		var insts []*inst
		for _, in := range b.insts {
			var after []*inst
			for _, o := range [...]*operand{&in.Src[0], &in.Src[1], &in.Dst} {
				if clauseKind(in) == aluInst || !isVirtual(*o) || c.registers[number(*o)].tuple {
					continue
				}
				temporary := c.newRegister(register{channel: chanX, required: true})
				if o == &in.Dst {
					after = append(after, move(*o, temporary))
				} else {
					insts = append(insts, move(temporary, *o))
				}
				*o = temporary
			}
			insts = append(append(insts, in), after...)
		}
		b.insts = insts
	}
}

// file holds when each channel of each register is taken.
type file [usableGPRs][4]spans

// take claims the first free register that suits r, trying only the channels given.
func (f *file) take(r *register, parts []spans, channels ...uint8) bool {
	for gpr := range f {
		for _, channel := range channels {
			row := f[gpr][channel:]
			if !slices.EqualFunc(row[:len(parts)], parts, func(taken, life spans) bool { return !taken.overlaps(life) }) {
				continue
			}
			for i, life := range parts {
				row[i] = row[i].with(life)
			}
			r.gpr, r.channel = r600.Sel(gpr), channel
			return true
		}
	}
	return false
}

// assign reports whether every value has found a register. When pressed, those with the least choice go first.
func (c *code) assign(pressed bool) bool {
	lives, f := c.lifetimes(), new(file)
	for row := range c.frame.rows {
		for _, channel := range c.frame.channels {
			f[frameBase+row][channel] = spans{{0, 1 << 30}}
		}
	}
	var order []int
	for n, r := range c.registers {
		if r.input {
			f[r.gpr][r.channel] = lives[4*n]
		} else if len(lives[4*n]) > 0 {
			order = append(order, n)
		}
	}
	rank := func(n int) int {
		switch r := c.registers[n]; {
		case pressed && r.tuple:
			return 0
		case pressed && r.required:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Or(rank(a)-rank(b), lives[4*a][0].start-lives[4*b][0].start) })
	for _, n := range order {
		r, parts := &c.registers[n], lives[4*n:4*n+1]
		if r.tuple {
			parts = parts[:4]
		}
		wished := r.channel != anyChannel && f.take(r, parts, r.channel)
		if !wished && (r.required || !f.take(r, parts, chanX, chanY, chanZ, chanW)) {
			return false
		}
	}
	return true
}
