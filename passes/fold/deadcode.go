package fold

import (
	"slices"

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
		defs := pipeline.Scratch[definitions](c)
		defs.compute(f)
		for _, b := range slices.Backward(f.Layout) {
			sccLive, removed := false, 0
			for _, in := range slices.Backward(b.Insts) {
				if defs.idle(in) && (!sccLive || !in.Has(isa.WritesSCC)) {
					for _, o := range in.Sources() {
						defs.count(o, -1)
					}
					in.Op = 0
					removed++
				} else {
					sccLive = in.SCCLiveBefore(sccLive)
				}
			}
			if c.Count("instructions removed", removed); removed > 0 {
				b.Sweep()
			}
		}
		return nil
	},
}

// idle reports whether an instruction does nothing but write registers that nothing reads, and perhaps SCC.
func (d *definitions) idle(in *mir.Inst) bool {
	for _, o := range in.Defs() {
		if o.IsReg() && !o.Reg.Virtual() && !o.Is(isa.Null) || d.readers(o) > 0 {
			return false
		}
	}
	return !in.Has(isa.SideEffects|isa.Store|isa.Branch|isa.WritesExec) && in.Flags&mir.Pinned == 0 && !in.Mem.Ordered() &&
		(in.NumDefs > 0 || in.Has(isa.WritesSCC))
}
