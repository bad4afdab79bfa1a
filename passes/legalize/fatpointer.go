package legalize

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/internal/atomics"
)

// A buffer pointer is a wide integer like any other. Its dwords are, from the lowest: an offset (address spaces
// 7 and 9), an index (9 alone), and a descriptor.

const descriptorDwords = 4

func isBuffer(space int) bool { return space == ir.BufferResourceSpace || atomics.IsFat(space) }

// castBufferPointer keeps the descriptor, and as much of the offset and index as both spaces have.
func (l *storage) castBufferPointer(parts []value, to int) []value {
	out, within := l.filled(ir.Ptr(to), l.f.Zero), len(parts)-descriptorDwords
	copy(out[:len(out)-descriptorDwords], parts[:within])
	copy(out[len(out)-descriptorDwords:], parts[within:])
	return out
}

// bufferPlaceOf returns where a fat pointer points.
func (l *storage) bufferPlaceOf(parts []value) bufferOperands {
	within := len(parts) - descriptorDwords
	at := bufferOperands{descriptor: l.join(parts[within:]...), index: l.undef(), offset: parts[0]}
	if at.scalarOffset = l.i32(0); within > 1 {
		at.index = l.defined(parts[1])
	}
	return at
}

// fatAccess is memoryOp for a fat pointer. The data of a compare-and-swap is one tuple, and its result the old value.
func (l *storage) fatAccess(op ir.Op, t ir.Type, a access, data ...value) value {
	in := ir.Inst{Op: op, Aux: a.aux}
	order := in.Ordering()
	if op == ir.CmpXchg {
		order = order.With(in.FailureOrdering())
	}
	policy := atomics.Wraps.Ordered(order, in.Scope())
	if a.flags&ir.Volatile != 0 {
		policy |= atomics.Volatile
	}
	if a.flags&ir.FactNonTemporal != 0 {
		policy |= atomics.NonTemporal
	}
	at, kind := l.bufferPlaceOf(a.fat), atomics.BufferVolatileLoad
	at.offset, at.policy = a.address, l.i32(uint32(policy))
	switch {
	case op == ir.Store:
		kind = atomics.BufferStore
	case op == ir.CmpXchg:
		kind = atomics.BufferCompareSwap
	case op == ir.AtomicRMW:
		kind = int(in.RMWOp())
	case policy&atomics.Volatile == 0 && order == ir.NotAtomic:
		return l.effect(ir.BufferLoad, t, at.with()...)
	}
	return l.effect(ir.BufferEffect, t, at.with(slices.Insert(data, 0, l.int(kind))...)...)
}
