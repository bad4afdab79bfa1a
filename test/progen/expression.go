package progen

import (
	"fmt"
	"math"
	"strings"
)

func (g *generator) choose(cond string, k kind, x, y string) string {
	return g.value("select %s %s, %s %s, %[3]s %[5]s", k.integer(1), cond, k, x, y)
}

func (g *generator) intrinsic(name string, k kind, args ...string) string {
	return g.apply(k, k, "call $R @llvm."+name+"($T #"+strings.Repeat(", $T #", len(args)-1)+")", args...)
}

func (g *generator) binary(name string, k kind, x, y string) string {
	return g.apply(k, k, name+" $T #, #", x, y)
}

// mix returns a value that depends on both of two.
func (g *generator) mix(k kind, x, y string) string {
	if k.float {
		return g.binary("fadd", k, x, y)
	}
	return g.binary(pick(g, "xor", "add"), k, x, y)
}

func (g *generator) compare(predicate string, k kind, x, y string) string {
	name := "icmp "
	if k.float {
		name = "fcmp "
	}
	return g.apply(k, k.integer(1), name+predicate+" $T #, #", x, y)
}

func (g *generator) leaf(k kind) string {
	switch n := g.IntN(100); {
	case n < 15:
		return g.constant(k)
	case n < 20 && !g.uniform:
		return g.convert("%item", dword(), k)
	case n < 23:
		return g.convert(pick(g, "%a", "%a", "%group"), dword(), k)
	case n < 28:
		return g.input(k)
	case n < 29 && g.wholeModule():
		return g.convert(g.laneIdentity(), dword(), k)
	case n < 33 && len(g.tables) > 0:
		return g.convert(g.loadTable(), dword(), k)
	case len(g.arrays) > 0 && g.chance(g.arrayUse):
		return g.loadElement(pick(g, g.arrays...), k)
	case g.chance(g.memory / 2):
		return pick(g, g.loadMemory, g.loadMemory, g.loadRun)(k)
	}
	for try := range 12 {
		if v := pick(g, g.variables...); (v.uniform || !g.uniform) && (v.kind == k || try > 5) {
			return g.convert(g.load(v), v.kind, k)
		}
	}
	return g.input(k)
}

func (g *generator) convert(x string, from, to kind) string {
	return g.convertAs(x, from, to, g.chance(50))
}

func (g *generator) convertAs(x string, from, to kind, signed bool) string {
	cast := func(name string) string { return g.apply(from, to, name+" $T # to $R", x) }
	sign := map[bool]string{true: "s", false: "u"}[signed]
	switch {
	case from == to:
		return x
	case from.bits*max(from.lanes, 1) == to.bits*max(to.lanes, 1) && g.chance(70):
		if from.float {
			x = g.withoutNaN(x, from)
		}
		if x = g.value("bitcast %s %s to %s", from, x, to); to.float {
			return g.withoutNaN(x, to)
		}
		return x
	case from.lanes != to.lanes:
		return g.convertAs(g.reshape(x, from, to.lanes), from.times(to.lanes), to, signed)
	case to.brain && from != single().times(from.lanes) && (from.float || from.bits > 24), from.brain && to.float && to.bits == 16:
		between := single().times(from.lanes) // where the host would round twice
		return g.convertAs(g.convertAs(x, from, between, signed), between, to, signed)
	case from.float && to.float && from.bits < to.bits:
		return cast("fpext")
	case from.float && to.float:
		return cast("fptrunc")
	case from.float && to.bits >= 8 && g.chance(40): // of a number that fits
		limit := math.Ldexp(1, min(to.bits-2, pick(g, 15, 62)))
		least := map[bool]float64{true: -limit}[signed]
		if from.bits > 16 || limit <= 1<<15 {
			x = g.intrinsic("minnum", from, g.intrinsic("maxnum", from, x, from.literal(least)), from.literal(limit))
			return cast("fpto" + sign + "i")
		}
		fallthrough
	case from.float: // by way of a width that the host gets right
		whole := from.integer(pick(g, 32, 64))
		return g.convertAs(g.apply(from, whole, "call $R @llvm.fpto"+sign+"i.sat($T #)", x), whole, to, signed)
	case to.float:
		return cast(sign + "itofp")
	case from.bits > to.bits:
		return cast("trunc")
	case signed:
		return cast("sext")
	}
	return cast("zext")
}

func (g *generator) shuffle(k kind, x, y string, lanes, choices int) string {
	mask := make([]string, lanes)
	for i := range mask {
		mask[i] = fmt.Sprint("i32 ", g.IntN(choices))
	}
	return g.value("shufflevector %s %s, %[1]s %[3]s, <%[4]d x i32> <%[5]s>", k, x, y, lanes, strings.Join(mask, ", "))
}

func (g *generator) lane(k kind) string {
	if g.chance(75) {
		return fmt.Sprint(g.IntN(k.lanes))
	}
	if n := len(g.variables); n > 0 && g.variables[n-1].kind == dword() { // often a loop's counter
		return g.value("urem i32 %s, %d", g.load(g.variables[n-1]), k.lanes)
	}
	return g.value("urem i32 %s, %d", g.value("lshr i32 %s, 1", pick(g, "%a", "%item")), k.lanes)
}

func (g *generator) reshape(x string, from kind, lanes int) string {
	switch to := from.times(lanes); {
	case lanes == 0 && !from.float && g.chance(30):
		return g.value("call %s @llvm.vector.reduce.%s(%s %s)", to, pick(g, "add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"), from, x)
	case lanes == 0:
		return g.value("extractelement %s %s, i32 %s", from, x, g.lane(from))
	case from.lanes == 0:
		return g.shuffle(to, g.value("insertelement %s poison, %s %s, i32 0", to, from, x), "poison", lanes, 1)
	}
	return g.shuffle(from, x, "poison", lanes, from.lanes)
}

func (g *generator) expression(k kind, depth int) string {
	if depth <= 0 {
		return g.leaf(k)
	}
	of := func(k kind) string { return g.expression(k, depth-1-g.IntN(3)/2) }
	other := pick(g, g.kinds...)
	switch n := g.IntN(100); {
	case k.bits == 1 && n < 60:
		if other.bits > 64 && k.lanes > 0 {
			other = dword()
		}
		other = other.times(k.lanes)
		predicates := "eq ne ult ule ugt uge slt sle sgt sge"
		if other.float {
			if g.chance(15) && !other.brain {
				return g.value("call %s @llvm.is.fpclass(%s %s, i32 %d)", k, other, of(other), g.IntN(256)<<2|3*g.IntN(2))
			}
			predicates = "oeq one olt ole ogt oge ord uno ueq une ult ule ugt uge"
		}
		return g.compare(pick(g, strings.Fields(predicates)...), other, of(other), of(other))
	case k.bits >= 8 && g.chance(g.idioms):
		return g.idiom(k, func(k kind) string { return g.expression(k, depth-2+g.IntN(2)) })
	case n%10 == 0:
		return g.convert(of(other), other, k)
	case n%10 == 1:
		cond := pick(g, boolean(), k.integer(1))
		return g.value("select %s %s, %s %s, %[3]s %[5]s", cond, of(cond), k, of(k), of(k))
	case n%10 == 2 && k.lanes > 0:
		return g.shuffle(k, of(k), of(k), k.lanes, 2*k.lanes)
	case n%10 == 3 && k.lanes > 0:
		return g.value("insertelement %s %s, %s %s, i32 %s", k, of(k), k.times(0), of(k.times(0)), g.lane(k))
	case n%10 == 4 && k.lanes > 0 && k.lanes <= 4:
		x := "poison"
		for _, lane := range g.Perm(k.lanes) {
			x = g.value("insertelement %s %s, %s %s, i32 %d", k, x, k.times(0), of(k.times(0)), lane)
		}
		return x
	case n == 95:
		return g.value("freeze %s %s", k, of(k))
	case k.float:
		return g.floatOperation(k, func() string { return of(k) })
	}
	return g.integerOperation(k, func() string { return of(k) })
}

func (g *generator) integerOperation(k kind, operand func() string) string {
	x, y := operand(), g.constant(k)
	if g.chance(65) {
		y = operand()
	}
	binary := func(name, x, y string) string { return g.binary(name, k, x, y) }
	switch n := g.IntN(100); {
	case n < 50 || k.bits == 1:
		return binary(pick(g, "add", "add", "sub", "mul", "and", "and", "or", "xor", "xor"), x, y)
	case n < 65:
		return binary(pick(g, "shl", "lshr", "ashr"), x, k.splat(fmt.Sprint(pick(g, g.IntN(k.bits), 8*g.IntN(8)%k.bits))))
	case n < 70:
		return binary(pick(g, "shl", "lshr", "ashr"), x, binary("urem", y, k.splat(fmt.Sprint(k.bits))))
	case n < 74: // the divisor is neither 0 nor -1
		bad := g.value("icmp ult %s %s, %s", k, binary("add", y, k.splat("1")), k.splat("2"))
		return binary(pick(g, "udiv", "urem", "sdiv", "srem"), x, g.choose(bad, k, k.splat("3"), y))
	case n < 75 && k.bits > 2:
		return g.intrinsic(pick(g, "scmp", "ucmp"), k, x, y)
	case n < 76:
		return g.intrinsic(pick(g, "sshl.sat", "ushl.sat"), k, x, binary("urem", y, k.splat(fmt.Sprint(k.bits))))
	case n < 88:
		return g.intrinsic(pick(g, "smin", "smax", "umin", "umax", "smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"), k, x, y)
	case n < 91:
		return g.intrinsic(pick(g, "fshl", "fshr"), k, x, pick(g, x, operand()), y)
	case n < 94:
		return g.value("call %s @llvm.%s(%[1]s %[3]s, i1 false)", k, pick(g, "abs", "ctlz", "cttz"), x)
	case n < 96:
		pair := fmt.Sprintf("{%s, %s}", k, k.integer(1))
		both := g.value("call %s @llvm.%s.with.overflow(%s %s, %[3]s %[5]s)", pair, pick(g, "sadd", "uadd", "uadd", "ssub", "usub", "umul", "smul"), k, x, y)
		return binary("add", g.value("extractvalue %s %s, 0", pair, both), g.convert(g.value("extractvalue %s %s, 1", pair, both), k.integer(1), k))
	case n < 98 && k.bits%16 == 0:
		return g.intrinsic("bswap", k, x)
	}
	return g.intrinsic(pick(g, "ctpop", "bitreverse"), k, x)
}
