package fold

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

var pairMoves = &pipeline.Pass{
	Name:      "pair-moves",
	Doc:       "make one 64-bit move of two neighbouring 32-bit ones",
	Needs:     mir.CopiesLowered,
	Precedes:  mir.WaitsInserted,
	Optional:  true,
	Preserves: analysis.Graphs,
	Machine: func(c *pipeline.Context, f *mir.Func) error {
		for _, b := range f.Layout {
			for i := 1; i < len(b.Insts); i++ {
				if pairMove(f, b.Insts[i-1], b.Insts[i]) {
					c.Count("moves saved", 1)
				}
			}
			b.Sweep()
		}
		return nil
	},
}

func pairMove(f *mir.Func, first, second *mir.Inst) bool {
	wide := isa.SMovB64
	if first.Op == isa.VMovB32 {
		if wide = isa.VMovB64; !f.Target.HasOp(wide) {
			wide = isa.VPkMovB32
		}
	} else if first.Op != isa.SMovB32 {
		return false
	}
	if second.Op != first.Op || first.Flags|second.Flags != 0 || max(first.Enc, second.Enc) > isa.E64 || !f.Target.HasOp(wide) ||
		!unmodified(first) || !unmodified(second) || second.Args[1].Overlaps(first.Args[0]) {
		return false
	}
	low, high := first, second
	if low.Args[0].Reg > high.Args[0].Reg {
		low, high = high, low
	}
	dst, okDst := joined(low.Args[0], high.Args[0])
	src, okSrc := joined(low.Args[1], high.Args[1])
	if !okDst || !okSrc || src.IsImm() && !f.Target.IsInline(src.Imm, isa.B64) {
		return false
	}
	switch {
	case wide != isa.VPkMovB32:
		f.Rewrite(first, wide, dst, src)
	case src.IsImm() && src.Imm != 0:
		return false
	case src.IsImm():
		f.Rewrite(first, wide, dst, src.With(isa.OpSelHi), src.With(isa.OpSelHi))
	default:
		f.Rewrite(first, wide, dst, src.With(isa.OpSelHi), src.With(isa.Hi|isa.OpSelHi))
	}
	second.Op = 0
	return true
}

// joined returns two constants, or the two halves of an aligned pair of ordinary registers, as one operand.
func joined(low, high mir.Operand) (mir.Operand, bool) {
	if low.IsImm() && high.IsImm() {
		return mir.Imm64(low.Imm | high.Imm<<32), true
	}
	ordinary := low.Kind == mir.VGPR || low.Kind == mir.SGPR && isa.Reg(low.Reg).IsSGPR()
	low.Size = 2
	return low, ordinary && high.Kind == low.Kind && low.Reg%2 == 0 && high.Reg == low.Reg+1
}
