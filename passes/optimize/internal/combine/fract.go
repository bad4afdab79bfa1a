package combine

import (
	"math"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// MayHaveFract is a quick test of whether Fract can change a function.
func MayHaveFract(f *ir.Func) bool {
	return slices.ContainsFunc(f.Layout, func(b ir.Block) bool {
		return slices.ContainsFunc(f.Insts(b), func(v ir.Value) bool { return f.Op(v) == ir.Floor })
	})
}

// Fract applies the rules of this file alone, for IR that was optimised without knowing the chip.
func Fract(e *ssa.Editor, works bool) {
	c := start(e, false, works)
	for _, b := range e.Graph.RPO {
		for _, v := range e.Insts(b) {
			c.at = v
			if c.Refresh(v); e.Type(v).Elem().IsFloat() {
				if better := max(c.fractSelect(v), c.fractOfNumber(v)); better != 0 {
					e.Replace(v, better)
				}
			}
		}
	}
	e.DeadCode()
}

// fractOfNumber needs no tests round the idiom, since its flags rule out a NaN, and so an infinite x.
func (c *combiner) fractOfNumber(v ir.Value) ir.Value {
	if x := c.fractOf(v); x != 0 && c.Inst(v).Flags.Has(ir.NoNaNs) {
		return c.fract(x)
	}
	return 0
}

// fractOf returns x if v is min(x - floor(x), the greatest number below 1) and the chip has an instruction for it.
func (c *combiner) fractOf(v ir.Value) ir.Value {
	t := c.Type(v).Elem()
	if c.Op(v) != ir.MinNum && c.Op(v) != ir.MinimumNum || c.Context.Target == nil || !c.fracts ||
		t != ir.Float && t != ir.Double && (t != ir.Half || !c.Context.Target.HasOp(isa.VFractF16)) {
		return 0
	}
	difference := c.Arg(v, 0)
	if !c.is(c.Arg(v, 1), ir.FloatBits(t, 1)-1) || c.Op(difference) != ir.FSub {
		return 0
	}
	if x, floor := c.Arg(difference, 0), c.Arg(difference, 1); c.Op(floor) == ir.Floor && c.Arg(floor, 0) == x {
		return x
	}
	return 0
}

func (c *combiner) fract(x ir.Value) ir.Value {
	t := c.Type(x)
	if !t.IsVector() {
		return c.op(ir.AMDFract, x)
	}
	all := c.Poison(t)
	for lane := range t.Lanes() {
		all = c.op(ir.InsertElement, all, c.op(ir.AMDFract, c.extract(x, lane)), c.ConstInt(ir.I32, uint64(lane)))
	}
	return all
}

// nanTest takes apart a select that passes a NaN x through, and else gives another value.
func (c *combiner) nanTest(v ir.Value) (x, otherwise ir.Value) {
	if c.Op(v) != ir.Select {
		return 0, 0
	}
	cond, x, otherwise := c.Arg(v, 0), c.Arg(v, 1), c.Arg(v, 2)
	const nanClasses, allClasses = 3, 0x3ff
	var isNaN, isNumber bool
	switch c.Op(cond) {
	case ir.FCmp:
		raw, constant := c.SplatBits(c.Arg(cond, 1))
		p, alone := c.Inst(cond).Pred(), c.Arg(cond, 0) == c.Arg(cond, 1)
		plain := alone || constant && !math.IsNaN(ir.FloatFromBits(c.Type(c.Arg(cond, 1)).Elem(), raw))
		isNaN, isNumber = plain && p == ir.FloatUNO || alone && p == ir.FloatUNE, plain && p == ir.FloatORD ||
			alone && p == ir.FloatOEQ
	case ir.IsFPClass:
		isNaN, isNumber = c.is(c.Arg(cond, 1), nanClasses), c.is(c.Arg(cond, 1), allClasses-nanClasses)
	}
	if isNumber {
		x, otherwise = otherwise, x
	}
	if (isNaN || isNumber) && c.Arg(cond, 0) == x {
		return x, otherwise
	}
	return 0, 0
}

// infinityTest takes apart a select on whether x is infinite. A NaN goes the way of the finite numbers.
func (c *combiner) infinityTest(v ir.Value) (x, ifInfinite, ifNot ir.Value) {
	if c.Op(v) != ir.Select {
		return 0, 0, 0
	}
	const infiniteClasses = 0x204
	cond, ifInfinite, ifNot := c.Arg(v, 0), c.Arg(v, 1), c.Arg(v, 2)
	if c.Op(cond) == ir.IsFPClass && c.is(c.Arg(cond, 1), infiniteClasses) {
		return c.Arg(cond, 0), ifInfinite, ifNot
	}
	if c.Op(cond) != ir.FCmp || c.Op(c.Arg(cond, 0)) != ir.Fabs || c.Type(c.Arg(cond, 0)) != c.Type(v) ||
		!c.Type(v).IsNumeric() || !c.is(c.Arg(cond, 1), ir.FloatBits(c.Type(v).Elem(), math.Inf(1))) {
		return 0, 0, 0
	}
	switch x = c.Arg(c.Arg(cond, 0), 0); c.Inst(cond).Pred() {
	case ir.FloatOEQ:
		return x, ifInfinite, ifNot
	case ir.FloatUNE:
		return x, ifNot, ifInfinite
	}
	return 0, 0, 0
}

// fractSelect recognises the library function fract, with its tests for NaN and infinity in either order.
// The instruction gives NaN for an infinity, where the idiom gives a number, so a test for that remains.
func (c *combiner) fractSelect(v ir.Value) ir.Value {
	var x, ifInfinite, core ir.Value
	if tested, otherwise := c.nanTest(v); tested != 0 {
		if x, ifInfinite, core = c.infinityTest(otherwise); x != tested {
			x, ifInfinite, core = tested, 0, otherwise
		}
	} else if x, ifInfinite, core = c.infinityTest(v); x != 0 {
		if tested, _, finite := c.infinityTest(core); tested == x { // the inner select has been rewritten already
			return c.unlessInfinite(x, finite, ifInfinite)
		}
		return 0
	}
	if x == 0 || c.fractOf(core) != x {
		return 0
	}
	if ifInfinite == 0 {
		if c.Inst(c.Arg(core, 0)).Flags.Has(ir.NoInfs) {
			return c.fract(x)
		}
		ifInfinite = c.Arg(core, 1)
	}
	return c.unlessInfinite(x, c.fract(x), ifInfinite)
}

func (c *combiner) unlessInfinite(x, result, ifInfinite ir.Value) ir.Value {
	finite := c.compare(ir.FloatUNE, c.op(ir.Fabs, x), c.FloatOf(c.Type(x), math.Inf(1)))
	return c.emit(ir.Select, c.Type(result), finite, result, ifInfinite)
}
