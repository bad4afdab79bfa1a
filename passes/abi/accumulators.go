package abi

import (
	"slices"
	"strconv"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
)

// A kernel is given the most VGPRs that any of its functions uses, and then the most accumulators, out of one file.
// So where one function has accumulators, the others must not fill the file with VGPRs.
var splitVectorFile = &pipeline.Pass{
	Name:     "split-vector-file",
	Doc:      "keep callable functions to half of a register file that they share with the accumulators of inline assembly",
	Precedes: mir.Legal,
	Optional: true,
	Module: func(c *pipeline.Context, m *ir.Module) error {
		var others []*ir.Func
		contested := false
		for i := 0; i < len(m.Funcs) && c.Target.Has(isa.UnifiedVGPRFile); i++ {
			f := m.Funcs[i]
			if err := f.Materialize(); err != nil {
				return err
			}
			if asksForAccumulators(f, c.Target) {
				contested = true
			} else if none, _ := f.Attrs.Fn.Text("amdgpu-agpr-alloc"); isCallable(f) && !f.IsDeclaration() && none != "0" {
				others = append(others, f)
			}
		}
		if !contested {
			c.Unchanged()
			return nil
		}
		for _, f := range others {
			if _, vgprs := callconv.Budget(f, c.Target); !f.Attrs.Fn.Has("amdgpu-num-vgpr") {
				f.Attrs.Fn = f.Attrs.Fn.With(ir.Attr{Key: "amdgpu-num-vgpr", Form: ir.StringAttr, Text: strconv.Itoa(max(vgprs/2, 64))})
			}
		}
		return nil
	},
}

func asksForAccumulators(f *ir.Func, t *isa.Target) bool {
	return slices.ContainsFunc(f.Asms(), func(asm ir.Asm) bool {
		list, _ := callconv.ParseConstraints(asm.Constraints, t) // the legalizer reports a fault
		return slices.ContainsFunc(slices.Concat(list.Inputs, list.Outputs), func(c callconv.Constraint) bool { return c.Kind == mir.AGPR }) ||
			slices.ContainsFunc(list.Clobbers, func(o mir.Operand) bool { return o.Kind == mir.AGPR })
	})
}
