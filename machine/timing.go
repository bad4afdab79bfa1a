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
	// Latency is the time until an instruction's result can be used; for a matrix instruction, beyond its passes.
	Latency Cycles
	// Busy is the time for which it keeps its unit from the next; zero stands for one.
	Busy Cycles
	// VectorToScalar, if set, is the latency of a vector instruction's result for the scalar unit.
	VectorToScalar int32
	// ClocksPerTurn is the unit of all those times.
	ClocksPerTurn int32
	// TransApart says that transcendentals have a unit of their own.
	TransApart bool

	// MatrixPasses returns how many passes of four clocks a matrix instruction takes.
	MatrixPasses func(*mir.Inst) int
	// MatrixOverlaps, if set, reports whether vector instructions can run while a matrix instruction does.
	MatrixOverlaps func(*mir.Inst) bool

	// LDSBytes and CacheBytes are what one SIMD can move in a turn while its neighbours do the same.
	LDSBytes, CacheBytes int32
	// ClustersStores says that neighbouring stores gain from being adjacent, as loads do.
	ClustersStores bool
}

// Unit is a part of a SIMD, or its share of a path to memory.
type Unit uint8

// The units.
const (
	ScalarUnit Unit = iota
	VectorUnit
	TransUnit
	MatrixUnit
	LDSUnit
	CacheUnit
	NumUnits
)

// Cost is what an instruction takes of the wave and of a unit.
type Cost struct {
	Unit Unit
	// Issue is the wave's own time, Busy the unit's, and Blocks that for which it also holds the vector unit.
	Issue, Busy, Blocks int32
	// Queue is how long before its unit is free it can issue.
	Queue int32
}

// queued is how many of a wave's accesses can wait for a path to memory: a pair of SIMDs holds eight.
const queued = 4

// CostOf returns an instruction's cost in a wave of so many lanes.
func (t *Timing) CostOf(in *mir.Inst, lanes int) Cost {
	class := ClassOf(in)
	c := Cost{Unit: VectorUnit, Issue: 1, Busy: max(t.Busy[class], 1)}
	access := func(unit Unit, bandwidth int32) Cost {
		bytes := max(int32(in.Info().Bytes), 4) * int32(lanes)
		if in.Has(isa.TwoAddr) {
			bytes *= 2
		} else if in.NamesSlot() {
			bytes *= int32(in.Args[0].Size)
		}
		busy := max(bytes/max(bandwidth, 1), 1)
		return Cost{Unit: unit, Issue: 1, Busy: busy, Queue: queued * busy}
	}
	switch class {
	case Free:
		return Cost{}
	case ScalarALU, ScalarFloat, ScalarAccess:
		c.Unit = ScalarUnit
	case LDSAccess:
		return access(LDSUnit, t.LDSBytes)
	case VectorAccess:
		return access(CacheUnit, t.CacheBytes)
	case Trans:
		if t.TransApart {
			c.Unit = TransUnit
		}
	case Matrix:
		if c.Busy = t.matrixTurns(in); t.MatrixOverlaps != nil && t.MatrixOverlaps(in) {
			c.Unit, c.Blocks = MatrixUnit, 1
		}
	}
	return c
}

func (t *Timing) matrixTurns(in *mir.Inst) int32 {
	if t.MatrixPasses == nil { // the chip has none, and the encoder will say so
		return 1
	}
	return int32(t.MatrixPasses(in)) * 4 / t.ClocksPerTurn
}

// LatencyOf returns the time until an instruction's result can be used.
func (t *Timing) LatencyOf(in *mir.Inst) int32 {
	class := ClassOf(in)
	if class == Matrix {
		return t.matrixTurns(in) + t.Latency[Matrix]
	}
	return t.Latency[class]
}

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
	case info.Is(isa.VMEM), in.NamesSlot():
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
