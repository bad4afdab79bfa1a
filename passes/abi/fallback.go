package abi

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

var fallBack = &pipeline.Pass{
	Name:     "fall-back",
	Doc:      "compile the functions that use bfloat with every pass's default options, as LLVM's GlobalISel leaves them to its other selector",
	Precedes: mir.Legal,
	Optional: true,
	Module: func(_ *pipeline.Context, m *ir.Module) error {
		for _, f := range m.Funcs {
			if err := f.Materialize(); err != nil {
				return err
			}
			for v := ir.Value(1); int(v) < f.NumValues(); v++ {
				if f.Type(v).Elem() == ir.BFloat {
					f.Attrs.Fn = f.Attrs.Fn.With(ir.Attr{Key: pipeline.DefaultOptionsAttr, Form: ir.StringAttr})
					break
				}
			}
		}
		return nil
	},
}
