package combine

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/fold"
	"github.com/wavepipe/wavepipe/ir/known"
)

// width returns the bits in each lane of an integer that the rules can reason about, and 0 for other values.
func (c *combiner) width(v ir.Value) int { return known.Width(c.Type(v)) }

// known returns what the sweep found when it passed v.
func (c *combiner) known(v ir.Value) known.Bits { return c.bits.Of(v) }

func (c *combiner) nonNegative(v ir.Value) bool { return c.known(v).NonNegative() }

// learn finds an instruction's bits, and gives a sum or product the flags that they prove.
func (c *combiner) learn(v ir.Value) known.Bits {
	if in, width := c.Inst(v), c.width(v); (in.Op == ir.Add || in.Op == ir.Mul) && width > 0 {
		x, y := c.known(c.Arg(v, 0)), c.known(c.Arg(v, 1))
		most, over := bits.Add64(x.Max(), y.Max(), 0)
		if in.Op == ir.Mul {
			over, most = bits.Mul64(x.Max(), y.Max())
		}
		if over == 0 && most <= fold.Ones(width) {
			in.Flags |= ir.NUW | when(most <= fold.Ones(width-1), ir.NSW)
		}
		in.Flags |= when(in.Flags.Has(ir.NSW) && x.NonNegative() && y.NonNegative(), ir.NUW)
	}
	return c.bits.Trust(v)
}

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
