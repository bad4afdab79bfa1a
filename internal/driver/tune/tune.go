package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"

	"github.com/wavepipe/wavepipe/internal/driver/tune/trial"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
)

const tuneUsage = `[flags] KERNEL.ll LAUNCH.json
   or: %[1]s [flags] FOLDER...

Compile and run kernels under many pipelines, drop those whose results are wrong, and rank the rest by their time.
The command "compare" sets given pipelines and compilers side by side; it has a -help of its own.`

// tuning is one run of the command that searches.
type tuning struct {
	*session
	spacePath, output string
	limit, rows       int
	seed              uint64
	heldShare         float64
	each, blame       bool

	build  *trial.Build
	spaces map[string]space // by chip; a space from a file is under ""
}

func (t *tuning) flags(program string) *flags.Set {
	f := t.options.flags(program, fmt.Sprintf(tuneUsage, program))
	f.StringVar(&t.spacePath, "space", "", "the `FILE` of alternatives to try (default: the passes' own options)")
	f.Number("max", "try at most `N` candidates (default 300)", 1, func(n int) { t.limit = n })
	f.Number("top", "print `N` rows (default 10)", 1, func(n int) { t.rows = n })
	f.Uint64Var(&t.seed, "seed", 1, "the `NUMBER` that decides the search's path and the kernels that are held out")
	percentFlag(f, &t.heldShare, "hold-out", "the `PERCENT` of a corpus that only judges the result (default 25)")
	f.BoolVar(&t.each, "each", false, "find a pipeline for each kernel, not one for all")
	f.StringVar(&t.output, "o", "",
		"the `FILE` for the best pipeline (default best.pipeline); with -each, a folder (default best)")
	if t.remote == nil {
		f.BoolVar(&t.blame, "blame", false, "do not tune: find the optional pass that makes the results wrong")
	}
	return f
}

// Tune is the command that searches. A nil remote does the trials in this process.
func Tune(ctx context.Context, program string, args []string, remote Remote) error {
	t := &tuning{session: newOptions(remote).newSession(), limit: 300, rows: 10, heldShare: 0.25}
	return t.endWith(t.main(ctx, program, args))
}

func (t *tuning) main(ctx context.Context, program string, args []string) error {
	inputs, err := t.flags(program).Parse(args, os.Stdout)
	if err != nil {
		return err
	}
	if t.build, err = t.options.build(t.way); err != nil {
		return err
	}
	items, err := t.corpus(inputs, os.Stderr)
	if err != nil {
		return err
	}
	all := len(items)
	if items = slices.DeleteFunc(items, func(it item) bool { return len(it.kernel.Launch) == 0 }); len(items) == 0 {
		return errors.New("no kernel has a launch file; give a kernel and its launch file, or see -help")
	} else if len(items) < all {
		fmt.Fprintf(os.Stderr, "Leaving out %d kernels that have no launch file.\n", all-len(items))
	}
	if t.blame {
		return t.findBlame(ctx, items)
	}
	if err := cmp.Or(t.checkOutput(), t.check(ctx, items)); err != nil {
		return err
	}
	if err := t.begin(t.output, len(items)*t.mostCandidates()); err != nil {
		return err
	}
	starts, err := t.tryStart(ctx, items)
	if err != nil {
		return err
	}
	if t.each {
		return t.tuneEach(ctx, starts)
	}
	return t.tuneAll(ctx, starts)
}

func (t *tuning) findBlame(ctx context.Context, items []item) error {
	if len(items) > 1 {
		return errors.New("-blame takes one kernel on one chip")
	}
	finding, err := t.bench.Blame(ctx, t.task(items[0], t.build, nil))
	if err == nil {
		fmt.Println(finding)
	}
	return err
}

func (t *tuning) checkOutput() error {
	if !t.each {
		t.output = cmp.Or(t.output, "best.pipeline")
		return checkWritable(t.output)
	}
	t.output = cmp.Or(t.output, "best")
	return os.MkdirAll(t.output, 0o777)
}

// check finds what would spoil the whole search. Other faults of an alternative may be cured by one on another axis.
func (t *tuning) check(ctx context.Context, items []item) error {
	t.spaces = map[string]space{}
	if t.spacePath != "" {
		data, err := readInput(t.spacePath)
		if err != nil {
			return err
		}
		if t.spaces[""], err = parseSpace(t.spacePath, data); err != nil {
			return err
		}
	}
	slip := regexp.MustCompile(`unknown (pass|preset|extension point)|option '|` +
		`is written|is not closed|closes nothing|expected `)
	for _, it := range onEachChip(items) {
		if _, _, err := t.pipelineOf(ctx, it, *t.build); err != nil {
			return err
		}
		for _, axis := range t.spaces[""] {
			for _, text := range axis[1:] {
				if _, _, err := t.pipelineOf(ctx, it, *t.build, text); err != nil && slip.MatchString(err.Error()) {
					return fmt.Errorf("in %s: %w", t.spacePath, err)
				}
			}
		}
	}
	return nil
}

func (t *tuning) mostCandidates() int {
	if t.spacePath == "" {
		return t.limit
	}
	return min(t.spaces[""].size(t.limit), t.limit)
}

// started is an item that is right under the starting pipeline.
type started struct {
	item
	outcome trial.Outcome
}

func tallyOf(starts []started) (items []item, t tally) {
	for _, s := range starts {
		items = append(items, s.item)
		t.add(s.item, s.outcome)
	}
	return items, t
}

func (t *tuning) tryStart(ctx context.Context, items []item) (starts []started, err error) {
	var tasks []trial.Task
	for _, it := range items {
		tasks = append(tasks, t.task(it, t.build, nil))
	}
	outcomes, err := t.run(ctx, tasks)
	if err != nil {
		return nil, err
	}
	for i, o := range outcomes {
		switch {
		case o.Verdict == trial.Right:
			starts = append(starts, started{items[i], o})
		case len(items) > 1:
			t.meter.Note("Leaving out %v: %s: %s", items[i], o.Verdict, o.Reason)
		case o.Verdict == trial.Wrong && t.measure != "":
			return nil, fmt.Errorf("the measuring command fails on the starting pipeline: %s", o.Reason)
		case o.Verdict == trial.Wrong:
			return nil, fmt.Errorf("the starting pipeline's results are wrong: %s; -blame looks for the pass", o.Reason)
		default:
			return nil, errors.New(o.Reason)
		}
	}
	if len(starts) == 0 {
		return nil, errors.New("no kernel is right under the starting pipeline")
	}
	return starts, nil
}

// spaceFor makes the default space of a plugin's chip from the passes of the chip that runs its code.
func (t *tuning) spaceFor(ctx context.Context, s started) (space, error) {
	if t.spacePath != "" {
		return t.spaces[""], nil
	}
	if known, ok := t.spaces[s.chip]; ok {
		return known, nil
	}
	text, steps, err := t.pipelineOf(ctx, s.item, *t.build)
	if base := (item{chip: s.outcome.Chip, kernel: s.kernel}); err == nil && steps == nil {
		if _, steps, err = t.pipelineOf(ctx, base, *t.build, text); err != nil { // it has passes of its own
			_, steps, err = t.pipelineOf(ctx, base, trial.Build{Level: t.build.Level})
		}
	}
	t.spaces[s.chip] = spaceOf(steps, t.build.Level)
	return t.spaces[s.chip], err
}

// split shuffles the items, since a race judges by the first, and holds out whole families.
func (t *tuning) split(starts []started) (training, held []started) {
	r := rand.New(rand.NewPCG(t.seed, 1))
	r.Shuffle(len(starts), func(i, j int) { starts[i], starts[j] = starts[j], starts[i] })
	isHeld := map[string]bool{}
	var families []string
	for _, s := range starts {
		if _, seen := isHeld[s.family]; !seen {
			isHeld[s.family], families = false, append(families, s.family)
		}
	}
	for _, i := range r.Perm(len(families))[:int(math.Floor(t.heldShare*float64(len(families))))] {
		isHeld[families[i]] = true
	}
	for _, s := range starts {
		if isHeld[s.family] {
			held = append(held, s)
		} else {
			training = append(training, s)
		}
	}
	return training, held
}

func (t *tuning) searchOver(ctx context.Context, starts []started) (*search, error) {
	space, err := t.spaceFor(ctx, starts[0])
	items, start := tallyOf(starts)
	return newSearch(space, t.limit, t.seed, items, start), err
}

func (t *tuning) tuneAll(ctx context.Context, starts []started) error {
	training, held := t.split(starts)
	s, err := t.searchOver(ctx, training)
	if err != nil {
		return err
	}
	if err := t.tryAll(ctx, t.build, []*search{s}); err != nil {
		return err
	}
	unseen, err := t.tryUnseen(ctx, s, held)
	if err != nil {
		return err
	}
	t.endProgress()
	t.printRanking(os.Stdout, s, unseen)
	return t.writeBest(ctx, s, starts)
}

// tryUnseen tries the rows of the ranking on the held-out items. Those can drop a candidate, but never move one up.
func (t *tuning) tryUnseen(ctx context.Context, s *search, held []started) (map[*candidate]change, error) {
	items, start := tallyOf(held)
	changes := map[*candidate]change{s.start(): start.against(&start, items, t.noise)}
	for len(items) > 0 {
		ranked := s.ranking()
		untried := slices.DeleteFunc(ranked[:min(len(ranked), t.rows)],
			func(c *candidate) bool { return changes[c].Ratio != 0 })
		if len(untried) == 0 {
			break
		}
		var tasks []trial.Task
		for _, it := range items {
			for _, c := range untried {
				tasks = append(tasks, t.task(it, t.build, c.changes))
			}
		}
		outcomes, err := t.run(ctx, tasks)
		if err != nil {
			return nil, err
		}
		for n, c := range untried {
			var unseen tally
			for i, it := range items {
				unseen.add(it, outcomes[i*len(untried)+n])
			}
			c.failure, changes[c] = unseen.failure, unseen.against(&start, items, t.noise)
		}
	}
	s.best = s.ranking()[0]
	return changes, nil
}

func (t *tuning) tuneEach(ctx context.Context, starts []started) (err error) {
	searches := make([]*search, len(starts))
	for i := range starts {
		if searches[i], err = t.searchOver(ctx, starts[i:i+1]); err != nil {
			return err
		}
	}
	if err := t.tryAll(ctx, t.build, searches); err != nil {
		return err
	}
	t.endProgress()
	t.printEach(os.Stdout, searches)
	return t.writeEach(ctx, searches)
}
