// Package gfx1200 is the subtarget for RDNA 4.
package gfx1200

import (
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/targets/gcn"
)

// Subtarget returns the chips with the fx module that compiles for them.
func Subtarget() pipeline.Subtarget {
	return gcn.Subtarget("gfx1200", "gfx1200", "gfx1201")
}
