package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A row is one operation: what the spec says of it, and what llvm-mc taught us.
type row struct {
	name      string
	spellings []string
	format    string
	operands  []operand
	defs      int
	traits    []string
	forms     []form
}

type operand struct {
	class    string // letters of the spec
	typ      string // name of an isa.Type
	size     int
	field    string // name of an isa.Field, without its prefix
	optional bool
}

type respelling struct {
	from *regexp.Regexp
	to   string
}

type section struct {
	format string
	traits []string
	also   []respelling
}

func (r *row) is(trait string) bool { return slices.Contains(r.traits, trait) }

func (o operand) is16() bool { return slices.Contains([]string{"B16", "I16", "F16", "BF16"}, o.typ) }

func parseSpec(text string) []*row {
	var rows []*row
	var sec section
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		switch {
		case len(words) == 0 || words[0][0] == '#':
		case words[0][0] == '[':
			words = strings.Fields(strings.Trim(line, "[]\n"))
			sec = section{format: words[0], traits: words[1:]}
		case words[0] == "also":
			sec.also = append(sec.also, respelling{regexp.MustCompile(words[1]), words[2]})
		default:
			shape, traits, _ := strings.Cut(strings.Join(words[1:], " "), ";")
			for _, name := range expandBraces(words[0]) {
				if sec.format == "memory" {
					rows = append(rows, sec.memoryRows(name, shape, traits)...)
				} else {
					rows = append(rows, sec.newRow(name, shape, traits))
				}
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b *row) int { return a.group() - b.group() })
	return rows
}

// group keeps the rows of each kind of vector memory together, after all others.
func (r *row) group() int {
	if !r.is("VMEM") {
		return -1
	}
	return slices.IndexFunc([]string{"Flat", "Global", "Scratch", "Buffer"}, r.is)
}

func expandBraces(s string) []string {
	before, rest, found := strings.Cut(s, "{")
	if !found {
		return []string{s}
	}
	choices, after, _ := strings.Cut(rest, "}")
	var all []string
	for choice := range strings.SplitSeq(choices, ",") {
		all = append(all, expandBraces(before+choice+after)...)
	}
	return all
}

func (sec section) memoryRows(name, shape, traits string) []*row {
	defs, data, _ := strings.Cut(shape, "=")
	sec.format = "FLAT"
	optional := defs
	if !strings.Contains(traits, "Store") {
		optional = strings.TrimSpace(defs) + "?" // a load into LDS has no destination
	}
	rows := []*row{
		sec.newRow("flat_"+name, defs+"= v:x0@Addr"+data+" s:b64?@SAddr", traits+" Flat"),
		sec.newRow("global_"+name, optional+"= v:x0@Addr"+data+" s:b64?@SAddr", traits+" Global"),
	}
	if !strings.Contains(traits, "Atomic") {
		rows = append(rows, sec.newRow("scratch_"+name, defs+"= v:b32?@Addr"+data+" s:b32?@SAddr", traits+" Scratch"))
	}
	sec.format = "MUBUF"
	return append(rows, sec.newRow("buffer_"+name, optional+"="+data+" v:x0?@Addr s:x4@SAddr si:b32@SOffset", traits+" Buffer"))
}

func (sec section) newRow(names, shape, traits string) *row {
	r := &row{spellings: strings.Split(names, "|"), format: sec.format}
	r.name = r.spellings[0]
	r.traits = slices.Concat(sec.traits, strings.Fields(traits))
	if r.format == "VOPC" && strings.HasSuffix(r.name, "f64") {
		r.traits = append(r.traits, "DoubleRate")
	}
	for _, a := range sec.also {
		if other := a.from.ReplaceAllString(r.name, a.to); !slices.Contains(r.spellings, other) {
			r.spellings = append(r.spellings, other)
		}
	}
	if strings.HasSuffix(r.name, "_atomic_csub_u32") {
		r.spellings = append(r.spellings, strings.TrimSuffix(r.name, "_u32"))
	}
	parts := strings.Split(r.name, "_")
	shape = strings.NewReplacer("$", parts[len(parts)-1], "%", parts[len(parts)-2]).Replace(shape)
	defs, sources, _ := strings.Cut(shape, "=")
	r.defs = len(strings.Fields(defs))
	for i, word := range strings.Fields(defs + " " + sources) {
		r.operands = append(r.operands, r.parseOperand(word, i < r.defs))
	}
	if r.is("Image") {
		r.addImageOperands()
	}
	return r
}

func (r *row) parseOperand(word string, def bool) operand {
	var o operand
	word, o.field, _ = strings.Cut(word, "@")
	word, o.optional = strings.CutSuffix(word, "?")
	if class, rest, found := strings.Cut(word, ":"); found {
		o.class, word = class, rest
	}
	field := ""
	switch word {
	case "imm":
		word, o.class, field = "b16", "n", "Imm"
	case "label":
		word, o.class, field = "b16", "l", "Imm"
	case "addr":
		word, o.class, field = "b32", "v", "Addr"
	case "mask":
		o.class, field = "s", "Src2"
		if def {
			field = "SDst"
		}
	}
	if o.class == "k" {
		field = "Literal"
	}
	o.typ, o.size = parseType(word)
	if o.is16() && (r.is("VMEM") || r.is("LDS") || r.is("SMEM")) {
		o.typ = "B32"
	}
	if o.field == "" {
		o.field = field
	}
	if o.field == "" {
		o.field = r.nextField(def)
	}
	if o.class == "" {
		o.class = r.defaultClass(o.field)
	}
	return o
}

func (r *row) nextField(def bool) string {
	fields := []string{"Src0", "Src1", "Src2"}
	switch {
	case def:
		return "Dst"
	case r.is("VMEM") || r.is("LDS"):
		fields = []string{"Data", "Data1"}
	}
	return fields[slices.IndexFunc(fields, func(f string) bool {
		return !slices.ContainsFunc(r.operands, func(o operand) bool { return o.field == f })
	})]
}

func (r *row) defaultClass(field string) string {
	switch {
	case r.is("SALU") && field == "Dst":
		return "s"
	case r.is("SALU"):
		return "sc"
	case r.is("MFMA") && field == "Src2":
		return "vai"
	case r.is("WMMA") && field == "Src2":
		return "vi"
	case r.is("MFMA") || !r.is("VALU"):
		return "va"
	case field == "Dst" || r.is("WMMA"):
		return "v"
	}
	return "vsc"
}

func parseType(word string) (name string, dwords int) {
	switch word {
	case "mask":
		return "LaneMask", 0
	case "b8", "i8", "u8", "b32", "i32", "u32":
		return "B32", 1
	case "i16", "u16":
		return "I16", 1
	case "v2i16", "v2u16", "v2b16":
		return "V2I16", 1
	case "b64", "u64":
		return "B64", 2
	case "i64", "f64", "v2f32":
		return strings.ToUpper(word), 2
	case "b16", "f16", "bf16", "f32", "v2f16", "v2bf16":
		return strings.ToUpper(word), 1
	}
	n, err := strconv.Atoi(word[1:])
	if err != nil {
		panic(fmt.Sprintf("unknown type %q in the spec", word))
	}
	if word[0] == 'b' {
		n /= 32
	}
	return "Tuple", n
}

// accessBytes is the size of one access by one lane.
func (r *row) accessBytes() int {
	if !r.is("Load") && !r.is("Store") || r.is("Formatted") || r.is("Image") || strings.Contains(r.name, "bvh") {
		return 0
	}
	m := regexp.MustCompile(`_[biuf](\d+)(_|$)`).FindStringSubmatch(r.name)
	if m == nil || strings.Contains(r.name, "pk_add") {
		return 4
	}
	bits, _ := strconv.Atoi(m[1])
	return bits / 8
}

// swappedName names the operation that gives the same result with its first two sources exchanged.
func (r *row) swappedName() string {
	if r.is("Commutes") {
		return r.name
	}
	parts := strings.Split(r.name, "_")
	if r.is("Compare") && strings.HasPrefix(parts[1], "cmp") && parts[1] != "cmpk" && parts[2] != "class" {
		parts[2] = strings.NewReplacer("lt", "gt", "gt", "lt", "le", "ge", "ge", "le").Replace(parts[2])
		return strings.Join(parts, "_")
	}
	if !r.is("VALU") || !slices.Contains([]string{"sub", "subb", "lshl", "lshr", "ashr"}, strings.TrimSuffix(parts[1], "rev")) {
		return ""
	}
	if base, found := strings.CutSuffix(parts[1], "rev"); found {
		parts[1] = base
	} else {
		parts[1] += "rev"
	}
	return strings.Join(parts, "_")
}
