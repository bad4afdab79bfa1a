package schedule

import (
	"slices"

	"github.com/wavepipe/wavepipe/mir"
)

// obeyMasks keeps each instruction between the nearest two barriers whose masks do not let its kind cross.
func (g *graph) obeyMasks() {
	if !slices.ContainsFunc(g.Insts, (*mir.Inst).IsScheduleMask) {
		return
	}
	type stretch struct {
		barrier int32
		since   []int32
	}
	var kinds []uint64
	var stretches []stretch
	for id := int32(1); int(id) < len(g.nodes); id++ {
		in := g.Inst(id)
		if !in.IsScheduleMask() && kindsOf(in) != 0 && !slices.Contains(kinds, kindsOf(in)) {
			kinds, stretches = append(kinds, kindsOf(in)), append(stretches, stretch{})
		}
	}
	for id := int32(1); int(id) < len(g.nodes); id++ {
		in := g.Inst(id)
		for i, kind := range kinds {
			switch s := &stretches[i]; {
			case in.IsScheduleMask() && in.Args[0].Imm&kind == 0:
				for _, earlier := range append(s.since, s.barrier) {
					g.Link(earlier, id, 0)
				}
				s.barrier, s.since = id, s.since[:0]
			case !in.IsScheduleMask() && kindsOf(in) == kind:
				g.Link(s.barrier, id, 0)
				s.since = append(s.since, id)
			}
		}
	}
}
