// Package loops has the passes that work on natural loops.
package loops

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/combine"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// loop has one way in, by a preheader that only jumps to it, and one way round, by its latch.
type loop struct {
	id                       cfg.Loop
	preheader, header, latch ir.Block
	blocks                   []ir.Block // in reverse postorder, those of inner loops too
	exiting                  []ir.Block
	innermost                bool
}

// deepestLoop bounds the loops that each block is listed in.
const deepestLoop = 16

// find gives the loops their preheaders and latches, and returns them, inner ones first.
func find(e *ssa.Editor) []*loop {
	g := &e.Graph
	if g.NumLoops() == 0 {
		return nil
	}
	before := len(e.Layout)
	for id := cfg.Loop(1); int(id) <= g.NumLoops(); id++ {
		header := g.Header(id)
		outside, inside := g.Sides(id)
		if len(slices.Compact(slices.Clone(g.Preds(header)))) < len(g.Preds(header)) {
			continue // a switch has two edges to it
		}
		if len(outside) > 1 || len(g.Succs(outside[0])) > 1 {
			edit.Funnel(e.Func, header, outside)
		}
		if len(inside) > 1 {
			latch := edit.Funnel(e.Func, header, inside)
			for _, b := range inside {
				if hints := e.Attached(e.Terminator(b), ir.MDLoop); hints != 0 && g.LoopOf(b) == id {
					e.Attach(e.Terminator(latch), ir.MDLoop, hints)
					e.DropMetadata(e.Terminator(b), ir.MDLoop)
				}
			}
		}
	}
	if len(e.Layout) > before {
		e.Tidy()
	}
	all := make([]loop, g.NumLoops()+1)
	for _, b := range g.RPO {
		for id := g.LoopOf(b); id != cfg.NoLoop && g.Depth(b)-g.Depth(g.Header(id)) < deepestLoop; id = g.Outer(id) {
			l := &all[id]
			l.blocks = append(l.blocks, b)
			if slices.ContainsFunc(g.Succs(b), func(to ir.Block) bool { return !g.Contains(id, to) }) {
				l.exiting = append(l.exiting, b)
			}
		}
	}
	var found []*loop
	height := make([]int, len(all))
	for id := cfg.Loop(1); int(id) < len(all); id++ {
		l := &all[id]
		height[g.Outer(id)] = max(height[g.Outer(id)], height[id]+1)
		if outside, inside := g.Sides(id); len(outside) == 1 && len(inside) == 1 && len(g.Succs(outside[0])) == 1 &&
			height[id] < deepestLoop {
			l.id, l.preheader, l.header, l.latch, l.innermost = id, outside[0], g.Header(id), inside[0], height[id] == 0
			found = append(found, l)
		}
	}
	return found
}

// hint returns the operands of one of the loop's hints, such as llvm.loop.unroll.count, or nil.
func (l *loop) hint(e *ssa.Editor, name string) []ir.MDOperand {
	for _, op := range e.Module.Node(e.Attached(e.Terminator(l.latch), ir.MDLoop)).Ops {
		if hint := e.Module.Node(op.Node).Ops; len(hint) > 0 && hint[0].Text == name {
			return hint
		}
	}
	return nil
}

func (l *loop) varies(e *ssa.Editor, v ir.Value) bool {
	home := e.Inst(v).Block
	return home != 0 && (int(home) >= e.Graph.Len() || e.Graph.Contains(l.id, home))
}

func (l *loop) size(e *ssa.Editor) (n int) {
	for _, b := range l.blocks {
		n += len(e.Insts(b))
	}
	return n
}

// copyable reports whether two versions of the loop may run in the place of one.
func (l *loop) copyable(e *ssa.Editor) bool {
	return !l.has(e, func(v ir.Value) bool { return bound(e, v) })
}

// duplicate makes a second version of the loop, with the same exits and as yet no way in.
func (l *loop) duplicate(e *ssa.Editor, copier *edit.Copier) {
	copier.Forget(l.blocks...)
	copier.Duplicate(l.blocks...)
	for _, b := range l.exiting {
		for _, to := range e.Succs(b) {
			if !e.Graph.Contains(l.id, to) {
				copier.Join(b, to)
			}
		}
	}
}

// rewrite calls change for each loop, while the values that are used outside them are in variables.
func rewrite(e *ssa.Editor, loops []*loop, change func(i int, copier *edit.Copier)) {
	region := make([]int32, e.NumBlocks())
	for i, l := range loops {
		for _, b := range l.blocks {
			region[b] = int32(i + 1)
		}
	}
	variables, copier := e.Demote(region), e.NewCopier(&e.Body)
	for i := range loops {
		change(i, copier)
	}
	e.Tidy()
	e.Promote(variables)
}

func (l *loop) has(e *ssa.Editor, is func(ir.Value) bool) bool {
	return slices.ContainsFunc(l.blocks, func(b ir.Block) bool { return slices.ContainsFunc(e.Insts(b), is) })
}

// bound reports whether v must not be copied to where other lanes or threads might not meet it.
func bound(e *ssa.Editor, v ir.Value) bool { return e.Effects(v)&ir.Convergent != 0 || unique(e, v) }

// unique reports whether v must not be copied at all.
func unique(e *ssa.Editor, v ir.Value) bool {
	callee := e.Callee(v)
	return e.Type(v) == ir.Token || e.Op(v) == ir.Alloca || e.CallAttrs(v).Fn.Has("noduplicate") ||
		callee != nil && callee.Attrs.Fn.Has("noduplicate")
}

// Rotate is the loop-rotate pass. It copies a header that tests whether to go on into the
// preheader, so that the loop's own test comes last and its body is certain to run.
func Rotate(e *ssa.Editor) {
	const largestHeader = 16
	loops := slices.DeleteFunc(find(e), func(l *loop) bool {
		list, size := e.Insts(l.header), 0
		for _, v := range list {
			if op := e.Op(v); op != ir.Phi && (op != ir.ExtractElement || !e.IsConst(e.Arg(v, 1))) {
				size++
			}
		}
		return e.Op(e.Terminator(l.header)) != ir.CondBr || !slices.Contains(l.exiting, l.header) ||
			slices.Contains(l.exiting, l.latch) || size > largestHeader ||
			slices.ContainsFunc(list, func(v ir.Value) bool { return bound(e, v) })
	})
	if len(loops) == 0 {
		return
	}
	region, first := make([]int32, e.NumBlocks()), ir.Value(e.NumValues())
	for i, l := range loops {
		region[l.header] = int32(i + 1)
	}
	variables, copier := e.Demote(region), e.NewCopier(&e.Body)
	for _, l := range loops {
		for _, phi := range e.Phis(l.header) {
			copier.Values[phi] = e.Incoming(phi, l.preheader)
		}
		guard := copier.Duplicate(l.header)[0]
		for _, to := range e.Succs(l.header) {
			copier.Join(l.header, to)
		}
		e.Jump(l.preheader, guard)
		copier.Forget(l.header)
		if hints := e.Attached(e.Terminator(l.latch), ir.MDLoop); hints != 0 {
			e.Attach(e.Terminator(l.header), ir.MDLoop, hints)
			e.DropMetadata(e.Terminator(l.latch), ir.MDLoop)
		}
	}
	e.Tidy()
	e.Promote(variables)
	e.TrivialPhis()
	combine.Since(e, first) // the copies often have constants to work on
}

// Delete removes the loops that are certain to end, and that leave nothing behind.
func Delete(e *ssa.Editor) {
	loops, g := find(e), &e.Graph
	if len(loops) == 0 {
		return
	}
	needed := make([]bool, g.NumLoops()+1)
	for _, b := range g.RPO {
		for _, v := range e.Insts(b) {
			if !e.Op(v).IsTerminator() && !e.Effects(v).Removable() {
				needed[g.LoopOf(b)] = true
			}
			for _, arg := range e.Args(v) {
				if home := e.Inst(arg).Block; home != 0 && !g.Contains(g.LoopOf(home), b) {
					needed[g.LoopOf(home)] = true
				}
			}
		}
	}
	for _, l := range loops {
		if needed[l.id] || !l.innermost || len(l.exiting) != 1 || e.Op(e.Terminator(l.exiting[0])) != ir.CondBr ||
			g.Irreducible {
			continue
		}
		if trips, _, _ := simulate(e, l); trips > 0 || l.hint(e, "llvm.loop.mustprogress") != nil ||
			e.Attrs.Fn.Has("mustprogress") {
			targets := e.Succs(l.exiting[0])
			exit := targets[slices.IndexFunc(targets, func(b ir.Block) bool { return !g.Contains(l.id, b) })]
			e.Jump(l.preheader, exit)
			edit.RenameIncoming(e.Func, exit, l.exiting[0], l.preheader)
		}
	}
	e.Analyze()
}
