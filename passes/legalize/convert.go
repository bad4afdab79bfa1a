package legalize

import (
	"math"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

// castHalf takes the low half of a dword as a half, seeing a change of sign written on its bits.
func (l *reals) castHalf(x value) value {
	if inner, c, ok := l.withConstant(x, ir.And); ok && uint16(c) == 0x7fff {
		return l.fabs(l.cast(ir.Half, inner))
	}
	if inner, c, ok := l.withConstant(x, ir.Xor); ok && uint16(c) == 0x8000 {
		return l.fneg(l.castHalf(inner))
	}
	if inner, c, ok := l.withConstant(x, ir.Or); ok && uint16(c) == 0x8000 {
		return l.fneg(l.fabs(l.cast(ir.Half, inner)))
	}
	return l.cast(ir.Half, x)
}

func (l *reals) atLeastFloat(x value) value {
	if l.f.Type(x).Bits() == 16 {
		return l.resizeFloat(x, ir.Float)
	}
	return x
}

// resizeFloat converts between float types with one rounding.
func (l *reals) resizeFloat(x value, to ir.Type) value {
	from := l.f.Type(x)
	if from == to {
		return x
	}
	if c, ok := l.f.FloatValue(x); ok && !l.strict && !math.IsNaN(c) {
		if exact := func(t ir.Type) bool { return isOrdinary(t, c) || l.keepsDenormals(t) && !l.dynamicMode }; exact(from) && exact(to) {
			return l.f.FloatOf(to, c)
		}
	}
	switch {
	case from == ir.BFloat && to == ir.Float:
		return l.cast(to, l.shlBy(l.bitsOf(x), 16))
	case from == ir.Float && to == ir.BFloat:
		return l.toBFloat(x)
	case from == ir.Double && to != ir.Float:
		nearest := l.resizeFloat(x, ir.Float)
		back := l.fabs(l.resizeFloat(nearest, ir.Double))
		inexact, tooLarge := l.compareFloats(ir.FloatONE, l.fabs(x), back), l.compareFloats(ir.FloatOLT, l.fabs(x), back)
		return l.resizeFloat(l.towardsOdd(nearest, inexact, tooLarge), to)
	case from != ir.Float && to != ir.Float:
		return l.resizeFloat(l.resizeFloat(x, ir.Float), to)
	case from == ir.Half && l.f.Op(x) == ir.FPTrunc && l.holdsHalf(l.f.Arg(x, 0), 2):
		return l.f.Arg(x, 0)
	case to.Bits() > from.Bits():
		return l.pure(ir.FPExt, to, x)
	}
	return l.pure(ir.FPTrunc, to, x)
}

// holdsHalf reports whether a float is certainly the value of some half.
func (l *reals) holdsHalf(x value, depth int) bool {
	switch x = l.unsigned(x); l.f.Op(x) {
	case ir.FPExt:
		return !l.strict
	case ir.ConstFloat:
		c, _ := l.f.FloatValue(x)
		return isOrdinary(ir.Half, c) && ir.FloatFromBits(ir.Half, ir.FloatBits(ir.Half, c)) == c
	case ir.MinNum, ir.MaxNum, ir.AMDFMed3, ir.Floor, ir.Ceil, ir.FTrunc, ir.RoundEven:
		other := func(arg value) bool { return !l.holdsHalf(arg, depth-1) }
		return depth > 0 && !l.strict && !slices.ContainsFunc(l.f.Args(x), other)
	}
	return false
}

// towardsOdd turns a result rounded to nearest into the neighbour of the true value
// whose last bit is set. Rounding that to a shorter type is as good as rounding once.
func (l *reals) towardsOdd(x, inexact, tooLarge value) value {
	raw := l.bitsOf(x)
	towardsZero := l.choose(tooLarge, l.add(raw, l.like(raw, -1)), raw)
	return l.cast(l.f.Type(x), l.choose(inexact, l.or(towardsZero, l.like(raw, 1)), raw))
}

// upperHalf returns a float that needs no rounding as a bfloat.
func (l *reals) upperHalf(x value) value { return l.cast(ir.BFloat, l.lshrBy(l.bitsOf(x), 16)) }

func (l *reals) toBFloat(x value) value {
	if l.can(isa.VCvtPkBf16F32) {
		return l.pure(ir.FPTrunc, ir.BFloat, x)
	}
	raw := l.bitsOf(x)
	nearest := l.add(l.add(raw, l.mask(l.lshrBy(raw, 16), 1)), l.i32(0x7fff))
	quiet := l.or(raw, l.i32(0x400000))
	return l.cast(ir.BFloat, l.lshrBy(l.choose(l.compareFloats(ir.FloatUNO, x, x), quiet, nearest), 16))
}

// intToFloat converts a number whose register bits are all meaningful.
func (l *reals) intToFloat(x number, to ir.Type, signed bool) value {
	if l.f.Type(x[0]) == ir.I64 {
		if low, ok := l.zeroExtended(x[0]); ok {
			x, signed = l.list(low), false
		} else if low, ok := l.signExtended(x[0]); ok && signed {
			x = l.list(low)
		}
	}
	switch width := l.registerBits(x); {
	case width == 32:
		return l.dwordToFloat(x[0], to, signed)
	case width == 64 && to == ir.Double:
		high := l.ldexp(l.dwordToFloat(l.hi(x[0]), to, signed), l.i32(32))
		return l.math(ir.FAdd, high, l.dwordToFloat(l.lo(x[0]), to, false))
	case signed:
		size := l.intToFloat(l.absNumber(x), to, false)
		return l.choose(l.isNegative(x), l.fneg(size), size)
	}
	// Shift the number to the top, and gather all that the conversion will not see into one bit.
	kept := 1
	if to == ir.Double {
		kept = 2
	}
	most := l.int(l.registerBits(x) - 32*kept)
	shift := l.minMax(ir.UMin, l.countZerosIn(ir.LeadingZeros, x), most)
	if l.registerBits(x) == 64 {
		shift = l.minMax(ir.UMin, l.countZeros(ir.LeadingZeros, l.hi(x[0])), most)
	}
	words := l.list(l.words(l.shiftNumber(ir.Shl, x, shift))...)
	rest, top := l.i32(0), words[len(words)-kept:]
	for _, w := range words[:len(words)-kept] {
		rest = l.or(rest, w)
	}
	top[0] = l.or(top[0], l.minMax(ir.UMin, rest, l.i32(1)))
	through := to
	switch to {
	case ir.Half: // what a float would round, a half cannot hold
		through = ir.Float
	case ir.BFloat:
		through = ir.Double
	}
	return l.resizeFloat(l.ldexp(l.intToFloat(l.fromWords(top), through, false), l.sub(most, shift)), to)
}

func (l *reals) dwordToFloat(x value, to ir.Type, signed bool) value {
	op := ir.UIToFP
	if signed = signed && l.maybe(x)>>31 != 0; signed {
		op = ir.SIToFP
	}
	if n, ok := l.number(x); ok && signed {
		return l.f.FloatOf(to, float64(int32(n)))
	} else if ok {
		return l.f.FloatOf(to, float64(n))
	}
	switch {
	case to.Bits() > 16, to == ir.Half && l.t.Has(isa.Insts16Bit) && (signed && l.signedBits(x) <= 16 || l.unsignedBits(x) <= 16):
		if to == ir.Half {
			x = l.onlyBits(x, 0xffff)
		}
		return l.pure(op, to, x)
	case to == ir.Half || l.signedBits(x) <= 25: // what a float would round, a half cannot hold
		return l.resizeFloat(l.pure(op, ir.Float, x), to)
	}
	return l.resizeFloat(l.pure(op, ir.Double, x), to)
}

// floatToDword is the hardware's conversion, which saturates and takes NaN as zero.
func (l *reals) floatToDword(x value, signed bool) value {
	c, constant := l.ordinary(x)
	switch {
	case constant && signed:
		return l.int(int(min(max(c, math.MinInt32), math.MaxInt32)))
	case constant:
		return l.i32(uint32(min(max(c, 0), math.MaxUint32)))
	case signed:
		return l.pure(ir.FPToSI, ir.I32, x)
	}
	return l.pure(ir.FPToUI, ir.I32, x)
}

func (l *reals) floatToInt(x value, width int, signed bool) number {
	small := l.f.Type(x) == ir.Half
	if small && width > 1 && width <= 16 && l.t.Has(isa.Insts16Bit) && !l.f.Op(x).IsConst() {
		return l.list(l.floatToDword(x, signed)) // only its low half is written
	}
	if x = l.atLeastFloat(x); width <= 32 || small {
		return l.resize(l.list(l.floatToDword(x, signed)), 32, width, signed)
	}
	if width > 64 {
		mantissa, exponent := l.frexp(l.fabs(l.resizeFloat(x, ir.Double)))
		kept := l.minMax(ir.SMin, exponent, l.i32(63))
		size := l.resize(l.floatToInt(l.ldexp(mantissa, kept), 64, false), 64, width, false)
		size = l.shiftNumber(ir.Shl, size, l.sub(exponent, kept))
		return l.chooseNumber(l.compareFloats(ir.FloatOLT, x, l.real(x, 0)), l.subNumbers(l.small(size, 0), size), size)
	}
	whole, bySize := l.round(ir.FTrunc, x), signed && l.f.Type(x) == ir.Float
	if bySize { // a float cannot hold the low half of a negative number
		whole = l.fabs(whole)
	}
	high := l.round(ir.Floor, l.fmul(whole, l.real(x, 0x1p-32)))
	low := l.fma(high, l.real(x, -0x1p32), whole)
	result := l.pair(l.floatToDword(low, false), l.floatToDword(high, signed && !bySize))
	if bySize {
		sign := l.ashrBy(l.bitsOf(x), 31)
		result = l.sub(l.xor(result, l.pair(sign, sign)), l.pair(sign, sign))
	}
	return l.list(result)
}

func (l *reals) floatToIntSaturating(x value, width int, signed bool) number {
	x = l.atLeastFloat(x)
	if width <= 32 {
		result := l.floatToDword(x, signed)
		if width < 32 && signed {
			result = l.clampSigned(result, width)
		} else if width < 32 {
			result = l.minMax(ir.UMin, result, l.i32(lowMask(width)))
		}
		return l.resize(l.list(result), 32, width, signed)
	}
	result := l.floatToInt(x, width, signed)
	least, greatest, floor, ceiling := l.small(result, 0), l.small(result, -1), 0.0, math.Ldexp(1, width)
	if signed {
		least, greatest = l.extreme(result, l.f.Bool(true), width), l.extreme(result, l.f.Bool(false), width)
		floor, ceiling = -ceiling/2, ceiling/2
	}
	result = l.chooseNumber(l.compareFloats(ir.FloatOLE, x, l.real(x, floor)), least, result)
	result = l.chooseNumber(l.compareFloats(ir.FloatOGE, x, l.real(x, ceiling)), greatest, result)
	return l.chooseNumber(l.compareFloats(ir.FloatUNO, x, x), l.small(result, 0), result)
}
