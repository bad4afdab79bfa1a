// Package jobs is wavecluster: the commands of wavetune and wavefuzz, with their work done in batches elsewhere, and
// the worker.
package jobs

import (
	"context"
	"errors"
	"os"

	"github.com/wavepipe/wavepipe/cluster/internal/batch"
	"github.com/wavepipe/wavepipe/internal/driver/tune"
	"github.com/wavepipe/wavepipe/internal/driver/tune/trial"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
)

const usage = `worker|tune|compare|fuzz [flags] ...

Spread experiments over many machines, through a Temporal server. Each command has a -help.

  worker   does what the others submit
  tune     is wavetune
  compare  is wavetune compare
  fuzz     is wavefuzz`

// Main runs the program and returns its status.
func Main(args []string) int {
	trial.ServeIfAsked(args)
	return tune.Interruptible("wavecluster", func(ctx context.Context) error { return run(ctx, args) })
}

func run(ctx context.Context, args []string) error {
	identity, err := trial.Identity()
	if err != nil {
		return err
	}
	submitter := &batch.Submitter{Server: batch.Server{Identity: identity}}
	defer submitter.Close()
	if len(args) > 0 {
		switch program := "wavecluster " + args[0]; args[0] {
		case "worker":
			return work(ctx, program, args[1:], identity)
		case "tune":
			return tune.Tune(ctx, program, args[1:], &remote{Submitter: submitter})
		case "fuzz":
			return (&campaign{Submitter: submitter}).main(ctx, program, args[1:])
		case "compare":
			return tune.Compare(ctx, program, args[1:], &remote{Submitter: submitter})
		}
	}
	if _, err := flags.New("wavecluster", usage).Parse(args[:min(len(args), 1)], os.Stdout); err != nil {
		return err
	}
	return errors.New("begin with worker, tune, compare or fuzz; -help says what they do")
}
