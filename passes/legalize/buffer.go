package legalize

import (
	"math/bits"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/passes/internal/atomics"
)

// makeDescriptor packs a base, stride, size and flags as the chip's descriptors have them.
func (l *legalizer) makeDescriptor(v value) []value {
	if !l.old.Type(v).IsPtr() || !isBuffer(l.old.Type(v).AddrSpace()) || l.old.Type(l.old.Arg(v, 0)).Bits() != 64 {
		return l.unsupported()
	}
	base, stride, records, flags := l.arg(v, 0), l.mask(l.arg(v, 1), 0xffff), l.arg(v, 2), l.arg(v, 3)
	if !l.t.Has(isa.WideBufferRecords) {
		return l.list(l.lo(base), l.or(l.mask(l.hi(base), 0xffff), l.shlBy(stride, 16)), l.lo(records), flags)
	}
	low := l.or(l.and(base, l.i64(1<<57-1)), l.shlBy(records, 57))
	high := l.or(l.lshrBy(l.and(records, l.i64(1<<45-1)), 7), l.pair(l.i32(0), l.or(l.shlBy(stride, 12), l.shlBy(flags, 28))))
	return l.list(l.lo(low), l.hi(low), l.lo(high), l.hi(high))
}

// bufferOperands is where a buffer access goes.
type bufferOperands struct{ descriptor, index, offset, scalarOffset, policy value }

func (b bufferOperands) with(more ...value) []value {
	return append([]value{b.descriptor, b.index, b.offset, b.scalarOffset, b.policy}, more...)
}

// policy keeps the bits that an intrinsic's cache policy can have.
func (l *storage) policy(given uint64) value {
	return l.i32(uint32(atomics.Policy(given) & (atomics.CacheBits | atomics.Volatile)))
}

// operandOf returns the first argument of an old intrinsic that has a role, or 0.
func (l *source) operandOf(v value, role string) value {
	if i := l.old.Op(v).Describe().Arg(role); i >= 0 {
		return l.old.Arg(v, i)
	}
	return 0
}

// constantOf returns the number in a role, which is 0 if there is none.
func (l *source) constantOf(v value, role string) uint64 {
	if i := l.old.Op(v).Describe().Arg(role); i >= 0 {
		return l.immediate(v, i)
	}
	return 0
}

// wordsOf returns the dwords of the argument in a role, if there is one.
func (l *source) wordsOf(v value, role string) []value {
	arg := l.operandOf(v, role)
	if arg == 0 {
		return nil
	} else if !fitsTuple(l.old.Type(arg)) {
		return l.unsupported()
	}
	return l.toDwords(l.old.Type(arg), l.get(arg))
}

// wholeOf returns those dwords as one tuple, or 0.
func (l *source) wholeOf(v value, role string) value {
	if words := l.wordsOf(v, role); words != nil {
		return l.join(words...)
	}
	return 0
}

func (l *legalizer) bufferAccess(v value, op ir.Op) []value {
	row, t := op.Describe(), l.old.Type(v)
	instruction := rowInstruction(row, false)
	if instruction.Is(isa.Image) {
		return l.imageAccess(v, instruction)
	}
	whole := func(role string) value { return l.wholeOf(v, role) }
	at := bufferOperands{descriptor: whole("descriptor"), index: l.undef(), policy: l.policy(l.constantOf(v, "policy"))}
	lds := whole("lds")
	if index := whole("index"); index != 0 {
		at.index = l.defined(index)
	}
	at.offset, at.scalarOffset = whole("voffset"), whole("soffset")
	switch {
	case lds != 0:
		l.effect(ir.BufferEffect, ir.Void, at.with(l.int(atomics.BufferLoadToLDS), lds, whole("size"), whole("offset"))...)
		return nil
	case instruction.Is(isa.SMEM):
		return l.scalarBufferLoad(at, t)
	case instruction.Is(isa.Formatted), t.IsAggregate():
		return l.convertingAccess(v, at)
	case row.Arg("data") < 0:
		return l.bufferTransfer(at, t, nil, !op.Effects().Removable())
	case t == ir.Void:
		return l.bufferTransfer(at, l.old.Type(l.old.Arg(v, 0)), l.get(l.old.Arg(v, 0)), true)
	case t.Bits() != 32 && t.Bits() != 64:
		return l.unsupported()
	}
	kind, data, result := atomics.BufferCompareSwap, whole("data"), tupleType(dwords(t))
	if expected := whole("compare"); expected != 0 {
		data = l.join(append(l.split(data), l.split(expected)...)...)
	} else {
		kind = int(ir.LookupRMWOp(row.RMW))
	}
	if t.Elem().IsFloat() {
		result = t
	}
	return l.fromDwords(t, l.split(l.effect(ir.BufferEffect, result, at.with(l.int(kind), data)...)))
}

// bufferTransfer stores parts, or loads if there are none, in pieces of at most four dwords.
func (l *storage) bufferTransfer(at bufferOperands, t ir.Type, parts []value, mustStay bool) []value {
	if !t.Elem().IsScalar() || t.Bits()%8 != 0 {
		return l.unsupported()
	}
	words, size, start := l.blank(dwords(t)), uint64(t.Bits()/8), at.offset
	if parts != nil {
		words = l.toDwords(t, parts)
	}
	policy, _ := l.number(at.policy)
	for done, n := uint64(0), uint64(0); done < size; done += n {
		n = l.chunk(access{space: ir.GlobalSpace, align: 4}, size-done)
		at.offset = l.add(start, l.i32(uint32(done)))
		piece, shift := tupleType(int(max(n/4, 1))), int(done%4*8)
		if n < 4 {
			piece = ir.Int(int(8 * n))
		}
		var loaded value
		switch {
		case parts != nil && n < 4:
			l.effect(ir.BufferEffect, ir.Void, at.with(l.int(atomics.BufferStore), l.pure(ir.Trunc, piece, l.lshrBy(words[done/4], shift)))...)
		case parts != nil:
			l.effect(ir.BufferEffect, ir.Void, at.with(l.int(atomics.BufferStore), l.join(words[done/4:][:n/4]...))...)
		case mustStay || atomics.Policy(policy)&atomics.Volatile != 0:
			loaded = l.effect(ir.BufferEffect, piece, at.with(l.int(atomics.BufferVolatileLoad))...)
		default:
			loaded = l.effect(ir.BufferLoad, piece, at.with()...)
		}
		switch {
		case loaded == 0:
		case n >= 4:
			copy(words[done/4:], l.split(loaded))
		case shift == 0:
			words[done/4] = l.pure(ir.ZExt, ir.I32, loaded)
		default:
			words[done/4] = l.or(words[done/4], l.shlBy(l.pure(ir.ZExt, ir.I32, loaded), shift))
		}
	}
	if parts != nil {
		return nil
	}
	return l.fromDwords(t, words)
}

// scalarBufferLoad reads a power of two of dwords at a time. What it reads too much is range-checked like the rest.
func (l *storage) scalarBufferLoad(at bufferOperands, t ir.Type) []value {
	if !t.Elem().IsScalar() {
		return l.unsupported()
	}
	if at.scalarOffset = l.i32(0); t.Bits() <= 16 {
		narrow := l.effect(ir.ScalarBufferLoad, ir.Int((t.Bits()+7)&^7), at.with()...)
		return l.fromDwords(t, l.list(l.pure(ir.ZExt, ir.I32, narrow)))
	}
	var words []value
	for start := at.offset; len(words) < dwords(t); {
		n := min(dwords(t)-len(words), 16)
		if n != 3 || !l.t.HasOp(isa.SBufferLoadB96) {
			n = 1 << bits.Len(uint(n-1))
		}
		at.offset = l.add(start, l.int(4*len(words)))
		words = append(words, l.split(l.effect(ir.ScalarBufferLoad, tupleType(n), at.with()...))...)
	}
	return l.fromDwords(t, words)
}
