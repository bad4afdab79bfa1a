package sroa

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// set has a bit for each of the largest variables.
type set uint64

// Share gives one place to the variables that their lifetime markers show are never alive together.
func Share(e *ssa.Editor) {
	variables := marked(e)
	if len(variables) < 2 {
		return
	}
	clashes, taken, shared := findClashes(e, variables), set(0), set(0)
	for i, host := range variables {
		guests := set(1) << i
		for j := i + 1; j < len(variables) && taken>>i&1 == 0; j++ {
			if taken>>j&1 == 0 && clashes[j]&guests == 0 {
				guests, taken, shared = guests|1<<j, taken|1<<j, shared|1<<i|1<<j
				e.Inst(host).SetAlign(max(e.Inst(host).Align(), e.Inst(variables[j]).Align()))
				e.Replace(variables[j], host)
			}
		}
	}
	if shared == 0 {
		return
	}
	for _, b := range e.Layout {
		for _, v := range e.Insts(b) {
			if markerOf(e, v, variables)&shared != 0 {
				e.Remove(v)
			} else if p := e.Address(v); p != 0 && e.Type(p).AddrSpace() != ir.GlobalSpace || e.Op(v).Is(ir.OpCalls) {
				// What they say of distinct objects no longer holds.
				e.DropMetadata(v, ir.MDTBAA, ir.MDAliasScope, ir.MDNoAlias)
			}
		}
	}
	entry := slices.DeleteFunc(e.Insts(e.Entry()), func(v ir.Value) bool { return slices.Contains(variables, v) })
	e.SetInsts(e.Entry(), slices.Concat(variables, entry))
}

// marked returns the single variables whose lives have a start, largest first.
func marked(e *ssa.Editor) (variables []ir.Value) {
	for _, b := range e.Layout {
		for _, v := range e.Insts(b) {
			if e.Op(v) != ir.LifetimeStart || len(variables) == 64 {
				continue
			}
			alloca := e.Arg(v, len(e.Args(v))-1)
			if e.Op(alloca) != ir.Alloca || e.Inst(alloca).Block != e.Entry() || slices.Contains(variables, alloca) {
				continue
			}
			if count, _ := e.IntValue(e.Arg(alloca, 0)); count == 1 {
				variables = append(variables, alloca)
			}
		}
	}
	size := func(v ir.Value) uint64 { return e.Types.SizeOf(e.Inst(v).ElemType()) }
	slices.SortStableFunc(variables, func(a, b ir.Value) int { return cmp.Compare(size(b), size(a)) })
	return variables
}

// markerOf returns the variable that an instruction is a lifetime marker of. A marker of some other pointer may mean any.
func markerOf(e *ssa.Editor, v ir.Value, variables []ir.Value) set {
	if !e.IsLifetime(v) {
		return 0
	}
	pointer := e.Arg(v, len(e.Args(v))-1)
	if i := slices.Index(variables, pointer); i >= 0 {
		return 1 << i
	} else if e.Op(pointer) != ir.Alloca && e.Op(v) == ir.LifetimeStart {
		return ^set(0)
	}
	return 0
}

// findClashes returns, for each variable, those that may be alive at the same time.
func findClashes(e *ssa.Editor, variables []ir.Value) []set {
	clashes, atEnd := make([]set, len(variables)), make([]set, e.NumBlocks())
	for again := true; again; {
		again = false
		for _, b := range e.Graph.RPO {
			var alive set
			for _, p := range e.Graph.Preds(b) {
				alive |= atEnd[p]
			}
			for _, v := range e.Insts(b) {
				if which := markerOf(e, v, variables); e.Op(v) == ir.LifetimeEnd {
					alive &^= which
				} else if which != 0 {
					alive |= which
					for i := range clashes {
						clashes[i] |= alive * (alive >> i & 1)
					}
				}
			}
			again, atEnd[b] = again || alive != atEnd[b], alive
		}
	}
	return clashes
}
