package table

import (
	"hash/maphash"
	"math/bits"
)

// Names numbers strings from 1, in the order in which they come. The caller keeps the strings.
//
// Names that differ only in their last byte lie side by side, since programs count theirs up. So a long function
// seldom misses the processor's cache, as it would with a map at every name.
type Names struct {
	seed       maphash.Seed
	slots, old []nameSlot
	count      int32
}

type nameSlot struct {
	hash   uint32
	number int32
}

// step leaves a run of neighbours at once.
const step = 17

// Reset empties the set.
func (t *Names) Reset() {
	if t.slots == nil {
		t.seed = maphash.MakeSeed()
	}
	t.slots, t.count = Sized(t.slots, 64), 0
}

// Number returns the number of a name that is not empty, and whether it is new. The known ones are asked of nameOf.
func (t *Names) Number(name string, nameOf func(number int32) string) (number int32, isNew bool) {
	if 3*int(t.count) >= 2*len(t.slots) {
		t.Reserve(2 * int(t.count))
	}
	last := len(name) - 1
	hash, mask := uint32(maphash.String(t.seed, name[:last]))+uint32(name[last]), uint32(len(t.slots)-1)
	at := hash & mask
	for ; t.slots[at].number != 0; at = (at + step) & mask {
		if s := t.slots[at]; s.hash == hash && nameOf(s.number) == name {
			return s.number, false
		}
	}
	t.count++
	t.slots[at] = nameSlot{hash, t.count}
	return t.count, true
}

// Reserve makes room for n names in all.
func (t *Names) Reserve(n int) {
	size := 1 << bits.Len(uint(3*n/2))
	if size <= len(t.slots) {
		return
	}
	t.old = append(t.old[:0], t.slots...)
	t.slots = Sized(t.slots, size)
	mask := uint32(len(t.slots) - 1)
	for _, s := range t.old {
		if s.number == 0 {
			continue
		}
		at := s.hash & mask
		for t.slots[at].number != 0 {
			at = (at + step) & mask
		}
		t.slots[at] = s
	}
}
