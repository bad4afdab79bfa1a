package hazards

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// Rule says how far a consumer must stand from a producer.
type Rule struct {
	Name string
	// When reports whether a target has the hazard.
	When               func(*isa.Target) bool
	Producer, Consumer Kinds
	// Across, if set, limits the rule to pairs with an instruction of those kinds between them.
	Across Kinds
	Fix    Fix
	// Reach is the largest distance that the rule ever asks for.
	Reach int
	// Linked reports whether two instructions of those kinds need to be Reach apart.
	// A rule whose distance varies has Distance in its place.
	Linked   func(producer, consumer *mir.Inst) bool
	Distance func(t *isa.Target, producer, consumer *mir.Inst) int
}

// Fix is the cure of a hazard, which also decides what its distance counts.
type Fix uint8

// The cures.
const (
	// ScalarNops counts wait states, and adds s_nop.
	ScalarNops Fix = iota
	// VectorNops counts vector instructions, and adds v_nop.
	VectorNops
	// VectorMove counts vector instructions other than v_nop, and adds a move of a register to itself.
	VectorMove
	// WaitForVector counts vector instructions, and waits until their results are written.
	// A second transcendental or any vector memory or LDS instruction ends the hazard.
	WaitForVector
)

// Rules is a table of hazards. Decorate it to try others.
type Rules []Rule

// Kinds is a set of the parts that an instruction can play in a hazard.
type Kinds uint32

// The kinds. An instruction has all that apply.
const (
	Scalar Kinds = 1 << iota
	Vector
	VectorToSGPR // writes an SGPR, VCC or EXEC
	VectorToExec
	Transcendental
	DotProduct
	MFMA
	WMMA
	DPP
	LaneAccess // v_readlane, v_readfirstlane or v_writelane
	Permlane
	ReadsFlag // reads VCC without naming it, or VCCZ or EXECZ as data
	ScalarMemory
	VectorMemory
	LocalMemory
	WideStore // of more than 64 bits
	SetReg
	GetReg
	ReadsM0
	Transfer // a call or a return
	DoubleMFMA
	AccumulatorMove // v_accvgpr_read or v_accvgpr_write
	FloatAtomic
	LoadToLDS
)

func kindsOf(in *mir.Inst) (k Kinds) {
	switch info := in.Info(); {
	case info.Is(isa.VALU):
		return vectorKinds(in, info)
	case info.Is(isa.SMEM):
		return ScalarMemory
	case info.Is(isa.LDS | isa.VMEM):
		if k = LocalMemory; info.Is(isa.VMEM) {
			k = VectorMemory
		}
		if info.Is(isa.ReadsM0) || in.Attrs.Flags&(isa.AttrLDS|isa.AttrGDS) != 0 {
			k |= ReadsM0
		}
		if k == VectorMemory|ReadsM0 {
			k |= LoadToLDS
		}
		if info.Is(isa.VMEM) && info.Is(isa.Store) && dataOf(in).Size > 2 {
			k |= WideStore
		}
		if info.Is(isa.VMEM) && info.Is(isa.Atomic) && info.Operands[0].Type.IsFloat() {
			k |= FloatAtomic
		}
		return k
	case info.Is(isa.ReadsM0):
		return Scalar | ReadsM0
	}
	switch in.Op {
	case isa.SSetregB32, isa.SSetregImm32B32:
		return Scalar | SetReg
	case isa.SGetregB32:
		return Scalar | GetReg
	case isa.SSwappcB64, isa.SSetpcB64, mir.Return:
		return Scalar | Transfer
	}
	return Scalar
}

func vectorKinds(in *mir.Inst, info *isa.Info) Kinds {
	k := Vector
	for i := range in.Args {
		switch o := &in.Args[i]; {
		case o.Kind != mir.SGPR:
		case i >= int(in.NumDefs):
			if o.Is(isa.VCCZ) || o.Is(isa.ExecZ) {
				k |= ReadsFlag
			}
		case o.Is(isa.Exec) || o.Is(isa.ExecHi):
			k |= VectorToSGPR | VectorToExec
		default:
			k |= VectorToSGPR
		}
	}
	if isDPP(in) {
		k |= DPP
	}
	switch {
	case info.Is(isa.Trans):
		return k | Transcendental
	case info.Is(isa.WritesExec):
		return k | VectorToSGPR | VectorToExec
	case info.Is(isa.ReadsVCC):
		return k | ReadsFlag
	case info.Is(isa.Dot):
		return k | DotProduct
	case info.Is(isa.MFMA) && info.Is(isa.DoubleRate):
		return k | MFMA | DoubleMFMA
	case info.Is(isa.MFMA):
		return k | MFMA
	case info.Is(isa.WMMA):
		return k | WMMA
	}
	switch in.Op {
	case isa.VReadlaneB32, isa.VReadfirstlaneB32, isa.VWritelaneB32:
		return k | LaneAccess
	case isa.VAccvgprReadB32, isa.VAccvgprWriteB32:
		return k | AccumulatorMove
	case isa.VPermlane16B32, isa.VPermlanex16B32, isa.VPermlane16VarB32, isa.VPermlanex16VarB32, isa.VPermlane64B32,
		isa.VPermlane16SwapB32, isa.VPermlane32SwapB32, isa.VPermlaneBcastB32, isa.VPermlaneUpB32, isa.VPermlaneDownB32,
		isa.VPermlaneXorB32, isa.VPermlaneIdxGenB32:
		return k | Permlane
	}
	return k
}

func isDPP(in *mir.Inst) bool { return in.Enc >= isa.DPP16 && in.Enc <= isa.E64DPP8 }

func dataOf(in *mir.Inst) mir.Operand {
	if i := in.Info().Index(isa.FieldData); i >= 0 {
		return in.Args[i]
	}
	return mir.Operand{}
}

// touches reports whether any of the operands shares a register with o.
func touches(operands []mir.Operand, o mir.Operand) bool {
	for i := range operands {
		if operands[i].Overlaps(o) {
			return true
		}
	}
	return false
}

// writes reports whether an instruction writes any of a register operand.
func writes(in *mir.Inst, o mir.Operand) bool {
	return touches(in.Defs(), o) || in.Has(isa.WritesExec) && o.Overlaps(mir.Phys(isa.Exec, 2))
}

// feeds reports whether the producer writes any of the operands that are scalar, or any that are vector.
func feeds(producer *mir.Inst, operands []mir.Operand, scalar bool) bool {
	for _, o := range operands {
		if o.IsReg() && (o.Kind == mir.SGPR) == scalar && writes(producer, o) {
			return true
		}
	}
	return false
}

func readsScalarResult(p, c *mir.Inst) bool { return feeds(p, c.Sources(), true) }

func readsVectorResult(p, c *mir.Inst) bool {
	return feeds(p, c.Sources(), false) || readsDestination(c) && feeds(p, c.Defs(), false)
}

func touchesVectorResult(p, c *mir.Inst) bool { return feeds(p, c.Args, false) }

func readsDestination(in *mir.Inst) bool {
	return in.Has(isa.TiedDst) || isDPP(in) || in.Enc == isa.SDWA && in.Ctrl.SDWA().Unused == isa.UnusedPreserve
}
