package sink

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
)

// A masked load is a branch round a load, and a phi. The first instruction to read the phi waits for the load, and no
// later pass moves a load out of its block; so arithmetic on such phis goes down to the block that needs its result,
// which lets the loads between be issued first.

// delayed is what is known of a value for that.
type delayed struct {
	waits  bool     // it is a masked load, or cheap arithmetic on some
	reader ir.Block // the only block that reads it, or several
}

const several = ^ir.Block(0)

// isMaskedLoad reports whether a phi takes what a predecessor has just asked of memory.
func isMaskedLoad(f *ir.Func, phi ir.Value) bool {
	for i, arg := range f.Args(phi) {
		for f.Op(arg) == ir.Part || f.Op(arg) == ir.ZExt {
			arg = f.Arg(arg, 0)
		}
		if isSlowLoad(f, arg) && f.Inst(arg).Block == f.Targets(phi)[i] {
			return true
		}
	}
	return false
}

func isSlowLoad(f *ir.Func, v ir.Value) bool {
	return f.Op(v) == ir.Load && f.Type(f.Arg(v, 0)).AddrSpace() == ir.GlobalSpace
}

// hasMaskedLoads looks only at the first phi of each block.
func hasMaskedLoads(f *ir.Func) bool {
	found := 0
	for _, b := range f.Layout {
		if first := f.Insts(b)[0]; f.Op(first) == ir.Phi && isMaskedLoad(f, first) {
			found++
		}
	}
	return found > 1
}

// delayUses returns how many instructions it has moved.
func (s *sinker) delayUses(g *cfg.Graph[ir.Block]) (moved int) {
	const mostLoads = 8 // that one value waits through, each of which holds registers
	f := s.f
	s.findWaiting(g)
	s.arrivals.Reset(f.NumBlocks())
	for _, b := range slices.Backward(f.Layout) {
		insts, before := f.Insts(b), moved
		for _, v := range slices.Backward(insts) {
			at := b
			if d := s.delays[v]; d.waits && f.Op(v) != ir.Phi && d.reader != 0 && d.reader != several {
				between := s.loadsBefore[d.reader] - s.loadsBefore[b]
				if between > 0 && between <= mostLoads && g.LoopOf(d.reader) == g.LoopOf(b) {
					at, f.Inst(v).Block = d.reader, d.reader
					s.arrivals.Add(int(at), v)
					moved++
				}
			}
			for _, arg := range f.Args(v) {
				if d := &s.delays[arg]; d.reader == 0 || d.reader == at {
					d.reader = at
				} else {
					d.reader = several
				}
			}
		}
		if moved > before {
			f.SetInsts(b, slices.DeleteFunc(insts, func(v ir.Value) bool { return f.Inst(v).Block != b }))
		}
	}
	s.arrivals.Finish()
	for _, b := range f.Layout {
		if list := s.arrivals.Of(int(b)); len(list) > 0 {
			slices.Reverse(list)
			f.Insert(b, len(f.Phis(b)), list...)
		}
	}
	return moved
}

func (s *sinker) findWaiting(g *cfg.Graph[ir.Block]) {
	f, loads := s.f, int32(0)
	s.delays, s.loadsBefore = table.Sized(s.delays, f.NumValues()), table.Sized(s.loadsBefore, f.NumBlocks())
	s.counts = f.UseCounts(s.counts)
	waits := func(v ir.Value) bool { return s.delays[v].waits }
	heldForNothing := func(v ir.Value) bool { return !waits(v) && s.counts[v] == 1 && !f.IsConst(v) }
	for _, b := range f.Layout {
		s.loadsBefore[b] = loads
		for _, v := range f.Insts(b) {
			switch args := f.Args(v); {
			case f.Op(v) == ir.Phi:
				s.delays[v].waits = !g.IsHeader(b) && isMaskedLoad(f, v)
				for _, arg := range args {
					s.delays[arg].reader = several
				}
			case isSlowLoad(f, v):
				loads++
			case f.Effects(v)&^ir.Commutes == ir.Pure && f.Type(v) != ir.I1:
				s.delays[v].waits = slices.ContainsFunc(args, waits) && !slices.ContainsFunc(args, heldForNothing)
			}
		}
	}
}
