package legalize

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/passes/internal/atomics"
)

// makeDescriptor packs a base, stride, size and flags as the chip's descriptors have them.
func (l *legalizer) makeDescriptor(v value) []value {
	if l.old.Type(v) != ir.Ptr(ir.BufferResourceSpace) || l.old.Type(l.old.Arg(v, 0)).Bits() != 64 {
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

// bufferIntrinsic is what the name of one of the raw and struct buffer intrinsics says.
type bufferIntrinsic struct {
	indexed bool
	kind    int // an ir.RMWOp, one of the other kinds of ir.BufferEffect, or plainLoad
	data    int // how many operands come before the descriptor
}

const plainLoad = -1

func parseBufferIntrinsic(name string) (b bufferIntrinsic, ok bool) {
	words := strings.Split(strings.Replace(strings.TrimPrefix(name, "llvm.amdgcn."), ".ptr.", ".", 1), ".")
	if len(words) < 4 || words[0] != "raw" && words[0] != "struct" || words[1] != "buffer" || words[3] == "format" {
		return b, false
	}
	b = bufferIntrinsic{indexed: words[0] == "struct", data: 1}
	switch what := words[2] + "." + words[3]; {
	case what == "load.lds":
		b.kind, b.data = atomics.BufferLoadToLDS, 0
	case words[2] == "load":
		b.kind, b.data = plainLoad, 0
	case words[2] == "store":
		b.kind = atomics.BufferStore
	case what == "atomic.cmpswap":
		b.kind, b.data = atomics.BufferCompareSwap, 2
	default:
		op, known := map[string]ir.RMWOp{
			"swap": ir.RMWXchg, "add": ir.RMWAdd, "sub": ir.RMWSub, "and": ir.RMWAnd, "or": ir.RMWOr, "xor": ir.RMWXor,
			"smin": ir.RMWMin, "smax": ir.RMWMax, "umin": ir.RMWUMin, "umax": ir.RMWUMax, "inc": ir.RMWUIncWrap, "dec": ir.RMWUDecWrap,
			"fadd": ir.RMWFAdd, "fmin": ir.RMWFMin, "fmax": ir.RMWFMax,
		}[words[3]]
		b.kind = int(op)
		return b, known && words[2] == "atomic" && !slices.Contains(words, "clamp")
	}
	return b, true
}

// bufferOperands is where a buffer access goes.
type bufferOperands struct{ descriptor, index, offset, scalarOffset, policy value }

func (b bufferOperands) with(more ...value) []value {
	return append([]value{b.descriptor, b.index, b.offset, b.scalarOffset, b.policy}, more...)
}

func (l *legalizer) bufferAccess(v value, b bufferIntrinsic) []value {
	old, args := &l.old, l.old.Args(v)[1:]
	words := 3
	if b.indexed {
		words++
	}
	if b.kind == atomics.BufferLoadToLDS {
		words += 3 // the LDS address, the size, and an offset that both sides add
	}
	valid := len(args) == b.data+1+words && old.Type(args[b.data]).Bits() == 128 && old.Op(args[len(args)-1]) == ir.ConstInt
	if !valid || slices.ContainsFunc(args[b.data+1:], func(arg value) bool { return old.Type(arg).Bits() != 32 || old.Type(arg).IsVector() }) {
		return l.refuse("%s has the wrong operands", old.Callee(v).Name)
	}
	whole := func(arg value) value { return l.join(l.toDwords(old.Type(arg), l.get(arg))...) }
	rest := args[b.data+1:]
	next := func() (word value) {
		word, rest = whole(rest[0]), rest[1:]
		return word
	}
	at := bufferOperands{descriptor: whole(args[b.data]), index: l.undef(), policy: whole(args[len(args)-1])}
	var lds, size value
	if b.kind == atomics.BufferLoadToLDS {
		lds, size = next(), next()
	}
	if b.indexed {
		at.index = l.defined(next())
	}
	at.offset, at.scalarOffset = next(), next()
	switch b.kind {
	case atomics.BufferLoadToLDS:
		l.effect(ir.BufferEffect, ir.Void, at.with(l.int(b.kind), lds, size, next())...)
		return nil
	case plainLoad:
		return l.bufferTransfer(at, old.Type(v), nil)
	case atomics.BufferStore:
		return l.bufferTransfer(at, old.Type(args[0]), l.get(args[0]))
	}
	t := old.Type(v)
	if t != old.Type(args[0]) || t.Bits() != 32 && t.Bits() != 64 {
		return l.unsupported()
	}
	data := whole(args[0])
	if b.kind == atomics.BufferCompareSwap {
		data = l.join(append(l.split(data), l.split(whole(args[1]))...)...)
	}
	result := tupleType(dwords(t))
	if t.Elem().IsFloat() {
		result = t
	}
	return l.fromDwords(t, l.split(l.effect(ir.BufferEffect, result, at.with(l.int(b.kind), data)...)))
}

// bufferTransfer stores parts, or loads if there are none, in pieces of at most four dwords.
func (l *legalizer) bufferTransfer(at bufferOperands, t ir.Type, parts []value) []value {
	if !t.Elem().IsScalar() || t.Bits()%8 != 0 {
		return l.unsupported()
	}
	const volatileBit = 1 << 31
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
		case policy&volatileBit != 0:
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
