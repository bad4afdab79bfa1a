package isa

func (d *decoder) memory() {
	s, in := &d.slots, d.in
	in.Cache = CachePolicy(s[slotGLC] | s[slotSLC]<<1 | s[slotDLC]<<2 | s[slotSC1]<<4 | s[slotTH] | s[slotScope]<<3 | s[slotNV]<<5)
	in.Flags = AttrOffen*AttrFlags(s[slotOffen]) | AttrIdxen*AttrFlags(s[slotIdxen]) | AttrAddr64*AttrFlags(s[slotAddr64]) |
		AttrLDS*AttrFlags(s[slotLDS]) | AttrGDS*AttrFlags(s[slotGDS]) | AttrScaleOffset*AttrFlags(s[slotScaleOffset])
	in.Offset = int32(s[slotOffset])
	if d.info.Is(WaveSync) {
		in.Flags &^= AttrGDS
	}
	if len(d.info.Operands) == 0 {
		return
	}
	switch d.info.Format {
	case FormatTensor:
		d.tensor()
		return
	case FormatSMEM:
		d.smem()
		return
	case FormatDS:
		if d.info.Is(TwoAddr) {
			unit := in.Op.offsetUnit()
			in.Offset, in.Offset1 = in.Offset&0xff*unit, in.Offset>>8*unit
		}
	case FormatFLAT:
		if d.signExtendOffset(); s[slotHasAddr] != 0 && !d.t.Has(ScratchSVS) {
			in.Flags |= AttrLDS
		}
	case FormatMUBUF, FormatMTBUF:
		if s[slotDst] = s[slotData]; d.t.Has(UnifiedVGPRFile) {
			s[slotAcc], s[slotTFE] = s[slotTFE], 0
		}
		if in.Ctrl = TFE * Control(s[slotTFE]); d.info.Format == FormatMTBUF {
			in.Ctrl |= FormatControl(uint8(s[slotDataFormat]))
		}
		if in.Ctrl&^d.t.textureControls(in.Op) != 0 {
			d.fail(errReserved)
		}
	case FormatMIMG:
		d.image()
		return
	}
	d.vectorMemoryOperands()
}

func (d *decoder) signExtendOffset() {
	spare := 32 - d.layout.width(slotOffset)
	d.in.Offset = d.in.Offset << spare >> spare
}

func (d *decoder) smem() {
	s, in := &d.slots, d.in
	if d.info.Is(Prefetch) {
		d.scalarPrefetch()
		return
	}
	in.Args[0] = d.source(0, s[slotDst])
	if len(d.info.Operands) == 1 {
		return
	}
	in.Args[1] = d.source(1, s[slotSAddr]<<1)
	switch {
	case d.t.Has(NullReg):
		if d.t.codeRegs[s[slotSOffset]] != Null {
			in.Args[2] = d.scalarRegister(s[slotSOffset], 1)
		}
	case s[slotHasSOffset] != 0:
		in.Args[2] = d.scalarRegister(s[slotSOffset], 1)
	case s[slotHasOffset] != 0:
	case s[slotOffset] == srcLiteral && d.t.Has(SMEMLiteralOffset):
		in.Offset = int32(d.word())
	default:
		in.Args[2], in.Offset = d.scalarRegister(s[slotOffset], 1), 0
	}
	if d.t.Has(SMEMDwordOffsets) {
		in.Offset *= 4
	} else if d.t.Offsets.SMEM.Min < 0 {
		d.signExtendOffset()
	}
}

func (d *decoder) vectorMemoryOperands() {
	s, in := &d.slots, d.in
	file := V0
	if s[slotAcc] != 0 {
		if file = A0; !d.t.Has(UnifiedVGPRFile) {
			d.fail(errReserved)
		}
	}
	hasDst := in.Flags&AttrLDS == 0
	if d.info.Is(Atomic) && d.info.Is(VMEM) {
		hasDst = in.Cache&GLC != 0
		in.Cache &^= GLC
	}
	for i := range d.info.Operands {
		o, a := &d.info.Operands[i], &in.Args[i]
		code := s[o.Field]
		switch {
		case d.info.Is(Image) && o.Field != FieldDst && o.Field != FieldData:
		case o.Field == FieldAddr:
			if size := d.addressSize(); size > 0 {
				*a = R(V(int(code)), size)
			}
		case o.Field == FieldSOffset:
			*a = d.source(i, code)
		case o.Field == FieldSAddr && d.info.Is(Buffer):
			*a = d.source(i, code<<2)
		case o.Field == FieldSAddr:
			if d.hasSAddr() {
				*a = d.source(i, code)
			}
		case o.Field != FieldDst || hasDst:
			*a = R(file+Reg(code), d.t.sizeIn(in, i, d.t.OperandSize(in.Op, i)))
		}
	}
}

func (d *decoder) hasSAddr() bool {
	code := d.slots[slotSAddr]
	return (!d.info.Is(Flat) || d.t.Has(FlatSAddr)) && code != saddrOff && d.t.codeRegs[code] != Null
}

func (d *decoder) addressSize() int {
	switch {
	case d.info.Is(Buffer):
		return bufferAddressSize(d.in.Flags)
	case d.info.Is(LDS):
		return 1
	case !d.info.Is(Scratch):
		return 2 - int(bit(d.hasSAddr()))
	case d.t.Has(ScratchSVS):
		return int(d.slots[slotHasAddr])
	case d.t.Has(NullReg):
		return int(bit(d.t.codeRegs[d.slots[slotSAddr]] == Null))
	}
	return int(bit(!d.hasSAddr()))
}

func bufferAddressSize(f AttrFlags) int {
	return int(bit(f&AttrOffen != 0) + bit(f&AttrIdxen != 0) + 2*bit(f&AttrAddr64 != 0))
}
