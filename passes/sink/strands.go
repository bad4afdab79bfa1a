package sink

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
)

const none = 1<<31 - 1

func (s *sinker) findStrands() {
	f := s.f
	s.slots = table.Sized(s.slots, len(s.old))
	for at, v := range s.old {
		op, own := f.Op(v), &s.slots[at]
		own.strand, own.pending = int32(at), none
		own.movable = op.Effects()&^ir.Commutes == ir.Pure && op != ir.Phi && at < len(s.old)-1 ||
			s.effort >= withLoads && op == ir.Load && f.Effects(v) == ir.Reads
		if !own.movable || s.effort == trees || op == ir.Join && len(f.Args(v)) > 2 { // which gathers the elements of a vector
			continue
		}
		for _, arg := range f.Args(v) {
			if from, ok := s.position(arg); ok && s.slots[from].movable && s.values[arg].uses < shared && s.values[arg].dwords <= 2 {
				a, b := s.strandOf(from), s.strandOf(int32(at))
				s.slots[max(a, b)].strand = min(a, b)
			}
		}
	}
	for at := int32(len(s.old) - 1); at >= 0; at-- {
		first := &s.slots[s.strandOf(at)]
		s.slots[at].next, first.pending = first.pending, at
	}
}

// position returns where an instruction of this block stood.
func (s *sinker) position(v ir.Value) (int32, bool) {
	return s.values[v].at, s.f.Inst(v).Block == s.block
}

func (s *sinker) strandOf(at int32) int32 {
	for s.slots[at].strand != at {
		s.slots[at].strand = s.slots[s.slots[at].strand].strand
		at = s.slots[at].strand
	}
	return at
}

func (s *sinker) reorder() {
	s.findStrands()
	s.order = table.Room(s.order, len(s.old))
	settled := int32(0)
	for i, v := range s.old {
		at := int32(i)
		if s.slots[at].movable {
			continue
		}
		if effects := s.f.Effects(v); effects&ir.SideEffects != 0 || effects&ir.Writes != 0 && s.effort >= withLoads || i == len(s.old)-1 {
			s.runAll(settled, at)
			settled = at
		}
		s.place(at)
	}
}

// runAll places what is left between two positions. Trees are run from their roots, which stand last.
func (s *sinker) runAll(from, before int32) {
	for i := range before - from {
		if s.effort == trees {
			s.runStrand(before-1-i, before)
		} else {
			s.runStrand(from+i, before)
		}
	}
}

// runStrand places what stood before a position of the strand that a member belongs to.
func (s *sinker) runStrand(member, before int32) {
	if s.slots[member].placed {
		return
	}
	for first := &s.slots[s.strandOf(member)]; first.pending < before; {
		at := first.pending
		first.pending = s.slots[at].next
		s.place(at)
	}
}

// place appends an instruction after its operands. Those stood before it, so the recursion only goes back.
func (s *sinker) place(at int32) {
	v := s.old[at]
	if s.f.Op(v) != ir.Phi {
		for _, arg := range s.f.Args(v) {
			if from, ok := s.position(arg); ok {
				s.runStrand(from, at)
			}
		}
	}
	s.slots[at].placed, s.order = true, append(s.order, v)
}
