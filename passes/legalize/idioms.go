package legalize

import (
	"math"
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

// The functions here look past one instruction of the old function. Each returns 0 if it finds nothing.

// operandOnce returns an operand of a scalar instruction, if it is an op that nothing else reads.
func (l *lanes) operandOnce(o *scalarOp, i int, op ir.Op) value {
	if arg := l.old.Arg(o.v, i); l.old.Op(o.v) == o.op && l.old.Op(arg) == op && l.uses[arg] == 1 && l.old.Type(arg) == o.from {
		return arg
	}
	return 0
}

// productPlus fuses a 64-bit multiplication with the addition after it.
func (l *lanes) productPlus(o *scalarOp) value {
	for i := 0; i < 2 && o.from == ir.I64 && o.op == l.old.Op(o.v); i++ {
		if product := l.operandOnce(o, i, ir.Mul); product != 0 && l.old.Inst(product).Block == l.block {
			return l.addInProduct(o.arg(i), o.arg(1-i))
		}
	}
	return 0
}

// divisibility tests x % c == 0 by multiplying with the inverse of c, which maps its multiples onto the lowest numbers.
func (l *lanes) divisibility(o *scalarOp) value {
	p := l.old.Inst(o.v).Pred()
	if o.from != ir.I32 || !p.IsEquality() || !l.is(o.arg(1), 0) {
		return 0
	}
	remainder := l.operandOnce(o, 0, ir.URem)
	if remainder == 0 || l.old.Inst(remainder).Block != l.block {
		return 0
	}
	c, constant := l.number(l.arg(remainder, 1))
	if !constant || c&(c-1) == 0 {
		return 0
	}
	twos := bits.TrailingZeros64(c)
	odd := uint32(c >> twos)
	inverse := odd // right in three bits, and each step doubles that
	for range 4 {
		inverse *= 2 - odd*inverse
	}
	product := l.mul(l.arg(remainder, 0), l.i32(inverse))
	return l.compare([...]ir.Pred{ir.IntEQ: ir.IntULE, ir.IntNE: ir.IntUGT}[p], l.funnelRight(product, product, l.int(twos)), l.i32(math.MaxUint32/uint32(c)))
}

// chosenScale multiplies by one of two powers of two through the exponent, whose constants are short.
func (l *lanes) chosenScale(o *scalarOp) value {
	if l.old.Op(o.v) != ir.FMul || o.from.Bits() < 32 || l.strict || !l.can(isa.VLdexpF32) {
		return 0
	}
	for i := range 2 {
		choice := l.old.Arg(o.v, i)
		if l.old.Op(choice) != ir.Select || l.old.Type(choice) != o.from || l.old.Inst(choice).Block != l.block {
			continue
		}
		a, _ := l.old.FloatValue(l.old.Arg(choice, 1))
		b, _ := l.old.FloatValue(l.old.Arg(choice, 2))
		aFraction, aPower := math.Frexp(a)
		bFraction, bPower := math.Frexp(b)
		short := o.from == ir.Float && min(a, b) >= 0.5 && max(a, b) <= 4
		if aFraction == 0.5 && bFraction == 0.5 && isOrdinary(o.from, min(a, b)) && !short {
			return l.ldexp(o.arg(1-i), l.choose(l.arg(choice, 0), l.int(aPower-1), l.int(bPower-1)))
		}
	}
	return 0
}

// inner returns an operand's own instruction, if it is one of some operations, and this lane of its first operand.
func (l *lanes) inner(o *scalarOp, i int, ops ...ir.Op) (v, x value) {
	if l.old.Op(o.v) != o.op || !slices.Contains(ops, l.old.Op(l.old.Arg(o.v, i))) {
		return 0, 0
	}
	v = l.old.Arg(o.v, i)
	return v, l.get(l.old.Arg(v, 0))[o.lane]
}

// inverseRoot contracts 1 / sqrt(x), or its negative, into one estimate where both operations allow that.
func (l *lanes) inverseRoot(o *scalarOp) value {
	root, x := l.inner(o, 1, ir.Sqrt)
	negative := l.isReal(o.arg(0), -1)
	if root == 0 || l.old.Type(root).Elem() != o.from || !negative && !l.isReal(o.arg(0), 1) {
		return 0
	}
	flags := l.old.Inst(root).Flags & o.flags
	mayEstimate := o.from == ir.Half || flags&ir.ApproxFunc != 0 || l.accuracy(o.v) >= 1
	if flags&ir.AllowContract == 0 || !mayEstimate || o.from == ir.BFloat {
		return 0
	}
	if negative {
		return l.fneg(l.rsqrt(flags, x))
	}
	return l.rsqrt(flags, x)
}

// byInverse multiplies by the inverse of a divisor that several divisions share, where they allow that.
func (l *lanes) byInverse(o *scalarOp) value {
	allowed := o.flags&(ir.AllowReciprocal|ir.ApproxFunc) == ir.AllowReciprocal && l.old.Op(o.v) == ir.FDiv
	if !allowed || o.from.Bits() == 16 || l.divisors[l.old.Arg(o.v, 1)] < 2 || l.isReal(o.arg(0), 1) {
		return 0
	}
	inverse := l.divideFloats(o.flags, l.accuracy(o.v), l.real(o.arg(0), 1), o.arg(1))
	return l.arithmetic(ir.FMul, o.flags, o.arg(0), inverse)
}

// throughChoice works out an operation on constants for both arms of a select of constants. It returns nil for any
// other.
func (l *lanes) throughChoice(o *scalarOp, args []value) []value {
	old := &l.old
	i := len(args) - 1
	if old.IsConst(args[i]) {
		i = 0
	}
	choice := args[i]
	if old.Op(choice) != ir.Select || l.uses[choice] != 1 || len(args) > 2 || l.strict {
		return nil
	}
	othersKnown := len(args) == 1 || old.IsConst(args[1-i])
	if !othersKnown || !old.IsConst(old.Arg(choice, 1)) || !old.IsConst(old.Arg(choice, 2)) {
		return nil
	}
	var results [2][]value
	for arm := range results {
		known := *o
		known.args[i] = l.get(old.Arg(choice, 1+arm))
		results[arm] = l.scalar(&known)
		if slices.ContainsFunc(results[arm], func(v value) bool { return !l.f.IsConst(v) }) {
			return nil
		}
	}
	return l.chooseNumber(l.arg(choice, 0), results[0], results[1])
}

// chosenExtreme returns the minimum or maximum that a select makes, or Invalid.
func (l *lanes) chosenExtreme(v value) ir.Op {
	old, cond := &l.old, l.old.Arg(v, 0)
	t := old.Type(v).Elem()
	switch {
	case old.Op(v) != ir.Select:
		return ir.Invalid
	case old.Op(cond) == ir.FCmp:
		exact := !l.strict && !l.dynamicMode && t != ir.BFloat && l.keepsDenormals(t)
		if !exact || !(old.Inst(v).Flags | l.promised).Has(ir.NoNaNs|ir.NoSignedZeros) {
			return ir.Invalid
		}
	case old.Op(cond) != ir.ICmp, !t.IsInt(), t == ir.I1, t.Bits() > 32:
		return ir.Invalid
	case t.Bits() < 32 && l.uses[cond] > 1 && !old.Type(v).IsVector(): // it would extend both for nothing
		return ir.Invalid
	}
	p, compared := old.Inst(cond).Pred(), old.Args(cond)
	if compared[0] == old.Arg(v, 2) && compared[1] == old.Arg(v, 1) {
		p = p.Swapped()
	} else if !slices.Equal(compared, old.Args(v)[1:]) {
		return ir.Invalid
	}
	switch p {
	case ir.IntSLT, ir.IntSLE:
		return ir.SMin
	case ir.IntSGT, ir.IntSGE:
		return ir.SMax
	case ir.IntULT, ir.IntULE:
		return ir.UMin
	case ir.IntUGT, ir.IntUGE:
		return ir.UMax
	case ir.FloatOLT, ir.FloatOLE, ir.FloatULT, ir.FloatULE:
		return ir.MinNum
	case ir.FloatOGT, ir.FloatOGE, ir.FloatUGT, ir.FloatUGE:
		return ir.MaxNum
	}
	return ir.Invalid
}

// chosenMagnitude returns x if a select is x < 0 ? -x : x in one of its spellings, or 0.
func (l *lanes) chosenMagnitude(v value) value {
	old, cond := &l.old, l.old.Arg(v, 0)
	if old.Op(v) != ir.Select || old.Op(cond) != ir.ICmp || !old.Type(v).Elem().IsInt() || old.Type(v).Elem() == ir.I1 {
		return 0
	}
	x, negated, p := old.Arg(v, 1), old.Arg(v, 2), old.Inst(cond).Pred()
	if old.Arg(cond, 0) != x {
		x, negated, p = negated, x, p.Inverse()
	}
	if old.Arg(cond, 0) != x || old.Op(negated) != ir.Sub || old.Arg(negated, 1) != x {
		return 0
	}
	zero, isZero := old.SplatBits(old.Arg(negated, 0))
	bound, constant := old.SplatBits(old.Arg(cond, 1))
	n := ir.SignExtend(bound, min(old.Type(v).Elem().Bits(), 64))
	natural := p == ir.IntSGT && (n == 0 || n == -1) || p == ir.IntSGE && (n == 0 || n == 1)
	if isZero && zero == 0 && constant && natural {
		return x
	}
	return 0
}
