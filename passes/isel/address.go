package isel

import (
	"math"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// place is the address operands of a memory instruction.
type place struct {
	vector, scalar, soffset operand
	offset                  int32
	flags                   isa.AttrFlags
}

// sum is an address as a value, which may be 0, plus a constant.
type sum struct {
	base   value
	offset int64
	// valid says that base is a proper address too, not one that only the offset brings back in range.
	valid bool
}

func (s *selector) splitOffset(address value) sum {
	if c, ok := s.f.SignedValue(address); ok {
		return sum{0, c, true}
	}
	if s.f.Op(address) == ir.Add && s.visible(address) {
		if c, ok := s.f.SignedValue(s.f.Arg(address, 1)); ok {
			return sum{s.f.Arg(address, 0), c, s.f.Inst(address).Flags&ir.NUW != 0}
		}
	}
	return sum{address, 0, true}
}

// fitting splits off the offset if an instruction can hold it.
func (s *selector) fitting(instruction isa.Op, address value, needsValid bool) sum {
	if a := s.splitOffset(address); s.t.OffsetFits(instruction, a.offset) && (a.valid || !needsValid) {
		return a
	}
	return sum{address, 0, true}
}

// baseOf returns the operand of a sum's base, which is zero if there is none.
func (s *selector) baseOf(a sum, bank mir.Kind, size int) operand {
	if a.base == 0 {
		return mir.Imm64(0).Part(0, size)
	}
	return s.useIn(bank, a.base)
}

// scalarPlus matches the sum of a value in scalar registers and another.
func (s *selector) scalarPlus(v value) (scalar, other value) {
	if s.f.Op(v) == ir.Add && s.visible(v) {
		for i := range 2 {
			if scalar = s.f.Arg(v, i); !s.inVGPR[scalar] && s.f.Op(scalar) != ir.Join || !s.inVGPR[scalar] && s.inVGPR[v] {
				return scalar, s.f.Arg(v, 1-i)
			}
		}
	}
	return 0, 0
}

// dwordOffset returns the i32 that an i64 extends, if a 32-bit offset register can stand for it.
func (s *selector) dwordOffset(v value, signed bool) value {
	if s.f.Op(v) != ir.Join || !s.visible(v) || signed && s.f.Inst(v).Flags&ir.FactLowNatural == 0 {
		return 0
	}
	if high, ok := s.f.IntValue(s.f.Arg(v, 1)); !ok || high != 0 {
		return 0
	}
	return s.f.Arg(v, 0)
}

func (s *selector) scalarAddress(instruction isa.Op, address value, skip int64) place {
	a := s.splitOffset(address)
	if a.offset < 0 || a.offset+skip > math.MaxInt32 || a.offset%4 != 0 && instruction.Info().Bytes >= 4 {
		a = sum{base: address}
	}
	if a.offset += skip; !s.t.OffsetFits(instruction, a.offset) {
		return place{scalar: s.baseOf(a, mir.SGPR, 2), soffset: s.inSGPR(mir.Imm(uint32(a.offset)))}
	}
	if base, other := s.scalarPlus(a.base); base != 0 && (a.offset == 0 || s.t.Has(isa.SMEMOffsetAndSOffset)) {
		if offset := s.dwordOffset(other, false); offset != 0 {
			return place{scalar: s.use(base), soffset: s.use(offset), offset: int32(a.offset)}
		}
	}
	return place{scalar: s.baseOf(a, mir.SGPR, 2), offset: int32(a.offset)}
}

func (s *selector) inSGPR(o operand) operand {
	r := s.sgpr(int(o.Size))
	s.emit(mir.Copy, r, o)
	return r
}

func (s *selector) address(via family, instruction isa.Op, space int, address value) place {
	switch {
	case via == viaLDS:
		a := s.fitting(instruction, address, s.quirks.DSOffsetNeedsPositiveBase)
		return place{vector: s.baseOf(a, mir.VGPR, 1), offset: int32(a.offset)}
	case via == viaScratch:
		return s.scratchAddress(instruction, address)
	case via == viaBuffer && space == ir.PrivateSpace:
		return s.privateBufferAddress(instruction, address)
	case via == viaBuffer:
		return s.globalBufferAddress(instruction, address)
	case via == viaGlobal && !s.undefined(address):
		if at, ok := s.scalarBaseAddress(instruction, address); ok {
			return at
		}
	}
	// A flat instruction picks its address space by the base alone.
	a := s.fitting(instruction, address, space == ir.FlatSpace)
	return place{vector: s.baseOf(a, mir.VGPR, 2), offset: int32(a.offset)}
}

// scalarBaseAddress is a 64-bit base in scalar registers plus a 32-bit offset in a vector register.
func (s *selector) scalarBaseAddress(instruction isa.Op, address value) (place, bool) {
	if a := s.splitOffset(address); a.base != 0 && !s.inVGPR[a.base] && a.offset > s.t.Offsets.Global.Max && a.offset <= math.MaxInt32 {
		near := a.offset & s.t.Offsets.Global.Max
		return place{vector: mir.Imm(uint32(a.offset - near)), scalar: s.use(a.base), offset: int32(near)}, true
	}
	a := s.fitting(instruction, address, false)
	if !s.inVGPR[a.base] {
		return place{vector: mir.Imm(0), scalar: s.baseOf(a, mir.SGPR, 2), offset: int32(a.offset)}, true
	}
	if base, other := s.scalarPlus(a.base); base != 0 {
		if offset := s.dwordOffset(other, s.quirks.SignedVectorOffset); offset != 0 {
			at := place{scalar: s.use(base), offset: int32(a.offset)}
			if index := s.scaledIndex(offset, instruction); index != 0 {
				offset, at.flags = index, isa.AttrScaleOffset
			}
			at.vector = s.use(offset)
			return at, true
		}
		if index := s.scaledIndex(other, instruction); index != 0 && s.f.Op(index) == ir.Join && s.visible(index) {
			if high := s.f.Arg(index, 1); s.f.Op(high) == ir.AShr && s.f.Arg(high, 0) == s.f.Arg(index, 0) && s.f.Op(s.f.Arg(high, 1)) == ir.ConstInt && s.constant(s.f.Arg(high, 1)) == 31 {
				return place{vector: s.arg(index, 0), scalar: s.use(base), offset: int32(a.offset), flags: isa.AttrScaleOffset}, true
			}
		}
	}
	return place{}, false
}

// scaledIndex returns the index that an offset is the access's size times, if the chip can do that multiplication; or 0.
// An i32 offset must be known not to have overflowed.
func (s *selector) scaledIndex(offset value, instruction isa.Op) value {
	if !s.t.Has(isa.ScaleOffset) || s.f.Op(offset) != ir.Shl || !s.visible(offset) || s.f.Type(offset) == i32 && s.f.Inst(offset).Flags&ir.NUW == 0 {
		return 0
	}
	if amount, ok := s.f.IntValue(s.f.Arg(offset, 1)); !ok || uint64(1)<<amount != uint64(instruction.Info().Bytes) {
		return 0
	}
	return s.f.Arg(offset, 0)
}

// zeroOffset is the scalar offset of a buffer instruction that needs none.
func (s *selector) zeroOffset() operand {
	if s.t.Has(isa.RestrictedSOffset) {
		return mir.Phys(isa.Null, 1)
	}
	return mir.Imm(0)
}

// frameRegisterOf returns the register that holds a base, in the wave's bytes, if it is the frame's or the stack's.
func (s *selector) frameRegisterOf(base value) (operand, bool) {
	switch op := s.f.Op(base); {
	case op == ir.FrameBase:
		return mir.Phys(s.m.Frame.Base, 1), true
	case op == ir.StackPointer && !s.m.Frame.Dynamic:
		return mir.Phys(mir.StackPointer, 1), true
	}
	return operand{}, false
}

func (s *selector) privateBufferAddress(instruction isa.Op, address value) place {
	s.m.Frame.Size = max(s.m.Frame.Size, s.leastFrame())
	at := place{scalar: s.m.ScratchDescriptor(), soffset: s.zeroOffset()}
	a := s.fitting(instruction, address, s.t.Has(isa.PrivateRangeChecked))
	if register, ok := s.frameRegisterOf(a.base); ok {
		at.soffset = register
	} else if a.base != 0 {
		at.vector, at.flags = s.useIn(mir.VGPR, a.base), isa.AttrOffen
	}
	at.offset = int32(a.offset)
	return at
}

// leastFrame makes an entry point that touches private memory set it up.
func (s *selector) leastFrame() int {
	if s.m.Role == mir.Callable {
		return 0
	}
	return 4
}

func (s *selector) scratchAddress(instruction isa.Op, address value) place {
	s.m.Frame.Size = max(s.m.Frame.Size, s.leastFrame())
	a := s.fitting(instruction, address, !s.t.Has(isa.SignedScratchBase))
	if a.offset < 0 && (a.base == 0 || s.quirks.NegativeScratchOffsetBug || s.quirks.NegativeUnalignedScratchBug) {
		a = sum{base: address}
	}
	at := place{offset: int32(a.offset)}
	register, isFrame := s.frameRegisterOf(a.base)
	switch {
	case isFrame:
		at.scalar = register
	case s.inVGPR[a.base]:
		at.vector = s.use(a.base)
	case a.base != 0 || !s.t.Has(isa.ScratchST):
		at.scalar = s.baseOf(a, mir.SGPR, 1)
	}
	return at
}
