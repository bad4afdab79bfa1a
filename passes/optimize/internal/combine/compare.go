package combine

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/fold"
)

func (c *combiner) comparison(v ir.Value) ir.Value {
	p, x, y := c.Inst(v).Pred(), c.Arg(v, 0), c.Arg(v, 1)
	width, equality := c.width(x), p.IsEquality()
	n, constant := c.SplatBits(y)
	if extension := c.Op(x); extension == ir.ZExt || extension == ir.SExt {
		source := c.Arg(x, 0)
		narrow, fits := p, n == uint64(ir.SignExtend(n, c.width(source)))&fold.Ones(width)
		if extension == ir.ZExt {
			narrow, fits = p.Unsigned(), n <= fold.Ones(c.width(source))
		}
		worthwhile := c.width(source) >= 32 || c.width(source) == 1 && equality
		switch {
		case !worthwhile:
		case constant && fits:
			return c.compare(narrow, source, c.ConstInt(c.Type(source), n))
		case c.Op(y) == extension && c.Type(c.Arg(y, 0)) == c.Type(source):
			return c.compare(narrow, source, c.Arg(y, 0))
		}
	}
	if width > 32 && (c.known(x).Max()|c.known(y).Max())>>32 == 0 {
		t := c.Type(x).WithElem(ir.I32)
		return c.compare(p.Unsigned(), c.emit(ir.Trunc, t, x), c.emit(ir.Trunc, t, y))
	}
	if !constant {
		return 0
	}
	switch op := c.Op(x); {
	case width == 1 && equality:
		return c.withConst(ir.Xor, x, n^truth(p == ir.IntEQ))
	case op == ir.Select && c.IsConst(c.Arg(x, 1)) && c.IsConst(c.Arg(x, 2)):
		return c.emit(ir.Select, c.Type(v), c.Arg(x, 0), c.compare(p, c.Arg(x, 1), y), c.compare(p, c.Arg(x, 2), y))
	case op == ir.SExt && c.width(c.Arg(x, 0)) == 1:
		t, ifSet, ifClear := c.Type(v), fold.Compare(p, fold.Ones(width), n, width), fold.Compare(p, 0, n, width)
		return c.emit(ir.Select, t, c.Arg(x, 0), c.ConstInt(t, truth(ifSet)), c.ConstInt(t, truth(ifClear)))
	case op == ir.Add && c.Op(c.Arg(x, 1)) == ir.ConstInt && c.oneUse(x) && width <= 32 &&
		(equality || p.IsSigned() && c.Inst(x).Flags.Has(ir.NSW)):
		added, _ := c.SignedValue(c.Arg(x, 1))
		if rest := ir.SignExtend(n, width) - added; equality || rest == ir.SignExtend(uint64(rest), width) {
			return c.compare(p, c.Arg(x, 0), c.ConstSigned(c.Type(x), rest))
		}
	case equality && n == 0 && (op == ir.Sub || op == ir.Xor) && c.oneUse(x):
		return c.compare(p, c.Arg(x, 0), c.Arg(x, 1))
	case equality && n == 0 && op == ir.SRem && c.oneUse(x):
		if dividend, divisor, ok := c.byConst(x, op); ok && bits.OnesCount64(divisor) == 1 {
			return c.compare(p, c.withConst(ir.And, dividend, divisor-1), y)
		}
	case p == ir.IntUGT && n == 0:
		return c.compare(ir.IntNE, x, y)
	case p == ir.IntULE || p == ir.IntSLE: // were n the greatest, the outcome would be certain
		return c.compare(p.Swapped().Inverse(), x, c.ConstInt(c.Type(y), n+1))
	case p == ir.IntUGE || p == ir.IntSGE:
		return c.compare(p.Swapped().Inverse(), x, c.ConstInt(c.Type(y), n-1))
	}
	return 0
}

// conjunction joins two tests of one value's bits, and drops a test that the other condition implies.
func (c *combiner) conjunction(x, y ir.Value) ir.Value {
	const deepest = 2
	switch {
	case c.Type(x) != ir.I1:
		return 0
	case c.implies(x, y, deepest):
		return x
	case c.implies(y, x, deepest):
		return y
	}
	source, mask := c.clearBits(x)
	if same, more := c.clearBits(y); source != 0 && same == source {
		return c.compare(ir.IntEQ, c.withConst(ir.And, source, mask|more), c.Zero(c.Type(source)))
	}
	return 0
}

// clearBits returns the bits of a value that a condition asks to be zero, or 0.
func (c *combiner) clearBits(cond ir.Value) (source ir.Value, mask uint64) {
	if c.Op(cond) != ir.ICmp || c.Inst(cond).Pred() != ir.IntEQ || !c.oneUse(cond) || !c.is(c.Arg(cond, 1), 0) ||
		c.width(c.Arg(cond, 0)) == 0 {
		return 0, 0
	}
	f := c.fieldOf(c.Arg(cond, 0), longestField)
	return f.source, shifted(f.mask, -f.shift)
}

// implies knows that a bound is positive if an index, which is not negative, lies below it.
func (c *combiner) implies(cond, positive ir.Value, depth int) bool {
	if c.Op(positive) != ir.ICmp || c.Inst(positive).Pred() != ir.IntSGT || !c.is(c.Arg(positive, 1), 0) {
		return false
	}
	if c.Op(cond) == ir.And && depth > 0 {
		return c.implies(c.Arg(cond, 0), positive, depth-1) || c.implies(c.Arg(cond, 1), positive, depth-1)
	}
	return c.Op(cond) == ir.ICmp && c.Inst(cond).Pred() == ir.IntSLT && c.Arg(cond, 1) == c.Arg(positive, 0) &&
		c.nonNegative(c.Arg(cond, 0))
}

func (c *combiner) selection(v ir.Value) ir.Value {
	t, cond, x, y := c.Type(v), c.Arg(v, 0), c.Arg(v, 1), c.Arg(v, 2)
	if phi := c.chosenByBranch(v); phi != 0 {
		return phi
	}
	sameShape := c.width(v) > 0 && c.Type(cond) == t.WithElem(ir.I1)
	switch {
	case c.negated(cond) != 0:
		c.SetArgs(v, c.negated(cond), y, x)
		c.DropMetadata(v, "prof")
		return v
	case c.Op(x) == ir.Select && c.Arg(x, 0) == cond:
		c.SetArg(v, 1, c.Arg(x, 1))
		return v
	case c.Op(y) == ir.Select && c.Arg(y, 0) == cond:
		c.SetArg(v, 2, c.Arg(y, 2))
		return v
	case sameShape && c.is(x, 1) && c.is(y, 0):
		return c.resize(ir.ZExt, cond, t)
	case sameShape && c.is(x, 0) && c.is(y, 1):
		return c.resize(ir.ZExt, c.withConst(ir.Xor, cond, 1), t)
	case sameShape && c.Op(cond) == ir.ICmp:
		if bit := c.shortenField(v); bit != 0 {
			return bit
		}
		return c.extremum(cond, x, y)
	case t.Elem().IsFloat():
		return c.fractSelect(v)
	}
	return 0
}

// extremum recognises min, max and abs.
func (c *combiner) extremum(cond, x, y ir.Value) ir.Value {
	p, a, b := c.Inst(cond).Pred(), c.Arg(cond, 0), c.Arg(cond, 1)
	if p.IsEquality() {
		return 0
	}
	if y == a {
		p, x, y = p.Inverse(), y, x
	}
	if x != a {
		return 0
	}
	greater := p.Unsigned() == ir.IntUGT || p.Unsigned() == ir.IntUGE
	if c.Op(y) == ir.Sub && c.is(c.Arg(y, 0), 0) && c.Arg(y, 1) == a && p.IsSigned() && greater &&
		(c.is(b, 0) || p == ir.IntSGT && c.is(b, ^uint64(0))) {
		return c.op(ir.Abs, a, c.Bool(false))
	}
	if y != b {
		return 0
	}
	for _, op := range [...]ir.Op{ir.SMin, ir.SMax, ir.UMin, ir.UMax} {
		if keeps := fold.KeepsFirst(op); keeps == p || keeps.Swapped().Inverse() == p {
			return c.op(op, a, b)
		}
	}
	return 0
}
