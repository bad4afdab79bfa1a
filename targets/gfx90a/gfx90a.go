// Package gfx90a is the subtarget for CDNA 2.
package gfx90a

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/targets/cdna"
	"github.com/wavepipe/wavepipe/targets/gcn"
	"github.com/wavepipe/wavepipe/targets/gfx900"
)

// Subtarget returns the chips with the fx module that compiles for them.
func Subtarget() pipeline.Subtarget {
	return gcn.Subtarget("gfx90a", gcn.Chips(Model, "gfx90a"))
}

// Model describes gfx90a.
func Model() machine.Model {
	m := gfx900.Model()
	cdna.Unify(&m)
	cdna.AddMatrixUnit(&m, cdna.First)
	m.Caches.Release[machine.System] = []machine.Step{{Op: isa.BufferWbl2}}
	m.Caches.Acquire[machine.System] = []machine.Step{{Op: isa.BufferInvl2}, {Op: isa.BufferWbinvl1Vol}}
	m.Quirks.Shift64HighRegBug = true
	m.Hazards.Set(machine.Hazard{
		Name:     "valu-across-f64-mfma-to-memory",
		Producer: machine.Vector, Across: machine.DoubleMFMA, Consumer: machine.VectorMemory | machine.LocalMemory,
		Reach: 2, Linked: machine.ReadsVectorResult,
	})
	return m
}
