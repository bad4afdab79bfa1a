package legalize

import (
	"math"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

// fmaThroughDouble has an exact product. For bfloat the sum can lose its
// smaller term whole, so what it lost is kept in the last bit.
func (l *reals) fmaThroughDouble(x, y, z value) value {
	product, c := l.math(ir.FMul, l.resizeFloat(x, ir.Double), l.resizeFloat(y, ir.Double)), l.resizeFloat(z, ir.Double)
	sum := l.math(ir.FAdd, product, c)
	if l.f.Type(x) == ir.BFloat {
		fromC := l.math(ir.FSub, sum, product)
		lost := l.math(ir.FAdd, l.math(ir.FSub, product, l.math(ir.FSub, sum, fromC)), l.math(ir.FSub, c, fromC))
		sum = l.towardsOdd(sum, l.compareFloats(ir.FloatONE, lost, l.real(lost, 0)), l.negative(l.xor(l.hi(lost), l.hi(sum))))
	}
	return l.resizeFloat(sum, l.f.Type(x))
}

// classifiable returns a float of a type that the class instruction takes, in the same class as x.
func (l *reals) classifiable(x value) value {
	switch t := l.f.Type(x); {
	case t == ir.BFloat:
		return l.resizeFloat(x, ir.Float)
	case t == ir.Half && !l.t.Has(isa.Insts16Bit):
		size := l.mask(l.bitsOf(x), 0x7fff)
		special := l.choose(l.compare(ir.IntUGE, size, l.i32(0x7c00)), l.i32(0x70000000), l.i32(0))
		return l.cast(ir.Float, l.or(l.or(l.shlBy(size, 13), special), l.mask(l.shlBy(l.bitsOf(x), 16), 1<<31)))
	}
	return x
}

func (l *reals) mulAdd(flags ir.Flags, x, y, z value) value {
	switch single := l.f.Type(x) == ir.Float; {
	case single && l.flushes32() && l.can(isa.VMadF32):
		return l.arithmetic(ir.AMDFMadFTZ, flags, x, y, z)
	case single && !l.t.Has(isa.FastFMA32):
		return l.arithmetic(ir.FAdd, flags, l.arithmetic(ir.FMul, flags, x, y), z)
	}
	return l.arithmetic(ir.FMA, flags, x, y, z)
}

func (l *reals) minMaxPropagating(op ir.Op, flags ir.Flags, x, y value) value {
	if l.can(isa.VMinimumF32) || l.f.Type(x) == ir.Float && l.can(isa.VMinimum3F32) {
		return l.arithmetic(op, flags, x, y)
	}
	result := l.math(op.Base(), x, y)
	if flags&ir.NoNaNs != 0 {
		return result
	}
	return l.choose(l.compareFloats(ir.FloatORD, x, y), result, l.real(x, math.NaN()))
}

func (l *reals) exponentOf(x value) value {
	if c, ok := l.ordinary(x); ok && !math.IsInf(c, 0) {
		_, exponent := math.Frexp(c)
		return l.int(exponent)
	}
	exponent := l.pure(ir.AMDFrexpExp, ir.I32, x)
	if l.f.Type(x) == ir.Half {
		return l.signedField(exponent, 0, 16)
	}
	return exponent
}

func (l *reals) frexp(x value) (mantissa, exponent value) {
	mantissa, exponent = l.math(ir.AMDFrexpMant, x), l.exponentOf(x)
	if l.quirks.FractBug {
		return l.choose(l.finite(x), mantissa, x), l.choose(l.finite(x), exponent, l.i32(0))
	}
	return mantissa, exponent
}

func (l *reals) round(op ir.Op, x value) value {
	if op == ir.Round {
		whole := l.round(ir.FTrunc, x)
		away := l.compareFloats(ir.FloatOGE, l.fabs(l.math(ir.FSub, x, whole)), l.real(x, 0.5))
		return l.math(ir.FAdd, whole, l.copySign(l.choose(away, l.real(x, 1), l.real(x, 0)), x))
	}
	if l.f.Type(x) != ir.Double || l.can(isa.VFloorF64) {
		return l.math(op, x)
	}
	switch op {
	case ir.FTrunc:
		exponent := l.sub(l.mask(l.lshrBy(l.hi(x), 20), 0x7ff), l.i32(1023))
		whole := l.and(l.bitsOf(x), l.not(l.shift(ir.LShr, l.i64(1<<52-1), exponent)))
		whole = l.choose(l.negative(exponent), l.and(l.bitsOf(x), l.i64(1<<63)), whole)
		return l.choose(l.compare(ir.IntSGT, exponent, l.i32(51)), x, l.cast(ir.Double, whole))
	case ir.RoundEven:
		shifter := l.copySign(l.real(x, 0x1p52), x)
		nearest := l.copySign(l.math(ir.FSub, l.math(ir.FAdd, x, shifter), shifter), x)
		return l.choose(l.compareFloats(ir.FloatOGE, l.fabs(x), l.real(x, 0x1p52)), x, nearest)
	case ir.Ceil:
		return l.fneg(l.round(ir.Floor, l.fneg(x)))
	}
	// This v_fract may give 1 and mishandles infinity. With it capped, a tiny negative x falls just short of -1.
	const belowOne = 1 - 0x1p-53
	fraction := l.math(ir.AMDFract, x)
	special := l.class(x, classNaN|classInfinity)
	fraction = l.choose(special, l.real(x, 0), l.math(ir.MinNum, fraction, l.real(x, belowOne)))
	whole := l.math(ir.FSub, x, l.fabs(fraction))
	return l.choose(l.compareFloats(ir.FloatOEQ, whole, l.real(x, -belowOne)), l.real(x, -1), whole)
}
