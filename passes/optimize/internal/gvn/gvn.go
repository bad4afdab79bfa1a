// Package gvn removes computations and loads whose result is already at hand.
//
// Blocks are visited down the dominator tree, with one table from an expression to its
// latest instance. A load's expression includes a version of memory: the nearest earlier
// write that may change what it reads. Every search back through writes has a fixed budget.
package gvn

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/alias"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

const budget = 64

// version is memory after a write, or on entry to a block where paths meet.
type version struct {
	writes   []ir.Value // since the earlier version, on any path
	earlier  *version   // nil if the search must stop here
	straight bool       // the one write certainly happened
}

type address struct {
	origin alias.Origin
	offset int64
	typ    ir.Type
}

// loadKey names an address by its first load.
type loadKey struct {
	first   ir.Value
	version *version
}

type numberer struct {
	*ssa.Editor
	*alias.Analysis
	global    bool
	values    map[uint64]ir.Value
	loads     map[loadKey]ir.Value
	firstLoad map[address]ir.Value
	constants map[ir.Value]ir.Value
	writes    [][]ir.Value // by block
	out       []*version
	decides   map[ir.Value]ir.Block // a condition, and the latest block that branches on it
}

// Run is the gvn pass.
func Run(e *ssa.Editor) { run(e, true) }

// EarlyCSE is the early-cse pass, which forgets memory wherever paths meet.
func EarlyCSE(e *ssa.Editor) { run(e, false) }

func run(e *ssa.Editor, global bool) {
	n := &numberer{
		Editor: e, Analysis: e.Aliases(), global: global, values: make(map[uint64]ir.Value, e.Size()), loads: map[loadKey]ir.Value{},
		constants: map[ir.Value]ir.Value{}, decides: map[ir.Value]ir.Block{}, firstLoad: map[address]ir.Value{},
		writes: make([][]ir.Value, e.NumBlocks()), out: make([]*version, e.NumBlocks()),
	}
	for _, b := range e.Layout {
		for _, v := range e.Insts(b) {
			if e.Effects(v)&ir.Writes != 0 {
				n.writes[b] = append(n.writes[b], v)
			}
		}
	}
	for _, b := range e.DominatorOrder() {
		n.block(b)
	}
	e.DeadCode()
}

func (n *numberer) block(b ir.Block) {
	memory, writes := n.entering(b), n.writes[b]
	for _, v := range n.Insts(b) {
		for i, arg := range n.Refresh(v) {
			if op := n.Op(arg); op == ir.ConstAggregate || op == ir.ConstExpr {
				n.SetArg(v, i, n.constant(arg))
			} else if n.Type(arg) == ir.I1 && n.Op(v) != ir.Phi {
				outcome := n.outcome(arg, b)
				n.SetArg(v, i, outcome)
			}
		}
		n.Forget(v)
		switch op := n.Op(v); {
		case len(writes) > 0 && writes[0] == v:
			memory, writes = &version{writes[:1], memory, true}, writes[1:]
		case op == ir.Load && n.IsPlain(v):
			n.load(v, memory)
		case op == ir.CondBr:
			if cond := n.Arg(v, 0); !n.IsConst(cond) {
				n.decides[cond] = b
			}
		case op == ir.Phi || n.IsPure(v):
			hash := n.hash(v)
			if earlier := n.values[hash]; n.reaches(earlier, b) && n.equal(earlier, v) {
				n.merge(earlier, v)
			} else {
				n.values[hash] = v
			}
		}
	}
	n.out[b] = memory
}

// outcome returns a condition's value if a branch on the way to b has settled it, and else the condition.
func (n *numberer) outcome(cond ir.Value, b ir.Block) ir.Value {
	if from := n.decides[cond]; from != 0 {
		for i, to := range n.Succs(from) {
			if len(n.Graph.Preds(to)) == 1 && n.Graph.Dominates(to, b) {
				return n.Bool(i == 0)
			}
		}
	}
	return cond
}

func (n *numberer) reaches(v ir.Value, b ir.Block) bool {
	return v != 0 && n.Graph.Dominates(n.Inst(v).Block, b)
}

// constant returns the first of the equal vectors, which the IR does not intern.
func (n *numberer) constant(v ir.Value) ir.Value {
	if n.constants[v] == 0 {
		hash := n.hash(v)
		if !n.equal(n.values[hash], v) || n.Inst(n.values[hash]).Flags != n.Inst(v).Flags {
			n.values[hash] = v
		}
		n.constants[v] = n.values[hash]
	}
	return n.constants[v]
}

func (n *numberer) commutes(v ir.Value) bool { return n.Op(v).Effects()&ir.Commutes != 0 }

func (n *numberer) hash(v ir.Value) uint64 {
	in, args := n.Inst(v), n.Args(v)
	mix := func(h, x uint64) uint64 { return (h ^ h>>29 ^ x) * 0x9e3779b97f4a7c15 }
	h := mix(uint64(in.Op)<<32, uint64(in.Type))
	if in.Op == ir.Phi {
		h = mix(h, uint64(in.Block))
	} else {
		h = mix(h, in.Aux)
	}
	if n.commutes(v) {
		h, args = mix(h, uint64(min(args[0], args[1]))<<32|uint64(max(args[0], args[1]))), args[2:]
	}
	for _, arg := range args {
		h = mix(h, uint64(arg))
	}
	return h
}

func (n *numberer) equal(v, w ir.Value) bool {
	a, b, x, y := n.Inst(v), n.Inst(w), n.Args(v), n.Args(w)
	switch {
	case a.Op != b.Op || a.Type != b.Type:
		return false
	case a.Op == ir.Phi:
		return a.Block == b.Block && slices.Equal(x, y) && slices.Equal(n.Targets(v), n.Targets(w))
	case n.commutes(v) && x[0] == y[1] && x[1] == y[0]:
		x, y = x[2:], y[2:]
	}
	return a.Aux == b.Aux && slices.Equal(x, y)
}

// merge lets an earlier instruction stand for v, with only the promises that both make.
func (n *numberer) merge(earlier, v ir.Value) {
	n.Inst(earlier).Flags &= n.Inst(v).Flags
	for _, a := range n.Attachments(earlier) {
		if n.Attached(v, a.Kind) != a.Node {
			n.DropMetadata(earlier, a.Kind)
		}
	}
	if attrs := n.CallAttrs(earlier); n.Op(v).IsIntrinsic() && !slices.Equal(attrs.Ret, n.CallAttrs(v).Ret) {
		n.Speculated(earlier)
	}
	n.Replace(v, earlier)
}

// entering returns memory at the start of b: that of its dominator, after all the writes between the two.
func (n *numberer) entering(b ir.Block) *version {
	g := &n.Graph
	if preds := g.Preds(b); len(preds) == 1 {
		return n.out[preds[0]]
	} else if len(preds) == 0 || !n.global {
		return new(version)
	}
	memory, between := &version{earlier: n.out[g.Idom(b)]}, []ir.Block{g.Idom(b)}
	for work := slices.Clone(g.Preds(b)); len(work) > 0; work = work[1:] {
		if p := work[0]; !slices.Contains(between, p) {
			if len(memory.writes)+len(n.writes[p]) > budget || len(between) > budget {
				return new(version)
			}
			memory.writes, between, work = append(memory.writes, n.writes[p]...), append(between, p), append(work, g.Preds(p)...)
		}
	}
	if len(memory.writes) == 0 {
		return memory.earlier
	}
	return memory
}

func (n *numberer) load(v ir.Value, memory *version) {
	p, t := n.Of(v), n.Type(v)
	clobbers := func(write ir.Value) bool { return n.Touches(write, p)&ir.Writes != 0 }
	if n.IsConstant(v) {
		memory = nil
	}
	first, repeats := n.firstLoad[address{p.Origin, p.Offset, t}]
	if !repeats {
		first, n.firstLoad[address{p.Origin, p.Offset, t}] = v, v
	}
	for spent := 0; ; memory = memory.earlier {
		if repeats {
			if earlier := n.loads[loadKey{first, memory}]; n.reaches(earlier, n.Inst(v).Block) {
				n.merge(earlier, v)
				return
			}
		}
		if memory == nil || memory.earlier == nil {
			break
		}
		if spent += 1 + len(memory.writes); spent > 2*budget || slices.ContainsFunc(memory.writes, clobbers) {
			break
		}
	}
	if memory != nil && memory.straight && n.Op(memory.writes[0]) == ir.Store && n.IsPlain(memory.writes[0]) {
		if x := n.stored(memory.writes[0], v); x != 0 {
			n.Replace(v, x)
			return
		}
	}
	n.loads[loadKey{first, memory}] = v
}

// stored returns what a load reads, if a store has just written all of it.
func (n *numberer) stored(store, load ir.Value) ir.Value {
	p, q, x, t := n.Of(load), n.Of(store), n.Resolve(n.Arg(store, 0)), n.Type(load)
	from, offset := n.Type(x), p.Offset-q.Offset
	switch {
	case p.Origin != q.Origin || offset < 0 || offset+p.Size > q.Size:
	case from == t:
		return x
	case t.Elem().IsPtr() || from.Elem().IsPtr() || int64(t.Bits()) != 8*p.Size || t.IsAggregate():
	case from.Bits() == t.Bits():
		return n.Before(load).Reinterpret(x, t)
	case from.Elem() == t && offset%p.Size == 0:
		return n.Before(load).Emit(ir.ExtractElement, t, x, n.ConstInt(ir.I32, uint64(offset/p.Size)))
	}
	return 0
}
