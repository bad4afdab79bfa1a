package isel

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// The results here take more than one instruction.

func tuple(s *selector, v value, dst operand) {
	args := append(make([]operand, 0, 9), dst)
	for _, arg := range s.f.Args(v) {
		part := s.useOrNone(arg)
		// Neighbouring registers are copied together, which may take one move for two.
		if last := &args[len(args)-1]; len(args)%2 == 0 && last.Size == 1 && part.IsVirtual() && last.Kind == part.Kind &&
			last.End() == part.Reg && s.m.Whole(part.Reg).Reg+1 <= part.Reg && (last.Reg-s.m.Whole(part.Reg).Reg)%2 == 0 {
			last.Size++
			args = append(args, operand{})
			continue
		}
		args = append(args, part)
	}
	kept := args[:0]
	for _, o := range args {
		if o.Size != 0 {
			kept = append(kept, o)
		}
	}
	s.emit(mir.Tuple, kept...)
}

// dword returns one dword of a value, without making the tuple if the value is one only in name.
func (s *selector) dword(v value, n int) operand {
	if s.f.Op(v) == ir.Join && s.visible(v) {
		return s.arg(v, n)
	}
	return s.use(v).Part(n, 1)
}

func (s *selector) lowDword(v value) operand { return s.dword(v, 0) }

// withCarries adds or subtracts x and y a dword at a time.
func withCarries(first, rest isa.Op) func(*selector, value, operand) {
	return func(s *selector, _ value, dst operand) {
		parts, carry := append(make([]operand, 0, 9), dst), operand{}
		for i := range int(dst.Size) {
			part, a, b, in := s.m.NewReg(dst.Kind, 1), s.dword(s.captured[x], i), s.dword(s.captured[y], i), carry
			switch parts = append(parts, part); {
			case dst.Kind == mir.SGPR:
				s.emit([...]isa.Op{first, rest}[min(i, 1)], part, a, b)
			case i == 0:
				carry = s.m.NewMask()
				s.emit(first, part, carry, a, b)
			case i+1 < int(dst.Size):
				carry = s.m.NewMask()
				s.emit(rest, part, carry, a, b, in)
			default:
				s.emit(rest, part, s.unusedMask(), a, b, in)
			}
		}
		s.emit(mir.Tuple, parts...)
	}
}

// product multiplies x and y with one instruction for each half.
func product(low, high isa.Op) func(*selector, value, operand) {
	return func(s *selector, _ value, dst operand) {
		lo, hi := s.m.NewReg(dst.Kind, 1), s.m.NewReg(dst.Kind, 1)
		s.emit(high, hi, x.operand(s), y.operand(s))
		s.emit(low, lo, x.operand(s), y.operand(s))
		s.emit(mir.Tuple, dst, lo, hi)
	}
}

// carryIn adds the mask y to x, or subtracts it.
func carryIn(instruction isa.Op) func(*selector, value, operand) {
	return func(s *selector, _ value, dst operand) {
		s.emit(instruction, dst, s.unusedMask(), mir.Imm(0), x.operand(s), y.operand(s))
	}
}

// scalarFunnel shifts x:y right by z as one 64-bit value.
func scalarFunnel(s *selector, _ value, dst operand) {
	joined, shifted, amount := s.sgpr(2), s.sgpr(2), z.operand(s)
	if !amount.IsImm() {
		amount = s.sgpr(1)
		s.emit(isa.SAndB32, amount, z.operand(s), mir.Imm(31))
	}
	s.emit(mir.Tuple, joined, y.operand(s), x.operand(s))
	s.emit(isa.SLshrB64, shifted, joined, amount)
	s.emit(mir.Copy, dst, shifted.Part(0, 1))
}

// floatOps is the instructions that divide in one precision.
type floatOps struct {
	scale, rcp, fma, mul, fmas, fixup isa.Op
	one                               operand
}

// divide is the sequence that the hardware's division instructions are made for: see v_div_scale.
func divide(ops floatOps) func(*selector, value, operand) {
	return func(s *selector, _ value, dst operand) {
		size, n, d := int(dst.Size), x.operand(s), y.operand(s)
		step := func(instruction isa.Op, sources ...operand) operand {
			result := s.vgpr(size)
			s.emit(instruction, append([]operand{result}, sources...)...)
			return result
		}
		top, bottom, flag := s.vgpr(size), s.vgpr(size), s.m.NewMask()
		s.emit(ops.scale, bottom, s.unusedMask(), d, d, n)
		s.emit(ops.scale, top, flag, n, d, n)
		inverse, negated := step(ops.rcp, bottom), bottom.With(isa.Neg)
		restore := s.keepDenormals(size == 1)
		for range size {
			inverse = step(ops.fma, step(ops.fma, negated, inverse, ops.one), inverse, inverse)
		}
		quotient := step(ops.mul, top, inverse)
		if size == 1 {
			quotient = step(ops.fma, step(ops.fma, negated, quotient, top), inverse, quotient)
		}
		rest := step(ops.fma, negated, quotient, top)
		restore()
		if size == 2 && s.quirks.DivScaleFlagBug {
			sameBottom, sameTop := s.m.NewMask(), s.m.NewMask()
			flag = s.m.NewMask()
			s.emit(isa.VCmpEqU32, sameBottom, d.Part(1, 1), bottom.Part(1, 1))
			s.emit(isa.VCmpEqU32, sameTop, n.Part(1, 1), top.Part(1, 1))
			s.emit(isa.SXorB64, flag, sameTop, sameBottom)
		}
		s.emit(mir.Copy, s.m.VCC(), flag)
		s.emit(ops.fixup, dst, step(ops.fmas, rest, inverse, quotient, s.m.VCC()), d, n)
	}
}

// keepDenormals switches f32 denormals on if they are wanted and may be off, and returns how to switch back.
func (s *selector) keepDenormals(wanted bool) (restore func()) {
	mode, dynamic := s.m.Mode, wanted && callconv.DynamicDenormals(s.f)
	if !wanted || mode.Denormals32 == callconv.KeepDenormals && !dynamic {
		return func() {}
	}
	field := mir.Imm(uint32(isa.Hwreg{ID: isa.HwregMode, Offset: 4, Width: 2}.Pack()))
	set := func(bits uint8) {
		if s.t.HasOp(isa.SDenormMode) && !dynamic {
			s.emit(isa.SDenormMode, mir.Imm(uint32(bits|mode.Denormals64<<2))).Flags |= mir.Pinned
		} else {
			s.emit(isa.SSetregImm32B32, field, mir.Imm(uint32(bits))).Flags |= mir.Pinned
		}
	}
	if !dynamic {
		set(callconv.KeepDenormals)
		return func() { set(mode.Denormals32) }
	}
	before := s.sgpr(1)
	s.emit(isa.SGetregB32, before, field).Flags |= mir.Pinned
	set(callconv.KeepDenormals)
	return func() { s.emit(isa.SSetregB32, field, before).Flags |= mir.Pinned }
}
