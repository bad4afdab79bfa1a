package ir

import "math/bits"

// SetPointerBits gives every pointer one width, as on r600; 0 restores
// amdgcn's widths. It must not run beside any other use of the module.
func (ts *Types) SetPointerBits(n int) {
	ts.ptrBits = n
	for _, e := range ts.entries.all() {
		ts.layOut(e)
	}
}

// Bits is [Type.Bits] with this module's pointer widths.
func (ts *Types) Bits(t Type) int {
	if ts.ptrBits != 0 && t.base() == PtrKind {
		return ts.ptrBits * t.Lanes()
	}
	return t.Bits()
}

// IsSized reports whether values of t can be kept in memory.
func (ts *Types) IsSized(t Type) bool {
	if t.inTable() {
		return ts.entry(t).sized
	}
	return t.Elem().IsScalar()
}

// StoreSize returns the number of bytes that a store of t writes.
func (ts *Types) StoreSize(t Type) uint64 {
	if t.inTable() {
		return ts.entry(t).size
	}
	return uint64(ts.Bits(t)+7) / 8
}

// SizeOf returns the distance in bytes between elements of an array of t.
// A type beyond MaxTypeSize, or with more than 2^20 fields at all depths, reports some size beyond it.
func (ts *Types) SizeOf(t Type) uint64 { return alignUp(ts.StoreSize(t), ts.AlignOf(t)) }

// AlignOf returns the ABI alignment of t in bytes.
func (ts *Types) AlignOf(t Type) uint64 {
	if t.inTable() {
		return ts.entry(t).align
	}
	natural := uint64(1) << bits.Len64(max(ts.StoreSize(t), 1)-1)
	if t.IsInt() {
		return min(natural, 8)
	}
	return natural
}

// FieldOffset returns the byte offset of member i of a struct, array or vector.
func (ts *Types) FieldOffset(t Type, i int) uint64 {
	if t.base() == StructKind {
		return ts.entry(t).offsets[i]
	}
	return uint64(i) * ts.SizeOf(ts.Member(t, i))
}

func alignUp(n, align uint64) uint64 { return (n + align - 1) &^ (align - 1) }

// maxMembers bounds a walk over a type. Structs share their parts, so a few lines can define one with countless empty fields.
const maxMembers = 1 << 20

func (ts *Types) members(t Type) int {
	if !t.inTable() {
		return 0
	}
	return ts.entry(t).members
}

func (ts *Types) layOut(e *typeEntry) {
	const tooLarge = 2 * MaxTypeSize
	e.size, e.align, e.sized, e.offsets, e.depth = 0, 1, false, nil, 1+ts.Depth(e.elem)
	e.members = ts.members(e.elem)
	for _, field := range e.fields {
		e.depth, e.members = max(e.depth, 1+ts.Depth(field)), min(e.members+1+ts.members(field), maxMembers+1)
	}
	switch e.kind {
	case ArrayKind:
		high, size := bits.Mul64(e.length, ts.SizeOf(e.elem))
		if high != 0 {
			size = tooLarge
		}
		e.size, e.align, e.sized = min(size, tooLarge), ts.AlignOf(e.elem), ts.IsSized(e.elem)
	case StructKind:
		e.sized, e.offsets = !e.opaque, make([]uint64, len(e.fields))
		for i, field := range e.fields {
			if !e.packed {
				e.align = max(e.align, ts.AlignOf(field))
				e.size = alignUp(e.size, ts.AlignOf(field))
			}
			e.offsets[i] = e.size
			e.size = min(e.size+ts.SizeOf(field), tooLarge)
			e.sized = e.sized && ts.IsSized(field)
		}
		if e.size = alignUp(e.size, e.align); e.members > maxMembers {
			e.size = tooLarge
		}
	case TargetKind:
		if e.name == "amdgcn.named.barrier" {
			e.size, e.align, e.sized = 16, 16, true
		}
	}
}
