// Package reduce makes a failing input smaller for as long as it still fails.
//
// A step is one kind of edit. It meets its chances in a fixed order and asks a picker about each, so the search can
// try all of them at once, then halves, and so on down to single ones, without knowing what they are. A candidate
// counts only if it is smaller by one fixed measure, which is why the search ends.
package reduce

import (
	"bytes"
	"context"
	"crypto/sha256"
	"slices"

	"github.com/wavepipe/wavepipe/sim"
)

// Case is an input of the compiler, with its launches if it has to be run.
type Case struct {
	Text     []byte
	Launches []*sim.Launch
}

// Lines returns the length of the text.
func (c Case) Lines() int { return bytes.Count(c.Text, []byte("\n")) }

// size is compared from its first number on.
func (c Case) size() []int {
	items, data := 0, 0
	for _, l := range c.Launches {
		n := 1
		for _, extent := range l.Grid {
			n *= extent
		}
		items += n
		for _, a := range l.Args {
			data += len(a.Data)
		}
	}
	return []int{items, c.Lines(), bytes.Count(c.Text, []byte("%")), len(c.Text), data}
}

// A Test reports whether a case fails as the first one did.
type Test func(context.Context, Case) bool

// Reducer searches for a smaller case.
type Reducer struct {
	Fails Test
	// Optimize, if set, runs a pipeline of opt.
	Optimize func(ctx context.Context, text []byte, passes string) ([]byte, error)
	// Progress, if set, is given each case that is the smallest so far.
	Progress func(Case)

	best Case
	// passed has the texts that have not failed with the launches of best.
	passed map[[sha256.Size]byte]bool
}

// A step returns the case with the edits that the picker takes, or false if that is no case at all.
type step func(Case, *picker) (Case, bool)

// picker takes the chances from first up to end.
type picker struct{ first, end, seen int }

func (p *picker) take() bool {
	p.seen++
	return p.first < p.seen && p.seen <= p.end
}

// Run returns the smallest case that it has found when no step helps any more, or the context has ended.
func (r *Reducer) Run(ctx context.Context, failing Case) Case {
	r.best, r.passed = failing, map[[sha256.Size]byte]bool{}
	steps := []step{paragraphs, lines}
	if text, valid := asIRText(failing.Text); valid {
		if !bytes.Equal(text, failing.Text) && r.Fails(ctx, Case{text, failing.Launches}) {
			r.best.Text = text
		}
		steps = r.irSteps(ctx)
	}
	steps = slices.Concat([]step{fewerItems}, steps, []step{shorterBuffers})
	// Coarse rounds come first, since one step's large cuts spare the others their small ones.
	for _, mostParts := range []int{4, 32, 0} {
		for before := []int(nil); !slices.Equal(before, r.best.size()) && ctx.Err() == nil; {
			before = r.best.size()
			for _, s := range steps {
				r.search(ctx, s, mostParts)
			}
		}
	}
	return r.best
}

// search goes backwards, so that uses go before what they use. It ends at single chances or at so many parts.
func (r *Reducer) search(ctx context.Context, s step, mostParts int) {
	count := func() int {
		var none picker
		if ctx.Err() == nil {
			s(r.best, &none)
		}
		return none.seen
	}
	chances := count()
	for size := chances; size > 0 && (mostParts == 0 || size*mostParts >= chances); size = min(size/2, chances) {
		for end := chances; end > 0 && ctx.Err() == nil; end = min(end-size, chances) {
			if candidate, ok := s(r.best, &picker{first: max(end-size, 0), end: end}); ok && r.try(ctx, candidate) {
				chances = count()
			}
		}
	}
}

func (r *Reducer) try(ctx context.Context, candidate Case) bool {
	key, sameLaunches := sha256.Sum256(candidate.Text), slices.Equal(candidate.Launches, r.best.Launches)
	if slices.Compare(candidate.size(), r.best.size()) >= 0 || sameLaunches && r.passed[key] {
		return false
	}
	if !r.Fails(ctx, candidate) || ctx.Err() != nil {
		r.passed[key] = sameLaunches
		return false
	}
	if r.best = candidate; !sameLaunches {
		clear(r.passed)
	}
	if r.Progress != nil {
		r.Progress(candidate)
	}
	return true
}

func lines(c Case, p *picker) (Case, bool) { return without(c, "\n", p), true }

func paragraphs(c Case, p *picker) (Case, bool) { return without(c, "\n\n", p), true }

func without(c Case, separator string, p *picker) Case {
	var kept []byte
	for part := range bytes.SplitAfterSeq(c.Text, []byte(separator)) {
		if len(part) > 0 && !p.take() {
			kept = append(kept, part...)
		}
	}
	return Case{kept, c.Launches}
}
