package waits

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
)

// eventsOf returns what an instruction sets going, on any chip.
func eventsOf(in *mir.Inst, info *isa.Info) machine.Events {
	switch in.Op {
	case isa.GlobalInv:
		return machine.Invalidate
	case isa.GlobalWb, isa.GlobalWbinv, isa.BufferWbl2:
		return machine.WriteBack
	case isa.SSendmsg, isa.SSendmsghalt, isa.SSendmsgRtnB32, isa.SSendmsgRtnB64, isa.SGetBarrierState, isa.SBarrierSignalIsfirst,
		isa.SBarrierLeave:
		return machine.Message
	}
	switch {
	case info.Is(isa.Async) && info.Is(isa.VMEM):
		return machine.VectorAddress | machine.Unanswered
	case info.Is(isa.Async), info.Is(isa.Prefetch) && info.Is(isa.VMEM):
		return 0
	case info.Is(isa.SMEM):
		return machine.ScalarLoad | machine.ScalarAddress
	case info.Is(isa.WaveSync) || info.Is(isa.LDS) && in.Attrs.Flags&isa.AttrGDS != 0:
		return machine.LocalAccess | machine.Message
	case info.Is(isa.LDS):
		return machine.LocalAccess
	case !info.Is(isa.VMEM) || !info.Is(isa.Load|isa.Store):
		return 0
	case info.Is(isa.RayTracing):
		return machine.RayTrace
	case in.Op.Samples():
		return machine.Sample
	}
	events := machine.VectorAddress | machine.VectorStore
	if info.Is(isa.Load) && (!info.Is(isa.Atomic) || in.Args[0].Kind != mir.None) {
		events = machine.VectorAddress | machine.VectorLoad
	}
	if info.Is(isa.Store) {
		events |= machine.StoreData
	}
	if info.Is(isa.Flat) && (in.Mem.Spaces == 0 || in.Mem.Spaces&mir.Local != 0) {
		events |= machine.LocalAccess | machine.EitherSpace
	}
	return events
}

// writesInTurn reports whether a load writes its registers after the like ones before it, if any load does.
func writesInTurn(in *mir.Inst, info *isa.Info) bool {
	return !info.Is(isa.Flat|isa.RayTracing) && !in.Op.Samples()
}

// invalidatesAtOnce reports whether an invalidation can overtake loads, which would then refill the cache with old data.
func invalidatesAtOnce(op isa.Op) bool {
	return op == isa.BufferWbinvl1 || op == isa.BufferWbinvl1Vol || op == isa.BufferWbinvl1Sc || op == isa.BufferGl0Inv || op == isa.BufferGl1Inv
}
