package isel

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

const (
	i32 = ir.I32
	i64 = ir.I64
)

func add(a, b term) *pattern  { return op(ir.Add, a, b) }
func and(a, b term) *pattern  { return op(ir.And, a, b) }
func or(a, b term) *pattern   { return op(ir.Or, a, b) }
func xor(a, b term) *pattern  { return op(ir.Xor, a, b) }
func shl(a, b term) *pattern  { return op(ir.Shl, a, b) }
func lshr(a, b term) *pattern { return op(ir.LShr, a, b) }
func not(a term) *pattern     { return shared(xor(a, imm(1<<32-1))) }

// highHalf is the upper 16 bits of a dword.
func highHalf(a term) *pattern { return shared(lshr(a, imm(16))) }

func natural(c uint64) bool         { return c < 1<<31 }
func abovePowerOfTwo(c uint64) bool { return c > 2 && (c-1)&(c-2) == 0 }

func isLowMask(c uint64) bool { return c&(c+1) == 0 && c != 0 }

// field is a run of bits at offset y, whose width is that of mask z.
func field() *pattern { return and(lshr(x, number(y, nil)), number(z, isLowMask)) }

func fieldWidth(s *selector) operand { return mir.Imm(uint32(bits.Len32(z.constant(s)))) }

func (r *ruleSet) scalarIntegers() {
	// The scalar unit takes offset and width in one operand.
	bothIn := func(width computed) source {
		return computed(func(s *selector) operand { return mir.Imm(y.constant(s) | uint32(width(s).Imm)<<16) })
	}
	r.scalarPairs()
	r.scalar(i32, shl(add(shl(imm(1), x), imm(1<<32-1)), y), inst(isa.SBfmB32, x, y))
	r.scalar(i32, add(shl(imm(1), x), imm(1<<32-1)), inst(isa.SBfmB32, x, imm(0)))
	r.scalar(i32, field(), inst(isa.SBfeU32, x, bothIn(fieldWidth)))
	r.scalar(i32, op(ir.AMDSBFE, x, imm(0), imm(8)), inst(isa.SSextI32I8, x))
	r.scalar(i32, op(ir.AMDSBFE, x, imm(0), imm(16)), inst(isa.SSextI32I16, x))
	r.scalar(i32, op(ir.AMDSBFE, x, number(y, nil), number(z, nil)), inst(isa.SBfeI32, x, bothIn(z.operand)))
	r.scalar(i32, not(xor(x, y)), inst(isa.SXnorB32, x, y))
	r.scalar(i32, not(and(x, y)), inst(isa.SNandB32, x, y))
	r.scalar(i32, not(or(x, y)), inst(isa.SNorB32, x, y))
	r.scalar(i32, not(x), inst(isa.SNotB32, x))
	r.scalar(i32, and(x, not(y)), inst(isa.SAndn2B32, x, y))
	r.scalar(i32, or(x, not(y)), inst(isa.SOrn2B32, x, y))
	r.scalar(i32, op(ir.SMax, x, op(ir.Sub, imm(0), x)), inst(isa.SAbsI32, x))
	for n, instruction := range [...]isa.Op{isa.SLshl1AddU32, isa.SLshl2AddU32, isa.SLshl3AddU32, isa.SLshl4AddU32} {
		r.scalar(i32, add(shl(x, imm(n+1)), y), inst(instruction, x, y))
	}
	r.scalar(i32, op(ir.Pack16, highHalf(x), highHalf(y)), inst(isa.SPackHhB32B16, x, y))
	r.scalar(i32, op(ir.Pack16, x, highHalf(y)), inst(isa.SPackLhB32B16, x, y))
	r.scalar(i32, op(ir.Pack16, highHalf(x), y), inst(isa.SPackHlB32B16, x, y))
	r.scalar(i32, op(ir.Fshr, x, y, z), by(0, scalarFunnel))
	r.scalar(i32, op(ir.ZExt, x), by(0, scalarChoice(imm(1), imm(0))))
	r.scalar(i32, op(ir.SExt, x), by(0, scalarChoice(imm(1<<32-1), imm(0))))
	r.scalar(anyType, op(ir.Select, x, y, z), by(0, scalarChoice(y, z)))
	symbol := op(ir.SymbolAddress, where(x, func(s *selector, v value) bool { return nearby(s.f.GlobalOf(v)) }))
	r.scalar(i64, add(symbol, number(y, func(c uint64) bool { return c < 1<<24 })), by(0, func(s *selector, _ value, dst operand) {
		s.symbolAddress(s.f.GlobalOf(s.captured[x]), int64(y.constant(s)), dst)
	}))
	for _, row := range [...]struct {
		o           ir.Op
		t           ir.Type
		instruction isa.Op
	}{
		{ir.Add, i32, isa.SAddI32}, {ir.Sub, i32, isa.SSubI32}, {ir.Mul, i32, isa.SMulI32},
		{ir.MulHiU, i32, isa.SMulHiU32}, {ir.MulHiS, i32, isa.SMulHiI32},
		{ir.And, i32, isa.SAndB32}, {ir.Or, i32, isa.SOrB32}, {ir.Xor, i32, isa.SXorB32},
		{ir.Shl, i32, isa.SLshlB32}, {ir.LShr, i32, isa.SLshrB32}, {ir.AShr, i32, isa.SAshrI32},
		{ir.SMin, i32, isa.SMinI32}, {ir.SMax, i32, isa.SMaxI32}, {ir.UMin, i32, isa.SMinU32}, {ir.UMax, i32, isa.SMaxU32},
		{ir.Ctpop, i32, isa.SBcnt1I32B32}, {ir.BitReverse, i32, isa.SBrevB32}, {ir.Pack16, i32, isa.SPackLlB32B16},
		{ir.LeadingZeros, i32, isa.SFlbitI32B32}, {ir.TrailingZeros, i32, isa.SFf1I32B32},
		{ir.Add, i64, isa.SAddNcU64}, {ir.Sub, i64, isa.SSubNcU64},
	} {
		r.direct(row.o, row.t, row.instruction, 0)
	}
	r.scalar(i64, op(ir.MulWideU, x, y), by(isa.SMulHiU32, product(isa.SMulI32, isa.SMulHiU32)))
	r.scalar(i64, op(ir.MulWideS, x, y), by(isa.SMulHiI32, product(isa.SMulI32, isa.SMulHiI32)))
	r.scalar(anyType, op(ir.Join), by(0, tuple))
	r.vector(anyType, op(ir.Join), by(0, tuple))
}

func (r *ruleSet) vectorIntegers() {
	u24, i24 := flagged(ir.FactUnsigned24, op(ir.Mul, x, y)), flagged(ir.FactSigned24, op(ir.Mul, x, y))
	disjoint := func(a, b term) *pattern { return flagged(ir.Disjoint, or(a, b)) }
	r.byteOperations()
	r.vector(i32, where(add(u24, z), notBothSubwords), inst(isa.VMadU32U24, low24(x), low24(y), z))
	r.vector(i32, where(add(i24, z), notBothSubwords), inst(isa.VMadI32I24, low24(x), low24(y), z))
	r.vector(i32, add(op(ir.AMDMulU24, x, y), z), inst(isa.VMadU32U24, x, y, z))
	r.vector(i32, add(op(ir.AMDMulI24, x, y), z), inst(isa.VMadI32I24, x, y, z))
	r.vector(i32, add(op(ir.Mul, x, y), z), inst(isa.VMadU32, x, y, z))
	r.vector(i32, where(add(op(ir.Mul, x, y), z), worthWidening), by(isa.VMadU64U32, narrowMultiplyAdd))
	distance := op(ir.Sub, op(ir.UMax, x, y), op(ir.UMin, x, y))
	r.vector(i32, add(distance, z), inst(isa.VSadU32, x, y, z))
	r.vector(i32, distance, inst(isa.VSadU32, x, y, imm(0)))
	r.vector(i32, add(op(ir.Ctpop, x), y), inst(isa.VBcntU32B32, x, y))
	r.vector(i32, add(x, op(ir.ZExt, typed(ir.I1, y))), by(0, carryIn(isa.VAddcCoU32)))
	r.vector(i32, add(x, op(ir.SExt, typed(ir.I1, y))), by(0, carryIn(isa.VSubbrevCoU32)))
	r.vector(i32, op(ir.Sub, x, op(ir.ZExt, typed(ir.I1, y))), by(0, carryIn(isa.VSubbrevCoU32)))
	r.anyLogic(3)
	r.medians(i32, ir.SMin, ir.SMax, isa.VMed3I32)
	r.medians(i32, ir.UMin, ir.UMax, isa.VMed3U32)
	ones := func(width variable) *pattern { return add(shl(imm(1), width), imm(1<<32-1)) }
	notAbove := func(width variable) *pattern { return not(shl(imm(1<<32-1), width)) }
	for _, mask := range [...]func(variable) *pattern{ones, notAbove} {
		r.vector(i32, and(lshr(x, y), mask(z)), inst(isa.VBfeU32, x, y, z))
		r.vector(i32, and(x, mask(z)), inst(isa.VBfeU32, x, imm(0), z))
		r.vector(i32, shl(mask(x), y), inst(isa.VBfmB32, x, y))
		r.vector(i32, mask(x), inst(isa.VBfmB32, x, imm(0)))
	}
	for _, majority := range [...]*pattern{
		or(and(x, y), and(z, or(x, y))), or(and(x, y), and(z, xor(x, y))), xor(and(x, y), and(z, xor(x, y))),
		xor(xor(and(x, y), and(x, z)), and(y, z)), or(or(and(x, y), and(x, z)), and(y, z)),
	} {
		r.vector(i32, majority, by(0, func(s *selector, _ value, dst operand) {
			differ := s.vgpr(1)
			s.emit(isa.VXorB32, differ, x.operand(s), y.operand(s))
			s.emit(isa.VBfiB32, dst, differ, z.operand(s), y.operand(s))
		}))
	}
	r.vector(i32, and(x, op(ir.SExt, y)), inst(isa.VCndmaskB32, imm(0), x, y))
	for _, three := range [...]struct {
		match       *pattern
		instruction isa.Op
	}{
		{add(shl(x, y), z), isa.VLshlAddU32}, {add(add(x, y), z), isa.VAdd3U32}, {add(xor(x, y), z), isa.VXadU32},
		{add(disjoint(x, y), z), isa.VAdd3U32}, {shl(add(x, y), z), isa.VAddLshlU32},
		{or(and(x, y), and(not(x), z)), isa.VBfiB32}, {xor(and(x, xor(y, z)), z), isa.VBfiB32},
		{xor(and(x, shared(xor(y, z))), z), isa.VBfiB32},
		{where(or(and(y, number(x, nil)), and(z, number(w, nil))), complementary), isa.VBfiB32},
		{or(shl(x, y), z), isa.VLshlOrB32}, {or(and(x, y), z), isa.VAndOrB32}, {or(or(x, y), z), isa.VOr3B32},
		{xor(xor(x, y), z), isa.VXor3B32},
		{where(op(ir.SMin, op(ir.SMax, x, number(y, nil)), number(z, nil)), ascending(true)), isa.VMed3I32},
		{where(op(ir.SMax, op(ir.SMin, x, number(z, nil)), number(y, nil)), ascending(true)), isa.VMed3I32},
		{where(op(ir.UMin, op(ir.UMax, x, number(y, nil)), number(z, nil)), ascending(false)), isa.VMed3U32},
		{where(op(ir.UMax, op(ir.UMin, x, number(z, nil)), number(y, nil)), ascending(false)), isa.VMed3U32},
		{where(op(ir.UMin, op(ir.SMax, x, number(y, natural)), number(z, natural)), ascending(true)), isa.VMed3I32},
		{op(ir.SMin, op(ir.SMin, x, y), z), isa.VMin3I32}, {op(ir.SMax, op(ir.SMax, x, y), z), isa.VMax3I32},
		{op(ir.UMin, op(ir.UMin, x, y), z), isa.VMin3U32}, {op(ir.UMax, op(ir.UMax, x, y), z), isa.VMax3U32},
		{op(ir.SMax, op(ir.SMin, x, y), z), isa.VMinmaxI32}, {op(ir.SMin, op(ir.SMax, x, y), z), isa.VMaxminI32},
		{op(ir.UMax, op(ir.UMin, x, y), z), isa.VMinmaxU32}, {op(ir.UMin, op(ir.UMax, x, y), z), isa.VMaxminU32},
	} {
		r.vector(i32, where(three.match, worthFusing), inst(three.instruction, x, y, z))
	}
	r.vector(i32, field(), inst(isa.VBfeU32, x, y, computed(fieldWidth)))
	r.vector(i32, not(xor(x, y)), inst(isa.VXnorB32, x, y))
	r.anyLogic(2)
	r.vector(i32, not(x), inst(isa.VNotB32, x))
	r.vector(i32, and(y, xor(x, imm(1<<32-1))), inst(isa.VBfiB32, x, imm(0), y))
	r.vector(i32, or(y, xor(x, imm(1<<32-1))), inst(isa.VBfiB32, x, y, imm(1<<32-1)))
	r.vector(i32, u24, inst(isa.VMulU32U24, low24(x), low24(y)))
	r.vector(i32, i24, inst(isa.VMulI32I24, low24(x), low24(y)))
	power := computed(func(s *selector) operand { return mir.Imm(uint32(bits.TrailingZeros32(y.constant(s) - 1))) })
	r.vector(i32, op(ir.Mul, x, number(y, abovePowerOfTwo)), inst(isa.VLshlAddU32, x, power, x))
	r.vector(i32, flagged(ir.FactUnsigned24, op(ir.MulHiU, x, y)), inst(isa.VMulHiU32U24, x, y))
	r.vector(i32, flagged(ir.FactSigned24, op(ir.MulHiS, x, y)), inst(isa.VMulHiI32I24, x, y))
	r.vector(i32, op(ir.Ctpop, x), inst(isa.VBcntU32B32, x, imm(0)))
	r.vector(i32, op(ir.Bswap, x), inst(isa.VPermB32, imm(0), x, imm(0x00010203)))
	r.vector(i32, op(ir.ZExt, x), inst(isa.VCndmaskB32, imm(0), imm(1), x))
	r.vector(i32, op(ir.SExt, x), inst(isa.VCndmaskB32, imm(0), imm(1<<32-1), x))
	r.vector(anyType, op(ir.Select, x, y, z), inst(isa.VCndmaskB32, z, y, x))
	r.packing()
	for _, row := range [...]struct {
		o           ir.Op
		instruction isa.Op
	}{
		{ir.Add, isa.VAddU32}, {ir.Add, isa.VAddCoU32}, {ir.Sub, isa.VSubU32}, {ir.Sub, isa.VSubCoU32},
		{ir.Mul, isa.VMulLoU32}, {ir.MulHiU, isa.VMulHiU32}, {ir.MulHiS, isa.VMulHiI32},
		{ir.And, isa.VAndB32}, {ir.Or, isa.VOrB32}, {ir.Xor, isa.VXorB32},
		{ir.SMin, isa.VMinI32}, {ir.SMax, isa.VMaxI32}, {ir.UMin, isa.VMinU32}, {ir.UMax, isa.VMaxU32},
		{ir.Fshr, isa.VAlignbitB32}, {ir.BitReverse, isa.VBfrevB32},
		{ir.LeadingZeros, isa.VFfbhU32}, {ir.TrailingZeros, isa.VFfblB32},
	} {
		r.direct(row.o, i32, 0, row.instruction)
	}
	for _, row := range [...]struct {
		o            ir.Op
		narrow, pair isa.Op
	}{
		{ir.UAddSat, isa.VAddU32, isa.VPkAddU16}, {ir.UAddSat, isa.VAddCoU32, isa.VPkAddU16},
		{ir.USubSat, isa.VSubU32, isa.VPkSubU16}, {ir.USubSat, isa.VSubCoU32, isa.VPkSubU16},
		{ir.SAddSat, isa.VAddI32, isa.VPkAddI16}, {ir.SSubSat, isa.VSubI32, isa.VPkSubI16},
	} {
		r.vector(i32, op(row.o, x, y), inst(row.narrow, x, y).clamped())
		r.vector(ir.Vec(2, ir.I16), op(row.o, x, y), inst(row.pair, x, y).clamped())
	}
	r.shifts()
	r.wideArithmetic()
}

// medians matches the two ways to write the middle one of three values.
func (r *ruleSet) medians(t ir.Type, least, most ir.Op, instruction isa.Op) {
	for range 2 {
		r.vector(t, op(most, shared(op(least, x, y)), op(least, shared(op(most, x, y)), z)), inst(instruction, x, y, z))
		least, most = most, least
	}
}

func (r *ruleSet) shifts() {
	for shift, row := range map[ir.Op]struct{ narrow, wide, wideInOrder, pair, scalar isa.Op }{
		ir.Shl:  {isa.VLshlrevB32, isa.VLshlrevB64, isa.VLshlB64, isa.VPkLshlrevB16, isa.SLshlB64},
		ir.LShr: {isa.VLshrrevB32, isa.VLshrrevB64, isa.VLshrB64, isa.VPkLshrrevB16, isa.SLshrB64},
		ir.AShr: {isa.VAshrrevI32, isa.VAshrrevI64, isa.VAshrI64, isa.VPkAshrrevI16, isa.SAshrI64},
	} {
		amount := computed(func(s *selector) operand { return s.lowDword(s.captured[y]) })
		r.vector(i32, op(shift, x, y), inst(row.narrow, y, x))
		r.scalar(i64, op(shift, x, y), inst(row.scalar, x, amount))
		r.vector(i64, op(shift, x, y), inst(row.wide, amount, x))
		r.vector(i64, op(shift, x, y), inst(row.wideInOrder, x, amount))
		r.vector(ir.Vec(2, ir.I16), op(shift, x, y), inst(row.pair, y, x))
	}
}

// packing has the rules that make and use pairs of 16-bit integers.
func (r *ruleSet) packing() {
	// A float result is no signalling NaN, which v_pack_b32_f16 would change.
	result := func(n variable) *pattern {
		return shared(op(ir.Part, where(typed(ir.Half, n), func(s *selector, v value) bool {
			o := s.f.Op(v)
			return o.Is(ir.OpFloating) || o == ir.FPTrunc || o == ir.FMA || o == ir.AMDDivFixup
		}), imm(0)))
	}
	for t, instruction := range map[ir.Type]isa.Op{f16: isa.VCvtPkF16F32, bf16: isa.VCvtPkBf16F32} {
		narrowed := func(n variable) *pattern { return op(ir.Part, typed(t, op(ir.FPTrunc, typed(f32, n))), imm(0)) }
		r.vector(i32, op(ir.Pack16, narrowed(x), narrowed(y)), inst(instruction, x, y))
	}
	r.vector(i32, op(ir.Pack16, result(x), result(y)), inst(isa.VPackB32F16, x, y))
	r.vector(i32, op(ir.Pack16, highHalf(x), highHalf(y)), inst(isa.VPermB32, y, x, imm(0x07060302)))
	r.vector(i32, op(ir.Pack16, highHalf(x), y), inst(isa.VAlignbitB32, y, x, imm(16)))
	r.vector(i32, op(ir.Pack16, x, highHalf(y)), inst(isa.VBfiB32, imm(0xffff), x, y))
	r.vector(i32, flagged(ir.FactLowHalf, op(ir.Pack16, x, y)), inst(isa.VLshlOrB32, y, imm(16), x))
	r.vector(i32, op(ir.Pack16, x, y), inst(isa.VPermB32, y, x, imm(0x05040100)))
	pair := ir.Vec(2, ir.I16)
	r.vector(pair, add(op(ir.Mul, x, y), z), inst(isa.VPkMadU16, x, y, z))
	for _, row := range [...]struct {
		o           ir.Op
		instruction isa.Op
	}{
		{ir.Add, isa.VPkAddU16}, {ir.Sub, isa.VPkSubI16}, {ir.Mul, isa.VPkMulLoU16},
		{ir.SMin, isa.VPkMinI16}, {ir.SMax, isa.VPkMaxI16}, {ir.UMin, isa.VPkMinU16}, {ir.UMax, isa.VPkMaxU16},
	} {
		r.direct(row.o, ir.Vec(2, ir.I16), 0, row.instruction)
	}
}

func complementary(s *selector, _ value) bool { return x.constant(s) == ^w.constant(s) }

func ascending(signed bool) func(*selector, value) bool {
	return func(s *selector, _ value) bool {
		return signed && int32(y.constant(s)) <= int32(z.constant(s)) || !signed && y.constant(s) <= z.constant(s)
	}
}

// worthFusing reports whether an instruction of three operands beats two of two. It does not if
// the scalar unit could do the inner operation, or if operands would need moving to vector registers.
func worthFusing(s *selector, v value) bool {
	scalars := 0
	for _, arg := range s.captured[:3] {
		if s.f.Op(arg) == ir.AMDUpdateDPP && s.uses[arg] == 1 {
			return false // only an instruction of two operands can fetch from another lane itself
		}
		if in := s.f.Inst(arg); !s.inVGPR[arg] && (in.Op != ir.ConstInt || !s.t.IsInline(in.Aux, isa.B32)) {
			scalars++
		}
	}
	return scalars <= s.t.ConstantBus && (s.inVGPR[s.captured[x]] || s.inVGPR[s.captured[y]]) ||
		s.f.Op(v).Is(ir.OpMinMax)
}
