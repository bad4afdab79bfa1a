package ir

// Builder appends instructions to a block, working out their types.
// It folds nothing and checks nothing; [Verify] checks.
type Builder struct {
	Func     *Func
	Block    Block // where instructions go; with 0 they are left unplaced
	Position       // given to new instructions
	Math     Flags // fast-math flags given to new floating-point instructions
}

// NewBuilder defines f afresh and returns a builder at its entry block.
func NewBuilder(f *Func) *Builder {
	f.Define()
	return &Builder{Func: f, Block: f.AddBlock()}
}

// Emit appends any instruction or intrinsic.
func (b *Builder) Emit(op Op, t Type, args ...Value) Value {
	v := b.Func.New(op, t, args...)
	in := b.Func.Inst(v)
	in.Position = b.Position
	if b.Math != 0 && (op == FCmp || t.Elem().IsFloat() && op.TakesFastMath()) {
		in.Flags = b.Math
	}
	if b.Block != 0 {
		b.Func.Append(b.Block, v)
	}
	return v
}

// Op appends an instruction whose type is that of its first operand, such as Add or FMA.
func (b *Builder) Op(op Op, args ...Value) Value { return b.Emit(op, b.Func.Type(args[0]), args...) }

// Cast appends a conversion of x to t.
func (b *Builder) Cast(op Op, x Value, t Type) Value { return b.Emit(op, t, x) }

// Cmp appends the ICmp or FCmp that p belongs to.
func (b *Builder) Cmp(p Pred, x, y Value) Value {
	op := ICmp
	if p.IsFloat() {
		op = FCmp
	}
	v := b.Emit(op, b.Func.Type(x).WithElem(I1), x, y)
	b.Func.Inst(v).SetPred(p)
	return v
}

// Select appends a choice between x and y.
func (b *Builder) Select(cond, x, y Value) Value { return b.Emit(Select, b.Func.Type(x), cond, x, y) }

// Phi appends a phi with no edges; [Body.AddIncoming] adds them.
func (b *Builder) Phi(t Type) Value { return b.Emit(Phi, t) }

func (b *Builder) aligned(v Value, t Type, align uint64) Value {
	if align == 0 {
		align = b.Func.Module.Types.AlignOf(t)
	}
	b.Func.Inst(v).SetAlign(align)
	return v
}

// Alloca appends a private variable of type t.
func (b *Builder) Alloca(t Type) Value {
	v := b.Emit(Alloca, Ptr(PrivateSpace), b.Func.ConstInt(I32, 1))
	b.Func.Inst(v).SetElemType(t)
	return b.aligned(v, t, 0)
}

// Load appends a load. An alignment of 0 means that of the type.
func (b *Builder) Load(t Type, ptr Value, align uint64) Value {
	return b.aligned(b.Emit(Load, t, ptr), t, align)
}

// Store appends a store. An alignment of 0 means that of the type.
func (b *Builder) Store(x, ptr Value, align uint64) Value {
	return b.aligned(b.Emit(Store, Void, x, ptr), b.Func.Type(x), align)
}

func (b *Builder) atomic(v Value, o Ordering, s Scope) *Inst {
	in := b.Func.Inst(v)
	in.SetOrdering(o)
	in.SetScope(s)
	return in
}

// AtomicRMW appends an atomic update, which yields the old value.
func (b *Builder) AtomicRMW(op RMWOp, ptr, x Value, o Ordering, s Scope) Value {
	t := b.Func.Type(x)
	v := b.Emit(AtomicRMW, t, ptr, x)
	b.atomic(v, o, s).SetRMWOp(op)
	return b.aligned(v, t, b.Func.Module.Types.StoreSize(t))
}

// CmpXchg appends a compare-and-swap, which yields the old value and whether it matched.
func (b *Builder) CmpXchg(ptr, expected, x Value, success, failure Ordering, s Scope) Value {
	t, types := b.Func.Type(x), b.Func.Module.Types
	v := b.Emit(CmpXchg, types.Struct(t, I1), ptr, expected, x)
	b.atomic(v, success, s).SetFailureOrdering(failure)
	return b.aligned(v, t, types.StoreSize(t))
}

// Fence appends a fence.
func (b *Builder) Fence(o Ordering, s Scope) Value {
	v := b.Emit(Fence, Void)
	b.atomic(v, o, s)
	return v
}

// GEP appends an address computation over elements of type elem.
func (b *Builder) GEP(elem Type, ptr Value, indices ...Value) Value {
	t := b.Func.Type(ptr)
	for _, index := range indices {
		if shape := b.Func.Type(index); shape.IsVector() {
			t = shape.WithElem(t.Elem())
		}
	}
	v := b.Emit(GEP, t, append(append(make([]Value, 0, 8), ptr), indices...)...)
	b.Func.Inst(v).SetElemType(elem)
	return v
}

// PtrAdd appends ptr plus a byte offset.
func (b *Builder) PtrAdd(ptr, offset Value) Value { return b.GEP(I8, ptr, offset) }

// ExtractElement appends a read of one lane.
func (b *Builder) ExtractElement(vec, index Value) Value {
	return b.Emit(ExtractElement, b.Func.Type(vec).Elem(), vec, index)
}

// InsertElement appends vec with one lane replaced.
func (b *Builder) InsertElement(vec, x, index Value) Value { return b.Op(InsertElement, vec, x, index) }

// Shuffle appends a choice of lanes from x and y; a negative lane is poison.
func (b *Builder) Shuffle(x, y Value, lanes ...int) Value {
	f, mask := b.Func, make([]Value, len(lanes))
	for i, lane := range lanes {
		if lane < 0 {
			mask[i] = f.Poison(I32)
		} else {
			mask[i] = f.ConstInt(I32, uint64(lane))
		}
	}
	return b.Emit(ShuffleVector, Vec(len(lanes), f.Type(x)), x, y, f.ConstAggregate(Vec(len(lanes), I32), mask...))
}

// ExtractValue appends a read of a member of an aggregate.
func (b *Builder) ExtractValue(agg Value, path ...int) Value {
	t, args := b.Func.Type(agg), []Value{agg}
	for _, i := range path {
		t, args = b.Func.Module.Types.Member(t, i), append(args, b.Func.ConstInt(I32, uint64(i)))
	}
	return b.Emit(ExtractValue, t, args...)
}

// InsertValue appends agg with a member replaced.
func (b *Builder) InsertValue(agg, x Value, path ...int) Value {
	args := []Value{agg, x}
	for _, i := range path {
		args = append(args, b.Func.ConstInt(I32, uint64(i)))
	}
	return b.Op(InsertValue, args...)
}

// Call appends a direct call.
func (b *Builder) Call(callee *Func, args ...Value) Value {
	return b.CallIndirect(callee.ValueType, callee.CallConv, b.Func.GlobalAddr(&callee.Global), args...)
}

// CallIndirect appends a call, of function type sig, through a pointer or to inline assembly.
func (b *Builder) CallIndirect(sig Type, cc CallConv, callee Value, args ...Value) Value {
	v := b.Emit(Call, b.Func.Module.Types.Result(sig), append([]Value{callee}, args...)...)
	b.Func.Inst(v).SetFuncType(sig)
	b.Func.Inst(v).SetCallConv(cc)
	return v
}

// Br appends a jump.
func (b *Builder) Br(to Block) Value {
	v := b.Emit(Br, Void)
	b.Func.SetTargets(v, to)
	return v
}

// CondBr appends a two-way branch.
func (b *Builder) CondBr(cond Value, ifTrue, ifFalse Block) Value {
	v := b.Emit(CondBr, Void, cond)
	b.Func.SetTargets(v, ifTrue, ifFalse)
	return v
}

// Switch appends a branch to targets[i] if x is cases[i], and else to otherwise.
func (b *Builder) Switch(x Value, otherwise Block, cases []Value, targets []Block) Value {
	v := b.Emit(Switch, Void, append([]Value{x}, cases...)...)
	b.Func.SetTargets(v, append([]Block{otherwise}, targets...)...)
	return v
}

// Ret appends a return of no value or one.
func (b *Builder) Ret(result ...Value) Value { return b.Emit(Ret, Void, result...) }
