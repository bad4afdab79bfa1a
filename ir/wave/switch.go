package wave

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/edit"
)

// cluster is a run of consecutive cases with one target.
type cluster struct {
	first, last ir.Value
	target      ir.Block
}

// edge says that a block leads to a target in place of the switch at head. One from no block only says that the switch is gone.
type edge struct{ target, head, from ir.Block }

// incoming is what the head of a switch brought to a phi.
type incoming struct {
	to    ir.Block
	value ir.Value
}

// switchTree turns one switch into a balanced tree of comparisons.
type switchTree struct {
	f         *ir.Func
	x         ir.Value
	otherwise ir.Block
	head      ir.Block
	edges     *[]edge
}

func (s *structurer) lowerSwitch(b ir.Block) {
	f, last := s.f, s.f.Terminator(b)
	targets := f.Targets(last)
	tree := switchTree{f: f, x: f.Arg(last, 0), otherwise: targets[0], head: b, edges: &s.rerouted}
	for _, target := range targets {
		tree.noteEdge(0, target)
	}
	clusters := tree.clusters(s.clusters[:0], f.Args(last)[1:], targets[1:])
	s.clusters = clusters
	if s.neverReached(tree.otherwise) && len(clusters) > 0 {
		tree.otherwise = clusters[len(clusters)-1].target
	}
	clusters = slices.DeleteFunc(clusters, func(c cluster) bool { return c.target == tree.otherwise })
	f.SetInsts(b, f.Insts(b)[:len(f.Insts(b))-1])
	tree.build(b, clusters)
	s.changed()
}

func (t *switchTree) noteEdge(from, target ir.Block) {
	if list := t.f.Insts(target); len(list) > 0 && t.f.Op(list[0]) == ir.Phi {
		*t.edges = table.Append(*t.edges, edge{target, t.head, from})
	}
}

// mendPhis gives the phis the edges of the switches lowered so far. Each is rewritten once, however many lead to it.
func (s *structurer) mendPhis() {
	if len(s.rerouted) == 0 {
		return
	}
	f := s.f
	slices.SortStableFunc(s.rerouted, func(a, b edge) int {
		return cmp.Compare(uint64(a.target)<<32|uint64(a.head), uint64(b.target)<<32|uint64(b.head))
	})
	s.brought = table.Grown(s.brought, f.NumBlocks())
	brought := s.brought
	var values []ir.Value
	var from []ir.Block
	for rest := s.rerouted; len(rest) > 0; {
		target, n := rest[0].target, 0
		for ; n < len(rest) && rest[n].target == target; n++ {
			brought[rest[n].head].to = target
		}
		for _, phi := range f.Phis(target) {
			values, from = table.Room(values, n+len(f.Args(phi))), table.Room(from, n+len(f.Args(phi)))
			for i, pred := range f.Targets(phi) {
				if brought[pred].to == target {
					brought[pred].value = f.Arg(phi, i)
				} else {
					values, from = append(values, f.Arg(phi, i)), append(from, pred)
				}
			}
			for _, e := range rest[:n] {
				if e.from != 0 {
					values, from = append(values, brought[e.head].value), append(from, e.from)
				}
			}
			f.SetArgs(phi, values...)
			f.SetTargets(phi, from...)
		}
		for _, e := range rest[:n] {
			brought[e.head].to = 0
		}
		rest = rest[n:]
	}
	s.rerouted = s.rerouted[:0]
}

func (t *switchTree) clusters(list []cluster, cases []ir.Value, targets []ir.Block) []cluster {
	list = table.Room(list, len(cases))
	for i, c := range cases {
		list = append(list, cluster{c, c, targets[i]})
	}
	if t.wide() {
		return list
	}
	slices.SortFunc(list, func(a, b cluster) int { return cmp.Compare(t.number(a.first), t.number(b.first)) })
	merged := list[:0]
	for _, c := range list {
		if n := len(merged) - 1; n >= 0 && merged[n].target == c.target &&
			t.number(merged[n].last)+1 == t.number(c.first) {
			merged[n].last = c.last
		} else {
			merged = append(merged, c)
		}
	}
	return merged
}

func (t *switchTree) wide() bool { return t.f.Type(t.x).Bits() > 64 }

func (t *switchTree) number(c ir.Value) uint64 {
	n, _ := t.f.IntValue(c)
	return n
}

func (t *switchTree) build(b ir.Block, clusters []cluster) {
	const longestChain = 3
	f, at := t.f, edit.At(t.f, b)
	if len(clusters) > longestChain && !t.wide() {
		middle, low, high := len(clusters)/2, f.AddBlock(), f.AddBlock()
		at.CondBr(at.Cmp(ir.IntULT, t.x, clusters[middle].first), low, high)
		t.build(low, clusters[:middle])
		t.build(high, clusters[middle:])
		return
	}
	if len(clusters) == 0 {
		at.Br(t.otherwise)
	}
	for i, c := range clusters {
		next := t.otherwise
		if b = at.Block; i+1 < len(clusters) {
			next = f.AddBlock()
		}
		at.CondBr(t.test(at, c), c.target, next)
		t.noteEdge(b, c.target)
		at.Block = next
	}
	t.noteEdge(b, t.otherwise)
}

func (t *switchTree) test(at *ir.Builder, c cluster) ir.Value {
	if c.first == c.last {
		return at.Cmp(ir.IntEQ, t.x, c.first)
	}
	span := t.f.ConstInt(t.f.Type(t.x), t.number(c.last)-t.number(c.first))
	return at.Cmp(ir.IntULE, at.Op(ir.Sub, t.x, c.first), span)
}
