package expand

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

// division is both results of one.
type division struct {
	signed                    bool
	x, y, quotient, remainder value
}

// mayBeShort reports whether a 64-bit division is worth a test for operands of 32 bits, which take a fifth as long.
// The legalizer needs none for a constant divisor, or a dividend that plainly is that short.
func (e *expander) mayBeShort(v value) bool {
	f := e.f
	if f.Type(v) != ir.I64 || f.IsConst(f.Arg(v, 1)) || !e.legality(e.t, isa.VRcpIflagF32) {
		return false
	}
	x, y := f.Arg(v, 0), f.Arg(v, 1)
	return !f.IsConst(x) && !e.plainlyShort(x, f.Op(v) == ir.SDiv || f.Op(v) == ir.SRem, 4) &&
		(f.Op(y) != ir.Select || !f.IsConst(f.Arg(y, 1))) && e.mayBranch()
}

// mayBranch reports whether the function has no whole-wave value, whose computation must stay in one block.
func (e *expander) mayBranch() bool {
	for ; e.searched < value(e.f.NumValues()); e.searched++ {
		if e.f.Op(e.searched) == ir.AMDStrictWWM {
			return false
		}
	}
	return true
}

func (e *expander) plainlyShort(v value, signed bool, depth int) bool {
	f := e.f
	switch op := f.Op(v); op {
	case ir.ZExt, ir.SExt:
		return f.Type(f.Arg(v, 0)).Bits() <= 32 && (signed || op == ir.ZExt)
	case ir.And:
		return depth > 0 && e.plainlyShort(f.Arg(v, 1), false, depth-1)
	case ir.LShr, ir.AShr:
		n, _ := f.IntValue(f.Arg(v, 1))
		return n >= 32 && (signed || op == ir.LShr)
	case ir.Select:
		return depth > 0 && e.plainlyShort(f.Arg(v, 1), false, depth-1) && e.plainlyShort(f.Arg(v, 2), false, depth-1)
	}
	n, constant := f.IntValue(v)
	return constant && n>>32 == 0
}

// shortcutDivision makes both results, since the other is often wanted next and is otherwise dropped.
func (e *expander) shortcutDivision(v value) value {
	const remembered = 8
	f, op := e.f, e.f.Op(v)
	d := division{signed: op == ir.SDiv || op == ir.SRem, x: f.Arg(v, 0), y: f.Arg(v, 1)}
	recent := e.divisions[max(len(e.divisions)-remembered, 0):]
	same := func(o division) bool { return o.signed == d.signed && o.x == d.x && o.y == d.y }
	if i := slices.IndexFunc(recent, same); i >= 0 {
		d = recent[i]
	} else {
		both := func(divide, reduce ir.Op, t ir.Type) func() value {
			return func() value {
				x, y := e.resize(d.x, t), e.resize(d.y, t)
				pair := e.InsertValue(f.Poison(f.Module.Types.Struct(ir.I64, ir.I64)),
					e.resize(e.Op(divide, x, y), ir.I64), 0)
				return e.InsertValue(pair, e.resize(e.Op(reduce, x, y), ir.I64), 1)
			}
		}
		long := both(ir.UDiv, ir.URem, ir.I64)
		if d.signed {
			long = both(ir.SDiv, ir.SRem, ir.I64)
		}
		high := e.resize(e.Op(ir.LShr, e.Op(ir.Or, d.x, d.y), e.constant(v, 32)), ir.I32)
		// The wave goes one way, since the long division is right for every lane.
		longer := e.Emit(ir.AMDBallot, ir.Int(e.t.WaveSize), e.Cmp(ir.IntNE, high, f.Zero(ir.I32)))
		results := e.branch(e.Cmp(ir.IntNE, longer, e.constant(longer, 0)), long, both(ir.UDiv, ir.URem, ir.I32))
		d.quotient, d.remainder = e.ExtractValue(results, 0), e.ExtractValue(results, 1)
		e.divisions = append(e.divisions, d)
	}
	if op == ir.URem || op == ir.SRem {
		return d.remainder
	}
	return d.quotient
}
