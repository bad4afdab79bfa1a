package isel

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// assignAccumulators puts the results of MFMA, and the phis that carry them, in accumulator registers: always where
// MFMA can write no others, and otherwise when they would crowd the VGPRs and the budget has room for both kinds.
func (s *selector) assignAccumulators() {
	const crowded = 128
	f := s.f
	s.inAGPR = table.Sized(s.inAGPR, f.NumValues())
	if !s.t.Has(isa.AGPRs) {
		return
	}
	most := 0
	for again := true; again; {
		again = false
		for _, b := range f.Layout {
			carried := 0
			for _, v := range f.Insts(b) {
				phi := f.Op(v) == ir.Phi && f.Type(v).IsVector() && slices.ContainsFunc(f.Args(v), s.fromAccumulators)
				if phi {
					carried += s.size(f.Type(v))
				}
				if (phi || f.Op(v).IsMatrix()) && !s.inAGPR[v] {
					s.inAGPR[v], again = true, true
				}
			}
			most = max(most, carried)
		}
	}
	if s.t.Has(isa.UnifiedVGPRFile) && (most <= crowded || s.m.MaxVGPRs <= 2*crowded) {
		clear(s.inAGPR)
	}
}

func (s *selector) fromAccumulators(v value) bool {
	source, _ := s.alias(v)
	return s.inAGPR[v] || s.inAGPR[source]
}

func (r *ruleSet) matrices() {
	for _, row := range matrixProducts {
		r.vector(anyType, op(row.o), by(row.instruction, func(s *selector, v value, dst operand) {
			var in *mir.Inst
			if row.instruction.Is(isa.MFMA) {
				in = s.mfma(row.instruction, s.f.Args(v), dst)
			} else {
				in = s.wmma(row.instruction, s.f.Args(v), dst)
			}
			for i, o := range in.Args[:4] {
				if want := s.t.OperandSize(in.Op, i); want != 0 && want != int(o.Size) {
					s.unsupported(v) // such as the operands for another wave size
				}
			}
			if dst.Size > 4 || in.Has(isa.WMMA) {
				in.Flags |= mir.EarlyClobber
			}
		}))
	}
}

// mfma takes A, B and C, and then cbsz, abid and blgp; or the formats of A and B, and a byte and a scale for each.
func (s *selector) mfma(instruction isa.Op, args []value, dst operand) *mir.Inst {
	operands := []operand{dst, s.use(args[0]), s.use(args[1]), s.use(args[2])}
	control := isa.MatrixControl{CBSZ: uint8(s.constant(args[3])), ABID: uint8(s.constant(args[4])), BLGP: uint8(s.constant(args[5]))}
	if scales := args[5:]; len(scales) == 4 {
		control.ABID, control.BLGP = 0, control.ABID
		for i, format := range [...]uint8{control.CBSZ, control.BLGP} {
			dwords := [...]uint8{8, 8, 6, 6, 4}[min(format, 4)]
			operands[1+i].Size = min(operands[1+i].Size, dwords)
			which := s.constant(scales[2*i])
			scale := s.use(scales[2*i+1])
			if s.isZero(scales[1]) && s.isZero(scales[3]) {
				scale = mir.Imm(0x7f7f7f7f) // two constant zeros ask for no scaling, so for factors of one
			}
			operands = append(operands, scale.With(isa.Hi*isa.SrcMods(which&1)|isa.OpSelHi*isa.SrcMods(which>>1&1)))
		}
	}
	in := s.m.New(instruction, operands...)
	in.Ctrl, s.out = control.Pack(), append(s.out, in)
	return in
}

func (s *selector) isZero(v value) bool { return s.f.Op(v) == ir.ConstInt && s.constant(v) == 0 }

// wmma takes A, B and C, each perhaps after a constant that negates it or makes it signed, and then its switches.
func (s *selector) wmma(instruction isa.Op, args []value, dst operand) *mir.Inst {
	operands, mods := []operand{dst}, isa.SrcMods(0)
	for ; len(operands) < 4; args = args[1:] {
		if s.f.Type(args[0]) == ir.I1 || s.f.Type(args[0]) == ir.I16 {
			mods = isa.Neg*isa.SrcMods(s.constant(args[0])&1) | isa.NegHi*isa.SrcMods(s.constant(args[0])>>1&1)
		} else {
			if t := s.f.Type(args[0]).Elem(); len(operands) < 3 && (t == f16 || t == bf16) && mods&isa.Neg != 0 {
				mods |= isa.NegHi // each half of A and B has its own sign
			}
			operands, mods = append(operands, s.use(args[0]).With(mods)), 0
		}
	}
	o := s.f.Op(s.current)
	tied := o == ir.AMDWMMAF1616x16x16F16Tied || o == ir.AMDWMMABF1616x16x16BF16Tied
	if tied && !s.t.Has(isa.WMMAReplicatedInputs) {
		s.unsupported(s.current) // results are packed, so there are no other halves to keep
	}
	if tied && operands[3].IsImm() {
		kept := s.vgpr(int(dst.Size)) // the halves that are not written come from here
		s.emit(mir.Copy, kept, operands[3])
		operands[3] = kept
	}
	in := s.m.New(instruction, operands...)
	if len(args) >= 2 {
		in.Ctrl, args = isa.MatrixControl{ReuseA: s.constant(args[0]) != 0, ReuseB: s.constant(args[1]) != 0}.Pack(), args[2:]
	}
	if len(args) == 1 && s.constant(args[0]) != 0 {
		if s.f.Type(s.current).Elem() == i32 {
			in.Attrs.Flags |= isa.AttrClamp
		} else {
			in.Args[3].Mods |= isa.Hi
		}
	}
	s.out = append(s.out, in)
	return in
}

func (r *ruleSet) dotProducts() {
	for _, row := range [...]struct {
		o           ir.Op
		instruction isa.Op
		signed      bool // it must be told that its operands are
	}{
		{ir.AMDFDot2, isa.VDot2F32F16, false}, {ir.AMDFDot2F32BF16, isa.VDot2F32Bf16, false},
		{ir.AMDSDot2, isa.VDot2I32I16, false}, {ir.AMDUDot2, isa.VDot2U32U16, false},
		{ir.AMDUDot4, isa.VDot4U32U8, false}, {ir.AMDUDot8, isa.VDot8U32U4, false},
		{ir.AMDSDot4, isa.VDot4I32Iu8, true}, {ir.AMDSDot8, isa.VDot8I32Iu4, true},
		{ir.AMDSDot4, isa.VDot4I32I8, false}, {ir.AMDSDot8, isa.VDot8I32I4, false},
	} {
		product := inst(row.instruction, x, y, z)
		if row.signed {
			product = inst(row.instruction, modified(x, isa.Neg), modified(y, isa.Neg), z)
		}
		r.vector(anyType, op(row.o, x, y, z, imm(0)), product)
		r.vector(anyType, op(row.o, x, y, z, imm(1)), product.clamped())
	}
	for o, instruction := range map[ir.Op]isa.Op{ir.AMDSUDot4: isa.VDot4I32Iu8, ir.AMDSUDot8: isa.VDot8I32Iu4} {
		r.vector(i32, op(o), by(instruction, func(s *selector, v value, dst operand) {
			signed := func(i int) operand { return s.arg(v, i+1).With(isa.Neg * isa.SrcMods(s.constant(s.f.Arg(v, i)))) }
			s.emit(instruction, dst, signed(0), signed(2), s.arg(v, 4)).Attrs.Flags = isa.AttrClamp * isa.AttrFlags(s.constant(s.f.Arg(v, 5)))
		}))
	}
	r.direct(ir.AMDFDot2F16F16, anyType, 0, isa.VDot2F16F16)
	r.direct(ir.AMDFDot2BF16BF16, anyType, 0, isa.VDot2Bf16Bf16)
	for i, instruction := range [...]isa.Op{isa.VDot4F32Fp8Fp8, isa.VDot4F32Fp8Bf8, isa.VDot4F32Bf8Fp8, isa.VDot4F32Bf8Bf8} {
		r.direct(ir.AMDDot4F32FP8FP8+ir.Op(i), anyType, 0, instruction)
	}
}

var matrixProducts = [...]struct {
	o           ir.Op
	instruction isa.Op
}{
	{ir.AMDMFMAF3216x16x16bf161k, isa.VMfmaF3216x16x16bf161k},
	{ir.AMDMFMAF3216x16x16f16, isa.VMfmaF3216x16x16f16},
	{ir.AMDMFMAF3216x16x1f32, isa.VMfmaF3216x16x1f32},
	{ir.AMDMFMAF3216x16x2bf16, isa.VMfmaF3216x16x2bf16},
	{ir.AMDMFMAF3216x16x32BF16, isa.VMfmaF3216x16x32Bf16},
	{ir.AMDMFMAF3216x16x32BF8BF8, isa.VMfmaF3216x16x32Bf8Bf8},
	{ir.AMDMFMAF3216x16x32BF8FP8, isa.VMfmaF3216x16x32Bf8Fp8},
	{ir.AMDMFMAF3216x16x32F16, isa.VMfmaF3216x16x32F16},
	{ir.AMDMFMAF3216x16x32FP8BF8, isa.VMfmaF3216x16x32Fp8Bf8},
	{ir.AMDMFMAF3216x16x32FP8FP8, isa.VMfmaF3216x16x32Fp8Fp8},
	{ir.AMDMFMAF3216x16x4bf161k, isa.VMfmaF3216x16x4bf161k},
	{ir.AMDMFMAF3216x16x4f16, isa.VMfmaF3216x16x4f16},
	{ir.AMDMFMAF3216x16x4f32, isa.VMfmaF3216x16x4f32},
	{ir.AMDMFMAF3216x16x8XF32, isa.VMfmaF3216x16x8Xf32},
	{ir.AMDMFMAF3216x16x8bf16, isa.VMfmaF3216x16x8bf16},
	{ir.AMDMFMAF3232x32x16BF16, isa.VMfmaF3232x32x16Bf16},
	{ir.AMDMFMAF3232x32x16BF8BF8, isa.VMfmaF3232x32x16Bf8Bf8},
	{ir.AMDMFMAF3232x32x16BF8FP8, isa.VMfmaF3232x32x16Bf8Fp8},
	{ir.AMDMFMAF3232x32x16F16, isa.VMfmaF3232x32x16F16},
	{ir.AMDMFMAF3232x32x16FP8BF8, isa.VMfmaF3232x32x16Fp8Bf8},
	{ir.AMDMFMAF3232x32x16FP8FP8, isa.VMfmaF3232x32x16Fp8Fp8},
	{ir.AMDMFMAF3232x32x1f32, isa.VMfmaF3232x32x1f32},
	{ir.AMDMFMAF3232x32x2bf16, isa.VMfmaF3232x32x2bf16},
	{ir.AMDMFMAF3232x32x2f32, isa.VMfmaF3232x32x2f32},
	{ir.AMDMFMAF3232x32x4XF32, isa.VMfmaF3232x32x4Xf32},
	{ir.AMDMFMAF3232x32x4bf16, isa.VMfmaF3232x32x4bf16},
	{ir.AMDMFMAF3232x32x4bf161k, isa.VMfmaF3232x32x4bf161k},
	{ir.AMDMFMAF3232x32x4f16, isa.VMfmaF3232x32x4f16},
	{ir.AMDMFMAF3232x32x8bf161k, isa.VMfmaF3232x32x8bf161k},
	{ir.AMDMFMAF3232x32x8f16, isa.VMfmaF3232x32x8f16},
	{ir.AMDMFMAF324x4x1f32, isa.VMfmaF324x4x1f32},
	{ir.AMDMFMAF324x4x2bf16, isa.VMfmaF324x4x2bf16},
	{ir.AMDMFMAF324x4x4bf161k, isa.VMfmaF324x4x4bf161k},
	{ir.AMDMFMAF324x4x4f16, isa.VMfmaF324x4x4f16},
	{ir.AMDMFMAF6416x16x4f64, isa.VMfmaF6416x16x4f64},
	{ir.AMDMFMAF644x4x4f64, isa.VMfmaF644x4x4f64},
	{ir.AMDMFMAI3216x16x16i8, isa.VMfmaI3216x16x16i8},
	{ir.AMDMFMAI3216x16x32I8, isa.VMfmaI3216x16x32I8},
	{ir.AMDMFMAI3216x16x4i8, isa.VMfmaI3216x16x4i8},
	{ir.AMDMFMAI3216x16x64I8, isa.VMfmaI3216x16x64I8},
	{ir.AMDMFMAI3232x32x16I8, isa.VMfmaI3232x32x16I8},
	{ir.AMDMFMAI3232x32x32I8, isa.VMfmaI3232x32x32I8},
	{ir.AMDMFMAI3232x32x4i8, isa.VMfmaI3232x32x4i8},
	{ir.AMDMFMAI3232x32x8i8, isa.VMfmaI3232x32x8i8},
	{ir.AMDMFMAI324x4x4i8, isa.VMfmaI324x4x4i8},
	{ir.AMDMFMAScaleF3216x16x128F8f6f4, isa.VMfmaScaleF3216x16x128F8f6f4},
	{ir.AMDMFMAScaleF3232x32x64F8f6f4, isa.VMfmaScaleF3232x32x64F8f6f4},
	{ir.AMDWMMABF1616x16x16BF16, isa.VWmmaBf1616x16x16Bf16},
	{ir.AMDWMMABF1616x16x16BF16Tied, isa.VWmmaBf1616x16x16Bf16},
	{ir.AMDWMMABF1616x16x32BF16, isa.VWmmaBf1616x16x32Bf16},
	{ir.AMDWMMABf16f3216x16x32BF16, isa.VWmmaBf16f3216x16x32Bf16},
	{ir.AMDWMMAF1616x16x128BF8BF8, isa.VWmmaF1616x16x128Bf8Bf8},
	{ir.AMDWMMAF1616x16x128BF8FP8, isa.VWmmaF1616x16x128Bf8Fp8},
	{ir.AMDWMMAF1616x16x128FP8BF8, isa.VWmmaF1616x16x128Fp8Bf8},
	{ir.AMDWMMAF1616x16x128FP8FP8, isa.VWmmaF1616x16x128Fp8Fp8},
	{ir.AMDWMMAF1616x16x16F16, isa.VWmmaF1616x16x16F16},
	{ir.AMDWMMAF1616x16x16F16Tied, isa.VWmmaF1616x16x16F16},
	{ir.AMDWMMAF1616x16x32F16, isa.VWmmaF1616x16x32F16},
	{ir.AMDWMMAF1616x16x64BF8BF8, isa.VWmmaF1616x16x64Bf8Bf8},
	{ir.AMDWMMAF1616x16x64BF8FP8, isa.VWmmaF1616x16x64Bf8Fp8},
	{ir.AMDWMMAF1616x16x64FP8BF8, isa.VWmmaF1616x16x64Fp8Bf8},
	{ir.AMDWMMAF1616x16x64FP8FP8, isa.VWmmaF1616x16x64Fp8Fp8},
	{ir.AMDWMMAF3216x16x128BF8BF8, isa.VWmmaF3216x16x128Bf8Bf8},
	{ir.AMDWMMAF3216x16x128BF8FP8, isa.VWmmaF3216x16x128Bf8Fp8},
	{ir.AMDWMMAF3216x16x128FP8BF8, isa.VWmmaF3216x16x128Fp8Bf8},
	{ir.AMDWMMAF3216x16x128FP8FP8, isa.VWmmaF3216x16x128Fp8Fp8},
	{ir.AMDWMMAF3216x16x16BF16, isa.VWmmaF3216x16x16Bf16},
	{ir.AMDWMMAF3216x16x16BF8BF8, isa.VWmmaF3216x16x16Bf8Bf8},
	{ir.AMDWMMAF3216x16x16BF8FP8, isa.VWmmaF3216x16x16Bf8Fp8},
	{ir.AMDWMMAF3216x16x16F16, isa.VWmmaF3216x16x16F16},
	{ir.AMDWMMAF3216x16x16FP8BF8, isa.VWmmaF3216x16x16Fp8Bf8},
	{ir.AMDWMMAF3216x16x16FP8FP8, isa.VWmmaF3216x16x16Fp8Fp8},
	{ir.AMDWMMAF3216x16x32BF16, isa.VWmmaF3216x16x32Bf16},
	{ir.AMDWMMAF3216x16x32F16, isa.VWmmaF3216x16x32F16},
	{ir.AMDWMMAF3216x16x4F32, isa.VWmmaF3216x16x4F32},
	{ir.AMDWMMAF3216x16x64BF8BF8, isa.VWmmaF3216x16x64Bf8Bf8},
	{ir.AMDWMMAF3216x16x64BF8FP8, isa.VWmmaF3216x16x64Bf8Fp8},
	{ir.AMDWMMAF3216x16x64FP8BF8, isa.VWmmaF3216x16x64Fp8Bf8},
	{ir.AMDWMMAF3216x16x64FP8FP8, isa.VWmmaF3216x16x64Fp8Fp8},
	{ir.AMDWMMAI3216x16x16IU4, isa.VWmmaI3216x16x16Iu4},
	{ir.AMDWMMAI3216x16x16IU8, isa.VWmmaI3216x16x16Iu8},
	{ir.AMDWMMAI3216x16x32IU4, isa.VWmmaI3216x16x32Iu4},
	{ir.AMDWMMAI3216x16x64IU8, isa.VWmmaI3216x16x64Iu8},
}
