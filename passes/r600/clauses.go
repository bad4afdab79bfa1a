package r600

import (
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/isa/r600"
)

// clause is a control-flow instruction with what it runs, if anything.
type clause struct {
	r600.CF
	groups  []group
	fetches []r600.Fetch
	jump    *clause // of an ELSE: the JUMP that goes to it
}

type group struct {
	insts    []*inst
	literals []operand // a whole number of slots
}

func formClauses(c *code) {
	for _, b := range c.blocks {
		var open *clause
		begin := func(cf r600.CF) {
			open = &clause{CF: cf}
			b.clauses = append(b.clauses, open)
		}
		start := 0
		for i, in := range b.insts {
			switch {
			case in.kind == ratInst:
				begin(in.update())
			case in.kind == fetchInst:
				if open == nil || !open.canFetch(in.fetch()) {
					begin(r600.CF{Op: r600.Tex})
				}
				open.fetches, open.Count = append(open.fetches, in.fetch()), open.Count+1
			case !in.Last:
				continue
			default:
				if b.insts[start].startsClause {
					begin(r600.CF{Op: r600.RunALU})
				}
				open.addGroup(b.insts[start : i+1])
			}
			start = i + 1
		}
	}
}

// canFetch reports whether a fetch can join the clause, whose own results arrive only when it ends.
func (c *clause) canFetch(f r600.Fetch) bool {
	return c.Op == r600.Tex && c.Count < r600.MaxClauseFetches &&
		!slices.ContainsFunc(c.fetches, func(earlier r600.Fetch) bool { return earlier.Dst == f.Address.Sel })
}

func (c *clause) addGroup(insts []*inst) {
	literals := literalsOf(insts)
	for _, in := range insts {
		for n, o := range in.Sources() {
			if c.Cached = c.Cached || o.Sel.IsCached(); o.Sel == r600.Literal {
				in.Src[n].Chan = uint8(slices.Index(literals, bare(o)))
			}
		}
	}
	if len(literals)%2 != 0 {
		literals = append(literals, operand{Sel: r600.Literal})
	}
	c.groups, c.Count = append(c.groups, group{insts, literals}), c.Count+len(insts)+len(literals)/2
}

// finalizer writes the control-flow program, and fills in each target when it gets there.
type finalizer struct {
	*code
	chip   r600.Chip
	open   []*clause   // the JUMP or ELSE of each open branch, and the start of each open loop
	breaks [][]*clause // of each open loop
}

func finalize(c *code, chip r600.Chip) error {
	f := finalizer{code: c, chip: chip}
	for _, b := range c.blocks {
		c.program = append(c.program, b.clauses...)
		f.end(b.end)
	}
	if last := f.last(); last != nil && last.Op == r600.RATCacheless {
		last.End = true
	}
	f.add(r600.CF{Op: r600.Nop, End: true})
	c.slots = uint32(len(c.program)+1) &^ 1
	for _, cl := range c.program {
		if cl.Op == r600.Tex {
			cl.Address, c.slots = c.slots, c.slots+2*uint32(cl.Count)
		}
	}
	for _, cl := range c.program {
		if cl.Op.IsALU() {
			cl.Address, c.slots = c.slots, c.slots+uint32(cl.Count)
		}
	}
	if c.stack > 255 || c.slots >= 1<<22 {
		return fmt.Errorf("the kernel needs %d stack entries and %d slots, which %s cannot address", c.stack, c.slots, chip.Name)
	}
	return nil
}

func (f *finalizer) here() uint32 { return uint32(len(f.program)) }

func (f *finalizer) add(cf r600.CF) *clause {
	f.program = append(f.program, &clause{CF: cf})
	return f.last()
}

func (f *finalizer) last() *clause {
	if len(f.program) == 0 {
		return nil
	}
	return f.program[len(f.program)-1]
}

func (f *finalizer) close() *clause {
	top := f.open[len(f.open)-1]
	f.open = f.open[:len(f.open)-1]
	return top
}

// begin opens a branch or a loop. A loop takes a stack entry and a branch a quarter; the first branch takes one quarter more.
func (f *finalizer) begin(cf r600.CF) {
	f.open = append(f.open, f.add(cf))
	quarters := 4 * len(f.breaks)
	if branches := len(f.open) - len(f.breaks); branches > 0 {
		quarters += branches + 1
	}
	f.stack = max(f.stack, (quarters+3)/4)
}

func (f *finalizer) end(end ending) {
	switch end {
	case beginIf:
		if test := f.last(); f.chip.PushBug && len(f.open)-len(f.breaks) >= 2 {
			f.program = slices.Insert(f.program, len(f.program)-1, &clause{CF: r600.CF{Op: r600.Push, Address: f.here()}})
		} else {
			test.Op = r600.ALUPushBefore
		}
		f.begin(r600.CF{Op: r600.Jump})
	case beginElse:
		jump := f.close()
		jump.Address = f.here()
		f.open = append(f.open, f.add(r600.CF{Op: r600.Else}))
		f.last().jump = jump
	case endIf:
		f.endBranch()
	case beginLoop:
		f.breaks = append(f.breaks, nil)
		f.begin(r600.CF{Op: r600.LoopStart, Address: f.here()})
	case breakLoop:
		f.breaks[len(f.breaks)-1] = append(f.breaks[len(f.breaks)-1], f.add(r600.CF{Op: r600.LoopBreak}))
	case endLoop:
		for _, cl := range f.breaks[len(f.breaks)-1] {
			cl.Address = f.here()
		}
		start := f.close()
		f.add(r600.CF{Op: r600.LoopEnd, Address: start.Address + 1})
		start.Address, f.breaks = f.here(), f.breaks[:len(f.breaks)-1]
	}
}

// endBranch drops an ELSE that nothing follows, and lets a last ALU clause do the pop.
func (f *finalizer) endBranch() {
	skip := f.close()
	if skip.Op == r600.Else && skip == f.last() {
		skip, f.program = skip.jump, f.program[:len(f.program)-1]
	}
	if last := f.last(); last.Op == r600.RunALU {
		last.Op = r600.ALUPopAfter
	} else {
		f.add(r600.CF{Op: r600.Pop, Address: f.here() + 1, Pops: 1})
	}
	skip.Address, skip.Pops = f.here(), 1
}
