package legalize

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/fold"
	"github.com/wavepipe/wavepipe/isa"
)

// mulShort multiplies where only the low 24 bits of the product are read.
func (l *numbers) mulShort(x, y value) value {
	x, y = l.ordered(x, y)
	if c, ok := l.number(y); ok && (c&(c-1) == 0 || l.f.Op(x).IsConst()) || l.factorMarks(x, y) != 0 {
		return l.mul(x, y)
	}
	return l.pure(ir.AMDMulU24, ir.I32, x, y)
}

// shiftAmount returns an amount as an i32. The hardware reads only its low five or six bits.
func (l *numbers) shiftAmount(y number, width int) value {
	if width < 5 {
		y = l.clean(y, width, false)
	}
	return l.lo(y[0])
}

func (l *numbers) compareAt(p ir.Pred, x, y number, width int) value {
	signed := p.IsSigned() || p.IsEquality() && width < 32 && l.signedBits(x[0]) <= width && l.signedBits(y[0]) <= width
	return l.compareNumbers(p, l.clean(x, width, signed), l.clean(y, width, signed))
}

// extremeAt is the minimum or maximum at a width. A packed instruction spares 16-bit operands their extension, where
// that is not free.
func (l *numbers) extremeAt(op ir.Op, x, y number, width int) number {
	signed := op.Is(ir.OpSigned)
	a, b := l.clean(x, width, signed), l.clean(y, width, signed)
	if pair := ir.Vec(2, ir.I16); width == 16 && a[0] != x[0] && b[0] != y[0] && l.can(isa.VPkMinI16) &&
		!l.t.Has(isa.HasSDWA) {
		return l.list(l.bitsOf(l.pure(op, pair, l.cast(pair, x[0]), l.cast(pair, y[0]))))
	}
	return l.minMaxNumbers(op, a, b)
}

func (l *numbers) minMaxNumbers(op ir.Op, x, y number) number {
	if len(x) == 1 {
		return l.list(l.minMax(op, x[0], y[0]))
	}
	return l.chooseNumber(l.compareNumbers(fold.KeepsFirst(op), x, y), x, y)
}

// checked returns a wrapped result and whether it overflowed.
func (l *numbers) checked(op ir.Op, x, y number, width int) (number, value) {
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
func (l *numbers) extreme(like number, negative value, width int) number {
	least := l.shiftNumber(ir.Shl, l.small(like, -1), l.int(width-1))
	return l.chooseNumber(negative, least, l.each(least, l.small(like, -1), l.xor))
}

func (l *numbers) saturating(op ir.Op, x, y number, width int) number {
	signed := op.Is(ir.OpSigned)
	if pair := ir.Vec(2, ir.I16); width == 16 && (op == ir.SAddSat || op == ir.SSubSat) && l.can(isa.VPkAddI16) { // the upper lanes do no harm
		return l.list(l.bitsOf(l.pure(op, pair, l.cast(pair, x[0]), l.cast(pair, y[0]))))
	}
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
	native := l.t.Has(isa.IntClamp) && (!signed || l.can(isa.VAddI32))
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
func (l *numbers) clampSigned(x value, width int) value {
	return l.minMax(ir.SMin, l.minMax(ir.SMax, x, l.int(-1<<(width-1))), l.int(1<<(width-1)-1))
}
