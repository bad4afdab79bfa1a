package sroa

import (
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// A variable index can cost an instruction or two for each dword of the array. That is worth much more
// where it spares the function all private memory; and a callable function has fewer free registers.
const (
	mostArrayBytes                 = 128
	mostInEntry, mostInCallable    = 256, 64
	mostSelectsBesidePrivateMemory = 48
	longestIndexedAccess           = 32
)

// PromoteIndexed is Run, after making each access at a variable index one of elements of the whole array.
func PromoteIndexed(e *ssa.Editor) {
	Run(e)
	room := int64(mostInEntry)
	if callconv.RoleOf(e.Func) == mir.Callable {
		room = mostInCallable
	}
	arrays := slices.DeleteFunc(survey(e, true), func(v *variable) bool {
		size := arrayBytes(e, v)
		if !v.indexed || size > min(room, mostArrayBytes) ||
			slices.ContainsFunc(v.accesses, func(a access) bool { return !isElement(e, v, a) }) {
			return true
		}
		room -= size
		return false
	})
	if len(arrays) == 0 {
		return
	}
	variables := 0
	for _, v := range e.Insts(e.Entry()) {
		if e.Op(v) == ir.Alloca {
			variables++
		}
	}
	for _, v := range arrays {
		if variables == len(arrays) || selects(e, v) <= mostSelectsBesidePrivateMemory {
			vectorize(e, v)
		}
	}
	e.DeadCode()
	Run(e)
}

// arrayBytes returns a variable's size in whole dwords, of which a vector has two at least.
func arrayBytes(e *ssa.Editor, v *variable) int64 {
	return max(int64(e.Types.SizeOf(e.Inst(v.alloca).ElemType())+3)&^3, 8)
}

func selects(e *ssa.Editor, v *variable) (n int64) {
	for _, a := range v.accesses {
		if a.varies {
			n += arrayBytes(e, v) / 4
		}
	}
	return n
}

// isElement reports whether an access leaves the variable fit to be a vector of dwords.
func isElement(e *ssa.Editor, v *variable, a access) bool {
	length := a.end - a.from
	if a.typ == ir.Void {
		return !a.varies
	}
	if width := e.Types.Bits(a.typ.Elem()); a.typ.IsAggregate() || width%8 != 0 || a.typ.Elem().IsPtr() && width > 64 {
		return false
	}
	if !a.varies {
		return true
	}
	return direct(e, v, a) && length <= longestIndexedAccess && (length <= 2 || length%4 == 0) &&
		int64(e.Inst(a.inst).Align()) >= min(length, 4)
}

// direct reports whether nothing but getelementptr leads from a variable to an access.
func direct(e *ssa.Editor, v *variable, a access) bool {
	address, _ := e.Access(a.inst)
	for e.Op(address) == ir.GEP {
		address = e.Arg(address, 0)
	}
	return address == v.alloca
}

// vectorize makes a variable a vector of dwords, or of pairs of them if every variable index picks such.
func vectorize(e *ssa.Editor, v *variable) {
	size, unit, alloca := arrayBytes(e, v), int64(8), e.Inst(v.alloca)
	narrow := func(a access) bool {
		return a.typ != ir.Void && a.end-a.from <= 2 && a.from%4+a.end-a.from <= 4 && direct(e, v, a)
	}
	if size%8 != 0 || size == 8 || alloca.Align() < 8 ||
		slices.ContainsFunc(v.accesses,
			func(a access) bool { return narrow(a) || a.varies && (a.end%8 != 0 || e.Inst(a.inst).Align() < 8) }) {
		unit = 4
	}
	t := ir.Vec(int(size/unit), ir.Int(8*int(unit)))
	alloca.SetElemType(t)
	alloca.SetAlign(max(alloca.Align(), 4))
	for _, a := range v.accesses {
		if a.varies || narrow(a) {
			accessWhole(e.Before(a.inst), v.alloca, t, a)
		}
	}
}

func number(c edit.Cursor, n int64) ir.Value { return c.ConstInt(ir.I32, uint64(uint32(n))) }

func byteOffset(c edit.Cursor, alloca, address ir.Value) ir.Value {
	offset := number(c, 0)
	for ; address != alloca; address = c.Arg(address, 0) {
		constant := c.Indices(address, func(index ir.Value, scale int64) {
			if width := c.Type(index).Bits(); width < 32 {
				index = c.Emit(ir.SExt, ir.I32, index)
			} else if width > 32 {
				index = c.Emit(ir.Trunc, ir.I32, index)
			}
			offset = c.Emit(ir.Add, ir.I32, offset, c.Emit(ir.Mul, ir.I32, index, number(c, scale)))
		})
		offset = c.Emit(ir.Add, ir.I32, offset, number(c, constant))
	}
	return offset
}

func accessWhole(c edit.Cursor, alloca ir.Value, t ir.Type, a access) {
	address, _ := c.Access(a.inst)
	elem, length, loads := t.Elem(), int(a.end-a.from), c.Op(a.inst) == ir.Load
	offset, whole := byteOffset(c, alloca, address), c.Load(t, alloca, 4)
	first := c.Emit(ir.LShr, ir.I32, offset, number(c, int64(bits.TrailingZeros(uint(elem.Bits()/8)))))
	var moved ir.Value
	if length < 4 {
		moved, whole = accessInDword(c, whole, first, offset, a)
	} else {
		piece := elem
		if n := 8 * length / elem.Bits(); n > 1 {
			piece = ir.Vec(n, elem)
		}
		if moved = c.Poison(piece); !loads {
			moved = c.Reinterpret(c.Arg(a.inst, 0), piece)
		}
		for i := range int64(piece.Lanes()) {
			switch index := c.Emit(ir.Add, ir.I32, first, number(c, i)); {
			case loads && piece == elem:
				moved = c.Emit(ir.ExtractElement, elem, whole, index)
			case loads:
				moved = c.Emit(ir.InsertElement, piece, moved, c.Emit(ir.ExtractElement, elem, whole, index),
					number(c, i))
			case piece == elem:
				whole = c.Emit(ir.InsertElement, t, whole, moved, index)
			default:
				whole = c.Emit(ir.InsertElement, t, whole, c.Emit(ir.ExtractElement, elem, moved, number(c, i)), index)
			}
		}
	}
	if loads {
		c.Replace(a.inst, c.Reinterpret(moved, a.typ))
		return
	}
	c.Store(whole, alloca, 4)
	c.Remove(a.inst)
}

// accessInDword returns the byte or half that a load reads, or the array as a store leaves it.
func accessInDword(c edit.Cursor, whole, index, offset ir.Value, a access) (loaded, stored ir.Value) {
	on := func(op ir.Op, x, y ir.Value) ir.Value { return c.Emit(op, ir.I32, x, y) }
	t, word := ir.Int(8*int(a.end-a.from)), c.Emit(ir.ExtractElement, ir.I32, whole, index)
	shift := on(ir.And, on(ir.Shl, offset, number(c, 3)), number(c, 31))
	word = c.Emit(ir.Freeze, ir.I32, word) // its other bytes may never have been written
	if c.Op(a.inst) == ir.Load {
		return c.Emit(ir.Trunc, t, on(ir.LShr, word, shift)), 0
	}
	field := on(ir.Shl, number(c, 1<<t.Bits()-1), shift)
	placed := on(ir.Shl, c.Emit(ir.Freeze, ir.I32, c.Emit(ir.ZExt, ir.I32, c.Reinterpret(c.Arg(a.inst, 0), t))), shift)
	return 0, c.Emit(ir.InsertElement, c.Type(whole), whole,
		on(ir.Xor, on(ir.And, field, on(ir.Xor, placed, word)), word), index)
}
