package expand

import (
	"math"

	"github.com/wavepipe/wavepipe/ir"
)

// waveReduction combines the active lanes' values one at a time, lowest lane first, on the scalar unit.
func (e *expander) waveReduction(v value) value {
	f, x, mask := e.f, e.f.Arg(v, 0), ir.Int(e.t.WaveSize)
	t, top := f.Type(x), f.Type(x).Bits()-1
	op, identity := f.Op(v).Base(), f.Zero(t)
	if e.agreed(v) && t.IsInt() {
		if x = e.repeated(op, x, e.Op(ir.Ctpop, e.activeLanes())); op == ir.Sub {
			return e.Op(ir.Sub, identity, x)
		}
		return x
	}
	switch op {
	case ir.And, ir.UMin:
		identity = f.ConstSigned(t, -1)
	case ir.SMin:
		identity = f.ConstSigned(t, 1<<top-1)
	case ir.SMax:
		identity = f.ConstSigned(t, -1<<top)
	case ir.FAdd:
		identity = f.FloatOf(t, math.Copysign(0, -1))
	case ir.MinNum, ir.MaxNum:
		identity = f.FloatOf(t, math.NaN())
	}
	return e.loop([]value{identity, e.activeLanes()}, func(carried []value) ([]value, value) {
		lane := e.resize(e.Op(ir.Cttz, carried[1], f.Bool(true)), ir.I32)
		left := e.Op(ir.And, carried[1], e.Op(ir.Sub, carried[1], f.ConstInt(mask, 1)))
		return []value{e.Op(op, carried[0], e.Op(ir.AMDReadLane, x, lane)), left}, e.Cmp(ir.IntNE, left, f.Zero(mask))
	})[0]
}
