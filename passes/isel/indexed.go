package isel

import (
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// laneUse says whether a function has instructions that must keep their distance from the write of a VGPR they use.
type laneUse uint8

const (
	unknownUse laneUse = iota
	ownLanes
	crossesLanes
)

// indexedLanes has the rules for the dword of a tuple at a variable index, which lies within it.
func (r *ruleSet) indexedLanes() {
	r.vector(anyType, op(ir.ExtractElement, x, y), by(0, func(s *selector, _ value, dst operand) {
		tuple, index := s.captured[x], s.captured[y]
		if s.indexable(index) {
			s.emit(mir.Indexed, dst, mir.Phys(isa.M0, 1), s.inBank(tuple, mir.VGPR), s.inBank(index, mir.SGPR))
			return
		}
		n := s.size(s.f.Type(tuple))
		set := make([]operand, bits.Len(uint(n-1)))
		for i := range set {
			bit := s.vgpr(1)
			set[i] = s.m.NewMask()
			s.emit(isa.VAndB32, bit, s.use(index), mir.Imm(1<<i))
			s.emit(isa.VCmpNeU32, set[i], bit, mir.Imm(0))
		}
		s.emit(mir.Copy, dst, s.pick(tuple, 0, n, set))
	}))
	r.vector(anyType, op(ir.InsertElement, x, y, z), by(0, func(s *selector, _ value, dst operand) {
		tuple, word, index := s.captured[x], s.captured[y], s.captured[z]
		if s.indexable(index) {
			s.emit(mir.Indexed, dst, mir.Phys(isa.M0, 1), s.inBank(tuple, mir.VGPR), s.inBank(index, mir.SGPR), s.inBank(word, mir.VGPR))
			return
		}
		parts := []operand{dst}
		for i := range int(dst.Size) {
			here := s.m.NewMask()
			parts = append(parts, s.vgpr(1))
			s.emit(isa.VCmpEqU32, here, s.use(index), mir.Imm(uint32(i)))
			s.emit(isa.VCndmaskB32, parts[i+1], s.dword(tuple, i), s.use(word), here)
		}
		s.emit(mir.Tuple, parts...)
	}))
}

// pick chooses among n dwords of a tuple by the bits of an index.
func (s *selector) pick(tuple value, first, n int, set []operand) operand {
	if n == 1 {
		return s.dword(tuple, first)
	}
	bit := bits.Len(uint(n-1)) - 1
	low, high, chosen := s.pick(tuple, first, 1<<bit, set), s.pick(tuple, first+1<<bit, n-1<<bit, set), s.vgpr(1)
	s.emit(isa.VCndmaskB32, chosen, low, high, set[bit])
	return chosen
}

func (s *selector) inBank(v value, bank mir.Kind) operand {
	o := s.use(v)
	if o.Kind == bank {
		return o
	}
	copied := s.m.NewReg(bank, int(o.Size))
	s.emit(mir.Copy, copied, o)
	return copied
}

func (s *selector) indexable(index value) bool {
	crosses := func(v value) bool {
		op := s.f.Op(v)
		return op == ir.RawAsm || op.IsMatrix() || op.IsTargetIntrinsic() && op.Effects()&ir.Convergent != 0 && s.f.Type(v) != ir.Void
	}
	if s.lanes == unknownUse {
		if s.lanes = ownLanes; slices.ContainsFunc(s.f.Layout, func(b ir.Block) bool { return slices.ContainsFunc(s.f.Insts(b), crosses) }) {
			s.lanes = crossesLanes
		}
	}
	return s.lanes == ownLanes && s.uniform(index)
}
