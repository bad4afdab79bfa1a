// Package timing estimates how long a launch takes on a whole chip.
//
// It replays the traces of waves that have already been executed, so it cannot change a result. Groups are dealt to
// the compute units as places come free. On each SIMD the oldest wave that can issue does so; the SIMDs of a unit
// share LDS and the first cache, and the units share the other caches and memory, each with its bandwidth.
//
// Time passes in slices. Within one, the units run one after another, and the SIMDs of a unit in the order of time
// whenever they touch what they share. Nothing that one unit does can reach another within a slice.
package timing

import (
	"math/bits"
	"sync"
)

const slice = 64 * cycle

// Launch is what the model must know beforehand.
type Launch struct {
	Needs
	Groups    uint64
	Slots     int // of code
	Registers int // one more than the highest number
	Threads   int
	Profile   bool
}

// Model is the state of a chip during a launch. Its methods may be called from several threads.
type Model struct {
	chip  *Chip
	code  *Code
	needs Launch
	fit   Fit

	replaying sync.Mutex // guards all below the queue
	incoming  struct {
		sync.Mutex
		groups map[uint64][]Trace
	}

	crews      []*crew
	units      []*unit
	active     []*unit
	levels     [][]*level // by depth, then instance
	atomics    []server
	dispatcher server
	places     []place // that have come free
	dispatched uint64
	now, end   ticks
	spare      []*wave
	timeline   []*lifetime

	firstLatency, localLatency, queue, portDword, barrier ticks
	codeShift                                             int // zero if all code fits the instruction cache
}

// crew is the units that one thread runs ahead. It has its own steps, since those count what they cost.
type crew struct {
	steps []*step // by slot
	ahead []*unit // that can go on beyond the slice
}

const (
	maxCrews = 4
	// worthThreads is the number of instructions in one run ahead from which other threads help with the rest.
	worthThreads = 2000
)

// place is room for a group.
type place struct {
	unit, index int
	since       ticks
}

// unit is a compute unit, or two that work as one.
type unit struct {
	*crew
	index        int
	simds        []simd
	next         ticks
	groups       int
	lds          []server
	scalar, code cache
	fetched      []bool // by line of code
	path         path
}

// New returns an idle chip.
func New(chip *Chip, code *Code, launch Launch) *Model {
	m := &Model{chip: chip, code: code, needs: launch, fit: chip.Fit(launch.Needs)}
	for range min(max(launch.Threads, 1), maxCrews) {
		m.crews = append(m.crews, &crew{steps: make([]*step, launch.Slots)})
	}
	m.incoming.groups = map[uint64][]Trace{}
	m.units, m.levels = make([]*unit, max(chip.Units/m.fit.Width, 1)), make([][]*level, len(chip.Levels))
	m.firstLatency, m.localLatency, m.queue = cycles(chip.Vector.Latency), cycles(chip.LDS.Latency), cycles(chip.Vector.Queue)
	m.barrier = cycles(choose(m.fit.Width > 1, chip.Issue.PairedBarrier, chip.Issue.Barrier))
	if chip.LDS.PortBytes > 0 {
		m.portDword = cycles(float64(4*launch.WaveSize) / chip.LDS.PortBytes)
	}
	if 4*launch.Slots > chip.Code.Bytes {
		m.codeShift = bits.TrailingZeros(uint(chip.Code.Line / 4))
	}
	for n := range int(min(uint64(len(m.units)*m.fit.Groups), launch.Groups)) {
		m.places = append(m.places, place{unit: n % len(m.units), index: n})
	}
	return m
}

// backlog is the number of waiting groups from which a thread helps with the replay rather than execute more.
const backlog = 64

// Add gives the model a group's traces, and replays as far as the groups that it has allow.
func (m *Model) Add(group uint64, waves []Trace) {
	m.incoming.Lock()
	m.incoming.groups[group] = waves
	waiting := len(m.incoming.groups)
	m.incoming.Unlock()
	if waiting >= backlog {
		m.replaying.Lock()
	} else if !m.replaying.TryLock() {
		return
	}
	defer m.replaying.Unlock()
	m.replay()
}

func (m *Model) replay() {
	for m.dispatch() && len(m.active) > 0 {
		earliest := never
		for _, u := range m.active {
			earliest = min(earliest, u.next)
		}
		m.now = max(m.now, earliest) + slice
		kept := m.active[:0]
		for _, u := range m.active {
			if places := len(m.places); u.next < m.now {
				if m.runUnit(u, false); len(m.places) == places { // a free place is filled first
					u.ahead = append(u.ahead, u)
				}
			}
			if u.groups > 0 {
				kept = append(kept, u)
			}
		}
		m.active = kept
		m.runAhead()
	}
}

// runAhead runs units on until each next needs the rest of the chip.
func (m *Model) runAhead() {
	var helpers sync.WaitGroup
	crews, issued := m.crews, 0
	for len(crews) > 0 {
		mine := crews[0]
		crews = crews[1:]
		for _, u := range mine.ahead {
			if issued += m.runUnit(u, true); issued < worthThreads {
				continue
			}
			for _, other := range crews {
				helpers.Go(func() {
					for _, u := range other.ahead {
						m.runUnit(u, true)
					}
				})
			}
			crews = nil
		}
	}
	helpers.Wait()
	for _, c := range m.crews {
		c.ahead = c.ahead[:0]
	}
}

// dispatch fills the free places, and reports whether it had the groups for that.
func (m *Model) dispatch() bool {
	for ; len(m.places) > 0 && m.dispatched < m.needs.Groups; m.places = m.places[1:] {
		m.incoming.Lock()
		traces, ok := m.incoming.groups[m.dispatched]
		delete(m.incoming.groups, m.dispatched)
		m.incoming.Unlock()
		if !ok {
			return false
		}
		m.start(m.places[0], traces)
		m.dispatched++
	}
	return true
}

type group struct {
	place
	lds              *server
	waves            []*wave
	running, arrived int
	barriers         uint32 // that have opened
	latest, opened   ticks
}

func (m *Model) start(p place, traces []Trace) {
	u := m.unitAt(p.unit)
	if u.groups++; u.groups == 1 {
		m.active = append(m.active, u)
	}
	issue := &m.chip.Issue
	begin := m.dispatcher.share(p.since, cycles(float64(len(traces))*issue.UnitsPerWave/max(float64(m.chip.Units), issue.UnitsPerWave)))
	g := &group{place: p, running: len(traces), lds: &u.lds[p.index/len(m.units)%len(u.lds)]}
	for index := range traces {
		emptiest := 0
		for i := range u.simds {
			if len(u.simds[i].waves) < len(u.simds[emptiest].waves) {
				emptiest = i
			}
		}
		w := m.newWave(g, u, &u.simds[emptiest], &traces[index])
		w.ready, w.scratch = begin+cycles(issue.Launch), uint64(p.index*len(traces)+index)<<27
		m.watch(w, index, emptiest)
		g.waves = append(g.waves, w)
		m.advance(w, m.stepAt(u, traces[index].Entry))
		w.simd.waves = append(w.simd.waves, w.entry())
		w.simd.used = true
		w.simd.choose()
		u.next = min(u.next, w.simd.next)
	}
}

func (m *Model) unitAt(index int) *unit {
	if u := m.units[index]; u != nil {
		return u
	}
	c := m.chip
	u := &unit{crew: m.crews[index%len(m.crews)], index: index, simds: make([]simd, c.SIMDs*m.fit.Width), next: never, scalar: newCache(&c.Scalar)}
	u.lds = make([]server, choose(c.LDS.OnePath, 1, m.fit.Width))
	for i := range u.simds {
		s := &u.simds[i]
		if s.next = never; i%c.SIMDs == 0 {
			s.first = &firstCache{cache: newCache(&c.Vector.Level), misses: make([]ticks, c.Vector.InFlight/c.Vector.Line)}
		} else {
			s.first = u.simds[i-1].first
		}
		if s.ldsPort = new(server); i%2 == 1 {
			s.ldsPort = u.simds[i-1].ldsPort
		}
	}
	for depth := range c.Levels {
		l, instance := &c.Levels[depth], 0
		if l.SharedBy > 0 { // neighbouring groups go to different instances
			instance = index % ((c.Units + l.SharedBy - 1) / l.SharedBy)
		}
		for len(m.levels[depth]) <= instance {
			m.levels[depth] = append(m.levels[depth], newLevel(l, c.Vector.PartialWrite))
		}
		u.path = append(u.path, m.levels[depth][instance])
	}
	m.units[index] = u
	return u
}

// runUnit runs a unit to the end of the slice, or ahead of it, and returns how many instructions that took.
func (m *Model) runUnit(u *unit, ahead bool) (issued int) {
	for {
		first, second := &u.simds[0], never
		for i := 1; i < len(u.simds); i++ {
			if s := &u.simds[i]; s.next < first.next {
				first, second = s, first.next
			} else {
				second = min(second, s.next)
			}
		}
		if u.next = first.next; u.next == never || u.next >= m.now && (!ahead || first.waves[first.chosen].wave.step.leaves()) {
			return issued
		}
		for stop, until, before := false, first.next+slice, issued; !stop && first.next < until; {
			w := first.waves[first.chosen].wave
			if stop = w.step.shared; stop && issued > before && (first.next > second || first.next >= m.now) {
				break
			}
			m.issue(first, w)
			issued++
		}
	}
}
