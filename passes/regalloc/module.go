// Package regalloc gives virtual registers their places: it joins those that copies connect,
// assigns the rest by priority, spills what does not fit, and checks the result.
package regalloc

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/schedule"
	"github.com/wavepipe/wavepipe/pipeline"
)

// Module offers coalesce and allocate-registers.
var Module = pipeline.Bundle(func(
	quirks machine.Quirks, timing machine.Timing, caches machine.Caches, hazards machine.Hazards,
) []*pipeline.Pass {
	allocate := newAllocate(&schedule.Planner{Timing: timing, Caches: caches, Hazards: hazards})
	if quirks.MadOverlapBug {
		return []*pipeline.Pass{keepingMadsApart(*coalesce), explaining(*keepingMadsApart(*allocate))}
	}
	return []*pipeline.Pass{coalesce, explaining(*allocate)}
})

func keepingMadsApart(pass pipeline.Pass) *pipeline.Pass {
	run := pass.Machine
	pass.Machine = func(c *pipeline.Context, f *mir.Func) error {
		for _, b := range f.Layout {
			for _, in := range b.Insts {
				if in.Op == isa.VMadU64U32 || in.Op == isa.VMadI64I32 {
					in.Flags |= mir.EarlyClobber
				}
			}
		}
		return run(c, f)
	}
	return &pass
}
