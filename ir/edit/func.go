package edit

import (
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
)

// CloneFunc adds to f's module an internal copy of f, named as by [ir.Module.Rename].
func CloneFunc(f *ir.Func, name string) (*ir.Func, error) {
	if err := f.Materialize(); err != nil {
		return nil, err
	}
	clone := f.Module.NewFunc(name, f.ValueType)
	clone.CallConv, clone.Attrs = f.CallConv, f.Attrs
	// A subprogram describes one function only.
	clone.Metadata = slices.DeleteFunc(slices.Clone(f.Metadata),
		func(a ir.Attachment) bool { return a.Kind == ir.MDDebug })
	if f.IsDeclaration() {
		return clone, nil
	}
	clone.Define()
	clone.Body = f.Copy()
	for v := range ir.Value(clone.NumValues()) {
		clone.Attach(v, ir.MDDebug, 0)
		clone.SetDebugRecords(v, nil)
	}
	if !f.CallConv.IsKernel() && !f.CallConv.IsShader() {
		clone.Linkage = ir.Internal
	}
	return clone, nil
}

// AddParam gives a definition one more parameter, and returns it; the function's other values are renumbered.
// Each call of f gains the operand that argument returns, which may put instructions before the call.
func AddParam(f *ir.Func, t ir.Type, argument func(at Cursor) ir.Value) (ir.Value, error) {
	m, uses := f.Module, 0
	count := func(g *ir.Global) {
		if g == &f.Global {
			uses++
		}
	}
	for _, g := range slices.Concat(m.Vars, m.Aliases) {
		g.References(count)
	}
	for _, caller := range m.Funcs {
		if err := caller.Materialize(); err != nil {
			return 0, err
		}
		caller.References(count)
		uses -= len(callsOf(f, caller))
	}
	if uses > 0 || f.IsDeclaration() || m.Types.IsVariadic(f.ValueType) {
		return 0, fmt.Errorf("cannot add a parameter to %s: it is variadic, only declared, or used other than by calls",
			f.Name)
	}
	var e Editor
	wider := m.Types.Func(f.ResultType(), append(slices.Clone(f.ParamTypes()), t), false)
	e.Open(f)
	narrower := f.ValueType
	f.ValueType = wider
	e.Compact()
	f.ValueType = narrower
	for _, caller := range m.Funcs {
		if calls := callsOf(f, caller); len(calls) > 0 {
			e.Open(caller)
			for _, call := range calls {
				e.SetArgs(call, append(e.Args(call), argument(e.Before(call)))...)
				e.Inst(call).SetFuncType(wider)
			}
			e.Commit()
		}
	}
	f.ValueType = wider
	return f.Params[len(f.Params)-1], nil
}

func callsOf(f, caller *ir.Func) (calls []ir.Value) {
	for _, b := range caller.Layout {
		for _, v := range caller.Insts(b) {
			if caller.Callee(v) == f && caller.Inst(v).FuncType() == f.ValueType {
				calls = append(calls, v)
			}
		}
	}
	return calls
}
