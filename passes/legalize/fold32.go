package legalize

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/fold"
	"github.com/wavepipe/wavepipe/isa"
)

type integers struct{ builder }

// The functions here build i32 operations, simplified. Each hands an i64 on to fold64.go, and the
// bitwise ones an i1 to compare.go. A constant operand is always the second.

// ordered puts a constant second.
func (l *integers) ordered(x, y value) (value, value) {
	if l.f.Op(x).IsConst() {
		return y, x
	}
	return x, y
}

// both returns two constants' values.
func (l *integers) both(x, y value) (a, b uint64, ok bool) {
	a, okA := l.number(x)
	b, okB := l.number(y)
	return a, b, okA && okB
}

func (l *integers) add(x, y value) value { return l.addFlagged(x, y, 0) }

func (l *integers) addFlagged(x, y value, flags ir.Flags) value {
	x, y = l.ordered(x, y)
	t := l.f.Type(x)
	if l.isUndef(x) || l.isUndef(y) {
		return l.f.Undef(t)
	}
	if c, ok := l.number(y); ok {
		if a, ok := l.number(x); ok {
			return l.f.ConstInt(t, a+c)
		}
		if c == 0 {
			return x
		}
		if inner, a, ok := l.withConstant(x, ir.Add); ok {
			return l.addFlagged(inner, l.f.ConstInt(t, a+c), flags&l.f.Inst(x).Flags&ir.NUW)
		}
	}
	if t == ir.I64 {
		return l.add64(x, y, flags)
	}
	if uint64(l.maybe(x))+uint64(l.maybe(y)) < 1<<32 {
		flags |= ir.NUW
	}
	return l.emit(ir.Add, t, 0, flags, x, y)
}

func (l *integers) sub(x, y value) value {
	t := l.f.Type(x)
	if c, ok := l.number(y); ok {
		return l.add(x, l.f.ConstInt(t, -c))
	}
	if x == y {
		return l.f.Zero(t)
	}
	if l.f.Op(y) == ir.Sub && l.f.Arg(y, 0) == x {
		return l.f.Arg(y, 1)
	} else if l.f.Op(y) == ir.Sub && l.is(l.f.Arg(y, 0), 0) {
		return l.add(x, l.f.Arg(y, 1))
	}
	return l.pure(ir.Sub, t, x, y)
}

func (l *integers) neg(x value) value { return l.sub(l.like(x, 0), x) }

func (l *integers) mul(x, y value) value {
	x, y = l.ordered(l.defined(x), l.defined(y))
	if c, ok := l.number(y); ok {
		switch a, constant := l.number(x); {
		case constant || c == 0:
			return l.f.ConstInt(l.f.Type(x), a*c)
		case c&(c-1) == 0:
			return l.shlBy(x, bits.TrailingZeros64(c))
		case y == l.like(y, -1):
			return l.neg(x)
		}
	}
	if l.f.Type(x) == ir.I64 {
		return l.mul64(x, y)
	}
	marks := l.factorMarks(x, y)
	if wide := l.made(ir.MulWideU, ir.I64, x, y); wide != 0 && marks == 0 {
		return l.lo(wide)
	}
	return l.emit(ir.Mul, ir.I32, 0, marks, x, y)
}

func (l *integers) factorMarks(x, y value) ir.Flags {
	switch {
	case max(l.unsignedBits(x), l.unsignedBits(y)) <= 24:
		return ir.FactUnsigned24
	case max(l.signedBits(x), l.signedBits(y)) <= 24:
		return ir.FactSigned24
	}
	return 0
}

func (l *integers) mulHigh(x, y value, signed bool) value {
	if l.f.Type(x) == ir.I64 {
		return l.mulHigh64(x, y, signed)
	}
	x, y = l.ordered(x, y)
	a, b, constant := l.both(x, y)
	switch {
	case constant && signed:
		return l.folded(ir.MulHiS, ir.I32, a, b)
	case constant:
		return l.folded(ir.MulHiU, ir.I32, a, b)
	case signed:
		return l.emit(ir.MulHiS, ir.I32, 0, l.factorMarks(x, y), x, y)
	case l.unsignedBits(x)+l.unsignedBits(y) <= 32:
		return l.i32(0)
	}
	return l.emit(ir.MulHiU, ir.I32, 0, l.factorMarks(x, y)&ir.FactUnsigned24, x, y)
}

func (l *integers) and(x, y value) value { return l.bitwise(ir.And, x, y) }
func (l *integers) or(x, y value) value  { return l.bitwise(ir.Or, x, y) }
func (l *integers) xor(x, y value) value { return l.bitwise(ir.Xor, x, y) }
func (l *integers) not(x value) value    { return l.xor(x, l.like(x, -1)) }

func (l *integers) mask(x value, m uint32) value { return l.and(x, l.i32(m)) }

func (l *integers) bitwise(op ir.Op, x, y value) value {
	x, y = l.ordered(x, y)
	t := l.f.Type(x)
	if t == ir.I64 {
		return l.pair(l.bitwise(op, l.lo(x), l.lo(y)), l.bitwise(op, l.hi(x), l.hi(y)))
	}
	if l.isUndef(x) {
		x = l.f.Zero(t)
	}
	if l.isUndef(y) {
		y = l.f.Zero(t)
	}
	c, constant := l.number(y)
	ones := constant && y == l.like(y, -1)
	switch a, known := l.number(x); {
	case known && constant:
		return l.folded(op, t, a, c)
	case x == y && op == ir.Xor:
		return l.f.Zero(t)
	case x == y, constant && c == 0 && op != ir.And, ones && op == ir.And:
		return x
	case constant && c == 0, ones && op == ir.Or:
		return y
	}
	if inner, a, ok := l.withConstant(x, op); ok && constant {
		return l.bitwise(op, inner, l.folded(op, t, a, c))
	}
	if t == ir.I1 {
		return l.logic(op, x, y)
	}
	return l.bitwise32(op, x, y)
}

func (l *integers) bitwise32(op ir.Op, x, y value) value {
	c, constant := l.number(y)
	shared := l.maybe(x) & l.maybe(y)
	switch {
	case op != ir.And && shared == 0:
		return l.disjointOr(x, y)
	case op != ir.And:
	case shared == 0:
		return l.i32(0)
	case constant && shared == l.maybe(x):
		return x
	case constant:
		if inner, n, ok := l.withConstant(x, ir.AShr); ok && c>>(32-n) == 0 {
			return l.and(l.lshrBy(inner, int(n)), y)
		}
		if narrower := l.onlyBits(x, uint32(c)); narrower != x {
			return l.and(narrower, y)
		}
	}
	return l.pure(op, ir.I32, x, y)
}

// disjointOr joins values that share no bits, which may be the two halves of a funnel shift.
func (l *integers) disjointOr(x, y value) value {
	for range 2 {
		high, left, isLeft := l.withConstant(x, ir.Shl)
		if low, right, isRight := l.withConstant(y, ir.LShr); isLeft && isRight && left+right == 32 {
			return l.funnelRight(high, low, l.i32(uint32(right)))
		}
		x, y = y, x
	}
	return l.emit(ir.Or, ir.I32, 0, ir.Disjoint, x, y)
}

// onlyBits returns a simpler value that agrees with x in the wanted bits, or x.
func (l *integers) onlyBits(x value, wanted uint32) value {
	f := l.f
	switch f.Op(x) {
	case ir.And:
		if c, ok := l.number(f.Arg(x, 1)); ok && wanted&^uint32(c) == 0 {
			return l.onlyBits(f.Arg(x, 0), wanted)
		}
	case ir.Or, ir.Xor:
		for i := range 2 {
			if l.maybe(f.Arg(x, i))&wanted == 0 {
				return f.Arg(x, 1-i)
			}
		}
	case ir.Pack16:
		if wanted <= 0xffff {
			return f.Arg(x, 0)
		}
	case ir.AMDSBFE:
		if width, ok := l.number(f.Arg(x, 2)); ok && l.is(f.Arg(x, 1), 0) && wanted>>(width&31) == 0 {
			return f.Arg(x, 0)
		}
	}
	return x
}

func (l *integers) shlBy(x value, n int) value  { return l.shift(ir.Shl, x, l.int(n)) }
func (l *integers) lshrBy(x value, n int) value { return l.shift(ir.LShr, x, l.int(n)) }
func (l *integers) ashrBy(x value, n int) value { return l.shift(ir.AShr, x, l.int(n)) }

// shift shifts by an i32 amount, of which only the bits that count within the width are read.
func (l *integers) shift(op ir.Op, x, amount value) value {
	if l.f.Type(x) == ir.I64 {
		return l.shift64(op, x, l.onlyBits(amount, 63))
	}
	if op == ir.AShr && l.maybe(x)>>31 == 0 {
		op = ir.LShr
	}
	c, constant := l.number(amount)
	if !constant {
		if l.is(x, 0) {
			return x
		}
		return l.pure(op, ir.I32, x, l.onlyBits(amount, 31))
	}
	n := int(c & 31)
	if n == 0 || l.isUndef(x) {
		return l.defined(x)
	}
	if a, ok := l.number(x); ok {
		return l.folded(op, ir.I32, a, uint64(n))
	}
	if folded := l.foldShift(op, x, n); folded != 0 {
		return folded
	}
	if op == ir.Shl {
		var flags ir.Flags
		if x = l.onlyBits(x, ^uint32(0)>>n); l.unsignedBits(x)+n <= 32 {
			flags = ir.NUW
		}
		return l.emit(op, ir.I32, 0, flags, x, l.int(n))
	}
	return l.pure(op, ir.I32, l.onlyBits(x, ^uint32(0)<<n), l.int(n))
}

// defined replaces an undefined value by zero.
func (l *integers) defined(x value) value {
	if l.isUndef(x) {
		return l.f.Zero(l.f.Type(x))
	}
	return x
}

func (l *integers) foldShift(op ir.Op, x value, n int) value {
	if op == ir.Shl && l.maybe(x)<<n == 0 || op == ir.LShr && l.maybe(x)>>n == 0 {
		return l.i32(0)
	}
	if inner, m, ok := l.withConstant(x, op); ok {
		return l.shift(op, inner, l.int(min(n+int(m), 31))) // only an arithmetic shift gets here with more
	}
	if op == ir.LShr && n == 31 && l.f.Op(x) == ir.AShr {
		return l.lshrBy(l.f.Arg(x, 0), n)
	}
	if inner, m, ok := l.withConstant(x, ir.Shl); ok && op == ir.LShr && n >= int(m) {
		return l.mask(l.lshrBy(inner, n-int(m)), ^uint32(0)>>n)
	} else if ok && op == ir.AShr && n >= int(m) {
		return l.signedField(inner, n-int(m), 32-n)
	}
	if inner, m, ok := l.withConstant(x, ir.LShr); ok && op == ir.Shl && n == int(m) {
		return l.mask(inner, ^uint32(0)<<n)
	}
	if inner, m, ok := l.withConstant(x, ir.And); ok && op == ir.LShr && m>>n&(m>>n+1) == 0 {
		return l.mask(l.lshrBy(inner, n), uint32(m>>n))
	}
	if op == ir.LShr && n >= 16 && l.f.Op(x) == ir.Pack16 {
		return l.mask(l.lshrBy(l.f.Arg(x, 1), n-16), ^uint32(0)>>n)
	}
	if op == ir.AShr && l.signedBits(x) == 1 {
		return x
	}
	return 0
}

// signedField returns width bits of x from offset on, sign-extended.
func (l *integers) signedField(x value, offset, width int) value {
	if a, ok := l.number(x); ok {
		return l.i32(uint32(ir.SignExtend(a>>offset, width)))
	}
	if inner, m, ok := l.withConstant(x, ir.LShr); ok && offset+int(m)+width <= 32 {
		x, offset = inner, offset+int(m)
	}
	if offset+width >= l.signedBits(x) {
		return l.ashrBy(x, offset)
	}
	return l.pure(ir.AMDSBFE, ir.I32, l.onlyBits(x, lowMask(width)<<offset), l.int(offset), l.int(width))
}

// funnelRight returns the low dword of high:low shifted right.
func (l *integers) funnelRight(high, low, amount value) value {
	high, low = l.defined(high), l.defined(low)
	if c, ok := l.number(amount); ok {
		switch n := int(c & 31); {
		case n == 0:
			return low
		case l.f.Op(high).IsConst() && l.f.Op(low).IsConst(), l.maybe(high)<<(32-n) == 0, l.maybe(low)>>n == 0:
			return l.or(l.shlBy(high, 32-n), l.lshrBy(low, n))
		}
		amount = l.i32(uint32(c & 31))
	}
	return l.pure(ir.Fshr, ir.I32, high, low, l.onlyBits(amount, 31))
}

// minMax builds SMin, SMax, UMin or UMax.
func (l *integers) minMax(op ir.Op, x, y value) value {
	x, y = l.ordered(x, y)
	pred := fold.KeepsFirst(op)
	if _, _, constant := l.both(x, y); constant || x == y || l.f.Type(x) == ir.I64 {
		return l.choose(l.compare(pred, x, y), x, y)
	}
	if c, ok := l.number(y); ok && op == ir.UMin && uint64(l.maybe(x)) <= c {
		return x
	}
	return l.pure(op, ir.I32, x, y)
}

// pack16 joins the low halves of two dwords.
func (l *integers) pack16(low, high value) value {
	low, high = l.onlyBits(low, 0xffff), l.onlyBits(high, 0xffff)
	if l.isUndef(high) {
		return low
	}
	whole, n, isHigh := l.withConstant(high, ir.LShr)
	if isHigh && n == 16 && (whole == low || l.isUndef(low)) {
		return whole
	}
	if !l.t.Has(isa.PackedInsts) || l.isUndef(low) || l.is(low, 0) || l.is(high, 0) || l.f.Op(low).IsConst() && l.f.Op(high).IsConst() {
		return l.or(l.mask(low, 0xffff), l.shlBy(high, 16))
	}
	var flags ir.Flags
	if l.maybe(low) <= 0xffff {
		flags = ir.FactLowHalf
	}
	return l.emit(ir.Pack16, ir.I32, 0, flags, low, high)
}

// countZeros counts leading or trailing zeros, giving -1 for zero.
func (l *integers) countZeros(op ir.Op, x value) value {
	if n, constant := l.number(x); constant {
		return l.folded(op, ir.I32, n, 0)
	}
	return l.pure(op, ir.I32, x)
}

// permute builds Ctpop, Bswap or BitReverse.
func (l *integers) permute(op ir.Op, x value) value {
	n, constant := l.number(x)
	switch {
	case constant:
		return l.folded(op, ir.I32, n, 0)
	case op != ir.Ctpop && l.f.Op(x) == op:
		return l.f.Arg(x, 0)
	case op == ir.Bswap && !l.can(isa.VPermB32):
		return l.merge(l.i32(0x00ff00ff), l.funnelRight(x, x, l.i32(24)), l.funnelRight(x, x, l.i32(8)))
	}
	return l.pure(op, ir.I32, x)
}

// merge takes the bits of x where mask is set, and those of y elsewhere.
func (l *integers) merge(mask, x, y value) value { return l.or(l.and(x, mask), l.and(y, l.not(mask))) }
