package gcn

import "github.com/wavepipe/wavepipe/isa"

// locator puts in w.pieces the memory that the active lanes access. Where a buffer's range ends, lanes are left out,
// or are in a piece of a smaller size.
type locator func(w *wave, in *inst, size int)

// vectorPair returns the two dwords of an optional vector operand.
func (w *wave) vectorPair(o *isa.Operand) (low, high *vreg) {
	switch {
	case o == nil:
		return &w.zero, &w.zero
	case o.Size == 1:
		return w.vgpr(o.Reg), &w.zero
	}
	return w.vgpr(o.Reg), w.vgpr(o.Reg + 1)
}

func (w *wave) optional(o *isa.Operand) uint64 {
	if o == nil {
		return 0
	}
	return w.scalar(o)
}

func (in *inst) offsetScale() uint64 {
	return pick(in.Flags&isa.AttrScaleOffset != 0, uint64(in.info.Bytes), 1)
}

func (r *run) flatLocator(in *inst) locator {
	vaddr, saddr, scale := in.field(isa.FieldAddr), in.field(isa.FieldSAddr), in.offsetScale()
	if in.is(isa.Scratch) {
		return func(w *wave, in *inst, size int) {
			low, _ := w.vectorPair(vaddr)
			base := w.optional(saddr) + uint64(in.Offset)
			for lane := range lanesOf(w.active) {
				w.checkFlatScratch()
				offset := int64(uint64(low[lane])*scale + base)
				if w.Family >= isa.GFX12 {
					offset = int64(int32(offset))
				}
				w.placePrivate(lane, lane, offset, size)
			}
			w.addScratch(w.active, size)
		}
	}
	signedOffset := saddr != nil && r.generation == gfx1250
	return func(w *wave, in *inst, size int) {
		low, high := w.vectorPair(vaddr)
		base, addresses := w.optional(saddr)+uint64(in.Offset), w.addresses[:w.WaveSize]
		for lane := range addresses {
			addresses[lane] = pick(signedOffset, uint64(int32(low[lane&63])), join(low[lane&63], high[lane&63]))*scale + base
		}
		if in.is(isa.Flat) {
			w.placeFlat(in, size)
		} else {
			w.placeGlobal(in, w.active, size)
		}
	}
}

// buffer is a decoded buffer descriptor.
type buffer struct {
	base, records, stride uint64
	element, indexStride  uint64 // element is zero unless the buffer is swizzled
	addLane               bool
	check                 rangeCheck
}

// rangeCheck is what a buffer access is compared with. From gfx10 the descriptor holds these numbers.
type rangeCheck uint8

const (
	checkIndexAndOffset rangeCheck = iota
	checkIndex
	checkNotEmpty
	checkBytes
)

func (w *wave) buffer(in *inst, reg isa.Reg) buffer {
	low, high := w.pair(reg), w.pair(reg+2)
	if w.Has(isa.WideBufferRecords) {
		b := buffer{base: low & lowBits(57), records: low>>57 | high&lowBits(38)<<7, stride: high >> 44 & lowBits(14), check: checkBytes}
		if in.Flags&isa.AttrIdxen != 0 && b.stride != 0 {
			b.check = checkIndex
		}
		return b
	}
	last := high >> 32
	b := buffer{base: low & lowBits(48), records: high & lowBits(32), stride: low >> 48 & lowBits(14),
		indexStride: 8 << (last >> 21 & 3), addLane: last>>23&1 != 0, check: checkBytes}
	switch {
	case w.Family >= isa.GFX11:
		b.element = [...]uint64{0, 4, 8, 16}[low>>62]
	case w.Family >= isa.GFX9:
		b.element = low >> 63 * 4
	default:
		b.element = low >> 63 * 2 << (last >> 19 & 3)
	}
	if w.Family >= isa.GFX10 {
		b.check = rangeCheck(last >> 28 & 3)
	} else if b.stride != 0 && (in.Flags&isa.AttrIdxen != 0 || b.addLane) {
		b.check = checkIndex
	}
	return b
}

// inRange returns how many bytes of an access pass the range check, which takes a dword at a time.
func (b *buffer) inRange(index, offset uint64, size int) int {
	switch {
	case b.check == checkBytes && offset+uint64(size) > b.records:
		return int(b.records-min(offset, b.records)) &^ 3
	case b.check == checkNotEmpty && b.records == 0, b.check <= checkIndex && index >= b.records,
		b.check == checkIndexAndOffset && offset >= b.stride:
		return 0
	}
	return size
}

func (b *buffer) offsetOf(index, offset uint64) uint64 {
	if b.element == 0 {
		return index*b.stride + offset
	}
	inIndex, inElement := index&(b.indexStride-1), offset&(b.element-1)
	return (index-inIndex)*b.stride + (offset-inElement)*b.indexStride + inIndex*b.element + inElement
}

func (r *run) bufferLocator(in *inst) locator {
	vaddr, descriptor, soffset := in.field(isa.FieldAddr), in.field(isa.FieldSAddr), in.field(isa.FieldSOffset)
	offsetMask := lowBits(32)
	if r.generation == gfx1250 || r.Family < isa.GFX9 {
		offsetMask = ^uint64(0)
	}
	return func(w *wave, in *inst, size int) {
		b, unchecked, checked := w.buffer(in, descriptor.Reg), w.optional(soffset), uint64(in.Offset)
		if w.generation == gfx1250 { // all three offsets are checked
			unchecked, checked = 0, checked+unchecked
		}
		offsets, indices := w.vectorPair(vaddr)
		if in.Flags&isa.AttrAddr64 != 0 {
			for lane := range lanesOf(w.active) {
				w.addresses[lane] = b.base + unchecked + join(offsets[lane], indices[lane]) + checked
			}
			w.placeGlobal(in, w.active, size)
			return
		}
		if in.Flags&isa.AttrIdxen != 0 {
			offsets, indices = indices, offsets
		}
		var bySize [17]uint64
		for lane := range lanesOf(w.active) {
			index, offset := uint64(indices[lane])+b2u(b.addLane)*uint64(lane), (uint64(offsets[lane])+checked)&offsetMask
			w.addresses[lane] = b.base + unchecked + b.offsetOf(index, offset)
			bySize[b.inRange(index, offset, size)] |= 1 << lane
		}
		if b.base-scratchBase < scratchSpan {
			w.placeInterleaved(size)
			return
		}
		for n := size; n > 0 && (n == size || !in.is(isa.Atomic|isa.Formatted)); n -= 4 {
			w.placeGlobal(in, bySize[n], n)
		}
	}
}

// placeLDS is for a ds instruction, whose addresses are at an offset from a base in each lane.
func (w *wave) placeLDS(in *inst, base *vreg, offset int32, size int) {
	at := w.at[:w.WaveSize]
	for lane := range at {
		at[lane] = base[lane&63] + uint32(offset)
	}
	for lane := range lanesOf(pick(w.Family < isa.GFX9, w.active, 0)) {
		if (!w.m0Set || uint64(at[lane])+uint64(size) > uint64(w.s[isa.M0])) && int(at[lane]) < len(w.lds) {
			w.failOn(isa.M0, "lds-m0", "must hold the limit of LDS, usually -1, before LDS is accessed")
		}
		if w.generation == gfx600 && int32(base[lane]) < 0 && offset != 0 {
			w.failOn(in.field(isa.FieldAddr).Reg, "lds-negative-base", "is negative in lane %d, so the instruction may have no offset", lane)
		}
	}
	w.placeLocal(in, w.active, size)
}

func ldsLocator(in *inst) locator {
	if base := in.field(isa.FieldAddr); base != nil {
		return func(w *wave, in *inst, size int) { w.placeLDS(in, w.vgpr(base.Reg), in.Offset, size) }
	}
	return func(w *wave, in *inst, size int) {
		for lane := range w.out[0] {
			w.out[0][lane] = w.s[isa.M0]&0xffff + 4*uint32(lane)
		}
		w.placeLDS(in, &w.out[0], in.Offset, size)
	}
}
