package frame

import (
	"slices"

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
	first := len(l.out)
	for at := 0; at < int(dst.Size) && dst != src; {
		if at+2 <= int(dst.Size) && l.movePair(dst.Part(at, 2), src.Part(at, 2)) {
			at += 2
			continue
		}
		l.emit(moveOp(dst.Kind, src.Kind), dst.Part(at, 1), src.Part(at, 1))
		at++
	}
	if src.IsReg() && isa.Reg(dst.Reg).Index() > isa.Reg(src.Reg).Index() {
		slices.Reverse(l.out[first:]) // so that overlapping registers are read before they are written
	}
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
