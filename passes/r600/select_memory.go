package r600

import (
	"math"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa/r600"
)

// cachedBytes is how much of the parameters an ALU clause can lock in the constant cache.
const cachedBytes = 32 * 16

func (s *selector) access(v ir.Value, op ir.Op) []operand {
	f := s.f
	switch op {
	case ir.Fence:
		s.add(&inst{kind: fenceInst, writes: globalSpace | localSpace})
		return nil
	case ir.AMDSBarrier:
		s.add(s.fitted(r600.GroupBarrier)).writes = globalSpace | localSpace
		return nil
	}
	pointer := f.Address(v)
	address, where := s.plain(s.get(pointer)[0]), f.Type(pointer).AddrSpace()
	switch {
	case op == ir.Load && where == ir.LocalSpace:
		return s.loadLocal(address, f.Type(v).Bits()/8)
	case op == ir.Load && where == ir.PrivateSpace:
		return list(s.loadPrivate(address, f.Type(v).Bits()/8))
	case op == ir.Load:
		return s.fetch(v, address, f.Type(v).Bits()/8)
	case op != ir.Store:
		return s.atomic(v, address, where)
	}
	data, size := s.get(f.Arg(v, 0)), f.Type(f.Arg(v, 0)).Bits()/8
	switch where {
	case ir.LocalSpace:
		write := [...]r600.Op{1: r600.LDSByteWrite, 2: r600.LDSShortWrite, 4: r600.LDSWrite}[min(size, 4)]
		for i, word := range data {
			s.local(write, s.with(r600.AddInt, address, uint32(4*i)), word)
		}
	case ir.PrivateSpace:
		s.storePrivate(address, data[0], size)
	default:
		s.storeGlobal(address, data, size)
	}
	return nil
}

func sizeMask(bytes int) uint32 { return uint32(1<<(8*min(bytes, 4)) - 1) }

func (s *selector) fetch(v ir.Value, address operand, size int) []operand {
	if size == 12 {
		return append(s.fetch(v, address, 8), s.fetch(v, s.with(r600.AddInt, address, 8), 4)...)
	}
	buffer := s.f.Inst(v).Object()
	at, fixed := address.Constant()
	if fixed && buffer == 0 && s.f.Inst(v).Flags&ir.FactInvariant != 0 {
		buffer = r600.ParameterBuffer // legalize has widened the load of a narrow argument
	} else if buffer == 0 {
		return s.refuse("the load has no buffer: r600-abi must run before legalize, in the same compile")
	}
	parts := make([]operand, (size+3)/4)
	if buffer == r600.ParameterBuffer && fixed && size >= 4 && int(at)+size <= cachedBytes {
		for i := range parts {
			word := at/4 + uint32(i)
			parts[i] = operand{Sel: r600.KC0 + r600.Sel(word/4), Chan: uint8(word % 4)}
		}
		return parts
	}
	in := &inst{kind: fetchInst, bytes: uint8(size), buffer: buffer}
	if base, offset, added := s.match(address, r600.AddInt); added {
		if n, fixed := offset.Constant(); fixed && n <= math.MaxInt16 {
			address, in.offset = base, uint16(n)
		}
	}
	if !s.f.Effects(v).Removable() {
		in.writes = globalSpace
	} else if s.f.Inst(v).Flags&ir.FactInvariant == 0 {
		in.reads = globalSpace
	}
	in.Src[0], in.Dst, in.Write = s.inX(address), s.newRegister(register{tuple: size > 4, required: true}), true
	s.add(in)
	s.zeros[in.Dst] = ^sizeMask(size)
	for i := range parts {
		parts[i] = operand{Sel: in.Dst.Sel, Chan: uint8(i)}
	}
	return parts
}

// byteShift returns how many bits into its dword an address lies.
func (b *builder) byteShift(address operand) operand {
	return b.with(r600.LShl, b.with(r600.And, address, 3), 3)
}

func (s *selector) storeGlobal(address operand, data []operand, size int) {
	if size >= 4 {
		s.update(r600.RATStore, data, address)
		return
	}
	// Where the alignment is known the shift is too.
	shift := constant(0)
	if s.f.Inst(s.current).Align() < 4 {
		shift = s.byteShift(address)
	}
	value := s.op(r600.LShl, s.with(r600.And, data[0], sizeMask(size)), shift)
	s.update(r600.RATMaskOr, list(value, constant(0), constant(0), s.op(r600.LShl, constant(sizeMask(size)), shift)), address)
}

// tuple returns a register that holds the values from channel X on.
func (b *builder) tuple(values []operand) operand {
	if len(values) == 1 {
		return b.inX(values[0])
	}
	whole := isVirtual(values[0]) && b.registers[number(values[0])].tuple
	for i, o := range values {
		whole = whole && o == operand{Sel: values[0].Sel, Chan: uint8(i)}
	}
	if whole {
		return values[0]
	}
	tuple := b.newRegister(register{tuple: true, required: true})
	for i, o := range values {
		b.add(move(operand{Sel: tuple.Sel, Chan: uint8(i)}, o))
	}
	return tuple
}

func (b *builder) update(op r600.RATOp, data []operand, address operand) {
	in := &inst{kind: ratInst, rat: op, bytes: uint8(4 * len(data)), writes: globalSpace}
	in.Src[0], in.Src[1] = b.tuple(data), b.inX(b.with(r600.LShr, address, 2))
	b.add(in)
}

func (b *builder) local(op r600.Op, src ...operand) *inst {
	in := b.add(b.fitted(op, src...))
	if in.writes = localSpace; op.Is(r600.Returns) {
		in.Dst, in.Write = b.newScalar(), true
	}
	return in
}

func (s *selector) loadLocal(address operand, size int) []operand {
	parts := make([]operand, (size+3)/4)
	for i := range parts {
		in := s.local([...]r600.Op{1: r600.LDSUByteRead, 2: r600.LDSUShortRead, 4: r600.LDSRead}[min(size, 4)], s.with(r600.AddInt, address, uint32(4*i)))
		if s.f.Effects(s.current).Removable() {
			in.reads, in.writes = localSpace, 0
		}
		parts[i], s.zeros[in.Dst] = in.Dst, ^sizeMask(size)
	}
	return parts
}

type atomicRow struct {
	op     ir.RMWOp
	local  r600.Op
	global r600.RATOp
}

var atomicRows = [...]atomicRow{
	{ir.RMWXchg, r600.LDSWrite, r600.RATStore}, {ir.RMWAdd, r600.LDSAdd, r600.RATAdd}, {ir.RMWSub, r600.LDSSub, r600.RATSub},
	{ir.RMWAnd, r600.LDSAnd, r600.RATAnd}, {ir.RMWOr, r600.LDSOr, r600.RATOr}, {ir.RMWXor, r600.LDSXor, r600.RATXor},
	{ir.RMWMin, r600.LDSMinInt, r600.RATMinInt}, {ir.RMWMax, r600.LDSMaxInt, r600.RATMaxInt},
	{ir.RMWUMin, r600.LDSMinUint, r600.RATMinUint}, {ir.RMWUMax, r600.LDSMaxUint, r600.RATMaxUint},
	{ir.RMWUIncWrap, r600.LDSInc, r600.RATInc}, {ir.RMWUDecWrap, r600.LDSDec, r600.RATDec},
}

func (s *selector) atomic(v ir.Value, address operand, where int) []operand {
	f := s.f
	if f.Type(f.Arg(v, 1)).Bits() != 32 {
		return s.refuse("%s has only 32-bit atomics", s.chip.Name)
	}
	row, data := atomicRow{local: r600.LDSCmpStore, global: r600.RATCmpXchg}, list(s.arg(1))
	if f.Op(v) == ir.CmpXchg && where == ir.LocalSpace {
		data = list(s.arg(1), s.arg(2))
	} else if f.Op(v) == ir.CmpXchg {
		data = list(s.arg(2), constant(0), constant(0), s.arg(1))
	} else if i := slices.IndexFunc(atomicRows[:], func(r atomicRow) bool { return r.op == f.Inst(v).RMWOp() }); i >= 0 {
		row = atomicRows[i]
	} else {
		return s.refuse("cannot compile atomicrmw %s for %s", f.Inst(v).RMWOp(), s.chip.Name)
	}
	switch used := s.uses[v] > 0; {
	case where == ir.LocalSpace && (used || row.local == r600.LDSCmpStore):
		return list(s.local(row.local.Returning(), append(list(address), data...)...).Dst)
	case where == ir.LocalSpace:
		s.local(row.local, append(list(address), data...)...)
	case used:
		return s.refuse("on %s an atomic operation on global memory cannot give back the old value", s.chip.Name)
	default:
		s.update(row.global, data, address)
	}
	return nil
}
