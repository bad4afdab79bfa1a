package gcn

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
)

// spaces is a set of kinds of memory.
type spaces uint8

const (
	inGlobal spaces = 1 << iota
	inLDS
	inScratch
)

func (w *wave) tally(in *inst, space spaces, size int, read, written *uint64) {
	w.reached |= space
	*read += uint64(size) * b2u(in.is(isa.Load))
	*written += uint64(size) * b2u(in.writesMemory())
}

func (in *inst) fillsLDS() bool {
	return in.Flags&isa.AttrLDS != 0 || in.is(isa.Global) && in.is(isa.ReadsM0)
}

func (in *inst) writesMemory() bool { return in.is(isa.Store) && !in.fillsLDS() }

func (w *wave) checkAligned(address uint64, to int) {
	if address&uint64(to-1) != 0 {
		w.fail("alignment", "lane %d accesses address %#x, which is not a multiple of %d", w.lane, address, to)
	}
}

// global returns bytes of global memory for the current lane.
func (w *wave) global(in *inst, address uint64, size int) []byte {
	if in.is(isa.Atomic) {
		w.checkAligned(address, size)
	} else if w.generation == gfx600 {
		w.checkAligned(address, min(size, 4))
	}
	region := w.memory.Find(address)
	if region == nil || uint64(size) > uint64(len(region.Data))-(address-region.Base) {
		w.fail("out-of-bounds", "lane %d accesses %d bytes at %s", w.lane, size, w.memory.Describe(address))
	}
	if in.writesMemory() {
		if region.ReadOnly {
			w.fail("read-only", "lane %d writes %s", w.lane, w.memory.Describe(address))
		}
		w.checkScalarReads(address, size)
		if region.Stale == nil {
			region.Stale = slices.Clone(region.Data)
		}
	}
	w.tally(in, inGlobal, size, &w.stats.Traffic.GlobalRead, &w.stats.Traffic.GlobalWrite)
	return region.Data[address-region.Base:][:size]
}

func (w *wave) ldsBytes(address uint32, size int) []byte {
	if uint64(address)+uint64(size) > uint64(len(w.lds)) {
		w.fail("lds-bounds", "lane %d accesses %d bytes at offset %d of LDS, which has %d", w.lane, size, int32(address), len(w.lds))
	}
	return w.lds[address:][:size]
}

// local returns bytes of LDS for the current lane.
func (w *wave) local(in *inst, address uint32, size int) []byte {
	if in.is(isa.Atomic) || w.Family < isa.GFX9 {
		alignment := size + 4*int(b2u(size == 12)) // twelve bytes are aligned as sixteen
		if in.is(isa.Flat) && !in.is(isa.Atomic) {
			alignment = min(size, 4)
		}
		w.checkAligned(uint64(address), alignment)
	}
	if len(w.fills) > 0 {
		w.checkFills(address, address+uint32(size))
	}
	w.tally(in, inLDS, size, &w.stats.Traffic.LDSRead, &w.stats.Traffic.LDSWrite)
	return w.ldsBytes(address, size)
}

// private returns bytes of a lane's scratch.
func (w *wave) private(in *inst, lane int, offset int64, size int) []byte {
	if offset < 0 || offset+int64(size) > int64(w.laneBytes) {
		w.fail("scratch-bounds", "lane %d accesses %d bytes at offset %d of its scratch, which has %d", w.lane, size, offset, w.laneBytes)
	}
	if w.Family < isa.GFX9 && int(offset%4)+size > 4 { // the next dword is another lane's
		w.checkAligned(uint64(offset), 4)
	}
	w.tally(in, inScratch, size, &w.stats.Traffic.ScratchRead, &w.stats.Traffic.ScratchWrite)
	return w.scratch[lane*int(w.laneBytes)+int(offset):][:size]
}

// scratchOffset is where the wave's scratch starts within the dispatch's. Waves are kept well apart.
func (w *wave) scratchOffset() uint32 {
	if w.called {
		return 0
	}
	return uint32(w.index+1) * uint32(alignUp(uint64(len(w.scratch))+1<<16, 1<<16))
}

// interleaved returns the scratch at an address of its backing memory, where lanes alternate by dword.
func (w *wave) interleaved(in *inst, address uint64, size int) []byte {
	at, row := int64(address-scratchBase)-int64(w.scratchOffset()), int64(4*w.WaveSize)
	inRow := at & (row - 1)
	if lane := int(inRow / 4); lane != w.lane {
		w.fail("scratch-bounds", "lane %d accesses the scratch of lane %d", w.lane, lane)
	}
	return w.private(in, w.lane, (at-inRow)/row*4+inRow%4, size)
}

// wantedFlatScratch is what a prologue must put in FLAT_SCRATCH, on chips where the hardware does not.
func (w *wave) wantedFlatScratch() uint64 {
	if w.Has(isa.FlatScratchIsPointer) {
		return scratchBase + uint64(w.scratchOffset())
	}
	return join(w.laneBytes, (flatScratchOffset+w.scratchOffset())>>8)
}

func (w *wave) checkFlatScratch() {
	if !w.Has(isa.ArchitectedFlatScratch) && w.pair(isa.FlatScratch) != w.wantedFlatScratch() {
		w.failOn(isa.FlatScratch, "flat-scratch-setup", "does not point at the wave's scratch")
	}
}

// flatScratchBase is the flat address of lane 0's scratch on chips that give each lane addresses of its own.
func (w *wave) flatScratchBase() uint64 { return privateAperture + 0xffff_ff00 + uint64(w.index)<<36 }

// flat returns the bytes at a flat address.
func (w *wave) flat(in *inst, address uint64, size int) []byte {
	const laneShift, apertureShift = 52, 58
	switch {
	case address>>32 == sharedAperture>>32:
		return w.local(in, uint32(address), size)
	case w.Has(isa.GloballyAddressableScratch):
		if address>>apertureShift == privateAperture>>apertureShift {
			offset := int64(address&lowBits(laneShift) - w.flatScratchBase()&lowBits(laneShift))
			return w.private(in, int(address>>laneShift)%w.WaveSize, offset, size)
		}
	case address>>32 == privateAperture>>32:
		w.checkFlatScratch()
		return w.private(in, w.lane, int64(uint32(address)), size)
	}
	return w.global(in, address, size)
}
