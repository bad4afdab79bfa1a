package gcn

import (
	"iter"
	"math/bits"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
	"github.com/wavepipe/wavepipe/sim/internal/race"
	"github.com/wavepipe/wavepipe/sim/internal/timing"
)

// spaces is a set of kinds of memory.
type spaces uint8

const (
	inGlobal spaces = 1 << iota
	inLDS
	inScratch
)

// mapping is a region with what the race detector keeps of it.
type mapping struct {
	*machine.Region
	shadow *race.Space
}

// piece is the lanes of an access that fall in one allocation, at the offsets in w.at. All are within it.
type piece struct {
	space  spaces
	region *mapping // of global memory
	shadow *race.Space
	data   []byte
	lanes  uint64
	size   int
}

func lanesOf(mask uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; mask != 0 && yield(bits.TrailingZeros64(mask)&63); mask &= mask - 1 {
		}
	}
}

func (in *inst) fillsLDS() bool {
	return in.Flags&isa.AttrLDS != 0 || in.is(isa.Global) && in.is(isa.ReadsM0) && in.is(isa.Store) ||
		in.is(isa.Async) && in.is(isa.VMEM) && in.is(isa.Load)
}

func (in *inst) writesMemory() bool { return in.is(isa.Store) && !in.fillsLDS() }

func (w *wave) checkAligned(lane int, address uint64, to int) {
	if address&uint64(to-1) != 0 {
		w.fail("alignment", "lane %d accesses address %#x, which is not a multiple of %d", lane, address, to)
	}
}

// regionAt returns the mapping that holds an address, or nil. An instruction mostly stays with one.
func (w *wave) regionAt(in *inst, address uint64) *mapping {
	if m := in.region; m == nil || address-m.Base >= uint64(len(m.Data)) {
		in.region = w.mappings[w.memory.Find(address)]
	}
	return in.region
}

// placeGlobal adds the pieces for lanes whose w.address is in global memory.
func (w *wave) placeGlobal(in *inst, lanes uint64, size int) {
	if in.is(isa.Atomic) || w.generation == gfx600 {
		for lane := range lanesOf(lanes) {
			w.checkAligned(lane, w.addresses[lane], pick(in.is(isa.Atomic), size, min(size, 4)))
		}
	}
	for r := w.run; lanes != 0; {
		first, inside := bits.TrailingZeros64(lanes)&63, uint64(0)
		m := w.regionAt(in, r.addresses[first])
		if m != nil && size <= len(m.Data) {
			base, last := m.Base, uint64(len(m.Data)-size)
			for lane := range lanesOf(lanes) {
				if offset := r.addresses[lane] - base; offset <= last {
					r.at[lane], inside = uint32(offset), inside|1<<lane
				}
			}
		}
		switch {
		case inside>>first&1 == 0:
			w.fail("out-of-bounds", "lane %d accesses %d bytes at %s", first, size, w.memory.Describe(r.addresses[first]))
		case m.ReadOnly && in.writesMemory():
			w.fail("read-only", "lane %d writes %s", first, w.memory.Describe(r.addresses[first]))
		}
		r.pieces, lanes = append(r.pieces, piece{inGlobal, m, m.shadow, m.Data, inside, size}), lanes&^inside
	}
}

// ldsPiece returns the piece for lanes whose w.at is in LDS.
func (w *wave) ldsPiece(lanes uint64, size int) piece {
	at, last := &w.at, int64(len(w.lds)-size)
	for lane := range lanesOf(lanes) {
		if int64(at[lane]) > last {
			w.fail("lds-bounds", "lane %d accesses %d bytes at offset %d of LDS, which has %d", lane, size, int32(at[lane]), len(w.lds))
		}
	}
	return piece{inLDS, nil, w.ldsShadow, w.lds, lanes, size}
}

func (w *wave) placeLocal(in *inst, lanes uint64, size int) {
	wide := w.generation == gfx1010 && w.WGPMode && size > 4
	if in.is(isa.Atomic) || w.Family < isa.GFX9 || wide {
		alignment := size + 4*int(b2u(size == 12)) // twelve bytes are aligned as sixteen
		if in.is(isa.Flat) && !in.is(isa.Atomic) && !wide {
			alignment = min(size, 4)
		}
		for lane := range lanesOf(lanes) {
			w.checkAligned(lane, uint64(w.at[lane]), alignment)
		}
	}
	if len(w.fills) > 0 {
		w.checkFills(lanes, uint32(size))
	}
	if len(w.transfers) > 0 && !in.is(isa.Async) {
		w.checkTransfers(in, lanes, uint32(size))
	}
	if lanes != 0 {
		w.pieces = append(w.pieces, w.ldsPiece(lanes, size))
	}
}

// placePrivate points a lane at an offset in the scratch of its owner, and gives it the address that caches would see.
func (w *wave) placePrivate(lane, owner int, offset int64, size int) {
	if offset < 0 || offset+int64(size) > int64(w.laneBytes) {
		w.fail("scratch-bounds", "lane %d accesses %d bytes at offset %d of its scratch, which has %d", lane, size, offset, w.laneBytes)
	}
	if w.Family < isa.GFX9 && int(offset%4)+size > 4 { // the next dword is another lane's
		w.checkAligned(lane, uint64(offset), 4)
	}
	w.at[lane] = uint32(owner)*w.laneBytes + uint32(offset)
	w.addresses[lane] = timing.Private + uint64(int(offset&^3)*w.WaveSize+owner*max(size, 4))
}

func (w *wave) addScratch(lanes uint64, size int) {
	if lanes != 0 {
		w.pieces = append(w.pieces, piece{space: inScratch, data: w.scratch, lanes: lanes, size: size})
	}
}

// scratchOffset is where the wave's scratch starts within the dispatch's. Waves are kept well apart.
func (w *wave) scratchOffset() uint32 {
	if w.called {
		return 0
	}
	return uint32(w.index+1) * uint32(alignUp(uint64(len(w.scratch))+1<<16, 1<<16))
}

// placeInterleaved is for addresses of the memory behind scratch, where lanes alternate by dword.
func (w *wave) placeInterleaved(size int) {
	start, shift := scratchBase+uint64(w.scratchOffset()), bits.TrailingZeros(uint(4*w.WaveSize))
	for lane := range lanesOf(w.active) {
		at := int64(w.addresses[lane] - start)
		if owner := int(at>>2) & (w.WaveSize - 1); owner != lane {
			w.fail("scratch-bounds", "lane %d accesses the scratch of lane %d", lane, owner)
		}
		w.placePrivate(lane, lane, at>>shift*4+at&3, size)
	}
	w.addScratch(w.active, size)
}

// wantedFlatScratch is what a prologue must put in FLAT_SCRATCH, on chips where the hardware does not.
func (w *wave) wantedFlatScratch() uint64 {
	if w.Family >= isa.GFX9 {
		return scratchBase + uint64(w.scratchOffset())
	}
	return join(w.laneBytes, (flatScratchOffset+w.scratchOffset())>>8)
}

// setsUpScratch reports whether the hardware points FLAT_SCRATCH at a wave's scratch.
func (s *setup) setsUpScratch() bool { return s.generation&(gfx94x|gfx11And) != 0 }

func (w *wave) checkFlatScratch() {
	if !w.setsUpScratch() && w.pair(isa.FlatScratch) != w.wantedFlatScratch() {
		w.failOn(isa.FlatScratch, "flat-scratch-setup", "does not point at the wave's scratch")
	}
}

// flatScratchBase is the flat address of lane 0's scratch on gfx1250, which gives each lane addresses of its own.
func (w *wave) flatScratchBase() uint64 { return privateAperture + 0xffff_ff00 + uint64(w.index)<<36 }

// placeFlat sorts the lanes by the space that their flat addresses are in.
func (w *wave) placeFlat(in *inst, size int) {
	const laneShift, apertureShift = 52, 58
	var local, private uint64
	for lane := range lanesOf(w.active) {
		switch address := w.addresses[lane]; {
		case address < sharedAperture:
		case address>>32 == sharedAperture>>32:
			w.at[lane], local = uint32(address), local|1<<lane
		case w.generation == gfx1250 && address>>apertureShift == privateAperture>>apertureShift:
			offset := int64(address&lowBits(laneShift) - w.flatScratchBase()&lowBits(laneShift))
			w.placePrivate(lane, int(address>>laneShift)%w.WaveSize, offset, size)
			private |= 1 << lane
		case address>>32 == privateAperture>>32:
			w.checkFlatScratch()
			w.placePrivate(lane, lane, int64(uint32(address)), size)
			private |= 1 << lane
		}
	}
	w.placeLocal(in, local, size)
	w.addScratch(private, size)
	w.placeGlobal(in, w.active&^(local|private), size)
}
