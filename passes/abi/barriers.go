package abi

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
)

// Where the waves of a work-group are in step, all are between the same two barriers. So until the kernel first
// writes global memory, the fences round a barrier have nothing there to order:
//
//   - An acquire has no write to make visible, and needs no invalidation.
//   - A release keeps earlier loads ahead of other waves' later writes, and can leave that to the last
//     barrier before any write. Loads then stay in flight through the barriers of a loop.

func isGroupFence(in *ir.Inst) bool {
	return in.Op == ir.Fence && in.Scope().Level() == ir.WorkgroupScope
}

// signals reports whether an instruction may synchronise by other means than a barrier.
func (a *annotator) signals(v ir.Value) bool {
	in := a.f.Inst(v)
	if in.Op == ir.Fence {
		return in.Scope().SpansGroups()
	}
	return in.Op.Is(ir.OpAccesses) && a.f.Effects(v)&ir.Writes != 0 && (in.Op != ir.Store || a.f.Effects(v)&ir.SideEffects != 0)
}

// keepNeededReleases takes the mark from the releases that a write may follow before the next one.
func (a *annotator) keepNeededReleases(g *cfg.Graph[ir.Block]) {
	f := a.f
	a.writesSoon = table.Sized(a.writesSoon, f.NumBlocks())
	for again := true; again; {
		again = false
		for _, b := range slices.Backward(g.RPO) {
			soon := slices.ContainsFunc(g.Succs(b), func(s ir.Block) bool { return a.writesSoon[s] })
			atBarrier := false
			for _, v := range slices.Backward(f.Insts(b)) {
				in := f.Inst(v)
				if isGroupFence(in) && in.Ordering().Releases() {
					if soon || !atBarrier {
						in.Flags &^= ir.FactUnclobbered
					}
					soon = soon && (!atBarrier || in.Scope()&ir.OneAddrSpace != 0)
				}
				soon = soon || a.clobbers(v, 0) != 0 || a.signals(v)
				atBarrier = in.Op == ir.AMDSBarrier || atBarrier && f.IsPure(v)
			}
			again = again || soon != a.writesSoon[b]
			a.writesSoon[b] = soon
		}
	}
}
