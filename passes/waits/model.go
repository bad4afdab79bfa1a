package waits

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/counts"
)

// Events is a set of the kinds of operation that a counter counts.
type Events uint16

// The kinds of operation.
const (
	VectorLoad Events = 1 << iota // and an atomic that returns
	VectorStore
	Invalidate
	WriteBack
	LocalAccess
	ScalarLoad
	Message
	// EitherSpace comes with a flat access that counts both as a vector and as a local one.
	EitherSpace
	// StoreData is the reading of a store's data, and the other two the translation of an address.
	StoreData
	VectorAddress
	ScalarAddress
)

// Model says how a chip counts its memory operations.
type Model struct {
	// Counts lists the events of each counter.
	Counts [isa.NumCounters]Events
	// Unordered events may finish in any order, so that only a wait for zero says anything while one is pending.
	Unordered Events
}

// NewModel returns the model that the target's features describe.
func NewModel(t *isa.Target) *Model {
	m := &Model{Unordered: ScalarLoad | Message | ScalarAddress}
	m.Counts[isa.LoadCnt] = VectorLoad | EitherSpace
	m.Counts[isa.DSCnt] = LocalAccess | EitherSpace
	m.Counts[counts.Stores(t)] |= VectorStore | WriteBack
	m.Counts[counts.Scalar(t)] |= ScalarLoad | Message
	if !t.Has(isa.FlatCountsInOrder) {
		m.Unordered |= EitherSpace
	}
	if t.Has(isa.ScopedCache) {
		m.Counts[isa.LoadCnt] |= Invalidate
	}
	if t.Has(isa.StoreHoldsData) {
		m.Counts[isa.ExpCnt] = StoreData
	}
	if t.Has(isa.XCnt) {
		m.Counts[isa.XCount] = VectorAddress | ScalarAddress | VectorStore // after a store, a load's wait says nothing of it
	}
	return m
}

// eventsOf returns what an instruction sets going, on any chip.
func eventsOf(in *mir.Inst, info *isa.Info) Events {
	switch in.Op {
	case isa.GlobalInv:
		return Invalidate
	case isa.GlobalWb, isa.GlobalWbinv, isa.BufferWbl2:
		return WriteBack
	case isa.SSendmsg, isa.SSendmsghalt, isa.SSendmsgRtnB32, isa.SSendmsgRtnB64, isa.SGetBarrierState, isa.SBarrierSignalIsfirst:
		return Message
	}
	switch {
	case info.Is(isa.SMEM):
		return ScalarLoad | ScalarAddress
	case info.Is(isa.LDS) && in.Attrs.Flags&isa.AttrGDS != 0:
		return LocalAccess | Message
	case info.Is(isa.LDS):
		return LocalAccess
	case !info.Is(isa.VMEM) || !info.Is(isa.Load|isa.Store):
		return 0
	}
	events := VectorAddress | VectorStore
	if info.Is(isa.Load) && (!info.Is(isa.Atomic) || in.Args[0].Kind != mir.None) {
		events = VectorAddress | VectorLoad
	}
	if info.Is(isa.Store) {
		events |= StoreData
	}
	if info.Is(isa.Flat) && (in.Mem.Spaces == 0 || in.Mem.Spaces&mir.Local != 0) {
		events |= LocalAccess | EitherSpace
	}
	return events
}

// loadsIntoLDS reports whether a vector load writes LDS and no register.
func loadsIntoLDS(in *mir.Inst, info *isa.Info) bool {
	return info.Is(isa.VMEM) && (info.Is(isa.ReadsM0) || in.Attrs.Flags&isa.AttrLDS != 0)
}

// invalidatesAtOnce reports whether an invalidation can overtake loads, which would then refill the cache with old data.
func invalidatesAtOnce(op isa.Op) bool {
	return op == isa.BufferWbinvl1 || op == isa.BufferWbinvl1Vol || op == isa.BufferWbinvl1Sc || op == isa.BufferGl0Inv || op == isa.BufferGl1Inv
}
