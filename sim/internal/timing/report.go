package timing

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/sim/internal/machine"
)

// Cause is what a wave spends time on. They are numbered as machine.Causes names them.
type Cause uint8

// The causes.
const (
	Issuing Cause = iota
	UnitBusy
	Dependency
	Memory
	ScalarMemory
	Local
	AtBarrier
	Jump
	Fetch
	Causes
)

const (
	timelineWaves = 256
	timelineBins  = 256
	boundFrom     = 0.6 // the share of the time from which a busy resource is said to bound the kernel
)

// lifetime is a wave on the timeline. Its bins double in width whenever it outgrows them.
type lifetime struct {
	machine.WaveLife
	start, end, width ticks
	bins              [timelineBins][Causes]ticks
}

// watch puts a wave on the timeline, which shows the first unit.
func (m *Model) watch(w *wave, index, simd int) {
	if m.needs.Profile && w.unit.index == 0 && len(m.timeline) < timelineWaves {
		w.life = &lifetime{WaveLife: machine.WaveLife{Group: m.dispatched, Wave: index, SIMD: simd}, start: w.ready, width: cycle}
		m.timeline = append(m.timeline, w.life)
	}
}

func (l *lifetime) add(from, to ticks, cause Cause) {
	for from, to = from-l.start, to-l.start; to > l.width*timelineBins; l.width *= 2 {
		var merged [timelineBins][Causes]ticks
		for i := range l.bins {
			for c, t := range l.bins[i] {
				merged[i/2][c] += t
			}
		}
		l.bins = merged
	}
	for from < to {
		stop := min(to, (from/l.width+1)*l.width)
		l.bins[from/l.width][cause] += stop - from
		from = stop
	}
}

func (l *lifetime) report() machine.WaveLife {
	life := l.WaveLife
	life.Start, life.End, life.Step = l.start.whole(), l.end.whole(), l.width.whole()
	var causes []byte
	for _, bin := range l.bins[:(l.end-l.start+l.width-1)/l.width] {
		causes = append(causes, '0'+byte(slices.Index(bin[:], slices.Max(bin[:]))))
	}
	life.Causes = string(causes)
	return life
}

// Finish replays what is left, and returns the estimate. Its profile has the cost of each instruction, whose Address
// is its slot, and nothing else that says which it is.
func (m *Model) Finish() *machine.Timing {
	m.replaying.Lock()
	defer m.replaying.Unlock()
	m.replay()
	memory := m.levels[len(m.levels)-1][0]
	for _, l := range slices.Concat(m.levels...) {
		memory.take(0, ticks(l.partial)*memory.cost(l.partialExtra))
	}
	m.end = max(m.end, memory.free, cycle)
	t := &machine.Timing{EstimatedCycles: m.end.whole(), Card: m.chip.Card, ComputeUnits: m.chip.Units, Profile: &machine.Profile{}}
	t.Microseconds = float64(t.EstimatedCycles) / m.chip.GHz / 1e3
	var total [Causes]ticks
	for slot := range m.needs.Slots {
		s := m.costOf(slot)
		if s == nil {
			continue
		}
		cost := machine.InstructionCost{Address: uint64(s.slot), Executed: s.executed, BankConflicts: s.conflicts,
			BytesUsed: s.useful, BytesMoved: s.moved, BytesMissed: s.missed}
		for c, spent := range s.spent {
			cost.Cycles[c], total[c] = spent.whole(), total[c]+spent
		}
		t.Profile.Instructions = append(t.Profile.Instructions, cost)
	}
	t.IssueCycles, t.UnitStalls = (total[Issuing] + total[Jump]).whole(), total[UnitBusy].whole()
	t.MemoryStalls = (total[Memory] + total[ScalarMemory] + total[Local] + total[Fetch]).whole()
	t.DependencyStalls, t.BarrierStalls = total[Dependency].whole(), total[AtBarrier].whole()
	for _, l := range m.timeline {
		t.Profile.Timeline = append(t.Profile.Timeline, l.report())
	}
	t.Resources, t.UnitsUsed = m.resources()
	if t.Bound = t.Resources[0].Name; t.Resources[0].Busy < boundFrom {
		total[Issuing] += total[UnitBusy]
		total[UnitBusy] = 0
		t.Bound = "latency: " + machine.Causes()[slices.Index(total[:], slices.Max(total[:]))]
	}
	return t
}

// costOf adds up what an instruction has cost each crew, or returns nil.
func (m *Model) costOf(slot int) (sum *step) {
	for _, c := range m.crews {
		s := c.steps[slot]
		if sum == nil || s == nil {
			sum = cmp.Or(sum, s)
			continue
		}
		sum.executed, sum.conflicts = sum.executed+s.executed, sum.conflicts+s.conflicts
		sum.useful, sum.moved, sum.missed = sum.useful+s.useful, sum.moved+s.moved, sum.missed+s.missed
		for cause, spent := range s.spent {
			sum.spent[cause] += spent
		}
	}
	return sum
}

// resources returns how busy each kind of resource was, in the mean of those that had work, the busiest first.
func (m *Model) resources() (all []machine.Resource, units int) {
	var counts []float64
	add := func(name string, busy ticks) {
		i := slices.IndexFunc(all, func(r machine.Resource) bool { return r.Name == name })
		if i < 0 {
			i, all, counts = len(all), append(all, machine.Resource{Name: name}), append(counts, 0)
		}
		counts[i]++
		all[i].Busy += (min(float64(busy)/float64(m.end), 1) - all[i].Busy) / counts[i]
	}
	for _, u := range m.units {
		if u == nil {
			continue
		}
		units += m.fit.Width
		lds := max(u.lds[0].busy, u.lds[len(u.lds)-1].busy)
		for _, s := range u.simds {
			if lds = max(lds, s.ldsPort.busy); s.used {
				add("matrix unit", s.busy[matrixPort])
				add("vector ALU", s.busy[vectorPort])
				add("transcendental unit", s.busy[transPort])
				add("scalar unit", s.busy[scalarPort])
				add(m.chip.Vector.Name, s.first.busy)
			}
		}
		add("LDS", lds)
	}
	for _, l := range slices.Concat(m.levels...) {
		add(l.Name, l.busy)
	}
	if add("dispatcher", m.dispatcher.busy); m.atomics != nil {
		add("atomics on one line", slices.MaxFunc(m.atomics, func(a, b server) int { return cmp.Compare(a.busy, b.busy) }).busy)
	}
	slices.SortStableFunc(all, func(a, b machine.Resource) int { return cmp.Compare(b.Busy, a.Busy) })
	return slices.DeleteFunc(all, func(r machine.Resource) bool { return r.Busy == 0 && r.Name != "dispatcher" }), units
}
