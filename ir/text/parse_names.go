package text

import (
	"hash/maphash"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
)

// namedLocals is an open-addressed table of a body's names. Unlike a map, it grows without hashing them again.
type namedLocals struct {
	seed    maphash.Seed
	places  []namePlace
	entries []namedLocal
}

type namePlace struct {
	hash  uint32
	entry int32 // from 1
}

type namedLocal struct {
	name string
	local
}

func (t *namedLocals) reset() {
	if t.places == nil {
		t.seed = maphash.MakeSeed()
	}
	t.places, t.entries = table.Sized(t.places, 64), t.entries[:0]
}

// find returns a name's entry, which may be new. It is valid until the next call.
func (t *namedLocals) find(name string) *local {
	if 2*len(t.entries) >= len(t.places) {
		t.grow()
	}
	hash, mask := uint32(maphash.String(t.seed, name)), uint32(len(t.places)-1)
	at := hash & mask
	for ; t.places[at].entry != 0; at = (at + 1) & mask {
		if place := t.places[at]; place.hash == hash && t.entries[place.entry-1].name == name {
			return &t.entries[place.entry-1].local
		}
	}
	t.entries = table.Append(t.entries, namedLocal{name: name})
	t.places[at] = namePlace{hash, int32(len(t.entries))}
	return &t.entries[len(t.entries)-1].local
}

func (t *namedLocals) grow() {
	old := t.places
	t.places = table.Sized[namePlace](nil, 4*len(old))
	mask := uint32(len(t.places) - 1)
	for _, place := range old {
		if place.entry == 0 {
			continue
		}
		at := place.hash & mask
		for t.places[at].entry != 0 {
			at = (at + 1) & mask
		}
		t.places[at] = place
	}
}
