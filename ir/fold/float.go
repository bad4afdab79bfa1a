package fold

import (
	"math"

	"github.com/wavepipe/wavepipe/ir"
)

// Float computes an operation of one or two operands in double, which has over twice the precision of the
// narrower formats, so that rounding twice changes nothing. NaNs and denormals are for the caller to keep out.
func Float(op ir.Op, x, y float64) (result float64, ok bool) {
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

// CompareFloats evaluates a float predicate, which has a bit for each outcome.
func CompareFloats(p ir.Pred, x, y float64) bool {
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

func isSubnormal(t ir.Type, raw uint64) bool {
	exponent := ir.FloatBits(t, math.Inf(1))
	return raw&exponent == 0 && raw&Ones(t.Bits()-1) != 0
}

// evaluateFloat leaves alone what depends on the denormal mode or on a NaN's payload.
func evaluateFloat(in *ir.Inst, t, last ir.Type, raw [3]uint64) (uint64, bool) {
	x, y, z := ir.FloatFromBits(t, raw[0]), ir.FloatFromBits(t, raw[1]), ir.FloatFromBits(t, raw[2])
	if isSubnormal(t, raw[0]) || last == t && (isSubnormal(t, raw[1]) || isSubnormal(t, raw[2])) {
		return 0, false
	}
	to := in.Type.Elem()
	var result float64
	switch in.Op {
	case ir.FCmp:
		return truth(CompareFloats(in.Pred(), x, y)), true
	case ir.FPToSI:
		return uint64(int64(x)), math.Abs(x) < math.Ldexp(1, to.Bits()-1)
	case ir.FPToUI:
		return uint64(x), x >= 0 && x < math.Ldexp(1, to.Bits())
	case ir.FPExt, ir.FPTrunc, ir.Canonicalize:
		result = x
	case ir.Ldexp:
		result = math.Ldexp(x, int(max(min(ir.SignExtend(raw[1], last.Bits()), 1<<12), -1<<12)))
	case ir.FMA, ir.FMulAdd:
		result = math.FMA(x, y, z)
		if product := x * y; t != ir.Double && (result-product != z || result-z != product) {
			return 0, false
		}
	default:
		var known bool
		if result, known = Float(in.Op, x, y); !known {
			return 0, false
		}
	}
	rounded := ir.FloatBits(to, result)
	return rounded, !math.IsNaN(result) && !isSubnormal(to, rounded)
}
