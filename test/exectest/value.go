package exectest

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/minifloat"
)

// Type is an integer or float type, or a vector of one. Values are its raw bits, lane by lane.
type Type struct {
	Float string // the name of a float type, or empty
	Bits  int
	Lanes int // 0 for a scalar
}

func integer(bits int) Type { return Type{Bits: bits} }

func floatTypes() []Type {
	return []Type{{Float: "half", Bits: 16}, {Float: "bfloat", Bits: 16}, {Float: "float", Bits: 32}, {Float: "double", Bits: 64}}
}

func (t Type) times(lanes int) Type { return Type{t.Float, t.Bits, lanes} }
func (t Type) count() int           { return max(t.Lanes, 1) }

// as returns the integer type with t's lanes and this width.
func (t Type) as(bits int) Type { return Type{Bits: bits, Lanes: t.Lanes} }

func (t Type) String() string {
	switch {
	case t.Lanes > 0:
		return fmt.Sprintf("<%d x %s>", t.Lanes, t.times(0))
	case t.Float != "":
		return t.Float
	}
	return fmt.Sprintf("i%d", t.Bits)
}

// stored returns the type that holds t in memory. It is often wider, so that registers have rubbish above t's bits.
func (t Type) stored() Type {
	least := 32
	if t.Lanes > 0 {
		least = 8
	}
	return t.as(max(least, 1<<bits.Len(uint(t.Bits-1))))
}

// stride returns the bytes from one stored value to the next.
func (t Type) stride() int { return (t.count()*t.stored().Bits/8 + 15) &^ 15 }

func power(n int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(n)) }

func (t Type) wrap(x *big.Int) *big.Int { return new(big.Int).Mod(x, power(t.Bits)) }

func (t Type) signed(x *big.Int) *big.Int {
	if x.Bit(t.Bits-1) == 0 {
		return x
	}
	return new(big.Int).Sub(x, power(t.Bits))
}

func (t Type) format() minifloat.Format {
	switch t.Float {
	case "half":
		return minifloat.F16()
	case "bfloat":
		return minifloat.BF16()
	}
	return minifloat.F32()
}

func (t Type) decode(x *big.Int) float64 {
	if t.Bits == 64 {
		return math.Float64frombits(x.Uint64())
	}
	return t.format().Decode(x.Uint64())
}

func (t Type) encode(x float64) *big.Int {
	if t.Bits == 64 {
		return new(big.Int).SetUint64(math.Float64bits(x))
	}
	return new(big.Int).SetUint64(t.format().Encode(x))
}

// nearest rounds an exact number once: on the way to a narrow type, what a double loses is kept in its last bit.
func (t Type) nearest(exact *big.Float) *big.Int {
	x, accuracy := exact.Float64()
	if t.Bits < 64 && accuracy != big.Exact && math.Float64bits(x)&1 == 0 {
		x = math.Nextafter(x, math.Inf(-int(accuracy)))
	}
	return t.encode(x)
}

func (t Type) fractionBits() int {
	return map[string]int{"half": 10, "bfloat": 7, "float": 23, "double": 52}[t.Float]
}

func (t Type) denormal(x *big.Int) bool {
	size := integer(t.Bits - 1).wrap(x)
	return t.Float != "" && size.Sign() != 0 && size.BitLen() <= t.fractionBits()
}

// literal writes one lane as a constant.
func (t Type) literal(x *big.Int) string {
	switch t.Float {
	case "":
		return t.signed(x).String()
	case "half":
		return fmt.Sprintf("0xH%04X", x)
	case "bfloat":
		return fmt.Sprintf("0xR%04X", x)
	}
	return fmt.Sprintf("0x%016X", math.Float64bits(t.decode(x)))
}

func randomBits(r *rand.Rand, n int) *big.Int {
	x := new(big.Int)
	for range (n + 63) / 64 {
		x.Lsh(x, 64).Or(x, new(big.Int).SetUint64(r.Uint64()))
	}
	return integer(n).wrap(x)
}

// sample returns one lane, most often at or beside an edge.
func (t Type) sample(r *rand.Rand) *big.Int {
	if t.Float != "" {
		return t.sampleFloat(r)
	}
	var x *big.Int
	switch r.IntN(7) {
	case 0:
		x = big.NewInt(0)
	case 1:
		x = power(t.Bits - 1)
	case 2:
		x = power(r.IntN(t.Bits))
	case 3:
		x = big.NewInt(int64(r.IntN(t.Bits)))
	case 4:
		x = randomBits(r, 1+r.IntN(t.Bits))
	case 5: // a tie when it is rounded to a float
		x = power(r.IntN(t.Bits))
		x.Add(x, new(big.Int).Rsh(x, []uint{8, 11, 24, 53}[r.IntN(4)]))
	default:
		return randomBits(r, t.Bits)
	}
	if x.Add(x, big.NewInt(int64(r.IntN(3)-1))); r.IntN(4) == 0 {
		x.Neg(x)
	}
	return t.wrap(x)
}

// sampleFloat makes no signalling NaN, which most operations may treat in more than one way.
func (t Type) sampleFloat(r *rand.Rand) *big.Int {
	var x *big.Int
	switch r.IntN(8) {
	case 0:
		x = t.encode([]float64{0, 0, 1, math.Inf(1), math.NaN()}[r.IntN(5)])
	case 1:
		x = t.encode([]float64{0.5, 1, 2, 4, 1 / (2 * math.Pi), 1.5, 2.5, 65504, 65520, 255}[r.IntN(10)])
	case 2:
		x = randomBits(r, 1+r.IntN(t.fractionBits()+2))
	case 3:
		x = t.encode(math.Ldexp(1+[]float64{0, 0, 0x1p-8, 0x1p-11, 0x1p-24}[r.IntN(5)], r.IntN(90)-24))
		x = t.wrap(x.Add(x, big.NewInt(int64(r.IntN(3)-1))))
	case 4:
		x = t.encode(float64(r.IntN(600)) / 4)
	case 5, 6:
		x = t.encode(math.Ldexp(r.Float64(), r.IntN(12)-4))
	default:
		x = randomBits(r, t.Bits)
	}
	if math.IsNaN(t.decode(x)) {
		x.SetBit(x, t.fractionBits()-1, 1)
	}
	return x.SetBit(x, t.Bits-1, uint(r.IntN(3)/2))
}

func putBits(to []byte, x *big.Int) { slices.Reverse(x.FillBytes(to)) }

func getBits(from []byte) *big.Int {
	from = slices.Clone(from)
	slices.Reverse(from)
	return new(big.Int).SetBytes(from)
}

// agrees reports whether two lanes are equal, both NaN, or floats no more than some steps apart.
func (t Type) agrees(got, want *big.Int, ulps int64) bool {
	if t.Float == "" || got.Cmp(want) == 0 {
		return got.Cmp(want) == 0
	}
	if a, b := math.IsNaN(t.decode(got)), math.IsNaN(t.decode(want)); a || b {
		return a == b
	}
	rank := func(x *big.Int) *big.Int {
		size := integer(t.Bits - 1).wrap(x)
		if x.Bit(t.Bits-1) == 1 {
			size.Neg(size)
		}
		return size
	}
	return ulps > 0 && new(big.Int).Sub(rank(got), rank(want)).CmpAbs(big.NewInt(ulps)) <= 0
}
