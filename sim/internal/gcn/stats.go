package gcn

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
)

const reportedStalls = 10

// counterOf returns the count of an instruction's unit.
func counterOf(in *inst, n *machine.Instructions) *uint64 {
	switch {
	case in.is(isa.Trans):
		return &n.Trans
	case in.is(isa.SMEM):
		return &n.SMEM
	case in.is(isa.VMEM):
		return &n.VMEM
	case in.is(isa.LDS):
		return &n.LDS
	case in.is(isa.Branch):
		return &n.Branch
	case in.is(isa.VALU):
		return &n.VALU
	case in.info.Format == isa.FormatSOPP, in.is(isa.SideEffects) && in.info.Defs == 0:
		return &n.Control
	}
	return &n.SALU
}

// warning is a breach that does not stop the run, with the number of its group.
type warning struct {
	*machine.Fault
	group uint64
}

// sum adds up what the threads of an attempt that has succeeded have counted.
func (a *attempt) sum() machine.Stats {
	first := a.runs[0]
	fit := first.model.Fit(first.needs())
	s := machine.Stats{WaveSize: first.WaveSize, Occupancy: machine.Occupancy{WavesPerSIMD: fit.WavesPerSIMD, LimitedBy: fit.LimitedBy,
		VGPRs: first.entry.VGPRs, SGPRs: first.entry.SGPRs, LDSBytes: uint32(first.ldsSize), ScratchBytes: first.laneBytes}}
	var warnings []warning
	for _, r := range a.runs {
		s.Workgroups, s.Waves, warnings = s.Workgroups+r.stats.Workgroups, s.Waves+r.stats.Waves, append(warnings, r.warnings...)
		if s.Traffic.Add(&r.stats.Traffic); r.entry.SGPRs == 0 {
			s.Occupancy.SGPRs = max(s.Occupancy.SGPRs, uint32(r.registers.sgprs))
		}
		for _, in := range r.all {
			s.Instructions.Total += in.executed
			*counterOf(in, &s.Instructions) += in.executed
		}
	}
	slices.SortStableFunc(warnings, func(x, y warning) int { return cmp.Compare(x.group, y.group) })
	for _, x := range warnings {
		if !slices.ContainsFunc(s.Warnings, func(f *machine.Fault) bool { return f.Rule == x.Rule }) {
			s.Warnings = append(s.Warnings, x.Fault)
		}
	}
	if a.timer != nil {
		s.Timing = a.timer.Finish()
		first.nameInstructions(s.Timing)
	}
	return s
}

// nameInstructions lists the worst stalls, and fills in the profile or drops it.
func (r *run) nameInstructions(t *machine.Timing) {
	name := func(c *machine.InstructionCost) {
		pc := r.codeBase + 4*c.Address
		c.Address, c.Place, c.Text, c.Source = pc-imageBase, r.place(pc), r.text(&inst{pc: pc}), r.debug().at(pc)
	}
	worst := slices.Clone(t.Profile.Instructions)
	slices.SortStableFunc(worst, func(a, b machine.InstructionCost) int { return cmp.Compare(b.Stalled(), a.Stalled()) })
	t.Stalls = []machine.Stall{}
	for _, c := range worst[:min(len(worst), reportedStalls)] {
		if c.Stalled() > 0 {
			name(&c)
			t.Stalls = append(t.Stalls, machine.Stall{Address: c.Address, Place: c.Place, Instruction: c.Text, Executed: c.Executed, Cycles: c.Stalled()})
		}
	}
	if !r.options.Profile {
		t.Profile = nil
		return
	}
	for i := range t.Profile.Instructions {
		name(&t.Profile.Instructions[i])
	}
}
