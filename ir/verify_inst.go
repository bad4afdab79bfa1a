package ir

import (
	"fmt"
	"slices"
)

// need returns "" if ok holds, and else the fault.
func need(ok bool, fault string) string {
	if ok {
		return ""
	}
	return fault
}

// arity returns how many operands an instruction takes, and whether it may take more.
func arity(op Op) (n int, orMore bool) {
	switch op {
	case Unreachable, Br, Fence:
		return 0, false
	case Ret, Phi:
		return 0, true
	case Switch, GEP, Call:
		return 1, true
	case ExtractValue:
		return 2, true
	case InsertValue:
		return 3, true
	case ICmp, FCmp, ExtractElement, Store, AtomicRMW:
		return 2, false
	case Select, InsertElement, ShuffleVector, CmpXchg:
		return 3, false
	}
	if op.IsBinary() {
		return 2, false
	}
	return 1, false
}

// instFault says what is wrong with v as an op, or returns "". The operands are known to exist.
func (c *Verifier) instFault(v Value, op Op) string {
	f := c.f
	if op.IsIntrinsic() {
		return f.Op(v).Describe().Fault(&f.Body, f.Type(v), f.Args(v))
	}
	in, args := &f.insts[v], f.Args(v)
	if n, orMore := arity(op); len(args) < n || len(args) > n && !orMore {
		return fmt.Sprintf("it takes %d operands", n)
	}
	var x, y, z Type
	switch len(args) {
	default:
		z = f.Type(args[2])
		fallthrough
	case 2:
		y = f.Type(args[1])
		fallthrough
	case 1:
		x = f.Type(args[0])
	case 0:
	}
	switch t := in.Type; {
	case op.Is(OpInteger):
		return need(t.Elem().IsInt() && x == t && y == t, "it takes two integers of its own type")
	case op.IsBinary():
		return need(t.Elem().IsFloat() && x == t && y == t, "it takes two floating-point values of its own type")
	case op.IsCast():
		return c.castFault(op, x, t)
	case op.IsTerminator():
		return c.terminatorFault(v, x)
	case op.Is(OpAccesses):
		return c.accessFault(in, x, y, z)
	}
	switch t := in.Type; op {
	case FNeg:
		return need(t.Elem().IsFloat() && x == t, "it takes a floating-point value of its own type")
	case Freeze:
		return need(x == t, "it takes a value of its own type")
	case ICmp:
		return need(x == y && (x.Elem().IsInt() || x.Elem().IsPtr()) && t == x.WithElem(I1) && in.Pred().IsInt(),
			"it compares two integers or pointers of one type, by an integer predicate")
	case FCmp:
		return need(x == y && x.Elem().IsFloat() && t == x.WithElem(I1) && in.Pred().IsFloat(),
			"it compares two floating-point values of one type, by a floating-point predicate")
	case Select:
		return need((x == I1 || x == t.WithElem(I1)) && y == t && z == t, "it takes an i1 condition and two values of its own type")
	case Phi:
		return need(len(args) == len(f.Targets(v)) && !slices.ContainsFunc(args, func(arg Value) bool { return f.Type(arg) != t }),
			"it takes one value of its own type for each block")
	case ExtractElement:
		return need(x.IsVector() && y.IsInt() && t == x.Elem(), "it takes a vector and an integer, and yields an element")
	case InsertElement:
		return need(x.IsVector() && y == x.Elem() && z.IsInt() && t == x, "it takes a vector, an element and an integer")
	case ShuffleVector:
		return c.shuffleFault(v, x, y, z)
	case ExtractValue:
		return need(c.memberType(x, args[1:]) == t && t != Void, "its indices must lead to a member of its own type")
	case InsertValue:
		return need(c.memberType(x, args[2:]) == y && x == t, "its indices must lead to a member of the inserted type")
	case Alloca:
		return need(x.IsInt() && t.IsPtr() && c.types.IsSized(in.ElemType()), "it takes a type with a size and an integer count")
	case GEP:
		return c.gepFault(in, args)
	case VAArg:
		return need(x.IsPtr(), "it takes a pointer")
	default:
		return c.callFault(in, args)
	}
}

func (c *Verifier) castFault(op Op, from, to Type) string {
	x, y := from.Elem(), to.Elem()
	if !x.IsScalar() || !y.IsScalar() {
		return "only scalars and vectors can be converted"
	}
	if op == BitCast {
		if x.IsPtr() || y.IsPtr() {
			return need(x == y && from.Lanes() == to.Lanes(), "a pointer can be bitcast only to a pointer of its address space")
		}
		return need(from.Bits() == to.Bits(), "the sizes differ")
	}
	if from.WithElem(I1) != to.WithElem(I1) {
		return "the numbers of lanes differ"
	}
	switch op {
	case Trunc:
		return need(x.IsInt() && y.IsInt() && x.Bits() > y.Bits(), "it makes an integer narrower")
	case ZExt, SExt:
		return need(x.IsInt() && y.IsInt() && x.Bits() < y.Bits(), "it makes an integer wider")
	case FPTrunc:
		return need(x.IsFloat() && y.IsFloat() && x.Bits() > y.Bits(), "it makes a floating-point value narrower")
	case FPExt:
		return need(x.IsFloat() && y.IsFloat() && x.Bits() < y.Bits(), "it makes a floating-point value wider")
	case FPToUI, FPToSI:
		return need(x.IsFloat() && y.IsInt(), "it converts floating-point to integer")
	case UIToFP, SIToFP:
		return need(x.IsInt() && y.IsFloat(), "it converts integer to floating-point")
	case PtrToInt, PtrToAddr:
		return need(x.IsPtr() && y.IsInt(), "it converts a pointer to an integer")
	case IntToPtr:
		return need(x.IsInt() && y.IsPtr(), "it converts an integer to a pointer")
	}
	return need(x.IsPtr() && y.IsPtr() && x != y, "it converts between pointers of different address spaces")
}

func (c *Verifier) terminatorFault(v Value, x Type) string {
	f := c.f
	args, targets := f.Args(v), f.Targets(v)
	switch f.Op(v) {
	case Ret:
		if x != f.ResultType() || len(args) > 1 {
			return "the function returns " + c.types.String(f.ResultType())
		}
	case Br:
		return need(len(targets) == 1, "it takes one target")
	case CondBr:
		return need(x == I1 && len(targets) == 2, "it takes an i1 and two targets")
	case Switch:
		if !x.IsInt() || len(targets) != len(args) {
			return "it takes an integer, a default target and a target for each case"
		}
		c.cases = c.cases[:0]
		for _, arg := range args[1:] {
			if f.Type(arg) != x || f.Op(arg) != ConstInt && f.Op(arg) != ConstWide {
				return "each case must be a constant integer of the tested type"
			}
			c.cases = append(c.cases, uint64(arg))
		}
		order := func(a, b uint64) int { return slices.Compare(f.Words(Value(a)), f.Words(Value(b))) }
		slices.SortFunc(c.cases, order)
		return need(len(slices.CompactFunc(c.cases, func(a, b uint64) bool { return order(a, b) == 0 })) == len(args)-1, "a case occurs twice")
	}
	return ""
}

func (c *Verifier) accessFault(in *Inst, x, y, z Type) string {
	ptr, data, ordering := x, y, in.Ordering()
	switch in.Op {
	case Fence:
		return need(ordering.Acquires() || ordering.Releases(), "its ordering must be acquire, release, acq_rel or seq_cst")
	case Load:
		data = in.Type
	case Store:
		ptr, data = y, x
	}
	switch size := c.types.Bits(data); {
	case !ptr.IsPtr():
		return "the address must be a pointer"
	case !c.types.IsSized(data):
		return "the type has no size"
	case ordering == NotAtomic && (in.Op == Load || in.Op == Store):
		return ""
	case size < 8 || size&(size-1) != 0:
		return "an atomic access needs a scalar or vector whose size in bytes is a power of two"
	case in.Op == Load:
		return need(ordering != Release && ordering != AcqRel, "a load cannot release")
	case in.Op == Store:
		return need(ordering != Acquire && ordering != AcqRel, "a store cannot acquire")
	case !ordering.Synchronizes():
		return "its ordering must be at least monotonic"
	case in.Op == CmpXchg:
		if failure := in.FailureOrdering(); failure != Monotonic && failure != Acquire && failure != SeqCst {
			return "its failure ordering must be monotonic, acquire or seq_cst"
		}
		return need((data.IsInt() || data.IsPtr()) && z == data && in.Type.Kind() == StructKind && slices.Equal(c.types.Fields(in.Type), []Type{data, I1}),
			"it takes two integers or pointers of one type, and yields one with an i1")
	case in.Type != data:
		return "it yields the type of its operand"
	case in.RMWOp().IsFloat():
		return need(data.Elem().IsFloat(), "the operation needs a floating-point value")
	}
	return need(data.IsInt() || in.RMWOp() == RMWXchg && data.IsScalar(), "the operation needs an integer")
}

func (c *Verifier) shuffleFault(v Value, x, y, mask Type) string {
	f := c.f
	if !x.IsVector() || x != y || !mask.IsVector() || mask.Elem() != I32 || f.Type(v) != mask.WithElem(x.Elem()) {
		return "it takes two vectors of one type and a vector of i32"
	}
	lanes := f.Args(v)[2:]
	if f.Op(lanes[0]) == ConstAggregate {
		lanes = f.Args(lanes[0])
	}
	for _, lane := range lanes {
		if in := &f.insts[lane]; !in.Op.Is(OpInterned) || in.Op == GlobalAddr || in.Aux >= uint64(2*x.Lanes()) {
			return "the mask must be constant, and name lanes that exist"
		}
	}
	return ""
}

// memberType returns the type that a path of constant indices leads to, or Void.
func (c *Verifier) memberType(t Type, path []Value) Type {
	for _, index := range path {
		i, ok := c.f.IntValue(index)
		if !ok || !t.IsAggregate() || i >= c.types.Len(t) {
			return Void
		}
		t = c.types.Member(t, int(i))
	}
	return t
}

func (c *Verifier) gepFault(in *Inst, args []Value) string {
	f := c.f
	t, result := in.ElemType(), f.Type(args[0])
	if !result.Elem().IsPtr() || !c.types.IsSized(t) {
		return "it takes a type with a size and a pointer"
	}
	for i, index := range args[1:] {
		shape := f.Type(index)
		if !shape.Elem().IsInt() || shape.IsVector() && result.IsVector() && shape.Lanes() != result.Lanes() {
			return "indices must be integers, or vectors of them of one length"
		}
		if shape.IsVector() {
			result = shape.WithElem(result.Elem())
		}
		switch kind := t.Kind(); {
		case i == 0:
		case kind == StructKind:
			field, ok := f.uniformInt(index)
			if !ok || shape.Elem() != I32 || field >= c.types.Len(t) {
				return "an index into " + c.types.String(t) + " must be a constant i32 that names a field"
			}
			t = c.types.Member(t, int(field))
		case kind == ArrayKind || kind == VectorKind:
			t = c.types.Member(t, 0)
		default:
			return "there is an index too many for " + c.types.String(t)
		}
	}
	return need(result == in.Type, "it yields the type of its pointer")
}

// uniformInt returns the value of a constant integer, or of a vector with one in every lane.
func (f *Body) uniformInt(v Value) (uint64, bool) {
	if lanes := f.Args(v); f.Op(v) == ConstAggregate && !slices.ContainsFunc(lanes, func(lane Value) bool { return lane != lanes[0] }) {
		v = lanes[0]
	}
	if f.Op(v) == Zero {
		return 0, true
	}
	return f.IntValue(v)
}

func (c *Verifier) callFault(in *Inst, args []Value) string {
	f, sig := c.f, in.FuncType()
	if sig.Kind() != FuncKind || !f.Type(args[0]).IsPtr() || c.types.Result(sig) != in.Type {
		return "it needs a pointer to call, and a function type with its own result"
	}
	params, args := c.types.Params(sig), args[1:]
	if c.types.IsVariadic(sig) && len(args) > len(params) {
		args = args[:len(params)]
	}
	if !slices.EqualFunc(args, params, func(arg Value, t Type) bool { return f.Type(arg) == t }) {
		return "the arguments do not fit " + c.types.String(sig)
	}
	return need(!in.CallConv().IsKernel() && !in.CallConv().IsShader(), "kernels and shaders cannot be called")
}
