package tune

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

// Of 20 axes with three changes each, ten have one that gains alone, and two gain only together.
func TestSearchFindsWhatNoSingleChangeShows(t *testing.T) {
	var axes space
	for axis := range 20 {
		axes = append(axes, []string{"", fmt.Sprint(axis, "a"), fmt.Sprint(axis, "b"), fmt.Sprint(axis, "c")})
	}
	outcome := func(c choice) tally {
		cost := 1000.0
		for axis, i := range c[:10] {
			cost += []float64{0, 9, -float64(10 + axis), 4}[i]
		}
		cost += map[[2]int]float64{{1, 0}: 1, {0, 3}: 1, {1, 3}: -100}[[2]int(c[10:12])]
		return tally{costs: []float64{cost}, code: fmt.Sprint(cost)}
	}
	found := 0
	for seed := range uint64(10) {
		s := newSearch(axes, 1000, seed, []item{{}}, outcome(make(choice, len(axes))))
		for generation := s.next(); len(generation) > 0; generation = s.next() {
			for _, c := range generation {
				c.tally = outcome(c.choice)
				s.settle(c, 0)
			}
		}
		if cost := s.best.costs[0]; cost > 855 || len(s.candidates) > 1000 {
			t.Errorf("seed %d: %v after %d candidates", seed, cost, len(s.candidates))
		} else if cost == 755 {
			found++
		}
	}
	if found < 7 {
		t.Errorf("%d of 10 searches found the pair", found)
	}
}

func TestNoiseIsSeldomCalledAGain(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	share := func(families int, gain float64) float64 {
		calls := 0
		for range 1000 {
			var samples []sample
			for family := range families {
				cost := 1000 * gain * math.Exp(0.03*r.NormFloat64())
				for range 5 { // the same on five chips is no more evidence
					samples = append(samples, sample{fmt.Sprint(family), 1000, cost})
				}
			}
			if changeOf(samples, 0.03).verdict() == "faster" {
				calls++
			}
		}
		return float64(calls) / 1000
	}
	for _, families := range []int{2, 5, 40} {
		if got := share(families, 1); got > 0.04 {
			t.Errorf("with %d families, no change is called faster in a share of %v", families, got)
		}
	}
	if got := share(40, 0.98); got < 0.9 {
		t.Errorf("a gain of 2%% on 40 families is seen in a share of %v", got)
	}
	for cost, want := range map[float64]string{980: "within the noise", 960: "faster", 1040: "slower"} {
		if got := changeOf([]sample{{"", 1000, cost}}, 0.03).verdict(); got != want {
			t.Errorf("%v against 1000 is %s", cost, got)
		}
	}
}
