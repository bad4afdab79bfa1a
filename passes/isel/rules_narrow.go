package isel

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// narrowConversions are the conversions to and from the formats of eight bits and fewer.
var narrowConversions = [...]struct {
	o           ir.Op
	instruction isa.Op
}{
	{ir.AMDCvtScaleF32F32FP8, isa.VCvtScalef32F32Fp8},
	{ir.AMDCvtScaleF32F16FP8, isa.VCvtScalef32F16Fp8},
	{ir.AMDCvtScaleF32PkF32FP8, isa.VCvtScalef32PkF32Fp8},
	{ir.AMDCvtScaleF32PkFP8F32, isa.VCvtScalef32PkFp8F32},
	{ir.AMDCvtScaleF32SRFP8F32, isa.VCvtScalef32SrFp8F32},
	{ir.AMDCvtScaleF32PkF16FP8, isa.VCvtScalef32PkF16Fp8},
	{ir.AMDCvtScaleF32PkFP8F16, isa.VCvtScalef32PkFp8F16},
	{ir.AMDCvtScaleF32SRFP8F16, isa.VCvtScalef32SrFp8F16},
	{ir.AMDCvtScaleF32PkBF16FP8, isa.VCvtScalef32PkBf16Fp8},
	{ir.AMDCvtScaleF32PkFP8BF16, isa.VCvtScalef32PkFp8Bf16},
	{ir.AMDCvtScaleF32SRFP8BF16, isa.VCvtScalef32SrFp8Bf16},
	{ir.AMDCvtScaleF32F32BF8, isa.VCvtScalef32F32Bf8},
	{ir.AMDCvtScaleF32F16BF8, isa.VCvtScalef32F16Bf8},
	{ir.AMDCvtScaleF32PkF32BF8, isa.VCvtScalef32PkF32Bf8},
	{ir.AMDCvtScaleF32PkBF8F32, isa.VCvtScalef32PkBf8F32},
	{ir.AMDCvtScaleF32SRBF8F32, isa.VCvtScalef32SrBf8F32},
	{ir.AMDCvtScaleF32PkF16BF8, isa.VCvtScalef32PkF16Bf8},
	{ir.AMDCvtScaleF32PkBF8F16, isa.VCvtScalef32PkBf8F16},
	{ir.AMDCvtScaleF32SRBF8F16, isa.VCvtScalef32SrBf8F16},
	{ir.AMDCvtScaleF32PkBF16BF8, isa.VCvtScalef32PkBf16Bf8},
	{ir.AMDCvtScaleF32PkBF8BF16, isa.VCvtScalef32PkBf8Bf16},
	{ir.AMDCvtScaleF32SRBF8BF16, isa.VCvtScalef32SrBf8Bf16},
	{ir.AMDCvtScaleF32PkF32FP4, isa.VCvtScalef32PkF32Fp4},
	{ir.AMDCvtScaleF32PkFP4F32, isa.VCvtScalef32PkFp4F32},
	{ir.AMDCvtScaleF32SRPkFP4F32, isa.VCvtScalef32SrPkFp4F32},
	{ir.AMDCvtScaleF32PkF16FP4, isa.VCvtScalef32PkF16Fp4},
	{ir.AMDCvtScaleF32PkFP4F16, isa.VCvtScalef32PkFp4F16},
	{ir.AMDCvtScaleF32SRPkFP4F16, isa.VCvtScalef32SrPkFp4F16},
	{ir.AMDCvtScaleF32PkBF16FP4, isa.VCvtScalef32PkBf16Fp4},
	{ir.AMDCvtScaleF32PkFP4BF16, isa.VCvtScalef32PkFp4Bf16},
	{ir.AMDCvtScaleF32SRPkFP4BF16, isa.VCvtScalef32SrPkFp4Bf16},
	{ir.AMDCvtScaleF322xpk16FP6F32, isa.VCvtScalef322xpk16Fp6F32},
	{ir.AMDCvtScaleF32Pk32F32FP6, isa.VCvtScalef32Pk32F32Fp6},
	{ir.AMDCvtScaleF32SRPk32FP6F32, isa.VCvtScalef32SrPk32Fp6F32},
	{ir.AMDCvtScaleF32Pk32F16FP6, isa.VCvtScalef32Pk32F16Fp6},
	{ir.AMDCvtScaleF32SRPk32FP6F16, isa.VCvtScalef32SrPk32Fp6F16},
	{ir.AMDCvtScaleF32Pk32FP6F16, isa.VCvtScalef32Pk32Fp6F16},
	{ir.AMDCvtScaleF32Pk32BF16FP6, isa.VCvtScalef32Pk32Bf16Fp6},
	{ir.AMDCvtScaleF32SRPk32FP6BF16, isa.VCvtScalef32SrPk32Fp6Bf16},
	{ir.AMDCvtScaleF32Pk32FP6BF16, isa.VCvtScalef32Pk32Fp6Bf16},
	{ir.AMDCvtScaleF322xpk16BF6F32, isa.VCvtScalef322xpk16Bf6F32},
	{ir.AMDCvtScaleF32Pk32F32BF6, isa.VCvtScalef32Pk32F32Bf6},
	{ir.AMDCvtScaleF32SRPk32BF6F32, isa.VCvtScalef32SrPk32Bf6F32},
	{ir.AMDCvtScaleF32Pk32F16BF6, isa.VCvtScalef32Pk32F16Bf6},
	{ir.AMDCvtScaleF32SRPk32BF6F16, isa.VCvtScalef32SrPk32Bf6F16},
	{ir.AMDCvtScaleF32Pk32BF6F16, isa.VCvtScalef32Pk32Bf6F16},
	{ir.AMDCvtScaleF32Pk32BF16BF6, isa.VCvtScalef32Pk32Bf16Bf6},
	{ir.AMDCvtScaleF32SRPk32BF6BF16, isa.VCvtScalef32SrPk32Bf6Bf16},
	{ir.AMDCvtScaleF32Pk32BF6BF16, isa.VCvtScalef32Pk32Bf6Bf16},
	{ir.AMDCvtScaleF32Pk8FP8F32, isa.VCvtScalef32Pk8Fp8F32},
	{ir.AMDCvtScaleF32SRPk8FP8F32, isa.VCvtScalef32SrPk8Fp8F32},
	{ir.AMDCvtScaleF32Pk8FP8F16, isa.VCvtScalef32Pk8Fp8F16},
	{ir.AMDCvtScaleF32SRPk8FP8F16, isa.VCvtScalef32SrPk8Fp8F16},
	{ir.AMDCvtScaleF32Pk8FP8BF16, isa.VCvtScalef32Pk8Fp8Bf16},
	{ir.AMDCvtScaleF32SRPk8FP8BF16, isa.VCvtScalef32SrPk8Fp8Bf16},
	{ir.AMDCvtScaleF32Pk8BF8F32, isa.VCvtScalef32Pk8Bf8F32},
	{ir.AMDCvtScaleF32SRPk8BF8F32, isa.VCvtScalef32SrPk8Bf8F32},
	{ir.AMDCvtScaleF32Pk8BF8F16, isa.VCvtScalef32Pk8Bf8F16},
	{ir.AMDCvtScaleF32SRPk8BF8F16, isa.VCvtScalef32SrPk8Bf8F16},
	{ir.AMDCvtScaleF32Pk8BF8BF16, isa.VCvtScalef32Pk8Bf8Bf16},
	{ir.AMDCvtScaleF32SRPk8BF8BF16, isa.VCvtScalef32SrPk8Bf8Bf16},
	{ir.AMDCvtScaleF32Pk8FP4F32, isa.VCvtScalef32Pk8Fp4F32},
	{ir.AMDCvtScaleF32SRPk8FP4F32, isa.VCvtScalef32SrPk8Fp4F32},
	{ir.AMDCvtScaleF32Pk8FP4F16, isa.VCvtScalef32Pk8Fp4F16},
	{ir.AMDCvtScaleF32SRPk8FP4F16, isa.VCvtScalef32SrPk8Fp4F16},
	{ir.AMDCvtScaleF32Pk8FP4BF16, isa.VCvtScalef32Pk8Fp4Bf16},
	{ir.AMDCvtScaleF32SRPk8FP4BF16, isa.VCvtScalef32SrPk8Fp4Bf16},
	{ir.AMDCvtScaleF32Pk16FP6F32, isa.VCvtScalef32Pk16Fp6F32},
	{ir.AMDCvtScaleF32SRPk16FP6F32, isa.VCvtScalef32SrPk16Fp6F32},
	{ir.AMDCvtScaleF32Pk16FP6F16, isa.VCvtScalef32Pk16Fp6F16},
	{ir.AMDCvtScaleF32SRPk16FP6F16, isa.VCvtScalef32SrPk16Fp6F16},
	{ir.AMDCvtScaleF32Pk16FP6BF16, isa.VCvtScalef32Pk16Fp6Bf16},
	{ir.AMDCvtScaleF32SRPk16FP6BF16, isa.VCvtScalef32SrPk16Fp6Bf16},
	{ir.AMDCvtScaleF32Pk16BF6F32, isa.VCvtScalef32Pk16Bf6F32},
	{ir.AMDCvtScaleF32SRPk16BF6F32, isa.VCvtScalef32SrPk16Bf6F32},
	{ir.AMDCvtScaleF32Pk16BF6F16, isa.VCvtScalef32Pk16Bf6F16},
	{ir.AMDCvtScaleF32SRPk16BF6F16, isa.VCvtScalef32SrPk16Bf6F16},
	{ir.AMDCvtScaleF32Pk16BF6BF16, isa.VCvtScalef32Pk16Bf6Bf16},
	{ir.AMDCvtScaleF32SRPk16BF6BF16, isa.VCvtScalef32SrPk16Bf6Bf16},
}

func (r *ruleSet) narrowFormats() {
	for i, row := range [...]struct{ one, two, pack, stochastic isa.Op }{
		{isa.VCvtF32Fp8, isa.VCvtPkF32Fp8, isa.VCvtPkFp8F32, isa.VCvtSrFp8F32}, {isa.VCvtF32Bf8, isa.VCvtPkF32Bf8, isa.VCvtPkBf8F32, isa.VCvtSrBf8F32},
	} {
		format := ir.Op(i) // the legalizer has shifted the wanted byte or half to the bottom
		if r.t.Has(isa.ShortFP8ConversionBug) {
			r.vector(anyType, op(ir.AMDCvtF32FP8+format, x, imm(0)), by(row.one, func(s *selector, _ value, dst operand) {
				in := s.emit(row.one, dst, s.inBank(s.captured[x], mir.VGPR))
				in.Enc, in.Ctrl = isa.SDWA, isa.SDWAControl{Dst: isa.Dword, Src0: isa.Byte0}.Pack()
			}))
		}
		r.vector(anyType, op(ir.AMDCvtF32FP8+format, x, imm(0)), inst(row.one, x))
		r.vector(anyType, op(ir.AMDCvtPkF32FP8+format, x, imm(0)), inst(row.two, x))
		for o, instruction := range map[ir.Op]isa.Op{ir.AMDCvtPkFP8F32: row.pack, ir.AMDCvtSRFP8F32: row.stochastic} {
			r.vector(i32, op(o+format, x, y, z, w), by(instruction, func(s *selector, _ value, dst operand) {
				s.narrowConversion(instruction, []value{s.captured[z], s.captured[x], s.captured[y], s.captured[w]}, dst)
			}))
		}
	}
	for _, row := range narrowConversions {
		r.vector(anyType, op(row.o), by(row.instruction, func(s *selector, v value, dst operand) {
			s.narrowConversion(row.instruction, s.f.Args(v), dst)
		}))
	}
}

// narrowConversion follows the layout that all these intrinsics share: the destination's old value
// if only part of it is written, the sources, and then constants that pick the part read or written.
func (s *selector) narrowConversion(instruction isa.Op, args []value, dst operand) {
	info := instruction.Info()
	var old []operand
	if info.Is(isa.TiedDst) {
		old, args = []operand{s.useOrNone(args[0])}, args[1:]
	}
	operands := []operand{dst}
	for _, arg := range args[:len(info.Operands)-1] {
		operands = append(operands, s.use(arg))
	}
	in := s.emit(instruction, append(operands, old...)...)
	for _, choice := range args[len(info.Operands)-1:] {
		switch n := s.constant(choice); {
		case s.f.Type(choice) != ir.I1:
			in.Sel = uint8(n & 3)
		case n != 0 && old != nil:
			in.Args[0].Mods |= isa.Hi
		case n != 0:
			in.Args[1] = upperHalf(in.Args[1], s.use(args[0]))
		}
	}
}

// upperHalf makes a 16-bit operand read the high half of whole.
func upperHalf(o, whole operand) operand {
	if o.IsImm() {
		o.Imm = whole.Imm >> 16
		return o
	}
	return o.With(isa.Hi)
}
