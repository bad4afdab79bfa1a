package schedule

import (
	"iter"
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/depend"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

func newPostPass(timing machine.Timing, caches machine.Caches, hazards machine.Hazards) *pipeline.Pass {
	assumed := assumedTiming(timing, false)
	return &pipeline.Pass{
		Name:  "post-schedule",
		Doc:   "order each block again, now that its copies and spills are instructions",
		Needs: mir.CopiesLowered, Precedes: mir.MemoryOrdered,
		Optional:  true,
		Preserves: analysis.Graphs,
		Machine: func(c *pipeline.Context, f *mir.Func) error {
			var late lateness
			if slices.ContainsFunc(f.Layout, func(b *mir.Block) bool {
				return isRefined(b, b.Insts) && !staysAsPlanned(f, b, b.Insts)
			}) {
				late = pipeline.Scratch[bench](c).arrivals.find(f, &timing)
			}
			c.ShareBlocks(func(c *pipeline.Context, blocks []*mir.Block) {
				s := postScheduler{pipeline.Scratch[bench](c)}
				s.hoister.graph, s.hoister.caches, s.hoister.hazards = &s.graph, &caches, &hazards
				s.hoister.late, s.hoister.values = late, nil
				for _, b := range blocks {
					s.scheduleBlock(f, b, &timing, &assumed)
				}
			})
			return nil
		},
	}
}

type postScheduler struct{ *bench }

func (s postScheduler) scheduleBlock(f *mir.Func, b *mir.Block, timing, assumed *machine.Timing) {
	for region, rest := range depend.Regions(b) {
		switch {
		case len(region) < 2 || slices.ContainsFunc(region, (*mir.Inst).IsScheduleGroup):
		case cannotStall(timing, region), staysAsPlanned(f, b, region):
		case isRefined(b, region):
			s.start(f, timing)
			for part, rest := range parts(b, region, rest) {
				s.refine(part, rest, b.Depth > 0)
			}
		default:
			s.start(f, assumed)
			for part, rest := range parts(b, region, rest) {
				s.scheduleRegion(part, rest)
			}
		}
	}
}

// parts cuts a huge region, so that each graph stays in the processor's cache. No instruction would move that far.
func parts(b *mir.Block, region, rest []*mir.Inst) iter.Seq2[[]*mir.Inst, []*mir.Inst] {
	const longest = 4096
	return func(yield func(part, rest []*mir.Inst) bool) {
		for left := b.Insts[len(b.Insts)-len(rest)-len(region):]; len(left) > len(rest); {
			n := len(left) - len(rest)
			if n > longest {
				n = longest/2 + depend.Glued(left[longest/2:n])
			}
			if !yield(left[:n], left[n:]) {
				return
			}
			left = left[n:]
		}
	}
}

// A longer region has been planned by the clock, and is changed only where that sees a gain.
const shortRegion = 32

func isRefined(b *mir.Block, region []*mir.Inst) bool {
	return (len(region) > shortRegion || b.Depth > 0) && hasLatencyToPlan(b, region)
}

func (s postScheduler) refine(region, rest []*mir.Inst, looped bool) {
	h := &s.hoister
	s.build(region, rest, depend.Glued)
	h.price(looped)
	h.prepare()
	if before := h.time(h.given); h.mayGain(before) && worthTaking(before, h.hoist(pressure{})) {
		for _, id := range h.order {
			region = region[copy(region, s.InstsOf(id)):]
		}
	}
}

// staysAsPlanned picks out a long region that runs once, and in which allocation has changed little that matters.
func staysAsPlanned(f *mir.Func, b *mir.Block, region []*mir.Inst) bool {
	return f.Role != mir.Callable && b.Depth == 0 && f.Frame.SpilledVGPRs == 0 &&
		isRefined(b, region) && !slices.ContainsFunc(region, isMatrix)
}

// cannotStall reports whether every order of a region takes the same time: on a chip whose waves issue every fourth
// clock, a plain result is there by the next turn.
func cannotStall(timing *machine.Timing, region []*mir.Inst) bool {
	const slow = isa.Load | isa.Store | isa.Trans | isa.DoubleRate | isa.MFMA | isa.Dot | isa.Compare | isa.Packed
	return timing.ClocksPerTurn > 1 && !slices.ContainsFunc(region, func(in *mir.Inst) bool {
		return in.Has(slow) || in.Has(isa.VALU) && (in.NumDefs != 1 || in.Args[0].Kind != mir.VGPR || !in.Enc.IsPlain())
	})
}

// bundleLength keeps glued instructions together, and runs of like accesses that do not feed one another.
func bundleLength(insts []*mir.Inst) int {
	const kinds, longest = isa.SMEM | isa.LDS | isa.Buffer | isa.VMEM | isa.Load | isa.Store, 16
	n, kind := depend.Glued(insts), insts[0].Info().Traits&kinds
	for kind&(isa.Load|isa.Store) != 0 && n < min(len(insts), longest) && insts[n].Info().Traits&kinds == kind &&
		!insts[n].ReadsResultOf(insts[:n]) {
		n++
	}
	return n
}

func (s postScheduler) scheduleRegion(region, rest []*mir.Inst) {
	s.build(region, rest, bundleLength)
	s.Accesses = slices.DeleteFunc(s.Accesses, func(a depend.Access) bool { return s.Nodes[a.Node].Count > 1 })
	s.clusterAccesses()
	s.keepConstantsBehindLoads()
	s.measure()
	z := &s.zone
	for z.reset(&s.graph, down); len(z.candidates()) > 0; {
		best := 0
		for i := 1; i < len(z.available); i++ {
			if z.better(z.available[i], z.available[best], true) {
				best = i
			}
		}
		z.take(best)
	}
	copy(region, z.order)
}

// keepConstantsBehindLoads leaves a scalar constant in the shadow of the vector load before it, where it costs nothing.
func (s postScheduler) keepConstantsBehindLoads() {
	load := int32(0)
	for id := int32(1); int(id) < len(s.nodes); id++ {
		switch in := s.Inst(id); {
		case in.Has(isa.Flat) && in.Has(isa.Load):
			load = id
		case (in.Op == isa.SMovB32 || in.Op == isa.SMovkI32) && in.Args[1].IsImm():
			s.order(load, id)
		}
	}
}
