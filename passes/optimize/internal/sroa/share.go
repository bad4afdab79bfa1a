package sroa

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// mostShared bounds the table of clashes, which is square. The variables beyond it are the smallest, and keep places of
// their own.
const mostShared = 4096

// Share gives one place to the variables that their lifetime markers show are never alive together.
func Share(e *ssa.Editor) {
	variables := marked(e)
	if len(variables) < 2 {
		return
	}
	index := map[ir.Value]int{}
	for i, v := range variables {
		index[v] = i
	}
	clashes, known := findClashes(e, index)
	if !known {
		return
	}
	var hosts []int
	shared := map[ir.Value]bool{}
	for i, guest := range variables {
		n := slices.IndexFunc(hosts, func(h int) bool { return clashes[h].Bit(i) == 0 })
		if n < 0 {
			hosts = append(hosts, i)
			continue
		}
		host := variables[hosts[n]]
		clashes[hosts[n]].Or(&clashes[hosts[n]], &clashes[i])
		shared[host], shared[guest] = true, true
		e.Inst(host).SetAlign(max(e.Inst(host).Align(), e.Inst(guest).Align()))
		e.Replace(guest, host)
	}
	if len(shared) == 0 {
		return
	}
	for _, b := range e.Layout {
		for _, v := range e.Insts(b) {
			if e.IsLifetime(v) && shared[markedBy(e, v)] {
				e.Remove(v)
			} else if p := e.Address(v); p != 0 && e.Type(p).AddrSpace() != ir.GlobalSpace || e.Op(v).Is(ir.OpCalls) {
				// What they say of distinct objects no longer holds.
				e.DropMetadata(v, ir.MDTBAA, ir.MDAliasScope, ir.MDNoAlias)
			}
		}
	}
	entry := slices.DeleteFunc(e.Insts(e.Entry()), func(v ir.Value) bool {
		_, isMarked := index[v]
		return isMarked
	})
	e.SetInsts(e.Entry(), slices.Concat(variables, entry))
}

// marked returns the single variables whose lives have a start, largest first.
func marked(e *ssa.Editor) (variables []ir.Value) {
	seen := map[ir.Value]bool{}
	for _, b := range e.Layout {
		for _, v := range e.Insts(b) {
			if e.Op(v) != ir.LifetimeStart {
				continue
			}
			alloca := markedBy(e, v)
			if e.Op(alloca) != ir.Alloca || e.Inst(alloca).Block != e.Entry() || seen[alloca] {
				continue
			}
			if count, _ := e.IntValue(e.Arg(alloca, 0)); count == 1 {
				variables, seen[alloca] = append(variables, alloca), true
			}
		}
	}
	size := func(v ir.Value) uint64 { return e.Types.SizeOf(e.Inst(v).ElemType()) }
	slices.SortStableFunc(variables, func(a, b ir.Value) int { return cmp.Compare(size(b), size(a)) })
	return variables[:min(len(variables), mostShared)]
}

func markedBy(e *ssa.Editor, marker ir.Value) ir.Value { return e.Arg(marker, len(e.Args(marker))-1) }

// findClashes returns, for each variable, those that may be alive at the same time. A start of some other pointer may
// mean any.
func findClashes(e *ssa.Editor, index map[ir.Value]int) (clashes []big.Int, known bool) {
	clashes = make([]big.Int, len(index))
	atEnd := make([]big.Int, e.NumBlocks())
	var alive big.Int
	for again := true; again; {
		again = false
		e.Module.Budget.Spend(e.NumBlocks() * (len(index) / 512))
		for _, b := range e.Graph.RPO {
			alive.SetInt64(0)
			for _, p := range e.Graph.Preds(b) {
				alive.Or(&alive, &atEnd[p])
			}
			for _, v := range e.Insts(b) {
				if !e.IsLifetime(v) {
					continue
				}
				switch i, isMarked := index[markedBy(e, v)]; {
				case !isMarked && e.Op(v) == ir.LifetimeStart && e.Op(markedBy(e, v)) != ir.Alloca:
					return nil, false
				case isMarked && e.Op(v) == ir.LifetimeStart:
					clashes[i].Or(&clashes[i], alive.SetBit(&alive, i, 1))
				case isMarked:
					alive.SetBit(&alive, i, 0)
				}
			}
			again = again || alive.Cmp(&atEnd[b]) != 0
			atEnd[b].Set(&alive)
		}
	}
	for i := range clashes {
		for j := range clashes[i].BitLen() {
			if clashes[i].Bit(j) != 0 {
				clashes[j].SetBit(&clashes[j], i, 1)
			}
		}
	}
	return clashes, true
}
