package reduce

import (
	"slices"

	"github.com/wavepipe/wavepipe/sim"
)

func cloneLaunches(launches []*sim.Launch) (copies []*sim.Launch) {
	for _, l := range launches {
		own := *l
		own.Grid, own.Block = slices.Clone(l.Grid), slices.Clone(l.Block)
		own.Args, own.Globals = slices.Clone(l.Args), slices.Clone(l.Globals)
		copies = append(copies, &own)
	}
	return copies
}

// fewerItems has a chance for each halving of the work-groups and of their size, and for each launch of several.
func fewerItems(c Case, p *picker) (Case, bool) {
	var kept []*sim.Launch
	for _, l := range cloneLaunches(c.Launches) {
		for axis := range l.Grid {
			size := 1
			if axis < len(l.Block) {
				size = l.Block[axis]
			}
			groups := l.Grid[axis] / size
			if size = halved(size, p); axis < len(l.Block) {
				l.Block[axis] = size
			}
			l.Grid[axis] = size * halved(groups, p)
		}
		if len(c.Launches) == 1 || !p.take() {
			kept = append(kept, l)
		}
	}
	return Case{c.Text, kept}, len(kept) > 0
}

func halved(n int, p *picker) int {
	for left := n; left > 1; left = (left + 1) / 2 {
		if p.take() {
			n = (n + 1) / 2
		}
	}
	return n
}

func shorterBuffers(c Case, p *picker) (Case, bool) {
	const unit = 16 // holds whole elements of any type
	launches := cloneLaunches(c.Launches)
	for _, l := range launches {
		for i := range l.Args {
			if a := &l.Args[i]; a.Kind == sim.BufferArg && a.Name == "" {
				size := min(unit*halved((len(a.Data)+unit-1)/unit, p), len(a.Data))
				if a.Data, a.Shape = a.Data[:size], nil; a.Expect != nil {
					a.Expect = a.Expect[:size]
				}
			}
		}
	}
	return Case{c.Text, launches}, true
}
