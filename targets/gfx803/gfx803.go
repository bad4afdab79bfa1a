// Package gfx803 is the subtarget for GCN 3 and 4.
package gfx803

import (
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/targets/gcn"
)

// Subtarget returns the chips with the fx module that compiles for them.
func Subtarget() pipeline.Subtarget {
	return gcn.Subtarget("gfx803", "gfx801", "gfx802", "gfx803", "gfx805", "gfx810")
}
