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
	case ir.FMA, ir.FMulAdd:
		if c.is(args[1], ir.FloatBits(t, 1)) {
			return c.flagged(ir.FAdd, in.Flags, args[0], args[2])
		}
	case ir.MinNum, ir.MinimumNum:
		return c.fractOfNumber(v)
	}
	return 0
}
