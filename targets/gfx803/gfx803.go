// Package gfx803 is the subtarget for GCN 3 and 4.
package gfx803

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/targets/gcn"
)

// Subtarget returns the chips with the fx module that compiles for them.
func Subtarget() pipeline.Subtarget {
	return gcn.Subtarget("gfx803", gcn.Chips(Model, "gfx801", "gfx802", "gfx803", "gfx805", "gfx810"))
}

// Model describes gfx803.
func Model() machine.Model {
	m, m0 := gcn.Model(), mir.Phys(isa.M0, 1)
	m.Hazards.Set([]machine.Hazard{gcn.SetRegTwice(2), {
		Name:     "valu-sgpr-to-vmem",
		Producer: machine.VectorToSGPR, Consumer: machine.VectorMemory, Reach: 5,
		Linked: func(p, c *mir.Inst) bool {
			return machine.ReadsScalarResult(p, c) || p.WritesExec() ||
				machine.KindsOf(c)&machine.ReadsM0 != 0 && machine.Writes(p, m0) ||
				c.Has(isa.Flat|isa.Scratch) && machine.Writes(p, mir.Phys(isa.FlatScratch, 2))
		},
	}, {
		Name:     "salu-m0-to-use",
		Producer: machine.Scalar, Consumer: machine.ReadsM0, Reach: 1,
		Linked: func(p, _ *mir.Inst) bool { return machine.Writes(p, m0) },
	}, {
		Name:     "valu-vgpr-to-dpp",
		Producer: machine.Vector, Consumer: machine.DPP, Reach: 2, Linked: machine.TouchesVectorResult,
	}, {
		Name:     "valu-exec-to-dpp",
		Producer: machine.VectorToExec, Consumer: machine.DPP, Reach: 5,
	}}...)
	return m
}
