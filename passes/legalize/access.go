package legalize

import (
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/passes/internal/atomics"
)

// The functions here rewrite the old function's addresses, variables, loads, stores and atomics.

func (l *vectors) accessOf(v value, t ir.Type) access {
	in, pointer := l.old.Inst(v), l.old.Address(v)
	a := access{l.get(pointer)[0], l.old.Type(pointer).AddrSpace(), in.Align(), in.Flags &^ ir.FactUniform, in.Aux, nil}
	if len(l.old.Attachments(v)) > 0 {
		for _, note := range [...]struct {
			kind ir.MDKind
			flag ir.Flags
		}{{ir.MDInvariantLoad, ir.FactInvariant}, {ir.MDNoClobber, ir.FactUnclobbered}, {ir.MDNonTemporal, ir.FactNonTemporal}} {
			if l.old.Attached(v, note.kind) != 0 {
				a.flags |= note.flag
			}
		}
	}
	if a.space == ir.Constant32Space {
		a.address, a.space = l.castPointer(l.list(a.address), a.space, ir.ConstantSpace, false)[0], ir.ConstantSpace
	}
	if isSegment(a.space) && a.align < 16 && !l.isUndef(a.address) {
		a.align = max(a.align, 1<<bits.TrailingZeros32(l.maybe(a.address)|16))
	}
	if a.space == ir.ConstantSpace {
		a.flags |= ir.FactInvariant
	}
	if !l.old.Effects(v).Removable() {
		a.flags &^= ir.FactInvariant | ir.FactUnclobbered
	}
	if atomics.IsFat(a.space) {
		a.fat = l.get(pointer)
	}
	switch {
	case !isWhole(a.space) && !isSegment(a.space) && a.space != ir.RegionSpace && a.fat == nil:
		l.refuse("cannot compile an access to address space %d", a.space)
	case a.space == ir.FlatSpace && !l.t.Has(isa.FlatAddressing):
		l.refuse("%s has no flat addressing, so it cannot access a generic pointer", l.t.Name)
	case t == ir.Vec(4, ir.I32) && a.align >= 16 && l.t.Has(isa.Clusters) && (l.old.Op(v) == ir.Load || l.old.Op(v) == ir.Store):
	case a.atomic() && a.space != ir.PrivateSpace && (l.types.StoreSize(t) > 8 || a.align < l.types.StoreSize(t)):
		l.refuse("an atomic access of %d bytes at alignment %d cannot be made in one step", l.types.StoreSize(t), a.align)
	}
	return a
}

func (l *vectors) load(v value) []value {
	t := l.old.Type(v)
	a := l.accessOf(v, t)
	if t.IsVector() && t.Elem() == ir.I1 && t.Bits()%8 == 0 {
		words := l.loadWords(a, l.types.StoreSize(t))
		if l.loadedBits == nil {
			l.loadedBits = map[value][]value{}
		}
		l.loadedBits[v] = slices.Clone(words)
		return l.fromDwords(t, words)
	}
	parts := l.loadValue(a, t)
	if low, high, ok := l.old.Range(v); ok && t == ir.I32 && low < high && a.flags&ir.FactInvariant != 0 {
		l.assume(parts[0], lowMask(l.unsignedBits(l.i32(uint32(high-1)))))
	}
	return parts
}

func (l *vectors) store(v value) {
	data := l.old.Arg(v, 0)
	if op := l.old.Op(data); (op == ir.Undef || op == ir.Poison) && l.old.Effects(v)&ir.SideEffects == 0 {
		return
	}
	t := l.old.Type(data)
	a := l.accessOf(v, t)
	if lane, only := l.onlyChangedLane(v); only {
		l.storeValue(l.at(a, lane*uint64(t.Elem().Bits()/8)), t.Elem(), l.get(l.old.Arg(data, 1)))
	} else if words := l.loadedBits[data]; words != nil {
		l.storeWords(a, words, l.types.StoreSize(t))
	} else {
		l.storeValue(a, t, l.get(data))
	}
}

// onlyChangedLane recognises a store that puts back what was just loaded, but for one lane.
func (l *vectors) onlyChangedLane(store value) (lane uint64, only bool) {
	const reach = 8
	old, data := &l.old, l.old.Arg(store, 0)
	if old.Op(data) != ir.InsertElement || !old.IsPlain(store) || old.Type(data).Elem().Bits()%8 != 0 || old.Type(data).Elem().IsPtr() {
		return 0, false
	}
	load := old.Arg(data, 0)
	lane, only = old.IntValue(old.Arg(data, 2))
	if !only || lane >= uint64(old.Type(data).Lanes()) || old.Op(load) != ir.Load || !old.IsPlain(load) || old.Arg(load, 0) != old.Arg(store, 1) {
		return 0, false
	}
	insts := old.Insts(old.Inst(store).Block)
	l.f.Module.Budget.Spend(len(insts) / 64)
	at := slices.Index(insts, store)
	near := insts[max(at-reach, 0):at]
	from := slices.Index(near, load)
	return lane, from >= 0 && !slices.ContainsFunc(near[from:], func(v value) bool { return old.Effects(v)&(ir.Writes|ir.SideEffects) != 0 })
}

// atomic handles what the expand pass has left: operations on one or two dwords that the chip has.
func (l *vectors) atomic(v value, op ir.Op) []value {
	if op == ir.Fence {
		fence := l.effect(op, ir.Void)
		l.f.Inst(fence).Aux, l.f.Inst(fence).Flags = l.old.Inst(v).Aux, l.old.Inst(v).Flags&ir.FactUnclobbered
		return nil
	}
	t := l.old.Type(l.old.Arg(v, 1))
	a := l.accessOf(v, t)
	whole := func(i int) value { return l.join(l.toDwords(t, l.get(l.old.Arg(v, i)))...) }
	data := whole(1)
	if op == ir.AtomicRMW {
		if l.old.Inst(v).RMWOp() != ir.RMWXchg && t.Elem().IsFloat() {
			data = l.cast(t, data)
		}
		return l.fromDwords(t, l.split(l.memoryOp(op, l.f.Type(data), a, data)))
	}
	if a.fat != nil {
		found := l.memoryOp(op, l.f.Type(data), a, l.join(append(l.split(whole(2)), l.split(data)...)...))
		return l.list(found, l.compare(ir.IntEQ, found, data))
	}
	both := l.memoryOp(op, l.types.Struct(l.f.Type(data), ir.I1), a, data, whole(2))
	found := l.pure(ir.ExtractValue, l.f.Type(data), both, l.i32(0))
	return l.list(found, l.compare(ir.IntEQ, found, data))
}

// elementPointers lowers a getelementptr, of one pointer or of a vector of them.
func (l *vectors) elementPointers(v value) []value {
	t := l.old.Type(v)
	if t.Elem().AddrSpace() == ir.BufferResourceSpace {
		return l.refuse("getelementptr cannot move a buffer resource; cast it to address space 7 first")
	}
	n, bases := limbs(t.Elem()), l.get(l.old.Arg(v, 0))
	out := l.room(t.Lanes() * n)
	for lane := range t.Lanes() {
		out = append(append(out, l.elementPointer(v, lane)), bases[lane*n%len(bases):][1:n]...)
	}
	return out
}

// elementPointer keeps all constant terms for last, where a memory instruction can take them as its offset.
// That last addition is marked nuw if the sum before it is known to be a valid address too.
func (l *vectors) elementPointer(v value, lane int) value {
	old, in := &l.old, l.old.Inst(v)
	operand := func(arg value) number {
		parts := l.get(arg)
		n := len(parts) / old.Type(arg).Lanes()
		return parts[lane*n%len(parts):][:n]
	}
	base, offset := operand(old.Arg(v, 0))[0], int64(0)
	t, width := in.ElemType(), l.f.Type(base).Bits()
	noWrap, inBounds := in.Flags&ir.NUW != 0, in.Flags&ir.InBounds != 0 && limbs(in.Type.Elem()) == 1
	if inner, c, ok := l.withConstant(base, ir.Add); ok {
		valid := l.f.Inst(base).Flags&ir.NUW != 0
		base, offset, noWrap, inBounds = inner, ir.SignExtend(c, width), noWrap && valid, inBounds && valid
	}
	for i, arg := range old.Args(v)[1:] {
		index := operand(arg)
		if i > 0 && t.Kind() == ir.StructKind {
			field, _ := l.number(index[0])
			offset += int64(l.types.FieldOffset(t, int(field)))
			t = l.types.Member(t, int(field))
			continue
		}
		if i > 0 {
			t = l.types.Member(t, 0)
		}
		size := int64(l.types.SizeOf(t))
		variable, c, exact := l.splitConstant(l.resize(index, old.Type(arg).Elem().Bits(), width, true)[0])
		if variable != 0 {
			base = l.addScaled(base, l.mul(variable, l.like(base, size)), size)
			noWrap, inBounds = noWrap && exact, inBounds && offset == 0 && c == 0
		}
		offset += c * size
	}
	if offset >= 0 && (noWrap || inBounds) {
		return l.addFlagged(base, l.like(base, offset), ir.NUW)
	}
	return l.add(base, l.like(base, offset))
}

// alloca takes a size that is not constant to be uniform, as the expand pass leaves it.
func (l *vectors) alloca(v value) value {
	in := l.old.Inst(v)
	if in.Type.AddrSpace() != ir.PrivateSpace {
		return l.refuse("an alloca must be in address space 5")[0]
	}
	size := l.types.SizeOf(in.ElemType())
	if n, ok := l.old.IntValue(l.old.Arg(v, 0)); ok && l.block == l.f.Entry() {
		return l.reserve(size*min(n, 1<<62/max(size, 1)), in.Align())
	}
	roundUp := func(x value, align uint64) value { return l.mask(l.add(x, l.i32(uint32(align-1))), uint32(-align)) }
	start := roundUp(l.stackPointer(), in.Align())
	l.effect(ir.SetStackPointer, ir.Void, roundUp(l.add(start, l.mul(l.index(l.old.Arg(v, 0)), l.i32(uint32(size)))), l.callAlign))
	return start
}
