// Package alias says whether two accesses may touch the same memory. It knows address
// spaces, distinct objects, noalias parameters, variables that never escape, constant
// distances between addresses, and the front end's type-based metadata.
package alias

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

// Unbounded is the size of an access whose extent is not known.
const Unbounded = -1

const mostTerms, deepest = 4, 12

type term struct {
	index ir.Value
	widen ir.Op // ZExt or SExt, if the index is narrower than the address
	scale int64
}

// Origin is the part of an address that is not constant. Equal origins have equal values.
type Origin struct {
	Base  ir.Value
	terms [mostTerms]term
}

// Place is the bytes that an access touches.
type Place struct {
	Origin
	Offset, Size int64
	// Object is what the address is derived from, as far as it could be followed.
	Object ir.Value
	space  int
	tbaa   ir.MD
}

// Analysis answers for one function. It goes stale when a pass changes what an address is computed from.
type Analysis struct {
	*ssa.Editor
	places  []*Place
	escaped map[ir.Value]bool
}

// New returns the analysis of the editor's function.
func New(e *ssa.Editor) *Analysis { return &Analysis{Editor: e} }

// Of returns the place of a load or store.
func (a *Analysis) Of(v ir.Value) *Place {
	a.places = table.Grown(a.places, a.NumValues())
	p := a.places[v]
	if p == nil {
		ptr, t := a.Access(v)
		p = new(a.At(ptr, int64(a.Types.StoreSize(t))))
		p.tbaa, a.places[v] = a.Attached(v, ir.MDTBAA), p
	}
	return p
}

// Forget drops what is known of an access whose operands have changed.
func (a *Analysis) Forget(v ir.Value) {
	if int(v) < len(a.places) {
		a.places[v] = nil
	}
}

// At returns the place of some bytes at an address.
func (a *Analysis) At(ptr ir.Value, size int64) Place {
	ptr = a.Resolve(ptr)
	p := Place{Origin: Origin{Base: ptr}, Size: size, space: a.Type(ptr).AddrSpace(), Object: a.object(ptr)}
	width := a.IndexType(a.Type(ptr)).Bits()
	for range deepest {
		if a.Kind(p.Base) != ir.GEP || !a.Type(p.Base).IsPtr() {
			break
		}
		next, fits := p, true
		offset := a.Indices(p.Base, func(index ir.Value, scale int64) {
			fits = a.addTerm(&next, term{a.Resolve(index), 0, scale}, width, 0) && fits
		})
		if !fits {
			break
		}
		next.Base, next.Offset = a.Resolve(a.Arg(p.Base, 0)), next.Offset+offset
		p = next
	}
	p.Offset = ir.SignExtend(uint64(p.Offset), width)
	if p.space == ir.FlatSpace {
		p.space = a.Type(p.Object).AddrSpace()
	}
	return p
}

// addTerm adds a scaled index to p, and moves the constants inside it to the offset.
func (a *Analysis) addTerm(p *Place, t term, width, depth int) bool {
	in := *a.Inst(t.index)
	if in.Type.Bits() < width && t.widen == 0 {
		t.widen = ir.SExt
	}
	if depth < deepest/2 && in.Op.IsInst() && in.NumArgs() > 0 {
		inner := term{a.Resolve(a.Arg(t.index, 0)), t.widen, t.scale}
		exact := t.widen == 0 || t.widen == ir.SExt && in.Flags.Has(ir.NSW) || t.widen == ir.ZExt && in.Flags.Has(ir.NUW)
		var n int64
		constant := false
		if in.Op.IsBinary() {
			if n, constant = a.SignedValue(a.Arg(t.index, 1)); t.widen == ir.ZExt {
				n = int64(a.Inst(a.Arg(t.index, 1)).Aux)
			}
		}
		switch {
		case in.Op == ir.ZExt || in.Op == ir.SExt && t.widen != ir.ZExt:
			if a.Type(inner.index).Bits() < width {
				inner.widen = in.Op
			}
			return a.addTerm(p, inner, width, depth+1)
		case !constant:
		case in.Op == ir.Add && exact || in.Op == ir.Or && in.Flags.Has(ir.Disjoint):
			p.Offset += n * t.scale
			return a.addTerm(p, inner, width, depth+1)
		case in.Op == ir.Mul && exact:
			inner.scale *= n
			return a.addTerm(p, inner, width, depth+1)
		case in.Op == ir.Shl && exact && uint64(n) < 31:
			inner.scale <<= n
			return a.addTerm(p, inner, width, depth+1)
		}
	}
	for i := range p.terms { // kept sorted, so that equal sums compare equal
		switch slot := &p.terms[i]; {
		case slot.index == 0:
			*slot = t
			return true
		case slot.index == t.index && slot.widen == t.widen:
			slot.scale += t.scale
			return true
		case slot.index > t.index:
			*slot, t = t, *slot
		}
	}
	return false
}

func (a *Analysis) derives(v ir.Value) bool {
	op := a.Kind(v)
	return op == ir.GEP || op == ir.AddrSpaceCast
}

func (a *Analysis) object(ptr ir.Value) ir.Value {
	for i := 0; i < 4*deepest && a.derives(ptr); i++ {
		ptr = a.Resolve(a.Arg(ptr, 0))
	}
	return ptr
}

// Escapes reports whether a variable or parameter may be reached by an address whose Object is something else.
func (a *Analysis) Escapes(object ir.Value) bool {
	if a.escaped == nil {
		a.escaped = map[ir.Value]bool{}
		for _, b := range a.Layout {
			for _, v := range a.Insts(b) {
				for i, arg := range a.Args(v) {
					if a.Type(arg).Elem().IsPtr() && a.leaks(v, i) {
						a.escaped[a.object(a.Resolve(arg))] = true
					}
				}
			}
		}
	}
	return a.escaped[object]
}

func (a *Analysis) leaks(v ir.Value, operand int) bool {
	switch a.Op(v) {
	case ir.Load, ir.ICmp, ir.LifetimeStart, ir.LifetimeEnd, ir.Memcpy, ir.Memmove, ir.Memset:
		return false
	case ir.Store:
		return operand == 0
	case ir.AtomicRMW, ir.CmpXchg:
		return operand != 0
	case ir.GEP, ir.AddrSpaceCast:
		return a.derives(a.object(v)) // too far from its object to be followed back
	}
	return true
}

func (a *Analysis) isNoAlias(v ir.Value) bool {
	return a.Op(v) == ir.Param && a.Attrs.Param(int(a.Inst(v).Aux)).Has(ir.AttrNoAlias)
}

// isOwnMemory reports whether g is a variable that overlaps no other. Dynamic LDS variables all share one address.
func isOwnMemory(g *ir.Global) bool {
	return g != nil && !g.IsAlias && !g.IsDeclaration()
}

// apart reports whether object x rules out y.
func (a *Analysis) apart(x, y ir.Value) bool {
	if a.Op(x) == ir.Alloca || a.isNoAlias(x) {
		return a.Op(y) == ir.Alloca || a.Op(y) == ir.Param || a.Op(y) == ir.GlobalAddr || !a.Escapes(x)
	}
	return isOwnMemory(a.GlobalOf(x)) && isOwnMemory(a.GlobalOf(y))
}

func separateSpaces(x, y int) bool {
	isOwn := func(space int) bool {
		return space == ir.LocalSpace || space == ir.PrivateSpace || space == ir.RegionSpace
	}
	return x != y && x != ir.FlatSpace && y != ir.FlatSpace && (isOwn(x) || isOwn(y))
}

// Overlap reports whether two places may share a byte.
func (a *Analysis) Overlap(p, q *Place) bool {
	switch {
	case separateSpaces(p.space, q.space):
		return false
	case p.Origin == q.Origin:
		distance := ir.SignExtend(uint64(q.Offset-p.Offset), a.IndexType(a.Type(p.Base)).Bits())
		return p.Size == Unbounded || q.Size == Unbounded || distance < p.Size && -distance < q.Size
	case p.Object == q.Object:
		return true
	}
	return !a.apart(p.Object, q.Object) && !a.apart(q.Object, p.Object) && !a.unrelatedTypes(p.tbaa, q.tbaa)
}

// unrelatedTypes reports whether two TBAA tags have access types of one tree, neither above the other.
func (a *Analysis) unrelatedTypes(x, y ir.MD) bool {
	second := func(md ir.MD) ir.MD {
		if ops := a.Module.Node(md).Ops; len(ops) > 1 {
			return ops[1].Node
		}
		return 0
	}
	rootUnless := func(t, other ir.MD) ir.MD {
		for range deepest {
			if ops := a.Module.Node(t).Ops; t == other || len(ops) == 0 || len(ops) > 3 || ops[0].Form != ir.MDString {
				break
			}
			if second(t) == 0 {
				return t
			}
			t = second(t)
		}
		return 0
	}
	x, y = second(x), second(y)
	root := rootUnless(x, y)
	return root != 0 && root == rootUnless(y, x)
}

// IsConstant reports whether nothing can change what a load reads.
func (a *Analysis) IsConstant(load ir.Value) bool {
	p := a.Of(load)
	g := a.GlobalOf(p.Object)
	return p.space == ir.ConstantSpace || p.space == ir.Constant32Space || g != nil && g.Constant || a.Attached(load, ir.MDInvariantLoad) != 0
}

// Touches returns which of Reads and Writes instruction v may do to a place.
// Barriers, fences, calls and ordered accesses touch all that another thread could reach.
func (a *Analysis) Touches(v ir.Value, p *Place) ir.Effects {
	effects := a.Effects(v) & (ir.Reads | ir.Writes)
	if effects == 0 {
		return 0
	}
	through := func(operand int, does ir.Effects) ir.Effects {
		if q := a.At(a.Arg(v, operand), Unbounded); a.Overlap(p, &q) {
			return does
		}
		return 0
	}
	switch op := a.Op(v); {
	case a.IsPlain(v):
		if a.Overlap(p, a.Of(v)) {
			return effects
		}
		return 0
	case a.IsLifetime(v) || op == ir.Memset:
		return through(0, ir.Writes)
	case op == ir.Memcpy || op == ir.Memmove:
		return through(0, ir.Writes) | through(1, ir.Reads)
	case op == ir.Load || op == ir.Store || op == ir.AtomicRMW || op == ir.CmpXchg:
		operand := 0
		if op == ir.Store {
			operand = 1
		}
		if touched := through(operand, effects); touched != 0 || a.Inst(v).Ordering() <= ir.Monotonic {
			return touched
		}
	}
	if a.Op(p.Object) == ir.Alloca && !a.Escapes(p.Object) {
		return 0
	}
	return effects
}
