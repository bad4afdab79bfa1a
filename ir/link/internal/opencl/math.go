package opencl

import (
	"math"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
)

func (b *body) isInfinite(x ir.Value) ir.Value {
	return b.Cmp(ir.FloatOEQ, b.Op(ir.Fabs, x), b.float(x, math.Inf(1)))
}

func (b *body) isFinite(x ir.Value) ir.Value {
	return b.Cmp(ir.FloatOLT, b.Op(ir.Fabs, x), b.float(x, math.Inf(1)))
}

func (b *body) isNaN(x ir.Value) ir.Value { return b.Cmp(ir.FloatUNO, x, b.float(x, 0)) }

func (b *body) clamp(x, low, high ir.Value) ir.Value {
	return b.Op(ir.MinNum, b.Op(ir.MaxNum, x, low), high)
}

// frexp gives an exponent of 0 for infinities and NaNs.
func (b *body) frexp(x ir.Value) (fraction, exponent ir.Value) {
	t := b.typeOf(x)
	both := b.Emit(ir.Frexp, b.Func.Module.Types.Struct(t, t.WithElem(ir.I32)), x)
	exponent = b.ExtractValue(both, 1)
	return b.ExtractValue(both, 0), b.Select(b.isFinite(x), exponent, b.int(exponent, 0))
}

func (b *body) math(x, y, z ir.Value) ir.Value {
	direct := [...]map[string]ir.Op{
		{"fabs": ir.Fabs, "floor": ir.Floor, "ceil": ir.Ceil, "trunc": ir.FTrunc, "rint": ir.Rint, "round": ir.Round, "sqrt": ir.Sqrt},
		{"fmin": ir.MinNum, "fmax": ir.MaxNum, "min": ir.MinNum, "max": ir.MaxNum, "copysign": ir.CopySign, "ldexp": ir.Ldexp},
		{"fma": ir.FMA, "mad": ir.FMulAdd},
	}
	if op, ok := direct[len(b.args)-1][b.name]; ok {
		return b.Op(op, []ir.Value{x, y, z}[:len(b.args)]...)
	}
	zero, one := b.float(x, 0), b.float(x, 1)
	switch {
	case b.is("fract", 2):
		floor, t := b.Op(ir.Floor, x), b.typeOf(x)
		part := b.Op(ir.MinNum, b.Op(ir.FSub, x, floor), b.Func.ConstFloat(t, ir.FloatBits(t.Elem(), 1)-1))
		part = b.Select(b.isNaN(x), x, part)
		part = b.Select(b.Cmp(ir.FloatUNE, b.Op(ir.Fabs, x), b.float(x, math.Inf(1))), part, zero)
		b.Store(floor, y, 0)
		return part
	case b.is("modf", 2):
		whole := b.Op(ir.FTrunc, x)
		b.Store(whole, y, 0)
		return b.Op(ir.CopySign, b.Select(b.isInfinite(x), zero, b.Op(ir.FSub, x, whole)), x)
	case b.is("frexp", 2):
		fraction, exponent := b.frexp(x)
		b.Store(exponent, y, 0)
		return fraction
	case b.is("fdim", 2):
		return b.Select(b.Cmp(ir.FloatOLE, x, y), zero, b.Op(ir.FSub, x, y))
	case b.is("maxmag", 2), b.is("minmag", 2):
		wins, sizeX, sizeY := either(b.name == "maxmag", ir.FloatOGT, ir.FloatOLT), b.Op(ir.Fabs, x), b.Op(ir.Fabs, y)
		tie := b.Op(either(b.name == "maxmag", ir.MaxNum, ir.MinNum), x, y)
		return b.Select(b.Cmp(wins, sizeX, sizeY), x, b.Select(b.Cmp(wins, sizeY, sizeX), y, tie))
	case b.is("clamp", 3):
		return b.clamp(x, y, z)
	case b.is("degrees", 1):
		return b.Op(ir.FMul, x, b.float(x, 180/math.Pi))
	case b.is("radians", 1):
		return b.Op(ir.FMul, x, b.float(x, math.Pi/180))
	case b.is("mix", 3):
		return b.Op(ir.FMulAdd, b.Op(ir.FSub, y, x), z, x)
	case b.is("step", 2):
		return b.Select(b.Cmp(ir.FloatOLT, y, x), zero, one)
	case b.is("smoothstep", 3):
		t := b.clamp(b.Op(ir.FDiv, b.Op(ir.FSub, z, x), b.Op(ir.FSub, y, x)), zero, one)
		return b.Op(ir.FMul, b.Op(ir.FMul, t, t), b.Op(ir.FMulAdd, t, b.float(x, -2), b.float(x, 3)))
	case b.is("sign", 1):
		return b.Select(b.isNaN(x), zero, b.Op(ir.CopySign, b.Select(b.Cmp(ir.FloatOEQ, x, zero), zero, one), x))
	case strings.HasPrefix(b.name, "native_") && b.typeOf(x).Elem() == ir.Float:
		return b.native(x, y)
	}
	return 0
}

func (b *body) native(x, y ir.Value) ir.Value {
	b.Math = ir.ApproxFunc | ir.AllowReciprocal | ir.AllowContract
	direct := map[string]ir.Op{
		"sin": ir.Sin, "cos": ir.Cos, "exp": ir.Exp, "exp2": ir.AMDExp2, "exp10": ir.Exp10,
		"log": ir.Log, "log2": ir.AMDLog, "log10": ir.Log10, "sqrt": ir.Sqrt, "rsqrt": ir.AMDRsq,
	}
	switch op, ok := direct[strings.TrimPrefix(b.name, "native_")]; {
	case op.IsTargetIntrinsic():
		return b.gather(b.typeOf(x), func(i int) ir.Value { return b.Op(op, b.lane(x, i)) })
	case ok:
		return b.Op(op, x)
	case b.is("native_tan", 1):
		return b.Op(ir.FDiv, b.Op(ir.Sin, x), b.Op(ir.Cos, x))
	case b.is("native_recip", 1):
		return b.Op(ir.FDiv, b.float(x, 1), x)
	case b.is("native_divide", 2):
		return b.Op(ir.FDiv, x, y)
	case b.is("native_powr", 2):
		return b.Op(ir.Exp2, b.Op(ir.FMul, y, b.Op(ir.Log2, x)))
	}
	return 0
}

func (b *body) dot(x, y ir.Value) ir.Value {
	sum := b.Op(ir.FMul, b.lane(x, 0), b.lane(y, 0))
	for i := 1; i < b.typeOf(x).Lanes(); i++ {
		sum = b.Op(ir.FMulAdd, b.lane(x, i), b.lane(y, i), sum)
	}
	return sum
}

// scaled divides x by a power of two that brings its largest lane near 1, so that squares neither overflow nor vanish.
func (b *body) scaled(x ir.Value) (smaller, exponent ir.Value) {
	_, exponent = b.frexp(b.reduce(ir.MaxNum, b.Op(ir.Fabs, x)))
	return b.Op(ir.Ldexp, x, b.spread(b.Op(ir.Sub, b.i32(0), exponent), b.typeOf(x))), exponent
}

func (b *body) unit(x, original ir.Value) ir.Value {
	square := b.dot(x, x)
	inverse := b.Op(ir.FDiv, b.float(square, 1), b.Op(ir.Sqrt, square))
	return b.Select(b.Cmp(ir.FloatOEQ, square, b.float(square, 0)), original, b.Op(ir.FMul, x, b.spread(inverse, b.typeOf(x))))
}

func (b *body) geometric() ir.Value {
	x := b.args[0]
	t := b.typeOf(x)
	if !t.Elem().IsFloat() || t.Lanes() > 4 {
		return 0
	}
	if b.is("distance", 2) || b.is("fast_distance", 2) {
		x, b.name, b.args = b.Op(ir.FSub, x, b.args[1]), strings.Replace(b.name, "distance", "length", 1), b.args[:1]
	}
	switch {
	case b.is("dot", 2):
		return b.dot(x, b.args[1])
	case b.is("cross", 2) && t.Lanes() >= 3:
		return b.gather(t, func(i int) ir.Value {
			if i == 3 {
				return b.Func.Zero(t.Elem())
			}
			j, k := (i+1)%3, (i+2)%3
			return b.Op(ir.FMulAdd, b.lane(x, j), b.lane(b.args[1], k), b.Op(ir.FNeg, b.Op(ir.FMul, b.lane(x, k), b.lane(b.args[1], j))))
		})
	case b.is("length", 1):
		smaller, exponent := b.scaled(x)
		return b.Op(ir.Ldexp, b.Op(ir.Sqrt, b.dot(smaller, smaller)), exponent)
	case b.is("normalize", 1):
		infinite := b.isInfinite(x)
		direction := b.Select(infinite, b.Op(ir.CopySign, b.float(x, 1), x), b.Op(ir.FMul, x, b.float(x, 0)))
		smaller, _ := b.scaled(b.Select(b.reduce(ir.Or, infinite), direction, x))
		return b.unit(smaller, x)
	case b.is("fast_length", 1):
		b.Math = ir.ApproxFunc
		return b.Op(ir.Sqrt, b.dot(x, x))
	case b.is("fast_normalize", 1):
		b.Math = ir.ApproxFunc | ir.AllowContract
		return b.unit(x, x)
	}
	return 0
}
