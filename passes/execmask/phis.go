package execmask

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/ir/wave"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Each phi gets a register of its own that every predecessor writes before it branches. A lane
// that then takes the other edge has had the register written in vain, but is written again by
// whichever predecessor it really comes from, so no edge needs splitting.
//
// A vector copy touches only the active lanes. A lane mask holds all lanes in one scalar, so
// where lanes arrive at different times each predecessor must merge its lanes into it.
var eliminatePhis = &pipeline.Pass{
	Name:      "eliminate-phis",
	Doc:       "turn phis, tuples and tied operands into copies, and switch all lanes on for whole-wave values",
	Needs:     mir.SSA | mir.OperandsLegal,
	Gives:     mir.NoPhis,
	Breaks:    mir.SSA,
	Preserves: []pipeline.AnalysisKey{analysis.LaneCFG, wavePath},
	Machine: func(c *pipeline.Context, f *mir.Func) error {
		e := pipeline.Scratch[phiEliminator](c)
		e.f, e.graph, e.wave = f, analysis.LaneCFG.Of(c), wavePath.Of(c)
		if err := e.wave.Check(); err != nil {
			return err
		}
		if err := formWholeWaves(f, e.graph); err != nil {
			return &ir.Error{File: c.Module.File, Func: f.Name, Msg: err.Error()}
		}
		e.run()
		return nil
	},
}

type phiEliminator struct {
	f      *mir.Func
	graph  *cfg.Graph[mir.BlockID]
	wave   *wave.Path[mir.BlockID]
	copies table.Groups[*mir.Inst] // for the end of each block
	out    []*mir.Inst
}

func (e *phiEliminator) run() {
	f := e.f
	e.copies.Reset(len(f.Blocks))
	for _, b := range f.Layout {
		for _, in := range b.Insts {
			if in.Op == mir.Phi || in.Op == mir.MaskPhi {
				e.lowerPhi(b.ID, in)
			}
		}
	}
	e.copies.Finish()
	for _, b := range f.Layout {
		e.out = f.Draft(len(b.Insts) + len(e.copies.Of(int(b.ID))))
		end := branchStart(b)
		for i, in := range b.Insts {
			if i == end {
				e.out = append(e.out, e.copies.Of(int(b.ID))...)
			}
			e.lower(in)
		}
		f.SetInsts(b, e.out)
	}
}

// branchStart returns where a block's branch begins, the setting of SCC for it included.
func branchStart(b *mir.Block) int {
	end := b.FirstTerminator()
	for at := end - 1; b.Last().Op == mir.BranchSCC && at >= 0; at-- {
		if in := b.Insts[at]; in.Has(isa.WritesSCC) && !in.Has(isa.ReadsSCC) {
			return at
		} else if !in.Has(isa.WritesSCC) && (in.Op != mir.Copy || !in.Args[1].IsImm()) {
			break
		}
	}
	return end
}

func (e *phiEliminator) lowerPhi(join mir.BlockID, phi *mir.Inst) {
	f, dst, incoming := e.f, phi.Args[0], phi.Args[1:]
	shared := f.NewReg(dst.Kind, int(dst.Size))
	merges := phi.Op == mir.MaskPhi && e.wave.Rejoins(join)
	first := incoming[1].Block()
	if merges {
		for i := 3; i < len(incoming); i += 2 {
			if from := incoming[i].Block(); e.wave.Before(from, first) {
				first = from
			}
		}
		if anchor := e.graph.Anchor(join); anchor != first {
			e.copies.Add(int(anchor), f.New(mir.Undef, shared))
		}
	}
	for i := 0; i < len(incoming); i += 2 {
		value, from := incoming[i], incoming[i+1].Block()
		if merges && (from != first || e.graph.LoopOf(from) != e.graph.LoopOf(join)) {
			e.merge(from, shared, value)
		} else {
			e.copies.Add(int(from), e.copyOf(shared, value))
		}
	}
	f.Rewrite(phi, mir.Copy, dst, shared)
}

// merge sets the active lanes of mask to those of value.
func (e *phiEliminator) merge(b mir.BlockID, mask, value mir.Operand) {
	f := e.f
	emit := func(wave32, wave64 isa.Op, args ...mir.Operand) {
		e.copies.Add(int(b), f.New(f.MaskOp(wave32, wave64), args...))
	}
	switch {
	case value.Kind == mir.None:
	case value.IsImm() && value.Imm == 0:
		emit(isa.SAndn2B32, isa.SAndn2B64, mask, mask, f.Exec())
	case value.IsImm():
		emit(isa.SOrB32, isa.SOrB64, mask, mask, f.Exec())
	default:
		active := f.NewMask()
		emit(isa.SAndn2B32, isa.SAndn2B64, mask, mask, f.Exec())
		emit(isa.SAndB32, isa.SAndB64, active, value, f.Exec())
		emit(isa.SOrB32, isa.SOrB64, mask, mask, active)
	}
}

func (e *phiEliminator) copyOf(dst, src mir.Operand) *mir.Inst {
	if src.Kind == mir.None {
		return e.f.New(mir.Undef, dst)
	}
	return e.f.New(mir.Copy, dst, src)
}

// tie copies each source to the destination that it must share registers with.
func (e *phiEliminator) tie(dsts, sources []mir.Operand) {
	for i, dst := range dsts[:min(len(dsts), len(sources))] {
		e.out = append(e.out, e.copyOf(dst.Plain(), sources[i].Plain()))
		sources[i] = dst.Plain().With(sources[i].Mods)
	}
}

// inPlace ties a large result to the first of some sources. It keeps a single
// definition, so that coalescing can tell which copies of it are equal.
func (e *phiEliminator) inPlace(in *mir.Inst, sources []mir.Operand) {
	result := in.Args[0]
	in.Args[0] = e.f.NewReg(result.Kind, int(result.Size))
	e.tie(in.Args[:1], sources)
	e.out = append(e.out, in, e.copyOf(result, in.Args[0]))
}

func (e *phiEliminator) lower(in *mir.Inst) {
	if in.Op == mir.Tuple {
		at := 0
		for _, part := range in.Sources() {
			e.out = append(e.out, e.copyOf(in.Args[0].Part(at, int(part.Size)), part))
			at += int(part.Size)
		}
		return
	}
	if dst := in.Args; in.Op == mir.InlineAsm {
		e.tie(dst[:in.Sel], in.Sources())
	} else if in.Op == mir.Indexed && len(dst) == 5 {
		e.inPlace(in, in.Sources())
		return
	} else if in.Tied() != nil {
		e.tie(in.Defs(), in.Args[len(in.Info().Operands):])
	} else if in.Has(isa.MFMA|isa.WMMA) && in.Flags&mir.EarlyClobber != 0 && in.Args[3].Kind == dst[0].Kind && in.Args[3].Size == dst[0].Size {
		// The result may overlap no input, unless it is exactly the accumulator.
		in.Flags &^= mir.EarlyClobber
		e.inPlace(in, in.Args[3:])
		return
	} else if in.Has(isa.Buffer) && in.Has(isa.Atomic) && in.Args[0].IsReg() {
		// A buffer atomic returns its result in the registers of its data.
		data := e.f.Whole(in.Args[0].Reg)
		e.out = append(e.out, e.copyOf(data, in.Args[1]))
		in.Args[1] = data
	}
	e.out = append(e.out, in)
}
