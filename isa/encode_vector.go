package isa

func (e *encoder) vector() {
	in := e.in
	e.require(in.Offset|in.Offset1 == 0 && in.Cache == 0 && in.Flags&^AttrClamp == 0 && in.Omod <= Div2, errAttribute)
	e.require(in.Ctrl == 0 || e.enc > E64 || e.info.Is(MFMA|WMMA), errAttribute)
	if e.enc == E64 || e.enc >= E64DPP16 {
		e.vector64()
	} else {
		e.vector32()
	}
	e.checkConstantBus()
	if dst := in.Args[0].Reg; e.info.Defs > 0 && e.info.Operands[0].May == MaySGPR && e.info.Operands[0].Field == FieldDst {
		e.require(dst != M0 && (dst&^1 != Exec || !e.info.Is(Trans)), errKind)
	}
	if e.info.Is(EarlyClobber) {
		for i := 1; i < len(e.info.Operands); i++ {
			e.require(!overlap(&in.Args[0], &in.Args[i]), errOverlap)
		}
	}
}

func overlap(a, b *Operand) bool {
	return a.Kind == Register && b.Kind == Register && a.Reg < b.Reg+Reg(b.Size) && b.Reg < a.Reg+Reg(a.Size)
}

func (e *encoder) checkConstantBus() {
	if e.info.Is(ReadsVCC) {
		e.readScalar(VCC, 2) // LLVM counts it apart from a vcc_lo that is named
	}
	if e.info.Is(ReadsM0) {
		e.readScalar(M0, 1)
	}
	limit := e.t.ConstantBusLimit(e.in.Op)
	if e.in.Op == VWritelaneB32 && e.in.Args[2].Reg == M0 {
		limit++ // m0 as the lane number goes round the bus
	}
	e.require(e.numScalars+min(e.literalDwords, 1) <= limit, errConstantBus)
}

// omitted reports whether operand i is the result of v_cmpx on a chip where that has none.
func (e *encoder) omitted(i int) bool {
	if e.info.Operands[i].May&Optional == 0 || !e.t.Has(NoSDstCmpx) {
		return false
	}
	e.require(e.in.Args[i].Kind == None && e.in.Args[i].Mods == 0, errExtra)
	return true
}

func modBit(a *Operand, m SrcMods) uint32 { return bit(a.Mods&m != 0) }

func (e *encoder) vector32() {
	e.require(e.in.Sel == 0 && (e.enc == SDWA || e.in.Flags == 0 && e.in.Omod == 0), errAttribute)
	var ext uint32 // the SDWA or DPP word
	for i := range e.info.Operands {
		o, a := &e.info.Operands[i], &e.in.Args[i]
		switch {
		case e.omitted(i):
		case o.Type == LaneMask:
			e.require(a.Mods == 0, errModifier)
			if code := e.operand(i, MaySGPR); a.Reg != VCC {
				e.require(e.enc == SDWA && e.info.Format == FormatVOPC && e.t.Has(SDWAScalar), errNeedsVCC)
				ext |= code<<8 | 1<<15
			}
		default:
			e.slots[o.Field] = e.operand(i, e.class32(o))
			ext |= e.modifiers32(o, a)
		}
	}
	if e.enc == SDWA {
		ext |= e.sdwaWord()
	} else if e.enc != Native {
		ext |= e.dppWord(e.enc == DPP8)
	}
	e.pack(e.info.Format, e.form.code)
	if e.enc != Native {
		e.emit(ext)
	}
}

func (e *encoder) class32(o *OperandInfo) Class {
	switch {
	case o.May&MayVGPR == 0 || o.Field == FieldSrc0 && e.enc == Native:
		return o.May
	case e.enc == SDWA && e.t.Has(SDWAScalar):
		return o.May &^ MayLiteral
	}
	return MayVGPR
}

// modifiers32 returns an operand's modifiers as bits of the SDWA or DPP word.
func (e *encoder) modifiers32(o *OperandInfo, a *Operand) (ext uint32) {
	allowed := Lit
	if o.Type.Is16() && e.t.Has(True16) && a.Kind == Register && a.Reg.IsVGPR() {
		e.require(a.Reg&0x80 == 0, errHalfRange)
		e.slots[o.Field] |= modBit(a, Hi) << 7
		allowed |= Hi * SrcMods(bit(e.form.flags&halves != 0))
	}
	takesNegAbs := o.May&MayNegAbs != 0 && (o.Type.IsFloat() && e.in.Op != VPkFmacF16 || e.in.Op == VCndmaskB32)
	switch n := uint(o.Field - FieldSrc0); {
	case n >= 2:
	case e.enc == DPP16 && takesNegAbs:
		allowed |= Neg | Abs
		ext = (modBit(a, Neg) | modBit(a, Abs)<<1) << (20 + 2*n)
	case e.enc == SDWA && takesNegAbs:
		allowed |= Neg | Abs
		ext = (modBit(a, Neg) | modBit(a, Abs)<<1) << (20 + 8*n)
	case e.enc == SDWA && !o.Type.IsFloat():
		allowed |= Sext
		ext = modBit(a, Sext) << (19 + 8*n)
	}
	e.require(a.Mods&^allowed == 0, errModifier)
	return ext
}

// sdwaHasDst reports whether the SDWA form of an operation selects a part of its destination.
func sdwaHasDst(info *Info) bool {
	return info.Format != FormatVOPC && !info.Is(SelectsSrcByte) && info.Operands[0].Size == 1
}

func (e *encoder) sdwaWord() uint32 {
	in, s := e.in, &e.slots
	c := in.Ctrl.SDWA()
	e.require(c.valid() && (c.Dst == Dword || !e.info.Is(TiedDst)), errControl)
	w := s[slotSrc0]&0xff | uint32(c.Src0)<<16 | bit(s[slotSrc0] < srcVGPR)<<23 | bit(in.Flags != 0)<<13 | uint32(in.Omod)<<14
	if e.info.Format != FormatVOP1 {
		w |= uint32(c.Src1)<<24 | bit(s[slotSrc1] < srcVGPR)<<31
	}
	switch {
	case sdwaHasDst(e.info):
		w |= uint32(c.Dst)<<8 | uint32(c.Unused)<<11
	case e.info.Format == FormatVOPC:
		e.require(in.Flags == 0 || !e.t.Has(SDWAScalar), errAttribute)
	default:
		w |= uint32(Dword) << 8
	}
	e.require(in.Omod == 0 || e.t.Has(SDWAScalar) && e.form.flags&takesOmod != 0 && e.info.Operands[0].Type.IsFloat(), errAttribute)
	s[slotSrc0] = srcSDWA
	return w
}

func (e *encoder) dppWord(dpp8 bool) uint32 {
	w := e.slots[slotSrc0] & 0xff
	if dpp8 {
		lanes, fetchInactive := e.in.Ctrl.DPP8()
		e.slots[slotSrc0] = srcDPP8 + bit(fetchInactive)
		return w | lanes<<8
	}
	c := e.in.Ctrl.DPP()
	e.require(e.t.hasDPPControl(e.in.Op, c.Ctrl) && (!c.FetchInactive || e.t.Has(DPPRowShare)), errControl)
	e.slots[slotSrc0] = srcDPP16
	return w | uint32(c.Pack())<<8
}

// The first dpp_ctrl of each kind. Values below DPPRowShl are quad permutations.
const (
	DPPRowShl        = 0x100 // plus 1 to 15
	DPPRowShr        = 0x110
	DPPRowRor        = 0x120
	DPPWaveShl       = 0x130
	DPPWaveRol       = 0x134
	DPPWaveShr       = 0x138
	DPPWaveRor       = 0x13c
	DPPRowMirror     = 0x140
	DPPRowHalfMirror = 0x141
	DPPRowBcast15    = 0x142
	DPPRowBcast31    = 0x143
	DPPRowShare0     = 0x150 // row_newbcast on chips without DPPRowShare
	DPPRowXmask0     = 0x160
)

// hasDPPControl reports whether the DPP16 encoding of an operation takes a dpp_ctrl.
func (t *Target) hasDPPControl(op Op, ctrl uint16) bool {
	if ctrl&^15 == DPPRowShare0 {
		return t.Has(DPPRowShare) || t.Has(DPP64)
	}
	for _, o := range op.Info().Operands {
		if o.Size > 1 {
			return false
		}
	}
	switch {
	case ctrl < DPPWaveShl:
		return ctrl < DPPRowShl || ctrl&15 != 0
	case ctrl < DPPRowMirror:
		return ctrl&3 == 0 && t.Has(DPPBroadcasts)
	case ctrl <= DPPRowBcast31:
		return ctrl < DPPRowBcast15 || t.Has(DPPBroadcasts)
	}
	return ctrl&^15 == DPPRowXmask0 && t.Has(DPPRowShare)
}

func (e *encoder) vector64() {
	in, s, flags := e.in, &e.slots, e.form.flags
	e.require((in.Flags == 0 || flags&takesClamp != 0) && (in.Omod == 0 || flags&takesOmod != 0), errAttribute)
	s[slotClamp], s[slotOmod] = bit(in.Flags != 0), uint32(in.Omod)
	for i := range e.info.Operands {
		if o := &e.info.Operands[i]; e.omitted(i) {
			s[slotSDst] = uint32(Exec)
		} else {
			s[o.Field] = e.operand(i, e.class64(o))
		}
	}
	format := FormatVOP3
	switch {
	case e.info.Is(MFMA):
		format = FormatVOP3P
		e.mfma()
	case e.info.Format == FormatVOP3P:
		format = FormatVOP3P
		e.packedModifiers()
	case e.info.Format == FormatVOPC:
		s[slotDst] = s[slotSDst]
		e.vop3Modifiers()
	case hasCarryOut(e.info):
		format = formatVOP3B
		fallthrough
	default:
		e.vop3Modifiers()
	}
	e.selection()
	var ext uint32
	if e.enc != E64 {
		ext = e.dppWord(e.enc == E64DPP8)
	}
	e.pack(format, e.form.code64)
	if e.enc != E64 {
		e.emit(ext)
	}
}

func (e *encoder) class64(o *OperandInfo) Class {
	switch {
	case e.enc == E64 && e.t.Has(VOP3Literal):
		return o.May
	case e.enc != E64 && o.Field == FieldSrc1 && e.t.Has(DPPSrc1SGPR) && e.info.Format != FormatVOP3P:
		return o.May &^ MayConstant
	case e.enc != E64 && (o.Field == FieldSrc0 || o.Field == FieldSrc1 || e.info.Is(Dot) && e.info.Operands[1].Type == B32):
		return MayVGPR
	case e.in.Op == VAccvgprWriteB32 && !e.t.Has(UnifiedVGPRFile):
		return o.May &^ MaySGPR
	}
	return o.May &^ MayLiteral
}

// takesHi reports whether op_sel has a bit for an operand of a VOP3 word.
func (f *form) takesHi(o *OperandInfo, a *Operand) bool {
	switch n := o.Field - FieldSrc0; {
	case f.namesHalf(o, a):
		return true
	case o.Field == FieldDst:
		return f.flags&takesDstSel != 0
	default:
		return n < 3 && o.Type != LaneMask && f.flags&(takesSel0<<n) != 0
	}
}

// namesHalf reports whether an operand is written as v0.l or v0.h.
func (f *form) namesHalf(o *OperandInfo, a *Operand) bool {
	return f.flags&halves != 0 && o.Type.Is16() && a.Kind == Register && a.Reg.IsVGPR()
}

func (e *encoder) vop3Modifiers() {
	s, flags := &e.slots, e.form.flags
	for i := range e.info.Operands {
		o, a := &e.info.Operands[i], &e.in.Args[i]
		if a.Mods&^Lit == 0 {
			continue
		}
		allowed, n := Lit, o.Field-FieldSrc0
		if o.Field == FieldDst {
			n = 3
		}
		if selectsByte := e.info.Is(SelectsSrcByte) && n < 2 || e.info.Is(SelectsDstByte) && n >= 2; e.form.takesHi(o, a) && !selectsByte {
			allowed |= Hi
		}
		if n < 3 && flags&(takesNeg0<<n) != 0 {
			allowed |= Neg | Abs*SrcMods(bit(flags&takesAbs != 0))
		}
		e.require(a.Mods&^allowed == 0, errModifier)
		s[slotNeg] |= modBit(a, Neg) << n
		s[slotAbs] |= modBit(a, Abs) << n
		s[slotOpSel] |= modBit(a, Hi) << n
	}
	if e.info.Is(TiedDst) && e.info.Format == FormatVOP2 && flags&halves == 0 { // the addend is the destination, half and all
		s[slotOpSel] |= s[slotOpSel] >> 3 << 2
	}
}

// selection spreads Attrs.Sel over the modifier bits that it borrows.
func (e *encoder) selection() {
	s, sel := &e.slots, uint32(e.in.Sel)
	switch {
	case sel == 0:
	case e.in.Op.swapsLanes() && sel < 4:
		s[slotOpSel] = sel
	case e.info.Is(TruthTable):
		s[slotNeg], s[slotAbs], s[slotOmod] = sel&7, sel>>3&7, sel>>6
	case e.info.Is(SelectsScale) && sel < 16:
		s[slotOpSel] = sel
	case e.info.Is(SelectsDstByte) && sel < 4:
		s[slotOpSel] |= sel << 2
	case e.info.Is(SelectsSrcByte) && sel < 4 && e.form.flags&hasSDWA == 0:
		s[slotOpSel] |= srcByteBits(e.info, sel)
	default:
		e.fail(errAttribute)
	}
}

func (e *encoder) packedModifiers() {
	s, flags := &e.slots, e.form.flags
	e.require(e.in.Args[0].Mods == 0, errModifier)
	opSelHi := uint32(7)
	negHi := NegHi
	if e.info.Is(Mix) {
		negHi = Abs
	}
	for n := range min(len(e.info.Operands)-1, 3) {
		a, allowed := &e.in.Args[n+1], Lit
		if flags&(takesNeg0<<n) != 0 {
			allowed |= Neg
		}
		if flags&(takesNegHi0<<n) != 0 {
			allowed |= negHi
		}
		if flags&(takesSel0<<n) != 0 {
			allowed |= Hi
		}
		if e.info.Is(Packed | Mix) {
			if e.info.Operands[n+1].Type == V2F32 && a.Kind == Register && a.Reg.IsScalar() && e.t.Has(PackedF32ScalarLow) {
				allowed &^= Hi
			} else {
				allowed |= OpSelHi
			}
			opSelHi &^= (1 - modBit(a, OpSelHi)) << n
			// Where op_sel_hi is fixed, a 16-bit pair must ask for what the hardware does anyway.
			e.require(flags&takesSel0 != 0 || a.Mods&OpSelHi != 0, errModifier)
		}
		e.require(a.Mods&^allowed == 0, errModifier)
		s[slotNeg] |= modBit(a, Neg) << n
		s[slotNegHi] |= modBit(a, negHi) << n
		s[slotOpSel] |= modBit(a, Hi) << n
	}
	if e.info.Is(WMMA) {
		opSelHi = e.wmmaControls()
	} else if e.enc == E64 {
		e.require(e.in.Ctrl == 0, errControl)
	}
	s[slotOpSelHi], s[slotOpSelHi2] = opSelHi&3, opSelHi>>2
}

func (e *encoder) mfma() {
	args, m := &e.in.Args, e.in.Ctrl.Matrix()
	e.require(m.CBSZ < 8 && m.ABID < 16 && m.BLGP < 8 && (m.BLGP == 0 || !e.info.Is(Sparse)), errControl)
	e.require(args[0].Mods|args[1].Mods|args[2].Mods|args[3].Mods == 0, errModifier)
	acc := args[0].Reg.IsAGPR()
	e.require(acc || e.t.Has(UnifiedVGPRFile), errKind)
	if c := &args[3]; !e.info.Is(Sparse) {
		e.require(c.Kind == Register || e.t.Has(UnifiedVGPRFile), errKind)
		e.require(c.Kind != Register || c.Reg.IsAGPR() == acc, errMixedFiles)
		e.require(c.Reg == args[0].Reg || c.Size <= 4 || !overlap(c, &args[0]), errOverlap)
	}
	if e.info.Operands[1].Size == 0 {
		e.require(m.CBSZ <= 4 && m.BLGP <= 4 && m.ABID == 0, errControl)
		e.require(args[1].Size == f8f6f4Size(m.CBSZ) && args[2].Size == f8f6f4Size(m.BLGP), errSize)
	}
	s := &e.slots
	if e.info.Index(FieldScaleA) >= 0 {
		e.loadScales()
		m.ABID = 1
	}
	s[slotNegHi], s[slotOpSel], s[slotOpSelHi2], s[slotNeg] = uint32(m.CBSZ), uint32(m.ABID&7), uint32(m.ABID>>3), uint32(m.BLGP)
	s[slotOpSelHi] = bit(args[1].Reg.IsAGPR()) | bit(args[2].Reg.IsAGPR())<<1
	s[slotClamp] = bit(acc && e.t.Has(UnifiedVGPRFile))
}

// loadScales emits the words that precede a scaled MFMA. Hi and OpSelHi pick the byte of each scale.
func (e *encoder) loadScales() {
	a, b := &e.in.Args[4], &e.in.Args[5]
	e.require((a.Mods|b.Mods)&^(Hi|OpSelHi) == 0, errModifier)
	s := slots{slotOp: loadScaleCode, slotSrc0: e.slots[FieldScaleA], slotSrc1: e.slots[FieldScaleB]}
	s[slotOpSel], s[slotOpSelHi] = modBit(a, Hi)|modBit(b, Hi)<<1, modBit(a, OpSelHi)|modBit(b, OpSelHi)<<1
	e.t.layouts[FormatVOP3P].pack(&s, e.out[:])
	e.n = 2
}
