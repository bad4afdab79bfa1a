// Package gfx1200 is the subtarget for RDNA 4.
package gfx1200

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
	return gcn.Subtarget("gfx1200", gcn.Chips(Model, "gfx1200", "gfx1201", "gfx12-generic"))
}

// Model describes gfx1200.
func Model() machine.Model {
	m := rdna.Model()
	rdna.AddWMMA(&m)
	m.Timing.MatrixPasses = func(in *mir.Inst) int { return min(max(int(in.Info().Operands[1].Size), 2), 4) }
	counts := &m.Counters.Counts
	counts[isa.LoadCnt] = machine.VectorLoad | machine.EitherSpace | machine.Invalidate
	counts[isa.SampleCnt], counts[isa.BVHCnt] = machine.Sample, machine.RayTrace
	counts[isa.DSCnt], counts[isa.KMCnt] = machine.LocalAccess|machine.EitherSpace, machine.ScalarLoad|machine.Message
	m.Counters.LoadsWriteInOrder = false
	scopes := machine.Bits{
		machine.SpreadGroup: isa.ScopeSE, machine.Device: isa.ScopeDevice, machine.System: isa.ScopeSystem,
	}
	m.Caches = machine.Caches{
		Load: scopes, Store: scopes, Update: scopes,
		Release:     scopes.Each(isa.GlobalWb, machine.System),
		Acquire:     scopes.Each(isa.GlobalInv, machine.SpreadGroup, machine.Device, machine.System),
		Volatile:    machine.Policy{Load: isa.ScopeSystem, Store: isa.ScopeSystem},
		NonTemporal: machine.Policy{Load: isa.THNT, Store: isa.THNT}, HintsApart: true,

		BeforeSystemStore: []isa.Counter{isa.LoadCnt, isa.KMCnt, isa.StoreCnt}, GroupReleaseWaits: true,
	}
	m.Hazards.SGPRRead = true
	q := &m.Quirks
	q.IEEEMode, q.RemoteAgentAtomics, q.WideCycleCounter, q.GetPCZeroExtends = false, true, true, true
	return m
}
