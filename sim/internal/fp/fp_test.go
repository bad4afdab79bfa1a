package fp

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestMultiplyAddRoundsOnceInEveryMode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for mode, bigMode := range [...]big.RoundingMode{big.ToNearestEven, big.ToPositiveInf, big.ToNegativeInf, big.ToZero} {
		for range 5000 {
			draw := func() float64 { return float64(float32(math.Ldexp(random.NormFloat64(), random.IntN(60)-30))) }
			a, b, c := draw(), draw(), draw()
			exact := new(big.Float).SetPrec(1000).Mul(big.NewFloat(a), big.NewFloat(b))
			exact.Add(exact, big.NewFloat(c))
			for f, got := range map[Format]float64{
				F32: F32.Decode(F32.Encode(Sum(a*b, c, Round(mode)), Round(mode), false)), F64: FMA(a, b, c, 0, Round(mode)),
			} {
				if want, _ := new(big.Float).SetMode(bigMode).SetPrec(uint(f.Precision())).Set(exact).Float64(); got != want {
					t.Fatalf("%g*%g + %g in mode %d and %d bits: got %g, want %g", a, b, c, mode, f.Width(), got, want)
				}
			}
		}
	}
}

func TestStochasticRoundingIsUnbiased(t *testing.T) {
	sum := 0.0
	for random := range uint32(256) {
		sum += FP4.Decode(FP4.EncodeStochastic(-4.5, random<<24, false))
	}
	if sum != -4.5*256 {
		t.Errorf("the mean is %g", sum/256)
	}
}
