package hazards

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/flow"
)

// This file has the hazards that concern scalar registers at any distance: MaskWrite, SGPRRead and ScratchBase.

// sgprSet has a bit for each of s0 to s105 and the two halves of VCC.
type sgprSet struct{ low, high uint64 }

const (
	vccBits         = 3 << (isa.VCC - 64)
	scratchBaseBits = 3 << (102 - 64)
)

func setOf(operands []mir.Operand) (s sgprSet) {
	for i := range operands {
		if o := &operands[i]; o.Kind == mir.SGPR && isa.Reg(o.Reg) <= isa.VCCHi {
			for r := o.Reg; r < o.End(); r++ {
				s = s.or(sgprSet{1 << r, 1 << (r - 64)})
			}
		}
	}
	return s
}

func (s sgprSet) or(o sgprSet) sgprSet      { return sgprSet{s.low | o.low, s.high | o.high} }
func (s sgprSet) and(o sgprSet) sgprSet     { return sgprSet{s.low & o.low, s.high & o.high} }
func (s sgprSet) without(o sgprSet) sgprSet { return sgprSet{s.low &^ o.low, s.high &^ o.high} }
func (s sgprSet) empty() bool               { return s.low|s.high == 0 }

// pairs adds the other half of each aligned pair.
func (s sgprSet) pairs() sgprSet {
	const even = 0x5555555555555555
	return sgprSet{(s.low | s.low>>1) & even * 3, (s.high | s.high>>1) & even * 3}
}

type sgprState struct {
	// read holds the registers whose writing is a hazard, and the others those written since and not yet waited for.
	read, byScalar, byVector sgprSet
}

func (s *sgprState) merge(from *sgprState) bool {
	before := *s
	*s = sgprState{s.read.or(from.read), s.byScalar.or(from.byScalar), s.byVector.or(from.byVector)}
	return *s != before
}

func (s *sgprState) otherCodeRan() { s.read = sgprSet{^uint64(0), ^uint64(0)} }

func (s *sgprState) waited(d isa.Depctr) {
	if d.Get(isa.SaSdst) == 0 {
		s.byScalar = sgprSet{}
	}
	if d.Get(isa.VaSdst) == 0 {
		s.byVector = s.byVector.and(sgprSet{0, vccBits})
	}
	if d.Get(isa.VaVcc) == 0 {
		s.byVector.high &^= vccBits
	}
}

// scalarUnitRead notes that the scalar unit itself waits for the vector unit's writes, to VCC or to all other SGPRs.
func (s *sgprState) scalarUnitRead(read sgprSet) {
	s.waited(waitFor(sgprSet{}, read))
}

// waitFor returns the wait for writes to some registers by the scalar and by the vector unit.
func waitFor(byScalar, byVector sgprSet) isa.Depctr {
	d := isa.DepctrNoWait
	if !byScalar.empty() {
		d = d.With(isa.SaSdst, 0)
	}
	if byVector.high&vccBits != 0 {
		d = d.With(isa.VaVcc, 0)
	}
	if byVector.high &^= vccBits; !byVector.empty() {
		d = d.With(isa.VaSdst, 0)
	}
	return d
}

func scalarSources(in *mir.Inst) sgprSet {
	read := setOf(flow.Sources(in))
	if in.Has(isa.ReadsVCC) {
		read.high |= vccBits
	}
	return read
}

// checkSGPRs returns the wait that must precede an instruction.
func (h *fixer) checkSGPRs(in *mir.Inst, kinds machine.Kinds) isa.Depctr {
	s, d := &h.s.sgprs, isa.DepctrNoWait
	switch {
	case s.byScalar.or(s.byVector).empty() || kinds&(machine.Scalar|machine.Vector) == 0:
		return d
	case kinds&machine.Transfer != 0:
		d = waitFor(s.byScalar, s.byVector)
	case h.ScratchBase:
		if machine.Touches(in.Sources(), mir.Phys(isa.SrcFlatScratchBaseLo, 2)) {
			d = d.With(isa.SaSdst, 0).With(isa.VaSdst, 0)
		}
	case kinds&machine.Vector != 0:
		read := scalarSources(in)
		d = waitFor(s.byScalar.and(read), s.byVector.and(read))
	default:
		d = waitFor(s.byScalar.and(scalarSources(in)), sgprSet{})
	}
	if d != isa.DepctrNoWait {
		h.count("sgpr-read")
	}
	return d
}

// noteSGPRs records what an instruction or pair reads and writes, and adds the wait that must follow it.
func (h *fixer) noteSGPRs(halves []*mir.Inst, kinds machine.Kinds) {
	s, masks := &h.s.sgprs, h.MaskWrite
	var hazardous sgprSet
	switch {
	case masks:
		s.read = s.read.or(laneMasksRead(halves[0]))
		hazardous = s.read
	case h.ScratchBase:
		hazardous.high = scratchBaseBits
	case kinds&machine.Vector != 0:
		for _, in := range halves {
			s.read = s.read.or(scalarSources(in).pairs())
		}
		hazardous = s.read
	case kinds&machine.ScalarMemory != 0 || halves[0].Has(isa.Buffer):
		s.byScalar, s.byVector = sgprSet{}, sgprSet{}
	case kinds&machine.Scalar != 0:
		hazardous = s.read
		s.scalarUnitRead(scalarSources(halves[0]).and(s.read))
	}
	written := setOf(halves[0].Defs()).and(hazardous) // a pair writes no SGPR
	switch {
	case kinds&machine.Transfer != 0:
		s.otherCodeRan()
	case kinds&machine.Vector != 0:
		s.byVector = s.byVector.or(written)
	case kinds&machine.Scalar != 0:
		s.byScalar = s.byScalar.or(written)
	}
	if d := waitFor(s.byScalar, s.byVector); masks && d != isa.DepctrNoWait {
		h.count("mask-write")
		s.read = s.read.without(written).or(laneMasksRead(halves[0]))
		h.wait(d)
	}
}

// laneMasksRead returns the SGPRs that a vector instruction reads with a bit for each lane.
func laneMasksRead(in *mir.Inst) sgprSet {
	info := in.Info()
	switch n := len(info.Operands); {
	case !info.Is(isa.VALU):
	case info.Is(isa.ReadsVCC):
		return sgprSet{0, vccBits}
	case n > int(info.Defs) && info.Operands[n-1].Type == isa.LaneMask:
		return setOf(in.Args[n-1 : n])
	}
	return sgprSet{}
}
