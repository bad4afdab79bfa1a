package isel

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// dot gathers the products of two dwords' bytes. A sum of one dword's bytes has no second dword.
type dot struct {
	of     [2]value
	signed [2]bool
	terms  [4]value // by byte
}

// sumOfDots is a tree of additions, taken apart.
type sumOfDots struct {
	dots []dot
	rest []value
	left int // how many more additions may be taken apart
}

// findDotProducts reports whether a sum has all four terms of a dot product, and leaves them in s.sum.
func (s *selector) findDotProducts(v value) bool {
	const mostAdditions = 40
	s.sum = sumOfDots{s.sum.dots[:0], s.sum.rest[:0], mostAdditions}
	s.gatherTerms(s.f.Arg(v, 0))
	s.gatherTerms(s.f.Arg(v, 1))
	s.sum.dots = slices.DeleteFunc(s.sum.dots, func(d dot) bool {
		if !slices.Contains(d.terms[:], 0) && s.dotInstruction(d) != 0 {
			return false
		}
		s.sum.rest = append(s.sum.rest, slices.DeleteFunc(d.terms[:], func(term value) bool { return term == 0 })...)
		return true
	})
	return len(s.sum.dots) > 0
}

func (s *selector) gatherTerms(v value) {
	in, sum := s.f.Inst(v), &s.sum
	own := in.Block == s.block && s.uses[v] == 1
	if own && in.Op == ir.Add && sum.left > 0 {
		sum.left--
		s.gatherTerms(s.f.Arg(v, 0))
		s.gatherTerms(s.f.Arg(v, 1))
		return
	}
	a := s.fieldOf(v)
	b := bitField{0, a.offset, a.width, a.signed}
	if own && in.Op == ir.Mul && in.Flags&(ir.FactUnsigned24|ir.FactSigned24) != 0 {
		if a, b = s.fieldOf(s.f.Arg(v, 0)), s.fieldOf(s.f.Arg(v, 1)); a.of > b.of {
			a, b = b, a
		}
	}
	if a.width == 8 && b.width == 8 && a.offset == b.offset && a.offset%8 == 0 && a.offset < 32 {
		key := dot{of: [2]value{a.of, b.of}, signed: [2]bool{a.signed, b.signed}}
		i := slices.IndexFunc(sum.dots, func(d dot) bool { return d.of == key.of && d.signed == key.signed && d.terms[a.offset/8] == 0 })
		if i < 0 {
			i, sum.dots = len(sum.dots), append(sum.dots, key)
		}
		sum.dots[i].terms[a.offset/8] = v
		return
	}
	sum.rest = append(sum.rest, v)
}

func (s *selector) dotInstruction(d dot) isa.Op {
	switch {
	case !d.signed[0] && !d.signed[1]:
		return isa.VDot4U32U8
	case s.t.HasOp(isa.VDot4I32Iu8):
		return isa.VDot4I32Iu8
	case d.signed[0] && d.signed[1] && s.t.HasOp(isa.VDot4I32I8):
		return isa.VDot4I32I8
	}
	return 0
}

func dotProducts(s *selector, _ value, dst operand) {
	total := mir.Imm(0)
	for i, term := range s.sum.rest {
		if before := total; i == 0 {
			total = s.use(term)
		} else {
			total = s.vgpr(1)
			s.emit(isa.VAddU32, total, before, s.use(term))
		}
	}
	for i, d := range s.sum.dots {
		instruction, factors, next := s.dotInstruction(d), [2]operand{1: mir.Imm(0x01010101)}, dst
		for n, of := range d.of {
			if of != 0 {
				factors[n] = s.use(of)
			}
			if d.signed[n] && instruction == isa.VDot4I32Iu8 {
				factors[n].Mods |= isa.Neg
			}
		}
		if i < len(s.sum.dots)-1 {
			next = s.vgpr(1)
		}
		s.emit(instruction, next, factors[0], factors[1], total)
		total = next
	}
}
