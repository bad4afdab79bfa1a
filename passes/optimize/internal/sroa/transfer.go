package sroa

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// cutTransfers turns a variable's copies, fills and aggregate accesses into scalar ones.
func cutTransfers(e *ssa.Editor, v *variable) {
	for _, a := range v.accesses {
		switch c := e.Before(a.inst); {
		case e.Removed(a.inst), a.typ == ir.Void && v.indexed:
		case a.typ == ir.Void:
			cutCopy(c, a, e.Inst(v.alloca).ElemType())
		case !a.typ.IsAggregate():
		case e.Op(a.inst) == ir.Load:
			e.Replace(a.inst, loadMembers(c, a.typ, e.Arg(a.inst, 0), e.Inst(a.inst).Align()))
		default:
			storeMembers(c, e.Arg(a.inst, 0), e.Arg(a.inst, 1), e.Inst(a.inst).Align())
			e.Remove(a.inst)
		}
	}
}

func loadMembers(c edit.Cursor, t ir.Type, ptr ir.Value, align uint64) ir.Value {
	if !t.IsAggregate() {
		return c.Load(t, ptr, align)
	}
	all := c.Poison(t)
	for i := 0; i < int(c.Types.Len(t)) && c.Types.SizeOf(t) > 0; i++ {
		offset := int64(c.Types.FieldOffset(t, i))
		member := loadMembers(c, c.Types.Member(t, i), c.Offset(ptr, offset), ssa.AlignAt(align, offset))
		all = c.Emit(ir.InsertValue, t, all, member, c.ConstInt(ir.I32, uint64(i)))
	}
	return all
}

func storeMembers(c edit.Cursor, x, ptr ir.Value, align uint64) {
	t := c.Type(x)
	if !t.IsAggregate() {
		c.Store(x, ptr, align)
		return
	}
	for i := 0; i < int(c.Types.Len(t)) && c.Types.SizeOf(t) > 0; i++ {
		offset := int64(c.Types.FieldOffset(t, i))
		member := c.Emit(ir.ExtractValue, c.Types.Member(t, i), x, c.ConstInt(ir.I32, uint64(i)))
		storeMembers(c, member, c.Offset(ptr, offset), ssa.AlignAt(align, offset))
	}
}

// pieceAt returns the type in which to move the bytes at an offset of t: the member
// that starts there if it is a word or more, and else the widest integer that is aligned.
func pieceAt(types *ir.Types, t ir.Type, offset, room int64) ir.Type {
	inside := uint64(offset)
	for t.IsAggregate() && inside < types.SizeOf(t) {
		i := 0
		if t.Kind() == ir.ArrayKind {
			i = int(inside / types.SizeOf(types.Member(t, 0)))
		} else {
			for i+1 < len(types.Fields(t)) && types.FieldOffset(t, i+1) <= inside {
				i++
			}
		}
		inside, t = inside-types.FieldOffset(t, i), types.Member(t, i)
	}
	if bits := types.Bits(t); inside == 0 && bits >= 32 && types.Bits(t.Elem())%8 == 0 && int64(bits) <= 8*room {
		return t
	}
	bytes := ssa.AlignAt(4, offset)
	for int64(bytes) > room {
		bytes /= 2
	}
	return ir.Int(8 * int(bytes))
}

func cutCopy(c edit.Cursor, a access, shape ir.Type) {
	args, attrs := slices.Clone(c.Args(a.inst)), c.CallAttrs(a.inst)
	align := func(operand int, offset int64) uint64 {
		return ssa.AlignAt(attrs.Param(operand).Int(ir.AttrAlign), offset)
	}
	var pieces []ir.Value // all are read before any is written, as a memmove needs
	for offset := int64(0); offset < a.end-a.from; {
		t := pieceAt(c.Types, shape, a.from+offset, a.end-a.from-offset)
		if c.Op(a.inst) == ir.Memset {
			pieces = append(pieces, repeated(c, args[1], t))
		} else {
			pieces = append(pieces, c.Load(t, c.Offset(args[1], offset), align(1, offset)))
		}
		offset += int64(c.Types.StoreSize(t))
	}
	offset := int64(0)
	for _, piece := range pieces {
		c.Store(piece, c.Offset(args[0], offset), align(0, offset))
		offset += int64(c.Types.StoreSize(c.Type(piece)))
	}
	c.Remove(a.inst)
}

// repeated returns the value of type t that has a byte in every place.
func repeated(c edit.Cursor, x ir.Value, t ir.Type) ir.Value {
	if x == c.ConstInt(ir.I8, 0) {
		return c.Zero(t)
	}
	bytes := ir.Vec(c.Types.Bits(t)/8, ir.I8)
	first := c.Emit(ir.InsertElement, bytes, c.Poison(bytes), x, c.ConstInt(ir.I32, 0))
	return c.Reinterpret(shuffle(c, first, c.Poison(bytes), bytes.Lanes(), func(int) int { return 0 }), t)
}

// readOriginal makes the loads of a variable that only ever holds a copy of constant memory read that memory.
func readOriginal(e *ssa.Editor, v *variable) bool {
	writes := slices.DeleteFunc(slices.Clone(v.accesses),
		func(a access) bool { return e.Op(a.inst) == ir.Load && direct(e, v, a) })
	if len(writes) != 1 {
		return false
	}
	w := writes[0]
	if e.Op(w.inst) != ir.Memcpy || w.operand != 0 || w.varies || w.from != 0 ||
		w.end != int64(e.Types.SizeOf(e.Inst(v.alloca).ElemType())) {
		return false
	}
	source := e.Arg(w.inst, 1)
	if e.Type(source) != ir.Ptr(ir.ConstantSpace) || e.Inst(source).Block != 0 || e.Removed(w.inst) {
		return false
	}
	for _, a := range v.accesses {
		if c := e.Before(a.inst); a.inst != w.inst {
			address := c.Emit(ir.GEP, e.Type(source), source, byteOffset(c, v.alloca, e.Arg(a.inst, 0)))
			e.Inst(address).SetElemType(ir.I8)
			e.SetArg(a.inst, 0, address)
			e.Inst(a.inst).SetAlign(min(e.Inst(a.inst).Align(), e.CallAttrs(w.inst).Param(1).Int(ir.AttrAlign)))
		}
	}
	e.Remove(w.inst)
	return true
}

// splitPhis gives each member of an aggregate its own phi.
func splitPhis(e *ssa.Editor) bool {
	const mostMembers, mostEdges = 1024, 64
	var parts []ir.Value
	var indices []uint64
	for _, b := range e.Layout {
		for _, phi := range e.Phis(b) {
			t := e.Type(phi)
			if !t.IsAggregate() || e.Types.Len(t) > mostMembers || len(e.Args(phi)) > mostEdges {
				continue
			}
			after, all := e.Before(e.Insts(b)[len(e.Phis(b))]), e.Poison(t)
			for i := range e.Types.Len(t) {
				part := e.Before(phi).Emit(ir.Phi, e.Types.Member(t, int(i)), e.Args(phi)...)
				e.SetTargets(part, e.Targets(phi)...)
				parts, indices = append(parts, part), append(indices, i)
				all = after.Emit(ir.InsertValue, t, all, part, e.ConstInt(ir.I32, i))
			}
			e.Replace(phi, all)
		}
	}
	for i, part := range parts { // only now, so that these stand after the aggregates made above
		for k, pred := range e.Targets(part) {
			member := e.Arg(part, slices.Index(e.Targets(part), pred))
			if e.Type(member) != e.Type(part) {
				member = e.Before(e.Terminator(pred)).Emit(ir.ExtractValue, e.Type(part), member,
					e.ConstInt(ir.I32, indices[i]))
			}
			e.SetArg(part, k, member)
		}
	}
	return e.Commit()
}
