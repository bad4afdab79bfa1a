package fold

import (
	"github.com/wavepipe/wavepipe/ir"
)

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// laneBits returns a lane of a constant number. An undefined one is taken to be zero.
func laneBits(f *ir.Func, v ir.Value, lane int) (uint64, bool) {
	if f.Op(v) == ir.ConstAggregate {
		v = f.Arg(v, lane)
	}
	in := f.Inst(v)
	return in.Aux, in.Op == ir.ConstInt || in.Op == ir.ConstFloat || in.Op == ir.Zero || f.IsUndefined(v)
}

// Number returns the integer or float of type t with these bits in every lane.
func Number(f *ir.Func, t ir.Type, x uint64) ir.Value {
	if t.Elem().IsFloat() {
		return f.ConstFloat(t, x)
	}
	return f.ConstInt(t, x)
}

// Constant returns the constant that instruction v yields for these operands, or 0.
func Constant(f *ir.Func, v ir.Value, args []ir.Value) ir.Value {
	if len(args) == 0 || len(args) > 3 || !f.IsConst(args[0]) || !f.Type(v).IsNumeric() {
		return 0
	}
	in := *f.Inst(v)
	for _, arg := range args {
		if !f.IsConst(arg) || !f.Type(arg).IsNumeric() {
			return 0
		}
	}
	from := f.Type(args[0])
	if from.Lanes() != in.Type.Lanes() && in.Op != ir.Select {
		if in.Op == ir.BitCast {
			return regroup(f, args[0], in.Type)
		}
		return 0
	}
	lanes := make([]ir.Value, 0, 4)
	for lane := range in.Type.Lanes() {
		var x [3]uint64
		for i, arg := range args {
			var known bool
			if x[i], known = laneBits(f, arg, lane); !known {
				return 0
			}
		}
		result, ok := Lane(&in, from.Elem(), f.Type(args[len(args)-1]).Elem(), x)
		if !ok {
			return 0
		}
		lanes = append(lanes, Number(f, in.Type.Elem(), result))
	}
	if in.Type.IsVector() {
		return f.ConstAggregate(in.Type, lanes...)
	}
	return lanes[0]
}

// regroup folds a bitcast that changes the number of lanes.
func regroup(f *ir.Func, x ir.Value, t ir.Type) ir.Value {
	from, to := f.Type(x).Elem().Bits(), t.Elem().Bits()
	lanes := make([]ir.Value, t.Lanes())
	for i := range lanes {
		var result uint64
		for done := 0; done < to; {
			at := i*to + done
			part, known := laneBits(f, x, at/from)
			if !known {
				return 0
			}
			result, done = result|part>>(at%from)<<done, done+from-at%from
		}
		lanes[i] = Number(f, t.Elem(), result)
	}
	if t.IsVector() {
		return f.ConstAggregate(t, lanes...)
	}
	return lanes[0]
}

// Lane evaluates one lane of an instruction, given the types of its first and last operands there.
// The bits above its width mean nothing in the result.
func Lane(in *ir.Inst, first, last ir.Type, x [3]uint64) (uint64, bool) {
	sign := uint64(1) << (first.Bits() - 1)
	switch in.Op {
	case ir.Select:
		return x[2-x[0]], true
	case ir.BitCast, ir.Freeze, ir.Trunc, ir.ZExt:
		return x[0], true
	case ir.ICmp:
		return truth(Compare(in.Pred(), x[0], x[1], first.Bits())), true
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
	return Int(in.Op, first.Bits(), x[0], x[1], x[2])
}
