package combine

import (
	"math"
	"math/bits"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/internal/floats"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

func ones(width int) uint64 { return 1<<uint(width) - 1 }

func isNumeric(t ir.Type) bool {
	return (t.Elem().IsInt() || t.Elem().IsFloat()) && t.Elem().Bits() <= 64
}

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// laneBits returns a lane of a constant number. An undefined one is taken to be zero.
func laneBits(e *ssa.Editor, v ir.Value, lane int) (uint64, bool) {
	if e.Op(v) == ir.ConstAggregate {
		v = e.Arg(v, lane)
	}
	in := e.Inst(v)
	return in.Aux, in.Op >= ir.ConstInt && in.Op <= ir.Poison
}

func number(e *ssa.Editor, t ir.Type, x uint64) ir.Value {
	if t.Elem().IsFloat() {
		return e.ConstFloat(t, x)
	}
	return e.ConstInt(t, x)
}

// Fold returns the constant that instruction v yields for these operands, or 0.
func Fold(e *ssa.Editor, v ir.Value, args []ir.Value) ir.Value {
	in := *e.Inst(v)
	if len(args) == 0 || len(args) > 3 || !isNumeric(in.Type) {
		return 0
	}
	for _, arg := range args {
		if !e.IsConst(arg) || !isNumeric(e.Type(arg)) {
			return 0
		}
	}
	from := e.Type(args[0])
	if from.Lanes() != in.Type.Lanes() && in.Op != ir.Select {
		if in.Op == ir.BitCast {
			return regroup(e, args[0], in.Type)
		}
		return 0
	}
	lanes := make([]ir.Value, 0, 4)
	for lane := range in.Type.Lanes() {
		var x [3]uint64
		for i, arg := range args {
			var known bool
			if x[i], known = laneBits(e, arg, lane); !known {
				return 0
			}
		}
		result, ok := evaluate(&in, from.Elem(), e.Type(args[len(args)-1]).Elem(), x)
		if !ok {
			return 0
		}
		lanes = append(lanes, number(e, in.Type.Elem(), result))
	}
	if in.Type.IsVector() {
		return e.ConstAggregate(in.Type, lanes...)
	}
	return lanes[0]
}

// regroup folds a bitcast that changes the number of lanes.
func regroup(e *ssa.Editor, x ir.Value, t ir.Type) ir.Value {
	from, to := e.Type(x).Elem().Bits(), t.Elem().Bits()
	lanes := make([]ir.Value, t.Lanes())
	for i := range lanes {
		var result uint64
		for done := 0; done < to; {
			at := i*to + done
			part, known := laneBits(e, x, at/from)
			if !known {
				return 0
			}
			result, done = result|part>>(at%from)<<done, done+from-at%from
		}
		lanes[i] = number(e, t.Elem(), result)
	}
	if t.IsVector() {
		return e.ConstAggregate(t, lanes...)
	}
	return lanes[0]
}

func evaluate(in *ir.Inst, first, last ir.Type, x [3]uint64) (uint64, bool) {
	sign := uint64(1) << (first.Bits() - 1)
	switch in.Op {
	case ir.Select:
		return x[2-x[0]], true
	case ir.BitCast, ir.Freeze, ir.Trunc, ir.ZExt:
		return x[0], true
	case ir.FNeg:
		return x[0] ^ sign, true
	case ir.Fabs:
		return x[0] &^ sign, true
	case ir.CopySign:
		return x[0]&^sign | x[1]&sign, true
	case ir.SIToFP, ir.UIToFP:
		n := ir.SignExtend(x[0], first.Bits())
		if in.Op == ir.UIToFP {
			n = int64(x[0])
		}
		exact := n > -1<<53 && n < 1<<53 && (n >= 0 || in.Op == ir.SIToFP) // else it would be rounded twice
		return ir.FloatBits(in.Type.Elem(), float64(n)), exact
	}
	if first.IsFloat() {
		return evaluateFloat(in, first, last, x)
	}
	return evaluateInt(in, first.Bits(), x)
}

func compareInts(p ir.Pred, x, y uint64, width int) bool {
	if p.IsSigned() {
		sign := uint64(1) << (width - 1)
		p, x, y = p-ir.IntSGT+ir.IntUGT, x^sign, y^sign
	}
	return [...]bool{x == y, x != y, x > y, x >= y, x < y, x <= y}[p-ir.IntEQ]
}

func evaluateInt(in *ir.Inst, width int, operands [3]uint64) (uint64, bool) {
	x, y := operands[0], operands[1]
	sx, sy := ir.SignExtend(x, width), ir.SignExtend(y, width)
	if in.Op >= ir.UDiv && in.Op <= ir.SRem && y == 0 {
		return 0, false
	}
	switch in.Op {
	case ir.Add:
		return x + y, true
	case ir.Sub:
		return x - y, true
	case ir.Mul:
		return x * y, true
	case ir.UDiv:
		return x / y, true
	case ir.SDiv:
		return uint64(sx / sy), true
	case ir.URem:
		return x % y, true
	case ir.SRem:
		return uint64(sx % sy), true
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
	case ir.ICmp:
		return truth(compareInts(in.Pred(), x, y, width)), true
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
	case ir.Ctpop:
		return uint64(bits.OnesCount64(x)), true
	case ir.Bswap:
		return bits.ReverseBytes64(x) >> (64 - width), true
	case ir.BitReverse:
		return bits.Reverse64(x) >> (64 - width), true
	case ir.Fshl, ir.Fshr:
		left := operands[2] % uint64(width)
		if in.Op == ir.Fshr {
			left = uint64(width) - left
		}
		return x<<left | y>>(uint64(width)-left), true
	}
	return 0, false
}

func isSubnormal(t ir.Type, raw uint64) bool {
	exponent := ir.FloatBits(t, math.Inf(1))
	return raw&exponent == 0 && raw&ones(t.Bits()-1) != 0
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
		return truth(floats.Compare(in.Pred(), x, y)), true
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
		if result, known = floats.Evaluate(in.Op, x, y); !known {
			return 0, false
		}
	}
	rounded := ir.FloatBits(to, result)
	return rounded, !math.IsNaN(result) && !isSubnormal(to, rounded)
}
