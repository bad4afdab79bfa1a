package isa

func (p *printer) suffix() string {
	switch {
	case p.enc == Native && p.form.flags&suffixE32 != 0:
		return "_e32"
	case p.enc == E64 && p.form.flags&suffixE64 != 0:
		return "_e64"
	case p.enc == SDWA:
		return "_sdwa"
	case p.enc == DPP16 || p.enc == DPP8:
		if p.info.Format == FormatVOPC {
			return ""
		}
		return "_dpp"
	case p.enc >= E64DPP16:
		return "_e64_dpp"
	}
	return ""
}

func (p *printer) vector(b text) text {
	in := p.in
	b = b.str(p.t.Mnemonic(in.Op)).str(p.suffix())
	printed := 0
	for i := range p.info.Operands {
		if in.Args[i].Kind == None && p.info.Operands[i].May&Optional != 0 {
			continue
		}
		if b = b.comma(printed); p.info.Format == FormatVOP3P && !p.info.Is(Mix) {
			b = p.operand(b, i)
		} else {
			b = p.modifiedOperand(b, i)
		}
		printed++
	}
	switch {
	case p.enc == Native:
		return b
	case p.enc == SDWA:
		return p.sdwa(p.outputModifiers(b))
	case p.info.Is(MFMA):
		return p.mfma(b)
	case p.info.Format == FormatVOP3P:
		b = p.packedModifiers(b)
	case p.enc != DPP16 && p.enc != DPP8:
		b = p.vop3Modifiers(b)
	}
	switch p.enc {
	case DPP16, E64DPP16:
		return p.dpp16(b)
	case DPP8, E64DPP8:
		lanes, fetchInactive := in.Ctrl.DPP8()
		return b.list(" dpp8:[", lanes, 8, 3).flag(fetchInactive, " fi:1")
	}
	return b
}

func (p *printer) modifiedOperand(b text, i int) text {
	a := &p.in.Args[i]
	switch {
	case a.Mods&Abs != 0:
		return p.operand(b.flag(a.Mods&Neg != 0, "-").str("|"), i).str("|")
	case a.Mods&Neg != 0 && a.Kind == Register:
		return p.operand(b.str("-"), i)
	case a.Mods&Neg != 0:
		return p.operand(b.str("neg("), i).str(")")
	case a.Mods&Sext != 0:
		return p.operand(b.str("sext("), i).str(")")
	}
	return p.operand(b, i)
}

// list prints count numbers of width bits each, the lowest first.
func (b text) list(label string, bits uint32, count, width int) text {
	b = b.str(label)
	for i := range count {
		b = b.flag(i > 0, ",").dec(int(bits >> (i * width) & (1<<width - 1)))
	}
	return b.str("]")
}

func (b text) bitsUnless(usual uint32, label string, bits uint32, count int) text {
	if bits == usual {
		return b
	}
	return b.list(label, bits, count, 1)
}

// modBits collects one modifier from each of some operands.
func modBits(args []Operand, m SrcMods) (bits uint32) {
	for n := range args {
		bits |= modBit(&args[n], m) << n
	}
	return bits
}

func (p *printer) sources() []Operand { return p.in.Args[p.info.Defs:len(p.info.Operands)] }

func (p *printer) outputModifiers(b text) text {
	return b.flag(p.in.Flags&AttrClamp != 0, " clamp").str([4]string{"", " mul:2", " mul:4", " div:2"}[p.in.Omod&3])
}

func (p *printer) vop3Modifiers(b text) text {
	sel := int(p.in.Sel)
	switch {
	case p.info.Is(TruthTable) && sel > 10:
		b = b.str(" bitop3:").hex(uint64(sel))
	case p.info.Is(TruthTable):
		b = b.named(" bitop3:", sel)
	case p.in.Op.swapsLanes():
		return b.flag(sel&2 != 0, " bound_ctrl:1").flag(sel&1 != 0, " fi:1")
	case p.info.Is(SelectsScale):
		return b.named(" scale_sel:", sel)
	}
	b = p.opSel(b)
	if p.info.Is(SelectsSrcByte|SelectsDstByte) && p.t.Family >= GFX12 {
		b = b.named(" byte_sel:", sel)
	}
	return p.outputModifiers(b)
}

// opSel prints a bit for each source and then one for the destination, unless .h has said it all.
func (p *printer) opSel(b text) text {
	sources := p.sources()
	count := len(sources)
	bits, dst := modBits(sources, Hi), modBit(&p.in.Args[0], Hi)
	unsaid := false
	for i := range p.info.Operands {
		o, a := &p.info.Operands[i], &p.in.Args[i]
		unsaid = unsaid || a.Mods&Hi != 0 && !p.form.namesHalf(o, a)
		if o.Type == LaneMask && o.Field == FieldSrc2 {
			count--
		}
	}
	switch sel := uint32(p.in.Sel); {
	case p.t.Family >= GFX12:
	case p.info.Is(SelectsSrcByte):
		bits, unsaid = bits|sel, unsaid || sel != 0
	case p.info.Is(SelectsDstByte):
		bits, dst, count, unsaid = bits|sel&1<<2, sel>>1, 3, unsaid || sel != 0
	}
	switch {
	case !unsaid:
		return b
	case p.info.Is(TiedDst) && p.info.Format == FormatVOP2:
		bits, count = bits|dst<<2, 3
	case p.isPermlane16(), p.info.Format == FormatVOPC && (p.enc != E64 || p.info.Is(WritesExec)):
		return b.list(" op_sel:[", bits, 2, 1)
	}
	return b.list(" op_sel:[", bits|dst<<count, count+1, 1)
}

func (op Op) swapsLanes() bool { return op == VPermlane16SwapB32 || op == VPermlane32SwapB32 }

// isPermlane16 reports whether Hi on the first two sources means fetch-inactive and bound control.
func (p *printer) isPermlane16() bool {
	op := p.in.Op
	return op == VPermlane16B32 || op == VPermlanex16B32 || op == VPermlane16VarB32 || op == VPermlanex16VarB32
}

func (p *printer) packedModifiers(b text) text {
	n := min(len(p.sources()), 3) // the rest are scales
	sources := p.sources()[:n]
	b = b.bitsUnless(0, " op_sel:[", modBits(sources, Hi), n)
	if p.info.Is(Mix) {
		return p.outputModifiers(b.bitsUnless(0, " op_sel_hi:[", modBits(sources, OpSelHi), n))
	}
	if p.info.Is(Packed) {
		b = b.bitsUnless(1<<n-1, " op_sel_hi:[", modBits(sources, OpSelHi), n)
	}
	if p.info.Is(WMMA) {
		b = p.wmmaControls(b)
	}
	b = b.bitsUnless(0, " neg_lo:[", modBits(sources, Neg), n).bitsUnless(0, " neg_hi:[", modBits(sources, NegHi), n)
	return p.outputModifiers(b)
}

func (p *printer) mfma(b text) text {
	if p.info.Index(FieldScaleA) >= 0 {
		scales := p.in.Args[4:]
		b = b.bitsUnless(0, " op_sel:[", modBits(scales, Hi), 3).list(" op_sel_hi:[", modBits(scales, OpSelHi), 3, 1)
	}
	m := p.in.Ctrl.Matrix()
	b = b.named(" cbsz:", int(m.CBSZ)).named(" abid:", int(m.ABID))
	if p.info.Is(DoubleRate) && p.t.Has(CacheSCBits) { // from gfx942
		return b.bitsUnless(0, " neg:[", uint32(m.BLGP), 3)
	}
	return b.named(" blgp:", int(m.BLGP))
}

var (
	selectNames = [8]string{"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD", "?"}
	unusedNames = [4]string{"UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE", "?"}
)

func (p *printer) sdwa(b text) text {
	c := p.in.Ctrl.SDWA()
	if len(p.info.Operands) > 0 && sdwaHasDst(p.info) {
		b = b.str(" dst_sel:").str(selectNames[c.Dst&7]).str(" dst_unused:").str(unusedNames[c.Unused&3])
	}
	b = b.str(" src0_sel:").str(selectNames[c.Src0&7])
	if p.info.Format != FormatVOP1 {
		b = b.str(" src1_sel:").str(selectNames[c.Src1&7])
	}
	return b
}

func (p *printer) dpp16(b text) text {
	c := p.in.Ctrl.DPP()
	switch low := int(c.Ctrl & 15); {
	case c.Ctrl < DPPRowShl:
		b = b.list(" quad_perm:[", uint32(c.Ctrl), 4, 2)
	case c.Ctrl < DPPWaveShl:
		b = b.str([3]string{" row_shl:", " row_shr:", " row_ror:"}[c.Ctrl>>4&3]).dec(low)
	case c.Ctrl < DPPRowMirror:
		b = b.str([4]string{" wave_shl:1", " wave_rol:1", " wave_shr:1", " wave_ror:1"}[low/4])
	case c.Ctrl < DPPRowShare0:
		b = b.str([4]string{" row_mirror", " row_half_mirror", " row_bcast:15", " row_bcast:31"}[low&3])
	case c.Ctrl >= DPPRowXmask0:
		b = b.str(" row_xmask:").dec(low)
	case p.t.Has(DPPRowShare):
		b = b.str(" row_share:").dec(low)
	default:
		b = b.str(" row_newbcast:").dec(low)
	}
	b = b.str(" row_mask:").hex(uint64(c.RowMask)).str(" bank_mask:").hex(uint64(c.BankMask))
	return b.flag(c.BoundCtrl, " bound_ctrl:1").flag(c.FetchInactive, " fi:1")
}

func (p *printer) pairHalf(b text) text {
	name, count := p.t.Mnemonic(p.in.Op)[len("v_"):], len(p.info.Operands)
	switch {
	case p.in.Op == VBitop3B32:
		name, count = "bitop2_b32", 3
	case p.in.Op == VCndmaskB32 && p.enc == VOPD:
		count = 3
	}
	b = b.str("v_dual_").str(name)
	for i := range count {
		b = p.modifiedOperand(b.comma(i), i)
	}
	if p.in.Op == VBitop3B32 {
		b = p.vop3Modifiers(b)
	}
	return b
}
