package legalize

import (
	"math/big"
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
)

// multiplier returns the low 64 bits of floor(2^power / d) + 1, and how many bits its excess over 2^power / d has.
func multiplier(power int, d uint64) (m uint64, errorBits int) {
	q, r := new(big.Int).QuoRem(new(big.Int).Lsh(big.NewInt(1), uint(power)), new(big.Int).SetUint64(d), new(big.Int))
	return uint64(q.And(q, new(big.Int).SetUint64(^uint64(0))).Uint64()) + 1, bits.Len64(d - r.Uint64() - 1)
}

func (l *reals) divRemSigned(x, y value) (quotient, remainder value) {
	top := l.f.Type(x).Bits() - 1
	xSign, ySign := l.ashrBy(x, top), l.ashrBy(y, top)
	if d, ok := l.f.SignedValue(y); ok && d != 0 && !l.is(xSign, 0) {
		if quotient = l.signedByConstant(x, uint64(max(d, -d))); d < 0 {
			quotient = l.neg(quotient)
		}
		return quotient, l.sub(x, l.mul(quotient, y))
	}
	quotient, remainder = l.divRemUnsigned(l.magnitude(x), l.beforeLoop(l.magnitude, y))
	sign := l.xor(xSign, ySign)
	return l.sub(l.xor(quotient, sign), sign), l.sub(l.xor(remainder, xSign), xSign)
}

// magnitude returns the absolute value as an unsigned number, keeping what is known of its size.
func (l *reals) magnitude(x value) value {
	if l.f.Type(x) == ir.I64 {
		if low, ok := l.signExtended(x); ok {
			return l.widen(l.magnitude(low), false)
		}
		return l.absNumber(l.list(x))[0]
	}
	if l.maybe(x)>>31 == 0 {
		return x
	}
	return l.assume(l.absNumber(l.list(x))[0], lowMask(l.signedBits(x)))
}

func (l *reals) divRemUnsigned(x, y value) (quotient, remainder value) {
	if l.f.Type(x) == ir.I64 {
		if a, fits := l.zeroExtended(x); fits { // a longer divisor leaves it whole
			longer := l.nonZero(l.hi(y))
			quotient, remainder = l.divRemUnsigned(a, l.lo(y))
			return l.widen(l.choose(longer, l.i32(0), quotient), false), l.widen(l.choose(longer, a, remainder), false)
		}
	}
	d, constant := l.number(y)
	switch {
	case constant && d&(d-1) == 0:
		return l.lshrBy(x, bits.TrailingZeros64(d)), l.and(x, l.like(x, int64(d-1)))
	case constant:
		quotient = l.unsignedByConstant(x, d)
	case l.f.Type(x) == ir.I32 && max(l.unsignedBits(x), l.unsignedBits(y)) <= 22:
		quotient = l.divideInFloat(x, y)
	default:
		return l.divideByReciprocal(x, y)
	}
	if remainder = l.sub(x, l.mul(quotient, y)); constant && l.f.Type(x) == ir.I32 {
		l.assume(remainder, lowMask(bits.Len64(d-1)))
	}
	return quotient, remainder
}

// divideInFloat is exact for small operands: the float quotient is never too large, and at most one too small.
func (l *reals) divideInFloat(x, y value) value {
	a, b := l.pure(ir.UIToFP, ir.Float, x), l.pure(ir.UIToFP, ir.Float, y)
	estimate := l.math(ir.FTrunc, l.math(ir.FMul, a, l.math(ir.AMDRcp, b)))
	short := l.compareFloats(ir.FloatOGE, l.math(ir.FMA, l.fneg(estimate), b, a), b)
	return l.add(l.pure(ir.FPToUI, ir.I32, estimate), l.fromBool(short, false))
}

// reciprocal refines a float estimate of 2^width/y from below by Newton's method.
func (l *reals) reciprocal(y value) (inverse value) {
	toFloat := func(v value) value { return l.pure(ir.UIToFP, ir.Float, v) }
	toInt := func(v value) value { return l.emit(ir.FPToUI, ir.I32, 0, ir.FactEstimate, v) }
	steps := dwords(l.f.Type(y))
	if steps == 1 {
		inverse = toInt(l.math(ir.FMul, l.math(ir.AMDRcp, toFloat(y)), l.f32(0x1.fffffcp31)))
	} else {
		divisor := l.math(ir.FMA, toFloat(l.hi(y)), l.f32(0x1p32), toFloat(l.lo(y)))
		scaled := l.math(ir.FMul, l.math(ir.AMDRcp, divisor), l.f32(0x1.fffff8p63))
		high := l.math(ir.FTrunc, l.math(ir.FMul, scaled, l.f32(0x1p-32)))
		inverse = l.pair(toInt(l.math(ir.FMA, high, l.f32(-0x1p32), scaled)), toInt(high))
	}
	for range steps {
		inverse = l.add(inverse, l.mulHigh(inverse, l.mul(l.neg(y), inverse), false))
	}
	return inverse
}

// divideByReciprocal starts from a quotient that is at most two too small.
func (l *reals) divideByReciprocal(x, y value) (quotient, remainder value) {
	quotient = l.mulHigh(x, l.beforeLoop(l.reciprocal, y), false)
	remainder = l.sub(x, l.mul(quotient, y))
	for range 2 {
		short := l.compare(ir.IntUGE, remainder, y)
		quotient = l.choose(short, l.add(quotient, l.like(x, 1)), quotient)
		remainder = l.choose(short, l.sub(remainder, y), remainder)
	}
	return quotient, remainder
}

// unsignedByConstant multiplies by the reciprocal of a d that is no power of two (Granlund and Montgomery).
func (l *reals) unsignedByConstant(x value, d uint64) value {
	t := l.f.Type(x)
	width, used, log := t.Bits(), t.Bits(), bits.Len64(d)
	if t == ir.I32 {
		used = l.unsignedBits(x)
	}
	for _, shift := range [...]int{0, log - 1} {
		if m, errorBits := multiplier(width+shift, d); errorBits+used <= width+shift {
			return l.lshrBy(l.mulHigh(x, l.f.ConstInt(t, m), false), shift)
		}
	}
	if even := bits.TrailingZeros64(d); even > 0 {
		m, _ := multiplier(width+log-even-1, d>>even)
		return l.lshrBy(l.mulHigh(l.lshrBy(x, even), l.f.ConstInt(t, m), false), log-even-1)
	}
	m, _ := multiplier(width+log, d) // its top bit is added back without overflow
	high := l.mulHigh(x, l.f.ConstInt(t, m), false)
	return l.lshrBy(l.add(l.lshrBy(l.sub(x, high), 1), high), log-1)
}

func (l *reals) signedByConstant(x value, d uint64) value {
	t := l.f.Type(x)
	width, log := t.Bits(), bits.Len64(d-1)
	if d == 1 {
		return x
	}
	if d&(d-1) == 0 {
		return l.ashrBy(l.add(x, l.lshrBy(l.ashrBy(x, width-1), width-log)), log)
	}
	var floor value
	if m, errorBits := multiplier(width+log-2, d); errorBits <= log-1 {
		floor = l.ashrBy(l.mulHigh(x, l.f.ConstInt(t, m), true), log-2)
	} else {
		m, _ = multiplier(width+log-1, d)
		floor = l.ashrBy(l.add(l.mulHigh(x, l.f.ConstInt(t, m), true), x), log-1)
	}
	return l.add(floor, l.lshrBy(x, width-1))
}

// remainderOf divides a number of any length by a small constant.
func (l *reals) remainderOf(x number, by uint32) value {
	rest, weight := l.i32(0), bits.Rem32(1, 0, by)
	for _, word := range slices.Backward(l.words(x)) {
		_, digit := l.divRemUnsigned(word, l.i32(by))
		_, rest = l.divRemUnsigned(l.add(l.mul(rest, l.i32(weight)), digit), l.i32(by))
	}
	return rest
}
