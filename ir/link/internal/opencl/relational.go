package opencl

import "github.com/wavepipe/wavepipe/ir"

// answer gives a test's outcome as OpenCL does: 1 for a scalar, and all ones in a vector's lane.
func (b *body) answer(holds ir.Value) ir.Value { return b.resize(holds, b.result, b.result.IsVector()) }

func (b *body) isNegative(x ir.Value) ir.Value { return b.Cmp(ir.IntSLT, x, b.int(x, 0)) }

func (b *body) relational() ir.Value {
	if len(b.args) == 0 || b.params[0].Pointer {
		return 0
	}
	x := b.args[0]
	t := b.typeOf(x)
	comparisons := map[string]ir.Pred{
		"isequal": ir.FloatOEQ, "isnotequal": ir.FloatUNE, "isgreater": ir.FloatOGT, "isgreaterequal": ir.FloatOGE, "isless": ir.FloatOLT,
		"islessequal": ir.FloatOLE, "islessgreater": ir.FloatONE, "isordered": ir.FloatORD, "isunordered": ir.FloatUNO,
	}
	switch p, compares := comparisons[b.name]; {
	case b.is("any", 1), b.is("all", 1):
		return b.answer(b.isNegative(b.reduce(either(b.name == "any", ir.Or, ir.And), b.bits(x))))
	case b.is("select", 3):
		mask := b.bits(b.args[2])
		return b.Select(b.Cmp(either(t.IsVector(), ir.IntSLT, ir.IntNE), mask, b.int(mask, 0)), b.args[1], x)
	case b.is("bitselect", 3):
		x, y, mask := b.bits(x), b.bits(b.args[1]), b.bits(b.args[2])
		return b.Cast(ir.BitCast, b.Op(ir.Xor, b.Op(ir.And, b.Op(ir.Xor, x, y), mask), x), t)
	case (b.is("shuffle", 2) || b.is("shuffle2", 3)) && t.IsVector():
		return b.shuffle(x)
	case !t.Elem().IsFloat():
	case compares && len(b.args) == 2:
		return b.answer(b.Cmp(p, x, b.args[1]))
	case b.is("isnan", 1):
		return b.answer(b.isNaN(x))
	case b.is("isinf", 1):
		return b.answer(b.isInfinite(x))
	case b.is("isfinite", 1):
		return b.answer(b.isFinite(x))
	case b.is("isnormal", 1):
		const normalClasses = 0x108
		return b.answer(b.Emit(ir.IsFPClass, t.WithElem(ir.I1), x, b.i32(normalClasses)))
	case b.is("signbit", 1):
		return b.answer(b.isNegative(b.bits(x)))
	}
	return 0
}

func (b *body) shuffle(x ir.Value) ir.Value {
	mask, lanes := b.args[len(b.args)-1], uint64(b.typeOf(x).Lanes())
	return b.gather(b.result, func(i int) ir.Value {
		index := b.resize(b.bits(b.lane(mask, i)), ir.I32, false)
		within := b.Op(ir.And, index, b.i32(lanes-1))
		if b.name == "shuffle" {
			return b.ExtractElement(x, within)
		}
		inFirst := b.Cmp(ir.IntEQ, b.Op(ir.And, index, b.i32(lanes)), b.i32(0))
		return b.Select(inFirst, b.ExtractElement(x, within), b.ExtractElement(b.args[1], within))
	})
}
