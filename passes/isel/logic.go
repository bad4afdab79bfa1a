package isel

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/fold"
	"github.com/wavepipe/wavepipe/isa"
)

// logicTree is a tree of bitwise operations over at most three values.
type logicTree struct {
	leaves []value
	ops    int
}

// table returns the truth table of v over the leaves. It takes v as a leaf where looking inside would need too many.
func (t *logicTree) table(s *selector, v value, isRoot bool) (bits uint8, ok bool) {
	const mostOps = 8
	in := s.f.Inst(v)
	if in.Op == ir.ConstInt && (uint32(in.Aux) == 0 || uint32(in.Aux) == 1<<32-1) {
		return uint8(in.Aux), true
	}
	if in.Op.Is(ir.OpBitwise) && t.ops < mostOps && (isRoot || in.Block == s.block && s.uses[v] == 1 && s.inVGPR[v]) {
		before := *t
		t.ops++
		a, fits := t.table(s, s.f.Arg(v, 0), false)
		if b, fitsToo := t.table(s, s.f.Arg(v, 1), false); fits && fitsToo {
			both, folded := fold.Int(in.Op, 8, uint64(a), uint64(b), 0)
			return uint8(both), folded
		}
		*t = before
	}
	if !slices.Contains(t.leaves, v) {
		if isRoot || len(t.leaves) == 3 {
			return 0, false
		}
		t.leaves = append(t.leaves, v)
	}
	return [...]uint8{0xf0, 0xcc, 0xaa}[slices.Index(t.leaves, v)], true
}

// anyLogic makes one instruction of a tree that has at least so many operations.
func (r *ruleSet) anyLogic(least int) {
	worthwhile := func(s *selector, v value) bool {
		var t logicTree
		_, ok := t.table(s, v, true)
		scalars := len(slices.DeleteFunc(t.leaves, func(leaf value) bool { return s.inVGPR[leaf] }))
		return ok && t.ops >= least && scalars <= s.t.ConstantBus && scalars < len(t.leaves)
	}
	for _, root := range [...]ir.Op{ir.And, ir.Or, ir.Xor} {
		r.vector(i32, where(op(root), worthwhile), by(isa.VBitop3B32, func(s *selector, v value, dst operand) {
			var t logicTree
			table, _ := t.table(s, v, true)
			sources := append(t.leaves, t.leaves[0], t.leaves[0])
			s.emit(isa.VBitop3B32, dst, s.use(sources[0]), s.use(sources[1]), s.use(sources[2])).Sel = table
		}))
	}
}
