package progen

import "strings"

// apply appends an instruction in whose text $T is the operands' kind, $R the result's, and each # the next operand.
// The host computes with floats in place of bfloats, which have so many more bits that rounding twice does no harm.
func (g *generator) apply(from, to kind, text string, operands ...string) string {
	write := func(from, to kind) string {
		line := strings.ReplaceAll(strings.ReplaceAll(text, "$T", from.String()), "$R", to.String())
		for _, x := range operands {
			line = strings.Replace(line, "#", x, 1)
		}
		return g.value("%s", line)
	}
	if !from.brain && !to.brain {
		return write(from, to)
	}
	return g.either(to, func() string { return write(from, to) }, func() string {
		wideFrom, wideTo := from, to
		if from.brain {
			wideFrom = single().times(from.lanes)
			for i, x := range operands {
				operands[i] = g.widenBrain(x, from)
			}
		}
		if to.brain {
			wideTo = single().times(to.lanes)
		}
		x := operands[0]
		if wideFrom != wideTo || from == to {
			x = write(wideFrom, wideTo)
		}
		if to.brain {
			return g.narrowBrain(x, wideTo)
		}
		return x
	})
}

func (g *generator) widenBrain(x string, k kind) string {
	raw := k.integer(32)
	x = g.binary("shl", raw, g.value("zext %s %s to %s", k, x, raw), raw.splat("16"))
	return g.value("bitcast %s %s to %s", raw, x, single().times(k.lanes))
}

func (g *generator) narrowBrain(x string, k kind) string {
	raw := k.integer(32)
	bits := g.value("bitcast %s %s to %s", k, x, raw)
	odd := g.binary("and", raw, g.binary("lshr", raw, bits, raw.splat("16")), raw.splat("1"))
	rounded := g.binary("lshr", raw, g.binary("add", raw, g.binary("add", raw, bits, odd), raw.splat("32767")), raw.splat("16"))
	return g.value("trunc %s %s to %s", raw, g.choose(g.compare("uno", k, x, x), raw, raw.splat("32704"), rounded), k.integer(16))
}

// withoutNaN is applied wherever the bits of a float could be seen, since those of a NaN are not defined.
func (g *generator) withoutNaN(x string, k kind) string {
	return g.choose(g.compare("uno", k, x, "zeroinitializer"), k, k.literal(1.5), x)
}

// positiveZero follows an operation that may give either zero.
func (g *generator) positiveZero(x string, k kind) string {
	return g.binary("fadd", k, x, "zeroinitializer")
}

func (g *generator) floatOperation(k kind, operand func() string) string {
	switch x, n := operand(), g.IntN(100); {
	case n < 45:
		return g.binary(pick(g, "fadd", "fadd", "fsub", "fsub", "fmul", "fmul", "fmul", "fdiv"), k, x, operand())
	case n < 57:
		if g.chance(30) {
			x = g.intrinsic("fabs", k, x)
		}
		return g.apply(k, k, "fneg $T #", x)
	case n < 66:
		return g.intrinsic("fabs", k, x)
	case n < 75:
		return g.intrinsic(pick(g, "sqrt", "floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven"), k, x)
	case n < 76 && !k.brain:
		return g.either(k, func() string { return g.intrinsic("canonicalize", k, x) }, func() string { return x })
	case n < 83 && k.bits > 16: // the host may round a half twice
		return g.intrinsic("fma", k, x, operand(), operand())
	case n < 86:
		return g.intrinsic("copysign", k, x, g.withoutNaN(operand(), k))
	case n < 90:
		return g.intrinsic(pick(g, "minimum", "maximum"), k, x, operand())
	case n < 92 && k.lanes == 0 && !k.brain:
		return g.value("call %s @llvm.ldexp(%[1]s %s, i32 %s)", k, x, g.value("srem i32 %s, 20", g.leaf(dword())))
	case n < 93 && k.lanes == 0 && g.chance(30):
		return g.binary("frem", k, x, operand())
	default:
		return g.positiveZero(g.intrinsic(pick(g, "minnum", "maxnum", "minnum", "maxnum", "minimumnum", "maximumnum"), k, x, operand()), k)
	}
}
