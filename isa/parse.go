package isa

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/wavepipe/wavepipe/internal/leaf/minifloat"
)

// Parse reads one instruction as [Target.AppendText] writes it. A mnemonic without a suffix gets the
// shortest encoding that takes its operands. Labels, symbols and dual-issue pairs are not read.
func (t *Target) Parse(line string, in *Inst) error {
	symbol, err := t.ParseSymbolic(line, in)
	if err == nil && symbol != "" {
		return fmt.Errorf("cannot read the operand %s", symbol)
	}
	return err
}

// ParseSymbolic is Parse for an instruction that may have a label or a relocated literal, whose text it returns.
func (t *Target) ParseSymbolic(line string, in *Inst) (symbol string, err error) {
	if strings.Contains(line, "@") {
		line = strings.NewReplacer(" + ", "+", " - ", "-").Replace(line)
	}
	mnemonic, rest, _ := strings.Cut(strings.Join(strings.Fields(line), " "), " ")
	name, encodings := mnemonic, []Encoding{Native, E64, DPP16, DPP8, E64DPP16, E64DPP8, SDWA}
	for _, s := range [...]struct {
		suffix    string
		encodings []Encoding
	}{{"_e64_dpp", encodings[4:6]}, {"_dpp", encodings[2:4]}, {"_sdwa", encodings[6:]}, {"_e32", encodings[:1]}, {"_e64", encodings[1:2]}} {
		if bare, ok := strings.CutSuffix(name, s.suffix); ok {
			name, encodings = bare, s.encodings
			break
		}
	}
	err = fmt.Errorf("%s has no instruction %s", t.Name, mnemonic)
	for i, op := range t.opsNamed(name) {
		*in = Inst{Op: op}
		p := parser{t: t, in: in, info: op.Info(), words: splitWords(rest)}
		if fault := p.parseAs(encodings); fault == nil {
			return p.symbol, nil
		} else if i == 0 {
			err = fault
		}
	}
	return "", err
}

func (p *parser) parseAs(encodings []Encoding) error {
	if err := p.parse(); err != nil {
		return err
	}
	err := fmt.Errorf("%s does not take these modifiers", p.t.Mnemonic(p.in.Op))
	for _, p.in.Enc = range encodings {
		if p.allows(p.in.Enc) {
			if err = p.t.Check(p.in); err == nil {
				return nil
			}
		}
	}
	return err
}

// spellings has every name that some chip gives an operation, and the assembler's short forms.
var spellings = sync.OnceValue(func() map[string][]Op {
	ops := map[string][]Op{
		"v_accvgpr_read": {VAccvgprReadB32}, "v_accvgpr_write": {VAccvgprWriteB32}, "v_accvgpr_mov": {VAccvgprMovB32}, "v_mul_lo_i32": {VMulLoU32},
	}
	for op := Op(1); op < NumOps; op++ {
		ops[op.String()] = slices.Insert(ops[op.String()], 0, op)
		for _, f := range forms[op] {
			if f.name != "" && !slices.Contains(ops[f.name], op) {
				ops[f.name] = append(ops[f.name], op)
			}
		}
	}
	return ops
})

// opsNamed takes the chip's own mnemonic, or failing that the ones that other chips use.
func (t *Target) opsNamed(name string) (others []Op) {
	for _, op := range spellings()[name] {
		if t.HasOp(op) && t.Mnemonic(op) == name {
			return []Op{op}
		} else if t.HasOp(op) {
			others = append(others, op)
		}
	}
	return others
}

// splitWords cuts at the commas and spaces outside brackets.
func splitWords(s string) (words []string) {
	depth, start := 0, 0
	for i, c := range s + " " {
		switch {
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		case depth <= 0 && (c == ',' || c == ' '):
			if word := s[start:i]; word != "" && word != "&" && word != "|" {
				words = append(words, strings.ReplaceAll(word, " ", ""))
			}
			start = i + 1
		}
	}
	if depth > 0 {
		words = append(words, s[start:])
	}
	return words
}

type parser struct {
	t      *Target
	in     *Inst
	info   *Info
	words  []string
	symbol string

	family     Encoding // SDWA, DPP16 or DPP8 if a modifier asks for it
	sdwa       SDWAControl
	dpp        DPPControl
	matrix     MatrixControl
	fetchesAll bool
}

func (p *parser) allows(enc Encoding) bool {
	if p.family == Native {
		return enc == Native || enc == E64 && p.info.Is(VALU)
	}
	return enc == p.family || p.family != SDWA && enc == p.family+E64DPP16-DPP16
}

var (
	modifierWord = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([a-z_0-9]+:|(clamp|offen|idxen|addr64|lds|gds|scale_offset|glc|slc|dlc|sc0|sc1|nt|nv|unorm|r128|a16|tfe|lwe|da|d16|row_mirror|row_half_mirror|matrix_._reuse)$)`)
	})
	registerWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([vsa]|ttmp)(?:(\d+)|\[(\d+)(?::(\d+))?\])$`) })
)

func (p *parser) parse() error {
	count := slices.IndexFunc(p.words, modifierWord().MatchString)
	if count < 0 {
		count = len(p.words)
	}
	operands, modifiers := p.words[:count], p.words[count:]
	if p.info.Is(Image) {
		var ok bool
		if operands, ok = p.imageOperands(operands); !ok {
			return errors.New("the operands are not data, an address of at most five parts, and the descriptors")
		}
	} else if p.info.Format == FormatMTBUF {
		p.in.Ctrl = FormatControl(defaultFormat)
	}
	if err := p.operands(operands, modifiers); err != nil {
		return err
	}
	for i := int(p.info.Defs); p.info.Is(Packed) && i < len(p.info.Operands); i++ {
		p.in.Args[i].Mods |= OpSelHi
	}
	p.sdwa, p.dpp = SDWAControl{Dword, Dword, Dword, UnusedPreserve}, DPPControl{RowMask: 15, BankMask: 15}
	for _, word := range modifiers {
		if name, value, _ := strings.Cut(word, ":"); !p.modifier(name, value) {
			return fmt.Errorf("cannot read the modifier %s", word)
		}
	}
	switch {
	case p.family == SDWA:
		p.in.Ctrl = p.sdwa.Pack()
	case p.family == DPP16:
		p.dpp.FetchInactive = p.fetchesAll
		p.in.Ctrl = p.dpp.Pack()
	case p.family == DPP8:
		p.in.Ctrl = DPP8Control(uint32(p.in.Ctrl), p.fetchesAll)
	case p.info.Is(MFMA | WMMA):
		p.in.Ctrl = p.matrix.Pack()
	}
	if p.info.Is(WaveSync) {
		p.in.Flags &^= AttrGDS
	}
	if p.info.Is(Atomic) && p.info.Is(VMEM) {
		if p.info.Is(Buffer) && p.in.Cache&GLC != 0 {
			p.in.Args[0] = p.in.Args[1]
			p.in.Args[0].Size = cmp.Or(p.info.Operands[0].Size, p.in.Args[1].Size)
		}
		p.in.Cache &^= GLC
	}
	if p.info.Is(Image) {
		p.in.Args[0].Size += unwrittenStatus(p.in.Ctrl)
	}
	return nil
}

// unwritten reports whether the text leaves out operand i.
func (p *parser) unwritten(i int, given int, modifiers []string) bool {
	o, all := &p.info.Operands[i], len(p.info.Operands)
	switch {
	case o.Field == FieldDst && p.info.Is(VMEM) && p.info.Is(Atomic):
		return p.info.Is(Buffer) || !slices.ContainsFunc(modifiers, func(m string) bool { return m == "glc" || m == "sc0" || strings.Contains(m, "RETURN") })
	case o.Field == FieldDst && p.info.Is(Buffer|Global):
		return slices.Contains(modifiers, "lds")
	case p.info.Is(VALU):
		return o.May&Optional != 0 && given < all
	}
	return false
}

func (p *parser) operands(words, modifiers []string) error {
	if p.in.Op == SWaitcnt || p.in.Op == SWaitcntDepctr || p.in.Op == SDelayAlu {
		words = []string{strings.Join(words, " ")}
	}
	if p.info.Is(SMEM) && p.info.Is(Prefetch) {
		words = p.prefetchOffset(words)
	}
	given := len(words)
	for i := range p.info.Operands {
		o, a := &p.info.Operands[i], &p.in.Args[i]
		switch {
		case p.unwritten(i, given, modifiers), len(words) == 0 && o.May&Optional != 0:
			continue
		case len(words) == 0:
			return errors.New("too few operands")
		case o.May&MayLabel != 0:
			if !p.constant(words[0], B32, a) {
				p.symbol, *a = words[0], Operand{Kind: Symbol}
			}
		case strings.Contains(words[0], "@") && p.symbol == "":
			p.symbol, *a = words[0], Operand{Kind: Symbol}
		case !p.operand(words[0], o, a):
			return fmt.Errorf("cannot read the operand %s", words[0])
		}
		if words = words[1:]; p.info.Is(SMEM) && o.Field == FieldSOffset && a.Kind == Immediate {
			p.in.Offset, *a = p.scalarOffset(int64(a.Imm)), Operand{}
		}
	}
	if len(words) > 0 {
		return fmt.Errorf("%s is one operand too many", words[0])
	}
	return nil
}

func (p *parser) scalarOffset(n int64) int32 {
	if p.t.Has(SMEMDwordOffsets) {
		n *= 4
	}
	return int32(n)
}

// inside returns what a word has between a prefix and a suffix.
func inside(word, prefix, suffix string) (string, bool) {
	rest, opens := strings.CutPrefix(word, prefix)
	rest, closes := strings.CutSuffix(rest, suffix)
	return rest, opens && closes
}

func (p *parser) operand(word string, o *OperandInfo, a *Operand) bool {
	if o.May&MayField != 0 {
		n, ok := p.field(word)
		*a = Imm(uint64(n))
		return ok
	}
	if p.constant(word, o.Type, a) {
		return true
	}
	for _, wrap := range [...]struct {
		open, close string
		mods        SrcMods
	}{{"-", "", Neg}, {"neg(", ")", Neg}, {"|", "|", Abs}, {"abs(", ")", Abs}, {"sext(", ")", Sext}, {"lit(", ")", Lit}, {"lit64(", ")", Lit}, {"", ".h", Hi}, {"", ".l", 0}} {
		if inner, ok := inside(word, wrap.open, wrap.close); ok {
			ok = p.operand(inner, o, a)
			a.Mods |= wrap.mods
			return ok
		}
	}
	if word == "off" {
		return true
	}
	r, size, ok := ParseRegister(word)
	if r == Null || r.isReadOnly() {
		size = max(int(o.Size), 1)
		if o.Type == LaneMask {
			size = p.t.MaskSize()
		}
	}
	*a = R(r, size)
	return ok
}

// ParseRegister reads the name of a register or tuple, and returns its first register and its size in dwords.
func ParseRegister(word string) (first Reg, size int, ok bool) {
	if m := registerWord().FindStringSubmatch(word); m != nil {
		from, _ := strconv.Atoi(m[2] + m[3])
		to, err := strconv.Atoi(m[4])
		if err != nil {
			to = from
		}
		file := map[string][2]Reg{"s": {S0, VCC}, "v": {V0, A0}, "a": {A0, NumRegs}, "ttmp": {TTMP0, M0}}[m[1]]
		return file[0] + Reg(from), to - from + 1, from <= to && to-from < 32 && to < int(file[1]-file[0])
	}
	name, low := strings.CutSuffix(word, "_lo")
	for r, special := range specialNames {
		if _, isPair := Reg(r).specialName(); special == word && word != "" {
			return Reg(r), 1 + int(bit(isPair)), true
		} else if special == name && low && isPair {
			return Reg(r), 1, true
		}
	}
	return 0, 0, false
}

func (p *parser) constant(word string, typ Type, a *Operand) bool {
	if n, err := strconv.ParseInt(word, 0, 64); err == nil {
		if typ == F64 && n > 64 && n < 1<<32 {
			n <<= 32 // a literal is the high half
		} else if typ == I64 && n >= 1<<31 && n < 1<<32 {
			n = int64(int32(n))
		}
		*a = Imm(truncate(uint64(n), p.t.constantType(typ)))
		return typ.Is64() || n >= math.MinInt32 && n <= math.MaxUint32
	}
	if n, err := strconv.ParseUint(word, 0, 64); err == nil {
		*a = Imm(n)
		return typ.Is64()
	}
	x, err := strconv.ParseFloat(word, 64)
	switch {
	case err != nil || !strings.ContainsAny(word, ".e"):
		return false
	case typ.Is64():
		*a = Imm(math.Float64bits(x))
	case typ == F16 || typ == V2F16:
		*a = Imm(minifloat.F16().Encode(x))
	case typ == BF16 || typ == V2BF16:
		*a = Imm(minifloat.BF16().Encode(x) - uint64(bit(word == "0.15915494"))) // the inline constant is truncated
	default:
		*a = Imm(uint64(math.Float32bits(float32(x))))
	}
	return true
}
