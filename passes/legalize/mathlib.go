package legalize

import (
	"math"

	"github.com/wavepipe/wavepipe/ir"
)

// The hardware's f32 estimates are good to about one unit in the last place but flush
// denormals. The functions here scale round that, and refine where the IR asks for more.

func (l *reals) fma(x, y, z value) value { return l.math(ir.FMA, x, y, z) }
func (l *reals) fmul(x, y value) value   { return l.math(ir.FMul, x, y) }

// mayBeDenormal reports whether an f32 needs scaling before an estimate.
func (l *reals) mayBeDenormal(x value) bool {
	op := l.f.Op(l.unsigned(x))
	_, ordinary := l.ordinary(x)
	return l.f.Type(x) == ir.Float && l.mode.Denormals32&1 != 0 && !ordinary &&
		op != ir.FPExt && op != ir.AMDFrexpMant && op != ir.UIToFP && op != ir.SIToFP
}

func (l *reals) divideFloats(flags ir.Flags, ulps float64, x, y value) value {
	t := l.f.Type(x)
	if d, ok := l.ordinary(y); ok {
		if mantissa, _ := math.Frexp(math.Abs(d)); (mantissa == 0.5 || flags&ir.AllowReciprocal != 0) && d != 0 {
			if inverse := l.rounded(t, 1/d); inverse != 0 && !math.IsInf(ir.FloatFromBits(t, l.f.Inst(inverse).Aux), 0) {
				return l.arithmetic(ir.FMul, flags, x, inverse)
			}
		}
	}
	if l.isReal(x, -1) {
		x, y = l.fneg(x), l.fneg(y)
	}
	times := func(inverse value) value {
		if l.isReal(x, 1) {
			return inverse
		}
		return l.arithmetic(ir.FMul, flags, x, inverse)
	}
	approximate, reciprocal := flags&ir.ApproxFunc != 0, l.isReal(x, 1) || flags&ir.AllowReciprocal != 0
	switch {
	case t == ir.Double && approximate:
		inverse := l.math(ir.AMDRcp, y)
		for range 2 {
			inverse = l.fma(l.fma(l.fneg(y), inverse, l.real(y, 1)), inverse, inverse)
		}
		quotient := l.fmul(x, inverse)
		return l.fma(l.fma(l.fneg(y), quotient, x), inverse, quotient)
	case t == ir.Double:
	case approximate, t == ir.Half && flags&ir.AllowReciprocal != 0, reciprocal && ulps >= 1 && l.flushes32():
		return times(l.math(ir.AMDRcp, y))
	case t == ir.Half:
		return l.divideHalves(x, y)
	case reciprocal && ulps >= 1:
		mantissa, exponent := l.frexp(y)
		return times(l.ldexp(l.math(ir.AMDRcp, mantissa), l.neg(exponent)))
	case ulps >= 2.5 && l.flushes32():
		return l.divideScaled(x, y)
	case ulps >= 2.5:
		top, topExponent := l.frexp(x)
		bottom, bottomExponent := l.frexp(y)
		return l.ldexp(l.fmul(top, l.math(ir.AMDRcp, bottom)), l.sub(topExponent, bottomExponent))
	}
	return l.math(ir.FDivExact, x, y)
}

// divideScaled keeps the reciprocal of a huge divisor from being flushed.
func (l *reals) divideScaled(x, y value) value {
	scale := l.choose(l.compareFloats(ir.FloatOGT, l.fabs(y), l.f32(0x1p96)), l.f32(0x1p-32), l.f32(1))
	return l.fmul(scale, l.fmul(x, l.math(ir.AMDRcp, l.fmul(y, scale))))
}

// divideHalves corrects a float quotient once, which makes a quotient that is exactly
// halfway between two halves exact, and leaves the others on the right side of halfway.
func (l *reals) divideHalves(x, y value) value {
	a, b := l.resizeFloat(x, ir.Float), l.resizeFloat(y, ir.Float)
	inverse := l.math(ir.AMDRcp, b)
	quotient := l.fmul(a, inverse)
	quotient = l.fma(l.fma(l.fneg(b), quotient, a), inverse, quotient)
	return l.math(ir.AMDDivFixup, l.resizeFloat(quotient, ir.Half), y, x)
}

func (l *reals) sqrt(flags ir.Flags, ulps float64, x value) value {
	t := l.f.Type(x)
	switch {
	case t.Bits() == 16, t == ir.Float && (flags&ir.ApproxFunc != 0 || ulps >= 1 && !l.mayBeDenormal(x)):
		return l.math(ir.AMDSqrt, x)
	case ulps >= 2:
		tiny := l.compareFloats(ir.FloatOLT, x, l.f32(0x1p-126))
		return l.scaleIf(tiny, l.math(ir.AMDSqrt, l.scaleIf(tiny, x, 32)), -16)
	}
	threshold, scale := 0x1p-96, 32
	if t == ir.Double {
		threshold, scale = 0x1p-767, 256
	}
	tiny := l.compareFloats(ir.FloatOLT, x, l.real(x, threshold))
	x = l.scaleIf(tiny, x, scale)
	var root value
	if t == ir.Float && l.keeps32() {
		root = l.sqrtByNeighbours(x)
	} else {
		root = l.sqrtByIteration(x)
	}
	return l.choose(l.class(x, classZero|classPlusInf), x, l.scaleIf(tiny, root, -scale/2))
}

// rsqrt is 1 / sqrt(x), to within about one unit in the last place.
func (l *reals) rsqrt(flags ir.Flags, x value) value {
	if l.f.Type(x) == ir.Double { // two terms of the series in the estimate's error
		estimate := l.math(ir.AMDRsq, x)
		residual := l.fma(l.fmul(l.fneg(estimate), x), estimate, l.real(x, 1))
		refined := l.fma(l.fmul(estimate, residual), l.fma(residual, l.real(x, 0.375), l.real(x, 0.5)), estimate)
		if flags&ir.NoInfs != 0 {
			return refined
		}
		return l.choose(l.class(estimate, classZero|classInfinity), estimate, refined)
	}
	if flags&ir.ApproxFunc != 0 || !l.mayBeDenormal(x) {
		return l.math(ir.AMDRsq, x)
	}
	tiny := l.compareFloats(ir.FloatOLT, x, l.f32(0x1p-126))
	return l.scaleIf(tiny, l.math(ir.AMDRsq, l.scaleIf(tiny, x, 24)), 12)
}

// sqrtByNeighbours picks among the estimate and the floats on either side of it.
func (l *reals) sqrtByNeighbours(x value) value {
	root := l.math(ir.AMDSqrt, x)
	below, above := l.cast(ir.Float, l.add(l.bitsOf(root), l.int(-1))), l.cast(ir.Float, l.add(l.bitsOf(root), l.i32(1)))
	tooLarge := l.compareFloats(ir.FloatOLE, l.fma(l.fneg(below), root, x), l.f32(0))
	tooSmall := l.compareFloats(ir.FloatOGT, l.fma(l.fneg(above), root, x), l.f32(0))
	return l.choose(tooSmall, above, l.choose(tooLarge, below, root))
}

// sqrtByIteration is Goldschmidt's method, then one of Newton's steps for each dword.
func (l *reals) sqrtByIteration(x value) value {
	half, inverse := l.real(x, 0.5), l.math(ir.AMDRsq, x)
	root, halfInverse := l.fmul(x, inverse), l.fmul(inverse, half)
	residual := l.fma(l.fneg(halfInverse), root, half)
	root, halfInverse = l.fma(root, residual, root), l.fma(halfInverse, residual, halfInverse)
	for range dwords(l.f.Type(x)) {
		root = l.fma(l.fma(l.fneg(root), root, x), halfInverse, root)
	}
	return root
}

// trig converts radians to the turns that the hardware takes.
func (l *reals) trig(op ir.Op, flags ir.Flags, x value) value {
	t := l.f.Type(x)
	if t == ir.Double {
		return l.unsupported()[0]
	}
	perRadian := l.real(x, 1/(2*math.Pi))
	var turns value
	if t == ir.BFloat && l.f.Op(x) != ir.ConstFloat {
		if op == ir.Cos {
			flags |= ir.NoSignedZeros
		}
		turns = l.emit(ir.MixedMul, t, 0, flags&ir.NoSignedZeros, x, l.resizeFloat(perRadian, ir.Float))
	} else if turns = l.foldArithmetic(ir.FMul, []value{x, perRadian}); turns == 0 && t == ir.BFloat {
		turns = l.pure(ir.MixedMul, t, x, l.resizeFloat(perRadian, ir.Float))
	} else if turns == 0 {
		turns = l.fmul(x, perRadian)
	}
	if l.quirks.TrigNeedsFract {
		turns = l.math(ir.AMDFract, turns)
	}
	if op == ir.Cos {
		return l.math(ir.AMDCos, turns)
	}
	return l.math(ir.AMDSin, turns)
}

func (l *reals) exp2(x value) value {
	if l.f.Type(x) != ir.Float || !l.keepsDenormals(ir.Float) {
		return l.math(ir.AMDExp2, x)
	}
	tiny := l.compareFloats(ir.FloatOLT, x, l.f32(-126))
	return l.scaleIf(tiny, l.math(ir.AMDExp2, l.math(ir.FAdd, x, l.choose(tiny, l.f32(64), l.f32(0)))), -64)
}

// splitFactor returns a constant as the sum of two floats, the second much smaller.
func (l *reals) splitFactor(c float64) (high, low value) {
	first := float64(math.Float32frombits(math.Float32bits(float32(c))))
	if first > c {
		first = float64(math.Nextafter32(float32(first), 0))
	}
	return l.f32(first), l.f32(c - first)
}

// exactProduct returns x times a constant as a float and what that float lacks.
func (l *reals) exactProduct(x value, c float64) (product, rest value) {
	high, low := l.splitFactor(c)
	product = l.fmul(x, high)
	return product, l.fma(x, low, l.fma(x, high, l.fneg(product)))
}

func (l *reals) exponential(op ir.Op, flags ir.Flags, x value, narrow bool) value {
	factor, least, most := math.Log2E, -0x1.9d1da0p+6, 0x1.62e430p+6
	if op == ir.Exp10 {
		factor, least, most = math.Ln10/math.Ln2, -0x1.66d3e8p+5, 0x1.344136p+5
	}
	fromHalf := l.f.Op(x) == ir.FPExt && flags&ir.ApproxFunc != 0 && narrow
	switch {
	case op != ir.Exp2 && fromHalf:
		x = l.fmul(x, l.f32(factor))
		fallthrough
	case fromHalf:
		return l.math(ir.AMDExp2, x)
	case op == ir.Exp2:
		return l.exp2(x)
	case flags&ir.ApproxFunc != 0:
		return l.exp2(l.fmul(x, l.f32(factor)))
	}
	product, rest := l.exactProduct(x, factor)
	whole := l.math(ir.RoundEven, product)
	result := l.ldexp(l.math(ir.AMDExp2, l.math(ir.FAdd, l.math(ir.FSub, product, whole), rest)), l.pure(ir.FPToSI, ir.I32, whole))
	result = l.choose(l.compareFloats(ir.FloatOLT, x, l.f32(least)), l.f32(0), result)
	if flags&ir.NoInfs != 0 {
		return result
	}
	return l.choose(l.compareFloats(ir.FloatOGT, x, l.f32(most)), l.f32(math.Inf(1)), result)
}

func (l *reals) logarithm(op ir.Op, flags ir.Flags, x value) value {
	factor := [...]float64{ir.Log: math.Ln2, ir.Log2: 1, ir.Log10: math.Ln2 / math.Ln10}[op]
	tiny := l.f.Bool(false)
	if l.mayBeDenormal(x) {
		tiny = l.compareFloats(ir.FloatOLT, x, l.f32(0x1p-126))
	}
	result := l.math(ir.AMDLog, l.scaleIf(tiny, x, 32))
	if op != ir.Log2 && flags&ir.ApproxFunc != 0 {
		result = l.fmul(result, l.f32(factor))
	} else if op != ir.Log2 {
		product, rest := l.exactProduct(result, factor)
		if sum := l.math(ir.FAdd, product, rest); flags.Has(ir.NoInfs | ir.NoNaNs) {
			result = sum
		} else {
			result = l.choose(l.finite(result), sum, result)
		}
	}
	if l.is(tiny, 0) {
		return result
	}
	return l.math(ir.FSub, result, l.choose(tiny, l.f32(32*factor), l.f32(0)))
}

// pow gives the estimate for the base's magnitude the sign and the special cases that C asks for.
func (l *reals) pow(x, y value) value {
	size := l.positivePow(l.fabs(x), y)
	if l.fabs(x) == x {
		return size
	}
	isWhole := func(v value) value { return l.compareFloats(ir.FloatOEQ, l.math(ir.FTrunc, v), v) }
	odd := l.andNot(isWhole(y), isWhole(l.fmul(y, l.f32(0.5))))
	noRoot := l.andNot(l.and(l.compareFloats(ir.FloatOLT, x, l.f32(0)), l.finite(x)), isWhole(y))
	return l.choose(noRoot, l.f32(math.NaN()), l.choose(odd, l.copySign(size, x), size))
}

func (l *reals) positivePow(x, y value) value {
	return l.exp2(l.math(ir.AMDFMulLegacy, y, l.logarithm(ir.Log2, 0, x)))
}
