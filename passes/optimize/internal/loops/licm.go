package loops

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// Hoist is the licm pass. It moves to the preheader what is the same on every trip:
// computations that cannot fault, and loads that are certain to run and that no write in the loop can change.
func Hoist(e *ssa.Editor) {
	const mostWrites, mostExits = 128, 16
	loops, g, aliases := find(e), &e.Graph, e.Aliases()
	for _, l := range loops {
		var writes, hoisted []ir.Value
		mayStop := len(l.exiting) > mostExits
		for _, b := range l.blocks {
			for _, v := range e.Insts(b) {
				if e.Effects(v)&ir.Writes != 0 {
					writes = append(writes, v)
				}
				op := e.Op(v)
				mayStop = mayStop || op == ir.Call && !e.Effects(v).Removable() || op == ir.Trap || op == ir.AMDEndpgm || op == ir.AMDKill
			}
		}
		varies := func(v ir.Value) bool { return e.Inst(v).Block != 0 && g.Contains(l.id, e.Inst(v).Block) }
		for _, b := range l.blocks {
			if g.LoopOf(b) != l.id {
				continue
			}
			certain := !mayStop && g.Dominates(b, l.latch) && !slices.ContainsFunc(l.exiting, func(exit ir.Block) bool { return !g.Dominates(b, exit) })
			e.SetInsts(b, slices.DeleteFunc(e.Insts(b), func(v ir.Value) bool {
				switch {
				case slices.ContainsFunc(e.Args(v), varies):
					return false
				case e.Op(v) == ir.Load && e.IsPlain(v) && certain:
					clobbers := func(write ir.Value) bool { return aliases.Touches(write, aliases.Of(v))&ir.Writes != 0 }
					if !aliases.IsConstant(v) && (len(writes) > mostWrites || slices.ContainsFunc(writes, clobbers)) {
						return false
					}
				case e.CanSpeculate(v):
					e.Speculated(v)
				case !certain || !e.IsPure(v):
					return false
				}
				e.Inst(v).Block, hoisted = l.preheader, append(hoisted, v)
				return true
			}))
		}
		e.Insert(l.preheader, len(e.Insts(l.preheader))-1, hoisted...)
	}
}
