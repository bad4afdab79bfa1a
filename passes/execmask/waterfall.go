package execmask

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// addWaterfalls puts each buffer or image instruction whose scalar operands differ between lanes in a loop:
// it takes the first active lane's values, runs for all lanes that share them, and goes round for the rest.
// A lane passes through once, so the loop is an edge of the wave graph alone.
func (m *masker) addWaterfalls() {
	f := m.f
	m.layout = m.layout[:0]
	for _, b := range f.Layout {
		m.layout = append(m.layout, b)
		for {
			at := slices.IndexFunc(b.Insts, (*mir.Inst).NeedsWaterfall)
			if at < 0 {
				break
			}
			b = m.waterfall(b, at)
		}
	}
	f.Layout = append(f.Layout[:0], m.layout...)
}

// waterfall splits a block round an instruction, and returns the part after it.
func (m *masker) waterfall(b *mir.Block, at int) *mir.Block {
	f, in, exec := m.f, b.Insts[at], m.f.Exec()
	loop, restore, rest := f.NewBlock(), f.NewBlock(), f.NewBlock()
	loop.Depth, restore.Depth, rest.Depth = b.Depth+1, b.Depth, b.Depth
	rest.Insts, rest.Succs, rest.WaveSuccs = b.Insts[at+1:], b.Succs, b.WaveSuccs
	b.Insts, b.Succs, b.WaveSuccs, loop.Succs = b.Insts[:at:at], f.Edges(loop.ID), nil, f.Edges(rest.ID)
	m.layout = append(m.layout, loop, restore, rest)

	all, left := f.NewMask(), f.NewMask()
	m.emit(b, mir.Copy, all, exec)
	m.jump(b, isa.SBranch, loop.ID)
	add := func(op isa.Op, args ...mir.Operand) *mir.Inst {
		loop.Insts = append(loop.Insts, f.New(op, args...))
		return loop.Last()
	}
	var same mir.Operand
	for n := len(in.Info().Operands) - 2; n < len(in.Info().Operands); n++ {
		lanes := in.Args[n]
		if lanes.Kind != mir.VGPR {
			continue
		}
		in.Args[n] = f.NewReg(mir.SGPR, int(lanes.Size))
		compare, step := isa.VCmpEqU64, min(int(lanes.Size), 2)
		if step == 1 {
			compare = isa.VCmpEqU32
		}
		for i := 0; i < int(lanes.Size); i += step {
			equal := f.NewMask()
			for dword := i; dword < i+step; dword++ {
				add(mir.Copy, in.Args[n].Part(dword, 1), lanes.Part(dword, 1))
			}
			add(compare, equal, in.Args[n].Part(i, step), lanes.Part(i, step)).Enc = isa.E64
			if same.IsReg() {
				add(f.MaskOp(isa.SAndB32, isa.SAndB64), equal, equal, same)
			}
			same = equal
		}
	}
	add(f.MaskOp(isa.SAndSaveexecB32, isa.SAndSaveexecB64), left, same)
	loop.Insts = append(loop.Insts, in)
	m.emitMask(loop, isa.SXorB32, isa.SXorB64, exec, exec, left)
	m.jump(loop, isa.SCbranchExecnz, loop.ID)
	m.jump(loop, isa.SBranch, restore.ID)
	m.emitMask(restore, isa.SMovB32, isa.SMovB64, exec, all)
	m.jump(restore, isa.SBranch, rest.ID)
	return rest
}
