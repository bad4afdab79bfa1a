package regalloc

import "math/bits"

// regSet is a set of the registers of one bank.
type regSet [4]uint64

const bankSize = 256

func single(n int) (s regSet) {
	s[n/64] = 1 << (n % 64)
	return s
}

// below returns the registers 0 to n-1.
func below(n int) regSet {
	return regSet{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}.shifted(bankSize - n)
}

// multiples returns the registers whose number is a multiple of 1, 2 or 4.
func multiples(of int) regSet {
	w := ^uint64(0) / (1<<of - 1)
	return regSet{w, w, w, w}
}

func (s *regSet) add(t *regSet) { s[0], s[1], s[2], s[3] = s[0]|t[0], s[1]|t[1], s[2]|t[2], s[3]|t[3] }

func (s *regSet) include(first, count int) {
	for n := first; n < first+count; n++ {
		s[n/64] |= 1 << (n % 64)
	}
}

func (s regSet) has(n int) bool { return n >= 0 && n < bankSize && s[n/64]>>(n%64)&1 != 0 }

func (s regSet) and(t regSet) regSet {
	return regSet{s[0] & t[0], s[1] & t[1], s[2] & t[2], s[3] & t[3]}
}

func (s regSet) without(t regSet) regSet {
	return regSet{s[0] &^ t[0], s[1] &^ t[1], s[2] &^ t[2], s[3] &^ t[3]}
}

// shifted returns the registers n such that n+by is in s.
func (s regSet) shifted(by int) (out regSet) {
	words, rest := by/64, uint(by%64)
	for i := 0; i+words < len(s); i++ {
		out[i] = s[i+words] >> rest
		if i+words+1 < len(s) {
			out[i] |= s[i+words+1] << (64 - rest)
		}
	}
	return out
}

// isolated returns the registers that have neither neighbour in the set.
func (s regSet) isolated() regSet {
	above := regSet{s[0] << 1, s[1]<<1 | s[0]>>63, s[2]<<1 | s[1]>>63, s[3]<<1 | s[2]>>63}
	return s.without(above).without(s.shifted(1))
}

// lowest returns the first register, or -1.
func (s regSet) lowest() int {
	for i, w := range s {
		if w != 0 {
			return 64*i + bits.TrailingZeros64(w)
		}
	}
	return -1
}

// end returns the register after the last.
func (s regSet) end() (n int) {
	for i, w := range s {
		if w != 0 {
			n = 64*i + bits.Len64(w)
		}
	}
	return n
}

func (s regSet) count() int {
	return bits.OnesCount64(s[0]) + bits.OnesCount64(s[1]) + bits.OnesCount64(s[2]) + bits.OnesCount64(s[3])
}
