// Package strength makes 64-bit addresses by addition, where the program multiplies and extends.
//
// An address is taken apart into a sum, which is exact if the address is not poison; and it is
// not, if its access runs. So an access may take its address from one that is certain to have run
// before it: itself on a loop's previous trip (loops.go), or an earlier one in its block.
package strength

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/alias"
	"github.com/wavepipe/wavepipe/ir/cfg"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Module offers reduce-addresses.
var Module = pipeline.Bundle(&pipeline.Pass{
	Name:      "reduce-addresses",
	Doc:       "step pointers through loops, and make an address from the one before it",
	Needs:     mir.Structured,
	Precedes:  mir.Legal,
	Optional:  true,
	Preserves: analysis.Graphs,
	Func: func(c *pipeline.Context, f *ir.Func) error {
		r := pipeline.Scratch[reducer](c)
		r.f, r.graph, r.reduced = f, analysis.CFG.Of(c), 0
		r.stepThroughLoops()
		for _, b := range f.Layout {
			r.chain(b)
		}
		c.Count("addresses reduced", r.reduced)
		return nil
	},
})

type (
	value = ir.Value
	term  = alias.Term
)

type reducer struct {
	f       *ir.Func
	graph   *cfg.Graph[ir.Block]
	reduced int

	made    []value // instructions that are not yet in a block
	earlier []known
	loops   []loop
	streams []stream
	members []member
}

// known is a pointer and what it is the sum of.
type known struct {
	alias.Sum
	pointer value
}

// address reports whether v accesses global memory at a computed address, and takes that apart.
func (r *reducer) address(v value, into *known) bool {
	into.pointer = r.f.Address(v)
	if into.pointer == 0 || r.f.Op(into.pointer) != ir.GEP {
		return false
	}
	space := r.f.Type(into.pointer).AddrSpace()
	return (space == ir.GlobalSpace || space == ir.ConstantSpace) && into.OfAddress(r.f, into.pointer) && len(into.Terms()) > 0
}

func (r *reducer) setAddress(access, pointer value) {
	at := 0
	if r.f.Op(access) == ir.Store {
		at = 1
	}
	r.f.SetArg(access, at, pointer)
	r.reduced++
}

func (r *reducer) emit(op ir.Op, t ir.Type, args ...value) value {
	v := r.f.New(op, t, args...)
	r.made = append(r.made, v)
	return v
}

func (r *reducer) number(n int64) value { return r.f.ConstSigned(ir.I64, n) }

func (r *reducer) advance(pointer, bytes value) value {
	v := r.emit(ir.GEP, r.f.Type(pointer), pointer, bytes)
	r.f.Inst(v).SetElemType(ir.I8)
	return v
}

func (r *reducer) evaluate(t term) value {
	if t.Extend != 0 {
		t.Of = r.emit(t.Extend, ir.I64, t.Of)
	}
	return r.emit(ir.Mul, ir.I64, t.Of, r.number(t.Scale))
}

// chain turns base + i + k*n, for one k after another, into repeated additions of n.
func (r *reducer) chain(b ir.Block) {
	const remembered = 12
	insts, copied := r.f.Insts(b), 0
	r.earlier, r.made = r.earlier[:0], r.made[:0]
	var now known
	for i, v := range insts {
		if !r.address(v, &now) {
			continue
		}
		if from, by := r.nearest(&now); from != nil {
			r.made, copied = append(r.made, insts[copied:i]...), i
			if now.pointer = from.pointer; by.Scale != 0 {
				now.pointer = r.advance(now.pointer, r.evaluate(by))
			}
			now.pointer = r.advance(now.pointer, r.number(now.Offset-from.Offset))
			r.setAddress(v, now.pointer)
		}
		if !slices.ContainsFunc(r.earlier, func(k known) bool { return k.SameTerms(&now.Sum) }) {
			r.earlier = append(slices.Delete(r.earlier, 0, len(r.earlier)/remembered), now)
		}
	}
	if len(r.made) > 0 {
		r.made = append(r.made, insts[copied:]...)
		r.f.SetInsts(b, r.made)
	}
}

// nearest returns the earlier address that the least multiple of one term leads from, if there is one.
func (r *reducer) nearest(to *known) (best *known, least term) {
	for i := range r.earlier {
		from := &r.earlier[i]
		if by, ok := difference(&from.Sum, &to.Sum); ok && (best == nil || by.Scale <= least.Scale) {
			best, least = from, by
		}
	}
	if best != nil && least.Scale == 0 && r.root(best.pointer) == r.root(to.pointer) {
		return nil, term{} // they are as near as they can be
	}
	return best, least
}

// root strips the constant offsets from a pointer.
func (r *reducer) root(pointer value) value {
	for range 4 {
		if r.f.Op(pointer) != ir.GEP || slices.ContainsFunc(r.f.Args(pointer)[1:], func(v value) bool { return !r.f.IsConst(v) }) {
			break
		}
		pointer = r.f.Arg(pointer, 0)
	}
	return pointer
}

// difference returns the one term by which a sum exceeds another, if that is cheaper than the sum itself.
func difference(from, to *alias.Sum) (by term, ok bool) {
	if from.Base != to.Base || len(from.Terms()) > len(to.Terms()) {
		return by, false
	}
	matched, narrow := 0, false
	for _, t := range to.Terms() {
		scale := t.Scale
		if i := from.Find(t); i >= 0 {
			t.Scale -= from.Terms()[i].Scale
			matched++
		}
		switch {
		case t.Scale == 0:
			narrow = narrow || t.Extend == ir.ZExt
		case t.Scale < 0 || by.Scale != 0 || powerOfTwo(scale) && !powerOfTwo(t.Scale):
			return by, false
		default:
			by = t
		}
	}
	// An unsigned term may be all that the access needs beside a scalar base, so the first of a chain is left alone.
	return by, matched == len(from.Terms()) && (matched == len(to.Terms()) || !narrow)
}

func powerOfTwo(n int64) bool { return n&(n-1) == 0 }
