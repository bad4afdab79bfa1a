package gcn

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/race"
	"github.com/wavepipe/wavepipe/sim/internal/timing"
)

// describe says what the timing model must know of an instruction.
func (r *run) describe(in *inst) *timing.Op {
	op := &timing.Op{Dwords: uint32(in.size / 4), Reads: ends(in.reads), Writes: every(in.writes), WritesExec: touches(in.writes, execRegs)}
	switch {
	case in.matrix != nil:
		m := in.matrix
		op.Class = timing.Matrix
		op.Shape = timing.Shape{Size: m.size, Depth: m.depth, Blocks: m.blocks, Bits: pick(m.truncated, 19, int(max(m.of[0].width, m.of[1].width)))}
	case in.is(isa.VALU):
		describeVector(in, op)
	case in.is(isa.Branch):
		op.Class = timing.Branch
	case in.is(isa.SMEM) && in.is(isa.Load):
		op.Class, op.Counter = timing.ScalarLoad, timingCounter(r.scalarCounter())
	case in.is(isa.LDS):
		op.Class, op.Store = timing.LocalMemory, in.is(isa.Store)
	case in.is(isa.VMEM):
		r.describeMemory(in, op)
	default:
		r.describeScalar(in, op)
	}
	return op
}

// ends returns the first and the last register of each span.
func ends(spans []span) (regs []uint16) {
	for _, s := range spans {
		if s.reg >= isa.V0 || s.end() <= timing.FirstVGPR/2 {
			if regs = append(regs, uint16(s.reg)); s.n > 1 {
				regs = append(regs, uint16(s.end()-1))
			}
		}
	}
	return regs
}

func every(spans []span) (regs []uint16) {
	for _, s := range spans {
		for reg := s.reg; reg < s.end() && (reg >= isa.V0 || reg < timing.FirstVGPR/2); reg++ {
			regs = append(regs, uint16(reg))
		}
	}
	return regs
}

func timingCounter(id isa.Counter) timing.Counter {
	switch id {
	case isa.LoadCnt:
		return timing.LoadCounter
	case isa.StoreCnt:
		return timing.StoreCounter
	case isa.DSCnt:
		return timing.LocalCounter
	case isa.KMCnt:
		return timing.ScalarCounter
	}
	return timing.NoCounter
}

func describeVector(in *inst, op *timing.Op) {
	op.Pair, op.Literal = in.second != nil, in.size > 8
	for _, s := range in.reads {
		if s.reg >= isa.V0 {
			op.Sources = append(op.Sources, uint16(s.reg))
		}
	}
	switch in.Op {
	case isa.VAddF32, isa.VSubF32, isa.VSubrevF32, isa.VMulF32, isa.VFmaF32, isa.VFmacF32, isa.VFmaakF32, isa.VFmamkF32, isa.VMovB32:
		op.Class = timing.Float
	case isa.VMulLoU32, isa.VMulHiU32, isa.VMulHiI32, isa.VMadU64U32, isa.VMadI64I32, isa.VMulU64:
		op.Class = timing.Multiply
	case isa.VAddF64, isa.VMinF64, isa.VMaxF64:
		op.Class = timing.DoubleAdd
	default:
		op.Class = vectorClass(in)
	}
}

func vectorClass(in *inst) timing.Class {
	double := in.dst.typ == isa.F64 || in.src[0].typ == isa.F64
	switch {
	case in.is(isa.Trans) && double:
		return timing.DoubleTrans
	case in.is(isa.Trans):
		return timing.Trans
	case double && (in.is(isa.Compare) || in.sources < 2):
		return timing.DoubleAdd
	case double:
		return timing.Double
	case in.dst.typ == isa.V2F32 && in.is(isa.Packed):
		return timing.PackedFloat
	case in.dst.typ.Is64() || in.src[0].typ.Is64():
		return timing.Wide
	}
	return timing.Simple
}

func (r *run) describeMemory(in *inst, op *timing.Op) {
	if !in.is(isa.Load|isa.Store) || in.is(isa.Async|isa.Prefetch) {
		op.Class, op.Counter = timing.Invalidate, timing.NoCounter
		if id, counted := cacheCounter(in); counted {
			op.Counter = timingCounter(id)
		}
		_, op.Coherent = r.invalidates(in)
		return
	}
	op.Class, op.Store, op.Atomic, op.Flat, op.FillsLDS = timing.VectorMemory, in.writesMemory(), in.is(isa.Atomic), in.is(isa.Flat), in.fillsLDS()
	op.Coherent = in.reach == race.ToDevice || in.reach == race.ToGroup && r.detector.SplitGroup
	if op.Store && len(in.writes) == 0 {
		op.Counter = timingCounter(r.storeCounter())
	}
}

func (r *run) describeScalar(in *inst, op *timing.Op) {
	const sleepCycles = 64
	if waits := r.waitsOf(in); waits != nil {
		op.Class, op.Limits = timing.Wait, [len(op.Limits)]int8{-1, -1, -1, -1}
		for _, x := range waits {
			if c, most := timingCounter(x.counter), r.CounterMax(x.counter); c != timing.NoCounter && x.limit&most != most {
				op.Limits[c] = int8(x.limit & most)
			}
		}
		return
	}
	switch in.Op {
	case isa.SEndpgm:
		op.Class = timing.End
	case isa.SBarrier, isa.SBarrierSignal, isa.SBarrierSignalIsfirst, isa.SBarrierWait:
		if !in.meetsGroup() {
			break
		}
		op.Class, op.Signals, op.Awaits = timing.Barrier, in.Op != isa.SBarrierWait, in.Op == isa.SBarrier || in.Op == isa.SBarrierWait
	case isa.SDelayAlu:
		d := isa.UnpackDelay(in.imm())
		op.Class, op.Delays, op.Skip = timing.Delay, [2]uint8{uint8(d.ID0), uint8(d.ID1)}, d.Skip
	case isa.SWaitcntDepctr:
		op.Class, op.Scalar = timing.WaitALU, in.waitsFor(isa.SaSdst)
		op.Vector = in.waitsFor(isa.VaVdst) || in.waitsFor(isa.VaSdst) || in.waitsFor(isa.VaVcc)
	case isa.SNop:
		op.Class, op.Slots = timing.Idle, int(r.ticks(in, waitStates))
	case isa.SSleep:
		op.Class, op.Slots = timing.Idle, int(in.imm()&127)*sleepCycles/int(r.model.Issue.Interval)
	case isa.SSendmsg:
		op.Class, op.Slots, op.ReleasesRegisters = timing.Idle, 1, r.Family >= isa.GFX11 && in.imm() == isa.MsgDeallocVGPRs
	case isa.SClause, isa.SSetVgprMsb:
		op.Class = timing.Free
	case isa.SMulI32, isa.SMulHiU32, isa.SMulHiI32:
		op.Class = timing.ScalarMultiply
	default:
		if op.Class = timing.ScalarALU; in.dst.typ.IsFloat() {
			op.Class = timing.ScalarFloat
		}
	}
}
