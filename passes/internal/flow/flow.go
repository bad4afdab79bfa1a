// Package flow carries a small state forward along the wave's path, for the passes that
// insert waits, hazard fixes and delays.
package flow

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/mir"
)

// State is what may be pending at a point. Its zero value, and its value after Reset, is "nothing".
type State[S any] interface {
	*S
	Reset()
	// Merge adds what is pending in from, and reports whether that changed anything.
	// Repeated merges must come to rest.
	Merge(from *S) bool
}

// Solver holds the storage of one worker.
type Solver[S any, P State[S]] struct {
	entry    []*S // by position; nil while nothing is pending there
	spare    []*S
	only     []int32 // by position: that of the one block that leads there, which lies before it; else negative
	current  S
	position []int32 // in the layout, by block
	loopEnd  []int32 // by position: the last position that branches back here
	dirty    []bool
}

// Forward visits each block with the merged state of its predecessors, which visit updates.
// The blocks of a loop are visited until their states are at rest. Then, and only then, every block
// has one visit with final set, in which it may be changed. All visits must treat the state alike.
func (s *Solver[S, P]) Forward(f *mir.Func, visit func(b *mir.Block, state *S, final bool)) {
	s.prepare(f)
	first := 0 // where the outermost loop round the block at hand begins
	run := func(at int, final bool) {
		b := f.Layout[at]
		s.dirty[at] = false
		P(&s.current).Reset()
		if entry := s.entry[at]; entry != nil {
			// An only predecessor in the same loop gives the block its state anew before each visit.
			if P(&s.current).Merge(entry); final || int(s.only[at]) >= first {
				s.entry[at], s.spare = nil, append(s.spare, entry)
			}
		}
		visit(b, &s.current, final)
		for _, next := range f.WaveSuccs(b.ID) {
			if to := s.position[next]; to >= 0 && (P(s.entryOf(to)).Merge(&s.current) || s.only[to] >= 0) {
				s.dirty[to] = true
			}
		}
	}
	for first < len(f.Layout) {
		last := first
		for at := first; at <= last; at++ {
			last = max(last, int(s.loopEnd[at]))
		}
		for again := s.loopEnd[first] >= 0; again; {
			again = false
			for at := first; at <= last; at++ {
				if s.dirty[at] {
					run(at, false)
					again = true
				}
			}
		}
		for ; first <= last; first++ {
			run(first, true)
		}
	}
}

func (s *Solver[S, P]) entryOf(at int32) *S {
	if s.entry[at] == nil {
		if n := len(s.spare); n > 0 {
			s.entry[at], s.spare = s.spare[n-1], s.spare[:n-1]
			P(s.entry[at]).Reset()
		} else {
			s.entry[at] = new(S)
		}
	}
	return s.entry[at]
}

func (s *Solver[S, P]) prepare(f *mir.Func) {
	for _, entry := range s.entry { // what the last function's back edges left
		if entry != nil {
			s.spare = append(s.spare, entry)
		}
	}
	n := len(f.Layout)
	const none, several = -1, -2
	s.entry, s.only = table.Sized(s.entry, n), table.Filled(s.only, n, none)
	s.position = table.Filled(s.position, len(f.Blocks), -1)
	s.loopEnd, s.dirty = table.Filled(s.loopEnd, n, -1), table.Filled(s.dirty, n, true)
	for at, b := range f.Layout {
		s.position[b.ID] = int32(at)
	}
	for at, b := range f.Layout {
		for _, next := range f.WaveSuccs(b.ID) {
			switch to := s.position[next]; {
			case to < 0:
			case to <= int32(at):
				s.only[to], s.loopEnd[to] = several, int32(at)
			case s.only[to] == none:
				s.only[to] = int32(at)
			default:
				s.only[to] = several
			}
		}
	}
}
