package optimize

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/branches"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/combine"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/inline"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/sroa"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
	"github.com/wavepipe/wavepipe/pipeline"
)

// isControl reports whether a global is one of the constants by which ROCm's libraries choose their code.
func isControl(g *ir.Global) bool {
	return g != nil && g.Constant && g.Init != nil && strings.HasPrefix(g.Name, "__oclc_")
}

// foldControls ignores optnone: the code that it removes may not be able to compile.
func foldControls(c *pipeline.Context, m *ir.Module) error {
	if !slices.ContainsFunc(m.Vars, isControl) {
		c.Unchanged()
		return nil
	}
	folded := false
	for _, f := range m.Funcs {
		if err := f.Materialize(); err != nil {
			return err
		}
		for v := range ir.Value(f.NumValues()) {
			if isControl(f.GlobalOf(v)) {
				e := ssa.Open(c, f)
				sroa.Mem2Reg(e)
				combine.Simplify(e)
				combine.SCCP(e)
				branches.Run(e)
				e.Compact()
				e.Close()
				folded = true
				break
			}
		}
	}
	if !folded {
		c.Unchanged()
		return nil
	}
	return inline.GlobalDCE(m, opener(c))
}
