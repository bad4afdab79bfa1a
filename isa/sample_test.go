package isa

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func newTarget(t testing.TB, chip, attrs string) *Target {
	t.Helper()
	c, ok := LookupChip(chip)
	if !ok {
		t.Fatalf("no chip %s", chip)
	}
	target, err := NewTarget(c, attrs)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

// plain returns the simplest instance of an operation, which must be legal if the target has the encoding.
func plain(t *Target, op Op, enc Encoding) Inst {
	in, info := Inst{Op: op, Enc: enc}, op.Info()
	if info.Is(Image) {
		return plainImage(t, op)
	}
	for i, o := range info.Operands {
		a, size := &in.Args[i], t.sizeIn(&in, i, t.OperandSize(op, i))
		if size == 0 {
			size = 2 + 6*int(bit(info.Is(MFMA))) + 14*int(bit(info.Is(WMMA)))
		}
		switch {
		case o.May&Optional != 0 && o.Type == LaneMask && t.Has(NoSDstCmpx):
		case o.May&Optional != 0 && (o.Field == FieldSAddr || o.Field == FieldSOffset || o.Field == FieldAddr && info.Is(Buffer)):
		case o.May&Optional != 0 && info.Is(Atomic) && i == 0 && t.flags(op)&mayReturn == 0:
		case o.Type == LaneMask:
			*a = R(VCC, size)
		case o.Field == FieldLiteral:
			*a = Imm(expandLiteral(0x1234, o.Type))
		case o.May&MayField != 0 || o.May == MaySGPR|MayInline && !t.Has(RestrictedSOffset):
			*a = Imm(1)
		case o.Field == FieldSrc0 && takesOnlyM0(op):
			*a = R(M0, 1)
		case waitsOnRegister(op):
			*a = R(Null, 1)
		case o.May&MayAGPR != 0 && (o.May&MayVGPR == 0 || info.Is(MFMA) && i%3 == 0):
			*a = R(A(32*i), size)
		case o.May&MayVGPR != 0 && info.Is(Buffer) && o.Field != FieldAddr:
			*a = R(V(8), size)
		case o.May&MayVGPR != 0:
			*a = R(V(32*i+2), size)
		default:
			*a = R(S(16*i+4), size)
		}
		if info.Is(Packed) && i > 0 {
			a.Mods = OpSelHi
		}
	}
	if t.takesReuse(info) {
		in.Ctrl = MatrixControl{ReuseA: true}.Pack()
	}
	switch enc {
	case SDWA:
		in.Ctrl = SDWAControl{Dword, Word1, Dword, UnusedPad}.Pack()
	case DPP16, E64DPP16:
		in.Ctrl = DPPControl{Ctrl: DPPRowShl + 1, RowMask: 15, BankMask: 15}.Pack()
		if !t.hasDPPControl(op, DPPRowShl+1) {
			in.Ctrl = DPPControl{Ctrl: DPPRowShare0 + 1, RowMask: 15, BankMask: 15}.Pack()
		}
	case VOPD3:
		if op == VBitop3B32 {
			in.Args[3] = Imm(0)
		}
	}
	return in
}

func plainImage(t *Target, op Op) Inst {
	in := Inst{Op: op}
	switch {
	case op == ImageAtomicCmpswap:
		in.Ctrl = 3
	case op == ImageMsaaLoad:
		in.Ctrl = 1 | t.DimControl(Dim2DMSAA)
	case !op.Is(RayTracing):
		in.Ctrl = 1
	}
	fitTexture(t, &in, false)
	return in
}

// fitTexture gives an image or buffer instruction the operands that its controls ask for.
func fitTexture(t *Target, in *Inst, scattered bool) {
	info := in.Op.Info()
	for i, o := range info.Operands {
		switch part, isAddress := o.Field.addressPart(); {
		case o.Field == FieldDst || o.Field == FieldData:
			in.Args[i] = R(V(8), t.sizeIn(in, i, int(o.Size)))
		case !info.Is(Image):
		case isAddress:
			in.Args[i] = Operand{}
			if size := t.imageAddress(in.Op, in.Ctrl, scattered)[part]; size != 0 {
				in.Args[i] = R(V(32+20*part), int(size))
			}
		case o.Field == FieldSAddr || info.Is(Sampler):
			in.Args[i] = R(S(8*i), int(o.Size))
		}
	}
}

type sampler struct {
	*rand.Rand
	t *Target
}

func pick[T any](s sampler, choices ...T) T { return choices[s.IntN(len(choices))] }

// vary makes random changes to an instruction, keeping those that leave it legal.
func (s sampler) vary(in Inst, changes int) Inst {
	for range changes {
		changed := in
		if s.change(&changed); s.t.Check(&changed) == nil {
			in = changed
		}
	}
	return in
}

func (s sampler) change(in *Inst) {
	info := in.Op.Info()
	if len(info.Operands) == 0 || s.IntN(3) == 0 {
		s.changeAttrs(in)
		return
	}
	i := s.IntN(len(info.Operands))
	a, o := &in.Args[i], info.Operands[i]
	size := s.t.OperandSize(in.Op, i)
	if size == 0 {
		size = max(int(a.Size), 1)
	}
	mods := a.Mods & OpSelHi
	switch s.IntN(8) {
	case 0:
		*a = R(pick(s, V0, V0, A0)+Reg(s.IntN(256)), size).With(mods)
	case 1:
		*a = R(S(s.IntN(106)&^pick(s, 0, 3)), size).With(mods)
	case 2:
		*a = R(pick(s, VCC, VCCHi, M0, Exec, ExecHi, Null, FlatScratch, TTMP(4), SrcSharedBase, SrcPrivateLimit, SCC), size).With(mods)
		if a.Reg == Null && info.Is(SMEM) && o.Field == FieldSOffset {
			*a = Operand{} // as it is decoded
		}
	case 3, 4:
		*a = Imm(s.constant(in.Op, o)).With(mods)
	case 5:
		if o.May&Optional != 0 {
			*a = Operand{}
			return
		}
		fallthrough
	default:
		a.Mods ^= pick(s, Neg, Abs, Sext, Hi, Hi, OpSelHi, NegHi)
	}
}

func (s sampler) constant(op Op, o OperandInfo) uint64 {
	typ := s.t.constantType(o.Type)
	switch {
	case op == SWaitcnt:
		return uint64(s.t.PackWaitcnt(Waitcnt{s.IntN(70), s.IntN(12), s.IntN(20)}))
	case op == SDelayAlu:
		return uint64(Delay{DelayID(s.IntN(12)), DelayID(s.IntN(12)), uint8(s.IntN(6))}.Pack())
	case op == SGetregB32 || o.May&MayField != 0 && (op == SSetregB32 || op == SSetregImm32B32):
		return uint64(Hwreg{uint8(s.named(hwregNames[:])), uint8(s.IntN(2) * 5), pick[uint8](s, 32, 4)}.Pack())
	case slices.Contains([]Op{SSendmsg, SSendmsghalt, SSendmsgRtnB32, SSendmsgRtnB64}, op):
		return uint64(s.named(messageNames[:]))
	case op == SSetGprIdxMode || op == SSetGprIdxOn && o.May&MayField != 0:
		return s.Uint64N(16)
	case o.May&MayField != 0:
		return s.Uint64N(pick[uint64](s, 64, 0x8000))
	case op == SSetregImm32B32:
		return s.Uint64N(100)
	case s.IntN(2) == 0:
		value, _ := s.t.inlineValue(pick(s, srcZero+s.Uint32N(81), srcHalf+s.Uint32N(9)), typ)
		return value
	case typ.Is64() && s.IntN(2) == 0:
		return s.Uint64()
	}
	return expandLiteral(s.Uint32(), typ)
}

func (s sampler) named(names []symbolicName) uint16 {
	for {
		if id := pick(s, names...).id; s.t.nameOf(names, id) != "" {
			return id
		}
	}
}

func (s sampler) changeAttrs(in *Inst) {
	info := in.Op.Info()
	switch {
	case s.t.textureControls(in.Op) != 0 && s.IntN(2) == 0:
		in.Ctrl = Control(s.Uint32()) & s.t.textureControls(in.Op)
		fitTexture(s.t, in, s.IntN(2) == 0)
	case !info.Is(VALU):
		s.changeMemoryAttrs(in)
	case s.IntN(2) == 0:
		pick(s,
			func() { in.Flags ^= AttrClamp },
			func() { in.Omod = OutputMod(s.IntN(4)) },
			func() { in.Sel = uint8(s.IntN(pick(s, 4, 4, 16, 256))) })()
	case in.Enc == SDWA:
		c := SDWAControl{Dword, Select(s.IntN(7)), Dword, UnusedPad}
		if sdwaHasDst(info) {
			c.Dst, c.Unused = Select(s.IntN(7)), Unused(s.IntN(3))
		}
		if info.Format != FormatVOP1 {
			c.Src1 = Select(s.IntN(7))
		}
		in.Ctrl = c.Pack()
	case in.Enc == DPP16 || in.Enc == E64DPP16:
		ctrl := uint16(pick(s, s.IntN(0x100), 0x100+s.IntN(0x70)))
		in.Ctrl = DPPControl{ctrl, uint8(s.IntN(16)), uint8(s.IntN(16)), s.IntN(2) == 0, s.IntN(2) == 0}.Pack()
	case in.Enc == DPP8 || in.Enc == E64DPP8:
		in.Ctrl = DPP8Control(s.Uint32(), s.IntN(2) == 0)
	case info.Is(WMMA):
		m := in.Ctrl.Matrix()
		*pick(s, &m.ABID, &m.CBSZ, &m.BLGP, &m.ScaleA, &m.ScaleB) = uint8(s.IntN(5))
		if s.t.takesReuse(info) {
			m.ReuseA, m.ReuseB = s.IntN(2) == 0, s.IntN(2) == 0
		}
		if in.Ctrl = m.Pack(); info.hasFormats() {
			in.Args[1].Size, in.Args[2].Size = 2*f8f6f4Size(m.CBSZ), 2*f8f6f4Size(m.BLGP)
		}
	case info.Is(MFMA):
		m := MatrixControl{CBSZ: uint8(s.IntN(5)), ABID: uint8(s.IntN(2) * s.IntN(16)), BLGP: uint8(s.IntN(2) * s.IntN(8))}
		if in.Ctrl = m.Pack(); info.Operands[1].Size == 0 {
			in.Args[1].Size, in.Args[2].Size = f8f6f4Size(m.CBSZ), f8f6f4Size(m.BLGP)
		}
		if s.IntN(2) == 0 {
			in.Args[0].Reg = V(128)
			in.Args[3] = in.Args[0]
		}
	}
}

func (s sampler) changeMemoryAttrs(in *Inst) {
	info := in.Op.Info()
	addr, saddr := info.Index(FieldAddr), info.Index(FieldSAddr)
	switch choice := s.IntN(4); {
	case choice == 0 && info.Is(TwoAddr):
		in.Offset, in.Offset1 = s.Int32N(256)*in.Op.offsetUnit(), s.Int32N(256)*in.Op.offsetUnit()
	case choice == 0 && in.Op == DsSwizzleB32:
		in.Offset = pick[int32](s, 31, 0x80e4, 0x41f, 0xc1f, 0x3e, 0x907, 0xc420, 0xe001)
	case choice == 0:
		in.Offset = s.Int32N(1<<s.IntN(25)) * pick[int32](s, 1, 4, -1)
	case choice == 1:
		in.Cache = CachePolicy(s.IntN(64)) & s.t.CacheBits(in.Op)
	case choice == 2:
		if in.Flags ^= pick(s, AttrGDS, AttrScaleOffset, AttrLDS); in.Flags&AttrLDS != 0 {
			in.Args[0] = Operand{}
		}
	case addr >= 0 && info.Is(Buffer):
		in.Flags = pick(s, AttrOffen, AttrIdxen, AttrOffen|AttrIdxen, AttrAddr64)
		in.Args[addr] = R(V(6), bufferAddressSize(in.Flags))
	case addr >= 0 && saddr >= 0:
		in.Args[addr] = pick(s, Operand{}, R(V(7), 1), R(V(7), 1))
		in.Args[saddr] = R(S(8), s.t.OperandSize(in.Op, saddr))
	}
}
