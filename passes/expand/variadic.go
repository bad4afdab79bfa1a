package expand

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/edit"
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
	f, list := e.f, e.listAt(v, 0)
	switch f.Op(v) {
	case ir.VAStart:
		e.Store(e.Emit(ir.VariadicBuffer, vaList), list, 0)
	case ir.VACopy:
		e.Store(e.Load(vaList, e.listAt(v, 1), 0), list, 0)
	case ir.VAArg:
		at, size := e.Load(vaList, list, 0), callconv.AlignUp(f.Module.Types.SizeOf(f.Type(v)), variadicSlot)
		e.Store(e.PtrAdd(at, f.ConstInt(ir.I64, size)), list, 0)
		return e.Load(f.Type(v), at, variadicSlot)
	}
	return 0
}

// listAt returns an operand that points to a list, as the variable itself if it is one.
func (e *expander) listAt(v value, i int) value {
	f, list := e.f, e.f.Arg(v, i)
	if f.Op(list) == ir.AddrSpaceCast {
		list = f.Arg(list, 0)
	}
	if !e.isStaticAlloca(list) {
		return f.Arg(v, i)
	}
	if !slices.Contains(e.lists, list) {
		e.lists = append(e.lists, list)
	}
	return list
}

// promoteLists keeps in registers the lists that are only loaded and stored, now that the va_ operations do just that.
func (e *expander) promoteLists() {
	var editor edit.Editor
	f := e.f
	editor.Open(f)
	editor.DeadCode()
	editor.Commit()
	for _, b := range f.Layout {
		for _, v := range f.Insts(b) {
			for i, arg := range f.Args(v) {
				loads := f.Op(v) == ir.Load && f.Type(v) == vaList
				stores := f.Op(v) == ir.Store && i == 1 && f.Type(f.Arg(v, 0)) == vaList
				harmless := f.IsLifetime(v) || (loads || stores) && f.IsPlain(v)
				if at := slices.Index(e.lists, arg); at >= 0 && !harmless {
					e.lists[at] = 0
				}
			}
		}
	}
	editor.Promote(slices.DeleteFunc(e.lists, func(list value) bool {
		return list == 0 || f.Inst(list).Block == 0 || f.Inst(list).ElemType() != vaList
	}))
	editor.Close()
}
