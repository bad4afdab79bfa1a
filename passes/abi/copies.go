package abi

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
)

// localPointer returns the operand of an access or intrinsic that points into LDS, or 0.
func (a *annotator) localPointer(v ir.Value) ir.Value {
	f := a.f
	isLocal := func(arg ir.Value) bool { return f.Type(arg) == ir.Ptr(ir.LocalSpace) }
	if address := f.Address(v); address != 0 && isLocal(address) {
		return address
	} else if i := slices.IndexFunc(f.Args(v), isLocal); i >= 0 && f.Op(v).Is(ir.OpTarget) &&
		f.Effects(v)&(ir.Reads|ir.Writes) != 0 {
		return f.Arg(v, i)
	}
	return 0
}

// markBesideCopies finds the accesses to LDS that need not wait for any of the function's loads into LDS.
func (a *annotator) markBesideCopies(order []ir.Block) {
	type place struct {
		scopes, apart ir.MD
		object        uint8
	}
	const mostKinds = 16 // of copies, which keeps the work linear
	f := a.f
	placeOf := func(v, pointer ir.Value) place {
		return place{f.Attached(v, ir.MDAliasScope), f.Attached(v, ir.MDNoAlias), a.numberOf(pointer)}
	}
	var copies []place
	scoped := true
	for _, b := range order {
		for _, v := range f.Insts(b) {
			switch op := f.Op(v); {
			case op == ir.Call || len(copies) > mostKinds: // assembly may copy too
				return
			case op == ir.NoAliasScopeDecl: // its scope may hold for one trip of a loop only
				scoped = false
			case op.Is(ir.OpTarget) && f.Effects(v)&ir.Writes != 0 && a.localPointer(v) != 0:
				if p := placeOf(v, a.localPointer(v)); !slices.Contains(copies, p) {
					copies = append(copies, p)
				}
			}
		}
	}
	for _, b := range order {
		for i := 0; len(copies) > 0 && i < len(f.Insts(b)); i++ {
			v := f.Insts(b)[i]
			if a.localPointer(v) == 0 {
				continue
			}
			p := placeOf(v, a.localPointer(v))
			if !slices.ContainsFunc(copies, func(c place) bool {
				distinct := c.object >= firstObject && p.object >= firstObject && c.object != p.object
				return !distinct && (!scoped || !a.excludes(p.apart, c.scopes) && !a.excludes(c.apart, p.scopes))
			}) {
				f.Inst(v).Flags |= ir.FactBesideCopies
			}
		}
	}
}

// excludes reports whether a !noalias list names every scope of an !alias.scope list, in some domain.
func (a *annotator) excludes(noAlias, scopes ir.MD) bool {
	if noAlias == 0 || scopes == 0 {
		return false
	}
	m := a.f.Module
	domain := func(scope ir.MDOperand) ir.MD {
		if scope.Node == 0 || len(m.Node(scope.Node).Ops) < 2 {
			return 0
		}
		return m.Node(scope.Node).Ops[1].Node
	}
	named := func(scope ir.MDOperand) bool {
		return slices.ContainsFunc(m.Node(noAlias).Ops, func(o ir.MDOperand) bool { return o.Node == scope.Node })
	}
	all := m.Node(scopes).Ops
	return slices.ContainsFunc(all, func(one ir.MDOperand) bool {
		return domain(one) != 0 &&
			!slices.ContainsFunc(all, func(o ir.MDOperand) bool { return domain(o) == domain(one) && !named(o) })
	})
}
