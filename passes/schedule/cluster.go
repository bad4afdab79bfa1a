package schedule

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/depend"
)

// clusters is the state of the searches that keep added edges from making a cycle.
type clusters struct {
	horizon  int32 // the last node that has an edge backwards
	search   int32
	thorough bool // do not give up
}

// reaches reports whether a path may lead from one node to another. It gives up, saying yes, after a few steps.
func (g *graph) reaches(from, to int32) bool {
	const patience = 48
	limit := max(to, g.horizon)
	if from > limit {
		return false
	}
	g.search++
	g.work = append(g.work[:0], from)
	for steps := 0; len(g.work) > 0; {
		id := g.work[len(g.work)-1]
		g.work = g.work[:len(g.work)-1]
		for next := range g.Edges(id, down) {
			if steps++; next == to || steps > patience && !g.thorough {
				return true
			}
			if next <= limit && g.nodes[next].visited != g.search {
				g.nodes[next].visited = g.search
				g.work = append(g.work, next)
			}
		}
	}
	return false
}

// order adds an edge that only expresses a preference, unless the opposite order is required.
func (g *graph) order(from, to int32) {
	if from != to && !g.reaches(to, from) {
		g.Link(from, to, 0)
		if from > to {
			g.horizon = max(g.horizon, from)
		}
	}
}

func (g *graph) pair(first, second int32) {
	a, b := &g.nodes[first], &g.nodes[second]
	a.cluster = cmp.Or(a.cluster, b.cluster, first)
	b.cluster, a.partner[down], b.partner[up] = a.cluster, second, first
}

// usersWait keeps what uses one node's result from coming before another node.
func (g *graph) usersWait(of, until int32) {
	for user := range g.Edges(of, down) {
		g.order(until, user)
	}
}

// inputsFirst makes what one node needs come before another node too.
func (g *graph) inputsFirst(of, before int32) {
	for input := range g.Edges(of, up) {
		g.order(input, before)
	}
}

// clusterAccesses pairs up neighbouring accesses from one base, which the memory system serves best together.
func (g *graph) clusterAccesses() {
	const mostDwords = 8
	g.horizon = 0
	all := g.Accesses
	slices.SortStableFunc(all, func(a, b depend.Access) int {
		return cmp.Or(cmp.Compare(a.Base(), b.Base()), cmp.Compare(a.From, b.From))
	})
	dwords := 0
	for i := 1; i < len(all); i++ {
		a, b := &all[i-1], &all[i]
		first, second, stores := min(a.Node, b.Node), max(a.Node, b.Node), a.Inst.Has(isa.Store)
		dwords += (int(a.Inst.Info().Bytes) + 3) / 4
		if a.Base() != b.Base() || first == second || stores && !g.timing.ClustersStores ||
			dwords+(int(b.Inst.Info().Bytes)+3)/4 > mostDwords || g.reaches(first, second) || g.reaches(second, first) {
			dwords = 0
			continue
		}
		if g.pair(first, second); stores {
			g.inputsFirst(second, first)
		} else {
			g.usersWait(first, second)
		}
	}
}

// fuseMasks keeps a carry or condition next to the instruction that reads it,
// so that it can have VCC and both instructions their short encodings.
func (g *graph) fuseMasks() {
	for id := int32(1); int(id) < len(g.nodes); id++ {
		in := g.Inst(id)
		if in.Op != isa.VCndmaskB32 && in.Op != isa.VAddcCoU32 && in.Op != isa.VSubbCoU32 &&
			in.Op != isa.VSubbrevCoU32 {
			continue
		}
		mask := in.Args[len(in.Args)-1]
		for maker, e := range g.Edges(id, up) {
			defs := g.Inst(maker).Defs()
			if g.nodes[maker].cluster|g.nodes[id].cluster == 0 &&
				slices.ContainsFunc(defs, func(o mir.Operand) bool { return o.Overlaps(mask) }) {
				e.Latency = 0
				g.pair(maker, id)
				g.usersWait(maker, id)
				g.inputsFirst(id, maker)
				break
			}
		}
	}
}
