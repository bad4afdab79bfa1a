package bitcode

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/internal/upgrade"
)

// The records of instructions.
const (
	instBinary, instCast, instExtractElement, instInsertElement, instShuffle = 2, 3, 6, 7, 8
	instRet, instBr, instSwitch, instUnreachable, instPhi                    = 10, 11, 12, 15, 16
	instAlloca, instLoad, instVAArg, instExtractValue, instInsertValue       = 19, 20, 23, 26, 27
	instCompare, instSelect, instCall, instFence, instOldRMW                 = 28, 29, 34, 36, 38
	instAtomicLoad, instGEP, instStore, instAtomicStore, instCmpXchg         = 41, 43, 44, 45, 46
	instUnary, instFreeze, instRMW                                           = 56, 58, 59
)

// flagged makes an instruction whose record may end with flags.
func (d *decoder) flagged(op ir.Op, t ir.Type, args ...ir.Value) ir.Value {
	v := d.f.New(op, t, args...)
	d.f.Inst(v).Flags = opFlags(op, d.optional())
	return v
}

// instruction returns 0 for a call of a debug intrinsic.
func (d *decoder) instruction() ir.Value {
	f := d.f
	switch d.code {
	case instCall:
		return d.call()
	case instRet, instBr, instSwitch, instUnreachable, instPhi:
		return d.control()
	case instAlloca:
		return d.alloca()
	case instLoad, instAtomicLoad, instStore, instAtomicStore, instCmpXchg, instRMW, instOldRMW:
		return d.access()
	case instFence:
		v := f.New(ir.Fence, ir.Void)
		d.atomic(f.Inst(v))
		return v
	case instGEP:
		return d.gep()
	case instExtractValue, instInsertValue:
		return d.memberAccess()
	case instVAArg:
		list := d.operand(d.valueType(d.next()))
		return f.New(ir.VAArg, d.valueType(d.next()), list)
	case instBinary, instCast, instUnary, instFreeze, instCompare, instSelect, instExtractElement, instInsertElement, instShuffle:
		return d.computation()
	}
	fail("instruction code %d (exception handling, or an indirect branch) is not supported", d.code)
	return 0
}

func (d *decoder) computation() ir.Value {
	f, x := d.f, d.typed()
	switch t := f.Type(x); d.code {
	case instBinary:
		y := d.operand(t)
		return d.flagged(binaryOp(d.next(), t), t, x, y)
	case instCast:
		to := d.valueType(d.next())
		return d.flagged(castOp(d.next()), to, x)
	case instUnary:
		return d.flagged(at([]ir.Op{ir.FNeg}, d.next(), "operation"), t, x)
	case instCompare:
		y, pred, op := d.operand(t), ir.Pred(d.next()), ir.ICmp
		if pred.IsFloat() {
			op = ir.FCmp
		} else if !pred.IsInt() {
			damaged("there is no such predicate")
		}
		v := d.flagged(op, t.WithElem(ir.I1), x, y)
		f.Inst(v).SetPred(pred)
		return v
	case instSelect:
		y := d.operand(t)
		return d.flagged(ir.Select, t, d.typed(), x, y)
	case instExtractElement:
		return f.New(ir.ExtractElement, t.Elem(), x, d.typed())
	case instInsertElement:
		return f.New(ir.InsertElement, t, x, d.operand(t.Elem()), d.typed())
	case instShuffle:
		y, mask := d.operand(t), d.typed()
		if !t.IsVector() {
			damaged("a shuffle has no vector")
		}
		return f.New(ir.ShuffleVector, f.Type(mask).WithElem(t.Elem()), x, y, mask)
	default:
		return f.New(ir.Freeze, t, x)
	}
}

func (d *decoder) control() ir.Value {
	op, t := ir.Br, ir.Void
	d.args, d.targets = d.args[:0], d.targets[:0]
	switch d.code {
	case instUnreachable:
		return d.f.New(ir.Unreachable, t)
	case instRet:
		if d.more() {
			return d.f.New(ir.Ret, t, d.typed())
		}
		return d.f.New(ir.Ret, t)
	case instBr:
		if d.targets = append(d.targets, d.label()); d.more() {
			op, d.targets = ir.CondBr, append(d.targets, d.label())
			d.args = append(d.args, d.operand(ir.I1))
		}
	case instSwitch:
		of := d.valueType(d.next())
		op, d.args = ir.Switch, append(d.args, d.operand(of))
		for d.targets = append(d.targets, d.label()); d.more(); d.targets = append(d.targets, d.label()) {
			d.args = append(d.args, d.value(d.next(), of))
		}
	case instPhi:
		for op, t = ir.Phi, d.valueType(d.next()); d.used+2 <= len(d.ops); d.targets = append(d.targets, d.label()) {
			d.args = append(d.args, d.value(d.absolute(signed(d.next())), t))
		}
	}
	v := d.flagged(op, t, d.args...)
	d.f.SetTargets(v, d.targets...)
	return v
}

func (d *decoder) alloca() ir.Value {
	elem, countType := d.valueType(d.next()), d.valueType(d.next())
	count, packed, space := d.value(d.next(), countType), d.next(), d.allocaSpace
	if d.more() {
		space = addrSpace(d.next())
	}
	v := d.f.New(ir.Alloca, ir.Ptr(space), count)
	d.f.Inst(v).SetElemType(elem)
	d.align(d.f.Inst(v), packed&31|packed>>8&7<<5, elem)
	return v
}

func (d *decoder) align(in *ir.Inst, code uint64, t ir.Type) {
	if code == 0 {
		in.SetAlign(d.m.Types.AlignOf(t))
	} else {
		in.SetAlign(alignment(code))
	}
}

func (d *decoder) ordering() ir.Ordering {
	code := d.next()
	if code > uint64(ir.SeqCst) {
		damaged("there is no such memory ordering")
	}
	return ir.Ordering(code)
}

func (d *decoder) atomic(in *ir.Inst) {
	in.SetOrdering(d.ordering())
	name := at(d.scopes, d.next(), "synchronization scope")
	scope, ok := ir.LookupScope(name)
	if !ok {
		fail("AMDGPU has no synchronization scope %q", name)
	}
	in.SetScope(scope)
}

func (d *decoder) flag(in *ir.Inst, flag ir.Flags) {
	if d.next() != 0 {
		in.Flags |= flag
	}
}

func (d *decoder) access() (v ir.Value) {
	f, ptr := d.f, d.typed()
	var x ir.Value
	switch d.code {
	case instLoad, instAtomicLoad:
		v = f.New(ir.Load, d.valueType(d.next()), ptr)
		x = v
	case instStore, instAtomicStore:
		x = d.typed()
		v = f.New(ir.Store, ir.Void, x, ptr)
	case instCmpXchg:
		x = d.typed()
		v = f.New(ir.CmpXchg, d.m.Types.Struct(f.Type(x), ir.I1), ptr, x, d.operand(f.Type(x)))
	default:
		x = d.typed() // the older record has no type for a later value, which the verifier then refuses
		v = f.New(ir.AtomicRMW, f.Type(x), ptr, x)
		op := d.next()
		if op > uint64(ir.RMWFMinimum) {
			damaged("there is no such atomic operation")
		}
		f.Inst(v).SetRMWOp(ir.RMWOp(op))
	}
	in := f.Inst(v)
	if in.Op == ir.Load || in.Op == ir.Store {
		d.align(in, d.next(), f.Type(x))
		if d.flag(in, ir.Volatile); d.more() {
			d.atomic(in)
		}
		return v
	}
	d.flag(in, ir.Volatile)
	if d.atomic(in); in.Op == ir.CmpXchg {
		in.SetFailureOrdering(d.ordering())
		d.flag(in, ir.Weak)
	}
	d.align(in, d.optional(), f.Type(x))
	return v
}

func (d *decoder) gep() ir.Value {
	f, flags, elem := d.f, d.next(), d.valueType(d.next())
	d.args = append(d.args[:0], d.typed())
	t := f.Type(d.args[0])
	for d.more() {
		index := d.typed()
		if d.args = append(d.args, index); t.IsPtr() {
			t = f.Type(index).WithElem(t)
		}
	}
	v := f.New(ir.GEP, t, d.args...)
	f.Inst(v).SetElemType(elem)
	f.Inst(v).Flags = opFlags(ir.GEP, flags)
	return v
}

func (d *decoder) memberAccess() ir.Value {
	f := d.f
	if d.args = append(d.args[:0], d.typed()); d.code == instInsertValue {
		d.args = append(d.args, d.typed())
	}
	t := f.Type(d.args[0])
	for _, i := range d.rest() {
		if !t.IsAggregate() || i >= min(d.m.Types.Len(t), 1<<31) {
			damaged("there is no such member")
		}
		t, d.args = d.m.Types.Member(t, int(i)), append(d.args, f.ConstInt(ir.I32, i))
	}
	if d.code == instInsertValue {
		return f.New(ir.InsertValue, f.Type(d.args[0]), d.args...)
	}
	return f.New(ir.ExtractValue, t, d.args...)
}

// The bits of a call, round its calling convention.
const tailCall, mustTailCall, noTailCall, hasMathFlags = 1 << 0, 1 << 14, 1 << 16, 1 << 17

func (d *decoder) call() ir.Value {
	f, types := d.f, d.m.Types
	attrs, bits := numbered(d.attrLists, d.next(), "attribute list"), d.next()
	var flags ir.Flags
	if bits&hasMathFlags != 0 {
		flags = opFlags(ir.Call, d.next())
	}
	switch {
	case bits&mustTailCall != 0:
		flags |= ir.MustTail
	case bits&noTailCall != 0:
		flags |= ir.NoTail
	case bits&tailCall != 0:
		flags |= ir.Tail
	}
	sig, target := d.funcType(d.next()), &callee{op: ir.Call}
	d.args = d.args[:0]
	if id := d.absolute(at(d.ops, uint64(d.used), "callee")); id < uint64(len(d.values)) && d.values[id].callee != nil && d.values[id].callee.asm == nil {
		target = d.values[id].callee
		d.next()
	} else {
		d.args = append(d.args, d.typed())
	}
	if d.bundle != "" && target.op != ir.Assume { // whose bundles are only hints
		fail("operand bundle %q is not supported", d.bundle)
	}
	if d.bundle = ""; target.op == ir.Invalid {
		return 0
	}
	for _, t := range types.Params(sig) {
		if t == ir.Metadata {
			d.args = append(d.args, f.MetadataArg(lookup(d.reader.metadata, d.metadata, d.absolute(d.next()), "metadata")))
		} else {
			d.args = append(d.args, d.operand(t))
		}
	}
	for d.more() {
		d.args = append(d.args, d.typed())
	}
	if target.op != ir.Call {
		attrs = d.upgradeArguments(target.op, attrs)
	}
	v := f.New(target.op, types.Result(sig), d.args...)
	switch target.op {
	case ir.AtomicRMW:
		upgrade.Atomic(f, v, target.name)
		return v
	case ir.Call:
		f.Inst(v).SetFuncType(sig)
		f.Inst(v).SetCallConv(ir.CallConv(bits >> 1 & 1023))
	}
	f.Inst(v).Flags = flags
	f.SetCallAttrs(v, attrs)
	return v
}

func (d *decoder) upgradeArguments(op ir.Op, attrs *ir.Attrs) *ir.Attrs {
	var given ir.Attrs
	if attrs != nil {
		given = *attrs
	}
	d.attrs = d.attrs[:0]
	for i := range d.args {
		d.attrs = append(d.attrs, given.Param(i))
	}
	before := len(d.args)
	if d.args, d.attrs = upgrade.Arguments(d.f, op, d.args, d.attrs); len(d.args) == before {
		return attrs
	}
	return &ir.Attrs{Fn: given.Fn, Ret: given.Ret, Params: slices.Clone(d.attrs)}
}
