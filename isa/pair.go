package isa

import "encoding/binary"

// A pairRow is an operation that can be half of a dual-issue pair. Its index in pairRows is its opcode.
type pairRow struct {
	op Op
	in pairSet
}

// A pairSet says in which pair encodings an operation exists.
type pairSet uint8

const (
	inVOPD      pairSet = 1 << iota // of a chip without VOPD3
	inLaterVOPD                     // of a chip with it
	inVOPD3
	inAll   = inVOPD | inLaterVOPD | inVOPD3
	inLater = inLaterVOPD | inVOPD3
)

var pairRows = [...]pairRow{
	0: {VFmacF32, inAll}, 1: {VFmaakF32, inVOPD | inLaterVOPD}, 2: {VFmamkF32, inVOPD | inLaterVOPD},
	3: {VMulF32, inAll}, 4: {VAddF32, inAll}, 5: {VSubF32, inAll}, 6: {VSubrevF32, inAll},
	7: {VMulLegacyF32, inAll}, 8: {VMovB32, inAll}, 9: {VCndmaskB32, inAll},
	10: {VMaxF32, inAll}, 11: {VMinF32, inAll}, 12: {VDot2cF32F16, inVOPD},
	16: {VAddU32, inAll}, 17: {VLshlrevB32, inAll}, 18: {VAndB32, inVOPD},
	19: {VFmaF32, inVOPD3}, 20: {VSubU32, inLater}, 21: {VLshrrevB32, inLater}, 22: {VAshrrevI32, inLater},
	23: {VMaxI32, inLater}, 24: {VMinI32, inLater},
	32: {VFmaF64, inVOPD3}, 33: {VAddF64, inVOPD3}, 34: {VMulF64, inVOPD3},
	35: {VMaxF64, inVOPD3}, 36: {VMinF64, inVOPD3},
}

// bitop2Code takes the place of v_and_b32 in VOPD3: VBitop3B32 with the constant 0 as its third source.
const bitop2Code = 18

func (t *Target) pairOp(code uint32, enc Encoding) Op {
	set := inVOPD
	switch {
	case !t.Has(HasVOPD) || t.WaveSize != 32 || code >= uint32(len(pairRows)) || enc == VOPD3 && !t.Has(HasVOPD3):
		return 0
	case enc == VOPD3 && code == bitop2Code:
		return VBitop3B32
	case enc == VOPD3:
		set = inVOPD3
	case t.Has(HasVOPD3):
		set = inLaterVOPD
	}
	if row := &pairRows[code]; row.in&set != 0 && t.HasOp(row.op) {
		return row.op
	}
	return 0
}

func (t *Target) pairCode(op Op, enc Encoding) (uint32, bool) {
	if op == VBitop3B32 {
		return bitop2Code, t.pairOp(bitop2Code, enc) == op
	}
	for code := range pairRows {
		if pairRows[code].op == op {
			return uint32(code), op != 0 && t.pairOp(uint32(code), enc) == op
		}
	}
	return 0, false
}

func (t *Target) canEndPair(op Op, enc Encoding) bool {
	code, ok := t.pairCode(op, enc)
	return ok && code < 32
}

// CanLeadPair reports whether an operation can be the X half of a pair in an encoding.
func (t *Target) CanLeadPair(op Op, enc Encoding) bool {
	code, ok := t.pairCode(op, enc)
	return ok && (code < 16 || enc == VOPD3 && op != VBitop3B32 && op != VMaxI32 && op != VMinI32)
}

// A half holds the fields of one half of a pair.
type half struct{ op, dst, src0, src1, src2, neg uint32 }

func (e *encoder) pairHalf() (h half) {
	in := e.in
	if !e.begin() {
		return h
	}
	code, ok := e.t.pairCode(in.Op, in.Enc)
	e.require(ok, errEncoding)
	e.require(in.Attrs == Attrs{Sel: in.Sel} && (in.Sel == 0 || in.Op == VBitop3B32), errAttribute)
	s := &e.slots
	for i := range e.info.Operands {
		o, a := &e.info.Operands[i], &in.Args[i]
		may, mods := MayVGPR, Lit
		switch {
		case in.Op == VBitop3B32 && o.Field == FieldSrc2:
			e.require(*a == Imm(0), errKind)
			s[slotSrc2] = uint32(in.Sel)
			continue
		case o.Type == LaneMask && in.Enc == VOPD:
			e.require(*a == R(VCC, 1), errNeedsVCC)
			e.readScalar(VCC, 2) // as in checkConstantBus
			continue
		case o.Type == LaneMask:
			may = MaySGPR
		case o.Field == FieldSrc0 || o.Field == FieldLiteral:
			may = o.May
		}
		if in.Enc == VOPD3 {
			may &^= MayLiteral
			mods |= Neg * SrcMods(bit(o.May&MayNegAbs != 0 && a.Kind == Register))
			h.neg |= modBit(a, Neg) << (o.Field - FieldSrc0)
		}
		e.require(a.Mods&^mods == 0, errModifier)
		s[o.Field] = e.operand(i, may)
	}
	e.require(e.numScalars+e.literalDwords <= e.t.ConstantBus, errConstantBus)
	return half{code, s[slotDst] & 0xff, s[slotSrc0], s[slotSrc1] & 0xff, s[slotSrc2] & 0xff, h.neg}
}

// PairPorts returns the VGPR that each of the three read ports serves for one half of a pair, or zero.
func PairPorts(in *Inst) (ports [3]Reg) {
	info := in.Op.Info()
	for i := 1; i < len(info.Operands); i++ {
		if a := &in.Args[i]; a.Kind == Register && a.Reg.IsVGPR() {
			ports[i-1] = a.Reg // fmamk's addend comes third, as it should
		}
	}
	if info.Is(TiedDst) {
		ports[2] = in.Args[0].Reg
	}
	return ports
}

func (e *encoder) checkBanks(x, y *Inst) {
	dstX, dstY := &x.Args[0], &y.Args[0]
	bankMasks := [3]Reg{3, 3, 1}
	if x.Enc == VOPD3 {
		bankMasks[2] = 3
		e.require(!overlap(dstX, dstY), errPairBanks)
	} else {
		e.require((dstX.Reg^dstY.Reg)&1 != 0, errPairBanks)
	}
	portsX, portsY := PairPorts(x), PairPorts(y)
	if e.t.Family >= GFX12 && x.Op == VMovB32 && y.Op == VMovB32 {
		return // the second move reads through the third port
	}
	for n, a := range portsX {
		b := portsY[n]
		if a == 0 || b == 0 || a == b && e.t.Has(HasVOPD3) && x.Args[0].Size == 1 {
			continue
		}
		e.require((a^b)&bankMasks[n] != 0, errPairBanks)
		e.require(x.Args[min(n+1, 3)].Size != 2 || (a+1^b)&bankMasks[n] != 0, errPairBanks)
	}
}

func (e *encoder) pair(y *Inst) {
	x := e.in
	e.require(x.Enc.IsPair() && x.Enc == y.Enc && e.t.CanLeadPair(x.Op, x.Enc) && e.t.canEndPair(y.Op, y.Enc), errEncoding)
	if e.err != 0 {
		return
	}
	a := e.pairHalf()
	second := encoder{t: e.t, in: y, scalarInputs: e.scalarInputs}
	b := second.pairHalf()
	e.scalarInputs = second.scalarInputs
	e.fail(second.err)
	e.checkBanks(x, y)
	if x.Enc == VOPD {
		e.emit(0xc8000000 | a.op<<22 | b.op<<17 | a.src1<<9 | a.src0)
		e.emit(a.dst<<24 | b.dst>>1<<17 | b.src1<<9 | b.src0)
		e.emitLiteral()
		return
	}
	e.emit(0xcf000000 | a.op<<18 | b.op<<12 | a.src0)
	e.emit(a.src2<<24 | a.src1<<16 | b.neg<<12 | a.neg<<9 | b.src0)
	e.emit(b.dst<<24 | b.src2<<16 | b.src1<<8 | a.dst)
}

// CheckPair reports why two instructions cannot be the X and Y halves of a pair, or nil.
// Both halves read their sources before either writes; whether that suits is for the caller to know.
func (t *Target) CheckPair(x, y *Inst) error {
	e := encoder{t: t, in: x}
	e.pair(y)
	return e.err.orNil()
}

// EncodePair checks a dual-issue pair and appends its bytes to dst.
func (t *Target) EncodePair(dst []byte, x, y *Inst) ([]byte, error) {
	e := encoder{t: t, in: x}
	e.pair(y)
	return e.appendTo(dst)
}

// pairEncoding returns the pair encoding that a first word starts, or Native.
func (t *Target) pairEncoding(word uint32) Encoding {
	switch {
	case word>>26 == 0x32 && t.Has(HasVOPD):
		return VOPD
	case word>>24 == 0xcf && t.Has(HasVOPD3):
		return VOPD3
	}
	return Native
}

// DecodePair reads the dual-issue pair at the start of code and returns its length in bytes.
func (t *Target) DecodePair(code []byte, x, y *Inst) (n int, err error) {
	if len(code) < 8 {
		return 0, errTruncated
	}
	enc := t.pairEncoding(binary.LittleEndian.Uint32(code))
	var decoded Inst
	d := decoder{t: t, code: code, in: &decoded}
	w0, w1 := d.word(), d.word()
	var a, b half
	switch enc {
	case VOPD:
		a = half{op: w0 >> 22 & 15, dst: w1 >> 24, src0: w0 & 0x1ff, src1: w0 >> 9 & 0xff}
		b = half{op: w0 >> 17 & 31, dst: w1>>17&0x7f<<1 | ^a.dst&1, src0: w1 & 0x1ff, src1: w1 >> 9 & 0xff}
	case VOPD3:
		w2 := d.word()
		a = half{w0 >> 18 & 63, w2 & 0xff, w0 & 0x1ff, w1 >> 16 & 0xff, w1 >> 24, w1 >> 9 & 7}
		b = half{w0 >> 12 & 63, w2 >> 24, w1 & 0x1ff, w2 >> 8 & 0xff, w2 >> 16 & 0xff, w1 >> 12 & 7}
	default:
		return 0, errUnknown
	}
	d.pairHalf(enc, a)
	*x = decoded
	d.pairHalf(enc, b)
	*y = decoded
	if d.err != 0 {
		return 0, d.err
	}
	return 4 * d.next, nil
}

func (d *decoder) pairHalf(enc Encoding, h half) {
	in := d.in
	*in = Inst{Op: d.t.pairOp(h.op, enc), Enc: enc}
	d.info = in.Op.Info()
	if in.Op == 0 {
		d.fail(errUnknown)
	}
	codes := slots{slotDst: h.dst | srcVGPR, slotSrc0: h.src0, slotSrc1: h.src1 | srcVGPR, slotSrc2: h.src2 | srcVGPR}
	switch {
	case in.Op == VBitop3B32:
		in.Sel, codes[slotSrc2] = uint8(h.src2), srcZero
	case in.Op == VCndmaskB32 && enc == VOPD:
		codes[slotSrc2] = uint32(VCC)
	case in.Op == VCndmaskB32:
		codes[slotSrc2] = h.src2
	}
	for i := range d.info.Operands {
		field := d.info.Operands[i].Field
		in.Args[i] = d.source(i, codes[field]).With(modIf(h.neg>>(field-FieldSrc0), Neg))
	}
}
