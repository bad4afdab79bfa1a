package tune

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/wavepipe/wavepipe/internal/driver/tune/trial"
	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
)

func (c *candidate) label() string {
	return cmp.Or(strings.Join(c.changes, ", "), "(the starting pipeline)")
}

// figure prints a cost: cycles whole, and microseconds to the nanosecond.
func figure(cost float64) string {
	return strings.TrimSuffix(strconv.FormatFloat(cost, 'f', 3, 64), ".000")
}

func newTable(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) }

func (s *search) gain(c *candidate, noise float64) change {
	return c.against(&s.start().tally, s.items, noise)
}

// printRanking ranks the different codes that are right, and lists the candidates that were dropped.
func (t *tuning) printRanking(out io.Writer, s *search, unseen map[*candidate]change) {
	ranked, table := s.ranking(), newTable(out)
	switch {
	case len(s.items) > 1:
		fmt.Fprintf(table, "rank\t%s\tfaster\tslower\theld out\tpipeline\n", t.unit())
	case t.measure != "":
		fmt.Fprintf(table, "rank\t%s\tchange\tpipeline\n", t.unit())
	default:
		fmt.Fprintf(table, "rank\t%s\tchange\tinstructions\twaves/SIMD\tpipeline\n", t.unit())
	}
	for i, c := range ranked {
		if i >= t.rows && c != s.start() {
			continue
		}
		switch gain := s.gain(c, t.noise); {
		case len(s.items) > 1:
			fmt.Fprintf(table, "%d\t%v\t%d\t%d\t%v\t%s\n", i+1, gain, gain.Lower, gain.Higher, unseen[c], c.label())
		case t.measure != "":
			fmt.Fprintf(table, "%d\t%s\t%v\t%s\n", i+1, figure(c.costs[0]), gain, c.label())
		default:
			fmt.Fprintf(table, "%d\t%s\t%v\t%d\t%d\t%s\n",
				i+1, figure(c.costs[0]), gain, c.executed, c.waves, c.label())
		}
	}
	table.Flush()

	right, outpaced := 0, 0
	for _, c := range s.candidates {
		if c.finished() {
			right++
		} else if c.outpaced {
			outpaced++
		}
	}
	fmt.Fprintf(out, "%d candidates: %d right, with %d different codes; %d dropped",
		len(s.candidates), right, len(ranked), len(s.candidates)-right)
	if outpaced > 0 {
		fmt.Fprintf(out, ", %d of them as clearly slower", outpaced)
	}
	fmt.Fprintln(out)
	t.printDropped(out, s, len(s.items) > 1 || unseen[s.start()].Kernels > 0, trial.Wrong, trial.Refused)

	if s.best == s.start() {
		fmt.Fprintln(out, "Nothing is better than the starting pipeline.")
		return
	}
	gain, held := s.gain(s.best, t.noise), unseen[s.best]
	fmt.Fprintf(out, "The best is %s.\n", gain.sentence())
	if held.Kernels > 0 {
		fmt.Fprintf(out, "Held out, it is %s.\n", held.sentence())
		if gain.High < 1 && held.High >= 1 {
			fmt.Fprintln(out, "The gain is not shown to carry over to other kernels.")
		}
	}
}

func (t *tuning) printDropped(out io.Writer, s *search, named bool, verdicts ...trial.Verdict) {
	for _, verdict := range verdicts {
		listed := 0
		for _, c := range s.candidates {
			if c.failure == nil || c.failure.verdict != verdict {
				continue
			}
			if listed++; listed <= t.rows && named {
				fmt.Fprintf(out, "%s: %s: %v: %s\n", verdict, c.label(), c.failure.item, c.failure.reason)
			} else if listed <= t.rows {
				fmt.Fprintf(out, "%s: %s: %s\n", verdict, c.label(), c.failure.reason)
			}
		}
		if listed > t.rows {
			fmt.Fprintf(out, "%s: %d more, which a larger -top lists\n", verdict, listed-t.rows)
		}
	}
}

func (t *tuning) printEach(out io.Writer, searches []*search) {
	table := newTable(out)
	fmt.Fprintf(table, "kernel\tchip\t%s\tbest\tchange\t\tpipeline\n", t.unit())
	var samples []sample
	for _, s := range searches {
		it, from, to, gain := s.items[0], s.start().costs[0], s.best.costs[0], s.gain(s.best, t.noise)
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%v\t%s\t%s\n",
			it.name, it.chip, figure(from), figure(to), gain, gain.verdict(), s.best.label())
		samples = append(samples, sample{it.family, from, to})
	}
	table.Flush()
	for _, s := range searches {
		t.printDropped(out, s, true, trial.Wrong)
	}
	all := changeOf(samples, t.noise)
	fmt.Fprintf(out, "%d of %d kernels gain more than the noise; the mean change is %v.\n", all.Lower, all.Kernels, all)
}

// storedBest returns the text of the best pipeline's file, for an item's chip.
func (t *tuning) storedBest(ctx context.Context, s *search, it item) (string, error) {
	steps, _, err := t.pipelineOf(ctx, it, *t.build, s.best.changes...)
	what := fmt.Sprintf("%d kernels: %v in %s", len(s.items), s.gain(s.best, t.noise), t.unit())
	if len(s.items) == 1 {
		what = fmt.Sprintf("%v: %s %s, from %s", s.items[0], figure(s.best.costs[0]),
			t.unit(), figure(s.start().costs[0]))
	}
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	return fmt.Sprintf("version 1\n# Tuned for %s.\n# %s\n%s", oneLine(what), oneLine(s.best.label()), steps), err
}

// writeBest gives a file of its own to a chip on which the same changes make another pipeline.
func (t *tuning) writeBest(ctx context.Context, s *search, starts []started) error {
	items, _ := tallyOf(starts)
	items = onEachChip(items)
	slices.SortFunc(items, func(a, b item) int { return cmp.Compare(a.chip, b.chip) })
	var first string
	for _, it := range items {
		text, err := t.storedBest(ctx, s, it)
		switch extension := filepath.Ext(t.output); {
		case err != nil:
		case first == "":
			if first, err = text, textfile.Write(t.output, []byte(text)); err == nil {
				fmt.Printf("The best is in %s; llc takes it with -passes-file.\n", t.output)
			}
		case text != first:
			path := strings.TrimSuffix(t.output, extension) + "." + it.chip + extension
			if err = textfile.Write(path, []byte(text)); err == nil {
				fmt.Printf("For %s it is in %s.\n", it.chip, path)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tuning) writeEach(ctx context.Context, searches []*search) error {
	for _, s := range searches {
		it := s.items[0]
		path := filepath.Join(t.output, strings.TrimSuffix(it.name+"."+it.chip, ".")+".pipeline")
		text, err := t.storedBest(ctx, s, it)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o777)
		}
		if err == nil {
			err = textfile.Write(path, []byte(text))
		}
		if err != nil {
			return err
		}
	}
	fmt.Printf("The best are in %s; llc takes one with -passes-file.\n", t.output)
	return nil
}
