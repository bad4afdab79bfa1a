package tune

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"text/tabwriter"

	"golang.org/x/sync/errgroup"
)

// search tries every candidate if the limit allows, and otherwise climbs from the starting
// pipeline, one change at a time, for as long as the estimate falls.
type search struct {
	*bench
	space          space
	limit, workers int
	progress       io.Writer

	tried   map[string]bool
	trials  []*trial // the starting pipeline first
	choices []choice // of each trial
}

func (s *search) run(ctx context.Context, start *trial) {
	origin := make(choice, len(s.space))
	s.tried, s.trials, s.choices = map[string]bool{fmt.Sprint(origin): true}, []*trial{start}, []choice{origin}
	if all := s.space.all(s.limit); all != nil {
		s.tryAll(ctx, all)
		return
	}
	for best := -1; best != s.best() && ctx.Err() == nil; {
		best = s.best()
		s.tryAll(ctx, s.space.neighbours(s.choices[best]))
	}
}

// better orders right trials by their estimate, and then by how little they change.
func better(a, b *trial) int {
	return cmp.Or(cmp.Compare(a.cycles(), b.cycles()), cmp.Compare(len(a.changes), len(b.changes)))
}

func (s *search) best() (best int) {
	for i, t := range s.trials {
		if t.err == nil && (s.trials[best].err != nil || better(t, s.trials[best]) < 0) {
			best = i
		}
	}
	return best
}

func (s *search) tryAll(ctx context.Context, choices []choice) {
	choices = slices.DeleteFunc(choices, func(c choice) bool { return s.tried[fmt.Sprint(c)] })
	if room := s.limit - len(s.trials); len(choices) > room {
		fmt.Fprintf(s.progress, "Leaving out %d candidates to stay within -max=%d.\n", len(choices)-room, s.limit)
		choices = choices[:room]
	}
	trials, total := make([]*trial, len(choices)), len(s.trials)+len(choices)
	var group errgroup.Group
	var done atomic.Int64
	group.SetLimit(s.workers)
	for i, c := range choices {
		s.tried[fmt.Sprint(c)] = true
		group.Go(func() error {
			changes := s.space.changes(c)
			trials[i] = s.try(ctx, s.requestWith(changes), io.Discard)
			trials[i].changes = changes
			const reportEvery = 25
			if n := len(s.trials) + int(done.Add(1)); n%reportEvery == 0 || n == total {
				fmt.Fprintf(s.progress, "Tried %d of %d candidates\n", n, total)
			}
			return nil
		})
	}
	_ = group.Wait() // each trial keeps its own error
	s.trials, s.choices = append(s.trials, trials...), append(s.choices, choices...)
}

func (t *trial) label() string {
	return cmp.Or(strings.Join(t.changes, ", "), "(the starting pipeline)")
}

// print ranks the different codes that are right, and lists the candidates that were dropped.
func (s *search) print(out io.Writer, rows int) {
	right := slices.DeleteFunc(slices.Clone(s.trials), func(t *trial) bool { return t.err != nil })
	slices.SortStableFunc(right, better)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "rank\testimated cycles\tchange\tinstructions\twaves/SIMD\tpipeline")
	start, ranked := s.trials[0], map[[sha256.Size]byte]bool{}
	for _, t := range right {
		if ranked[t.code] {
			continue
		}
		if ranked[t.code] = true; len(ranked) > rows && t != start {
			continue
		}
		change := "-"
		if start.err == nil {
			change = fmt.Sprintf("%+.1f%%", 100*(float64(t.cycles())/float64(max(start.cycles(), 1))-1))
		}
		fmt.Fprintf(table, "%d\t%d\t%s\t%d\t%d\t%s\n", len(ranked), t.cycles(), change, t.stats.Instructions.Total, t.stats.Occupancy.WavesPerSIMD, t.label())
	}
	table.Flush()
	fmt.Fprintf(out, "%d candidates: %d right, with %d different codes; %d dropped\n", len(s.trials), len(right), len(ranked), len(s.trials)-len(right))
	cut := false
	for _, compiled := range []bool{true, false} { // wrong results matter most
		for _, t := range s.trials {
			if t.err == nil || t.compiled != compiled {
				continue
			}
			reason, _, _ := strings.Cut(t.err.Error(), "\n")
			if rows--; compiled {
				fmt.Fprintf(out, "wrong: %s: %s\n", t.label(), reason)
			} else if rows >= 0 {
				fmt.Fprintf(out, "does not compile: %s: %s\n", t.label(), reason)
			} else if !cut {
				fmt.Fprintln(out, "More do not compile; a larger -top lists them.")
				cut = true
			}
		}
	}
}
