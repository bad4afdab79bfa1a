package tune

import (
	"fmt"
	"math"
)

// sample is the figures of one item, to be set against each other.
type sample struct {
	family    string
	base, new float64
}

// change sums up samples.
type change struct {
	// Ratio is the geometric mean of new over base, and the truth is taken to lie between Low and High.
	Ratio float64 `json:"ratio"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	// Lower and Higher count the samples that differ by more than the noise.
	Kernels int `json:"kernels"`
	Lower   int `json:"lower"`
	Higher  int `json:"higher"`
}

// changeOf passes over samples with a zero. The interval is the wider of two: what the noise of single
// kernels leaves of the mean, and Student's interval of 95% in which each family counts once.
func changeOf(samples []sample, noise float64) change {
	type family struct{ sum, count float64 }
	var c change
	var families []family
	places, total, floor := map[string]int{}, 0.0, math.Log1p(noise)
	for _, s := range samples {
		if s.base <= 0 || s.new <= 0 {
			continue
		}
		log := math.Log(s.new / s.base)
		if c.Kernels++; log < -floor {
			c.Lower++
		} else if log > floor {
			c.Higher++
		}
		place, seen := places[s.family]
		if !seen {
			place, places[s.family], families = len(families), len(families), append(families, family{})
		}
		total, families[place] = total+log, family{families[place].sum + log, families[place].count + 1}
	}
	n, groups := float64(max(c.Kernels, 1)), float64(max(len(families), 1))
	mean, margin := total/n, floor/math.Sqrt(groups)
	if groups > 1 {
		var squares float64
		for _, f := range families {
			rest := f.sum - f.count*mean
			squares += rest * rest
		}
		margin = max(margin, student(len(families)-1)*math.Sqrt(squares*groups/(groups-1))/n)
	}
	c.Ratio, c.Low, c.High = math.Exp(mean), math.Exp(mean-margin), math.Exp(mean+margin)
	return c
}

// student returns the 97.5th percentile of the t distribution.
func student(freedom int) float64 {
	if few := [...]float64{12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26}; freedom <= len(few) {
		return few[freedom-1]
	}
	return 1.96 + 2.6/float64(freedom)
}

func percent(ratio float64) string { return fmt.Sprintf("%+.1f%%", 100*(ratio-1)) }

func (c change) String() string {
	if c.Kernels == 0 {
		return "-"
	}
	return percent(c.Ratio)
}

// verdict is for a change in time.
func (c change) verdict() string {
	switch {
	case c.Kernels == 0:
		return "no kernel to judge by"
	case c.High < 1:
		return "faster"
	case c.Low > 1:
		return "slower"
	}
	return "within the noise"
}

// sentence has the verdict and its grounds.
func (c change) sentence() string {
	if c.Kernels == 0 {
		return c.verdict()
	}
	text := fmt.Sprintf("%s: %v (%s to %s)", c.verdict(), c, percent(c.Low), percent(c.High))
	if c.Kernels > 1 {
		text += fmt.Sprintf(" on %d kernels, of which %d are faster and %d slower", c.Kernels, c.Lower, c.Higher)
	}
	return text
}
