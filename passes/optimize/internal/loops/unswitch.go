package loops

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/ir/wave"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/branches"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// Unswitch is the simple-loop-unswitch pass. A small loop that branches on what it does not change becomes two, each
// without that branch. Were the condition to differ between lanes, the wave would run both, so it must not.
func Unswitch(e *ssa.Editor) {
	const largest, mostGrowth = 64, 1024
	var chosen []*loop
	var tests []ir.Block
	var uniform []bool
	growth := 0
	for _, l := range find(e) {
		at := slices.IndexFunc(l.blocks, func(b ir.Block) bool {
			last := e.Terminator(b)
			return e.Op(last) == ir.CondBr && !l.varies(e, e.Arg(last, 0)) && !e.IsConst(e.Arg(last, 0))
		})
		if at < 0 || !l.innermost || l.size(e) > largest || growth > mostGrowth || !l.copyable(e) {
			continue
		}
		if uniform == nil {
			uniform = wave.Uniform(e.Func)
		}
		if uniform[e.Terminator(l.blocks[at])] {
			chosen, tests, growth = append(chosen, l), append(tests, l.blocks[at]), growth+l.size(e)
		}
	}
	if chosen == nil {
		return
	}
	rewrite(e, chosen, func(i int, copier *edit.Copier) {
		l, test := chosen[i], tests[i]
		l.duplicate(e, copier)
		cond, entry := e.Arg(e.Terminator(test), 0), e.Terminator(l.preheader)
		if e.Inst(cond).Block == test { // it comes from another of the loops, through a variable
			cond = e.Before(entry).Load(ir.I1, e.Arg(cond, 0), 1)
		}
		e.Rewrite(entry, ir.CondBr, e.Before(entry).Emit(ir.Freeze, ir.I1, cond))
		e.SetTargets(entry, l.header, copier.Blocks[l.header])
		for side, b := range [...]ir.Block{copier.Blocks[test], test} {
			outcome := e.Bool(side == 1)
			e.SetArg(e.Terminator(b), 0, outcome)
		}
		copier.Forget(l.blocks...)
	})
	branches.Run(e)
}
