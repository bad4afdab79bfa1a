package combine

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// Reassociate is the reassociate pass. In a tree of one associative operation it brings together the
// constants, and the operands that the loop round it does not change, so that licm can move their part out.
func Reassociate(e *ssa.Editor) {
	const mostLeaves = 32
	uses, roles := e.UseCounts(nil), make([]uint8, e.NumValues())
	const inner, index = 1, 2
	var roots []ir.Value
	for _, b := range e.Layout {
		for _, v := range e.Insts(b) {
			op, joins := e.Op(v), associates(e.Inst(v))
			for _, arg := range e.Args(v) {
				if in := e.Inst(arg); joins && in.Op == op && in.Block == b && uses[arg] == 1 &&
					in.Flags&ir.FastMath == e.Inst(v).Flags&ir.FastMath {
					roles[arg], roots = inner, append(roots, v)
				} else if op == ir.GEP || op == ir.SExt || op == ir.ZExt {
					roles[arg] = index
				}
			}
		}
	}
	c := start(e, true, false)
	c.uses = uses
	for _, root := range slices.Compact(roots) {
		if roles[root] == inner {
			continue
		}
		in := *e.Inst(root)
		loop, flags := e.Graph.LoopOf(in.Block), in.Flags&^ir.Disjoint
		var constant, fixed, varying []ir.Value
		for work := slices.Clone(e.Args(root)); len(work) > 0; {
			v := work[len(work)-1]
			work = work[:len(work)-1]
			switch home := e.Inst(v).Block; {
			case roles[v] == inner && len(work)+len(constant)+len(fixed)+len(varying) < mostLeaves:
				flags, work = flags&e.Inst(v).Flags, append(work, e.Args(v)...)
			case e.IsConst(v):
				constant = append(constant, v)
			case loop != cfg.NoLoop && (home == 0 || !e.Graph.Contains(loop, home)):
				fixed = append(fixed, v)
			default:
				varying = append(varying, v)
			}
		}
		if in.Op == ir.Mul || !flags.Has(ir.NUW) { // only a sum without any carry is safe in every order
			flags &^= ir.NSW | ir.NUW
		}
		slices.Reverse(varying)
		shares := len(fixed) == 0 && shareFirst(varying, uses)
		// Without its flags an index could no longer become a pointer that steps through the loop.
		if !shares && len(constant) < 2 && (len(fixed) < 2 || len(varying) == 0) ||
			roles[root] == index && flags&ir.NSW != in.Flags&ir.NSW {
			continue
		}
		c.at = root
		var result ir.Value
		join := func(x, y ir.Value) ir.Value {
			if x == 0 || y == 0 {
				return x | y
			}
			return c.flagged(in.Op, flags, x, y)
		}
		for _, v := range slices.Concat(fixed, varying) {
			result = join(result, v)
		}
		var number ir.Value
		for _, v := range constant {
			number = join(number, v)
		}
		e.Replace(root, join(result, number))
	}
	if e.Commit() {
		e.DeadCode()
	}
}

// shareFirst puts the operands that many trees have, as a tile's base and row, before the others, and reports whether
// there are any. Their sum is then the same in all those trees.
func shareFirst(operands []ir.Value, uses []uint32) bool {
	const many = 16
	var shared, others []ir.Value
	for _, v := range operands {
		if int(v) < len(uses) && uses[v] >= many {
			shared = append(shared, v)
		} else {
			others = append(others, v)
		}
	}
	if len(shared) < 2 || len(others) == 0 {
		return false
	}
	copy(operands[copy(operands, shared):], others)
	return true
}

func associates(in *ir.Inst) bool {
	switch in.Op {
	case ir.Add, ir.Mul, ir.And, ir.Or, ir.Xor:
		return true
	case ir.FAdd, ir.FMul:
		return in.Flags.Has(ir.Reassoc | ir.NoSignedZeros)
	}
	return false
}
