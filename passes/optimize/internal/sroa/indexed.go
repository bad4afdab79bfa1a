package sroa

import (
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// A variable index costs an instruction or two for each element, so only small arrays are worth their registers.
const mostArrayBytes, mostBytesInAll = 64, 128

// PromoteIndexed is Run, after making each access at a variable index one of an element of the whole array.
func PromoteIndexed(e *ssa.Editor) {
	Run(e)
	room := int64(mostBytesInAll)
	for _, v := range survey(e, true) {
		size := int64(e.Types.SizeOf(e.Inst(v.alloca).ElemType()))
		if !v.indexed || size > min(room, mostArrayBytes) || slices.ContainsFunc(v.accesses, func(a access) bool { return !isElement(e, v, a, size) }) {
			continue
		}
		room -= size
		for _, a := range v.accesses {
			if a.varies {
				accessWhole(e, v.alloca, a, size)
			}
		}
	}
	if room < mostBytesInAll {
		e.DeadCode()
		Run(e)
	}
}

// isElement reports whether an access leaves the variable fit to be a vector of dwords or of pairs of them.
func isElement(e *ssa.Editor, v *variable, a access, size int64) bool {
	length := a.end - a.from
	if !a.varies {
		return a.from%4 == 0 && length%4 == 0 && (a.typ == ir.Void || !a.typ.IsAggregate() && !a.typ.Elem().IsPtr() && a.typ.Elem().Bits()%8 == 0)
	}
	if a.typ != ir.I32 && a.typ != ir.Float && a.typ != ir.I64 && a.typ != ir.Double {
		return false
	}
	address, _ := e.Access(a.inst)
	for e.Op(address) == ir.GEP {
		address = e.Arg(address, 0)
	}
	return address == v.alloca && size%length == 0 && size > length && int64(min(e.Inst(a.inst).Align(), e.Inst(v.alloca).Align())) >= length
}

func accessWhole(e *ssa.Editor, alloca ir.Value, a access, size int64) {
	c, t, align := e.Before(a.inst), ir.Vec(int(size/a.end), a.typ), e.Inst(alloca).Align()
	number := func(n int64) ir.Value { return e.ConstInt(ir.I32, uint64(uint32(n))) }
	offset := number(0)
	for address, _ := e.Access(a.inst); address != alloca; address = e.Arg(address, 0) {
		constant := e.Indices(address, func(index ir.Value, scale int64) {
			if width := e.Type(index).Bits(); width < 32 {
				index = c.Emit(ir.SExt, ir.I32, index)
			} else if width > 32 {
				index = c.Emit(ir.Trunc, ir.I32, index)
			}
			offset = c.Emit(ir.Add, ir.I32, offset, c.Emit(ir.Mul, ir.I32, index, number(scale)))
		})
		offset = c.Emit(ir.Add, ir.I32, offset, number(constant))
	}
	index, whole := c.Emit(ir.LShr, ir.I32, offset, number(int64(bits.TrailingZeros64(uint64(a.end))))), c.Load(t, alloca, align)
	if e.Op(a.inst) == ir.Load {
		e.Replace(a.inst, c.Emit(ir.ExtractElement, a.typ, whole, index))
		return
	}
	c.Store(c.Emit(ir.InsertElement, t, whole, e.Arg(a.inst, 0), index), alloca, align)
	e.Remove(a.inst)
}
