package combine

import (
	"cmp"
	"math/bits"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/fold"
)

// field is some bits of a value, moved: source shifted left, or right if shift is negative, and then masked.
// Tensor compilers make each index from such pieces of the lane's number, one bit at a time.
type field struct {
	source ir.Value
	shift  int
	mask   uint64
	steps  int // the instructions that compute it
}

func shifted(x uint64, by int) uint64 { return x << max(by, 0) >> max(-by, 0) }

// fieldOf looks through masks, shifts, and the tests of one bit.
func (c *combiner) fieldOf(v ir.Value, depth int) field {
	width := c.width(v)
	whole := field{source: v, mask: fold.Ones(width)}
	op := c.Op(v)
	if op == ir.Select && depth > 0 {
		return cmp.Or(c.chosenBit(v, depth), whole)
	}
	if op != ir.And && op != ir.Shl && op != ir.LShr || depth == 0 {
		return whole
	}
	n, constant := c.SplatBits(c.Arg(v, 1))
	if !constant || op != ir.And && n >= uint64(width) {
		return whole
	}
	f, by := c.fieldOf(c.Arg(v, 0), depth-1), int(n)
	if f.steps++; op == ir.And {
		f.mask &= n
		return f
	} else if op == ir.LShr {
		by = -by
	}
	f.shift, f.mask = f.shift+by, shifted(f.mask, by)&whole.mask
	return f
}

// chosenBit recognises x & bit == 0 ? 0 : another bit.
func (c *combiner) chosenBit(v ir.Value, depth int) field {
	test, ifClear, ifSet := c.Arg(v, 0), c.Arg(v, 1), c.Arg(v, 2)
	if c.Op(test) != ir.ICmp || !c.Inst(test).Pred().IsEquality() || !c.is(c.Arg(test, 1), 0) ||
		c.Type(c.Arg(test, 0)) != c.Type(v) {
		return field{}
	}
	if c.Inst(test).Pred() == ir.IntNE {
		ifClear, ifSet = ifSet, ifClear
	}
	bit, constant := c.SplatBits(ifSet)
	tested := c.known(c.Arg(test, 0)).Max()
	if !constant || !c.is(ifClear, 0) || bits.OnesCount64(bit) != 1 || bits.OnesCount64(tested) != 1 {
		return field{}
	}
	f := c.fieldOf(c.Arg(test, 0), depth-1)
	return field{f.source, f.shift + bits.Len64(bit) - bits.Len64(tested), bit, f.steps + 3}
}

func (c *combiner) makeField(f field) ir.Value {
	switch {
	case f.mask == 0:
		return c.Zero(c.Type(f.source))
	case f.shift < 0:
		return c.withConst(ir.And, c.withConst(ir.LShr, f.source, uint64(-f.shift)), f.mask)
	}
	return c.withConst(ir.And, c.withConst(ir.Shl, f.source, uint64(f.shift)), f.mask)
}

const longestField = 3

// shortenField makes a shift and a mask of a longer chain, and takes a field from before whatever left it alone.
func (c *combiner) shortenField(v ir.Value) ir.Value {
	f := c.fieldOf(v, longestField)
	source := f.source
	if f.steps == 1 || f.steps == 2 && c.oneUse(c.Arg(v, 0)) {
		f.source = c.lastToChange(source, shifted(f.mask, -f.shift))
	}
	maskIsIdle := f.steps == 2 && c.Op(c.Arg(v, 0)) == ir.And &&
		f.mask == shifted(fold.Ones(c.width(v)), f.shift)&fold.Ones(c.width(v))
	if f.steps > 2 || f.source != source || maskIsIdle && c.Op(v) != ir.And {
		return c.makeField(f)
	}
	return 0
}

// lastToChange returns the earliest value that agrees with v on some bits.
func (c *combiner) lastToChange(v ir.Value, wanted uint64) ir.Value {
	for range 8 {
		switch op := c.Op(v); {
		case op == ir.And && wanted&^c.known(c.Arg(v, 1)).One == 0,
			(op == ir.Or || op == ir.Xor) && wanted&c.known(c.Arg(v, 1)).Max() == 0:
			v = c.Arg(v, 0)
		case (op == ir.Or || op == ir.Xor) && wanted&c.known(c.Arg(v, 0)).Max() == 0:
			v = c.Arg(v, 1)
		default:
			return v
		}
	}
	return v
}

// joinFields makes one field of two that share no bits and move alike. One may already be joined to something else.
func (c *combiner) joinFields(op ir.Op, x, y ir.Value) ir.Value {
	last := c.fieldOf(y, longestField)
	if last.steps == 0 {
		return 0
	}
	joins := func(v ir.Value) ir.Value {
		if f := c.fieldOf(v, longestField); f.source == last.source && f.shift == last.shift && f.mask&last.mask == 0 {
			return c.makeField(field{source: f.source, shift: f.shift, mask: f.mask | last.mask})
		}
		return 0
	}
	if both := joins(x); both != 0 || c.Op(x) != ir.Or || !c.Inst(x).Flags.Has(ir.Disjoint) || !c.oneUse(x) {
		return both
	}
	for i := range 2 {
		if both := joins(c.Arg(x, i)); both != 0 {
			return c.op(op, c.Arg(x, 1-i), both)
		}
	}
	return 0
}

// bitsCounted returns x if the top byte of v is the number of its set bits, added up in pairs, nibbles and bytes.
func (c *combiner) bitsCounted(v ir.Value) ir.Value {
	const everyByte = 0x0101010101010101
	by := func(v ir.Value, op ir.Op, n uint64) ir.Value {
		if c.Op(v) == op && c.is(c.Arg(v, 1), n) {
			return c.Arg(v, 0)
		}
		return 0
	}
	// halves returns x if a sum is of x and x shifted right, each under a mask.
	halves := func(sum ir.Value, shift uint64, unmask func(ir.Value) ir.Value) ir.Value {
		for i := 0; i < 2 && c.Op(sum) == ir.Add; i++ {
			if x := unmask(c.Arg(sum, i)); x != 0 && by(unmask(c.Arg(sum, 1-i)), ir.LShr, shift) == x {
				return x
			}
		}
		return 0
	}
	nibbles := halves(by(by(v, ir.Mul, everyByte), ir.And, 0x0f*everyByte), 4, func(v ir.Value) ir.Value { return v })
	pairs := halves(nibbles, 2, func(v ir.Value) ir.Value { return by(v, ir.And, 0x33*everyByte) })
	if c.Op(pairs) == ir.Sub && by(by(c.Arg(pairs, 1), ir.And, 0x55*everyByte), ir.LShr, 1) == c.Arg(pairs, 0) &&
		c.width(v)%32 == 0 {
		return c.Arg(pairs, 0)
	}
	return 0
}
