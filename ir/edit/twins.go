package edit

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
)

// Twins is a set of instructions, in which a pass finds one that computes what another does.
//
// It first looks in two slots that belong to the instruction's newest operand. Few values are the newest
// operand of more, so most searches stay near what has just been touched, however large the function.
type Twins struct {
	near   [][2]ir.Value
	far    []twin
	numFar int
}

type twin struct {
	hash  uint32
	value ir.Value
}

// Reset empties the set, and makes room for a function of so many values.
func (t *Twins) Reset(values int) {
	t.near, t.far, t.numFar = table.Room(t.near, values), table.Sized(t.far, 256), 0
}

// Find returns the place of the value for which same holds, or else a place that holds 0, to be
// filled or left. It is valid until the next call. Equal instructions must give the same newest operand and hash.
func (t *Twins) Find(newest ir.Value, hash uint32, same func(ir.Value) bool) *ir.Value {
	if int(newest) >= len(t.near) {
		t.near = table.Grown(t.near, int(newest)+64)
	}
	for i, v := range &t.near[newest] {
		if v == 0 || same(v) {
			return &t.near[newest][i]
		}
	}
	if 2*t.numFar >= len(t.far) {
		t.grow()
	}
	mask := uint32(len(t.far) - 1)
	s := &t.far[hash&mask]
	for i := hash + 1; s.value != 0 && (s.hash != hash || !same(s.value)); i++ {
		s = &t.far[i&mask]
	}
	if s.hash = hash; s.value == 0 {
		t.numFar++
	}
	return &s.value
}

// grow keeps the old slots behind the new ones while it moves them, so that storage once grown serves again.
func (t *Twins) grow() {
	size := len(t.far)
	all := table.Room(t.far, 5*size)[:5*size]
	old := all[4*size:]
	copy(old, t.far)
	t.far, t.numFar = table.Sized(all, 4*size), 0
	for _, s := range old {
		if s.value == 0 {
			continue
		}
		i := s.hash
		for t.far[i&uint32(4*size-1)].value != 0 {
			i++
		}
		t.far[i&uint32(4*size-1)] = s
		t.numFar++
	}
}
