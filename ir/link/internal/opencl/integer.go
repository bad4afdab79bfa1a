package opencl

import "github.com/wavepipe/wavepipe/ir"

func (b *body) integer(x, y, z ir.Value) ir.Value {
	t := b.typeOf(x)
	width := int64(t.Elem().Bits())
	double := t.WithElem(ir.Int(2 * int(width)))
	least, most, halve := either(b.signed, ir.SMin, ir.UMin), either(b.signed, ir.SMax, ir.UMax), either(b.signed, ir.AShr, ir.LShr)
	product := func() ir.Value { return b.Op(ir.Mul, b.resize(x, double, b.signed), b.resize(y, double, b.signed)) }
	high := func() ir.Value {
		p := product()
		return b.Cast(ir.Trunc, b.Op(ir.LShr, p, b.int(p, width)), t)
	}
	low24 := func(v ir.Value) ir.Value { return b.Op(halve, b.Op(ir.Shl, v, b.int(v, 8)), b.int(v, 8)) }
	switch {
	case b.is("abs", 1):
		return either(b.signed, b.Op(ir.Abs, x, b.Func.Bool(false)), x)
	case b.is("clz", 1):
		return b.Op(ir.Ctlz, x, b.Func.Bool(false))
	case b.is("ctz", 1):
		return b.Op(ir.Cttz, x, b.Func.Bool(false))
	case b.is("popcount", 1):
		return b.Op(ir.Ctpop, x)
	case b.is("min", 2):
		return b.Op(least, x, y)
	case b.is("max", 2):
		return b.Op(most, x, y)
	case b.is("clamp", 3):
		return b.Op(least, b.Op(most, x, y), z)
	case b.is("abs_diff", 2):
		return b.Op(ir.Sub, b.Op(most, x, y), b.Op(least, x, y))
	case b.is("add_sat", 2):
		return b.Op(either(b.signed, ir.SAddSat, ir.UAddSat), x, y)
	case b.is("sub_sat", 2):
		return b.Op(either(b.signed, ir.SSubSat, ir.USubSat), x, y)
	case b.is("hadd", 2):
		return b.Op(ir.Add, b.Op(ir.And, x, y), b.Op(halve, b.Op(ir.Xor, x, y), b.int(x, 1)))
	case b.is("rhadd", 2):
		return b.Op(ir.Sub, b.Op(ir.Or, x, y), b.Op(halve, b.Op(ir.Xor, x, y), b.int(x, 1)))
	case b.is("rotate", 2):
		return b.Op(ir.Fshl, x, x, y)
	case b.is("mul_hi", 2):
		return high()
	case b.is("mad_hi", 3):
		return b.Op(ir.Add, high(), z)
	case b.is("mad_sat", 3):
		return b.saturate(b.Op(ir.Add, product(), b.resize(z, double, b.signed)), b.signed, t, b.signed)
	case b.is("mul24", 2):
		return b.Op(ir.Mul, low24(x), low24(y))
	case b.is("mad24", 3):
		return b.Op(ir.Add, b.Op(ir.Mul, low24(x), low24(y)), z)
	case b.is("upsample", 2):
		top := b.resize(x, double, false)
		return b.Op(ir.Or, b.Op(ir.Shl, top, b.int(top, width)), b.resize(y, double, false))
	}
	return 0
}

// saturate converts an integer to the nearest value of another integer type.
func (b *body) saturate(x ir.Value, fromSigned bool, t ir.Type, toSigned bool) ir.Value {
	from := b.typeOf(x)
	fromBits, toBits := from.Elem().Bits()-either(fromSigned, 1, 0), t.Elem().Bits()-either(toSigned, 1, 0)
	if fromSigned && (!toSigned || toBits < fromBits) {
		x = b.Op(ir.SMax, x, b.int(x, either(toSigned, int64(-1)<<toBits, 0)))
	}
	if toBits < fromBits {
		x = b.Op(either(fromSigned, ir.SMin, ir.UMin), x, b.Func.ConstInt(from, 1<<toBits-1))
	}
	return b.resize(x, t, fromSigned)
}
