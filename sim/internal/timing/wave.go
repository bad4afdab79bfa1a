package timing

import "slices"

// simd issues the instructions of its waves.
type simd struct {
	waves   []entry // the oldest first
	next    ticks   // when the chosen one can issue
	chosen  int
	free    [ports]ticks
	busy    [ports]ticks
	triple  uint64 // of the latest vector instruction with one
	first   *firstCache
	ldsPort *server
	used    bool
}

// entry is what choosing needs of a wave.
type entry struct {
	ready      ticks
	port, also port
	wave       *wave
}

func (s *simd) choose() {
	next, chosen := never, 0
	for i := range s.waves {
		e := &s.waves[i]
		if at := max(e.ready, s.free[e.port%ports], s.free[e.also%ports]); at < next {
			next, chosen = at, i
		}
	}
	s.next, s.chosen = next, chosen
}

const ringSize = 64 // more than a counter can hold

// queue is the operations on a counter. They are taken to finish in order.
type queue struct {
	issued uint32
	done   [ringSize]ticks
}

func (q *queue) add(done ticks) {
	q.issued++
	q.done[q.issued%ringSize] = max(done, q.done[(q.issued-1)%ringSize])
}

// until returns when no more than n are outstanding.
func (q *queue) until(n uint32) ticks { return q.done[(q.issued-n)%ringSize] }

type wave struct {
	step      *step
	after     *step // what follows the barrier at which it is blocked
	ready     ticks
	left      uint64 // instructions
	words     []uint32
	registers []ticks
	simd      *simd
	unit      *unit
	group     *group
	life      *lifetime // if it is on the timeline
	scratch   uint64
	codeLine  uint32

	delay, laterDelay, skip uint8
	vectors, transes        uint8 // counts, for the rings
	vector, trans           [4]ticks
	scalar                  ticks

	signalled  uint32
	blocked    bool
	released   bool
	scalarLast bool // the latest operation on the counter of LDS was a scalar load
	queues     [counters]queue
}

func (m *Model) newWave(g *group, u *unit, s *simd, t *Trace) *wave {
	var w *wave
	if n := len(m.spare); n > 0 {
		w, m.spare = m.spare[n-1], m.spare[:n-1]
		clear(w.registers)
	} else if w = new(wave); m.chip.Issue.Scoreboard {
		w.registers = make([]ticks, m.needs.Registers)
	}
	*w = wave{left: t.Executed, words: t.words, registers: w.registers, simd: s, unit: u, group: g}
	return w
}

func (w *wave) entry() entry {
	if w.blocked {
		return entry{ready: never, wave: w}
	}
	return entry{w.ready, w.step.port, w.step.also, w}
}

func (w *wave) word() uint32 {
	word := w.words[0]
	w.words = w.words[1:]
	return word
}

// spend moves the wave's time forward, and charges that to an instruction.
func (w *wave) spend(s *step, cause Cause, until ticks) {
	if until > w.ready {
		if w.life != nil {
			w.life.add(w.ready, until, cause)
		}
		s.spent[cause] += until - w.ready
		w.ready = until
	}
}

// finished stands for the end of a wave that has no instruction for it.
func finished() *step { return &step{class: End, shared: true, Op: &Op{}} }

func (m *Model) following(w *wave, s *step) *step {
	if w.left == 0 {
		return finished()
	}
	if s.next == nil {
		s.next = m.stepAt(w.unit, s.slot+s.Dwords)
	}
	return s.next
}

// advance takes a wave through the instructions that need no unit, up to the next one that does, and finds when
// that could issue if the units were free.
func (m *Model) advance(w *wave, s *step) {
	for {
		if m.codeShift != 0 && s.slot>>m.codeShift != w.codeLine {
			w.codeLine = s.slot >> m.codeShift
			w.spend(s, Fetch, m.fetchCode(w, w.codeLine))
		}
		if w.delay|w.laterDelay != 0 {
			w.applyDelay(s)
		}
		if s.class < Wait {
			break
		}
		m.pass(w, s)
		s = m.following(w, s)
	}
	w.step = s
	if s.class >= ScalarALU && s.class != Matrix || !m.chip.Issue.DelayALU {
		w.spend(s, Dependency, w.sourcesReady(s))
	}
	switch s.class {
	case VectorMemory:
		w.spend(s, Memory, w.queues[s.Counter].until(ringSize-2))
	case LocalMemory:
		w.spend(s, Local, w.queues[LocalCounter].until(m.chip.LDS.Outstanding-1))
	}
}

func (w *wave) sourcesReady(s *step) (ready ticks) {
	for _, reg := range s.reads {
		ready = max(ready, w.registers[reg])
	}
	return ready
}

// applyDelay holds an instruction for the result that s_delay_alu has named, whether or not it needs it.
func (w *wave) applyDelay(s *step) {
	const firstVector, firstTrans, accumulator, firstScalar = 1, 5, 8, 9
	for _, id := range [...]uint8{w.delay, choose(w.skip == 0, w.laterDelay, 0)} {
		switch {
		case id >= firstScalar:
			w.spend(s, Dependency, w.scalar)
		case id >= firstTrans && id < accumulator:
			w.spend(s, Dependency, w.trans[(w.transes-(id-firstTrans))%4])
		case id >= firstVector && id < firstTrans:
			w.spend(s, Dependency, w.vector[(w.vectors-(id-firstVector))%4])
		}
	}
	w.delay, w.laterDelay, w.skip = 0, choose(w.skip > 0, w.laterDelay, 0), w.skip-1
}

func (m *Model) pass(w *wave, s *step) {
	switch s.class {
	case Wait:
		for c, limit := range s.Limits {
			if limit >= 0 {
				w.spend(s, w.causeOf(Counter(c)), w.queues[c].until(uint32(limit)))
			}
		}
	case WaitALU:
		if s.Vector {
			w.spend(s, Dependency, max(w.vector[w.vectors%4], w.trans[w.transes%4]))
		}
		if s.Scalar {
			w.spend(s, Dependency, w.scalar+cycles(m.chip.Issue.ScalarWait))
		}
	case Delay:
		w.delay, w.laterDelay, w.skip = s.Delays[0], s.Delays[1], s.Skip
	}
	w.released = w.released || s.ReleasesRegisters
	w.spend(s, Issuing, w.ready+s.interval)
	s.executed++
	w.left--
}

func (w *wave) causeOf(c Counter) Cause {
	switch {
	case c == ScalarCounter, c == LocalCounter && w.scalarLast:
		return ScalarMemory
	case c == LocalCounter:
		return Local
	}
	return Memory
}

// issue starts the instruction of the SIMD's chosen wave.
func (m *Model) issue(d *simd, w *wave) {
	s, now, busy, chosen := w.step, d.next, w.step.busy, d.chosen
	w.spend(s, UnitBusy, now)
	if s.class == End {
		m.retire(d, w)
		return
	}
	if s.class < ScalarALU || s.class == Matrix {
		now, busy = m.startVector(d, w, s)
	}
	if s.port != noPort {
		d.free[s.port%ports] = now + busy
		d.busy[s.port%ports] += busy
	}
	if s.alsoBusy != 0 {
		d.free[s.also%ports] = now + s.alsoBusy
		d.busy[s.also%ports] += s.alsoBusy
	}
	for _, r := range s.writes {
		w.registers[r.reg] = now + r.after
	}
	w.spend(s, Issuing, now+s.interval)
	s.executed++
	w.left--
	var next *step
	if s.class > Matrix {
		next = m.perform(w, s, now)
	} else if s.port == scalarPort {
		w.scalar = now + s.latency
	}
	if next == nil {
		next = m.following(w, s)
	}
	if w.blocked {
		w.step, w.after = s, next
	} else {
		m.advance(w, next)
	}
	d.waves[chosen] = w.entry()
	d.choose()
}

// startVector returns when a vector instruction really starts, and for how long it holds its unit.
func (m *Model) startVector(d *simd, w *wave, s *step) (now, busy ticks) {
	issue := &m.chip.Issue
	if busy = s.busy; s.triple != 0 {
		busy, d.triple = max(busy, cycles(choose(d.triple == s.triple, issue.BankRepeat, issue.BankChange))), s.triple
	}
	if issue.DelayALU {
		w.spend(s, Dependency, w.sourcesReady(s))
		if s.class == Trans {
			w.transes++
			w.trans[w.transes%4] = w.ready + s.latency
		} else {
			w.vectors++
			w.vector[w.vectors%4] = w.ready + s.latency
		}
	}
	return w.ready, busy
}

// perform does what an instruction does beyond the ALUs. It returns the target of a taken branch.
func (m *Model) perform(w *wave, s *step, now ticks) *step {
	switch s.class {
	case Branch:
		if target := w.word(); target != NotTaken && w.left > 0 {
			w.spend(s, Jump, now+cycles(m.chip.Issue.Taken))
			return m.stepAt(w.unit, target)
		}
	case ScalarLoad:
		w.queues[s.Counter].add(m.scalarLoad(w, now))
		w.scalarLast = s.Counter == LocalCounter
	case LocalMemory:
		w.queues[LocalCounter].add(m.local(w, s, now))
		w.scalarLast = false
	case VectorMemory:
		done := m.access(w, s, now)
		if s.FillsLDS {
			done += m.local(w, s, now) - now
		} else if s.Flat {
			w.queues[LocalCounter].add(m.local(w, s, now))
		}
		w.queues[s.Counter].add(done)
	case Invalidate:
		if s.Coherent {
			clear(w.simd.first.chunks)
		}
		if s.Counter < counters {
			w.queues[s.Counter].add(now + m.firstLatency)
		}
	case Barrier:
		m.meet(w, s, now)
	}
	return nil
}

func (m *Model) meet(w *wave, s *step, now ticks) {
	g := w.group
	if s.Signals {
		w.signalled, g.latest = g.barriers+1, max(g.latest, now)
		if g.arrived++; g.arrived == len(g.waves) {
			m.open(g)
		}
	}
	if w.blocked = s.Awaits && w.signalled > g.barriers; s.Awaits && !w.blocked {
		w.spend(s, AtBarrier, g.opened)
	}
}

func (m *Model) open(g *group) {
	g.arrived, g.barriers, g.opened = 0, g.barriers+1, g.latest+choose(len(g.waves) > 1, m.barrier, 0)
	for _, w := range g.waves {
		if !w.blocked {
			continue
		}
		w.blocked = false
		w.spend(w.step, AtBarrier, g.opened)
		m.advance(w, w.after)
		d := w.simd
		d.waves[slices.IndexFunc(d.waves, func(e entry) bool { return e.wave == w })] = w.entry()
		d.choose()
	}
}

// retire ends a wave. It keeps its place until its stores are done, unless it has given up its registers.
func (m *Model) retire(d *simd, w *wave) {
	w.step.executed++
	drained := max(w.queues[LoadCounter].until(0), w.queues[StoreCounter].until(0))
	if !w.released {
		w.spend(w.step, Memory, drained)
	}
	m.end = max(m.end, w.ready, drained)
	d.waves = slices.Delete(d.waves, d.chosen, d.chosen+1)
	d.choose()
	g := w.group
	g.since = max(g.since, w.ready)
	if w.life != nil {
		w.life.end = w.ready
	}
	if g.running--; g.running == 0 {
		w.unit.groups--
		m.places, m.spare = append(m.places, g.place), append(m.spare, g.waves...)
	}
}
