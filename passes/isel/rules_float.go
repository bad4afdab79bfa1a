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

func (r *ruleSet) floats() {
	r.signs()
	r.mixedPrecision()
	r.fusedArithmetic()
	r.minMax()
	r.shortConstants()
	r.vector(f64, op(ir.FSub, x, y), inst(isa.VAddF64, x, modified(y, isa.Neg)))
	r.vector(f32, op(ir.AMDRcp, where(x, func(s *selector, v value) bool { return s.f.Op(v) == ir.UIToFP })), inst(isa.VRcpIflagF32, x))
	// Adding -0.0 changes nothing; adding 0.0 only the sign of a zero.
	anything := computed(func(*selector) operand { return mir.Gap(1) })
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
	clampsNaN := func(s *selector, _ value) bool { return s.m.Mode.DX10Clamp || !s.quirks.IEEEMode }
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
			for _, ops := range [...][2]ir.Op{{ir.MinNum, ir.MaxNum}, {ir.MaxNum, ir.MinNum}} {
				noNaNs := func(o ir.Op, a, b term) *pattern { return flagged(ir.NoNaNs, op(o, a, b)) }
				inner := noNaNs(ops[1], shared(noNaNs(ops[0], x, y)), z)
				r.vector(f32, op(ops[0], shared(op(ops[1], x, y)), inner), inst(isa.VMed3F32, x, y, z))
			}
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
	pair := ir.Vec(2, f16)
	r.vector(pair, op(ir.Canonicalize, x), inst(isa.VPkMaxF16, x, x))
	for _, row := range [...]struct {
		outer, inner      ir.Op
		half, float, pair isa.Op
	}{
		{ir.MinNum, ir.MinNum, 0, 0, isa.VPkMin3NumF16}, {ir.MaxNum, ir.MaxNum, 0, 0, isa.VPkMax3NumF16},
		{ir.MaxNum, ir.MinNum, isa.VMinmaxF16, isa.VMinmaxF32, 0},
		{ir.MinNum, ir.MaxNum, isa.VMaxminF16, isa.VMaxminF32, 0},
		{ir.Minimum, ir.Minimum, isa.VMinimum3F16, isa.VMinimum3F32, isa.VPkMinimum3F16},
		{ir.Maximum, ir.Maximum, isa.VMaximum3F16, isa.VMaximum3F32, isa.VPkMaximum3F16},
		{ir.Maximum, ir.Minimum, isa.VMinimummaximumF16, isa.VMinimummaximumF32, 0},
		{ir.Minimum, ir.Maximum, isa.VMaximumminimumF16, isa.VMaximumminimumF32, 0},
	} {
		for t, instruction := range map[ir.Type]isa.Op{f16: row.half, f32: row.float, pair: row.pair} {
			if instruction != 0 {
				r.vector(t, op(row.outer, op(row.inner, x, y), z), inst(instruction, x, y, z))
			}
		}
	}
	if !r.t.HasOp(isa.VMinimumF32) {
		r.vector(f32, op(ir.Minimum, x, y), inst(isa.VMinimum3F32, x, y, y))
		r.vector(f32, op(ir.Maximum, x, y), inst(isa.VMaximum3F32, x, y, y))
	}
	r.direct(ir.Minimum, pair, 0, isa.VPkMinimumF16)
	r.direct(ir.Maximum, pair, 0, isa.VPkMaximumF16)
}

// betweenConstants reports whether y and z are bounds in order, that need no register each for this alone.
// The median takes a quiet NaN to the lower, and in IEEE mode x is no other.
func betweenConstants(s *selector, v value) bool {
	low, lowKnown := s.f.FloatValue(s.captured[y])
	high, highKnown := s.f.FloatValue(s.captured[z])
	inline := func(n variable) bool { return s.t.IsInline(s.constant(s.captured[n]), isa.F32) }
	quiet := s.m.Mode.IEEE && s.quirks.IEEEMode || s.f.Inst(v).Flags&ir.NoNaNs != 0
	return lowKnown && highKnown && low < high && quiet && (inline(y) || inline(z) || min(s.uses[s.captured[y]], s.uses[s.captured[z]]) > 1)
}

func maxCanonicalizes(s *selector, _ value) bool {
	return !s.quirks.MinMaxIgnoreDenormals && (s.m.Mode.IEEE || !s.quirks.IEEEMode)
}
