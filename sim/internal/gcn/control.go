package gcn

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/timing"
)

func doNothing(*wave, *inst) {}

func (w *wave) jump(target uint64) {
	if dst := &w.in.dst; dst.Kind == isa.Register && dst.Reg == returnAddressReg {
		w.enter(w.pc)
	} else if w.in.Op == isa.SSetpcB64 {
		w.leave(target)
	}
	w.pc = target
	w.drainTranslations()
}

//go:noinline
func branchIf(in *inst, taken func(w *wave) bool) action {
	target := in.pc + uint64(in.size) + uint64(4*int64(int16(in.src[0].Imm)))
	return func(w *wave, in *inst) {
		if taken(w) {
			w.setScalar(&in.dst.Operand, w.pc)
			w.jump(target)
		}
	}
}

func (w *wave) vccZero() bool {
	if w.staleVCCZ {
		w.failOn(isa.VCC, "stale-vccz", "must be rewritten whole, with no scalar load in flight, before a branch tests it")
	}
	return w.laneMask(isa.VCC) == 0
}

func branchAction(in *inst) action {
	switch in.Op {
	case isa.SBranch, isa.SCallB64:
		return branchIf(in, func(*wave) bool { return true })
	case isa.SCbranchScc0:
		return branchIf(in, func(w *wave) bool { return !w.scc })
	case isa.SCbranchScc1:
		return branchIf(in, func(w *wave) bool { return w.scc })
	case isa.SCbranchVccz:
		return branchIf(in, (*wave).vccZero)
	case isa.SCbranchVccnz:
		return branchIf(in, func(w *wave) bool { return !w.vccZero() })
	case isa.SCbranchExecz:
		return branchIf(in, func(w *wave) bool { return w.exec() == 0 })
	case isa.SCbranchExecnz:
		return branchIf(in, func(w *wave) bool { return w.exec() != 0 })
	case isa.SAddPcI64:
		return func(w *wave, in *inst) { w.jump(w.pc + w.scalar(&in.src[0].Operand)) }
	}
	return func(w *wave, in *inst) { // s_setpc and s_swappc
		target := w.scalar(&in.src[0].Operand)
		w.setScalar(&in.dst.Operand, w.pc)
		w.jump(target)
	}
}

// traced tells the timing model where a branch goes.
func traced(branch action) action {
	return func(w *wave, in *inst) {
		next := w.pc
		branch(w, in)
		w.path.Jump(pick(w.pc == next, timing.NotTaken, uint32(w.pc-w.codeBase)/4))
	}
}

func (r *run) controlAction(in *inst) action {
	if in.is(isa.Branch) && r.options.Timing {
		return traced(branchAction(in))
	} else if in.is(isa.Branch) {
		return branchAction(in)
	}
	switch in.Op {
	case isa.SEndpgm:
		return func(w *wave, _ *inst) { w.state = ended }
	case isa.SGetpcB64:
		return func(w *wave, in *inst) { w.setScalar(&in.dst.Operand, w.pc) }
	case isa.SNop, isa.SSleep, isa.SSleepVar, isa.SSetprio, isa.SSetprioIncWg, isa.SClause, isa.SWakeup, isa.SIcacheInv,
		isa.SIncperflevel, isa.SDecperflevel, isa.STtracedata, isa.STtracedataImm, isa.SMonitorSleep, isa.SWakeupBarrier,
		isa.SInstPrefetch, isa.SWaitcntDepctr, isa.SDelayAlu:
		return doNothing
	case isa.STrap:
		return r.trapAction(in)
	case isa.SSethalt, isa.SSendmsghalt, isa.SCodeEnd:
		return func(w *wave, _ *inst) { w.fail("trap", "the wave halts") }
	case isa.SBarrier:
		return func(w *wave, _ *inst) {
			w.signalBarrier()
			w.awaitBarrier()
		}
	case isa.SBarrierSignal, isa.SBarrierSignalIsfirst, isa.SBarrierWait:
		return pick(in.meetsGroup(), splitBarrier, namedBarrierAction)
	case isa.SBarrierInit, isa.SBarrierJoin, isa.SBarrierLeave, isa.SGetBarrierState:
		return namedBarrierAction
	case isa.SSendmsg:
		return sendMessage
	case isa.SSendmsgRtnB32, isa.SSendmsgRtnB64:
		return func(w *wave, in *inst) {
			w.setScalar(&in.dst.Operand, pick(in.src[0].Imm == isa.MsgRtnGetRealtime, w.now(), 0))
			w.countScalar(in)
		}
	case isa.SGetShaderCyclesU64:
		return func(w *wave, in *inst) { w.setScalar(&in.dst.Operand, w.now()) }
	}
	return modeAction(in)
}

// now is what the clocks of the hardware read: it grows with every instruction.
// It starts just below a carry out of the low half.
func (w *wave) now() uint64 {
	return (w.ordinal+2)<<32 - 64 + w.options.MaxInstructions - w.budget
}

func splitBarrier(w *wave, in *inst) {
	w.drainTranslations()
	if in.Op == isa.SBarrierWait {
		w.awaitBarrier()
		return
	}
	if in.Op == isa.SBarrierSignalIsfirst {
		w.scc = w.barrier.arrived == 0
	}
	w.signalBarrier()
}

func (w *wave) hardwareRegister(id uint8) *uint32 {
	switch {
	case id == isa.HwregMode:
		return &w.mode
	case w.Family >= isa.GFX10 && (id == isa.HwregFlatScratchLo || id == isa.HwregFlatScratchHi):
		return &w.s[isa.FlatScratch+isa.Reg(id-isa.HwregFlatScratchLo)]
	case id == isa.HwregShaderCycles && w.Family >= isa.GFX12:
		w.hwreg[id] = uint32(w.now())
	case id == isa.HwregShaderCycles+1 && w.Family >= isa.GFX12:
		w.hwreg[id] = uint32(w.now() >> 32)
	case id == isa.HwregShaderCycles:
		w.hwreg[id] = uint32(w.now() & lowBits(20))
	}
	return &w.hwreg[id]
}

func insertBits(to *uint32, value uint64, offset, width uint8) {
	mask := uint32(lowBits(uint(width)) << offset)
	*to = *to&^mask | uint32(value<<offset)&mask
}

// modeAction returns the instructions that read and write the wave's settings.
func modeAction(in *inst) action {
	h, imm := isa.UnpackHwreg(in.imm()), uint64(in.imm())
	switch in.Op {
	case isa.SGetregB32:
		return func(w *wave, in *inst) {
			w.setScalar(&in.dst.Operand, uint64(*w.hardwareRegister(h.ID))>>h.Offset&lowBits(uint(h.Width)))
		}
	case isa.SSetregB32, isa.SSetregImm32B32:
		return func(w *wave, in *inst) {
			value := w.scalar(&in.src[1].Operand)
			insertBits(w.hardwareRegister(h.ID), value, h.Offset, h.Width)
			if in.Op == isa.SSetregImm32B32 && h.ID == isa.HwregMode && w.Has(isa.VGPRMSB) {
				// Whatever field it names, bits 19:12 of the literal set the VGPR banks, the destination's first.
				w.vgprMSB = bits.RotateLeft8(uint8(value>>12), -2)
			}
		}
	case isa.SRoundMode:
		return func(w *wave, _ *inst) { insertBits(&w.mode, imm, 0, 4) }
	case isa.SDenormMode:
		return func(w *wave, _ *inst) { insertBits(&w.mode, imm, modeDenormShift, 4) }
	case isa.SSetVgprMsb:
		return func(w *wave, _ *inst) {
			w.vgprMSB = uint8(imm)
			w.drainTranslations()
		}
	case isa.SSetGprIdxOn:
		return func(w *wave, in *inst) {
			w.mode |= modeGPRIndex
			insertBits(&w.s[isa.M0], w.scalar(&in.src[0].Operand), 0, 8)
			insertBits(&w.s[isa.M0], in.src[1].Imm, 12, 4)
		}
	case isa.SSetGprIdxOff:
		return func(w *wave, _ *inst) { w.mode &^= modeGPRIndex }
	case isa.SSetGprIdxIdx:
		return func(w *wave, in *inst) { insertBits(&w.s[isa.M0], w.scalar(&in.src[0].Operand), 0, 8) }
	case isa.SSetGprIdxMode:
		return func(w *wave, _ *inst) { insertBits(&w.s[isa.M0], imm, 12, 4) }
	}
	return nil
}
