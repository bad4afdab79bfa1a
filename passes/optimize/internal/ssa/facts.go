package ssa

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/internal/edit"
)

// IsPlain reports whether v is a load or store that is neither volatile nor atomic.
func (e *Editor) IsPlain(v ir.Value) bool {
	in := e.Inst(v)
	return (in.Op == ir.Load || in.Op == ir.Store) && in.Flags&ir.Volatile == 0 && in.Ordering() == ir.NotAtomic
}

// Access returns the address of a load or store, and the type that it moves.
func (e *Editor) Access(v ir.Value) (ptr ir.Value, t ir.Type) {
	if e.Op(v) == ir.Store {
		return e.Arg(v, 1), e.Type(e.Arg(v, 0))
	}
	return e.Arg(v, 0), e.Type(v)
}

// IsUndefined reports whether v is undef or poison.
func (e *Editor) IsUndefined(v ir.Value) bool { return e.Op(v) == ir.Undef || e.Op(v) == ir.Poison }

// IsLifetime reports whether v marks where a variable's life starts or ends.
func (e *Editor) IsLifetime(v ir.Value) bool {
	return e.Op(v) == ir.LifetimeStart || e.Op(v) == ir.LifetimeEnd
}

// Bits returns the bits of a constant number of at most 64 bits, or of every lane of a splat.
func (e *Editor) Bits(v ir.Value) (uint64, bool) {
	switch in := e.Inst(v); {
	case in.Op == ir.ConstInt || in.Op == ir.ConstFloat:
		return in.Aux, true
	case !in.Type.IsVector() || in.Type.Elem().IsPtr() || in.Type.Elem().Bits() > 64:
	case in.Op == ir.Zero:
		return 0, true
	case in.Op == ir.ConstAggregate:
		if lanes := e.Args(v); !slices.ContainsFunc(lanes, func(lane ir.Value) bool { return lane != lanes[0] }) {
			return e.Bits(lanes[0])
		}
	}
	return 0, false
}

// IsPure reports whether v only computes its result from its operands.
func (e *Editor) IsPure(v ir.Value) bool {
	op := e.Op(v)
	return op != ir.Alloca && op != ir.Phi && e.Effects(v)&(ir.Reads|ir.Writes|ir.SideEffects|ir.Convergent) == 0
}

// CanSpeculate reports whether v may run where the program would not have run it.
func (e *Editor) CanSpeculate(v ir.Value) bool {
	switch op := e.Op(v); op {
	case ir.UDiv, ir.URem, ir.SDiv, ir.SRem:
		divisor, known := e.Bits(e.Arg(v, 1))
		return known && divisor != 0 && (op == ir.UDiv || op == ir.URem || ir.SignExtend(divisor, e.Type(v).Elem().Bits()) != -1)
	case ir.Call, ir.SDivFix, ir.UDivFix, ir.SDivFixSat, ir.UDivFixSat:
		return false
	}
	return e.IsPure(v)
}

// Speculated takes from v the promises that held only where it stood.
func (e *Editor) Speculated(v ir.Value) {
	if e.Op(v).IsIntrinsic() && len(e.Args(v)) > 0 {
		e.SetCallAttrs(v, nil)
	}
}

// DropMetadata removes the attachments of some kinds.
func (e *Editor) DropMetadata(v ir.Value, kinds ...ir.MDKind) {
	drop := func(a ir.Attachment) bool { return slices.Contains(kinds, a.Kind) }
	if list := e.Attachments(v); slices.ContainsFunc(list, drop) {
		e.SetAttachments(v, slices.DeleteFunc(slices.Clone(list), drop))
	}
}

// Indices calls visit with each variable index of a scalar GEP and its scale, and returns the constant part.
func (e *Editor) Indices(gep ir.Value, visit func(index ir.Value, scale int64)) int64 {
	return ir.SignExtend(uint64(edit.Indices(e.Func, gep, visit)), e.IndexType(e.Type(gep)).Bits())
}

// Kind is Op, except that it gives a constant expression's operation.
func (e *Editor) Kind(v ir.Value) ir.Op {
	if in := e.Inst(v); in.Op == ir.ConstExpr {
		return in.ExprOp()
	}
	return e.Op(v)
}

// ConstOffset returns how many bytes v adds to its first operand, if it is a GEP that adds a constant.
func (e *Editor) ConstOffset(v ir.Value) (offset int64, ok bool) {
	if ok = e.Kind(v) == ir.GEP && e.Type(v).IsPtr(); ok {
		offset = e.Indices(v, func(ir.Value, int64) { ok = false })
	}
	return offset, ok
}

// AlignAt returns the alignment of an address that lies some bytes from one with a known alignment.
func AlignAt(align uint64, bytes int64) uint64 {
	both := max(align, 1) | uint64(bytes)
	return both & -both
}

// IsFinal reports whether no linker can put another definition in the place of g's.
func IsFinal(g *ir.Global) bool {
	return !g.IsDeclaration() && !g.ExternallyInitialized && g.Linkage != ir.WeakAny && g.Linkage != ir.LinkOnce && g.Linkage != ir.Common
}

// IsOptNone reports whether a function asks to be left as it is.
func IsOptNone(f *ir.Func) bool { return f.Attrs.Fn.Has(ir.AttrOptNone) }

// LoopHints returns a new !llvm.loop node with those of another's hints that keep allows, and some more.
func (e *Editor) LoopHints(old ir.MD, keep func(*ir.MDNode) bool, more ...string) ir.MD {
	md := e.Module.AddNode(ir.MDNode{Distinct: true})
	ops := []ir.MDOperand{{Form: ir.MDRef, Node: md}}
	for _, op := range e.Module.Node(old).Ops {
		if op.Form == ir.MDRef && op.Node != old && keep(e.Module.Node(op.Node)) {
			ops = append(ops, op)
		}
	}
	for _, name := range more {
		hint := e.Module.AddNode(ir.MDNode{Ops: []ir.MDOperand{{Form: ir.MDString, Text: name}}})
		ops = append(ops, ir.MDOperand{Form: ir.MDRef, Node: hint})
	}
	e.Module.Node(md).Ops = ops
	return md
}
