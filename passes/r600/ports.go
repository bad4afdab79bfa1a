package r600

import (
	"fmt"

	"github.com/wavepipe/wavepipe/isa/r600"
)

// forward makes final what bundling has found possible.
func forward(c *code) error {
	for _, b := range c.blocks {
		var previous []*inst
		for group := range b.groups {
			if group[0].startsClause {
				previous = nil
			}
			final := forwarded(group, previous)
			if !chooseSwizzles(final) {
				return fmt.Errorf("the group of `%s` needs more read ports than there are", group[0])
			}
			for i, in := range group {
				*in = final[i]
			}
			previous = group
		}
	}
	return nil
}

// forwarded returns copies of a group's instructions that read the previous group's results from PV and PS.
func forwarded(group, previous []*inst) []inst {
	copies := make([]inst, len(group))
	for i, in := range group {
		copies[i] = *in
		for n, o := range in.Sources() {
			for _, earlier := range previous {
				if !earlier.Write || earlier.Dst.Relative || o.Relative || !sameRegister(o, earlier.Dst) {
					continue
				}
				if copies[i].Src[n].Sel = r600.PV; earlier.inTrans {
					copies[i].Src[n].Sel, copies[i].Src[n].Chan = r600.PS, 0
				}
			}
		}
	}
	return copies
}

// ports holds which register each channel reads in each cycle, counted from 1.
type ports [3][4]r600.Sel

// The cycle in which each swizzle reads each source.
var (
	vectorCycles = [...][3]int{{0, 1, 2}, {0, 2, 1}, {1, 2, 0}, {1, 0, 2}, {2, 0, 1}, {2, 1, 0}}
	transCycles  = [...][3]int{{2, 1, 0}, {1, 2, 2}, {2, 1, 2}, {2, 2, 1}}
)

// chooseSwizzles finds the first swizzles with which the group's reads do not collide, trans first.
func chooseSwizzles(group []inst) bool { return searchSwizzles(group, ports{}) }

func searchSwizzles(group []inst, taken ports) bool {
	if len(group) == 0 {
		return true
	}
	in, rest, choices := &group[0], group[1:], vectorCycles[:]
	if last := len(group) - 1; group[last].inTrans {
		in, rest, choices = &group[last], group[:last], transCycles[:]
	}
	var failed [len(vectorCycles)]ports
	for swizzle, cycles := range choices {
		next, ok := taken.with(in, cycles)
		for _, earlier := range failed[:swizzle] {
			ok = ok && (earlier != next || next == ports{})
		}
		if !ok {
			continue
		}
		if searchSwizzles(rest, next) {
			in.Swizzle = uint8(swizzle)
			return true
		}
		failed[swizzle] = next
	}
	return false
}

// with adds an instruction's reads. The trans slot reads its constants in the first cycles.
func (p ports) with(in *inst, cycles [3]int) (ports, bool) {
	constants := 0
	for _, o := range in.Sources() {
		if in.inTrans && o.Sel.IsConstant() {
			constants++
		}
	}
	for n, o := range in.Sources() {
		if !o.Sel.IsConstant() && cycles[n] < constants {
			return p, false
		}
		if o.Sel >= r600.GPRs || n == 1 && !in.inTrans && sameRegister(o, in.Src[0]) {
			continue
		}
		register, port := o.Sel+1, &p[cycles[n]][o.Chan]
		if o.Relative {
			register += r600.GPRs
		}
		if *port != 0 && *port != register {
			return p, false
		}
		*port = register
	}
	return p, constants <= 2
}
