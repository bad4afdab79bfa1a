package opencl

import (
	"strings"

	"github.com/wavepipe/wavepipe/ir"
)

// The values of memory_order and memory_scope.
const (
	relaxed, acquire, release, acquireRelease, sequential = 0, 2, 3, 4, 5
	groupScope, deviceScope                               = 1, 2
)

// dispatch makes a case for each of the numbers that x may be; the first is the default.
// Inlining nearly always makes x a constant, and leaves one case.
func (b *body) dispatch(x ir.Value, numbers []uint64, each func(uint64) ir.Value) ir.Value {
	f := b.Func
	if n, constant := f.IntValue(x); constant {
		return each(n)
	}
	start, join := *b.Builder, f.NewBlock()
	var cases, results []ir.Value
	var targets, from []ir.Block
	for _, n := range numbers {
		b.Block = f.AddBlock()
		cases, targets = append(cases, b.i32(n)), append(targets, b.Block)
		results = append(results, each(n))
		from = append(from, b.Block)
		b.Br(join)
	}
	start.Switch(x, targets[0], cases[1:], targets[1:])
	if f.Layout, b.Block = append(f.Layout, join), join; b.typeOf(results[0]) == ir.Void {
		return results[0]
	}
	phi := b.Emit(ir.Phi, b.typeOf(results[0]), results...)
	f.SetTargets(phi, from...)
	return phi
}

func (b *body) ordered(order, scope ir.Value, each func(ir.Ordering, ir.Scope) ir.Value) ir.Value {
	orders := [...]ir.Ordering{relaxed: ir.Monotonic, acquire: ir.Acquire, release: ir.Release, acquireRelease: ir.AcqRel, sequential: ir.SeqCst}
	scopes := [...]ir.Scope{ir.SingleThreadScope, ir.WorkgroupScope, ir.AgentScope, ir.SystemScope, ir.WavefrontScope}
	return b.dispatch(order, []uint64{sequential, relaxed, acquire, release, acquireRelease}, func(order uint64) ir.Value {
		return b.dispatch(scope, []uint64{3, 0, 1, 2, 4}, func(scope uint64) ir.Value { return each(orders[order], scopes[scope]) })
	})
}

// optional returns argument i, or a default if there are fewer.
func (b *body) optional(i int, otherwise uint64) ir.Value {
	if i < len(b.args) {
		return b.args[i]
	}
	return b.i32(otherwise)
}

func (b *body) fence(order, scope ir.Value) ir.Value {
	return b.ordered(order, scope, func(o ir.Ordering, s ir.Scope) ir.Value {
		if o == ir.Monotonic {
			return b.Emit(ir.DoNothing, ir.Void)
		}
		return b.Fence(o, s)
	})
}

// synchronization orders all address spaces, whichever the flags name.
func (b *body) synchronization() ir.Value {
	switch {
	case b.is("barrier", 1), b.is("work_group_barrier", 1), b.is("work_group_barrier", 2):
		b.fence(b.i32(release), b.optional(1, groupScope))
		b.Emit(ir.AMDSBarrier, ir.Void)
		return b.fence(b.i32(acquire), b.optional(1, groupScope))
	case b.is("mem_fence", 1):
		return b.Fence(ir.AcqRel, ir.WorkgroupScope)
	case b.is("read_mem_fence", 1):
		return b.Fence(ir.Acquire, ir.WorkgroupScope)
	case b.is("write_mem_fence", 1):
		return b.Fence(ir.Release, ir.WorkgroupScope)
	case b.is("atomic_work_item_fence", 3):
		return b.fence(b.args[1], b.args[2])
	}
	return 0
}

func (b *body) update(name string) (ir.RMWOp, bool) {
	if elemType(b.params[0].Base).IsFloat() {
		op, ok := map[string]ir.RMWOp{"xchg": ir.RMWXchg, "add": ir.RMWFAdd, "sub": ir.RMWFSub, "min": ir.RMWFMin, "max": ir.RMWFMax}[name]
		return op, ok
	}
	op, ok := map[string]ir.RMWOp{
		"xchg": ir.RMWXchg, "add": ir.RMWAdd, "sub": ir.RMWSub, "and": ir.RMWAnd, "or": ir.RMWOr, "xor": ir.RMWXor,
		"min": either(b.signed, ir.RMWMin, ir.RMWUMin), "max": either(b.signed, ir.RMWMax, ir.RMWUMax),
	}[name]
	return op, ok
}

func (b *body) atomic() ir.Value {
	family, name, _ := strings.Cut(b.name, "_")
	if family != "atom" && family != "atomic" || len(b.args) == 0 || !b.params[0].Pointer {
		return 0
	}
	ptr, t, n := b.args[0], elemType(b.params[0].Base), len(b.args)
	scope := either(b.typeOf(ptr).AddrSpace() == ir.LocalSpace, ir.WorkgroupScope, ir.AgentScope)
	switch op, isUpdate := b.update(name); {
	case isUpdate && n == 2:
		return b.modify(op, ptr, b.args[1], ir.Monotonic, scope)
	case (name == "inc" || name == "dec") && t.IsInt():
		return b.modify(either(name == "inc", ir.RMWAdd, ir.RMWSub), ptr, b.Func.ConstInt(t, 1), ir.Monotonic, scope)
	case name == "cmpxchg" && n == 3:
		return b.ExtractValue(b.CmpXchg(ptr, b.args[1], b.args[2], ir.Monotonic, ir.Monotonic, scope), 0)
	}
	return b.orderedAtomic(strings.TrimSuffix(name, "_explicit"), ptr, t)
}

// orderedAtomic serves the atomics of OpenCL 2.0.
func (b *body) orderedAtomic(name string, ptr ir.Value, t ir.Type) ir.Value {
	n := len(b.args)
	withOrderAt := func(i int, each func(ir.Ordering, ir.Scope) ir.Value) ir.Value {
		return b.ordered(b.optional(i, sequential), b.optional(i+1, deviceScope), each)
	}
	mark := func(v ir.Value, o ir.Ordering, s ir.Scope, invalid ir.Ordering) ir.Value {
		b.Func.Inst(v).SetOrdering(either(o == invalid || o == ir.AcqRel, ir.SeqCst, o))
		b.Func.Inst(v).SetScope(s)
		return v
	}
	store := func(x ir.Value, orderAt int) ir.Value {
		return withOrderAt(orderAt, func(o ir.Ordering, s ir.Scope) ir.Value { return mark(b.Store(x, ptr, 0), o, s, ir.Acquire) })
	}
	modify := func(op ir.RMWOp, x ir.Value, orderAt int) ir.Value {
		return withOrderAt(orderAt, func(o ir.Ordering, s ir.Scope) ir.Value { return b.modify(op, ptr, x, o, s) })
	}
	switch op, isUpdate := b.update(strings.TrimPrefix(name, "fetch_")); {
	case name == "load":
		return withOrderAt(1, func(o ir.Ordering, s ir.Scope) ir.Value { return mark(b.Load(t, ptr, 0), o, s, ir.Release) })
	case name == "flag_clear":
		return store(b.i32(0), 1)
	case name == "flag_test_and_set":
		return b.Cmp(ir.IntNE, modify(ir.RMWXchg, b.i32(1), 1), b.i32(0))
	case n < 2:
	case name == "init":
		return b.Store(b.args[1], ptr, 0)
	case name == "store":
		return store(b.args[1], 2)
	case isUpdate || name == "exchange":
		return modify(op, b.args[1], 2)
	case n > 2 && strings.HasPrefix(name, "compare_exchange_"):
		expected, desired := b.Load(intsLike(t), b.args[1], 0), b.bits(b.args[2])
		both := b.ordered(b.optional(3, sequential), b.optional(5, deviceScope), func(o ir.Ordering, s ir.Scope) ir.Value {
			failure := either(o == ir.AcqRel || o == ir.Release, ir.Acquire, o) // the strongest that may be asked for
			return b.CmpXchg(ptr, expected, desired, o, failure, s)
		})
		matched, failed, done := b.ExtractValue(both, 1), b.Func.AddBlock(), b.Func.AddBlock()
		b.CondBr(matched, done, failed)
		b.Block = failed
		b.Store(b.ExtractValue(both, 0), b.args[1], 0)
		b.Br(done)
		b.Block = done
		return matched
	}
	return 0
}

// modify is an atomic update that says what OpenCL promises: only the scope of all SVM devices may involve the host's memory.
func (b *body) modify(op ir.RMWOp, ptr, x ir.Value, order ir.Ordering, scope ir.Scope) ir.Value {
	v := b.AtomicRMW(op, ptr, x, order, scope)
	if scope.Level() != ir.SystemScope && b.typeOf(ptr).AddrSpace() != ir.LocalSpace {
		b.Func.Attach(v, "amdgpu.no.fine.grained.memory", b.Func.Module.AddNode(ir.MDNode{}))
	}
	return v
}
