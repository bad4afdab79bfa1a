package isa

import "encoding/binary"

// A decodeTable maps a format and an opcode to an operation. For FLAT the segment is above the opcode.
type decodeTable [numFormats][1024]Op

func (t *Target) buildDecodeTable() {
	table := new(decodeTable)
	for op := range NumOps {
		f, info := t.forms[op], op.Info()
		if f == nil || info.Index(FieldScaleA) >= 0 {
			continue
		}
		if f.flags&hasNative != 0 {
			table[t.decodedFormat(info.Format)][uint32(f.code)|segmentOf(info)<<8] = op
		}
		if f.flags&hasE64 != 0 {
			table[max(info.Format, FormatVOP3)][f.code64] = op
		}
	}
	t.decodeTable = table
}

// decodedFormat returns the format whose table has the opcodes of another.
func (t *Target) decodedFormat(f Format) Format {
	switch {
	case f == formatVSAMPLE:
		return FormatMIMG
	case f == FormatMTBUF && t.Family >= GFX12:
		return FormatMUBUF
	}
	return f
}

// A decoder reads one instruction, keeping the first fault it meets.
type decoder struct {
	t      *Target
	code   []byte
	next   int // dwords consumed
	in     *Inst
	info   *Info
	layout *layout
	slots  slots
	err    fault

	literalRead bool
	literal     uint64
}

func (d *decoder) fail(err fault) {
	if d.err == 0 {
		d.err = err
	}
}

func (d *decoder) word() uint32 {
	d.next++
	if len(d.code) < 4*d.next {
		d.fail(errTruncated)
		return 0
	}
	return binary.LittleEndian.Uint32(d.code[4*d.next-4:])
}

// Decode reads the instruction at the start of code and returns its length in bytes.
// Of a dual-issue pair it gives the X half and the length of the whole: see [Target.DecodePair].
// It does not apply the rules of [Target.Check].
//
// 16-bit operations that exist only with RealTrue16 are decoded only by a target that has it.
func (t *Target) Decode(code []byte, in *Inst) (n int, err error) {
	t.decodeOnce.Do(t.buildDecodeTable)
	*in = Inst{}
	if len(code) >= 4 && t.pairEncoding(binary.LittleEndian.Uint32(code)).IsPair() {
		var y Inst
		return t.DecodePair(code, in, &y)
	}
	d := decoder{t: t, code: code, in: in}
	if d.instruction(); d.err != 0 {
		return 0, d.err
	}
	return 4 * d.next, nil
}

// The formats, those with the longest identifying bits first.
var decodeOrder = [...]Format{
	FormatVOP1, FormatVOPC, FormatVOP2, FormatSOP1, FormatSOPC, FormatSOPP, FormatSOPK, FormatSOP2,
	FormatVOP3P, FormatTensor, FormatVOP3, FormatSMEM, FormatDS, FormatFLAT, FormatMUBUF, FormatMTBUF, FormatMIMG, formatVSAMPLE,
}

func (d *decoder) instruction() {
	var w words
	w[0] = d.word()
	var format Format
	for _, f := range decodeOrder {
		if l := d.t.layouts[f]; l != nil && w[0]&l.mask == l.fixed {
			format, d.layout = f, l
			break
		}
	}
	if format == 0 {
		d.fail(errUnknown)
		return
	}
	for i := 1; i < d.layout.dwords; i++ {
		w[i] = d.word()
	}
	clean := d.layout.unpack(w[:], &d.slots)
	if format == FormatVOP3P && d.next == 2 && d.t.loadsScales(d.slots[slotOp]) {
		d.scaledMatrix()
		return
	}
	code := d.slots[slotOp] | d.slots[slotOpHigh]<<d.layout.parts[0].len
	d.in.Op = d.t.decodeTable[d.t.decodedFormat(format)][code|d.slots[slotSegment]<<8]
	d.info = d.in.Op.Info()
	if format == FormatVOP3 && hasCarryOut(d.info) {
		d.slots = slots{}
		clean = d.t.layouts[formatVOP3B].unpack(w[:], &d.slots)
	}
	switch {
	case d.in.Op == 0:
		d.fail(errUnknown)
	case !clean:
		d.fail(errReserved)
	case d.info.Is(SALU):
		d.scalar()
	case format == FormatVOP3 || format == FormatVOP3P:
		d.vector64()
	case d.info.Is(VALU):
		d.vector32()
	default:
		d.memory()
	}
}

func hasCarryOut(info *Info) bool { return info.Defs == 2 && info.Operands[1].Field == FieldSDst }

func (d *decoder) scalar() {
	for i := range d.info.Operands {
		o := &d.info.Operands[i]
		if o.May&MayField != 0 {
			d.in.Args[i] = Imm(uint64(d.slots[o.Field]))
		} else {
			d.in.Args[i] = d.source(i, d.slots[o.Field])
		}
	}
}

func (d *decoder) scalarRegister(code uint32, size int) Operand {
	if code >= srcVGPR || d.t.codeRegs[code] == noReg {
		d.fail(errOperand)
		return Operand{}
	}
	return R(d.t.codeRegs[code], size)
}

// source decodes operand i from a 9-bit source code.
func (d *decoder) source(i int, code uint32) Operand {
	o := &d.info.Operands[i]
	typ := d.t.constantType(o.Type)
	switch {
	case o.Field == FieldLiteral:
		return Imm(truncate(d.readLiteral(typ.Is64()), typ))
	case code >= srcVGPR:
		return R(V(int(code-srcVGPR)), d.t.OperandSize(d.in.Op, i))
	case code == srcLiteral || code == srcLiteral64 && d.t.Has(Literal64) && typ.Is64():
		return d.literalOperand(code, typ)
	}
	if value, ok := d.t.inlineValue(code, typ); ok {
		return Imm(value)
	}
	return d.scalarRegister(code, d.t.OperandSize(d.in.Op, i))
}

func (d *decoder) readLiteral(wide bool) uint64 {
	if !d.literalRead {
		d.literalRead, d.literal = true, uint64(d.word())
		if wide {
			d.literal |= uint64(d.word()) << 32
		}
	}
	return d.literal
}

// literalOperand marks a literal that the encoder would not have chosen, so that it encodes to the same bytes.
func (d *decoder) literalOperand(code uint32, typ Type) Operand {
	wide := code == srcLiteral64
	a := Imm(d.readLiteral(wide))
	if !wide {
		a.Imm = expandLiteral(uint32(a.Imm), typ)
	}
	if d.t.IsInline(a.Imm, typ) || wide != (d.t.takesLiteral64(d.in.Enc) && needsLiteral64(a.Imm, typ)) {
		a.Mods, a.Size = Lit, 2*uint8(bit(wide))
	}
	return a
}
