package gcn

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
)

// The faults of single chips that are no gap between two uses of a register.

// llvmSection is a section that LLVM's code generator writes, and that neither its linker nor our compiler does.
const llvmSection = ".AMDGPU.gpr_maximums"

// breach reports a fault that was found after LLVM 22, whose code therefore has it. In LLVM's code it is a warning.
func (w *wave) breach(reg isa.Reg, rule, format string, args ...any) {
	if !w.byLLVM || w.options.Strict {
		w.failOn(reg, rule, format, args...)
	}
	if !slices.ContainsFunc(w.warnings, func(x warning) bool { return x.Rule == rule }) {
		w.warnings = append(w.warnings, warning{w.fault(reg, rule, format, args...), w.ordinal})
	}
}

// checkEncoding checks what is wrong with an instruction wherever it stands.
func (w *wave) checkEncoding(in *inst) {
	switch g := w.generation; {
	case g == gfx942 && in.Enc == isa.Native && (in.Op == isa.VCvtF32Fp8 || in.Op == isa.VCvtF32Bf8):
		w.fail("fp8-short-encoding", "the conversion needs the SDWA or the 64-bit encoding")
	case g == gfx950 && in.crossesHalves():
		w.breach(noRegister, "packed-f32-op-sel", "with this op_sel the low result is sometimes wrong")
	case g&gfx9 != 0 && in.is(isa.Scratch) && in.field(isa.FieldSAddr) != nil && in.Offset < 0:
		w.fail("negative-scratch-offset", "an SGPR address may not have a negative offset")
	case in.named("v_s_") && in.src[0].typ == isa.F16 && w.inlineFloat(&in.src[0]):
		w.fail("scalar-trans-constant", "the constant must be a literal")
	}
	if in.second != nil {
		w.checkHalves(in, in.second)
	}
}

// crossesHalves reports whether packed f32 arithmetic takes its low result from halves in a way that gfx950 gets wrong.
func (in *inst) crossesHalves() bool {
	upper := func(i int) bool { return in.src[i].Mods&isa.Hi != 0 }
	if in.Op == isa.VPkFmaF32 {
		return upper(1) || upper(2)
	}
	return (in.Op == isa.VPkAddF32 || in.Op == isa.VPkMulF32) && !upper(0) && upper(1)
}

// inlineFloat reports whether a 16-bit operand is an inline constant other than an integer.
func (r *run) inlineFloat(o *operand) bool {
	return o.Kind == isa.Immediate && o.Mods&isa.Lit == 0 && o.Imm > 64 && o.Imm < 0xfff0 && r.IsInline(o.Imm, o.typ)
}

func (w *wave) checkHalves(x, y *inst) {
	for i := 0; i < 2 && w.generation&(gfx1100|gfx1150) != 0; i++ {
		a, b := &x.src[i], &y.src[i]
		if i < min(x.sources, y.sources) && a.vector() && b.vector() && (a.Reg^b.Reg)&1 == 0 {
			w.breach(b.Reg, "pair-parity", "and %s are both even or both odd, so the pair can miss a fresh result", w.regName(a.Reg))
		}
	}
	if x.dst.Size < 2 {
		return
	}
	if reg, ok := overlap(x.writes[:1], y.reads, vectorRegs); ok {
		w.breach(reg, "pair-overwrites-source", "is written by the 64-bit half of a pair, and read by the other")
	}
	if last := isa.V(len(w.v) - 1); touches(y.reads, regRange{last, last + 1}) {
		w.breach(last, "pair-last-vgpr", "is the wave's last VGPR, which the second half of a 64-bit pair cannot read")
	}
}

// upperConstants gives the bf16 inline constants of gfx1250 their real bits, which are those of an f32.
func (w *wave) upperConstants(in *inst) {
	for i := range in.src[:in.sources] {
		o := &in.src[i]
		selects := in.Enc != isa.Native || in.info.Format >= isa.FormatVOP3
		switch {
		case !w.inlineFloat(o) || !selects || o.typ != isa.BF16 && o.typ != isa.V2BF16:
		case o.Mods&isa.Hi == 0 && w.byLLVM && !w.options.Strict:
			w.breach(noRegister, "bf16-constant", "the constant is in the upper half, and the lower one is selected")
		default:
			o.Imm = widenInline(o.Imm, codecOf("bf16").format)
		}
	}
}

// errata is what the rules below remember of a wave's path.
type errata struct {
	latestAccess *inst  // to LDS or to other memory
	branched     bool   // since then
	unsettled    bool   // an ALU instruction may still change the status registers
	accessed     bool   // a vector memory instruction has executed
	invalidate   uint32 // the latest wide global_inv, on loadcnt
	invalidator  *inst
	globalStore  uint32 // the latest store to global memory, on storecnt
	globalAtomic uint32 // the latest returning atomic, on loadcnt
}

// checkHiddenWrite is for an instruction that makes the hardware forget the vector write before it:
// an f64 MFMA on gfx90a, and a move to or from an AGPR on gfx908.
func (w *wave) checkHiddenWrite(in *inst) {
	between, write := w.before(1), w.before(2)
	if in.is(isa.VMEM|isa.LDS) && write != nil && (between.doubleMFMA() || w.generation == gfx908 && between.movesAccumulator()) {
		if reg, ok := overlap(valuWrites(write), in.reads, vectorRegs); ok {
			w.failOn(reg, "hidden-write", "needs 2 wait states after %s, as %s stands between", w.cite(write), w.cite(between))
		}
	}
}

// checkSystemStore is the rule of gfx1200. An atomic store is exempt and is encoded as a plain one is, so
// only the buffer instructions, which have no such form, can be judged.
func (w *wave) checkSystemStore(in *inst) {
	if !in.is(isa.Buffer) || !in.is(isa.Store) || in.is(isa.Atomic) || in.Cache&isa.ScopeMask != isa.ScopeSystem {
		return
	}
	for _, id := range [...]isa.Counter{isa.LoadCnt, isa.StoreCnt, isa.KMCnt} {
		if w.counter[id].busy() {
			w.breach(noRegister, "system-store", "a store at system scope needs %s to be zero", w.counterName(id))
		}
	}
}

// Sets of hardware registers of gfx1250.
const (
	statusRegisters      uint64 = 1<<2 | 1<<4 | 1<<17 | 1<<18 // STATUS, STATE_PRIV and the exception flags
	scratchBaseRegisters uint64 = 1<<20 | 1<<21
	xnackRegisters       uint64 = 1<<33 | 1<<34
)

func (w *wave) checkGFX1250(in *inst) {
	switch {
	case in.is(isa.VMEM):
		w.checkCacheOrder(in)
		if !w.accessed && !w.called && w.clauseLeft > 0 {
			w.breach(noRegister, "first-access-in-clause", "the kernel's first vector memory instruction may not stand in a clause")
		}
		w.accessed = true
	case in.is(isa.VALU):
		w.unsettled = true
	case in.Op == isa.SWaitIdle, in.waitsFor(isa.VaVdst):
		w.unsettled = false
	case in.Op == isa.SSetVgprMsb && w.before(1) != nil && w.before(1).setreg() && isa.UnpackHwreg(w.before(1).imm()).ID == isa.HwregMode:
		w.breach(noRegister, "setreg-vgpr-msb", "needs an instruction between it and %s", w.cite(w.before(1)))
	case in.hwreg[0].n > 0 && xnackRegisters>>isa.UnpackHwreg(in.imm()).ID&1 != 0 && !w.before(1).isOp(isa.SWaitIdle):
		w.breach(in.hwreg[0].reg, "xnack-state", "needs s_wait_idle before it is accessed")
	case in.Op == isa.SGetregB32 && w.unsettled && scratchBaseRegisters>>isa.UnpackHwreg(in.imm()).ID&1 != 0:
		w.breach(in.hwreg[0].reg, "getreg-status", "needs s_wait_alu or s_wait_idle after the last vector instruction")
	case in.Op == isa.SGetregB32 && w.unsettled && statusRegisters>>isa.UnpackHwreg(in.imm()).ID&1 != 0:
		w.failOn(in.hwreg[0].reg, "getreg-status", "needs s_wait_alu or s_wait_idle after the last vector instruction")
	}
}

// checkCacheOrder makes sure that a cache operation that reaches L2 neither overtakes an access nor is overtaken.
func (w *wave) checkCacheOrder(in *inst) {
	wide := in.Cache&isa.ScopeMask >= isa.ScopeDevice
	switch {
	case in.is(isa.Load) && !in.is(isa.Scratch|isa.Atomic) && w.invalidate > w.counter[isa.LoadCnt].done:
		w.breach(noRegister, "load-overtakes-invalidate", "the load can overtake %s, which was not waited for", w.cite(w.invalidator))
	case wide && in.Op == isa.GlobalInv:
		w.invalidate, w.invalidator = w.counter[isa.LoadCnt].issued+1, in
	case wide && (in.Op == isa.GlobalWb || in.Op == isa.GlobalWbinv) &&
		(w.globalStore > w.counter[isa.StoreCnt].done || w.globalAtomic > w.counter[isa.LoadCnt].done):
		w.breach(noRegister, "write-back-overtakes-store", "the write-back can overtake a store that was not waited for")
	}
}
