package isa

import "strconv"

// text is a line being printed. Its methods append and return the result, as append does.
type text []byte

func (b text) str(s string) text { return append(b, s...) }
func (b text) dec(n int) text {
	if uint(n) < 10 {
		return append(b, '0'+byte(n))
	}
	return strconv.AppendInt(b, int64(n), 10)
}
func (b text) hex(n uint64) text { return strconv.AppendUint(b.str("0x"), n, 16) }

func (b text) flag(on bool, s string) text {
	if on {
		return b.str(s)
	}
	return b
}

// named prints a number after its label, unless it is zero.
func (b text) named(label string, n int) text {
	if n != 0 {
		return b.str(label).dec(n)
	}
	return b
}

// comma separates operand i from what precedes it.
func (b text) comma(i int) text {
	if i == 0 {
		return append(b, ' ')
	}
	return append(b, ',', ' ')
}

// String returns the register's name in assembly.
func (r Reg) String() string { return string(r.AppendText(nil, 1)) }

// AppendText appends the name of the tuple of size dwords that starts at r.
func (r Reg) AppendText(dst []byte, size int) []byte {
	b, first := text(dst), r.Index()
	switch {
	case r.IsVGPR():
		b = append(b, 'v')
	case r.IsSGPR():
		b = append(b, 's')
	case r.IsAGPR():
		b = append(b, 'a')
	case r >= TTMP0 && r < M0:
		b, first = b.str("ttmp"), int(r-TTMP0)
	default:
		name, isPair := r.specialName()
		return b.str(name).flag(isPair && size < 2, "_lo")
	}
	if size < 2 {
		return b.dec(first)
	}
	return b.str("[").dec(first).str(":").dec(first + size - 1).str("]")
}

func (r Reg) specialName() (name string, isPair bool) {
	if int(r) >= len(specialNames) || specialNames[r] == "" {
		return "invalid", false
	}
	return specialNames[r], r == VCC || r == Exec || r == FlatScratch || r == XnackMask
}

var specialNames = [...]string{
	VCC: "vcc", VCCHi: "vcc_hi", M0: "m0", Null: "null", Exec: "exec", ExecHi: "exec_hi",
	FlatScratch: "flat_scratch", FlatScratchHi: "flat_scratch_hi", XnackMask: "xnack_mask", XnackMaskHi: "xnack_mask_hi",
	SrcFlatScratchBaseLo: "src_flat_scratch_base_lo", SrcFlatScratchBaseHi: "src_flat_scratch_base_hi",
	SrcSharedBase: "src_shared_base", SrcSharedLimit: "src_shared_limit",
	SrcPrivateBase: "src_private_base", SrcPrivateLimit: "src_private_limit",
	VCCZ: "src_vccz", ExecZ: "src_execz", SCC: "src_scc",
}

// A printer prints one instruction.
type printer struct {
	t      *Target
	in     *Inst
	info   *Info
	form   *form
	enc    Encoding
	symbol string
}

func (t *Target) printer(in *Inst, symbol string) printer {
	p := printer{t: t, in: in, info: in.Op.Info(), form: &missingForm, enc: in.Enc, symbol: symbol}
	if t.HasOp(in.Op) {
		p.form = t.forms[in.Op]
		p.enc = p.form.resolve(in.Enc)
	}
	return p
}

// missingForm lets an instruction that the chip lacks be printed in a diagnostic.
var missingForm form

// AppendText appends an instruction as llc prints it, without indentation or newline.
// An operand of kind Symbol is printed as symbol. Half of a pair is printed alone: see [Target.AppendPairText].
func (t *Target) AppendText(dst []byte, in *Inst, symbol string) []byte {
	p := t.printer(in, symbol)
	switch b := text(dst); {
	case in.Enc.IsPair() && p.info.Is(VALU):
		return p.pairHalf(b)
	case p.info.Is(VALU):
		return p.vector(b)
	case p.info.Is(SALU):
		return p.scalar(b)
	default:
		return p.memory(b)
	}
}

// AppendPairText appends a dual-issue pair as [Target.AppendText] would.
func (t *Target) AppendPairText(dst []byte, x, y *Inst, symbol string) []byte {
	return t.AppendText(append(t.AppendText(dst, x, symbol), " :: "...), y, symbol)
}

// Text returns an instruction's text, for diagnostics.
func (t *Target) Text(in *Inst) string { return string(t.AppendText(nil, in, "<symbol>")) }

func (p *printer) operand(b text, i int) text {
	switch a := &p.in.Args[i]; a.Kind {
	case Register:
		return p.register(b, a, &p.info.Operands[i])
	case Immediate:
		return p.constant(b, a, &p.info.Operands[i])
	case Symbol:
		return b.str(p.symbol)
	}
	return b.str("off")
}

func (p *printer) register(b text, a *Operand, o *OperandInfo) text {
	half := ""
	if p.form.namesHalf(o, a) {
		half = [2]string{".l", ".h"}[modBit(a, Hi)]
	}
	if a.Reg < V(256) || !a.Reg.IsVGPR() {
		return text(a.Reg.AppendText(b, int(a.Size))).str(half)
	}
	b = text(V(a.Reg.Index()&0xff).AppendText(b, int(a.Size))).str(half).str(" /*")
	return text(a.Reg.AppendText(b, int(a.Size))).str(half).str("*/")
}

func (p *printer) constant(b text, a *Operand, o *OperandInfo) text {
	typ := p.t.constantType(o.Type)
	value := truncate(a.Imm, typ)
	code, inline := p.t.inlineCode(value, typ)
	switch {
	case !inline || o.Field == FieldLiteral || a.Mods&Lit != 0:
	case code < srcHalf:
		return b.dec(int(signExtend(value, typ)))
	default:
		return b.str(inlineText[code-srcHalf]).flag(code == srcInv2Pi && typ.Is64(), "309189532")
	}
	wide := p.t.isWideLiteral(a, typ, p.enc)
	if word, fits := literal32(value, typ); fits && !wide {
		value = uint64(word)
	}
	switch {
	case wide && (a.Mods&Lit != 0 || typ == F64 && value>>32 == 0):
		return b.str("lit64(").hex(value).str(")")
	case a.Mods&Lit != 0:
		return b.str("lit(").hex(value).str(")")
	}
	return b.hex(value)
}
