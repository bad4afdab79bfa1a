package legalize

import "github.com/wavepipe/wavepipe/ir"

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
