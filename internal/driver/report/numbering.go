package report

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

// Numbering keeps the numbers of one IR function's unnamed values and blocks from one text of it to the next, where
// the printer counts them afresh. So a difference shows what a pass has changed, and not all that follows.
//
// A line takes the number of an earlier one with the same operation and operands, or failing that of one of the same
// shape just after the last match. A block takes that of the block where its first matched line stood.
type Numbering struct {
	// The last text's lines, by what they said and by their shape.
	same, alike map[string][]int
	last        []numbered
	next        int
}

type numbered struct{ value, block string }

// Steady returns the text of the function with its old numbers, and none of those for metadata and attribute groups.
func (n *Numbering) Steady(text []byte) []byte {
	lines := strings.Split(string(bytes.TrimSpace(text)), "\n")
	for i, line := range lines {
		line, _, _ = strings.Cut(line, ", !dbg !")
		lines[i] = replaceNumbers(replaceNumbers(line, '!', blank), '#', blank)
	}
	steady := n.match(lines)
	n.same, n.alike, n.last = map[string][]int{}, map[string][]int{}, make([]numbered, len(lines))
	defined, block := map[string]string{}, ""
	for i, line := range lines {
		line = replaceNumbers(line, '%', func(number string) string {
			if steady[number] == "" { // a type's
				return number
			}
			return steady[number]
		})
		if label, ok := labelOf(line); ok {
			block, line = steady[label], steady[label]+":"
		}
		if lines[i] = line; i == 0 {
			replaceNumbers(line, '%', func(number string) string { defined[number] = number; return "" })
			continue
		}
		value, same, alike := keysOf(line, defined)
		n.same[same], n.alike[alike] = append(n.same[same], i), append(n.alike[alike], i)
		n.last[i], defined[value] = numbered{value, block}, value
	}
	return []byte(strings.Join(lines, "\n"))
}

// match returns the steady number for each of the printer's.
func (n *Numbering) match(lines []string) map[string]string {
	values, blocks, used := map[string]string{}, map[string]string{}, map[string]bool{"": true}
	give := func(to map[string]string, number, wanted string) {
		if n.last == nil {
			wanted = number
		}
		if used[wanted] {
			wanted = strconv.Itoa(n.next)
		}
		k, _ := strconv.Atoi(wanted)
		to[number], used[wanted], n.next = wanted, true, max(n.next, k+1)
	}
	replaceNumbers(lines[0], '%', func(number string) string { give(values, number, number); return "" })
	matched, cursor, label := make([]bool, len(n.last)), 0, ""
	for _, line := range lines[1:] {
		if next, isLabel := labelOf(line); isLabel || strings.HasSuffix(line, ":") || line == "}" {
			if label != "" {
				give(blocks, label, "")
			}
			label = next
			continue
		}
		value, same, alike := keysOf(line, values)
		var old numbered
		if at := n.find(same, alike, cursor, matched); at > 0 {
			old, matched[at], cursor = n.last[at], true, at
		}
		if value != "" {
			give(values, value, old.value)
		}
		if label != "" && !used[old.block] {
			give(blocks, label, old.block)
			label = ""
		}
	}
	for number, steady := range blocks {
		values[number] = steady
	}
	return values
}

func (n *Numbering) find(same, alike string, cursor int, matched []bool) int {
	const near = 8
	for _, c := range [...]struct {
		lines       []int
		first, last int
	}{{n.same[same], cursor, len(matched)}, {n.same[same], 0, cursor}, {n.alike[alike], cursor, cursor + near}} {
		i, _ := slices.BinarySearch(c.lines, c.first)
		for _, at := range c.lines[i:min(i+near, len(c.lines))] {
			if !matched[at] && at <= c.last {
				return at
			}
		}
	}
	return 0
}

// keysOf returns the number that a line defines, the rest with the known operands, and the rest with none.
func keysOf(line string, known map[string]string) (value, same, alike string) {
	if head, rest, found := strings.Cut(line, " = "); found && strings.HasPrefix(head, "  %") && isNumber(head[3:]) {
		value, line = head[3:], rest
	}
	same = replaceNumbers(line, '%', func(number string) string { return known[number] })
	return value, same, replaceNumbers(line, '%', blank)
}

func labelOf(line string) (string, bool) {
	if label, ok := strings.CutSuffix(line, ":"); ok && isNumber(label) {
		return label, true
	}
	return "", false
}

const digits = "0123456789"

func isNumber(s string) bool { return s != "" && strings.Trim(s, digits) == "" }

func blank(string) string { return "_" }

// replaceNumbers changes the digits after each sigil that stands outside quotes.
func replaceNumbers(line string, sigil byte, replace func(string) string) string {
	var out []byte
	done, quoted := 0, false
	for i := range len(line) {
		if quoted = quoted != (line[i] == '"'); quoted || line[i] != sigil {
			continue
		}
		if end := len(line) - len(strings.TrimLeft(line[i+1:], digits)); end > i+1 {
			out, done = append(append(out, line[done:i+1]...), replace(line[i+1:end])...), end
		}
	}
	if done == 0 {
		return line
	}
	return string(append(out, line[done:]...))
}
