package strength

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/internal/edit"
)

// term is an integer, extended to 64 bits, times a constant.
type term struct {
	of     value
	extend ir.Op // SExt or ZExt, or 0 for an i64
	scale  int64
}

// sum is an address or an integer as base + terms + offset, modulo 2^64.
type sum struct {
	base   value
	terms  [6]term
	n      int
	offset int64
	visits int // more than mostVisits means that the sum is incomplete
}

const mostVisits = 40

func (s *sum) list() []term { return s.terms[:s.n] }

func (s *sum) find(t term) int {
	return slices.IndexFunc(s.list(), func(o term) bool { return o.of == t.of && o.extend == t.extend })
}

// sameTerms reports whether two sums differ only by a constant.
func (s *sum) sameTerms(o *sum) bool {
	return s.base == o.base && s.n == o.n && !slices.ContainsFunc(s.list(), func(t term) bool { return !slices.Contains(o.list(), t) })
}

// ofAddress takes a pointer apart, and reports whether it has a variable part that fits.
func (s *sum) ofAddress(f *ir.Func, pointer value) bool {
	for *s = (sum{base: pointer}); f.Op(s.base) == ir.GEP && s.visits <= mostVisits; s.base = f.Arg(s.base, 0) {
		s.visits++
		constant := edit.Indices(f, s.base, func(index value, scale int64) {
			switch width := f.Type(index).Bits(); {
			case width == 64:
				s.add(f, term{index, 0, scale})
			case width < 64:
				s.add(f, term{index, ir.SExt, scale})
			default:
				s.visits += mostVisits
			}
		})
		s.offset += constant
	}
	return s.n > 0 && s.visits <= mostVisits
}

// distributes reports whether extending an operation's result is the same as extending its operands.
func distributes(in *ir.Inst, extend ir.Op) bool {
	return extend == 0 || extend == ir.SExt && in.Flags&ir.NSW != 0 || extend == ir.ZExt && in.Flags&ir.NUW != 0
}

func constantOf(f *ir.Func, v value, extend ir.Op) (int64, bool) {
	if extend == ir.ZExt {
		n, ok := f.IntValue(v)
		return int64(n), ok
	}
	return f.SignedValue(v)
}

func (s *sum) add(f *ir.Func, t term) {
	if s.visits++; s.visits > mostVisits || s.expand(f, t) {
		return
	}
	switch i := s.find(t); {
	case i >= 0:
		s.terms[i].scale += t.scale
	case s.n < len(s.terms):
		s.terms[s.n] = t
		s.n++
	default:
		s.visits += mostVisits
	}
}

// expand adds a term by its operands, if it is linear in them.
func (s *sum) expand(f *ir.Func, t term) bool {
	if c, ok := constantOf(f, t.of, t.extend); ok {
		s.offset += c * t.scale
		return true
	}
	in, args := f.Inst(t.of), f.Args(t.of)
	switch op := in.Op; {
	case op == ir.ZExt && in.Flags&ir.NNeg != 0 && f.Inst(args[0]).Flags&ir.NSW != 0, op == ir.SExt && t.extend != ir.ZExt:
		s.add(f, term{args[0], ir.SExt, t.scale})
	case op == ir.ZExt:
		s.add(f, term{args[0], ir.ZExt, t.scale})
	case op == ir.Add && distributes(in, t.extend), op == ir.Or && in.Flags&ir.Disjoint != 0:
		s.add(f, term{args[0], t.extend, t.scale})
		s.add(f, term{args[1], t.extend, t.scale})
	case op == ir.Sub && distributes(in, t.extend):
		s.add(f, term{args[0], t.extend, t.scale})
		s.add(f, term{args[1], t.extend, -t.scale})
	case (op == ir.Mul || op == ir.Shl) && distributes(in, t.extend) && f.Op(args[1]) == ir.ConstInt:
		c, _ := constantOf(f, args[1], t.extend)
		if op == ir.Shl {
			c = 1 << uint64(c)
		}
		s.add(f, term{args[0], t.extend, t.scale * c})
	default:
		return false
	}
	return true
}
