package structurize

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/internal/edit"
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

	slices.Sort(targets)
	for _, target := range slices.Compact(targets) {
		values := make([]ir.Value, len(f.Phis(target)))
		for i, phi := range f.Phis(target) {
			values[i] = f.Incoming(phi, b)
		}
		edit.KeepIncoming(f, target, func(from ir.Block) bool { return from != b })
		preds := tree.preds[target]
		for i, phi := range f.Phis(target) {
			f.SetArgs(phi, append(f.Args(phi), slices.Repeat(values[i:i+1], len(preds))...)...)
			f.SetTargets(phi, append(f.Targets(phi), preds...)...)
		}
	}
	s.changed()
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
		if n := len(merged) - 1; n >= 0 && merged[n].target == c.target && t.number(merged[n].last)+1 == t.number(c.first) {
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
