package gcn

import (
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/fp"
)

// narrowing is a conversion of several elements, or to or from a format of eight bits or fewer. The elements lie
// side by side from bit 0, across registers. Data sources come first, then a random number, then a scale.
type narrowing struct {
	from, to           codec
	count, data        int // elements, and the sources that hold them
	stochastic, scaled bool
	e5m3               bool // in place of fp8, as the clamp bit asks
}

func (r *run) narrowCodec(name string) codec {
	c := codecOf(name)
	if (c.format == fp.FP8 || c.format == fp.BF8) && !r.Has(isa.OCPFP8) {
		c.format += fp.FP8UZ - fp.FP8
	}
	return c
}

// narrowAction reads a conversion's shape from its name, such as v_cvt_scalef32_sr_pk32_fp6_f16.
func (r *run) narrowAction(in *inst) (action, bool) {
	if !strings.HasPrefix(in.info.Name, "v_cvt_") {
		return nil, false
	}
	parts := strings.Split(in.info.Name, "_")[2:]
	last := len(parts) - 1
	n := &narrowing{from: r.narrowCodec(parts[last]), to: r.narrowCodec(parts[last-1]), count: 1}
	if n.from.integer.bits != 0 || n.to.integer.bits != 0 || last == 1 && n.from.format < fp.FP8 {
		return nil, false
	}
	for _, part := range parts[:last-1] {
		switch part {
		case "sr":
			n.stochastic = true
		case "scalef32":
			n.scaled = true
		case "pk":
			n.count = 2
		case "2xpk16":
			n.count = 32
		case "pkrtz":
			return nil, false
		case "scale":
			return nil, true
		default:
			n.count, _ = strconv.Atoi(part[2:])
		}
	}
	if in.Flags&isa.AttrClamp != 0 && max(n.from.format, n.to.format) >= fp.FP8 {
		if n.e5m3 = true; !r.Has(isa.E5M3) || max(n.from.format, n.to.format) != fp.FP8 {
			return nil, true
		}
	}
	n.data = in.sources - int(b2u(n.stochastic)+b2u(n.scaled))
	if r.selectHalf(in); in.is(isa.SelectsDstByte) {
		in.dst.sel = isa.Select(in.Sel)
	}
	return n.run, true
}

// bitString is a lane's share of a register tuple, with a spare dword so that any element can be read as 64 bits.
type bitString [33]uint32

func itemAt(s []uint32, i int, width uint) uint64 {
	at := uint(i) * width
	return join(s[at/32], s[at/32+1]) >> (at % 32) & lowBits(width)
}

// putItem sets an item that is still zero.
func putItem(s []uint32, i int, width uint, value uint64) {
	at := uint(i) * width
	value <<= at % 32
	s[at/32] |= uint32(value)
	s[at/32+1] |= uint32(value >> 32)
}

func (n *narrowing) run(w *wave, in *inst) {
	var sources [3][2]*vreg
	for i := range sources {
		sources[i][0], sources[i][1] = w.source(in, i)
	}
	for rest := w.active; rest != 0; rest &= rest - 1 {
		l := bits.TrailingZeros64(rest)
		var data [2]bitString
		for i := range n.data {
			data[i][0], data[i][1] = sources[i][0][l], sources[i][1][l]
			for dword := isa.Reg(1); in.src[i].typ == isa.Tuple && dword < isa.Reg(in.src[i].Size); dword++ {
				data[i][dword] = w.vgpr(in.src[i].Reg + dword)[l]
			}
		}
		if in.is(isa.SelectsSrcByte) {
			data[0][0] >>= 8 * in.Sel
		}
		var result bitString
		n.convert(w, in, &result, &data, sources[min(n.data, 2)][0][l], sources[in.sources-1][0][l])
		w.out[0][l] = result[0]
		for dword := isa.Reg(0); in.dst.Size > 1 && dword < isa.Reg(in.dst.Size); dword++ {
			w.vgpr(in.dst.Reg + dword)[l] = result[dword]
		}
	}
	if in.dst.Size == 1 {
		w.store(in)
	}
}

func (n *narrowing) convert(w *wave, in *inst, result *bitString, data *[2]bitString, random, scale uint32) {
	if n.e5m3 {
		n.convertE5M3(w, result, data, random)
		return
	}
	factor := 1.0
	if exponent := int(scale >> 23 & 255); n.scaled {
		factor = pick(exponent == 255, math.NaN(), math.Ldexp(1, exponent-127))
		factor = pick(n.to.format >= fp.FP8, 1/factor, factor)
	}
	if w.result, w.round = &n.to, fp.Nearest; !n.scaled {
		w.round = n.to.rounding(w)
	}
	for i := range n.count {
		x := n.from.decode(w, itemAt(data[i%n.data][:], i/n.data, n.from.format.Width()))
		if x == x {
			x = w.modifyOutput(in, x*factor)
		}
		if math.IsInf(x, 0) && !n.scaled && n.to.format >= fp.FP8 && w.mode&modeFP16Overflow != 0 {
			x = math.Copysign(math.MaxFloat32, x) // here even infinity saturates
		}
		if n.stochastic {
			putItem(result[:], i, n.to.format.Width(), n.to.format.EncodeStochastic(x, random, w.mode&modeFP16Overflow != 0))
			random = nextRandom(random)
		} else {
			putItem(result[:], i, n.to.format.Width(), n.to.encode(w, x, w.round))
		}
	}
}
