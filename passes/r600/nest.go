package r600

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/isa/r600"
)

// nester lays a reducible graph out as nested branches and loops, copying no block.
//
// It walks the dominator tree. A block with one way in stands inside its predecessor's branch; any
// other follows all that its dominator's branch, or the loop that it leaves, contains. Lanes that have
// taken an edge to a block further on are pending. If all pending lanes are bound for the block that comes
// next it needs no test. Otherwise each pending edge records its target in one register, and a guard tests that.
type nester struct {
	*selector
	graph     *cfg.Graph[ir.Block]
	below     [][]ir.Block // by block: those that follow its branch
	afterLoop [][]ir.Block // by loop
	exits     [][]*edge    // by loop
	next      operand
}

// edge is a pending edge, whose code ends the block from.
type edge struct {
	from     *block
	to       ir.Block
	recorded bool
}

func (s *selector) nest(g *cfg.Graph[ir.Block]) {
	n := nester{selector: s, graph: g, below: make([][]ir.Block, g.Len()),
		afterLoop: make([][]ir.Block, g.NumLoops()+1), exits: make([][]*edge, g.NumLoops()+1),
		next: s.newRegister(register{channel: anyChannel, pinned: true})}
	for _, b := range g.RPO[1:] {
		if parent := g.Idom(b); g.Left(parent, b) != cfg.NoLoop {
			n.afterLoop[g.Left(parent, b)] = append(n.afterLoop[g.Left(parent, b)], b)
		} else if !n.standsInside(parent, b) {
			n.below[parent] = append(n.below[parent], b)
		}
	}
	n.node(s.f.Entry())
}

// standsInside reports whether the edge from a block is the only way into another, and leaves no loop.
func (n *nester) standsInside(from, to ir.Block) bool {
	ways := len(n.graph.Preds(to))
	if n.graph.IsHeader(to) && !n.graph.Contains(n.graph.LoopOf(to), from) {
		ways-- // its latch
	}
	return ways == 1 && n.graph.Left(from, to) == cfg.NoLoop
}

func (n *nester) place(b *block) *block {
	b.index, n.blocks = len(n.blocks), append(n.blocks, b)
	n.enter(b)
	return b
}

func (n *nester) mark(end ending) { n.place(&block{end: end}) }

// node lays out a block, or the loop that it heads, with all that it dominates. It returns the edges left pending.
func (n *nester) node(b ir.Block) []*edge {
	if !n.graph.IsHeader(b) {
		return n.tree(b)
	}
	loop := n.graph.LoopOf(b)
	n.mark(beginLoop)
	n.tree(b)
	n.mark(endLoop)
	pending, outer := n.exits[loop], n.graph.Outer(loop)
	for {
		i := slices.IndexFunc(pending, func(e *edge) bool { return !n.graph.Contains(outer, e.to) })
		if i < 0 {
			return n.follow(n.afterLoop[loop], pending)
		}
		n.guard(pending[i].to, pending)
		n.mark(breakLoop)
		n.mark(endIf)
		var leaving []*edge
		leaving, pending = boundFor(pending[i].to, pending)
		n.exits[outer] = append(n.exits[outer], leaving...)
	}
}

func boundFor(b ir.Block, edges []*edge) (bound, others []*edge) {
	for _, e := range edges {
		if e.to == b {
			bound = append(bound, e)
		} else {
			others = append(others, e)
		}
	}
	return bound, others
}

func (n *nester) follow(blocks []ir.Block, pending []*edge) []*edge {
	for _, b := range blocks {
		_, others := boundFor(b, pending)
		if len(others) == 0 {
			pending = n.node(b)
			continue
		}
		n.guard(b, pending)
		pending = append(others, n.node(b)...)
		n.mark(endIf)
	}
	return pending
}

func (n *nester) guard(b ir.Block, pending []*edge) {
	for _, e := range pending {
		if !e.recorded {
			e.recorded, e.from.insts = true, append(e.from.insts, move(n.next, constant(uint32(e.to))))
		}
	}
	n.mark(beginIf)
	n.add(n.fitted(r600.PredSetEInt, n.next, constant(uint32(b)))).UpdateExec = true
}

func (n *nester) tree(b ir.Block) (pending []*edge) {
	own, succs := n.place(n.blockOf[b]), n.f.Succs(b)
	if len(succs) == 1 {
		pending = n.take(b, succs[0])
	}
	if len(succs) < 2 {
		return n.follow(n.below[b], pending)
	}
	// A side that breaks goes first, since the other then needs no nesting; a bare edge goes last, where it may vanish.
	leaves := func(to ir.Block) bool { return n.graph.Left(b, to) != cfg.NoLoop }
	first, second := succs[0], succs[1]
	if !leaves(first) && (leaves(second) || !n.standsInside(b, first)) {
		first, second = second, first
	}
	n.branchOn(n.get(n.f.Arg(n.f.Terminator(b), 0))[0], first == succs[0])
	own.end = beginIf
	side := func(to ir.Block) []*edge {
		own.succs = append(own.succs, n.place(new(block)))
		return n.take(b, to)
	}
	if pending = side(first); leaves(first) {
		n.mark(endIf)
		pending = side(second)
	} else {
		n.mark(beginElse)
		pending = append(pending, side(second)...)
		n.mark(endIf)
	}
	return n.follow(n.below[b], pending)
}

// take ends the current block with an edge.
func (n *nester) take(from, to ir.Block) []*edge {
	e := &edge{from: n.block, to: to}
	n.copyPhis(from, to)
	e.from.succs = append(e.from.succs, n.blockOf[to])
	switch loop := n.graph.LoopOf(from); {
	case n.graph.Left(from, to) != cfg.NoLoop:
		n.exits[loop] = append(n.exits[loop], e)
		n.mark(breakLoop)
		return nil
	case n.standsInside(from, to):
		return n.node(to)
	}
	return []*edge{e}
}

// copyPhis makes an edge's copies as if all at once: a source that is itself a destination is saved first.
func (n *nester) copyPhis(from, to ir.Block) {
	var copies []*inst
	written := map[r600.Sel]bool{}
	for _, phi := range n.f.Phis(to) {
		incoming := n.f.Incoming(phi, from)
		if n.f.Op(incoming) == ir.Undef {
			continue
		}
		for i, source := range n.get(incoming) {
			if destination := n.values[phi][i]; source != destination {
				if written[source.Sel] {
					source = n.add(move(n.newScalar(), source)).Dst
				}
				copies, written[destination.Sel] = append(copies, move(destination, source)), true
			}
		}
	}
	n.block.insts = append(n.block.insts, copies...)
}
