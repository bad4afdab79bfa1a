package report

import (
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

// outcome is a function's last page.
type outcome struct {
	Assembly  []string            `json:"assembly"`
	Resources *pipeline.Resources `json:"resources"`
	Remarks   []pipeline.Remark   `json:"remarks"`
	Estimate  []blockEstimate     `json:"estimate"`
}

// blockEstimate is in clocks, for one wave that has the SIMD to itself and finds its inputs ready.
type blockEstimate struct {
	Name         string `json:"name"`
	Depth        int    `json:"depth"`
	Instructions int    `json:"instructions"`
	Cycles       int32  `json:"cycles"`
	Stalls       int32  `json:"stalls"`
}

// AddFinal records the estimate for a function that is about to be emitted.
func (r *Report) AddFinal(f *mir.Func, timing *machine.Timing) {
	entry := r.byName[f.Name]
	if entry == nil {
		return
	}
	entry.Outcome = new(outcome)
	for i := 0; i < len(f.Layout) && timing.ClocksPerTurn > 0; i++ {
		entry.Outcome.Estimate = append(entry.Outcome.Estimate, estimate(f, f.Layout[i], timing))
	}
}

// estimate issues a block in order, by the schedulers' own latencies.
func estimate(f *mir.Func, b *mir.Block, timing *machine.Timing) blockEstimate {
	var clock, stalls int32
	var free [machine.NumUnits]int32
	ready, count := map[mir.Reg]int32{}, 0
	for i, in := range b.Insts {
		if in.IsPseudo() {
			continue
		}
		cost := timing.CostOf(in, int(f.Target.WaveSize))
		start := max(clock, free[cost.Unit]-cost.Queue)
		for _, o := range in.Args {
			for r := o.Reg; o.IsReg() && r < o.End(); r++ {
				start = max(start, ready[r])
			}
		}
		for _, o := range in.Defs() {
			for r := o.Reg; o.IsReg() && r < o.End(); r++ {
				ready[r] = start + timing.LatencyOf(in)
			}
		}
		if count++; b.Insts[i].Flags&mir.DualIssue != 0 { // its partner pays for both
			cost = machine.Cost{Unit: cost.Unit}
		} else if in.Op == isa.SNop {
			cost.Issue *= int32(in.Args[0].Imm) + 1
		}
		free[cost.Unit] = max(free[cost.Unit], start) + cost.Busy
		free[machine.VectorUnit] = max(free[machine.VectorUnit], start+cost.Blocks)
		clock, stalls = start+cost.Issue, stalls+start-clock
	}
	turn := timing.ClocksPerTurn
	return blockEstimate{"bb" + strconv.Itoa(int(b.ID)), b.Depth, count, clock * turn, stalls * turn}
}

// AddOutput gives each function that has been emitted its part of the assembly, its resources and its remarks.
func (r *Report) AddOutput(extras *pipeline.Extras, remarks []pipeline.Remark) {
	outcomeOf := func(name string) *outcome {
		if entry := r.byName[name]; entry != nil && entry.Outcome != nil {
			return entry.Outcome
		}
		return new(outcome)
	}
	for i, resources := range extras.Resources {
		outcomeOf(resources.Name).Resources = &extras.Resources[i]
	}
	for _, remark := range remarks {
		o := outcomeOf(remark.Function)
		o.Remarks = append(o.Remarks, remark)
	}
	var current *outcome
	for line := range strings.SplitSeq(string(extras.Assembly), "\n") {
		if label, name, found := strings.Cut(line, "; @"); found && strings.HasSuffix(strings.TrimSpace(label), ":") {
			current = outcomeOf(name)
		}
		if strings.HasPrefix(line, ".Lfunc_end") || strings.HasPrefix(line, "\t.section") {
			current = nil
		}
		if current != nil {
			current.Assembly = append(current.Assembly, line)
		}
	}
}
