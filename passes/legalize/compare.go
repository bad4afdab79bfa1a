package legalize

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/fold"
)

// compare builds a comparison of i32s or i64s.
func (l *integers) compare(p ir.Pred, x, y value) value {
	f := l.f
	if x, y = l.defined(x), l.defined(y); f.Op(x).IsConst() {
		p, x, y = p.Swapped(), y, x
	}
	if a, b, ok := l.both(x, y); ok || x == y {
		return f.Bool(fold.Compare(p, a, b, f.Type(x).Bits()))
	}
	c, constant := l.number(y)
	if f.Type(x) == ir.I64 {
		if narrow := l.narrowCompare(p, x, y); narrow != 0 {
			return narrow
		}
	} else if constant {
		if folded := l.compareConstant(p, x, c); folded != 0 {
			return folded
		}
	}
	return l.emit(ir.ICmp, ir.I1, uint64(p), 0, x, y)
}

func (l *integers) compareConstant(p ir.Pred, x value, c uint64) value {
	f, most := l.f, uint64(l.maybe(x))
	switch {
	case !p.IsEquality() && (!p.IsSigned() || most < 1<<31) && fold.Compare(p, 0, c, 32) == fold.Compare(p, most, c, 32),
		p.IsEquality() && c&^most != 0:
		return f.Bool(fold.Compare(p, 0, c, 32))
	case (f.Op(x) == ir.ZExt || f.Op(x) == ir.SExt) && f.Type(f.Arg(x, 0)) == ir.I1:
		set := uint64(1)
		if f.Op(x) == ir.SExt {
			set = 1<<32 - 1
		}
		return l.choose(f.Arg(x, 0), f.Bool(fold.Compare(p, set, c, 32)), f.Bool(fold.Compare(p, 0, c, 32)))
	case f.Op(x) == ir.Select:
		if a, b, ok := l.both(f.Arg(x, 1), f.Arg(x, 2)); ok {
			return l.choose(f.Arg(x, 0), f.Bool(fold.Compare(p, a, c, 32)), f.Bool(fold.Compare(p, b, c, 32)))
		}
	}
	return 0
}

// narrowCompare compares i64s by one of their halves, where that is enough.
func (l *integers) narrowCompare(p ir.Pred, x, y value) value {
	a, xFits := l.zeroExtended(x)
	if b, yFits := l.zeroExtended(y); xFits && yFits {
		return l.compare(p.Unsigned(), a, b)
	}
	a, xFits = l.signExtended(x)
	if b, yFits := l.signExtended(y); xFits && yFits {
		return l.compare(p, a, b)
	}
	c, constant := l.number(y)
	switch u := p.Unsigned(); {
	case l.f.Op(y) == ir.Join && p.IsEquality() && l.lo(x) == l.lo(y):
		return l.compare(p, l.hi(x), l.hi(y))
	case constant && uint32(c) == 0 && (u == ir.IntULT || u == ir.IntUGE),
		constant && uint32(c) == 1<<32-1 && (u == ir.IntUGT || u == ir.IntULE),
		constant && uint32(c) == 0 && l.f.Op(x) == ir.Join && l.is(l.lo(x), 0):
		return l.compare(p, l.hi(x), l.hi(y))
	}
	return 0
}

// logic builds a bitwise operation on i1s that constants alone do not settle.
func (l *integers) logic(op ir.Op, x, y value) value {
	f := l.f
	if in := f.Inst(x); op == ir.Xor && l.is(y, 1) && (in.Op == ir.ICmp || in.Op == ir.FCmp) && in.Block == l.block {
		return l.emit(in.Op, ir.I1, uint64(in.Pred().Inverse()), in.Flags, f.Args(x)...)
	}
	if op == ir.Xor && l.is(y, 1) && f.Op(x) == ir.AMDClass {
		if mask, ok := l.number(f.Arg(x, 1)); ok {
			return l.pure(ir.AMDClass, ir.I1, f.Arg(x, 0), l.i32(^uint32(mask)&classAll))
		}
	}
	return l.pure(op, ir.I1, x, y)
}

// choose builds a select of parts of any type.
func (l *integers) choose(cond, x, y value) value {
	f, t := l.f, l.f.Type(x)
	switch {
	case x == y, l.is(cond, 1), l.isUndef(y), l.isUndef(cond):
		return x
	case l.is(cond, 0), l.isUndef(x):
		return y
	}
	if inner, _, ok := l.withConstant(cond, ir.Xor); ok {
		cond, x, y = inner, y, x
	}
	switch {
	case t == ir.I1 && l.is(x, 1):
		return l.or(cond, y)
	case t == ir.I1 && l.is(y, 1):
		return l.or(l.not(cond), x)
	case t == ir.I1:
		return l.or(l.and(cond, x), l.andNot(y, cond))
	case t.Bits() == 64:
		return l.cast(t, l.pair(l.choose(cond, l.lo(x), l.lo(y)), l.choose(cond, l.hi(x), l.hi(y))))
	case t == ir.I32 && l.complements(x, y) && l.testedSign(cond) != 0:
		if f.Inst(cond).Pred() == ir.IntSGT {
			y = x
		}
		return l.xor(l.ashrBy(l.testedSign(cond), 31), y)
	case t == ir.I32 && l.is(y, 0) && l.is(x, 1):
		if bit := l.testedBit(cond); bit != 0 {
			return bit
		}
		return l.pure(ir.ZExt, ir.I32, cond)
	case t == ir.I32 && l.is(y, 0) && l.is(x, 1<<32-1):
		if bit := l.testedBit(cond); bit != 0 {
			return l.signedField(l.onlyBits(bit, 1), 0, 1)
		}
		return l.pure(ir.SExt, ir.I32, cond)
	case f.Op(x) == ir.Select && f.Arg(x, 0) == cond:
		return l.choose(cond, f.Arg(x, 1), y)
	case f.Op(x) == ir.Select && l.opposite(f.Arg(x, 0), cond):
		return l.choose(cond, f.Arg(x, 2), y)
	case f.Op(y) == ir.Select && f.Arg(y, 0) == cond:
		return l.choose(cond, x, f.Arg(y, 2))
	}
	return l.pure(ir.Select, t, cond, x, y)
}

func (l *integers) complements(x, y value) bool {
	a, b, constant := l.both(x, y)
	return constant && uint32(a^b) == 1<<32-1
}

// testedSign returns the i32 that a condition says is less than zero, or greater than -1.
func (l *integers) testedSign(cond value) value {
	x, c, ok := l.withConstant(cond, ir.ICmp)
	p := l.f.Inst(cond).Pred()
	ofSign := p == ir.IntSLT && c == 0 || p == ir.IntSGT && uint32(c) == 1<<32-1
	if !ok || !ofSign || l.f.Type(x) != ir.I32 {
		return 0
	}
	return x
}

// testedBit returns the 0 or 1 that a condition says is not zero, if there is one.
func (l *integers) testedBit(cond value) value {
	bit, c, ok := l.withConstant(cond, ir.ICmp)
	if !ok || c != 0 || l.f.Inst(cond).Pred() != ir.IntNE || l.f.Type(bit) != ir.I32 || l.maybe(bit) > 1 {
		return 0
	}
	return bit
}

// opposite reports whether one comparison holds exactly when another fails.
func (l *integers) opposite(a, b value) bool {
	first, second := l.f.Inst(a), l.f.Inst(b)
	return first.Op == second.Op && (first.Op == ir.ICmp || first.Op == ir.FCmp) &&
		first.Pred() == second.Pred().Inverse() && slices.Equal(l.f.Args(a), l.f.Args(b))
}

// andNot keeps the comparison that cond is, since it is wanted both ways.
func (l *integers) andNot(x, cond value) value {
	if l.f.Op(x).IsConst() {
		return l.and(x, l.not(cond))
	}
	return l.and(x, l.pure(ir.Xor, ir.I1, cond, l.f.Bool(true)))
}

// fromBool turns an i1 into 0 or 1, or into 0 or -1.
func (l *integers) fromBool(x value, signed bool) value {
	if signed {
		return l.choose(x, l.int(-1), l.i32(0))
	}
	return l.choose(x, l.i32(1), l.i32(0))
}

// toBool returns the lowest bit of an i32.
func (l *integers) toBool(x value) value { return l.nonZero(l.mask(x, 1)) }

func (l *integers) nonZero(x value) value  { return l.compare(ir.IntNE, x, l.like(x, 0)) }
func (l *integers) negative(x value) value { return l.compare(ir.IntSLT, x, l.like(x, 0)) }

// constrainedCompare differs from fcmp only in the exceptions that it raises, and those are masked.
func (l *lanes) constrainedCompare(v value) (out []value) {
	name, p := l.old.MetadataOf(l.old.Arg(v, 2)).Text, ir.FloatOEQ
	for ; p.IsFloat() && p.String() != name; p++ {
	}
	if !p.IsFloat() || l.old.Type(l.old.Arg(v, 0)).Elem() == ir.FP128 {
		return l.unsupported()
	}
	y := l.get(l.old.Arg(v, 1))
	for i, x := range l.get(l.old.Arg(v, 0)) {
		out = append(out, l.compareFloats(p, l.atLeastFloat(x), l.atLeastFloat(y[i])))
	}
	return out
}
