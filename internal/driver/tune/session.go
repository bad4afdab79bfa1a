package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/wavepipe/wavepipe/internal/driver/tune/trial"
	"github.com/wavepipe/wavepipe/internal/leaf/journal"
	"github.com/wavepipe/wavepipe/internal/leaf/progress"
	"github.com/wavepipe/wavepipe/pipeline"
)

// session runs rounds of tasks, and keeps their outcomes as they come.
type session struct {
	*options
	bench *trial.Bench // here, even if the trials are not

	identity string
	kept     *journal.Journal[trial.Outcome]
	path     string // of the journal
	meter    *progress.Meter
	reused   int
}

func (o *options) newSession() *session {
	return &session{options: o, bench: trial.NewBench(&o.tools, o.files.Fetch)}
}

// pipelineOf returns what would run on an item's chip.
func (s *session) pipelineOf(
	ctx context.Context, it item, build trial.Build, changes ...string,
) (string, pipeline.Pipeline, error) {
	build.Triple = cmp.Or(build.Triple, it.kernel.Triple)
	return s.bench.Pipeline(ctx, &build, it.chip, changes)
}

// begin opens the journal for a run of at most so many trials. That lies beside the output unless a flag names it.
func (s *session) begin(output string, trials int) (err error) {
	if s.identity, err = trial.Identity(); err != nil {
		return err
	}
	if s.path = s.journal; s.path == "" && !strings.HasPrefix(output, "/dev/") && !strings.HasPrefix(output, "/proc/") {
		s.path = filepath.Clean(output) + ".journal"
	}
	if s.kept, err = journal.Open[trial.Outcome](s.path); err != nil {
		return err
	}
	if n := len(s.kept.Earlier); n > 0 {
		fmt.Fprintf(os.Stderr, "Resuming from the %d results in %s.\n", n, s.path)
	}
	s.meter = progress.New(os.Stderr, "trials", trials)
	return nil
}

// end keeps the default journal only if the run was cut short.
func (s *session) end(finished bool) error {
	s.bench.Close()
	if s.kept == nil {
		return nil
	}
	s.meter.End()
	switch err := s.kept.Close(); {
	case err != nil || s.path == "":
		return err
	case !finished:
		fmt.Fprintf(os.Stderr, "The results so far are in %s, and the same command goes on from there.\n", s.path)
	case s.journal == "":
		return os.Remove(s.path)
	}
	return nil
}

// cutShort is the error of a round, after which there is something to resume.
type cutShort struct{ error }

func (s *session) endWith(err error) error {
	_, cut := errors.AsType[cutShort](err)
	return cmp.Or(err, s.end(!cut))
}

func (s *session) task(it item, build *trial.Build, changes []string) trial.Task {
	return trial.Task{Kernel: it.kernel, Chip: it.chip, Build: build, Changes: changes, Measure: s.measure}
}

// run returns the outcome of each task.
func (s *session) run(ctx context.Context, tasks []trial.Task) ([]trial.Outcome, error) {
	outcomes, round := make([]trial.Outcome, len(tasks)), trial.Round{Run: s.kept.Run, Files: s.files, Size: len(tasks)}
	var places []int
	var keys []string
	for i, task := range tasks {
		all := []string{s.identity, s.tools.Stamp(task.Build.Command), s.tools.Stamp(task.Measure),
			s.tools.ROCm, string(task.Digest())}
		key := string(trial.DigestOf([]byte(strings.Join(all, "\n")))[:32])
		if outcome, ok := s.kept.Earlier[key]; ok {
			outcomes[i] = outcome
			s.reused++
		} else {
			round.Tasks, places, keys = append(round.Tasks, task), append(places, i), append(keys, key)
		}
	}
	s.meter.Add(len(tasks) - len(places))
	if len(places) == 0 {
		return outcomes, nil
	}
	runner := s.bench.Runner(s.workers)
	if s.remote != nil {
		runner = s.remote.Run
	}
	if err := runner(ctx, round, func(i int, outcome trial.Outcome) error {
		outcomes[places[i]] = outcome
		s.meter.Add(1)
		return s.kept.Add(keys[i], outcome)
	}); err != nil && s.meter.Done() == 0 && len(s.kept.Earlier) == 0 && ctx.Err() == nil {
		return nil, err
	} else if err != nil {
		return nil, cutShort{err}
	}
	return outcomes, nil
}

// endProgress makes way for the results.
func (s *session) endProgress() {
	s.meter.End()
	if s.reused > 0 {
		fmt.Fprintf(os.Stderr, "%d of them came from the journal.\n", s.reused)
	}
}
