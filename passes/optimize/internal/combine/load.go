package combine

import (
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/fold"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// loadConstant returns what a load reads from a global that cannot change, or 0.
func loadConstant(e *ssa.Editor, v ir.Value) ir.Value {
	ptr, offset := e.Arg(v, 0), int64(0)
	for range 8 {
		if step, constant := e.ConstOffset(ptr); constant || e.Operation(ptr) == ir.AddrSpaceCast {
			ptr, offset = e.Resolve(e.Arg(ptr, 0)), offset+step
		}
	}
	if e.Op(ptr) == ir.AMDImplicitArgPtr && e.IsPlain(v) && e.Type(v) == ir.I16 {
		return hiddenArgument(e, offset)
	}
	g := e.GlobalOf(ptr)
	if g == nil || g.IsAlias || !g.Constant || !ssa.IsFinal(g) || !e.IsPlain(v) || offset < 0 {
		return 0
	}
	return readConstant(e, g.Init, uint64(offset), e.Type(v))
}

func readConstant(e *ssa.Editor, c *ir.Const, offset uint64, t ir.Type) ir.Value {
	size := e.Types.StoreSize(t)
	switch {
	case offset+size > e.Types.StoreSize(c.Type) || t.IsAggregate() || size == 0:
		return 0
	case offset == 0 && c.Type == t:
		return e.Import(c)
	case c.Op == ir.Zero:
		return e.Zero(t)
	case t.IsVector() && t.Elem().Bits()%8 == 0:
		lanes := make([]ir.Value, t.Lanes())
		for i := range lanes {
			if lanes[i] = readConstant(e, c, offset+uint64(i)*size/uint64(len(lanes)), t.Elem()); lanes[i] == 0 {
				return 0
			}
		}
		return e.ConstAggregate(t, lanes...)
	case c.Op == ir.ConstAggregate && (!c.Type.IsVector() || e.Types.Bits(c.Type.Elem()) == 8*int(e.Types.SizeOf(c.Type.Elem()))):
		i := len(c.Args) - 1
		if c.Type.Kind() != ir.StructKind {
			i = int(offset / e.Types.SizeOf(c.Args[0].Type))
		}
		for e.Types.FieldOffset(c.Type, i) > offset {
			i--
		}
		return readConstant(e, c.Args[i], offset-e.Types.FieldOffset(c.Type, i), t)
	case !t.IsNumeric() || t.IsVector() || t.Bits()%8 != 0:
	case c.Op == ir.ConstData:
		return fold.Number(e.Func, t, (&ir.Const{Data: c.Data[offset:]}).DataElem(0, int(size)))
	case c.Op == ir.ConstInt || c.Op == ir.ConstFloat:
		return fold.Number(e.Func, t, c.Bits>>(8*offset))
	}
	return 0
}

// hiddenArgument returns the 16 bits at an offset of the hidden arguments, if they are a required work-group size.
func hiddenArgument(e *ssa.Editor, offset int64) ir.Value {
	const first, last = 12, 16 // from code object version 5
	version, _ := e.Module.Flag("amdhsa_code_object_version").Int()
	if offset < first || offset > last || offset%2 != 0 || version < 500 || !strings.Contains(e.Module.Triple, "amdhsa") {
		return 0
	}
	if size, required := e.RequiredGroupSize(); required && e.CallConv.IsKernel() {
		return e.ConstInt(ir.I16, uint64(size[(offset-first)/2]))
	}
	return 0
}
