package machine

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// Kinds is a set of the parts that an instruction can play in a hazard.
type Kinds uint32

// The kinds. An instruction has all that apply.
const (
	Scalar Kinds = 1 << iota
	Vector
	VectorToSGPR // Writes an SGPR, VCC or EXEC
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
	Branch

	UsesVGPRs = Vector | VectorMemory | LocalMemory
)

// KindsOf returns the parts that an instruction can play.
func KindsOf(in *mir.Inst) (k Kinds) {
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
		if k == VectorMemory|ReadsM0 && !info.Is(isa.SideEffects) || info.Is(isa.Async) && info.Is(isa.VMEM) {
			k |= LoadToLDS
		}
		if info.Is(isa.VMEM) && info.Is(isa.Store) && DataOf(in).Size > 2 {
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
	if in.Has(isa.Branch) {
		return Scalar | Branch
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
	if in.Enc.IsDPP() {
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

// DataOf returns what a store or atomic writes.
func DataOf(in *mir.Inst) mir.Operand {
	if i := in.Info().Index(isa.FieldData); i >= 0 {
		return in.Args[i]
	}
	return mir.Operand{}
}

// FactorsOf returns the sources of a matrix operation, but for its accumulator.
func FactorsOf(in *mir.Inst) []mir.Operand {
	if in.Has(isa.Sparse) {
		return in.Args[1:4]
	}
	return in.Args[1:3]
}

// Touches reports whether any of the operands shares a register with o.
func Touches(operands []mir.Operand, o mir.Operand) bool {
	for i := range operands {
		if operands[i].Overlaps(o) {
			return true
		}
	}
	return false
}

// Writes reports whether an instruction writes any of a register operand.
func Writes(in *mir.Inst, o mir.Operand) bool {
	return Touches(in.Defs(), o) || in.Has(isa.WritesExec) && o.Overlaps(mir.Phys(isa.Exec, 2))
}

// Feeds reports whether the producer writes any of the operands that are scalar, or any that are vector.
func Feeds(producer *mir.Inst, operands []mir.Operand, scalar bool) bool {
	for _, o := range operands {
		if o.IsReg() && (o.Kind == mir.SGPR) == scalar && Writes(producer, o) {
			return true
		}
	}
	return false
}

// ReadsScalarResult reports whether c reads an SGPR that p writes.
func ReadsScalarResult(p, c *mir.Inst) bool { return Feeds(p, c.Sources(), true) }

// ReadsVectorResult reports whether c reads a vector register that p writes.
func ReadsVectorResult(p, c *mir.Inst) bool {
	return Feeds(p, c.Sources(), false) || readsDestination(c) && Feeds(p, c.Defs(), false)
}

// TouchesVectorResult reports whether c reads or writes a vector register that p writes.
func TouchesVectorResult(p, c *mir.Inst) bool { return Feeds(p, c.Args, false) }

func readsDestination(in *mir.Inst) bool {
	return in.Has(isa.TiedDst) || in.Enc.IsDPP() || in.Enc == isa.SDWA && in.Ctrl.SDWA().Unused == isa.UnusedPreserve
}

// HwregOf returns what an s_getreg or s_setreg names.
func HwregOf(in *mir.Inst) isa.Hwreg { return isa.UnpackHwreg(uint16(in.Sources()[0].Imm)) }
