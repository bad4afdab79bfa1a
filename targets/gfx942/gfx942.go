// Package gfx942 is the subtarget for CDNA 3.
package gfx942

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/targets/cdna"
	"github.com/wavepipe/wavepipe/targets/gcn"
	"github.com/wavepipe/wavepipe/targets/gfx900"
)

// Subtarget returns the chips with the fx module that compiles for them.
func Subtarget() pipeline.Subtarget {
	return gcn.Subtarget("gfx942", gcn.Chips(Model, "gfx942"))
}

// Model describes gfx942.
func Model() machine.Model {
	m, unit := gfx900.Model(), cdna.First
	unit.HalfPasses, unit.ToAccumulator = true, 1
	cdna.Unify(&m)
	cdna.AddMatrixUnit(&m, unit)
	m.Caches = caches()
	m.Hazards.Set(unforwarded()...)
	q := &m.Quirks
	q.RemoteAgentAtomics, q.AtomicAddKeepsDenormals = true, true
	q.ShortFP8ConversionBug, q.IndexedWriteNeedsNop = true, true
	return m
}

func caches() machine.Caches {
	const system = isa.SC0 | isa.SC1
	scopes := machine.Bits{
		machine.OneCache: isa.SC0, machine.SpreadGroup: isa.SC0, machine.Device: isa.SC1, machine.System: system,
	}
	return machine.Caches{
		Load: scopes, Store: scopes, Update: machine.Bits{machine.System: system},
		Release:  scopes.Each(isa.BufferWbl2, machine.Device, machine.System),
		Acquire:  scopes.Each(isa.BufferInv, machine.SpreadGroup, machine.Device, machine.System),
		Volatile: machine.Policy{Load: system, Store: system}, NonTemporal: machine.Policy{Load: isa.NT, Store: isa.NT},
	}
}

// unforwarded lists the vector results that need wait states before their use.
func unforwarded() []machine.Hazard {
	return []machine.Hazard{gcn.WideStore(2), {
		Name:     "trans-result",
		Producer: machine.Transcendental, Consumer: machine.Vector | machine.LoadToLDS, Reach: 1,
		Linked: func(p, c *mir.Inst) bool { return !c.Has(isa.Trans) && machine.ReadsVectorResult(p, c) },
	}, {
		Name:     "partial-result",
		Producer: machine.Vector, Consumer: machine.Vector | machine.LoadToLDS, Reach: 1,
		Linked: func(p, c *mir.Inst) bool { return writesPart(p) && machine.TouchesVectorResult(p, c) },
	}, {
		Name:     "valu-sgpr-to-valu",
		Producer: machine.VectorToSGPR, Consumer: machine.Vector, Reach: 2,
		Linked: func(p, c *mir.Inst) bool {
			return machine.ReadsScalarResult(p, c) || c.Has(isa.ReadsVCC) && machine.Writes(p, mir.Phys(isa.VCC, 2))
		},
	}, {
		Name:     "valu-vgpr-to-readlane",
		Producer: machine.Vector, Consumer: machine.LaneAccess, Reach: 1,
		Linked: func(p, c *mir.Inst) bool { return c.Op != isa.VWritelaneB32 && machine.ReadsVectorResult(p, c) },
	}, {
		Name:     "valu-exec-to-lane-access",
		Producer: machine.VectorToExec, Consumer: machine.LaneAccess, Reach: 4,
	}, {
		Name:     "valu-vgpr-to-permlane-swap",
		Producer: machine.Vector, Consumer: machine.Permlane, Reach: 2, Linked: machine.TouchesVectorResult,
	}, {
		Name:     "cmpx-to-permlane-swap",
		Producer: machine.VectorToExec, Consumer: machine.Permlane, Reach: 4,
	}}
}

// writesPart reports whether a vector instruction shifts its result into place. LLVM takes a packed
// operation's first op_sel_hi bit to say so too; as nobody knows which the chip needs, both are padded.
func writesPart(in *mir.Inst) bool {
	switch {
	case in.Enc == isa.SDWA:
		return !in.Has(isa.Compare) && in.Ctrl.SDWA().Dst != isa.Dword
	case in.Has(isa.Packed | isa.Mix):
		return in.Args[1].Mods&isa.OpSelHi != 0 || in.Has(isa.TiedDst)
	}
	return in.NumDefs > 0 && in.Args[0].Mods&isa.Hi != 0 || in.Has(isa.SelectsDstByte)
}
