// Llirfast is a plugin whose pass is written against github.com/llir/llvm: it lets divisions be approximate.
package main

import (
	"github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins"
)

func main() { plugins.Serve(fastDivide) }

var fastDivide = &pipeline.Pass{
	Name:     "fast-divide",
	Doc:      "let floating-point divisions use the reciprocal instruction",
	At:       "start",
	Optional: true,
	Module: wavepipe.OnLLIR(func(c *pipeline.Context, m *ir.Module) error {
		for _, f := range m.Funcs {
			for _, block := range f.Blocks {
				for _, inst := range block.Insts {
					if div, ok := inst.(*ir.InstFDiv); ok {
						div.FastMathFlags = append(div.FastMathFlags, enum.FastMathFlagARcp, enum.FastMathFlagAFn)
						c.Count("divisions", 1)
					}
				}
			}
		}
		return nil
	}),
}
