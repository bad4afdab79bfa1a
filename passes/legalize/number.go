package legalize

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

type numbers struct{ integers }

// A number is an integer in registers: one i32, one i64, or three or more i32s, lowest first.
// The functions here work on all of its register bits, whatever width it stands for.
type number = []value

// registerBits returns how many bits a number's registers have.
func (l *numbers) registerBits(x number) int { return len(x) * l.f.Type(x[0]).Bits() }

// words returns the dwords of a number.
func (l *numbers) words(x number) []value {
	if len(x) == 1 {
		return l.split(x[0])
	}
	return x
}

func (l *numbers) fromWords(words []value) number {
	if len(words) == 2 {
		return l.list(l.join(words...))
	}
	return words
}

// small returns a number shaped like x that holds n.
func (l *numbers) small(x number, n int64) number {
	if len(x) == 1 {
		return l.list(l.like(x[0], n))
	}
	out := l.room(len(x))
	for i := range x {
		out = append(out, l.i32(uint32(n>>min(32*i, 63))))
	}
	return out
}

// clean fills the bits above width with zeros or with the sign.
func (l *numbers) clean(x number, width int, signed bool) number {
	if width%32 == 0 {
		return x
	}
	words := l.list(l.words(x)...)
	if top := &words[len(words)-1]; signed {
		*top = l.signedField(*top, 0, width%32)
	} else {
		*top = l.mask(*top, lowMask(width%32))
	}
	return l.fromWords(words)
}

// resize truncates or extends an integer of any width, i1 included.
func (l *numbers) resize(x number, from, to int, signed bool) number {
	switch {
	case from == to:
		return x
	case l.f.Type(x[0]) == ir.I1:
		x = l.list(l.fromBool(x[0], signed))
	case to > from:
		x = l.clean(x, from, signed)
	}
	words := l.words(x)
	if to == 1 {
		return l.list(l.toBool(words[0]))
	}
	out := l.room((to + 31) / 32)
	out = append(out, words[:min(len(words), cap(out))]...)
	for len(out) < cap(out) {
		if signed {
			out = append(out, l.ashrBy(words[len(words)-1], 31))
		} else {
			out = append(out, l.i32(0))
		}
	}
	return l.fromWords(out)
}

func (l *numbers) each(x, y number, op func(a, b value) value) number {
	out := l.room(len(x))
	for i := range x {
		out = append(out, op(x[i], y[i]))
	}
	return out
}

func (l *numbers) chooseNumber(cond value, x, y number) number {
	return l.each(x, y, func(a, b value) value { return l.choose(cond, a, b) })
}

func (l *numbers) addNumbers(x, y number) number {
	if len(x) == 1 {
		return l.list(l.add(x[0], y[0]))
	}
	if l.chains(x, y) {
		return l.chained(ir.Add, x, y)
	}
	return l.addWithCarry(x, y, l.i32(0))
}

// chains reports whether two long numbers are best added or subtracted by passing the hardware's carry along.
func (l *numbers) chains(x, y number) bool {
	const longest = 17
	variable := func(v value) bool { return !l.f.IsConst(v) }
	return len(x) <= longest && l.can(isa.VAddcCoU32) &&
		(slices.ContainsFunc(x, variable) || slices.ContainsFunc(y, variable))
}

func (l *numbers) chained(op ir.Op, x, y number) number {
	if len(x) <= 2 {
		if op == ir.Add {
			return l.words(l.addNumbers(l.fromWords(x), l.fromWords(y)))
		}
		return l.words(l.subNumbers(l.fromWords(x), l.fromWords(y)))
	}
	if l.is(y[0], 0) {
		return append(append(l.room(len(x)), x[0]), l.chained(op, x[1:], y[1:])...)
	}
	t := ir.Int(l.registerBits(x))
	return l.split(l.pure(op, t, l.pure(ir.Join, t, x...), l.pure(ir.Join, t, y...)))
}

func (l *numbers) addWithCarry(x, y number, carry value) number {
	return l.each(x, y, func(a, b value) value {
		sum := l.add(l.add(l.widen(a, false), l.widen(b, false)), l.widen(carry, false))
		carry = l.hi(sum)
		return l.lo(sum)
	})
}

func (l *numbers) subNumbers(x, y number) number {
	if len(x) == 1 {
		return l.list(l.sub(x[0], y[0]))
	}
	if l.chains(x, y) {
		return l.chained(ir.Sub, x, y)
	}
	return l.addWithCarry(x, l.each(y, l.small(y, -1), l.xor), l.i32(1))
}

func (l *numbers) mulNumbers(x, y number) number {
	if len(x) == 1 {
		return l.list(l.mul(x[0], y[0]))
	}
	out := l.small(x, 0)
	for i := range x {
		carry := l.i32(0)
		for j := range len(y) - i {
			sum := l.add(l.add(l.mulWide(x[i], y[j], false), l.widen(out[i+j], false)), l.widen(carry, false))
			out[i+j], carry = l.lo(sum), l.hi(sum)
		}
	}
	return out
}

func (l *numbers) compareNumbers(p ir.Pred, x, y number) value {
	if len(x) == 1 {
		return l.compare(p, x[0], y[0])
	}
	if p == ir.IntEQ || p == ir.IntNE {
		differs := l.i32(0)
		for i := range x {
			differs = l.or(differs, l.xor(x[i], y[i]))
		}
		return l.compare(p, differs, l.i32(0))
	}
	if l.chains(x, y) {
		return l.compareByBorrow(p, x, y)
	}
	result := l.compare(p.Unsigned(), x[0], y[0])
	for i := 1; i < len(x); i++ {
		here := p.Unsigned()
		if i == len(x)-1 {
			here = p
		}
		result = l.choose(l.compare(ir.IntEQ, x[i], y[i]), result, l.compare(here, x[i], y[i]))
	}
	return result
}

// compareByBorrow takes the sign of a difference that is one dword longer.
func (l *numbers) compareByBorrow(p ir.Pred, x, y number) value {
	if u := p.Unsigned(); u == ir.IntUGT || u == ir.IntULE {
		p, x, y = p.Swapped(), y, x
	}
	width := l.registerBits(x)
	difference := l.chained(ir.Sub, l.resize(x, width, width+32, p.IsSigned()),
		l.resize(y, width, width+32, p.IsSigned()))
	if p.Unsigned() == ir.IntUGE {
		return l.not(l.isNegative(difference))
	}
	return l.isNegative(difference)
}

// isNegative tests the top register bit.
func (l *numbers) isNegative(x number) value { return l.negative(x[len(x)-1]) }

func (l *numbers) absNumber(x number) number {
	if l.registerBits(x) == 32 {
		return l.list(l.minMax(ir.SMax, x[0], l.neg(x[0])))
	}
	sign := l.shiftNumber(ir.AShr, x, l.int(l.registerBits(x)-1))
	return l.subNumbers(l.each(x, sign, l.xor), sign)
}

// shiftNumber shifts a long number first by whole dwords, one bit of the amount at a time, and then by the rest.
func (l *numbers) shiftNumber(op ir.Op, x number, amount value) number {
	if len(x) == 1 {
		return l.list(l.shift(op, x[0], amount))
	}
	fill := l.i32(0)
	if op == ir.AShr {
		fill = l.ashrBy(x[len(x)-1], 31)
	}
	x = l.list(x...)
	if op == ir.Shl {
		slices.Reverse(x)
	}
	from := func(i int) value {
		if i < len(x) {
			return x[i]
		}
		return fill
	}
	for step := 1; step < len(x); step *= 2 {
		moves := l.nonZero(l.mask(amount, uint32(32*step)))
		for i := range x {
			x[i] = l.choose(moves, from(i+step), x[i])
		}
	}
	for i := range x {
		if op == ir.Shl {
			x[i] = l.funnelLeft(x[i], from(i+1), amount)
		} else {
			x[i] = l.funnelRight(from(i+1), x[i], amount)
		}
	}
	if op == ir.Shl {
		slices.Reverse(x)
	}
	return x
}

// funnelLeft returns the high dword of high:low shifted left.
func (l *numbers) funnelLeft(high, low, amount value) value {
	if c, ok := l.number(amount); ok && c&31 == 0 {
		return high
	} else if ok || high == low {
		return l.funnelRight(high, low, l.neg(amount))
	}
	return l.funnelRight(l.lshrBy(high, 1), l.funnelRight(high, low, l.i32(1)), l.not(amount))
}

// countZerosIn counts a number's leading or trailing zeros as an i32, giving -1 for zero.
func (l *numbers) countZerosIn(op ir.Op, x number) value {
	words, count := l.words(x), l.int(-1)
	for i := range words {
		word := words[i]
		if op == ir.LeadingZeros {
			word = words[len(words)-1-i]
		}
		// The count within a dword is below 32, or all ones, so or adds without losing that.
		if here := l.or(l.countZeros(op, word), l.int(32*i)); i == 0 {
			count = here
		} else {
			count = l.minMax(ir.UMin, count, here)
		}
	}
	return count
}
