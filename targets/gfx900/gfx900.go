// Package gfx900 is the subtarget for Vega and CDNA 1.
package gfx900

import (
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/targets/gcn"
)

// Subtarget returns the chips with the fx module that compiles for them.
func Subtarget() pipeline.Subtarget {
	return gcn.Subtarget("gfx900", "gfx900", "gfx902", "gfx904", "gfx906", "gfx908", "gfx909", "gfx90c")
}
