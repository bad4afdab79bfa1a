package gcn

import (
	"math/bits"
	"strings"

	"github.com/wavepipe/wavepipe/isa"
)

// waveFunc computes a 32-bit result for all lanes, active or not, and returns the lane mask if it makes one.
// The common operations have this form. The result may be one of the sources.
type waveFunc func(w *wave, d, a, b, c []uint32) uint64

// laneFunc computes one lane's result, of up to 64 bits, from the bits of its sources.
// Packed and scalar instructions use the same functions.
type laneFunc func(w *wave, a, b, c uint64) uint64

func (r *run) vectorAction(in *inst) action {
	stem, typ := in.stem()
	if run := crossLaneAction(in); run != nil {
		return run
	}
	if run, ok := r.narrowAction(in); ok {
		return run
	}
	if in.is(isa.Mix) {
		return byLane(r.mixLanes(in, stem, typ))
	}
	if name, ok := strings.CutPrefix(stem, "s_"); ok {
		return scalarFloat(r.floatLanes(in, name, typ))
	}
	r.selectHalf(in)
	if in.Op == isa.VSatPk4I4I8 || in.Op == isa.VSatPk4U4U8 {
		return byLane(saturateNibbles(in.Op == isa.VSatPk4I4I8))
	}
	if in.is(isa.Dot) {
		return r.dotAction(in, typ)
	}
	if name, ok := strings.CutPrefix(stem, "pk_"); ok {
		f := r.lanes(in, name, typ)
		half := map[isa.Op]isa.Op{isa.VPkAddF32: isa.VAddF32, isa.VPkMulF32: isa.VMulF32, isa.VPkFmaF32: isa.VFmaF32}[in.Op]
		if quick := singlePrecision(in, half, f); quick != nil {
			return inDefaultMode(packedFloats(quick), packed(in, f))
		}
		return packed(in, f)
	}
	if whole := wholeWave(in, stem, typ); whole != nil {
		return byWave(whole)
	}
	f := r.lanes(in, stem, typ)
	if quick := singlePrecision(in, in.Op, f); quick != nil {
		return inDefaultMode(byWave(quick), byLane(f))
	}
	return byLane(f)
}

func (r *run) lanes(in *inst, stem, typ string) laneFunc {
	switch {
	case in.is(isa.Compare):
		return r.compareLanes(in, stem, typ)
	case in.dst.typ.IsFloat() || in.src[0].typ.IsFloat():
		return r.floatLanes(in, stem, typ)
	}
	return integerLanes(in, stem, typ)
}

func byWave(f waveFunc) action {
	return func(w *wave, in *inst) {
		n, a, b, c := w.WaveSize, w.low(in, 0), w.low(in, 1), w.low(in, 2)
		d, inPlace := &w.out[0], in.dst.direct && w.active == w.allLanes
		if w.loadCarry(in); inPlace {
			d = w.vgpr(in.dst.Reg)
		}
		mask := f(w, d[:n], a[:n], b[:n], c[:n])
		if !inPlace {
			w.store(in)
		}
		if in.maskOut != nil || in.is(isa.WritesExec) {
			w.storeMask(in, mask)
		}
	}
}

func byLane(f laneFunc) action {
	if f == nil {
		return nil
	}
	return func(w *wave, in *inst) {
		a, aHigh := w.source(in, 0)
		b, bHigh := w.source(in, 1)
		c, cHigh := w.source(in, 2)
		w.loadCarry(in)
		var mask uint64
		for rest := w.active; rest != 0; rest &= rest - 1 {
			l := bits.TrailingZeros64(rest) & 63
			w.lane = l
			d := f(w, join(a[l], aHigh[l]), join(b[l], bHigh[l]), join(c[l], cHigh[l]))
			w.out[0][l], w.out[1][l] = uint32(d), uint32(d>>32)
			mask |= b2u(w.flag) << l
		}
		w.store(in)
		w.storeMask(in, mask)
	}
}

func join(low, high uint32) uint64 { return uint64(low) | uint64(high)<<32 }

// useBothHalves sets the selections of an instruction that works on pairs and has none in its encoding.
func (in *inst) useBothHalves() {
	for i := 0; i < in.sources && !in.is(isa.Packed); i++ {
		if o := &in.src[i]; o.typ >= isa.V2I16 && o.typ <= isa.V2BF16 {
			o.Mods = o.Mods&^isa.Hi | isa.OpSelHi | isa.SrcMods(b2u(o.Mods&isa.Neg != 0))*isa.NegHi
		}
	}
}

func packed(in *inst, f laneFunc) action {
	if in.Op == isa.VPkMovB32 {
		return func(w *wave, in *inst) {
			w.out[0], w.out[1] = *w.half(in, 0, false), *w.half(in, 1, false)
			w.store(in)
		}
	}
	if f == nil {
		return nil
	}
	in.useBothHalves()
	return func(w *wave, in *inst) {
		for h := range w.out {
			a, b, c := w.half(in, 0, h == 1), w.half(in, 1, h == 1), w.half(in, 2, h == 1)
			for l := range w.WaveSize {
				w.out[h][l] = uint32(f(w, uint64(a[l]), uint64(b[l]), uint64(c[l])))
			}
		}
		for l := 0; l < w.WaveSize && in.dst.Size == 1; l++ {
			w.out[0][l] = w.out[0][l]&0xffff | w.out[1][l]<<16
		}
		w.store(in)
	}
}

func packedFloats(f waveFunc) action {
	return func(w *wave, in *inst) {
		for h, n := 0, w.WaveSize; h < 2; h++ {
			f(w, w.out[h][:n], w.half(in, 0, h == 1)[:n], w.half(in, 1, h == 1)[:n], w.half(in, 2, h == 1)[:n])
		}
		w.store(in)
	}
}

// dualIssue runs both halves of a pair on the registers as they were before either.
func dualIssue(in *inst) action {
	first := in.run
	if _, feeds := overlap(in.writes[:1], in.second.reads, vectorRegs); !feeds {
		return func(w *wave, in *inst) {
			first(w, in)
			in.second.run(w, in.second)
		}
	}
	return func(w *wave, in *inst) {
		var held [2]vreg
		n := int(in.dst.Size)
		at := w.v[in.dst.Reg-isa.V0:][:n]
		copy(held[:], at)
		first(w, in)
		for i := range at {
			at[i], held[i] = held[i], at[i]
		}
		in.second.run(w, in.second)
		copy(at, held[:n])
	}
}

// each makes a waveFunc of a function of one lane. The compiler inlines both into the loop.
func each(f func(a, b, c uint32) uint32) waveFunc {
	return func(_ *wave, d, a, b, c []uint32) uint64 {
		a, b, c = a[:len(d)], b[:len(d)], c[:len(d)]
		for l := range d {
			d[l] = f(a[l], b[l], c[l])
		}
		return 0
	}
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
		return each(func(a, _, _ uint32) uint32 { return a })
	case isa.VNotB32, isa.VNotB16:
		return each(func(a, _, _ uint32) uint32 { return ^a })
	case isa.VAndB32, isa.VAndB16:
		return each(func(a, b, _ uint32) uint32 { return a & b })
	case isa.VOrB32, isa.VOrB16, isa.VOr3B32:
		return each(func(a, b, c uint32) uint32 { return a | b | c })
	case isa.VXorB32, isa.VXorB16, isa.VXor3B32:
		return each(func(a, b, c uint32) uint32 { return a ^ b ^ c })
	case isa.VXnorB32:
		return each(func(a, b, _ uint32) uint32 { return ^(a ^ b) })
	case isa.VAndOrB32:
		return each(func(a, b, c uint32) uint32 { return a&b | c })
	case isa.VBfiB32:
		return each(func(a, b, c uint32) uint32 { return a&b | ^a&c })
	case isa.VLshlrevB32:
		return each(func(a, b, _ uint32) uint32 { return b << (a & 31) })
	case isa.VLshrrevB32:
		return each(func(a, b, _ uint32) uint32 { return b >> (a & 31) })
	case isa.VAshrrevI32:
		return each(func(a, b, _ uint32) uint32 { return uint32(int32(b) >> (a & 31)) })
	case isa.VLshlOrB32:
		return each(func(a, b, c uint32) uint32 { return a<<(b&31) | c })
	case isa.VAlignbitB32:
		return each(func(a, b, c uint32) uint32 { return uint32(join(b, a) >> (c & 31)) })
	case isa.VAlignbyteB32:
		return each(func(a, b, c uint32) uint32 { return uint32(join(b, a) >> (c & 3 * 8)) })
	}
	return nil
}

func commonArithmetic(op isa.Op) waveFunc {
	switch op {
	case isa.VAddU32, isa.VAdd3U32:
		return each(func(a, b, c uint32) uint32 { return a + b + c })
	case isa.VSubU32:
		return each(func(a, b, _ uint32) uint32 { return a - b })
	case isa.VMulLoU32:
		return each(func(a, b, _ uint32) uint32 { return a * b })
	case isa.VLshlAddU32:
		return each(func(a, b, c uint32) uint32 { return a<<(b&31) + c })
	case isa.VAddLshlU32:
		return each(func(a, b, c uint32) uint32 { return (a + b) << (c & 31) })
	case isa.VXadU32:
		return each(func(a, b, c uint32) uint32 { return a ^ b + c })
	}
	return nil
}
