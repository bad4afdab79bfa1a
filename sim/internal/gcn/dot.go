package gcn

import (
	"strings"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/fp"
)

func (r *run) dotAction(in *inst, typ string) action {
	parts := strings.Split(in.info.Name, "_") // v, dotN, the result, the elements
	if in.is(isa.TiedDst) {
		in.readDestination()
	}
	count := uint(parts[1][3] - '0')
	var f laneFunc
	if in.dst.typ.IsFloat() {
		f = r.floatDot(in, count, parts[2], parts[3], typ)
	} else {
		f = integerDot(in, count, typ)
	}
	if count > 2 {
		if addend := &in.src[2]; in.dst.typ.IsFloat() && addend.Mods&isa.NegHi != 0 { // here it means abs
			addend.Mods |= isa.Abs
		}
		return byLane(f)
	}
	in.useBothHalves()
	return func(w *wave, in *inst) {
		pairs := &w.out
		for i := range pairs {
			pairs[i] = *w.half(in, i, false)
			for l, x := range w.half(in, i, true) {
				pairs[i][l] |= x << 16
			}
		}
		c, _ := w.source(in, 2)
		for l := range w.WaveSize {
			w.out[0][l] = uint32(f(w, uint64(pairs[0][l]), uint64(pairs[1][l]), uint64(c[l])))
		}
		w.store(in)
	}
}

func integerDot(in *inst, count uint, typ string) laneFunc {
	var of [2]intType
	for i := range of {
		of[i] = intType{32 / count, typ[0] == 'i'}
		if strings.HasPrefix(typ, "iu") { // here neg says that a source is signed
			of[i].signed, in.src[i].Mods = in.src[i].Mods&isa.Neg != 0, 0
		}
	}
	result, clamp := intType{32, typ[0] == 'i'}, in.Flags&isa.AttrClamp != 0
	return func(_ *wave, a, b, c uint64) uint64 {
		sum := result.extend(c)
		for at := uint(0); at < 32; at += 32 / count {
			sum += of[0].extend(a>>at) * of[1].extend(b>>at)
		}
		return pick(clamp, result.saturate(sum), uint64(sum))
	}
}

// floatDot sums in double precision and rounds once.
func (r *run) floatDot(in *inst, count uint, result, first, second string) laneFunc {
	to, width := codecOf(result), 32/count
	x, y := r.narrowCodec(first), r.narrowCodec(second)
	return func(w *wave, a, b, c uint64) uint64 {
		sum := to.decode(w, c)
		for at := uint(0); at < 32; at += width {
			sum = fp.Sum(sum, float64(x.decode(w, a>>at&lowBits(width))*y.decode(w, b>>at&lowBits(width))), fp.Nearest)
		}
		w.result, w.round = &to, fp.Nearest
		return to.encode(w, w.modifyOutput(in, sum), fp.Nearest)
	}
}
