package pipeline

import (
	"errors"
	"slices"
	"time"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// worker is one goroutine's context and storage.
type worker struct {
	*run
	c               Context
	verifier        ir.Verifier
	machineVerifier mir.Verifier
	units           []unit
	bySize          []*unit
	storage         []*mir.Func // one for each function of a batch
}

// unit is a function on its way through a stage.
type unit struct {
	index   int
	source  *ir.Func
	target  *isa.Target
	machine *mir.Func // nil before selection
	storage *mir.Func
}

func (w *worker) release() {
	w.run, w.c.Env, w.c.Module, w.c.Func, w.c.callees = nil, nil, nil, nil, nil
	w.c.idle = nil
	clear(w.units)
}

// enter points the context at a function, or at the module if u is empty.
func (w *worker) enter(u *unit) {
	w.c.Module, w.c.Func, w.c.Machine, w.c.Target = w.Module, u.source, u.machine, u.target
	w.invalidate(nil)
}

func (w *worker) invalidate(preserved []AnalysisKey) {
	for _, a := range w.c.analyses {
		a.valid = a.valid && slices.Contains(preserved, a.key)
	}
}

// call runs part of a pass, and turns what goes wrong into a message.
func (w *worker) call(s Step, do func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = w.c.crashed(s.Pass, value)
		}
	}()
	w.c.pass, w.c.options, w.c.unchanged = s.Pass, s.options, false
	if err := do(); err != nil {
		return w.c.explain(s.Pass, err)
	}
	return nil
}

// observed is call with the observer told before and after.
func (w *worker) observed(s Step, do func() error) error {
	if w.Observer == nil {
		return w.call(s, do)
	}
	if !w.Observer.Before(&w.c, s) && s.Pass.Optional {
		return nil
	}
	clear(w.c.counts)
	start := time.Now()
	if err := w.call(s, do); err != nil {
		return err
	}
	w.Observer.After(&w.c, s, time.Since(start), w.c.counts)
	return nil
}

func (w *worker) onModule(s Step, do func() error) error {
	w.enter(&unit{target: w.Target})
	if err := w.ctx.Err(); err != nil {
		return err
	}
	return w.observed(s, do)
}

func (w *worker) modulePass(s Step) error {
	if err := w.onModule(s, func() error { return s.Pass.Module(&w.c, w.Module) }); err != nil {
		return err
	}
	if w.c.Module != w.Module {
		w.Module, w.verified = w.c.Module, nil
		w.lendBudget(w.budget)
	}
	if w.distrusts(s.Pass) {
		return w.verifyAfter(s, func() error { return ir.Verify(w.Module) })
	}
	return nil
}

// distrusts reports whether what a pass has just left must be verified.
func (w *worker) distrusts(p *Pass) bool {
	return w.VerifyEach || p.Origin != "" && (!w.c.unchanged || p.Gives != 0)
}

// verifyAfter blames a pass for what a verifier finds.
func (w *worker) verifyAfter(s Step, verify func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = w.c.failure(s.Pass, "it left code that is too broken to check: %v", value)
		}
	}()
	if err = verify(); err == nil {
		return nil
	}
	message := err.Error()
	if located, ok := errors.AsType[*ir.Error](err); ok {
		message = located.Msg
		if w.c.Func == nil {
			w.c.Func = w.Module.LookupFunc(located.Func)
		}
	}
	return w.c.failure(s.Pass, "it left invalid code: %s", message)
}

// compile takes a batch through a stage. Each function goes as far as it can alone, while its data is in the cache.
func (w *worker) compile(s *stage, funcs []int) error {
	w.units, w.c.callees = w.units[:0], s.callees
	for _, index := range funcs {
		u, err := w.admit(s, index)
		if err != nil {
			return err
		}
		w.units = append(w.units, u)
	}
	w.assignStorage()
	for steps, props := s.steps, s.props; len(steps) > 0; {
		n := slices.IndexFunc(steps, func(s Step) bool { return s.Pass.Batch != nil })
		var err error
		switch n {
		case 0:
			n, err = 1, w.batchPass(steps[0])
		case -1:
			n = len(steps)
			fallthrough
		default:
			for i := 0; i < len(w.units) && err == nil; i++ {
				err = w.funcPasses(s, &w.units[i], steps[:n], props)
			}
		}
		if err != nil {
			return err
		}
		steps, props = steps[n:], steps[:n].After(props)
	}
	return nil
}

// assignStorage gives the largest function the first storage, and so on, so that few of them grow large.
func (w *worker) assignStorage() {
	w.bySize = w.bySize[:0]
	for i := range w.units {
		w.bySize = append(w.bySize, &w.units[i])
	}
	slices.SortFunc(w.bySize, func(a, b *unit) int { return b.source.NumValues() - a.source.NumValues() })
	for i, u := range w.bySize {
		if i == len(w.storage) {
			w.storage = append(w.storage, new(mir.Func))
		}
		u.storage = w.storage[i]
	}
}

// admit reads and checks a function that has not been seen, and finds its target.
func (w *worker) admit(s *stage, index int) (u unit, err error) {
	u = unit{index: index, source: w.Module.Funcs[index], target: w.Target}
	defer func() {
		if value := recover(); value != nil {
			err = u.source.Errorf(0, "the function is too broken to check: %v", value)
		}
	}()
	if err := u.source.Materialize(); err != nil {
		return u, err
	}
	if s.props&mir.Selected != 0 {
		u.machine = w.Machine[index]
		u.target = u.machine.Target
	} else if w.TargetOf != nil && len(s.steps) > 0 {
		if u.target, err = w.TargetOf(u.source); err != nil {
			return u, err
		}
	}
	if id := u.source.ID(); id < len(w.verified) && !w.verified[id] {
		w.verified[id] = true
		if err := w.verifier.Func(u.source); err != nil || u.machine == nil {
			return u, err
		}
		if err := w.machineVerifier.Func(u.machine); err != nil {
			return u, u.source.Errorf(0, "invalid machine IR: %v", err)
		}
	}
	return u, nil
}

func (w *worker) funcPasses(s *stage, u *unit, steps Pipeline, props mir.Properties) error {
	w.enter(u)
	for _, step := range steps {
		if err := w.ctx.Err(); err != nil {
			return err
		}
		p := step.Pass
		err := w.observed(step, func() (err error) {
			switch {
			case p.Func != nil:
				err = p.Func(&w.c, u.source)
			case p.Select != nil:
				err = w.selectFunc(s, u, p, props)
			case p.Machine != nil:
				err = p.Machine(&w.c, u.machine)
			default:
				return s.emitter.Func(&w.c, u.index, u.machine)
			}
			if u.machine != nil {
				u.machine.Props = p.after(props)
			}
			return err
		})
		if err == nil && p.Emit == nil {
			err = w.verifyFunc(step, u)
		}
		if err != nil {
			return err
		}
		// Without scopes or remarks only a plugin reads the locations, and they can wait.
		if u.machine != nil && (len(u.machine.Source.Scopes) > 0 || w.c.Remarking()) {
			u.machine.InheritLocations()
		}
		if p.Gives&mir.RegistersAssigned != 0 {
			s.callees.settle(u.index, u.machine)
		}
		if props = p.after(props); !w.c.unchanged {
			w.invalidate(p.Preserves)
		}
	}
	return nil
}

func (w *worker) selectFunc(s *stage, u *unit, p *Pass, props mir.Properties) error {
	if s.keepsMachine {
		u.machine = new(mir.Func)
		w.Machine[u.index] = u.machine
	} else {
		u.machine = u.storage
		u.machine.Reset()
	}
	u.machine.Name, u.machine.Target, u.machine.Props = u.source.Name, u.target, props
	w.c.Machine, u.machine.Budget = u.machine, w.budget
	if err := p.Select(&w.c, u.source, u.machine); err != nil {
		return err
	}
	if !s.keepsMachine { // else the parameters' names are still wanted
		*Scratch[ir.Body](&w.c) = u.source.DropBody()
	}
	return nil
}

func (w *worker) verifyFunc(s Step, u *unit) error {
	always := w.distrusts(s.Pass)
	switch {
	case u.machine != nil && (always || w.Env.VerifyMachine):
		return w.verifyAfter(s, func() error { return w.machineVerifier.Func(u.machine) })
	case u.machine == nil && always:
		return w.verifyAfter(s, func() error { return w.verifier.Func(u.source) })
	}
	return nil
}

func (w *worker) batchPass(s Step) error {
	var chosen []*unit
	var funcs []*mir.Func
	for i := range w.units {
		u := &w.units[i]
		if w.enter(u); w.Observer == nil || w.Observer.Before(&w.c, s) || !s.Pass.Optional {
			chosen, funcs = append(chosen, u), append(funcs, u.machine)
		}
	}
	if len(chosen) == 0 {
		return nil
	}
	w.enter(chosen[0])
	clear(w.c.counts)
	start, props := time.Now(), s.Pass.after(funcs[0].Props)
	if err := w.call(s, func() error { return s.Pass.Batch(&w.c, funcs) }); err != nil {
		return err
	}
	share := time.Since(start) / time.Duration(len(chosen))
	for _, u := range chosen {
		w.enter(u)
		u.machine.Props, u.machine.Budget = props, w.budget
		u.machine.InheritLocations()
		if err := w.verifyFunc(s, u); err != nil {
			return err
		}
		if w.Observer != nil {
			w.Observer.After(&w.c, s, share, w.c.counts)
			clear(w.c.counts)
		}
	}
	return nil
}
