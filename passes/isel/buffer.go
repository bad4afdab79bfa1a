package isel

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/atomics"
)

// scalarOperand leaves a divergent value in vector registers, which asks for a waterfall loop.
func (s *selector) scalarOperand(v value) operand {
	o := s.useIn(mir.SGPR, v)
	if o.Kind != mir.SGPR && s.uniform(v) && !o.IsImm() {
		return s.inSGPR(o)
	}
	return o
}

// bufferPlace takes a descriptor, an index or undef, an offset, a scalar offset and a policy.
func (s *selector) bufferPlace(instruction isa.Op, args []value, foldOffset bool) place {
	at, offset := place{scalar: s.scalarOperand(args[0]), soffset: s.scalarOperand(args[3])}, sum{base: args[2]}
	// Some chips check the range of the whole sum, so its first part must not be negative.
	wraps := atomics.Policy(s.constant(args[4]))&atomics.Wraps != 0
	exact := s.t.Has(isa.WideBufferRecords) || wraps && s.t.Has(isa.PrivateRangeChecked)
	if a := s.fitting(instruction, args[2], exact); foldOffset && a.offset >= 0 || a == (sum{valid: true}) {
		offset = a
	}
	if at.offset = int32(offset.offset); at.soffset == mir.Imm(0) {
		at.soffset = s.zeroOffset()
	}
	switch indexed := s.f.Op(args[1]) != ir.Undef; {
	case indexed && offset.base != 0:
		at.vector, at.flags = s.vgpr(2), isa.AttrIdxen|isa.AttrOffen
		s.emit(mir.Tuple, at.vector, s.use(args[1]), s.use(offset.base))
	case indexed:
		at.vector, at.flags = s.use(args[1]), isa.AttrIdxen
	case offset.base != 0:
		at.vector, at.flags = s.useIn(mir.VGPR, offset.base), isa.AttrOffen
	}
	return at
}

// applyPolicy sets the cache bits of an intrinsic's last operand, whose top bit means volatile.
func (s *selector) applyPolicy(in *mir.Inst, policy value, spaces mir.Spaces) {
	bits := s.constant(policy)
	in.Cache, in.Mem = isa.CachePolicy(bits)&s.t.CacheBits(in.Op), mir.Memory{Spaces: spaces}
	if in.Has(isa.Atomic) {
		in.Cache &^= isa.GLC
	}
	if bits>>31 != 0 {
		in.Mem.Flags |= mir.Volatile
	}
	if in.Cache != 0 {
		s.checkImmediates(in)
	}
}

func (s *selector) bufferAccess(v value, dst operand) {
	args, t, kind := s.f.Args(v), s.f.Type(v), atomics.BufferVolatileLoad
	if s.f.Op(v) == ir.BufferEffect {
		kind = int(s.constant(args[5]))
	}
	var instruction isa.Op
	var data []operand
	switch kind {
	case atomics.BufferVolatileLoad:
		instruction, dst = loads[viaBuffer][sizeIndex(t)], s.use(v)
	case atomics.BufferStore:
		instruction, data = stores[viaBuffer][sizeIndex(s.f.Type(args[6]))], []operand{s.useIn(mir.VGPR, args[6])}
	case atomics.BufferLoadToLDS:
		s.bufferLoadToLDS(args)
		return
	case atomics.BufferCompareSwap:
		if instruction, data = swaps[viaBuffer][s.size(t)-1], []operand{s.use(args[6])}; dst.IsReg() {
			dst = s.widenResult(v, 2*s.size(t))
		}
	default:
		instruction, data = atomics.Lookup(ir.RMWOp(kind), t).Buffer, []operand{s.use(args[6])}
	}
	returns, plain := s.t.AtomicForms(instruction)
	if instruction.Is(isa.Atomic) && !plain {
		dst = s.use(v)
	}
	if instruction == 0 || !s.t.HasOp(instruction) || instruction.Is(isa.Atomic) && dst.IsReg() && !returns {
		s.err = s.f.Errorf(v, "%s has no buffer instruction for this access to %s", s.t.Name, t)
		return
	}
	in := s.access(instruction, s.bufferPlace(instruction, args, true), dst, data)
	s.applyPolicy(in, args[4], mir.Global)
	policy := atomics.Policy(s.constant(args[4]))
	order, scope := policy.Ordering()
	s.setOrdering(&in.Mem, order, scope, kind == atomics.BufferStore && policy&atomics.Volatile == 0)
	if policy&atomics.NonTemporal != 0 {
		in.Mem.Flags |= mir.NonTemporal
	}
}

// loadToLDS emits a load whose lanes' data lands side by side from an LDS address on.
func (s *selector) loadToLDS(instruction isa.Op, at place, lds, offset, policy value) {
	if instruction == 0 || !s.t.Has(isa.LoadToLDS) || !s.t.HasOp(instruction) || s.f.Op(offset) != ir.ConstInt ||
		!s.t.OffsetFits(instruction, int64(int32(s.constant(offset)))) {
		s.err = s.f.Errorf(s.current, "%s cannot load straight into LDS with this size and offset", s.t.Name)
		return
	}
	m0 := s.setM0(s.use(lds))
	at.offset = int32(s.constant(offset))
	in := s.access(instruction, at, operand{}, nil)
	in.Args, in.Flags = append(in.Args, m0), mir.Pinned
	s.applyPolicy(in, policy, mir.Global|mir.Local)
	s.restoreM0()
}

// bySize picks among the loads of 1, 2, 4, 12 and 16 bytes, or returns 0.
func (s *selector) bySize(size value, choices ...isa.Op) isa.Op {
	i := slices.Index([]uint64{1, 2, 4, 12, 16}, s.constant(size))
	if i < 0 || s.f.Op(size) != ir.ConstInt || i > 2 && !s.t.HasOp(isa.GlobalLoadLdsB128) {
		return 0
	}
	return choices[i]
}

func (s *selector) bufferLoadToLDS(args []value) {
	instruction := s.bySize(args[7], isa.BufferLoadU8, isa.BufferLoadU16, isa.BufferLoadB32, isa.BufferLoadB96, isa.BufferLoadB128)
	at := s.bufferPlace(isa.BufferLoadB32, args, false) // the instruction's offset would move the LDS address too
	at.flags |= isa.AttrLDS
	s.loadToLDS(instruction, at, args[6], args[8], args[4])
}

func (r *ruleSet) specialLoads() {
	r.scalar(ir.Void, op(ir.AMDGlobalLoadLDS), by(isa.GlobalLoadB32, (*selector).globalLoadToLDS))
}

// globalLoadToLDS uses the instructions that are made for it, or else a plain load with the lds bit.
func (s *selector) globalLoadToLDS(v value, _ operand) {
	args := s.f.Args(v)
	at, ok := s.scalarBaseAddress(isa.GlobalLoadB32, s.addressIn(args[0]))
	if !ok || at.offset != 0 {
		at = place{vector: s.use(args[0])}
	}
	instruction := s.bySize(args[2],
		isa.GlobalLoadLdsU8, isa.GlobalLoadLdsU16, isa.GlobalLoadLdsB32, isa.GlobalLoadLdsB96, isa.GlobalLoadLdsB128)
	if !s.t.HasOp(isa.GlobalLoadLdsB32) {
		instruction, at.flags = s.bySize(args[2], isa.GlobalLoadU8, isa.GlobalLoadU16, isa.GlobalLoadB32), isa.AttrLDS
	}
	s.loadToLDS(instruction, at, args[1], args[3], args[4])
}

func scalarBufferLoadOf(t ir.Type) isa.Op {
	switch t.Bits() {
	case 256:
		return isa.SBufferLoadB256
	case 512:
		return isa.SBufferLoadB512
	}
	return [...]isa.Op{
		isa.SBufferLoadU8, isa.SBufferLoadU16, isa.SBufferLoadB32,
		isa.SBufferLoadB64, isa.SBufferLoadB96, isa.SBufferLoadB128,
	}[sizeIndex(t)]
}

// scalarBufferLoad reads through the scalar cache if it can, and otherwise by vector loads of up to four dwords.
func (s *selector) scalarBufferLoad(v value, dst operand) {
	args, t := s.f.Args(v), s.f.Type(v)
	describe := func(in *mir.Inst) {
		s.applyPolicy(in, args[4], mir.Global)
		in.Mem.Flags = mir.Invariant
	}
	if dst.Kind == mir.SGPR {
		instruction := scalarBufferLoadOf(t)
		at, soffset := s.fitting(instruction, args[2], true), operand{}
		if at.base != 0 && !s.t.Has(isa.SMEMOffsetAndSOffset) {
			at = sum{base: args[2]}
		}
		if at.base != 0 {
			soffset = s.use(at.base)
		}
		in := s.emit(instruction, dst, s.useIn(mir.SGPR, args[0]), soffset)
		in.Offset = int32(at.offset)
		describe(in)
		return
	}
	instruction, size := isa.BufferLoadB128, min(int(dst.Size), 4)
	if size < 4 {
		instruction = loads[viaBuffer][sizeIndex(t)]
	}
	last := s.fitting(instruction, args[2], false).offset + 4*int64(dst.Size)
	at, pieces := s.bufferPlace(instruction, args, s.t.OffsetFits(instruction, last)), []operand{dst}
	for range int(dst.Size) / size {
		pieces = append(pieces, s.vgpr(size))
		describe(s.access(instruction, at, pieces[len(pieces)-1], nil))
		at.offset += 16
	}
	s.emit(mir.Tuple, pieces...)
}
