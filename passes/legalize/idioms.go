package legalize

import (
	"math"
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

// The functions here look past one instruction of the old function. Each returns 0 if it finds nothing.

// operandOnce returns an operand of a scalar instruction, if it is an op that nothing else reads.
func (l *lanes) operandOnce(o *scalarOp, i int, op ir.Op) value {
	if arg := l.old.Arg(o.v, i); l.old.Op(o.v) == o.op && l.old.Op(arg) == op && l.uses[arg] == 1 && l.old.Type(arg) == o.from {
		return arg
	}
	return 0
}

// productPlus fuses a 64-bit multiplication with the addition after it.
func (l *lanes) productPlus(o *scalarOp) value {
	for i := 0; i < 2 && o.from == ir.I64 && o.op == l.old.Op(o.v); i++ {
		if product := l.operandOnce(o, i, ir.Mul); product != 0 && l.old.Inst(product).Block == l.block {
			return l.addInProduct(o.arg(i), o.arg(1-i))
		}
	}
	return 0
}

// divisibility tests x % c == 0 by multiplying with the inverse of c, which maps its multiples onto the lowest numbers.
func (l *lanes) divisibility(o *scalarOp) value {
	p := l.old.Inst(o.v).Pred()
	if o.from != ir.I32 || !p.IsEquality() || !l.is(o.arg(1), 0) {
		return 0
	}
	remainder := l.operandOnce(o, 0, ir.URem)
	if remainder == 0 || l.old.Inst(remainder).Block != l.block {
		return 0
	}
	c, constant := l.number(l.arg(remainder, 1))
	if !constant || c&(c-1) == 0 {
		return 0
	}
	twos := bits.TrailingZeros64(c)
	odd := uint32(c >> twos)
	inverse := odd // right in three bits, and each step doubles that
	for range 4 {
		inverse *= 2 - odd*inverse
	}
	product := l.mul(l.arg(remainder, 0), l.i32(inverse))
	return l.compare([...]ir.Pred{ir.IntEQ: ir.IntULE, ir.IntNE: ir.IntUGT}[p], l.funnelRight(product, product, l.int(twos)), l.i32(math.MaxUint32/uint32(c)))
}

// chosenScale multiplies by one of two powers of two through the exponent, whose constants are short.
func (l *lanes) chosenScale(o *scalarOp) value {
	if l.old.Op(o.v) != ir.FMul || o.from.Bits() < 32 || l.strict || !l.can(isa.VLdexpF32) {
		return 0
	}
	for i := range 2 {
		choice := l.old.Arg(o.v, i)
		if l.old.Op(choice) != ir.Select || l.old.Type(choice) != o.from || l.old.Inst(choice).Block != l.block {
			continue
		}
		a, _ := l.old.FloatValue(l.old.Arg(choice, 1))
		b, _ := l.old.FloatValue(l.old.Arg(choice, 2))
		aFraction, aPower := math.Frexp(a)
		bFraction, bPower := math.Frexp(b)
		short := o.from == ir.Float && min(a, b) >= 0.5 && max(a, b) <= 4
		if aFraction == 0.5 && bFraction == 0.5 && isOrdinary(o.from, min(a, b)) && !short {
			return l.ldexp(o.arg(1-i), l.choose(l.arg(choice, 0), l.int(aPower-1), l.int(bPower-1)))
		}
	}
	return 0
}

// inverseRoot contracts 1 / sqrt(x) into one estimate where both operations allow that.
func (l *lanes) inverseRoot(o *scalarOp) value {
	old := &l.old
	if old.Op(o.v) != ir.FDiv || old.Type(o.v) != o.from || !l.isReal(o.arg(0), 1) {
		return 0
	}
	root := old.Arg(o.v, 1)
	if old.Op(root) != ir.Sqrt || old.Inst(root).Flags&o.flags&ir.AllowContract == 0 {
		return 0
	}
	x := l.arg(root, 0)
	switch {
	case o.from == ir.Half, o.from == ir.Float && old.Inst(root).Flags&o.flags&ir.ApproxFunc != 0:
		return l.math(ir.AMDRsq, x)
	case min(l.accuracy(root), l.accuracy(o.v)) < 1:
		return 0
	case !l.mayBeDenormal(x):
		return l.math(ir.AMDRsq, x)
	}
	tiny := l.compareFloats(ir.FloatOLT, x, l.f32(0x1p-126))
	return l.scaleIf(tiny, l.math(ir.AMDRsq, l.scaleIf(tiny, x, 24)), 12)
}

// chosenExtreme returns the minimum or maximum that a select of 16-bit lanes makes, since those can go in pairs.
func (l *lanes) chosenExtreme(v value, op ir.Op) ir.Op {
	old := &l.old
	if t := old.Type(v); op != ir.Select || old.Op(v) != op || !t.IsVector() || t.Elem() != ir.I16 || old.Op(old.Arg(v, 0)) != ir.ICmp {
		return ir.Invalid
	}
	p, compared := old.Inst(old.Arg(v, 0)).Pred(), old.Args(old.Arg(v, 0))
	if compared[0] == old.Arg(v, 2) && compared[1] == old.Arg(v, 1) {
		p = p.Swapped()
	} else if !slices.Equal(compared, old.Args(v)[1:]) {
		return ir.Invalid
	}
	return map[ir.Pred]ir.Op{
		ir.IntSLT: ir.SMin, ir.IntSLE: ir.SMin, ir.IntSGT: ir.SMax, ir.IntSGE: ir.SMax, ir.IntULT: ir.UMin, ir.IntULE: ir.UMin, ir.IntUGT: ir.UMax, ir.IntUGE: ir.UMax,
	}[p]
}
