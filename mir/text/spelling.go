package text

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// A spelling is a constant as a person writes it, whose bits depend on the instruction or on the chip.
type spelling struct {
	at    lines
	text  string
	value float64 // if it is a float
	float bool
	arg   int
	in    *mir.Inst
}

// spelt takes a float, or assembly's words with parentheses such as vmcnt(0) lgkmcnt(1).
func (p *parser) spelt() bool {
	s, word := spelling{at: p.lines, arg: len(p.args)}, p.peek("")
	if s.text = floatPrefix(p.rest); s.text != "" {
		s.value, _ = strconv.ParseFloat(s.text, 64) // one that is out of range is infinite
		s.float = true
	} else if word != "" && strings.HasPrefix(p.rest[len(word):], "(") && !slices.Contains(relocNames, word) {
		operands, _, _ := strings.Cut(p.rest, ";")
		s.text = operands[:strings.LastIndexByte(operands, ')')+1]
	}
	if s.text == "" {
		return false
	}
	p.rest, p.spellings = p.rest[len(s.text):], append(p.spellings, s)
	return true
}

// floatPrefix returns a decimal number with a fraction or an exponent at the start of a text, or "".
func floatPrefix(text string) string {
	end := 0
	digitsAfter := func(marks ...string) bool {
		for _, mark := range marks {
			if rest, ok := strings.CutPrefix(text[end:], mark); ok && rest != "" && isDigit(rest[0]) {
				end = len(text) - len(strings.TrimLeft(rest, "0123456789"))
				return true
			}
		}
		return false
	}
	if !digitsAfter("-", "") {
		return ""
	}
	if fraction, exponent := digitsAfter("."), digitsAfter("e", "e-", "e+"); !fraction && !exponent {
		return ""
	}
	return text[:end]
}

// settleSpellings needs the function's target.
func (p *parser) settleSpellings() {
	for _, s := range p.spellings {
		if o := &s.in.Args[s.arg]; s.float {
			*o = s.floatBits().With(o.Mods)
		} else {
			*o = mir.Imm(s.assembled(p.f.Target))
		}
	}
}

func (s *spelling) floatBits() mir.Operand {
	kind, info := isa.F32, s.in.Info()
	if s.arg < len(info.Operands) {
		kind = info.Operands[s.arg].Type
	} else if s.in.Op == mir.Copy && s.in.Args[0].Size == 2 {
		kind = isa.F64
	}
	switch {
	case kind.Is64():
		return mir.Imm64(ir.FloatBits(ir.Double, s.value))
	case kind == isa.BF16 || kind == isa.V2BF16:
		return mir.Imm(uint32(ir.FloatBits(ir.BFloat, s.value)))
	case kind.Is16() || kind == isa.V2F16 || kind == isa.V2I16:
		return mir.Imm(uint32(ir.FloatBits(ir.Half, s.value)))
	}
	return mir.Imm(uint32(ir.FloatBits(ir.Float, s.value)))
}

// assembled asks the assembler, with stand-ins for the other operands.
func (s *spelling) assembled(t *isa.Target) uint32 {
	count := len(s.in.Info().Operands)
	switch {
	case t == nil:
		s.at.fail("'%.40s' needs a chip", s.text)
	case s.arg >= count:
		s.at.fail("%s takes no '%.40s'", s.in.Info().Name, s.text)
	case !t.HasOp(s.in.Op):
		s.at.fail("%s has no %s", t.Name, s.in.Info().Name)
	}
	operands := make([]string, count)
	for i, o := range s.in.Args[:count] {
		if operands[i] = "0"; o.IsReg() {
			operands[i] = map[bool]string{false: "s0", true: "s[0:1]"}[o.Size == 2]
		}
	}
	operands[s.arg] = s.text
	var in isa.Inst
	if err := t.Parse(t.Mnemonic(s.in.Op)+" "+strings.Join(operands, ", "), &in); err != nil {
		s.at.fail("%v", err)
	}
	return uint32(in.Args[s.arg].Imm)
}
