// Package fp has the floating-point formats and rounding modes of the hardware.
// It is the simulator's own, so that a rounding mistake in the compiler is not shared.
package fp

import "math"

// Format is a binary floating-point format.
type Format uint8

// The formats.
const (
	F64 Format = iota
	F32
	F16
	BF16
	FP8   // OCP E4M3: no infinity, one NaN of each sign
	BF8   // OCP E5M2
	FP8UZ // E4M3 with no infinity and no negative zero, whose pattern is the NaN
	BF8UZ // E5M2 likewise
	FP6   // E2M3; this and the next two have only finite values
	BF6   // E3M2
	FP4   // E2M1
)

type layout struct {
	width, mantissa uint
	bias            int
	largest         uint64 // the bits of the largest finite value
	overflow        uint64 // the bits, without the sign, of a value that is too large
}

var layouts = [...]layout{
	F64:   {64, 52, 1023, 0x7fefffffffffffff, 0x7ff0000000000000},
	F32:   {32, 23, 127, 0x7f7fffff, 0x7f800000},
	F16:   {16, 10, 15, 0x7bff, 0x7c00},
	BF16:  {16, 7, 127, 0x7f7f, 0x7f80},
	FP8:   {8, 3, 7, 0x7e, 0x7f},
	BF8:   {8, 2, 15, 0x7b, 0x7c},
	FP8UZ: {8, 3, 8, 0x7f, 0x80},
	BF8UZ: {8, 2, 16, 0x7f, 0x80},
	FP6:   {6, 3, 1, 0x1f, 0x1f},
	BF6:   {6, 2, 3, 0x1f, 0x1f},
	FP4:   {4, 1, 1, 7, 7},
}

// Round is a rounding mode, numbered as in the MODE register.
type Round uint8

// The rounding modes.
const (
	Nearest Round = iota
	Up
	Down
	Zero
)

const quietBit = 1 << 51

// Width returns the number of bits of a value.
func (f Format) Width() uint { return layouts[f].width }

// Sign returns the sign bit.
func (f Format) Sign() uint64 { return 1 << (layouts[f].width - 1) }

// Largest returns the bits of the largest finite value.
func (f Format) Largest() uint64 { return layouts[f].largest }

// SmallestNormal returns the smallest positive value that is not denormal.
func (f Format) SmallestNormal() float64 { return pow2(1 - layouts[f].bias) }

// Precision returns the number of significant bits.
func (f Format) Precision() int { return int(layouts[f].mantissa) + 1 }

func (f Format) unsignedZero() bool { return f == FP8UZ || f == BF8UZ }

// Flush returns bits, or a zero of the same sign if they are denormal.
func (f Format) Flush(bits uint64) uint64 {
	if sign := f.Sign(); bits&(sign-1)>>layouts[f].mantissa == 0 {
		return bits & sign
	}
	return bits
}

func pow2(n int) float64 { return math.Float64frombits(uint64(n+1023) << 52) }

// Decode returns the value of bits. A NaN keeps its payload, and stays signalling if it is.
func (f Format) Decode(bits uint64) float64 {
	if f == F64 {
		return math.Float64frombits(bits)
	}
	if f == F32 && bits&0x7fffffff <= 0x7f800000 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	l := &layouts[f]
	sign, magnitude := bits>>(l.width-1)&1<<63, bits&(f.Sign()-1)
	fraction := magnitude & (1<<l.mantissa - 1)
	switch {
	case f.unsignedZero() && sign != 0 && magnitude == 0:
		return DefaultNaN()
	case magnitude > l.largest:
		return math.Float64frombits(sign | 0x7ff<<52 | fraction<<(52-l.mantissa))
	}
	exponent := int(magnitude >> l.mantissa)
	if exponent > 0 {
		fraction |= 1 << l.mantissa
	}
	value := float64(fraction) * pow2(max(exponent, 1)-l.bias-int(l.mantissa))
	return math.Float64frombits(sign | math.Float64bits(value))
}

// Encode rounds x to the format. With saturate, a finite value that is too large becomes the largest one.
func (f Format) Encode(x float64, mode Round, saturate bool) uint64 {
	if f == F64 {
		return math.Float64bits(x)
	}
	if f == F32 && mode == Nearest && math.Abs(x) <= math.MaxFloat32 {
		return uint64(math.Float32bits(float32(x)))
	}
	if x-x != 0 {
		return f.notFinite(x)
	}
	below, rest := f.split(x)
	away := mode == Up && x > 0 || mode == Down && x < 0
	if mode == Nearest && (rest > 0.5 || rest == 0.5 && below&1 != 0) || away && rest > 0 {
		below++
	}
	return f.finish(x, below, saturate || mode != Nearest && !away)
}

// EncodeStochastic rounds x away from zero if the part that is cut off, plus random / 2^32, reaches one.
func (f Format) EncodeStochastic(x float64, random uint32, saturate bool) uint64 {
	if x-x != 0 {
		return f.notFinite(x)
	}
	below, rest := f.split(x)
	if rest >= 1-float64(random)*0x1p-32 {
		below++
	}
	return f.finish(x, below, saturate)
}

// split returns the bits of the magnitude next below |x|, and how far |x| is on the way to the one after it.
func (f Format) split(x float64) (uint64, float64) {
	l := &layouts[f]
	x = min(math.Abs(x), 0x1p200)
	exponent := max(int(math.Float64bits(x)>>52)-1023, 1-l.bias)
	scaled := x * pow2(int(l.mantissa)-exponent)
	whole := uint64(scaled)
	return uint64(exponent+l.bias-1)<<l.mantissa + whole, scaled - float64(whole)
}

func (f Format) finish(x float64, magnitude uint64, saturate bool) uint64 {
	if l := &layouts[f]; magnitude > l.largest {
		if magnitude = l.overflow; saturate {
			magnitude = l.largest
		}
	}
	if math.Signbit(x) && (magnitude != 0 || !f.unsignedZero()) {
		return magnitude | f.Sign()
	}
	return magnitude
}

func (f Format) notFinite(x float64) uint64 {
	l := &layouts[f]
	bits := l.overflow
	if x != x && (f <= BF16 || f == BF8) {
		bits |= (math.Float64bits(x)&(1<<52-1) | quietBit) >> (52 - l.mantissa)
	}
	if math.Signbit(x) {
		bits |= f.Sign()
	}
	return bits
}

// DefaultNaN returns the NaN of an invalid operation.
func DefaultNaN() float64 { return math.Float64frombits(0xfff8 << 48) }

// Quiet returns a NaN with its quiet bit set.
func Quiet(nan float64) float64 { return math.Float64frombits(math.Float64bits(nan) | quietBit) }

// Signalling reports whether x is a signalling NaN.
func Signalling(x float64) bool { return x != x && math.Float64bits(x)&quietBit == 0 }
