package gcn

import (
	"context"
	"slices"

	"github.com/wavepipe/wavepipe/sim/internal/machine"
	"github.com/wavepipe/wavepipe/sim/internal/race"
)

// A thread runs one group at a time, and its waves in turns, until the group waits for something outside it.
// Then it takes on more groups, as many as fit the chip.

const (
	turnLength = 2048 // instructions that a wave executes before the next one has its turn
	patience   = 32   // rounds in which a group may look at what others write, before one more starts
)

// group is a work-group's storage, which one group after another uses, and its state.
type group struct {
	waves     []*wave
	lds       []byte
	ldsShadow *race.Space

	ordinal   uint64 // counted along x, then y, then z
	id        [3]uint32
	garbage   machine.Garbage
	barrier   barrier
	named     [maxNamedBarriers + 1]namedBarrier
	transfers []transfer
	order     race.Group
	budget    uint64
	done      bool
	idle      bool // in the last round no wave did more than wait
}

// activity is what a turn or a round came to. A later one outranks an earlier.
type activity uint8

const (
	ended    activity = iota
	blocked           // at a barrier
	stuck             // it polls memory, and is exactly where it was
	retrying          // it polls memory
	holding           // before a store that is held back
	working
)

func (r *run) runGroups(ctx context.Context) {
	fit := r.model.Fit(r.needs())
	room := fit.Groups * max(r.model.Units/fit.Width, 1)
	var looks int
	var stuckSince uint64
	for wanted := 1; ; {
		for len(r.resident) < min(wanted, room) && r.admit() {
		}
		if len(r.resident) == 0 {
			return
		}
		r.callHelpers(ctx)
		r.listened, r.overtook = false, false
		did, before := r.runRound(ctx), len(r.resident)
		r.resident = slices.DeleteFunc(r.resident, func(g *group) bool { return g.done })
		if wanted = max(len(r.resident), 1); did != stuck || len(r.resident) < before {
			stuckSince = r.clock
		}
		switch looks += int(b2u(r.listened)); {
		case r.clock-stuckSince > r.options.MaxInstructions:
			r.running.anyRunning().fail("endless-loop", "the %d work-groups that run together all wait for memory to change", len(r.resident))
		case did == stuck && r.listened:
			wanted *= 2
		case r.overtook && wanted == 1:
			wanted = 2
		case looks >= patience:
			wanted, looks = wanted+1, 0
		}
	}
}

// runRound gives every wave a turn, those of the latest group first.
func (r *run) runRound(ctx context.Context) (did activity) {
	for _, g := range slices.Backward(r.resident) {
		if err := ctx.Err(); err != nil {
			panic(err)
		}
		if r.resident[0].ordinal >= r.stopFrom.Load() {
			panic(errSuperseded)
		}
		r.running = g
		did = max(did, g.takeTurns())
		if g.done {
			r.finishGroup(g)
			r.spare = append(r.spare, g)
		}
	}
	return did
}

func (g *group) takeTurns() (did activity) {
	release := g.idle
	for _, w := range g.waves {
		if w.state == holding && release {
			w.state, release = working, false
		}
		did = max(did, w.takeTurn())
	}
	if did == blocked {
		g.failAtBarrier()
	}
	g.idle, g.done = did != working, did == ended
	return did
}

func (g *group) anyRunning() *wave {
	return g.waves[slices.IndexFunc(g.waves, func(w *wave) bool { return w.state != ended })]
}

func (g *group) failAtBarrier() {
	if i := slices.IndexFunc(g.waves, func(w *wave) bool { return w.state == ended }); i >= 0 {
		g.anyRunning().fail("barrier-mismatch", "wave %d has ended without reaching this barrier", i)
	}
	g.anyRunning().fail("barrier-mismatch", "every wave waits at a barrier that not all have signalled")
}

// admit starts the next group, if there is one.
func (r *run) admit() bool {
	number := r.claimed.Add(1) - 1
	if number >= r.stopFrom.Load() {
		return false
	}
	var g *group
	if n := len(r.spare); n > 0 {
		g, r.spare = r.spare[n-1], r.spare[:n-1]
	} else {
		g = r.newGroup()
	}
	*g = group{waves: g.waves, lds: g.lds, ldsShadow: g.ldsShadow, ordinal: number, budget: r.options.MaxInstructions,
		garbage: machine.Garbage{Seed: r.options.Seed + uint32(number)*0x9e3779b9}}
	g.garbage.Bytes(g.lds)
	for _, w := range g.waves {
		w.reset()
	}
	r.job.startGroup(g)
	r.resident = append(r.resident, g)
	return true
}

func (r *run) newGroup() *group {
	g, vectors := &group{lds: make([]byte, r.ldsSize)}, r.vectorCount()
	if r.groupWaves > 1 && !r.options.IgnoreRaces {
		g.ldsShadow = race.NewLDS(len(g.lds))
	}
	for index := range r.groupWaves {
		g.waves = append(g.waves, &wave{run: r, group: g, index: index, v: make([]vreg, vectors),
			scratch: make([]byte, int(r.laneBytes)*r.WaveSize), pending: make([]pendingReg, firstVector+vectors)})
	}
	return g
}

// barrier is the work-group's barrier.
type barrier struct {
	arrived   int
	completed uint32 // how many times all waves have arrived

	crossing, crossed []scalarRead // unfinished at the coming barrier, and at the last
}

func (w *wave) signalBarrier() {
	b := &w.barrier
	if w.signalled > b.completed {
		w.fail("barrier-mismatch", "the barrier is signalled twice before it completes")
	}
	w.signalled = b.completed + 1
	w.forgetAccesses()
	w.order.Arrive(&w.knowledge, len(w.waves), w.marks())
	b.crossing = append(b.crossing, w.unfinishedReads()...)
	if b.arrived++; b.arrived == len(w.waves) {
		b.crossing, b.crossed = b.crossed[:0], b.crossing
		b.arrived = 0
		b.completed++
		w.order.Open()
	}
}

func (w *wave) awaitBarrier() {
	if w.signalled == w.awaited && len(w.waves) > 1 {
		w.fail("barrier-mismatch", "the wave waits for a barrier that it has not signalled")
	}
	w.awaited, w.state = w.signalled, blocked
}
