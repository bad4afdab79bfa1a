package legalize

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
)

// The functions here choose, for one lane of an old integer operation, the numbers' arithmetic that does it.

func (l *lanes) integerOp(o *scalarOp) []value {
	x, y, width := o.args[0], o.args[1], o.from.Bits()
	if o.from == ir.I1 {
		return l.boolOp(o)
	}
	if width > 32 && width <= 64 && o.demand <= 32 {
		if low := l.lowDword(o); low != 0 {
			return l.list(l.pair(low, l.undef()))
		}
	}
	switch o.op {
	case ir.Add:
		if sum := l.productPlus(o); sum != 0 {
			return l.list(sum)
		}
		if len(x) == 1 && width%32 == 0 && o.demand == allBits {
			return l.list(l.addFlagged(x[0], y[0], o.flags&(ir.NUW|ir.NSW)))
		}
		return l.addNumbers(x, y)
	case ir.Sub:
		return l.subNumbers(x, y)
	case ir.Mul:
		if width <= 24 {
			return l.list(l.mulShort(x[0], y[0]))
		}
		return l.mulNumbers(x, y)
	case ir.Or:
		if width == 32 && o.flags&ir.Disjoint != 0 && o.demand == allBits && l.f.Op(y[0]) == ir.ConstInt {
			return l.list(l.addFlagged(x[0], y[0], ir.NUW|ir.NSW))
		}
		return l.each(x, y, l.or)
	case ir.And:
		if mask, ok := l.number(y[0]); ok && width <= 32 {
			return l.list(l.mask(x[0], uint32(mask)&lowMask(width)))
		}
		return l.each(x, y, l.and)
	case ir.PtrMask:
		if len(x) > 1 { // of a fat pointer only the offset is masked, and of a descriptor the 48 bits of its base
			x = l.overwritten(x, 0, l.list(l.and(x[0], l.lo(y[0]))))
			if o.from.AddrSpace() == ir.BufferResourceSpace {
				x[1] = l.and(x[1], l.or(l.hi(y[0]), l.i32(0xffff0000)))
			}
			return x
		}
		return l.each(x, y, l.and)
	case ir.Xor:
		return l.each(x, y, l.xor)
	case ir.Shl, ir.LShr, ir.AShr:
		if o.op != ir.Shl && !l.staysInside(o, width) {
			x = l.clean(x, width, o.op == ir.AShr)
		}
		return l.shiftNumber(o.op, x, l.shiftAmount(y, width))
	case ir.ICmp:
		if test := l.divisibility(o); test != 0 {
			return l.list(test)
		}
		return l.list(l.compareAt(l.old.Inst(o.v).Pred(), x, y, width))
	case ir.UDiv, ir.SDiv, ir.URem, ir.SRem:
		return l.divide(o, width)
	case ir.SMin, ir.SMax, ir.UMin, ir.UMax:
		return l.extremeAt(o.op, x, y, width)
	case ir.Abs:
		return l.absNumber(l.clean(x, width, true))
	case ir.SCmp, ir.UCmp:
		less, greater := ir.IntULT, ir.IntUGT
		if o.op == ir.SCmp {
			less, greater = ir.IntSLT, ir.IntSGT
		}
		sign := l.choose(l.compareAt(less, x, y, width), l.int(-1), l.fromBool(l.compareAt(greater, x, y, width), false))
		return l.resize(l.list(sign), 32, o.to.Bits(), true)
	case ir.SAddSat, ir.UAddSat, ir.SSubSat, ir.USubSat, ir.SShlSat, ir.UShlSat:
		return l.saturating(o.op, x, y, width)
	case ir.SAddWithOverflow, ir.UAddWithOverflow, ir.SSubWithOverflow, ir.USubWithOverflow, ir.SMulWithOverflow, ir.UMulWithOverflow:
		result, overflow := l.checked(o.op, x, y, width)
		return append(append(l.room(len(result)+1), result...), overflow)
	case ir.SMulFix, ir.UMulFix, ir.SMulFixSat, ir.UMulFixSat:
		return l.fixedProduct(o, width)
	case ir.Ctlz, ir.Cttz, ir.Ctpop, ir.Bswap, ir.BitReverse:
		return l.bitOp(o, width)
	case ir.Fshl, ir.Fshr:
		return l.funnel(o.op, x, y, o.args[2], width)
	}
	return l.unsupported()
}

// boolOp does arithmetic on i1s as on any narrow integer.
func (l *lanes) boolOp(o *scalarOp) []value {
	x, y := o.args[0], o.args[1]
	switch o.op {
	case ir.Add, ir.Sub:
		return l.list(l.xor(x[0], y[0]))
	case ir.Mul, ir.UMin, ir.SMax:
		return l.list(l.and(x[0], y[0]))
	case ir.UMax, ir.SMin, ir.UAddSat, ir.SAddSat:
		return l.list(l.or(x[0], y[0]))
	case ir.USubSat, ir.SSubSat:
		return l.list(l.andNot(x[0], y[0]))
	case ir.URem, ir.SRem, ir.SMulFixSat:
		return l.list(l.f.Bool(false))
	case ir.UAddWithOverflow, ir.SAddWithOverflow:
		return l.list(l.xor(x[0], y[0]), l.and(x[0], y[0]))
	case ir.USubWithOverflow, ir.SSubWithOverflow:
		return l.list(l.xor(x[0], y[0]), l.andNot(y[0], x[0]))
	case ir.UMulWithOverflow, ir.SMulWithOverflow:
		product := l.and(x[0], y[0])
		return l.list(product, l.and(product, l.f.Bool(o.op == ir.SMulWithOverflow)))
	case ir.SMulFix, ir.UMulFix, ir.UMulFixSat:
		return l.list(l.and(l.and(x[0], y[0]), l.f.Bool(l.is(o.arg(2), 0))))
	case ir.SCmp, ir.UCmp:
		return l.resize(l.list(l.sub(l.fromBool(x[0], o.op == ir.SCmp), l.fromBool(y[0], o.op == ir.SCmp))), 32, o.to.Bits(), true)
	case ir.Ctlz, ir.Cttz:
		return l.list(l.not(x[0]))
	case ir.Fshr:
		return y
	case ir.UDiv, ir.SDiv, ir.Shl, ir.LShr, ir.AShr, ir.Abs, ir.Ctpop, ir.BitReverse, ir.Fshl, ir.SShlSat, ir.UShlSat:
		return x // the only defined cases leave it unchanged
	case ir.ICmp:
		p := l.old.Inst(o.v).Pred()
		return l.list(l.compare(p, l.fromBool(x[0], p.IsSigned()), l.fromBool(y[0], p.IsSigned())))
	}
	return l.unsupported()
}

// lowDword computes only the low half of a 64-bit operation, or returns 0 if that is no cheaper.
func (l *lanes) lowDword(o *scalarOp) value {
	if !o.op.Is(ir.OpInteger) {
		return 0
	}
	x, y := l.lo(o.arg(0)), l.lo(o.arg(1))
	amount, constant := l.number(y)
	switch o.op {
	case ir.Add:
		return l.add(x, y)
	case ir.Sub:
		return l.sub(x, y)
	case ir.Mul:
		return l.mul(x, y)
	case ir.Shl:
		if l.maybe(y) < 32 {
			return l.shift(ir.Shl, x, y)
		}
	case ir.LShr, ir.AShr:
		if constant && amount < 32 && int(amount)+o.demand <= 32 {
			return l.lshrBy(x, int(amount))
		} else if l.maybe(y) < 32 && o.from == ir.I64 {
			return l.funnelRight(l.hi(o.arg(0)), x, y)
		}
	}
	return 0
}

// staysInside reports whether the bits read of a right shift all come from within the operand's width.
func (l *lanes) staysInside(o *scalarOp, width int) bool {
	amount, constant := l.number(o.arg(1))
	return constant && width < 32 && int(amount&31)+o.demand <= width
}

func (l *lanes) fixedProduct(o *scalarOp, width int) number {
	signed, shift := o.op == ir.SMulFix || o.op == ir.SMulFixSat, ir.LShr
	if signed {
		shift = ir.AShr
	}
	whole := l.mulNumbers(l.resize(o.args[0], width, 2*width, signed), l.resize(o.args[1], width, 2*width, signed))
	whole = l.shiftNumber(shift, l.clean(whole, 2*width, signed), o.arg(2))
	result := l.resize(whole, 2*width, width, signed)
	if o.op == ir.SMulFix || o.op == ir.UMulFix {
		return result
	}
	limit := l.small(result, -1)
	if signed {
		limit = l.extreme(result, l.isNegative(whole), width)
	}
	return l.chooseNumber(l.compareAt(ir.IntEQ, whole, l.resize(result, width, 2*width, signed), 2*width), result, limit)
}

func (l *lanes) bitOp(o *scalarOp, width int) number {
	x, spare := o.args[0], l.registerBits(o.args[0])-width
	var count value
	switch o.op {
	case ir.Bswap, ir.BitReverse:
		words := l.list(l.words(x)...)
		slices.Reverse(words)
		for i, w := range words {
			words[i] = l.permute(o.op, w)
		}
		return l.shiftNumber(ir.LShr, l.fromWords(words), l.int(spare))
	case ir.Ctpop:
		count = l.i32(0)
		for _, w := range l.words(l.clean(x, width, false)) {
			count = l.add(l.permute(ir.Ctpop, w), count)
		}
	case ir.Ctlz:
		count = l.countZerosIn(ir.LeadingZeros, l.shiftNumber(ir.Shl, x, l.int(spare)))
	default:
		count = l.countZerosIn(ir.TrailingZeros, x)
	}
	if o.op != ir.Ctpop && !l.is(o.arg(1), 1) {
		count = l.minMax(ir.UMin, count, l.int(width))
	}
	return l.resize(l.list(count), 32, width, false)
}

// divide builds both quotient and remainder, and returns one. The other is dropped unless
// the function asks for it too, in which case the builder finds it already made.
func (l *lanes) divide(o *scalarOp, width int) number {
	if width > 64 {
		return l.unsupported() // the expand pass has made it a loop
	}
	signed := o.op == ir.SDiv || o.op == ir.SRem
	x, y := l.defined(l.clean(o.args[0], width, signed)[0]), l.clean(o.args[1], width, signed)[0]
	if l.is(x, 0) {
		return l.list(x)
	}
	divRem := l.divRemUnsigned
	if signed {
		divRem = l.divRemSigned
	}
	quotient, remainder := divRem(x, y)
	if o.op == ir.URem || o.op == ir.SRem {
		return l.list(remainder)
	}
	return l.list(quotient)
}

func (l *lanes) funnel(op ir.Op, high, low, by number, width int) number {
	var amount value
	if width&(width-1) == 0 {
		amount = l.mask(l.lo(by[0]), uint32(width-1))
	} else {
		amount = l.remainderOf(l.clean(by, width, false), uint32(width))
	}
	if width == 32 && op == ir.Fshr {
		return l.list(l.funnelRight(high[0], low[0], amount))
	} else if width == 32 {
		return l.list(l.funnelLeft(high[0], low[0], l.onlyBits(amount, 31)))
	}
	if c, ok := l.number(amount); ok && width == 64 {
		if op == ir.Fshl {
			c = 64 - c
		}
		words := append(l.split(low[0]), l.hi(high[0]), l.hi(high[0]), l.undef())
		words[2] = l.lo(high[0])
		words, amount = words[c/32:], l.i32(uint32(c%32))
		return l.list(l.pair(l.funnelRight(words[1], words[0], amount), l.funnelRight(words[2], words[1], amount)))
	}
	if width == 64 && high[0] == low[0] {
		left, right := amount, l.neg(l.lo(by[0]))
		if op == ir.Fshr {
			left, right = right, left
		}
		return l.list(l.or(l.shift(ir.Shl, high[0], left), l.shift(ir.LShr, low[0], right)))
	}
	// Shifting by one first keeps the other shift below the width.
	one, rest := l.i32(1), l.sub(l.int(width-1), amount)
	if low = l.clean(low, width, false); op == ir.Fshl {
		return l.each(l.shiftNumber(ir.Shl, high, amount), l.shiftNumber(ir.LShr, l.shiftNumber(ir.LShr, low, one), rest), l.or)
	}
	return l.each(l.shiftNumber(ir.Shl, l.shiftNumber(ir.Shl, high, one), rest), l.shiftNumber(ir.LShr, low, amount), l.or)
}
