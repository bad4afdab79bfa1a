package mir

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"
)

// LiveSet is the virtual registers that are live at one edge of a block. The zero value is empty.
type LiveSet struct {
	words []liveWord // in ascending order
	regs  []Reg      // the register of each bit
}

// liveWord holds the bits from 64*index on.
type liveWord struct {
	index int32
	bits  uint64
}

// All yields the registers of the set.
func (s LiveSet) All() iter.Seq[Reg] { return s.Without(LiveSet{}) }

// Without yields the registers that are not in another set of the same Liveness.
// What the two sets share costs next to nothing.
func (s LiveSet) Without(other LiveSet) iter.Seq[Reg] {
	return func(yield func(Reg) bool) {
		rest := other.words
		for _, w := range s.words {
			for len(rest) > 0 && rest[0].index < w.index {
				rest = rest[1:]
			}
			if len(rest) > 0 && rest[0].index == w.index {
				w.bits &^= rest[0].bits
			}
			for ; w.bits != 0; w.bits &= w.bits - 1 {
				if !yield(s.regs[64*int(w.index)+bits.TrailingZeros64(w.bits)]) {
					return
				}
			}
		}
	}
}

func (s LiveSet) hasBit(bit int32) bool {
	i, found := slices.BinarySearchFunc(s.words, bit/64, func(w liveWord, index int32) int { return cmp.Compare(w.index, index) })
	return found && s.words[i].bits>>(bit%64)&1 != 0
}
