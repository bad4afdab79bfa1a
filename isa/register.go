package isa

const noReg Reg = 0xffff

// selectRegisters numbers the scalar registers as this chip's instruction words do.
func (t *Target) selectRegisters() {
	for i := range t.regCodes {
		t.regCodes[i], t.codeRegs[i] = srcLiteral, noReg
	}
	place := func(r Reg, code, count int) {
		for i := range count {
			t.regCodes[int(r)+i], t.codeRegs[code+i] = uint8(code+i), r+Reg(i)
		}
	}
	keep := func(r Reg, count int) { place(r, int(r), count) }
	keep(VCC, 2)
	keep(Exec, 2)
	keep(SCC, 1)
	switch t.Family {
	case GFX6:
		keep(S0, 104)
	case GFX7:
		keep(S0, 104)
		place(FlatScratch, 104, 2)
	case GFX8, GFX9:
		keep(S0, 102)
		place(FlatScratch, 102, 2)
		if t.Has(XnackSupport) {
			place(XnackMask, 104, 2)
		}
	default:
		keep(S0, 106)
	}
	if t.Family < GFX9 {
		place(TTMP0, 112, 12)
	} else {
		keep(TTMP0, 16)
		keep(SrcSharedBase, 4)
	}
	if t.Family >= GFX11 {
		place(M0, 125, 1)
		place(Null, 124, 1)
	} else {
		keep(M0, 1+int(bit(t.Has(NullReg))))
		keep(VCCZ, 2)
	}
	if t.Has(GloballyAddressableScratch) {
		keep(SrcFlatScratchBaseLo, 2)
	}
}

// HasReg reports whether the target has a register.
func (t *Target) HasReg(r Reg) bool {
	switch {
	case r.IsScalar():
		return t.regCodes[r] != srcLiteral
	case r.IsVGPR():
		return r.Index() < t.VGPRs
	}
	return r.Index() < t.AGPRs
}

// Alignment returns the number that the index of a tuple of size dwords, in the file of r, must be a multiple of.
func (t *Target) Alignment(r Reg, size int) int {
	switch {
	case size < 2 || r.IsVector() && !t.Has(AlignedVGPRs):
		return 1
	case size == 2 || r.IsVector():
		return 2
	}
	return 4
}

// checkTuple checks that all registers of a tuple exist, in one file, and that it is aligned.
func (t *Target) checkTuple(r Reg, size int) fault {
	last := r + Reg(size) - 1
	switch {
	case !t.HasReg(r):
		return errRegister
	case size == 1 || r == Null || r.isReadOnly() && size == 2:
		return 0
	case !t.HasReg(last) || r.IsVGPR() != last.IsVGPR() || r.IsSGPR() != last.IsSGPR():
		return errRegister
	case r.IsScalar() && !r.IsSGPR() && (r < TTMP0 || last >= M0 || size == 3) && (size != 2 || r == M0):
		return errRegister
	case r.Index()&(t.Alignment(r, size)-1) != 0:
		return errAlignment
	}
	return 0
}

func (r Reg) isReadOnly() bool { return r >= SrcFlatScratchBaseLo && r < V0 }

// msbShift returns where s_set_vgpr_msb keeps the high bits for an operand.
func msbShift(info *Info, f Field) uint {
	switch {
	case f == FieldDst || f == FieldData && info.Format == FormatMUBUF:
		return 6
	case f == FieldSrc1 && info.Index(FieldLiteral) == 2: // the addend of fmamk
		return 4
	case f == FieldSrc1 || f == FieldData:
		return 2
	case f == FieldSrc2 || f == FieldData1:
		return 4
	}
	return 0
}

// MSBs returns the state of s_set_vgpr_msb that an instruction needs, and a mask of the bits that matter to it.
func (in *Inst) MSBs() (bits, mask uint8) {
	const addend = 4
	info := in.Op.Info()
	for i := range info.Operands {
		if a, f := &in.Args[i], info.Operands[i].Field; a.Kind == Register && a.Reg.IsVGPR() && !f.isScale() {
			bits, mask = bits|uint8(a.Reg.Index()>>8)<<msbShift(info, f), mask|3<<msbShift(info, f)
		}
	}
	if info.Is(VALU) && info.Is(TiedDst) && mask>>addend&3 == 0 { // it reads its destination as a third source
		bits, mask = bits|bits>>6<<addend, mask|3<<addend
	}
	return bits, mask
}

// ApplyMSBs completes the VGPR numbers of a decoded instruction with the state that s_set_vgpr_msb left.
func (in *Inst) ApplyMSBs(bits uint8) {
	info := in.Op.Info()
	for i := range info.Operands {
		if a := &in.Args[i]; a.Kind == Register && a.Reg.IsVGPR() && !info.Operands[i].Field.isScale() {
			a.Reg = V(a.Reg.Index()&0xff | int(bits>>msbShift(info, info.Operands[i].Field)&3)<<8)
		}
	}
}
