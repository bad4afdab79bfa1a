package regalloc

import (
	"iter"
	"math/bits"
)

// regSet is a set of the registers of one bank. It is no array, since Go keeps none in the processor's registers.
type regSet struct{ w0, w1, w2, w3 uint64 }

const bankSize = 256

// single relies on a shift by 64 or more, as a negative count becomes, giving zero.
func single(n int) regSet {
	return regSet{1 << uint(n), 1 << uint(n-64), 1 << uint(n-128), 1 << uint(n-192)}
}

// below returns the registers 0 to n-1.
func below(n int) regSet {
	return regSet{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}.shifted(bankSize - n)
}

// multiples returns the registers whose number is a multiple of 1, 2, 4 or 8.
func multiples(of int) regSet {
	w := [...]uint64{1: ^uint64(0), 2: ^uint64(0) / 3, 4: ^uint64(0) / 15, 8: ^uint64(0) / 255}[of]
	return regSet{w, w, w, w}
}

func (s regSet) or(t regSet) regSet {
	return regSet{s.w0 | t.w0, s.w1 | t.w1, s.w2 | t.w2, s.w3 | t.w3}
}

func (s *regSet) add(t regSet) { *s = s.or(t) }

func (s *regSet) include(first, count int) {
	for n := first; n < first+count; n++ {
		s.add(single(n))
	}
}

func (s regSet) has(n int) bool { return s.and(single(n)) != regSet{} }

func (s regSet) and(t regSet) regSet {
	return regSet{s.w0 & t.w0, s.w1 & t.w1, s.w2 & t.w2, s.w3 & t.w3}
}

func (s regSet) without(t regSet) regSet {
	return regSet{s.w0 &^ t.w0, s.w1 &^ t.w1, s.w2 &^ t.w2, s.w3 &^ t.w3}
}

// shifted returns the registers n such that n+by is in s.
func (s regSet) shifted(by int) regSet {
	for ; by >= 64; by -= 64 {
		s = regSet{s.w1, s.w2, s.w3, 0}
	}
	n := uint(by)
	return regSet{s.w0>>n | s.w1<<(64-n), s.w1>>n | s.w2<<(64-n), s.w2>>n | s.w3<<(64-n), s.w3 >> n}
}

// setOf and export go between a set and its form in mir.ABI.
func setOf(first uint64, more []uint64) regSet {
	w := words{first}
	copy(w[1:], more)
	return w.set()
}

func (s regSet) export() (first uint64, more []uint64) {
	if s.w1|s.w2|s.w3 != 0 {
		more = []uint64{s.w1, s.w2, s.w3}
	}
	return s.w0, more
}

func (s regSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for n := s.lowest(); n >= 0 && yield(n); n = s.lowest() {
			s = s.without(single(n))
		}
	}
}

// lowest returns the first register, or -1.
func (s regSet) lowest() int {
	for i, w := range [...]uint64{s.w0, s.w1, s.w2, s.w3} {
		if w != 0 {
			return 64*i + bits.TrailingZeros64(w)
		}
	}
	return -1
}

func (s regSet) count() int {
	return bits.OnesCount64(s.w0) + bits.OnesCount64(s.w1) + bits.OnesCount64(s.w2) + bits.OnesCount64(s.w3)
}
