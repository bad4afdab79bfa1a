package gcn

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/isa"
)

// sgprSet is a set of the numbered SGPRs and VCC.
type sgprSet struct{ low, high uint64 }

const vccBits = 3 << (isa.VCC - 64)

func setOf(regs []span) (set sgprSet) {
	for _, s := range regs {
		for reg := s.reg; reg < min(s.end(), isa.VCCHi+1); reg++ {
			set = set.or(sgprSet{1 << reg, b2u(reg >= 64) << (reg % 64)})
		}
	}
	return set
}

func (s sgprSet) or(t sgprSet) sgprSet     { return sgprSet{s.low | t.low, s.high | t.high} }
func (s sgprSet) and(t sgprSet) sgprSet    { return sgprSet{s.low & t.low, s.high & t.high} }
func (s sgprSet) andNot(t sgprSet) sgprSet { return sgprSet{s.low &^ t.low, s.high &^ t.high} }
func (s sgprSet) empty() bool              { return s == sgprSet{} }

// pairs widens the set to whole aligned pairs.
func (s sgprSet) pairs() sgprSet {
	const even = 0x5555555555555555
	return sgprSet{(s.low | s.low>>1) & even * 3, (s.high | s.high>>1) & even * 3}
}

func (s sgprSet) first() isa.Reg {
	if s.low != 0 {
		return isa.Reg(bits.TrailingZeros64(s.low))
	}
	return isa.Reg(64 + bits.TrailingZeros64(s.high))
}

// sgprHazards follows SGPRs that a vector instruction has read, whose later writes need a wait before they are read.
type sgprHazards struct {
	watched        sgprSet
	bySALU, byVALU sgprSet
}

func (h *sgprHazards) applyWait(in *inst) {
	if in.Op != isa.SWaitcntDepctr {
		return
	}
	if in.waitsFor(isa.SaSdst) {
		h.bySALU = sgprSet{}
	}
	if in.waitsFor(isa.VaSdst) {
		h.byVALU = sgprSet{0, h.byVALU.high & vccBits}
	}
	if in.waitsFor(isa.VaVcc) {
		h.byVALU.high &^= vccBits
	}
}

func (w *wave) checkSGPRWaits(in *inst, reads sgprSet, rule string) {
	if late := reads.and(w.bySALU); !late.empty() {
		w.failOn(late.first(), rule, "needs sa_sdst(0) between its write and this read")
	}
	switch late := reads.and(w.byVALU); {
	case late.empty() || !in.is(isa.VALU):
	case late.first() >= isa.VCC:
		w.failOn(late.first(), rule, "needs va_vcc(0) between its write and this read")
	default:
		w.failOn(late.first(), rule, "needs va_sdst(0) between its write and this read")
	}
}

func (h *sgprHazards) recordWrites(in *inst, written sgprSet) {
	if in.is(isa.SALU) {
		h.bySALU = h.bySALU.or(written)
	} else {
		h.byVALU = h.byVALU.or(written)
	}
}

// checkMaskWrite is the wave64 rule of gfx11: a register that was read as a lane mask is rewritten and read.
func (w *wave) checkMaskWrite(in *inst) {
	w.applyWait(in)
	written := in.sgprsWritten.and(w.watched)
	w.watched = w.watched.andNot(written)
	if !in.is(isa.SALU | isa.VALU) {
		return
	}
	w.checkSGPRWaits(in, in.sgprsRead, "valu-mask-write")
	w.recordWrites(in, written)
	if in.maskIn != nil {
		w.watched = w.watched.or(setOf(in.fieldSpan(isa.FieldSrc2)))
	} else if in.is(isa.VALU) && in.is(isa.ReadsVCC) {
		w.watched.high |= vccBits
	}
}

// checkSGPRRead is the rule of gfx1200: a pair that any vector instruction has read is rewritten and read.
func (w *wave) checkSGPRRead(in *inst) {
	if in.is(isa.SMEM | isa.Buffer) {
		w.bySALU, w.byVALU = sgprSet{}, sgprSet{}
	}
	w.applyWait(in)
	if !in.is(isa.SALU | isa.VALU) {
		return
	}
	reads, written := in.sgprsRead, in.sgprsWritten
	if in.is(isa.SALU) {
		// A scalar read waits for the vector writes of its kind by itself.
		if reads.high&vccBits != 0 {
			w.byVALU.high &^= vccBits
		}
		if !reads.andNot(sgprSet{0, vccBits}).empty() {
			w.byVALU = sgprSet{0, w.byVALU.high & vccBits}
		}
	}
	w.checkSGPRWaits(in, reads, "valu-read-sgpr")
	if in.is(isa.VALU) {
		w.watched = w.watched.or(reads.pairs())
	}
	if written.high&vccBits != 0 { // only the latest write of VCC counts
		w.bySALU.high &^= vccBits
		w.byVALU.high &^= vccBits
	}
	if !in.is(isa.Branch) { // a call's return address is complete when the callee starts
		w.recordWrites(in, written.and(w.watched))
	}
}

// forwarding remembers the latest vector instructions, newest first, and the EXEC writes between them.
type forwarding struct {
	recent     [9]forwarded
	recentN    int
	execWrites uint32
}

type forwarded struct {
	in         *inst
	execWrites uint32
}

// checkForwarding is the wave64 rule of gfx1100: two fresh results, from either side of an EXEC write, are read together.
func (w *wave) checkForwarding(in *inst) {
	const maxAfter, maxBetween = 4, 2
	switch {
	case drainsVALU(in):
		w.recentN = 0
	case in.is(isa.SALU):
		w.execWrites += uint32(b2u(touches(in.writes, execRegs)))
	case in.is(isa.VALU):
		if w.recentN > 1 && w.recent[0].execWrites != w.recent[w.recentN-1].execWrites {
			for _, b := range in.reads {
				later := w.producer(b)
				for _, a := range in.reads {
					earlier := w.producer(a)
					if later >= 0 && later <= maxAfter && earlier > later && earlier-later-1 <= maxBetween &&
						w.recent[earlier].execWrites != w.recent[later].execWrites {
						w.failOn(a.reg, "partial-forwarding", "needs va_vdst(0): EXEC changed between %s and %s",
							w.cite(w.recent[earlier].in), w.cite(w.recent[later].in))
					}
				}
			}
		}
		copy(w.recent[1:], w.recent[:])
		w.recent[0], w.recentN = forwarded{in, w.execWrites}, min(w.recentN+1, len(w.recent))
	}
}

// producer returns how many vector instructions ago a source was written, or -1.
func (w *wave) producer(s span) int {
	for age, f := range w.recent[:w.recentN] {
		if s.reg >= isa.V0 && touches(f.in.writes, regRange{s.reg, s.end()}) {
			return age
		}
	}
	return -1
}
