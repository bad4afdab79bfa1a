// Package r600 holds the passes of the Evergreen chips, from their calling convention to their object files.
//
// The code is a VLIW program of clauses with nested control flow, which has little in common with
// package mir's blocks, so these passes keep it in a form of their own behind mir.Func.Own.
package r600

import (
	"errors"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa/r600"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// Module offers the passes whose names begin with r600. It needs an r600.Chip.
var Module = pipeline.Bundle(checkCalls, dropFunctions, newABI, newSelect, coalescePass, schedulePass, allocatePass,
	bundlePass, forwardPass, clausePass, newFinalize, newEmit)

func onCode(run func(*pipeline.Context, *code) error) func(*pipeline.Context, *mir.Func) error {
	return func(c *pipeline.Context, f *mir.Func) error {
		own, ok := f.Own.(*code)
		if !ok {
			return errors.New("the function was not selected by r600-select")
		}
		if err := run(c, own); err != nil {
			return c.Func.Errorf(0, "%v", err)
		}
		return nil
	}
}

func always(run func(*code)) func(*pipeline.Context, *mir.Func) error {
	return onCode(func(_ *pipeline.Context, c *code) error {
		run(c)
		return nil
	})
}

func newSelect(chip r600.Chip) *pipeline.Pass {
	return &pipeline.Pass{
		Name: "r600-select", Doc: "choose R600 instructions, and nest the control flow into branches and loops",
		Needs: mir.Legal, Gives: mir.Selected | mir.NoPhis,
		Select: func(c *pipeline.Context, f *ir.Func, out *mir.Func) error {
			own, err := selectCode(chip, f, analysis.CFG.Of(c))
			out.Own = own
			return err
		},
	}
}

var coalescePass = &pipeline.Pass{
	Name: "r600-coalesce", Doc: "give both sides of a copy one register",
	Needs: mir.Selected, Precedes: mir.RegistersAssigned, Optional: true,
	Machine: always(coalesce),
}

var schedulePass = &pipeline.Pass{
	Name: "r600-schedule", Doc: "order each block to fill the five slots and gather fetches, choosing each result's channel",
	Needs: mir.Selected, Precedes: mir.RegistersAssigned, Optional: true,
	Machine: always(schedule),
}

var allocatePass = &pipeline.Pass{
	Name: "r600-allocate", Doc: "give each value a register and a channel",
	Needs: mir.Selected, Gives: mir.RegistersAssigned, Precedes: mir.RegistersAssigned,
	Machine: onCode(func(_ *pipeline.Context, c *code) error { return allocate(c) }),
}

var bundlePass = &pipeline.Pass{
	Name: "r600-bundle", Doc: "put ALU instructions in groups, within the limits of slots, literals, constants and read ports",
	Options: []pipeline.Option{{
		Name: "in-order-below", Kind: pipeline.IntOption, Default: "16",
		Doc: "a listing rule: group a kernel of fewer instructions strictly in order, as LLVM's fp32_to_fp16 test shows",
	}},
	Needs: mir.RegistersAssigned, Gives: mir.Bundled, Precedes: mir.Bundled,
	Machine: onCode(func(ctx *pipeline.Context, c *code) error {
		ctx.Count("ALU groups", bundle(c, ctx.Int("in-order-below")))
		return nil
	}),
}

var forwardPass = &pipeline.Pass{
	Name: "r600-forward", Doc: "read the previous group's results from PV and PS, and choose the bank swizzles",
	Needs: mir.Bundled, Gives: mir.Forwarded, Precedes: mir.Forwarded,
	Machine: onCode(func(_ *pipeline.Context, c *code) error { return forward(c) }),
}

var clausePass = &pipeline.Pass{
	Name: "r600-form-clauses", Doc: "gather groups and fetches into clauses, and place the literals",
	Needs: mir.Forwarded, Gives: mir.ClausesFormed, Precedes: mir.ClausesFormed,
	Machine: always(formClauses),
}

func newFinalize(chip r600.Chip) *pipeline.Pass {
	return &pipeline.Pass{
		Name: "r600-finalize", Doc: "write the control-flow program, give the clauses addresses and size the stack",
		Needs: mir.ClausesFormed, Gives: mir.ControlFlowFinal, Precedes: mir.ControlFlowFinal,
		Machine: onCode(func(_ *pipeline.Context, c *code) error { return finalize(c, chip) }),
	}
}
