package isel

import (
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// A uniform i1 is put in SCC for each use. To compare again costs no more than a copy, and so SCC is never live for
// long.

// test is the instructions that put a condition in SCC for the choices after it.
type test struct {
	cond  value
	insts []*mir.Inst
}

// condition strips a negation from an i1.
func (s *selector) condition(v value) (cond value, inverted bool) {
	if s.f.Op(v) == ir.Xor && s.visible(v) && s.f.Op(s.f.Arg(v, 1)) == ir.ConstInt {
		return s.f.Arg(v, 0), true
	}
	return v, false
}

// setSCC puts a uniform i1 in SCC.
func (s *selector) setSCC(cond value) {
	switch op := s.f.Op(cond); {
	case !s.visible(cond):
	case (op == ir.ICmp || op == ir.FCmp) && s.unitOf(cond) == scalarUnit:
		if !s.testBit(cond) {
			s.emit(s.scalarCompare(cond), s.arg(cond, 0), s.arg(cond, 1))
		}
		return
	case op == ir.ICmp && s.scalarOperands(cond) && s.f.Inst(cond).Pred() == ir.IntNE:
		s.emit(isa.SXorB64, s.sgpr(2), s.arg(cond, 0), s.arg(cond, 1))
		return
	case op == ir.ICmp && s.scalarOperands(cond) && s.f.Inst(cond).Pred() != ir.IntEQ:
		s.orderWide(cond)
		return
	case op.Is(ir.OpBitwise) && s.uses[cond] == 1 && s.allOrNone(cond, 4):
		s.findRule(cond, scalarUnit).emit(s, cond, s.m.NewMask())
		return
	}
	s.emit(s.m.MaskOp(isa.SAndB32, isa.SAndB64), s.m.NewMask(), s.use(cond), s.m.Exec())
}

// allOrNone reports whether a mask has the same bit for every lane, active or not.
func (s *selector) allOrNone(v value, depth int) bool {
	switch op := s.f.Op(v); {
	case op == ir.ICmp || op == ir.FCmp:
		return s.unitOf(v) == scalarUnit
	case op.Is(ir.OpBitwise):
		return depth > 0 && s.allOrNone(s.f.Arg(v, 0), depth-1) && s.allOrNone(s.f.Arg(v, 1), depth-1)
	default:
		return op == ir.ConstInt
	}
}

// testBit emits a comparison of one masked bit with zero, if cond is one.
func (s *selector) testBit(cond value) bool {
	p := s.f.Inst(cond).Pred()
	source, mask, masked := s.withConstant(s.f.Arg(cond, 0), ir.And)
	zero, constant := s.f.IntValue(s.f.Arg(cond, 1))
	if !masked || !constant || zero != 0 || !p.IsEquality() || bits.OnesCount32(mask) != 1 {
		return false
	}
	bit := uint32(bits.TrailingZeros32(mask))
	if inner, by, shifted := s.withConstant(source, ir.LShr); shifted && bit+by < 32 {
		source, bit = inner, bit+by
	}
	s.emit([...]isa.Op{ir.IntEQ: isa.SBitcmp0B32, ir.IntNE: isa.SBitcmp1B32}[p], s.use(source), mir.Imm(bit))
	return true
}

// orderWide compares i64s as the borrow out of their high dwords, into which the comparison of the low ones goes.
func (s *selector) orderWide(cond value) {
	p, a, b := s.f.Inst(cond).Pred(), s.f.Arg(cond, 0), s.f.Arg(cond, 1)
	if u := p.Unsigned(); u == ir.IntUGT || u == ir.IntUGE {
		p, a, b = p.Swapped(), b, a
	}
	high := [...]operand{s.dword(a, 1), s.dword(b, 1)}
	for i := 0; i < len(high) && p.IsSigned(); i++ {
		if signed := high[i]; signed.IsImm() {
			high[i].Imm ^= 1 << 31
		} else {
			high[i] = s.sgpr(1)
			s.emit(isa.SXorB32, high[i], signed, mir.Imm(1<<31))
		}
	}
	s.emit(intCompares[p.Unsigned()].scalar, s.dword(a, 0), s.dword(b, 0))
	s.emit(isa.SSubbU32, s.sgpr(1), high[0], high[1])
}

// scalarChoice picks by the uniform condition x.
func scalarChoice(ifTrue, ifFalse source) func(*selector, value, operand) {
	return func(s *selector, _ value, dst operand) {
		s.choose(dst, s.captured[x], ifTrue.operand(s), ifFalse.operand(s))
	}
}

// choose emits a scalar select, whose test also serves the selects directly after it.
func (s *selector) choose(dst operand, cond value, a, b operand) {
	cond, inverted := s.condition(cond)
	if inverted {
		a, b = b, a
	}
	if s.test.cond == cond && s.onlyChoicesBefore(s.test.insts[0]) {
		for _, in := range s.test.insts {
			s.drop(in)
		}
	}
	first := len(s.out)
	s.setSCC(cond)
	s.test = test{cond, append(s.test.insts[:0], s.out[first:]...)}
	s.emit([...]isa.Op{isa.SCselectB32, isa.SCselectB64}[dst.Size-1], dst, a, b)
}

// onlyChoicesBefore reports whether just a few selects and tuples lie between the current instruction and a later one.
func (s *selector) onlyChoicesBefore(later *mir.Inst) bool {
	const furthest = 8
	for _, in := range slices.Backward(s.out[max(len(s.out)-furthest, 0):]) {
		if in == later || in.Op != mir.Tuple && in.Op != isa.SCselectB32 && in.Op != isa.SCselectB64 {
			return in == later
		}
	}
	return false
}

// decidedByLanes reports whether a condition comes of a comparison that only the vector unit can make.
func (s *selector) decidedByLanes(cond value, depth int) bool {
	switch op := s.f.Op(cond); op {
	case ir.ICmp:
		return !s.scalarOperands(cond)
	case ir.FCmp:
		return s.unitOf(cond) == vectorUnit
	case ir.And, ir.Or, ir.Xor:
		return depth > 0 && (s.decidedByLanes(s.f.Arg(cond, 0), depth-1) || s.decidedByLanes(s.f.Arg(cond, 1), depth-1))
	default:
		return op == ir.AMDClass
	}
}
