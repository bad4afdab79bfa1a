package alias

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
)

// Term is an integer, brought to the width of an address, times a constant.
type Term struct {
	Of     ir.Value
	Extend ir.Op // SExt or ZExt, or 0 if it is wide enough
	Scale  int64
}

// Sum is an address or an integer as base + terms + offset, modulo the size of the address space.
// It is exact unless the value is poison, which the address of an access that runs is not.
type Sum struct {
	Base   ir.Value
	Offset int64

	terms  [6]Term
	n      int
	width  int
	visits int // more than mostVisits means that the sum is incomplete
}

const mostVisits = 40

// Terms returns the variable parts.
func (s *Sum) Terms() []Term { return s.terms[:s.n] }

// Find returns the index of the term that is a multiple of the same integer as t, or -1.
func (s *Sum) Find(t Term) int {
	return slices.IndexFunc(s.Terms(), func(o Term) bool { return o.Of == t.Of && o.Extend == t.Extend })
}

// SameTerms reports whether two sums differ only by a constant.
func (s *Sum) SameTerms(o *Sum) bool {
	return s.Base == o.Base && s.n == o.n &&
		!slices.ContainsFunc(s.Terms(), func(t Term) bool { return !slices.Contains(o.Terms(), t) })
}

// OfAddress takes a scalar pointer apart, and reports whether it reached the first that is no GEP.
// If not, the sum is still right, with a GEP as its base.
func (s *Sum) OfAddress(f *ir.Func, pointer ir.Value) bool {
	for *s = (Sum{Base: pointer, width: f.IndexType(f.Type(pointer)).Bits()}); f.Operation(s.Base) == ir.GEP; {
		if constant, ok := f.ConstOffset(s.Base); ok && s.visits < mostVisits {
			s.Base, s.Offset, s.visits = f.Arg(s.Base, 0), s.Offset+constant, s.visits+1
			continue
		}
		before := *s
		s.visits++
		constant := f.Indices(s.Base, func(index ir.Value, scale int64) { s.add(f, Term{index, ir.SExt, scale}) })
		if s.visits > mostVisits {
			*s = before
			return false
		}
		s.Base, s.Offset = f.Arg(s.Base, 0), s.Offset+constant
	}
	return true
}

// OfInteger takes a term apart in 64 bits, and reports whether it fits.
func (s *Sum) OfInteger(f *ir.Func, t Term) bool {
	*s = Sum{width: 64}
	s.add(f, t)
	return s.visits <= mostVisits
}

// Distributes reports whether extending an operation's result is the same as extending its operands.
func Distributes(in *ir.Inst, extend ir.Op) bool {
	return extend == 0 || extend == ir.SExt && in.Flags&ir.NSW != 0 || extend == ir.ZExt && in.Flags&ir.NUW != 0
}

func constantOf(f *ir.Func, v ir.Value, extend ir.Op) (int64, bool) {
	if extend == ir.ZExt {
		n, ok := f.IntValue(v)
		return int64(n), ok
	}
	return f.SignedValue(v)
}

func (s *Sum) add(f *ir.Func, t Term) {
	if width := f.Type(t.Of).Bits(); width > 64 {
		s.visits += mostVisits
	} else if width >= s.width {
		t.Extend = 0
	}
	if s.visits++; s.visits > mostVisits || s.expand(f, t) {
		return
	}
	switch i := s.Find(t); {
	case i >= 0:
		s.terms[i].Scale += t.Scale
	case s.n < len(s.terms):
		s.terms[s.n] = t
		s.n++
	default:
		s.visits += mostVisits
	}
}

// expand adds a term by its operands, if it is linear in them.
func (s *Sum) expand(f *ir.Func, t Term) bool {
	if c, ok := constantOf(f, t.Of, t.Extend); ok {
		s.Offset += c * t.Scale
		return true
	}
	in, args := f.Inst(t.Of), f.Args(t.Of)
	switch op := in.Op; {
	case op == ir.ZExt && in.Flags&ir.NNeg != 0 && f.Inst(args[0]).Flags&ir.NSW != 0, op == ir.SExt &&
		t.Extend != ir.ZExt:
		s.add(f, Term{args[0], ir.SExt, t.Scale})
	case op == ir.ZExt:
		s.add(f, Term{args[0], ir.ZExt, t.Scale})
	case op == ir.Add && Distributes(in, t.Extend), op == ir.Or && in.Flags&ir.Disjoint != 0:
		s.add(f, Term{args[0], t.Extend, t.Scale})
		s.add(f, Term{args[1], t.Extend, t.Scale})
	case op == ir.Sub && Distributes(in, t.Extend):
		s.add(f, Term{args[0], t.Extend, t.Scale})
		s.add(f, Term{args[1], t.Extend, -t.Scale})
	case (op == ir.Mul || op == ir.Shl) && Distributes(in, t.Extend) && f.Op(args[1]) == ir.ConstInt:
		c, _ := constantOf(f, args[1], t.Extend)
		if op == ir.Shl {
			c = 1 << uint64(c)
		}
		s.add(f, Term{args[0], t.Extend, t.Scale * c})
	default:
		return false
	}
	return true
}
