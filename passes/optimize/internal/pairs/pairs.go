// Package pairs makes one packed operation of two like scalar ones, on chips that do two at the price of one.
//
// Pairs grow backwards from seeds: neighbouring lanes of a vector that is being built, neighbouring stores, and
// neighbouring phis. A tree is kept if its operations save more than it costs to bring its leaves
// side by side. Each packed operation stands where the later of its two stood, so nothing may need the earlier before
// then.
package pairs

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/alias"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

type pair [2]ir.Value

type node struct {
	pair
	operands []pair
	vector   ir.Value
}

type pairer struct {
	*ssa.Editor
	target   *isa.Target
	nodes    []node
	owner    []int32 // by value, its node counted from 1
	position []int32
	uses     []uint32
	barred   []bool
	summed   []bool // a sum that may take in a product uses it
}

// Run is the slp-vectorizer pass.
func Run(e *ssa.Editor) {
	const mostRounds = 3
	p := &pairer{Editor: e, target: e.Context.Target}
	if p.target == nil || e.Attrs.Fn.Has("strictfp") {
		return
	}
	seeds := p.seeds()
	if len(seeds) == 0 {
		return
	}
	p.uses, p.position, p.barred = e.UseCounts(nil), make([]int32, e.NumValues()), make([]bool, e.NumValues())
	p.summed = make([]bool, e.NumValues())
	for _, b := range e.Layout {
		for i, v := range e.Insts(b) {
			p.position[v] = int32(i)
			if in := e.Inst(v); (in.Op == ir.FAdd || in.Op == ir.FSub) && in.Flags.Has(ir.AllowContract) {
				p.summed[e.Arg(v, 0)], p.summed[e.Arg(v, 1)] = true, true
			}
		}
	}
	for range mostRounds {
		p.nodes, p.owner = p.nodes[:0], table.Sized(p.owner, e.NumValues())
		for _, seed := range seeds {
			p.try(seed)
		}
		if !p.barEarlyUses() {
			p.rewrite()
			return
		}
	}
}

// packs reports whether the chip has the packed form of an instruction.
func (p *pairer) packs(v ir.Value) bool {
	switch op := p.Op(v); p.Type(v) {
	case ir.Half:
		return p.target.HasOp(isa.VPkFmaF16) && (isArithmetic(op) || op == ir.MinNum || op == ir.MaxNum)
	case ir.Float:
		return p.target.HasOp(isa.VPkFmaF32) && isArithmetic(op)
	case ir.I16:
		return p.target.HasOp(isa.VPkAddU16) &&
			(op == ir.Add || op == ir.Sub || op == ir.Mul || op == ir.Phi || op.Is(ir.OpMinMax|ir.OpBitwise))
	}
	return false
}

func isArithmetic(op ir.Op) bool {
	return op == ir.FAdd || op == ir.FSub || op == ir.FMul || op == ir.FMA || op == ir.FMulAdd || op == ir.FNeg ||
		op == ir.Phi
}

func (p *pairer) seeds() (seeds []pair) {
	var phis []pair
	for _, b := range p.Layout {
		var stored, phi ir.Value
		for _, v := range p.Insts(b) {
			switch args := p.Args(v); p.Op(v) {
			case ir.InsertElement:
				if lane, _ := p.IntValue(args[2]); lane%2 == 1 && p.packs(args[1]) &&
					p.Op(args[0]) == ir.InsertElement {
					seeds = append(seeds, pair{p.Arg(args[0], 1), args[1]})
				}
			case ir.Store:
				if !p.packs(args[0]) {
					continue
				}
				if stored != 0 && p.adjacent(stored, v) {
					seeds, v = append(seeds, pair{p.Arg(stored, 0), args[0]}), 0
				}
				stored = v
			case ir.Phi:
				if !p.packs(v) {
					continue
				}
				if phi != 0 {
					phis, v = append(phis, pair{phi, v}), 0
				}
				phi = v
			}
		}
	}
	return append(seeds, phis...)
}

// adjacent reports whether one access is directly followed in memory by another.
func (p *pairer) adjacent(first, second ir.Value) bool {
	var a, b alias.Sum
	_, t := p.Access(first)
	a.OfAddress(p.Func, p.Address(first))
	b.OfAddress(p.Func, p.Address(second))
	return a.SameTerms(&b) && 8*(b.Offset-a.Offset) == int64(t.Bits())
}

func (p *pairer) nodeOf(two pair) *node {
	if n := p.owner[two[0]]; n != 0 && p.nodes[n-1].pair == two {
		return &p.nodes[n-1]
	}
	return nil
}

// add makes a node of a pair, if it can be one.
func (p *pairer) add(two pair) bool {
	a, b := p.Inst(two[0]), p.Inst(two[1])
	if two[0] == two[1] || a.Op != b.Op || a.Type != b.Type || a.Block != b.Block || !p.packs(two[0]) ||
		slices.ContainsFunc(two[:], func(v ir.Value) bool { return p.owner[v] != 0 || p.barred[v] }) ||
		!slices.Equal(p.Targets(two[0]), p.Targets(two[1])) {
		return false
	}
	n, x, y := node{pair: two}, p.Args(two[0]), slices.Clone(p.Args(two[1]))
	likeness := func(v, w ir.Value) int {
		if v == w {
			return 2
		} else if p.Op(v) == p.Op(w) {
			return 1
		}
		return 0
	}
	if a.Op.Effects()&ir.Commutes != 0 &&
		likeness(x[0], y[1])+likeness(x[1], y[0]) > likeness(x[0], y[0])+likeness(x[1], y[1]) {
		y[0], y[1] = y[1], y[0]
	}
	for i := range x {
		n.operands = append(n.operands, pair{x[i], y[i]})
	}
	p.nodes = append(p.nodes, n)
	p.owner[two[0]], p.owner[two[1]] = int32(len(p.nodes)), int32(len(p.nodes))
	return true
}

// try grows a tree from a seed, and takes it back unless it pays. Then no other tree may have its pairs.
func (p *pairer) try(seed pair) {
	first, gain, paid := len(p.nodes), 0, map[pair]bool{}
	weight := func(b ir.Block) int { return 1 << (3 * min(p.Graph.Depth(b), 3)) }
	p.add(seed)
	for i := first; i < len(p.nodes); i++ {
		n := p.nodes[i]
		in := p.Inst(n.pair[0])
		if in.Op != ir.Phi && in.Op != ir.FNeg && !p.fuses(n.pair[0]) {
			gain += weight(in.Block)
		}
		for k, operand := range n.operands {
			if at := in.Block; p.nodeOf(operand) == nil && !p.add(operand) && !paid[operand] {
				if in.Op == ir.Phi {
					at = p.Targets(n.pair[0])[k]
				}
				gain, paid[operand] = gain-weight(at)*p.cost(operand), true
			}
		}
	}
	if gain <= 0 {
		for _, n := range p.nodes[first:] {
			p.owner[n.pair[0]], p.owner[n.pair[1]], p.barred[n.pair[0]] = 0, 0, true
		}
		p.nodes = p.nodes[:first]
	}
}

// fuses reports whether a product will be part of the sum that uses it, and so no instruction of its own.
func (p *pairer) fuses(v ir.Value) bool {
	return p.Op(v) == ir.FMul && p.uses[v] == 1 && p.Inst(v).Flags.Has(ir.AllowContract) && p.summed[v]
}

// cost returns the instructions that bring two values side by side.
func (p *pairer) cost(two pair) (moves int) {
	a, b := two[0], two[1]
	switch op := p.Op(a); {
	case a == b || p.IsConst(a) && p.IsConst(b):
		return 0
	case op == ir.Load && p.Op(b) == op && p.adjacent(a, b):
		return 0
	case op == ir.ExtractElement && p.Op(b) == op && p.Arg(a, 0) == p.Arg(b, 0) &&
		p.Inst(p.Arg(a, 1)).Aux/2 == p.Inst(p.Arg(b, 1)).Aux/2:
		return 0
	case p.Type(a).Bits() == 16:
		return 1
	}
	for _, v := range two { // a result that nothing else wants can be made in its place
		if op := p.Op(v); p.uses[v] > 1 || !op.IsInst() || op == ir.ExtractElement || op == ir.BitCast || op == ir.Phi {
			moves++
		}
	}
	return moves
}

func (p *pairer) later(two pair) ir.Value {
	if p.position[two[0]] > p.position[two[1]] {
		return two[0]
	}
	return two[1]
}

// barEarlyUses finds the pairs of which one is wanted by itself before the other exists.
func (p *pairer) barEarlyUses() (found bool) {
	check := func(v, user ir.Value) {
		if n := p.owner[v]; n != 0 && p.Op(v) != ir.Phi && p.Op(user) != ir.Phi &&
			p.Inst(v).Block == p.Inst(user).Block &&
			p.position[user] <= p.position[p.later(p.nodes[n-1].pair)] {
			p.barred[v], found = true, true
		}
	}
	for _, b := range p.Layout {
		for _, v := range p.Insts(b) {
			for i := 0; p.owner[v] == 0 && i < len(p.Args(v)); i++ {
				check(p.Arg(v, i), v)
			}
		}
	}
	for _, n := range p.nodes {
		for _, operand := range n.operands {
			if p.nodeOf(operand) == nil {
				check(operand[0], p.later(n.pair))
				check(operand[1], p.later(n.pair))
			}
		}
	}
	return found
}

func (p *pairer) rewrite() {
	lanes := [2]ir.Value{p.ConstInt(ir.I32, 0), p.ConstInt(ir.I32, 1)}
	for i := range p.nodes {
		n := &p.nodes[i]
		n.vector = p.New(p.Op(n.pair[0]), ir.Vec(2, p.Type(n.pair[0])), p.Args(n.pair[0])...)
		p.Inst(n.vector).Flags = p.Inst(n.pair[0]).Flags & p.Inst(n.pair[1]).Flags
	}
	gather := func(n *node, at func(operand int) edit.Cursor) {
		for k, two := range n.operands {
			x := p.Poison(p.Type(n.vector))
			if from := p.nodeOf(two); from != nil {
				x = from.vector
			} else if same := slices.Index(p.Targets(n.vector), p.Inst(at(k).At).Block); same >= 0 && same < k {
				x = p.Arg(n.vector, same)
			} else {
				for lane, v := range two {
					x = at(k).Emit(ir.InsertElement, p.Type(x), x, v, lanes[lane])
				}
			}
			p.SetArg(n.vector, k, x)
		}
	}
	afterPhis := make([]ir.Value, p.NumBlocks())
	// Phis come first, and their operands last, since all may be placed before the same instruction.
	for _, phis := range [...]bool{true, false} {
		for i := range p.nodes {
			n := &p.nodes[i]
			at := p.Before(p.later(n.pair))
			if b := p.Inst(at.At).Block; (p.Op(at.At) == ir.Phi) != phis {
				continue
			} else if phis {
				p.SetTargets(p.Place(n.vector, at.At), p.Targets(at.At)...)
				if afterPhis[b] == 0 {
					afterPhis[b] = p.Insts(b)[len(p.Phis(b))]
				}
				at = p.Before(afterPhis[b])
			} else {
				gather(n, func(int) edit.Cursor { return at })
				p.Place(n.vector, at.At)
			}
			for lane, v := range n.pair {
				p.Replace(v, at.Emit(ir.ExtractElement, p.Type(v), n.vector, lanes[lane]))
			}
		}
	}
	for i := range p.nodes {
		if n := &p.nodes[i]; p.Op(n.vector) == ir.Phi {
			gather(n, func(k int) edit.Cursor { return p.Before(p.Terminator(p.Targets(n.vector)[k])) })
		}
	}
	p.DeadCode()
}
