package r600

import (
	"math"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa/r600"
)

const exponentMask = 0x7f800000

func (s *selector) float(v ir.Value) []operand {
	f, x := s.f, s.arg(0)
	short := f.Type(f.Arg(v, 0)).Bits() == 16
	switch op := f.Op(v); {
	case short && op == ir.FNeg:
		return list(s.with(r600.Xor, x, 0x8000))
	case short && op == ir.Fabs:
		return list(s.with(r600.And, x, 0x7fff))
	case short && op == ir.FPExt:
		return list(s.op(r600.Flt16To32, s.plain(x)))
	case op == ir.AMDDivFixup && short:
		return list(s.fixHalfQuotient(x, s.arg(1), s.arg(2)))
	case short:
		return s.unsupported()
	}
	switch op := f.Op(v); op {
	case ir.FNeg:
		return list(negated(x))
	case ir.Fabs:
		return list(absolute(x))
	case ir.FSub:
		return list(s.op(r600.Add, x, negated(s.arg(1))))
	case ir.FMA:
		return list(s.fma(x, s.arg(1), s.arg(2)))
	case ir.Canonicalize:
		return list(s.op(r600.MulIEEE, floatConstant(1), x))
	case ir.FCmp:
		return list(s.compareFloats(f.Inst(v).Pred(), x, s.arg(1)))
	case ir.FPTrunc:
		return list(s.op(r600.Flt32To16, x))
	case ir.FPToSI:
		return list(s.op(r600.FltToInt, s.op(r600.Trunc, x)))
	case ir.FPToUI:
		return list(s.op(r600.FltToUint, s.op(r600.Trunc, x)))
	case ir.AMDSin, ir.AMDCos: // the instructions take turns from -0.5 to 0.5
		if inner, _, ok := s.match(x, r600.Fract); ok {
			x = inner
		}
		return list(s.op(map[ir.Op]r600.Op{ir.AMDSin: r600.Sin, ir.AMDCos: r600.Cos}[op], s.op(r600.Add, x, negated(s.op(r600.RndNE, x)))))
	case ir.AMDFMed3:
		low, high := s.op(r600.MinDX10, x, s.arg(1)), s.op(r600.MaxDX10, x, s.arg(1))
		return list(s.op(r600.MaxDX10, low, s.op(r600.MinDX10, high, s.arg(2))))
	case ir.AMDFrexpMant:
		return list(s.mantissa(x))
	case ir.AMDFrexpExp:
		return list(s.exponent(x))
	case ir.Ldexp:
		return list(s.ldexp(x, s.arg(1)))
	case ir.FDivExact:
		return list(s.divide(x, s.arg(1)))
	case ir.AMDClass:
		return list(s.class(x, s.immediate(1)))
	}
	return s.single(v)
}

// fma is fused if the chip can. On the others only legalize's own expansions ask for it: those for
// integers have exact products, and the rest lose their last correction.
func (s *selector) fma(x, y, z operand) operand {
	if s.chip.FMA {
		return s.op(r600.FMA, x, y, z)
	}
	return s.op(r600.MulAddIEEE, x, y, z)
}

func (s *selector) compareFloats(p ir.Pred, x, y operand) operand {
	switch p {
	case ir.FloatFalse:
		return constant(0)
	case ir.FloatOEQ:
		return s.op(r600.SetEDX10, x, y)
	case ir.FloatUNE:
		return s.op(r600.SetNEDX10, x, y)
	case ir.FloatOGT:
		return s.op(r600.SetGTDX10, x, y)
	case ir.FloatOGE:
		return s.op(r600.SetGEDX10, x, y)
	case ir.FloatOLT, ir.FloatOLE:
		return s.compareFloats(p.Swapped(), y, x)
	case ir.FloatONE:
		return s.op(r600.Or, s.op(r600.SetGTDX10, x, y), s.op(r600.SetGTDX10, y, x))
	case ir.FloatORD:
		if x == y {
			return s.op(r600.SetEDX10, x, x)
		}
		return s.op(r600.And, s.op(r600.SetEDX10, x, x), s.op(r600.SetEDX10, y, y))
	}
	return s.with(r600.SetEInt, s.compareFloats(p.Inverse(), x, y), 0)
}

func (s *selector) biasedExponent(x operand) operand {
	return s.op(r600.BFEUint, x, constant(23), constant(8))
}

// ordinary tests for a number that is neither zero, flushed, infinite nor a NaN.
func (s *selector) ordinary(x operand) operand {
	return s.op(r600.SetGTUint, constant(254), s.with(r600.AddInt, s.biasedExponent(x), allOnes))
}

func (s *selector) mantissa(x operand) operand {
	return s.choose(s.ordinary(x), s.op(r600.BFI, constant(exponentMask), floatConstant(0.5), x), x)
}

func (s *selector) exponent(x operand) operand {
	return s.op(r600.And, s.ordinary(x), s.with(r600.SubInt, s.biasedExponent(x), 126))
}

// ldexp adds to the exponent field, which is exact since there are no denormals.
func (s *selector) ldexp(x, n operand) operand {
	n = s.with(r600.MinInt, n, 256)
	field := s.op(r600.AddInt, s.biasedExponent(x), n)
	inRange := s.op(r600.SetGTUint, constant(254), s.with(r600.AddInt, field, allOnes))
	limited := s.with(r600.LShl, s.with(r600.MinInt, s.with(r600.MaxInt, field, 0), 255), 23)
	kept := s.choose(inRange, constant(^uint32(exponentMask)), constant(signBit))
	return s.choose(s.ordinary(x), s.op(r600.BFI, kept, x, limited), x)
}

// divide refines the quotient of the mantissas, where no step can overflow or be flushed.
func (s *selector) divide(x, y operand) operand {
	top, bottom := s.mantissa(x), s.mantissa(y)
	inverse := s.op(r600.Recip, bottom)
	estimate := s.op(r600.MulIEEE, top, inverse)
	quotient := estimate
	inverse = s.fma(s.fma(negated(bottom), inverse, floatConstant(1)), inverse, inverse)
	for range 2 {
		quotient = s.fma(s.fma(negated(bottom), quotient, top), inverse, quotient)
	}
	return s.choose(s.ordinary(estimate), s.ldexp(quotient, s.op(r600.SubInt, s.exponent(x), s.exponent(y))), estimate)
}

// fixHalfQuotient takes the plain estimate where the refined quotient has met a zero or an infinity.
func (s *selector) fixHalfQuotient(quotient, bottom, top operand) operand {
	estimate := s.op(r600.MulIEEE, s.op(r600.Flt16To32, top), s.op(r600.Recip, s.op(r600.Flt16To32, bottom)))
	return s.choose(s.ordinary(estimate), quotient, s.op(r600.Flt32To16, estimate))
}

// class tests the bits against the range of each class that is asked for.
func (s *selector) class(x operand, classes int) operand {
	const nans, positive, negative = 3, 6, 5 // the bits of the two zeros; larger numbers lie further out
	const infinity, quiet = exponentMask, exponentMask | 1<<22
	size, result := s.with(r600.And, x, math.MaxInt32), constant(0)
	include := func(of operand, low, end uint32) {
		result = s.op(r600.Or, result, s.op(r600.SetGTUint, constant(end-low), s.with(r600.SubInt, of, low)))
	}
	if kinds := classes & nans; kinds != 0 {
		include(size, [...]uint32{1: infinity + 1, quiet, infinity + 1}[kinds], [...]uint32{1: quiet, signBit, signBit}[kinds])
	}
	bounds := [...]uint32{0, 1, 1 << 23, infinity, infinity + 1}
	for i := range 4 {
		switch plus, minus := classes>>(positive+i)&1 != 0, classes>>(negative-i)&1 != 0; {
		case plus && minus:
			include(size, bounds[i], bounds[i+1])
		case plus:
			include(s.plain(x), bounds[i], bounds[i+1])
		case minus:
			include(s.plain(x), signBit+bounds[i], signBit+bounds[i+1])
		}
	}
	return result
}
