package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/assignment"
)

// stockAllocator is the subtarget's own, which checks itself.
const stockAllocator = "allocate-registers"

// HandBack is how a pass that gives RegistersAssigned leaves a function to the built-in allocator.
// It may have changed the function, but must have assigned no register.
func (c *Context) HandBack(f *mir.Func) { c.handedBack = append(c.handedBack, f) }

// TakeHandedBack returns the functions that have been handed back since it was last called.
func (c *Context) TakeHandedBack() (funcs []*mir.Func) {
	funcs, c.handedBack = c.handedBack, nil
	return funcs
}

// superviseAllocators has every other allocator checked, and backed by the stock one.
func (c *Catalogue) superviseAllocators(passes []*Pass) {
	for _, p := range passes {
		if p.Gives&mir.RegistersAssigned == 0 || p.Name == stockAllocator || p.Kind() != machineKind {
			continue
		}
		stock := c.passes[stockAllocator]
		if stock == nil {
			return
		}
		s := supervisor{allocator: p}
		// The other allocator may have the function's callers and callees, and knows only the standard convention.
		s.stock, _ = NewStep(stock, "no-interprocedural") // one that lacks the option keeps its defaults
		wrapped := *p
		if c.supervised == nil {
			c.supervised = map[*Pass]*Pass{}
		}
		if c.supervised[p] = &wrapped; p.Batch != nil {
			wrapped.Batch = s.run
		} else {
			wrapped.Machine = func(c *Context, f *mir.Func) error { return s.run(c, []*mir.Func{f}) }
		}
	}
}

// runnable returns what a pipeline runs for a pass.
func (c *Catalogue) runnable(p *Pass) *Pass { return cmp.Or(c.supervised[p], p) }

type supervisor struct {
	allocator *Pass
	stock     Step
}

func (s supervisor) run(c *Context, funcs []*mir.Func) (err error) {
	before := make([]*assignment.Snapshot, len(funcs))
	for i, f := range funcs {
		if f.Own == nil && (s.allocator.Origin != "" || c.Env.VerifyMachine) {
			before[i] = assignment.Take(f)
		}
	}
	if c.handedBack = nil; s.allocator.Batch != nil {
		err = s.allocator.Batch(c, funcs)
	} else {
		err = s.allocator.Machine(c, funcs[0])
	}
	handedBack := c.TakeHandedBack()
	for i := 0; i < len(funcs) && err == nil; i++ {
		if slices.Contains(handedBack, funcs[i]) {
			err = s.fallBack(c, funcs[i])
		} else if before[i] != nil {
			err = prove(before[i], funcs[i], c.Env.VerifyMachine)
		}
		if _, located := errors.AsType[*ir.Error](err); err != nil && !located {
			err = &FuncError{Name: funcs[i].Name, Err: err}
		}
	}
	return err
}

func (s supervisor) fallBack(c *Context, f *mir.Func) error {
	if err := mir.Verify(f); err != nil {
		return fmt.Errorf("it handed back invalid code: %w", err)
	}
	c.Count("functions handed back", 1)
	c.Func, c.Machine, c.Target = c.Module.LookupFunc(f.Name), f, f.Target
	for _, a := range c.analyses {
		a.valid = false
	}
	pass, options := c.pass, c.options
	c.pass, c.options, f.Budget = s.stock.Pass, s.stock.options, c.Module.Budget
	err := s.stock.Pass.Machine(c, f)
	c.pass, c.options, c.unchanged = pass, options, false
	return err
}

// prove always refuses a lost value. Only if it is strict does it refuse what may happen to work.
func prove(before *assignment.Snapshot, f *mir.Func, strict bool) error {
	f.Props |= mir.RegistersAssigned
	if err := mir.Verify(f); err != nil {
		return fmt.Errorf("it left invalid code: %w", err)
	}
	err := before.Check(f)
	if err == nil && strict {
		err = before.CheckReserved(f)
	}
	switch unprovable := errors.Is(err, assignment.ErrUnprovable); {
	case err == nil || unprovable && !strict:
		return nil
	case unprovable:
		return fmt.Errorf("the register allocation cannot be checked: %w", err)
	}
	return fmt.Errorf("the register allocation is wrong: %w", err)
}
