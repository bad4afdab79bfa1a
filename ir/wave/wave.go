// Package wave finds the path of a whole wave through a graph, where its lanes wait, and which values they share.
package wave

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir/cfg"
)

// Path says how a wave walks a graph whose lanes may disagree at branches.
//
// The graph is structured: reducible, each loop with a preheader and one latch, blocks in
// WaveOrder. The wave always runs the earliest block at which any lane stands. Lanes bound
// for a later block are parked there, in a mask, and rejoin when the wave arrives. So an edge
// parks its lanes if it is the later edge of a divergent branch, or if it would jump over a
// block where lanes may be parked. Every other edge is an ordinary jump.
//
// Uniformity and the exec-mask code both derive from this, so they cannot disagree: a phi is
// divergent when lanes can be parked at its block, and a loop when one of its exits parks.
type Path[B cfg.ID] struct {
	graph *cfg.Graph[B]
	order []B
	pos   []int32

	// By position.
	since         []int32 // the first position after which lanes may be parked here, or never
	onEntry, past []int32 // the earliest parking place after this block, on reaching it and before its branch
	carried       []int32 // the head of the list of exits whose lanes wait through the loop that begins here
	exits         []exit

	leftApart []bool
	parked    table.Heap[int32]
}

type exit struct{ at, next int32 }

const never = int32(1<<31 - 1)

// Reset starts a plan for the blocks in order, with no branch yet divergent.
func (w *Path[B]) Reset(g *cfg.Graph[B], order []B) {
	w.graph, w.order = g, order
	w.pos = table.Sized(w.pos, g.Len())
	for i, b := range order {
		w.pos[b] = int32(i)
	}
	w.since = table.Filled(w.since, len(order), never)
	w.onEntry, w.past = table.Sized(w.onEntry, len(order)), table.Sized(w.past, len(order))
	w.carried, w.exits = table.Sized(w.carried, len(order)), append(w.exits[:0], exit{})
	w.leftApart = table.Sized(w.leftApart, g.NumLoops()+1)
}

// Sweep visits the blocks in order, asking whether each one's branch is divergent; Rejoins is
// up to date for the block asked about. It reports whether it learnt something that bears on
// blocks already visited, in which case another sweep is needed.
func (w *Path[B]) Sweep(divergent func(B) bool) (again bool) {
	w.parked = append(w.parked[:0], never)
	for i, b := range w.order {
		at := int32(i)
		for w.parked[0] == at {
			w.parked.Pop()
		}
		w.onEntry[i] = w.parked[0]
		for e := w.carried[i]; e != 0; e = w.exits[e].next {
			w.parked.Push(w.exits[e].at)
		}
		w.past[i] = w.parked[0]
		apart := divergent(b)
		for _, s := range w.graph.Succs(b) {
			if w.Parks(b, s, apart) && w.park(b, s) {
				again = true
			}
		}
	}
	return again
}

// park records lanes waiting at to, and reports whether earlier blocks must learn of them.
func (w *Path[B]) park(from, to B) bool {
	g, target, since := w.graph, w.pos[to], w.pos[from]
	w.parked.Push(target)
	news := false
	for l := g.LoopOf(from); !g.Contains(l, to); l = g.Outer(l) {
		news = news || !w.leftApart[l] && g.Outer(l) != cfg.NoLoop // an outer loop's phi may read this one's values
		w.leftApart[l] = true
		since = w.pos[g.Header(l)] // they wait through the loop's later iterations
	}
	if since >= w.since[target] {
		return news
	}
	w.since[target] = since
	if since == w.pos[from] {
		return news
	}
	w.exits, w.carried[since] = append(w.exits, exit{target, w.carried[since]}), int32(len(w.exits))
	return true
}

// Parks reports whether lanes that take an edge wait at its end while the wave goes elsewhere.
func (w *Path[B]) Parks(from, to B, divergent bool) bool {
	target := w.pos[to]
	if w.past[w.pos[from]] < target {
		return true
	}
	if divergent {
		for _, other := range w.graph.Succs(from) {
			if w.pos[other] < target {
				return true
			}
		}
	}
	return false
}

// Before reports whether the wave's order has a before b.
func (w *Path[B]) Before(a, b B) bool { return w.pos[a] < w.pos[b] }

// Rejoins reports whether lanes can be parked at b.
func (w *Path[B]) Rejoins(b B) bool { return w.since[w.pos[b]] != never }

// NextOnEntry returns the earliest block after b where lanes may be parked when the wave reaches b.
func (w *Path[B]) NextOnEntry(b B) (B, bool) { return w.block(w.onEntry[w.pos[b]]) }

// NextOnExit returns the earliest block where lanes may be parked when the wave reaches b's branch.
func (w *Path[B]) NextOnExit(b B) (B, bool) { return w.block(w.past[w.pos[b]]) }

func (w *Path[B]) block(pos int32) (B, bool) {
	if pos == never {
		return 0, false
	}
	return w.order[pos], true
}

// LeftApart reports whether lanes going from one block to another can have left
// a loop on the way in different iterations.
func (w *Path[B]) LeftApart(from, to B) bool {
	for l := w.graph.LoopOf(from); !w.graph.Contains(l, to); l = w.graph.Outer(l) {
		if w.leftApart[l] {
			return true
		}
	}
	return false
}
