// Package gfx1010 is the subtarget for RDNA 1.
package gfx1010

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/targets/gcn"
	"github.com/wavepipe/wavepipe/targets/gfx1030"
	"github.com/wavepipe/wavepipe/targets/rdna"
)

// Subtarget returns the chips with the fx module that compiles for them.
func Subtarget() pipeline.Subtarget {
	return gcn.Subtarget("gfx1010", gcn.Chips(Model, "gfx1010", "gfx1011", "gfx1012", "gfx1013", "gfx10-1-generic"))
}

// Model describes gfx1010.
func Model() machine.Model {
	m := gfx1030.Model()
	m.Quirks.BranchOffset3FBug, m.Quirks.MisalignedLDSBug = true, true
	m.Hazards.Replayed, m.Hazards.BeforeFarBranch = machine.ScalarMemory, isa.Depctr(waitFor(isa.VMVsrc)[0].Imm)
	m.Hazards.Set(rdna.CmpxToPermlane,
		acrossBranch("lds-across-branch-to-vmem", machine.LocalMemory, machine.VectorMemory),
		acrossBranch("vmem-across-branch-to-lds", machine.VectorMemory, machine.LocalMemory))
	m.Hazards.Set(overwrites()...)
	return m
}

var exec, null = mir.Phys(isa.Exec, 2), mir.Phys(isa.Null, 1)

// overwrites lists the ways in which one unit can write a scalar register before another has read it.
func overwrites() []machine.Hazard {
	return []machine.Hazard{{
		Name:     "vmem-sgpr-overwritten",
		Producer: machine.VectorMemory | machine.LocalMemory, Consumer: machine.Scalar | machine.ScalarMemory,
		Linked: func(p, c *mir.Inst) bool {
			return machine.Feeds(c, p.Sources(), true) || machine.Writes(c, exec) ||
				machine.KindsOf(p)&(machine.ReadsM0|machine.LocalMemory) != 0 && machine.Writes(c, mir.Phys(isa.M0, 1))
		},
		Until: func(in *mir.Inst) bool {
			return in.Has(isa.VALU) || in.Op == isa.SWaitcnt && in.Args[0].Imm == 0 || waitsFor(in, isa.VMVsrc)
		},
		Cure: machine.Insert, Op: isa.SWaitcntDepctr, Args: waitFor(isa.VMVsrc),
	}, {
		Name:     "smem-sgpr-overwritten",
		Producer: machine.ScalarMemory, Consumer: machine.VectorToSGPR,
		Linked: func(p, c *mir.Inst) bool { return machine.Feeds(c, p.Sources(), true) },
		Until:  passesScalarLoads,
		Cure:   machine.Insert, Op: isa.SMovB32, Args: []mir.Operand{null, mir.Imm(0)},
	}, {
		Name:     "exec-overwritten",
		Producer: machine.Scalar | machine.VectorMemory | machine.LocalMemory, Consumer: machine.VectorToExec,
		Opens: func(p *mir.Inst) bool { return p.Has(isa.ReadsExec) || machine.Touches(p.Sources(), exec) },
		Until: func(in *mir.Inst) bool {
			isScalar := func(o mir.Operand) bool { return o.Kind == mir.SGPR && !o.Is(isa.Null) }
			writesScalar := in.Has(isa.WritesExec) || slices.ContainsFunc(in.Defs(), isScalar)
			return writesScalar && machine.KindsOf(in)&(machine.Vector|machine.LaneAccess) == machine.Vector ||
				waitsFor(in, isa.SaSdst)
		},
		Cure: machine.Insert, Op: isa.SWaitcntDepctr, Args: waitFor(isa.SaSdst),
	}}
}

func waitFor(field isa.DepctrField) []mir.Operand { // these chips lack hold_cnt
	return []mir.Operand{mir.Imm(uint32(isa.DepctrNoWait.With(field, 0).With(isa.HoldCnt, 0)))}
}

func waitsFor(in *mir.Inst, field isa.DepctrField) bool {
	return in.Op == isa.SWaitcntDepctr && isa.Depctr(in.Args[0].Imm).Get(field) == 0
}

// passesScalarLoads reports whether earlier scalar loads have read their registers once an instruction has run.
func passesScalarLoads(in *mir.Inst) bool {
	const lgkmcnt = 63 << 8
	switch in.Op {
	case isa.SWaitcnt:
		return in.Args[0].Imm&lgkmcnt == 0
	case isa.SWaitcntVscnt, isa.SWaitcntVmcnt, isa.SWaitcntExpcnt, isa.SWaitcntLgkmcnt:
		return false
	}
	return in.Has(isa.SALU) && in.Info().Format != isa.FormatSOPP
}

// After a branch, an access to LDS can overtake one to vector memory, and the other way round.
func acrossBranch(name string, first, second machine.Kinds) machine.Hazard {
	accesses := func(in *mir.Inst) bool { return in.Has(isa.LDS|isa.VMEM) && !in.Has(isa.Flat) }
	return machine.Hazard{
		Name:     name,
		Producer: first, Opens: accesses, Across: machine.Branch, Consumer: second,
		Linked: func(_, c *mir.Inst) bool { return accesses(c) },
		Until: func(in *mir.Inst) bool {
			return accesses(in) || in.Op == isa.SWaitcntVscnt && in.Args[0].Is(isa.Null) && in.Args[1].Imm == 0
		},
		Cure: machine.Insert, Op: isa.SWaitcntVscnt, Args: []mir.Operand{null, mir.Imm(0)},
	}
}
