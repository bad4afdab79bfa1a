package wave

import (
	"cmp"
	"maps"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/edit"
)

// cluster is a run of consecutive cases with one target.
type cluster struct {
	first, last ir.Value
	target      ir.Block
}

// switchTree turns one switch into a balanced tree of comparisons.
type switchTree struct {
	f         *ir.Func
	x         ir.Value
	otherwise ir.Block
	preds     map[ir.Block][]ir.Block // the new edges into each target
}

func (s *structurer) lowerSwitch(b ir.Block) {
	f, last := s.f, s.f.Terminator(b)
	targets := slices.Clone(f.Targets(last))
	tree := switchTree{f: f, x: f.Arg(last, 0), otherwise: targets[0], preds: map[ir.Block][]ir.Block{}}
	clusters := tree.clusters(f.Args(last)[1:], targets[1:])
	if s.neverReached(tree.otherwise) && len(clusters) > 0 {
		tree.otherwise = clusters[len(clusters)-1].target
	}
	clusters = slices.DeleteFunc(clusters, func(c cluster) bool { return c.target == tree.otherwise })
	f.SetInsts(b, f.Insts(b)[:len(f.Insts(b))-1])
	tree.build(b, clusters)

	if s.rerouted == nil {
		s.rerouted = map[ir.Block]map[ir.Block][]ir.Block{}
	}
	for _, target := range targets {
		if f.Op(f.Insts(target)[0]) != ir.Phi {
			continue
		}
		if s.rerouted[target] == nil {
			s.rerouted[target] = map[ir.Block][]ir.Block{}
		}
		s.rerouted[target][b] = tree.preds[target]
	}
	s.changed()
}

// mendPhis gives the phis the edges of the switches lowered so far. Each is rewritten once, however many lead to it.
func (s *structurer) mendPhis() {
	f := s.f
	for _, target := range slices.Sorted(maps.Keys(s.rerouted)) {
		trees := s.rerouted[target]
		switches := slices.Sorted(maps.Keys(trees))
		for _, phi := range f.Phis(target) {
			var values []ir.Value
			var from []ir.Block
			moved := make(map[ir.Block]ir.Value, len(trees))
			for i, pred := range f.Targets(phi) {
				if _, ok := trees[pred]; ok {
					moved[pred] = f.Arg(phi, i)
				} else {
					values, from = append(values, f.Arg(phi, i)), append(from, pred)
				}
			}
			for _, b := range switches {
				for _, pred := range trees[b] {
					values, from = append(values, moved[b]), append(from, pred)
				}
			}
			f.SetArgs(phi, values...)
			f.SetTargets(phi, from...)
		}
	}
	s.rerouted = nil
}

func (t *switchTree) clusters(cases []ir.Value, targets []ir.Block) []cluster {
	list := make([]cluster, len(cases))
	for i, c := range cases {
		list[i] = cluster{c, c, targets[i]}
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
		b, at = at.Block, edit.At(f, t.otherwise)
		if i+1 < len(clusters) {
			at.Block = f.AddBlock()
		}
		here := edit.At(f, b)
		here.CondBr(t.test(here, c), c.target, at.Block)
		t.preds[c.target] = append(t.preds[c.target], b)
	}
	t.preds[t.otherwise] = append(t.preds[t.otherwise], b)
}

func (t *switchTree) test(at *ir.Builder, c cluster) ir.Value {
	if c.first == c.last {
		return at.Cmp(ir.IntEQ, t.x, c.first)
	}
	span := t.f.ConstInt(t.f.Type(t.x), t.number(c.last)-t.number(c.first))
	return at.Cmp(ir.IntULE, at.Op(ir.Sub, t.x, c.first), span)
}
