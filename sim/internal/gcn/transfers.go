package gcn

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
)

// gfx1250's transfers between memory and LDS happen here at once. The bytes of LDS that one touches
// stay forbidden to the whole group until the wave that began it has waited for it.

type transfer struct {
	by       *inst
	wave     int
	from, to uint32
	spans    [][2]uint32
}

func (t *transfer) add(from, size uint32) {
	if last := len(t.spans) - 1; last >= 0 && t.spans[last][1] == from {
		t.spans[last][1] += size
	} else {
		t.spans = append(t.spans, [2]uint32{from, from + size})
	}
	t.from, t.to = min(t.from, from), max(t.to, from+size)
}

func (in *inst) isTensor() bool { return in.info.Format == isa.FormatTensor }

func (w *wave) checkTransfers(in *inst, lanes uint64, size uint32) {
	for i := range w.transfers {
		t := &w.transfers[i]
		for lane := range lanesOf(pick(t.by.fillsLDS() || in.is(isa.Store), lanes, 0)) {
			at := w.at[lane]
			if at < t.to && t.from < at+size && slices.ContainsFunc(t.spans,
				func(s [2]uint32) bool { return at < s[1] && s[0] < at+size }) {
				w.fail(pick(t.by.isTensor(), "wait-tensorcnt", "wait-asynccnt"),
					"LDS byte %d is accessed before wave %d has waited for %s", at, t.wave, w.cite(t.by))
			}
		}
	}
}

// finishTransfers ends all but the wave's last few of a kind.
func (w *wave) finishTransfers(left int, kind func(*inst) bool) {
	for i := len(w.transfers) - 1; i >= 0; i-- {
		if t := &w.transfers[i]; t.wave == w.index && kind(t.by) {
			if left--; left < 0 {
				w.transfers = slices.Delete(w.transfers, i, i+1)
			}
		}
	}
}

func asyncLoad(in *inst) bool  { return !in.isTensor() && in.is(isa.Load) }
func asyncStore(in *inst) bool { return !in.isTensor() && !in.is(isa.Load) }

// awaitTransfers counts asynchronous loads and stores apart, since they overtake each other.
func awaitTransfers(w *wave, in *inst) {
	if left := int(in.imm()); in.Op == isa.SWaitTensorcnt {
		w.finishTransfers(left, (*inst).isTensor)
	} else {
		w.finishTransfers(left, asyncLoad)
		w.finishTransfers(left, asyncStore)
	}
}

func (r *run) transferAction(in *inst) action {
	var move func(w *wave, in *inst, t *transfer)
	switch {
	case in.is(isa.Prefetch):
		return doNothing
	case in.is(isa.LDS):
		return arriveAfterLoads
	case in.isTensor():
		move = moveTensor
	default:
		locate, local := r.flatLocator(in), in.field(pick(in.fillsLDS(), isa.FieldDst, isa.FieldData))
		move = func(w *wave, in *inst, t *transfer) {
			at := *w.vgpr(local.Reg)
			for lane := range at {
				at[lane] += uint32(in.Offset)
			}
			w.moveLanes(in, t, &at, int(in.info.Bytes), locate)
		}
	}
	return func(w *wave, in *inst) {
		t := transfer{by: in, wave: w.index, from: ^uint32(0)}
		move(w, in, &t)
		w.count(isa.XCount, true, in.reads)
		w.transfers = append(w.transfers, t)
		if in.isTensor() {
			w.signalTensor(in)
		}
	}
}

// moveLanes moves an item for each active lane, between LDS and what locate finds. Where that is nothing, a
// load gives zeros.
func (w *wave) moveLanes(in *inst, t *transfer, local *vreg, size int, locate locator) {
	for lane := range lanesOf(w.active) {
		t.add(local[lane], uint32(size))
	}
	sides := [2]func(){
		func() { locate(w, in, size) },
		func() { w.at = *local; w.placeLocal(in, w.active, size) },
	}
	w.beginAccess()
	sides[b2u(!in.fillsLDS())]()
	w.gatherValues(in)
	w.beginAccess()
	sides[b2u(in.fillsLDS())]()
	for i := range w.pieces {
		w.scatterValues(in, &w.pieces[i])
	}
}

// arrive counts down a barrier in LDS. When the count passes zero the phase above it changes, and it starts again.
func arrive(old uint64, by uint32) uint64 {
	const pending = 1<<29 - 1
	state := uint32(old) - by
	if by > uint32(old)&pending {
		state = state&^pending | uint32(uint16(old>>32))
	}
	return join(state, uint32(old>>32))
}

// arriveAt is an atomic on a barrier in LDS, for each of some lanes whose w.at is set.
func (w *wave) arriveAt(in *inst, lanes uint64) {
	w.beginAccess()
	p := w.ldsPiece(lanes, 8)
	for lane := range lanesOf(lanes) {
		data := p.data[w.at[lane]:]
		copy(w.values[lane][:8], data)
		le.PutUint64(data, arrive(le.Uint64(data), 1))
	}
	w.finishAtomic(in, &p, atomicKind(in), true)
}

func arriveAfterLoads(w *wave, in *inst) {
	w.finishTransfers(0, asyncLoad)
	for lane := range lanesOf(w.active) {
		w.at[lane] = w.vgpr(in.Args[0].Reg)[lane] + uint32(in.Offset)
	}
	if w.arriveAt(in, w.active); w.timer != nil {
		w.path.Local(w.localCost)
	}
}
