package progen

import (
	"fmt"
	"math"
	"strings"

	"github.com/wavepipe/wavepipe/internal/minifloat"
)

// kind is the type of a value.
type kind struct {
	float       bool
	bits, lanes int // no lanes for a scalar
}

func boolean() kind { return kind{bits: 1} }
func dword() kind   { return kind{bits: 32} }

func (k kind) String() string {
	switch {
	case k.lanes > 0:
		return fmt.Sprintf("<%d x %s>", k.lanes, k.times(0))
	case k.float:
		return [...]string{"half", "float", "double"}[k.bits/32]
	}
	return fmt.Sprint("i", k.bits)
}

func (k kind) times(lanes int) kind  { return kind{k.float, k.bits, lanes} }
func (k kind) integer(bits int) kind { return kind{false, bits, k.lanes} }
func (k kind) wholeBytes() kind      { return k.integer((k.bits + 7) &^ 7) }
func (k kind) bytes() int            { return max(k.lanes, 1) * k.wholeBytes().bits / 8 }

func (g *generator) anyKind() kind {
	k := kind{bits: pick(g, 1, 8, 8, 16, 16, 32, 32, 64, 64, 64, pick(g, 3, 7, 24, 33, 48, 65, 128))}
	if g.chance(35) {
		k = kind{float: true, bits: pick(g, 16, 32, 32, 64)}
	}
	if k.bits&(k.bits-1) == 0 && k.bits <= 64 && g.chance(30) {
		k.lanes = pick(g, 2, 2, 2, 3, 4, 8)
	}
	return k
}

func (g *generator) edge(bits int) int64 {
	n := g.IntN(min(bits, 64))
	x := pick(g, 0, 1, -1, int64(g.IntN(66)), int64(-g.IntN(18)), 1<<n, 1<<n-1, -1<<n, 255, 0xffff, 8, 16, 24, 32, g.Int64()>>g.IntN(64))
	return x << max(64-bits, 0) >> max(64-bits, 0)
}

func (g *generator) constant(k kind) string {
	switch {
	case k.lanes > 0 && g.chance(50):
		return k.splat(g.constant(k.times(0)))
	case k.lanes > 0:
		lanes := make([]string, k.lanes)
		for i := range lanes {
			lanes[i] = k.times(0).String() + " " + g.constant(k.times(0))
		}
		return "<" + strings.Join(lanes, ", ") + ">"
	case !k.float:
		return fmt.Sprint(g.edge(k.bits))
	}
	x := math.Copysign(pick(g, 0, 0.5, 1, 1, 2, 4, 0.5/math.Pi, math.Inf(1), g.Float64(), float64(g.IntN(300))), pick(g, 1.0, 1, -1))
	switch k.bits {
	case 16:
		return fmt.Sprintf("0xH%04X", minifloat.F16().Encode(x))
	case 32:
		x = float64(float32(x))
	}
	return fmt.Sprintf("0x%016X", math.Float64bits(x))
}

func (k kind) splat(scalar string) string {
	if k.lanes == 0 {
		return scalar
	}
	return fmt.Sprintf("splat (%s %s)", k.times(0), scalar)
}

func (g *generator) choose(cond string, k kind, x, y string) string {
	return g.value("select %s %s, %s %s, %[3]s %[5]s", k.integer(1), cond, k, x, y)
}

// withoutNaN is applied wherever the bits of a float could be seen, since those of a NaN are not defined.
func (g *generator) withoutNaN(x string, k kind) string {
	return g.choose(g.value("fcmp uno %s %s, zeroinitializer", k, x), k, k.splat("1.5"), x)
}

func (g *generator) intrinsic(name string, k kind, args ...string) string {
	return g.value("call %s @llvm.%s(%[1]s %[3]s)", k, name, strings.Join(args, ", "+k.String()+" "))
}

func (g *generator) leaf(k kind) string {
	switch n := g.IntN(100); {
	case n < 15:
		return g.constant(k)
	case n < 20 && !g.uniform:
		return g.convert("%item", dword(), k)
	case n < 23:
		return g.convert("%a", dword(), k)
	case n < 28:
		return g.input(k)
	case g.chance(g.memory / 2):
		return g.loadMemory(k)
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
	cast := func(name string) string { return g.value("%s %s %s to %s", name, from, x, to) }
	sign := map[bool]string{true: "s", false: "u"}[signed]
	switch {
	case from == to:
		return x
	case from.bits*max(from.lanes, 1) == to.bits*max(to.lanes, 1) && g.chance(70):
		if from.float {
			x = g.withoutNaN(x, from)
		}
		if to.float {
			return g.withoutNaN(cast("bitcast"), to)
		}
		return cast("bitcast")
	case from.lanes != to.lanes:
		return g.convertAs(g.reshape(x, from, to.lanes), from.times(to.lanes), to, signed)
	case from.float && to.float && from.bits < to.bits:
		return cast("fpext")
	case from.float && to.float:
		return cast("fptrunc")
	case from.float: // by way of a width that the host gets right
		whole := from.integer(pick(g, 32, 64))
		return g.convertAs(g.value("call %s @llvm.fpto%si.sat(%s %s)", whole, sign, from, x), whole, to, signed)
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
	return g.value("urem i32 %s, %d", g.value("lshr i32 %s, 1", pick(g, "%a", "%item")), k.lanes)
}

func (g *generator) reshape(x string, from kind, lanes int) string {
	switch to := from.times(lanes); {
	case lanes == 0 && !from.float && g.chance(30):
		return g.value("call %s @llvm.vector.reduce.%s(%s %s)", to, pick(g, "add", "mul", "and", "or", "xor", "smin", "umax"), from, x)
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
		predicates := "icmp eq ne ult ule ugt uge slt sle sgt sge"
		if other.float {
			predicates = "fcmp oeq one olt ole ogt oge ord uno ueq une ult ule ugt uge"
		}
		words := strings.Fields(predicates)
		return g.value("%s %s %s %s, %s", words[0], pick(g, words[1:]...), other, of(other), of(other))
	case n%10 == 0:
		return g.convert(of(other), other, k)
	case n%10 == 1:
		cond := pick(g, boolean(), k.integer(1))
		return g.value("select %s %s, %s %s, %[3]s %[5]s", cond, of(cond), k, of(k), of(k))
	case n%10 == 2 && k.lanes > 0:
		return g.shuffle(k, of(k), of(k), k.lanes, 2*k.lanes)
	case n%10 == 3 && k.lanes > 0:
		return g.value("insertelement %s %s, %s %s, i32 %s", k, of(k), k.times(0), of(k.times(0)), g.lane(k))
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
	binary := func(name, x, y string) string { return g.value("%s %s %s, %s", name, k, x, y) }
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
	case n < 88:
		return g.intrinsic(pick(g, "smin", "smax", "umin", "umax", "smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"), k, x, y)
	case n < 91:
		return g.intrinsic(pick(g, "fshl", "fshr"), k, x, pick(g, x, operand()), y)
	case n < 94:
		return g.value("call %s @llvm.%s(%[1]s %[3]s, i1 false)", k, pick(g, "abs", "ctlz", "cttz"), x)
	case n < 96:
		pair := fmt.Sprintf("{%s, %s}", k, k.integer(1))
		both := g.value("call %s @llvm.%s.with.overflow(%s %s, %[3]s %[5]s)", pair, pick(g, "sadd", "uadd", "ssub", "usub", "umul"), k, x, y)
		return binary("add", g.value("extractvalue %s %s, 0", pair, both), g.convert(g.value("extractvalue %s %s, 1", pair, both), k.integer(1), k))
	case n < 98 && k.bits%16 == 0:
		return g.intrinsic("bswap", k, x)
	}
	return g.intrinsic(pick(g, "ctpop", "bitreverse"), k, x)
}

func (g *generator) floatOperation(k kind, operand func() string) string {
	switch x, n := operand(), g.IntN(100); {
	case n < 45:
		return g.value("%s %s %s, %s", pick(g, "fadd", "fadd", "fsub", "fsub", "fmul", "fmul", "fmul", "fdiv"), k, x, operand())
	case n < 57:
		if g.chance(30) {
			x = g.intrinsic("fabs", k, x)
		}
		return g.value("fneg %s %s", k, x)
	case n < 75:
		return g.intrinsic(pick(g, "fabs", "fabs", "fabs", "fabs", "sqrt", "floor", "ceil", "trunc", "rint"), k, x)
	case n < 83 && k.bits > 16: // the host may round a half twice
		return g.intrinsic("fma", k, x, operand(), operand())
	case n < 86:
		return g.intrinsic("copysign", k, x, g.withoutNaN(operand(), k))
	case n < 90:
		return g.intrinsic(pick(g, "minimum", "maximum"), k, x, operand())
	case n < 95:
		x = g.intrinsic("minnum", k, g.intrinsic("maxnum", k, x, "zeroinitializer"), k.splat("1.0"))
		return g.value("fadd %s %s, zeroinitializer", k, x) // either zero may be the result
	default:
		return g.value("fadd %s %s, zeroinitializer", k, g.intrinsic(pick(g, "minnum", "maxnum"), k, x, operand()))
	}
}
