package isel

import (
	"cmp"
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
	most, apart := 0, !s.t.Has(isa.UnifiedVGPRFile) // where they are, a front end's phi for each element is worth following
	for again := true; again; {
		again = false
		for _, b := range f.Layout {
			carried := 0
			for _, v := range f.Insts(b) {
				phi := f.Op(v) == ir.Phi && (f.Type(v).IsVector() || apart && f.Type(v).Bits() == 32) &&
					slices.ContainsFunc(f.Args(v), s.fromAccumulators)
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

// matrixSource leaves it to a WMMA to negate a whole matrix, or to take the magnitudes of its addend.
func (s *selector) matrixSource(v value, addend bool) operand {
	f, elem := s.f, s.f.Type(v).Elem()
	joined := f.Op(v) == ir.Part && f.Op(f.Arg(v, 0)) == ir.Join && s.visible(f.Arg(v, 0)) &&
		s.size(f.Type(v)) == len(f.Args(f.Arg(v, 0)))
	takesSigns := !s.t.Has(isa.WMMAReplicatedInputs) && !s.t.Has(isa.Clusters)
	if !joined || !takesSigns || elem != f16 && (elem != f32 || !addend) {
		return s.use(v)
	}
	words := f.Args(f.Arg(v, 0))
	change := func(word value) ir.Op {
		if f.Op(word) != ir.Part {
			return ir.Invalid
		}
		if inner := f.Arg(word, 0); f.Type(inner).Bits() == 32 && f.Type(inner).Elem() == elem && s.visible(inner) {
			return f.Op(inner)
		}
		return ir.Invalid
	}
	op := change(words[0])
	differs := func(word value) bool { return change(word) != op }
	if op != ir.FNeg && (op != ir.Fabs || !addend) || slices.ContainsFunc(words, differs) {
		return s.use(v)
	}
	parts := []operand{s.vgpr(len(words))}
	for _, word := range words {
		parts = append(parts, s.arg(f.Arg(word, 0), 0))
	}
	s.emit(mir.Tuple, parts...)
	switch {
	case op == ir.Fabs:
		return parts[0].With(isa.NegHi)
	case addend:
		return parts[0].With(isa.Neg)
	}
	return parts[0].With(isa.Neg | isa.NegHi)
}

// fitMatrix gives a matrix product what its row cannot say.
func (s *selector) fitMatrix(in *mir.Inst) {
	const unscaled = 0x7f // what a constant zero asks for
	control, scales := in.Ctrl.Matrix(), in.Args[4:len(in.Info().Operands)]
	for i, format := range [...]uint8{control.CBSZ, control.BLGP} {
		if o := &in.Args[1+i]; in.Info().Operands[1].Size == 0 {
			want := [...]uint8{16, 16, 12, 12, 8}[min(format, 4)] / uint8(s.m.MaskSize())
			if o.Size < want {
				s.unsupported(s.current)
			}
			o.Size = want
		}
	}
	if in.Has(isa.WMMA) {
		for i := range scales {
			if o := &scales[i]; o.IsImm() && s.t.IsInline(o.Imm, in.Info().Operands[4].Type) {
				// The low byte of an inline constant serves every block.
				o.Imm = cmp.Or(o.Imm, unscaled) & 0xff * 0x0101010101010101 >> (64 - 32*o.Size)
			}
		}
	} else if len(scales) == 2 && scales[0].Plain() == mir.Imm(0) && scales[1].Plain() == mir.Imm(0) {
		scales[0].Imm, scales[1].Imm = unscaled*0x01010101, unscaled*0x01010101
	}
	if index := &in.Args[3]; in.Has(isa.Sparse) && int(index.Size) < s.t.OperandSize(in.Op, 3) {
		both := s.vgpr(2)
		s.out = slices.Insert(s.out, len(s.out)-1, s.m.New(mir.Tuple, both, *index, mir.Imm(0)))
		*index = both
	}
	for i, o := range in.Args[:4] {
		if want := s.t.OperandSize(in.Op, i); want != 0 && want != int(o.Size) ||
			o.Mods&isa.Hi != 0 && !s.t.Has(isa.WMMAReplicatedInputs) {
			s.unsupported(s.current) // such as the operands for another wave size
		}
	}
	if in.Args[0].Size > 4 || in.Has(isa.WMMA) {
		in.Flags |= mir.EarlyClobber
	}
}
