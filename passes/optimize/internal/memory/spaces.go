package memory

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
)

const unseen = -1

// inference finds the flat pointers that always come from one address space, and makes each a twin in that space.
type inference struct {
	*ssa.Editor
	space map[ir.Value]int // of flat instructions that only pass pointers on
	twins map[ir.Value]ir.Value
}

// InferSpaces is the infer-address-spaces pass.
func InferSpaces(e *ssa.Editor) {
	in := &inference{e, map[ir.Value]int{}, map[ir.Value]ir.Value{}}
	var carriers, accesses []ir.Value
	for _, b := range e.Graph.RPO {
		for _, v := range e.Insts(b) {
			switch e.Op(v) {
			case ir.GEP, ir.Phi, ir.Select:
				if e.Type(v) == ir.Ptr(ir.FlatSpace) {
					in.space[v], carriers = unseen, append(carriers, v)
				}
			case ir.Load, ir.Store, ir.AtomicRMW, ir.CmpXchg, ir.Memcpy, ir.Memmove, ir.Memset:
				accesses = append(accesses, v)
			}
		}
	}
	if !in.solve(carriers) {
		return
	}
	in.makeTwins(carriers)
	for _, v := range accesses {
		switch op := e.Op(v); op {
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

func (in *inference) of(v ir.Value) int {
	if space, ok := in.space[v]; ok {
		return space
	}
	switch op := in.Operation(v); {
	case in.IsUndefined(v):
		return unseen
	case op == ir.GEP:
		return in.of(in.Arg(v, 0))
	case op == ir.AddrSpaceCast && in.Type(in.Arg(v, 0)).AddrSpace() <= ir.PrivateSpace:
		return in.Type(in.Arg(v, 0)).AddrSpace()
	}
	return ir.FlatSpace
}

func (in *inference) solve(carriers []ir.Value) bool {
	const mostSweeps = 16
	for range mostSweeps {
		changed := false
		for _, v := range carriers {
			space := in.space[v]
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
			changed, in.space[v] = changed || space != in.space[v], space
		}
		if !changed {
			return true
		}
	}
	return false
}

func (in *inference) makeTwins(carriers []ir.Value) {
	for _, v := range carriers {
		if space := in.space[v]; space > ir.FlatSpace {
			twin := in.Place(in.Clone(&in.Body, v, in.Args(v)...), v)
			if in.Op(v) == ir.Phi {
				in.SetTargets(twin, in.Targets(v)...)
			}
			in.Inst(twin).Type, in.twins[v] = ir.Ptr(space), twin
			in.Inst(twin).Flags &^= ir.NUW
		}
	}
	for _, v := range carriers {
		for i := 0; in.twins[v] != 0 && i < len(in.Args(v)); i++ {
			if arg := in.Arg(v, i); in.Type(arg).IsPtr() {
				narrow := in.twin(arg, in.space[v])
				in.SetArg(in.twins[v], i, narrow)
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
	case in.twins[v] == 0: // a constant GEP
		base, twin := in.twin(in.Arg(v, 0), space), in.Clone(&in.Body, v, in.Args(v)...)
		in.SetArg(twin, 0, base)
		in.Inst(twin).Type, in.twins[v] = ir.Ptr(space), twin
	}
	return in.twins[v]
}

func (in *inference) redirect(v ir.Value, operand int, writes bool) {
	ptr := in.Arg(v, operand)
	if in.Type(ptr) != ir.Ptr(ir.FlatSpace) {
		return
	}
	space, isTransfer := in.of(ptr), in.Op(v).IsIntrinsic()
	if space <= ir.FlatSpace || writes && space == ir.ConstantSpace || space == ir.PrivateSpace && !isTransfer && !in.IsPlain(v) {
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
