package frame

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

var lowerCopies = &pipeline.Pass{
	Name:      "lower-copies",
	Doc:       "turn copies into moves",
	Needs:     mir.FrameLowered,
	Gives:     mir.CopiesLowered,
	Preserves: analysis.Graphs,
	Machine: func(c *pipeline.Context, f *mir.Func) error {
		l := pipeline.Scratch[lowering](c)
		l.f = f
		for _, b := range f.Layout {
			l.out = l.out[:0]
			for _, in := range b.Insts {
				if in.Op == mir.Copy {
					l.flags = in.Flags
					l.move(in.Args[0], in.Args[1])
				} else {
					l.out = append(l.out, in)
				}
			}
			f.SetInsts(b, l.out)
		}
		return nil
	},
}

func (l *lowering) move(dst, src mir.Operand) {
	// Going downwards, overlapping registers are read before they are written.
	downwards := src.IsReg() && isa.Reg(dst.Reg).Index() > isa.Reg(src.Reg).Index()
	for done, size := 0, int(dst.Size); done < size && dst != src; done++ {
		at, pair := done, done
		if downwards {
			at, pair = size-1-done, size-2-done
		}
		if done+2 <= size && l.movePair(dst.Part(pair, 2), src.Part(pair, 2)) {
			done++
		} else {
			l.moveDword(dst.Part(at, 1), src.Part(at, 1))
		}
	}
}

func (l *lowering) moveDword(dst, src mir.Operand) {
	t := l.f.Target
	direct := src.Kind == mir.VGPR || src.IsImm() && t.IsInline(src.Imm, isa.B32) || src.Kind == mir.AGPR && t.HasOp(isa.VAccvgprMovB32)
	if dst.Kind == mir.AGPR && !direct || dst.Kind == mir.SGPR && src.Kind == mir.AGPR {
		spare := mir.Phys(l.f.Frame.SpareVGPR, 1)
		l.emit(moveOp(mir.VGPR, src.Kind), spare, src)
		src = spare
	}
	l.emit(moveOp(dst.Kind, src.Kind), dst, src)
}

func (l *lowering) movePair(dst, src mir.Operand) bool {
	t, op := l.f.Target, isa.SMovB64
	switch {
	case dst.Reg%2 != 0 || src.IsReg() && src.Reg%2 != 0 && src.Reg < mir.Reg(isa.SrcFlatScratchBaseLo):
		return false
	case src.Kind == mir.VGPR && (src.Reg%2 != 0 || dst.Kind != mir.VGPR), src.Kind == mir.AGPR, dst.Kind == mir.AGPR:
		return false
	case src.IsImm() && !t.IsInline(src.Imm, isa.B64) && src.Imm >= 1<<31:
		return false
	case dst.Kind == mir.VGPR:
		op = isa.VMovB64
	}
	if !t.HasOp(op) {
		return false
	}
	l.emit(op, dst, src)
	return true
}

func moveOp(to, from mir.Kind) isa.Op {
	switch {
	case to == mir.SGPR && from == mir.VGPR:
		return isa.VReadfirstlaneB32
	case to == mir.SGPR:
		return isa.SMovB32
	case to == mir.AGPR && from == mir.AGPR:
		return isa.VAccvgprMovB32
	case to == mir.AGPR:
		return isa.VAccvgprWriteB32
	case from == mir.AGPR:
		return isa.VAccvgprReadB32
	}
	return isa.VMovB32
}
