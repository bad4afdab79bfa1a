package gcn

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
)

// The latency model times each wave as if it ran alone: it issues in order, and stands still for a source that is
// not ready, at a wait and at a barrier. The estimate for the grid then lets resident work-groups overlap those
// times, while the waves that share a SIMD take turns at its busiest unit. The figures are round ones of the right
// size, not measurements.

type unit uint8

const (
	unitSALU unit = iota
	unitVALU
	unitTrans
	unitSMEM
	unitVMEM
	unitLDS
	unitBranch
	unitControl
	unitCount
)

const (
	scalarLoadLatency = 50
	ldsLatency        = 64
	memoryLatency     = 320
	takenBranchCycles = 16
	bytesPerCycle     = 64 // through the vector memory path; LDS has twice that
	simdsPerUnit      = 4
	reportedStalls    = 10
)

type timing struct {
	machine.Timing
	groupCycles uint64 // summed over the work-groups
	blockedVALU uint64 // stalls that no s_delay_alu announced, during which other waves cannot use the unit
}

func unitOf(in *inst) unit {
	for u, traits := range [...]isa.Traits{unitTrans: isa.Trans, unitSMEM: isa.SMEM, unitVMEM: isa.VMEM, unitLDS: isa.LDS, unitBranch: isa.Branch} {
		if in.is(traits) {
			return unit(u)
		}
	}
	switch {
	case in.is(isa.VALU):
		return unitVALU
	case in.info.Format == isa.FormatSOPP, in.is(isa.SideEffects) && in.info.Defs == 0:
		return unitControl
	}
	return unitSALU
}

// price sets how long an instruction occupies its unit, and how long after that its result is ready.
func (r *run) price(in *inst) {
	// Before gfx10 a SIMD is 16 lanes wide and visits a wave every fourth cycle, which hides all ALU latency.
	scalarCost, vectorCost, depth := uint16(4), uint16(4), uint16(0)
	if r.Family >= isa.GFX10 {
		scalarCost, vectorCost, depth = 1, uint16(r.WaveSize/32), 4
	}
	in.unit, in.cost = unitOf(in), scalarCost
	transfer := uint16(r.WaveSize) * uint16(max(in.info.Bytes, 4)) << b2u(in.is(isa.TwoAddr)) / bytesPerCycle
	switch in.unit {
	case unitVALU, unitTrans:
		in.cost, in.latency = vectorCost*r.slowdown(in), depth+depth*uint16(b2u(in.is(isa.Trans)))/2
	case unitSALU:
		in.latency = depth / 4
	case unitSMEM:
		in.latency = scalarLoadLatency
	case unitVMEM:
		in.cost, in.latency = transfer, memoryLatency
	case unitLDS:
		in.cost, in.latency = max(transfer/2, scalarCost), ldsLatency
	case unitControl:
		if in.cost *= uint16(r.ticks(in, waitStates)); in.Op == isa.SDelayAlu {
			in.cost = 0
		}
	}
}

func (r *run) slowdown(in *inst) uint16 {
	double := in.is(isa.DoubleRate) || in.src[0].typ == isa.F64
	switch {
	case in.is(isa.MFMA):
		return uint16(in.matrix.passes(r.generation))
	case in.is(isa.WMMA):
		return uint16(pick(in.matrix.replicated, 32, pick(r.generation == gfx1250, 8, 16)))
	case double && !r.Has(isa.FullRate64) && !r.Has(isa.HalfRate64):
		return 16
	case in.is(isa.Trans):
		return 4 << b2u(double)
	case double:
		return 1 << b2u(!r.Has(isa.FullRate64))
	}
	switch in.Op {
	case isa.VMulLoU32, isa.VMulHiU32, isa.VMulHiI32, isa.VMadU64U32, isa.VMadI64I32, isa.VMulU64:
		return 4
	}
	return 1 << b2u(in.dst.typ.Is64())
}

func (w *wave) stallUntil(clock uint64, total *uint64) {
	if clock > w.clock && w.ready != nil {
		*total += clock - w.clock
		w.in.stalled += clock - w.clock
		w.clock = clock
	}
}

func (w *wave) issue(in *inst) {
	if in.Op == isa.SDelayAlu {
		d := isa.UnpackDelay(in.imm())
		w.delayed = uint8(b2u(d.ID0 != isa.NoDep) | b2u(d.ID1 != isa.NoDep)<<d.Skip)
		return
	}
	ready := w.clock
	for _, s := range in.reads {
		ready = max(ready, slices.Max(w.ready[s.reg:s.end()]))
	}
	if in.is(isa.VALU) && w.Has(isa.DelayALU) && w.delayed&1 == 0 {
		w.timing.blockedVALU += ready - w.clock
	}
	w.stallUntil(ready, &w.timing.DependencyStalls)
	w.delayed >>= 1
	w.clock += uint64(in.cost)
	for _, s := range aluWrites(in) {
		for reg := s.reg; reg < s.end(); reg++ {
			w.ready[reg] = w.clock + uint64(in.latency)
		}
	}
}

func (r *run) finishGroup() {
	r.stats.Workgroups++
	r.stats.Waves += uint64(len(r.waves))
	r.timing.groupCycles += slices.MaxFunc(r.waves, func(a, b *wave) int { return cmp.Compare(a.clock, b.clock) }).clock
}

func (r *run) occupancy(items uint32) machine.Occupancy {
	o := machine.Occupancy{WavesPerSIMD: r.MaxWaves, LimitedBy: "hardware", VGPRs: r.entry.VGPRs, SGPRs: r.entry.SGPRs,
		LDSBytes: uint32(len(r.lds)), ScratchBytes: r.laneBytes}
	if o.SGPRs == 0 {
		o.SGPRs = uint32(r.registers.sgprs)
	}
	limit := func(what string, waves int) {
		if waves < o.WavesPerSIMD {
			o.WavesPerSIMD, o.LimitedBy = max(waves, 1), what
		}
	}
	limit("vgprs", r.Occupancy(int(o.VGPRs), 1))
	limit("sgprs", r.Occupancy(1, int(o.SGPRs)))
	if len(r.lds) > 0 {
		limit("lds", r.LDSOccupancy(len(r.lds), int(items)))
	}
	return o
}

func (r *run) finishStats(items uint32) machine.Stats {
	s := &r.stats
	s.WaveSize, s.Occupancy = r.WaveSize, r.occupancy(items)
	n := &s.Instructions
	counts := [unitCount]*uint64{&n.SALU, &n.VALU, &n.Trans, &n.SMEM, &n.VMEM, &n.LDS, &n.Branch, &n.Control}
	var busy [unitCount]uint64
	for _, in := range r.all {
		n.Total += in.executed
		*counts[in.unit] += in.executed
		busy[in.unit] += in.executed * uint64(in.cost)
	}
	if r.options.Timing && s.Workgroups > 0 {
		s.Timing = r.estimate(&busy)
	}
	return *s
}

func (r *run) estimate(busy *[unitCount]uint64) *machine.Timing {
	t := r.timing.Timing
	for _, cycles := range busy {
		t.IssueCycles += cycles
	}
	perGroup := uint64(len(r.waves))
	groups := min(max(uint64(r.stats.Occupancy.WavesPerSIMD)*simdsPerUnit/perGroup, 1), r.stats.Workgroups)
	waves := groups * perGroup
	// contention is the time that a resource adds when n waves share it, beyond what each spends on it alone.
	contention := func(cycles, n uint64) uint64 { return cycles - cycles/max(n, 1) }
	simds := min(waves, simdsPerUnit)
	perSIMD := max(busy[unitVALU]+busy[unitTrans]+r.timing.blockedVALU, busy[unitSALU]+busy[unitSMEM]+busy[unitBranch])
	t.EstimatedCycles = r.timing.groupCycles/groups + max(contention(perSIMD/simds, (waves+simds-1)/simds),
		contention(max(busy[unitVMEM], busy[unitLDS]), waves))

	worst := slices.Clone(r.all)
	slices.SortStableFunc(worst, func(a, b *inst) int { return cmp.Compare(b.stalled, a.stalled) })
	t.Stalls = []machine.Stall{}
	for _, in := range worst[:min(len(worst), reportedStalls)] {
		if in.stalled > 0 {
			t.Stalls = append(t.Stalls, machine.Stall{Address: in.pc - imageBase, Place: r.place(in.pc),
				Instruction: r.text(in), Executed: in.executed, Cycles: in.stalled})
		}
	}
	return &t
}
