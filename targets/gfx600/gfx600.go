// Package gfx600 is the subtarget for GCN 1.
package gfx600

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/targets/gcn"
)

// Subtarget returns the chips with the fx module that compiles for them.
func Subtarget() pipeline.Subtarget {
	return gcn.Subtarget("gfx600",
		gcn.Chips(Model, isa.GenericChip, "gfx601", "gfx602"), gcn.Chips(gcn.FastDoubles(Model), "gfx600"))
}

// Model describes gfx601.
func Model() machine.Model {
	m := gcn.Model()
	m.Counters.Counts[isa.ExpCnt], m.Counters.ScalarLoadStalesVCCZ = machine.StoreData, true
	m.Caches.Acquire = machine.Bits{}.Each(isa.BufferWbinvl1, machine.Device, machine.System)
	m.Quirks.DSOffsetNeedsPositiveBase, m.Quirks.FractBug, m.Quirks.DivScaleFlagBug = true, true, true
	m.Hazards.Remove(gcn.WideStore(0).Name) // expcnt covers it
	m.Hazards.Set(machine.Hazard{
		Name:     "valu-sgpr-to-smem",
		Producer: machine.VectorToSGPR, Consumer: machine.ScalarMemory, Reach: 4, Linked: machine.ReadsScalarResult,
	}, machine.Hazard{
		Name:     "salu-to-buffer-descriptor",
		Producer: machine.Scalar, Consumer: machine.ScalarMemory, Reach: 4,
		Linked: func(p, c *mir.Inst) bool { return c.Has(isa.Buffer) && machine.ReadsScalarResult(p, c) },
	})
	return m
}
