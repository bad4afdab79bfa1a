package alias

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
)

// Kind says what is known of an object.
type Kind uint8

// The kinds of object.
const (
	// Unknown may be any memory whose address has escaped.
	Unknown Kind = iota
	// Outside is what parameters and globals point to, or a choice between such.
	Outside
	// Own overlaps no other Own or Outside object: a private variable, or a noalias parameter's memory.
	Own
)

// Object returns what a pointer is derived from: a variable, a parameter, a global, or else the
// value at which it can be followed no further, such as a load or a phi of different objects.
func (a *Analysis) Object(ptr ir.Value) ir.Value {
	if len(a.objects) == 0 {
		a.traceObjects()
	}
	for ; a.traced(ptr) == 0; ptr = a.f.Arg(ptr, 0) { // it was in no block when the others were traced
		if op := a.f.Operation(ptr); op != ir.GEP && op != ir.AddrSpaceCast {
			return ptr
		}
	}
	return a.traced(ptr)
}

// KindOf returns the kind of what Object returned.
func (a *Analysis) KindOf(object ir.Value) Kind {
	switch in := a.f.Inst(object); in.Op {
	case ir.Alloca:
		return Own
	case ir.Param:
		if a.f.Attrs.Param(int(in.Aux)).Has(ir.AttrNoAlias) {
			return Own
		}
		return Outside
	case ir.GlobalAddr:
		return Outside
	}
	if int(object) < len(a.objects) && a.objects[object].outside {
		return Outside
	}
	return Unknown
}

// trace is a pointer's object. Only a phi or select can have none yet, or be its own and outside.
type trace struct {
	object           ir.Value
	outside, escapes bool
}

// traceObjects assumes that a phi has the object of its first operands, until it sees others.
func (a *Analysis) traceObjects() {
	f := a.f
	a.objects, a.pointers = table.Sized(a.objects, f.NumValues()), a.pointers[:0]
	for _, b := range a.graph.RPO {
		for _, v := range f.Insts(b) {
			if f.Type(v).IsPtr() {
				a.objects[v], a.pointers = a.derive(v), append(a.pointers, v)
			}
		}
	}
	for again := a.graph.NumLoops() > 0 || a.graph.Irreducible; again; {
		again = false
		f.Module.Budget.Spend(len(a.pointers) / ir.OperandsPerStep)
		for _, v := range a.pointers {
			if now := a.derive(v); now != a.objects[v] {
				a.objects[v], again = now, true
			}
		}
	}
}

func (a *Analysis) traced(v ir.Value) ir.Value {
	if int(v) < len(a.objects) && a.f.Inst(v).Block != 0 {
		return a.objects[v].object
	}
	return a.derive(v).object
}

func (a *Analysis) derive(v ir.Value) trace {
	switch op := a.f.Operation(v); {
	case op == ir.Undef || op == ir.Poison:
		return trace{}
	case !a.f.Type(v).IsPtr():
	case op == ir.GEP || op == ir.AddrSpaceCast || op == ir.BitCast && a.f.Type(a.f.Arg(v, 0)).IsPtr():
		return trace{object: a.traced(a.f.Arg(v, 0))}
	case (op == ir.Phi || op == ir.Select) && int(v) < len(a.objects):
		return a.merge(v)
	}
	return trace{object: v}
}

// merge only ever moves from no object to one, to several outside, to unknown; so tracing ends.
func (a *Analysis) merge(v ir.Value) trace {
	was := a.objects[v]
	only, outside := was.object, was.object != v || was.outside
	for _, arg := range a.f.Args(v) {
		if !a.f.Type(arg).IsPtr() {
			continue
		}
		if object := a.traced(arg); object != 0 && object != v {
			if outside = outside && a.KindOf(object) == Outside; only == 0 {
				only = object
			} else if only != object {
				only = v
			}
		}
	}
	return trace{object: only, outside: only == v && outside}
}

// Escapes reports whether an object may be reached by an address whose Object is something else.
func (a *Analysis) Escapes(object ir.Value) bool {
	if f := a.f; !a.escapesKnown {
		a.Object(object)
		a.escapesKnown = true
		for _, b := range f.Layout {
			for _, v := range f.Insts(b) {
				for i, arg := range f.Args(v) {
					if f.Type(arg).IsPtr() && a.leaks(v, i) && int(a.Object(arg)) < len(a.objects) {
						a.objects[a.Object(arg)].escapes = true
					}
				}
			}
		}
	}
	return int(object) >= len(a.objects) || a.objects[object].escapes
}

func (a *Analysis) leaks(v ir.Value, operand int) bool {
	switch a.f.Op(v) {
	case ir.Load, ir.ICmp, ir.LifetimeStart, ir.LifetimeEnd, ir.Memcpy, ir.Memmove, ir.Memset:
		return false
	case ir.Store:
		return operand == 0
	case ir.AtomicRMW, ir.CmpXchg:
		return operand != 0
	}
	return a.Object(v) != a.Object(a.f.Arg(v, operand))
}
