package combine

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/fold"
)

func (c *combiner) cast(v ir.Value) ir.Value {
	op, t, x := c.Op(v), c.Type(v), c.Arg(v, 0)
	inner := c.Op(x)
	isExtension := inner == ir.ZExt || inner == ir.SExt
	switch {
	case op == ir.IntToPtr && t == ir.Ptr(ir.FlatSpace) && inner == ir.PtrToInt && c.Type(x) == ir.I64 &&
		c.Type(c.Arg(x, 0)) == ir.Ptr(ir.GlobalSpace) && c.Types.Bits(t) == 64:
		return c.emit(ir.AddrSpaceCast, t, c.Arg(x, 0))
	case op == ir.SExt && c.nonNegative(x):
		return c.emit(ir.ZExt, t, x)
	case op == ir.SIToFP && isExtension && c.width(c.Arg(x, 0)) >= 32:
		if inner == ir.ZExt {
			op = ir.UIToFP
		}
		return c.emit(op, t, c.Arg(x, 0))
	case op == ir.UIToFP && inner == ir.ZExt && c.width(c.Arg(x, 0)) >= 32,
		op == inner && (op == ir.BitCast || op == ir.Trunc || op == ir.FPExt || isExtension):
		return c.emit(op, t, c.Arg(x, 0))
	case op == ir.SExt && inner == ir.ZExt, op == ir.Trunc && isExtension:
		return c.resize(inner, c.Arg(x, 0), t)
	case op == ir.ZExt && inner == ir.Trunc && c.width(v) > 0 && c.width(v) <= 32 && c.width(x) > 1:
		return c.withConst(ir.And, c.resize(ir.ZExt, c.Arg(x, 0), t), fold.Ones(c.width(x)))
	case op == ir.Trunc && c.width(v) >= 32 && c.narrows(x, c.width(v)):
		return c.narrow(x, t)
	case op == ir.BitCast && inner == ir.Select && t.Lanes() == c.Type(x).Lanes() && c.isCastFrom(c.Arg(x, 1), t) &&
		c.isCastFrom(c.Arg(x, 2), t):
		return c.emit(ir.Select, t, c.Arg(x, 0), c.emit(op, t, c.Arg(x, 1)), c.emit(op, t, c.Arg(x, 2)))
	case op == ir.ZExt && c.nonNegative(x):
		c.Inst(v).Flags |= ir.NNeg
	}
	return 0
}

// narrows reports whether the low bits of v are better computed in a narrower type.
func (c *combiner) narrows(v ir.Value, width int) bool {
	isNarrow := func(operand int) bool {
		op := c.Op(c.Arg(v, operand))
		return op.IsConst() || op == ir.ZExt || op == ir.SExt
	}
	switch op := c.Op(v); {
	case op == ir.Shl:
		n, constant := c.SplatBits(c.Arg(v, 1))
		return constant && n < uint64(width) && c.oneUse(v)
	case op == ir.Add || op == ir.Sub || op == ir.Mul || op.Is(ir.OpBitwise):
		return c.oneUse(v)
	case op == ir.Select:
		return c.oneUse(v) && isNarrow(1) && isNarrow(2)
	}
	return false
}

func (c *combiner) narrow(v ir.Value, t ir.Type) ir.Value {
	low := func(i int) ir.Value { return c.emit(ir.Trunc, t, c.Arg(v, i)) }
	if c.Op(v) == ir.Select {
		return c.emit(ir.Select, t, c.Arg(v, 0), low(1), low(2))
	}
	return c.op(c.Op(v), low(0), low(1))
}

func (c *combiner) isCastFrom(v ir.Value, t ir.Type) bool {
	return c.Op(v) == ir.BitCast && c.Type(c.Arg(v, 0)) == t
}

// narrowArithmetic does in 32 bits what fits them, if that takes no more extensions. A lane has no wider unit.
func (c *combiner) narrowArithmetic(in *ir.Inst, x, y ir.Value) ir.Value {
	isNarrow := func(v ir.Value) bool { return c.Op(v) == ir.ConstInt || c.Op(v) == ir.ZExt }
	if in.Type != ir.I64 || in.Op != ir.Add && in.Op != ir.Mul && in.Op != ir.Shl || !isNarrow(x) || !isNarrow(y) {
		return 0
	}
	if in.Op == ir.Shl && c.Op(x) == ir.ZExt && c.Op(c.Arg(x, 0)) == ir.Load && c.width(c.Arg(x, 0)) < 32 {
		return 0 // it may be a piece for joinLoads
	}
	a, b := c.known(x).Max(), c.known(y).Max()
	if most, _ := fold.Int(in.Op, 64, a, b, 0); (a|b|most)>>31 != 0 || in.Op == ir.Shl && b > 31 {
		return 0
	}
	return c.emit(ir.ZExt, ir.I64, c.op(in.Op, c.emit(ir.Trunc, ir.I32, x), c.emit(ir.Trunc, ir.I32, y)))
}
