package mir

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"
)

// LiveSet is the virtual registers that are live at one edge of a block. The zero value is empty.
type LiveSet struct {
	pages []livePage // in ascending order
	regs  []Reg      // the register of each bit
}

// livePage is those of a run of pageWords words that have a bit set, in ascending order. It is never empty.
type livePage []liveWord

const pageWords = 32

func (p livePage) last() int32 { return p[len(p)-1].index }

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
		others := other.pages
		for _, page := range s.pages {
			for len(others) > 0 && others[0].last() < page[0].index {
				others = others[1:]
			}
			var rest livePage // the other set's part of this page, or else a later one
			if len(others) > 0 {
				if rest = others[0]; &rest[0] == &page[0] {
					continue
				}
			}
			for _, w := range page {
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
}

func (s LiveSet) hasBit(bit int32) bool {
	at, _ := slices.BinarySearchFunc(s.pages, bit/64, func(p livePage, index int32) int { return cmp.Compare(p.last(), index) })
	if at == len(s.pages) {
		return false
	}
	i, found := slices.BinarySearchFunc(s.pages[at], bit/64, func(w liveWord, index int32) int { return cmp.Compare(w.index, index) })
	return found && s.pages[at][i].bits>>(bit%64)&1 != 0
}
