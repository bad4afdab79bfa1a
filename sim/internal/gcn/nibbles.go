package gcn

import (
	"math"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/fp"
)

// What gfx1250 adds for preparing narrow matrices and their scales.

func saturateNibbles(signed bool) laneFunc {
	return func(_ *wave, a, _, _ uint64) (packed uint64) {
		for i := range 4 {
			x := min(int(uint8(a>>(8*i))), 15)
			if signed {
				x = min(max(int(int8(a>>(8*i))), -8), 7)
			}
			packed |= uint64(x&15) << (4 * i)
		}
		return packed
	}
}

// lookUpNibbles picks sixteen items of a table, whose upper part is the first source.
func lookUpNibbles(w *wave, in *inst) {
	var sources [3][2]*vreg
	for i := range sources {
		sources[i][0], sources[i][1] = w.source(in, i)
	}
	width, split := 2*uint(in.dst.Size), in.info.Operands[2].Size
	for lane := range lanesOf(w.active) {
		var table, result bitString
		table[0], table[1] = sources[1][0][lane], sources[1][1][lane]
		table[split], table[split+1] = sources[0][0][lane], sources[0][1][lane]
		for i, indices := 0, join(sources[2][0][lane], sources[2][1][lane]); i < 16; i++ {
			putItem(result[:], i, width, itemAt(table[:], int(indices>>(4*i)&15), width))
		}
		for dword := range isa.Reg(in.dst.Size) {
			w.vgpr(in.dst.Reg + dword)[lane] = result[dword]
		}
	}
}

// groupIndex makes the address with which ds_bpermute_b32 reads a lane of the same group.
func groupIndex(w *wave, in *inst) {
	chosen, mask := w.vgpr(in.src[0].Reg), uint32(w.scalar(&in.src[1].Operand))-1
	for lane := range w.WaveSize {
		w.out[0][lane] = (chosen[lane]&63&mask + uint32(lane)&^mask) << 2
	}
	w.store(in)
}

// E5M3 has no sign and no infinity, and its last pattern is the NaN.
const e5m3NaN = 0xff

func decodeE5M3(bits uint64) float64 {
	if bits == e5m3NaN {
		return fp.DefaultNaN()
	}
	return math.Ldexp(float64(bits&7+8*min(bits>>3, 1)), int(max(bits>>3, 1))-15-3)
}

func (n *narrowing) convertE5M3(w *wave, result *bitString, data *[2]bitString, random uint32) {
	if n.from.format == fp.FP8 {
		result[0] = uint32(fp.F32.Encode(decodeE5M3(uint64(uint8(data[0][0]))), fp.Nearest, false))
		return
	}
	for i := range n.count {
		x := math.Abs(n.from.decode(w, uint64(data[i][0])))
		_, exponent := math.Frexp(x)
		exponent = pick(x == 0, 1, max(exponent+14, 1))
		steps := math.Ldexp(x, 15+3-exponent)
		steps = pick(n.stochastic, math.Floor(steps+math.Ldexp(float64(random), -32)), math.RoundToEven(steps))
		bits := uint64(e5m3NaN)
		if x == x {
			bits = uint64(min(float64(8*(exponent-1))+steps, float64(e5m3NaN-b2u(w.mode&modeFP16Overflow != 0))))
		}
		putItem(result[:], i, 8, bits)
	}
}
