package bitcode

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
)

func keyOf(ops []uint64) string {
	key := make([]byte, 0, 64)
	for _, op := range ops {
		key = binary.AppendUvarint(key, op)
	}
	return string(key)
}

// attrList returns the number of a list of attributes, counted from 1, or 0 if it is empty.
func (w *writer) attrList(attrs ir.Attrs) uint64 {
	const listRecord = 2
	var groups []uint64
	add := func(place uint64, set ir.AttrSet) {
		if len(set) > 0 {
			groups = append(groups, w.attrGroup(place, set))
		}
	}
	add(math.MaxUint32, attrs.Fn)
	add(0, attrs.Ret)
	for i, set := range attrs.Params {
		add(uint64(i+1), set)
	}
	if groups == nil {
		return 0
	}
	known := len(w.listNumbers.list)
	n := 1 + w.listNumbers.number(keyOf(groups))
	if len(w.listNumbers.list) > known {
		w.lists.record(listRecord, groups...)
	}
	return n
}

// placedSet is the same for the many functions and calls that share one set of attributes.
type placedSet struct {
	place  uint64
	first  *ir.Attr
	length int
}

func (w *writer) attrGroup(place uint64, set ir.AttrSet) uint64 {
	const groupRecord = 3
	identity := placedSet{place, &set[0], len(set)}
	if w.groupOfSet[identity] == 0 {
		ops := []uint64{0, place}
		for _, a := range set {
			ops = w.appendAttr(ops, a)
		}
		known := len(w.groupNumbers.list)
		if ops[0] = 1 + w.groupNumbers.number(keyOf(ops)); len(w.groupNumbers.list) > known {
			w.groups.record(groupRecord, ops...)
		}
		w.groupOfSet[identity] = ops[0]
	}
	return w.groupOfSet[identity]
}

func (w *writer) appendAttr(ops []uint64, a ir.Attr) []uint64 {
	switch {
	case a.Form == ir.StringAttr && a.Text == "":
		return append(appendChars(append(ops, attrKey), a.Key), 0)
	case a.Form == ir.StringAttr:
		return append(appendChars(append(appendChars(append(ops, attrKeyAndValue), a.Key), 0), a.Text), 0)
	}
	code := codeOf(attrKeys[:], a.Key)
	words := strings.FieldsFunc(a.Text, func(r rune) bool { return strings.ContainsRune(" \t\r\n,()\"", r) })
	switch {
	case a.Form == ir.TypeAttr:
		return append(ops, attrType, code, w.typ(a.Type))
	case a.Key == ir.AttrRange && len(words) == 3:
		width := plainNumber(strings.TrimPrefix(words[0], "i"))
		return appendBounds(append(ops, attrInterval, code, width), width, words[1], words[2])
	case a.Key == "initializes" && len(words)%2 == 0:
		ops = append(ops, attrIntervals, code, uint64(len(words)/2), 64)
		for pair := range slices.Chunk(words, 2) {
			ops = appendBounds(ops, 64, pair[0], pair[1])
		}
		return ops
	case a.Form == ir.IntAttr:
		return append(ops, attrNumber, code, a.Int)
	case a.Form == ir.TextAttr && a.Key != "dead_on_return" && a.Key != "uwtable":
		return append(ops, attrNumber, code, attrNumberOf(a, words))
	}
	return append(ops, attrFlag, code)
}

func plainNumber(text string) uint64 { return (*enumeration)(nil).number(text) }

func rotated(x uint64) uint64 {
	if int64(x) >= 0 {
		return x << 1
	}
	return -x<<1 | 1
}

// wideWords returns a number as the rotated words of its two's complement in a width.
func wideWords(text string, width uint64) []uint64 {
	n, ok := new(big.Int).SetString(strings.TrimPrefix(text, "u"), 0)
	if !ok || width > 2*ir.MaxIntBits {
		fail("%.40s is not a number of %d bits", text, width)
	}
	raw := n.Mod(n, new(big.Int).Lsh(big.NewInt(1), uint(width))).FillBytes(make([]byte, (width+63)/64*8))
	var words []uint64
	for ; len(raw) > 0; raw = raw[:len(raw)-8] {
		words = append(words, rotated(binary.BigEndian.Uint64(raw[len(raw)-8:])))
	}
	return words
}

func appendBounds(ops []uint64, width uint64, low, high string) []uint64 {
	if width <= 64 {
		bound := func(text string) uint64 { return rotated(uint64(ir.SignExtend(plainNumber(text), int(width)))) }
		return append(ops, bound(low), bound(high))
	}
	return slices.Concat(ops, []uint64{(width + 63) / 64 * (1<<32 + 1)}, wideWords(low, width), wideWords(high, width))
}

// attrNumberOf is the inverse of numberAttr.
func attrNumberOf(a ir.Attr, words []string) (n uint64) {
	switch a.Key {
	case ir.AttrMemory:
		return memoryNumber(a.Text)
	case "captures":
		other, result, differs := strings.Cut(a.Text, "ret:")
		if !differs {
			result = other
		}
		return capturesNumber(other)<<4 | capturesNumber(result)
	case "allocsize", "vscale_range":
		if n = math.MaxUint32; len(words) > 1 {
			n = plainNumber(words[1])
		}
		return plainNumber(at(words, 0, "argument"))<<32 | n
	case "allockind":
		for _, word := range words {
			n |= 1 << codeOf(allocKinds, word)
		}
		return n
	}
	groups := map[string]uint64{"all": 0x3ff, "nan": 0x3, "inf": 0x204, "norm": 0x108, "sub": 0x90, "zero": 0x60}
	for _, word := range words {
		if mask, err := strconv.ParseUint(word, 10, 10); err == nil || groups[word] != 0 {
			n |= groups[word] | mask*bit(err == nil)
		} else {
			n |= 1 << codeOf(floatClasses, word)
		}
	}
	return n
}

func capturesNumber(text string) (n uint64) {
	for word := range strings.SplitSeq(text, ",") {
		n |= map[string]uint64{"address_is_null": 1, "address": 3, "read_provenance": 4, "provenance": 12}[strings.TrimSpace(word)]
	}
	return n
}

func memoryNumber(text string) (n uint64) {
	const version, everyClass = 1 << 56, 0b010101010101
	classes := []string{"argmem", "inaccessiblemem", "errnomem", "other", "target_mem0", "target_mem1"}
	for part := range strings.SplitSeq(text, ",") {
		if class, access, found := strings.Cut(part, ":"); found {
			shift := 2 * codeOf(classes, strings.TrimSpace(class))
			n = n&^(3<<shift) | codeOf(accesses, strings.TrimSpace(access))<<shift
		} else {
			n = everyClass * codeOf(accesses, strings.TrimSpace(part))
		}
	}
	return version | n
}
