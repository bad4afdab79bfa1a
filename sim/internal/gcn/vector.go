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
	return wideAction(in, byLane(f))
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

//go:noinline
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

//go:noinline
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

//go:noinline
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
