package pipeline

import (
	"strconv"
	"sync/atomic"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// Context is one worker's view of the compile while a pass runs.
type Context struct {
	// Target is the chip with the current function's features. It is nil when opt has no chip.
	Target *isa.Target
	// Env is what the command line says of the whole compile.
	Env *Env

	Module  *ir.Module
	Func    *ir.Func  // nil in a module pass; its body is gone after selection
	Machine *mir.Func // nil before selection

	pass       *Pass
	options    map[string]string
	unchanged  bool
	callees    *callOrder
	analyses   []*cachedAnalysis
	scratch    []any
	counts     map[string]int
	handedBack []*mir.Func
	idle       *atomic.Int32 // the job's processors that have no function to compile
	helpers    []*Context
}

// OS is the runtime that the code is built for: the third part of the triple.
type OS uint8

// The runtimes differ in how a kernel finds its arguments and scratch, and in its metadata.
const (
	NoOS OS = iota
	HSA
	PAL
	Mesa3D
)

// FileType is the kind of output.
type FileType uint8

// A CodeObject is linked and ready to load; NoFile does all the work and writes nothing.
const (
	Assembly FileType = iota
	Object
	CodeObject
	NoFile
)

// Env is what holds for a whole compile.
type Env struct {
	OS                OS
	Triple            string
	CodeObjectVersion int // 4, 5 or 6
	FileType          FileType
	// VerifyMachine asks passes to check their own work where the machine verifier cannot.
	VerifyMachine bool
	// Extras, if set, is filled in by the pass that emits.
	Extras *Extras
	// Notes, if set, gathers remarks and listings.
	Notes *Notes
}

// DefaultOptionsAttr is the attribute of a function for which every pass takes its options' defaults.
const DefaultOptionsAttr = "wavepipe-default-options"

// String returns the value of one of the running pass's options.
func (c *Context) String(option string) string {
	value := c.options[option]
	if c.pass == nil || c.Func == nil {
		return value
	}
	for _, o := range c.pass.Options {
		if o.Name == option && value != o.initial() && c.Func.Attrs.Fn.Has(DefaultOptionsAttr) {
			return o.initial()
		}
	}
	return value
}

// Bool returns the value of a BoolOption.
func (c *Context) Bool(option string) bool { return c.String(option) == "true" }

// Int returns the value of an IntOption.
func (c *Context) Int(option string) int {
	n, _ := strconv.Atoi(c.String(option)) // checked when the pipeline was built
	return n
}

// Unchanged says that the running pass changed nothing, so every cached analysis stays.
func (c *Context) Unchanged() { c.unchanged = true }

// IsUnchanged tells an [Observer] whether the pass has called Unchanged.
func (c *Context) IsUnchanged() bool { return c.unchanged }

// Count adds to one of the running pass's statistics.
func (c *Context) Count(statistic string, n int) {
	if c.counts != nil && n != 0 {
		c.counts[statistic] += n
	}
}
