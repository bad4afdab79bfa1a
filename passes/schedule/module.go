// Package schedule reorders the instructions within blocks, before and after register allocation.
//
// Both passes are list schedulers over one dependence graph (mir/depend) with one choice function
// (zone.go), and model a wave that issues in order and stalls for results. The first works bottom-up
// and minds register pressure; the second works top-down on real registers and minds only latency.
// Ties keep the order that the instructions had.
package schedule

import (
	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

// Module offers schedule and post-schedule, and provides the *Latencies that they use.
var Module = fx.Options(fx.Provide(newLatencies), pipeline.Offer(newPrePass, newPostPass))

// Latencies holds the cycles until each kind of instruction's result can be used, in issue slots of one wave.
type Latencies struct {
	Scalar, Vector, Vector64, Convert, Transcendental, Multiply, DivideStep int32
	ScalarFloat, Double, DoubleAdd, Matrix                                  int32
	ScalarMemory, LDS, VectorMemory                                         int32
}

func newLatencies(t *isa.Target) *Latencies {
	if t.Has(isa.NoDataDepHazard) { // these chips issue every cycle and interlock
		l := &Latencies{
			Scalar: 2, Vector: 5, Vector64: 6, Convert: 5, Transcendental: 10, Multiply: 8, DivideStep: 5,
			ScalarFloat: 4, Double: 22, DoubleAdd: 22, Matrix: 32, ScalarMemory: 20, LDS: 20, VectorMemory: 320,
		}
		if t.Has(isa.DelayALU) {
			l.Double, l.DoubleAdd = 38, 38
		}
		return l
	}
	l := &Latencies{
		Scalar: 1, Vector: 1, Vector64: 2, Convert: 4, Transcendental: 4, Multiply: 4, DivideStep: 16,
		Double: 16, DoubleAdd: 8, Matrix: 8, ScalarMemory: 5, LDS: 5, VectorMemory: 80,
	}
	switch {
	case t.Has(isa.FullRate64):
		l.DivideStep, l.Double, l.DoubleAdd, l.Vector64, l.Multiply = 1, 1, 1, 1, 1
	case t.Has(isa.HalfRate64) && !t.Has(isa.Insts16Bit):
		l.DivideStep, l.Double, l.DoubleAdd = 1, 4, 2
	}
	return l
}

// of returns an instruction's latency.
func (l *Latencies) of(in *mir.Inst) int32 {
	info := in.Info()
	switch {
	case in.Op == mir.Copy && in.Args[0].Kind != mir.SGPR:
		return l.Vector
	case in.Op == mir.Undef:
		return 0
	case info.Is(isa.VALU):
		return l.ofVector(in, info)
	case info.Is(isa.VMEM):
		return l.VectorMemory
	case info.Is(isa.LDS):
		return l.LDS
	case info.Is(isa.SMEM):
		return l.ScalarMemory
	case len(info.Operands) > 1 && (info.Operands[0].Type.IsFloat() || info.Operands[1].Type.IsFloat()):
		return l.ScalarFloat
	}
	return l.Scalar
}

func (l *Latencies) ofVector(in *mir.Inst, info *isa.Info) int32 {
	switch in.Op {
	case isa.VMulLoU32, isa.VMulHiU32, isa.VMulHiI32, isa.VMadU64U32, isa.VMadI64I32:
		return l.Multiply
	case isa.VDivScaleF32, isa.VDivFmasF32:
		return l.DivideStep
	case isa.VAddF64, isa.VMinF64, isa.VMaxF64:
		return l.DoubleAdd
	case isa.VCvtF32I32, isa.VCvtF32U32, isa.VCvtU32F32, isa.VCvtI32F32, isa.VCvtF16F32, isa.VCvtF32F16,
		isa.VCvtF32Ubyte0, isa.VCvtF32Ubyte1, isa.VCvtF32Ubyte2, isa.VCvtF32Ubyte3,
		isa.VCvtF64I32, isa.VCvtF64U32, isa.VCvtI32F64, isa.VCvtU32F64, isa.VCvtF32F64, isa.VCvtF64F32:
		return l.Convert
	}
	switch {
	case info.Is(isa.MFMA | isa.WMMA):
		return l.Matrix
	case info.Is(isa.DoubleRate) && info.Is(isa.Compare):
		return l.DoubleAdd
	case info.Is(isa.DoubleRate):
		return l.Double
	case info.Is(isa.Trans):
		return l.Transcendental
	case len(info.Operands) > 1 && info.Operands[len(info.Operands)-1].Type.Is64():
		return l.Vector64
	}
	return l.Vector
}
