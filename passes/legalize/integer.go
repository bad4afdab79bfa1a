package legalize

import (
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

func (l *legalizer) integerOp(o *scalarOp) []value {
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
		if len(x) > 1 { // only a buffer pointer's offset, its lowest dword, can be masked
			if o.from.AddrSpace() == ir.BufferResourceSpace {
				return l.unsupported()
			}
			return l.overwritten(x, 0, l.list(l.and(x[0], l.lo(y[0]))))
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
		signed := o.op <= ir.SMax
		return l.minMaxNumbers(o.op, l.clean(x, width, signed), l.clean(y, width, signed))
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
func (l *legalizer) boolOp(o *scalarOp) []value {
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
		return l.list(l.compare(p, l.fromBool(x[0], signedPred(p)), l.fromBool(y[0], signedPred(p))))
	}
	return l.unsupported()
}

// lowDword computes only the low half of a 64-bit operation, or returns 0 if that is no cheaper.
func (l *legalizer) lowDword(o *scalarOp) value {
	if o.op < ir.Add || o.op > ir.Xor {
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

// mulShort multiplies where only the low 24 bits of the product are read.
func (l *legalizer) mulShort(x, y value) value {
	x, y = l.ordered(x, y)
	if c, ok := l.number(y); ok && (c&(c-1) == 0 || l.f.Op(x).IsConst()) || l.factorMarks(x, y) != 0 {
		return l.mul(x, y)
	}
	return l.pure(ir.AMDMulU24, ir.I32, x, y)
}

// staysInside reports whether the bits read of a right shift all come from within the operand's width.
func (l *legalizer) staysInside(o *scalarOp, width int) bool {
	amount, constant := l.number(o.arg(1))
	return constant && width < 32 && int(amount&31)+o.demand <= width
}

// shiftAmount returns an amount as an i32. The hardware reads only its low five or six bits.
func (l *legalizer) shiftAmount(y number, width int) value {
	if width < 5 {
		y = l.clean(y, width, false)
	}
	return l.lo(y[0])
}

func (l *legalizer) compareAt(p ir.Pred, x, y number, width int) value {
	signed := signedPred(p) || p <= ir.IntNE && width < 32 && l.signedBits(x[0]) <= width && l.signedBits(y[0]) <= width
	return l.compareNumbers(p, l.clean(x, width, signed), l.clean(y, width, signed))
}

func (l *legalizer) minMaxNumbers(op ir.Op, x, y number) number {
	if len(x) == 1 {
		return l.list(l.minMax(op, x[0], y[0]))
	}
	return l.chooseNumber(l.compareNumbers([...]ir.Pred{ir.IntSLT, ir.IntSGT, ir.IntULT, ir.IntUGT}[op-ir.SMin], x, y), x, y)
}

// checked returns a wrapped result and whether it overflowed.
func (l *legalizer) checked(op ir.Op, x, y number, width int) (number, value) {
	signOf := func(a, b number) value { return l.isNegative(l.clean(l.each(a, b, l.and), width, true)) }
	switch op {
	case ir.UAddWithOverflow:
		sum := l.addNumbers(x, y)
		return sum, l.compareAt(ir.IntULT, sum, x, width)
	case ir.USubWithOverflow:
		return l.subNumbers(x, y), l.compareAt(ir.IntULT, x, y, width)
	case ir.SAddWithOverflow:
		sum := l.addNumbers(x, y)
		return sum, signOf(l.each(sum, x, l.xor), l.each(sum, y, l.xor))
	case ir.SSubWithOverflow:
		difference := l.subNumbers(x, y)
		return difference, signOf(l.each(x, y, l.xor), l.each(x, difference, l.xor))
	}
	signed := op == ir.SMulWithOverflow
	whole := l.mulNumbers(l.resize(x, width, 2*width, signed), l.resize(y, width, 2*width, signed))
	product := l.resize(whole, 2*width, width, signed)
	return product, l.compareAt(ir.IntNE, whole, l.resize(product, width, 2*width, signed), 2*width)
}

// extreme returns the least signed number of a width if negative holds, else the greatest.
func (l *legalizer) extreme(like number, negative value, width int) number {
	least := l.shiftNumber(ir.Shl, l.small(like, -1), l.int(width-1))
	return l.chooseNumber(negative, least, l.each(least, l.small(like, -1), l.xor))
}

func (l *legalizer) saturating(op ir.Op, x, y number, width int) number {
	signed := op == ir.SAddSat || op == ir.SSubSat || op == ir.SShlSat
	x = l.clean(x, width, signed)
	if op == ir.SShlSat || op == ir.UShlSat {
		amount, back, limit := l.shiftAmount(y, width), ir.LShr, l.small(x, -1)
		if signed {
			back, limit = ir.AShr, l.extreme(x, l.isNegative(x), width)
		}
		shifted := l.clean(l.shiftNumber(ir.Shl, x, amount), width, signed)
		return l.chooseNumber(l.compareNumbers(ir.IntEQ, l.shiftNumber(back, shifted, amount), x), shifted, limit)
	}
	y = l.clean(y, width, signed)
	native := l.t.Has(isa.IntClamp) && (!signed || l.t.HasOp(isa.VAddI32))
	switch {
	case native && (width == 32 || width < 32 && op == ir.USubSat):
		return l.list(l.pure(op, ir.I32, x[0], y[0]))
	case op == ir.USubSat:
		return l.subNumbers(l.minMaxNumbers(ir.UMax, x, y), y)
	case op == ir.UAddSat && width < 32:
		return l.list(l.minMax(ir.UMin, l.add(x[0], y[0]), l.i32(lowMask(width))))
	case op == ir.UAddSat:
		sum, overflow := l.checked(ir.UAddWithOverflow, x, y, width)
		return l.chooseNumber(overflow, l.small(x, -1), sum)
	}
	wrapping := ir.SAddWithOverflow
	if op == ir.SSubSat {
		wrapping = ir.SSubWithOverflow
	}
	result, overflow := l.checked(wrapping, x, y, width)
	if width < 32 {
		return l.list(l.clampSigned(result[0], width))
	}
	return l.chooseNumber(overflow, l.extreme(x, l.isNegative(x), width), result)
}

// clampSigned limits an i32 to the range of a narrower signed integer.
func (l *legalizer) clampSigned(x value, width int) value {
	return l.minMax(ir.SMin, l.minMax(ir.SMax, x, l.int(-1<<(width-1))), l.int(1<<(width-1)-1))
}

func (l *legalizer) fixedProduct(o *scalarOp, width int) number {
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

func (l *legalizer) bitOp(o *scalarOp, width int) number {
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

func (l *legalizer) funnel(op ir.Op, high, low, by number, width int) number {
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

// remainderOf divides a number of any length by a small constant.
func (l *legalizer) remainderOf(x number, by uint32) value {
	rest, weight := l.i32(0), bits.Rem32(1, 0, by)
	for _, word := range slices.Backward(l.words(x)) {
		_, digit := l.divRemUnsigned(word, l.i32(by))
		_, rest = l.divRemUnsigned(l.add(l.mul(rest, l.i32(weight)), digit), l.i32(by))
	}
	return rest
}
