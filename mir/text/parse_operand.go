package text

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// virtual is a tuple that the text names. It gets its number when the whole function has been read.
type virtual struct {
	name   string
	wanted int // its name as a number; names that are words come after all numbers
	whole  mir.Operand
}

// use is a mention of a virtual tuple, or of size dwords of it from first.
type use struct {
	virtual     *virtual
	first, size int
	at          lines
	arg         int // its place in the instruction; negative in the ABI, where no class is written
	set         func(mir.Operand)
}

func (p *parser) virtualNamed(name string) *virtual {
	v := p.virtuals[name]
	if v == nil {
		if name == "" {
			p.fail("expected the name of a register")
		}
		v = &virtual{name: name, wanted: math.MaxInt}
		if n, err := strconv.Atoi(name); err == nil && n < maxRegisters {
			v.wanted = n
		}
		p.virtuals[name], p.order = v, append(p.order, v)
	}
	return v
}

// numberVirtuals keeps the text's own numbers where they do not overlap, since passes break ties by number.
func (p *parser) numberVirtuals() {
	slices.SortStableFunc(p.order, func(a, b *virtual) int { return cmp.Compare(a.wanted, b.wanted) })
	for _, u := range p.uses {
		if u.virtual.whole.Size == 0 && u.arg >= 0 {
			u.at.fail("%%%s is nowhere given a class, as in %%%[1]s:v1", u.virtual.name)
		}
	}
	for _, v := range p.order {
		for ; v.wanted < maxRegisters && p.f.NumRegs()-int(mir.FirstVirtual) < v.wanted && p.spare.registers > 0; p.spare.registers-- {
			p.f.NewReg(mir.SGPR, 1)
		}
		if p.f.NumRegs() > 2*maxRegisters {
			p.fail("the function has more than the limit of %d registers", 2*maxRegisters)
		}
		v.whole = p.f.NewReg(cmp.Or(v.whole.Kind, mir.VGPR), int(max(v.whole.Size, 1)))
	}
	for _, u := range p.uses {
		o := u.virtual.whole
		if u.size > 0 {
			if u.first+u.size > int(o.Size) {
				u.at.fail("%%%s has only %d dwords", u.virtual.name, o.Size)
			}
			o = o.Part(u.first, u.size)
		}
		u.set(o)
	}
}

func (p *parser) operands() {
	for more := true; more; more = p.accept(",") {
		o := p.operand()
		for p.accept(".") {
			o.Mods |= 1 << p.choice(modNames, "")
		}
		p.args = append(p.args, o)
	}
}

func (p *parser) operand() (o mir.Operand) {
	switch word := p.peek("-"); {
	case p.accept("%"):
		p.virtualOperand()
		return o
	case word == "":
		p.fail("expected an operand")
	case p.spelt():
		return mir.Imm(0)
	case p.accept("_"):
	case isLabel(word):
		o = mir.Target(p.label())
	case isDigit(word[0]) || word[0] == '-':
		return p.constant()
	case slices.Contains(relocNames, word):
		o = p.symbol()
	default:
		o = p.physical()
	}
	if p.accept(":") {
		o.Size = uint8(p.number(0, 255))
	}
	if o.IsReg() && o.End() > mir.FirstVirtual {
		p.fail("the registers run past the end of their file")
	}
	return o
}

func (p *parser) virtualOperand() {
	u := use{at: p.lines, arg: len(p.args)}
	u.virtual = p.virtualNamed(p.word(""))
	if p.accept(":") {
		class := p.peek("")
		size, err := strconv.ParseUint(class[min(len(class), 1):], 10, 8)
		if err != nil || size == 0 || !bytes.Contains(bankLetters[:], []byte(class[:1])) {
			p.fail("expected a class: s, v or a, and the number of dwords")
		}
		whole := mir.Regs(mir.Kind(bytes.IndexByte(bankLetters[:], class[0])), 0, int(size))
		if earlier := u.virtual.whole; earlier.Size != 0 && earlier != whole {
			p.fail("%%%s already has the class %c%d", u.virtual.name, bankLetters[earlier.Kind], earlier.Size)
		}
		u.virtual.whole = whole
		p.word("")
	}
	if p.accept("[") {
		u.first, u.size = p.span(255)
	}
	p.uses = append(p.uses, u)
}

// span reads "first]" or "first:last]".
func (p *parser) span(count int) (first, size int) {
	first, size = int(p.number(0, int64(count-1))), 1
	if p.accept(":") {
		size = int(p.number(int64(first), int64(min(count-1, first+254)))) - first + 1
	}
	p.expect("]")
	return first, size
}

func (p *parser) constant() mir.Operand {
	word := p.peek("-")
	bits, err := strconv.ParseUint(word, 0, 64)
	if word[0] == '-' {
		var n int64
		n, err = strconv.ParseInt(word, 0, 64)
		bits = uint64(n)
	}
	if err != nil {
		p.fail("'%.40s' is not a whole number of 64 bits", word)
	}
	o := mir.Constant(bits, 1)
	if p.word("-"); p.accept(":") {
		o.Size = uint8(p.number(0, 255))
	}
	if o.Size == 1 && word[0] == '-' {
		if int64(bits) < math.MinInt32 {
			p.fail("%s does not fit one dword; write %[1]s:2", word)
		}
		o.Imm = uint64(uint32(bits))
	}
	return o
}

func (p *parser) symbol() mir.Operand {
	reloc := mir.Relocation(p.choice(relocNames, ""))
	p.expect("(")
	name, addend := p.name(), int64(0)
	if p.accept("+") || strings.HasPrefix(p.rest, "-") {
		addend = p.number(math.MinInt64, math.MaxInt64)
	}
	p.expect(")")
	return p.f.Symbol(name, reloc, addend)
}

func (p *parser) physical() mir.Operand {
	word := p.peek("")
	for _, file := range registerFiles {
		digits, ok := strings.CutPrefix(word, file.prefix)
		if !ok {
			continue
		}
		count := int(file.end - file.first)
		if digits == "" {
			p.word("")
			p.expect("[")
			first, size := p.span(count)
			return mir.Phys(file.first+isa.Reg(first), size)
		}
		if n, err := strconv.Atoi(digits); err == nil && n < count {
			p.word("")
			return mir.Phys(file.first+isa.Reg(n), 1)
		}
	}
	for _, special := range specialRegisters {
		if p.accept(special.name) {
			return mir.Phys(special.reg, int(special.size))
		}
	}
	p.fail("unknown register '%.40s'", word)
	return mir.Operand{}
}
