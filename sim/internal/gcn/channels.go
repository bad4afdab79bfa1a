package gcn

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/fp"
)

// A channel is one number of a buffer's element in memory.
type channel struct {
	at, bits uint
	number   isa.NumberFormat
}

func channelsOf(format isa.BufferFormat) (channels []channel, bytes int) {
	at := uint(0)
	for _, text := range slices.Backward(strings.Split(format.Channels, "_")) {
		bits, _ := strconv.Atoi(text)
		channels, at = append(channels, channel{at, uint(bits), format.Number}), at+uint(bits)
	}
	return channels, int(at / 8)
}

func (c channel) integer() bool { return c.number == isa.UInt || c.number == isa.SInt }

func (c channel) signed() bool {
	return c.number == isa.SNorm || c.number == isa.SScaled || c.number == isa.SInt
}

// limits returns the range of the integer in memory, and what it is divided by to give the channel's value.
func (c channel) limits() (least, most, unit float64) {
	if most, unit = float64(lowBits(c.bits)), 1; c.signed() {
		most = float64(lowBits(c.bits - 1))
		least = -most - 1
	}
	if c.number == isa.UNorm || c.number == isa.SNorm {
		return max(least, -most), most, most
	}
	return least, most, unit
}

// halfShift is how many low bits of a half the floats of 10 and 11 bits lack. They have no sign either.
func (c channel) halfShift() uint { return 15 - min(c.bits, 15) }

// toRegister converts a channel's bits to a float or integer of 32 bits, or of 16.
func (c channel) toRegister(raw uint64, short bool) uint32 {
	to, x := pick(short, fp.F16, fp.F32), float64(raw)
	if c.signed() {
		x = float64(int64(raw) << (64 - c.bits) >> (64 - c.bits))
	}
	switch least, _, unit := c.limits(); {
	case c.integer():
		return uint32(int64(x))
	case c.number != isa.Float:
		return uint32(to.Encode(max(x, least)/unit, fp.Nearest, false))
	case c.bits == 32 && short:
		return uint32(to.Encode(fp.F32.Decode(raw), fp.Zero, false))
	case c.bits == 32 || short:
		return uint32(raw << c.halfShift())
	}
	return uint32(to.Encode(fp.F16.Decode(raw<<c.halfShift()), fp.Nearest, false))
}

// fromRegister is the reverse. A value beyond the channel's range becomes the nearest one within it.
func (c channel) fromRegister(value uint32, short bool) uint64 {
	from := pick(short, fp.F16, fp.F32)
	x := from.Decode(uint64(value))
	switch {
	case c.number == isa.Float && c.bits == from.Width():
		return uint64(value)
	case c.number == isa.Float && c.bits >= 16:
		return pick(c.bits == 16, fp.F16, fp.F32).Encode(x, fp.Zero, false)
	case c.number == isa.Float:
		return fp.F16.Encode(max(x, 0), fp.Zero, false) >> c.halfShift()
	case c.number == isa.SInt:
		x = float64(pick(short, int32(int16(value)), int32(value)))
	case c.number == isa.UInt:
		x = float64(value)
	case math.IsNaN(x):
		return 0
	}
	least, most, unit := c.limits()
	return uint64(int64(math.RoundToEven(min(max(x*unit, least), most)))) & lowBits(c.bits)
}
