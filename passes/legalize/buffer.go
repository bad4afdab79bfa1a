package legalize

import (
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
func (l *storage) policy(bits uint64) value {
	return l.i32(uint32(atomics.Policy(bits) & (atomics.CacheBits | atomics.Volatile)))
}

func (l *legalizer) bufferAccess(v value, op ir.Op) []value {
	row, t := op.Describe(), l.old.Type(v)
	whole := func(role string) value {
		i := row.Arg(role)
		if i < 0 {
			return 0
		}
		return l.join(l.toDwords(l.old.Type(l.old.Arg(v, i)), l.get(l.old.Arg(v, i)))...)
	}
	at := bufferOperands{descriptor: whole("descriptor"), index: l.undef(), policy: l.policy(l.immediate(v, row.Arg("policy")))}
	lds := whole("lds")
	if index := whole("index"); index != 0 {
		at.index = l.defined(index)
	}
	at.offset, at.scalarOffset = whole("voffset"), whole("soffset")
	switch {
	case lds != 0:
		l.effect(ir.BufferEffect, ir.Void, at.with(l.int(atomics.BufferLoadToLDS), lds, whole("size"), whole("offset"))...)
		return nil
	case row.Arg("data") < 0:
		return l.bufferTransfer(at, t, nil)
	case t == ir.Void:
		return l.bufferTransfer(at, l.old.Type(l.old.Arg(v, 0)), l.get(l.old.Arg(v, 0)))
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
func (l *storage) bufferTransfer(at bufferOperands, t ir.Type, parts []value) []value {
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
		case atomics.Policy(policy)&atomics.Volatile != 0:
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
