// Package gfx700 is the subtarget for GCN 2.
package gfx700

import (
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/targets/gcn"
)

// Subtarget returns the chips with the fx module that compiles for them.
func Subtarget() pipeline.Subtarget {
	return gcn.Subtarget("gfx700", "gfx700", "gfx701", "gfx702", "gfx703", "gfx704", "gfx705")
}
