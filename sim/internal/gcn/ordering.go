package gcn

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/race"
)

// What each generation's instructions mean for the order of accesses between waves.

func (s *setup) caches() race.Caches {
	return race.Caches{
		SplitGroup: s.TGSplit || s.WGPMode && s.Family >= isa.GFX10 && s.generation != gfx1250,
		WriteBack:  s.generation&(gfx94x|gfx1250) != 0,
	}
}

// reachOf returns the scope that an instruction's cache bits name.
func (s *setup) reachOf(in *inst) race.Reach {
	var group, device bool
	switch bits := in.Cache; {
	case in.is(isa.Atomic):
		device = true
	case s.Family >= isa.GFX12:
		group, device = bits&isa.ScopeMask == isa.ScopeSE, bits&isa.ScopeMask >= isa.ScopeDevice
	case s.generation&gfx94x != 0 && in.is(isa.VMEM):
		group, device = bits&isa.SC0 != 0, bits&isa.SC1 != 0
	case in.writesMemory(): // these chips write everything through to L2
	case s.generation&gfx10 != 0:
		group, device = bits&isa.GLC != 0, bits&(isa.GLC|isa.DLC) == isa.GLC|isa.DLC
	default:
		device = bits&isa.GLC != 0
	}
	return race.Reach(max(b2u(group), 2*b2u(device)))
}

func atomicKind(in *inst) race.Kind {
	if slices.ContainsFunc([]string{"swap", "xchg", "cmpst", "_and", "_or", "_xor", "mskor"}, in.named) {
		return race.Write | race.Atomic | race.Exchange
	}
	return race.Write | race.Atomic
}

// invalidates reports which caches an instruction empties: those that groups share, and the first.
func (s *setup) invalidates(in *inst) (outer, inner bool) {
	switch in.Op {
	case isa.BufferWbinvl1, isa.BufferWbinvl1Vol, isa.BufferWbinvl1Sc:
		return true, true
	case isa.BufferGl0Inv, isa.BufferGl1Inv:
		return in.Op == isa.BufferGl1Inv, in.Op == isa.BufferGl0Inv
	case isa.BufferInv, isa.GlobalInv, isa.GlobalWbinv:
		return in.reach == race.ToDevice, in.reach != race.Plain
	}
	return false, false
}

// cacheCounter returns the counter on which a cache operation counts.
func cacheCounter(in *inst) (isa.Counter, bool) {
	switch in.Op {
	case isa.BufferWbl2, isa.GlobalInv:
		return isa.LoadCnt, true
	case isa.GlobalWb, isa.GlobalWbinv:
		return isa.StoreCnt, true
	}
	return 0, false
}

func (r *run) cacheAction(in *inst) action {
	outer, inner := r.invalidates(in)
	counter, counted := cacheCounter(in)
	writesBack := counted && in.Op != isa.GlobalInv && in.reach == race.ToDevice
	return func(w *wave, _ *inst) {
		marks := w.marks()
		if w.knowledge.Invalidate(outer, inner, marks); writesBack {
			w.writingBack = w.clock
		}
		if counted {
			w.count(counter, true, nil)
		}
	}
}

// ordering is what a wave keeps for the order of its accesses.
type ordering struct {
	knowledge                race.Wave
	writingBack, writtenBack uint64 // when the latest write-back began, and the latest that has finished
	freshScalars             bool   // the scalar cache was invalidated

	reads     [4]recentRead // since the wave last wrote anything, as a ring
	nextRead  int
	polledIn  uint64 // a hash of the registers at the last poll
	mayStore  bool   // it has stopped before a store that is held back
	lastStore lateStore
}

type recentRead struct {
	in    *inst
	where uint64
}

// finishedUntil returns the time up to which all that counts on a counter has finished.
func (w *wave) finishedUntil(id isa.Counter) uint64 {
	c := &w.counter[id]
	if !c.busy() {
		return w.clock - 1
	}
	return c.began[(c.issued-min(c.issued-c.done, ringSize)+1)%ringSize] - 1
}

func (w *wave) marks() race.Marks {
	loads, stores := w.finishedUntil(isa.LoadCnt), w.finishedUntil(w.storeCounter())
	if stores >= w.writingBack {
		w.writtenBack = w.writingBack
	}
	m := race.Marks{Issued: w.clock, WrittenBack: w.writtenBack}
	m.Finished[race.Loads], m.Finished[race.Stores] = loads, stores
	m.Finished[race.LDS], m.Finished[race.Fills] = w.finishedUntil(isa.DSCnt), loads
	return m
}

// checkOrder tells the detector of an access. For a write, w.values holds the other contents of its bytes.
func (w *wave) checkOrder(in *inst, p *piece, kind race.Kind) {
	if p.shadow == nil || p.lanes == 0 {
		return
	}
	a := &w.access
	a.Site, a.Kind, a.Reach, a.Counter, a.Marks = in.slot, kind, in.reach, race.Loads, w.marks()
	a.Lanes, a.Size, a.At, a.Memory, a.Values = p.lanes, p.size, &w.at, p.data, &w.values
	switch {
	case p.space == inLDS:
		a.Counter = race.Counter(pick(in.fillsLDS(), int(race.Fills), int(race.LDS)))
	case in.is(isa.SMEM) && w.freshScalars:
		a.Reach = race.ToDevice
	case kind&race.Write != 0 && len(in.writes) == 0:
		a.Counter = race.Stores
	}
	if conflict := w.knowledge.Check(p.shadow, a); conflict != nil {
		w.report(in, p, conflict)
	}
}

func (w *wave) report(in *inst, p *piece, c *race.Conflict) {
	if c.Problem == race.Untracked {
		panic(errReadsLost)
	}
	writes, verbs := w.access.Kind&race.Write != 0, [...]string{"reads", "writes", "read", "wrote"}
	where, who := fmt.Sprintf("byte %d of LDS", c.Offset), fmt.Sprintf("wave %d", c.Wave)
	if p.region != nil {
		where = fmt.Sprintf("byte %d of %s", c.Offset, p.region.Name)
	}
	if c.Group != w.ordinal {
		id := w.job.groupID(c.Group)
		who += fmt.Sprintf(" of work-group %d,%d,%d", id[0], id[1], id[2])
	}
	explanation := [...]struct{ rule, lack string }{
		race.Unordered:      {"race", "nothing orders the two"},
		race.Unfinished:     {"race-unfinished", "that wave did not wait for it before its barrier or flag"},
		race.NotWrittenBack: {"race-write-back", "no finished write-back lies between that and its flag"},
		race.Stale:          {"race-stale-cache", "this wave's caches were not invalidated after the barrier or flag was seen"},
	}[c.Problem]
	earlier := &inst{pc: w.codeBase + 4*uint64(c.Site)}
	fault := w.fault(noRegister, explanation.rule, "lane %d %s %s, which %s %s by `%s` at %#x (%s), and %s", c.Lane, verbs[b2u(writes)],
		where, who, verbs[2+b2u(c.Wrote)], w.text(earlier), earlier.pc-imageBase, w.sourcePlace(earlier.pc), explanation.lack)
	switch {
	case c.Group != w.ordinal || writes && c.Wrote && w.access.Kind&race.Atomic == 0 && !w.insts[c.Site].is(isa.Atomic):
		panic(fault)
	case !writes || c.Wrote && in.is(isa.Atomic):
		panic(&suspect{fault, in.slot, c.Site})
	}
	panic(&suspect{fault, c.Site, in.slot})
}

// intentOf says what a load is for.
func (r *run) intentOf(slot uint32) race.Intent {
	in := r.insts[slot]
	if in == nil { // another thread has executed it
		panic(errShared)
	}
	if !in.scanned {
		in.scanned, in.seeds = true, r.seedsLoop(in)
	}
	switch {
	case in.seeds:
		return race.Seeds
	case in.polls:
		return race.Polls
	}
	return race.Data
}

// seedsLoop reports whether a load is followed by a compare-and-swap of its size, with no barrier between.
// Compilers begin such a loop with a plain load.
func (r *run) seedsLoop(load *inst) bool {
	const reach = 256 // instructions, which code without optimization needs
	for n, pc := 0, load.pc; n < reach && !load.is(isa.Atomic); n++ {
		var x, y isa.Inst
		size, err := r.decodeRaw(pc, &x, &y)
		next := inst{Inst: x, info: x.Op.Info()}
		switch {
		case err != nil, x.Op == isa.SEndpgm, x.Op == isa.SBarrier, x.Op == isa.SBarrierWait:
			return false
		case next.named("cmpswap") || next.named("cmpst"):
			return next.info.Bytes == load.info.Bytes && (next.is(isa.LDS) == load.is(isa.LDS) || next.is(isa.Flat))
		}
		pc += uint64(size)
	}
	return false
}

// noteRead ends the wave's turn if it reads a place again by the same instruction, having written nothing since.
func (w *wave) noteRead(in *inst, p *piece) {
	first, last := bits.TrailingZeros64(p.lanes)&63, (bits.Len64(p.lanes)-1)&63
	read := recentRead{in, join(w.at[first], w.at[last])}
	again := slices.Contains(w.reads[:], read)
	w.listened = w.listened || p.region != nil && (again || in.reach != race.Plain)
	if !again {
		w.reads[w.nextRead%len(w.reads)] = read
		w.nextRead++
		return
	}
	if w.insts[in.slot].polls = true; read != w.reads[(w.nextRead-1)%len(w.reads)] { // a loop of several loads stops at one
		return
	}
	w.state = retrying
	var hash uint64
	for _, value := range w.s[:isa.VCC] {
		hash = hash*31 + uint64(value)
	}
	for i := range w.v {
		hash = hash*31 + uint64(w.v[i][first])
	}
	if hash == w.polledIn {
		w.state = stuck
	}
	w.polledIn = hash
}

// forgetAccesses is for whatever another wave may take as a sign of progress.
func (w *wave) forgetAccesses() { w.reads, w.lastStore.region = [len(w.reads)]recentRead{}, nil }

// lateStore is the first lane's part of the wave's latest store. If a coherent load overtakes it, the waves behind
// other caches see the old bytes for one round. That shows the missing wait in code that stores and then loads.
type lateStore struct {
	region *mapping
	at     uint32
	size   int
	old    uint64
	time   uint64
}

func (w *wave) noteStore(p *piece) {
	w.forgetAccesses()
	if lane := bits.TrailingZeros64(p.lanes) & 63; p.region != nil && p.shadow != nil && p.size <= 8 {
		at := w.at[lane]
		w.lastStore = lateStore{p.region, at, p.size, littleEndian(p.data[at:][:p.size]), w.clock}
	}
}

// overtake is for a coherent load.
func (w *wave) overtake() {
	if s := &w.lastStore; s.region != nil && s.time > w.finishedUntil(w.storeCounter()) && !slices.Contains(w.hiding, w) {
		w.hiding, w.state, w.overtook = append(w.hiding, w), retrying, true
	}
}

// hiddenLanes returns the lanes of a load that miss another wave's store, and puts what they read in w.values.
func (w *wave) hiddenLanes(p *piece) (lanes uint64) {
	for _, other := range w.hiding {
		s := &other.lastStore
		if other == w || s.region != p.region || s.size != p.size || other.group == w.group && !w.detector.SplitGroup {
			continue
		}
		for lane := range lanesOf(p.lanes) {
			if w.at[lane] != s.at {
				continue
			}
			if other.group != w.group {
				w.share()
			}
			putLittleEndian(w.values[lane][:s.size], s.old)
			lanes |= 1 << lane
		}
	}
	return lanes
}

// showStores ends the hiding of stores whose bytes are written again.
func (r *run) showStores(p *piece) {
	for _, other := range r.hiding {
		for lane := range lanesOf(p.lanes) {
			if s := &other.lastStore; s.region == p.region && r.at[lane] < s.at+uint32(s.size) && s.at < r.at[lane]+uint32(p.size) {
				s.region = nil
			}
		}
	}
}
