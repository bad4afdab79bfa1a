// Package minifloat converts between float64 and the raw bits of narrower
// binary formats. Widening is exact; narrowing rounds once, to nearest even.
// A NaN keeps its sign and the top of its payload, and is not made quiet.
package minifloat

import "math"

// Format is an IEEE 754 style format narrower than float64.
type Format struct{ expBits, fracBits uint }

// F16 is IEEE half precision.
func F16() Format { return Format{5, 10} }

// BF16 is the top half of IEEE single precision.
func BF16() Format { return Format{8, 7} }

// F32 is IEEE single precision.
func F32() Format { return Format{8, 23} }

const wideFracBits = 52

func (f Format) maxExp() uint64 { return 1<<f.expBits - 1 }
func (f Format) bias() int      { return 1<<(f.expBits-1) - 1 }

// Decode returns the value of bits.
func (f Format) Decode(bits uint64) float64 {
	sign := bits >> (f.expBits + f.fracBits) & 1 << 63
	exp, frac := bits>>f.fracBits&f.maxExp(), bits&(1<<f.fracBits-1)
	switch exp {
	case 0:
		return math.Float64frombits(sign | math.Float64bits(math.Ldexp(float64(frac), 1-f.bias()-int(f.fracBits))))
	case f.maxExp():
		exp = 0x7ff
	default:
		exp += uint64(1023 - f.bias())
	}
	return math.Float64frombits(sign | exp<<wideFracBits | frac<<(wideFracBits-f.fracBits))
}

// Encode returns the bits of the value nearest to x.
func (f Format) Encode(x float64) uint64 {
	wide := math.Float64bits(x)
	sign := wide >> 63 << (f.expBits + f.fracBits)
	frac := wide & (1<<wideFracBits - 1)
	infinity := f.maxExp() << f.fracBits
	drop := wideFracBits - f.fracBits
	if math.IsNaN(x) {
		if frac >>= drop; frac == 0 {
			frac = 1 << (f.fracBits - 1)
		}
		return sign | infinity | frac
	}
	exp := int(wide>>wideFracBits&0x7ff) - 1023 + f.bias()
	if exp < 1 {
		drop, exp = drop+uint(1-exp), 1
	}
	if drop > wideFracBits+1 {
		return sign
	}
	frac |= 1 << wideFracBits
	rounded := (frac + 1<<(drop-1) - 1 + frac>>drop&1) >> drop
	// The leading one, and any carry out of the fraction, add to the exponent.
	return sign | min(uint64(exp-1)<<f.fracBits+rounded, infinity)
}

// Exact returns the bits of x, and whether the format holds x without loss.
func (f Format) Exact(x float64) (uint64, bool) {
	bits := f.Encode(x)
	return bits, math.Float64bits(f.Decode(bits)) == math.Float64bits(x)
}
