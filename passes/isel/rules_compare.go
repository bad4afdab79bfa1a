package isel

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

// The comparisons by predicate.
var (
	intCompares = [...]struct{ scalar, scalar64, short, narrow, wide isa.Op }{
		ir.IntEQ:  {isa.SCmpEqU32, isa.SCmpEqU64, isa.VCmpEqU16, isa.VCmpEqU32, isa.VCmpEqU64},
		ir.IntNE:  {isa.SCmpLgU32, isa.SCmpLgU64, isa.VCmpNeU16, isa.VCmpNeU32, isa.VCmpNeU64},
		ir.IntUGT: {isa.SCmpGtU32, 0, isa.VCmpGtU16, isa.VCmpGtU32, isa.VCmpGtU64},
		ir.IntUGE: {isa.SCmpGeU32, 0, isa.VCmpGeU16, isa.VCmpGeU32, isa.VCmpGeU64},
		ir.IntULT: {isa.SCmpLtU32, 0, isa.VCmpLtU16, isa.VCmpLtU32, isa.VCmpLtU64},
		ir.IntULE: {isa.SCmpLeU32, 0, isa.VCmpLeU16, isa.VCmpLeU32, isa.VCmpLeU64},
		ir.IntSGT: {isa.SCmpGtI32, 0, isa.VCmpGtI16, isa.VCmpGtI32, isa.VCmpGtI64},
		ir.IntSGE: {isa.SCmpGeI32, 0, isa.VCmpGeI16, isa.VCmpGeI32, isa.VCmpGeI64},
		ir.IntSLT: {isa.SCmpLtI32, 0, isa.VCmpLtI16, isa.VCmpLtI32, isa.VCmpLtI64},
		ir.IntSLE: {isa.SCmpLeI32, 0, isa.VCmpLeI16, isa.VCmpLeI32, isa.VCmpLeI64},
	}
	floatCompares = [...]struct{ scalar16, scalar32, half, float, double isa.Op }{
		ir.FloatOEQ: {isa.SCmpEqF16, isa.SCmpEqF32, isa.VCmpEqF16, isa.VCmpEqF32, isa.VCmpEqF64},
		ir.FloatOGT: {isa.SCmpGtF16, isa.SCmpGtF32, isa.VCmpGtF16, isa.VCmpGtF32, isa.VCmpGtF64},
		ir.FloatOGE: {isa.SCmpGeF16, isa.SCmpGeF32, isa.VCmpGeF16, isa.VCmpGeF32, isa.VCmpGeF64},
		ir.FloatOLT: {isa.SCmpLtF16, isa.SCmpLtF32, isa.VCmpLtF16, isa.VCmpLtF32, isa.VCmpLtF64},
		ir.FloatOLE: {isa.SCmpLeF16, isa.SCmpLeF32, isa.VCmpLeF16, isa.VCmpLeF32, isa.VCmpLeF64},
		ir.FloatONE: {isa.SCmpLgF16, isa.SCmpLgF32, isa.VCmpLgF16, isa.VCmpLgF32, isa.VCmpLgF64},
		ir.FloatORD: {isa.SCmpOF16, isa.SCmpOF32, isa.VCmpOF16, isa.VCmpOF32, isa.VCmpOF64},
		ir.FloatUNO: {isa.SCmpUF16, isa.SCmpUF32, isa.VCmpUF16, isa.VCmpUF32, isa.VCmpUF64},
		ir.FloatUEQ: {isa.SCmpNlgF16, isa.SCmpNlgF32, isa.VCmpNlgF16, isa.VCmpNlgF32, isa.VCmpNlgF64},
		ir.FloatUGT: {isa.SCmpNleF16, isa.SCmpNleF32, isa.VCmpNleF16, isa.VCmpNleF32, isa.VCmpNleF64},
		ir.FloatUGE: {isa.SCmpNltF16, isa.SCmpNltF32, isa.VCmpNltF16, isa.VCmpNltF32, isa.VCmpNltF64},
		ir.FloatULT: {isa.SCmpNgeF16, isa.SCmpNgeF32, isa.VCmpNgeF16, isa.VCmpNgeF32, isa.VCmpNgeF64},
		ir.FloatULE: {isa.SCmpNgtF16, isa.SCmpNgtF32, isa.VCmpNgtF16, isa.VCmpNgtF32, isa.VCmpNgtF64},
		ir.FloatUNE: {isa.SCmpNeqF16, isa.SCmpNeqF32, isa.VCmpNeqF16, isa.VCmpNeqF32, isa.VCmpNeqF64},
	}
)

// compareOps returns the instructions for a comparison on each unit.
func (s *selector) compareOps(v value) (onScalar, onVector isa.Op) {
	p := s.f.Inst(v).Pred()
	switch s.f.Type(s.f.Arg(v, 0)) {
	case i32:
		return intCompares[p].scalar, intCompares[p].narrow
	case i64:
		return intCompares[p].scalar64, intCompares[p].wide
	case ir.Half:
		return floatCompares[p].scalar16, floatCompares[p].half
	case ir.Float:
		return floatCompares[p].scalar32, floatCompares[p].float
	}
	return 0, floatCompares[p].double
}

// scalarCompare returns the instruction that sets SCC for a comparison, or 0 if the chip has none.
func (s *selector) scalarCompare(v value) isa.Op {
	if onScalar, _ := s.compareOps(v); onScalar != 0 && s.t.HasOp(onScalar) {
		return onScalar
	}
	return 0
}

func (r *ruleSet) comparisons() {
	r.shortComparisons()
	r.carriesOut()
	for _, compare := range [...]ir.Op{ir.ICmp, ir.FCmp} {
		r.scalar(ir.I1, op(compare), by(0, func(s *selector, v value, dst operand) {
			s.setSCC(v)
			s.emit(s.m.MaskOp(isa.SCselectB32, isa.SCselectB64), dst, s.m.MaskConst(true), s.m.MaskConst(false))
		}))
		r.vector(ir.I1, op(compare), by(0, func(s *selector, v value, dst operand) {
			_, onVector := s.compareOps(v)
			s.emit(onVector, dst, s.arg(v, 0), s.arg(v, 1))
		}))
	}

	onMasks := func(wave32, wave64 isa.Op) result {
		return by(0, func(s *selector, _ value, dst operand) {
			s.emit(s.m.MaskOp(wave32, wave64), dst, x.operand(s), y.operand(s))
		})
	}
	r.scalar(ir.I1, and(x, shared(xor(y, imm(1)))), onMasks(isa.SAndn2B32, isa.SAndn2B64))
	r.scalar(ir.I1, or(x, shared(xor(y, imm(1)))), onMasks(isa.SOrn2B32, isa.SOrn2B64))
	r.scalar(ir.I1, and(x, y), onMasks(isa.SAndB32, isa.SAndB64))
	r.scalar(ir.I1, or(x, y), onMasks(isa.SOrB32, isa.SOrB64))
	r.scalar(ir.I1, xor(x, y), onMasks(isa.SXorB32, isa.SXorB64))
}

// shortComparisons spare the extension of 16-bit values.
func (r *ruleSet) shortComparisons() {
	emit := by(isa.VCmpEqU16, func(s *selector, v value, dst operand) {
		s.emit(intCompares[s.f.Inst(v).Pred()].short, dst, x.operand(s), y.operand(s))
	})
	zeroExtended := func(n variable) *pattern { return shared(and(n, imm(0xffff))) }
	signExtended := func(n variable) *pattern { return shared(op(ir.AMDSBFE, n, imm(0), imm(16))) }
	unsigned := func(s *selector, v value) bool { return !s.f.Inst(v).Pred().IsSigned() }
	signed := func(s *selector, v value) bool { return s.f.Inst(v).Pred().IsSigned() }
	r.vector(ir.I1, where(op(ir.ICmp, zeroExtended(x), zeroExtended(y)), unsigned), emit)
	r.vector(ir.I1, where(op(ir.ICmp, zeroExtended(x), number(y, func(c uint64) bool { return c <= 0xffff })), unsigned), emit)
	r.vector(ir.I1, where(op(ir.ICmp, signExtended(x), signExtended(y)), signed), emit)
	r.vector(ir.I1, where(op(ir.ICmp, signExtended(x), number(y, func(c uint64) bool { return int32(c) == int32(int16(c)) })), signed), emit)
}
