package legalize

import (
	"math"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

func (l *legalizer) floatOp(o *scalarOp) []value {
	x := o.arg(0)
	switch o.op {
	case ir.FNeg, ir.Fabs:
		return l.list(l.math(o.op, x))
	case ir.CopySign:
		return l.list(l.copySign(x, o.arg(1)))
	case ir.ArithmeticFence:
		if l.f.Op(x).IsInst() {
			l.f.Inst(x).Flags &^= ir.FastMath
		}
		return l.list(x)
	case ir.IsFPClass, ir.AMDClass:
		if x = l.classifiable(x); l.f.Op(o.arg(1)) == ir.ConstInt {
			return l.list(l.class(x, uint32(l.f.Inst(o.arg(1)).Aux)))
		}
		return l.list(l.pure(ir.AMDClass, ir.I1, x, o.arg(1)))
	case ir.FSub:
		if zero := l.isReal(x, math.Copysign(0, -1)); zero && l.fsubAsFneg && !l.strict {
			return l.list(l.fneg(o.arg(1)))
		} else if zero && l.native(o) {
			return l.list(l.pure(ir.Canonicalize, o.from, l.fneg(o.arg(1))))
		}
	}
	if !l.native(o) {
		return l.promoted(o)
	}
	switch o.op {
	case ir.FCmp:
		return l.list(l.compareFloats(l.old.Inst(o.v).Pred(), x, o.arg(1)))
	case ir.Frexp:
		mantissa, exponent := l.frexp(x)
		return append(l.list(mantissa), l.resize(l.list(exponent), 32, l.types.Member(l.old.Type(o.v), 1).Elem().Bits(), true)...)
	case ir.AMDFrexpExp:
		return l.list(l.exponentOf(x))
	case ir.Modf:
		whole := l.round(ir.FTrunc, x)
		return l.list(l.copySign(l.choose(l.class(x, classInfinity), l.real(x, 0), l.math(ir.FSub, x, whole)), x), whole)
	case ir.SinCos:
		return l.list(l.trig(ir.Sin, o.flags, x), l.trig(ir.Cos, o.flags, x))
	case ir.AMDDivScale:
		chosen := l.choose(o.arg(2), x, o.arg(1))
		return l.list(l.pure(ir.DivScaleValue, o.from, chosen, o.arg(1), x), l.pure(ir.DivScaleFlag, ir.I1, chosen, o.arg(1), x))
	}
	if result := l.floatResult(o, x); result != 0 {
		return l.list(result)
	}
	return l.unsupported()
}

// floatResult builds an operation that gives one float, or returns 0.
func (l *legalizer) floatResult(o *scalarOp, x value) value {
	switch o.op {
	case ir.FAdd, ir.FSub, ir.FMul, ir.AMDFMulLegacy:
		if scaled := l.chosenScale(o); scaled != 0 {
			return scaled
		}
		return l.arithmetic(o.op, o.flags, x, o.arg(1))
	case ir.FMA, ir.AMDDivFixup, ir.AMDFMed3:
		return l.arithmetic(o.op, o.flags, x, o.arg(1), o.arg(2))
	case ir.FMulAdd:
		return l.mulAdd(o.flags, x, o.arg(1), o.arg(2))
	case ir.FDiv:
		if inverse := l.inverseRoot(o); inverse != 0 {
			return inverse
		}
		return l.divideFloats(o.flags, l.accuracy(o.v), x, o.arg(1))
	case ir.AMDFDivFast:
		return l.divideScaled(x, o.arg(1))
	case ir.MinNum, ir.MaxNum, ir.MinimumNum, ir.MaximumNum:
		return l.minMaxNum(o.op, o.flags, x, o.arg(1))
	case ir.Minimum, ir.Maximum:
		return l.minMaxPropagating(o.op, o.flags, x, o.arg(1))
	case ir.Floor, ir.Ceil, ir.FTrunc, ir.RoundEven, ir.Round:
		return l.round(o.op, x)
	case ir.Rint, ir.NearbyInt:
		return l.round(ir.RoundEven, x)
	case ir.Ldexp:
		return l.ldexp(x, l.exponentOperand(o))
	case ir.Sqrt:
		return l.sqrt(o.flags, l.accuracy(o.v), x)
	case ir.Powi:
		return l.powi(o, x)
	case ir.AMDRsqClamp:
		if o.from.Bits() == 16 {
			return 0
		} else if l.t.HasOp(isa.VRsqClampF32) {
			return l.arithmetic(o.op, o.flags, x)
		}
		largest := l.f.ConstFloat(o.from, ir.FloatBits(o.from, math.Inf(1))-1)
		return l.math(ir.MaxNum, l.math(ir.MinNum, l.math(ir.AMDRsq, x), largest), l.fneg(largest))
	}
	if o.op == ir.Canonicalize || o.op >= ir.AMDRcp && o.op <= ir.AMDRsqLegacy {
		return l.arithmetic(o.op, o.flags, x)
	}
	if o.from == ir.Double {
		return 0 // no instruction gives even an estimate of the rest
	}
	switch o.op {
	case ir.Sin, ir.Cos:
		return l.trig(o.op, o.flags, x)
	case ir.Exp2, ir.Exp, ir.Exp10:
		return l.exponential(o.op, o.flags, x)
	case ir.Log2, ir.Log, ir.Log10:
		return l.logarithm(o.op, o.flags, x)
	case ir.Pow:
		return l.pow(x, o.arg(1))
	}
	return 0
}

// native reports whether the chip does an operation in the operand's own type.
func (l *legalizer) native(o *scalarOp) bool {
	if o.from.Bits() != 16 || o.op.IsTargetIntrinsic() {
		return true
	}
	if o.from == ir.BFloat {
		switch o.op {
		case ir.Sin, ir.Cos, ir.Exp2, ir.Log2, ir.Sqrt:
			return l.t.HasOp(isa.VCosBf16)
		}
		return false
	}
	switch o.op {
	case ir.Exp, ir.Exp10, ir.Log, ir.Log10, ir.Pow, ir.Powi:
		return false
	}
	return l.t.Has(isa.Insts16Bit)
}

// promoted does a 16-bit operation in float, which has enough bits that rounding twice
// gives what rounding once would. A fused multiply-add does not fit, and goes through double.
func (l *legalizer) promoted(o *scalarOp) []value {
	narrow, wide := o.from, *o
	wide.from = ir.Float
	if o.op == ir.FMA {
		return l.list(l.fmaThroughDouble(o.arg(0), o.arg(1), o.arg(2)))
	}
	if narrow == ir.Half && (o.op >= ir.Exp && o.op <= ir.Log10 || o.op == ir.Sqrt) {
		wide.flags |= ir.ApproxFunc // the hardware's estimate is far closer than a half can tell
	}
	if o.op == ir.FMulAdd {
		product := l.resizeFloat(l.math(ir.FMul, l.resizeFloat(o.arg(0), ir.Float), l.resizeFloat(o.arg(1), ir.Float)), narrow)
		wide.op, wide.args = ir.FAdd, [4][]value{l.list(product), o.args[2]}
	}
	for i, arg := range wide.args {
		if len(arg) == 1 && l.f.Type(arg[0]) == narrow {
			wide.args[i] = l.list(l.resizeFloat(arg[0], ir.Float))
		}
	}
	results := l.floatOp(&wide)
	for i, r := range results {
		if l.f.Type(r) == ir.Float {
			results[i] = l.resizeFloat(r, narrow)
		}
	}
	return results
}

// fmaThroughDouble has an exact product. For bfloat the sum can lose its
// smaller term whole, so what it lost is kept in the last bit.
func (l *legalizer) fmaThroughDouble(x, y, z value) value {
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
func (l *legalizer) classifiable(x value) value {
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

// accuracy returns the error in units of the last place that an instruction allows.
func (l *legalizer) accuracy(v value) float64 {
	if node := l.old.Attached(v, ir.MDFPMath); node != 0 && l.old.Type(v).Elem() == ir.Float {
		if ops := l.f.Module.Node(node).Ops; len(ops) > 0 && ops[0].Const != nil && ops[0].Const.Op == ir.ConstFloat {
			return ir.FloatFromBits(ops[0].Const.Type, ops[0].Const.Bits)
		}
	}
	return 0
}

func (l *legalizer) mulAdd(flags ir.Flags, x, y, z value) value {
	switch single := l.f.Type(x) == ir.Float; {
	case single && l.flushes32() && l.t.HasOp(isa.VMadF32):
		return l.arithmetic(ir.AMDFMadFTZ, flags, x, y, z)
	case single && !l.t.Has(isa.FastFMA32):
		return l.arithmetic(ir.FAdd, flags, l.arithmetic(ir.FMul, flags, x, y), z)
	}
	return l.arithmetic(ir.FMA, flags, x, y, z)
}

func (l *legalizer) minMaxPropagating(op ir.Op, flags ir.Flags, x, y value) value {
	if l.t.HasOp(isa.VMinimumF32) {
		return l.arithmetic(op, flags, x, y)
	}
	result := l.math(op+ir.MinNum-ir.Minimum, x, y)
	if flags&ir.NoNaNs != 0 {
		return result
	}
	return l.choose(l.compareFloats(ir.FloatORD, x, y), result, l.real(x, math.NaN()))
}

// exponentOperand returns ldexp's second operand, limited to what the instruction reads.
func (l *legalizer) exponentOperand(o *scalarOp) value {
	width := l.old.Type(l.old.Arg(o.v, len(l.old.Args(o.v))-1)).Elem().Bits()
	n := l.resize(o.args[1], width, max(width, 32), true)
	if width > 32 {
		n = l.clean(n, width, true)
		n = l.minMaxNumbers(ir.SMin, l.minMaxNumbers(ir.SMax, n, l.small(n, -1<<15)), l.small(n, 1<<15-1))
	}
	if exponent := l.lo(n[0]); o.from != ir.Half || l.signedBits(exponent) <= 16 {
		return exponent
	}
	return l.clampSigned(l.lo(n[0]), 16)
}

func (l *legalizer) exponentOf(x value) value {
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

func (l *legalizer) frexp(x value) (mantissa, exponent value) {
	mantissa, exponent = l.math(ir.AMDFrexpMant, x), l.exponentOf(x)
	if l.t.Has(isa.FractBug) {
		return l.choose(l.finite(x), mantissa, x), l.choose(l.finite(x), exponent, l.i32(0))
	}
	return mantissa, exponent
}

func (l *legalizer) round(op ir.Op, x value) value {
	if op == ir.Round {
		whole := l.round(ir.FTrunc, x)
		away := l.compareFloats(ir.FloatOGE, l.fabs(l.math(ir.FSub, x, whole)), l.real(x, 0.5))
		return l.math(ir.FAdd, whole, l.copySign(l.choose(away, l.real(x, 1), l.real(x, 0)), x))
	}
	if l.f.Type(x) != ir.Double || l.t.HasOp(isa.VFloorF64) {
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

// powi multiplies out a constant power, and estimates any other.
func (l *legalizer) powi(o *scalarOp, x value) value {
	n, constant := l.f.SignedValue(l.exponentOperand(o))
	if !constant {
		if o.from != ir.Float {
			return 0
		}
		power := l.exponentOperand(o)
		size := l.positivePow(l.fabs(x), l.pure(ir.SIToFP, ir.Float, power))
		return l.choose(l.toBool(power), l.copySign(size, x), size)
	}
	one := l.real(x, 1)
	result := one
	for left := max(n, -n); left > 0; left, x = left/2, l.math(ir.FMul, x, x) {
		if left%2 == 1 && result == one {
			result = x
		} else if left%2 == 1 {
			result = l.math(ir.FMul, result, x)
		}
	}
	if n < 0 {
		return l.divideFloats(o.flags, 0, one, result)
	}
	return result
}
