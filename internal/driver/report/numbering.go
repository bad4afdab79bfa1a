package report

import (
	"bytes"
	"hash/crc32"
	"slices"
	"strconv"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
)

// Numbering keeps the numbers of one IR function's unnamed values and blocks from one text of it to the next, where
// the printer counts them afresh. So a difference shows what a pass has changed, and not all that follows.
//
// A line takes the number of an earlier one with the same operation and operands, or failing that of one of the same
// shape just after the last match. A block takes that of the block where its first matched line stood.
type Numbering struct {
	// The last text's lines, by a hash of what they said and of their shape. Each is the hash above the line's index.
	same, alike []uint64
	last        []numbered
	next        int32
}

type numbered struct{ value, block int32 }

const none = -1

// A line is one of IR, whose numbers have been taken out.
type line struct {
	text     []byte
	mentions []mention
	// The printer's numbers for what it defines, or none.
	value, label int32
	endsBlock    bool
	same, alike  uint32
}

// A mention is a number that stood at a place in a line's text.
type mention struct{ at, number int32 }

// Steady returns the text of the function with its old numbers, and none of those for metadata and attribute groups.
func (n *Numbering) Steady(text []byte) []byte {
	lines := parseLines(bytes.TrimSpace(text))
	steady, block := n.match(lines), int32(none)
	steadyOf := func(number int32) int32 { return lookUp(steady, number) }
	n.same, n.alike, n.last = table.Room(n.same, len(lines)), table.Room(n.alike, len(lines)), table.Sized(n.last, len(lines))
	out := make([]byte, 0, len(text)+len(text)/8)
	for i, l := range lines {
		if l.label != none {
			block = steadyOf(l.label)
		}
		done := int32(0)
		for _, m := range l.mentions {
			if number := steadyOf(m.number); number != none { // or else it is a type's
				m.number = number
			}
			out, done = strconv.AppendInt(append(out, l.text[done:m.at]...), int64(m.number), 10), m.at
		}
		if out = append(append(out, l.text[done:]...), '\n'); i > 0 && !l.endsBlock {
			n.same, n.alike = append(n.same, key(l.same, i)), append(n.alike, key(l.alike, i))
			n.last[i] = numbered{steadyOf(l.value), block}
		}
	}
	var spare []uint64
	n.same, spare = table.SortByHigh(n.same, spare)
	n.alike, _ = table.SortByHigh(n.alike, spare)
	return out[:len(out)-1]
}

func key(hash uint32, index int) uint64 { return uint64(hash)<<32 | uint64(index) }

// lookUp reads a table whose entries are counted from 1.
func lookUp(numbers []int32, number int32) int32 {
	if number == none || int(number) >= len(numbers) {
		return none
	}
	return numbers[number] - 1
}

// match returns the steady number for each of the printer's, and finds what each line says in those.
func (n *Numbering) match(lines []line) (steady []int32) {
	var used []bool
	isFree := func(number int32) bool { return number != none && (int(number) >= len(used) || !used[number]) }
	give := func(number, wanted int32) {
		if n.last == nil {
			wanted = number
		}
		if !isFree(wanted) {
			wanted = n.next
		}
		steady, used = table.Grown(steady, int(number)+1), table.Grown(used, int(wanted)+1)
		steady[number], used[wanted], n.next = wanted+1, true, max(n.next, wanted+1)
	}
	for _, m := range lines[0].mentions {
		give(m.number, m.number)
	}
	var blocks [][2]int32 // which are entered last, since they are no part of what a line says
	matched, cursor, label := make([]bool, len(n.last)), 0, int32(none)
	settleLabel := func(wanted int32) {
		give(label, wanted)
		blocks, steady[label], label = append(blocks, [2]int32{label, steady[label]}), 0, none
	}
	for i := 1; i < len(lines); i++ {
		l := &lines[i]
		if l.endsBlock {
			if label != none {
				settleLabel(none)
			}
			label = l.label
			continue
		}
		l.same = l.alike
		for _, m := range l.mentions {
			if m.at != definedAt || l.value == none {
				l.same = (l.same^l.same>>15)*0x9e3779b1 + uint32(lookUp(steady, m.number))
			}
		}
		old := numbered{none, none}
		if at := n.find(l, cursor, matched); at > 0 {
			old, matched[at], cursor = n.last[at], true, at
		}
		if l.value != none {
			give(l.value, old.value)
		}
		if label != none && isFree(old.block) {
			settleLabel(old.block)
		}
	}
	for _, b := range blocks {
		steady[b[0]] = b[1]
	}
	return steady
}

func (n *Numbering) find(l *line, cursor int, matched []bool) int {
	const near = 8
	for _, c := range [...]struct {
		keys        []uint64
		first, last uint64
	}{
		{n.same, key(l.same, cursor), key(l.same, len(matched))},
		{n.same, key(l.same, 0), key(l.same, cursor)},
		{n.alike, key(l.alike, cursor), key(l.alike, cursor+near)},
	} {
		i, _ := slices.BinarySearch(c.keys, c.first)
		for _, k := range c.keys[i:min(i+near, len(c.keys))] {
			if k <= c.last && !matched[uint32(k)] {
				return int(uint32(k))
			}
		}
	}
	return 0
}

// definedAt is where a line has the number that it defines.
const definedAt = int32(len("  %"))

func parseLines(text []byte) []line {
	lines := make([]line, 0, bytes.Count(text, []byte("\n"))+1)
	kept, mentions := make([]byte, 0, len(text)), make([]mention, 0, bytes.Count(text, []byte("%"))+cap(lines))
	for rest := range bytes.SplitSeq(text, []byte("\n")) {
		rest, _, _ = bytes.Cut(rest, []byte(", !dbg !"))
		l := line{text: kept[len(kept):], mentions: mentions[len(mentions):], value: none, label: none}
		l.parse(rest, len(text))
		kept, mentions, lines = kept[:len(kept)+len(l.text)], mentions[:len(mentions)+len(l.mentions)], append(lines, l)
	}
	return lines
}

// parse takes out the digits after each sigil that stands outside quotes. A number above most is no value's.
func (l *line) parse(text []byte, most int) {
	done, quoted := 0, false
	l.endsBlock = bytes.HasSuffix(text, []byte(":")) || string(text) == "}"
	if number, end := digitsAt(text, 0, most); end > 0 && end == len(text)-1 && l.endsBlock {
		l.label, l.mentions, done = number, append(l.mentions, mention{0, number}), end
	}
	for i, c := range text {
		if c > '%' || c == ' ' {
			continue
		}
		if quoted = quoted != (c == '"'); quoted || c != '%' && c != '!' && c != '#' {
			continue
		}
		number, end := digitsAt(text, i+1, most)
		if end == i+1 || c == '%' && number == none {
			continue
		}
		if l.text, done = append(l.text, text[done:i+1]...), end; c == '%' {
			l.mentions = append(l.mentions, mention{int32(len(l.text)), number})
		} else {
			l.text = append(l.text, '_')
		}
	}
	l.text = append(l.text, text[done:]...)
	shape, defines := bytes.CutPrefix(l.text, []byte("  % = "))
	if l.alike = crc32.Checksum(shape, crc32.MakeTable(crc32.Castagnoli)); defines {
		l.value = l.mentions[0].number
	}
}

func digitsAt(text []byte, start, most int) (number int32, end int) {
	n := 0
	for end = start; end < len(text) && text[end]-'0' <= 9; end++ {
		n = min(10*n+int(text[end]-'0'), most+1)
	}
	if n > most {
		return none, end
	}
	return int32(n), end
}
