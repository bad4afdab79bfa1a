package legalize

import (
	"math"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

// The functions here choose, for one lane of an old float operation or conversion, the steps that do it.

func (l *lanes) floatOp(o *scalarOp) []value {
	x := o.arg(0)
	switch o.op {
	case ir.FNeg, ir.Fabs:
		return l.list(l.math(o.op, x))
	case ir.CopySign:
		if converted, sign := l.inner(o, 1, ir.FPTrunc, ir.FPExt); converted != 0 {
			return l.list(l.copySign(x, sign))
		}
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
func (l *lanes) floatResult(o *scalarOp, x value) value {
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
		if quotient := l.byInverse(o); quotient != 0 {
			return quotient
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
		} else if l.can(isa.VRsqClampF32) {
			return l.arithmetic(o.op, o.flags, x)
		}
		largest := l.f.ConstFloat(o.from, ir.FloatBits(o.from, math.Inf(1))-1)
		return l.math(ir.MaxNum, l.math(ir.MinNum, l.math(ir.AMDRsq, x), largest), l.fneg(largest))
	}
	if o.op == ir.Canonicalize || o.op.Is(ir.OpEstimate) {
		return l.arithmetic(o.op, o.flags, x)
	}
	if o.from == ir.Double {
		return 0 // no instruction gives even an estimate of the rest
	}
	switch o.op {
	case ir.Sin, ir.Cos:
		return l.trig(o.op, o.flags, x)
	case ir.Exp2, ir.Exp, ir.Exp10:
		return l.exponential(o.op, o.flags, x, l.old.Type(o.v).Elem() == ir.Half)
	case ir.Log2, ir.Log, ir.Log10:
		return l.logarithm(o.op, o.flags, x)
	case ir.Pow:
		return l.pow(x, o.arg(1))
	}
	return 0
}

// native reports whether the chip does an operation in the operand's own type.
func (l *lanes) native(o *scalarOp) bool {
	if o.from.Bits() != 16 || o.op.IsTargetIntrinsic() {
		return true
	}
	if o.from == ir.BFloat {
		switch o.op {
		case ir.Sin, ir.Cos, ir.Exp2, ir.Log2, ir.Sqrt:
			return l.can(isa.VCosBf16)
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
func (l *lanes) promoted(o *scalarOp) []value {
	narrow, wide := o.from, *o
	wide.from = ir.Float
	if o.op == ir.FMA {
		return l.list(l.fmaThroughDouble(o.arg(0), o.arg(1), o.arg(2)))
	}
	if narrow == ir.Half && slices.Contains([]ir.Op{ir.Exp, ir.Exp2, ir.Exp10, ir.Log, ir.Log2, ir.Log10, ir.Sqrt}, o.op) {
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
		if l.f.Type(r) == ir.Float && narrow == ir.BFloat && addsNoDigits(o.op) {
			results[i] = l.upperHalf(r)
		} else if l.f.Type(r) == ir.Float {
			results[i] = l.resizeFloat(r, narrow)
		}
	}
	return results
}

// addsNoDigits reports whether an operation's result always fits the type of its operands.
func addsNoDigits(op ir.Op) bool {
	switch op {
	case ir.MinNum, ir.MaxNum, ir.MinimumNum, ir.MaximumNum, ir.Minimum, ir.Maximum, ir.Canonicalize,
		ir.Floor, ir.Ceil, ir.FTrunc, ir.RoundEven, ir.Round, ir.Rint, ir.NearbyInt:
		return true
	}
	return false
}

// accuracy returns the error in units of the last place that an instruction allows.
func (l *source) accuracy(v value) float64 {
	if l.old.Type(v).Elem() != ir.Float {
		return 0
	}
	return l.old.FPMath(v)
}

// exponentOperand returns ldexp's second operand, limited to what the instruction reads.
func (l *lanes) exponentOperand(o *scalarOp) value {
	width := l.old.Type(l.old.Arg(o.v, 1)).Elem().Bits()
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

// powi multiplies out a constant power, and estimates any other.
func (l *lanes) powi(o *scalarOp, x value) value {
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

func (l *lanes) convert(o *scalarOp) []value {
	x, from, to := o.args[0], o.from.Bits(), o.to.Bits()
	switch o.op {
	case ir.ZExt, ir.SExt:
		switch {
		case o.demand <= from && from > 1 && from <= 32 && to <= 32:
			return x
		case o.demand <= 32 && from <= 32 && to > 32 && to <= 64:
			return l.list(l.pair(l.resize(x, from, 32, o.op == ir.SExt)[0], l.undef()))
		}
		return l.resize(x, from, to, o.op == ir.SExt)
	case ir.Trunc, ir.PtrToInt, ir.PtrToAddr, ir.IntToPtr:
		return l.resize(x, from, to, false)
	case ir.AddrSpaceCast:
		if source := l.old.Op(l.old.Arg(o.v, 0)); isBuffer(o.to.AddrSpace()) && source.IsConst() && source != ir.ConstExpr &&
			source != ir.GlobalAddr && source != ir.ConstAggregate {
			return l.filled(o.to, l.f.Zero) // null and poison come from any space
		}
		return l.castSpace(o)
	case ir.FPExt, ir.FPTrunc:
		return l.list(l.resizeFloat(x[0], o.to))
	case ir.FPTruncRound:
		return l.directedTruncation(o)
	case ir.ConvertToFP16:
		return l.list(l.bitsOf(l.resizeFloat(x[0], ir.Half)))
	case ir.ConvertFromFP16:
		return l.list(l.resizeFloat(l.castHalf(x[0]), o.to))
	case ir.UIToFP, ir.SIToFP:
		signed := o.op == ir.SIToFP
		return l.list(l.intToFloat(l.resize(x, from, (from+31)&^31, signed), o.to, signed))
	case ir.FPToUI, ir.FPToSI:
		return l.floatToInt(x[0], to, o.op == ir.FPToSI)
	case ir.FPToUISat, ir.FPToSISat:
		return l.floatToIntSaturating(x[0], to, o.op == ir.FPToSISat)
	case ir.LRound, ir.LLRound:
		return l.floatToInt(l.round(ir.Round, l.atLeastFloat(x[0])), to, true)
	case ir.LRint, ir.LLRint:
		return l.floatToInt(l.round(ir.RoundEven, l.atLeastFloat(x[0])), to, true)
	}
	return l.unsupported()
}

// castSpace spares the test for null where a pointer comes back to its space, or is known not to be null.
func (l *lanes) castSpace(o *scalarOp) []value {
	old, from, to := &l.old, o.from.AddrSpace(), o.to.AddrSpace()
	if source := old.Arg(o.v, 0); old.Op(source) == ir.AddrSpaceCast && old.Type(old.Arg(source, 0)) == o.to &&
		from == ir.FlatSpace {
		return l.get(old.Arg(source, 0))
	}
	return l.castPointer(o.args[0], from, to, old.Op(o.v) == ir.AMDCastNonNull || l.neverNull(old.Arg(o.v, 0)))
}

func (l *lanes) neverNull(pointer value) bool {
	old := &l.old
	for steps := 0; old.Op(pointer) == ir.GEP && old.Inst(pointer).Flags&ir.InBounds != 0 && steps < 4; steps++ {
		pointer = old.Arg(pointer, 0)
	}
	return old.Op(pointer) == ir.Alloca
}
