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
		case e.Removed(a.inst):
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
