package schedule

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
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
		for at := g.nodes[id].edges[down]; at != 0; at = g.edges[at].next[down] {
			next := g.edges[at].to[down]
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
		g.link(from, to, 0)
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
	for at := g.nodes[of].edges[down]; at != 0; at = g.edges[at].next[down] {
		g.order(until, g.edges[at].to[down])
	}
}

// inputsFirst makes what one node needs come before another node too.
func (g *graph) inputsFirst(of, before int32) {
	for at := g.nodes[of].edges[up]; at != 0; at = g.edges[at].next[up] {
		g.order(g.edges[at].to[up], before)
	}
}

// key returns the register by which accesses are taken to be near one another.
func (a *access) key() uint64 {
	const kinds = isa.SMEM | isa.LDS | isa.Flat | isa.Global | isa.Scratch | isa.Buffer | isa.Store
	base := a.base[0]
	if a.in.Has(isa.SMEM|isa.Buffer) || base.writer < 0 {
		base = a.base[1]
	}
	return uint64(a.in.Info().Traits&kinds)<<32 | uint64(base.reg)
}

// clusterAccesses pairs up neighbouring accesses from one base, which the memory system serves best together.
func (g *graph) clusterAccesses() {
	const mostDwords = 8
	g.horizon = 0
	all := g.memory.all
	slices.SortStableFunc(all, func(a, b access) int { return cmp.Or(cmp.Compare(a.key(), b.key()), cmp.Compare(a.from, b.from)) })
	dwords := 0
	for i := 1; i < len(all); i++ {
		a, b := &all[i-1], &all[i]
		first, second, stores := min(a.node, b.node), max(a.node, b.node), a.in.Has(isa.Store)
		dwords += (int(a.in.Info().Bytes) + 3) / 4
		if a.key() != b.key() || first == second || stores && !g.f.Target.Has(isa.DelayALU) ||
			dwords+(int(b.in.Info().Bytes)+3)/4 > mostDwords || g.reaches(first, second) || g.reaches(second, first) {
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
		in := g.insts[g.nodes[id].first]
		if in.Op != isa.VCndmaskB32 && in.Op != isa.VAddcCoU32 && in.Op != isa.VSubbCoU32 && in.Op != isa.VSubbrevCoU32 {
			continue
		}
		mask := in.Args[len(in.Args)-1]
		for at := g.nodes[id].edges[up]; at != 0; at = g.edges[at].next[up] {
			maker := g.edges[at].to[up]
			defs := g.insts[g.nodes[maker].first].Defs()
			if g.nodes[maker].cluster|g.nodes[id].cluster == 0 && slices.ContainsFunc(defs, func(o mir.Operand) bool { return o.Overlaps(mask) }) {
				g.edges[at].latency = 0
				g.pair(maker, id)
				g.usersWait(maker, id)
				g.inputsFirst(id, maker)
				break
			}
		}
	}
}
