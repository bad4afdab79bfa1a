package regalloc

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/internal/table"
)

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

// occupied records which registers are taken in each gap, and tells in one
// query all that are taken anywhere in a range. It is a tree of fan-out 16.
type occupied struct {
	leaves []regSet
	levels [][]span
}

// span covers 16 nodes of the level below.
type span struct{ somewhere, throughout regSet }

const fanOut = 4 // log2

func (o *occupied) reset(gaps int) {
	o.leaves = table.Sized(o.leaves, gaps)
	depth := 0
	for n := gaps; n > 2<<fanOut; depth++ {
		n = n>>fanOut + 1
		o.levels = table.Grown(o.levels, depth+1)
		o.levels[depth] = table.Sized(o.levels[depth], n)
	}
	o.levels = o.levels[:depth]
}

// inner returns the part of nodes lo to hi-1 that whole nodes of the next level cover; it may be empty.
func (o *occupied) inner(level int, lo, hi int32) (from, to int32) {
	const mask = 1<<fanOut - 1
	if from, to = (lo+mask)&^mask, hi&^mask; level == len(o.levels) || from >= to {
		return hi, hi
	}
	return from, to
}

func (o *occupied) take(start, end int32, regs *regSet) {
	from, to := o.inner(0, start, end)
	for i := start; i < from; i++ {
		o.leaves[i].add(regs)
	}
	for i := to; i < end; i++ {
		o.leaves[i].add(regs)
	}
	first, last := start, end-1
	for depth, level := range o.levels {
		first, last = first>>fanOut, last>>fanOut
		level[first].somewhere.add(regs)
		level[last].somewhere.add(regs)
		lo, hi := from>>fanOut, to>>fanOut
		from, to = o.inner(depth+1, lo, hi)
		for _, nodes := range [2][]span{level[lo:from], level[to:hi]} {
			for i := range nodes {
				nodes[i].somewhere.add(regs)
				nodes[i].throughout.add(regs)
			}
		}
	}
}

// collect adds to taken the registers that are taken anywhere from start to end-1.
func (o *occupied) collect(start, end int32, taken *regSet) {
	from, to := o.inner(0, start, end)
	for i := start; i < from; i++ {
		taken.add(&o.leaves[i])
	}
	for i := to; i < end; i++ {
		taken.add(&o.leaves[i])
	}
	first, last := start, end-1
	for depth, level := range o.levels {
		first, last = first>>fanOut, last>>fanOut
		taken.add(&level[first].throughout)
		taken.add(&level[last].throughout)
		lo, hi := from>>fanOut, to>>fanOut
		from, to = o.inner(depth+1, lo, hi)
		for _, nodes := range [2][]span{level[lo:from], level[to:hi]} {
			for i := range nodes {
				taken.add(&nodes[i].somewhere)
			}
		}
	}
}
