package gcn

import (
	"math"
	"strings"

	"github.com/wavepipe/wavepipe/isa"
)

// The commonest vector operations, as loops over a whole wave. Go inlines nothing into a closure whose maker was
// itself inlined, so the small makers of hot closures, here and elsewhere, are marked go:noinline.

// each applies a function of one lane. The compiler inlines both into the caller.
func each(d, a, b, c []uint32, f func(a, b, c uint32) uint32) uint64 {
	a, b, c = a[:len(d)], b[:len(d)], c[:len(d)]
	for l := range d {
		d[l] = f(a[l], b[l], c[l])
	}
	return 0
}

func wholeWave(in *inst, stem, typ string) waveFunc {
	switch in.Op {
	case isa.VCndmaskB32, isa.VCndmaskB16:
		return func(w *wave, d, a, b, _ []uint32) uint64 {
			for l := range d {
				d[l] = a[l] ^ (a[l]^b[l])&-uint32(w.carry>>(l&63)&1)
			}
			return 0
		}
	case isa.VAddCoU32, isa.VAddcCoU32, isa.VSubCoU32, isa.VSubbCoU32, isa.VSubrevCoU32, isa.VSubbrevCoU32:
		return withCarry(in, stem)
	}
	if in.is(isa.Compare) {
		return compareWave(stem, typ)
	}
	if in.Flags&isa.AttrClamp != 0 {
		return nil
	}
	if f := commonBits(in.Op); f != nil {
		return f
	}
	return commonArithmetic(in.Op)
}

func withCarry(in *inst, stem string) waveFunc {
	subtract, reversed, clamp := stem[0] == 's', strings.Contains(stem, "rev"), in.Flags&isa.AttrClamp != 0
	takesCarry := b2u(in.maskIn != nil)
	return func(w *wave, d, a, b, _ []uint32) (mask uint64) {
		if reversed {
			a, b = b, a
		}
		for l := range d {
			change := uint64(b[l]) + w.carry>>(l&63)&takesCarry
			exact := uint64(a[l]) + pick(subtract, -change, change)
			carry := exact >> 32 & 1
			if d[l] = uint32(exact); clamp && carry != 0 {
				d[l] = pick[uint32](subtract, 0, 0xffffffff)
			}
			mask |= carry << (l & 63)
		}
		return mask
	}
}

func commonBits(op isa.Op) waveFunc {
	switch op {
	case isa.VMovB32, isa.VMovB16, isa.VMovreldB32, isa.VMovrelsB32, isa.VMovrelsdB32,
		isa.VAccvgprMovB32, isa.VAccvgprReadB32, isa.VAccvgprWriteB32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, _, _ uint32) uint32 { return a })
		}
	case isa.VNotB32, isa.VNotB16:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, _, _ uint32) uint32 { return ^a })
		}
	case isa.VAndB32, isa.VAndB16:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, _ uint32) uint32 { return a & b })
		}
	case isa.VOrB32, isa.VOrB16, isa.VOr3B32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, c uint32) uint32 { return a | b | c })
		}
	case isa.VXorB32, isa.VXorB16, isa.VXor3B32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, c uint32) uint32 { return a ^ b ^ c })
		}
	case isa.VXnorB32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, _ uint32) uint32 { return ^(a ^ b) })
		}
	case isa.VAndOrB32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, c uint32) uint32 { return a&b | c })
		}
	case isa.VBfiB32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, c uint32) uint32 { return a&b | ^a&c })
		}
	case isa.VLshlrevB32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, _ uint32) uint32 { return b << (a & 31) })
		}
	case isa.VLshrrevB32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, _ uint32) uint32 { return b >> (a & 31) })
		}
	case isa.VAshrrevI32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, _ uint32) uint32 { return uint32(int32(b) >> (a & 31)) })
		}
	case isa.VLshlOrB32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, c uint32) uint32 { return a<<(b&31) | c })
		}
	case isa.VAlignbitB32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, c uint32) uint32 { return uint32(join(b, a) >> (c & 31)) })
		}
	case isa.VAlignbyteB32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, c uint32) uint32 { return uint32(join(b, a) >> (c & 3 * 8)) })
		}
	}
	return nil
}

func commonArithmetic(op isa.Op) waveFunc {
	switch op {
	case isa.VAddU32, isa.VAdd3U32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, c uint32) uint32 { return a + b + c })
		}
	case isa.VSubU32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, _ uint32) uint32 { return a - b })
		}
	case isa.VSubrevU32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, _ uint32) uint32 { return b - a })
		}
	case isa.VMulU32U24, isa.VMadU32U24:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, c uint32) uint32 { return (a&0xffffff)*(b&0xffffff) + c })
		}
	case isa.VMulHiU32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, _ uint32) uint32 { return uint32(uint64(a) * uint64(b) >> 32) })
		}
	case isa.VMulLoU32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, _ uint32) uint32 { return a * b })
		}
	case isa.VLshlAddU32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, c uint32) uint32 { return a<<(b&31) + c })
		}
	case isa.VAddLshlU32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, c uint32) uint32 { return (a + b) << (c & 31) })
		}
	case isa.VXadU32:
		return func(_ *wave, d, a, b, c []uint32) uint64 {
			return each(d, a, b, c, func(a, b, c uint32) uint32 { return a ^ b + c })
		}
	}
	return nil
}

//go:noinline
func inDefaultMode(quick, general action) action {
	const single, nearestWithDenormals = 0x33, 0x30
	return func(w *wave, in *inst) {
		if w.mode&single == nearestWithDenormals {
			quick(w, in)
		} else {
			general(w, in)
		}
	}
}

// singlePrecision returns the commonest operations in the host's own arithmetic, which is that of the
// default mode. Lanes that give a NaN are left to the general function.
func singlePrecision(in *inst, op isa.Op, general laneFunc) waveFunc {
	if in.Omod != 0 || in.Flags&isa.AttrClamp != 0 {
		return nil
	}
	switch op {
	case isa.VAddF32:
		return func(w *wave, d, a, b, _ []uint32) uint64 {
			return eachFloat(w, d, a, b, general, func(a, b float32) float32 { return a + b })
		}
	case isa.VSubF32:
		return func(w *wave, d, a, b, _ []uint32) uint64 {
			return eachFloat(w, d, a, b, general, func(a, b float32) float32 { return a - b })
		}
	case isa.VMulF32:
		return func(w *wave, d, a, b, _ []uint32) uint64 {
			return eachFloat(w, d, a, b, general, func(a, b float32) float32 { return a * b })
		}
	case isa.VMaxF32:
		return func(w *wave, d, a, b, _ []uint32) uint64 {
			return eachFloat(w, d, a, b, general, func(a, b float32) float32 { return max(a, b) })
		}
	case isa.VMinF32:
		return func(w *wave, d, a, b, _ []uint32) uint64 {
			return eachFloat(w, d, a, b, general, func(a, b float32) float32 { return min(a, b) })
		}
	case isa.VFmaF32, isa.VFmacF32, isa.VFmaakF32, isa.VFmamkF32:
		return fusedFloats(general)
	}
	return nil
}

func eachFloat(w *wave, d, a, b []uint32, general laneFunc, f func(a, b float32) float32) uint64 {
	return each(d, a, b, b, func(a, b, _ uint32) uint32 {
		if x := f(math.Float32frombits(a), math.Float32frombits(b)); x == x {
			return math.Float32bits(x)
		}
		return uint32(general(w, uint64(a), uint64(b), 0))
	})
}

// fusedFloats rounds to double precision first. That is harmless unless it lands halfway between two singles,
// or where they are denormal.
//
//go:noinline
func fusedFloats(general laneFunc) waveFunc {
	const dropped, halfway, smallest, span = 1<<29 - 1, 1 << 28, (1023 - 126) << 53, (126 + 128) << 53
	return func(w *wave, d, a, b, c []uint32) uint64 {
		a, b, c = a[:len(d)], b[:len(d)], c[:len(d)]
		for l := 0; l < len(d); l++ {
			for ; l < len(d); l++ { // with no call in it, this loop keeps its values in registers
				x := float64(math.Float32frombits(a[l]))*float64(math.Float32frombits(b[l])) + float64(math.Float32frombits(c[l]))
				if bits := math.Float64bits(x); bits&dropped == halfway || bits<<1-smallest >= span && bits<<1 != 0 {
					break
				}
				d[l] = math.Float32bits(float32(x))
			}
			if l < len(d) {
				d[l] = uint32(general(w, uint64(a[l]), uint64(b[l]), uint64(c[l])))
			}
		}
		return 0
	}
}

// wideFunc is a waveFunc of 64 bits. It leaves its result in w.out.
type wideFunc func(w *wave, a, b, c wide)

type wide struct{ low, high *vreg }

func (x wide) at(lane int) uint64 { return join(x.low[lane&63], x.high[lane&63]) }

func eachWide(w *wave, f func(lane int) uint64) {
	low, high := w.out[0][:w.WaveSize], &w.out[1]
	for lane := range low {
		x := f(lane)
		low[lane], high[lane&63] = uint32(x), uint32(x>>32)
	}
}

// wideAction returns a quick form of the operations on addresses, and otherwise the general one.
func wideAction(in *inst, general action) action {
	var f wideFunc
	switch in.Op {
	case isa.VMovB64:
		f = func(w *wave, a, _, _ wide) { w.out[0], w.out[1] = *a.low, *a.high }
	case isa.VLshlrevB64:
		f = func(w *wave, a, b, _ wide) { eachWide(w, func(l int) uint64 { return b.at(l) << (a.low[l&63] & 63) }) }
	case isa.VLshlAddU64:
		if shift := &in.src[1]; shift.Kind != isa.Immediate || shift.Imm > 4 {
			return general
		}
		f = func(w *wave, a, b, c wide) {
			eachWide(w, func(l int) uint64 { return a.at(l)<<(b.low[0]&7) + c.at(l) })
		}
	default:
		return general
	}
	return func(w *wave, in *inst) {
		var sources [3]wide
		for i := range sources {
			sources[i].low, sources[i].high = w.source(in, i)
		}
		f(w, sources[0], sources[1], sources[2])
		w.store(in)
	}
}
