package abi

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

var inferInputs = &pipeline.Pass{
	Name: "infer-inputs",
	Doc:  "mark the implicit inputs that a function and its callees never read, so that nobody passes them",
	Options: []pipeline.Option{{
		Name: "kernels", Default: "true",
		Doc: "mark kernels too, which moves their remaining inputs to lower registers",
	}},
	Precedes:  mir.Legal,
	Optional:  true,
	Preserves: analysis.Graphs,
	Module: func(c *pipeline.Context, m *ir.Module) error {
		needs, callers := make([]mir.Inputs, m.NumGlobals()), make([][]*ir.Func, m.NumGlobals())
		work, viaAperture := slices.Clone(m.Funcs), mir.FlatScratchInit
		if c.Target == nil || !c.Target.Has(isa.ApertureRegs) { // a small runtime, such as tinygrad's, gives no queue
			viaAperture |= mir.ImplicitArgPtr | mir.QueuePtr
		}
		for _, f := range m.Funcs {
			if err := f.Materialize(); err != nil {
				return err
			}
			needs[f.ID()] = ownInputs(f, callers, viaAperture)
		}
		for len(work) > 0 {
			callee := work[len(work)-1]
			work = work[:len(work)-1]
			for _, f := range callers[callee.ID()] {
				if needs[callee.ID()]&^needs[f.ID()] != 0 {
					needs[f.ID()] |= needs[callee.ID()]
					work = append(work, f)
				}
			}
		}
		for _, f := range m.Funcs {
			role := callconv.RoleOf(f)
			if role == mir.Kernel && c.Bool("kernels") || role == mir.Callable && (c.Bool("kernels") || len(callers[f.ID()]) > 0) {
				disclaim(f, callconv.DeclaredInputs(f.Attrs.Fn)&^needs[f.ID()])
			}
		}
		return nil
	},
}

// ownInputs returns the inputs that a function reads itself, and records it among its callees' callers.
func ownInputs(f *ir.Func, callers [][]*ir.Func, viaAperture mir.Inputs) (needs mir.Inputs) {
	if f.IsDeclaration() || f.Linkage == ir.WeakAny || f.Linkage == ir.LinkOnce {
		needs = callconv.DeclaredInputs(f.Attrs.Fn) // another definition may take its place
	}
	for v := ir.Value(1); int(v) < f.NumValues(); v++ {
		switch op := f.Op(v); op {
		case ir.Call:
			if f.Module.Types.IsVariadic(f.Inst(v).FuncType()) { // its arguments go by a generic pointer
				needs |= viaAperture
			}
			if callee := f.Callee(v); callee != nil && strings.HasPrefix(callee.Name, "llvm.") {
				continue
			} else if callee != nil {
				callers[callee.ID()] = append(callers[callee.ID()], f)
			} else if f.Op(f.Arg(v, 0)) != ir.InlineAsm {
				needs |= callconv.DeclaredInputs(nil)
			}
		case ir.AddrSpaceCast, ir.AMDIsShared, ir.AMDIsPrivate, ir.Trap, ir.UBSanTrap:
			needs |= viaAperture
		case ir.GlobalAddr:
			if g := f.GlobalOf(v); isLDS(g) && f.Module.Lookup(callconv.LDSTableName(g)) != nil {
				needs |= mir.LDSKernelID
			}
		case ir.AtomicRMW, ir.CmpXchg: // which may have to ask whether a flat pointer is private
			if f.Type(f.Arg(v, 0)).AddrSpace() == ir.FlatSpace {
				needs |= viaAperture
			}
		case ir.ConstExpr:
			if f.Inst(v).ExprOp() == ir.AddrSpaceCast {
				needs |= viaAperture
			}
		default:
			needs |= callconv.InputOf(op)
		}
	}
	return needs
}

func disclaim(f *ir.Func, unused mir.Inputs) {
	attrs := slices.Clip(f.Attrs.Fn)
	for _, a := range callconv.InputAttrs() {
		if unused&a.Input != 0 {
			attrs = append(attrs, ir.Attr{Key: a.Attr, Form: ir.StringAttr})
		}
	}
	f.Attrs.Fn = attrs
}
