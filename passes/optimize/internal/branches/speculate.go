package branches

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/edit"
)

// speculationBudget is about what a divergent branch costs in instructions.
const speculationBudget = 6

// cost returns what it takes to run all of a block but its terminator without need; it may be beyond any budget.
func (s *simplifier) cost(b ir.Block) (total int) {
	const never = 1000
	list := s.Insts(b)
	for _, v := range list[:len(list)-1] {
		switch op := s.Op(v); {
		case !s.CanSpeculate(v) || total > speculationBudget:
			return never
		case op == ir.BitCast || op == ir.Trunc || op == ir.FNeg || op == ir.Fabs || op == ir.Freeze ||
			op == ir.ExtractValue:
		case op == ir.FDiv || op == ir.FRem || op.Is(ir.OpDivides|ir.OpTranscendental):
			return never
		default:
			total += s.Type(v).Lanes()
		}
	}
	return total
}

// hoist moves all of a block but its terminator to the end of another.
func (s *simplifier) hoist(from, to ir.Block) {
	list := s.Insts(from)
	for _, v := range list[:len(list)-1] {
		s.Speculated(v)
	}
	s.Insert(to, len(s.Insts(to))-1, list[:len(list)-1]...)
	s.SetInsts(from, list[len(list)-1:])
}

func (s *simplifier) choose(at ir.Block, cond, x, y ir.Value) ir.Value {
	if x == y {
		return x
	}
	s.uncovered = true
	v := s.New(ir.Select, s.Type(x), cond, x, y)
	s.Insert(at, len(s.Insts(at))-1, v)
	return v
}

// crowded reports whether so many edges meet in a block's phis that a search for each would take quadratic time.
func (s *simplifier) crowded(b ir.Block) bool {
	const mostEdges = 512
	return len(s.Graph.Preds(b)) > mostEdges && s.Op(s.Insts(b)[0]) == ir.Phi
}

// speculate turns a branch round one or two cheap blocks into selects.
func (s *simplifier) speculate() {
	g := &s.Graph
	for _, b := range slices.Backward(g.RPO) {
		if !s.forks(b) {
			continue
		}
		last := s.Terminator(b)
		var arms, joins [2]ir.Block // an arm is b itself if its edge goes straight to the join
		cost := 0
		for i, to := range s.Succs(b) {
			arms[i], joins[i] = b, to
			if other := s.Succs(b)[1-i]; len(g.Preds(to)) == 1 && s.Op(s.Terminator(to)) == ir.Br && to != other {
				arms[i], joins[i], cost = to, s.Succs(to)[0], cost+s.cost(to)
			}
		}
		join := joins[0]
		if join != joins[1] || arms[0] == arms[1] || cost > speculationBudget ||
			s.stale[arms[0]] || s.stale[arms[1]] || s.stale[join] || s.crowded(join) {
			continue
		}
		selects := 0
		for _, phi := range s.Phis(join) {
			if s.Incoming(phi, arms[0]) != s.Incoming(phi, arms[1]) {
				selects++
			}
		}
		if cost+selects > speculationBudget+2 {
			continue
		}
		s.claim(b, arms[0], arms[1])
		cond, hints := s.Arg(last, 0), s.Attached(s.Terminator(arms[0]), ir.MDLoop)
		for _, arm := range arms {
			if arm != b {
				s.hoist(arm, b)
			}
		}
		for _, phi := range s.Phis(join) {
			chosen := s.choose(b, cond, s.Incoming(phi, arms[0]), s.Incoming(phi, arms[1]))
			s.SetArg(phi, slices.Index(s.Targets(phi), arms[0]), chosen)
		}
		edit.KeepIncoming(s.Func, join, func(from ir.Block) bool { return from != arms[1] })
		edit.RenameIncoming(s.Func, join, arms[0], b)
		s.Jump(b, join)
		s.Attach(last, ir.MDLoop, hints)
	}
}

// joinConditions makes one branch of two in a row that share a target, as a && b gives.
func (s *simplifier) joinConditions() {
	g := &s.Graph
	for _, second := range g.RPO {
		if len(g.Preds(second)) != 1 {
			continue
		}
		first := g.Preds(second)[0]
		if !s.forks(second) || !s.forks(first) {
			continue
		}
		outer, inner := s.Terminator(first), s.Terminator(second)
		onward := slices.Index(s.Succs(first), second)
		shared := s.Succs(first)[1-onward]
		side := slices.Index(s.Succs(second), shared)
		if side < 0 || s.Succs(second)[1-side] == shared || s.crowded(shared) {
			continue
		}
		other, cost := s.Succs(second)[1-side], s.cost(second)
		for _, phi := range s.Phis(shared) {
			if s.Incoming(phi, first) != s.Incoming(phi, second) {
				cost++
			}
		}
		if cost > speculationBudget || !s.claim(first, second) {
			continue
		}
		s.hoist(second, first)
		pick := func(ifOnward, ifNot ir.Value) ir.Value {
			if onward == 1 {
				ifOnward, ifNot = ifNot, ifOnward
			}
			return s.choose(first, s.Arg(outer, 0), ifOnward, ifNot)
		}
		for _, phi := range s.Phis(shared) {
			chosen := pick(s.Incoming(phi, second), s.Incoming(phi, first))
			s.SetArg(phi, slices.Index(s.Targets(phi), first), chosen)
		}
		cond := pick(s.Arg(inner, 0), s.Bool(side == 0))
		s.SetArg(outer, 0, cond)
		s.SetTargets(outer, s.Succs(second)...)
		s.SetAttachments(outer, s.Attachments(inner))
		edit.KeepIncoming(s.Func, shared, func(from ir.Block) bool { return from != second })
		edit.RenameIncoming(s.Func, other, second, first)
	}
}

// joinGuards makes one guarded block of two in a row that have the same condition, as masked accesses give.
func (s *simplifier) joinGuards() {
	const mostBetween = 32
	g := &s.Graph
	guarded := func(b ir.Block) (body, join ir.Block) {
		if succs := s.Succs(b); s.Op(s.Terminator(b)) == ir.CondBr && len(g.Preds(succs[0])) == 1 &&
			len(g.Preds(succs[1])) == 2 &&
			slices.Equal(s.Succs(succs[0]), succs[1:]) && !s.stale[succs[0]] && !s.stale[succs[1]] {
			return succs[0], succs[1]
		}
		return 0, 0
	}
	for _, top := range g.RPO {
		if !s.forks(top) {
			continue
		}
		first, middle := guarded(top)
		if first == 0 {
			continue
		}
		second, end := guarded(middle)
		if second == 0 || s.Arg(s.Terminator(top), 0) != s.Arg(s.Terminator(middle), 0) {
			continue
		}
		phis, isPhi := s.Phis(middle), func(v ir.Value) bool { return s.Op(v) == ir.Phi && s.Inst(v).Block == middle }
		between := s.Insts(middle)[len(phis) : len(s.Insts(middle))-1]
		if len(between) > mostBetween || len(s.Phis(second)) > 0 ||
			slices.ContainsFunc(between,
				func(v ir.Value) bool { return !s.CanSpeculate(v) || slices.ContainsFunc(s.Args(v), isPhi) }) ||
			slices.ContainsFunc(s.Insts(first), func(v ir.Value) bool { return s.Effects(v)&ir.Convergent != 0 }) {
			continue
		}
		s.claim(top, first, middle, second, end)
		for _, v := range between {
			s.Speculated(v)
		}
		s.Insert(top, len(s.Insts(top))-1, between...)
		for _, v := range s.Insts(second) {
			for i, arg := range s.Args(v) {
				s.SetArg(v, i, s.through(arg, middle, first))
			}
		}
		for _, phi := range s.Phis(end) {
			for i, from := range s.Targets(phi) {
				if from == middle {
					s.Args(phi)[i] = s.through(s.Arg(phi, i), middle, top)
				} else {
					s.Args(phi)[i] = s.through(s.Arg(phi, i), middle, first)
				}
			}
		}
		edit.RenameIncoming(s.Func, end, middle, top)
		edit.RenameIncoming(s.Func, middle, first, second)
		s.Insert(end, 0, phis...)
		s.SetInsts(middle, s.Insts(middle)[len(s.Insts(middle))-1:])
		edit.Redirect(s.Func, first, middle, second)
		edit.Redirect(s.Func, top, middle, end)
	}
}
