package minifloat

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestEverySixteenBitValue(t *testing.T) {
	for _, f := range []Format{F16(), BF16()} {
		for bits := range uint64(1 << 16) {
			x := f.Decode(bits)
			if got, exact := f.Exact(x); got != bits || !exact {
				t.Fatalf("%v: %#x decodes to %g, which encodes to %#x", f, bits, x, got)
			}
			next := f.Decode(bits + 1)
			if math.IsNaN(x) || math.IsNaN(next) || math.IsInf(next, 0) {
				continue
			}
			tie := (x + next) / 2
			for y, want := range map[float64]uint64{tie: bits + bits&1, math.Nextafter(tie, x): bits, math.Nextafter(tie, next): bits + 1} {
				if got := f.Encode(y); got != want {
					t.Fatalf("%v: %g rounds to %#x, want %#x", f, y, got, want)
				}
			}
		}
	}
}

func TestKnownHalves(t *testing.T) {
	for x, want := range map[float64]uint64{1: 0x3c00, -2: 0xc000, 65519: 0x7bff, 65520: 0x7c00, 1e300: 0x7c00, 0x1p-24: 1, 1e-300: 0} {
		if got := F16().Encode(x); got != want {
			t.Errorf("%g is %#x, want %#x", x, got, want)
		}
	}
}

func TestF32AgreesWithGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		x := math.Ldexp(random.Float64()-0.5, random.IntN(300)-160)
		if got, want := F32().Encode(x), math.Float32bits(float32(x)); got != uint64(want) {
			t.Fatalf("%g is %#x, want %#x", x, got, want)
		}
	}
}
