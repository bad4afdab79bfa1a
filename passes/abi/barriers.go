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
	return in.Op.Is(ir.OpAccesses) && a.f.Effects(v)&ir.Writes != 0 &&
		(in.Op != ir.Store || a.f.Effects(v)&ir.SideEffects != 0)
}

// soon says whether a write may come before the next barrier, and before the next that has a release.
type soon struct{ barrier, release bool }

// keepNeededReleases takes the mark from the releases and barriers that a write may follow before the next one.
func (a *annotator) keepNeededReleases(g *cfg.Graph[ir.Block]) {
	f := a.f
	a.writesSoon = table.Sized(a.writesSoon, f.NumBlocks())
	for again := true; again; {
		again = false
		for _, b := range slices.Backward(g.RPO) {
			var writes soon
			for _, s := range g.Succs(b) {
				writes = soon{writes.barrier || a.writesSoon[s].barrier, writes.release || a.writesSoon[s].release}
			}
			atBarrier := false
			for _, v := range slices.Backward(f.Insts(b)) {
				in, needed := f.Inst(v), false
				switch {
				case in.Op == ir.AMDSBarrier:
					needed, writes.barrier = writes.barrier, false
				case isGroupFence(in) && in.Ordering().Releases():
					needed = writes.release || !atBarrier
					writes.release = writes.release && (!atBarrier || in.Scope()&ir.OneAddrSpace != 0)
				case a.clobbers(v, 0) != 0 || a.signals(v):
					writes = soon{true, true}
				}
				if needed {
					in.Flags &^= ir.FactUnclobbered
				}
				atBarrier = in.Op == ir.AMDSBarrier || atBarrier && f.IsPure(v)
			}
			again = again || writes != a.writesSoon[b]
			a.writesSoon[b] = writes
		}
	}
}
