package isel

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/atomics"
)

// family is a kind of memory instruction.
type family uint8

const (
	viaGlobal family = iota
	viaFlat
	viaBuffer
	viaScratch
	viaLDS
)

// The accesses of each family: 1, 2, 4, 8, 12 and 16 bytes, then the signed loads of 1 and 2.
var (
	loads = [...][8]isa.Op{
		{isa.GlobalLoadU8, isa.GlobalLoadU16, isa.GlobalLoadB32, isa.GlobalLoadB64, isa.GlobalLoadB96, isa.GlobalLoadB128, isa.GlobalLoadI8, isa.GlobalLoadI16},
		{isa.FlatLoadU8, isa.FlatLoadU16, isa.FlatLoadB32, isa.FlatLoadB64, isa.FlatLoadB96, isa.FlatLoadB128, isa.FlatLoadI8, isa.FlatLoadI16},
		{isa.BufferLoadU8, isa.BufferLoadU16, isa.BufferLoadB32, isa.BufferLoadB64, isa.BufferLoadB96, isa.BufferLoadB128, isa.BufferLoadI8, isa.BufferLoadI16},
		{isa.ScratchLoadU8, isa.ScratchLoadU16, isa.ScratchLoadB32, isa.ScratchLoadB64, isa.ScratchLoadB96, isa.ScratchLoadB128, isa.ScratchLoadI8, isa.ScratchLoadI16},
		{isa.DsLoadU8, isa.DsLoadU16, isa.DsLoadB32, isa.DsLoadB64, isa.DsLoadB96, isa.DsLoadB128, isa.DsLoadI8, isa.DsLoadI16},
	}
	stores = [...][6]isa.Op{
		{isa.GlobalStoreB8, isa.GlobalStoreB16, isa.GlobalStoreB32, isa.GlobalStoreB64, isa.GlobalStoreB96, isa.GlobalStoreB128},
		{isa.FlatStoreB8, isa.FlatStoreB16, isa.FlatStoreB32, isa.FlatStoreB64, isa.FlatStoreB96, isa.FlatStoreB128},
		{isa.BufferStoreB8, isa.BufferStoreB16, isa.BufferStoreB32, isa.BufferStoreB64, isa.BufferStoreB96, isa.BufferStoreB128},
		{isa.ScratchStoreB8, isa.ScratchStoreB16, isa.ScratchStoreB32, isa.ScratchStoreB64, isa.ScratchStoreB96, isa.ScratchStoreB128},
		{isa.DsStoreB8, isa.DsStoreB16, isa.DsStoreB32, isa.DsStoreB64, isa.DsStoreB96, isa.DsStoreB128},
	}
	scalarLoads = [...]isa.Op{isa.SLoadU8, isa.SLoadU16, isa.SLoadB32, isa.SLoadB64, isa.SLoadB96, isa.SLoadB128}
	swaps       = [...][2]isa.Op{
		{isa.GlobalAtomicCmpswapB32, isa.GlobalAtomicCmpswapB64}, {isa.FlatAtomicCmpswapB32, isa.FlatAtomicCmpswapB64},
		{isa.BufferAtomicCmpswapB32, isa.BufferAtomicCmpswapB64},
	}
)

// sizeIndex returns the column of those tables for a type.
func sizeIndex(t ir.Type) int {
	if t.Bits() < 32 {
		return t.Bits() / 16
	}
	return t.Bits()/32 + 1
}

var (
	orderings = [...]mir.Ordering{
		ir.Monotonic: mir.Monotonic, ir.Acquire: mir.Acquire, ir.Release: mir.Release,
		ir.AcqRel: mir.AcquireRelease, ir.SeqCst: mir.SequentiallyConsistent,
	}
	scopes = [...]mir.Scope{
		ir.SystemScope: mir.System, ir.AgentScope: mir.Agent, ir.ClusterScope: mir.Cluster,
		ir.WorkgroupScope: mir.Workgroup, ir.WavefrontScope: mir.Wavefront, ir.SingleThreadScope: mir.SingleThread,
	}
)

func (s *selector) ordering(v value, spaces mir.Spaces) mir.Memory {
	in := s.f.Inst(v)
	order := in.Ordering()
	if in.Op == ir.CmpXchg {
		order = order.With(in.FailureOrdering())
	}
	m := mir.Memory{Spaces: spaces}
	s.setOrdering(&m, order, in.Scope(), in.Op == ir.Store && in.Flags&ir.Volatile == 0)
	return m
}

func (s *selector) setOrdering(m *mir.Memory, order ir.Ordering, scope ir.Scope, plainStore bool) {
	if order.Synchronizes() {
		m.Ordering, m.Scope = orderings[order], scopes[scope.Level()]
		if scope&ir.OneAddrSpace != 0 {
			m.Flags |= mir.OneSpace
		}
	} else if order == ir.Unordered && plainStore && s.t.HasOp(isa.SWaitXcnt) {
		m.Ordering = mir.Monotonic // so that it is not replayed
	}
}

func spacesOf(space int) mir.Spaces {
	switch space {
	case ir.FlatSpace:
		return mir.AnySpace
	case ir.LocalSpace, ir.RegionSpace:
		return mir.Local
	case ir.PrivateSpace:
		return mir.Private
	}
	return mir.Global
}

func (s *selector) describeAccess(v value, space int) mir.Memory {
	in, m := s.f.Inst(v), s.ordering(v, spacesOf(space))
	for m.Object = in.Object(); 1<<(m.Align+1) <= in.Align(); {
		m.Align++
	}
	for _, pair := range [...]struct {
		from ir.Flags
		to   mir.MemoryFlags
	}{
		{ir.Volatile, mir.Volatile}, {ir.FactNonTemporal, mir.NonTemporal}, {ir.FactInvariant, mir.Invariant},
		{ir.FactBesideCopies, mir.BesideCopies},
	} {
		if in.Flags&pair.from != 0 {
			m.Flags |= pair.to
		}
	}
	return m
}

func (s *selector) familyOf(v value, space int, address value) family {
	plain := s.f.Op(v) == ir.Load || s.f.Op(v) == ir.Store
	switch {
	case space == ir.LocalSpace || space == ir.RegionSpace:
		return viaLDS
	case space == ir.FlatSpace:
		return viaFlat
	case space == ir.PrivateSpace && s.t.Has(isa.ScratchInsts):
		return viaScratch
	case space == ir.PrivateSpace,
		!s.t.Has(isa.FlatForGlobal) && (s.t.Has(isa.Addr64) || plain && !s.inVGPR[address] && !s.t.Has(isa.WideBufferRecords)):
		return viaBuffer
	case s.t.Has(isa.GlobalInsts):
		return viaGlobal
	}
	return viaFlat
}

// addressIn returns the number that a pointer was made from, where its parts may be folded into the access.
func (s *selector) addressIn(pointer value) value {
	if s.visible(pointer) {
		return s.f.Arg(pointer, 0)
	}
	return pointer
}

func (s *selector) memory(v value, dst operand) {
	pointer := s.f.Address(v)
	space, address := s.f.Type(pointer).AddrSpace(), s.addressIn(pointer)
	if s.f.Op(v) == ir.Load && !s.inVGPR[v] {
		s.loadScalar(v, s.use(v), address)
		return
	}
	via := s.familyOf(v, space, address)
	var instruction isa.Op
	var data []operand
	switch s.f.Op(v) {
	case ir.Load:
		instruction, dst = loads[via][sizeIndex(s.f.Type(v))], s.use(v)
		if s.signed[v] {
			instruction = loads[via][len(stores[via])+sizeIndex(s.f.Type(v))]
		}
	case ir.Store:
		instruction, data = stores[via][sizeIndex(s.f.Type(s.f.Arg(v, 0)))], []operand{s.useIn(mir.VGPR, s.f.Arg(v, 0))}
	default:
		if instruction, dst, data = s.atomic(v, via, space, dst); instruction == 0 {
			s.unsupported(v)
			return
		}
	}
	at := s.address(via, instruction, space, address)
	if space == ir.RegionSpace {
		s.accessGDS(instruction, at, dst, data)
		return
	}
	s.access(instruction, at, dst, data).Mem = s.describeAccess(v, space)
}

// access emits a vector memory instruction, putting each operand in its field.
func (s *selector) access(instruction isa.Op, at place, dst operand, data []operand) *mir.Inst {
	info := instruction.Info()
	args := make([]operand, len(info.Operands), isa.MaxOperands+1)
	for i, o := range info.Operands {
		switch o.Field {
		case isa.FieldAddr:
			args[i] = at.vector
		case isa.FieldSAddr:
			args[i] = at.scalar
		case isa.FieldSOffset:
			args[i] = at.soffset
		case isa.FieldDst, isa.FieldData, isa.FieldData1:
			if i >= int(info.Defs) {
				args[i], data = data[0], data[1:]
				break
			}
			fallthrough
		default:
			args[i] = dst
		}
	}
	if info.Is(isa.LDS) && s.quirks.LDSNeedsM0 {
		args, s.entry.usesLDS = append(args, mir.Phys(isa.M0, 1)), true
	}
	in := s.emit(instruction, args...)
	in.Offset, in.Attrs.Flags = at.offset, at.flags
	return in
}

func (s *selector) atomic(v value, via family, space int, dst operand) (instruction isa.Op, result operand, data []operand) {
	first := s.arg(v, 1)
	size := int(first.Size)
	if s.f.Op(v) == ir.AtomicRMW {
		forms := atomics.Lookup(s.f.Inst(v).RMWOp(), s.f.Type(v))
		if instruction = forms.In(s.t, space); via == viaLDS && !dst.IsReg() && forms.LDS != 0 {
			return forms.LDS, dst, []operand{first}
		}
		if _, plain := s.t.AtomicForms(instruction); via == viaLDS || !plain {
			dst = s.use(v)
		}
		return instruction, dst, []operand{first}
	}
	switch wanted := s.arg(v, 2); {
	case via == viaLDS && s.t.HasOp(isa.DsCmpstoreRtnB32):
		return [...]isa.Op{isa.DsCmpstoreRtnB32, isa.DsCmpstoreRtnB64}[size-1], s.use(v), []operand{wanted, first}
	case via == viaLDS:
		return [...]isa.Op{isa.DsCmpstRtnB32, isa.DsCmpstRtnB64}[size-1], s.use(v), []operand{first, wanted}
	case via == viaScratch || space == ir.PrivateSpace:
		return 0, dst, nil
	default:
		both := s.vgpr(2 * size)
		s.emit(mir.Tuple, both, wanted, first)
		if via == viaBuffer && dst.IsReg() {
			// The result comes back in the first registers of the data, so it needs a tuple as long.
			dst = s.widenResult(v, 2*size)
		}
		return swaps[via][size-1], dst, []operand{both}
	}
}

// widenResult returns the start of a new tuple, from which v is copied after the current instruction.
func (s *selector) widenResult(v value, size int) operand {
	result := s.vgpr(size).Part(0, int(s.regs[v].Size))
	s.after = append(s.after, s.m.New(mir.Copy, s.regs[v], result))
	return result
}

// loadScalar reads through the scalar cache. Without narrow loads, it reads the whole aligned dword.
func (s *selector) loadScalar(v value, dst operand, address value) {
	t, mem := s.f.Type(v), s.describeAccess(v, ir.GlobalSpace)
	mem.Flags &^= mir.Volatile
	load := func(instruction isa.Op, dst operand, skip int64) {
		at := s.scalarAddress(instruction, address, skip)
		in := s.emit(instruction, dst, at.scalar, at.soffset)
		in.Offset, in.Mem = at.offset, mem
		// Where pointers go into descriptors, the registers beside them are better left free.
		if at.soffset.Kind == mir.None && s.t.Has(isa.FlatForGlobal) && s.isArgument(address) {
			in.Mem.Flags |= mir.Padded
		}
	}
	switch instruction := scalarLoads[sizeIndex(t)]; {
	case s.t.HasOp(instruction):
		load(instruction, dst, 0)
	case t.Bits() < 32:
		whole := s.sgpr(1)
		load(isa.SLoadB32, whole, 0)
		s.emit(isa.SAndB32, dst, whole, mir.Imm(1<<t.Bits()-1))
	default:
		first, last := s.sgpr(2), s.sgpr(1)
		load(isa.SLoadB64, first, 0)
		load(isa.SLoadB32, last, 8)
		s.emit(mir.Tuple, dst, first, last)
	}
}

// isArgument reports whether an address is a constant place in a kernel's argument segment.
func (s *selector) isArgument(address value) bool {
	a := s.splitOffset(address)
	return a.offset >= 0 && a.offset%4 == 0 && s.f.Op(a.base) == ir.ScalarInput &&
		mir.Inputs(s.constant(s.f.Arg(a.base, 0))) == mir.KernargPtr
}

// signedLoad returns the narrow load that only v reads, if v extends its sign; or 0.
func (s *selector) signedLoad(v value) (load value) {
	f := s.f
	if f.Op(v) != ir.AMDSBFE || f.Op(f.Arg(v, 0)) != ir.ZExt {
		return 0
	}
	widened := f.Arg(v, 0)
	load = f.Arg(widened, 0)
	offset, atZero := f.IntValue(f.Arg(v, 1))
	width, constant := f.IntValue(f.Arg(v, 2))
	if f.Op(load) != ir.Load || !s.inVGPR[load] || s.uses[widened] != 1 || s.uses[load] != 1 ||
		!atZero || offset != 0 || !constant || int(width) != f.Type(load).Bits() {
		return 0
	}
	return load
}
