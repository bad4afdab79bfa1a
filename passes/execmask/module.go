// Package execmask turns the lanes' control flow into the wave's: phis into copies,
// divergent branches into changes of EXEC, and blocks into a line of code.
package execmask

import (
	"github.com/wavepipe/wavepipe/ir/wave"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Module offers eliminate-phis, exec-masks and layout-branches.
var Module = pipeline.Bundle(eliminatePhis, execMasks, layoutBranches)

// wavePath is the wave's way through a function whose branches are still the lanes'.
var wavePath = &pipeline.Analysis[wave.Path[mir.BlockID]]{
	Name: "wave-path",
	Compute: func(c *pipeline.Context, w *wave.Path[mir.BlockID]) {
		f := c.Machine
		order := make([]mir.BlockID, len(f.Layout))
		for i, b := range f.Layout {
			order[i] = b.ID
		}
		w.Reset(analysis.LaneCFG.Of(c), order)
		for w.Sweep(func(b mir.BlockID) bool { return diverges(f.Blocks[b]) }) {
		}
	},
}

func diverges(b *mir.Block) bool { return b.Last().Op == mir.BranchDivergent }
