package branches

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// Sink is the sink pass. It moves each computation down to the block that dominates all its uses, within its own loop.
// There it may be skipped, and its result holds no register on the way.
func Sink(e *ssa.Editor) {
	sinkAcrossBlocks(e)
	storeEarly(e)
	spareConstants(e)
}

// storeEarly lets each of the stores that end a function follow just what it needs, so that memory is busy with one
// while the next is computed. No load comes among them, so no more is live than where they begin.
func storeEarly(e *ssa.Editor) {
	const leastStores = 4
	var waits []bool
	var list []ir.Value
	var place func(v ir.Value)
	place = func(v ir.Value) {
		for _, arg := range e.Args(v) {
			if waits[arg] {
				waits[arg] = false
				place(arg)
			}
		}
		list = append(list, v)
	}
	for _, b := range e.Layout {
		old := e.Insts(b)
		start, stores := len(old)-1, 0
		for ; e.Op(old[len(old)-1]) == ir.Ret && start > 0; start-- {
			if v := old[start-1]; isStore(e, v) {
				stores++
			} else if !computes(e, v) {
				break
			}
		}
		if stores < leastStores {
			continue
		}
		waits, list = table.Grown(waits, e.NumValues()), append(list[:0], old[:start]...)
		for _, v := range old[start:] {
			if waits[v] = !e.Op(v).IsTerminator() && computes(e, v); !waits[v] {
				place(v)
			}
		}
		e.SetInsts(b, list) // without what nothing needs
	}
}

// computes reports whether v may stand anywhere in its block after its operands.
func computes(e *ssa.Editor, v ir.Value) bool {
	return e.Op(v) != ir.Phi && e.Op(v) != ir.Alloca && e.Effects(v)&(ir.Reads|ir.Writes|ir.SideEffects) == 0
}

func isStore(e *ssa.Editor, v ir.Value) bool {
	return e.Effects(v)&(ir.Reads|ir.Writes) == ir.Writes && (e.Op(v) == ir.Store || e.Op(v).Is(ir.OpBuffer))
}

// spareConstants gives a block of its own to an edge on which phis take many registers' worth of constants, as the
// accumulators of a loop that is skipped. Otherwise they are set before the branch, on both ways.
func spareConstants(e *ssa.Editor) {
	const manyBytes = 64
	split := false
	for _, b := range e.Graph.RPO {
		if e.Op(e.Terminator(b)) != ir.CondBr || e.Succs(b)[0] == e.Succs(b)[1] {
			continue
		}
		for _, to := range e.Succs(b) {
			bytes := uint64(0)
			for _, phi := range e.Phis(to) {
				if t := e.Type(phi); t.IsVector() && len(e.Args(phi)) == 2 && e.Op(e.Incoming(phi, b)) == ir.Zero {
					bytes += e.Types.StoreSize(t)
				}
			}
			if bytes >= manyBytes && !e.Graph.IsHeader(to) {
				edit.Funnel(e.Func, to, []ir.Block{b})
				split = true
				break
			}
		}
	}
	if split {
		e.Tidy()
	}
}

func sinkAcrossBlocks(e *ssa.Editor) {
	const deepest = 256 // steps up the dominator tree for one use
	g := &e.Graph
	if len(e.Layout) == 1 || g.Irreducible {
		return
	}
	wanted, arrivals := make([]ir.Block, e.NumValues()), make([][]ir.Value, e.NumBlocks())
	use := func(v ir.Value, b ir.Block) {
		home := e.Inst(v).Block
		if home == 0 || wanted[v] == home {
			return
		}
		for steps := 0; b != home && (wanted[v] != 0 && !g.Dominates(b, wanted[v]) ||
			g.LoopOf(b) != g.LoopOf(home)); steps++ {
			if b = g.Idom(b); steps == deepest {
				b = home
			}
		}
		wanted[v] = b
	}
	for _, b := range e.Layout {
		for _, phi := range e.Phis(b) {
			for i, arg := range e.Args(phi) {
				use(arg, e.Targets(phi)[i])
			}
		}
	}
	for _, b := range slices.Backward(g.RPO) {
		list, moved, written := e.Insts(b), false, false
		for _, v := range slices.Backward(list[len(e.Phis(b)):]) {
			to := wanted[v]
			written = written || !e.Op(v).IsTerminator() && e.Effects(v)&(ir.Writes|ir.SideEffects) != 0
			if to != 0 && to != b && len(e.Args(v)) > 0 &&
				(e.IsPure(v) && !crowds(e, v) || !written && readsLDS(e, v) && slices.Equal(g.Preds(to), []ir.Block{b})) {
				e.Inst(v).Block, arrivals[to], moved = to, append(arrivals[to], v), true
			}
			for _, arg := range e.Args(v) {
				use(arg, e.Inst(v).Block)
			}
		}
		if moved {
			e.SetInsts(b, slices.DeleteFunc(list, func(v ir.Value) bool { return e.Inst(v).Block != b }))
		}
	}
	for b, list := range arrivals {
		if slices.Reverse(list); len(list) > 0 {
			e.Insert(ir.Block(b), len(e.Phis(ir.Block(b))), list...)
		}
	}
}

// readsLDS reports whether v is a load that gains little by an early start.
func readsLDS(e *ssa.Editor, v ir.Value) bool {
	return e.Op(v) == ir.Load && e.IsPlain(v) && e.Type(e.Arg(v, 0)).AddrSpace() == ir.LocalSpace
}

// crowds reports whether moving an instruction would keep more alive than its result, or take it away from the loads
// that it waits for.
func crowds(e *ssa.Editor, v ir.Value) bool {
	return e.Type(v).Elem().IsFloat() && !e.Op(v).Is(ir.OpRearranges) && e.Op(v) != ir.BitCast ||
		e.Op(v).IsIntrinsic() && len(e.Args(v)) > 1 || e.Op(v) == ir.FCmp
}
