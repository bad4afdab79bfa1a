// Package gfx700 is the subtarget for GCN 2.
package gfx700

import (
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/targets/gcn"
)

// Subtarget returns the chips with the fx module that compiles for them.
func Subtarget() pipeline.Subtarget {
	return gcn.Subtarget("gfx700",
		gcn.Chips(Model, "gfx700", "gfx702", "gfx703", "gfx704", "gfx705"), gcn.Chips(gcn.FastDoubles(Model), "gfx701"))
}

// Model describes gfx700.
func Model() machine.Model {
	m := gcn.Model()
	m.Counters.ScalarLoadStalesVCCZ = true
	return m
}
