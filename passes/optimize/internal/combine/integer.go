package combine

import (
	"cmp"
	"math/bits"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/fold"
)

func (c *combiner) integer(v ir.Value) ir.Value {
	in, x, y := *c.Inst(v), c.Arg(v, 0), c.Arg(v, 1)
	width := c.width(v)
	if n, constant := c.SplatBits(y); constant {
		if better := c.integerByConst(&in, x, n); better != 0 {
			return better
		}
		if better := c.shortenField(v); better != 0 {
			return better
		}
	}
	disjoint := c.known(x).Max()&c.known(y).Max() == 0
	if disjoint && (in.Op == ir.Or || in.Op == ir.Add) {
		if both := c.joinFields(in.Op, x, y); both != 0 {
			return both
		}
	}
	if narrow := c.narrowArithmetic(&in, x, y); narrow != 0 {
		return narrow
	}
	switch in.Op {
	case ir.SDiv:
		if c.nonNegative(x) && c.nonNegative(y) {
			return c.flagged(ir.UDiv, in.Flags, x, y)
		}
	case ir.SRem:
		if c.nonNegative(x) && c.nonNegative(y) {
			return c.op(ir.URem, x, y)
		}
	case ir.AShr:
		if c.nonNegative(x) {
			return c.flagged(ir.LShr, in.Flags, x, y)
		}
	case ir.UDiv, ir.URem:
		if c.Op(y) == ir.Shl && c.is(c.Arg(y, 0), 1) {
			if in.Op == ir.UDiv {
				return c.op(ir.LShr, x, c.Arg(y, 1))
			}
			return c.op(ir.And, x, c.withConst(ir.Add, y, fold.Ones(width)))
		}
		if narrow := in.Type.WithElem(ir.I32); width > 32 && (c.known(x).Max()|c.known(y).Max())>>32 == 0 {
			return c.emit(ir.ZExt, in.Type, c.op(in.Op, c.emit(ir.Trunc, narrow, x), c.emit(ir.Trunc, narrow, y)))
		}
	case ir.Add, ir.Sub:
		if c.Op(y) == ir.Sub && c.is(c.Arg(y, 0), 0) {
			return c.op(other(in.Op, ir.Add, ir.Sub), x, c.Arg(y, 1))
		}
		if in.Op == ir.Add {
			c.Inst(v).Flags |= when(disjoint, ir.NUW|ir.NSW)
			return c.sum(v, x, y)
		}
		return c.distance(x, y)
	case ir.And:
		if both := c.conjunction(x, y); both != 0 {
			return both
		}
	case ir.Xor:
		if disjoint && width > 1 {
			return c.flagged(ir.Or, ir.Disjoint, x, y)
		}
	case ir.Or:
		if idiom := cmp.Or(c.funnel(x, y), c.funnel(y, x), c.blend(x, y), c.blend(y, x)); idiom != 0 {
			return idiom
		}
		if disjoint {
			if whole := cmp.Or(c.joinLoads(x, y), c.joinLoads(y, x)); whole != 0 {
				return whole
			}
		}
		if disjoint && !in.Flags.Has(ir.Disjoint) {
			c.Inst(v).Flags |= ir.Disjoint
		}
	}
	if op := c.Op(x); in.Op.Is(ir.OpBitwise) && (op == ir.ZExt || op == ir.SExt) && c.Op(y) == op &&
		c.Type(c.Arg(x, 0)) == c.Type(c.Arg(y, 0)) && (c.oneUse(x) || c.oneUse(y)) {
		return c.emit(op, in.Type, c.op(in.Op, c.Arg(x, 0), c.Arg(y, 0)))
	}
	return 0
}

// sum moves a constant to the outside of a sum, where it can join others or an address's offset.
func (c *combiner) sum(v, x, y ir.Value) ir.Value {
	if x == y && c.width(v) > 1 {
		return c.flagged(ir.Shl, c.Inst(v).Flags, x, c.ConstInt(c.Type(x), 1))
	}
	for range 2 {
		if inner, n, ok := c.byConst(x, ir.Add); ok && c.oneUse(x) && !c.IsConst(y) {
			flags := c.Inst(v).Flags & c.Inst(x).Flags
			if !flags.Has(ir.NUW) || !c.nonNegative(c.Arg(x, 1)) || !c.nonNegative(inner) && !c.nonNegative(y) {
				flags &^= ir.NSW
			}
			if flags != 0 || c.Inst(v).Flags == 0 {
				return c.flagged(ir.Add, flags, c.flagged(ir.Add, flags, inner, y), c.ConstInt(c.Type(x), n))
			}
		}
		// The lanes of a tile have one index with several constants, and so will share the sum without them.
		if inner, n, ok := c.byConst(x, ir.Or); ok && c.Inst(x).Flags.Has(ir.Disjoint) && !c.oneUse(inner) &&
			!c.IsConst(y) && c.nonNegative(x) {
			flags := c.Inst(v).Flags
			return c.flagged(ir.Add, flags, c.flagged(ir.Add, flags, inner, y), c.ConstInt(c.Type(x), n))
		}
		x, y = y, x
	}
	return 0
}

// blend recognises (a & mask) | (b & ~mask) where each lane of the mask is all ones or all zeros.
func (c *combiner) blend(chosen, other ir.Value) ir.Value {
	for i := 0; i < 4 && c.Op(chosen) == ir.And && c.Op(other) == ir.And; i++ {
		mask, complement := c.Arg(chosen, i%2), c.Arg(other, i/2)
		if c.Op(mask) == ir.SExt && c.width(c.Arg(mask, 0)) == 1 && c.negated(complement) == mask {
			return c.emit(ir.Select, c.Type(mask), c.Arg(mask, 0), c.Arg(chosen, 1-i%2), c.Arg(other, 1-i/2))
		}
	}
	return 0
}

// funnel recognises a << n | b >> (width - n).
func (c *combiner) funnel(left, right ir.Value) ir.Value {
	high, up, isLeft := c.byConst(left, ir.Shl)
	low, down, isRight := c.byConst(right, ir.LShr)
	width := uint64(c.width(left))
	if high == 0 || low == 0 || width != 32 && (width != 64 || high != low) {
		return 0
	}
	// Where a variable amount is out of range the shift is poison, and any result will do.
	complements := func(n, rest ir.Value) bool {
		if inner, mask, masked := c.byConst(rest, ir.And); masked && mask == width-1 && high == low {
			if rest = inner; c.Op(n) == ir.And && c.is(c.Arg(n, 1), mask) {
				n = c.Arg(n, 0)
			}
			return c.Op(rest) == ir.Sub && c.Arg(rest, 1) == n &&
				(c.is(c.Arg(rest, 0), 0) || c.is(c.Arg(rest, 0), width))
		}
		return c.Op(rest) == ir.Sub && c.Arg(rest, 1) == n && c.is(c.Arg(rest, 0), width)
	}
	switch {
	case isLeft && isRight && up < width && up+down == width, complements(c.Arg(left, 1), c.Arg(right, 1)):
		return c.op(ir.Fshl, high, low, c.Arg(left, 1))
	case complements(c.Arg(right, 1), c.Arg(left, 1)):
		return c.op(ir.Fshr, high, low, c.Arg(right, 1))
	}
	return 0
}

func (c *combiner) integerByConst(in *ir.Inst, x ir.Value, n uint64) ir.Value {
	t, width := in.Type, in.Type.Elem().Bits()
	power, shift := bits.OnesCount64(n) == 1, uint64(bits.TrailingZeros64(n))
	switch inner, m, nested := c.byConst(x, in.Op); {
	case c.Op(x) == ir.Select && c.oneUse(x) && c.IsConst(c.Arg(x, 1)) && c.IsConst(c.Arg(x, 2)) &&
		!in.Op.Is(ir.OpDivides):
		return c.emit(ir.Select, t, c.Arg(x, 0), c.withConst(in.Op, c.Arg(x, 1), n), c.withConst(in.Op, c.Arg(x, 2), n))
	case in.Op == ir.Sub:
		return c.flagged(ir.Add, when(n != 1<<(width-1), in.Flags&ir.NSW), x, c.ConstInt(t, -n))
	case in.Op == ir.Mul && power:
		return c.flagged(ir.Shl, in.Flags&^when(int(shift) == width-1, ir.NSW), x, c.ConstInt(t, shift))
	case in.Op == ir.Mul && n == fold.Ones(width):
		return c.op(ir.Sub, c.Zero(t), x)
	case in.Op == ir.UDiv && power:
		return c.withConst(ir.LShr, x, shift)
	case in.Op == ir.SRem && power && c.withoutMultiple(x, n) != 0:
		return c.withConst(ir.SRem, c.withoutMultiple(x, n), n)
	case in.Op == ir.URem && power:
		return c.withConst(ir.And, x, n-1)
	case in.Op.Is(ir.OpShifts):
		return c.shift(in, x, n)
	case in.Op == ir.Add && (nested ||
		c.Op(x) == ir.Or && c.Inst(x).Flags.Has(ir.Disjoint) && c.Op(c.Arg(x, 1)) == ir.ConstInt):
		flags := in.Flags & c.Inst(x).Flags
		if !nested {
			inner, m, flags = c.Arg(x, 0), c.Inst(c.Arg(x, 1)).Aux, in.Flags
		}
		if (m^n)>>(width-1)&1 == 0 && (m^(m+n))>>(width-1)&1 != 0 {
			flags &^= ir.NSW
		}
		return c.flagged(ir.Add, flags, inner, c.ConstInt(t, m+n))
	case nested && in.Op.Effects()&ir.Commutes != 0:
		both, _ := fold.Int(in.Op, width, m, n, 0)
		return c.withConst(in.Op, inner, both)
	case in.Op == ir.Add && c.Op(x) == ir.Sub && c.IsConst(c.Arg(x, 0)):
		return c.op(ir.Sub, c.withConst(ir.Add, c.Arg(x, 0), n), c.Arg(x, 1))
	case in.Op == ir.Mul:
		return c.distribute(in, x, n)
	case in.Op == ir.Xor && width == 1 && (c.Op(x) == ir.ICmp || c.Op(x) == ir.FCmp) && c.oneUse(x):
		inverse := c.Clone(&c.Body, x, c.Args(x)...)
		c.Inst(inverse).SetPred(c.Inst(x).Pred().Inverse())
		return c.settle(inverse)
	case in.Op == ir.And:
		return c.mask(x, n)
	}
	return 0
}

// withoutMultiple returns y if x is y with a multiple of a power of two added that changes no sign, and else 0.
func (c *combiner) withoutMultiple(x ir.Value, power uint64) ir.Value {
	if op := c.Op(x); op == ir.Add || op == ir.Or {
		y, n, ok := c.byConst(x, op)
		if ok && n%power == 0 && c.nonNegative(c.Arg(x, 1)) && c.known(y).Max()&n == 0 {
			return y
		}
	}
	return 0
}

// distribute turns (x + a) * n into x * n + a * n, which copies of an unrolled loop can share.
func (c *combiner) distribute(in *ir.Inst, x ir.Value, n uint64) ir.Value {
	inner, a, ok := c.byConst(x, ir.Add)
	if !ok || !c.oneUse(x) {
		return 0
	}
	flags := in.Flags & c.Inst(x).Flags
	if !flags.Has(ir.NUW) || !c.nonNegative(x) || n>>(c.width(x)-1) != 0 {
		flags &^= ir.NSW
	}
	if flags == 0 && in.Flags != 0 {
		return 0
	}
	scaled, _ := fold.Int(in.Op, c.width(x), a, n, 0)
	return c.flagged(ir.Add, flags, c.flagged(in.Op, flags, inner, c.ConstInt(in.Type, n)), c.ConstInt(in.Type, scaled))
}

// mask drops from under an and whatever cannot reach its result.
func (c *combiner) mask(x ir.Value, n uint64) ir.Value {
	t, width := c.Type(x), c.width(x)
	switch op := c.Op(x); op {
	case ir.Or, ir.Xor, ir.Add:
		matters := n
		if op == ir.Add {
			matters = fold.Ones(bits.Len64(n))
		}
		for i := range 2 {
			if c.known(c.Arg(x, i)).Max()&matters == 0 {
				return c.withConst(ir.And, c.Arg(x, 1-i), n)
			}
		}
	case ir.ZExt, ir.SExt:
		if source := c.Arg(x, 0); c.width(source) >= 32 && (op == ir.ZExt || n <= fold.Ones(c.width(source))) &&
			c.oneUse(x) {
			return c.emit(ir.ZExt, t, c.withConst(ir.And, source, n))
		}
	case ir.AShr:
		if source, by, ok := c.byConst(x, op); ok && by < uint64(width) && n <= fold.Ones(width)>>by && c.oneUse(x) {
			return c.withConst(ir.And, c.withConst(ir.LShr, source, by), n)
		}
	}
	return 0
}

func (c *combiner) shift(in *ir.Inst, x ir.Value, n uint64) ir.Value {
	width := c.width(x)
	if n >= uint64(width) {
		return 0
	}
	if inner, m, ok := c.byConst(x, in.Op); ok && m < uint64(width) && m+n < uint64(width) {
		return c.flagged(in.Op, in.Flags&c.Inst(x).Flags, inner, c.ConstInt(in.Type, m+n))
	}
	if in.Op == ir.Shl {
		if inner, m, ok := c.byConst(x, ir.LShr); ok && m == n {
			return c.withConst(ir.And, inner, fold.Ones(width)<<n)
		}
		return c.distribute(in, x, n)
	}
	if inner, m, ok := c.byConst(x, ir.Shl); ok && m == n {
		if in.Op == ir.LShr {
			return c.withConst(ir.And, inner, fold.Ones(width)>>n)
		}
		if c.Inst(x).Flags.Has(ir.NSW) || c.known(inner).Max() <= fold.Ones(width-1)>>n {
			return inner
		}
	}
	if in.Op == ir.LShr && n == uint64(width-8) && c.bitsCounted(x) != 0 {
		return c.op(ir.Ctpop, c.bitsCounted(x))
	}
	if c.Op(x) == ir.Or && in.Op == ir.LShr {
		for i := range 2 {
			if c.known(c.Arg(x, i)).Max()>>n == 0 {
				return c.withConst(ir.LShr, c.Arg(x, 1-i), n)
			}
		}
	}
	if c.Op(x) == ir.ZExt && in.Op == ir.LShr && c.oneUse(x) && c.width(c.Arg(x, 0)) >= 32 && n < 32 {
		return c.emit(ir.ZExt, in.Type, c.withConst(ir.LShr, c.Arg(x, 0), n))
	}
	return 0
}

func when(holds bool, flags ir.Flags) ir.Flags {
	if holds {
		return flags
	}
	return 0
}

// other returns the one of two operations that op is not.
func other(op, a, b ir.Op) ir.Op {
	if op == a {
		return b
	}
	return a
}
