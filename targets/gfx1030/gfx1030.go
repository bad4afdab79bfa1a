// Package gfx1030 is the subtarget for RDNA 2.
package gfx1030

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/targets/gcn"
	"github.com/wavepipe/wavepipe/targets/rdna"
)

// Subtarget returns the chips with the fx module that compiles for them.
func Subtarget() pipeline.Subtarget {
	return gcn.Subtarget("gfx1030",
		gcn.Chips(Model, "gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036",
			"gfx10-3-generic"))
}

// Model describes gfx1030.
func Model() machine.Model {
	m := rdna.Model()
	m.Quirks.NegativeUnalignedScratchBug, m.Quirks.FlatScratchBySetreg = true, true
	m.Hazards.Set(machine.Hazard{
		Name:     "float-atomic-to-denorm-mode",
		Producer: machine.FloatAtomic, Consumer: machine.Scalar, Reach: 3,
		Linked: func(_, c *mir.Inst) bool { return c.Op == isa.SDenormMode },
	})
	return m
}
