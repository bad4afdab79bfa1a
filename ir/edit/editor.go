// Package edit has what a pass needs to change IR functions.
//
// The IR has no use lists. A pass records replacements and removals as it sweeps,
// and Commit applies them all in one more sweep, so no edit costs more than constant time.
package edit

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
)

// Editor changes one function at a time, and keeps its storage for the next.
type Editor struct {
	*ir.Func
	Types *ir.Types
	// Graph is as Analyze last found it.
	Graph cfg.Graph[ir.Block]

	forward  []ir.Value
	edits    []pendingEdit
	pending  bool
	list     []ir.Value
	promoter promoter
	copier   Copier
	order    []ir.Block
	counts   []int32
	sweeper  Sweeper
	old      ir.Body
}

type pendingEdit struct {
	first, last, next ir.Value // the list of what goes before an instruction, and its own place in such a list
	removed           bool
}

func (e *Editor) edit(v ir.Value) *pendingEdit {
	if int(v) >= len(e.edits) {
		e.edits = table.Grown(e.edits, e.NumValues()+64)
	}
	e.pending = true
	return &e.edits[v]
}

// Open starts on a function, and deletes its unreachable blocks.
func (e *Editor) Open(f *ir.Func) {
	e.Func, e.Types = f, f.Module.Types
	e.forward, e.edits, e.pending = e.forward[:0], e.edits[:0], false
	e.Analyze()
}

// Close commits, and renumbers the function if most of its values are garbage.
func (e *Editor) Close() {
	if e.Commit(); e.NumValues() > 64+3*e.Size() {
		e.Compact()
	}
}

// Replace removes instruction v and gives its uses to another value.
func (e *Editor) Replace(v, with ir.Value) {
	if with = e.Resolve(with); with == v {
		with = e.Poison(e.Type(v))
	}
	if int(v) >= len(e.forward) {
		e.forward = table.Grown(e.forward, e.NumValues())
	}
	e.forward[v] = with
	e.Remove(v)
}

// Remove deletes an instruction that nothing will use.
func (e *Editor) Remove(v ir.Value) {
	e.edit(v).removed = true
}

// Removed reports whether v waits to be deleted.
func (e *Editor) Removed(v ir.Value) bool { return int(v) < len(e.edits) && e.edits[v].removed }

// Resolve returns what stands for v after the replacements so far.
func (e *Editor) Resolve(v ir.Value) ir.Value {
	last := v
	for int(last) < len(e.forward) && e.forward[last] != 0 {
		last = e.forward[last]
	}
	for v != last {
		e.forward[v], v = last, e.forward[v]
	}
	return last
}

// Refresh resolves the operands of v, and returns them.
func (e *Editor) Refresh(v ir.Value) []ir.Value {
	args := e.Args(v)
	for i, arg := range args {
		if int(arg) < len(e.forward) && e.forward[arg] != 0 {
			args[i] = e.Resolve(arg)
		}
	}
	return args
}

// Place puts new instruction v before a placed one, after those put there earlier.
func (e *Editor) Place(v, before ir.Value) ir.Value {
	in, at := e.Inst(v), e.Inst(before)
	in.Block, in.Position = at.Block, at.Position
	e.edit(v)
	if list := e.edit(before); list.first == 0 {
		list.first, list.last = v, v
	} else {
		e.edits[list.last].next, list.last = v, v
	}
	return v
}

// Cursor makes instructions before a placed one.
type Cursor struct {
	*Editor
	At ir.Value
}

// Before returns a cursor before v.
func (e *Editor) Before(v ir.Value) Cursor { return Cursor{e, v} }

// Emit makes any instruction.
func (c Cursor) Emit(op ir.Op, t ir.Type, args ...ir.Value) ir.Value {
	return c.Place(c.New(op, t, args...), c.At)
}

// Load makes a plain load.
func (c Cursor) Load(t ir.Type, ptr ir.Value, align uint64) ir.Value {
	v := c.Emit(ir.Load, t, ptr)
	c.Inst(v).SetAlign(align)
	return v
}

// Store makes a plain store.
func (c Cursor) Store(x, ptr ir.Value, align uint64) ir.Value {
	v := c.Emit(ir.Store, ir.Void, x, ptr)
	c.Inst(v).SetAlign(align)
	return v
}

// Offset adds bytes to a pointer.
func (c Cursor) Offset(ptr ir.Value, bytes int64) ir.Value {
	if bytes == 0 {
		return ptr
	}
	v := c.Emit(ir.GEP, c.Type(ptr), ptr, c.ConstSigned(c.IndexType(c.Type(ptr)), bytes))
	c.Inst(v).SetElemType(ir.I8)
	return v
}

// Reinterpret gives x's bits another type of the same size.
func (c Cursor) Reinterpret(x ir.Value, t ir.Type) ir.Value {
	asInt := func(t ir.Type) ir.Type { return t.WithElem(ir.Int(c.Types.Bits(t.Elem()))) }
	switch from := c.Type(x); {
	case from == t:
		return x
	case from.Elem().IsPtr():
		return c.Reinterpret(c.Emit(ir.PtrToInt, asInt(from), x), t)
	case t.Elem().IsPtr():
		return c.Emit(ir.IntToPtr, t, c.Reinterpret(x, asInt(t)))
	}
	return c.Emit(ir.BitCast, t, x)
}

// NewAlloca adds a private variable to the entry block.
func (e *Editor) NewAlloca(t ir.Type) ir.Value {
	return e.Place((&ir.Builder{Func: e.Func}).Alloca(t), e.Insts(e.Entry())[0])
}

// Commit applies the edits, and reports whether there were any.
func (e *Editor) Commit() bool {
	if !e.pending {
		return false
	}
	if len(e.forward) > 0 {
		e.ReplaceAll(e.forward)
	}
	for _, b := range e.Layout {
		list := e.Insts(b)
		at := 0
		for at < len(list) && !e.isEdited(list[at]) {
			at++
		}
		if at < len(list) {
			e.list = append(table.Room(e.list, len(list)), list[:at]...)
			for _, v := range list[at:] {
				if e.isEdited(v) {
					e.keep(v)
				} else {
					e.list = append(e.list, v)
				}
			}
			e.SetInsts(b, e.list)
		}
	}
	e.forward, e.edits, e.pending = e.forward[:0], e.edits[:0], false
	return true
}

func (e *Editor) isEdited(v ir.Value) bool {
	return int(v) < len(e.edits) && (e.edits[v].first != 0 || e.edits[v].removed)
}

func (e *Editor) keep(v ir.Value) {
	if int(v) < len(e.edits) {
		for earlier := e.edits[v].first; earlier != 0; earlier = e.edits[earlier].next {
			e.keep(earlier)
		}
		if e.edits[v].removed {
			return
		}
	}
	e.list = append(e.list, v)
}

// Analyze commits, builds Graph, deletes unreachable blocks, and takes from phis the
// edges that no longer exist. So a pass that only removes edges may leave phis to it.
func (e *Editor) Analyze() {
	e.Commit()
	g := &e.Graph
	g.Build(e.NumBlocks(), e.Entry(), e.Succs)
	if len(g.RPO) < len(e.Layout) {
		e.Layout = slices.DeleteFunc(e.Layout, func(b ir.Block) bool { return !g.Reachable(b) })
	}
	var edges []int32
	for _, b := range e.Layout {
		first := e.Insts(b)[0]
		if e.Op(first) != ir.Phi || len(e.Args(first)) == len(g.Preds(b)) {
			continue
		}
		edges = table.Grown(edges, e.NumBlocks())
		for _, phi := range e.Phis(b) {
			for _, p := range g.Preds(b) {
				edges[p]++
			}
			args, from, n := e.Args(phi), e.Targets(phi), 0
			for i, p := range from {
				if edges[p] > 0 {
					edges[p]--
					args[n], from[n] = args[i], p
					n++
				}
			}
			e.SetArgs(phi, args[:n]...)
			e.SetTargets(phi, from[:n]...)
		}
	}
}

// Jump replaces b's terminator by a branch to one of its successors; Analyze mends the phis.
func (e *Editor) Jump(b, to ir.Block) { Jump(e.Func, b, to) }

// DeadCode commits, then deletes every instruction that no effect depends on.
func (e *Editor) DeadCode() {
	e.Commit()
	e.sweeper.Sweep(e.Func)
}

// DominatorOrder returns the blocks so that each is directly followed by those that it dominates.
// It is a topological order too, but for back edges. It is valid until the next call.
func (e *Editor) DominatorOrder() []ir.Block {
	g := &e.Graph
	e.counts, e.order = table.Sized(e.counts, 2*g.Len()), table.Sized(e.order, len(g.RPO))
	size, next, order := e.counts[:g.Len()], e.counts[g.Len():], e.order
	for _, b := range slices.Backward(g.RPO[1:]) {
		size[b]++
		size[g.Idom(b)] += size[b]
	}
	order[0], next[g.RPO[0]] = g.RPO[0], 1
	for _, b := range g.RPO[1:] {
		at := next[g.Idom(b)]
		order[at], next[b], next[g.Idom(b)] = b, at+1, at+size[b]
	}
	return order
}
