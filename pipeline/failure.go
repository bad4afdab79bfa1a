package pipeline

import (
	"errors"
	"fmt"
	"path"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
)

// Failure is a pass that gave up, crashed or left invalid code. A pass that refuses its
// input with an [*ir.Error] has not failed, and that error is returned as it is.
type Failure struct {
	Pass string
	// Plugin is the executable that the pass came from, if any.
	Plugin string
	// Err has the place and the whole message.
	Err *ir.Error
	// Cause is the end of that message: what went wrong.
	Cause string
	// Stack is the Go stack of a pass that panicked.
	Stack string
}

func (f *Failure) Error() string { return f.Err.Error() }

// Unwrap returns Err.
func (f *Failure) Unwrap() error { return f.Err }

// FuncError is how a Batch pass says which of its functions an error is about.
type FuncError struct {
	Name string
	Err  error
}

func (e *FuncError) Error() string { return e.Err.Error() }

// Unwrap returns Err.
func (e *FuncError) Unwrap() error { return e.Err }

// Crash is the error of a pass that has crashed in another process.
type Crash struct {
	Err   error
	Stack string
}

func (e *Crash) Error() string { return e.Err.Error() }

func (c *Context) failure(p *Pass, format string, args ...any) *Failure {
	cause := fmt.Sprintf(format, args...)
	e := &ir.Error{File: c.Module.File, Msg: p.title() + ": " + cause}
	if c.Func != nil {
		e.Line, e.Func = c.Func.Line, c.Func.Name
	}
	return &Failure{Pass: p.Name, Plugin: p.Origin, Err: e, Cause: cause}
}

func (p *Pass) title() string {
	if p.Origin != "" {
		return fmt.Sprintf("pass '%s' of plugin %s", p.Name, p.Origin)
	}
	return "pass '" + p.Name + "'"
}

// explain gives a pass's error its place.
func (c *Context) explain(p *Pass, err error) error {
	if about, ok := errors.AsType[*FuncError](err); ok {
		c.Func = c.Module.LookupFunc(about.Name)
	} else if located, ok := errors.AsType[*ir.Error](err); ok {
		return located
	}
	f := c.failure(p, "%v", err)
	if crash, ok := errors.AsType[*Crash](err); ok {
		f.Stack = crash.Stack
	}
	return f
}

// crashed describes a panic; it must be called while the deferred function runs.
func (c *Context) crashed(p *Pass, value any) error {
	f := c.failure(p, "internal error: %v (%s)", value, panicSite())
	f.Stack = passFrames(string(debug.Stack()))
	return f
}

// passFrames leaves out the frames of the recovery and of the pass manager.
func passFrames(stack string) string {
	_, below, found := strings.Cut(stack, "\npanic(")
	if !found {
		return stack
	}
	below, _, _ = strings.Cut(below, "\ngithub.com/wavepipe/wavepipe/pipeline.(*worker).")
	return "panic(" + below + "\n"
}

func panicSite() string {
	var counters [32]uintptr
	frames := runtime.CallersFrames(counters[:runtime.Callers(0, counters[:])])
	for panicked := false; ; {
		frame, more := frames.Next()
		inRuntime := strings.HasPrefix(frame.Function, "runtime.")
		if panicked && !inRuntime || !more {
			return fmt.Sprintf("%s/%s:%d", path.Base(path.Dir(frame.File)), path.Base(frame.File), frame.Line)
		}
		panicked = panicked || frame.Function == "runtime.gopanic"
	}
}
