package combine

import (
	"math"

	"github.com/wavepipe/wavepipe/ir"
)

func (c *combiner) float(v ir.Value) ir.Value {
	in, args := *c.Inst(v), c.Args(v)
	t := in.Type.Elem()
	sign := uint64(1) << (t.Bits() - 1)
	switch in.Op {
	case ir.FSub, ir.FAdd:
		if in.Op == ir.FSub && c.is(args[0], sign) {
			return c.flagged(ir.FNeg, in.Flags, args[1])
		}
		if c.Op(args[1]) == ir.FNeg {
			return c.flagged(other(in.Op, ir.FAdd, ir.FSub), in.Flags, args[0], c.Arg(args[1], 0))
		}
	case ir.FMul:
		if c.is(args[1], ir.FloatBits(t, -1)) {
			return c.flagged(ir.FNeg, in.Flags, args[0])
		}
	case ir.FDiv:
		raw, constant := c.SplatBits(args[1])
		divisor := ir.FloatFromBits(t, raw)
		fraction, _ := math.Frexp(math.Abs(divisor))
		inverse := ir.FloatBits(t, 1/divisor)
		isNormal := func(raw uint64) bool {
			exponent := ir.FloatBits(t, math.Inf(1))
			return raw&exponent != 0 && raw&exponent != exponent
		}
		if constant && isNormal(raw) && isNormal(inverse) && (fraction == 0.5 || in.Flags.Has(ir.AllowReciprocal)) {
			return c.flagged(ir.FMul, in.Flags, args[0], c.ConstFloat(in.Type, inverse))
		}
	case ir.Fabs:
		if op := c.Op(args[0]); op == ir.FNeg || op == ir.CopySign {
			return c.op(ir.Fabs, c.Arg(args[0], 0))
		}
	case ir.CopySign:
		if c.signIsClear(args[1], longestSign) {
			return c.flagged(ir.Fabs, in.Flags, args[0])
		}
	case ir.FMA, ir.FMulAdd:
		if c.is(args[1], ir.FloatBits(t, 1)) {
			return c.flagged(ir.FAdd, in.Flags, args[0], args[2])
		}
	case ir.MinNum, ir.MinimumNum:
		return c.fractOfNumber(v)
	}
	return 0
}

const longestSign = 3

// signIsClear reports whether the sign bit of a float is certainly zero, even if it is a NaN.
func (c *combiner) signIsClear(v ir.Value, depth int) bool {
	switch c.Op(v) {
	case ir.Fabs, ir.UIToFP:
		return true
	case ir.Select:
		return depth > 0 && c.signIsClear(c.Arg(v, 1), depth-1) && c.signIsClear(c.Arg(v, 2), depth-1)
	}
	raw, constant := c.SplatBits(v)
	return constant && raw>>(c.Type(v).Elem().Bits()-1) == 0
}

// denormalTest answers, for a function that says that it keeps denormals, the question by which ROCm's libraries learn
// whether they are flushed: is the least float zero, once it has been made canonical?
func (c *combiner) denormalTest(v ir.Value) ir.Value {
	const positiveZero = 1 << 6
	x := c.Arg(v, 0)
	if c.Op(x) != ir.Canonicalize || c.Type(x) != ir.Float || !c.is(c.Arg(x, 0), 1) || !c.is(c.Arg(v, 1), positiveZero) {
		return 0
	}
	if mode, _ := c.Attrs.Fn.Text("denormal-fp-math-f32"); mode != "ieee" && mode != "ieee,ieee" {
		return 0
	}
	return c.Bool(false)
}
