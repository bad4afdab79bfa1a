package fp

import (
	"math"
	"math/big"
)

// Sum returns a + b for a later rounding to a narrower format. An inexact sum is rounded to odd,
// so that the second rounding gives what a single one would.
func Sum(a, b float64, mode Round) float64 {
	s := a + b
	if s == 0 && mode == Down {
		return -(-a + -b)
	}
	shifted := s - a
	lost := (a - (s - shifted)) + (b - shifted)
	bits := math.Float64bits(s)
	if lost == 0 || lost != lost || bits&1 != 0 {
		return s
	}
	if (lost > 0) == (s > 0) {
		return math.Float64frombits(bits + 1)
	}
	return math.Float64frombits(bits - 1)
}

// FMA returns (a*b + c) * 2^scale in double precision, rounded once.
func FMA(a, b, c float64, scale int, mode Round) float64 {
	if scale == 0 && mode == Nearest || a-a != 0 || b-b != 0 || c-c != 0 {
		return math.FMA(a, b, c)
	}
	const exactBits = 4400 // from the largest product down to the last bit of the smallest
	exact := new(big.Float).SetPrec(exactBits).Mul(big.NewFloat(a), big.NewFloat(b))
	if exact.Add(exact, big.NewFloat(c)).Sign() == 0 {
		if mode == Down {
			return -math.FMA(-a, b, -c)
		}
		return math.FMA(a, b, c)
	}
	nearest, accuracy := exact.SetMantExp(exact, scale).Float64()
	negative := exact.Sign() < 0
	switch {
	case accuracy == big.Below && (mode == Up || mode == Zero && negative):
		return math.Nextafter(nearest, math.Inf(1))
	case accuracy == big.Above && (mode == Down || mode == Zero && !negative):
		return math.Nextafter(nearest, math.Inf(-1))
	}
	return nearest
}
