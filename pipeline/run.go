package pipeline

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// Job is one module's trip through a pipeline.
type Job struct {
	Module *ir.Module
	// InputBytes is the size of the module's input as text, which sets its budget. Zero goes by its values.
	InputBytes int
	// Props are the properties of the input. With mir.Selected, Machine holds the functions.
	Props mir.Properties
	// Machine is indexed like Module.Funcs. A pipeline that ends in machine IR leaves its result here.
	Machine []*mir.Func

	Env Env
	// Target is what module passes see, and functions too if TargetOf is nil.
	Target *isa.Target
	// TargetOf returns the chip with one function's features. Calls come side by side.
	TargetOf func(*ir.Func) (*isa.Target, error)

	// Workers bounds the functions compiled at once; zero means up to one for each processor.
	// With one worker, functions are taken in the module's order, but callees first if a pass asks for that.
	Workers int
	// Trusted skips the check of the input.
	Trusted bool
	// VerifyEach checks the code after each pass; Env.VerifyMachine does so for machine IR alone.
	VerifyEach bool
	Observer   Observer
	// Pool, if set, keeps the workers' storage for later jobs.
	Pool *Pool

	budget  *ir.Budget
	allowed int64 // the steps that it began with
}

// Observer watches each run of a pass. Calls come from all workers.
type Observer interface {
	// Before may return false to skip a pass that is Optional.
	Before(c *Context, s Step) bool
	// After is told what the pass has counted; the map is only lent.
	After(c *Context, s Step, elapsed time.Duration, counts map[string]int)
}

// Pool holds workers between jobs. The zero value is ready, and may be shared.
type Pool struct{ workers sync.Pool }

// run is the state of one call of Run.
type run struct {
	*Job
	ctx      context.Context
	workers  []*worker
	idle     atomic.Int32
	verified []bool // by the ID of a function that came with the input
}

// stage is a run of steps that each function goes through without waiting for the others.
type stage struct {
	steps        Pipeline
	props        mir.Properties // before the first step
	emitter      Emitter
	keepsMachine bool
	batched      bool
	callees      *callOrder // nil unless a pass needs it
}

// Run runs a pipeline that has passed Check. It returns the file if the pipeline ends by emitting one.
// The output and the error do not depend on the number of workers.
func (p Pipeline) Run(ctx context.Context, job *Job) (output []byte, err error) {
	p = slices.DeleteFunc(slices.Clone(p), Step.IsPoint)
	job.allowed = baseSteps + stepsPerByte*int64(job.Size())
	job.budget = ir.NewBudget(job.allowed)
	defer job.lendBudget(nil)
	job.lendBudget(job.budget)
	r := &run{Job: job, ctx: ctx}
	if !job.Trusted {
		if err := ir.VerifyGlobals(job.Module); err != nil {
			return nil, err
		}
		r.verified = make([]bool, job.Module.NumGlobals())
	}
	if len(p) == 0 || p[0].Pass.Module != nil || p[len(p)-1].Pass.Emit != nil {
		// Steps that see the whole module must not meet an invalid function.
		err = r.eachFunc(&stage{props: job.Props, keepsMachine: job.Props&mir.Selected != 0})
	}
	for props := job.Props; len(p) > 0 && err == nil; {
		n := 1
		if p[0].Pass.Module != nil {
			err = r.worker(0).modulePass(p[0])
		} else {
			for n < len(p) && p[n].Pass.Module == nil {
				n++
			}
			output, err = r.runStage(p[:n], props)
		}
		props, p = p[:n].After(props), p[n:]
	}
	if r.budget.Left() < 0 {
		err = job.overBudget()
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err) // a failed pass may have left its storage in any state
	}
	if job.Pool != nil {
		for _, w := range r.workers {
			w.release()
			job.Pool.workers.Put(w)
		}
	}
	return output, nil
}

func (r *run) worker(i int) *worker {
	for len(r.workers) <= i {
		var w *worker
		if r.Pool != nil {
			w, _ = r.Pool.workers.Get().(*worker)
		}
		if w == nil {
			w = new(worker)
		}
		w.run, w.c.Env, w.c.counts, w.c.idle = r, &r.Env, nil, &r.idle
		if r.Observer != nil {
			w.c.counts = map[string]int{}
		}
		r.workers = append(r.workers, w)
	}
	return r.workers[i]
}

func (r *run) runStage(steps Pipeline, props mir.Properties) (output []byte, err error) {
	s := &stage{steps: steps, props: props}
	s.batched = slices.ContainsFunc(steps, func(s Step) bool { return s.Pass.Batch != nil })
	last, w := steps[len(steps)-1], r.worker(0)
	if last.Pass.Emit == nil {
		if s.keepsMachine = steps.After(props)&mir.Selected != 0; s.keepsMachine && r.Machine == nil {
			r.Machine = make([]*mir.Func, len(r.Module.Funcs))
		}
		return nil, r.eachFunc(s)
	}
	err = w.onModule(last, func() (err error) {
		s.emitter, err = last.Pass.Emit(&w.c, r.Module)
		return err
	})
	if err == nil {
		err = r.eachFunc(s)
	}
	if err == nil {
		err = w.onModule(last, func() (err error) {
			output, err = s.emitter.Finish(&w.c)
			return err
		})
	}
	return output, err
}

// eachFunc takes the functions through a stage, and returns the error of the first in the module that fails.
func (r *run) eachFunc(s *stage) error {
	if slices.ContainsFunc(s.steps, func(s Step) bool { return s.Pass.CalleesFirst }) {
		s.callees = r.orderCalls(s)
	}
	batches := r.batches(s)
	count := max(min(cmp.Or(r.Workers, workersFor(batches)), len(batches)), 1)
	if count > 1 { // so that no large function starts last
		slices.SortStableFunc(batches, func(a, b batch) int { return cmp.Or(cmp.Compare(a.level, b.level), cmp.Compare(b.size, a.size)) })
	}
	var (
		next, failedAt atomic.Int64
		mutex          sync.Mutex
		failure        error
	)
	failedAt.Store(int64(len(r.Module.Funcs)))
	r.idle.Store(int32(cmp.Or(r.Workers, runtime.GOMAXPROCS(0)) - count))
	work := func(w *worker) {
		defer r.idle.Add(1)
		for i := next.Add(1) - 1; i < int64(len(batches)); i = next.Add(1) - 1 {
			first := int64(batches[i].funcs[0])
			var err error
			if first <= failedAt.Load() && r.ctx.Err() == nil && r.budget.Left() >= 0 {
				err = w.compile(s, batches[i].funcs)
			}
			for _, index := range batches[i].funcs {
				s.callees.settle(index, nil)
			}
			if err != nil {
				*w = worker{run: r, c: Context{Env: w.c.Env, counts: w.c.counts}} // its tables may be half-written
				mutex.Lock()
				if first < failedAt.Load() {
					failedAt.Store(first)
					failure = err
				}
				mutex.Unlock()
			}
		}
	}
	var group sync.WaitGroup
	for i := 1; i < count; i++ {
		w := r.worker(i)
		group.Go(func() { work(w) })
	}
	work(r.worker(0))
	group.Wait()
	if r.budget.Left() < 0 {
		return ir.ErrOverBudget
	}
	return cmp.Or(r.ctx.Err(), failure)
}

// batch is the functions that one worker takes at a time: one, unless a Batch pass wants more.
type batch struct {
	funcs       []int
	size, level int
}

// workersFor returns how many workers have enough to do. Each must first fill storage of its own, which for a
// small module takes as long as its share of the work.
func workersFor(batches []batch) int {
	const leastShare = 8000 // in IR values
	total, largest := 0, 0
	for _, b := range batches {
		total, largest = total+b.size, max(largest, b.size)
	}
	return min(1+(total-largest)/leastShare, runtime.GOMAXPROCS(0))
}

func (r *run) batches(s *stage) []batch {
	const batchSize, leastFuncSize = 4000, 40 // in IR values
	batches := make([]batch, 0, len(r.Module.Funcs))
	indexes := make([]int, 0, len(r.Module.Funcs))
	for i, f := range r.Module.Funcs {
		if r.takes(s, i, f) {
			indexes = append(indexes, i)
		}
	}
	slices.SortStableFunc(indexes, func(a, b int) int { return cmp.Compare(s.callees.level(a), s.callees.level(b)) })
	for at, i := range indexes {
		f, level := r.Module.Funcs[i], s.callees.level(i)
		if n := len(batches); n == 0 || !s.batched || batches[n-1].size >= batchSize || batches[n-1].level != level {
			batches = append(batches, batch{funcs: indexes[at:at], level: level})
		}
		last := &batches[len(batches)-1]
		last.funcs, last.size = last.funcs[:len(last.funcs)+1], last.size+max(f.NumValues(), leastFuncSize)
	}
	return batches
}

func (r *run) takes(s *stage, index int, f *ir.Func) bool {
	switch {
	case s.props&mir.Selected != 0:
		return r.Machine[index] != nil
	case len(s.steps) == 0: // a body that is not yet read is checked when it is
		return !r.Trusted && f.NumValues() > 0
	case s.emitter != nil || s.keepsMachine:
		return !f.IsDeclaration() && f.Linkage != ir.AvailableExternally
	}
	return !f.IsDeclaration()
}
