package fold

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

var deadCode = &pipeline.Pass{
	Name:      "dead-code",
	Doc:       "remove the instructions whose results nothing reads",
	Needs:     mir.SSA,
	Optional:  true,
	Preserves: analysis.Graphs,
	Machine: func(c *pipeline.Context, f *mir.Func) error {
		s, graph := pipeline.Scratch[sweeper](c), analysis.LaneCFG.Of(c)
		s.read = table.Sized(s.read, f.NumRegs())
		// Going backwards meets every reader before the definition, but for these.
		for _, b := range f.Layout {
			for i := 0; i < len(b.Insts) && (graph.Irreducible || graph.IsHeader(b.ID) || !graph.Reachable(b.ID)); i++ {
				if in := b.Insts[i]; in.Op == mir.Phi || in.Op == mir.MaskPhi || !graph.Reachable(b.ID) {
					s.noteSources(in)
				}
			}
		}
		for _, id := range slices.Backward(graph.RPO) {
			c.Count("instructions removed", s.sweep(f.Blocks[id]))
		}
		return nil
	},
}

type sweeper struct {
	read []bool // by register
}

func (s *sweeper) sweep(b *mir.Block) (removed int) {
	sccLive := false
	for _, in := range slices.Backward(b.Insts) {
		if s.idle(in) && (!sccLive || !in.Has(isa.WritesSCC)) {
			in.Op = 0
			removed++
		} else {
			s.noteSources(in)
			sccLive = in.SCCLiveBefore(sccLive)
		}
	}
	if removed > 0 {
		b.Sweep()
	}
	return removed
}

func (s *sweeper) noteSources(in *mir.Inst) {
	for _, o := range in.Sources() {
		for r := o.Reg; o.IsReg() && r < o.End(); r++ {
			s.read[r] = true
		}
	}
}

// idle reports whether an instruction does nothing but write registers that nothing reads, and perhaps SCC.
func (s *sweeper) idle(in *mir.Inst) bool {
	for _, o := range in.Defs() {
		if o.IsReg() && !o.Is(isa.Null) && (!o.Reg.Virtual() || slices.Contains(s.read[o.Reg:o.End()], true)) {
			return false
		}
	}
	return !in.Has(isa.SideEffects|isa.Store|isa.Branch|isa.WritesExec) && in.Flags&mir.Pinned == 0 && !in.Mem.Ordered() &&
		(in.NumDefs > 0 || in.Has(isa.WritesSCC))
}
