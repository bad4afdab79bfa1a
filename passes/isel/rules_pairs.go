package isel

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// scalarPairs does in one 64-bit instruction what the legalizer has done a dword at a time, as the vector unit must.
func (r *ruleSet) scalarPairs() {
	whole := func(low, high variable) source {
		return computed(func(s *selector) operand { return s.usePairOf(s.captured[low], s.captured[high]) })
	}
	pairs := func(s *selector, _ value) bool {
		return s.isPair(s.captured[x], s.captured[y]) && s.isPair(s.captured[z], s.captured[w])
	}
	both := func(low, high *pattern) *pattern { return where(op(ir.Join, low, high), pairs) }
	one := func(p *pattern) *pattern {
		return where(p, func(s *selector, _ value) bool { return s.isPair(s.captured[x], s.captured[y]) })
	}
	r.scalar(i64, one(op(ir.Join, not(x), not(y))), inst(isa.SNotB64, whole(x, y)))
	r.scalar(i64, both(and(x, not(z)), and(y, not(w))), inst(isa.SAndn2B64, whole(x, y), whole(z, w)))
	r.scalar(i64, both(or(x, not(z)), or(y, not(w))), inst(isa.SOrn2B64, whole(x, y), whole(z, w)))
	r.scalar(i64, both(and(x, z), and(y, w)), inst(isa.SAndB64, whole(x, y), whole(z, w)))
	r.scalar(i64, both(or(x, z), or(y, w)), inst(isa.SOrB64, whole(x, y), whole(z, w)))
	r.scalar(i64, both(xor(x, z), xor(y, w)), inst(isa.SXorB64, whole(x, y), whole(z, w)))
	anything := func() *pattern { return &pattern{} }
	choices := both(op(ir.Select, anything(), x, z), op(ir.Select, anything(), y, w))
	condition := func(s *selector, v value, i int) value { return s.f.Arg(s.f.Arg(v, i), 0) }
	r.scalar(i64, where(choices, func(s *selector, v value) bool { return condition(s, v, 0) == condition(s, v, 1) }),
		by(0, func(s *selector, v value, dst operand) {
			s.choose(dst, condition(s, v, 0), whole(x, y).operand(s), whole(z, w).operand(s))
		}))
	r.scalar(i32, one(add(op(ir.Ctpop, y), op(ir.Ctpop, x))), inst(isa.SBcnt1I32B64, whole(x, y)))
	r.scalar(i32, one(op(ir.UMin, op(ir.LeadingZeros, y), or(op(ir.LeadingZeros, x), imm(32)))),
		inst(isa.SFlbitI32B64, whole(x, y)))
	r.scalar(i32, one(op(ir.UMin, op(ir.TrailingZeros, x), or(op(ir.TrailingZeros, y), imm(32)))),
		inst(isa.SFf1I32B64, whole(x, y)))
}

// isPair reports whether two dwords are an aligned pair of registers, or make an inline constant.
func (s *selector) isPair(low, high value) bool {
	f := s.f
	if f.Op(low) == ir.ConstInt && f.Op(high) == ir.ConstInt {
		return s.t.IsInline(s.constant(low)|s.constant(high)<<32, isa.B64)
	}
	if f.Op(low) != ir.Part || f.Op(high) != ir.Part || f.Arg(low, 0) != f.Arg(high, 0) || !s.visible(low) {
		return false
	}
	at := s.constant(f.Arg(low, 1))
	return at%2 == 0 && s.constant(f.Arg(high, 1)) == at+1
}

func (s *selector) usePairOf(low, high value) operand {
	if s.f.IsConst(low) {
		return mir.Imm64(s.constant(low) | s.constant(high)<<32)
	}
	return s.arg(low, 0).Part(int(s.constant(s.f.Arg(low, 1))), 2)
}
