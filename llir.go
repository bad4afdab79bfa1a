package wavepipe

import (
	"cmp"
	"context"

	llvm "github.com/llir/llvm/ir"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/llir"
	"github.com/wavepipe/wavepipe/pipeline"
)

// CompileLLIR is Compile for a module built with github.com/llir/llvm. The lines in
// messages are those of the module's String.
func (c *Compiler) CompileLLIR(ctx context.Context, module *llvm.Module, options Options) ([]byte, error) {
	m, err := llir.Import("<llir>", module)
	if err != nil {
		return nil, err
	}
	return c.CompileModule(ctx, m, options)
}

// OnLLIR turns a function that edits an llir module into the Module function of a [pipeline.Pass].
// Package [llir] says how the module looks to it.
func OnLLIR(run func(*pipeline.Context, *llvm.Module) error) func(*pipeline.Context, *ir.Module) error {
	return func(c *pipeline.Context, m *ir.Module) error {
		module, err := llir.Export(m)
		if err == nil {
			err = run(c, module)
		}
		if err != nil {
			return err
		}
		edited, err := llir.Import(cmp.Or(m.File, "<module>")+" (from llir)", module)
		if err == nil {
			c.Module = edited
		}
		return err
	}
}
