package wave

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/ir/edit"
)

type structurer struct {
	f        *ir.Func
	g        *cfg.Graph[ir.Block]
	stale    bool
	rerouted []edge // into the blocks that have phis
	clusters []cluster
	brought  []incoming // by head
}

func (s *structurer) graph() *cfg.Graph[ir.Block] {
	if s.stale {
		s.g.Build(s.f.NumBlocks(), s.f.Entry(), s.f.Succs)
		s.stale = false
	}
	return s.g
}

func (s *structurer) changed() { s.stale = true }

// Structurize gives a function the shape that [Path] needs. Its graph is current before and after.
//
// Little is needed for that, since a wave copes with any forward edges. No block is copied
// and no flow block is added, so the lanes' control flow stays close to the program's.
func Structurize(f *ir.Func, g *cfg.Graph[ir.Block]) {
	s := &structurer{f: f, g: g}
	for _, b := range f.Layout {
		switch f.Op(f.Terminator(b)) {
		case ir.Switch:
			s.lowerSwitch(b)
		case ir.CondBr:
			s.simplifyBranch(b)
		}
	}
	s.mendPhis()
	if len(f.Layout) > 2 {
		s.skipEmptyBlocks()
	}
	s.dropUnreachable()
	exit := s.unifyExits()
	for s.graph().Irreducible {
		f.Module.Budget.Spend(len(f.Layout)) // each level of nesting takes a round
		s.makeReducible()
	}
	s.shapeLoops()
	if exit != 0 && s.addMissingExits() {
		s.shapeLoops()
	}
	if g := s.graph(); len(f.Layout) > 1 {
		f.Layout = g.WaveOrder()
	}
}

// neverReached reports whether entering a block is undefined behaviour.
func (s *structurer) neverReached(b ir.Block) bool { return s.f.Op(s.f.Insts(b)[0]) == ir.Unreachable }

// simplifyBranch makes a conditional branch with only one possible outcome plain.
func (s *structurer) simplifyBranch(b ir.Block) {
	f := s.f
	succs := f.Succs(b)
	taken, dropped := succs[0], succs[1]
	cond, known := f.IntValue(f.Arg(f.Terminator(b), 0))
	if known && cond == 0 || !known && s.neverReached(taken) {
		taken, dropped = dropped, taken
	} else if !known && taken != dropped && !s.neverReached(dropped) {
		return
	}
	edit.Jump(f, b, taken)
	for _, phi := range f.Phis(dropped) {
		i := slices.Index(f.Targets(phi), b)
		f.SetArgs(phi, slices.Delete(f.Args(phi), i, i+1)...)
		f.SetTargets(phi, slices.Delete(f.Targets(phi), i, i+1)...)
	}
	s.changed()
}

// skipEmptyBlocks sends a branch straight to where an arm that does nothing leads, which spares that arm its mask.
func (s *structurer) skipEmptyBlocks() {
	const mostEdges = 8 // of a phi that gains one
	f := s.f
	for _, b := range slices.Backward(f.Layout) {
		for i := 0; i < 2 && f.Op(f.Terminator(b)) == ir.CondBr; i++ {
			arm, other := f.Succs(b)[i], f.Succs(b)[1-i]
			if f.Op(f.Insts(arm)[0]) != ir.Br || s.isHeader(arm) {
				continue
			}
			to := f.Succs(arm)[0]
			phis := f.Phis(to)
			if s.isHeader(to) || len(phis) > 0 && (to == other || len(f.Args(phis[0])) > mostEdges) {
				continue
			}
			for _, phi := range phis {
				f.AddIncoming(phi, f.Incoming(phi, arm), b)
			}
			if f.Succs(b)[i] = to; to == other {
				edit.Jump(f, b, to)
			}
			s.changed()
		}
	}
}

// isHeader reports whether a block may head a loop, by the graph as it was before any change.
func (s *structurer) isHeader(b ir.Block) bool {
	return int(b) >= s.g.Len() || s.g.Irreducible || s.g.IsHeader(b)
}

func (s *structurer) dropUnreachable() {
	f, g := s.f, s.graph()
	if len(g.RPO) == len(f.Layout) {
		return
	}
	f.Layout = slices.DeleteFunc(f.Layout, func(b ir.Block) bool { return !g.Reachable(b) })
	for _, b := range f.Layout {
		edit.KeepIncoming(f, b, g.Reachable)
	}
}

// unifyExits leaves one return, since the wave may only leave when all its lanes have come there.
// It returns that block, or 0 if the function never ends.
func (s *structurer) unifyExits() ir.Block {
	f := s.f
	var exits []ir.Block
	var results []ir.Value
	for _, b := range f.Layout {
		last := f.Terminator(b)
		if f.Op(last) == ir.Unreachable {
			s.makeReturn(last)
		}
		if f.Op(last) == ir.Ret {
			exits, results = append(exits, b), append(results, f.Args(last)...)
		}
	}
	if len(exits) < 2 {
		return append(exits, 0)[0]
	}
	exit := f.AddBlock()
	for _, b := range exits {
		edit.Jump(f, b, exit)
	}
	if len(results) > 0 {
		results = []ir.Value{edit.NewPhi(f, exit, f.ResultType(), results, exits)}
	}
	edit.At(f, exit).Ret(results...)
	s.changed()
	return exit
}

func (s *structurer) makeReturn(v ir.Value) {
	if f := s.f; f.ResultType() == ir.Void {
		f.Rewrite(v, ir.Ret)
	} else {
		f.Rewrite(v, ir.Ret, f.Poison(f.ResultType()))
	}
}

// shapeLoops gives each loop one latch of its own, and a preheader that goes nowhere else.
func (s *structurer) shapeLoops() {
	f, g := s.f, s.graph()
	before := len(f.Layout)
	for loop := cfg.Loop(1); int(loop) <= g.NumLoops(); loop++ {
		header := g.Header(loop)
		outside, inside := g.Sides(loop)
		if len(inside) > 1 || g.LoopOf(inside[0]) != loop {
			edit.Funnel(f, header, inside)
		}
		if len(outside) > 1 || len(f.Succs(outside[0])) > 1 {
			edit.Funnel(f, header, outside)
		}
	}
	if len(f.Layout) != before {
		s.changed()
	}
}

// addMissingExits gives each endless loop an exit that is never taken, so that the return comes last.
func (s *structurer) addMissingExits() (added bool) {
	f, g := s.f, s.graph()
	if g.NumLoops() == 0 {
		return false
	}
	left := make([]bool, g.NumLoops()+1)
	for _, b := range f.Layout {
		for _, succ := range f.Succs(b) {
			left[g.Left(b, succ)] = true
		}
	}
	var never ir.Block
	for loop := cfg.Loop(1); int(loop) < len(left); loop++ {
		if left[loop] || g.Outer(loop) != cfg.NoLoop {
			continue
		}
		if never == 0 {
			never = f.AddBlock()
			s.makeReturn(edit.At(f, never).Emit(ir.Unreachable, ir.Void))
		}
		header := g.Header(loop)
		last := f.Terminator(g.Preds(header)[1])
		f.Rewrite(last, ir.CondBr, f.Bool(true))
		f.SetTargets(last, header, never)
	}
	if never != 0 {
		s.unifyExits()
	}
	return never != 0
}
