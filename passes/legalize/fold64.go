package legalize

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

// dwords returns how many registers a legal type fills.
func dwords(t ir.Type) int { return (t.Bits() + 31) / 32 }

// tupleType returns the integer type of n dwords.
func tupleType(n int) ir.Type {
	switch n {
	case 1:
		return ir.I32
	case 2:
		return ir.I64
	}
	return ir.Vec(n, ir.I32)
}

func (l *integers) lo(x value) value { return l.part(ir.I32, x, 0) }
func (l *integers) hi(x value) value { return l.part(ir.I32, x, 1) }

// cast gives the same registers another type.
func (l *integers) cast(t ir.Type, x value) value { return l.part(t, x, 0) }

// bitsOf returns a float as an integer.
func (l *integers) bitsOf(x value) value { return l.cast(tupleType(dwords(l.f.Type(x))), x) }

// part returns the registers of x from dword at on, as a t.
func (l *integers) part(t ir.Type, x value, at int) value {
	f := l.f
	in := f.Inst(x)
	if in.Type == t {
		return x
	}
	switch in.Op {
	case ir.Undef:
		return f.Undef(t)
	case ir.ConstInt, ir.ConstFloat:
		if t.IsInt() {
			return f.ConstInt(t, in.Aux>>(32*at))
		} else if t.IsFloat() {
			return f.ConstFloat(t, in.Aux>>(32*at)&(^uint64(0)>>(64-t.Bits())))
		}
	case ir.Part:
		// A 16-bit view of a dword says nothing of its upper half, so the dword itself will do.
		inner, _ := l.number(f.Arg(x, 1))
		return l.part(t, f.Arg(x, 0), int(inner)+at)
	case ir.Join:
		if inside := l.partOfJoin(t, x, at); inside != 0 {
			return inside
		}
	}
	if t.Bits() == 16 && f.Type(x) == ir.I32 {
		if narrower := l.onlyBits(x, 0xffff); narrower != x {
			return l.part(t, narrower, 0)
		}
	}
	return l.pure(ir.Part, t, x, l.int(at))
}

func (l *integers) partOfJoin(t ir.Type, join value, at int) value {
	members, n := l.f.Args(join), dwords(t)
	if n == 1 {
		return l.part(t, members[at], 0)
	}
	if n == len(members) && t != tupleType(n) {
		return l.signChange(t, members)
	}
	return l.cast(t, l.join(members[at:at+n]...))
}

// signChange recognises a double whose sign bit was cleared or flipped as an integer.
func (l *integers) signChange(t ir.Type, members []value) value {
	if t != ir.Double || l.f.Op(members[0]) != ir.Part {
		return 0
	}
	whole := l.f.Arg(members[0], 0)
	if inner, c, ok := l.withConstant(members[1], ir.And); ok && c == 1<<31-1 && l.f.Type(whole) == t && inner == l.hi(whole) && members[0] == l.lo(whole) {
		return l.fabs(whole)
	}
	return 0
}

func (l *integers) pair(lo, hi value) value { return l.join(lo, hi) }

// join makes a tuple of i32 values.
func (l *integers) join(members ...value) value {
	f, t := l.f, tupleType(len(members))
	if len(members) == 1 {
		return members[0]
	}
	if t == ir.I64 {
		if a, b, ok := l.both(members[0], members[1]); ok {
			return l.i64(a | b<<32)
		}
	}
	whole, first, undefined := value(0), uint64(0), true
	for i, m := range members {
		source, at, ok := l.withConstant(m, ir.Part)
		if undefined = undefined && l.isUndef(m); i == 0 {
			whole, first = source, at
		}
		if !ok || source != whole || at != first+uint64(i) {
			whole = 0
		}
	}
	switch {
	case undefined:
		return f.Undef(t)
	case whole != 0:
		return l.part(t, whole, int(first))
	}
	var flags ir.Flags
	if t == ir.I64 && l.maybe(members[0])>>31 == 0 {
		flags = ir.FactLowNatural
	}
	return l.emit(ir.Join, t, 0, flags, members...)
}

// widen extends an i32 to an i64.
func (l *integers) widen(x value, signed bool) value {
	if signed {
		return l.pair(x, l.ashrBy(x, 31))
	}
	return l.pair(x, l.i32(0))
}

// halves returns the dwords of an i64 if they are at hand without a new instruction.
func (l *integers) halves(x value) (lo, hi value, ok bool) {
	if op := l.f.Op(x); op != ir.Join && op != ir.ConstInt {
		return 0, 0, false
	}
	return l.lo(x), l.hi(x), true
}

// zeroExtended returns the i32 that an i64 is the zero extension of.
func (l *integers) zeroExtended(x value) (value, bool) {
	lo, hi, ok := l.halves(x)
	return lo, ok && l.is(hi, 0)
}

// signExtended returns the i32 that an i64 is the sign extension of.
func (l *integers) signExtended(x value) (value, bool) {
	lo, hi, ok := l.halves(x)
	if !ok {
		return 0, false
	}
	if n, constant := l.number(x); constant {
		return lo, int64(n) == int64(int32(n))
	}
	source, n, shifted := l.withConstant(hi, ir.AShr)
	inner, _, narrowed := l.withConstant(lo, ir.AShr) // whose sign is that of what it shifts
	return lo, shifted && n == 31 && (source == lo || narrowed && source == inner) || l.is(hi, 0) && l.maybe(lo)>>31 == 0
}

func (l *integers) add64(x, y value, flags ir.Flags) value {
	xLo, _, xSplit := l.halves(x)
	yLo, _, ySplit := l.halves(y)
	_, constant := l.number(y)
	carries := !xSplit || !ySplit || uint64(l.maybe(xLo))+uint64(l.maybe(yLo)) >= 1<<32
	if !carries || xSplit && l.is(xLo, 0) || ySplit && !constant && l.is(yLo, 0) {
		return l.pair(l.add(l.lo(x), l.lo(y)), l.add(l.hi(x), l.hi(y)))
	}
	return l.emit(ir.Add, ir.I64, 0, flags, x, y)
}

// mulWide returns the whole product of two i32s.
func (l *integers) mulWide(x, y value, signed bool) value {
	x, y = l.ordered(x, y)
	c, constant := l.number(y)
	switch marks := l.factorMarks(x, y); {
	case constant && (c&(c-1) == 0 && c < 1<<31 || l.f.Op(x) == ir.ConstInt):
		return l.mul(l.widen(x, signed), l.widen(y, signed))
	case !signed && l.unsignedBits(x)+l.unsignedBits(y) <= 32, signed && l.signedBits(x)+l.signedBits(y) <= 32:
		return l.widen(l.mul(x, y), signed)
	case signed:
		return l.emit(ir.MulWideS, ir.I64, 0, marks, x, y)
	default:
		return l.emit(ir.MulWideU, ir.I64, 0, marks, x, y)
	}
}

func (l *integers) mul64(x, y value) value {
	a, xSigned := l.signExtended(x)
	b, ySigned := l.signExtended(y)
	_, xUnsigned := l.zeroExtended(x)
	_, yUnsigned := l.zeroExtended(y)
	if xSigned && ySigned && (!xUnsigned || !yUnsigned) {
		return l.mulWide(a, b, true)
	}
	low := l.mulWide(l.lo(x), l.lo(y), false)
	return l.pair(l.lo(low), l.add(l.add(l.hi(low), l.mul(l.lo(x), l.hi(y))), l.mul(l.hi(x), l.lo(y))))
}

// addInProduct adds z to what mul64 made, inside its wide multiplication, where that is free. It returns 0 for other values.
func (l *integers) addInProduct(product, z value) value {
	f := l.f
	if f.Op(product) != ir.Join || f.Op(z).IsConst() || !l.can(isa.VMadU64U32) {
		return 0
	}
	wide, at, ok := l.withConstant(f.Arg(product, 0), ir.Part)
	if !ok || at != 0 || f.Op(wide) != ir.MulWideU {
		return 0
	}
	var crossed []value
	for high := f.Arg(product, 1); high != l.hi(wide); high = f.Arg(high, 0) {
		if f.Op(high) != ir.Add || len(crossed) == 2 {
			return 0
		}
		crossed = append(crossed, f.Arg(high, 1))
	}
	sum := l.add(wide, z)
	high := l.hi(sum)
	for _, term := range crossed {
		high = l.add(high, term)
	}
	return l.pair(l.lo(sum), high)
}

func (l *integers) mulHigh64(x, y value, signed bool) value {
	product := func(a, b value, plus value) value { return l.add(l.mulWide(a, b, false), l.widen(plus, false)) }
	middle := product(l.hi(x), l.lo(y), l.mulHigh(l.lo(x), l.lo(y), false))
	other := product(l.lo(x), l.hi(y), l.lo(middle))
	high := l.add(l.mulWide(l.hi(x), l.hi(y), false), l.add(l.widen(l.hi(middle), false), l.widen(l.hi(other), false)))
	if signed {
		high = l.sub(l.sub(high, l.and(l.ashrBy(x, 63), y)), l.and(l.ashrBy(y, 63), x))
	}
	return high
}

func (l *integers) shift64(op ir.Op, x, amount value) value {
	c, constant := l.number(amount)
	n := int(c & 63)
	lo, hi, split := l.halves(x)
	switch {
	case !constant && split && op != ir.Shl && l.is(hi, 0) && l.maybe(amount) < 32:
		return l.widen(l.shift(ir.LShr, lo, amount), false)
	case !constant:
	case n == 0:
		return x
	case n >= 32 && op == ir.Shl:
		return l.pair(l.i32(0), l.shlBy(l.lo(x), n-32))
	case n >= 32:
		return l.widen(l.shift(op, l.hi(x), l.int(n-32)), op == ir.AShr)
	case !split:
		if inner, m, ok := l.withConstant(x, op); ok && n+int(m) < 64 {
			return l.shift64(op, inner, l.int(n+int(m)))
		}
	case op == ir.Shl && (l.f.Op(x) == ir.ConstInt || l.is(lo, 0) || l.isUndef(hi) || bits.LeadingZeros32(l.maybe(lo)) >= n):
		return l.pair(l.shlBy(lo, n), l.funnelRight(hi, lo, l.int(32-n)))
	case op != ir.Shl && (l.f.Op(hi).IsConst() || l.is(lo, 0)):
		return l.pair(l.funnelRight(hi, lo, l.int(n)), l.shift(op, hi, l.int(n)))
	case op == ir.Shl && l.signedBits(lo)+n <= 32:
		if _, ok := l.signExtended(x); ok {
			return l.widen(l.shlBy(lo, n), true)
		}
	}
	if constant {
		return l.pure(op, ir.I64, x, l.i64(uint64(n)))
	}
	return l.pure(op, ir.I64, x, l.pair(amount, l.undef()))
}

// split returns the dwords of a legal value.
func (l *integers) split(x value) []value { return l.appendDwords(l.room(dwords(l.f.Type(x))), x) }

func (l *integers) appendDwords(list []value, x value) []value {
	if l.f.Type(x) == ir.I1 {
		return append(list, l.fromBool(x, false))
	}
	for i := range dwords(l.f.Type(x)) {
		list = append(list, l.part(ir.I32, x, i))
	}
	return list
}

func (l *integers) fneg(x value) value {
	switch in := l.f.Inst(x); in.Op {
	case ir.ConstFloat:
		return l.f.ConstFloat(in.Type, in.Aux^signBit(in.Type))
	case ir.FNeg:
		return l.f.Arg(x, 0)
	}
	return l.pure(ir.FNeg, l.f.Type(x), x)
}

func (l *integers) fabs(x value) value {
	switch in := l.f.Inst(x); in.Op {
	case ir.ConstFloat:
		return l.f.ConstFloat(in.Type, in.Aux&^signBit(in.Type))
	case ir.FNeg, ir.Fabs:
		return l.fabs(l.f.Arg(x, 0))
	}
	return l.pure(ir.Fabs, l.f.Type(x), x)
}
