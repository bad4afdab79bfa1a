// Package analysis has the facts about a function that many passes ask for.
package analysis

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

// CFG is an IR function's order, dominators and loops.
var CFG = &pipeline.Analysis[cfg.Graph[ir.Block]]{
	Name: "cfg",
	Compute: func(c *pipeline.Context, g *cfg.Graph[ir.Block]) {
		g.Build(c.Func.NumBlocks(), c.Func.Layout[0], c.Func.Succs)
	},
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

// Graphs is what a pass preserves when it leaves all blocks and edges as they were.
var Graphs = []pipeline.AnalysisKey{CFG, LaneCFG, WaveCFG}
