// Package pipeline says what a pass is, and runs passes in the order a pipeline's text gives.
package pipeline

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
)

// Pass is all that a pipeline knows of a transformation. It is immutable and shared by all
// workers; whatever a run needs to keep goes in Scratch. Exactly one of Module, Func, Select,
// Machine, Batch and Emit is set.
type Pass struct {
	Name    string
	Doc     string // one line
	Options []Option

	// Needs must hold before the pass runs; it then establishes Gives and destroys Breaks.
	// It cannot run where any of Precedes holds. All are checked when a pipeline is built.
	Needs, Gives, Breaks, Precedes mir.Properties
	// Optional says that the code is still right without the pass, so bisection may skip it.
	Optional bool
	// CalleesFirst says that the pass calls Context.Callee, so that callees must be compiled before their callers.
	CalleesFirst bool
	// Preserves lists the analyses whose cached results stay true.
	Preserves []AnalysisKey
	// At names an extension point at which the pass joins any pipeline that does not place it by name.
	At string
	// Origin is the plugin that serves the pass, set by the loader. What such a pass returns is always verified.
	Origin string

	// Module runs alone, on the whole module. It may put another in the context's Module.
	Module func(*Context, *ir.Module) error
	// Func runs on each defined function, side by side. It may read the module and the
	// other functions' signatures and attributes, and changes only its own function.
	Func func(*Context, *ir.Func) error
	// Select fills an empty machine function from the IR. Later passes are machine passes.
	Select func(*Context, *ir.Func, *mir.Func) error
	// Machine runs on each machine function, side by side.
	Machine func(*Context, *mir.Func) error
	// Batch is a machine pass that pays for each call, and so takes several functions at once.
	Batch func(*Context, []*mir.Func) error
	// Emit ends a pipeline. It is called once, before any function reaches it.
	Emit func(*Context, *ir.Module) (Emitter, error)
}

// Emitter turns a module's machine functions into the output file.
type Emitter interface {
	// Func takes the function at an index of the module's Funcs. Calls come side by side,
	// and the function's storage is reused when the call returns.
	Func(c *Context, index int, f *mir.Func) error
	// Finish returns the file.
	Finish(c *Context) ([]byte, error)
}

// Option is a setting that a pipeline gives one use of a pass, as in schedule<strategy=latency>.
type Option struct {
	Name    string
	Doc     string
	Kind    OptionKind
	Default string   // "" stands for false, 0, or the first choice
	Choices []string // of a ChoiceOption
}

// OptionKind is the type of an option's value.
type OptionKind uint8

// A BoolOption is written as name or no-name, the others as name=value.
const (
	BoolOption OptionKind = iota
	IntOption
	ChoiceOption
	StringOption
)
