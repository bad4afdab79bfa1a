package gcn

import (
	"slices"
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
func (w *wave) checkScalarReads(address uint64, size int) {
	for _, r := range w.unfinishedReads() {
		if address < r.to && r.from < address+uint64(size) {
			w.failOn(noRegister, "store-races-scalar-load", "lane %d writes what %s may still read", w.lane, w.cite(r.by))
		}
	}
	for _, r := range w.barrier.crossed {
		if r.wave != w.index && address < r.to && r.from < address+uint64(size) {
			w.breach(noRegister, "barrier-scalar-load", "lane %d writes what %s may still read, as wave %d did not wait for it before the barrier",
				w.lane, w.cite(r.by), r.wave)
		}
	}
}
