// Package gfx900 is the subtarget for Vega and CDNA 1.
package gfx900

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/targets/cdna"
	"github.com/wavepipe/wavepipe/targets/gcn"
	"github.com/wavepipe/wavepipe/targets/gfx803"
)

// Subtarget returns the chips with the fx module that compiles for them.
func Subtarget() pipeline.Subtarget {
	return gcn.Subtarget("gfx900",
		gcn.Chips(Model, "gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c", "gfx9-generic"),
		gcn.Chips(gfx908, "gfx908"))
}

// Model describes gfx900.
func Model() machine.Model {
	m := gfx803.Model()
	m.Quirks = machine.Quirks{IEEEMode: true, NegativeScratchOffsetBug: true}
	return m
}

// gfx908 has its accumulators in a file of their own.
func gfx908() machine.Model {
	m := Model()
	cdna.AddMatrixUnit(&m, cdna.First)
	m.Hazards.Set([]machine.Hazard{{
		Name:     "valu-exec-to-accumulator-write",
		Producer: machine.VectorToExec, Consumer: machine.AccumulatorMove, Reach: 4,
		Linked: func(_, c *mir.Inst) bool { return c.Op == isa.VAccvgprWriteB32 },
	}, {
		Name:     "valu-across-accumulator-move-to-memory",
		Producer: machine.Vector, Across: machine.AccumulatorMove, Consumer: machine.VectorMemory | machine.LocalMemory,
		Reach: 2, Linked: machine.ReadsVectorResult,
	}, {
		Name:     "separate-accumulator-file",
		Producer: machine.Vector, Consumer: machine.UsesVGPRs, Reach: 3,
		Linked: func(p, c *mir.Inst) bool {
			const read, write = isa.VAccvgprReadB32, isa.VAccvgprWriteB32
			moves := p.Op == write || c.Op == write || p.Op == read && !c.Has(isa.VALU)
			return moves && machine.ReadsVectorResult(p, c) ||
				p.Op == write && c.Op == write && machine.TouchesVectorResult(p, c)
		},
	}}...)
	return m
}
