package gcn

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
)

const (
	defaultMaxInstructions = 50_000_000
	defaultStackSize       = 16 << 10
	maxScratchPerLane      = 1 << 20
	turnLength             = 2048 // instructions that a wave executes before the next one has its turn
)

// run is one dispatch or call.
type run struct {
	*Program
	*entry
	*isa.Target
	options machine.Options
	memory  *machine.Memory
	garbage machine.Garbage
	trace   *bufio.Writer
	stats   machine.Stats
	warned  []string // the rules of stats.Warnings

	generation chips
	rules      []*pairRule
	insts      []*inst // by dword of code
	variants   map[variantKey]*inst
	all        []*inst
	registers  registerUse
	stopAt     uint64 // where a shader falls off its end
	laneBytes  uint32 // of scratch

	group   [3]uint32
	waves   []*wave
	lds     []byte
	barrier barrier
	budget  uint64
	timing  timing
	scratchpad
}

func newRun(p *Program, e *entry, memory *machine.Memory, options machine.Options) (*run, error) {
	if n := options.WaveSize; n != 0 && n != 64 && (n != 32 || !p.chip.Features.Has(isa.Wave32)) {
		return nil, fmt.Errorf("%s has no waves of %d lanes", p.chip.Name, n)
	}
	t, err := p.target(e.Wave32)
	if err != nil {
		return nil, err
	}
	r := &run{Program: p, entry: e, Target: t, options: options, memory: memory, generation: generationOf(t)}
	r.garbage.Seed, r.insts = options.Seed, make([]*inst, (p.codeEnd-p.codeBase)/4)
	r.rules = rulesFor(r.generation)
	if options.Trace != nil {
		r.trace = bufio.NewWriter(options.Trace)
	}
	if e.PrivateSegment {
		bytes := uint64(e.PrivateSegmentSize)
		if e.DynamicStack {
			bytes += uint64(cmp.Or(options.StackSize, defaultStackSize))
		}
		if bytes > maxScratchPerLane {
			return nil, fmt.Errorf("%d bytes of scratch for each lane are more than the limit of %d", bytes, maxScratchPerLane)
		}
		r.laneBytes = uint32(alignUp(bytes, 4))
	}
	for _, s := range p.image.Sections {
		if s.Kind == codeobject.Unloaded || len(s.Data) == 0 {
			continue
		}
		region := machine.Region{Name: "section " + s.Name, Base: s.Address, Data: s.Data, ReadOnly: s.Kind <= codeobject.ReadOnly}
		if !region.ReadOnly {
			region.Data = slices.Clone(s.Data)
		}
		memory.Map(region)
	}
	return r, nil
}

func alignUp(n, to uint64) uint64 { return (n + to - 1) / to * to }

// Dispatch runs a kernel over a grid.
func (p *Program) Dispatch(ctx context.Context, d *machine.Dispatch, options machine.Options) (machine.Stats, error) {
	e, err := p.kernel(d.Kernel, options.WaveSize)
	if err != nil {
		return machine.Stats{}, err
	}
	r, err := newRun(p, e, d.Memory, options)
	if err != nil {
		return machine.Stats{}, err
	}
	l, err := r.prepareLaunch(d)
	if err != nil {
		return machine.Stats{}, fmt.Errorf("kernel %q: %w", d.Kernel, err)
	}
	err = r.guard(func() error {
		for z := range l.groups[2] {
			for y := range l.groups[1] {
				for x := range l.groups[0] {
					r.group = [3]uint32{x, y, z}
					for _, w := range r.waves {
						l.start(w)
					}
					if err := r.runGroup(ctx); err != nil {
						return err
					}
				}
			}
		}
		return nil
	})
	return r.finishStats(l.items), err
}

// guard turns a fault into an error.
func (r *run) guard(body func() error) (err error) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case *machine.Fault:
			err = thrown
		default:
			err = fmt.Errorf("internal error in the simulator: %v", thrown)
		}
		if r.trace != nil {
			err = cmp.Or(err, r.trace.Flush())
		}
	}()
	return body()
}

func (r *run) runGroup(ctx context.Context) error {
	r.garbage.Bytes(r.lds)
	r.barrier, r.budget = barrier{}, cmp.Or(r.options.MaxInstructions, defaultMaxInstructions)
	for {
		var stuck, ended *wave
		progress := false
		for _, w := range r.waves {
			if err := ctx.Err(); err != nil {
				return err
			}
			progress = w.takeTurn() || progress
			if w.ended {
				ended = w
			} else {
				stuck = w
			}
		}
		switch {
		case stuck == nil:
			r.finishGroup()
			return nil
		case progress:
		case ended != nil:
			stuck.fail("barrier-mismatch", "wave %d has ended without reaching this barrier", ended.index)
		default:
			stuck.fail("barrier-mismatch", "every wave waits at a barrier that not all have signalled")
		}
	}
}

// barrier is the work-group's barrier.
type barrier struct {
	arrived   int
	completed uint32 // how many times all waves have arrived
	latest    uint64 // the clock of the latest arrival
	released  uint64

	crossing, crossed []scalarRead // unfinished at the coming barrier, and at the last
}

func (w *wave) signalBarrier() {
	b := &w.barrier
	if w.signalled > b.completed {
		w.fail("barrier-mismatch", "the barrier is signalled twice before it completes")
	}
	w.signalled, b.latest = b.completed+1, max(b.latest, w.clock)
	b.crossing = append(b.crossing, w.unfinishedReads()...)
	if b.arrived++; b.arrived == len(w.waves) {
		b.crossing, b.crossed = b.crossed[:0], b.crossing
		b.arrived, b.released = 0, b.latest
		b.completed++
	}
}

func (w *wave) awaitBarrier() {
	if w.signalled == w.awaited && len(w.waves) > 1 {
		w.fail("barrier-mismatch", "the wave waits for a barrier that it has not signalled")
	}
	w.awaited, w.blocked = w.signalled, true
}
