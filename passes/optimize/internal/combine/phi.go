package combine

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
)

func (c *combiner) phi(v ir.Value) ir.Value {
	if c.Type(v).IsVector() {
		return 0
	}
	if lane := c.laneOfPhi(v); lane != 0 {
		return lane
	}
	if !c.Graph.IsHeader(c.Inst(v).Block) || len(c.Args(v)) != 2 || c.width(v) == 0 ||
		c.Targets(v)[0] == c.Targets(v)[1] {
		return 0
	}
	if ahead := c.leadingCounter(v); ahead != 0 {
		return ahead
	}
	return c.narrowCounter(v)
}

// afterPhis makes an instruction that stands for a phi.
func (c *combiner) afterPhis(phi ir.Value, op ir.Op, flags ir.Flags, args ...ir.Value) ir.Value {
	b := c.Inst(phi).Block
	v := c.Before(c.Insts(b)[len(c.Phis(b))]).Emit(op, c.Type(phi), args...)
	if c.Inst(v).Flags = flags; c.width(v) > 0 {
		c.learn(v)
	}
	return v
}

// laneOfPhi lets a vector stay whole where all edges bring the same lane of one. The other lanes' phis come to the
// same, and are merged.
func (c *combiner) laneOfPhi(phi ir.Value) ir.Value {
	args := c.Args(phi)
	first := slices.IndexFunc(args, func(v ir.Value) bool { return !c.IsConst(v) })
	if first < 0 || c.Op(args[first]) != ir.ExtractElement {
		return 0
	}
	t, index := c.Type(c.Arg(args[first], 0)), c.Resolve(c.Arg(args[first], 1))
	for _, arg := range args {
		if !c.is(arg, 0) && !c.IsUndefined(arg) &&
			(c.Op(arg) != ir.ExtractElement || c.Type(c.Arg(arg, 0)) != t || c.Resolve(c.Arg(arg, 1)) != index) {
			return 0
		}
	}
	if lane, constant := c.IntValue(index); !constant || lane >= uint64(t.Lanes()) {
		return 0
	}
	vectors := slices.Clone(args)
	for i, arg := range vectors {
		if vectors[i] = c.Zero(t); !c.IsConst(arg) {
			vectors[i] = c.Resolve(c.Arg(arg, 0))
		}
	}
	whole := c.wholePhi
	if whole == 0 || c.Inst(whole).Block != c.Inst(phi).Block || !slices.Equal(c.Args(whole), vectors) ||
		!slices.Equal(c.Targets(whole), c.Targets(phi)) {
		whole = c.Place(c.New(ir.Phi, t, vectors...), phi)
		c.SetTargets(whole, c.Targets(phi)...)
	}
	c.wholePhi = whole
	return c.afterPhis(phi, ir.ExtractElement, 0, whole, index)
}

// leadingCounter makes a counter that is one step ahead of another from that other, as rotating a loop can leave them.
func (c *combiner) leadingCounter(phi ir.Value) ir.Value {
	const mostPhis, nearZero = 64, 1 << 6
	phis := c.Phis(c.Inst(phi).Block)
	for i := 0; i < 2 && len(phis) <= mostPhis && c.width(phi) >= 8; i++ {
		next, latch, entry := c.Arg(phi, i), c.Targets(phi)[i], c.Targets(phi)[1-i]
		self, step, steps := c.byConst(next, ir.Add)
		start, constant := c.IntValue(c.Arg(phi, 1-i))
		if !steps || self != phi || !constant || start >= nearZero || step > start {
			continue
		}
		for _, behind := range phis {
			if !c.Removed(behind) && c.Incoming(behind, latch) == phi &&
				c.Resolve(c.Incoming(behind, entry)) == c.ConstInt(c.Type(phi), start-step) {
				return c.afterPhis(phi, ir.Add, c.Inst(next).Flags, behind, c.Arg(next, 1))
			}
		}
	}
	return 0
}

// narrowCounter keeps in 32 bits a loop's counter that is known to fit them.
func (c *combiner) narrowCounter(phi ir.Value) ir.Value {
	if c.Type(phi) != ir.I64 || c.learn(phi).Max()>>30 != 0 {
		return 0
	}
	narrow := c.Place(c.New(ir.Phi, ir.I32), phi)
	for i, from := range slices.Clone(c.Targets(phi)) {
		c.AddIncoming(narrow, c.Before(c.Terminator(from)).Emit(ir.Trunc, ir.I32, c.Arg(phi, i)), from)
	}
	c.bits.Assume(narrow, c.known(phi).Max())
	return c.afterPhis(phi, ir.ZExt, ir.NNeg, narrow)
}

// chosenByBranch makes a phi of a select that asks again what the branch to its operand's phi asked. That phi may be of
// a vector.
func (c *combiner) chosenByBranch(v ir.Value) ir.Value {
	g, x, otherwise, phi := &c.Graph, c.Arg(v, 1), c.Arg(v, 2), c.Arg(v, 1)
	if c.Op(x) == ir.ExtractElement && c.IsConst(c.Arg(x, 1)) {
		phi = c.Arg(x, 0)
	}
	join := c.Inst(phi).Block
	if c.Op(phi) != ir.Phi || len(c.Args(phi)) != 2 || g.IsHeader(join) ||
		g.LoopOf(join) != g.LoopOf(c.Inst(c.at).Block) {
		return 0
	}
	top, home := g.Idom(join), c.Inst(otherwise).Block
	branch := c.Terminator(top)
	if c.Op(branch) != ir.CondBr || c.Resolve(c.Arg(branch, 0)) != c.Arg(v, 0) || home != 0 && !g.Dominates(home, top) {
		return 0
	}
	then := c.Targets(branch)[0]
	side := slices.IndexFunc(c.Targets(phi), func(from ir.Block) bool { return g.Dominates(then, from) })
	if side < 0 || len(g.Preds(then)) != 1 || c.Targets(phi)[1-side] != top {
		return 0
	}
	args := [2]ir.Value{otherwise, otherwise}
	if args[side] = c.Arg(phi, side); phi != x {
		at := c.Before(c.Terminator(c.Targets(phi)[side]))
		args[side] = at.Emit(ir.ExtractElement, c.Type(x), args[side], c.Arg(x, 1))
	}
	chosen := c.Place(c.New(ir.Phi, c.Type(v), args[:]...), c.Insts(join)[0])
	c.SetTargets(chosen, c.Targets(phi)...)
	return chosen
}
