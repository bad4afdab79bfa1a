package tune

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
)

// search proposes candidates in generations, and does not run them. It is a function of its seed and of the outcomes
// alone, so a resumed run, or one on other machines, takes the same path.
//
// A space within the limit is tried whole. In a larger one the first generation is every single change, which also
// shows what has any effect. Later ones stack the changes that gained, and breed the best candidates: each axis from
// either parent, and a mutation or two. When that stalls, the neighbours of the best are tried. A long stall ends it.
type search struct {
	space space
	limit int
	items []item
	rand  *rand.Rand

	candidates []*candidate // the starting pipeline first
	best       *candidate
	tried      map[string]bool
	singles    []*candidate
	stalls     int // generations since the best changed
}

// candidate is a pipeline, with its outcomes on the first items of its search.
type candidate struct {
	choice  choice
	changes []string
	tally
	outpaced bool    // so clearly slower than the best that it was not tried on the rest
	ratio    float64 // to the starting pipeline, once it has been right on all
}

func newSearch(space space, limit int, seed uint64, items []item, start tally) *search {
	origin := &candidate{choice: make(choice, len(space)), tally: start, ratio: 1}
	return &search{
		space: space, limit: limit, items: items, rand: rand.New(rand.NewPCG(seed, 0)),
		candidates: []*candidate{origin}, best: origin,
	}
}

func (s *search) start() *candidate { return s.candidates[0] }

func (c *candidate) finished() bool { return c.failure == nil && !c.outpaced }

// better orders finished candidates by their cost, and then by how little they change.
func better(a, b *candidate) int {
	return cmp.Or(cmp.Compare(a.ratio, b.ratio), cmp.Compare(len(a.changes), len(b.changes)))
}

// ranking has the first candidate for each different code, the best first.
func (s *search) ranking() []*candidate {
	ranked := slices.DeleteFunc(slices.Clone(s.candidates), func(c *candidate) bool { return !c.finished() })
	slices.SortStableFunc(ranked, better)
	seen := map[string]bool{}
	return slices.DeleteFunc(ranked, func(c *candidate) bool {
		repeats := seen[c.code]
		seen[c.code] = true
		return repeats
	})
}

// next returns a generation, or nothing at the end. All the earlier ones must have been raced.
func (s *search) next() []*candidate {
	before := len(s.candidates)
	if before > 1 {
		if best := s.ranking()[0]; best != s.best {
			s.best, s.stalls = best, 0
		} else {
			s.stalls++
		}
	}
	const patience = 8
	switch whole := s.space.size(s.limit) <= s.limit; {
	case whole && before == 1:
		for _, c := range s.space.all()[1:] {
			s.candidates = append(s.candidates, &candidate{choice: c, changes: s.space.changes(c)})
		}
	case whole:
	case before == 1:
		s.tried = map[string]bool{fmt.Sprint(s.best.choice): true}
		s.proposeNeighbours()
		s.singles = slices.Clone(s.candidates[1:])
	default:
		if s.stalls > 1 {
			s.proposeNeighbours()
		}
		if len(s.candidates) == before && s.stalls < patience {
			s.breed()
		}
	}
	return s.candidates[before:]
}

func (s *search) propose(c choice) {
	if key := fmt.Sprint(c); len(s.candidates) < s.limit && !s.tried[key] {
		s.tried[key], s.candidates = true, append(s.candidates, &candidate{choice: c, changes: s.space.changes(c)})
	}
}

func (s *search) proposeNeighbours() {
	near := s.space.neighbours(s.best.choice)
	if len(s.candidates)+len(near) > s.limit { // then the last axes deserve the same chance as the first
		s.rand.Shuffle(len(near), func(i, j int) { near[i], near[j] = near[j], near[i] })
	}
	for _, c := range near {
		s.propose(c)
	}
}

// with returns a choice that has the changes of another too.
func (c choice) with(other choice) choice {
	both := slices.Clone(c)
	for axis, i := range other {
		both[axis] = cmp.Or(i, both[axis])
	}
	return both
}

func (s *search) breed() {
	size := min(max(s.limit/16, 16), 1024) // not by the number of workers, on which the result must not depend
	full := len(s.candidates) + size
	parents := s.ranking()
	parents = parents[:min(len(parents), size/2)]

	effective := slices.DeleteFunc(slices.Clone(s.singles),
		func(c *candidate) bool { return c.failure != nil || c.code == s.start().code })
	gains := slices.DeleteFunc(slices.Clone(effective), func(c *candidate) bool { return c.outpaced || c.ratio >= 1 })
	slices.SortStableFunc(gains, better)
	stack := s.best.choice
	for i := 0; i < len(gains) && len(s.candidates) < full-size/2; i++ {
		stack = gains[i].choice.with(stack)
		s.propose(stack)
		s.propose(s.best.choice.with(gains[i].choice))
	}

	parent := func() choice { return parents[min(s.rand.IntN(len(parents)), s.rand.IntN(len(parents)))].choice }
	for attempts := 0; len(s.candidates) < full && attempts < 20*size; attempts++ {
		child, other := slices.Clone(parent()), parent()
		for axis := range child {
			if s.rand.IntN(2) == 0 {
				child[axis] = other[axis]
			}
		}
		for range s.rand.IntN(3) {
			if axis := s.rand.IntN(len(child)); len(effective) == 0 || s.rand.IntN(3) == 0 {
				child[axis] = s.rand.IntN(len(s.space[axis]))
			} else {
				child = child.with(effective[s.rand.IntN(len(effective))].choice)
			}
		}
		s.propose(child)
	}
}
