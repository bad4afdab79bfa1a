package frame

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

func lowerCopies(quirks *machine.Quirks) *pipeline.Pass {
	return &pipeline.Pass{
		Name:      "lower-copies",
		Doc:       "turn copies into moves",
		Needs:     mir.FrameLowered,
		Gives:     mir.CopiesLowered,
		Preserves: analysis.Graphs,
		Machine: func(c *pipeline.Context, f *mir.Func) error {
			l := pipeline.Scratch[lowering](c)
			l.quirks = quirks
			l.f = f
			for _, b := range f.Layout {
				l.out = f.Draft(len(b.Insts))
				for _, in := range b.Insts {
					switch in.Op {
					case mir.Copy:
						l.flags = in.Flags
						l.move(in.Args[0], in.Args[1])
					case mir.Indexed:
						l.flags = mir.Pinned
						l.moveIndexed(in.Args[0], in.Args[2], in.Args[3], in.Args[4:])
					default:
						l.out = append(l.out, in)
					}
				}
				f.SetInsts(b, l.out)
			}
			return nil
		},
	}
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

// moveIndexed reads a register of a tuple, or writes a value to it. The move lists the whole tuple as a source, for the sake
// of waits and hazards. They do not see which register is written, so select keeps this away from lane and matrix operations.
func (l *lowering) moveIndexed(dst, tuple, index mir.Operand, value []mir.Operand) {
	const sourceMode, destinationMode = 1, 8
	t, m0 := l.f.Target, mir.Phys(isa.M0, 1)
	op, mode, src := isa.VMovrelsB32, uint32(sourceMode), tuple.Part(0, 1)
	if len(value) > 0 {
		op, mode, dst, src = isa.VMovreldB32, destinationMode, src, value[0]
	}
	if t.HasOp(op) {
		l.emit(isa.SMovB32, m0, index)
		l.emit(op, dst, src, tuple, m0)
		return
	}
	l.emit(isa.SSetGprIdxOn, index, mir.Imm(mode))
	if len(value) > 0 && l.quirks.IndexedWriteNeedsNop {
		l.emit(isa.SNop, mir.Imm(0))
	}
	l.emit(isa.VMovB32, dst, src, tuple)
	l.emit(isa.SSetGprIdxOff)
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
