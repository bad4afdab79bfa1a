package jobs

import (
	"context"
	"fmt"

	"github.com/wavepipe/wavepipe/cluster/internal/batch"
	"github.com/wavepipe/wavepipe/internal/driver/tune/trial"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
)

const trialsJob batch.Kind[[]trial.Task, []trial.Outcome] = "trials"

// remote is where wavetune's commands send their rounds.
type remote struct {
	*batch.Submitter
	largest int
}

func (r *remote) Flags(f *flags.Set) {
	r.Submitter.Flags(f)
	r.largest = 250
	f.Number("batch", "put at most `N` trials in a batch (default 250)", 1, func(n int) { r.largest = n })
}

func (r *remote) Run(ctx context.Context, round trial.Round, done func(int, trial.Outcome) error) error {
	const fewest = 32 // so that a small round is spread too
	size := min(r.largest, (round.Size+fewest-1)/fewest)
	return r.Each(ctx, (len(round.Tasks)+size-1)/size, func(ctx context.Context, n int) error {
		tasks, files := round.Tasks[n*size:min((n+1)*size, len(round.Tasks))], map[string][]byte{}
		for _, task := range tasks {
			for _, file := range task.Files() {
				files[string(file.Digest)] = round.Files[file.Digest]
			}
		}
		outcomes, err := trialsJob.Do(ctx, r.Submitter, round.Run, tasks, files)
		if err == nil && len(outcomes) != len(tasks) {
			err = fmt.Errorf("a worker gave %d outcomes for %d trials", len(outcomes), len(tasks))
		}
		for i := 0; i < len(outcomes) && err == nil; i++ {
			err = done(n*size+i, outcomes[i])
		}
		return err
	})
}

func serveTrials(w *batch.Worker, bench *trial.Bench) {
	trialsJob.Serve(w, func(ctx context.Context, tasks []trial.Task) (outcomes []trial.Outcome, err error) {
		outcomes = make([]trial.Outcome, len(tasks))
		for i := 0; i < len(tasks) && err == nil; i++ {
			outcomes[i], err = bench.Do(ctx, tasks[i])
		}
		return outcomes, err
	})
}
