package memory

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
	"github.com/wavepipe/wavepipe/pipeline"
)

// A pointer's space is unseen until one of its operands has been.
const unseen = -1

// inference finds the flat pointers that always come from one address space, and makes each a twin in that space.
type inference struct {
	*ssa.Editor
	pointers        []pointer
	carriers, users []ir.Value
}

type pointer struct {
	known bool // it only passes pointers on, or is known to be global
	space int8
	twin  ir.Value
	next  ir.Value // of one that is known to be global, where it can be cast
}

// InferSpaces is the infer-address-spaces pass. The host can give a kernel no address but
// of global memory, so those in its arguments and in constant memory are global too.
func InferSpaces(e *ssa.Editor) {
	in := pipeline.Scratch[inference](e.Context)
	in.Editor, in.pointers, in.carriers, in.users = e, in.pointers[:0], in.carriers[:0], in.users[:0]
	for i, param := range e.Params {
		if in.isFlat(param) && e.CallConv.IsKernel() && !e.Attrs.Param(i).Has(ir.AttrByRef) &&
			!e.Attrs.Param(i).Has(ir.AttrByVal) {
			*in.at(param) = pointer{known: true, space: ir.GlobalSpace, next: e.Insts(e.Entry())[0]}
		}
	}
	for _, b := range e.Graph.RPO {
		for i, v := range e.Insts(b) {
			switch op := e.Op(v); op {
			case ir.GEP, ir.Phi, ir.Select:
				if in.isFlat(v) {
					*in.at(v), in.carriers = pointer{known: true, space: unseen}, append(in.carriers, v)
				}
			case ir.Load, ir.Store, ir.AtomicRMW, ir.CmpXchg, ir.Memcpy, ir.Memmove, ir.Memset, ir.ICmp:
				if slices.ContainsFunc(e.Args(v), in.isFlat) {
					in.users = append(in.users, v)
				} else if op == ir.Load && in.isFlat(v) && e.Type(e.Arg(v, 0)) == ir.Ptr(ir.ConstantSpace) {
					*in.at(v) = pointer{known: true, space: ir.GlobalSpace, next: e.Insts(b)[i+1]}
				}
			}
		}
	}
	if len(in.users) == 0 || !in.solve() {
		return
	}
	in.makeTwins()
	for _, v := range in.users {
		switch op := e.Op(v); op {
		case ir.ICmp:
			if x, y := e.Arg(v, 0), e.Arg(v, 1); in.of(x) > ir.FlatSpace && in.of(x) == in.of(y) {
				e.SetArgs(v, in.twin(x, in.of(x)), in.twin(y, in.of(y)))
			}
		case ir.Store:
			in.redirect(v, 1, true)
		case ir.Memcpy, ir.Memmove:
			in.redirect(v, 1, false)
			in.redirect(v, 0, true)
		default:
			in.redirect(v, 0, op != ir.Load)
		}
	}
	e.DeadCode()
}

func (in *inference) isFlat(v ir.Value) bool { return in.Type(v) == ir.Ptr(ir.FlatSpace) }

func (in *inference) at(v ir.Value) *pointer {
	in.pointers = table.Grown(in.pointers, in.NumValues())
	return &in.pointers[v]
}

func (in *inference) of(v ir.Value) int {
	switch op := in.Operation(v); {
	case in.at(v).known:
		return int(in.at(v).space)
	case in.IsUndefined(v):
		return unseen
	case op == ir.GEP:
		return in.of(in.Arg(v, 0))
	case op == ir.AddrSpaceCast && in.Type(in.Arg(v, 0)).AddrSpace() <= ir.PrivateSpace:
		return in.Type(in.Arg(v, 0)).AddrSpace()
	}
	return ir.FlatSpace
}

func (in *inference) solve() bool {
	const mostSweeps = 16
	for range mostSweeps {
		changed := false
		for _, v := range in.carriers {
			space := in.of(v)
			for _, arg := range in.Args(v) {
				if !in.Type(arg).IsPtr() {
					continue
				}
				if from := in.of(arg); space == unseen {
					space = from
				} else if from != unseen && from != space {
					space = ir.FlatSpace
				}
			}
			changed, in.at(v).space = changed || space != in.of(v), int8(space)
		}
		if !changed {
			return true
		}
	}
	return false
}

func (in *inference) makeTwins() {
	// Those of parameters and loads come first, since a carrier's may stand at the same place.
	for v := range ir.Value(len(in.pointers)) {
		if next := in.pointers[v].next; next != 0 {
			in.pointers[v].twin = in.Before(next).Emit(ir.AddrSpaceCast, ir.Ptr(ir.GlobalSpace), v)
		}
	}
	for _, v := range in.carriers {
		if space := in.of(v); space > ir.FlatSpace {
			twin := in.Place(in.Clone(&in.Body, v, in.Args(v)...), v)
			if in.Op(v) == ir.Phi {
				in.SetTargets(twin, in.Targets(v)...)
			}
			in.Inst(twin).Type, in.at(v).twin = ir.Ptr(space), twin
			in.Inst(twin).Flags &^= ir.NUW
		}
	}
	for _, v := range in.carriers {
		for i := 0; in.at(v).twin != 0 && i < len(in.Args(v)); i++ {
			if arg := in.Arg(v, i); in.Type(arg).IsPtr() {
				narrow := in.twin(arg, in.of(v))
				in.SetArg(in.at(v).twin, i, narrow)
			}
		}
	}
}

func (in *inference) twin(v ir.Value, space int) ir.Value {
	switch {
	case in.of(v) == unseen:
		return in.Poison(ir.Ptr(space))
	case in.Operation(v) == ir.AddrSpaceCast:
		return in.Arg(v, 0)
	case in.at(v).twin == 0: // a constant GEP
		base, twin := in.twin(in.Arg(v, 0), space), in.Clone(&in.Body, v, in.Args(v)...)
		in.SetArg(twin, 0, base)
		in.Inst(twin).Type, in.at(v).twin = ir.Ptr(space), twin
	}
	return in.at(v).twin
}

func (in *inference) redirect(v ir.Value, operand int, writes bool) {
	ptr := in.Arg(v, operand)
	if in.Type(ptr) != ir.Ptr(ir.FlatSpace) {
		return
	}
	space, isTransfer := in.of(ptr), in.Op(v).IsIntrinsic()
	if space <= ir.FlatSpace || writes && space == ir.ConstantSpace ||
		space == ir.PrivateSpace && !isTransfer && !in.IsPlain(v) {
		return
	}
	narrow := in.twin(ptr, space)
	in.SetArg(v, operand, narrow)
	if attrs := in.CallAttrs(v); attrs.Param(operand).Has("nonnull") { // zero is an address in LDS and scratch
		attrs.Params = append([]ir.AttrSet(nil), attrs.Params...)
		attrs.Params[operand] = attrs.Params[operand].Without("nonnull")
		in.SetCallAttrs(v, &attrs)
	}
}
