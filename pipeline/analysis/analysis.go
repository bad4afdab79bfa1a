// Package analysis has the facts about a function that many passes ask for.
package analysis

import (
	"iter"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/alias"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/ir/known"
	"github.com/wavepipe/wavepipe/ir/wave"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/depend"
	"github.com/wavepipe/wavepipe/pipeline"
)

// CFG is an IR function's order, dominators and loops.
var CFG = &pipeline.Analysis[cfg.Graph[ir.Block]]{
	Name: "cfg",
	Compute: func(c *pipeline.Context, g *cfg.Graph[ir.Block]) {
		g.Build(c.Func.NumBlocks(), c.Func.Layout[0], c.Func.Succs)
	},
}

// Alias says which accesses of an IR function may touch the same memory.
var Alias = &pipeline.Analysis[alias.Analysis]{
	Name:    "alias",
	Compute: func(c *pipeline.Context, a *alias.Analysis) { a.Reset(c.Func, CFG.Of(c)) },
}

// KnownBits is what is certain of the bits of an IR function's integers, where they are not poison.
var KnownBits = &pipeline.Analysis[known.Table]{
	Name: "known-bits",
	Compute: func(c *pipeline.Context, t *known.Table) {
		t.Reset(c.Func)
		for _, b := range CFG.Of(c).RPO {
			for _, v := range c.Func.Insts(b) {
				t.Trust(v)
			}
		}
	},
}

// Uniformity says, by value, whether all the lanes that compute it together get the same. It serves IR at any stage.
var Uniformity = &pipeline.Analysis[[]bool]{
	Name:    "uniformity",
	Compute: func(c *pipeline.Context, uniform *[]bool) { *uniform = wave.Uniform(c.Func) },
}

// LaneCFG is the order, dominators and loops of a machine function's lane graph.
var LaneCFG = &pipeline.Analysis[cfg.Graph[mir.BlockID]]{
	Name: "lane-cfg",
	Compute: func(c *pipeline.Context, g *cfg.Graph[mir.BlockID]) {
		f := c.Machine
		g.Build(len(f.Blocks), f.Layout[0].ID, func(b mir.BlockID) []mir.BlockID { return f.Blocks[b].Succs })
	},
}

// WaveCFG is the order, dominators and loops of a machine function's wave graph.
var WaveCFG = &pipeline.Analysis[cfg.Graph[mir.BlockID]]{
	Name: "wave-cfg",
	Compute: func(c *pipeline.Context, g *cfg.Graph[mir.BlockID]) {
		g.Build(len(c.Machine.Blocks), c.Machine.Layout[0].ID, c.Machine.WaveSuccs)
	},
}

// Liveness is the virtual registers live at the edges of each block.
var Liveness = &pipeline.Analysis[mir.Liveness]{
	Name:    "liveness",
	Compute: func(c *pipeline.Context, l *mir.Liveness) { l.Compute(c.Machine) },
}

// Pressure is, by block, the most dwords of virtual registers that are live at once in each bank.
var Pressure = &pipeline.Analysis[[]mir.Pressure]{
	Name: "pressure",
	Compute: func(c *pipeline.Context, peaks *[]mir.Pressure) {
		f, live := c.Machine, pipeline.Scratch[mir.Tracker](c)
		*peaks = table.Sized(*peaks, len(f.Blocks))
		live.Reset(f)
		for _, b := range slices.Backward(f.Layout) {
			live.Enter(Liveness.Of(c), b.ID)
			peak := live.Now
			for _, in := range slices.Backward(b.Insts) {
				live.Retreat(in)
				peak.Raise(&live.Now)
			}
			(*peaks)[b.ID] = peak
		}
	},
}

// LiveAfter yields each instruction, last first, with the dwords of virtual registers that are live after it.
func LiveAfter(c *pipeline.Context) iter.Seq2[*mir.Inst, mir.Pressure] {
	return func(yield func(*mir.Inst, mir.Pressure) bool) {
		var live mir.Tracker
		live.Reset(c.Machine)
		for _, b := range slices.Backward(c.Machine.Layout) {
			live.Enter(Liveness.Of(c), b.ID)
			for _, in := range slices.Backward(b.Insts) {
				if !yield(in, live.Now) {
					return
				}
				live.Retreat(in)
			}
		}
	}
}

// Dependences yields each region of a block, which the caller may reorder in place, with the graph that
// the schedulers would use for it. The graph is valid until the next.
func Dependences(
	c *pipeline.Context, b *mir.Block, latency func(*mir.Inst) int32,
) iter.Seq2[[]*mir.Inst, *depend.Graph] {
	return func(yield func([]*mir.Inst, *depend.Graph) bool) {
		g := pipeline.Scratch[depend.Graph](c)
		for region, rest := range depend.Regions(b) {
			g.Start(c.Machine, latency)
			if g.Build(region, rest, depend.Glued); !yield(region, g) {
				return
			}
		}
	}
}

// Graphs is what a pass preserves when it leaves all blocks and edges as they were.
var Graphs = []pipeline.AnalysisKey{CFG, LaneCFG, WaveCFG}
