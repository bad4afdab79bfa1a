// Package combine rewrites instructions one at a time, in reverse postorder, so that each
// sees operands that have already been simplified and whose known bits have been worked out.
//
// A rule returns the value that replaces the instruction, the instruction itself if it
// changed it in place, or 0. The rules of simplify.go never make an instruction.
package combine

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/ir/fold"
	"github.com/wavepipe/wavepipe/ir/known"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
	"github.com/wavepipe/wavepipe/pipeline"
)

type combiner struct {
	*ssa.Editor
	rewrites bool
	fracts   bool // the chip's instruction for that works
	bits     known.Table
	uses     []uint32 // kept up as the sweep goes, but good only for judging what pays
	at       ir.Value // new instructions go before it
	depth    int
	changed  bool
	// loads are those of this block since its last write.
	loads    []ir.Value
	from     ir.Value // an earlier value is looked at only if an operand has been replaced
	wholePhi ir.Value // the last that laneOfPhi made
}

// Simplify is the instsimplify pass.
func Simplify(e *ssa.Editor) { start(e, false, false).run() }

// Run is the instcombine pass.
func Run(e *ssa.Editor, fracts bool) { start(e, true, fracts).run() }

// Since is Run for the values from one on, which a pass has just made.
func Since(e *ssa.Editor, first ir.Value) {
	c := start(e, true, false)
	c.from = first
	c.run()
}

func start(e *ssa.Editor, rewrites, fracts bool) *combiner {
	c := pipeline.Scratch[combiner](e.Context)
	c.Editor, c.rewrites, c.fracts = e, rewrites, fracts
	c.loads, c.uses, c.depth, c.from = c.loads[:0], c.uses[:0], 0, 0
	c.bits.Reset(e.Func)
	return c
}

// run sweeps again only if that may tell a loop's phis something new.
func (c *combiner) run() {
	const mostSweeps = 3
	for sweep, again := 0, true; again && sweep < mostSweeps; sweep++ {
		c.changed, c.uses = false, c.UseCounts(c.uses)
		c.bits.Reset(c.Func)
		unused := false
		for _, b := range c.Graph.RPO {
			c.loads, c.wholePhi = c.loads[:0], 0
			for _, v := range c.Insts(b) {
				if v < c.from && !slices.ContainsFunc(c.Args(v), c.Removed) {
					c.loads = c.loads[:0]
					continue
				}
				c.at = v
				effects := c.Op(v).Effects()
				unused = unused || c.uses[v] == 0 && effects&ir.SideEffects == 0 && c.Type(v) != ir.Void
				if better := c.visit(v); better != v {
					c.replace(v, better)
				} else if effects&ir.Writes != 0 || effects&ir.Reads != 0 && !c.IsPlain(v) {
					c.loads = c.loads[:0]
				} else if effects&ir.Reads != 0 {
					c.loads = append(c.loads, v)
				}
			}
		}
		if again = c.changed && c.loopsChanged(); c.changed || unused {
			c.DeadCode()
		}
	}
}

func (c *combiner) loopsChanged() bool {
	isLane := func(v ir.Value) bool { return c.Op(v) == ir.ExtractElement }
	for l := range c.Graph.NumLoops() {
		for _, phi := range c.Phis(c.Graph.Header(cfg.Loop(l + 1))) {
			if c.Removed(phi) || slices.ContainsFunc(c.Args(phi), c.Removed) &&
				(c.SoleValue(phi) != 0 || slices.ContainsFunc(c.Args(phi), isLane)) {
				return true
			}
		}
	}
	return false
}

func (c *combiner) replace(v, better ir.Value) {
	c.Replace(v, better)
	c.count(better, c.uses[v])
	c.release(v, 4)
	c.changed = true
}

func (c *combiner) count(v ir.Value, more uint32) {
	if int(v) >= len(c.uses) {
		c.uses = table.Grown(c.uses, c.NumValues()+64)
	}
	c.uses[v] += more
}

// release takes back the uses of an instruction that has gone, and of a few more that go with it.
func (c *combiner) release(v ir.Value, depth int) {
	for _, arg := range c.Args(v) {
		if int(arg) < len(c.uses) && c.uses[arg] > 0 {
			if c.uses[arg]--; c.uses[arg] == 0 && depth > 0 && c.Inst(arg).Block != 0 {
				c.release(arg, depth-1)
			}
		}
	}
}

func (c *combiner) visit(v ir.Value) ir.Value {
	const mostSteps, deepest = 8, 12
	c.Refresh(v)
	for range mostSteps {
		better := c.simplify(v)
		if better == 0 && c.rewrites && c.depth < deepest {
			better = c.rewrite(v)
		}
		if better == 0 {
			break
		}
		if c.changed = true; better != v {
			return better
		}
	}
	if c.width(v) == 0 {
		return v
	}
	if k := c.learn(v); k.IsConstant() && c.IsPure(v) {
		return c.ConstInt(c.Type(v), k.One)
	}
	return v
}

// settle simplifies a new instruction, and places it if it survives.
func (c *combiner) settle(v ir.Value) ir.Value {
	c.depth++
	better := c.visit(v)
	if c.depth--; better == v {
		for _, arg := range c.Args(c.Place(v, c.at)) {
			c.count(arg, 1)
		}
	}
	return better
}

func (c *combiner) emit(op ir.Op, t ir.Type, args ...ir.Value) ir.Value {
	return c.settle(c.New(op, t, args...))
}

// flagged makes an operation of its first operand's type.
func (c *combiner) flagged(op ir.Op, flags ir.Flags, args ...ir.Value) ir.Value {
	v := c.New(op, c.Type(args[0]), args...)
	c.Inst(v).Flags = flags & op.AllowedFlags()
	return c.settle(v)
}

func (c *combiner) op(op ir.Op, args ...ir.Value) ir.Value { return c.flagged(op, 0, args...) }

func (c *combiner) withConst(op ir.Op, x ir.Value, n uint64) ir.Value {
	return c.op(op, x, c.ConstInt(c.Type(x), n))
}

func (c *combiner) compare(p ir.Pred, x, y ir.Value) ir.Value {
	return c.settle((&ir.Builder{Func: c.Func}).Cmp(p, x, y))
}

// resize truncates x, or widens it with an extension.
func (c *combiner) resize(extension ir.Op, x ir.Value, t ir.Type) ir.Value {
	switch from := c.Type(x); {
	case from == t:
		return x
	case from.Bits() > t.Bits():
		return c.emit(ir.Trunc, t, x)
	}
	return c.emit(extension, t, x)
}

func (c *combiner) oneUse(v ir.Value) bool { return int(v) >= len(c.uses) || c.uses[v] <= 1 }

// is reports whether every lane of v has these bits.
func (c *combiner) is(v ir.Value, want uint64) bool {
	if in := c.Inst(v); in.Op == ir.ConstInt {
		return in.Aux == want&fold.Ones(in.Type.IntBits())
	} else if in.Block != 0 {
		return false
	}
	x, constant := c.SplatBits(v)
	return constant && x == want&fold.Ones(c.Type(v).Elem().Bits())
}

// byConst takes apart an operation whose second operand is a constant.
func (c *combiner) byConst(v ir.Value, op ir.Op) (x ir.Value, n uint64, ok bool) {
	if c.Op(v) != op {
		return 0, 0, false
	}
	n, ok = c.SplatBits(c.Arg(v, 1))
	return c.Arg(v, 0), n, ok
}

// negated returns x if v is its complement, and else 0.
func (c *combiner) negated(v ir.Value) ir.Value {
	if c.Op(v) == ir.Xor && c.is(c.Arg(v, 1), ^uint64(0)) {
		return c.Arg(v, 0)
	}
	return 0
}

func (c *combiner) rewrite(v ir.Value) ir.Value {
	op, args := c.Op(v), c.Args(v)
	if (op.Effects()&ir.Commutes != 0 || op == ir.ICmp || op == ir.FCmp) && c.IsConst(args[0]) && !c.IsConst(args[1]) {
		if args[0], args[1] = args[1], args[0]; op == ir.ICmp || op == ir.FCmp {
			c.Inst(v).SetPred(c.Inst(v).Pred().Swapped())
		}
		c.SetCallAttrs(v, nil)
		return v
	}
	switch {
	case op == ir.Load || op == ir.Store || op == ir.Br:
	case op.Is(ir.OpInteger) && c.width(v) > 0:
		return c.integer(v)
	case op.IsCast():
		return c.cast(v)
	case op == ir.ICmp && c.width(args[0]) > 0:
		return c.comparison(v)
	case op == ir.ICmp:
		return c.comparePointers(v)
	case op == ir.Phi:
		return c.phi(v)
	case op == ir.ExtractValue && c.Op(args[0]) == ir.Select:
		member := func(i int) ir.Value {
			return c.emit(op, c.Type(v), append([]ir.Value{c.Arg(args[0], i)}, args[1:]...)...)
		}
		return c.emit(ir.Select, c.Type(v), c.Arg(args[0], 0), member(1), member(2))
	case op == ir.Select:
		return c.selection(v)
	case op == ir.GEP && c.Type(v).IsPtr():
		return c.address(v)
	case op == ir.ExtractElement || op == ir.ShuffleVector || op == ir.InsertElement:
		return c.vector(v)
	case op == ir.CondBr && c.negated(args[0]) != 0:
		targets := c.Targets(v)
		args[0], targets[0], targets[1] = c.negated(args[0]), targets[1], targets[0]
		c.DropMetadata(v, "prof")
		return v
	case c.Type(v).Elem().IsFloat() && c.Type(v).IsNumeric():
		return c.float(v)
	}
	return 0
}
