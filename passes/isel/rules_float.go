package isel

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

const (
	f16  = ir.Half
	bf16 = ir.BFloat
	f32  = ir.Float
	f64  = ir.Double
)

// floatRow is one operation in each float type, on the vector unit and then on the scalar unit.
type floatRow struct {
	o                                  ir.Op
	half, float, double, sHalf, sFloat isa.Op
}

var floatRows = [...]floatRow{
	{ir.FAdd, isa.VAddF16, isa.VAddF32, isa.VAddF64, isa.SAddF16, isa.SAddF32},
	{ir.FSub, isa.VSubF16, isa.VSubF32, 0, isa.SSubF16, isa.SSubF32},
	{ir.FMul, isa.VMulF16, isa.VMulF32, isa.VMulF64, isa.SMulF16, isa.SMulF32},
	{ir.FMA, isa.VFmaF16, isa.VFmaF32, isa.VFmaF64, isa.SFmacF16, isa.SFmacF32},
	{ir.FMA, isa.VFmaLegacyF16, 0, 0, 0, 0},
	{ir.AMDFMadFTZ, isa.VMadF16, isa.VMadF32, 0, 0, 0},
	{ir.MinNum, isa.VMinF16, isa.VMinF32, isa.VMinF64, isa.SMinF16, isa.SMinF32},
	{ir.MaxNum, isa.VMaxF16, isa.VMaxF32, isa.VMaxF64, isa.SMaxF16, isa.SMaxF32},
	{ir.Minimum, isa.VMinimumF16, isa.VMinimumF32, isa.VMinimumF64, isa.SMinimumF16, isa.SMinimumF32},
	{ir.Maximum, isa.VMaximumF16, isa.VMaximumF32, isa.VMaximumF64, isa.SMaximumF16, isa.SMaximumF32},
	{ir.Floor, isa.VFloorF16, isa.VFloorF32, isa.VFloorF64, isa.SFloorF16, isa.SFloorF32},
	{ir.Ceil, isa.VCeilF16, isa.VCeilF32, isa.VCeilF64, isa.SCeilF16, isa.SCeilF32},
	{ir.FTrunc, isa.VTruncF16, isa.VTruncF32, isa.VTruncF64, isa.STruncF16, isa.STruncF32},
	{ir.RoundEven, isa.VRndneF16, isa.VRndneF32, isa.VRndneF64, isa.SRndneF16, isa.SRndneF32},
	{ir.Ldexp, isa.VLdexpF16, isa.VLdexpF32, isa.VLdexpF64, 0, 0},
	{ir.AMDRcp, isa.VRcpF16, isa.VRcpF32, isa.VRcpF64, 0, 0},
	{ir.AMDRsq, isa.VRsqF16, isa.VRsqF32, isa.VRsqF64, 0, 0},
	{ir.AMDSqrt, isa.VSqrtF16, isa.VSqrtF32, isa.VSqrtF64, 0, 0},
	{ir.AMDSin, isa.VSinF16, isa.VSinF32, 0, 0, 0},
	{ir.AMDCos, isa.VCosF16, isa.VCosF32, 0, 0, 0},
	{ir.AMDExp2, isa.VExpF16, isa.VExpF32, 0, 0, 0},
	{ir.AMDLog, isa.VLogF16, isa.VLogF32, 0, 0, 0},
	{ir.AMDTanh, isa.VTanhF16, isa.VTanhF32, 0, 0, 0},
	{ir.AMDFract, isa.VFractF16, isa.VFractF32, isa.VFractF64, 0, 0},
	{ir.AMDFrexpMant, isa.VFrexpMantF16, isa.VFrexpMantF32, isa.VFrexpMantF64, 0, 0},
	{ir.AMDFMed3, isa.VMed3F16, isa.VMed3F32, 0, 0, 0},
	{ir.AMDDivFixup, isa.VDivFixupF16, isa.VDivFixupF32, isa.VDivFixupF64, 0, 0},
	{ir.AMDDivFixup, isa.VDivFixupLegacyF16, 0, 0, 0, 0},
	{ir.DivScaleValue, 0, isa.VDivScaleF32, isa.VDivScaleF64, 0, 0},
	{ir.AMDTrigPreop, 0, 0, isa.VTrigPreopF64, 0, 0},
	{ir.AMDFMulLegacy, 0, isa.VMulLegacyF32, 0, 0, 0},
	{ir.AMDFMALegacy, 0, isa.VFmaLegacyF32, 0, 0, 0},
	{ir.AMDLogClamp, 0, isa.VLogClampF32, 0, 0, 0},
	{ir.AMDRsqClamp, 0, isa.VRsqClampF32, isa.VRsqClampF64, 0, 0},
	{ir.AMDRcpLegacy, 0, isa.VRcpLegacyF32, 0, 0, 0},
	{ir.AMDRsqLegacy, 0, isa.VRsqLegacyF32, 0, 0, 0},
	{ir.AMDCubeid, 0, isa.VCubeidF32, 0, 0, 0},
	{ir.AMDCubema, 0, isa.VCubemaF32, 0, 0, 0},
	{ir.AMDCubesc, 0, isa.VCubescF32, 0, 0, 0},
	{ir.AMDCubetc, 0, isa.VCubetcF32, 0, 0, 0},
}

func (r *ruleSet) floats() {
	r.signs()
	r.mixedPrecision()
	r.fusedArithmetic()
	r.minMax()
	r.shortConstants()
	r.vector(f64, op(ir.FSub, x, y), inst(isa.VAddF64, x, modified(y, isa.Neg)))
	r.vector(f32, op(ir.AMDRcp, where(x, func(s *selector, v value) bool { return s.f.Op(v) == ir.UIToFP })), inst(isa.VRcpIflagF32, x))
	for _, row := range floatRows {
		r.direct(row.o, f16, row.sHalf, row.half)
		r.direct(row.o, f32, row.sFloat, row.float)
		r.direct(row.o, f64, 0, row.double)
	}
	for _, row := range [...]struct {
		o           ir.Op
		t           ir.Type
		instruction isa.Op
	}{
		{ir.AMDRcp, bf16, isa.VRcpBf16}, {ir.AMDRsq, bf16, isa.VRsqBf16}, {ir.AMDSqrt, bf16, isa.VSqrtBf16},
		{ir.AMDSin, bf16, isa.VSinBf16}, {ir.AMDCos, bf16, isa.VCosBf16}, {ir.AMDTanh, bf16, isa.VTanhBf16},
		{ir.AMDExp2, bf16, isa.VExpBf16}, {ir.AMDLog, bf16, isa.VLogBf16},
		{ir.FAdd, ir.Vec(2, f16), isa.VPkAddF16}, {ir.FMul, ir.Vec(2, f16), isa.VPkMulF16}, {ir.FMA, ir.Vec(2, f16), isa.VPkFmaF16},
		{ir.MinNum, ir.Vec(2, f16), isa.VPkMinF16}, {ir.MaxNum, ir.Vec(2, f16), isa.VPkMaxF16},
		{ir.FAdd, ir.Vec(2, bf16), isa.VPkAddBf16}, {ir.FMul, ir.Vec(2, bf16), isa.VPkMulBf16}, {ir.FMA, ir.Vec(2, bf16), isa.VPkFmaBf16},
		{ir.FAdd, ir.Vec(2, f32), isa.VPkAddF32}, {ir.FMul, ir.Vec(2, f32), isa.VPkMulF32}, {ir.FMA, ir.Vec(2, f32), isa.VPkFmaF32},
	} {
		r.direct(row.o, row.t, 0, row.instruction)
	}
	r.vector(i32, op(ir.AMDFrexpExp, typed(f16, x)), inst(isa.VFrexpExpI16F16, x))
	r.vector(i32, op(ir.AMDFrexpExp, typed(f32, x)), inst(isa.VFrexpExpI32F32, x))
	r.vector(i32, op(ir.AMDFrexpExp, typed(f64, x)), inst(isa.VFrexpExpI32F64, x))

	// Adding -0.0 changes nothing; adding 0.0 only the sign of a zero.
	anything := computed(func(*selector) operand { return operand{Size: 1} })
	negativeZero := computed(func(*selector) operand { return mir.Imm(0).With(isa.Neg) })
	r.vector(bf16, flagged(ir.NoSignedZeros, op(ir.MixedMul, x, y)), inst(isa.VFmaMixloBf16, modified(x, isa.OpSelHi), y, imm(0), anything))
	r.vector(bf16, op(ir.MixedMul, x, y), inst(isa.VFmaMixloBf16, modified(x, isa.OpSelHi), y, negativeZero, anything))
	r.division(f32, floatOps{isa.VDivScaleF32, isa.VRcpF32, isa.VFmaF32, isa.VMulF32, isa.VDivFmasF32, isa.VDivFixupF32, mir.Imm(0x3f800000)})
	r.division(f64, floatOps{isa.VDivScaleF64, isa.VRcpF64, isa.VFmaF64, isa.VMulF64, isa.VDivFmasF64, isa.VDivFixupF64, mir.Imm64(0x3ff << 52)})
}

// shortConstants avoids the doubles that take two moves on a chip whose long encodings hold no literal.
func (r *ruleSet) shortConstants() {
	if r.t.Has(isa.VOP3Literal) {
		return
	}
	const fractionBits, bias, infinite = 52, 1023, 2047
	power := where(y, func(s *selector, v value) bool {
		c := s.constant(v)
		return s.f.Op(v) == ir.ConstFloat && c<<(64-fractionBits) == 0 && c>>fractionBits-1 < infinite-1 && !s.t.IsInline(c, isa.F64)
	})
	r.vector(f64, op(ir.FMul, x, power), inst(isa.VLdexpF64, x, computed(func(s *selector) operand {
		return mir.Imm(uint32(s.constant(s.captured[y])>>fractionBits) - bias)
	})))
}

func (r *ruleSet) division(t ir.Type, ops floatOps) {
	r.vector(t, op(ir.FDivExact, x, y), by(0, divide(ops)))
	r.vector(t, op(ir.AMDDivFmas, x, y, z, w), by(0, func(s *selector, _ value, dst operand) {
		s.emit(mir.Copy, s.m.VCC(), w.operand(s))
		s.emit(ops.fmas, dst, x.operand(s), y.operand(s), z.operand(s), s.m.VCC())
	}))
	r.scalar(ir.I1, op(ir.DivScaleFlag, typed(t, x), y, z), by(0, func(s *selector, _ value, dst operand) {
		s.emit(ops.scale, s.vgpr(s.size(t)), dst, x.operand(s), y.operand(s), z.operand(s))
	}))
}

// signs leaves changes of sign as pseudo instructions, for fold-modifiers to take away.
func (r *ruleSet) signs() {
	width := computed(func(s *selector) operand {
		if t := s.f.Type(s.current); !t.IsVector() {
			return mir.Imm(uint32(t.Bits()))
		}
		return mir.Imm(mir.PairOfHalves)
	})
	for u := range vectorUnit + 1 {
		r.add(u, ir.Vec(2, f32), op(ir.FNeg, x), by(0, func(s *selector, _ value, dst operand) {
			lo, hi := s.m.NewReg(dst.Kind, 1), s.m.NewReg(dst.Kind, 1)
			s.emit(mir.Sign, lo, x.operand(s).Part(0, 1).With(isa.Neg), mir.Imm(32))
			s.emit(mir.Sign, hi, x.operand(s).Part(1, 1).With(isa.Neg), mir.Imm(32))
			s.emit(mir.Tuple, dst, lo, hi)
		}))
		r.add(u, anyType, op(ir.FNeg, shared(op(ir.Fabs, x))), inst(mir.Sign, modified(x, isa.Neg|isa.Abs), width))
		r.add(u, anyType, op(ir.FNeg, x), inst(mir.Sign, modified(x, isa.Neg), width))
		r.add(u, anyType, op(ir.Fabs, x), inst(mir.Sign, modified(x, isa.Abs), width))
	}
}

// mixedPrecision lets a multiply-add of floats read halves without converting them first.
func (r *ruleSet) mixedPrecision() {
	widened := func(s *selector, v value) bool { return s.f.Op(v) == ir.FPExt && s.visible(v) }
	anyHalf := func(s *selector, v value) bool {
		return slices.ContainsFunc(s.f.Args(v), func(arg value) bool { return widened(s, arg) && s.uses[arg] == 1 })
	}
	either := func(n variable) source {
		return computed(func(s *selector) operand {
			if v := s.captured[n]; widened(s, v) {
				return s.arg(v, 0).With(isa.OpSelHi)
			}
			return n.operand(s)
		})
	}
	r.vector(f32, where(op(ir.FMA, x, y, z), anyHalf), inst(isa.VFmaMixF32, either(x), either(y), either(z)))
}

func (r *ruleSet) fusedArithmetic() {
	flushes := func(s *selector, _ value) bool { return s.m.Mode.Denormals32 == 0 }
	r.multiplyAdd(f32, isa.VMadF32, func(p *pattern) *pattern { return where(p, flushes) }) // it rounds twice, as the IR does
	contracted := func(p *pattern) *pattern { return flagged(ir.AllowContract, p) }
	for t, instruction := range map[ir.Type]isa.Op{f16: isa.VFmaF16, f32: isa.VFmaF32, f64: isa.VFmaF64, ir.Vec(2, f16): isa.VPkFmaF16} {
		if t != f32 || r.t.Has(isa.FastFMA32) {
			r.multiplyAdd(t, instruction, contracted)
		}
	}
}

func (r *ruleSet) multiplyAdd(t ir.Type, instruction isa.Op, allowed func(*pattern) *pattern) {
	for _, times := range [...]*pattern{allowed(op(ir.FMul, x, y)), allowed(shared(op(ir.FMul, x, y)))} {
		r.vector(t, allowed(op(ir.FAdd, times, z)), inst(instruction, x, y, z))
		r.vector(t, allowed(op(ir.FSub, times, z)), inst(instruction, x, y, modified(z, isa.Neg)))
		r.vector(t, allowed(op(ir.FSub, z, times)), inst(instruction, modified(x, isa.Neg), y, z))
	}
}

func (r *ruleSet) minMax() {
	// With this mode bit, or on chips without it, clamping takes a NaN to zero as the maximum does.
	clampsNaN := func(s *selector, _ value) bool { return s.m.Mode.DX10Clamp || !s.t.Has(isa.IEEEMode) }
	for _, row := range [...]struct {
		t                    ir.Type
		max, mul, min3, max3 isa.Op
	}{
		{f16, isa.VMaxF16, isa.VMulF16, isa.VMin3F16, isa.VMax3F16},
		{f32, isa.VMaxF32, isa.VMulF32, isa.VMin3F32, isa.VMax3F32},
		{f64, isa.VMaxF64, isa.VMulF64, 0, 0},
	} {
		for _, operand := range [...]term{op(ir.Canonicalize, x), x} {
			r.vector(row.t, where(op(ir.MinNum, op(ir.MaxNum, operand, realNumber(0)), realNumber(1)), clampsNaN), inst(row.max, x, x).clamped())
		}
		if row.t == f32 {
			r.vector(f32, where(op(ir.MinNum, op(ir.MaxNum, x, y), z), betweenConstants), inst(isa.VMed3F32, x, y, z))
		}
		if row.min3 != 0 {
			r.vector(row.t, op(ir.MinNum, op(ir.MinNum, x, y), z), inst(row.min3, x, y, z))
			r.vector(row.t, op(ir.MaxNum, op(ir.MaxNum, x, y), z), inst(row.max3, x, y, z))
		}
		// The maximum quiets a NaN only in IEEE mode, and flushes a denormal only on some chips.
		r.vector(row.t, where(op(ir.Canonicalize, x), maxCanonicalizes), inst(row.max, x, x))
		one := mir.Imm64(ir.FloatBits(row.t, 1)).Part(0, (row.t.Bits()+31)/32)
		r.vector(row.t, op(ir.Canonicalize, x), inst(row.mul, computed(func(*selector) operand { return one }), x))
	}
	r.vector(ir.Vec(2, f16), op(ir.Canonicalize, x), inst(isa.VPkMaxF16, x, x))
}

// betweenConstants reports whether y and z are bounds in order, that need no register each for this alone.
// The median takes a quiet NaN to the lower, and in IEEE mode x is no other.
func betweenConstants(s *selector, v value) bool {
	low, lowKnown := s.f.FloatValue(s.captured[y])
	high, highKnown := s.f.FloatValue(s.captured[z])
	inline := func(n variable) bool { return s.t.IsInline(s.constant(s.captured[n]), isa.F32) }
	quiet := s.m.Mode.IEEE && s.t.Has(isa.IEEEMode) || s.f.Inst(v).Flags&ir.NoNaNs != 0
	return lowKnown && highKnown && low < high && quiet && (inline(y) || inline(z) || min(s.uses[s.captured[y]], s.uses[s.captured[z]]) > 1)
}

func maxCanonicalizes(s *selector, _ value) bool {
	return s.t.Has(isa.MinMaxDenormModes) && (s.m.Mode.IEEE || !s.t.Has(isa.IEEEMode))
}
