package isa

import (
	"slices"
	"strings"
)

// NumberFormat says how the bits of a channel in memory stand for a value.
type NumberFormat uint8

// The number formats.
const (
	UNorm NumberFormat = iota
	SNorm
	UScaled
	SScaled
	UInt
	SInt
	_
	Float
)

// BufferFormat is how a formatted access lays out an element.
type BufferFormat struct {
	// Channels has the bits of each channel, from the highest down, as in "2_10_10_10".
	Channels string
	Number   NumberFormat
}

const defaultFormat = 1 // 8 bits, UNorm

var numberFormatNames = [...]string{"UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "RESERVED_6", "FLOAT"}

// dataFormats has the layouts by their number before gfx10. Later chips count through the number formats that
// each has there, which are given as sets of bits.
var dataFormats = [...]struct {
	channels     string
	gfx10, gfx11 uint8
}{
	{"INVALID", 0, 0}, {"8", 0x3f, 0x3f}, {"16", 0xbf, 0xbf}, {"8_8", 0x3f, 0x3f}, {"32", 0xb0, 0xb0},
	{"16_16", 0xbf, 0xbf}, {"10_11_11", 0xbf, 0x80}, {"11_11_10", 0xbf, 0x80}, {"10_10_10_2", 0x3f, 0x33},
	{"2_10_10_10", 0x3f, 0x3f}, {"8_8_8_8", 0x3f, 0x3f}, {"32_32", 0xb0, 0xb0}, {"16_16_16_16", 0xbf, 0xbf},
	{"32_32_32", 0xb0, 0xb0}, {"32_32_32_32", 0xb0, 0xb0}, {"RESERVED_15", 0, 0},
}

// BufferFormat returns the format that a number stands for, in a typed instruction or a descriptor.
// Before gfx10 the number has the data format in its low four bits and the number format above them.
func (t *Target) BufferFormat(code uint8) (format BufferFormat, valid bool) {
	if t.Family < GFX10 {
		data, number := dataFormats[code&15], NumberFormat(code>>4&7)
		return BufferFormat{data.channels, number}, data.gfx10>>number&1 != 0
	}
	for _, data := range dataFormats {
		numbers := data.gfx11
		if t.Family == GFX10 {
			numbers = data.gfx10
		}
		for number := range Float + 1 {
			if numbers>>number&1 == 0 {
				continue
			}
			if code--; code == 0 {
				return BufferFormat{data.channels, number}, true
			}
		}
	}
	return BufferFormat{}, false
}

func (t *Target) appendFormat(b text, code uint8) text {
	format, valid := t.BufferFormat(code)
	number := numberFormatNames[format.Number]
	switch {
	case t.Family >= GFX10 && valid:
		return b.str("[BUF_FMT_").str(format.Channels).str("_").str(number).str("]")
	case t.Family >= GFX10 && code == 0:
		return b.str("[BUF_FMT_INVALID]")
	case t.Family >= GFX10:
		return b.dec(int(code))
	case t.Family < GFX8 && format.Number == SInt+1:
		number = "SNORM_OGL"
	}
	b = b.str("[")
	if code&15 != defaultFormat {
		b = b.str("BUF_DATA_FORMAT_").str(format.Channels).flag(format.Number != UNorm, ",")
	}
	return b.flag(format.Number != UNorm, "BUF_NUM_FORMAT_").flag(format.Number != UNorm, number).str("]")
}

// parseFormat reads a number, or the names that appendFormat writes, in any order and with those that it leaves out.
func (t *Target) parseFormat(word string) (code uint8, ok bool) {
	if n, ok := small(word, 127); ok {
		return uint8(n), true
	}
	names := func(list string) []string {
		all := slices.DeleteFunc(strings.Split(strings.Trim(list, "[]"), ","), func(name string) bool {
			return name == "" || name == "BUF_DATA_FORMAT_8" || name == "BUF_NUM_FORMAT_UNORM"
		})
		slices.Sort(all)
		return all
	}
	for code := range uint8(128) {
		if slices.Equal(names(word), names(string(t.appendFormat(nil, code)))) {
			return code, true
		}
	}
	return 0, false
}
