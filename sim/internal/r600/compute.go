package r600

import (
	"math"
	"math/bits"

	"github.com/wavepipe/wavepipe/internal/leaf/minifloat"
	"github.com/wavepipe/wavepipe/isa/r600"
)

const (
	signBit = 1 << 31
	one     = 0x3f800000
)

func flush(x uint32) uint32 {
	if x&0x7f800000 == 0 {
		return x & signBit
	}
	return x
}

func number(x uint32) float64 { return float64(math.Float32frombits(flush(x))) }

func rounded(x float64) uint32 { return flush(math.Float32bits(float32(x))) }

func pick(cond bool, yes, no uint32) uint32 {
	if cond {
		return yes
	}
	return no
}

func truth(cond bool) uint32 { return pick(cond, math.MaxUint32, 0) }

// compute gives one lane's result. That of a predicate instruction is all ones where its condition holds.
func compute(op r600.Op, a, b, c uint32) uint32 {
	const low24 = 1<<24 - 1
	switch op {
	case r600.Mov, r600.MovA:
		return a
	case r600.AShr:
		return uint32(int32(a) >> (b & 31))
	case r600.LShr:
		return a >> (b & 31)
	case r600.LShl:
		return a << (b & 31)
	case r600.And:
		return a & b
	case r600.Or:
		return a | b
	case r600.Xor:
		return a ^ b
	case r600.Not:
		return ^a
	case r600.AddInt:
		return a + b
	case r600.SubInt:
		return a - b
	case r600.MaxInt:
		return uint32(max(int32(a), int32(b)))
	case r600.MinInt:
		return uint32(min(int32(a), int32(b)))
	case r600.MaxUint:
		return max(a, b)
	case r600.MinUint:
		return min(a, b)
	case r600.SetEInt, r600.PredSetEInt:
		return truth(a == b)
	case r600.SetNEInt, r600.PredSetNEInt:
		return truth(a != b)
	case r600.SetGTInt, r600.PredSetGTInt:
		return truth(int32(a) > int32(b))
	case r600.SetGEInt, r600.PredSetGEInt:
		return truth(int32(a) >= int32(b))
	case r600.SetGTUint, r600.PredSetGTUint:
		return truth(a > b)
	case r600.SetGEUint, r600.PredSetGEUint:
		return truth(a >= b)
	case r600.LDSInc:
		return pick(a >= b, 0, a+1)
	case r600.LDSDec:
		return pick(a == 0 || a > b, b, a-1)
	case r600.AddCarry:
		return pick(a+b < a, 1, 0)
	case r600.SubBorrow:
		return pick(a < b, 1, 0)
	case r600.MulLo:
		return a * b
	case r600.MulHi:
		return uint32(uint64(a) * uint64(b) >> 32)
	case r600.MulHiInt:
		return uint32(int64(int32(a)) * int64(int32(b)) >> 32)
	case r600.MulUint24, r600.MulAddUint24:
		return (a&low24)*(b&low24) + c
	case r600.MulHiUint24:
		return uint32(uint64(a&low24) * uint64(b&low24) >> 32)
	case r600.RecipUint:
		return uint32(min(1<<32/uint64(max(a, 1)), math.MaxUint32))
	case r600.BitReverse:
		return bits.Reverse32(a)
	case r600.BitCount:
		return uint32(bits.OnesCount32(a))
	case r600.FirstBitHigh:
		return pick(a == 0, math.MaxUint32, uint32(bits.LeadingZeros32(a)))
	case r600.FirstBitLow:
		return pick(a == 0, math.MaxUint32, uint32(bits.TrailingZeros32(a)))
	case r600.BFEUint:
		return a >> (b & 31) & (1<<(c&31) - 1)
	case r600.BFEInt:
		spare := 32 - c&31
		return uint32(int32(a) >> (b & 31) << spare >> spare)
	case r600.BFI:
		return a&b | ^a&c
	case r600.BitAlign:
		return uint32((uint64(a)<<32 | uint64(b)) >> (c & 31))
	case r600.CndEInt:
		return pick(a == 0, b, c)
	case r600.CndGTInt:
		return pick(int32(a) > 0, b, c)
	case r600.CndGEInt:
		return pick(int32(a) >= 0, b, c)
	case r600.IntToFlt:
		return rounded(float64(int32(a)))
	case r600.UintToFlt:
		return rounded(float64(a))
	case r600.Flt16To32:
		return rounded(minifloat.F16().Decode(uint64(uint16(a))))
	}
	return computeFloat(op, a, b, c)
}

// computeFloat flushes denormals on the way in and out.
func computeFloat(op r600.Op, a, b, c uint32) uint32 {
	x, y := number(a), number(b)
	switch op {
	case r600.Add:
		return rounded(x + y)
	case r600.Mul:
		return pick(x == 0 || y == 0, 0, rounded(x*y))
	case r600.MulIEEE:
		return rounded(x * y)
	case r600.MulAdd:
		return rounded(number(computeFloat(r600.Mul, a, b, 0)) + number(c))
	case r600.MulAddIEEE:
		return rounded(number(rounded(x*y)) + number(c))
	case r600.FMA:
		return fused(x*y, number(c))
	case r600.Max:
		return pick(x >= y, a, b)
	case r600.Min:
		return pick(x < y, a, b)
	case r600.MaxDX10:
		return flush(pick(x > y || math.IsNaN(y) || x == y && a < b, a, b))
	case r600.MinDX10:
		return flush(pick(x < y || math.IsNaN(y) || x == y && a > b, a, b))
	case r600.SetE, r600.SetGT, r600.SetGE, r600.SetNE:
		return one & computeFloat(op+r600.SetEDX10-r600.SetE, a, b, 0)
	case r600.SetEDX10, r600.PredSetE:
		return truth(x == y)
	case r600.SetGTDX10, r600.PredSetGT:
		return truth(x > y)
	case r600.SetGEDX10, r600.PredSetGE:
		return truth(x >= y)
	case r600.SetNEDX10, r600.PredSetNE:
		return truth(x != y)
	case r600.CndE:
		return pick(x == 0, b, c)
	case r600.CndGT:
		return pick(x > 0, b, c)
	case r600.CndGE:
		return pick(x >= 0, b, c)
	case r600.FltToInt:
		return pick(math.IsNaN(x), 0, uint32(int32(min(max(x, math.MinInt32), math.MaxInt32))))
	case r600.FltToUint:
		return pick(math.IsNaN(x), 0, uint32(min(max(x, 0), math.MaxUint32)))
	case r600.Flt32To16:
		return uint32(minifloat.F16().Encode(x))
	}
	return rounded(unary(op, x))
}

// fused adds an exact product with one rounding: an inexact double is first moved to its odd neighbour.
func fused(product, z float64) uint32 {
	sum := product + z
	fromZ := sum - product
	lost := (product - (sum - fromZ)) + (z - fromZ)
	if math.Abs(lost) > 0 && math.Float64bits(sum)&1 == 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return rounded(sum)
}

func unary(op r600.Op, x float64) float64 {
	switch op {
	case r600.Fract:
		return min(x-math.Floor(x), 1-0x1p-24)
	case r600.Trunc:
		return math.Trunc(x)
	case r600.Ceil:
		return math.Ceil(x)
	case r600.RndNE:
		return math.RoundToEven(x)
	case r600.Floor:
		return math.Floor(x)
	case r600.Exp:
		return math.Exp2(x)
	case r600.Log:
		return math.Log2(x)
	case r600.Recip:
		return 1 / x
	case r600.RecipSqrtClamped:
		return min(max(1/math.Sqrt(x), -math.MaxFloat32), math.MaxFloat32)
	case r600.RecipSqrt:
		return 1 / math.Sqrt(x)
	case r600.Sqrt:
		return math.Sqrt(x)
	case r600.Sin:
		return math.Sin(2 * math.Pi * x)
	case r600.Cos:
		return math.Cos(2 * math.Pi * x)
	}
	panic("r600: no semantics for " + op.String())
}
