package combine

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
)

// known is the bits that are certainly clear and certainly set in every lane of an integer.
type known struct{ zero, one uint64 }

func (k known) meet(o known) known { return known{k.zero & o.zero, k.one & o.one} }

func (k known) largest(width int) uint64 { return ^k.zero & ones(width) }

func (k known) lowZeros() int { return bits.TrailingZeros64(^k.zero) }

func atMost(limit uint64) known { return known{zero: ^ones(bits.Len64(limit))} }

// width returns the bits in each lane of an integer that the rules can reason about, and 0 for other values.
func (c *combiner) width(v ir.Value) int {
	if t := c.Type(v).Elem(); t.IsInt() && t.Bits() <= 64 {
		return t.Bits()
	}
	return 0
}

// known returns what the sweep found when it passed v. Of a value that it has not reached, nothing is known.
func (c *combiner) known(v ir.Value) known {
	if x, constant := c.Bits(v); constant {
		return known{^x & ones(c.Type(v).Elem().Bits()), x}
	}
	if int(v) < len(c.facts) {
		return c.facts[v]
	}
	return known{}
}

func (c *combiner) nonNegative(v ir.Value) bool {
	width := c.width(v)
	return width > 0 && c.known(v).zero>>(width-1) != 0
}

func (c *combiner) learn(v ir.Value) known {
	width := c.width(v)
	if width == 0 {
		return known{}
	}
	k := c.derive(v, width)
	if op := c.Op(v); op == ir.Load || op >= ir.Call {
		if lo, hi, ok := c.Range(v); ok && lo < hi {
			k.zero |= atMost(hi - 1).zero
		}
	}
	c.facts = table.Grown(c.facts, c.NumValues())
	c.facts[v] = known{k.zero & ones(width), k.one & ones(width)}
	return c.facts[v]
}

func (c *combiner) derive(v ir.Value, width int) (k known) {
	in, args := c.Inst(v), c.Args(v)
	switch in.Op {
	case ir.AMDWorkitemIDX, ir.AMDWorkitemIDY, ir.AMDWorkitemIDZ:
		return atMost(groupSize(c.Func, int(in.Op-ir.AMDWorkitemIDX), 1024) - 1)
	case ir.Ctlz, ir.Cttz, ir.Ctpop:
		return atMost(uint64(width))
	case ir.Select:
		return c.known(args[1]).meet(c.known(args[2]))
	case ir.Phi:
		return c.derivePhi(v, width)
	case ir.Trunc, ir.ZExt, ir.SExt:
		from := c.width(args[0])
		if k = c.known(args[0]); from == 0 {
			return known{}
		} else if in.Op == ir.SExt {
			return known{uint64(ir.SignExtend(k.zero, from)), uint64(ir.SignExtend(k.one, from))}
		}
		return known{k.zero | ^ones(from), k.one}
	}
	if len(args) != 2 || c.Type(args[0]) != in.Type {
		return known{}
	}
	x, y := c.known(args[0]), c.known(args[1])
	mostX, mostY := x.largest(width), y.largest(width)
	n, constant := c.Bits(args[1])
	switch in.Op {
	case ir.And:
		return known{x.zero | y.zero, x.one & y.one}
	case ir.Or:
		return known{x.zero & y.zero, x.one | y.one}
	case ir.Xor:
		return known{x.zero&y.zero | x.one&y.one, x.zero&y.one | x.one&y.zero}
	case ir.Shl:
		if constant {
			return known{x.zero<<n | ones(int(min(n, 64))), x.one << n}
		}
		k.zero = ones(x.lowZeros())
	case ir.LShr:
		if k = atMost(mostX); constant {
			return known{^(mostX >> n), x.one >> n}
		}
	case ir.AShr:
		if constant {
			return known{uint64(ir.SignExtend(x.zero, width) >> n), uint64(ir.SignExtend(x.one, width) >> n)}
		}
	case ir.Add, ir.Mul:
		most, over := bits.Add64(mostX, mostY, 0)
		low := min(x.lowZeros(), y.lowZeros())
		if in.Op == ir.Mul {
			over, most = bits.Mul64(mostX, mostY)
			low = x.lowZeros() + y.lowZeros()
		}
		if over == 0 && most <= ones(width) {
			k = atMost(most)
			in.Flags |= ir.NUW | when(most <= ones(width-1), ir.NSW)
		}
		if k.zero |= ones(min(low, 64)); in.Flags.Has(ir.NSW) && (mostX|mostY) <= ones(width-1) {
			k.zero |= 1 << (width - 1)
			in.Flags |= ir.NUW
		}
	case ir.Sub:
		k.zero = ones(min(x.lowZeros(), y.lowZeros()))
	case ir.UDiv:
		return atMost(mostX / max(y.one, 1))
	case ir.URem:
		return atMost(min(mostX, mostY-1))
	case ir.UMin:
		return atMost(min(mostX, mostY))
	case ir.SMax:
		return known{x.zero&y.zero | (x.zero|y.zero)&(1<<(width-1)), x.one & y.one}
	case ir.UMax, ir.SMin:
		return x.meet(y)
	}
	return k
}

// derivePhi knows too that a counter that starts from zero or more and only grows is never negative.
func (c *combiner) derivePhi(phi ir.Value, width int) known {
	k := known{ones(width), ones(width)}
	for _, arg := range c.Args(phi) {
		of := c.known(arg)
		if in := c.Inst(arg); in.Op == ir.Add && c.Resolve(c.Arg(arg, 0)) == phi {
			step := c.Resolve(c.Arg(arg, 1))
			if of = (known{zero: ones(c.known(step).lowZeros())}); in.Flags.Has(ir.NSW) && c.nonNegative(step) {
				of.zero |= 1 << (width - 1)
			}
		}
		k = k.meet(of)
	}
	return k
}

// bounds returns the least and greatest values of v, with the sign bit flipped if they are to order as signed.
func (c *combiner) bounds(v ir.Value, signed bool) (lo, hi uint64) {
	k, width := c.known(v), c.width(v)
	if sign := uint64(1) << (width - 1); signed {
		k = known{k.zero&^sign | k.one&sign, k.one&^sign | k.zero&sign}
	}
	return k.one, k.largest(width)
}
