package loops

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/alias"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// Hoist is the licm pass. It moves to the preheader what is the same on every trip:
// computations that cannot fault, and loads that are certain to run and that no write in the loop can change.
// Memory that the loop reads and writes at one address is kept in a value, and stored once.
func Hoist(e *ssa.Editor) {
	const mostWrites, mostExits = 128, 16
	loops, g, aliases := find(e), &e.Graph, e.Aliases()
	var kept []keeping
	for _, l := range loops {
		var writes, hoisted []ir.Value
		mayStop := len(l.exiting) > mostExits
		for _, b := range l.blocks {
			for _, v := range e.Insts(b) {
				if e.Effects(v)&ir.Writes != 0 {
					writes = append(writes, v)
				}
				op := e.Op(v)
				mayStop = mayStop || op == ir.Call && !e.Effects(v).Removable() || op == ir.Trap ||
					op == ir.AMDEndpgm || op == ir.AMDKill
			}
		}
		varies := func(v ir.Value) bool { return l.varies(e, v) }
		for _, b := range l.blocks {
			if g.LoopOf(b) != l.id {
				continue
			}
			certain := !mayStop && g.Dominates(b, l.latch) &&
				!slices.ContainsFunc(l.exiting, func(exit ir.Block) bool { return !g.Dominates(b, exit) })
			moves := func(v ir.Value) bool {
				switch {
				case slices.ContainsFunc(e.Args(v), varies):
					return false
				case e.Op(v) == ir.Load && e.IsPlain(v) && certain:
					clobbers := func(write ir.Value) bool {
						return aliases.Touches(write, aliases.Of(v))&ir.Writes != 0
					}
					if !aliases.IsConstant(v) && (len(writes) > mostWrites || slices.ContainsFunc(writes, clobbers)) {
						return false
					}
				case e.CanSpeculate(v):
					e.Speculated(v)
				case !certain || !e.IsPure(v):
					return false
				}
				return true
			}
			for _, v := range e.Insts(b) {
				if moves(v) {
					e.Inst(v).Block, hoisted = l.preheader, append(hoisted, v)
				}
			}
		}
		for i := 0; i < len(l.blocks) &&
			len(hoisted) > 0; i++ { // only now, since the alias analysis reads the lists when it is first asked
			b := l.blocks[i]
			e.SetInsts(b, slices.DeleteFunc(e.Insts(b), func(v ir.Value) bool { return e.Inst(v).Block != b }))
		}
		e.Insert(l.preheader, len(e.Insts(l.preheader))-1, hoisted...)
		if l.innermost && !mayStop && len(writes) <= mostKept {
			kept = append(kept, findKept(e, aliases, l, writes)...)
		}
	}
	keep(e, kept)
}

const mostKept, longestKeeper = 32, 1024

// keeping is the accesses of a loop to one address, and nothing else there may touch it. The first is a store that runs
// on each trip.
type keeping struct {
	*loop
	accesses []ir.Value
}

func findKept(e *ssa.Editor, aliases *alias.Analysis, l *loop, writes []ir.Value) (found []keeping) {
	if len(l.exiting) != 1 || e.Op(e.Terminator(l.exiting[0])) != ir.CondBr || l.size(e) > longestKeeper ||
		e.Graph.Irreducible {
		return nil
	}
	for _, store := range writes {
		if !e.IsPlain(store) || !e.Graph.Dominates(e.Inst(store).Block, l.exiting[0]) {
			continue
		}
		ptr, t := e.Access(store)
		if l.varies(e, ptr) || t.IsAggregate() ||
			slices.ContainsFunc(found, func(k keeping) bool { return slices.Contains(k.accesses, store) }) {
			continue
		}
		p, k := aliases.Of(store), keeping{l, []ir.Value{store}}
		if !l.has(e, func(v ir.Value) bool {
			if e.IsPlain(v) && v != store {
				if q := aliases.Of(v); q.Origin == p.Origin && q.Offset == p.Offset {
					_, own := e.Access(v)
					k.accesses = append(k.accesses, v)
					return own != t
				}
			}
			return v != store && aliases.Touches(v, p) != 0 ||
				!e.Op(v).IsTerminator() && e.Effects(v)&ir.SideEffects != 0
		}) {
			found = append(found, k)
		}
	}
	return found
}

func keep(e *ssa.Editor, all []keeping) {
	var variables []ir.Value
	var exit ir.Block
	for i, k := range all {
		if from := k.exiting[0]; i == 0 || all[i-1].loop != k.loop {
			outside := slices.IndexFunc(e.Succs(from), func(to ir.Block) bool { return !e.Graph.Contains(k.id, to) })
			exit = edit.Funnel(e.Func, e.Succs(from)[outside], k.exiting)
		}
		ptr, t := e.Access(k.accesses[0])
		slot, align := e.NewAlloca(t), e.Inst(k.accesses[0]).Align()
		before, after := e.Before(e.Terminator(k.preheader)), e.Before(e.Terminator(exit))
		before.Store(before.Load(t, ptr, align), slot, 1)
		after.Store(after.Load(t, slot, 1), ptr, align)
		for _, v := range k.accesses {
			e.SetArg(v, len(e.Args(v))-1, slot)
		}
		variables = append(variables, slot)
	}
	if variables != nil {
		e.Tidy()
		e.Promote(variables)
	}
}
