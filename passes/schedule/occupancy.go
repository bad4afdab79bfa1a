package schedule

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/depend"
	"github.com/wavepipe/wavepipe/pipeline"
)

// A plan is the orders that the regions get at one occupancy.
type plan struct {
	waves  int
	limit  pressure
	orders []*mir.Inst // of preScheduler.planned, end to end
	cost   float64
}

// hideLatency plans the regions for the waves that the function has reached, and for fewer if it may choose.
// A SIMD's time for each wave is the work of its busiest unit, and the stalls that other waves fail to fill.
func (s *preScheduler) hideLatency(most pressure, choices []int, vgprs int) {
	s.plans = slices.Grow(s.plans[:0], len(choices))[:len(choices)]
	for i, waves := range choices {
		s.plans[i] = plan{waves: waves, limit: s.limitAt(waves, vgprs, most[accumulator]),
			orders: s.plans[i].orders[:0]}
	}
	s.followBestPlan()
}

func (s *preScheduler) followBestPlan() {
	t := s.f.Target
	s.hoister.late, s.planned = nil, s.planned[:0]
	s.live.Reset(s.f)
	for _, b := range slices.Backward(s.f.Layout) {
		if !s.leaned[b.ID] && !slices.ContainsFunc(b.Insts, isSlow) {
			continue
		}
		s.live.Enter(s.liveness, b.ID)
		for region, rest := range depend.Regions(b) {
			if len(rest) > 0 {
				s.live.Retreat(rest[0])
			}
			if len(region) > 2 && (s.leaned[b.ID] || hasLatencyToPlan(b, region)) &&
				!slices.ContainsFunc(region, (*mir.Inst).IsScheduleGroup) {
				s.planRegion(region, rest, float64(int(1)<<(3*min(b.Depth, 6))), t.MaxWaves)
			}
			for _, in := range slices.Backward(region) {
				s.live.Retreat(in)
			}
		}
	}
	best := &s.plans[0]
	for i := range s.plans {
		if s.plans[i].cost < 0.99*best.cost {
			best = &s.plans[i]
		}
	}
	s.chosen = best.waves
	orders := best.orders
	for _, region := range s.planned {
		orders = orders[copy(region, orders):]
	}
}

// A Planner hides latency in a function that schedule has left unplanned. The allocator calls it when the spill code
// is there, so that reloads come early like other loads, and nothing is spilled to make room for an early load.
type Planner struct {
	Timing  machine.Timing
	Caches  machine.Caches
	Hazards machine.Hazards
}

// Plan reorders the regions within numbers of VGPRs and AGPRs. Liveness stays as it is.
func (p *Planner) Plan(c *pipeline.Context, vgprs, agprs int) {
	s := pipeline.Scratch[preScheduler](c)
	s.begin(c, &p.Caches, &p.Hazards)
	s.start(c.Machine, &p.Timing)
	s.leaned = table.Filled(s.leaned, len(s.leaned), true)
	limit := s.limitAt(1, 0, 0)
	limit[vector], limit[accumulator] = int32(vgprs), int32(agprs)
	s.plans = slices.Grow(s.plans[:0], 1)[:1]
	s.plans[0] = plan{waves: 1, limit: limit, orders: s.plans[0].orders[:0]}
	s.followBestPlan()
}

func isSlow(in *mir.Inst) bool { return isMatrix(in) || in.Has(isa.Load) && !in.Has(isa.SMEM) }

// hasLatencyToPlan leaves out a region that runs once and has one load, which the list schedulers put first anyway.
func hasLatencyToPlan(b *mir.Block, region []*mir.Inst) bool {
	first := slices.IndexFunc(region, isSlow)
	return first >= 0 && (b.Depth > 0 || slices.ContainsFunc(region[first+1:], isSlow))
}

func (s *preScheduler) planRegion(region, rest []*mir.Inst, frequency float64, mostWaves int) {
	h := &s.hoister
	s.build(region, rest, one)
	s.values.find(&s.graph, &s.live)
	if h.late == nil {
		h.late = s.arrivals.find(s.f, s.timing)
	}
	h.price(frequency > 1)
	h.prepare()
	before, work := h.time(h.given), h.work()
	s.planned = append(s.planned, region)
	order, time := h.given, before
	gains := h.mayGain(before)
	peak, widest := s.values.peak(h.given), int32(0)
	for _, in := range region {
		if isMatrix(in) {
			widest = max(widest, int32(in.Args[1].Size))
		}
	}
	for i := range s.plans {
		p := &s.plans[i]
		if (i == 0 || h.starved) && gains {
			order, time = h.given, before
			limit := p.limit
			limit[vector] -= max(limit[vector]/32, widest) // tuples leave holes
			limit[accumulator] = max(limit[accumulator], peak[accumulator])
			if after := h.hoist(limit); worthTaking(before, after) {
				order, time = h.order, after
			}
		}
		p.orders = table.Spare(p.orders, len(order))
		for _, id := range order {
			p.orders = append(p.orders, s.Inst(id))
		}
		// Memory is measured to saturate at two thirds of the waves, and a launch may be too small to bring even those.
		overlap := float64(min(p.waves, mostWaves*2/3))
		p.cost += frequency * (float64(work) + float64(max(time-work, 0))/overlap + float64(time)/16)
	}
}
