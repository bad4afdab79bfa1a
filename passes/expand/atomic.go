package expand

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/passes/internal/atomics"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// nativeAtomic reports whether one instruction does what an atomicrmw or cmpxchg says.
func (e *expander) nativeAtomic(v value) bool {
	f := e.f
	t, space := f.Type(f.Arg(v, 1)), f.Type(f.Arg(v, 0)).AddrSpace()
	switch {
	case space == ir.PrivateSpace || t.Bits() < 32 || e.mayBePrivate(v):
		return false
	case f.Op(v) == ir.CmpXchg:
		return true
	}
	op := f.Inst(v).RMWOp()
	instruction := atomics.Lookup(op, t).In(e.t, space)
	legal := instruction != 0 && e.legality(e.t, instruction)
	onChip := space == ir.LocalSpace || space == ir.RegionSpace
	if !legal || onChip || op == ir.RMWXchg || op == ir.RMWAdd { // which even PCIe has
		return legal
	}
	if !t.Elem().IsFloat() {
		return e.reachesAtomicUnit(v) || e.promised(v, noRemoteMemory)
	}
	if returns, _ := e.t.AtomicForms(instruction); !returns && !e.unread(v) {
		return false
	}
	if unsafe, _ := f.Attrs.Fn.Text("amdgpu-unsafe-fp-atomics"); unsafe == "true" {
		return true
	}
	flushesUnasked := op == ir.RMWFAdd && t == ir.Float && !e.quirks.AtomicAddKeepsDenormals &&
		!e.promised(v, "amdgpu.ignore.denormal.mode") && callconv.ModeOf(f).Denormals32 != 0
	return e.reachesAtomicUnit(v) && !flushesUnasked
}

// findUnread counts uses, before any block is rebuilt, if some float atomic can be had only without its result.
func (e *expander) findUnread() {
	if returns, plain := e.t.AtomicForms(isa.GlobalAtomicAddF32); plain && !returns {
		e.uses = e.f.UseCounts(nil)
	}
}

func (e *expander) unread(v value) bool {
	return int(v) < len(e.uses) && e.uses[v] == 0 || v == e.unreadClone
}

const noRemoteMemory, noFineGrainedMemory ir.MDKind = "amdgpu.no.remote.memory", "amdgpu.no.fine.grained.memory"

func (e *expander) promised(v value, kind ir.MDKind) bool { return e.f.Attached(v, kind) != 0 }

// reachesAtomicUnit reports whether an atomic is done by the device's own L2 cache, which has every operation, and not passed on to a bus.
func (e *expander) reachesAtomicUnit(v value) bool {
	withinAgent := e.f.Inst(v).Scope().Level() != ir.SystemScope
	return e.quirks.EmulatedSystemAtomics || e.promised(v, noFineGrainedMemory) ||
		e.quirks.RemoteAgentAtomics && (withinAgent || e.promised(v, noRemoteMemory))
}

// mayBePrivate reports whether a 64-bit flat atomic could reach scratch, where it does not work.
func (e *expander) mayBePrivate(v value) bool {
	f := e.f
	return f.Type(f.Arg(v, 0)).AddrSpace() == ir.FlatSpace && f.Type(f.Arg(v, 1)).Bits() == 64 &&
		!e.excludesSpace(v, ir.PrivateSpace) && e.t.Has(isa.FlatAddressing) && v != e.notPrivate
}

// excludesSpace reports whether an address space is in one of the ranges of an access's !noalias.addrspace.
func (e *expander) excludesSpace(v value, space uint64) bool {
	for bounds := range slices.Chunk(e.f.Module.Node(e.f.Attached(v, "noalias.addrspace")).Ops, 2) {
		low, _ := bounds[0].Int()
		high, _ := bounds[len(bounds)-1].Int()
		if uint32(space-low) < uint32(high-low) {
			return true
		}
	}
	return false
}

func (e *expander) atomic(v value) value {
	f, pointer := e.f, e.f.Arg(v, 0)
	switch {
	case f.Type(pointer).AddrSpace() == ir.PrivateSpace:
		return e.unshared(v, pointer)
	case e.mayBePrivate(v):
		return e.branch(e.Emit(ir.AMDIsPrivate, ir.I1, pointer), func() value {
			return e.unshared(v, e.Cast(ir.AddrSpaceCast, pointer, ir.Ptr(ir.PrivateSpace)))
		}, func() value {
			if e.notPrivate = v; !e.nativeAtomic(v) {
				return e.makeUp(v)
			}
			same := f.Clone(&f.Body, v, f.Args(v)...)
			e.keep(same)
			return same
		})
	}
	return e.makeUp(v)
}

// makeUp builds an atomic from those that work everywhere.
func (e *expander) makeUp(v value) value {
	f, x := e.f, e.f.Arg(v, 1)
	if f.Op(v) != ir.AtomicRMW || f.Inst(v).RMWOp() != ir.RMWSub || f.Type(x) != ir.I32 && f.Type(x) != ir.I64 {
		return e.retrying(v)
	}
	sum := f.Clone(&f.Body, v, f.Arg(v, 0), e.Op(ir.Sub, e.constant(x, 0), x))
	f.Inst(sum).SetRMWOp(ir.RMWAdd)
	e.keep(sum)
	return sum
}

// unshared is an atomic on memory that no other lane can reach.
func (e *expander) unshared(v, pointer value) value {
	align := e.f.Inst(v).Align()
	old := e.Load(e.f.Type(e.f.Arg(v, 1)), pointer, align)
	e.Store(e.updated(v, old), pointer, align)
	return e.resultOf(v, old)
}

func (e *expander) resultOf(v, old value) value {
	if e.f.Op(v) == ir.AtomicRMW {
		return old
	}
	return e.InsertValue(e.InsertValue(e.f.Poison(e.f.Type(v)), old, 0), e.Cmp(ir.IntEQ, old, e.f.Arg(v, 1)), 1)
}

// retrying swaps in the updated value until nothing has come between. A narrow value is updated within its dword.
func (e *expander) retrying(v value) value {
	f, in := e.f, *e.f.Inst(v)
	pointer, t := f.Arg(v, 0), f.Type(f.Arg(v, 1))
	word, narrow, shift := ir.Int(max(t.Bits(), 32)), ir.Int(t.Bits()), value(0)
	if word != narrow {
		address := offsetType(f.Type(pointer))
		within := e.Op(ir.And, e.Cast(ir.PtrToInt, pointer, address), f.ConstInt(address, 3))
		shift = e.Op(ir.Shl, e.resize(within, word), f.ConstInt(word, 3))
		pointer = e.Op(ir.PtrMask, pointer, f.ConstSigned(address, -4))
	}
	align := max(in.Align(), 4)
	var old value
	e.loop([]value{e.Load(word, pointer, align)}, func(carried []value) ([]value, value) {
		expected, wanted := carried[0], value(0)
		if shift == 0 {
			old = e.retyped(expected, t)
			wanted = e.retyped(e.updated(v, old), word)
		} else {
			before := e.resize(e.Op(ir.LShr, expected, shift), narrow)
			old = e.retyped(before, t)
			change := e.Op(ir.Xor, before, e.retyped(e.updated(v, old), narrow))
			wanted = e.Op(ir.Xor, expected, e.Op(ir.Shl, e.resize(change, word), shift))
		}
		failure := ir.Monotonic
		if in.Op == ir.CmpXchg {
			failure = in.FailureOrdering()
		}
		swap := e.CmpXchg(pointer, expected, wanted, in.Ordering(), failure, in.Scope())
		f.Inst(swap).Flags |= in.Flags & ir.Volatile
		f.Inst(swap).SetAlign(align)
		return []value{e.ExtractValue(swap, 0)}, e.Op(ir.Xor, e.ExtractValue(swap, 1), f.Bool(true))
	})
	return e.resultOf(v, old)
}

func (e *expander) retyped(x value, to ir.Type) value {
	switch from := e.f.Type(x); {
	case from == to:
		return x
	case from.IsPtr():
		return e.Cast(ir.PtrToInt, x, to)
	case to.IsPtr():
		return e.Cast(ir.IntToPtr, x, to)
	}
	return e.Cast(ir.BitCast, x, to)
}

// updated returns what an atomic operation leaves in memory that held old.
func (e *expander) updated(v, old value) value {
	x := e.f.Arg(v, 1)
	if e.f.Op(v) == ir.CmpXchg {
		return e.Select(e.Cmp(ir.IntEQ, old, x), e.f.Arg(v, 2), old)
	}
	switch op := e.f.Inst(v).RMWOp(); op {
	case ir.RMWXchg:
		return x
	case ir.RMWNand:
		return e.Op(ir.Xor, e.Op(ir.And, old, x), e.constant(x, -1))
	case ir.RMWUIncWrap:
		return e.Select(e.Cmp(ir.IntUGE, old, x), e.constant(x, 0), e.Op(ir.Add, old, e.constant(x, 1)))
	case ir.RMWUDecWrap:
		less := e.Op(ir.Sub, old, e.constant(x, 1))
		return e.Select(e.Cmp(ir.IntUGE, less, x), x, less)
	case ir.RMWUSubCond:
		return e.Select(e.Cmp(ir.IntUGE, old, x), e.Op(ir.Sub, old, x), old)
	default:
		return e.Op(operations[op], old, x)
	}
}

// operations has the instruction that an atomic applies, if it is only one.
var operations = map[ir.RMWOp]ir.Op{
	ir.RMWAdd: ir.Add, ir.RMWSub: ir.Sub, ir.RMWAnd: ir.And, ir.RMWOr: ir.Or, ir.RMWXor: ir.Xor,
	ir.RMWMax: ir.SMax, ir.RMWMin: ir.SMin, ir.RMWUMax: ir.UMax, ir.RMWUMin: ir.UMin, ir.RMWUSubSat: ir.USubSat,
	ir.RMWFAdd: ir.FAdd, ir.RMWFSub: ir.FSub, ir.RMWFMax: ir.MaxNum, ir.RMWFMin: ir.MinNum,
	ir.RMWFMaximum: ir.Maximum, ir.RMWFMinimum: ir.Minimum,
}
