package isel

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

func (r *ruleSet) wideArithmetic() {
	zero := computed(func(*selector) operand { return mir.Imm64(0) })
	r.vector(i64, flagged(ir.FactUnsigned24, op(ir.MulWideU, x, y)), by(0, product(isa.VMulU32U24, isa.VMulHiU32U24)))
	for _, row := range [...]struct {
		o                 ir.Op
		noCarry, mad, top isa.Op
	}{
		{ir.MulWideU, isa.VMadNcU64U32, isa.VMadU64U32, isa.VMulHiU32},
		{ir.MulWideS, isa.VMadNcI64I32, isa.VMadI64I32, isa.VMulHiI32},
	} {
		for _, mad := range [...]isa.Op{row.noCarry, row.mad} {
			r.vector(i64, add(op(row.o, x, y), z), inst(mad, x, y, z))
			r.vector(i64, op(row.o, x, y), inst(mad, x, y, zero))
		}
		r.vector(i64, op(row.o, x, y), by(0, product(isa.VMulLoU32, row.top)))
	}
	r.vector(i64, add(shared(shl(x, number(y, func(n uint64) bool { return n <= 4 }))), z), inst(isa.VLshlAddU64, x, y, z))
	r.scaledIndices()
	r.direct(ir.Add, i64, 0, isa.VAddNcU64)
	r.direct(ir.Sub, i64, 0, isa.VSubNcU64)
	r.vector(i64, add(x, y), inst(isa.VLshlAddU64, x, imm(0), y))
	r.vector(anyType, where(add(x, y), isLong), by(0, withCarries(isa.VAddCoU32, isa.VAddcCoU32)))
	r.vector(anyType, where(op(ir.Sub, x, y), isLong), by(0, withCarries(isa.VSubCoU32, isa.VSubbCoU32)))
	r.scalar(anyType, where(add(x, y), isLong), by(0, withCarries(isa.SAddU32, isa.SAddcU32)))
	r.scalar(anyType, where(op(ir.Sub, x, y), isLong), by(0, withCarries(isa.SSubU32, isa.SSubbU32)))
}

func isLong(s *selector, v value) bool { return s.f.Type(v).IsInt() && s.f.Type(v).Bits() > 32 }

// scaledIndices extends, scales and adds a 32-bit index in one multiply-add. That
// takes as long as four plain instructions, so an offset that many share is left alone.
func (r *ruleSet) scaledIndices() {
	const mostUses = 2
	few := func(of *pattern) *pattern {
		return where(shared(of), func(s *selector, v value) bool { return s.multiplyAdds && s.uses[v] <= mostUses && s.inVGPR[v] })
	}
	amount := func() *pattern { return number(y, func(n uint64) bool { return n <= 6 }) }
	scale := computed(func(s *selector) operand { return mir.Imm(1 << y.constant(s)) })
	signed := func() *pattern { return shared(op(ir.Join, x, shared(op(ir.AShr, x, imm(31))))) }
	inHalves := where(op(ir.Join, shared(shl(x, amount())), shared(op(ir.AShr, x, number(w, nil)))), func(s *selector, _ value) bool {
		return y.constant(s)+w.constant(s) == 32
	})
	r.vector(i64, add(few(shl(signed(), amount())), z), inst(isa.VMadI64I32, x, scale, z))
	r.vector(i64, add(few(inHalves), z), inst(isa.VMadI64I32, x, scale, z))
	r.vector(i64, add(few(shl(shared(op(ir.Join, x, imm(0))), amount())), z), inst(isa.VMadU64U32, x, scale, z))
	if !r.t.HasOp(isa.VLshlAddU64) {
		r.vector(i64, add(few(signed()), z), inst(isa.VMadI64I32, x, imm(1), z))
	}
}

// worthWidening reports whether x*y + z is better done by the wide multiply-add, for which z must be free to start a pair.
func worthWidening(s *selector, v value) bool {
	product := s.f.Arg(v, 0)
	if product == s.captured[z] {
		product = s.f.Arg(v, 1)
	}
	source, _ := s.alias(s.captured[z])
	return s.multiplyAdds && s.inVGPR[product] && s.inVGPR[s.captured[z]] && source == 0 && s.f.Op(s.captured[z]) != ir.Phi &&
		s.f.Inst(product).Flags&(ir.FactUnsigned24|ir.FactSigned24) == 0 && !s.f.IsConst(s.captured[y])
}

func narrowMultiplyAdd(s *selector, _ value, dst operand) {
	addend, sum := s.vgpr(2), s.vgpr(2)
	s.emit(mir.Tuple, addend, z.operand(s), mir.Gap(1))
	s.emit(isa.VMadU64U32, sum, s.unusedMask(), x.operand(s), y.operand(s), addend)
	s.emit(mir.Copy, dst, sum.Part(0, 1))
}

// carry is a comparison's result that an addition is to write.
type carry struct {
	sum  value
	mask operand
}

// carriesOut takes a + b < a from the addition itself.
func (r *ruleSet) carriesOut() {
	overflowed := func(s *selector, v value) value {
		sum, addend, p := s.f.Arg(v, 0), s.f.Arg(v, 1), s.f.Inst(v).Pred()
		if p == ir.IntUGT {
			sum, addend = addend, sum
		}
		if p != ir.IntUGT && p != ir.IntULT || s.f.Op(sum) != ir.Add || s.f.Inst(sum).Block != s.block || !s.inVGPR[sum] ||
			!slices.Contains(s.f.Args(sum), addend) || slices.ContainsFunc(s.carries, func(c carry) bool { return c.sum == sum }) ||
			slices.ContainsFunc(s.f.Args(sum), func(arg value) bool { return s.f.Op(arg) == ir.MulWideU && s.uses[arg] == 1 }) {
			return 0
		}
		return sum
	}
	const mostPending = 16
	r.vector(ir.I1, where(op(ir.ICmp), func(s *selector, v value) bool { return len(s.carries) < mostPending && overflowed(s, v) != 0 }),
		by(0, func(s *selector, v value, dst operand) {
			sum := overflowed(s, v)
			s.use(sum)
			s.carries = append(s.carries, carry{sum, dst})
		}))
}

// addWithCarry selects v if it is an addition whose carry is wanted.
func (s *selector) addWithCarry(v value, dst operand) bool {
	i := slices.IndexFunc(s.carries, func(c carry) bool { return c.sum == v })
	if i < 0 {
		return false
	}
	a, b, out := s.f.Arg(v, 0), s.f.Arg(v, 1), s.carries[i].mask
	if s.carries = slices.Delete(s.carries, i, i+1); dst.Size == 1 {
		s.emit(isa.VAddCoU32, dst, out, s.use(a), s.use(b))
		return true
	}
	lo, hi, between := s.vgpr(1), s.vgpr(1), s.m.NewMask()
	s.emit(isa.VAddCoU32, lo, between, s.dword(a, 0), s.dword(b, 0))
	s.emit(isa.VAddcCoU32, hi, out, s.dword(a, 1), s.dword(b, 1), between)
	s.emit(mir.Tuple, dst, lo, hi)
	return true
}
