package bitcode

import (
	"strings"
	"testing"
)

// Zig defines an abbreviation with two arrays, and never uses it.
func TestAnImpossibleAbbreviationFailsOnlyWhenUsed(t *testing.T) {
	b := newBlock()
	b.bits(2, b.width)
	b.vbr(5, 5)
	for _, encoding := range []uint64{char6, array, char6, array, char6} {
		b.bits(encoding<<1, 4)
	}
	b.record(7, 42)
	b.bits(4, b.width)
	b.align()
	var s stream
	s.open(block{width: b.width, data: b.data}, nil)
	if err := catch("in.bc", "", func() { s.scan() }); err != nil || s.code != 7 || s.ops[0] != 42 {
		t.Errorf("got record %d %v, and %v", s.code, s.ops, err)
	}
	if err := catch("in.bc", "", func() { s.scan() }); err == nil || !strings.Contains(err.Error(), "abbreviation") {
		t.Error(err)
	}
}
