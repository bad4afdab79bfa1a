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

// blockEstimate is in clocks, for one wave that has the SIMD to itself and runs each block once, in order.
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
	if entry.Outcome, entry.recording = new(outcome), nil; f.Own != nil {
		return
	}
	w := wave{timing: timing, lanes: int(f.Target.WaveSize)}
	for i := 0; i < len(f.Layout) && timing.ClocksPerTurn > 0; i++ {
		estimate := w.issue(f.Layout[i])
		estimate.Name = "bb." + strconv.Itoa(i) // as the assembly numbers them
		entry.Outcome.Estimate = append(entry.Outcome.Estimate, estimate)
	}
}

// wave has the times at which each unit is free and each register is ready.
type wave struct {
	timing *machine.Timing
	lanes  int
	clock  int32
	free   [machine.NumUnits]int32
	ready  [isa.NumRegs]int32
}

// issue runs a block in order, by the schedulers' own latencies.
func (w *wave) issue(b *mir.Block) blockEstimate {
	timing, free, ready := w.timing, &w.free, &w.ready
	first, stalls, count := w.clock, int32(0), 0
	for _, in := range b.Insts {
		if in.IsPseudo() {
			continue
		}
		cost := timing.CostOf(in, w.lanes)
		start := max(w.clock, free[cost.Unit]-cost.Queue)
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
		if count++; in.Flags&mir.DualIssue != 0 { // its partner pays for both
			cost = machine.Cost{Unit: cost.Unit}
		} else if in.Op == isa.SNop {
			cost.Issue *= int32(in.Args[0].Imm) + 1
		}
		free[cost.Unit] = max(free[cost.Unit], start) + cost.Busy
		free[machine.VectorUnit] = max(free[machine.VectorUnit], start+cost.Blocks)
		w.clock, stalls = start+cost.Issue, stalls+start-w.clock
	}
	turn := timing.ClocksPerTurn
	return blockEstimate{Depth: b.Depth, Instructions: count, Cycles: (w.clock - first) * turn, Stalls: stalls * turn}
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
