package gcn

import "github.com/wavepipe/wavepipe/isa"

// The faults of gfx101x. No distance ends them, only a cure.

func (in *inst) programControl() bool { return in.info.Format == isa.FormatSOPP }

func memoryScalarReads(in *inst) []span {
	if in.is(isa.LDS) {
		return append(execSpan[:len(execSpan):len(execSpan)], in.reads...)
	}
	return vmemReads(in)
}

func scalarDestinations(in *inst) []span {
	return when(in.is(isa.SALU|isa.SMEM), in.args[:in.info.Defs])
}

func scalarExecReads(in *inst) []span {
	if in.is(isa.VALU) {
		return nil
	}
	if in.is(isa.ReadsExec | isa.VMEM | isa.LDS) {
		return execSpan[:]
	}
	return in.reads
}

func endsMemoryRead(in *inst) bool {
	return in.is(isa.VALU) || in.Op == isa.SWaitcnt && in.imm() == 0 || in.waitsFor(isa.VMVsrc)
}

func endsScalarLoadRead(in *inst) bool {
	const lgkmcnt = 0x3f00
	switch in.Op {
	case isa.SWaitcnt:
		return in.imm()&lgkmcnt == 0
	case isa.SWaitcntLgkmcnt:
		return in.imm() == 0
	case isa.SWaitcntVmcnt, isa.SWaitcntVscnt, isa.SWaitcntExpcnt:
		return false
	}
	return in.is(isa.SALU) && !in.programControl()
}

func endsExecRead(in *inst) bool {
	return touches(valuWrites(in), scalarRegs) && !in.readsLane() || in.waitsFor(isa.SaSdst)
}

// checkFirstRDNA makes sure that no branch stands between an access to LDS and one to other memory.
func (w *wave) checkFirstRDNA(in *inst) {
	switch {
	case in.is(isa.LDS) || in.is(isa.VMEM) && !in.is(isa.Flat):
		if w.branched && w.latestAccess != nil && w.latestAccess.is(isa.LDS) != in.is(isa.LDS) {
			w.fail("lds-branch-vmem", "needs s_waitcnt_vscnt null, 0 after %s, as a branch stands between", w.cite(w.latestAccess))
		}
		w.latestAccess, w.branched = in, false
	case in.Op == isa.SWaitcntVscnt && in.imm() == 0:
		w.latestAccess = nil
	case in.is(isa.Branch) && in.programControl():
		if w.branched = true; in.src[0].Imm == 0x3f {
			w.fail("branch-offset-3f", "a branch of exactly 63 dwords goes wrong")
		}
	}
}
