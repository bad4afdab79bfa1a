package isa

import "encoding/binary"

// An encoder builds one instruction, keeping the first fault it meets. Checking is encoding without output.
// Its pointers are set only when it is made, which keeps the caller's Inst off the heap.
type encoder struct {
	t     *Target
	in    *Inst
	info  *Info
	form  *form
	enc   Encoding
	slots slots
	out   words
	n     int // dwords in out
	err   fault
	scalarInputs
}

// scalarInputs is what an instruction reads besides vector registers and inline constants.
type scalarInputs struct {
	literal       uint64
	literalDwords int
	literalSymbol bool
	scalars       [MaxOperands]uint32 // distinct scalar registers read, with their sizes
	numScalars    int
}

func (e *encoder) fail(err fault) {
	if e.err == 0 {
		e.err = err
	}
}

func (e *encoder) require(ok bool, err fault) {
	if !ok {
		e.fail(err)
	}
}

// Check reports why the target cannot encode an instruction, or nil. It allocates nothing, even for a fault.
// Half of a pair is checked alone: see [Target.CheckPair].
func (t *Target) Check(in *Inst) error {
	e := encoder{t: t, in: in}
	if in.Enc.IsPair() {
		e.pairHalf()
	} else {
		e.instruction()
	}
	return e.err.orNil()
}

// Size returns the length in bytes of an instruction that passes [Target.Check].
// Half of a pair counts as half of the pair's words and its own literal, so the sum may be too large, never too small.
func (t *Target) Size(in *Inst) int {
	e := encoder{t: t, in: in}
	if in.Enc.IsPair() {
		e.pairHalf()
		return 4 + 2*int(bit(in.Enc == VOPD3)) + 4*e.literalDwords
	}
	e.instruction()
	return 4 * e.n
}

// LiteralOffset returns where in its encoding an instruction keeps its literal, in bytes. It is the size if there is none.
func (t *Target) LiteralOffset(in *Inst) int {
	if in.Enc.IsPair() {
		return 8
	}
	e := encoder{t: t, in: in}
	e.instruction()
	return 4 * (e.n - e.literalDwords)
}

// Encode checks an instruction and appends its bytes to dst.
func (t *Target) Encode(dst []byte, in *Inst) ([]byte, error) {
	e := encoder{t: t, in: in}
	e.require(!in.Enc.IsPair(), errPairHalf)
	e.instruction()
	return e.appendTo(dst)
}

func (e *encoder) appendTo(dst []byte) ([]byte, error) {
	if e.err != 0 {
		return dst, e.err
	}
	for _, w := range e.out[:e.n] {
		dst = binary.LittleEndian.AppendUint32(dst, w)
	}
	return dst, nil
}

// resolve lets Native and E64 stand in for each other.
func (f *form) resolve(enc Encoding) Encoding {
	if enc <= E64 && f.flags&(hasNative<<enc) == 0 {
		return E64 - enc
	}
	return enc
}

func (e *encoder) begin() bool {
	in := e.in
	if !e.t.HasOp(in.Op) {
		e.fail(errOp)
		return false
	}
	e.info, e.form = &infos[in.Op], e.t.forms[in.Op]
	e.enc = e.form.resolve(in.Enc)
	for i := len(e.info.Operands); i < MaxOperands; i++ {
		e.require(in.Args[i].Kind == None, errExtra)
	}
	return true
}

func (e *encoder) instruction() {
	if !e.begin() {
		return
	}
	switch {
	case e.enc > E64DPP8 || e.form.flags&(hasNative<<e.enc) == 0:
		e.fail(errEncoding)
	case e.info.Is(SALU):
		e.scalar()
	case e.info.Is(VALU):
		e.vector()
	default:
		e.memory()
	}
	e.emitLiteral()
}

func (e *encoder) emit(w uint32) {
	if e.n < len(e.out) {
		e.out[e.n] = w
		e.n++
	}
}

func (e *encoder) emitLiteral() {
	for i := range e.literalDwords {
		e.emit(uint32(e.literal >> (32 * i)))
	}
}

func (e *encoder) pack(format Format, code uint16) {
	l := e.t.layouts[format]
	e.slots[slotOp], e.slots[slotOpHigh] = uint32(code), uint32(code)>>l.parts[0].len
	l.pack(&e.slots, e.out[e.n:])
	e.n += l.dwords
}

func (e *encoder) scalar() {
	e.require(e.in.Attrs == Attrs{}, errAttribute)
	for i := range e.info.Operands {
		o, a := &e.info.Operands[i], &e.in.Args[i]
		e.require(a.Mods&^Lit == 0, errModifier)
		e.require(i > 0 || a.Reg == Null || !waitsOnRegister(e.in.Op) || e.t.Family < GFX11, errKind)
		if o.May&MayField == 0 {
			e.slots[o.Field] = e.operand(i, o.May)
			e.require(!takesOnlyM0(e.in.Op) || o.Field == FieldDst || a.Reg == M0 || e.slots[o.Field] < srcLiteral64 && a.Kind == Immediate, errKind)
			continue
		}
		e.require(a.Kind == Immediate || a.Kind == Symbol && o.May&MayLabel != 0, errKind)
		e.require(o.Field == FieldImm || a.Imm <= 0xff, errOffset)
		e.slots[o.Field] = uint32(a.Imm)
	}
	e.pack(e.info.Format, e.form.code)
}

// waitsOnRegister reports whether an operation is a wait whose count is a register plus a constant.
func waitsOnRegister(op Op) bool {
	return op == SWaitcntVscnt || op == SWaitcntVmcnt || op == SWaitcntExpcnt || op == SWaitcntLgkmcnt
}

// takesOnlyM0 reports whether an operation names a barrier, which it does by m0 or an inline constant.
func takesOnlyM0(op Op) bool {
	return op == SBarrierSignal || op == SBarrierSignalIsfirst || op == SBarrierInit || op == SBarrierJoin || op == SGetBarrierState ||
		op == SWakeupBarrier
}

// operand returns the 9-bit source code of operand i, which must be in one of the classes.
func (e *encoder) operand(i int, may Class) uint32 {
	a, o := &e.in.Args[i], &e.info.Operands[i]
	switch a.Kind {
	case None:
		e.fail(errMissing)
		return 0
	case Register:
		size := int(o.Size)
		if size == 0 || e.info.Is(WMMA|Transpose) {
			size = e.t.OperandSize(e.in.Op, i)
		}
		if e.in.Ctrl != 0 || size == 0 {
			size = e.t.sizeIn(e.in, i, size)
		}
		e.require(int(a.Size) == size || size == 0 && a.Size != 0 || a.Reg == Null, errSize)
		return e.register(a, may, o.Field)
	}
	return e.constant(a, o, may)
}

func (e *encoder) register(a *Operand, may Class, field Field) uint32 {
	if err := e.t.checkTuple(a.Reg, int(a.Size)); err != 0 {
		e.fail(err)
		return 0
	}
	switch {
	case a.Reg >= A0:
		e.require(may&MayAGPR != 0, errKind)
	case a.Reg >= V0:
		e.require(may&MayVGPR != 0, errKind)
	default:
		isSource := field >= FieldSrc0 && field <= FieldSrc2 || field >= FieldScaleA
		e.require(may&MaySGPR != 0 && (may&MayInline != 0 || !a.Reg.isReadOnly()), errKind)
		e.require(field != FieldSAddr && field != FieldSampler || a.Reg != Null, errKind)
		if isSource {
			e.readScalar(a.Reg, a.Size)
		}
		return uint32(e.t.regCodes[a.Reg])
	}
	return srcVGPR | uint32(a.Reg)&0xff
}

func (e *encoder) readScalar(r Reg, size uint8) {
	key := uint32(r) | uint32(size)<<16
	for _, seen := range e.scalars[:e.numScalars] {
		if seen == key {
			return
		}
	}
	if r != Null && e.numScalars < len(e.scalars) {
		e.scalars[e.numScalars] = key
		e.numScalars++
	}
}

func (t *Target) takesLiteral64(enc Encoding) bool { return enc == Native && t.Has(Literal64) }

// needsLiteral64 follows LLVM, which keeps 32 bits for the integers that mean the same however they are extended.
func needsLiteral64(bits uint64, typ Type) bool {
	if typ == F64 {
		return uint32(bits) != 0
	}
	return typ.Is64() && bits>>31 != 0
}

// isWideLiteral reports whether a constant that is not inline takes two dwords.
func (t *Target) isWideLiteral(a *Operand, typ Type, enc Encoding) bool {
	if a.Kind == Symbol || a.Mods&Lit != 0 {
		return a.Size == 2 && typ.Is64() && t.takesLiteral64(enc)
	}
	return t.takesLiteral64(enc) && needsLiteral64(a.Imm, typ)
}

func (e *encoder) constant(a *Operand, o *OperandInfo, may Class) uint32 {
	typ := e.t.constantType(o.Type)
	if a.Kind == Immediate && a.Mods&Lit == 0 && may&MayInline != 0 {
		if code, ok := e.t.inlineCode(a.Imm, typ); ok {
			return code
		}
	}
	if may&MayLiteral == 0 {
		e.require(may&MayInline != 0, errKind)
		e.fail(errLiteral)
	}
	e.require(typ != F64 || a.Mods&(Neg|Abs) == 0, errModifier) // assemblers cannot read that back
	value, dwords, code := a.Imm, 2, uint32(srcLiteral64)
	if !e.t.isWideLiteral(a, typ, e.enc) && (o.Field != FieldLiteral || !typ.Is64()) {
		word, ok := literal32(a.Imm, typ)
		e.require(ok, errLiteralWide)
		value, dwords, code = uint64(word), 1, srcLiteral
	}
	if e.literalDwords != 0 {
		e.require(e.literal == value && e.literalDwords == dwords && !e.literalSymbol && a.Kind != Symbol, errTwoLiterals)
	}
	e.literal, e.literalDwords, e.literalSymbol = value, dwords, a.Kind == Symbol
	return code
}
