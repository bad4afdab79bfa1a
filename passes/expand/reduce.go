package expand

import (
	"math"

	"github.com/wavepipe/wavepipe/ir"
)

// waveReduction combines the active lanes' values one at a time, lowest lane first, on the scalar unit.
func (e *expander) waveReduction(v value) value {
	f, x, mask := e.f, e.f.Arg(v, 0), ir.Int(e.t.WaveSize)
	t, top := f.Type(x), f.Type(x).Bits()-1
	row := [...]struct {
		op    ir.Op
		whole int64
		real  float64
	}{
		{op: ir.Add}, {op: ir.Sub}, {op: ir.And, whole: -1}, {op: ir.Or}, {op: ir.Xor},
		{op: ir.SMin, whole: 1<<top - 1}, {op: ir.SMax, whole: -1 << top}, {op: ir.UMin, whole: -1}, {op: ir.UMax},
		{op: ir.FAdd, real: math.Copysign(0, -1)}, {op: ir.FSub}, {op: ir.MinNum, real: math.NaN()}, {op: ir.MaxNum, real: math.NaN()},
	}[f.Op(v)-ir.AMDWaveReduceAdd]
	var identity value
	if t.IsFloat() {
		identity = f.FloatOf(t, row.real)
	} else {
		identity = f.ConstSigned(t, row.whole)
	}
	return e.loop([]value{identity, e.Emit(ir.AMDBallot, mask, f.Bool(true))}, func(carried []value) ([]value, value) {
		lane := e.resize(e.Op(ir.Cttz, carried[1], f.Bool(true)), ir.I32)
		left := e.Op(ir.And, carried[1], e.Op(ir.Sub, carried[1], f.ConstInt(mask, 1)))
		return []value{e.Op(row.op, carried[0], e.Op(ir.AMDReadLane, x, lane)), left}, e.Cmp(ir.IntNE, left, f.Zero(mask))
	})[0]
}
