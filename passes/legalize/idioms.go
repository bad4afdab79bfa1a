package legalize

import (
	"math"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

// fractIdiom matches isnan(x) ? x : min(x - floor(x), the largest number below 1), or returns 0.
// For an infinity the minimum gives that number and the instruction a NaN, so the select stays for those alone.
func (l *legalizer) fractIdiom(cond, x, fraction value) value {
	f := l.f
	if f.Op(cond) != ir.FCmp || f.Arg(cond, 0) != f.Arg(cond, 1) || l.t.Has(isa.FractBug) || l.strict {
		return 0
	}
	if p := f.Inst(cond).Pred(); p == ir.FloatORD {
		x, fraction = fraction, x
	} else if p != ir.FloatUNO {
		return 0
	}
	t := f.Type(x)
	if f.Arg(cond, 0) != x || f.Op(fraction) != ir.MinNum || f.Arg(fraction, 1) != f.ConstFloat(t, ir.FloatBits(t, 1)-1) {
		return 0
	}
	difference := f.Arg(fraction, 0)
	if f.Op(difference) != ir.FSub || f.Arg(difference, 0) != x || f.Op(f.Arg(difference, 1)) != ir.Floor || f.Arg(f.Arg(difference, 1), 0) != x {
		return 0
	}
	return l.choose(l.compareFloats(ir.FloatOEQ, l.fabs(x), l.real(x, math.Inf(1))), f.Arg(fraction, 1), l.math(ir.AMDFract, x))
}

// inverseRoot contracts 1 / sqrt(x) into one estimate where both operations allow that, or returns 0.
func (l *legalizer) inverseRoot(o *scalarOp) value {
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
