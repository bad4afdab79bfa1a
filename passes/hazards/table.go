package hazards

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

func has(f isa.Feature) func(*isa.Target) bool { return func(t *isa.Target) bool { return t.Has(f) } }

// needsWaitStates holds for the chips that leave all pipeline distances to the compiler.
func needsWaitStates(t *isa.Target) bool { return !t.Has(isa.NoDataDepHazard) }

func always(_, _ *mir.Inst) bool { return true }

// DefaultRules returns the hazards of all chips.
func DefaultRules() Rules {
	return slices.Concat(waitStateRules(), forwardingRules(), matrixRules(), vectorRules())
}

func waitStateRules() Rules {
	return Rules{{
		Name: "valu-sgpr-to-smem", When: has(isa.SMEMReadHazard),
		Producer: VectorToSGPR, Consumer: ScalarMemory, Reach: 4, Linked: readsScalarResult,
	}, {
		Name: "salu-to-buffer-descriptor", When: has(isa.SMEMReadHazard),
		Producer: Scalar, Consumer: ScalarMemory, Reach: 4,
		Linked: func(p, c *mir.Inst) bool { return c.Has(isa.Buffer) && readsScalarResult(p, c) },
	}, {
		Name: "valu-sgpr-to-vmem", When: has(isa.VMEMReadHazard),
		Producer: VectorToSGPR, Consumer: VectorMemory, Reach: 5,
		Linked: func(p, c *mir.Inst) bool {
			return readsScalarResult(p, c) || p.WritesExec() || kindsOf(c)&ReadsM0 != 0 && writes(p, mir.Phys(isa.M0, 1)) ||
				c.Has(isa.Flat|isa.Scratch) && writes(p, mir.Phys(isa.FlatScratch, 2))
		},
	}, {
		Name: "valu-sgpr-to-lane-select", When: needsWaitStates,
		Producer: VectorToSGPR, Consumer: LaneAccess, Reach: 4,
		Linked: func(p, c *mir.Inst) bool { return c.Op != isa.VReadfirstlaneB32 && writes(p, c.Args[2]) },
	}, {
		Name: "valu-vcc-to-div-fmas", When: needsWaitStates,
		Producer: VectorToSGPR, Consumer: ReadsFlag, Reach: 4,
		Linked: func(p, c *mir.Inst) bool { return c.Has(isa.ReadsVCC) && writes(p, mir.Phys(isa.VCC, 2)) },
	}, {
		Name: "valu-mask-to-zero-flag", When: needsWaitStates,
		Producer: VectorToSGPR, Consumer: ReadsFlag, Reach: 5,
		Linked: func(p, c *mir.Inst) bool {
			return touches(c.Sources(), mir.Phys(isa.VCCZ, 1)) && writes(p, mir.Phys(isa.VCC, 2)) ||
				touches(c.Sources(), mir.Phys(isa.ExecZ, 1)) && writes(p, mir.Phys(isa.Exec, 2))
		},
	}, {
		Name: "valu-vgpr-to-dpp", When: has(isa.DPPBroadcasts),
		Producer: Vector, Consumer: DPP, Reach: 2, Linked: touchesVectorResult,
	}, {
		Name: "valu-exec-to-dpp", When: has(isa.DPPBroadcasts),
		Producer: VectorToExec, Consumer: DPP, Reach: 5, Linked: always,
	}, {
		Name: "wide-store-data-overwritten", When: func(t *isa.Target) bool { return needsWaitStates(t) && !t.Has(isa.StoreHoldsData) },
		Producer: WideStore, Consumer: Vector, Reach: 2,
		Distance: func(t *isa.Target, p, c *mir.Inst) int {
			if !writes(c, dataOf(p)) {
				return 0
			}
			states := 1
			if t.Has(isa.ForwardingHazards) {
				states = 2
			}
			if soffset := p.Info().Index(isa.FieldSOffset); soffset >= 0 && p.Args[soffset].IsReg() {
				states-- // reading it takes one
			}
			return states
		},
	}, {
		Name: "setreg-to-getreg", When: needsWaitStates,
		Producer: SetReg, Consumer: GetReg, Reach: 2, Linked: sameHardwareRegister,
	}, {
		Name: "setreg-to-setreg", When: needsWaitStates,
		Producer: SetReg, Consumer: SetReg, Reach: 2,
		Distance: func(t *isa.Target, p, c *mir.Inst) int {
			switch {
			case !sameHardwareRegister(p, c):
				return 0
			case t.Has(isa.VMEMReadHazard):
				return 2
			}
			return 1
		},
	}, {
		Name: "salu-m0-to-use", When: has(isa.VMEMReadHazard),
		Producer: Scalar, Consumer: ReadsM0, Reach: 1,
		Linked: func(p, _ *mir.Inst) bool { return writes(p, mir.Phys(isa.M0, 1)) },
	}, {
		Name: "float-atomic-to-denorm-mode", When: has(isa.FloatAtomicDenormHazard),
		Producer: FloatAtomic, Consumer: Scalar, Reach: 3,
		Linked: func(_, c *mir.Inst) bool { return c.Op == isa.SDenormMode },
	}, {
		Name: "set-mode-to-vgpr-msb", When: has(isa.SetRegClobbersMSB),
		Producer: SetReg, Consumer: Scalar, Reach: 1,
		Linked: func(p, c *mir.Inst) bool { return c.Op == isa.SSetVgprMsb && fieldOf(p).ID == isa.HwregMode },
	}}
}

func sameHardwareRegister(p, c *mir.Inst) bool { return fieldOf(p).ID == fieldOf(c).ID }

func forwardingRules() Rules {
	return Rules{{
		Name: "dot-result", When: has(isa.UnifiedVGPRFile),
		Producer: DotProduct, Consumer: Vector | VectorMemory | LocalMemory, Reach: 3,
		Linked: func(p, c *mir.Inst) bool {
			if p.Op == c.Op { // the sum is forwarded
				return feeds(p, c.Sources()[:2], false)
			}
			return touchesVectorResult(p, c)
		},
	}, {
		Name: "trans-result", When: has(isa.ForwardingHazards),
		Producer: Transcendental, Consumer: Vector | LoadToLDS, Reach: 1,
		Linked: func(p, c *mir.Inst) bool { return !c.Has(isa.Trans) && readsVectorResult(p, c) },
	}, {
		Name: "partial-result", When: has(isa.ForwardingHazards),
		Producer: Vector, Consumer: Vector | LoadToLDS, Reach: 1,
		Linked: func(p, c *mir.Inst) bool { return writesPart(p) && touchesVectorResult(p, c) },
	}, {
		Name: "valu-sgpr-to-valu", When: has(isa.ForwardingHazards),
		Producer: VectorToSGPR, Consumer: Vector, Reach: 2,
		Linked: func(p, c *mir.Inst) bool {
			return readsScalarResult(p, c) || c.Has(isa.ReadsVCC) && writes(p, mir.Phys(isa.VCC, 2))
		},
	}, {
		Name: "valu-vgpr-to-readlane", When: has(isa.ForwardingHazards),
		Producer: Vector, Consumer: LaneAccess, Reach: 1,
		Linked: func(p, c *mir.Inst) bool { return c.Op != isa.VWritelaneB32 && readsVectorResult(p, c) },
	}, {
		Name: "valu-exec-to-lane-access", When: has(isa.ForwardingHazards),
		Producer: VectorToExec, Consumer: LaneAccess, Reach: 4, Linked: always,
	}, {
		Name: "valu-vgpr-to-permlane-swap", When: has(isa.ForwardingHazards),
		Producer: Vector, Consumer: Permlane, Reach: 2, Linked: touchesVectorResult,
	}, {
		Name: "cmpx-to-permlane-swap", When: has(isa.ForwardingHazards),
		Producer: VectorToExec, Consumer: Permlane, Reach: 4, Linked: always,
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

func vectorRules() Rules {
	return Rules{{
		Name: "trans-use", When: has(isa.TransUseHazard),
		Producer: Transcendental, Consumer: Vector, Fix: WaitForVector, Reach: 6, Linked: readsVectorResult,
	}, {
		Name: "cmpx-to-permlane", When: has(isa.CmpxPermlaneHazard),
		Producer: VectorToExec, Consumer: Permlane, Fix: VectorMove, Reach: 1, Linked: always,
	}, {
		Name: "trans-coexecution", When: has(isa.CoexecutionHazards),
		Producer: Transcendental, Consumer: Vector, Fix: VectorNops, Reach: 1,
		Linked: func(p, c *mir.Inst) bool {
			return !c.Has(isa.Trans) && (readsVectorResult(p, c) || feeds(p, c.Sources(), true) || feeds(c, p.Sources(), false) || feeds(c, p.Sources(), true))
		},
	}}
}
