package hazards

import (
	"slices"

	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/flow"
)

// A producer is a recent instruction that some rule still cares about, with what has come since.
type producer struct {
	in                            *mir.Inst // nil for one that is unknown, such as the end of a callee
	kinds                         machine.Kinds
	since                         machine.Kinds // of the instructions after it
	reach                         reach
	states, vectors, moves, trans uint8 // moves leaves out v_nop
	execWrites                    uint8 // by scalar instructions
	written                       bool  // its result has been waited for
}

// A reach is the distances, in wait states and in vector instructions, beyond both of which a producer is forgotten.
type reach struct{ states, moves uint8 }

func (r reach) max(o reach) reach { return reach{max(r.states, o.states), max(r.moves, o.moves)} }

type state struct {
	recent   []producer
	kinds    machine.Kinds // of all recent producers
	openings []opening
	run      memoryRun
	sgprs    sgprState
	// noAccessYet says that the wave may have run no vector memory instruction, on a chip that must have the first alone.
	noAccessYet bool
}

// A memoryRun is a run of adjacent memory instructions of one kind, which a page fault would replay together.
type memoryRun struct {
	kinds         machine.Kinds
	read, written flow.Regs
}

func (s *state) Reset() {
	s.recent, s.kinds, s.sgprs, s.noAccessYet = s.recent[:0], 0, sgprState{}, false
	s.openings = s.openings[:0]
	s.run.end()
}

func (r *memoryRun) end() {
	if r.kinds != 0 {
		*r = memoryRun{}
	}
}

func (s *state) Merge(from *state) (changed bool) {
	for _, p := range from.recent {
		changed = s.mergeProducer(p) || changed
	}
	for _, o := range from.openings {
		changed = s.open(o) || changed
	}
	s.kinds |= from.kinds
	changed = changed || from.noAccessYet && !s.noAccessYet
	s.noAccessYet = s.noAccessYet || from.noAccessYet
	if from.run.kinds != 0 {
		before := s.run
		s.run.kinds |= from.run.kinds
		for i := range s.run.read {
			s.run.read[i] |= from.run.read[i]
			s.run.written[i] |= from.run.written[i]
		}
		changed = changed || s.run != before
	}
	return s.sgprs.merge(&from.sgprs) || changed
}

// mostProducers bounds the work at a join of very many paths. Further producers are merged as unknown ones.
const mostProducers = 128

// mergeProducer keeps the shortest of each distance.
func (s *state) mergeProducer(p producer) bool {
	for i := range s.recent {
		if known := &s.recent[i]; known.in == p.in && known.execWrites == p.execWrites {
			before := *known
			known.kinds, known.reach = known.kinds|p.kinds, known.reach.max(p.reach)
			known.states, known.vectors = min(known.states, p.states), min(known.vectors, p.vectors)
			known.moves, known.trans = min(known.moves, p.moves), min(known.trans, p.trans)
			known.written, known.since = known.written && p.written, known.since|p.since
			return *known != before
		}
	}
	if len(s.recent) >= mostProducers && p.in != nil {
		p.in = nil
		return s.mergeProducer(p)
	}
	s.recent = append(s.recent, p)
	return true
}

// A step is how far one instruction moves each distance.
type step struct {
	states, vectors, moves, trans, execWrites uint8
	kinds                                     machine.Kinds
}

// farthest is beyond the reach of every rule.
const farthest = 32

func (s *state) advance(by step) {
	kept := 0
	s.kinds = 0
	for i := range s.recent {
		p := &s.recent[i]
		p.states, p.vectors = min(p.states+by.states, farthest), min(p.vectors+by.vectors, farthest)
		p.moves, p.trans, p.execWrites = p.moves+by.moves, p.trans+by.trans, min(p.execWrites+by.execWrites, farthest)
		p.since |= by.kinds
		if p.states < p.reach.states || p.moves < p.reach.moves {
			if kept != i {
				s.recent[kept] = *p
			}
			kept, s.kinds = kept+1, s.kinds|p.kinds
		}
	}
	s.recent = s.recent[:kept]
}

// vectorResultsWritten notes that every vector result so far has reached its register.
func (s *state) vectorResultsWritten() {
	for i := range s.recent {
		s.recent[i].written = true
	}
}

func (s *state) hasUnwrittenResult() bool {
	return slices.ContainsFunc(s.recent, func(p producer) bool { return !p.written })
}

func (p *producer) mayFeed(in *mir.Inst) bool {
	return p.in == nil || machine.ReadsVectorResult(p.in, in)
}
