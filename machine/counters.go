package machine

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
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
	// Unanswered is an asynchronous transfer, which only the program itself waits for.
	Unanswered
	// Sample and RayTrace are the vector loads that have queues of their own.
	Sample
	RayTrace
)

// Counters says how a chip counts its outstanding memory operations.
type Counters struct {
	// Counts lists the events of each counter.
	Counts [isa.NumCounters]Events
	// Unordered events may finish in any order, so that only a wait for zero says anything while one is pending.
	Unordered Events

	// Vector loads, but for flat ones, samples and rays, write their registers in the order of their issue.
	LoadsWriteInOrder    bool
	BarrierNeedsDrain    bool // nothing may be outstanding at a barrier
	HalfWriteStalesVCCZ  bool // vccz does not follow a write to one half of vcc
	ScalarLoadStalesVCCZ bool // nor any write while a scalar load is in flight
}

// Of returns the first counter that counts an event.
func (c *Counters) Of(event Events) isa.Counter {
	return isa.Counter(slices.IndexFunc(c.Counts[:], func(counted Events) bool { return counted&event != 0 }))
}
