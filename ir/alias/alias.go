// Package alias says whether two accesses may touch the same memory. It knows address
// spaces, distinct objects, noalias parameters, variables that never escape, constant
// distances between addresses, and the front end's type-based metadata.
//
// Two addresses are compared as they are on one trip of the loops that compute them.
package alias

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/cfg"
)

// Unbounded is the size of an access whose extent is not known.
const Unbounded = -1

// Origin numbers the part of an address that is not constant. Equal origins have equal values.
type Origin int32

// Place is the bytes that an access touches.
type Place struct {
	Offset, Size int64
	Origin       Origin
	Object       ir.Value

	ptr, access ir.Value
}

// Analysis answers for one function, and works out only what it is asked.
// It goes stale when a pass changes what an address is computed from.
type Analysis struct {
	f     *ir.Func
	graph *cfg.Graph[ir.Block]

	placeOf []int32 // by pointer, counted from 1
	places  []Place
	sums    []Sum // of the origins that have terms, which are negative
	origins map[uint64]Origin

	objects      []trace
	pointers     []ir.Value
	escapesKnown bool
	types        map[ir.MD][]ir.MD // by tag
}

// Reset starts on a function, whose graph must be current when the first question is asked.
func (a *Analysis) Reset(f *ir.Func, g *cfg.Graph[ir.Block]) {
	if a.f == nil || a.f.Module != f.Module {
		a.types = map[ir.MD][]ir.MD{}
	}
	if a.origins == nil || len(a.origins) > 0 {
		a.origins = map[uint64]Origin{}
	}
	a.f, a.graph, a.escapesKnown = f, g, false
	a.placeOf = a.placeOf[:0]
	a.places, a.sums, a.objects = a.places[:0], a.sums[:0], a.objects[:0]
}

// Of returns the place of a load or store.
func (a *Analysis) Of(v ir.Value) Place {
	ptr, t := a.f.Access(v)
	p := a.At(ptr, int64(a.f.Module.Types.StoreSize(t)))
	p.access = v
	return p
}

// Forget drops what is known of a pointer whose operands have been replaced by equal ones.
func (a *Analysis) Forget(v ir.Value) {
	if int(v) < len(a.placeOf) {
		a.placeOf[v] = 0
	}
}

// At returns the place of some bytes at an address.
func (a *Analysis) At(ptr ir.Value, size int64) Place {
	if int(ptr) >= len(a.placeOf) {
		a.placeOf = table.Grown(a.placeOf, a.f.NumValues())
	}
	if a.placeOf[ptr] == 0 {
		var s Sum
		s.OfAddress(a.f, ptr)
		offset := ir.SignExtend(uint64(s.Offset), s.width)
		a.places = table.Append(a.places,
			Place{Offset: offset, Origin: a.originOf(&s), Object: a.Object(ptr), ptr: ptr})
		a.placeOf[ptr] = int32(len(a.places))
	}
	p := a.places[a.placeOf[ptr]-1]
	p.Size = size
	return p
}

func (a *Analysis) originOf(s *Sum) Origin {
	if s.n == 0 {
		return Origin(s.Base)
	}
	hash := uint64(s.Base)
	for _, t := range s.Terms() { // in any order
		hash += (uint64(t.Of)<<32 + uint64(t.Scale)) * (uint64(t.Of)*0x9e3779b97f4a7c15 | 1)
	}
	if o := a.origins[hash]; o == 0 || !s.SameTerms(&a.sums[^o]) {
		a.origins[hash], a.sums = ^Origin(len(a.sums)), table.Append(a.sums, *s)
	}
	return a.origins[hash]
}

func (a *Analysis) space(p Place) int {
	if space := a.f.Type(p.ptr).AddrSpace(); space != ir.FlatSpace {
		return space
	}
	return a.f.Type(p.Object).AddrSpace()
}

// isOwnMemory reports whether g is a variable that overlaps no other. Dynamic LDS variables all share one address.
func isOwnMemory(g *ir.Global) bool { return g != nil && !g.IsAlias && !g.IsDeclaration() }

// apart reports whether object x rules out another.
func (a *Analysis) apart(x, y ir.Value) bool {
	if a.KindOf(x) == Own {
		return a.KindOf(y) != Unknown || !a.Escapes(x)
	}
	return isOwnMemory(a.f.GlobalOf(x)) && isOwnMemory(a.f.GlobalOf(y))
}

func separateSpaces(x, y int) bool {
	isOwn := func(space int) bool {
		return space == ir.LocalSpace || space == ir.PrivateSpace || space == ir.RegionSpace
	}
	return x != y && x != ir.FlatSpace && y != ir.FlatSpace && (isOwn(x) || isOwn(y))
}

// Overlap reports whether two places may share a byte.
func (a *Analysis) Overlap(p, q Place) bool {
	switch {
	case p.Origin == q.Origin:
		distance := ir.SignExtend(uint64(q.Offset-p.Offset), a.f.IndexType(a.f.Type(p.ptr)).Bits())
		return p.Size == Unbounded || q.Size == Unbounded || distance < p.Size && -distance < q.Size
	case separateSpaces(a.space(p), a.space(q)):
		return false
	case p.Object == q.Object:
		return true
	case a.apart(p.Object, q.Object) || a.apart(q.Object, p.Object):
		return false
	}
	x, y := a.Lineage(p.access), a.Lineage(q.access) // unrelated if they are of one tree, and neither is above the other
	return len(x) == 0 || len(y) == 0 || x[len(x)-1] != y[len(y)-1] || slices.Contains(x, y[0]) ||
		slices.Contains(y, x[0])
}

// Lineage returns the type that an access's TBAA tag names and those above it, up to the root; or nothing.
func (a *Analysis) Lineage(access ir.Value) []ir.MD {
	const deepest = 12
	tag := a.f.Attached(access, ir.MDTBAA)
	chain, known := a.types[tag]
	for ops := a.f.Module.Node(tag).Ops; !known && len(ops) > 1 && ops[1].Node != 0; {
		chain = append(chain, ops[1].Node)
		if ops = a.f.Module.Node(ops[1].Node).Ops; len(ops) == 0 || len(ops) > 3 || ops[0].Form != ir.MDString ||
			len(chain) > deepest {
			chain = nil
			break
		}
	}
	if !known {
		a.types[tag] = chain
	}
	return chain
}

// IsConstant reports whether nothing can change what a load reads.
func (a *Analysis) IsConstant(load ir.Value) bool {
	p := a.Of(load)
	g, space := a.f.GlobalOf(p.Object), a.space(p)
	return space == ir.ConstantSpace || space == ir.Constant32Space || g != nil && g.Constant ||
		a.f.Attached(load, ir.MDInvariantLoad) != 0
}

// Transferred returns the place that a memcpy, memmove or memset touches through one of its pointers.
func (a *Analysis) Transferred(v ir.Value, operand int) Place {
	if size, constant := a.f.SignedValue(a.f.Arg(v, 2)); constant && size >= 0 {
		return a.At(a.f.Arg(v, operand), size)
	}
	return a.At(a.f.Arg(v, operand), Unbounded)
}

// Touches returns which of Reads and Writes instruction v may do to a place.
// Barriers, fences, calls and ordered accesses touch all that another thread could reach.
func (a *Analysis) Touches(v ir.Value, p Place) ir.Effects {
	f := a.f
	effects := f.Effects(v) & (ir.Reads | ir.Writes)
	through := func(q Place, does ir.Effects) ir.Effects {
		if a.Overlap(p, q) {
			return does
		}
		return 0
	}
	switch op := f.Op(v); {
	case effects == 0:
		return 0
	case f.IsPlain(v):
		return through(a.Of(v), effects)
	case f.IsLifetime(v):
		return through(a.At(f.Arg(v, 0), Unbounded), ir.Writes)
	case op == ir.Memset:
		return through(a.Transferred(v, 0), ir.Writes)
	case op == ir.Memcpy || op == ir.Memmove:
		return through(a.Transferred(v, 0), ir.Writes) | through(a.Transferred(v, 1), ir.Reads)
	case f.Address(v) != 0:
		order := f.Inst(v).Ordering()
		orders := order.Acquires() || order.Releases() || op == ir.CmpXchg && f.Inst(v).FailureOrdering().Acquires()
		if touched := through(a.At(f.Address(v), Unbounded), effects); touched != 0 || !orders {
			return touched
		}
	}
	if f.Op(p.Object) == ir.Alloca && !a.Escapes(p.Object) {
		return 0
	}
	return effects
}
