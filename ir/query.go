package ir

import "slices"

// Operation is [Body.Op], except that it gives a constant expression's operation.
func (f *Body) Operation(v Value) Op {
	if in := f.Inst(v); in.Op == ConstExpr {
		return in.ExprOp()
	}
	return f.Op(v)
}

// IsUndefined reports whether v is undef or poison.
func (f *Body) IsUndefined(v Value) bool { return f.Op(v) == Undef || f.Op(v) == Poison }

// IsLifetime reports whether v marks where a variable's life starts or ends.
func (f *Body) IsLifetime(v Value) bool { return f.Op(v) == LifetimeStart || f.Op(v) == LifetimeEnd }

// IsPlain reports whether v is a load or store that is neither volatile nor atomic.
func (f *Body) IsPlain(v Value) bool {
	in := f.Inst(v)
	return (in.Op == Load || in.Op == Store) && in.Flags&Volatile == 0 && in.Ordering() == NotAtomic
}

// Access returns the address of a load or store, and the type that it moves.
func (f *Body) Access(v Value) (ptr Value, t Type) {
	if f.Op(v) == Store {
		return f.Arg(v, 1), f.Type(f.Arg(v, 0))
	}
	return f.Arg(v, 0), f.Type(v)
}

// SplatBits returns the bits of a constant number of at most 64 bits, or those that all lanes of a vector have.
func (f *Body) SplatBits(v Value) (uint64, bool) {
	switch in := f.Inst(v); {
	case in.Op == ConstInt || in.Op == ConstFloat:
		return in.Aux, true
	case in.Op == Zero:
		return 0, in.Type.IsVector() && in.Type.IsNumeric()
	case in.Op == ConstAggregate && in.Type.IsVector():
		if lanes := f.Args(v); !slices.ContainsFunc(lanes, func(lane Value) bool { return lane != lanes[0] }) {
			return f.SplatBits(lanes[0])
		}
	}
	return 0, false
}

// IsNumeric reports whether t is an integer or float of at most 64 bits, or a vector of such.
func (t Type) IsNumeric() bool { return (t.Elem().IsInt() || t.Elem().IsFloat()) && t.width() <= 64 }

// IsPure reports whether v only computes its result from its operands.
func (f *Body) IsPure(v Value) bool {
	op := f.Op(v)
	return op != Alloca && op != Phi && f.Effects(v)&(Reads|Writes|SideEffects|Convergent) == 0
}

// CanSpeculate reports whether v may run where the program would not have run it.
func (f *Body) CanSpeculate(v Value) bool {
	switch op := f.Op(v); op {
	case UDiv, URem, SDiv, SRem:
		divisor, known := f.SplatBits(f.Arg(v, 1))
		return known && divisor != 0 && (op == UDiv || op == URem || SignExtend(divisor, f.Type(v).width()) != -1)
	case Call, SDivFix, UDivFix, SDivFixSat, UDivFixSat:
		return false
	}
	return f.IsPure(v)
}

// IndexType returns the type in which a pointer's offsets are computed.
func (f *Body) IndexType(ptr Type) Type {
	if f.module.Types.Bits(ptr.Elem()) == 64 {
		return I64
	}
	return I32
}

// Indices calls visit with each variable index of a scalar GEP and its scale, and returns the constant part.
func (f *Body) Indices(gep Value, visit func(index Value, scale int64)) int64 {
	types, t, offset := f.module.Types, f.Inst(gep).ElemType(), int64(0)
	for i, index := range f.Args(gep)[1:] {
		n, constant := f.SignedValue(index)
		if i > 0 && t.Kind() == StructKind {
			offset, t = offset+int64(types.FieldOffset(t, int(n))), types.Member(t, int(n))
			continue
		}
		if i > 0 {
			t = types.Member(t, 0)
		}
		scale := int64(1)
		if t != I8 {
			scale = int64(types.SizeOf(t))
		}
		if constant {
			offset += n * scale
		} else {
			visit(index, scale)
		}
	}
	return SignExtend(uint64(offset), f.IndexType(f.Type(gep)).Bits())
}

// ConstOffset returns how many bytes v adds to its first operand, if it is a GEP that adds a constant.
func (f *Body) ConstOffset(v Value) (offset int64, ok bool) {
	if f.Operation(v) != GEP || !f.Type(v).IsPtr() {
		return 0, false
	}
	for _, index := range f.Args(v)[1:] {
		if f.Op(index) != ConstInt {
			return 0, false
		}
	}
	return f.Indices(v, nil), true
}

// RequiredGroupSize returns the work-group's size in each dimension, if the function fixes it at one that can be.
func (f *Func) RequiredGroupSize() (size [3]int, ok bool) {
	ops := f.Module.Node(f.FindMetadata(MDReqdWorkGroupSize)).Ops
	for i := 0; i < len(ops) && len(ops) == len(size); i++ {
		if n, _ := ops[i].Int(); n <= MaxGroupSize {
			size[i] = int(n)
		}
	}
	return size, !slices.Contains(size[:], 0)
}

// MaxGroupSize is the most work-items that a work-group can have.
const MaxGroupSize = 1024

// References visits the globals that g's initializer or body names, once for each use.
func (g *Global) References(visit func(*Global)) {
	if g.Init != nil {
		g.Init.References(visit)
	}
	if f := g.Func; f != nil {
		for _, b := range f.Layout {
			for _, v := range f.Insts(b) {
				f.references(v, visit)
			}
		}
	}
}

// References visits the globals that c names.
func (c *Const) References(visit func(*Global)) {
	if c.Global != nil {
		visit(c.Global)
	}
	for _, arg := range c.Args {
		arg.References(visit)
	}
}

func (f *Body) references(v Value, visit func(*Global)) {
	for _, arg := range f.Args(v) {
		switch f.Op(arg) {
		case GlobalAddr:
			visit(f.GlobalOf(arg))
		case ConstAggregate, ConstExpr:
			f.references(arg, visit)
		}
	}
}

// Size returns the number of placed instructions.
func (f *Body) Size() (n int) {
	for _, b := range f.Layout {
		n += len(f.Insts(b))
	}
	return n
}
