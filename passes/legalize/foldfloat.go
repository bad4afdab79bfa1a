package legalize

import (
	"math"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/fold"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// reals builds operations on floats, simplified as far as the function's mode allows.
type reals struct {
	numbers
	mode        mir.Mode
	dynamicMode bool // the f32 denormal mode is the caller's
}

func (l *reals) f32(x float64) value { return l.f.FloatOf(ir.Float, x) }

// real returns a constant of the same type as x.
func (l *reals) real(x value, c float64) value { return l.f.FloatOf(l.f.Type(x), c) }

func (l *reals) isReal(v value, c float64) bool {
	got, ok := l.f.FloatValue(v)
	return ok && got == c && math.Signbit(got) == math.Signbit(c)
}

// math builds a float operation with no fast-math flags. Its type is its first operand's.
func (l *reals) math(op ir.Op, args ...value) value { return l.arithmetic(op, 0, args...) }

func (l *reals) arithmetic(op ir.Op, flags ir.Flags, args ...value) value {
	switch op {
	case ir.FNeg:
		return l.fneg(args[0])
	case ir.Fabs:
		return l.fabs(args[0])
	case ir.Canonicalize:
		if l.canonical(args[0]) {
			return args[0]
		}
	}
	if l.f.Op(args[0]) == ir.ConstFloat {
		if folded := l.foldArithmetic(op, args); folded != 0 {
			return folded
		}
	}
	if simpler := l.simplifyArithmetic(op, flags, args); simpler != 0 {
		return simpler
	}
	return l.emit(op, l.f.Type(args[0]), 0, flags&ir.FastMath, args...)
}

// simplifyArithmetic puts constants second, and spares negations and factors of one. It returns 0 if there is nothing to do.
func (l *reals) simplifyArithmetic(op ir.Op, flags ir.Flags, args []value) value {
	if op != ir.FMA && op != ir.FAdd && op != ir.FSub && op != ir.FMul || l.strict || l.f.Type(args[0]).IsVector() {
		return 0
	}
	x, y := args[0], args[1]
	negated := func(v value) bool { return l.f.Op(v) == ir.FNeg }
	switch constant := l.f.Op(y).IsConst(); {
	case op != ir.FSub && l.f.Op(x).IsConst() && !constant:
		args[0], args[1] = y, x
		return l.arithmetic(op, flags, args...)
	case op == ir.FSub && (l.f.Op(y) == ir.ConstFloat || negated(y)):
		return l.arithmetic(ir.FAdd, flags, x, l.fneg(y))
	case op == ir.FAdd && negated(y):
		return l.arithmetic(ir.FSub, flags, x, l.fneg(y))
	case op == ir.FAdd && negated(x):
		return l.arithmetic(ir.FSub, flags, y, l.fneg(x))
	case op == ir.FAdd || op == ir.FSub:
	case negated(x) && (negated(y) || l.f.Op(y) == ir.ConstFloat):
		args[0], args[1] = l.fneg(x), l.fneg(y)
		return l.arithmetic(op, flags, args...)
	case op == ir.FMA && l.isReal(y, 1):
		return l.arithmetic(ir.FAdd, flags&^ir.AllowContract, x, args[2])
	case op == ir.FMul && l.isReal(y, 1):
		return x
	}
	return 0
}

// ordinary returns the value of a constant that no floating-point mode treats specially.
func (l *reals) ordinary(v value) (float64, bool) {
	x, ok := l.f.FloatValue(v)
	return x, ok && !l.strict && isOrdinary(l.f.Type(v), x)
}

func isOrdinary(t ir.Type, x float64) bool {
	least := [...]float64{ir.HalfKind: 0x1p-14, ir.BFloatKind: 0x1p-126, ir.FloatKind: 0x1p-126, ir.DoubleKind: 0x1p-1022}[t.Kind()]
	return x == 0 || math.Abs(x) >= least
}

// rounded returns x as a constant of type t, or 0 if the mode could change it.
func (l *reals) rounded(t ir.Type, x float64) value {
	if !isOrdinary(t, x) {
		return 0
	}
	return l.f.FloatOf(t, x)
}

// foldArithmetic returns the result of an operation on constants, or 0.
func (l *reals) foldArithmetic(op ir.Op, args []value) value {
	x, ok := l.ordinary(args[0])
	y, also := l.ordinary(args[len(args)-1])
	if !ok || !also {
		return 0
	}
	switch op {
	case ir.AMDRcp:
		x = 1 / x
	case ir.AMDFrexpMant:
		x, _ = math.Frexp(x)
	default:
		if x, ok = fold.Float(op, x, y); !ok {
			return 0
		}
	}
	return l.rounded(l.f.Type(args[0]), x)
}

func signBit(t ir.Type) uint64 { return 1 << (t.Bits() - 1) }

// unsigned strips the changes of sign from a float.
func (l *reals) unsigned(x value) value {
	for l.f.Op(x) == ir.FNeg || l.f.Op(x) == ir.Fabs {
		x = l.f.Arg(x, 0)
	}
	return x
}

func (l *reals) copySign(magnitude, sign value) value {
	t := l.f.Type(magnitude)
	words, top := l.split(l.unsigned(magnitude)), dwords(t)-1
	keep := lowMask((t.Bits() - 1) % 32)
	from := l.f.Type(sign)
	word := l.part(ir.I32, sign, dwords(from)-1)
	if from.Bits() == 16 && t.Bits() > 16 {
		word = l.shlBy(word, 16)
	} else if from.Bits() > 16 && t.Bits() == 16 {
		word = l.lshrBy(word, 16)
	}
	words[top] = l.merge(l.i32(keep), words[top], word)
	return l.cast(t, l.join(words...))
}

// canonical reports whether a value is known to be no signalling NaN, and no denormal that the mode would flush.
func (l *reals) canonical(x value) bool { return l.canonicalWithin(x, 3) }

func (l *reals) canonicalWithin(x value, depth int) bool {
	x = l.unsigned(x)
	switch op := l.f.Op(x); op {
	case ir.ConstFloat:
		_, ok := l.ordinary(x)
		return ok
	case ir.Part:
		whole := l.f.Arg(x, 0)
		if n, ok := l.number(whole); ok && l.f.Type(x) == ir.Vec(2, ir.Half) {
			return l.canonical(l.f.ConstFloat(ir.Half, n&0xffff)) && l.canonical(l.f.ConstFloat(ir.Half, n>>16))
		}
		return l.f.Type(whole).Elem() == ir.Float && l.f.Type(x).Elem() == ir.Float && l.canonicalWithin(whole, depth)
	case ir.Select:
		return depth > 0 && l.canonicalWithin(l.f.Arg(x, 1), depth-1) && l.canonicalWithin(l.f.Arg(x, 2), depth-1)
	case ir.MinNum, ir.MaxNum, ir.AMDFMed3:
		return l.mode.IEEE && (!l.quirks.MinMaxIgnoreDenormals || l.keepsDenormals(l.f.Type(x)))
	case ir.FAdd, ir.FSub, ir.FMul, ir.FMA, ir.FDivExact, ir.FPExt, ir.FPTrunc, ir.UIToFP, ir.SIToFP, ir.Canonicalize,
		ir.Floor, ir.Ceil, ir.FTrunc, ir.RoundEven, ir.Ldexp, ir.AMDRcp, ir.AMDRsq, ir.AMDSqrt, ir.AMDExp2, ir.AMDLog,
		ir.AMDSin, ir.AMDCos, ir.AMDFract, ir.AMDDivFixup, ir.AMDFMadFTZ, ir.AMDFMulLegacy, ir.AMDDivFmas,
		ir.AMDFrexpMant:
		return true
	}
	return false
}

// keepsDenormals reports whether denormals of a type may have to be honoured.
func (l *reals) keepsDenormals(t ir.Type) bool {
	if t = t.Elem(); t == ir.Float || t == ir.BFloat {
		return l.mode.Denormals32 != 0
	}
	return l.mode.Denormals64 != 0
}

// flushes32 reports whether f32 denormals are certainly flushed.
func (l *reals) flushes32() bool { return l.mode.Denormals32 == 0 && !l.dynamicMode }

func (l *reals) keeps32() bool {
	return l.mode.Denormals32 == callconv.KeepDenormals && !l.dynamicMode
}

// minMaxNum builds the minimum or maximum that ignores a NaN. In IEEE mode the
// instruction ignores only quiet ones, so other operands are quieted first.
func (l *reals) minMaxNum(op ir.Op, flags ir.Flags, x, y value) value {
	if l.mode.IEEE && l.quirks.IEEEMode && flags&ir.NoNaNs == 0 {
		x, y = l.quieted(x), l.quieted(y)
	}
	x, y = l.ordered(x, y)
	return l.arithmetic(op.Base(), flags, x, y)
}

func (l *reals) quieted(x value) value {
	if op := l.f.Op(l.unsigned(x)); op == ir.MinNum || op == ir.MaxNum || op == ir.AMDFMed3 {
		return x
	}
	return l.math(ir.Canonicalize, x)
}

func (l *reals) compareFloats(p ir.Pred, x, y value) value {
	if l.f.Op(x).IsConst() {
		p, x, y = p.Swapped(), y, x
	}
	b, constant := l.ordinary(y)
	if a, ok := l.ordinary(x); ok && constant {
		return l.f.Bool(fold.CompareFloats(p, a, b))
	}
	switch {
	case p == ir.FloatFalse || p == ir.FloatTrue:
		return l.f.Bool(p == ir.FloatTrue)
	case constant && (p == ir.FloatORD || p == ir.FloatUNO):
		y = x
	case constant && math.IsInf(b, 1) && l.f.Type(x) == ir.Double && l.f.Op(x) == ir.Fabs && l.can(isa.VCmpClassF64) &&
		!l.t.Has(isa.VOP3Literal) && (p != ir.FloatUNE || !l.listingGuardsFract(x)):
		var classes uint32 // which fit a shorter constant than infinity does
		for _, outcome := range [...]struct {
			value   float64
			classes uint32
		}{{math.NaN(), classNaN}, {b, classInfinity}, {0, classAll &^ (classNaN | classInfinity)}} {
			if fold.CompareFloats(p, outcome.value, b) {
				classes |= outcome.classes
			}
		}
		return l.class(l.unsigned(x), classes)
	}
	return l.emit(ir.FCmp, ir.I1, uint64(p), 0, x, y)
}

// listingGuardsFract is a listing rule: ROCm's test of fract wants the comparison with infinity that follows it spelt out.
func (l *reals) listingGuardsFract(x value) bool {
	const nearby = 48
	made := l.f.Insts(l.block)
	return slices.ContainsFunc(made[max(len(made)-nearby, 0):], func(v value) bool {
		return l.f.Op(v) == ir.AMDFract && l.f.Arg(v, 0) == l.unsigned(x)
	})
}

// The classes of llvm.is.fpclass, which are also the hardware's.
const (
	classNaN      = 0x003
	classInfinity = 0x204
	classZero     = 0x060
	classPlusInf  = 0x200
	classAll      = 0x3ff
)

func (l *reals) class(x value, classes uint32) value {
	switch classes &= classAll; classes {
	case 0, classAll:
		return l.f.Bool(classes != 0)
	case classNaN:
		return l.compareFloats(ir.FloatUNO, x, x)
	}
	return l.pure(ir.AMDClass, ir.I1, x, l.i32(classes))
}

func (l *reals) finite(x value) value {
	return l.compareFloats(ir.FloatOLT, l.fabs(x), l.real(x, math.Inf(1)))
}

func (l *reals) ldexp(x, exponent value) value {
	if l.is(exponent, 0) {
		return x
	}
	return l.pure(ir.Ldexp, l.f.Type(x), x, exponent)
}

// scaleIf multiplies by 2^power where cond holds.
func (l *reals) scaleIf(cond, x value, power int) value {
	return l.ldexp(x, l.choose(cond, l.int(power), l.i32(0)))
}
