package schedule

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/depend"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// strategyOf lets a function that asks for one of LLVM's schedulers for latency overrule the default.
func strategyOf(c *pipeline.Context) string {
	asked, _ := c.Func.Attrs.Fn.Text("amdgpu-sched-strategy")
	if c.String("strategy") == "occupancy" &&
		(asked == "max-ilp" || asked == "iterative-ilp" || asked == "max-memory-clause") {
		return "latency"
	}
	return c.String("strategy")
}

func newPrePass(timing machine.Timing, caches machine.Caches, hazards machine.Hazards) *pipeline.Pass {
	return &pipeline.Pass{
		Name: "schedule",
		Doc:  "order each block to hide latency within a budget of registers",
		Options: []pipeline.Option{
			{
				Name: "strategy", Kind: pipeline.ChoiceOption, Choices: []string{"occupancy", "latency", "source"},
				Doc: "keep as many waves as possible, use every register to hide latency, or keep the order",
			},
			{Name: "slow-lds",
				Doc: "spend registers on hiding all of the latency of LDS, not just a third as LLVM does"},
			{Name: "vgprs", Kind: pipeline.IntOption, Doc: "aim at this many VGPRs; 0 leaves it to the strategy"},
		},
		Needs: mir.NoPhis | mir.ExecMasked, Precedes: mir.RegistersAssigned,
		Optional:  true,
		Preserves: append([]pipeline.AnalysisKey{analysis.Liveness}, analysis.Graphs...),
		Machine: func(c *pipeline.Context, f *mir.Func) error {
			strategy := strategyOf(c)
			if strategy == "source" {
				return nil
			}
			s, t := pipeline.Scratch[preScheduler](c), f.Target
			if waitsBetweenLoads(f) {
				s.shorten(c, false, func(mir.BlockID) int32 { return 0 })
			}
			s.begin(c, &caches, &hazards)
			s.assumed = assumedTiming(timing, c.Bool("slow-lds"))
			s.start(f, &s.assumed)
			waves, vgprs := min(t.MaxWaves, t.LDSOccupancy(f.LDS, f.MaxWorkgroupSize)), c.Int("vgprs")
			chooses := strategy == "occupancy" && vgprs == 0 && f.Role != mir.Callable
			s.frugal, s.spent = chooses && !listingShader(f), 0
			if strategy == "latency" {
				waves = 1
			}
			if s.given = 0; f.Role == mir.Callable {
				s.given = callconv.ResultVGPRs
			}
			s.nameable = min(f.MaxVGPRs, 256)
			s.limit, s.most = s.limitAt(waves, vgprs, 0), s.limitAt(1, vgprs, 0)
			most := s.scheduleBlocks(nil)
			if most[vector] > s.most[vector] && len(f.Layout) > 1 {
				most = s.relieve(c)
			}
			if all := callconv.NameableVGPRs(f); most[vector] > s.most[vector] && all > s.nameable {
				s.nameable = all // the high ones take instructions to reach, so they come last
				s.most = s.limitAt(1, vgprs, 0)
			}
			if f.UnplannedVGPRs = 0; most[vector] > s.most[vector]+margin {
				f.UnplannedVGPRs = int(s.most[vector] + margin)
				return nil
			}
			reached := min(waves, t.Occupancy(
				t.TotalVGPRs(int(most[vector]), int(most[accumulator])), int(most[scalar])+t.ExtraSGPRs(true, false)))
			s.start(f, &timing)
			if chooses {
				s.hideLatency(most, slices.Compact([]int{reached, max(reached*3/4, 1), max(reached/2, 1)}), 0)
				if s.chosen < reached && c.Remarking() {
					c.Remark(pipeline.Explained, "fewer-waves", 0, "registers are spent on early loads: the plan for "+
						"%d waves a SIMD is estimated to be faster than that for %d", s.chosen, reached)
				}
			} else if f.Role != mir.Callable || reached < waves || strategy == "latency" {
				s.hideLatency(most, []int{reached}, vgprs)
			}
			return nil
		},
	}
}

// listingShader is a listing rule: LLVM's cvt.scalef32.pk test shows shaders of one short block in an order
// that saves no registers.
func listingShader(f *mir.Func) bool {
	return f.Role == mir.Shader && len(f.Layout) == 1 && len(f.Layout[0].Insts) <= 48
}

type pressure = mir.Pressure

const (
	scalar, vector, accumulator = mir.ScalarBank, mir.VectorBank, mir.AccumulatorBank
	// margin is what the allocator tends to need beyond the pressure.
	margin = 3
	// reach is the most that one instruction usually adds.
	reach = 8
	// leastLimit is a number of VGPRs that is never worth saving on.
	leastLimit = 18
	// modest is the pressure up to which a region gets no VGPRs to overlap its arithmetic.
	modest = 24
)

type preScheduler struct {
	*bench
	assumed  machine.Timing
	liveness *mir.Liveness
	limit    pressure
	// A frugal scheduler adds to the registers that a region needs only those that its loads fill, and as many
	// as it needs beyond modest.
	frugal  bool
	spent   int32 // by the regions so far
	grouped bool  // the region's order is as its author asked

	live mir.Tracker

	given    int32    // the VGPRs that it has whatever it does
	nameable int      // VGPRs
	most     pressure // beyond which something spills
	values   values
	leaner   leaner
	leaned   []bool     // by block: an order in it hides no latency yet
	peaks    []pressure // by block
	plans    []plan
	chosen   int // waves
	planned  [][]*mir.Inst

	shortener shortener
	moved     []bool // by block
}

func (s *preScheduler) begin(c *pipeline.Context, caches *machine.Caches, hazards *machine.Hazards) {
	blocks := len(c.Machine.Blocks)
	s.bench = pipeline.Scratch[bench](c)
	s.hoister.caches, s.hoister.hazards, s.liveness = caches, hazards, analysis.Liveness.Of(c)
	s.leaned, s.peaks = table.Sized(s.leaned, blocks), table.Sized(s.peaks, blocks)
	s.hoister.graph, s.hoister.values, s.leaner.graph, s.leaner.values = &s.graph, &s.values, &s.graph, &s.values
}

func (s *preScheduler) shorten(c *pipeline.Context, intoLoops bool, excess func(mir.BlockID) int32) {
	const deepest = 16 // the work grows with the nesting
	s.moved = table.Sized(s.moved, len(c.Machine.Blocks))
	if slices.ContainsFunc(c.Machine.Layout, func(b *mir.Block) bool { return b.Depth > deepest }) {
		return
	}
	short := &s.shortener
	short.f, short.graph, short.intoLoops = c.Machine, analysis.LaneCFG.Of(c), intoLoops
	if n := short.shorten(excess, s.moved); n > 0 {
		c.Count("instructions moved to a later block", n)
		analysis.Liveness.Forget(c)
	}
}

// relieve shortens the lives that cross blocks, in a function that would spill. First come the moves that cost
// nothing, and then, if those are not enough, the ones into loops. It returns the highest pressure.
func (s *preScheduler) relieve(c *pipeline.Context) (most pressure) {
	excess := func(b mir.BlockID) int32 { return s.peaks[b][vector] - s.most[vector] + reach }
	for _, intoLoops := range slices.Compact([]bool{false, s.f.MaxVGPRs <= 256}) { // spare registers cost less
		s.shorten(c, intoLoops, excess)
		s.liveness = analysis.Liveness.Of(c)
		s.start(s.f, s.timing)
		most = s.scheduleBlocks(s.moved)
		inFullLoop := func(b *mir.Block) bool { return b.Depth > 0 && s.peaks[b.ID][vector] > s.most[vector] }
		if !slices.ContainsFunc(s.f.Layout, inFullLoop) {
			break
		}
	}
	return most
}

// limitAt returns the pressure that leaves room for some waves, or that stays within vgprs if that is set.
func (s *preScheduler) limitAt(waves, vgprs int, accumulators int32) pressure {
	t := s.f.Target
	vgprs = min(cmp.Or(vgprs, t.MaxVGPRs(waves)), s.f.MaxVGPRs)
	if t.Has(isa.UnifiedVGPRFile) {
		vgprs -= int(accumulators)
	}
	sgprs := min(t.MaxSGPRs(waves)-t.ExtraSGPRs(true, false), s.f.MaxSGPRs-8)
	return pressure{int32(sgprs - margin), int32(min(vgprs, s.nameable) - margin), accumulators}
}

// scheduleBlocks orders the regions of some blocks, or of all, for few registers. It returns the highest pressure.
func (s *preScheduler) scheduleBlocks(only []bool) (most pressure) {
	s.live.Reset(s.f)
	for _, b := range slices.Backward(s.f.Layout) {
		if len(b.Insts) <= 2 {
			continue
		}
		s.live.Enter(s.liveness, b.ID)
		s.peaks[b.ID] = pressure{}
		for region, rest := range depend.Regions(b) {
			if len(rest) > 0 {
				s.live.Retreat(rest[0])
			}
			peak, leaned := s.scheduleRegion(region, rest, b.Depth > 0, only != nil && !only[b.ID])
			s.peaks[b.ID].Raise(&peak)
			s.leaned[b.ID] = s.leaned[b.ID] || leaned
		}
		most.Raise(&s.peaks[b.ID])
	}
	return most
}

// excess returns by how much the pressure would pass its limit above a node, vector registers weighing most.
func (s *preScheduler) excess(id int32) int32 {
	in, after := s.Inst(id), s.live.Now
	for i, o := range in.Args {
		if !o.IsVirtual() || i > int(in.NumDefs) && in.Args[i-1] == o {
			continue
		}
		for r := o.Reg; r < o.End(); r++ {
			if written := i < int(in.NumDefs); written && s.live.Has(r) {
				after[o.Kind.Bank()]--
			} else if !written && (!s.live.Has(r) || in.NumDefs > 0 && in.Args[0].Overlaps(o)) {
				after[o.Kind.Bank()]++
			}
		}
	}
	return max(after[vector]-s.limit[vector]+1, 0)<<8 + max(after[scalar]-s.limit[scalar]+1, 0)
}

// bias keeps a copy next to the physical register's other end: positive for late, negative for early.
func bias(in *mir.Inst) int8 {
	switch {
	case in.Op != mir.Copy:
		return 0
	case !in.Args[0].Reg.Virtual():
		return 1
	case in.Args[1].IsReg() && !in.Args[1].Reg.Virtual():
		return -1
	}
	return 0
}

func one([]*mir.Inst) int { return 1 }

// scheduleRegion reorders a region, unless that takes registers that its old order did not need. It returns the
// peak pressure.
func (s *preScheduler) scheduleRegion(region, rest []*mir.Inst, looped, settled bool) (peak pressure, leaned bool) {
	s.live.Mark()
	before, loaded := s.live.Now, int32(0)
	for _, in := range slices.Backward(region) {
		s.live.Retreat(in)
		if before.Raise(&s.live.Now); in.Has(isa.Load) && in.NumDefs > 0 && in.Args[0].Kind != mir.SGPR {
			loaded += int32(in.Args[0].Size)
		}
	}
	if len(region) < 2 || settled {
		return before, false
	}
	spills := before[vector] > s.most[vector] || before[scalar] > s.most[scalar]
	matrices := slices.ContainsFunc(region, isMatrix)
	crowded := s.frugal && before[vector] > s.limit[vector] && loaded > before[vector]/2 &&
		slices.ContainsFunc(region, isMultiplyAdd)
	if (spills || matrices || crowded || s.frugal && endsInStores(region)) &&
		!slices.ContainsFunc(region, (*mir.Inst).IsScheduleGroup) {
		s.live.Undo()
		return s.makeLean(region, rest, before, matrices), true
	}
	if before[vector] <= max(s.limit[vector], s.given) && before[scalar] <= s.limit[scalar] &&
		s.leavesToPost(region, looped) {
		s.spent = max(s.spent, before[vector])
		return before, false
	}
	s.live.Undo()
	budget := s.limit[vector]
	if s.frugal {
		s.limit[vector] = min(budget, max(before[vector]+max(before[vector]-modest, 0)+loaded, s.spent, leastLimit))
	}
	after := s.reorder(region, rest)
	s.limit[vector], s.spent = budget, max(s.spent, min(after[vector], budget))
	for bank, limit := range s.limit[:accumulator] {
		if !s.grouped && after[bank] > max(before[bank], limit+margin) &&
			(bank == vector || after[vector] >= before[vector]) {
			return before, false
		}
	}
	slices.Reverse(s.zone.order)
	copy(region, s.zone.order)
	return after, false
}

// leavesToPost reports whether a region has no load to hide, and too little else for more registers to help.
func (s *preScheduler) leavesToPost(region []*mir.Inst, looped bool) bool {
	const few = 12
	return (s.timing.ClocksPerTurn > 1 || len(region) <= few && !looped) &&
		!slices.ContainsFunc(region, func(in *mir.Inst) bool {
			return in.Has(isa.Load) || in.IsScheduleGroup()
		})
}

// endsInStores reports whether a long region has several stores, each of which is best begun while the next is
// computed.
func endsInStores(region []*mir.Inst) bool {
	const long = 64
	isStore := func(in *mir.Inst) bool { return in.Has(isa.VMEM) && in.Has(isa.Store) }
	first := slices.IndexFunc(region, isStore)
	return len(region) >= long && first >= 0 && slices.ContainsFunc(region[first+1:], isStore)
}

// makeLean gives a region the order with the least pressure that it can find, and returns that.
func (s *preScheduler) makeLean(region, rest []*mir.Inst, peak pressure, matrices bool) pressure {
	weight := func(p pressure) int32 { return 4*(p[vector]+p[accumulator]) + max(p[scalar]-s.most[scalar], 0) }
	s.build(region, rest, one)
	s.values.find(&s.graph, &s.live)
	for _, in := range slices.Backward(region) {
		s.live.Retreat(in)
	}
	isStep := isMatrix
	if !matrices && peak[vector] > s.limit[vector] && slices.ContainsFunc(region, isSlow) {
		isStep = isMultiplyAdd
	}
	product := slices.ContainsFunc(region, isStep)
	for _, byLevel := range slices.Compact([]bool{false, product}) {
		order := s.leaner.lean(isStep, byLevel)
		p := s.values.peak(order)
		if weight(p) <= weight(peak) || !product && p[vector] <= s.limit[vector] && p[scalar] <= s.limit[scalar] {
			peak = p
			for i, id := range order {
				region[i] = s.Inst(id)
			}
		}
	}
	return peak
}

func (s *preScheduler) reorder(region, rest []*mir.Inst) (peak pressure) {
	s.build(region, rest, one)
	if s.grouped = s.orderGroups(); !s.grouped {
		s.clusterAccesses()
	}
	s.fuseMasks()
	s.measure()
	for id := range region {
		s.nodes[id+1].bias = bias(region[id])
	}
	z := &s.zone
	z.reset(&s.graph, up)
	for peak = s.live.Now; len(z.candidates()) > 0; peak.Raise(&s.live.Now) {
		best := 0
		if len(z.available) > 1 {
			tight := s.live.Now[vector]+reach >= s.limit[vector] || s.live.Now[scalar]+reach >= s.limit[scalar]
			best = s.choose(tight, z.latencyBound())
		}
		s.live.Retreat(s.Inst(z.available[best]))
		z.take(best)
	}
	return peak
}

func (s *preScheduler) choose(tight, forLatency bool) (best int) {
	z, leastCost := &s.zone, int32(0)
	for i, id := range z.available {
		cost := -int32(s.nodes[id].bias) << 24
		if tight {
			cost += s.excess(id)
		}
		if i == 0 || cost < leastCost || cost == leastCost && z.better(id, z.available[best], forLatency) {
			best, leastCost = i, cost
		}
	}
	return best
}
