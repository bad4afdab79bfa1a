package expand

import (
	"math"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

// longDivision divides integers of more than 64 bits.
func (e *expander) longDivision(op ir.Op, x, y value) value {
	const mostByDigits = 512 // so that a double holds every remainder
	f, zero := e.f, e.constant(x, 0)
	negative := f.Bool(false)
	if op == ir.SDiv || op == ir.SRem {
		if negative = e.Cmp(ir.IntSLT, x, zero); op == ir.SDiv {
			negative = e.Op(ir.Xor, negative, e.Cmp(ir.IntSLT, y, zero))
		}
		x, y = e.Op(ir.Abs, x, f.Bool(false)), e.Op(ir.Abs, y, f.Bool(false))
	}
	divide := e.divideByBits
	if f.Type(x).Bits() <= mostByDigits && e.legality(e.t, isa.VFmaF64) {
		divide = e.divideByDigits
	}
	result, remainder := divide(x, y)
	if op == ir.URem || op == ir.SRem {
		result = remainder
	}
	return e.Select(negative, e.Op(ir.Sub, zero, result), result)
}

// divideByBits finds one bit of the quotient in each iteration, shifting it in where the dividend's bits leave.
func (e *expander) divideByBits(x, y value) (quotient, remainder value) {
	f, zero, one := e.f, e.constant(x, 0), e.constant(x, 1)
	step := func(carried []value) ([]value, value) {
		bits, rest := carried[0], carried[1]
		overflows := e.Cmp(ir.IntSLT, rest, zero)
		rest = e.Op(ir.Fshl, rest, bits, one)
		fits := e.Op(ir.Or, overflows, e.Cmp(ir.IntUGE, rest, y))
		bits = e.Op(ir.Or, e.Op(ir.Shl, bits, one), e.resize(fits, f.Type(x)))
		left := e.Op(ir.Sub, carried[2], f.ConstInt(ir.I32, 1))
		return []value{bits, e.Select(fits, e.Op(ir.Sub, rest, y), rest), left}, e.Cmp(ir.IntNE, left, f.Zero(ir.I32))
	}
	final := e.loop([]value{x, zero, f.ConstInt(ir.I32, uint64(f.Type(x).Bits()))}, step)
	return final[0], final[1]
}

// divideByDigits does the same 32 bits at a time. Each digit is estimated in doubles, whose error is far less
// than the margin taken off the inverse; so it is never too large, and at most one too small.
func (e *expander) divideByDigits(x, y value) (quotient, remainder value) {
	const margin = 0x1p-40
	f, t := e.f, e.f.Type(x)
	digits := (t.Bits() + 31) / 32
	whole, longer := ir.Int(32*digits), ir.Int(32*digits+32)
	shifted := func(op ir.Op, v value, by int) value { return e.Op(op, v, e.constant(v, int64(32*by))) }
	digit := func(v value, at int) value { return e.resize(shifted(ir.LShr, v, at), ir.I32) }
	estimate := func(v value) value {
		at := f.Type(v).Bits()/32 - 1
		sum := e.Cast(ir.UIToFP, digit(v, at), ir.Double)
		for at--; at >= 0; at-- {
			sum = e.Op(ir.FMA, sum, f.FloatOf(ir.Double, 0x1p32), e.Cast(ir.UIToFP, digit(v, at), ir.Double))
		}
		return sum
	}
	inverse, divisor := e.Op(ir.FDiv, f.FloatOf(ir.Double, 1-margin), estimate(e.resize(y, whole))), e.resize(y, longer)
	step := func(carried []value) ([]value, value) {
		next := e.resize(digit(carried[0], digits-1), longer)
		rest := e.Op(ir.Or, shifted(ir.Shl, e.resize(carried[1], longer), 1), next)
		found := e.Cast(ir.FPToUI, e.Op(ir.FMul, estimate(rest), inverse), ir.I32)
		rest = e.Op(ir.Sub, rest, e.Op(ir.Mul, e.resize(found, longer), divisor))
		less := e.Op(ir.Sub, rest, divisor)
		short := e.Cmp(ir.IntSGE, digit(less, digits), f.Zero(ir.I32))
		found, rest = e.Op(ir.Add, found, e.resize(short, ir.I32)), e.resize(e.Select(short, less, rest), whole)
		bits := e.Op(ir.Or, shifted(ir.Shl, carried[0], 1), e.resize(found, whole))
		left := e.Op(ir.Sub, carried[2], f.ConstInt(ir.I32, 1))
		return []value{bits, rest, left}, e.Cmp(ir.IntNE, left, f.Zero(ir.I32))
	}
	final := e.loop([]value{e.resize(x, whole), f.ConstInt(whole, 0), f.ConstInt(ir.I32, uint64(digits))}, step)
	return e.resize(final[0], t), e.resize(final[1], t)
}

// fixedQuotient divides in a type wide enough for the scaled dividend, and rounds down.
func (e *expander) fixedQuotient(op ir.Op, x, y value, scale uint64) value {
	t, signed := e.f.Type(x), op == ir.SDivFix || op == ir.SDivFixSat
	wide, extend, divide := ir.Int(t.Bits()+int(scale)+1), ir.ZExt, ir.UDiv
	if signed {
		extend, divide = ir.SExt, ir.SDiv
	}
	x, y = e.Op(ir.Shl, e.Cast(extend, x, wide), e.f.ConstInt(wide, scale)), e.Cast(extend, y, wide)
	var quotient value
	if wide.Bits() > 64 {
		quotient = e.longDivision(divide, x, y)
	} else {
		quotient = e.Op(divide, x, y)
	}
	limit := e.constant(x, -1)
	if signed {
		negative := e.Cmp(ir.IntSLT, e.Op(ir.Xor, x, y), e.constant(x, 0))
		quotient = e.Op(ir.Sub, quotient, e.resize(e.Op(ir.And, negative, e.Cmp(ir.IntNE, e.Op(ir.Mul, quotient, y), x)), wide))
		limit = e.Op(ir.Shl, limit, e.constant(x, int64(t.Bits()-1)))
	}
	switch op {
	case ir.SDivFixSat:
		quotient = e.Op(ir.SMin, e.Op(ir.SMax, quotient, limit), e.Op(ir.Xor, limit, e.constant(x, -1)))
	case ir.UDivFixSat:
		quotient = e.Op(ir.UMin, quotient, e.resize(e.f.ConstSigned(t, -1), wide))
	}
	return e.resize(quotient, t)
}

// roughRemainder is x - trunc(x / y) * y.
func (e *expander) roughRemainder(v value) value {
	x, y := e.f.Arg(v, 0), e.f.Arg(v, 1)
	quotient := e.Op(ir.FDiv, x, y)
	e.f.Inst(quotient).Flags = e.f.Inst(v).Flags
	return e.Op(ir.FMA, e.Op(ir.FNeg, e.Op(ir.FTrunc, quotient)), y, x)
}

// floatRemainder is exact. Both significands are taken as integers, and the dividend's
// is reduced by the divisor's once for each few powers of two that lie between their exponents.
func (e *expander) floatRemainder(_ ir.Op, x, y value) value {
	f, original := e.f, e.f.Type(x)
	t, whole, digits, step := ir.Float, ir.I32, int64(24), int64(8)
	if original == ir.Double {
		t, whole, digits, step = ir.Double, ir.I64, 53, 11
	} else if original != ir.Float {
		x, y = e.Cast(ir.FPExt, x, t), e.Cast(ir.FPExt, y, t)
	}
	i32 := func(n int64) value { return f.ConstSigned(ir.I32, n) }
	a, b := e.Op(ir.Fabs, x), e.Op(ir.Fabs, y)
	defined := e.Op(ir.And, e.Cmp(ir.FloatOLT, a, f.FloatOf(t, math.Inf(1))), e.Cmp(ir.FloatOGT, b, f.Zero(t)))
	result := e.branch(e.Op(ir.And, defined, e.Cmp(ir.FloatOGE, a, b)), func() value {
		apart := func(v value) (significand, exponent value) {
			both := e.Emit(ir.Frexp, f.Module.Types.Struct(t, ir.I32), v)
			return e.Cast(ir.FPToUI, e.Op(ir.Ldexp, e.ExtractValue(both, 0), i32(digits)), whole), e.ExtractValue(both, 1)
		}
		top, topExponent := apart(a)
		bottom, bottomExponent := apart(b)
		rest := e.loop([]value{top, e.Op(ir.Sub, topExponent, bottomExponent)}, func(carried []value) ([]value, value) {
			by := e.Op(ir.SMin, carried[1], i32(step))
			left := e.Op(ir.Sub, carried[1], by)
			return []value{e.Op(ir.URem, e.Op(ir.Shl, carried[0], e.resize(by, whole)), bottom), left}, e.Cmp(ir.IntNE, left, i32(0))
		})[0]
		return e.Op(ir.CopySign, e.Op(ir.Ldexp, e.Cast(ir.UIToFP, rest, t), e.Op(ir.Sub, bottomExponent, i32(digits))), x)
	}, func() value { return e.Select(defined, x, f.FloatOf(t, math.NaN())) })
	if original != t {
		return e.Cast(ir.FPTrunc, result, original)
	}
	return result
}
