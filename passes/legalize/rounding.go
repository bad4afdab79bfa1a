package legalize

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
)

// The mode register rounds f32 by its bits 1:0, and f16 and f64 by bits 3:2. Where they agree llvm.get.rounding
// gives C's numbers, 0 to 3; the twelve other pairs have 8 to 19. With that gap closed, each number fits four bits.
const roundingGap = 4

// roundingTables returns, in four bits each, the number for each setting and the setting for each number.
func roundingTables() (numbers, settings uint64) {
	mixed := uint64(roundingGap)
	for single := range uint64(4) {
		for double := range uint64(4) {
			number, setting := (single+1)%4, single|double<<2
			if single != double {
				number = mixed
				mixed++
			}
			numbers, settings = numbers|number<<(4*setting), settings|setting<<(4*number)
		}
	}
	return numbers, settings
}

// directedTruncation rounds to nearest, and steps to the neighbour if that was the wrong way. So the mode need not change.
func (l *lanes) directedTruncation(o *scalarOp) []value {
	x := o.arg(0)
	nearest := l.resizeFloat(x, o.to)
	back, raw := l.resizeFloat(nearest, o.from), l.bitsOf(nearest)
	up := l.choose(l.compareFloats(ir.FloatOLT, x, l.real(x, 0)), l.int(-1), l.i32(1))
	var wrong, step value
	switch direction := l.old.MetadataOf(l.old.Arg(o.v, 1)).Text; direction {
	case "round.tonearest":
		return l.list(nearest)
	case "round.upward":
		wrong, step = l.compareFloats(ir.FloatOLT, back, x), up
	case "round.downward":
		wrong, step = l.compareFloats(ir.FloatOGT, back, x), l.neg(up)
	case "round.towardzero":
		wrong, step = l.compareFloats(ir.FloatOGT, l.fabs(back), l.fabs(x)), l.int(-1)
	default:
		return l.refuse("cannot compile llvm.fptrunc.round with the mode %q", direction)
	}
	return l.list(l.cast(o.to, l.choose(wrong, l.add(raw, step), raw)))
}

func (l *legalizer) roundingMode(v value, op ir.Op) []value {
	field := l.i32(uint32(isa.Hwreg{ID: isa.HwregMode, Width: 4}.Pack()))
	numbers, settings := roundingTables()
	lookUp := func(table uint64, index value) value {
		return l.mask(l.lo(l.shift(ir.LShr, l.i64(table), l.shlBy(index, 2))), 15)
	}
	across := func(n value, gap int) value {
		return l.choose(l.compare(ir.IntULT, n, l.i32(roundingGap)), n, l.add(n, l.int(gap)))
	}
	if op == ir.GetRounding {
		return l.list(across(lookUp(numbers, l.effect(ir.AMDSGetreg, ir.I32, field)), roundingGap))
	}
	l.effect(ir.AMDSSetreg, ir.Void, field, lookUp(settings, across(l.arg(v, 0), -roundingGap)))
	return nil
}
