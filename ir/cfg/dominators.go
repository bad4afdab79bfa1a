package cfg

import "github.com/wavepipe/wavepipe/internal/leaf/table"

// dominators holds the tree and the working storage of Lengauer and Tarjan's
// algorithm, which works on depth-first numbers.
type dominators[B ID] struct {
	idom        []B
	enter, size []int32 // a block dominates those whose enter lies in [enter, enter+size)

	preorder                   []int32
	visited                    []B
	parent, semi, label, dom   []int32
	ancestor, bucket, next, up []int32
}

func (g *Graph[B]) findDominators(n int) {
	count := len(g.visited)
	g.semi, g.label = table.Sized(g.semi, count), table.Sized(g.label, count)
	g.dom, g.next = table.Sized(g.dom, count), table.Sized(g.next, count)
	g.ancestor, g.bucket = table.Filled(g.ancestor, count, -1), table.Filled(g.bucket, count, -1)
	for i := range int32(count) {
		g.semi[i], g.label[i] = i, i
	}
	for w := int32(count - 1); w > 0; w-- {
		for _, p := range g.Preds(g.visited[w]) {
			if v := g.preorder[p]; v <= w {
				g.semi[w] = min(g.semi[w], v)
			} else {
				g.semi[w] = min(g.semi[w], g.semi[g.lowestOnPath(v)])
			}
		}
		g.next[w], g.bucket[g.semi[w]] = g.bucket[g.semi[w]], w
		parent := g.parent[w]
		g.ancestor[w] = parent
		for v := g.bucket[parent]; v >= 0; v = g.next[v] {
			g.dom[v] = parent
			if u := g.lowestOnPath(v); g.semi[u] < g.semi[v] {
				g.dom[v] = u
			}
		}
		g.bucket[parent] = -1
	}
	g.idom = table.Sized(g.idom, n)
	for w, b := range g.visited {
		if g.dom[w] != g.semi[w] {
			g.dom[w] = g.dom[g.dom[w]]
		}
		g.idom[b] = g.visited[g.dom[w]]
	}
	g.numberTree(n)
}

// lowestOnPath returns the linked ancestor of v with the lowest semidominator, compressing the path.
func (d *dominators[B]) lowestOnPath(v int32) int32 {
	if d.ancestor[v] < 0 {
		return v
	}
	if d.ancestor[d.ancestor[v]] < 0 {
		return d.label[v]
	}
	d.up = d.up[:0]
	for u := v; d.ancestor[d.ancestor[u]] >= 0; u = d.ancestor[u] {
		d.up = append(d.up, u)
	}
	for i := len(d.up) - 1; i >= 0; i-- {
		u := d.up[i]
		a := d.ancestor[u]
		if d.semi[d.label[a]] < d.semi[d.label[u]] {
			d.label[u] = d.label[a]
		}
		d.ancestor[u] = d.ancestor[a]
	}
	return d.label[v]
}

func (g *Graph[B]) numberTree(n int) {
	g.enter, g.size = table.Sized(g.enter, n), table.Sized(g.size, n)
	g.next = numberTree(g.RPO, g.idom, g.enter, g.size, g.next)
}

// numberTree gives each node its preorder number and subtree size, children in the order listed.
// A parent is listed before its children. It returns its scratch slice.
func numberTree[B ID](nodes, parent []B, enter, size, free []int32) []int32 {
	for i := len(nodes) - 1; i > 0; i-- {
		size[nodes[i]]++
		size[parent[nodes[i]]] += size[nodes[i]]
	}
	size[nodes[0]]++
	free = table.Sized(free, len(enter))
	free[nodes[0]] = 1
	for _, b := range nodes[1:] {
		enter[b] = free[parent[b]]
		free[parent[b]] += size[b]
		free[b] = enter[b] + 1
	}
	return free
}

// Idom returns the immediate dominator of a reachable block; the entry is its own.
func (g *Graph[B]) Idom(b B) B { return g.idom[b] }

// Dominates reports whether every path from the entry to the reachable block b passes a.
func (g *Graph[B]) Dominates(a, b B) bool {
	return uint32(g.enter[b]-g.enter[a]) < uint32(g.size[a])
}
