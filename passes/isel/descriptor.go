package isel

import (
	"cmp"
	"math"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

// globalBufferAddress puts the uniform part of an address in a descriptor that covers all memory.
func (s *selector) globalBufferAddress(instruction isa.Op, address value) place {
	a, at := s.splitOffset(address), place{soffset: s.zeroOffset()}
	switch {
	case s.t.OffsetFits(instruction, a.offset):
		at.offset = int32(a.offset)
	case a.offset > 0 && a.offset <= math.MaxInt32:
		at.soffset = mir.Imm(uint32(a.offset))
	default:
		a = sum{base: address}
	}
	base, records := mir.Imm64(0), ^uint32(0)
	if s.undefined(a.base) {
		base = mir.Gap(2)
	} else if !s.inVGPR[a.base] {
		base = s.baseOf(a, mir.SGPR, 2)
	} else if scalar, other := s.scalarPlus(a.base); scalar != 0 && scalar == s.f.Arg(a.base, 0) && s.f.Inst(a.base).Flags&ir.FactBased != 0 {
		// A descriptor's base has 48 bits, so it cannot be an offset that may be negative.
		base, at.vector, at.flags, records = s.use(scalar), s.use(other), isa.AttrAddr64, 0
	} else {
		at.vector, at.flags, records = s.use(a.base), isa.AttrAddr64, 0
	}
	at.scalar = s.descriptorFor(base, records, a.base)
	return at
}

// descriptor is a buffer descriptor that the rest of the block reads.
type descriptor struct {
	dst, base operand
	records   uint32
	after     value     // the IR instruction directly after which it is still to be built
	tuple     *mir.Inst // that builds it, once it is
}

// descriptorFor returns the registers of a descriptor. One that a later access has is built earlier instead, to serve
// both.
func (s *selector) descriptorFor(base operand, records uint32, address value) operand {
	const mostKept = 6
	same := func(d descriptor) bool { return d.base == base && d.records == records }
	d := descriptor{base: base, records: records}
	if i := slices.IndexFunc(s.descriptors, same); i < 0 {
		d.dst = s.sgpr(4)
	} else if d.dst = s.descriptors[i].dst; s.descriptors[i].tuple == nil {
		return d.dst
	} else {
		s.drop(s.descriptors[i].tuple)
		s.descriptors = slices.Delete(s.descriptors, i, i+1)
	}
	if s.earlyDescriptors {
		d.after = s.anchor(address)
	}
	if d.after == 0 {
		d.tuple = s.emit(mir.Tuple, d.dst, base, mir.Imm(records), mir.Imm(s.bufferFormat()))
	}
	if oldest := slices.IndexFunc(s.descriptors, isBuilt); oldest >= 0 && len(s.descriptors) >= mostKept {
		s.descriptors = slices.Delete(s.descriptors, oldest, oldest+1)
	}
	s.descriptors = append(s.descriptors, d)
	return d.dst
}

func isBuilt(d descriptor) bool { return d.tuple != nil }

// anchor returns the instruction in this block after which an address starts to be worked out, or 0.
func (s *selector) anchor(address value) value {
	const longest = 16
	insts := s.f.Insts(s.block)
	i := s.position - 1
	for i >= 0 && insts[i] != address && s.position-i < longest*longest {
		i--
	}
	if i < 0 || insts[i] != address || s.f.Op(address) == ir.Phi {
		return 0
	}
	scalar, _ := s.scalarPlus(address)
	for end := i; s.inVGPR[address] && i > 0 && end-i < longest && insts[i] != scalar && s.f.Op(insts[i-1]) != ir.Phi &&
		s.feeds(insts[i], insts[i+1:end+1], address); {
		i--
	}
	return insts[i]
}

// feeds reports whether v is an address, or an operand of one of the instructions that lead up to it.
func (s *selector) feeds(v value, later []value, address value) bool {
	return v == address || slices.ContainsFunc(later, func(user value) bool { return slices.Contains(s.f.Args(user), v) })
}

// buildDescriptors emits those that follow v. Their constant dwords are registers, which shareConstants makes common to the block.
func (s *selector) buildDescriptors(v value) {
	constant := func(op isa.Op, size int, args ...operand) operand {
		dst := s.sgpr(size)
		s.shared = append(s.shared, s.emit(op, append([]operand{dst}, args...)...))
		return dst
	}
	for i := range s.descriptors {
		d := &s.descriptors[i]
		if d.after != v {
			continue
		}
		d.after = 0
		format := constant(mir.Copy, 1, mir.Imm(s.bufferFormat()))
		switch records := constant(mir.Copy, 1, mir.Imm(d.records)); {
		case d.records != 0:
			d.tuple = s.emit(mir.Tuple, d.dst, d.base.Part(0, 1), d.base.Part(1, 1), records, format)
		case d.base == mir.Imm64(0):
			upper := constant(mir.Tuple, 2, records, format)
			d.tuple = s.emit(mir.Tuple, d.dst, constant(mir.Tuple, 2, records, records), upper)
		default:
			d.tuple = s.emit(mir.Tuple, d.dst, d.base, constant(mir.Tuple, 2, records, format))
		}
	}
}

// shareConstants removes from a finished block all but the first of each constant that descriptors use.
func (s *selector) shareConstants() {
	if len(s.shared) == 0 {
		return
	}
	candidates, first := map[*mir.Inst]bool{}, map[operand]operand{}
	for _, in := range s.shared {
		candidates[in] = true
	}
	s.shared = s.shared[:0]
	s.out = slices.DeleteFunc(s.out, func(in *mir.Inst) bool {
		for i := 1; in.Op == mir.Tuple && i < len(in.Args); i++ {
			in.Args[i] = cmp.Or(first[in.Args[i]], in.Args[i])
		}
		if !candidates[in] {
			return false
		}
		i := slices.IndexFunc(s.shared, func(kept *mir.Inst) bool { return slices.Equal(kept.Sources(), in.Sources()) })
		if i < 0 {
			s.shared = append(s.shared, in)
		} else {
			first[in.Args[0]] = s.shared[i].Args[0]
		}
		return i >= 0
	})
	s.shared = s.shared[:0]
}

// bufferFormat returns the last dword of a descriptor for raw memory.
func (s *selector) bufferFormat() uint32 {
	const anyFormat, throughATC, unifiedFormat = 0xf000, 1 << 24, 0x31016000
	switch {
	case s.t.Has(isa.NullReg):
		return unifiedFormat
	case s.os == pipeline.HSA && !s.t.Has(isa.GlobalInsts):
		return anyFormat | throughATC
	}
	return anyFormat
}
