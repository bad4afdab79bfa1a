package waits

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/passes/internal/flow"
)

// A hold is a run of registers that an outstanding operation will write or may still read.
type hold struct {
	regs    flow.Span
	counter isa.Counter
	written bool
	inTurn  bool  // see writesInTurn
	issued  int32 // the counter's clock just after the operation
}

// counterState is what may be outstanding on one counter.
type counterState struct {
	clock       int32 // operations issued in order so far
	outstanding int32 // an upper bound
	events      machine.Events
}

type state struct {
	counters [isa.NumCounters]counterState
	holds    []hold
	held     flow.Regs // at least the registers of holds
	// staleVCCZ says that vccz may not agree with vcc.
	staleVCCZ bool
	// scalarReads is the memory that outstanding scalar loads read and that something may write.
	scalarReads objects
}

// maxAge bounds the ages and counts that are told apart; no counter reaches it.
const maxAge = 64

func (s *state) Reset() { *s = state{holds: s.holds[:0]} }

// age returns how many later operations the counter has seen.
func (s *state) age(h *hold) int32 { return min(s.counters[h.counter].clock-h.issued, maxAge) }

func (s *state) Merge(from *state) (changed bool) {
	for c := range s.counters {
		to, other := &s.counters[c], &from.counters[c]
		changed = changed || other.outstanding > to.outstanding || other.events&^to.events != 0
		to.outstanding, to.events = max(to.outstanding, other.outstanding), to.events|other.events
	}
	changed = changed || from.staleVCCZ && !s.staleVCCZ
	s.staleVCCZ = s.staleVCCZ || from.staleVCCZ
	changed = changed || from.scalarReads&^s.scalarReads != 0
	s.scalarReads |= from.scalarReads
	for _, h := range from.holds {
		h.issued = s.counters[h.counter].clock - from.age(&h)
		changed = s.add(h) || changed
	}
	return changed
}

// add records a hold, and reports whether it is new or later than the like one that is known.
func (s *state) add(h hold) bool {
	if s.held.Touches(h.regs) {
		for i := range s.holds {
			if known := &s.holds[i]; known.regs == h.regs && known.counter == h.counter && known.written == h.written && known.inTurn == h.inTurn {
				later := h.issued > known.issued
				known.issued = max(known.issued, h.issued)
				return later
			}
		}
	}
	s.holds = append(s.holds, h)
	s.held.Add(h.regs)
	return true
}

// retire forgets all but the latest n operations of a counter.
func (s *state) retire(c isa.Counter, n int32) {
	counter := &s.counters[c]
	if counter.outstanding == 0 {
		return
	}
	if counter.outstanding = min(counter.outstanding, n); n == 0 {
		if counter.events&machine.ScalarLoad != 0 {
			s.scalarReads = 0
		}
		counter.events = 0
	}
	s.holds = slices.DeleteFunc(s.holds, func(h hold) bool { return h.counter == c && s.age(&h) >= n })
	s.held = flow.Regs{}
	for i := range s.holds {
		s.held.Add(s.holds[i].regs)
	}
}
