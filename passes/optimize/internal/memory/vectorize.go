package memory

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/alias"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// chain is loads, or stores, of elements of one size at constant distances, in program order.
// Nothing between them stops the loads from moving up to the first, or the stores down to the last.
type chain struct {
	op      ir.Op
	origin  alias.Origin
	unit    int64
	members []ir.Value
	crossed []ir.Value // the writes since a chain of loads began
}

type vectorizer struct {
	*ssa.Editor
	*alias.Analysis
	open []*chain
}

// Vectorize is the load-store-vectorizer pass. It joins adjacent accesses of a block into ones of up to 16 bytes.
func Vectorize(e *ssa.Editor) {
	z := &vectorizer{Editor: e, Analysis: e.Aliases()}
	for _, b := range e.Layout {
		var closed []*chain
		for _, v := range e.Insts(b) {
			if e.Effects(v)&(ir.Reads|ir.Writes|ir.SideEffects) != 0 {
				z.open = slices.DeleteFunc(z.open, func(c *chain) bool {
					ends := z.ends(c, v)
					if ends {
						closed = append(closed, c)
					}
					return ends
				})
				z.add(v)
			}
		}
		for _, c := range closed { // the terminator has closed them all
			z.join(c)
		}
	}
	e.DeadCode()
}

// unit returns the size of the elements that v moves, or 0 if it cannot join a chain.
func (z *vectorizer) unit(v ir.Value) int64 {
	if !z.IsPlain(v) || z.Attached(v, ir.MDNonTemporal) != 0 {
		return 0
	}
	ptr, t := z.Access(v)
	space, bits := z.Type(ptr).AddrSpace(), z.Types.Bits(t.Elem())
	if space > ir.ConstantSpace || space == ir.RegionSpace || bits < 8 || bits > 64 || bits&(bits-1) != 0 {
		return 0
	}
	return int64(bits / 8)
}

func (z *vectorizer) belongs(c *chain, v ir.Value) bool {
	return c.op == z.Op(v) && c.unit == z.unit(v) && c.origin == z.Of(v).Origin
}

func (z *vectorizer) ends(c *chain, v ir.Value) bool {
	switch {
	case z.Effects(v)&ir.SideEffects != 0 || len(c.members)+len(c.crossed) >= window:
		return true
	case c.op == ir.Store:
		return slices.ContainsFunc(c.members, func(store ir.Value) bool { return z.Touches(v, z.Of(store)) != 0 })
	case z.Effects(v)&ir.Writes != 0:
		c.crossed = append(c.crossed, v)
		return false
	}
	return z.belongs(c, v) && !z.IsConstant(v) &&
		slices.ContainsFunc(c.crossed, func(write ir.Value) bool { return z.Touches(write, z.Of(v))&ir.Writes != 0 })
}

func (z *vectorizer) add(v ir.Value) {
	const mostChains = 16
	if i := slices.IndexFunc(z.open, func(c *chain) bool { return z.belongs(c, v) }); i >= 0 {
		z.open[i].members = append(z.open[i].members, v)
	} else if unit := z.unit(v); unit != 0 {
		if len(z.open) == mostChains {
			z.open[0].crossed = make([]ir.Value, window) // so that the next access closes it
		}
		z.open = append(z.open, &chain{op: z.Op(v), origin: z.Of(v).Origin, unit: unit, members: []ir.Value{v}})
	}
}

// join cuts a chain into runs without gaps.
func (z *vectorizer) join(c *chain) {
	sorted := slices.SortedStableFunc(slices.Values(c.members),
		func(v, w ir.Value) int { return cmp.Compare(z.Of(v).Offset, z.Of(w).Offset) })
	for len(sorted) > 1 {
		start, align, best, size := z.Of(sorted[0]).Offset, uint64(1), 1, int64(0)
		for _, v := range sorted {
			align = max(align, ssa.AlignAt(z.Inst(v).Align(), z.Of(v).Offset-start))
		}
		for i, v := range sorted {
			p := z.Of(v)
			if p.Offset != start+size || size+p.Size > 16 {
				break
			}
			if size += p.Size; size%4 == 0 && align >= 4 {
				best = i + 1
			}
		}
		if best > 1 {
			z.merge(c, sorted[:best], align)
		}
		sorted = sorted[best:]
	}
}

func (z *vectorizer) merge(c *chain, run []ir.Value, align uint64) {
	order := func(v, w ir.Value) int { return slices.Index(c.members, v) - slices.Index(c.members, w) }
	anchor := slices.MinFunc(run, order)
	if c.op == ir.Store {
		anchor = slices.MaxFunc(run, order)
	}
	at, start, last := z.Before(anchor), z.Of(run[0]).Offset, z.Of(run[len(run)-1])
	ptr, elem := z.Access(anchor)
	if elem = elem.Elem(); elem.IsPtr() {
		elem = ir.Int(8 * int(c.unit))
	}
	t := ir.Vec(int((last.Offset+last.Size-start)/c.unit), elem)
	ptr = at.Offset(ptr, start-z.Of(anchor).Offset)
	all, lane := z.Poison(t), uint64(0)
	if c.op == ir.Load {
		all = at.Load(t, ptr, align)
	}
	for _, v := range run {
		_, own := z.Access(v)
		x := z.Poison(own)
		for i := range uint64(own.Lanes()) {
			if c.op == ir.Store {
				if x = z.Arg(v, 0); own.IsVector() {
					x = at.Emit(ir.ExtractElement, own.Elem(), x, z.ConstInt(ir.I32, i))
				}
				all = at.Emit(ir.InsertElement, t, all, at.Reinterpret(x, elem), z.ConstInt(ir.I32, lane))
			} else if part := at.Reinterpret(at.Emit(ir.ExtractElement, elem, all, z.ConstInt(ir.I32, lane)), own.Elem()); own.IsVector() {
				x = at.Emit(ir.InsertElement, own, x, part, z.ConstInt(ir.I32, i))
			} else {
				x = part
			}
			lane++
		}
		if z.Remove(v); c.op == ir.Load {
			z.Replace(v, x)
		}
	}
	if c.op == ir.Store {
		all = at.Store(all, ptr, align)
	}
	for _, kind := range [...]ir.MDKind{ir.MDInvariantLoad, ir.MDNoClobber, ir.MDTBAA} {
		if node := z.Attached(anchor, kind); node != 0 &&
			!slices.ContainsFunc(run, func(v ir.Value) bool { return z.Attached(v, kind) != node }) {
			z.Attach(all, kind, node)
		}
	}
}
