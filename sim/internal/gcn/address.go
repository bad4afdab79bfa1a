package gcn

import "github.com/wavepipe/wavepipe/isa"

// locator returns the memory that the current lane accesses. It is short, or empty, where a buffer's range ends.
type locator func(w *wave, in *inst, size int) []byte

// laneValue returns an optional vector operand of the current lane.
func (w *wave) laneValue(o *isa.Operand) uint64 {
	switch {
	case o == nil:
		return 0
	case o.Size == 1:
		return uint64(w.vgpr(o.Reg)[w.lane])
	}
	return join(w.vgpr(o.Reg)[w.lane], w.vgpr(o.Reg + 1)[w.lane])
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
		return func(w *wave, in *inst, size int) []byte {
			w.checkFlatScratch()
			offset := int64(w.laneValue(vaddr)*scale+w.optional(saddr)) + int64(in.Offset)
			if w.Has(isa.SignedScratchBase) {
				offset = int64(int32(offset))
			}
			return w.private(in, w.lane, offset, size)
		}
	}
	signedOffset := saddr != nil && r.generation == gfx1250
	return func(w *wave, in *inst, size int) []byte {
		address := w.laneValue(vaddr)
		if signedOffset {
			address = uint64(int32(address))
		}
		if address = address*scale + w.optional(saddr) + uint64(in.Offset); in.is(isa.Flat) {
			return w.flat(in, address, size)
		}
		return w.global(in, address, size)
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

func bufferLocator(in *inst) locator {
	vaddr, descriptor, soffset := in.field(isa.FieldAddr), in.field(isa.FieldSAddr), in.field(isa.FieldSOffset)
	return func(w *wave, in *inst, size int) []byte {
		b, given := w.buffer(in, descriptor.Reg), w.laneValue(vaddr)
		start, index, offset := b.base+w.optional(soffset), uint64(0), uint64(in.Offset)
		if in.Flags&isa.AttrAddr64 != 0 {
			return w.global(in, start+given+offset, size)
		}
		if in.Flags&isa.AttrIdxen != 0 {
			index, given = given&lowBits(32), given>>32
		}
		if offset += given; w.generation == gfx1250 { // the three offsets are summed in 45 bits, and all are checked
			start, offset = b.base, offset+start-b.base
		} else if !w.Has(isa.PrivateRangeChecked) {
			offset &= lowBits(32)
		}
		if b.addLane {
			index += uint64(w.lane)
		}
		address := start + index*b.stride + offset
		if b.element != 0 {
			address = start + (index/b.indexStride*b.stride+offset/b.element*b.element)*b.indexStride +
				index%b.indexStride*b.element + offset%b.element
		}
		if b.base-scratchBase < scratchSpan {
			return w.interleaved(in, address, size)
		}
		if size = b.inRange(index, offset, size); size == 0 {
			return nil
		}
		return w.global(in, address, size)
	}
}

func (w *wave) ldsAddress(in *inst, base *isa.Operand, offset int32, size int) uint32 {
	start := uint32(w.laneValue(base))
	if base == nil {
		start = w.s[isa.M0]&0xffff + 4*uint32(w.lane)
	}
	address := start + uint32(offset)
	if w.Family < isa.GFX9 && (!w.m0Set || uint64(address)+uint64(size) > uint64(w.s[isa.M0])) && int(address) < len(w.lds) {
		w.failOn(isa.M0, "lds-m0", "must hold the limit of LDS, usually -1, before LDS is accessed")
	}
	if w.generation == gfx600 && int32(start) < 0 && offset != 0 {
		w.failOn(base.Reg, "lds-negative-base", "is negative in lane %d, so the instruction may have no offset", w.lane)
	}
	return address
}

func ldsLocator(in *inst, offset int32) locator {
	base := in.field(isa.FieldAddr)
	return func(w *wave, in *inst, size int) []byte {
		return w.local(in, w.ldsAddress(in, base, offset, size), size)
	}
}
