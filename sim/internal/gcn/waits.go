package gcn

import "github.com/wavepipe/wavepipe/isa"

// Each counter numbers its operations from one. A register remembers the number of the operation that it
// waits for, and a wait moves the counter's mark of finished operations forward.

const (
	trackedCounters = isa.XCount + 1
	ringSize        = 64 // more than any wait can leave outstanding
)

type counter struct {
	issued, done uint32
	unordered    uint32 // the latest operation that may finish out of turn; until it is done only a wait for zero helps
	began        [ringSize]uint64
}

func (c *counter) busy() bool { return c.done < c.issued }

// pendingReg holds, for each counter, the operation that will write the register or, for expcnt and xcnt, read it.
type pendingReg struct {
	busy    bool
	inOrder bool // the load writes its result in turn with other vector loads
	number  [trackedCounters]uint32
	writer  *inst
	reader  *inst
}

// ldsFill is a load into LDS. Each of its lanes has so many bytes, one lane after another.
type ldsFill struct {
	start, stride, number uint32
	lanes                 uint64
	by                    *inst
}

func (f *ldsFill) covers(from, size uint32) bool {
	for at := from; at < from+size+3; at += 4 {
		if f.lanes>>((min(at, from+size-1)-f.start)/f.stride)&1 != 0 {
			return true
		}
	}
	return false
}

type counters struct {
	outstanding  bool // some register may be waited for
	counter      [trackedCounters]counter
	translation  [ringSize]uint32 // for each recent load, its number on xcnt
	scalarGroup  bool             // what xcnt counts now is SMEM
	latestStore  uint32           // on xcnt
	scratchStore uint32           // on the counter of stores
	scalarLoad   uint32           // on its counter
	staleVCCZ    bool
	fills        []ldsFill
	scalarReads  []scalarRead
}

func (r *run) counterName(c isa.Counter) string {
	if r.Family >= isa.GFX12 {
		return [...]string{"loadcnt", "expcnt", "dscnt", "storecnt", "kmcnt", "xcnt"}[c]
	}
	return [...]string{"vmcnt", "expcnt", "lgkmcnt", "vscnt"}[c]
}

func (r *run) storeCounter() isa.Counter {
	if r.Family >= isa.GFX10 {
		return isa.StoreCnt
	}
	return isa.LoadCnt
}

func (r *run) scalarCounter() isa.Counter {
	if r.Family >= isa.GFX12 {
		return isa.KMCnt
	}
	return isa.DSCnt
}

func holdsSources(c isa.Counter) bool { return c == isa.ExpCnt || c == isa.XCount }

// count starts an operation on a counter, and makes registers wait for it.
func (w *wave) count(id isa.Counter, ordered bool, regs []span) {
	c := &w.counter[id]
	c.issued++
	if !ordered {
		c.unordered = c.issued
	}
	c.began[c.issued%ringSize] = w.clock
	w.attach(id, regs)
}

func (w *wave) attach(id isa.Counter, regs []span) {
	w.outstanding = w.outstanding || len(regs) > 0
	for _, s := range regs {
		for reg := s.reg; reg < s.end(); reg++ {
			p := &w.pending[reg]
			p.busy, p.number[id] = true, w.counter[id].issued
			if holdsSources(id) {
				p.reader = w.in
			} else {
				p.writer, p.inOrder = w.in, w.writesInOrder(w.in)
			}
		}
	}
}

func (r *run) writesInOrder(in *inst) bool {
	return in.is(isa.VMEM) && !in.is(isa.Flat) && r.Family < isa.GFX12
}

// countScalar counts a scalar memory operation or a message.
func (w *wave) countScalar(in *inst) {
	w.count(w.scalarCounter(), false, in.writes)
	if !in.is(isa.SMEM) {
		return
	}
	w.scalarLoad, w.staleVCCZ = w.counter[w.scalarCounter()].issued, w.generation&(gfx600|gfx700) != 0
	if w.generation == gfx1250 {
		w.count(isa.XCount, false, in.reads)
	}
}

// countVector counts a vector memory operation that has reached these spaces.
func (w *wave) countVector(in *inst, reached spaces) {
	id, stores := isa.LoadCnt, in.is(isa.Store) && !in.fillsLDS()
	if stores && len(in.writes) == 0 {
		id = w.storeCounter()
	}
	// Chips without global instructions use flat ones for global memory, and count them as they behave.
	twoCounters := in.is(isa.Flat) && (w.Family >= isa.GFX9 || reached&inLDS != 0)
	ordered := !twoCounters || w.Family >= isa.GFX10
	w.count(id, ordered, in.writes)
	if twoCounters {
		w.count(isa.DSCnt, ordered, in.writes)
	}
	if stores && reached&inScratch != 0 && id == w.storeCounter() {
		w.scratchStore = w.counter[id].issued
	}
	if reached&inGlobal != 0 && id == isa.StoreCnt {
		w.globalStore = w.counter[id].issued
	} else if reached&inGlobal != 0 && stores {
		w.globalAtomic = w.counter[id].issued
	}
	switch {
	case w.generation == gfx600 && stores:
		w.count(isa.ExpCnt, true, in.fieldSpan(isa.FieldData))
		// The counter cannot pass its largest value, so a further store waits for the oldest.
		if c, most := &w.counter[isa.ExpCnt], uint32(w.CounterMax(isa.ExpCnt)); c.issued-c.done > most {
			c.done = c.issued - most
		}
	case w.generation == gfx1250:
		w.count(isa.XCount, true, in.reads)
		w.attach(isa.XCount, execSpan[:])
		if x := w.counter[isa.XCount].issued; id == isa.LoadCnt {
			w.translation[w.counter[id].issued%ringSize] = x
		} else {
			w.latestStore = x
		}
	}
}

// wait waits until at most n operations of a counter are outstanding.
func (w *wave) wait(id isa.Counter, n int) {
	c, x := &w.counter[id], &w.counter[isa.XCount]
	limit := w.CounterMax(id)
	if n &= limit; n == limit || uint32(n) >= c.issued-c.done || n > 0 && c.unordered > c.done {
		return
	}
	c.done = c.issued - uint32(n)
	switch {
	case id == isa.KMCnt && w.scalarGroup:
		w.drainTranslations()
	case id == isa.LoadCnt && w.latestStore <= x.done:
		x.done = max(x.done, w.translation[c.done%ringSize])
	}
	w.outstanding = false
	for other := range trackedCounters {
		w.outstanding = w.outstanding || other != isa.StoreCnt && w.counter[other].busy()
	}
}

func (w *wave) drainTranslations() { w.counter[isa.XCount].done = w.counter[isa.XCount].issued }

func (w *wave) checkWaits(in *inst) {
	if w.generation == gfx1250 && in.is(isa.SMEM|isa.VMEM) && w.scalarGroup != in.is(isa.SMEM) {
		w.scalarGroup = !w.scalarGroup
		w.drainTranslations()
	}
	for _, s := range in.reads {
		for reg := s.reg; reg < s.end(); reg++ {
			if w.pending[reg].busy {
				w.checkPending(in, reg, false)
			}
		}
	}
	for _, s := range in.writes {
		for reg := s.reg; reg < s.end(); reg++ {
			if w.pending[reg].busy {
				w.checkPending(in, reg, true)
			}
		}
		if s.reg <= isa.VCCHi && s.end() > isa.VCC && w.Family < isa.GFX10 {
			w.staleVCCZ = s.n < 2 || w.generation&(gfx600|gfx700) != 0 && w.scalarLoad > w.counter[isa.DSCnt].done
		}
	}
}

func (w *wave) checkPending(in *inst, reg isa.Reg, write bool) {
	p := &w.pending[reg]
	p.busy = false
	for id := range trackedCounters {
		if p.number[id] <= w.counter[id].done {
			continue
		}
		p.busy = true
		switch {
		case holdsSources(id) && !write:
		case id == isa.XCount && in.is(isa.VMEM):
			w.counter[id].done = p.number[id] // addresses are translated in order
		case holdsSources(id):
			w.failOn(reg, "wait-"+w.counterName(id), "is overwritten while %s may still read it", w.cite(p.reader))
		case !write:
			w.failOn(reg, "wait-"+w.counterName(id), "is read before %s was waited for", w.cite(p.writer))
		case !p.inOrder || !w.writesInOrder(in):
			w.failOn(reg, "wait-"+w.counterName(id), "is overwritten before %s was waited for", w.cite(p.writer))
		}
	}
}

// checkReturn makes sure that whoever gets the registers next finds no load in flight.
func (w *wave) checkReturn() {
	for reg := range w.pending {
		if w.pending[reg].busy {
			w.checkPending(w.in, isa.Reg(reg), false)
		}
	}
}

// checkFills makes sure that LDS is not accessed while a load into it is in flight.
func (w *wave) checkFills(lanes uint64, size uint32) {
	for len(w.fills) > 0 && w.fills[0].number <= w.counter[isa.LoadCnt].done {
		w.fills = w.fills[1:]
	}
	for _, f := range w.fills {
		for lane := range lanesOf(lanes) {
			if from := w.at[lane]; f.covers(from, size) {
				w.fail("wait-"+w.counterName(isa.LoadCnt), "LDS byte %d is accessed before %s was waited for", max(from, f.start), w.cite(f.by))
			}
		}
	}
}

// waitFor is a part of a wait instruction.
type waitFor struct {
	counter isa.Counter
	limit   int
}

// waitsOf returns what an instruction waits for, or nil if it is no wait.
func (r *run) waitsOf(in *inst) []waitFor {
	n := int(in.imm())
	switch in.Op {
	case isa.SWaitcnt:
		counts := r.UnpackWaitcnt(in.imm())
		return []waitFor{{isa.LoadCnt, counts.VM}, {isa.ExpCnt, counts.Exp}, {isa.DSCnt, counts.LGKM}}
	case isa.SWaitIdle:
		return []waitFor{{isa.LoadCnt, 0}, {isa.ExpCnt, 0}, {isa.DSCnt, 0}, {isa.StoreCnt, 0}, {isa.KMCnt, 0}, {isa.XCount, 0}}
	case isa.SWaitcntVmcnt, isa.SWaitLoadcnt:
		return []waitFor{{isa.LoadCnt, n}}
	case isa.SWaitcntVscnt, isa.SWaitStorecnt:
		return []waitFor{{isa.StoreCnt, n}}
	case isa.SWaitcntLgkmcnt, isa.SWaitDscnt:
		return []waitFor{{isa.DSCnt, n}}
	case isa.SWaitcntExpcnt, isa.SWaitExpcnt:
		return []waitFor{{isa.ExpCnt, n}}
	case isa.SWaitKmcnt:
		return []waitFor{{isa.KMCnt, n}}
	case isa.SWaitXcnt:
		return []waitFor{{isa.XCount, n}}
	case isa.SWaitLoadcntDscnt:
		return []waitFor{{isa.LoadCnt, n >> 8}, {isa.DSCnt, n}}
	case isa.SWaitStorecntDscnt:
		return []waitFor{{isa.StoreCnt, n >> 8}, {isa.DSCnt, n}}
	case isa.SWaitSamplecnt, isa.SWaitBvhcnt, isa.SWaitAsynccnt, isa.SWaitTensorcnt:
		return []waitFor{} // nothing that is timed counts on these
	}
	return nil
}

func (r *run) waitAction(in *inst) action {
	if in.Op == isa.SWaitAsynccnt || in.Op == isa.SWaitTensorcnt {
		return awaitTransfers
	}
	waits, register := r.waitsOf(in), in.field(isa.FieldDst)
	if waits == nil {
		return nil
	}
	return func(w *wave, _ *inst) {
		for _, x := range waits {
			w.wait(x.counter, x.limit+int(w.optional(register)))
		}
	}
}
