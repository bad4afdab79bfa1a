// Package ssa has what the IR optimisations share.
package ssa

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/alias"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/ir/known"
	"github.com/wavepipe/wavepipe/pipeline"
)

// Editor is the function that a pass works on, and the pass's context.
type Editor struct {
	edit.Editor
	Context *pipeline.Context
}

// Open starts this worker's editor on a function.
func Open(c *pipeline.Context, f *ir.Func) *Editor {
	e := pipeline.Scratch[Editor](c)
	e.Context = c
	e.Open(f)
	return e
}

// Aliases returns the alias analysis of the function as it is now.
func (e *Editor) Aliases() *alias.Analysis {
	a := pipeline.Scratch[alias.Analysis](e.Context)
	a.Reset(e.Func, &e.Graph)
	return a
}

// AlignAt returns the alignment of an address that lies some bytes from one with a known alignment.
func AlignAt(align uint64, bytes int64) uint64 {
	both := max(align, 1) | uint64(bytes)
	return both & -both
}

// IsFinal reports whether no linker can put another definition in the place of g's.
func IsFinal(g *ir.Global) bool {
	return !g.IsDeclaration() && !g.ExternallyInitialized && g.Linkage != ir.WeakAny && g.Linkage != ir.LinkOnce &&
		g.Linkage != ir.Common
}

// IsOptNone reports whether a function asks to be left as it is.
func IsOptNone(f *ir.Func) bool { return f.Attrs.Fn.Has(ir.AttrOptNone) }

// BitsOf returns what a few steps back from a value show of its bits.
func (e *Editor) BitsOf(v ir.Value) known.Bits {
	t := pipeline.Scratch[known.Table](e.Context)
	t.Reset(e.Func)
	var learn func(v ir.Value, depth int)
	learn = func(v ir.Value, depth int) {
		for i := 0; depth > 0 && e.Op(v) != ir.Phi && i < len(e.Args(v)); i++ {
			learn(e.Arg(v, i), depth-1)
		}
		if e.Inst(v).Block != 0 {
			t.Trust(v)
		}
	}
	learn(v, 4)
	return t.Of(v)
}
