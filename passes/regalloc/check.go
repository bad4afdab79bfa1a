package regalloc

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// The checker shares nothing with the allocator but its result. It runs the function on symbols:
// each physical register and spill slot holds the name of the virtual dword last put there, names
// that disagree where paths meet are lost, and every operand must find its own name in its place.
const (
	untouched mir.Reg = 0         // on a path where the value was never defined
	lost      mir.Reg = 1<<32 - 1 // clobbered, stale or ambiguous
)

// placesPerStep is what the budget is charged for the state of a block.
const placesPerStep = 256

type checker struct {
	f           *mir.Func
	phys        []isa.Reg
	origin      []mir.Reg
	scalarSlots int
	preserved   func(*mir.Inst) regSet // the VGPRs that outlive a call
	scalar      bool
	split       map[mir.Reg]bool  // names that can be in several places
	slotsOf     map[mir.Reg][]int // where each name has ever been stored
}

func check(f *mir.Func, phys []isa.Reg, origin []mir.Reg, scalarSlots int, preserved func(*mir.Inst) regSet) error {
	c := checker{f: f, phys: phys, origin: origin, scalarSlots: scalarSlots, preserved: preserved,
		split: map[mir.Reg]bool{}, slotsOf: map[mir.Reg][]int{}}
	for _, r := range origin {
		c.split[r] = true
	}
	for _, c.scalar = range []bool{true, false} {
		if err := c.run(); err != nil {
			return fmt.Errorf("the register allocation is wrong: %w", err)
		}
	}
	return nil
}

func (c *checker) run() error {
	f := c.f
	clear(c.slotsOf)
	places := int(isa.NumRegs) + f.Frame.Size/4 + 1
	if c.scalar {
		places = int(isa.V0) + c.scalarSlots
	}
	entry, dirty := make([][]mir.Reg, len(f.Blocks)), make([]bool, len(f.Blocks))
	entry[f.Layout[0].ID], dirty[f.Layout[0].ID] = make([]mir.Reg, places), true
	state := make([]mir.Reg, places)
	for slices.Contains(dirty, true) {
		for _, b := range f.Layout {
			if !dirty[b.ID] {
				continue
			}
			dirty[b.ID] = false
			f.Budget.Spend(copy(state, entry[b.ID]) / placesPerStep)
			for i, in := range b.Insts {
				if err := c.step(state, in); err != nil {
					return fmt.Errorf("block %d, instruction %d (%s): %w", b.ID, i, in.Info().Name, err)
				}
			}
			succs := b.Succs
			if c.scalar {
				succs = b.WaveSuccs
			}
			for _, s := range succs {
				dirty[s] = meet(&entry[s], state) || dirty[s]
			}
		}
	}
	return nil
}

func meet(into *[]mir.Reg, state []mir.Reg) (changed bool) {
	if *into == nil {
		*into = slices.Clone(state)
		return true
	}
	for i, name := range state {
		old := (*into)[i]
		if name == untouched || name == old || old == lost {
			continue
		}
		if old != untouched {
			name = lost
		}
		(*into)[i], changed = name, true
	}
	return changed
}

func (c *checker) mine(o mir.Operand) bool { return allocatable(o) && (o.Kind == mir.SGPR) == c.scalar }

func (c *checker) locate(r mir.Reg) (place int, name mir.Reg) {
	if r.Virtual() {
		return int(c.phys[r]), cmp.Or(c.origin[r], r)
	}
	return int(r), r + 1 // s0 must differ from untouched
}

func (c *checker) step(state []mir.Reg, in *mir.Inst) error {
	if in.Op == mir.Spill || in.Op == mir.Reload {
		c.move(state, in)
		return nil
	}
	if earlyClobber(c.f, in, in.Info().Traits) && in.Tied() == nil {
		c.write(state, in)
	}
	for _, o := range in.Sources() {
		for r := o.Reg; c.mine(o) && r < o.End(); r++ {
			if place, name := c.locate(r); state[place] != name && state[place] != untouched {
				return fmt.Errorf("register %d no longer holds value %d", place, name)
			}
		}
	}
	if in.Op == isa.STrap && len(in.Args) > 1 {
		clear(state) // an abort, whose handler is given the queue over the scratch descriptor, and does not come back
	}
	if in.Op == mir.Call {
		vgprs := c.preserved(in)
		for r := range isa.NumRegs {
			kept := r.IsVGPR() && vgprs.has(r.Index()) || !r.IsVGPR() && mir.CalleeSaved(r)
			if r.IsScalar() == c.scalar && !kept && state[r] != untouched {
				state[r] = lost
			}
		}
	}
	c.write(state, in)
	return nil
}

func (c *checker) write(state []mir.Reg, in *mir.Inst) {
	for _, o := range in.Defs() {
		for r := o.Reg; c.mine(o) && r < o.End(); r++ {
			place, name := c.locate(r)
			if c.split[name] && !c.hops(in, name, r-o.Reg) {
				c.outdate(state, name)
			}
			state[place] = name
		}
	}
}

// hops reports whether an instruction only moves a name to another place.
func (c *checker) hops(in *mir.Inst, name, at mir.Reg) bool {
	if in.Op != mir.Copy || !in.Args[1].IsVirtual() {
		return false
	}
	_, from := c.locate(in.Args[1].Reg + at)
	return from == name
}

// outdate loses every copy of a name.
func (c *checker) outdate(state []mir.Reg, name mir.Reg) {
	for i, held := range state[:c.firstSlot()] {
		if held == name {
			state[i] = lost
		}
	}
	for _, slot := range c.slotsOf[name] {
		if state[slot] == name {
			state[slot] = lost
		}
	}
}

func (c *checker) firstSlot() int {
	if c.scalar {
		return int(isa.V0)
	}
	return int(isa.NumRegs)
}

func (c *checker) move(state []mir.Reg, in *mir.Inst) {
	o, slot := in.Args[0], c.firstSlot()+int(in.Offset)/4
	for i := 0; c.mine(o) && i < int(o.Size); i++ {
		if place, _ := c.locate(o.Reg + mir.Reg(i)); in.Op == mir.Spill {
			name := state[place]
			if state[slot+i] = name; name != untouched && name != lost && !slices.Contains(c.slotsOf[name], slot+i) {
				c.slotsOf[name] = append(c.slotsOf[name], slot+i)
			}
		} else {
			state[place] = state[slot+i]
		}
	}
}
