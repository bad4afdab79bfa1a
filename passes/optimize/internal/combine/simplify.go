package combine

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/fold"
	"github.com/wavepipe/wavepipe/ir/known"
)

// longestChain bounds a walk back through insertions.
const longestChain = 64

func (c *combiner) simplify(v ir.Value) ir.Value {
	op, t, args := c.Op(v), c.Type(v), c.Args(v)
	switch op {
	case ir.Phi:
		return c.SoleValue(v)
	case ir.Load:
		return loadConstant(c.Editor, v)
	case ir.Expect, ir.ExpectWithProbability:
		return args[0]
	case ir.IsConstant:
		if c.Op(args[0]) == ir.ConstInt || c.Op(args[0]) == ir.ConstFloat {
			return c.Bool(true)
		}
		return 0
	case ir.ExtractElement:
		return c.laneOf(args[0], args[1])
	case ir.InsertElement:
		return c.simplifyInsert(v)
	case ir.ShuffleVector:
		return c.simplifyShuffle(v)
	case ir.ExtractValue:
		return c.memberOf(args[0], args[1:])
	case ir.Store, ir.Br, ir.CondBr, ir.Call, ir.Alloca:
		return 0
	case ir.AMDWavefrontSize, ir.AMDMbcntHi, ir.AMDReadFirstLane, ir.AMDIsShared, ir.AMDIsPrivate:
		return c.simplifyWave(v)
	case ir.GEP:
		if c.rewrites && t.IsPtr() && c.Types.Bits(t) <= 64 {
			return 0
		}
		if offset, constant := c.ConstOffset(v); constant && offset == 0 {
			return args[0]
		}
		return 0
	}
	if len(args) > 0 && c.IsConst(args[0]) {
		if folded := fold.Constant(c.Func, v, args); folded != 0 {
			return folded
		}
	}
	switch {
	case op == ir.Select:
		return c.simplifySelect(args[0], args[1], args[2])
	case op.IsCast():
		return c.simplifyCast(op, args[0], t)
	case op == ir.ICmp:
		if c.Op(args[0]) == ir.AMDWorkgroupIDX || c.Op(args[0]) == ir.AMDWorkgroupIDY ||
			c.Op(args[0]) == ir.AMDWorkgroupIDZ {
			if c.Inst(v).Pred() == ir.IntULT && c.isGroupCount(args[1], args[0]) {
				return c.Bool(true)
			}
		}
		if result, decided := c.decide(c.Inst(v).Pred(), args[0], args[1]); decided {
			return c.ConstInt(t, truth(result))
		}
	case op == ir.IsFPClass:
		return c.denormalTest(v)
	case op == ir.FCmp:
		if c.Inst(v).Pred() == ir.FloatOLT && c.is(args[1], 0) && c.signIsClear(args[0], longestSign) {
			return c.Zero(t)
		}
	case len(args) == 2 && c.width(v) > 0 && c.Type(args[0]) == t:
		if same := c.simplifyInteger(op, args[0], args[1]); same != 0 || op.Effects()&ir.Commutes == 0 {
			return same
		}
		if c.IsConst(args[1]) && (op == ir.Add || op == ir.Xor) {
			return 0
		}
		return c.simplifyInteger(op, args[1], args[0])
	case t.Elem().IsFloat() && t.IsNumeric():
		return c.simplifyFloat(v)
	}
	return 0
}

func (c *combiner) simplifyInteger(op ir.Op, x, y ir.Value) ir.Value {
	t := c.Type(x)
	switch op {
	case ir.Add, ir.Shl, ir.LShr, ir.AShr:
		if c.is(y, 0) || op != ir.Add && c.is(x, 0) {
			return x
		}
		if op == ir.Add && c.Op(x) == ir.Sub && c.Arg(x, 1) == y {
			return c.Arg(x, 0)
		}
	case ir.Sub, ir.Xor:
		undoes := ir.Add
		if op == ir.Xor {
			undoes = ir.Xor
		}
		switch {
		case c.is(y, 0):
			return x
		case x == y:
			return c.Zero(t)
		case c.Op(x) == undoes && slices.Contains(c.Args(x), y):
			return c.Arg(x, 0) ^ c.Arg(x, 1) ^ y
		}
	case ir.Mul, ir.UDiv, ir.SDiv:
		if c.is(y, 1) || c.is(x, 0) {
			return x
		}
	case ir.URem:
		if c.known(x).Max() < c.known(y).One {
			return x
		}
	case ir.And:
		if x == y || c.known(x).Max()&^c.known(y).One == 0 {
			return x
		}
	case ir.Or:
		if x == y || c.known(y).Max()&^c.known(x).One == 0 {
			return x
		}
	case ir.SMin, ir.SMax, ir.UMin, ir.UMax:
		if loses, decided := c.decide(fold.KeepsFirst(op), y, x); !loses && decided {
			return x
		}
	}
	return 0
}

// decide returns the outcome of an integer comparison, if it is certain.
func (c *combiner) decide(p ir.Pred, x, y ir.Value) (result, decided bool) {
	if x == y {
		return fold.Compare(p, 0, 0, 8), true
	}
	return known.Decide(p, c.known(x), c.known(y))
}

func (c *combiner) simplifySelect(cond, x, y ir.Value) ir.Value {
	switch {
	case x == y || c.is(cond, 1) || c.Op(y) == ir.Poison:
		return x
	case c.is(cond, 0) || c.IsUndefined(cond) || c.Op(x) == ir.Poison:
		return y
	case c.Type(x) == c.Type(cond) && (c.is(x, 1) || x == cond) && (c.is(y, 0) || y == cond):
		return cond
	case c.Op(cond) == ir.ICmp && c.Inst(cond).Pred().IsEquality() && c.width(x) > 0 &&
		slices.Contains(c.Args(cond), x) && slices.Contains(c.Args(cond), y):
		if c.Inst(cond).Pred() == ir.IntEQ {
			return y
		}
		return x
	}
	return 0
}

func (c *combiner) simplifyCast(op ir.Op, x ir.Value, t ir.Type) ir.Value {
	if c.Type(x) == t {
		return x
	}
	inner := c.Operation(x)
	if !inner.IsCast() || c.Type(c.Arg(x, 0)) != t {
		return 0
	}
	source := c.Arg(x, 0)
	switch {
	case op == ir.BitCast && inner == ir.BitCast, op == ir.Trunc && (inner == ir.ZExt || inner == ir.SExt),
		op == ir.FPTrunc && inner == ir.FPExt,
		op == ir.AddrSpaceCast && inner == op && c.Type(x).AddrSpace() == ir.FlatSpace,
		(op == ir.IntToPtr && inner == ir.PtrToInt || op == ir.PtrToInt && inner == ir.IntToPtr) &&
			c.Types.Bits(t) == c.Types.Bits(c.Type(x)),
		op == ir.ZExt && inner == ir.Trunc && c.width(source) > 0 && c.known(source).Max() <= fold.Ones(c.width(x)):
		return source
	}
	return 0
}

// simplifyFloat knows the identities that hold for every value, signed zeros and NaNs included.
func (c *combiner) simplifyFloat(v ir.Value) ir.Value {
	in, args := c.Inst(v), c.Args(v)
	t := in.Type.Elem()
	sign, anyZero := uint64(1)<<(t.Bits()-1), in.Flags.Has(ir.NoSignedZeros)
	switch in.Op {
	case ir.FAdd:
		if c.is(args[1], sign) || anyZero && c.is(args[1], 0) {
			return args[0]
		}
	case ir.FSub:
		if c.is(args[1], 0) || anyZero && c.is(args[1], sign) {
			return args[0]
		}
	case ir.FMul, ir.FDiv:
		if c.is(args[1], ir.FloatBits(t, 1)) {
			return args[0]
		}
	case ir.FNeg:
		if c.Op(args[0]) == ir.FNeg {
			return c.Arg(args[0], 0)
		}
	case ir.Fabs:
		if c.signIsClear(args[0], longestSign) {
			return args[0]
		}
	case ir.Floor, ir.Ceil, ir.FTrunc, ir.Rint, ir.Canonicalize:
		if c.Op(args[0]) == in.Op {
			return args[0]
		}
	}
	return 0
}

// memberOf returns a member of an aggregate, if it is at hand.
func (c *combiner) memberOf(aggregate ir.Value, path []ir.Value) ir.Value {
	for steps := 0; len(path) > 0 && aggregate != 0; steps++ {
		if c.Op(aggregate) != ir.InsertValue || steps > 16*longestChain {
			aggregate, path = c.ConstMember(aggregate, int(c.Inst(path[0]).Aux)), path[1:]
			continue
		}
		written := c.Args(aggregate)[2:]
		switch n := min(len(written), len(path)); {
		case !slices.Equal(written[:n], path[:n]):
			aggregate = c.Arg(aggregate, 0)
		case n < len(written):
			return 0
		default:
			aggregate, path = c.Arg(aggregate, 1), path[n:]
		}
	}
	return aggregate
}
