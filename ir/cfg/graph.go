// Package cfg analyses control-flow graphs: order, dominators and loops.
// It serves both the IR and the machine IR.
package cfg

import "github.com/wavepipe/wavepipe/internal/leaf/table"

// ID is a dense block handle.
type ID interface{ ~uint32 }

// Graph is a control-flow graph with its dominator tree and natural loops.
// Blocks that the entry does not reach have no edges. The zero value is ready for Build.
type Graph[B ID] struct {
	// RPO lists the reachable blocks in reverse postorder, first successors first.
	RPO []B
	// Irreducible reports a cycle that can be entered at more than one block.
	Irreducible bool

	succs, preds table.Groups[B]
	rank         []int32 // position in RPO, or -1
	dominators[B]
	loops[B]
	walk []step[B]
}

type step[B ID] struct {
	block B
	left  int32 // successors not yet visited
}

// Build analyses the graph of blocks 0 to n-1, reusing the storage of any earlier one.
func (g *Graph[B]) Build(n int, entry B, succs func(B) []B) {
	g.search(n, entry, succs)
	g.succs.Reset(n)
	g.preds.Reset(n)
	for _, b := range g.RPO {
		for _, s := range succs(b) {
			g.succs.Add(int(b), s)
			g.preds.Add(int(s), b)
		}
	}
	g.succs.Finish()
	g.preds.Finish()
	g.findDominators(n)
	g.findLoops(n)
}

// search numbers the blocks depth first.
func (g *Graph[B]) search(n int, entry B, succs func(B) []B) {
	g.rank = table.Filled(g.rank, n, -1)
	g.preorder = table.Filled(g.preorder, n, -1)
	g.RPO, g.visited, g.parent = g.RPO[:0], g.visited[:0], g.parent[:0]
	visit := func(b B, parent int32) {
		g.preorder[b] = int32(len(g.visited))
		g.visited, g.parent = append(g.visited, b), append(g.parent, parent)
		g.walk = append(g.walk, step[B]{b, int32(len(succs(b)))})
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
		if s := succs(top.block)[top.left]; g.preorder[s] < 0 {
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
func (g *Graph[B]) Succs(b B) []B { return g.succs.Of(int(b)) }

// Preds returns the reachable predecessors of b, one for each edge, in reverse postorder.
func (g *Graph[B]) Preds(b B) []B { return g.preds.Of(int(b)) }

// Reachable reports whether a path leads from the entry to b.
func (g *Graph[B]) Reachable(b B) bool { return g.rank[b] >= 0 }

// Rank returns the position of a reachable block in RPO.
func (g *Graph[B]) Rank(b B) int { return int(g.rank[b]) }
