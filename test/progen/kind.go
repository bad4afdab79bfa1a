package progen

import (
	"fmt"
	"math"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/minifloat"
)

// kind is the type of a value.
type kind struct {
	float       bool
	bits, lanes int  // no lanes for a scalar
	brain       bool // the float is a bfloat
}

func boolean() kind { return kind{bits: 1} }
func dword() kind   { return kind{bits: 32} }
func single() kind  { return kind{float: true, bits: 32} }

func (k kind) String() string {
	switch {
	case k.lanes > 0:
		return fmt.Sprintf("<%d x %s>", k.lanes, k.times(0))
	case k.brain:
		return "bfloat"
	case k.float:
		return [...]string{"half", "float", "double"}[k.bits/32]
	}
	return fmt.Sprint("i", k.bits)
}

func (k kind) times(lanes int) kind  { return kind{k.float, k.bits, lanes, k.brain} }
func (k kind) integer(bits int) kind { return kind{bits: bits, lanes: k.lanes} }
func (k kind) wholeBytes() kind      { return k.integer((k.bits + 7) &^ 7) }
func (k kind) bytes() int            { return max(k.lanes, 1) * k.wholeBytes().bits / 8 }

func (g *generator) anyKind() kind {
	k := kind{bits: pick(g, 1, 8, 8, 16, 16, 32, 32, 64, 64, 64, pick(g, 3, 7, 24, 33, 48, 65, 96, 128, 128))}
	if g.chance(35) && !g.R600 {
		k = kind{float: true, bits: pick(g, 16, 16, 16, 32, 32, 32, 64, 64)}
		k.brain = k.bits == 16 && g.chance(33)
	}
	if k.bits&(k.bits-1) == 0 && k.bits <= 64 && g.chance(30) {
		k.lanes = min(pick(g, 2, 2, 2, 2, 2, 3, 3, 4, 4, pick(g, 1, 5, 8, 8, 16)), 8*variableBytes/k.bits)
	}
	return k
}

func (g *generator) floatOrDword() kind { return kind{float: !g.R600, bits: 32} }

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
	return k.literal(math.Copysign(pick(g, 0, 0.5, 1, 1, 2, 4, 0.5/math.Pi, math.Inf(1), g.Float64(), float64(g.IntN(300))), pick(g, 1.0, 1, -1)))
}

// literal writes the float that is nearest to x, in every lane.
func (k kind) literal(x float64) string {
	switch {
	case k.lanes > 0:
		return k.splat(k.times(0).literal(x))
	case k.brain:
		return fmt.Sprintf("0xR%04X", minifloat.BF16().Encode(x))
	case k.bits == 16:
		return fmt.Sprintf("0xH%04X", minifloat.F16().Encode(x))
	case k.bits == 32:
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
