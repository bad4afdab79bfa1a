// Package floats does the arithmetic of constant folding.
package floats

import (
	"math"

	"github.com/wavepipe/wavepipe/ir"
)

// Evaluate computes an operation of one or two operands in double, which has over twice the precision of the
// narrower formats, so that rounding twice changes nothing. NaNs and denormals are for the caller to keep out.
func Evaluate(op ir.Op, x, y float64) (result float64, ok bool) {
	switch op {
	case ir.FAdd:
		return x + y, true
	case ir.FSub:
		return x - y, true
	case ir.FMul:
		return x * y, true
	case ir.FDiv, ir.FDivExact:
		return x / y, true
	case ir.Sqrt:
		return math.Sqrt(x), true
	case ir.Floor:
		return math.Floor(x), true
	case ir.Ceil:
		return math.Ceil(x), true
	case ir.FTrunc:
		return math.Trunc(x), true
	case ir.Rint, ir.NearbyInt, ir.RoundEven:
		return math.RoundToEven(x), true
	case ir.Round:
		return math.Round(x), true
	case ir.MinNum:
		return min(x, y), true
	case ir.MaxNum:
		return max(x, y), true
	}
	return 0, false
}

// Compare evaluates a float predicate, which has a bit for each outcome.
func Compare(p ir.Pred, x, y float64) bool {
	outcome := ir.FloatUNO
	switch {
	case x == y:
		outcome = ir.FloatOEQ
	case x > y:
		outcome = ir.FloatOGT
	case x < y:
		outcome = ir.FloatOLT
	}
	return p&outcome != 0
}
