// Package known says which bits of an integer are certainly clear, certainly set, or copies of its sign.
//
// [Apply] is the rule for one operation. A [Table] applies it to instructions as they are met or made,
// so a question costs one look-up and never a walk.
package known

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/fold"
)

// Bits is what holds in every lane of an integer of 1 to 64 bits. Of other values the Width is 0.
type Bits struct {
	Zero, One uint64
	Width     uint8

	copies uint8 // bits below the sign bit that equal it, which may be fewer than Zero and One show
}

// Constant returns the bits of x.
func Constant(x uint64, width int) Bits {
	return Bits{Zero: ^x & fold.Ones(width), One: x & fold.Ones(width), Width: uint8(width)}
}

// Within returns the bits of a number that has none outside a mask.
func Within(mask uint64, width int) Bits {
	return Bits{Zero: ^mask & fold.Ones(width), Width: uint8(width)}
}

// AtMost returns the bits of a number no greater than a limit.
func AtMost(limit uint64, width int) Bits { return Within(fold.Ones(bits.Len64(limit)), width) }

// Max returns the bits that can be set, which is the greatest unsigned value.
func (k Bits) Max() uint64 { return ^k.Zero & fold.Ones(int(k.Width)) }

// IsConstant reports whether all bits are known, so that the value is One.
func (k Bits) IsConstant() bool { return k.Width > 0 && k.Max() == k.One }

// NonNegative reports whether the sign bit is clear.
func (k Bits) NonNegative() bool { return k.Zero&k.sign() != 0 }

// LowZeros returns how many of the lowest bits are clear.
func (k Bits) LowZeros() int { return bits.TrailingZeros64(^k.Zero) }

// SignedBits returns how many bits the value needs as a signed number.
func (k Bits) SignedBits() int {
	return min(int(k.Width-k.copies), 1+bits.Len64(min(k.Max(), ^k.One&fold.Ones(int(k.Width)))))
}

// Meet returns what holds of a value that is one of two.
func (k Bits) Meet(o Bits) Bits {
	return Bits{Zero: k.Zero & o.Zero, One: k.One & o.One, Width: k.Width}.fitting(max(k.SignedBits(), o.SignedBits()))
}

// Bounds returns the least and greatest values, with the sign bit flipped if they are to order as signed.
func (k Bits) Bounds(signed bool) (lo, hi uint64) {
	if !signed {
		return k.One, k.Max()
	}
	sign, half := k.sign(), uint64(1)<<(k.SignedBits()-1)
	return max(k.One&^sign|k.Zero&sign, sign-half), min(k.Max()&^sign|^k.One&sign, sign+half-1)
}

// Decide returns the outcome of an integer comparison, if it is certain.
func Decide(p ir.Pred, x, y Bits) (result, certain bool) {
	if x.Width == 0 {
		return false, false
	}
	if p.IsEquality() {
		return p == ir.IntNE, x.One&y.Zero|x.Zero&y.One != 0
	}
	lowX, highX := x.Bounds(p.IsSigned())
	lowY, highY := y.Bounds(p.IsSigned())
	result = fold.Compare(p.Unsigned(), lowX, highY, 64)
	return result, result == fold.Compare(p.Unsigned(), highX, lowY, 64)
}

func (k Bits) sign() uint64 { return 1<<k.Width>>1 | uint64(k.Width>>6)<<63 }

// fitting adds that the value fits a number of signed bits.
func (k Bits) fitting(signed int) Bits {
	k.copies = uint8(max(int(k.Width)-max(signed, 1), 0))
	return k
}

// aligned adds that some of the lowest bits are clear.
func (k Bits) aligned(zeros int) Bits {
	k.Zero |= fold.Ones(min(zeros, int(k.Width)))
	return k
}

// Resize returns the bits of a Trunc, ZExt or SExt.
func Resize(op ir.Op, x Bits, width int) Bits {
	k, from := Bits{Zero: x.Zero, One: x.One, Width: uint8(width)}, int(x.Width)
	switch {
	case from == 0:
		return k
	case op == ir.ZExt:
		k.Zero |= ^fold.Ones(from)
	default:
		k.Zero, k.One = uint64(ir.SignExtend(k.Zero, from)), uint64(ir.SignExtend(k.One, from))
		k = k.fitting(x.SignedBits())
	}
	k.Zero, k.One = k.Zero&fold.Ones(width), k.One&fold.Ones(width)
	return k
}

// Apply returns the bits of an operation on two integers of its own type, whatever its flags.
func Apply(op ir.Op, x, y Bits) Bits {
	width, none := int(x.Width), Bits{Width: x.Width}
	switch op {
	case ir.And:
		return Bits{x.Zero | y.Zero, x.One & y.One, x.Width, 0}.fitting(max(x.SignedBits(), y.SignedBits()))
	case ir.Or:
		return Bits{x.Zero & y.Zero, x.One | y.One, x.Width, 0}.fitting(max(x.SignedBits(), y.SignedBits()))
	case ir.Xor:
		return Bits{x.Zero&y.Zero | x.One&y.One, x.Zero&y.One | x.One&y.Zero, x.Width, 0}.fitting(max(x.SignedBits(),
			y.SignedBits()))
	case ir.Shl, ir.LShr, ir.AShr:
		return shift(op, x, y)
	case ir.Add, ir.Sub:
		if op == ir.Add && x.Max()&y.Max() == 0 { // nothing carries
			return Apply(ir.Or, x, y)
		}
		if most, over := bits.Add64(x.Max(), y.Max(), 0); op == ir.Add && over == 0 {
			none = AtMost(most, width)
		}
		return none.aligned(min(x.LowZeros(), y.LowZeros())).fitting(max(x.SignedBits(), y.SignedBits()) + 1)
	case ir.Mul:
		if over, most := bits.Mul64(x.Max(), y.Max()); over == 0 {
			none = AtMost(most, width)
		}
		return none.aligned(x.LowZeros() + y.LowZeros()).fitting(x.SignedBits() + y.SignedBits())
	case ir.MulHiU:
		high, low := bits.Mul64(x.Max(), y.Max())
		return AtMost(high<<(64-width)|low>>width, width)
	case ir.UDiv:
		return AtMost(x.Max()/max(y.One, 1), width)
	case ir.URem:
		return AtMost(min(x.Max(), y.Max()-1), width)
	case ir.UMin:
		return AtMost(min(x.Max(), y.Max()), width)
	case ir.SMax:
		k := x.Meet(y)
		k.Zero |= (x.Zero | y.Zero) & x.sign()
		return k
	case ir.UMax, ir.SMin:
		return x.Meet(y)
	}
	return none
}

// shift is right too where an amount beyond the width is taken modulo the width.
func shift(op ir.Op, x, amount Bits) Bits {
	width, all, k := int(x.Width), fold.Ones(int(x.Width)), Bits{Width: x.Width}
	switch n := amount.Max(); {
	case amount.IsConstant() && n < uint64(width):
		if op == ir.Shl {
			return Bits{^(x.Max() << n) & all, x.One << n & all, x.Width, 0}.fitting(x.SignedBits() + int(n))
		}
		if op == ir.LShr {
			return Bits{^(x.Max() >> n) & all, x.One >> n, x.Width, 0}
		}
		k.Zero, k.One = uint64(ir.SignExtend(x.Zero, width)>>n)&all, uint64(ir.SignExtend(x.One, width)>>n)&all
		return k.fitting(x.SignedBits() - int(n))
	case op == ir.LShr:
		return AtMost(x.Max(), width)
	case op == ir.AShr:
		return k.fitting(x.SignedBits())
	case n < uint64(width):
		k = Within(fold.Ones(bits.Len64(x.Max())+int(n)), width)
	}
	return k.aligned(x.LowZeros())
}
