package fold

import (
	"math"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// A modifier acts on the sign bit of the float that the instruction takes the operand to be. So it
// is folded only into an operand of a float type of the same width, or into the select that moves bits.
func foldModifiers(quirks *machine.Quirks) *pipeline.Pass {
	return &pipeline.Pass{
		Name:      "fold-modifiers",
		Doc:       "make source modifiers of fneg, fabs and the choice of a byte, half or lane, and an output modifier of a clamp to [0, 1]",
		Needs:     mir.SSA,
		Precedes:  mir.OperandsLegal,
		Optional:  true,
		Preserves: analysis.Graphs,
		Machine: func(c *pipeline.Context, f *mir.Func) error {
			m := modifierFolder{f: f, quirks: quirks, defs: pipeline.Scratch[definitions](c)}
			m.defs.compute(f)
			for _, b := range f.Layout {
				for _, in := range b.Insts {
					m.bypassPairs(in)
					if in.Has(isa.VALU) && !in.Has(isa.MFMA|isa.WMMA|isa.Dot) && in.Enc == isa.Native {
						m.foldFloatPairs(in)
						c.Count("signs folded", m.foldSigns(in))
						m.foldClamp(b, in)
						m.foldDPP(b, in)
						m.foldConversions(in)
						m.foldPacking(in)
						m.extracts = m.extracts || subwordOf(in).source.IsReg()
					} else if in.Has(isa.Store) {
						m.storeHighHalf(in)
					}
				}
			}
			for _, b := range f.Layout {
				for _, in := range b.Insts {
					if in.Op == mir.Sign && m.defs.readers(in.Args[0]) > 0 {
						m.negateProducer(b, in)
					}
				}
				b.Sweep()
			}
			if m.extracts {
				c.Count("subwords folded", m.foldSubwords())
			}
			return nil
		},
	}
}

type modifierFolder struct {
	quirks *machine.Quirks
	f      *mir.Func
	defs   *definitions
	// lowReaders counts, for a pair of equal floats, the operands that now read only the first.
	lowReaders map[mir.Reg]int
	extracts   bool // the function takes subwords out of registers
}

// signWidth returns the width operand of the Sign that an operand can absorb, or 0.
func signWidth(in *mir.Inst, i int) uint64 {
	switch t := in.Info().Operands[i].Type; {
	case in.Has(isa.Mix) && in.Args[i].Mods&isa.OpSelHi == 0, t == isa.F32, in.Op == isa.VCndmaskB32 && t == isa.B32:
		return 32
	case t == isa.F16 || t == isa.BF16:
		return 16
	case t == isa.F64:
		return 64
	case (t == isa.V2F16 || t == isa.V2BF16) && in.Has(isa.Packed):
		return mir.PairOfHalves
	}
	return 0
}

func (m *modifierFolder) foldSigns(in *mir.Inst) (folded int) {
	t := m.f.Target
	for i := int(in.NumDefs); m.defs.signs && i < len(in.Info().Operands); i++ {
		o := &in.Args[i]
		def := m.defs.whole(*o)
		if def == nil || def.in.Op != mir.Sign || def.in.Args[2].Imm != signWidth(in, i) || !t.TakesNeg(in.Op, i) {
			continue
		}
		source, mods := def.in.Args[1], o.Mods
		switch packed := def.in.Args[2].Imm == mir.PairOfHalves; {
		case source.Mods&isa.Abs != 0 && (packed || !t.TakesAbs(in.Op, i)), !packed && o.Mods&isa.Hi != 0:
			continue
		case packed:
			mods ^= isa.Neg | isa.NegHi
		case mods&isa.Abs == 0: // otherwise the inner sign is lost anyway
			mods = mods ^ source.Mods&isa.Neg | source.Mods&isa.Abs
		}
		if m.defs.count(*o, -1); m.defs.readers(*o) == 0 {
			m.defs.count(source, -1)
			def.in.Op = 0
		}
		*o = source.Plain().With(mods)
		m.defs.count(*o, 1)
		folded++
	}
	return folded
}

// soleProducer returns the vector instruction in a block whose result is read only by the given number of operands.
func (m *modifierFolder) soleProducer(b *mir.Block, o mir.Operand, readers int32) *mir.Inst {
	def := m.defs.whole(o)
	if def == nil || def.block != b.ID || m.defs.readers(o) != readers || !def.in.Has(isa.VALU) || def.in.Has(isa.TiedDst|isa.MFMA|isa.WMMA) {
		return nil
	}
	return def.in
}

// absorb makes a producer write the result of the instruction that it has taken over.
func (m *modifierFolder) absorb(producer, in *mir.Inst) {
	producer.Args[0].Reg = in.Args[0].Reg
	for r := in.Args[0].Reg; r < in.Args[0].End(); r++ {
		m.defs.of[r-mir.FirstVirtual].in = producer
	}
	in.Op = 0
}

// foldClamp moves the clamp of max(x, x) onto the instruction that makes x.
func (m *modifierFolder) foldClamp(b *mir.Block, in *mir.Inst) {
	if in.Attrs.Flags&isa.AttrClamp == 0 || in.Op != isa.VMaxF16 && in.Op != isa.VMaxF32 && in.Op != isa.VMaxF64 ||
		in.Args[1] != in.Args[2] || in.Args[1].Mods != 0 {
		return
	}
	producer := m.soleProducer(b, in.Args[1], 2)
	if producer != nil && producer.Enc == isa.Native && producer.Info().Operands[0].Type == in.Info().Operands[0].Type && m.f.Target.Takes(producer.Op, isa.Clamp) {
		producer.Attrs.Flags |= isa.AttrClamp
		m.absorb(producer, in)
	}
}

// leavesOther reports whether an operation gives its other operand back when one is old.
func leavesOther(op isa.Op, old, other mir.Operand) bool {
	switch op {
	case isa.VAddU32, isa.VXorB32:
		return old == mir.Imm(0)
	case isa.VOrB32, isa.VMaxU32:
		return old == mir.Imm(0) || old == other
	case isa.VAndB32, isa.VMinU32:
		return old == mir.Imm(math.MaxUint32) || old == other
	case isa.VMaxI32:
		return old == mir.Imm(1<<31) || old == other
	case isa.VMinI32:
		return old == mir.Imm(math.MaxInt32) || old == other
	}
	return false
}

// foldDPP lets an instruction fetch an operand from another lane itself. The lanes that the move did not
// write must be none, or have an old value with which the instruction's result is its other operand.
func (m *modifierFolder) foldDPP(b *mir.Block, in *mir.Inst) {
	sources := in.Sources()
	if !m.defs.laneMoves || in.Op == 0 || in.Enc != isa.Native || in.NumDefs != 1 || in.Has(isa.TiedDst|isa.Compare) || len(sources) > 2 || in.Attrs != (isa.Attrs{}) {
		return
	}
	for i, o := range sources {
		op, move, other := in.Op, m.soleProducer(b, o, 1), sources[len(sources)-1-i]
		if i == 1 {
			op = in.Info().Swapped
		}
		if move == nil || move.Op != isa.VMovB32 || move.Enc != isa.DPP16 || op == 0 ||
			move.Tied() != nil && !leavesOther(op, *move.Tied(), other) || o.Mods|other.Mods != 0 ||
			!m.f.Target.HasEncoding(op, isa.DPP16) || in.Args[0].Size != 1 || other.Kind != mir.VGPR || other.Size != 1 || m.f.Target.Has(isa.True16) && signWidth(in, 1) == 16 {
			continue
		}
		sources[len(sources)-1], sources[0] = other, move.Args[1]
		if move.Tied() != nil {
			loc := in.Loc
			*in = *m.f.New(op, in.Args[0], move.Args[1], other, other)
			in.Loc = loc
			m.defs.count(other, 1)
		}
		in.Op, in.Enc, in.Ctrl, move.Op = op, isa.DPP16, move.Ctrl, 0
		return
	}
}

// negateProducer gets rid of a negation that no user took, by negating a factor of the product before it.
func (m *modifierFolder) negateProducer(b *mir.Block, sign *mir.Inst) {
	producer := m.soleProducer(b, sign.Args[1], 1)
	if producer == nil || producer.Enc != isa.Native || sign.Args[1].Mods != isa.Neg || producer.Attrs.Flags&isa.AttrClamp != 0 || signWidth(producer, 0) != sign.Args[2].Imm {
		return
	}
	switch producer.Op {
	case isa.VMulF16, isa.VMulF32, isa.VMulF64, isa.VRcpF32, isa.VCvtF32F16, isa.VCvtF64F32, isa.VTruncF32, isa.VRndneF32:
		if producer.Args[1].IsReg() {
			producer.Args[1].Mods ^= isa.Neg
			m.absorb(producer, sign)
		}
	}
}
