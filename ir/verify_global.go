package ir

import (
	"fmt"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
)

// maxSymbolAlign bounds the padding before a variable or a function.
const maxSymbolAlign = 1 << 24

// VerifyGlobals checks all of a module but its function bodies.
func VerifyGlobals(m *Module) error {
	scratch := &Func{Module: m}
	c := Verifier{f: scratch, types: m.Types}
	for _, list := range [...][]*Global{m.Vars, m.Aliases} {
		for _, g := range list {
			if fault := c.variableFault(g); fault != "" {
				return m.Errorf(g, "global @%s: %s", g.Name, fault)
			}
		}
	}
	for _, f := range m.Funcs {
		if fault := headerFault(f); fault != "" {
			return f.Errorf(0, "%s", fault)
		}
	}
	return nil
}

// CheckTriple refuses a module that was built for another kind of processor.
func (m *Module) CheckTriple() error {
	if arch, _, _ := strings.Cut(m.Triple, "-"); arch != "" && arch != "amdgcn" && arch != "r600" {
		return m.Errorf(nil, "this module was built for %s, not for an AMD GPU; compile its source with --target=amdgcn-amd-amdhsa", m.Triple)
	}
	return nil
}

func symbolFault(g *Global) string {
	switch {
	case g.Align > maxSymbolAlign:
		return fmt.Sprintf("its alignment is %d, and the limit is %d", g.Align, maxSymbolAlign)
	case g.Linkage.IsLocal() && g.Visibility != DefaultVisibility:
		return "a private or internal symbol must have default visibility"
	case g.IsDeclaration():
		return need(g.Linkage == External || g.Linkage == ExternWeak, "a declaration must be external or extern_weak")
	}
	return need(g.Linkage != ExternWeak, "a definition cannot be extern_weak")
}

func headerFault(f *Func) string {
	if f.ValueType.Kind() != FuncKind {
		return "its type is not a function type"
	}
	types := f.Module.Types
	if f.CallConv.IsKernel() && (f.ResultType() != Void || types.IsVariadic(f.ValueType)) {
		return "a kernel must return void and take a fixed number of arguments"
	}
	for i, t := range f.ParamTypes() {
		if f.defined && (t == Void || t == Metadata || t == Label || t.Kind() == FuncKind) {
			return "a parameter cannot have type " + types.String(t)
		}
		for _, a := range f.Attrs.Param(i) {
			if a.Form == TypeAttr && (a.Key == AttrByVal || a.Key == AttrByRef || a.Key == AttrSRet) && (!t.IsPtr() || !types.IsSized(a.Type)) {
				return a.Key + " needs a pointer parameter and a type with a size"
			}
		}
	}
	return symbolFault(&f.Global)
}

func (c *Verifier) variableFault(g *Global) string {
	switch {
	case g.IsAlias && (g.Init == nil || g.Init.Type != g.PtrType()):
		return "an alias needs a target in its own address space"
	case g.IsAlias && !reachesObject(g):
		return "an alias must lead to a variable or a function"
	case g.Init == nil:
		return symbolFault(g)
	case !g.IsAlias && (g.Init.Type != g.ValueType || !c.types.IsSized(g.ValueType)):
		return "the initializer must have the variable's type, and that a size"
	}
	if fault := c.initializerFault(g.Init, 0); fault != "" {
		return fault
	}
	return symbolFault(g)
}

func reachesObject(g *Global) bool {
	for range MaxNesting {
		c := g.Init
		for c != nil && len(c.Args) > 0 {
			c = c.Args[0]
		}
		if c == nil || c.Global == nil {
			return false
		}
		if g = c.Global; !g.IsAlias {
			return true
		}
	}
	return false
}

func (c *Verifier) initializerFault(k *Const, depth int) string {
	const misfit = "a constant does not fit its type"
	switch {
	case depth > MaxNesting:
		return "a constant is nested too deeply"
	case k.Op == ConstData:
		return need(k.Type.Kind() == ArrayKind && c.types.SizeOf(k.Type) == uint64(len(k.Data)), misfit)
	case k.Op == GlobalAddr:
		return need(k.Global != nil && k.Global.PtrType() == k.Type, misfit)
	case k.Op == ConstAggregate:
		if c.types.Len(k.Type) != uint64(len(k.Args)) {
			return misfit
		}
		for i, member := range k.Args {
			if member.Type != c.types.Member(k.Type, i) {
				return misfit
			}
			if fault := c.initializerFault(member, depth+1); fault != "" {
				return fault
			}
		}
	case k.Op.IsInst():
		c.f.reset(c.f.Module, nil)
		v := c.f.Import(k)
		c.position = table.Sized(c.position, c.f.NumValues())
		return c.constFault(v, depth)
	}
	return ""
}
