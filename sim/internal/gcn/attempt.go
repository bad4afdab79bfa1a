package gcn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wavepipe/wavepipe/sim/internal/machine"
	"github.com/wavepipe/wavepipe/sim/internal/race"
	"github.com/wavepipe/wavepipe/sim/internal/timing"
)

// A launch is attempted on hopes that nearly always hold: that its groups share no memory that they write, so that
// threads can run them side by side, and that a buffer which is only read for a while stays so. A broken hope is seen
// before it can change a result. Memory is then put back, and the launch starts again without that hope.
//
// A race is also a reason to start again. An atomic load within a group can be the same instruction as a plain one,
// and only shows what it is by waiting. So the store is held back, to see whether the load waits for it.

// helpersAfter is the instructions that the first thread runs alone, as a small launch is over before others could help.
const (
	helpersAfter = 20_000
	maxSuspects  = 8
)

// plan is what earlier attempts have taught.
type plan struct {
	oneThread, keepReads, traced bool
	suspects                     []*suspect
	polls                        map[uint32]bool // by slot
}

// suspect is a race between a load and a store, by their slots.
type suspect struct {
	*machine.Fault
	load, store uint32
}

var (
	errShared     = errors.New("groups share memory")
	errReadsLost  = errors.New("an input is written")
	errSuperseded = errors.New("another group has failed")
)

// job is a dispatch or a call.
type job interface {
	// mapRuntime adds the memory that the runtime provides, and returns its host side, if there is one.
	mapRuntime(*machine.Memory) *host
	// startGroup gives the waves of a group their first state.
	startGroup(*group)
	groupID(number uint64) [3]uint32
}

// attempt is what the threads share.
type attempt struct {
	plan
	job      job
	memory   *machine.Memory
	mappings map[*machine.Region]*mapping
	host     *host
	device   *globalShare
	code     *timing.Code
	timer    *timing.Model

	threaded, shared bool // only the first thread sets them, while it is alone
	helpers          sync.WaitGroup
	runs             []*run
	claimed          atomic.Uint64
	stopFrom         atomic.Uint64 // the first group that need not run

	mutex    sync.Mutex
	finished uint64
	err      error
}

// execute runs a job, and returns the attempt that counts.
func (s *setup) execute(ctx context.Context, j job, memory *machine.Memory) (*attempt, error) {
	memory.Remember()
	p := plan{oneThread: s.options.Trace != nil, polls: map[uint32]bool{}}
	for ; ; memory.Restore() {
		a := s.attemptWith(ctx, j, memory, p)
		for _, r := range a.runs {
			for _, in := range r.all {
				if in.polls {
					p.polls[in.slot] = true
				}
			}
		}
		found, _ := errors.AsType[*suspect](a.err)
		switch {
		case errors.Is(a.err, errShared):
			p.oneThread = true
		case errors.Is(a.err, errReadsLost):
			p.keepReads = true
		case found != nil && !p.traced && len(p.suspects) < maxSuspects && !slices.ContainsFunc(p.suspects, found.equal):
			p.oneThread, p.suspects = true, append(p.suspects, found)
		case s.options.Trace != nil && !p.traced && ctx.Err() == nil:
			p.traced = true
			p.suspects = slices.DeleteFunc(p.suspects, func(x *suspect) bool { return !p.polls[x.load] })
		default:
			return a, p.verdict(ctx, a.err)
		}
	}
}

func (x *suspect) equal(y *suspect) bool { return x.load == y.load && x.store == y.store }

// verdict returns the first race that has not turned out to be a flag, or else the last attempt's error.
func (p *plan) verdict(ctx context.Context, err error) error {
	for _, x := range p.suspects {
		if !p.polls[x.load] && ctx.Err() == nil {
			return x.Fault
		}
	}
	if found, ok := errors.AsType[*suspect](err); ok {
		return found.Fault
	}
	return err
}

func (s *setup) attemptWith(ctx context.Context, j job, memory *machine.Memory, p plan) *attempt {
	a := &attempt{plan: p, job: j, memory: memory.Clone(), mappings: map[*machine.Region]*mapping{}}
	a.host = j.mapRuntime(a.memory)
	a.stopFrom.Store(s.groupCount)
	for _, region := range a.memory.Regions() {
		m := &mapping{Region: region}
		if !region.ReadOnly && region.Initial != nil && (s.groupCount > 1 || s.groupWaves > 1 && !s.options.IgnoreRaces) {
			m.shadow = race.NewBuffer(len(region.Data), p.keepReads)
			m.shadow.Atomic = region.Atomic
		}
		a.mappings[region] = m
	}
	first := a.newRun(s)
	if s.options.Timing {
		a.code = new(timing.Code)
		a.timer = timing.New(&s.model, a.code, timing.Launch{Needs: s.needs(), Groups: s.groupCount, Slots: len(first.insts),
			Registers: timing.FirstVGPR + s.vectorCount(), Threads: s.options.Threads, Profile: s.options.Profile})
	}
	a.runs = []*run{first}
	first.guard(ctx)
	a.helpers.Wait()
	return a
}

// callHelpers starts the other threads, once the launch has shown that it is long and that its groups keep apart.
func (r *run) callHelpers(ctx context.Context) {
	if r.threaded || r.oneThread || r.shared || r.clock < helpersAfter {
		return
	}
	for range min(uint64(max(r.options.Threads-1, 0)), r.groupCount-min(r.claimed.Load(), r.groupCount)) {
		r.runs = append(r.runs, r.newRun(&r.setup))
	}
	r.threaded = len(r.runs) > 1
	for _, helper := range r.runs[1:] {
		r.helpers.Go(func() { helper.guard(ctx) })
	}
}

// share is called before anything whose outcome depends on the order of groups.
func (a *attempt) share() {
	if a.threaded {
		panic(errShared)
	}
	a.shared = true
}

// guard runs groups, and turns what stops them into the attempt's error.
func (r *run) guard(ctx context.Context) {
	defer func() {
		var err error
		switch thrown := recover().(type) {
		case nil:
		case runtime.Error:
			err = fmt.Errorf("internal error in the simulator: %w", thrown)
		case error:
			err = thrown
		}
		if r.trace != nil {
			err = cmp.Or(err, r.trace.Flush())
		}
		if err != nil && !errors.Is(err, errSuperseded) {
			r.stop(err)
		}
	}()
	r.runGroups(ctx)
}

// stop keeps the error of the lowest group, so the groups below it still run. Any other error stops all.
func (r *run) stop(err error) {
	var from uint64
	if _, isFault := errors.AsType[*machine.Fault](err); isFault {
		from = r.running.ordinal + 1
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.err == nil || from < r.stopFrom.Load() {
		r.err = err
		r.stopFrom.Store(from)
	}
}

func (r *run) finishGroup(g *group) {
	r.stats.Workgroups++
	r.stats.Waves += uint64(len(g.waves))
	if r.timer != nil {
		traces := make([]timing.Trace, len(g.waves))
		for i, w := range g.waves {
			traces[i] = w.path
		}
		r.timer.Add(g.ordinal, traces)
	}
	if report := r.options.Progress; report != nil {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.finished++
		report(r.finished, r.groupCount)
	}
}
