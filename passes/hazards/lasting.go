package hazards

import (
	"slices"

	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
)

// An opening is the producer of a hazard that no distance ends, only some instruction.
type opening struct {
	row     *machine.Hazard
	in      *mir.Inst // nil where any consumer will do
	crossed bool      // what the row needs between the two has come
}

func (s *state) open(o opening) (changed bool) {
	if o.row.Linked == nil || len(s.openings) >= mostProducers {
		o.in = nil
	}
	if changed = !slices.Contains(s.openings, o); changed {
		s.openings = append(s.openings, o)
	}
	return changed
}

// close forgets the hazards that an instruction ends.
func (s *state) close(in *mir.Inst, kinds machine.Kinds) {
	s.openings = slices.DeleteFunc(s.openings, func(o opening) bool { return o.row.Until(in) })
	for i := range s.openings {
		o := &s.openings[i]
		o.crossed = o.crossed || o.row.Across&kinds != 0
	}
}

// checkOpenings leaves no hazard open for other code, which cannot know of it.
func (h *fixer) checkOpenings(in *mir.Inst, kinds machine.Kinds, c *cure) {
	for _, o := range h.s.openings {
		if kinds&machine.Transfer != 0 && !o.row.Until(in) ||
			kinds&o.row.Consumer != 0 && o.crossed && (o.in == nil || o.row.Linked(o.in, in)) {
			h.need(o.row, 0, c)
		}
	}
}

func (h *fixer) noteOpenings(in *mir.Inst, kinds machine.Kinds) {
	h.s.close(in, kinds)
	for _, r := range h.lasting {
		if r.Producer&kinds != 0 && (r.Opens == nil || r.Opens(in)) {
			h.s.open(opening{r, in, r.Across == 0})
		}
	}
}
