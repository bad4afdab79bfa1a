// Package fold computes operations on constants.
package fold

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/ir"
)

// Ones returns the mask of the low n bits.
func Ones(n int) uint64 { return 1<<uint(n) - 1 }

// Compare evaluates an integer predicate on zero-extended numbers of a width.
func Compare(p ir.Pred, x, y uint64, width int) bool {
	if p.IsSigned() {
		x, y = x^1<<(width-1), y^1<<(width-1)
	}
	switch p {
	case ir.IntEQ:
		return x == y
	case ir.IntNE:
		return x != y
	case ir.IntUGT, ir.IntSGT:
		return x > y
	case ir.IntUGE, ir.IntSGE:
		return x >= y
	case ir.IntULT, ir.IntSLT:
		return x < y
	}
	return x <= y
}

// Int evaluates an operation on zero-extended integers of at most 64 bits; those that it does not take are ignored.
// The bits above the width mean nothing in the result. It fails for a division by zero, and for operations that it does
// not know.
func Int(op ir.Op, width int, x, y, z uint64) (result uint64, ok bool) {
	sx, sy := ir.SignExtend(x, width), ir.SignExtend(y, width)
	switch op {
	case ir.Add:
		return x + y, true
	case ir.Sub:
		return x - y, true
	case ir.Mul:
		return x * y, true
	case ir.MulHiU:
		return x * y >> width, width <= 32
	case ir.MulHiS:
		return uint64(sx * sy >> width), width <= 32
	case ir.UDiv, ir.SDiv, ir.URem, ir.SRem:
		return divide(op, x, y, sx, sy)
	case ir.Shl:
		return x << y, true
	case ir.LShr:
		return x >> y, true
	case ir.AShr:
		return uint64(sx >> y), true
	case ir.And:
		return x & y, true
	case ir.Or:
		return x | y, true
	case ir.Xor:
		return x ^ y, true
	case ir.SExt:
		return uint64(sx), true
	case ir.SMin:
		return uint64(min(sx, sy)), true
	case ir.SMax:
		return uint64(max(sx, sy)), true
	case ir.UMin:
		return min(x, y), true
	case ir.UMax:
		return max(x, y), true
	case ir.Abs:
		return uint64(max(sx, -sx)), true
	case ir.Ctlz:
		return uint64(width - bits.Len64(x)), true
	case ir.Cttz:
		return uint64(min(bits.TrailingZeros64(x), width)), true
	case ir.LeadingZeros, ir.TrailingZeros: // which give -1 for zero
		count := bits.TrailingZeros64(x)
		if op == ir.LeadingZeros {
			count = width - bits.Len64(x)
		}
		return uint64(count) | -truth(x == 0), true
	case ir.Ctpop:
		return uint64(bits.OnesCount64(x)), true
	case ir.Bswap:
		return bits.ReverseBytes64(x) >> (64 - width), true
	case ir.BitReverse:
		return bits.Reverse64(x) >> (64 - width), true
	case ir.Fshl, ir.Fshr:
		left := z % uint64(width)
		if op == ir.Fshr {
			left = uint64(width) - left
		}
		return x<<left | y>>(uint64(width)-left), true
	}
	return 0, false
}

func divide(op ir.Op, x, y uint64, sx, sy int64) (uint64, bool) {
	switch {
	case y == 0:
		return 0, false
	case op == ir.UDiv:
		return x / y, true
	case op == ir.SDiv:
		return uint64(sx / sy), true
	case op == ir.URem:
		return x % y, true
	}
	return uint64(sx % sy), true
}

// KeepsFirst returns the strict predicate under which SMin, SMax, UMin or UMax gives its first operand.
func KeepsFirst(op ir.Op) ir.Pred {
	switch op {
	case ir.SMin:
		return ir.IntSLT
	case ir.SMax:
		return ir.IntSGT
	case ir.UMin:
		return ir.IntULT
	}
	return ir.IntUGT
}
