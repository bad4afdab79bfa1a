package expand

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/passes/internal/atomics"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// A transfer of up to unrolledBytes becomes straight code; longer ones move loopBytes in each iteration.
const (
	unrolledBytes = 256
	loopBytes     = 64
	pieceBytes    = 16
)

// transferOp is a memcpy, memmove or memset.
type transferOp struct {
	to, from, fill     value
	toAlign, fromAlign uint64
	flags              ir.Flags
}

func (e *expander) transfer(v value) value {
	f, attrs := e.f, e.f.CallAttrs(v)
	t := transferOp{to: f.Arg(v, 0), toAlign: max(attrs.Param(0).Int(ir.AttrAlign), 1), fromAlign: max(attrs.Param(1).Int(ir.AttrAlign), 1)}
	if f.Op(v) == ir.Memset || f.Op(v) == ir.MemsetInline {
		t.fill = e.Op(ir.Mul, e.resize(f.Arg(v, 1), ir.I32), f.ConstInt(ir.I32, 0x01010101))
	} else {
		t.from = f.Arg(v, 1)
	}
	if volatile, _ := f.IntValue(f.Arg(v, 3)); volatile != 0 {
		t.flags = ir.Volatile
	}
	length := f.Arg(v, 2)
	n, constant := f.IntValue(length)
	overlaps := f.Op(v) == ir.Memmove && mayOverlap(f.Type(t.to).AddrSpace(), f.Type(t.from).AddrSpace())
	if constant && n <= unrolledBytes {
		e.moveBytes(t, f.Zero(ir.I32), 0, n, overlaps)
		return 0
	}
	length = e.resize(length, offsetType(f.Type(t.to)))
	forwards := func() value { e.moveUpwards(t, length, n, constant); return 0 }
	if !overlaps {
		return forwards()
	}
	return e.branch(e.below(t.to, t.from), forwards, func() value { e.moveDownwards(t, length); return 0 })
}

// repeatPattern stores a value so many times.
func (e *expander) repeatPattern(v value) value {
	f := e.f
	to, pattern, count := f.Arg(v, 0), f.Arg(v, 1), e.resize(f.Arg(v, 2), offsetType(f.Type(f.Arg(v, 0))))
	align := callconv.CommonAlign(max(f.CallAttrs(v).Param(0).Int(ir.AttrAlign), 1), f.Module.Types.SizeOf(f.Type(pattern)))
	e.counted(e.constant(count, 0), count, 1, func(i value) {
		store := e.Store(pattern, e.GEP(f.Type(pattern), to, i), align)
		if volatile, _ := f.IntValue(f.Arg(v, 3)); volatile != 0 {
			f.Inst(store).Flags = ir.Volatile
		}
	})
	return 0
}

// repeatedLane returns the one value that a shuffle puts in every lane, or 0.
func (e *expander) repeatedLane(vector value) value {
	f := e.f
	if f.Op(vector) != ir.ShuffleVector {
		return 0
	}
	for lane := range f.Type(vector).Lanes() {
		if f.ShuffleLane(vector, lane) != f.ShuffleLane(vector, 0) || f.ShuffleLane(vector, 0) < 0 {
			return 0
		}
	}
	return e.ExtractElement(vector, f.Zero(ir.I32))
}

func mayOverlap(a, b int) bool {
	segment := func(space int) bool { return space == ir.LocalSpace || space == ir.PrivateSpace }
	return a == b || a == ir.FlatSpace || b == ir.FlatSpace || !segment(a) && !segment(b)
}

// offsetType returns the integer in which a pointer's arithmetic is done.
func offsetType(pointer ir.Type) ir.Type {
	if atomics.IsFat(pointer.AddrSpace()) {
		return ir.I32
	}
	return ir.Int(pointer.Bits())
}

// unbuffered returns the generic pointer to the byte that a fat pointer names, and any other pointer as it is.
func (e *expander) unbuffered(pointer value) value {
	f, t := e.f, e.f.Type(pointer)
	if !atomics.IsFat(t.AddrSpace()) {
		return pointer
	}
	if t.AddrSpace() == ir.BufferStridedSpace {
		e.err = f.Errorf(pointer, "cannot compile a memmove through a strided buffer pointer")
	}
	baseBits, all := 48, e.Cast(ir.PtrToInt, pointer, ir.Int(t.Bits()))
	if e.t.Has(isa.WideBufferRecords) {
		baseBits = 57
	}
	base := e.resize(e.Op(ir.LShr, all, e.constant(all, 32)), ir.Int(baseBits))
	address := e.Op(ir.Add, e.resize(base, ir.I64), e.resize(e.resize(all, ir.I32), ir.I64))
	return e.Cast(ir.IntToPtr, address, ir.Ptr(ir.FlatSpace))
}

func (e *expander) below(a, b value) value {
	a, b = e.unbuffered(a), e.unbuffered(b)
	if e.f.Type(a) != e.f.Type(b) {
		for _, p := range [...]*value{&a, &b} {
			if e.f.Type(*p).AddrSpace() != ir.FlatSpace {
				*p = e.Cast(ir.AddrSpaceCast, *p, ir.Ptr(ir.FlatSpace))
			}
		}
	}
	return e.Cmp(ir.IntULT, a, b)
}

// moveBytes moves size bytes from an offset that is a multiple of step, or zero. With loadFirst, source and destination may overlap.
func (e *expander) moveBytes(t transferOp, offset value, step, size uint64, loadFirst bool) {
	f := e.f
	access := func(op ir.Op, base value, align, at uint64, kind ir.Type, data value) value {
		pointer := e.PtrAdd(e.PtrAdd(base, e.resize(offset, ir.I64)), f.ConstInt(ir.I64, at))
		f.Inst(pointer).Flags = ir.InBounds | ir.NUSW
		var v value
		if align = callconv.CommonAlign(align, step|at); op == ir.Load {
			v = e.Load(kind, pointer, align)
		} else {
			v = e.Store(data, pointer, align)
		}
		f.Inst(v).Flags = t.flags
		return v
	}
	var pending []func()
	for at := uint64(0); at < size; {
		n := min(size-at, pieceBytes)
		kind := ir.Int(8 * int(n))
		if n >= 4 {
			n &^= 3
			kind = ir.Vec(int(n/4), ir.I32)
		}
		var data value
		if t.from != 0 {
			data = access(ir.Load, t.from, t.fromAlign, at, kind, 0)
		} else {
			data = e.filling(t.fill, kind)
		}
		here := at
		pending = append(pending, func() { access(ir.Store, t.to, t.toAlign, here, kind, data) })
		if at += n; at == size || !loadFirst && at%loopBytes == 0 {
			for _, store := range pending {
				store()
			}
			pending = pending[:0]
		}
	}
}

func (e *expander) filling(word value, t ir.Type) value {
	if !t.IsVector() {
		return e.resize(word, t)
	}
	single := e.InsertElement(e.f.Poison(t), word, e.f.Zero(ir.I32))
	return e.Shuffle(single, single, make([]int, t.Lanes())...)
}

// counted runs a body for from, from+step ... up to but not including to.
func (e *expander) counted(from, to value, step int64, body func(at value)) {
	e.branch(e.Cmp(ir.IntNE, from, to), func() value {
		e.loop([]value{from}, func(carried []value) ([]value, value) {
			body(carried[0])
			next := e.Op(ir.Add, carried[0], e.constant(from, step))
			return []value{next}, e.Cmp(ir.IntNE, next, to)
		})
		return 0
	}, just(0))
}

func (e *expander) moveUpwards(t transferOp, length value, n uint64, constant bool) {
	step := uint64(pieceBytes)
	if constant {
		step = loopBytes
	}
	whole := e.Op(ir.And, length, e.constant(length, -int64(step)))
	e.counted(e.constant(length, 0), whole, int64(step), func(at value) { e.moveBytes(t, at, step, step, true) })
	if constant {
		e.moveBytes(t, whole, step, n%step, true)
	} else {
		e.counted(whole, length, 1, func(at value) { e.moveBytes(t, at, 1, 1, true) })
	}
}

func (e *expander) moveDownwards(t transferOp, length value) {
	whole := e.Op(ir.And, length, e.constant(length, -pieceBytes))
	down := func(from, to value, step uint64) {
		back := -int64(step)
		e.counted(from, to, back, func(end value) { e.moveBytes(t, e.Op(ir.Add, end, e.constant(end, back)), step, step, true) })
	}
	down(length, whole, 1)
	down(whole, e.constant(length, 0), pieceBytes)
}

// masked accesses each lane of a vector under its own branch.
func (e *expander) masked(v value) value {
	f, op := e.f, e.f.Op(v)
	pointerAt, vector := 1, f.Arg(v, 0)
	if op == ir.MaskedLoad || op == ir.MaskedGather {
		pointerAt, vector = 0, f.Arg(v, 2)
	}
	pointers, mask, elem := f.Arg(v, pointerAt), f.Arg(v, pointerAt+1), f.Type(vector).Elem()
	if elem.Bits()%8 != 0 {
		e.err = f.Errorf(v, "cannot compile a masked access to lanes that are not whole bytes")
	}
	if on := e.repeatedLane(mask); on != 0 && !f.Type(pointers).IsVector() {
		align := max(f.CallAttrs(v).Param(pointerAt).Int(ir.AttrAlign), 1)
		if pointerAt == 0 {
			return e.branch(on, func() value { return e.Load(f.Type(vector), pointers, align) }, just(vector))
		}
		return e.branch(on, func() value { return e.Store(vector, pointers, align) }, just(0))
	}
	for lane := range f.Type(vector).Lanes() {
		i, align := f.ConstInt(ir.I32, uint64(lane)), max(f.CallAttrs(v).Param(pointerAt).Int(ir.AttrAlign), 1)
		var pointer value
		if offset := uint64(lane * elem.Bits() / 8); f.Type(pointers).IsVector() {
			pointer = e.ExtractElement(pointers, i)
		} else {
			pointer, align = e.PtrAdd(pointers, f.ConstInt(ir.I64, offset)), callconv.CommonAlign(align, offset)
		}
		if on := e.ExtractElement(mask, i); pointerAt == 0 {
			otherwise := e.ExtractElement(vector, i)
			vector = e.InsertElement(vector, e.branch(on, func() value { return e.Load(elem, pointer, align) }, just(otherwise)), i)
		} else {
			e.branch(on, func() value { return e.Store(e.ExtractElement(vector, i), pointer, align) }, just(0))
		}
	}
	return vector
}
