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
	of    *Liveness
}

// livePage is those of a run of pageWords words that have a bit set, in ascending order. A set has no empty one.
type livePage struct {
	from, to int32 // in Liveness.stored
	count    int32 // of its bits
}

const (
	pageWords = 32
	pageBits  = 64 * pageWords
)

func (l *Liveness) wordsOf(p livePage) []liveWord { return l.stored[p.from:p.to] }

func (l *Liveness) lastOf(p livePage) int32 { return l.stored[p.to-1].index }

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
		others, l := other.pages, s.of
		for _, page := range s.pages {
			for len(others) > 0 && others[0] != page && l.lastOf(others[0]) < l.stored[page.from].index {
				others = others[1:]
			}
			var rest []liveWord // the other set's part of this page, or else a later one
			if len(others) > 0 {
				if others[0] == page {
					continue
				}
				rest = l.wordsOf(others[0])
			}
			for _, w := range l.wordsOf(page) {
				for len(rest) > 0 && rest[0].index < w.index {
					rest = rest[1:]
				}
				if len(rest) > 0 && rest[0].index == w.index {
					w.bits &^= rest[0].bits
				}
				for ; w.bits != 0; w.bits &= w.bits - 1 {
					if !yield(l.regs[64*int(w.index)+bits.TrailingZeros64(w.bits)]) {
						return
					}
				}
			}
		}
	}
}

func (s LiveSet) hasBit(bit int32) bool {
	at, _ := slices.BinarySearchFunc(s.pages, bit/64, func(p livePage, index int32) int { return cmp.Compare(s.of.lastOf(p), index) })
	if at == len(s.pages) {
		return false
	}
	words := s.of.wordsOf(s.pages[at])
	i, found := slices.BinarySearchFunc(words, bit/64, func(w liveWord, index int32) int { return cmp.Compare(w.index, index) })
	return found && words[i].bits>>(bit%64)&1 != 0
}
