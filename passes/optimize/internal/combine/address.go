package combine

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/fold"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// address joins constant offsets, and moves a constant out of an index to where an offset field can take it.
func (c *combiner) address(v ir.Value) ir.Value {
	in, base := *c.Inst(v), c.Arg(v, 0)
	indexType := c.IndexType(in.Type)
	gep := func(elem ir.Type, flags ir.Flags, ptr, index ir.Value) ir.Value {
		g := c.New(ir.GEP, in.Type, ptr, index)
		c.Inst(g).SetElemType(elem)
		c.Inst(g).Flags = flags
		return c.settle(g)
	}
	if c.Types.Bits(in.Type) > 64 {
		return 0
	}
	if offset, constant := c.ConstOffset(v); constant {
		if offset == 0 {
			return base
		}
		if earlier, nested := c.ConstOffset(base); nested {
			flags := in.Flags & c.Inst(base).Flags
			return gep(ir.I8, when(flags.Has(ir.InBounds), flags), c.Arg(base, 0),
				c.ConstSigned(indexType, earlier+offset))
		}
		if in.ElemType() != ir.I8 || c.Type(c.Arg(v, 1)) != indexType {
			c.SetArgs(v, base, c.ConstSigned(indexType, offset))
			c.Inst(v).SetElemType(ir.I8)
		}
		return 0
	}
	if in.NumArgs() != 2 {
		ptr, t := base, in.ElemType()
		for i := 1; i < in.NumArgs(); i++ {
			index := c.Arg(v, i)
			if i > 1 && t.Kind() == ir.StructKind {
				field := int(c.Inst(index).Aux)
				ptr = gep(ir.I8, in.Flags, ptr, c.ConstInt(indexType, c.Types.FieldOffset(t, field)))
				t = c.Types.Member(t, field)
				continue
			}
			if i > 1 {
				t = c.Types.Member(t, 0)
			}
			ptr = gep(t, in.Flags, ptr, index)
		}
		return ptr
	}
	index := c.Arg(v, 1)
	if c.Type(index) != indexType {
		return gep(in.ElemType(), in.Flags, base, c.resize(ir.SExt, index, indexType))
	}
	rest, n := c.splitConstant(index)
	if rest == 0 {
		return 0
	}
	var flags ir.Flags
	if c.nonNegative(rest) && n >= 0 {
		flags = in.Flags
	}
	return gep(in.ElemType(), flags, gep(in.ElemType(), flags, base, rest), c.ConstSigned(indexType, n))
}

// splitConstant returns an index as a variable part plus a small constant, or 0.
func (c *combiner) splitConstant(index ir.Value) (rest ir.Value, n int64) {
	largest := int64(1 << 12)
	if c.Type(index) == ir.I32 { // of LDS, whose offset fields are wider
		largest = 1 << 16
	}
	sum, extension, needs := index, c.Op(index), ir.Flags(0)
	switch extension {
	case ir.SExt:
		sum, needs = c.Arg(index, 0), ir.NSW
	case ir.ZExt:
		sum, needs = c.Arg(index, 0), ir.NUW
	}
	if in := c.Inst(sum); in.Op == ir.Add && in.Flags.Has(needs) || in.Op == ir.Or && in.Flags.Has(ir.Disjoint) {
		if n, constant := c.SignedValue(c.Arg(sum, 1)); constant && n < largest && n > -largest &&
			(n > 0 || extension != ir.ZExt) {
			return c.resize(extension, c.Arg(sum, 0), c.Type(index)), n
		}
	}
	return 0, 0
}

// stripOffsets returns the pointer that constants are added to, their sum, and the flags that all additions have.
func stripOffsets(e *ssa.Editor, ptr ir.Value) (base ir.Value, offset int64, flags ir.Flags) {
	const longest = 8
	flags = ir.InBounds
	for range longest {
		step, constant := e.ConstOffset(ptr)
		if !constant {
			break
		}
		ptr, offset, flags = e.Resolve(e.Arg(ptr, 0)), offset+step, flags&e.Inst(ptr).Flags
	}
	return ptr, offset, flags
}

// comparePointers knows two addresses at a constant distance, and that a variable's flat address is not null.
func (c *combiner) comparePointers(v ir.Value) ir.Value {
	if !c.Type(c.Arg(v, 0)).IsPtr() {
		return 0
	}
	p, width := c.Inst(v).Pred(), c.IndexType(c.Type(c.Arg(v, 0))).Bits()
	x, offsetX, flagsX := stripOffsets(c.Editor, c.Arg(v, 0))
	y, offsetY, flagsY := stripOffsets(c.Editor, c.Arg(v, 1))
	inside, sign := flagsX&flagsY != 0, uint64(1)<<(width-1)
	switch {
	case x == y && (p.IsEquality() || inside && !p.IsSigned()):
		return c.Bool(fold.Compare(p, (uint64(offsetX)^sign)&fold.Ones(width), (uint64(offsetY)^sign)&fold.Ones(width),
			width))
	case p.IsEquality() && inside && c.Op(c.Arg(v, 1)) == ir.Zero && c.Type(x) == ir.Ptr(ir.FlatSpace) &&
		c.Op(x) == ir.AddrSpaceCast && c.Op(c.Arg(x, 0)) == ir.Alloca:
		return c.Bool(p == ir.IntNE)
	}
	return 0
}

// distance returns the difference of two addresses with one base, or 0.
func (c *combiner) distance(x, y ir.Value) ir.Value {
	if c.Op(x) != ir.PtrToInt || c.Op(y) != ir.PtrToInt || c.Type(x) != c.IndexType(c.Type(c.Arg(x, 0))) {
		return 0
	}
	baseX, offsetX, _ := stripOffsets(c.Editor, c.Arg(x, 0))
	if baseY, offsetY, _ := stripOffsets(c.Editor, c.Arg(y, 0)); baseX == baseY {
		return c.ConstSigned(c.Type(x), offsetX-offsetY)
	}
	return 0
}
