package gcn

import (
	"math"
	"strings"

	"github.com/wavepipe/wavepipe/sim/internal/fp"
)

// The ways in which two numbers can relate. A predicate is a set of them.
const (
	less = 1 << iota
	equal
	greater
	unordered
)

func predicate(stem string) uint64 {
	_, name, _ := strings.Cut(stem, "_")
	if name == "ne" {
		name = "lg"
	}
	for set, known := range [...]string{"f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt"} {
		if name == known {
			return uint64(set)
		}
	}
	return less | equal | greater | unordered
}

func relation[T int32 | int64 | float64](a, b T) uint64 {
	return b2u(a < b)*less | b2u(a == b)*equal | b2u(a > b)*greater | b2u(a != a || b != b)*unordered
}

func compareWave(stem, typ string) waveFunc {
	if typ != "i32" && typ != "u32" {
		return nil
	}
	holds, bias := predicate(stem), uint32(b2u(typ == "u32"))<<31
	return func(_ *wave, d, a, b, _ []uint32) (mask uint64) {
		for l := range d {
			mask |= b2u(relation(int32(a[l]^bias), int32(b[l]^bias))&holds != 0) << (l & 63)
		}
		return mask
	}
}

func (r *run) compareLanes(in *inst, stem, typ string) laneFunc {
	holds, t, c := predicate(stem), intTypeOf(typ), codecOf(typ)
	switch {
	case strings.HasPrefix(stem, "bitcmp"):
		want := uint64(stem[6] - '0')
		return func(w *wave, a, b, _ uint64) uint64 {
			w.flag = t.shiftRight(a, b)&1 == want
			return 0
		}
	case strings.HasSuffix(stem, "class"):
		return func(w *wave, a, b, _ uint64) uint64 {
			w.flag = b>>classOf(c.format, a)&1 != 0
			return 0
		}
	case in.src[0].typ.IsFloat():
		return func(w *wave, a, b, _ uint64) uint64 {
			w.flag = relation(c.decode(w, a), c.decode(w, b))&holds != 0
			return 0
		}
	}
	return func(w *wave, a, b, _ uint64) uint64 {
		w.flag = relation(t.ordered(a), t.ordered(b))&holds != 0
		return 0
	}
}

// classOf returns a value's bit in a class mask: the two NaNs, then from negative to positive infinity.
func classOf(f fp.Format, bits uint64) uint64 {
	x := f.Decode(bits)
	if x != x {
		return b2u(!fp.Signalling(x))
	}
	size := math.Abs(x)
	fromZero := b2u(size > 0) + b2u(size >= f.SmallestNormal()) + b2u(math.IsInf(size, 0))
	return pick(math.Signbit(x), 5-fromZero, 6+fromZero)
}
