// Package cfg analyses control-flow graphs: order, dominators and loops.
// It serves both the IR and the machine IR.
package cfg

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
)

// ID is a dense block handle.
type ID interface{ ~uint32 }

// Graph is a control-flow graph with its dominator tree and natural loops.
// Blocks that the entry does not reach have no edges. The zero value is ready for Build.
type Graph[B ID] struct {
	// RPO lists the reachable blocks in reverse postorder, first successors first.
	RPO []B
	// Irreducible reports a cycle that can be entered at more than one block.
	Irreducible bool

	edges        []B
	succs, preds []stretch // of edges, by block
	rank         []int32   // position in RPO, or -1
	dominators[B]
	loops[B]
	walk []step[B]
}

type stretch struct{ first, end int32 }

type step[B ID] struct {
	block B
	left  int32 // successors not yet visited
}

// Build analyses the graph of blocks 0 to n-1, reusing the storage of any earlier one, and its results if it has the same edges.
func (g *Graph[B]) Build(n int, entry B, succs func(B) []B) {
	if n == g.Len() && g.RPO[0] == entry && !slices.ContainsFunc(g.RPO, func(b B) bool { return !slices.Equal(succs(b), g.Succs(b)) }) {
		return
	}
	g.search(n, entry, succs)
	g.findPreds()
	g.findDominators(n)
	g.findLoops(n)
}

// findPreds lays the lists out as those of the successors are, from the counts that search has left.
func (g *Graph[B]) findPreds() {
	at := int32(len(g.edges))
	for _, b := range g.RPO {
		g.preds[b], at = stretch{at, at}, at+g.preds[b].end
	}
	g.edges = table.Grown(g.edges, int(at))
	for _, b := range g.RPO {
		for _, s := range g.Succs(b) {
			g.edges[g.preds[s].end] = b
			g.preds[s].end++
		}
	}
}

// search numbers the blocks depth first.
func (g *Graph[B]) search(n int, entry B, succs func(B) []B) {
	g.rank = table.Filled(g.rank, n, -1)
	g.preorder = table.Filled(g.preorder, n, -1)
	g.RPO, g.visited, g.parent = table.Room(g.RPO, n), table.Room(g.visited, n), table.Room(g.parent, n)
	g.walk = table.Room(g.walk, n)
	g.edges, g.succs, g.preds = table.Room(g.edges, 4*n), table.Sized(g.succs, n), table.Sized(g.preds, n)
	visit := func(b B, parent int32) {
		g.preorder[b] = int32(len(g.visited))
		g.visited, g.parent = append(g.visited, b), append(g.parent, parent)
		first := int32(len(g.edges))
		for _, s := range succs(b) {
			g.edges = append(g.edges, s)
			g.preds[s].end++
		}
		g.succs[b] = stretch{first, int32(len(g.edges))}
		g.walk = append(g.walk, step[B]{b, g.succs[b].end - first})
	}
	visit(entry, 0)
	for len(g.walk) > 0 {
		top := &g.walk[len(g.walk)-1]
		if top.left == 0 {
			g.RPO = append(g.RPO, top.block)
			g.walk = g.walk[:len(g.walk)-1]
			continue
		}
		top.left--
		if s := g.edges[g.succs[top.block].first+top.left]; g.preorder[s] < 0 {
			visit(s, g.preorder[top.block])
		}
	}
	for i, j := 0, len(g.RPO)-1; i <= j; i, j = i+1, j-1 {
		g.RPO[i], g.RPO[j] = g.RPO[j], g.RPO[i]
		g.rank[g.RPO[i]], g.rank[g.RPO[j]] = int32(i), int32(j)
	}
}

// Len returns the number of block handles, reachable or not.
func (g *Graph[B]) Len() int { return len(g.rank) }

// Succs returns the successors of b, one for each edge.
func (g *Graph[B]) Succs(b B) []B { return g.blocks(g.succs[b]) }

func (g *Graph[B]) blocks(s stretch) []B { return g.edges[s.first:s.end:s.end] }

// Preds returns the reachable predecessors of b, one for each edge, in reverse postorder.
func (g *Graph[B]) Preds(b B) []B { return g.blocks(g.preds[b]) }

// Reachable reports whether a path leads from the entry to b.
func (g *Graph[B]) Reachable(b B) bool { return g.rank[b] >= 0 }

// Rank returns the position of a reachable block in RPO.
func (g *Graph[B]) Rank(b B) int { return int(g.rank[b]) }
