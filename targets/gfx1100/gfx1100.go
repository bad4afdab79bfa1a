// Package gfx1100 is the subtarget for RDNA 3 and 3.5.
package gfx1100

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
	return gcn.Subtarget("gfx1100",
		gcn.Chips(Model, "gfx1100", "gfx1102", "gfx11-generic"),
		gcn.Chips(gfx1101, "gfx1101", "gfx1103"),
		gcn.Chips(gfx1150, "gfx1150", "gfx1151", "gfx1152", "gfx1153"))
}

// Model describes gfx1100, which has every fault of its family.
func Model() machine.Model {
	m := gfx1101()
	m.Quirks.UserSGPRInit16Bug = true
	return m
}

func gfx1101() machine.Model {
	m := gfx1150()
	m.Quirks.MadOverlapBug, m.Quirks.TrapIgnoredBug = true, true
	m.Hazards.Set(machine.Hazard{
		Name:     "trans-use",
		Producer: machine.Transcendental, Consumer: machine.Vector, Cure: machine.WaitForVector, Reach: 6,
		Linked: machine.ReadsVectorResult,
	})
	return m
}

func gfx1150() machine.Model {
	m := rdna.Model()
	rdna.AddWMMA(&m)
	m.Timing.MatrixPasses = func(in *mir.Inst) int {
		if in.Op == isa.VWmmaI3216x16x16Iu4 {
			return 4
		}
		return 8
	}
	// Here dlc keeps data out of the last cache, and glc alone passes L1.
	m.Caches.Load[machine.Device], m.Caches.Load[machine.System], m.Caches.Volatile.Store = isa.GLC, isa.GLC, isa.DLC
	m.Caches.NonTemporal.Load |= isa.DLC
	m.Caches.NonTemporal.Store |= isa.DLC
	m.Quirks.ScratchSwizzleBug = true
	m.Hazards.PartialForwarding, m.Hazards.MaskWrite, m.Hazards.PairMisreads = true, true, sourcesOfOneParity
	return m
}

// A pair whose first, or second, sources are VGPRs of one parity can miss a fresh result.
func sourcesOfOneParity(_ *isa.Target, x, y *isa.Inst) bool {
	a, b := isa.PairPorts(x), isa.PairPorts(y)
	alike := func(n int) bool { return a[n] != 0 && b[n] != 0 && (a[n]^b[n])&1 == 0 }
	return alike(0) || alike(1)
}
