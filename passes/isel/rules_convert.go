package isel

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

func (r *ruleSet) conversions() {
	for n, instruction := range [...]isa.Op{isa.VCvtF32Ubyte1, isa.VCvtF32Ubyte2} {
		r.vector(f32, op(ir.UIToFP, and(lshr(x, imm(8*n+8)), imm(0xff))), inst(instruction, x))
	}
	r.vector(f32, op(ir.UIToFP, shared(and(x, imm(0xff)))), inst(isa.VCvtF32Ubyte0, x))
	r.vector(f32, op(ir.UIToFP, shared(lshr(x, imm(24)))), inst(isa.VCvtF32Ubyte3, x))
	r.scalar(i32, where(op(ir.FPToUI, x), (*selector).readBack), by(isa.VCvtU32F32, func(s *selector, _ value, dst operand) {
		converted := s.vgpr(1)
		s.emit(isa.VCvtU32F32, converted, x.operand(s))
		s.emit(mir.Copy, dst, converted)
	}))
	r.vector(bf16, op(ir.FPTrunc, typed(f32, x)), inst(isa.VCvtPkBf16F32, x, imm(0)))
	for _, row := range [...]struct {
		o                  ir.Op
		from, to           ir.Type
		onScalar, onVector isa.Op
	}{
		{ir.FPExt, f16, f32, isa.SCvtF32F16, isa.VCvtF32F16}, {ir.FPExt, f32, f64, 0, isa.VCvtF64F32},
		{ir.FPTrunc, f32, f16, isa.SCvtF16F32, isa.VCvtF16F32}, {ir.FPTrunc, f64, f32, 0, isa.VCvtF32F64},
		{ir.UIToFP, i32, f16, 0, isa.VCvtF16U16}, {ir.SIToFP, i32, f16, 0, isa.VCvtF16I16}, // the legalizer knows they fit
		{ir.UIToFP, i32, f32, isa.SCvtF32U32, isa.VCvtF32U32}, {ir.SIToFP, i32, f32, isa.SCvtF32I32, isa.VCvtF32I32},
		{ir.UIToFP, i32, f64, 0, isa.VCvtF64U32}, {ir.SIToFP, i32, f64, 0, isa.VCvtF64I32},
		{ir.FPToUI, f32, i32, isa.SCvtU32F32, isa.VCvtU32F32}, {ir.FPToSI, f32, i32, isa.SCvtI32F32, isa.VCvtI32F32},
		{ir.FPToUI, f16, i32, 0, isa.VCvtU16F16}, {ir.FPToSI, f16, i32, 0, isa.VCvtI16F16}, // where 16 bits are read
		{ir.FPToUI, f64, i32, 0, isa.VCvtU32F64}, {ir.FPToSI, f64, i32, 0, isa.VCvtI32F64},
	} {
		if row.onScalar != 0 {
			r.scalar(row.to, op(row.o, typed(row.from, x)), inst(row.onScalar, x))
		}
		r.vector(row.to, op(row.o, typed(row.from, x)), inst(row.onVector, x))
	}
	if r.quirks.ShortFP8ConversionBug {
		for o, instruction := range map[ir.Op]isa.Op{ir.AMDCvtF32FP8: isa.VCvtF32Fp8, ir.AMDCvtF32BF8: isa.VCvtF32Bf8} {
			r.vector(f32, op(o, x, imm(0)), by(instruction, func(s *selector, _ value, dst operand) {
				in := s.emit(instruction, dst, s.inBank(s.captured[x], mir.VGPR))
				in.Enc, in.Ctrl = isa.SDWA, isa.SDWAControl{Dst: isa.Dword, Src0: isa.Byte0}.Pack()
			}))
		}
	}
}
