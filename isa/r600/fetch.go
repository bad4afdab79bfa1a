package r600

import (
	"fmt"
	"math/bits"
)

// Fetch reads 1, 2, 4, 8 or 16 bytes at a byte address into the first channels of a register.
type Fetch struct {
	Dst     Sel
	Address Operand
	Offset  uint16
	Bytes   uint8
	Buffer  uint8
}

// Channels returns how many channels the fetch writes.
func (f Fetch) Channels() int { return (int(f.Bytes) + 3) / 4 }

// Encode returns the fetch's two slots.
func (f Fetch) Encode() [2]uint64 {
	const noIndexOffset, asInteger, masked = 2 << 5, 1 << 60, 7
	format := [8]uint64{0x01, 0x05, 0x0d, 0x1d, 0x22}[bits.TrailingZeros8(f.Bytes)&7]
	w := noIndexOffset | uint64(f.Buffer)<<8 | uint64(f.Address.Sel)<<16 | uint64(f.Address.Chan)<<24 | uint64(f.Bytes)<<26 |
		uint64(f.Dst)<<32 | format<<54 | asInteger
	for c := range 4 {
		from := uint64(masked)
		if c < f.Channels() {
			from = uint64(c)
		}
		w |= from << (41 + 3*c)
	}
	return [2]uint64{w, uint64(f.Offset) | 1<<19}
}

// DecodeFetch decodes two slots. It refuses the formats and swizzles that Fetch cannot express.
func DecodeFetch(w [2]uint64) (Fetch, error) {
	f := Fetch{Dst: Sel(field(w[0], 32, 7)), Address: Operand{Sel: Sel(field(w[0], 16, 7)), Chan: uint8(field(w[0], 24, 2))},
		Offset: uint16(w[1]), Bytes: uint8(field(w[0], 26, 6)), Buffer: uint8(field(w[0], 8, 8))}
	if bits.OnesCount8(f.Bytes) != 1 || f.Bytes > 16 || f.Encode() != w {
		return f, fmt.Errorf("%#016x is no known fetch", w)
	}
	return f, nil
}

func (f Fetch) String() string {
	return fmt.Sprintf("VTX_READ_%d %s%s, %s, %d, #%d", 8*int(f.Bytes), register(f.Dst), "."+channels[:f.Channels()], f.Address, f.Offset, f.Buffer)
}

func register(s Sel) string {
	if s >= Virtual {
		return fmt.Sprintf("%%%d", s-Virtual)
	}
	return fmt.Sprintf("T%d", s)
}
