package gvn

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/alias"
	"github.com/wavepipe/wavepipe/ir/fold"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

const budget = 64

// version is memory after a write, or on entry to a block where paths meet. In version 0 nothing is known.
type version struct {
	from, to int32 // in joined: the writes since the earlier version, on any path
	earlier  int32
	straight bool // the one write certainly happened
}

func (n *numberer) newVersion(v version) int32 {
	n.versions = table.Append(n.versions, v)
	return int32(len(n.versions) - 1)
}

// entering returns memory at the start of b: that of its dominator, after all the writes between the two.
func (n *numberer) entering(b ir.Block) int32 {
	g := &n.Graph
	if preds := g.Preds(b); len(preds) == 1 {
		return n.out[preds[0]]
	} else if len(preds) == 0 || !n.global {
		return n.newVersion(version{})
	}
	first := len(n.joined)
	n.between = append(n.between[:0], g.Idom(b))
	for i, at := 0, b; i < len(n.between); i++ {
		if i > 0 {
			at = n.between[i]
			n.joined = append(table.Spare(n.joined, budget), n.writes.Of(int(at))...)
		}
		if len(n.joined)-first > budget || len(n.between)+len(g.Preds(at)) > budget {
			n.joined = n.joined[:first]
			return n.newVersion(version{})
		}
		for _, p := range g.Preds(at) {
			if !slices.Contains(n.between, p) {
				n.between = append(n.between, p)
			}
		}
	}
	if len(n.joined) == first {
		return n.out[g.Idom(b)]
	}
	return n.newVersion(version{from: int32(first), to: int32(len(n.joined)), earlier: n.out[g.Idom(b)]})
}

// since goes back from one version towards another for as long as nothing may write a place, and returns where it
// stops.
func (n *numberer) since(memory, goal int32, p alias.Place) int32 {
	for spent := 0; memory != goal; memory = n.versions[memory].earlier {
		v := &n.versions[memory]
		if spent += 1 + int(v.to-v.from); v.earlier == 0 || spent > 2*budget {
			break
		}
		for _, write := range n.joined[v.from:v.to] {
			if n.Touches(write, p)&ir.Writes != 0 {
				return memory
			}
		}
	}
	return memory
}

// latest returns the place of the accesses at an address, and the latest there that dominates v, if any.
func (n *numberer) latest(v ir.Value, p alias.Place) (place *ir.Value, earlier ir.Value) {
	near := p.Object
	if p.Origin > 0 {
		near = ir.Value(p.Origin)
	}
	place = n.accesses.Find(near, uint32(mix(mix(1, uint64(p.Origin)), uint64(p.Offset))>>32), func(other ir.Value) bool {
		q := n.Of(other)
		return q.Origin == p.Origin && q.Offset == p.Offset
	})
	for earlier = *place; earlier != 0 && !n.reaches(earlier, n.Inst(v).Block); earlier = n.note(earlier).earlier {
		*place = earlier
	}
	return place, earlier
}

func (n *numberer) record(place *ir.Value, earlier, v ir.Value, memory int32) {
	*n.note(v), *place = note{earlier: earlier, version: memory}, v
}

// write returns the version after one write.
func (n *numberer) write(v ir.Value, memory int32) int32 {
	if n.Op(v) == ir.Memcpy && n.isTransfer(v) {
		n.shortenCopy(v, memory)
	}
	n.joined = table.Append(n.joined, v)
	after := n.newVersion(version{int32(len(n.joined) - 1), int32(len(n.joined)), memory, true})
	switch {
	case n.IsPlain(v):
		p := n.Of(v)
		place, earlier := n.latest(v, p)
		n.record(place, earlier, v, after)
		n.note(p.Object).filled = n.note(p.Object).filled || n.Type(n.Arg(v, 0)).IsVector()
	case n.isTransfer(v):
		n.note(n.Transferred(v, 0).Object).filled = true
	}
	return after
}

func (n *numberer) isTransfer(v ir.Value) bool {
	op := n.Op(v)
	return (op == ir.Memcpy || op == ir.Memset) && n.Op(n.Arg(v, 2)) == ir.ConstInt && n.Arg(v, 3) == n.Bool(false)
}

func (n *numberer) load(v ir.Value, memory int32) {
	p := n.Of(v)
	place, earlier := n.latest(v, p)
	var x ir.Value
	if earlier != 0 && covers(n.Of(earlier), p) {
		if goal := n.note(earlier).version; n.IsConstant(v) || n.since(memory, goal, p) == goal {
			if n.Op(earlier) == ir.Load && n.Type(earlier) == n.Type(v) {
				n.merge(earlier, v)
				return
			} else if n.Op(earlier) == ir.Store {
				x = n.stored(earlier, v)
			}
		}
	}
	if x == 0 && n.note(p.Object).filled {
		x = n.filledWith(v, p, memory)
	}
	if x != 0 {
		n.Replace(v, x)
	} else {
		n.record(place, earlier, v, memory)
	}
}

func covers(outer, p alias.Place) bool {
	return outer.Origin == p.Origin && p.Size >= 0 && outer.Offset <= p.Offset &&
		p.Offset+p.Size <= outer.Offset+outer.Size
}

// lastWrite returns the write that certainly was the last that may touch a place, or 0; and the version before it.
func (n *numberer) lastWrite(memory int32, p alias.Place) (ir.Value, int32) {
	if v := &n.versions[n.since(memory, 0, p)]; v.straight {
		return n.joined[v.from], v.earlier
	}
	return 0, 0
}

// filledWith returns what a load reads of a wider store, of a memset, or of the source of a memcpy; or 0.
func (n *numberer) filledWith(load ir.Value, p alias.Place, memory int32) ir.Value {
	write, before := n.lastWrite(memory, p)
	switch t := n.Type(load); {
	case n.IsPlain(write):
		return n.stored(write, load)
	case !n.isTransfer(write) || !covers(n.Transferred(write, 0), p):
	case n.Op(write) == ir.Memset:
		if fill, constant := n.IntValue(n.Arg(write, 1)); constant && fill == 0 && t.Kind() != ir.TargetKind {
			return n.Zero(t)
		} else if constant && t.IsNumeric() && t.Elem().Bits()%8 == 0 {
			return fold.Number(n.Func, t, fill*0x0101010101010101)
		}
	case n.Type(n.Arg(load, 0)).AddrSpace() == ir.PrivateSpace: // from which any other memory is a step up
		if source, align := n.sourceOf(write, before, load, p, memory); source != 0 {
			return n.Before(load).Load(t, source, align)
		}
	}
	return 0
}

// sourceOf returns the address that a memcpy took a place from, if that still holds the same; or 0.
func (n *numberer) sourceOf(copied ir.Value, before int32, user ir.Value, p alias.Place, memory int32) (ir.Value, uint64) {
	from, offset := n.Transferred(copied, 1), p.Offset-n.Transferred(copied, 0).Offset
	if from.Offset, from.Size = from.Offset+offset, p.Size; n.since(memory, before, from) != before {
		return 0, 0
	}
	align := ssa.AlignAt(n.CallAttrs(copied).Param(1).Int(ir.AttrAlign), offset)
	return n.Before(user).Offset(n.Arg(copied, 1), offset), align
}

// shortenCopy lets a copy of a copy take from the original, which may leave the one between them unread.
func (n *numberer) shortenCopy(v ir.Value, memory int32) {
	p := n.Transferred(v, 1)
	if !n.note(p.Object).filled || n.Op(p.Object) != ir.Alloca {
		return
	}
	write, before := n.lastWrite(memory, p)
	if n.Op(write) != ir.Memcpy || !n.isTransfer(write) || !covers(n.Transferred(write, 0), p) ||
		n.Overlap(n.Transferred(write, 1), n.Transferred(v, 0)) {
		return
	}
	if source, align := n.sourceOf(write, before, v, p, memory); source != 0 {
		aligned := ir.AttrSet{{Key: ir.AttrAlign, Form: ir.IntAttr, Int: align}}
		n.SetArg(v, 1, source)
		n.SetCallAttrs(v, &ir.Attrs{Params: []ir.AttrSet{n.CallAttrs(v).Param(0), aligned}})
		n.DropMetadata(v, ir.MDTBAA, "tbaa.struct", ir.MDAliasScope, ir.MDNoAlias)
	}
}

// stored returns what a load reads, if a store has just written all of it.
func (n *numberer) stored(store, load ir.Value) ir.Value {
	p, q, x, t := n.Of(load), n.Of(store), n.Resolve(n.Arg(store, 0)), n.Type(load)
	from, offset := n.Type(x), p.Offset-q.Offset
	switch {
	case !covers(q, p):
	case from == t:
		return x
	case t.Elem().IsPtr() || from.Elem().IsPtr() || int64(t.Bits()) != 8*p.Size || t.IsAggregate():
	case from.Bits() == t.Bits():
		return n.Before(load).Reinterpret(x, t)
	case from.Elem() == t && offset%p.Size == 0:
		return n.Before(load).Emit(ir.ExtractElement, t, x, n.ConstInt(ir.I32, uint64(offset/p.Size)))
	}
	return 0
}
