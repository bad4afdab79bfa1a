package isel

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// assignAccumulators puts the results of MFMA, and the phis that carry them, in accumulator registers: always where
// MFMA can write no others, and otherwise when they would crowd the VGPRs and the budget has room for both kinds.
func (s *selector) assignAccumulators() {
	const crowded = 128
	f := s.f
	s.inAGPR = table.Sized(s.inAGPR, f.NumValues())
	if !s.t.Has(isa.AGPRs) {
		return
	}
	most := 0
	for again := true; again; {
		again = false
		for _, b := range f.Layout {
			carried := 0
			for _, v := range f.Insts(b) {
				phi := f.Op(v) == ir.Phi && f.Type(v).IsVector() && slices.ContainsFunc(f.Args(v), s.fromAccumulators)
				if phi {
					carried += s.size(f.Type(v))
				}
				if (phi || f.Op(v).IsMatrix()) && !s.inAGPR[v] {
					s.inAGPR[v], again = true, true
				}
			}
			most = max(most, carried)
		}
	}
	if s.t.Has(isa.UnifiedVGPRFile) && (most <= crowded || s.m.MaxVGPRs <= 2*crowded) {
		clear(s.inAGPR)
	}
}

func (s *selector) fromAccumulators(v value) bool {
	source, _ := s.alias(v)
	return s.inAGPR[v] || s.inAGPR[source]
}

// fitMatrix gives a matrix product what its row cannot say.
func (s *selector) fitMatrix(in *mir.Inst) {
	if scales := in.Args[4:len(in.Info().Operands)]; len(scales) == 2 {
		control := in.Ctrl.Matrix()
		for i, format := range [...]uint8{control.CBSZ, control.BLGP} {
			in.Args[1+i].Size = min(in.Args[1+i].Size, [...]uint8{8, 8, 6, 6, 4}[min(format, 4)])
		}
		if scales[0].Plain() == mir.Imm(0) && scales[1].Plain() == mir.Imm(0) { // that asks for no scaling, so for factors of one
			scales[0].Imm, scales[1].Imm = 0x7f7f7f7f, 0x7f7f7f7f
		}
	}
	for i, o := range in.Args[:4] {
		if want := s.t.OperandSize(in.Op, i); want != 0 && want != int(o.Size) {
			s.unsupported(s.current) // such as the operands for another wave size
		}
	}
	if in.Args[0].Size > 4 || in.Has(isa.WMMA) {
		in.Flags |= mir.EarlyClobber
	}
}
