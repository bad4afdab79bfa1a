package fold

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

var shrink = &pipeline.Pass{
	Name:      "shrink",
	Doc:       "use the shortest encoding that an instruction's registers and constants allow",
	Needs:     mir.CopiesLowered,
	Precedes:  mir.WaitsInserted,
	Optional:  true,
	Preserves: analysis.Graphs,
	Machine: func(_ *pipeline.Context, f *mir.Func) error {
		for _, b := range f.Layout {
			paired := false
			for i, in := range b.Insts {
				if (in.Op == isa.VMovB32 || in.Op == isa.SMovB32) && i+1 < len(b.Insts) && !listedSingly(f, in) {
					paired = pairMove(f, in, b.Insts[i+1]) || paired
				}
				if in.Flags&mir.Pinned != 0 { // inline assembly stays as it was written
					continue
				}
				if in.Has(isa.VALU) {
					shrinkVector(f, in)
				} else if in.Has(isa.SALU) {
					shrinkScalar(f, in)
				}
			}
			if paired {
				b.Sweep()
			}
		}
		return nil
	},
}

// listedSingly is a listing rule: LLVM's copy each SGPR by itself where a plain 64-bit move would do. pair-moves takes
// those too.
func listedSingly(f *mir.Func, move *mir.Inst) bool {
	return move.Args[1].Kind == mir.SGPR && (move.Op == isa.SMovB32 || f.Target.HasOp(isa.VMovB64))
}

func unmodified(in *mir.Inst) bool {
	for _, o := range in.Args {
		if o.Mods != 0 {
			return false
		}
	}
	return in.Attrs == isa.Attrs{}
}

// toShort gives an instruction the 32-bit encoding if its second source is, or by exchange
// can become, a VGPR. That its masks are in VCC is the caller's business.
func toShort(t *isa.Target, in *mir.Inst) bool {
	if !unmodified(in) {
		return false
	}
	info, op := in.Info(), in.Op
	sources := in.Args[in.NumDefs:len(info.Operands)]
	swap := len(sources) > 1 && sources[1].Kind != mir.VGPR
	if swap {
		if op = info.Swapped; op == 0 || sources[0].Kind != mir.VGPR {
			return false
		}
	}
	if !t.HasE32(op) || t.Has(isa.True16) && highRegisterHalves(in) {
		return false
	}
	if swap {
		sources[0], sources[1] = sources[1], sources[0]
	}
	in.Op, in.Enc = op, isa.Native
	return true
}

// highRegisterHalves reports whether a 16-bit operand lies above the registers whose halves a short encoding can name.
func highRegisterHalves(in *mir.Inst) bool {
	for i, want := range in.Info().Operands {
		if o := in.Args[i]; want.Type.Is16() && o.Kind == mir.VGPR && o.Reg >= mir.Reg(isa.V(128)) {
			return true
		}
	}
	return false
}

// reversed returns the inline constant whose bits are those of a literal backwards.
func reversed(t *isa.Target, o mir.Operand) (mir.Operand, bool) {
	n := bits.Reverse32(uint32(o.Imm))
	return mir.Imm(n), o.IsImm() && !t.IsInline(o.Imm, isa.B32) && t.IsInline(uint64(n), isa.B32)
}

func shrinkVector(f *mir.Func, in *mir.Inst) {
	t := f.Target
	if in.Op == isa.VMovB32 && in.Enc <= isa.E64 {
		if n, ok := reversed(t, in.Args[1]); ok {
			in.Op, in.Args[1] = isa.VBfrevB32, n
		}
	}
	if in.Enc != isa.E64 {
		return
	}
	for i, want := range in.Info().Operands {
		if o := in.Args[i]; want.Type == isa.LaneMask && !o.Is(isa.VCC) {
			return
		}
	}
	switch in.Op {
	case isa.VFmaF32:
		shrinkMultiplyAdd(f, in, isa.VFmacF32, isa.VFmaakF32, isa.VFmamkF32)
	case isa.VMadF32:
		shrinkMultiplyAdd(f, in, isa.VMacF32, isa.VMadakF32, isa.VMadmkF32)
	case isa.VFmaF64:
		shrinkMultiplyAdd(f, in, isa.VFmacF64, 0, 0)
	default:
		toShort(t, in)
	}
}

// shrinkMultiplyAdd uses the form that adds to its destination, or one of those that hold a literal.
func shrinkMultiplyAdd(f *mir.Func, in *mir.Inst, accumulate, addConstant, timesConstant isa.Op) {
	t := f.Target
	dst, a, b, c := in.Args[0], in.Args[1], in.Args[2], in.Args[3]
	if b.Kind != mir.VGPR {
		a, b = b, a
	}
	literal := func(o mir.Operand) bool { return o.IsImm() && !t.IsInline(o.Imm, isa.F32) }
	switch {
	case !unmodified(in) || b.Kind != mir.VGPR:
	case c == dst && t.HasOp(accumulate) && t.HasE32(accumulate):
		f.Rewrite(in, accumulate, dst, a, b, dst)
	case literal(c) && addConstant != 0 && t.HasOp(addConstant):
		f.Rewrite(in, addConstant, dst, a, b, c)
	case literal(a) && c.Kind == mir.VGPR && timesConstant != 0 && t.HasOp(timesConstant):
		f.Rewrite(in, timesConstant, dst, b, a, c)
	}
}

func shrinkScalar(f *mir.Func, in *mir.Inst) {
	t := f.Target
	if len(in.Args) < 2 || in.Flags&mir.Glued != 0 {
		return
	}
	dst, last := in.Args[0], in.Args[len(in.Args)-1]
	if !last.IsImm() || t.IsInline(last.Imm, isa.B32) {
		return
	}
	short, fits := mir.Imm(uint32(uint16(last.Imm))), int32(last.Imm) == int32(int16(last.Imm))
	switch {
	case in.Op == isa.SMovB32 && fits:
		f.Rewrite(in, isa.SMovkI32, dst, short)
	case in.Op == isa.SMovB32:
		if n, ok := reversed(t, last); ok {
			f.Rewrite(in, isa.SBrevB32, dst, n)
		}
	case in.Op == isa.SAddI32 && fits && dst == in.Args[1]:
		f.Rewrite(in, isa.SAddkI32, dst, short, dst)
	case in.Op == isa.SMulI32 && fits && dst == in.Args[1]:
		f.Rewrite(in, isa.SMulkI32, dst, short, dst)
	}
}
