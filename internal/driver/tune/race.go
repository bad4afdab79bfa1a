package tune

import (
	"context"
	"slices"

	"github.com/wavepipe/wavepipe/internal/driver/tune/trial"
)

// tally is one pipeline's outcomes on a list of items, up to the first that fails.
type tally struct {
	costs    []float64
	code     string // the same for two tallies if all their code is
	executed uint64
	waves    int
	failure  *failure
}

type failure struct {
	item    item
	verdict trial.Verdict
	reason  string
}

func (t *tally) add(it item, o trial.Outcome) {
	switch {
	case t.failure != nil:
	case o.Verdict != trial.Right:
		t.failure = &failure{it, o.Verdict, o.Reason}
	default:
		t.costs, t.executed, t.waves = append(t.costs, o.Cost), t.executed+o.Executed, o.Waves
		t.code = string(trial.DigestOf([]byte(t.code + o.Code))[:16])
	}
}

// against compares two tallies on the items that the first has.
func (t *tally) against(base *tally, items []item, noise float64) change {
	samples := make([]sample, len(t.costs))
	for i, cost := range t.costs {
		samples[i] = sample{items[i].family, base.costs[i], cost}
	}
	return changeOf(samples, noise)
}

// tryAll runs every search to its end. They go in step, so that each round has work for many machines.
func (s *session) tryAll(ctx context.Context, build *trial.Build, searches []*search) error {
	for {
		generations := make([][]*candidate, len(searches))
		for i, search := range searches {
			generations[i] = slices.Clone(search.next())
		}
		if allEmpty(generations) {
			return nil
		}
		if err := s.race(ctx, build, searches, generations); err != nil {
			return err
		}
	}
}

func allEmpty(generations [][]*candidate) bool {
	return !slices.ContainsFunc(generations, func(g []*candidate) bool { return len(g) > 0 })
}

// race tries candidates on ever more of their items. One leaves when it fails, or is clearly slower than the best.
func (s *session) race(ctx context.Context, build *trial.Build, searches []*search, running [][]*candidate) error {
	for from, to := 0, 8; !allEmpty(running); from, to = to, 3*to {
		each := func(visit func(item, *candidate)) {
			for i, search := range searches {
				for _, it := range search.items[min(from, len(search.items)):min(to, len(search.items))] {
					for _, c := range running[i] {
						visit(it, c)
					}
				}
			}
		}
		var tasks []trial.Task
		each(func(it item, c *candidate) { tasks = append(tasks, s.task(it, build, c.changes)) })
		outcomes, err := s.run(ctx, tasks)
		if err != nil {
			return err
		}
		each(func(it item, c *candidate) {
			c.add(it, outcomes[0])
			outcomes = outcomes[1:]
		})
		for i, search := range searches {
			running[i] = slices.DeleteFunc(running[i], func(c *candidate) bool { return search.settle(c, s.noise) })
		}
	}
	return nil
}

// settle reports whether a candidate's race is over.
func (s *search) settle(c *candidate, noise float64) bool {
	switch {
	case c.failure != nil:
	case len(c.costs) == len(s.items):
		c.ratio = c.against(&s.start().tally, s.items, noise).Ratio
	case c.against(&s.best.tally, s.items, noise).Low > 1:
		c.outpaced = true
	default:
		return false
	}
	return true
}
