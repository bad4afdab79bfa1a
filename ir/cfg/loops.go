package cfg

import "github.com/wavepipe/wavepipe/internal/leaf/table"

// Loop is a handle of a natural loop. Inner loops have lower numbers than those round them.
type Loop uint32

// NoLoop stands for the function outside all loops. It contains every block.
const NoLoop Loop = 0

type loops[B ID] struct {
	loopOf            []Loop
	header            []B
	outer, root, list []Loop
	depth, from, span []int32
	work              []B
}

// findLoops walks back from each latch, inner loops first, stepping over the loops already found.
func (g *Graph[B]) findLoops(n int) {
	g.loopOf = table.Sized(g.loopOf, n)
	g.header, g.outer, g.root = append(g.header[:0], g.RPO[0]), append(g.outer[:0], NoLoop), append(g.root[:0], NoLoop)
	g.Irreducible = false
	for i := len(g.RPO) - 1; i >= 0; i-- {
		head := g.RPO[i]
		for _, p := range g.Preds(head) {
			if int(g.rank[p]) < i {
				continue
			}
			if g.Dominates(head, p) {
				g.work = append(g.work, p)
			} else {
				g.Irreducible = true
			}
		}
		if len(g.work) > 0 {
			g.collectLoop(head)
		}
	}
	count := len(g.header)
	g.depth, g.list = table.Sized(g.depth, count), append(g.list[:0], NoLoop)
	for l := Loop(count - 1); l > NoLoop; l-- {
		g.depth[l] = g.depth[g.outer[l]] + 1
		g.list = append(g.list, l)
	}
	g.from, g.span = table.Sized(g.from, count), table.Sized(g.span, count)
	g.next = numberTree(g.list, g.outer, g.from, g.span, g.next)
}

func (g *Graph[B]) collectLoop(head B) {
	loop := Loop(len(g.header))
	g.header, g.outer, g.root = append(g.header, head), append(g.outer, NoLoop), append(g.root, loop)
	g.loopOf[head] = loop
	for len(g.work) > 0 {
		b := g.work[len(g.work)-1]
		g.work = g.work[:len(g.work)-1]
		inner := g.loopOf[b]
		if inner == NoLoop {
			g.loopOf[b] = loop
			g.work = append(g.work, g.Preds(b)...)
			continue
		}
		for g.root[inner] != inner {
			g.root[inner] = g.root[g.root[inner]]
			inner = g.root[inner]
		}
		if inner != loop {
			g.outer[inner], g.root[inner] = loop, loop
			g.work = append(g.work, g.Preds(g.header[inner])...)
		}
	}
}

// NumLoops returns the highest loop handle; the loops are 1 to NumLoops.
func (g *Graph[B]) NumLoops() int { return len(g.header) - 1 }

// LoopOf returns the innermost loop that holds b.
func (g *Graph[B]) LoopOf(b B) Loop { return g.loopOf[b] }

// Header returns the block by which a loop is entered.
func (g *Graph[B]) Header(l Loop) B { return g.header[l] }

// Sides returns the blocks that enter a loop, and those that go round it.
func (g *Graph[B]) Sides(id Loop) (outside, inside []B) {
	for _, p := range g.Preds(g.Header(id)) {
		if g.Contains(id, p) {
			inside = append(inside, p)
		} else {
			outside = append(outside, p)
		}
	}
	return outside, inside
}

// IsHeader reports whether b heads a loop.
func (g *Graph[B]) IsHeader(b B) bool { return g.loopOf[b] != NoLoop && g.header[g.loopOf[b]] == b }

// Outer returns the loop directly round l.
func (g *Graph[B]) Outer(l Loop) Loop { return g.outer[l] }

// Depth returns how many loops hold b.
func (g *Graph[B]) Depth(b B) int { return int(g.depth[g.loopOf[b]]) }

// Contains reports whether b lies in l or a loop inside it.
func (g *Graph[B]) Contains(l Loop, b B) bool {
	return uint32(g.from[g.loopOf[b]]-g.from[l]) < uint32(g.span[l])
}

// Left returns the outermost loop that holds from but not to, or NoLoop if going there leaves none.
func (g *Graph[B]) Left(from, to B) Loop {
	left := NoLoop
	for l := g.loopOf[from]; !g.Contains(l, to); l = g.outer[l] {
		left = l
	}
	return left
}

// Anchor returns the nearest dominator of b that lies in no loop that b is outside of.
func (g *Graph[B]) Anchor(b B) B {
	anchor := g.idom[b]
	for l := g.Left(anchor, b); l != NoLoop; l = g.Left(anchor, b) {
		anchor = g.idom[g.header[l]]
	}
	return anchor
}

// WaveOrder returns the blocks of a reducible graph in the order a wave visits them:
// all edges but back edges point forward, and the blocks of each loop,
// and those below each anchor, stand together.
func (g *Graph[B]) WaveOrder() []B {
	n := g.Len()
	anchors, enter, size := make([]B, n), make([]int32, n), make([]int32, n)
	for _, b := range g.RPO {
		anchors[b] = g.Anchor(b)
	}
	g.next = numberTree(g.RPO, anchors, enter, size, g.next)
	order := make([]B, len(g.RPO))
	for _, b := range g.RPO {
		order[enter[b]] = b
	}
	return order
}
