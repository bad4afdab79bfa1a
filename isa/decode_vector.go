package isa

// extension reads the SDWA or DPP word that the first source code asks for, and puts the real source in its place.
func (d *decoder) extension(dpp16, dpp8 Encoding) uint32 {
	code := d.slots[slotSrc0]
	switch {
	case code == srcSDWA && d.in.Enc == Native:
		d.in.Enc = SDWA
	case code == srcDPP16:
		d.in.Enc = dpp16
	case code == srcDPP8 || code == srcDPP8FI:
		d.in.Enc = dpp8
	default:
		return 0
	}
	if !d.t.HasEncoding(d.in.Op, d.in.Enc) {
		d.fail(errEncoding)
	}
	w := d.word()
	d.slots[slotSrc0] = w&0xff | srcVGPR
	switch d.in.Enc {
	case dpp16:
		d.in.Ctrl = Control(w >> 8).DPP().Pack()
	case dpp8:
		d.in.Ctrl = DPP8Control(w>>8, code == srcDPP8FI)
	}
	return w
}

func modIf(bits uint32, m SrcMods) SrcMods { return m * SrcMods(bits&1) }

func (d *decoder) vector32() {
	ext := d.extension(DPP16, DPP8)
	sdwa := d.in.Enc == SDWA
	if sdwa && ext>>23&1 != 0 {
		d.slots[slotSrc0] &^= srcVGPR
	}
	for i := range d.info.Operands {
		o, a := &d.info.Operands[i], &d.in.Args[i]
		code := d.slots[o.Field]
		switch {
		case o.May&Optional != 0 && d.t.Has(NoSDstCmpx):
			continue
		case o.Type == LaneMask:
			*a = R(VCC, d.t.MaskSize())
			continue
		case o.Field != FieldSrc0 && o.May&(MayVGPR|MayAGPR) != 0 && (!sdwa || o.Field != FieldSrc1 || ext>>31 == 0):
			code |= srcVGPR
		}
		*a = d.source(i, code)
		if a.Kind == Register && a.Reg.IsVGPR() {
			d.adjustVGPR32(o, a)
		}
		if n := uint(o.Field - FieldSrc0); n < 2 && d.in.Enc == DPP16 {
			a.Mods |= modIf(ext>>(20+2*n), Neg) | modIf(ext>>(21+2*n), Abs)
		} else if n < 2 && sdwa {
			a.Mods |= modIf(ext>>(19+8*n), Sext) | modIf(ext>>(20+8*n), Neg) | modIf(ext>>(21+8*n), Abs)
		}
	}
	if sdwa {
		d.sdwaControls(ext)
	}
}

func (d *decoder) adjustVGPR32(o *OperandInfo, a *Operand) {
	switch {
	case o.May&MayVGPR == 0 && o.May&MayAGPR != 0:
		a.Reg = A(a.Reg.Index())
	case o.Type.Is16() && d.t.Has(True16) && a.Reg >= V(128):
		a.Reg, a.Mods = a.Reg-128, Hi
	}
}

func (d *decoder) sdwaControls(w uint32) {
	c := SDWAControl{Dst: Dword, Src0: Select(w >> 16 & 7), Src1: Dword}
	if d.info.Format != FormatVOP1 {
		c.Src1 = Select(w >> 24 & 7)
	}
	switch {
	case d.info.Format != FormatVOPC:
		c.Dst, c.Unused = Select(w>>8&7), Unused(w>>11&3)
		d.in.Omod = OutputMod(w >> 14 & 3)
		d.in.Flags = AttrClamp * AttrFlags(w>>13&1)
	case !d.t.Has(SDWAScalar):
		d.in.Flags = AttrClamp * AttrFlags(w>>13&1)
	case w>>15&1 != 0 && d.in.Args[0].Kind != None:
		d.in.Args[0] = d.scalarRegister(w>>8&0x7f, d.t.MaskSize())
	}
	if !c.valid() {
		d.fail(errOperand)
	}
	d.in.Ctrl = c.Pack()
}

func (c SDWAControl) valid() bool {
	return max(c.Dst, c.Src0, c.Src1) <= Dword && c.Unused <= UnusedPreserve
}

func (d *decoder) vector64() {
	d.in.Enc = E64
	d.extension(E64DPP16, E64DPP8)
	if d.info.Format == FormatVOPC {
		d.slots[slotSDst] = d.slots[slotDst]
	}
	for i := range d.info.Operands {
		o, a := &d.info.Operands[i], &d.in.Args[i]
		code := d.slots[o.Field]
		if o.May&Optional != 0 && d.t.Has(NoSDstCmpx) {
			continue
		}
		if o.Field == FieldDst && o.May&MaySGPR == 0 {
			code |= srcVGPR
		}
		*a = d.source(i, code)
		if a.Reg.IsVGPR() && o.May&(MayVGPR|MayAGPR) == MayAGPR {
			a.Reg = A(a.Reg.Index())
		}
	}
	switch {
	case d.info.Is(MFMA):
		d.mfma()
	case d.info.Format == FormatVOP3P:
		d.packedModifiers()
	default:
		d.vop3Modifiers()
	}
}

func (d *decoder) vop3Modifiers() {
	s := &d.slots
	d.in.Flags = AttrClamp * AttrFlags(s[slotClamp])
	switch {
	case d.info.Is(TruthTable):
		d.in.Sel = uint8(s[slotNeg] | s[slotAbs]<<3 | s[slotOmod]<<6)
		s[slotNeg], s[slotAbs], s[slotOmod] = 0, 0, 0
	case d.in.Op.swapsLanes():
		d.in.Sel, s[slotOpSel] = uint8(s[slotOpSel]), 0
	case d.info.Is(SelectsScale):
		d.in.Sel, s[slotOpSel] = uint8(s[slotOpSel]), 0
	case d.info.Is(SelectsDstByte):
		d.in.Sel, s[slotOpSel] = uint8(s[slotOpSel]>>2), s[slotOpSel]&3
	case d.info.Is(SelectsSrcByte):
		d.in.Sel, s[slotOpSel] = uint8(srcByteBits(d.info, s[slotOpSel]&3)), s[slotOpSel]&^3
	}
	d.in.Omod = OutputMod(s[slotOmod])
	for i := range d.info.Operands {
		field, a := d.info.Operands[i].Field, &d.in.Args[i]
		if n := field - FieldSrc0; n < 3 {
			a.Mods |= modIf(s[slotNeg]>>n, Neg) | modIf(s[slotAbs]>>n, Abs) | modIf(s[slotOpSel]>>n, Hi)
		} else if field == FieldDst {
			a.Mods |= modIf(s[slotOpSel]>>3, Hi)
		}
	}
}

// srcByteBits turns a byte number into op_sel bits, or back. The one-source conversions keep them reversed.
func srcByteBits(info *Info, n uint32) uint32 {
	if info.Format == FormatVOP1 {
		return n>>1 | n&1<<1
	}
	return n
}

func (d *decoder) packedModifiers() {
	s := &d.slots
	d.in.Flags = AttrClamp * AttrFlags(s[slotClamp])
	opSelHi := s[slotOpSelHi] | s[slotOpSelHi2]<<2
	if d.info.Is(WMMA) {
		d.wmmaControls(opSelHi)
	}
	if !d.info.Is(Packed | Mix) {
		opSelHi = 0
	}
	negHi := NegHi
	if d.info.Is(Mix) {
		negHi = Abs
	}
	for n := range len(d.info.Operands) - 1 {
		d.in.Args[n+1].Mods |= modIf(s[slotNeg]>>n, Neg) | modIf(s[slotNegHi]>>n, negHi) |
			modIf(s[slotOpSel]>>n, Hi) | modIf(opSelHi>>n, OpSelHi)
	}
}

// mfma reads the controls and register files, which lie where other VOP3P words keep their modifiers.
func (d *decoder) mfma() {
	s, args := &d.slots, &d.in.Args
	m := MatrixControl{CBSZ: uint8(s[slotNegHi]), ABID: uint8(s[slotOpSel] | s[slotOpSelHi2]<<3), BLGP: uint8(s[slotNeg])}
	d.in.Ctrl = m.Pack()
	accumulates := s[slotClamp] != 0 || !d.t.Has(UnifiedVGPRFile)
	for i, acc := range [4]bool{accumulates, s[slotOpSelHi]&1 != 0, s[slotOpSelHi]&2 != 0, accumulates && !d.info.Is(Sparse)} {
		if acc && args[i].Reg.IsVGPR() {
			args[i].Reg = A(args[i].Reg.Index())
		}
	}
	if d.info.Operands[1].Size == 0 {
		args[1].Size, args[2].Size = f8f6f4Size(m.CBSZ), f8f6f4Size(m.BLGP)
	}
}

// f8f6f4Size returns the dwords of a matrix input in a format: fp8, bf8, fp6, bf6 or fp4.
func f8f6f4Size(format uint8) uint8 { return 8 - 2*(min(format, 4)/2) }
