package gcn

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/race"
	"github.com/wavepipe/wavepipe/sim/internal/timing"
)

// scalarRead is a scalar load of memory that can be written. Nothing but a wait orders it before a vector store.
type scalarRead struct {
	from, to uint64
	number   uint32 // on its counter
	by       *inst
	wave     int
}

func (w *wave) unfinishedReads() []scalarRead {
	if n := len(w.scalarReads); n > 0 && w.scalarReads[n-1].number <= w.counter[w.scalarCounter()].done {
		w.scalarReads = w.scalarReads[:0]
	}
	return w.scalarReads
}

func (w *wave) noteScalarRead(address uint64, size int) {
	reads := w.unfinishedReads()
	if len(reads) == ringSize { // no counter can hold more
		reads = slices.Delete(reads, 0, 1)
	}
	w.scalarReads = append(reads, scalarRead{address, address + uint64(size), w.counter[w.scalarCounter()].issued + 1, w.in, w.index})
}

// checkScalarReads makes sure that a store changes nothing that a scalar load may still read.
func (w *wave) checkScalarReads(p *piece) {
	hit := func(r *scalarRead) (int, bool) {
		for lane := range lanesOf(pick(r.from-p.region.Base < uint64(len(p.data)), p.lanes, 0)) {
			if address := w.addresses[lane]; address < r.to && r.from < address+uint64(p.size) {
				return lane, true
			}
		}
		return 0, false
	}
	for _, r := range w.unfinishedReads() {
		if lane, ok := hit(&r); ok {
			w.fail("store-races-scalar-load", "lane %d writes what %s may still read", lane, w.cite(r.by))
		}
	}
	for _, r := range w.barrier.crossed {
		if lane, ok := hit(&r); ok && r.wave != w.index {
			w.breach(noRegister, "barrier-scalar-load", "lane %d writes what %s may still read, as wave %d did not wait for it before the barrier",
				lane, w.cite(r.by), r.wave)
		}
	}
}

func (r *run) scalarMemoryAction(in *inst) action {
	switch {
	case in.Op == isa.SGetWaveidInWorkgroup:
		return func(w *wave, in *inst) {
			w.setScalar(&in.Args[0], uint64(w.index))
			w.countScalar(in)
		}
	case in.Op == isa.SMemtime, in.Op == isa.SMemrealtime:
		return func(w *wave, in *inst) {
			w.setScalar(&in.Args[0], w.now())
			w.countScalar(in)
		}
	case !in.is(isa.Load):
		return func(w *wave, in *inst) {
			w.freshScalars = true
			w.countScalar(in)
		}
	}
	base, soffset := in.field(isa.FieldSAddr), in.field(isa.FieldSOffset)
	size, t, scale := int(in.info.Bytes), in.loadedType(), in.offsetScale()
	return func(w *wave, in *inst) {
		var data [64]byte
		start, offset, n := w.pair(base.Reg), w.optional(soffset)*scale+uint64(in.Offset), size
		if in.is(isa.Buffer) {
			b := w.buffer(in, base.Reg)
			b.check, b.records = checkBytes, b.records*max(b.stride, 1)
			start, n = b.base, b.inRange(0, offset, size)
		}
		if n > 0 {
			w.readScalarCache(in, data[:n], start+offset)
		}
		for at := 0; at < size && in.Args[0].Reg != isa.Null; at += 4 {
			w.s[int(in.Args[0].Reg)+at/4] = uint32(t.extend(uint64(le.Uint32(data[at:]))))
		}
		if w.countScalar(in); w.timer != nil {
			w.path.Scalar(start + offset | pick(n == 0 || in.region.ReadOnly, timing.Resident, 0))
		}
	}
}

// readScalarCache reads memory as it was before the kernel's stores, which the scalar cache does not see.
// A load may run past the end of an allocation as far as its own alignment makes that safe, and gets garbage there.
func (w *wave) readScalarCache(in *inst, to []byte, address uint64) {
	if alignment := uint64(min(len(to), 4)); address%alignment != 0 {
		w.fail("alignment", "address %#x is not a multiple of %d", address, alignment)
	}
	m, got := w.regionAt(in, address), 0
	if m != nil {
		got = min(len(to), len(m.Data)-int(address-m.Base))
	}
	if got < len(to) {
		if got == 0 || address&-address < uint64(len(to)) {
			w.fail("out-of-bounds", "the wave reads %d bytes at %s", len(to), w.memory.Describe(address))
		}
		w.garbage.Bytes(to[got:])
	}
	w.stats.Traffic.ScalarRead += uint64(len(to))
	from := m.Data
	if !m.ReadOnly {
		// Only the first dword is surely wanted: compilers widen scalar loads.
		p := piece{inGlobal, m, m.shadow, m.Data, 1, min(got, 4)}
		if w.at[0] = uint32(address - m.Base); m.Initial != nil && !w.freshScalars && in.reach != race.ToDevice {
			from = m.Initial
		} else if w.groupCount > 1 {
			w.share()
		}
		w.noteRead(in, &p)
		w.checkOrder(in, &p, race.Scalar)
		w.noteScalarRead(address, len(to))
	}
	copy(to, from[address-m.Base:])
}
