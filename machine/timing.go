package machine

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// Class is a group of instructions that take the same time.
type Class uint8

// The classes.
const (
	Free Class = iota
	ScalarALU
	ScalarFloat
	VectorALU
	Vector64
	Convert
	Multiply // of 32-bit integers
	DivideStep
	Trans
	Double
	DoubleAdd
	Matrix
	ScalarAccess
	LDSAccess
	VectorAccess
	numClasses
)

// Cycles holds a time for each class, in the turns that one wave has to issue: four clocks on GCN and one on RDNA.
type Cycles [numClasses]int32

// Timing says how long instructions take. Only MatrixPasses bears on whether code is right.
type Timing struct {
	// Latency is the time until an instruction's result can be used.
	Latency Cycles
	// MatrixPasses returns how many passes of four clocks a matrix instruction takes.
	MatrixPasses func(*mir.Inst) int
	// ClustersStores says that neighbouring stores gain from being adjacent, as loads do.
	ClustersStores bool
}

// LatencyOf returns the time until an instruction's result can be used.
func (t *Timing) LatencyOf(in *mir.Inst) int32 { return t.Latency[ClassOf(in)] }

// ClassOf returns an instruction's class.
func ClassOf(in *mir.Inst) Class {
	info := in.Info()
	switch {
	case in.Op == mir.Copy && in.Args[0].Kind != mir.SGPR:
		return VectorALU
	case in.Op == mir.Undef:
		return Free
	case info.Is(isa.VALU):
		return vectorClass(in.Op, info)
	case info.Is(isa.VMEM):
		return VectorAccess
	case info.Is(isa.LDS):
		return LDSAccess
	case info.Is(isa.SMEM):
		return ScalarAccess
	case len(info.Operands) > 1 && (info.Operands[0].Type.IsFloat() || info.Operands[1].Type.IsFloat()):
		return ScalarFloat
	}
	return ScalarALU
}

func vectorClass(op isa.Op, info *isa.Info) Class {
	switch op {
	case isa.VMulLoU32, isa.VMulHiU32, isa.VMulHiI32, isa.VMadU64U32, isa.VMadI64I32:
		return Multiply
	case isa.VDivScaleF32, isa.VDivFmasF32:
		return DivideStep
	case isa.VAddF64, isa.VMinF64, isa.VMaxF64:
		return DoubleAdd
	case isa.VCvtF32I32, isa.VCvtF32U32, isa.VCvtU32F32, isa.VCvtI32F32, isa.VCvtF16F32, isa.VCvtF32F16,
		isa.VCvtF32Ubyte0, isa.VCvtF32Ubyte1, isa.VCvtF32Ubyte2, isa.VCvtF32Ubyte3,
		isa.VCvtF64I32, isa.VCvtF64U32, isa.VCvtI32F64, isa.VCvtU32F64, isa.VCvtF32F64, isa.VCvtF64F32:
		return Convert
	}
	switch {
	case info.Is(isa.MFMA | isa.WMMA):
		return Matrix
	case info.Is(isa.DoubleRate) && info.Is(isa.Compare):
		return DoubleAdd
	case info.Is(isa.DoubleRate):
		return Double
	case info.Is(isa.Trans):
		return Trans
	case len(info.Operands) > 1 && info.Operands[len(info.Operands)-1].Type.Is64():
		return Vector64
	}
	return VectorALU
}
