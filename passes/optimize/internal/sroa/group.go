package sroa

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// group is accesses that overlap, and the type of the variable that serves them.
type group struct {
	accesses  []access
	from, end int64
	typ       ir.Type
}

func (g *group) chooseType(types *ir.Types) bool {
	g.typ = g.accesses[0].typ
	if !slices.ContainsFunc(g.accesses, func(a access) bool { return a.typ != g.typ || a.from != g.from }) {
		return true
	}
	size, unit, whole := g.end-g.from, uint64(8), true
	var elem ir.Type
	for _, a := range g.accesses {
		if bits := types.Bits(a.typ.Elem()); bits%8 != 0 || a.typ.Elem().IsPtr() && bits > 64 {
			return false
		}
		unit = ssa.AlignAt(ssa.AlignAt(unit, a.from-g.from), a.end-a.from)
		whole = whole && a.end-a.from == size
		if a.typ.IsVector() && elem == ir.Void {
			elem = a.typ.Elem()
		}
	}
	switch bytes := uint64(types.Bits(elem) / 8); {
	case whole:
	case size > longestCopy:
		return false
	case elem != ir.Void && unit%bytes == 0:
		g.typ = ir.Vec(int(uint64(size)/bytes), elem)
	case size <= 4 || size == 8 && unit < 4:
		g.typ = ir.Int(8 * int(size))
	default:
		g.typ = ir.Vec(int(uint64(size)/unit), ir.Int(8*int(unit)))
	}
	return true
}

func (g *group) rewrite(c edit.Cursor, a access, slot ir.Value) {
	whole := a.end-a.from == g.end-g.from
	if whole && a.typ == g.typ {
		c.SetArg(a.inst, int(a.operand), slot)
		return
	}
	if c.Op(a.inst) == ir.Load {
		x := c.Load(g.typ, slot, 1)
		if !whole {
			x = g.extract(c, x, a)
		}
		c.Replace(a.inst, c.Reinterpret(x, a.typ))
		return
	}
	x := c.Arg(a.inst, 0)
	if !whole {
		x = g.insert(c, c.Load(g.typ, slot, 1), x, a)
	}
	c.Store(c.Reinterpret(x, g.typ), slot, 1)
	c.Remove(a.inst)
}

// lanes returns which lanes of a vector variable an access covers.
func (g *group) lanes(a access) (first, count int) {
	bytes := (g.end - g.from) / int64(g.typ.Lanes())
	return int((a.from - g.from) / bytes), int((a.end - a.from) / bytes)
}

func shuffle(c edit.Cursor, x, y ir.Value, count int, lane func(int) int) ir.Value {
	mask := make([]int, count)
	for i := range mask {
		mask[i] = lane(i)
	}
	return c.Place((&ir.Builder{Func: c.Func}).Shuffle(x, y, mask...), c.At)
}

func (g *group) extract(c edit.Cursor, all ir.Value, a access) ir.Value {
	if !g.typ.IsVector() {
		shifted := c.Emit(ir.LShr, g.typ, all, c.ConstInt(g.typ, uint64(8*(a.from-g.from))))
		return c.Emit(ir.Trunc, ir.Int(8*int(a.end-a.from)), shifted)
	}
	first, count := g.lanes(a)
	if count == 1 {
		return c.Emit(ir.ExtractElement, g.typ.Elem(), all, c.ConstInt(ir.I32, uint64(first)))
	}
	return shuffle(c, all, c.Poison(g.typ), count, func(i int) int { return first + i })
}

func (g *group) insert(c edit.Cursor, all, x ir.Value, a access) ir.Value {
	if !g.typ.IsVector() {
		shift, bits := uint64(8*(a.from-g.from)), 8*int(a.end-a.from)
		wide := c.Emit(ir.ZExt, g.typ, c.Reinterpret(x, ir.Int(bits)))
		kept := c.Emit(ir.And, g.typ, all, c.ConstInt(g.typ, ^((uint64(1)<<bits-1)<<shift)))
		return c.Emit(ir.Or, g.typ, kept, c.Emit(ir.Shl, g.typ, wide, c.ConstInt(g.typ, shift)))
	}
	first, count := g.lanes(a)
	if count == 1 {
		return c.Emit(ir.InsertElement, g.typ, all, c.Reinterpret(x, g.typ.Elem()), c.ConstInt(ir.I32, uint64(first)))
	}
	part, n := ir.Vec(count, g.typ.Elem()), g.typ.Lanes()
	covered := func(i int) bool { return i >= first && i < first+count }
	wide := shuffle(c, c.Reinterpret(x, part), c.Poison(part), n, func(i int) int {
		if covered(i) {
			return i - first
		}
		return -1
	})
	return shuffle(c, all, wide, n, func(i int) int {
		if covered(i) {
			return n + i
		}
		return i
	})
}
