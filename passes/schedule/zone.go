package schedule

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
)

// zone is the part of a region that has been scheduled, from one end.
type zone struct {
	*graph
	toward    int // down or up
	available []int32
	waiting   table.Heap[int32] // beyond mostAvailable, nearest to this end first
	order     []*mir.Inst

	cycle        int32
	slotsLeft    int32
	criticalPath int32
	behind       int32 // the longest path within the zone
	ahead        int32 // the longest path from it into the rest, less the cycles since
	cluster      int32
}

// mostAvailable bounds the candidates for each choice, which keeps scheduling linear.
const mostAvailable = 16

func (z *zone) reset(g *graph, toward int) {
	*z = zone{graph: g, toward: toward, available: z.available[:0], waiting: z.waiting[:0], order: table.Room(z.order, len(g.Insts))}
	for id := int32(1); int(id) < len(g.nodes); id++ {
		n := &g.nodes[id]
		z.slotsLeft, z.criticalPath = z.slotsLeft+n.slots, max(z.criticalPath, n.path[up]+n.path[down])
		if n.left[1-toward] == 0 {
			if toward == up {
				n.ready = n.path[down]
			}
			z.waiting.Push(z.rank(id))
		}
	}
}

// rank orders nodes by their distance from this end, and is its own inverse.
func (z *zone) rank(id int32) int32 {
	if z.toward == up {
		return -id
	}
	return id
}

// candidates returns the nodes that may come next.
func (z *zone) candidates() []int32 {
	for len(z.available) < mostAvailable && len(z.waiting) > 0 {
		z.available = append(z.available, z.rank(z.waiting.Pop()))
	}
	return z.available
}

// latencyBound reports whether the longest remaining chain, not the number of instructions, decides when the
// region ends.
func (z *zone) latencyBound() bool {
	remaining := z.ahead
	for _, id := range z.available {
		remaining = max(remaining, z.nodes[id].path[z.toward])
	}
	return z.slotsLeft-remaining <= 1 && (z.cycle > z.criticalPath || z.cycle > 0 && remaining+z.cycle > z.criticalPath)
}

// better reports whether node a should be taken before node b.
func (z *zone) better(aID, bID int32, forLatency bool) bool {
	a, b, back := &z.nodes[aID], &z.nodes[bID], 1-z.toward
	if stallA, stallB := max(a.ready, z.cycle), max(b.ready, z.cycle); stallA != stallB {
		return stallA < stallB
	}
	if a.cluster|b.cluster != 0 {
		if joinsA, joinsB := z.cluster != 0 && a.cluster == z.cluster, z.cluster != 0 &&
			b.cluster == z.cluster; joinsA != joinsB {
			return joinsA
		}
		if earlyA, earlyB := z.awaitsPartner(a), z.awaitsPartner(b); earlyA != earlyB && z.toward == up {
			return earlyB
		}
	}
	if forLatency {
		if a.path[back] != b.path[back] && max(a.path[back], b.path[back]) > max(z.behind, z.cycle) {
			return a.path[back] < b.path[back]
		}
		if a.path[z.toward] != b.path[z.toward] {
			return a.path[z.toward] > b.path[z.toward]
		}
	}
	return z.rank(aID) < z.rank(bID)
}

func (z *zone) awaitsPartner(n *node) bool {
	partner := n.partner[1-z.toward]
	return partner != 0 && !z.nodes[partner].done
}

// take schedules candidate i and releases what waited for it.
func (z *zone) take(i int) {
	id, last := z.available[i], len(z.available)-1
	z.available[i], z.available = z.available[last], z.available[:last]
	n, back := &z.nodes[id], 1-z.toward
	issued := max(n.ready, z.cycle)
	n.done, z.cluster, z.slotsLeft = true, n.cluster, z.slotsLeft-n.slots
	z.behind = max(z.behind, n.path[back])
	z.ahead = max(max(z.ahead, n.path[z.toward])-(issued+n.slots-z.cycle), 0)
	z.cycle = issued + n.slots
	for _, in := range z.InstsOf(id) { //nolint:staticcheck // they are too few to be worth a call of memmove
		z.order = append(z.order, in)
	}
	for to, e := range z.Edges(id, z.toward) {
		next := &z.nodes[to]
		next.ready = max(next.ready, issued+e.Latency)
		if next.left[back]--; next.left[back] > 0 {
			continue
		}
		if len(z.available) < mostAvailable+mostAvailable/2 &&
			(len(z.waiting) == 0 || next.cluster != 0 && next.cluster == z.cluster) {
			z.available = append(z.available, to)
		} else {
			z.waiting.Push(z.rank(to))
		}
	}
}

// assumedTiming is a listing rule: LLVM's listings count a third of the latency of LDS.
func assumedTiming(t machine.Timing, slowLDS bool) machine.Timing {
	if !slowLDS {
		t.Latency[machine.LDSAccess] /= 3
	}
	return t
}
