// Package structurize offers [wave.Structurize] as a pass.
package structurize

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/wave"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Module offers structurize.
var Module = pipeline.Bundle(&pipeline.Pass{
	Name:      "structurize",
	Doc:       "lower switches, make loops reducible with one preheader and latch, leave one return, and order the blocks",
	Gives:     mir.Structured,
	Preserves: []pipeline.AnalysisKey{analysis.CFG},
	Func: func(c *pipeline.Context, f *ir.Func) error {
		wave.Structurize(f, analysis.CFG.Of(c))
		return nil
	},
})
