// Package uniformity marks the values that the scalar unit can compute.
//
// A value may be uniform within a loop that lanes leave at different times. Its scalar register goes on changing
// after a lane has left; so it is copied to a vector register inside the loop, and read from there outside.
package uniformity

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/ir/wave"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Module offers uniformity.
var Module = pipeline.Bundle(&pipeline.Pass{
	Name:      "uniformity",
	Doc:       "mark the values that all lanes share, and keep a copy for each lane of those read after a divergent loop",
	Needs:     mir.Structured | mir.Legal,
	Gives:     mir.UniformityMarked,
	Preserves: analysis.Graphs,
	Func: func(c *pipeline.Context, f *ir.Func) error {
		a := pipeline.Scratch[analyser](c)
		a.f, a.graph, a.wave = f, analysis.CFG.Of(c), pipeline.Scratch[wave.Marker](c)
		if err := a.wave.Mark(f, a.graph); err != nil {
			return err
		}
		if a.graph.NumLoops() > 0 {
			a.copyOutOfLoops()
		}
		return nil
	},
})

type analyser struct {
	f            *ir.Func
	graph        *cfg.Graph[ir.Block]
	wave         *wave.Marker
	copies, list []ir.Value
}

// copyOutOfLoops reroutes the uses that a scalar register cannot serve. A lane mask is such
// a register even when divergent, since each iteration rewrites the bits of all lanes.
func (a *analyser) copyOutOfLoops() {
	f := a.f
	a.copies = table.Sized(a.copies, f.NumValues())
	for _, b := range f.Layout {
		a.reroute(b)
	}
	for _, b := range f.Layout {
		if a.graph.LoopOf(b) != cfg.NoLoop {
			a.placeCopies(b)
		}
	}
}

func (a *analyser) reroute(b ir.Block) {
	f := a.f
	for at := 0; at < len(f.Insts(b)); at++ {
		v := f.Insts(b)[at]
		for i, arg := range f.Args(v) {
			where, def := b, f.Inst(arg)
			if f.Op(v) == ir.Phi {
				where = f.Targets(v)[i]
			}
			if def.Block == 0 || def.Block == where || !a.wave.LeftApart(def.Block, where) || !def.IsUniform() && def.Type != ir.I1 {
				continue
			}
			kept := a.copyOf(arg)
			if f.Type(arg) == ir.I1 {
				kept = (&ir.Builder{Func: f}).Cmp(ir.IntNE, kept, f.ConstInt(ir.I32, 0))
				if f.Op(v) == ir.Phi {
					f.Insert(where, len(f.Insts(where))-1, kept)
				} else {
					f.Insert(b, at, kept)
					at++
				}
			}
			f.SetArg(v, i, kept)
		}
	}
}

func (a *analyser) copyOf(v ir.Value) ir.Value {
	if f := a.f; a.copies[v] == 0 && f.Type(v) == ir.I1 {
		a.copies[v] = f.New(ir.ZExt, ir.I32, v)
	} else if a.copies[v] == 0 {
		a.copies[v] = f.New(ir.LaneCopy, f.Type(v), v)
	}
	return a.copies[v]
}

// placeCopies puts the copies of a block's values at its end, where they hold a register for the least time.
func (a *analyser) placeCopies(b ir.Block) {
	a.list = a.list[:0]
	for _, v := range a.f.Insts(b) {
		if int(v) < len(a.copies) && a.copies[v] != 0 {
			a.list = append(a.list, a.copies[v])
		}
	}
	a.f.Insert(b, len(a.f.Insts(b))-1, a.list...)
}
