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
	entry    []S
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
	run := func(at int, final bool) {
		b := f.Layout[at]
		s.dirty[at] = false
		P(&s.current).Reset()
		P(&s.current).Merge(&s.entry[at])
		visit(b, &s.current, final)
		for _, next := range f.WaveSuccs(b.ID) {
			if to := s.position[next]; to >= 0 && P(&s.entry[to]).Merge(&s.current) {
				s.dirty[to] = true
			}
		}
	}
	for first := 0; first < len(f.Layout); {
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

func (s *Solver[S, P]) prepare(f *mir.Func) {
	n := len(f.Layout)
	s.entry = table.Grown(s.entry, n)
	s.position = table.Filled(s.position, len(f.Blocks), -1)
	s.loopEnd, s.dirty = table.Filled(s.loopEnd, n, -1), table.Filled(s.dirty, n, true)
	for at, b := range f.Layout {
		P(&s.entry[at]).Reset()
		s.position[b.ID] = int32(at)
		for _, next := range f.WaveSuccs(b.ID) {
			if to := s.position[next]; to >= 0 {
				s.loopEnd[to] = int32(at)
			}
		}
	}
}
