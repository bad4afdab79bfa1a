package bitcode

import (
	"encoding/binary"
	"fmt"
)

// fault is what the reader panics with; catch turns it into an error.
type fault string

func fail(format string, args ...any) { panic(fault(fmt.Sprintf(format, args...))) }

func damaged(what string) { fail("the bitcode is damaged: %s", what) }

// at returns the element of a table that the file names.
func at[T any](list []T, i uint64, what string) T {
	if i >= uint64(len(list)) {
		damaged("there is no such " + what)
	}
	return list[i]
}

// The encodings of an abbreviation's operands.
const (
	literal = iota
	fixed
	vbr
	array
	char6
	blob
)

type abbrevOp struct {
	encoding uint8
	value    uint64
}

type abbrev []abbrevOp

// stream reads the bitstream container: nested blocks of records.
type stream struct {
	data    []byte
	pos     uint64 // in bits
	width   uint   // of an abbreviation's number
	abbrevs []abbrev
	shared  map[uint64][]abbrev // by block, from BLOCKINFO
	record
}

// record is the last one read. Its storage serves the next.
type record struct {
	code uint64
	ops  []uint64
	blob []byte
	used int
}

func (r *record) more() bool { return r.used < len(r.ops) }

func (r *record) next() uint64 {
	if !r.more() {
		damaged("a record is too short")
	}
	r.used++
	return r.ops[r.used-1]
}

// optional returns the next operand, or 0 if the writer left it out.
func (r *record) optional() uint64 {
	if r.more() {
		return r.next()
	}
	return 0
}

func (r *record) rest() []uint64 {
	rest := r.ops[r.used:]
	r.used = len(r.ops)
	return rest
}

func (r *record) take(n uint64) []uint64 {
	if n > uint64(len(r.ops)-r.used) {
		damaged("a record is too short")
	}
	r.used += int(n)
	return r.ops[r.used-int(n) : r.used]
}

func chars(ops []uint64) string {
	b := make([]byte, len(ops))
	for i, c := range ops {
		b[i] = byte(c)
	}
	return string(b)
}

// signed undoes the rotation that puts the sign in the lowest bit.
func signed(x uint64) uint64 {
	switch {
	case x&1 == 0:
		return x >> 1
	case x == 1:
		return 1 << 63
	}
	return -(x >> 1)
}

func (s *stream) left() uint64 { return 8*uint64(len(s.data)) - s.pos }

// bits reads at most 32 bits.
func (s *stream) bits(n uint) uint64 {
	var word uint64
	if rest := s.data[s.pos>>3:]; len(rest) >= 8 {
		word = binary.LittleEndian.Uint64(rest)
	} else {
		if uint64(n) > s.left() {
			damaged("it ends too early")
		}
		var padded [8]byte
		copy(padded[:], rest)
		word = binary.LittleEndian.Uint64(padded[:])
	}
	word >>= s.pos & 7
	s.pos += uint64(n)
	return word & (1<<n - 1)
}

func (s *stream) vbr(n uint) (x uint64) {
	goesOn := uint64(1) << (n - 1)
	for shift := uint(0); shift < 64; shift += n - 1 {
		chunk := s.bits(n)
		if x |= chunk &^ goesOn << shift; chunk&goesOn == 0 {
			return x
		}
	}
	damaged("a number is too long")
	return 0
}

func (s *stream) align() { s.bits(uint(-s.pos & 31)) }

func (s *stream) bytes(n uint64) []byte {
	if n > s.left()/8 {
		damaged("it ends too early")
	}
	s.pos += 8 * n
	return s.data[s.pos/8-n : s.pos/8]
}

// count reads the length of something whose items take a bit or more each.
func (s *stream) count(width uint) uint64 {
	n := s.vbr(width)
	if n > s.left() {
		damaged("it ends too early")
	}
	return n
}

// block is a block that has not been read.
type block struct {
	id    uint64
	width uint
	data  []byte
}

// open starts s on a block, keeping its storage.
func (s *stream) open(b block, shared map[uint64][]abbrev) {
	s.data, s.pos, s.width, s.shared = b.data, 0, b.width, shared
	inherited := shared[b.id]
	s.abbrevs = inherited[:len(inherited):len(inherited)]
}

// The kinds of entry in a block.
const (
	endEntry = iota
	blockEntry
	abbrevEntry
	recordEntry
)

// entry reads what comes next. It steps over a nested block, and returns it.
func (s *stream) entry() (kind int, nested block) {
	switch id := s.bits(s.width); id {
	case 0:
		return endEntry, block{}
	case 1:
		nested.id = s.vbr(8)
		width := s.vbr(4)
		if width < 2 || width > 32 {
			damaged("a block has an impossible header")
		}
		s.align()
		nested.width, nested.data = uint(width), s.bytes(4*s.bits(32))
		return blockEntry, nested
	case 2:
		s.abbrevs = append(s.abbrevs, s.defineAbbrev())
		return abbrevEntry, block{}
	case 3:
		s.code, s.ops, s.blob, s.used = s.vbr(6), s.ops[:0], nil, 0
		for range s.count(6) {
			s.ops = append(s.ops, s.vbr(6))
		}
	default:
		s.abbreviated(at(s.abbrevs, id-4, "abbreviation"))
	}
	return recordEntry, block{}
}

// scan moves to the next record of a block in which nested ones mean nothing.
func (s *stream) scan() bool {
	for {
		if kind, _ := s.entry(); kind == endEntry || kind == recordEntry {
			return kind == recordEntry
		}
	}
}

// defineAbbrev returns nil for one that no record could use, which a valid file may still define.
func (s *stream) defineAbbrev() abbrev {
	const mostOperands = 128 // literals take no bits, so this bounds the work that a bit can cause
	n := s.count(5)
	if n == 0 || n > mostOperands {
		damaged("an abbreviation has an impossible length")
	}
	a, usable := make(abbrev, n), true
	for i := range a {
		op := &a[i]
		if s.bits(1) == 1 {
			op.value = s.vbr(8)
			continue
		}
		switch op.encoding = uint8(s.bits(3)); op.encoding {
		case fixed, vbr:
			if op.value = s.vbr(5); op.value == 0 {
				op.encoding = literal
			}
			usable = usable && op.value <= 32 && (op.encoding == fixed || op.value != 1)
		case array:
			usable = usable && i > 0 && i == len(a)-2
		case blob:
			usable = usable && i > 0 && i == len(a)-1 && a[i-1].encoding != array
		case char6:
		default:
			damaged("an abbreviation has an unknown encoding")
		}
	}
	if !usable || n > 1 && a[n-2].encoding == array && a[n-1].encoding == literal {
		return nil
	}
	return a
}

func (s *stream) scalar(op abbrevOp) uint64 {
	switch op.encoding {
	case fixed:
		return s.bits(uint(op.value))
	case vbr:
		return s.vbr(uint(op.value))
	case char6:
		return uint64("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"[s.bits(6)])
	}
	return op.value
}

func (s *stream) abbreviated(a abbrev) {
	if a == nil {
		damaged("an abbreviation has an impossible operand")
	}
	s.code, s.ops, s.blob, s.used = s.scalar(a[0]), s.ops[:0], nil, 0
	for _, op := range a[1:] {
		switch op.encoding {
		case array:
			for range s.count(6) {
				s.ops = append(s.ops, s.scalar(a[len(a)-1]))
			}
			return
		case blob:
			n := s.count(6)
			s.align()
			s.blob = s.bytes(n)
			s.align()
		default:
			s.ops = append(s.ops, s.scalar(op))
		}
	}
}

// blockInfo reads the abbreviations that all blocks of a kind share.
func (s *stream) blockInfo(into map[uint64][]abbrev) {
	const setBlock = 1
	for id := uint64(0); ; {
		switch kind, _ := s.entry(); {
		case kind == endEntry:
			return
		case kind == abbrevEntry:
			into[id], s.abbrevs = append(into[id], s.abbrevs[len(s.abbrevs)-1]), nil
		case kind == recordEntry && s.code == setBlock:
			id = s.next()
		}
	}
}
