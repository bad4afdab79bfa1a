// Package targets lists the built-in subtargets.
package targets

import (
	"slices"

	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/targets/gfx1010"
	"github.com/wavepipe/wavepipe/targets/gfx1030"
	"github.com/wavepipe/wavepipe/targets/gfx1100"
	"github.com/wavepipe/wavepipe/targets/gfx1200"
	"github.com/wavepipe/wavepipe/targets/gfx1250"
	"github.com/wavepipe/wavepipe/targets/gfx600"
	"github.com/wavepipe/wavepipe/targets/gfx700"
	"github.com/wavepipe/wavepipe/targets/gfx803"
	"github.com/wavepipe/wavepipe/targets/gfx900"
	"github.com/wavepipe/wavepipe/targets/gfx90a"
	"github.com/wavepipe/wavepipe/targets/gfx942"
	"github.com/wavepipe/wavepipe/targets/gfx950"
	"github.com/wavepipe/wavepipe/targets/r600"
)

var builtIn = [...]func() pipeline.Subtarget{
	gfx600.Subtarget,
	gfx700.Subtarget,
	gfx803.Subtarget,
	gfx900.Subtarget,
	gfx90a.Subtarget,
	gfx942.Subtarget,
	gfx950.Subtarget,
	gfx1010.Subtarget,
	gfx1030.Subtarget,
	gfx1100.Subtarget,
	gfx1200.Subtarget,
	gfx1250.Subtarget,
	r600.Subtarget,
}

// All returns the built-in subtargets: those of GCN, oldest first, and then R600.
func All() (all []pipeline.Subtarget) {
	for _, subtarget := range builtIn {
		all = append(all, subtarget())
	}
	return all
}

// For returns the subtarget that has a chip, or all if none has. It costs less than All.
func For(chip string) []pipeline.Subtarget {
	// New chips are the likeliest, and R600 the least.
	for _, subtarget := range slices.Backward(builtIn[:len(builtIn)-1]) {
		if s := subtarget(); slices.Contains(s.Chips, chip) {
			return []pipeline.Subtarget{s}
		}
	}
	return All()
}
