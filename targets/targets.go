// Package targets lists the built-in subtargets.
package targets

import (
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

// All returns the built-in subtargets: those of GCN, oldest first, and then R600.
func All() []pipeline.Subtarget {
	return []pipeline.Subtarget{
		gfx600.Subtarget(),
		gfx700.Subtarget(),
		gfx803.Subtarget(),
		gfx900.Subtarget(),
		gfx90a.Subtarget(),
		gfx942.Subtarget(),
		gfx950.Subtarget(),
		gfx1010.Subtarget(),
		gfx1030.Subtarget(),
		gfx1100.Subtarget(),
		gfx1200.Subtarget(),
		gfx1250.Subtarget(),
		r600.Subtarget(),
	}
}
