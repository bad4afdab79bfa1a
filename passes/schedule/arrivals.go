package schedule

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/depend"
)

// lateness has the instructions that read what a load of an earlier region, or of the trip before, has yet to bring,
// each with the time from the start of its region.
type lateness map[*mir.Inst]int32

type arrivals struct {
	loads []struct{ region, arrives int32 } // by register
}

// find times the blocks roughly, in the order in which they lie.
func (a *arrivals) find(f *mir.Func, timing *machine.Timing) lateness {
	late := lateness{}
	a.loads = table.Sized(a.loads, f.NumRegs())
	var now, start, region int32
	var last, lastEarlier int32 // the latest arrival, and the latest of the regions before this
	endRegion := func() { start, region, lastEarlier = now, region+1, last }
	visit := func(in *mir.Inst) {
		for _, o := range in.Sources() {
			if o.Kind != mir.VGPR {
				continue
			}
			load := a.loads[o.Reg]
			if load.arrives > start && load.region != region {
				late[in] = max(late[in], load.arrives-start)
			}
			now = max(now, load.arrives)
		}
		if now++; isMatrix(in) {
			now += timing.CostOf(in, f.Target.WaveSize).Busy
		}
		for _, o := range in.Defs() {
			for r := o.Reg; o.Kind == mir.VGPR && r < o.End(); r++ {
				if a.loads[r].region, a.loads[r].arrives = region, 0; in.Has(isa.VMEM) {
					a.loads[r].arrives = now + timing.Latency[machine.VectorAccess]
					last = a.loads[r].arrives
				}
			}
		}
	}
	for _, b := range f.Layout {
		trips := 1
		if slices.Contains(f.WaveSuccs(b.ID), b.ID) {
			trips = 2
		}
		for trip := range trips {
			endRegion()
			for _, in := range b.Insts {
				if trip > 0 {
					delete(late, in)
				}
				if now >= last && start >= lastEarlier && !in.Has(isa.VMEM) { // nothing is on its way
					continue
				}
				if visit(in); depend.EndsRegion(in) {
					endRegion()
				}
			}
		}
	}
	return late
}
