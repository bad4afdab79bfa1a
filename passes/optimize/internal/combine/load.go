package combine

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/fold"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// loadConstant returns what a load reads from a global that cannot change, or 0.
func loadConstant(e *ssa.Editor, v ir.Value) ir.Value {
	ptr, offset, _ := stripOffsets(e, e.Arg(v, 0))
	if e.Operation(ptr) == ir.AddrSpaceCast {
		var more int64
		ptr, more, _ = stripOffsets(e, e.Resolve(e.Arg(ptr, 0)))
		offset += more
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
	case c.Op == ir.ConstAggregate &&
		(!c.Type.IsVector() || e.Types.Bits(c.Type.Elem()) == 8*int(e.Types.SizeOf(c.Type.Elem()))):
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

// joinLoads makes one load of two neighbouring ones that an or puts side by side, lower address first.
func (c *combiner) joinLoads(low, high ir.Value) ir.Value {
	const nearby = 8
	if c.Op(high) != ir.Shl || c.Op(c.Arg(high, 0)) != ir.ZExt {
		return 0
	}
	t, address, size := c.Type(low), ir.Value(0), 0
	var first ir.Value
	for parts := []ir.Value{high, low}; len(parts) > 0; {
		part := parts[len(parts)-1]
		parts = parts[:len(parts)-1]
		if c.Op(part) == ir.Or && c.oneUse(part) && len(parts) < nearby {
			earlier, later := c.Arg(part, 0), c.Arg(part, 1)
			if c.Op(earlier) == ir.Shl {
				earlier, later = later, earlier
			}
			parts = append(parts, later, earlier)
			continue
		}
		shift := uint64(0)
		if inner, n, shifted := c.byConst(part, ir.Shl); shifted {
			part, shift = inner, n
		}
		if c.Op(part) != ir.ZExt || !c.oneUse(c.Arg(part, 0)) ||
			!slices.Contains(c.loads[max(len(c.loads)-2*nearby, 0):], c.Arg(part, 0)) {
			return 0
		}
		load := c.Arg(part, 0)
		if first == 0 {
			first, address = load, c.Arg(load, 0)
		}
		base, offset, _ := stripOffsets(c.Editor, c.Arg(load, 0))
		if start, at, _ := stripOffsets(c.Editor, address); base != start || 8*(offset-at) != int64(size) ||
			shift != uint64(size) || c.width(load)%8 != 0 {
			return 0
		}
		size += c.width(load)
	}
	if size&(size-1) != 0 || size > t.Bits() || t.IsVector() {
		return 0
	}
	whole := c.New(ir.Load, ir.Int(size), address)
	c.Inst(whole).SetAlign(c.Inst(first).Align())
	c.loads = append(c.loads, whole)
	return c.resize(ir.ZExt, c.settle(whole), t)
}
