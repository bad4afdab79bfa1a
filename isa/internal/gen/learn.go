package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"log"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// A profile is an instruction set, shared by the chips that differ from the one named only in other ways.
type profile struct {
	chip   string
	family int
	halves bool // real-true16; this profile directly follows the chip's other one
}

// They are in the order of their age, by which package isa names hardware registers and messages.
var profiles = []profile{
	{"gfx600", 6, false}, {"gfx700", 7, false}, {"gfx803", 8, false},
	{"gfx900", 9, false}, {"gfx9-generic", 9, false}, {"gfx904", 9, false}, {"gfx906", 9, false}, {"gfx908", 9, false},
	{"gfx90a", 9, false}, {"gfx942", 9, false}, {"gfx9-4-generic", 9, false}, {"gfx950", 9, false},
	{"gfx1010", 10, false}, {"gfx1011", 10, false}, {"gfx1013", 10, false},
	{"gfx1030", 10, false},
	{"gfx1100", 11, false}, {"gfx1100", 11, true}, {"gfx1150", 11, false}, {"gfx1150", 11, true},
	{"gfx1200", 12, false}, {"gfx1200", 12, true}, {"gfx1250", 12, false}, {"gfx1250", 12, true},
}

// A form mirrors the type of that name in package isa.
type form struct {
	profiles     uint32
	code, code64 uint32
	flags        []string
	name         string
	base         []byte // the 64-bit encoding without modifiers
}

func (f *form) has(flag string) bool { return slices.Contains(f.flags, flag) }

func (f *form) add(flag string) {
	if !f.has(flag) {
		f.flags = append(f.flags, flag)
	}
}

// An answer is what llvm-mc printed for a line that it accepted.
type answer struct {
	mnemonic, operands string
	code               []byte
}

type question struct {
	text     string
	accepted func(answer)
}

// ask assembles all questions in one run.
func (p profile) ask(questions []question) {
	var input bytes.Buffer
	for i, q := range questions {
		fmt.Fprintf(&input, "q%d:\n%s\n", i, q.text)
	}
	attr := "-mattr=-real-true16"
	if p.halves {
		attr = "-mattr=+real-true16"
	}
	cmd := exec.Command("llvm-mc-22", "-triple=amdgcn", "-mcpu="+p.chip, attr, "-show-encoding")
	cmd.Stdin = &input
	output, err := cmd.Output() // fails whenever a line is refused
	if !bytes.Contains(output, fmt.Appendf(nil, "q%d:", len(questions)-1)) {
		log.Fatalf("llvm-mc-22 stopped early on %s: %v", p.chip, err)
	}
	current := 0
	for line := range strings.Lines(string(output)) {
		if n, err := strconv.Atoi(strings.Trim(line, "q:\n")); err == nil {
			current = n
		} else if text, list, found := strings.Cut(line, "; encoding: ["); found {
			var a answer
			a.mnemonic, a.operands, _ = strings.Cut(strings.TrimSpace(text), " ")
			for number := range strings.SplitSeq(strings.Trim(list, "]\n"), ",") {
				b, _ := strconv.ParseUint(number, 0, 8)
				a.code = append(a.code, byte(b))
			}
			questions[current].accepted(a)
		}
	}
}

// learn finds each row's form in the profile, or leaves it without a name.
func (p profile) learn(rows []*row) []form {
	forms := make([]form, len(rows))
	var questions []question
	for i, r := range rows {
		for _, name := range r.spellings {
			questions = append(questions, p.nameQuestions(r, name, &forms[i])...)
		}
	}
	p.ask(questions)
	questions = nil
	for i, r := range rows {
		if forms[i].name != "" && r.is("VALU") {
			questions = append(questions, p.variantQuestions(r, &forms[i])...)
			questions = append(questions, p.modifierQuestions(r, &forms[i])...)
		} else if forms[i].name != "" && r.is("VMEM") {
			questions = append(questions, p.memoryQuestions(r, &forms[i])...)
		}
	}
	p.ask(questions)
	return forms
}

func (p profile) nameQuestions(r *row, name string, f *form) []question {
	suffixes := []string{""}
	if r.is("VALU") && r.format != "VOP3P" && r.name != "v_illegal" {
		suffixes = []string{"_e32", "_e64"}
	}
	shapes := []bool{false}
	if p.halves && r.is("VALU") && slices.ContainsFunc(r.operands, operand.is16) {
		shapes = []bool{true, false}
	}
	var questions []question
	for _, halves := range shapes {
		for _, suffix := range suffixes {
			operands := strings.Join(p.sampleOperands(r, halves), ", ")
			questions = append(questions, question{name + suffix + " " + operands + p.sampleTail(r), func(a answer) {
				// An alias prints under another name, or with other operands.
				if strings.TrimSuffix(a.mnemonic, suffix) != name || f.name != "" && (f.name != name || f.has("halves") != halves) ||
					r.is("VALU") && strings.Count(a.operands, ", ") != strings.Count(operands, ", ") {
					return
				}
				f.name = name
				if p.sampleTail(r) == reuseHint {
					a.code[1] &^= 1 << 5 // matrix_a_reuse
				}
				if halves {
					f.add("halves")
				}
				p.record(r, f, a)
			}})
		}
	}
	return questions
}

func (p profile) record(r *row, f *form, a answer) {
	word := binary.LittleEndian.Uint32(a.code)
	if len(a.code) == 16 { // after the word pair that loads the scales
		word = binary.LittleEndian.Uint32(a.code[8:])
	}
	if a.mnemonic != f.name {
		f.add("suffixE" + a.mnemonic[len(a.mnemonic)-2:])
	}
	switch {
	case !r.is("VALU") || word>>31 == 0:
		f.add("hasNative")
		if f.code = p.opcode(r.format, word); r.format == "MTBUF" && p.family == 10 {
			f.code |= uint32(a.code[6]) >> 5 & 1 << 3
		}
	case r.format == "VOP3P":
		f.add("hasE64")
		f.code64, f.base = p.opcode("VOP3P", word), a.code
	default:
		f.add("hasE64")
		f.code64, f.base = p.opcode("VOP3", word), a.code
	}
}

func (p profile) opcode(format string, word uint32) uint32 {
	field := func(shift, bits int) uint32 { return word >> shift & (1<<bits - 1) }
	switch {
	case format == "Tensor":
		return field(14, 1)
	case format == "SOP2":
		return field(23, 7)
	case format == "SOPK":
		return field(23, 5)
	case format == "SOP1":
		return field(8, 8)
	case format == "SOPC" || format == "SOPP" || format == "VOP3P" && p.family < 10:
		return field(16, 7)
	case format == "VOP3P":
		return field(16, 8)
	case format == "VOP1":
		return field(9, 8)
	case format == "VOP2":
		return field(25, 6)
	case format == "VOPC" || format == "DS" && (p.family == 8 || p.family == 9):
		return field(17, 8)
	case format == "VOP3" && p.family < 8:
		return field(17, 9)
	case format == "VOP3":
		return field(16, 10)
	case format == "SMEM" && p.family < 8:
		return field(22, 5)
	case format == "SMEM" && p.family == 12:
		return field(13, 6)
	case format != "DS" && p.family == 12:
		return field(14, 8)
	case format == "MTBUF" && (p.family < 8 || p.family == 10):
		return field(16, 3)
	case format == "MTBUF":
		return field(15, 4)
	case format == "MIMG" && p.family < 11:
		return field(18, 7) | field(0, 1)<<7
	case format == "FLAT" || format == "MUBUF" && p.family < 10:
		return field(18, 7)
	}
	return field(18, 8)
}

func (p profile) variantQuestions(r *row, f *form) []question {
	operands := " " + strings.Join(p.sampleOperands(r, f.has("halves")), ", ")
	var questions []question
	try := func(text, flag string, size int) {
		questions = append(questions, question{f.name + text, func(a answer) {
			if len(a.code) == size && (strings.HasSuffix(a.mnemonic, "dpp") || strings.HasSuffix(a.mnemonic, "sdwa")) {
				f.add(flag)
			}
		}})
	}
	if len(r.operands) == 0 {
		return nil
	}
	control := " row_share:1" // the one control that 64-bit operations take
	if p.family < 10 {
		control = " row_shl:1"
		if slices.ContainsFunc(r.operands, func(o operand) bool { return o.size > 1 }) {
			control = " row_newbcast:1"
		}
	}
	try("_sdwa"+operands, "hasSDWA", 8)
	try("_dpp"+operands+control, "hasDPP16", 8)
	try("_dpp"+operands+" dpp8:[0,1,2,3,4,5,6,7]", "hasDPP8", 8)
	if p.family >= 11 {
		try("_e64_dpp"+operands+control, "hasE64DPP16", 12)
		try("_e64_dpp"+operands+" dpp8:[0,1,2,3,4,5,6,7]", "hasE64DPP8", 12)
	}
	return questions
}

func (p profile) modifierQuestions(r *row, f *form) []question {
	if !f.has("hasE64") {
		return nil
	}
	name := f.name
	if r.format != "VOP3P" {
		name += "_e64"
	}
	var questions []question
	try := func(operands []string, tail, flag, echo string) {
		questions = append(questions, question{name + " " + strings.Join(operands, ", ") + tail, func(a answer) {
			if !bytes.Equal(a.code, f.base) && strings.Contains(a.operands, echo) {
				f.add(flag)
			}
		}})
	}
	plain := p.sampleOperands(r, f.has("halves"))
	try(plain, " clamp", "takesClamp", "clamp")
	try(plain, " mul:2", "takesOmod", "mul:2")
	for _, bits := range []string{"1", "0,1", "0,0,1", "0,0,0,1"} {
		questions = append(questions, question{name + " " + strings.Join(plain, ", ") + " op_sel:[" + bits + "]", func(a answer) {
			for n, flag := range []string{"takesSel0", "takesSel1", "takesSel2", "takesDstSel"} {
				if (a.code[1]^f.base[1])>>(3+n)&1 != 0 && strings.Contains(a.operands, "op_sel") {
					f.add(flag)
				}
			}
		}})
	}
	skipped := len(r.operands) - len(plain)
	for i, o := range r.operands {
		source, isSource := strings.CutPrefix(o.field, "Src")
		if !isSource || i < r.defs || o.typ == "LaneMask" {
			continue
		}
		wrapped := func(before, after string) []string {
			operands := slices.Clone(plain)
			operands[i-skipped] = before + operands[i-skipped] + after
			return operands
		}
		if r.format == "VOP3P" && !r.is("Mix") {
			try(plain, " neg_lo:["+strings.Repeat("0,", i-r.defs)+"1]", "takesNeg"+source, "neg_lo")
			try(plain, " neg_hi:["+strings.Repeat("0,", i-r.defs)+"1]", "takesNegHi"+source, "neg_hi")
		} else {
			try(wrapped("-", ""), "", "takesNeg"+source, "-")
			try(wrapped("|", "|"), "", "takesAbs", "|")
			if r.is("Mix") {
				f.add("takesNegHi" + source)
			}
		}
	}
	return questions
}

func (p profile) memoryQuestions(r *row, f *form) []question {
	operands := p.sampleOperands(r, false)
	switch {
	case r.is("Image"):
		if r.is("Atomic") {
			f.add("mayReturn")
		}
	case r.onlyReturns():
		f.add("mustReturn")
		f.add("mayReturn")
		if !r.is("Buffer") {
			operands = operands[1:]
		}
		return []question{{f.name + " " + strings.Join(operands, ", "), func(answer) {
			f.flags = slices.DeleteFunc(f.flags, func(flag string) bool { return flag == "mustReturn" })
		}}}
	case r.is("Atomic"):
		if !r.is("Buffer") {
			operands = slices.Insert(operands, 0, sampleRegister("v", 0, r.operands[0].size))
		}
		return []question{{f.name + " " + strings.Join(operands, ", ") + p.returnBit(), func(answer) { f.add("mayReturn") }}}
	case r.is("Load") && !r.is("Store") && r.defs > 0 && r.operands[0].optional:
		return []question{{f.name + " " + strings.Join(operands[1:], ", ") + " lds", func(answer) { f.add("takesLDS") }}}
	}
	return nil
}

// merge adds a profile's form to the row, sharing an equal one.
func (r *row) merge(index int, f form) {
	if f.name == "" {
		return
	}
	slices.Sort(f.flags)
	i := slices.IndexFunc(r.forms, func(o form) bool {
		return o.name == f.name && o.code == f.code && o.code64 == f.code64 && slices.Equal(o.flags, f.flags)
	})
	if i < 0 {
		i, r.forms = len(r.forms), append(r.forms, f)
	}
	r.forms[i].profiles |= 1 << index
}

func (r *row) anyForm(flag string) bool {
	return slices.ContainsFunc(r.forms, func(f form) bool { return f.has(flag) })
}

func (r *row) takesNeg(i int) bool {
	return r.anyForm("takesNeg" + strings.TrimPrefix(r.operands[i].field, "Src"))
}

func (r *row) learnedTraits() []string {
	var traits []string
	for _, trait := range []string{"Clamp", "Omod"} {
		if r.anyForm("takes" + trait) {
			traits = append(traits, trait)
		}
	}
	if slices.ContainsFunc([]string{"takesSel0", "takesSel1", "takesSel2", "takesDstSel", "halves"}, r.anyForm) {
		traits = append(traits, "OpSel")
	}
	return traits
}
