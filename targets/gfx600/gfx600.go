// Package gfx600 is the subtarget for GCN 1.
package gfx600

import (
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/targets/gcn"
)

// Subtarget returns the chips with the fx module that compiles for them.
func Subtarget() pipeline.Subtarget {
	return gcn.Subtarget("gfx600", "generic", "gfx600", "gfx601", "gfx602")
}
