// Package branches simplifies control flow.
//
// Each step sweeps the function once with a fresh graph. A step that changes edges
// marks the blocks concerned, and leaves them alone until the graph has been built again.
package branches

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

type simplifier struct {
	*ssa.Editor
	stale              []bool
	changed, uncovered bool
}

// Run is the simplifycfg pass. It reports whether it may have made more instructions simple.
func Run(e *ssa.Editor) (uncovered bool) {
	const mostRounds = 24
	s := &simplifier{Editor: e}
	steps := [...]func(){s.foldBranches, s.mergeChains, s.thread, s.speculate, s.skipEmpty, s.joinConditions, s.joinGuards}
	changed := false
	for i, quiet := 0, 0; quiet < len(steps) && i < mostRounds*len(steps) && len(e.Layout) > 1; i++ {
		if s.try(steps[i%len(steps)]) {
			quiet, changed = 0, true
		} else {
			quiet++
		}
	}
	if changed {
		e.TrivialPhis()
		e.DeadCode()
	}
	return s.uncovered
}

// Merge only joins the blocks that always follow one another.
func Merge(e *ssa.Editor) {
	s := &simplifier{Editor: e}
	s.try(s.mergeChains)
}

func (s *simplifier) try(step func()) bool {
	s.stale, s.changed = table.Sized(s.stale, s.NumBlocks()), false
	if step(); s.changed {
		s.Analyze()
	}
	return s.changed
}

// forks reports whether a block that this step has left alone ends in a conditional branch.
// It asks the graph first, which is far smaller than the instructions.
func (s *simplifier) forks(b ir.Block) bool {
	return len(s.Graph.Succs(b)) == 2 && !s.stale[b] && s.Op(s.Terminator(b)) == ir.CondBr
}

// claim marks the blocks as changed, unless one already is.
func (s *simplifier) claim(blocks ...ir.Block) bool {
	if slices.ContainsFunc(blocks, func(b ir.Block) bool { return s.stale[b] }) {
		return false
	}
	for _, b := range blocks {
		s.stale[b] = true
	}
	s.changed = true
	return true
}

// Taken returns where a branch or switch goes if its operand is a given value, or 0 if that is not a constant.
func Taken(e *ssa.Editor, branch, operand ir.Value) ir.Block {
	targets := e.Targets(branch)
	switch {
	case e.IsUndefined(operand):
		return targets[0]
	case e.Op(operand) != ir.ConstInt:
		return 0
	case e.Op(branch) == ir.CondBr:
		return targets[1-e.Inst(operand).Aux]
	}
	return targets[1+slices.Index(e.Args(branch)[1:], operand)]
}

func (s *simplifier) isDeadEnd(b ir.Block) bool { return s.Op(s.Insts(b)[0]) == ir.Unreachable }

func (s *simplifier) foldBranches() {
	for _, b := range s.Layout {
		last := s.Terminator(b)
		if s.Op(last) != ir.CondBr && s.Op(last) != ir.Switch {
			continue
		}
		to, targets := Taken(s.Editor, last, s.Arg(last, 0)), s.Targets(last)
		if first := slices.IndexFunc(targets, func(t ir.Block) bool { return !s.isDeadEnd(t) }); to == 0 &&
			first >= 0 &&
			!slices.ContainsFunc(targets, func(t ir.Block) bool { return t != targets[first] && !s.isDeadEnd(t) }) {
			to = targets[first]
		}
		if to != 0 {
			s.Jump(b, to)
			s.changed, s.uncovered = true, true
		} else if s.Op(last) == ir.Switch {
			s.trimSwitch(last)
		}
	}
}

// trimSwitch drops the cases that say nothing, and makes a switch of one case a branch.
func (s *simplifier) trimSwitch(v ir.Value) {
	args, targets, n := s.Args(v), s.Targets(v), 1
	if s.isDeadEnd(targets[0]) {
		targets[0] = targets[len(targets)-1]
	}
	for i := 1; i < len(args); i++ {
		if targets[i] != targets[0] {
			args[n], targets[n] = args[i], targets[i]
			n++
		}
	}
	s.changed = s.changed || n < len(args) || n == 2
	s.SetArgs(v, args[:n]...)
	s.SetTargets(v, targets[:n]...)
	if n == 2 {
		otherwise, to, attached := targets[0], targets[1], s.Attached(v, ir.MDLoop)
		equal := s.Before(v).Emit(ir.ICmp, ir.I1, args[:2]...)
		s.Inst(equal).SetPred(ir.IntEQ)
		s.Rewrite(v, ir.CondBr, equal)
		s.SetTargets(v, to, otherwise)
		s.Attach(v, ir.MDLoop, attached)
	}
}

// mergeChains joins each block to its only predecessor, if that has no other successor.
func (s *simplifier) mergeChains() {
	g := &s.Graph
	for _, b := range g.RPO {
		last := b // of those joined so far
		for !s.stale[b] && len(g.Succs(last)) == 1 {
			next := g.Succs(last)[0]
			if len(g.Preds(next)) != 1 || s.Op(s.Terminator(b)) != ir.Br || !s.claim(next) {
				break
			}
			s.Remove(s.Terminator(b))
			for _, v := range s.Insts(next) {
				if s.Op(v) == ir.Phi {
					s.Replace(v, s.Arg(v, 0))
				} else {
					s.Append(b, v)
				}
			}
			s.SetInsts(next, nil)
			last = next
		}
		for i := 0; last != b && i < len(g.Succs(last)); i++ {
			edit.RenameIncoming(s.Func, g.Succs(last)[i], last, b)
		}
	}
}

// skipEmpty sends the edges into a block that only jumps straight to where it jumps.
func (s *simplifier) skipEmpty() {
	const mostEdges = 64 // phis are searched for each
	g := &s.Graph
	var uses []uint32
	for _, b := range g.RPO[1:] {
		if len(g.Succs(b)) != 1 {
			continue
		}
		last, phis, preds := s.Terminator(b), s.Phis(b), g.Preds(b)
		if s.Op(last) != ir.Br || len(s.Insts(b)) != len(phis)+1 || g.IsHeader(b) || s.stale[b] {
			continue
		}
		to := s.Succs(b)[0]
		if len(preds)+len(g.Preds(to)) > mostEdges || g.IsHeader(to) && len(preds) > 1 || s.stale[to] {
			continue
		}
		hints := s.Attached(last, ir.MDLoop)
		if hints != 0 && slices.ContainsFunc(preds, func(p ir.Block) bool { return g.LoopOf(p) != g.LoopOf(b) }) {
			continue // they would pass to an inner loop
		}
		if uses == nil && len(phis) > 0 {
			uses = s.UseCounts(nil)
		}
		if !s.phisAllowSkip(b, to, uses) || slices.ContainsFunc(preds, func(p ir.Block) bool { return s.stale[p] }) {
			continue
		}
		s.claim(b, to)
		for _, phi := range s.Phis(to) {
			x := s.Incoming(phi, b)
			for _, p := range preds {
				s.AddIncoming(phi, s.through(x, b, p), p)
			}
		}
		for _, p := range preds {
			edit.Redirect(s.Func, p, b, to)
			if hints != 0 {
				s.Attach(s.Terminator(p), ir.MDLoop, hints)
			}
		}
	}
}

// through returns what x is when b is entered from pred.
func (s *simplifier) through(x ir.Value, b, pred ir.Block) ir.Value {
	if s.Op(x) == ir.Phi && s.Inst(x).Block == b {
		return s.Incoming(x, pred)
	}
	return x
}

// phisAllowSkip reports whether b's phis feed only those of its successor, which would not get two values from one
// block.
func (s *simplifier) phisAllowSkip(b, to ir.Block, uses []uint32) bool {
	outside := 0
	for _, phi := range s.Phis(b) {
		outside += int(uses[phi])
	}
	for _, phi := range s.Phis(to) {
		x := s.Incoming(phi, b)
		if s.Inst(x).Block == b {
			outside--
		}
		for _, p := range s.Graph.Preds(b) {
			if direct := s.Incoming(phi, p); direct != 0 && direct != s.through(x, b, p) {
				return false
			}
		}
	}
	return outside == 0
}

// thread gives a predecessor its own copy of a block whose branch that predecessor decides.
// Front ends make such blocks for && and ||, and for leaving scopes.
func (s *simplifier) thread() {
	const mostEdges = 32
	g, region := &s.Graph, make([]int32, s.NumBlocks())
	var chosen []ir.Block
	for _, b := range g.RPO {
		if len(g.Succs(b)) < 2 || g.IsHeader(b) || len(g.Preds(b)) > mostEdges || g.Irreducible {
			continue
		}
		last := s.Terminator(b)
		if s.repeatsTest(b) && s.claim(append([]ir.Block{b}, g.Preds(b)...)...) {
			chosen = append(chosen, b)
			region[b] = int32(len(chosen))
			continue
		}
		phi := s.Arg(last, 0)
		if s.Op(phi) == ir.ICmp && s.Inst(phi).Block == b && s.Inst(phi).Pred().IsEquality() &&
			s.Op(s.Arg(phi, 1)) == ir.ConstInt {
			phi = s.Arg(phi, 0)
		}
		if s.Op(phi) != ir.Phi || s.Inst(phi).Block != b ||
			!slices.ContainsFunc(s.Args(phi), func(v ir.Value) bool { return s.Op(v) == ir.ConstInt }) {
			continue
		}
		body := s.Insts(b)[len(s.Phis(b)) : len(s.Insts(b))-1]
		if !slices.ContainsFunc(body, func(v ir.Value) bool { return v != s.Arg(last, 0) && !s.IsLifetime(v) }) &&
			s.claim(append([]ir.Block{b}, g.Preds(b)...)...) {
			chosen = append(chosen, b)
			region[b] = int32(len(chosen))
		}
	}
	if chosen == nil {
		return
	}
	s.uncovered = true
	known := map[[2]ir.Block]ir.Block{}
	for _, b := range chosen {
		for _, p := range g.Preds(b) {
			known[[2]ir.Block{b, p}] = s.decidedEarlier(b, p)
		}
	}
	variables := s.Demote(region)
	copier := s.NewCopier(&s.Body)
	for _, b := range chosen {
		for _, p := range slices.Compact(slices.Clone(g.Preds(b))) {
			to := cmp.Or(known[[2]ir.Block{b, p}], s.decided(b, p))
			if to == 0 {
				continue
			}
			copier.Forget(b)
			for _, phi := range s.Phis(b) {
				copier.Values[phi] = s.Incoming(phi, p)
			}
			own := copier.Copy(b)[0]
			hints := s.Attached(s.Terminator(own), ir.MDLoop)
			s.Jump(own, to)
			s.Attach(s.Terminator(own), ir.MDLoop, hints)
			copier.Join(b, to)
			edit.Redirect(s.Func, p, b, own)
		}
		copier.Forget(b)
	}
	s.Tidy()
	s.Promote(variables)
}

// repeatsTest reports whether a short block only computes between two branches on one condition, as it does
// between masked loads. Once threaded, the loads lie in one block and wait together.
func (s *simplifier) repeatsTest(b ir.Block) bool {
	const mostCopied = 16
	preds, size := s.Graph.Preds(b), 0
	if len(preds) != 2 || s.decidedEarlier(b, preds[0]) == 0 || s.decidedEarlier(b, preds[1]) == 0 {
		return false
	}
	for _, v := range s.Insts(b)[len(s.Phis(b)) : len(s.Insts(b))-1] {
		if op := s.Op(v); s.Effects(v)&(ir.Reads|ir.Writes|ir.SideEffects|ir.Convergent) != 0 {
			return false
		} else if op != ir.ExtractElement && op != ir.InsertElement && op != ir.BitCast {
			size++
		}
	}
	return size <= mostCopied
}

// decidedEarlier returns where b goes if pred, or the only block before it, has branched on b's own condition.
func (s *simplifier) decidedEarlier(b, pred ir.Block) ir.Block {
	next, own := b, s.Terminator(b)
	if before := s.Graph.Preds(pred); s.Op(s.Terminator(pred)) == ir.Br && len(before) == 1 {
		next, pred = pred, before[0]
	}
	earlier := s.Terminator(pred)
	if s.Op(own) != ir.CondBr || s.Op(earlier) != ir.CondBr || s.Arg(own, 0) != s.Arg(earlier, 0) ||
		s.Inst(s.Arg(own, 0)).Block == b || s.Targets(earlier)[0] == s.Targets(earlier)[1] {
		return 0
	}
	return s.Targets(own)[slices.Index(s.Targets(earlier), next)]
}

// decided returns where a block chosen by thread goes when it is entered from pred, or 0.
func (s *simplifier) decided(b, pred ir.Block) ir.Block {
	last := s.Terminator(b)
	operand := s.Arg(last, 0)
	if s.Op(operand) != ir.ICmp {
		return Taken(s.Editor, last, s.through(operand, b, pred))
	}
	x := s.through(s.Arg(operand, 0), b, pred)
	if s.Op(x) != ir.ConstInt {
		return 0
	}
	return Taken(s.Editor, last, s.Bool((x == s.Arg(operand, 1)) == (s.Inst(operand).Pred() == ir.IntEQ)))
}
