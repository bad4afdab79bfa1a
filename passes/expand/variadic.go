package expand

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// Variable arguments lie one after another in a private buffer, each at a multiple of variadicSlot.
// A generic pointer to it follows the fixed arguments, and a va_list is such a pointer.
const variadicSlot = 4

var vaList = ir.Ptr(ir.FlatSpace)

func (e *expander) variadicCall(v value) value {
	f, types := e.f, e.f.Module.Types
	sig, attrs := f.Inst(v).FuncType(), f.CallAttrs(v)
	fixed, args := types.Params(sig), slices.Clone(f.Args(v))
	if e.buffer == 0 { // the calls take turns with it
		e.buffer = f.New(ir.Alloca, ir.Ptr(ir.PrivateSpace), f.ConstInt(ir.I32, 1))
		f.Inst(e.buffer).SetElemType(types.Array(1, ir.I32))
		f.Inst(e.buffer).SetAlign(variadicSlot)
		f.Insert(f.Entry(), 0, e.buffer)
	}
	size := uint64(0)
	for i, arg := range args[1+len(fixed):] {
		at, t := e.PtrAdd(e.buffer, f.ConstInt(ir.I32, size)), f.Type(arg)
		if set := attrs.Param(len(fixed) + i); set.Has(ir.AttrByVal) {
			t = set.Type(ir.AttrByVal)
			e.moveUpwards(transferOp{to: at, toAlign: variadicSlot, from: arg, fromAlign: max(set.Int(ir.AttrAlign), 1)},
				f.ConstInt(ir.I32, types.SizeOf(t)), types.SizeOf(t), true)
		} else {
			e.Store(arg, at, variadicSlot)
		}
		size = callconv.AlignUp(size+types.SizeOf(t), variadicSlot)
	}
	if size > types.SizeOf(f.Inst(e.buffer).ElemType()) {
		f.Inst(e.buffer).SetElemType(types.Array(size/4, ir.I32))
	}
	f.SetArgs(v, append(args[:1+len(fixed)], e.Cast(ir.AddrSpaceCast, e.buffer, vaList))...)
	f.Inst(v).SetFuncType(types.Func(types.Result(sig), append(slices.Clip(fixed), vaList), false))
	f.Inst(v).Flags &^= ir.Tail
	attrs.Params = attrs.Params[:min(len(fixed), len(attrs.Params))]
	f.SetCallAttrs(v, &attrs)
	if expand := e.expansion(v); expand != nil {
		return expand(e, v)
	}
	e.keep(v)
	return 0
}

// walkList does what the va_ operations ask of a list.
func (e *expander) walkList(v value) value {
	f, list := e.f, e.f.Arg(v, 0)
	switch f.Op(v) {
	case ir.VAStart:
		e.Store(e.Emit(ir.VariadicBuffer, vaList), list, 0)
	case ir.VACopy:
		e.Store(e.Load(vaList, f.Arg(v, 1), 0), list, 0)
	case ir.VAArg:
		at, size := e.Load(vaList, list, 0), callconv.AlignUp(f.Module.Types.SizeOf(f.Type(v)), variadicSlot)
		e.Store(e.PtrAdd(at, f.ConstInt(ir.I64, size)), list, 0)
		return e.Load(f.Type(v), at, variadicSlot)
	}
	return 0
}
