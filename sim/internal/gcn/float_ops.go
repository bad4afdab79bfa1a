package gcn

import (
	"math"
	"math/big"
	"sync"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/fp"
)

func unary(f func(float64) float64) floatFunc {
	return func(_ *wave, a, _, _ float64) float64 { return f(a) }
}

func arithmetic(stem string, f fp.Format) floatFunc {
	if f == fp.F16 && (stem == "mad_legacy" || stem == "fma_legacy") {
		stem = stem[:3] // for half precision, "legacy" is only about the high half of the destination
	}
	switch stem {
	case "add":
		return func(w *wave, a, b, _ float64) float64 { return w.add(a, b) }
	case "sub":
		return func(w *wave, a, b, _ float64) float64 { return w.add(a, -b) }
	case "subrev":
		return func(w *wave, a, b, _ float64) float64 { return w.add(b, -a) }
	case "mul":
		return func(w *wave, a, b, _ float64) float64 { return w.mul(a, b) }
	case "fma", "fmac", "fmaak", "fmamk":
		return func(w *wave, a, b, c float64) float64 { return w.fma(a, b, c, 0) }
	case "mad", "mac", "madak", "madmk":
		return func(w *wave, a, b, c float64) float64 { return w.add(w.rounded(a*b), c) }
	case "mul_legacy":
		return func(_ *wave, a, b, _ float64) float64 { return legacyProduct(a, b) }
	case "mad_legacy", "mac_legacy":
		return func(w *wave, a, b, c float64) float64 { return w.add(w.rounded(legacyProduct(a, b)), c) }
	case "fma_legacy", "fmac_legacy":
		return func(w *wave, a, b, c float64) float64 { return w.add(legacyProduct(a, b), c) }
	case "ldexp":
		return func(w *wave, a, n, _ float64) float64 {
			if f == fp.F64 && w.round == fp.Nearest || a == 0 {
				return math.Ldexp(a, int(min(max(n, -4096), 4096)))
			}
			return w.fma(a, 1, 0, int(min(max(n, -4096), 4096)))
		}
	}
	return nil
}

func legacyProduct(a, b float64) float64 { return pick(a == 0 || b == 0, 0, a*b) }

// number returns the result of a minimum or maximum that prefers numbers to NaNs.
func (w *wave) number(a, b, usual float64) float64 {
	switch {
	case usual == usual:
		return usual
	case w.ieee() && (fp.Signalling(a) || fp.Signalling(b)):
		return fp.DefaultNaN()
	}
	return pick(a != a, b, a)
}

func (w *wave) minNum(a, b float64) float64 { return w.number(a, b, min(a, b)) }
func (w *wave) maxNum(a, b float64) float64 { return w.number(a, b, max(a, b)) }

func extremes(stem string, _ fp.Format) floatFunc {
	switch stem {
	case "min", "min_num":
		return func(w *wave, a, b, _ float64) float64 { return w.minNum(a, b) }
	case "max", "max_num":
		return func(w *wave, a, b, _ float64) float64 { return w.maxNum(a, b) }
	case "min3", "min3_num":
		return func(w *wave, a, b, c float64) float64 { return w.minNum(w.minNum(a, b), c) }
	case "max3", "max3_num":
		return func(w *wave, a, b, c float64) float64 { return w.maxNum(w.maxNum(a, b), c) }
	case "minmax":
		return func(w *wave, a, b, c float64) float64 { return w.maxNum(w.minNum(a, b), c) }
	case "maxmin":
		return func(w *wave, a, b, c float64) float64 { return w.minNum(w.maxNum(a, b), c) }
	case "med3":
		return func(w *wave, a, b, c float64) float64 {
			if a != a || b != b || c != c {
				return w.minNum(w.minNum(a, b), c)
			}
			return max(min(a, b), min(max(a, b), c))
		}
	case "minimum":
		return func(_ *wave, a, b, _ float64) float64 { return min(a, b) }
	case "maximum":
		return func(_ *wave, a, b, _ float64) float64 { return max(a, b) }
	case "minimum3":
		return func(_ *wave, a, b, c float64) float64 { return min(a, b, c) }
	case "maximum3":
		return func(_ *wave, a, b, c float64) float64 { return max(a, b, c) }
	case "minimummaximum":
		return func(_ *wave, a, b, c float64) float64 { return max(min(a, b), c) }
	case "maximumminimum":
		return func(_ *wave, a, b, c float64) float64 { return min(max(a, b), c) }
	}
	return nil
}

func rounding(stem string, f fp.Format) floatFunc {
	switch stem {
	case "trunc":
		return unary(math.Trunc)
	case "ceil":
		return unary(math.Ceil)
	case "floor":
		return unary(math.Floor)
	case "rndne":
		return unary(math.RoundToEven)
	case "fract":
		belowOne := 1 - math.Ldexp(1, -f.Precision())
		return func(w *wave, a, _, _ float64) float64 {
			return min(w.add(a, -math.Floor(a)), pick(w.generation == gfx600, 1, belowOne))
		}
	case "frexp_mant":
		return func(w *wave, a, _, _ float64) float64 {
			mantissa, _ := math.Frexp(a)
			return pick(w.generation == gfx600 && math.IsInf(a, 0), math.NaN(), mantissa)
		}
	}
	return nil
}

// sinTurns returns the sine of x turns, exactly zero or one where it should be.
func sinTurns(x float64) float64 {
	rest := x - math.RoundToEven(x)
	if math.Abs(rest) > 0.25 {
		rest = math.Copysign(0.5, rest) - rest
	}
	return pick(x == 0, x, math.Sin(2*math.Pi*rest))
}

func cosTurns(x float64) float64 { return sinTurns(0.25 - math.Abs(x-math.RoundToEven(x))) }

// log2 is precise near one as well, unlike math.Log2.
func log2(x float64) float64 {
	return pick(x > 0.5 && x < 2, math.Log(x)*math.Log2E, math.Log2(x))
}

// transcendental returns the functions that hardware approximates. Here they are as exact as the host's.
func transcendental(stem string, f fp.Format) floatFunc {
	largest := f.Decode(f.Largest())
	finite := func(x, instead float64) float64 { return pick(math.IsInf(x, 0), math.Copysign(instead, x), x) }
	inRange := func(w *wave, x float64) bool { return w.Family >= isa.GFX9 || math.Abs(x) <= 256 || x-x != 0 }
	switch stem {
	case "exp", "exp_legacy":
		return unary(math.Exp2)
	case "log", "log_legacy":
		return unary(log2)
	case "log_clamp":
		return unary(func(x float64) float64 { return finite(log2(x), largest) })
	case "rcp", "rcp_iflag":
		return unary(func(x float64) float64 { return 1 / x })
	case "rcp_clamp":
		return unary(func(x float64) float64 { return finite(1/x, largest) })
	case "rcp_legacy":
		return unary(func(x float64) float64 { return finite(1/x, 0) })
	case "sqrt":
		return unary(math.Sqrt)
	case "rsq":
		return unary(func(x float64) float64 { return 1 / math.Sqrt(x) })
	case "rsq_clamp":
		return unary(func(x float64) float64 { return finite(1/math.Sqrt(x), largest) })
	case "rsq_legacy":
		return unary(func(x float64) float64 { return finite(1/math.Sqrt(x), 0) })
	case "tanh":
		return unary(math.Tanh)
	case "sin":
		return func(w *wave, a, _, _ float64) float64 { return pick(inRange(w, a), sinTurns(a), 0) }
	case "cos":
		return func(w *wave, a, _, _ float64) float64 { return pick(inRange(w, a), cosTurns(a), 1) }
	case "trig_preop":
		return twoOverPiSegment
	}
	return nil
}

const twoOverPiBits = 1201

// twoOverPi returns the first bits after the point of 2/π, as an integer, by Machin's formula.
var twoOverPi = sync.OnceValue(func() *big.Int {
	const point = twoOverPiBits + 64
	arccot := func(x, factor int64) *big.Int {
		power := new(big.Int).Lsh(big.NewInt(factor), point)
		sum, term := new(big.Int), new(big.Int)
		power.Quo(power, big.NewInt(x))
		for n := int64(1); power.Sign() != 0; n += 2 {
			sum.Add(sum, term.Quo(power, big.NewInt(n)))
			power.Quo(power, big.NewInt(-x*x))
		}
		return sum
	}
	pi := new(big.Int).Sub(arccot(5, 16), arccot(239, 4))
	return pi.Quo(new(big.Int).Lsh(big.NewInt(2), point+twoOverPiBits), pi)
})

// twoOverPiSegment returns 53 bits of 2/π, skipping those that only give whole turns when multiplied by x.
func twoOverPiSegment(_ *wave, x, segment, _ float64) float64 {
	exponent := biasedExponent(fp.F64, x)
	skipped := 53*int(segment) + max(exponent-1077, 0)
	var digits uint64
	for i, all := 0, twoOverPi(); i < 53; i++ {
		if digits <<= 1; skipped+i < twoOverPiBits {
			digits |= uint64(all.Bit(twoOverPiBits - 1 - skipped - i))
		}
	}
	scale := -53 - skipped + 128*int(b2u(exponent >= 1968))
	if lost := -1074 - scale; lost > 0 {
		digits = digits >> lost << lost
	}
	return math.Ldexp(float64(digits), scale)
}

func biasedExponent(f fp.Format, x float64) int {
	return int(f.Encode(x, fp.Nearest, false) & (f.Sign() - 1) >> (f.Precision() - 1))
}

func division(stem string, f fp.Format) floatFunc {
	scale := 64 << b2u(f == fp.F64)
	switch stem {
	case "div_scale":
		return func(w *wave, x, d, n float64) float64 {
			forD, forN, flag := divisionScales(f, d, n)
			// The flag of gfx600 is of no use for double precision.
			w.flag = flag != (f == fp.F64 && w.generation == gfx600 && w.lane%2 == 0)
			if d == 0 || n == 0 {
				return math.NaN()
			}
			if forD == forN || x == d && forD != 0 {
				return math.Ldexp(x, forD*scale)
			}
			return math.Ldexp(x, forN*scale*int(b2u(x == n)))
		}
	case "div_fmas":
		return func(w *wave, a, b, c float64) float64 {
			return w.fma(a, b, c, int(w.carryIn())*int(pick(math.Abs(c) >= 2, int64(scale), int64(-scale))))
		}
	case "div_fixup", "div_fixup_legacy":
		return func(_ *wave, q, d, n float64) float64 { return fixQuotient(f, q, d, n) }
	}
	return nil
}

// divisionScales says whether the denominator and the numerator are scaled up (1) or down (-1),
// and whether the quotient must then be scaled back.
func divisionScales(f fp.Format, d, n float64) (forD, forN int, flag bool) {
	tiny, wide := f.SmallestNormal(), f == fp.F64
	tinyReciprocal := math.Abs(d) > 1/tiny && !math.IsInf(d, 0)
	tinyQuotient := math.Abs(n)/tiny < math.Abs(d) && !math.IsInf(d, 0)
	switch {
	case d == 0 || n == 0:
		return 0, 0, false
	case int64(biasedExponent(f, n)-biasedExponent(f, d)) >= pick[int64](wide, 768, 96):
		return 1, 0, true
	case math.Abs(d) < tiny:
		return 1, 1, false
	case tinyReciprocal && tinyQuotient:
		return -1, 0, true
	case tinyReciprocal:
		return -1, -1, false
	case tinyQuotient:
		return 0, 1, true
	case int64(biasedExponent(f, n)) <= pick[int64](wide, 53, 23):
		return 1, 1, false
	}
	return 0, 0, false
}

func fixQuotient(f fp.Format, q, d, n float64) float64 {
	switch {
	case n != n:
		return fp.Quiet(n)
	case d != d:
		return fp.Quiet(d)
	case d == 0 && n == 0, math.IsInf(d, 0) && math.IsInf(n, 0):
		return fp.DefaultNaN()
	case d == 0, math.IsInf(n, 0):
		q = math.Inf(1)
	case n == 0, math.IsInf(d, 0), int64(biasedExponent(f, n)-biasedExponent(f, d)) < pick[int64](f == fp.F64, -1075, -150):
		q = 0
	case q != q:
		q = math.Inf(1)
	}
	return math.Copysign(q, pick(math.Signbit(n) != math.Signbit(d), -1.0, 1))
}

// cubeFace returns the face of a cube map that a direction points at, the coordinates on it, and twice the major axis.
func cubeFace(x, y, z float64) [4]float64 {
	switch {
	case math.Abs(z) >= math.Abs(x) && math.Abs(z) >= math.Abs(y):
		return [4]float64{pick(z < 0, 5.0, 4), pick(z < 0, -x, x), -y, 2 * z}
	case math.Abs(y) >= math.Abs(x):
		return [4]float64{pick(y < 0, 3.0, 2), x, pick(y < 0, -z, z), 2 * y}
	}
	return [4]float64{pick(x < 0, 1.0, 0), pick(x < 0, z, -z), -y, 2 * x}
}

func graphics(stem string, _ fp.Format) floatFunc {
	for part, name := range [...]string{"cubeid", "cubesc", "cubetc", "cubema"} {
		if stem == name {
			return func(_ *wave, x, y, z float64) float64 { return cubeFace(x, y, z)[part] }
		}
	}
	if stem == "mullit" {
		return func(_ *wave, a, b, c float64) float64 {
			return pick(b > -math.MaxFloat32 && c > 0, legacyProduct(a, b), -math.MaxFloat32)
		}
	}
	return nil
}
