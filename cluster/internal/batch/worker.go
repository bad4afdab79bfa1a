package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

const batchWorkflow = "wavepipe-batch"

// order is a batch as its workflow and its activity get it.
type order struct {
	Kind, Identity string
	Patience       time.Duration
	Input          parcel
}

func doBatch(ctx workflow.Context, o order) (result parcel, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: abandoned, HeartbeatTimeout: o.Patience,
		// A batch that kills its worker must not go on to kill them all.
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 8, MaximumInterval: 10 * time.Second},
	})
	err = workflow.ExecuteActivity(ctx, o.Kind, o).Get(ctx, &result)
	return result, err
}

// Worker does batches of the kinds that it has been taught.
type Worker struct {
	Server
	activities map[string]func(context.Context, order) (parcel, error)
}

// Serve teaches a worker a job. An error of do ends the submitter's run, unless the worker was being stopped.
func (kind Kind[In, Out]) Serve(w *Worker, do func(context.Context, In) (Out, error)) {
	if w.activities == nil {
		w.activities = map[string]func(context.Context, order) (parcel, error){}
	}
	work := func(ctx context.Context, o order) (parcel, error) {
		if o.Identity != w.Identity {
			return parcel{}, fmt.Errorf("its build is %s, and the submitter's %s; they must be the same",
				w.Identity, o.Identity)
		}
		in, err := unwrap[In](ctx, &w.Server, o.Input)
		if err != nil {
			return parcel{}, err
		}
		out, err := do(ctx, in)
		if err != nil {
			return parcel{}, err
		}
		text, err := json.Marshal(out)
		if err != nil {
			return parcel{}, err
		}
		return w.wrap(ctx, text)
	}
	w.activities[string(kind)] = func(ctx context.Context, o order) (parcel, error) {
		defer beat(ctx, o.Patience/4)()
		result, err := work(ctx, o)
		if err == nil || ctx.Err() != nil {
			return result, err
		}
		if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
			return result, failure
		}
		name, _ := os.Hostname()
		message := fmt.Sprintf("on the worker %d@%s: %v", os.Getpid(), name, err)
		return result, temporal.NewNonRetryableApplicationError(message, "Refused", nil)
	}
}

// beat tells the server that the worker lives, until it is stopped.
func beat(parent context.Context, period time.Duration) (stop func()) {
	ctx, stop := context.WithCancel(parent)
	go func() {
		for ticks := time.Tick(period); ctx.Err() == nil; {
			select {
			case <-ticks:
				activity.RecordHeartbeat(parent)
			case <-ctx.Done():
			}
		}
	}()
	return stop
}

// Run does so many batches at once, until the context ends.
func (w *Worker) Run(ctx context.Context, slots int) error {
	if err := w.connect(ctx, slog.LevelError); err != nil {
		return err
	}
	fatal := make(chan error, 1)
	running := worker.New(w.client, w.queue, worker.Options{
		MaxConcurrentActivityExecutionSize: slots,
		MaxHeartbeatThrottleInterval:       time.Second / 2,
		DeadlockDetectionTimeout:           time.Minute, // every processor is busy by design
		OnFatalError:                       func(err error) { fatal <- err },
	})
	running.RegisterWorkflowWithOptions(doBatch, workflow.RegisterOptions{Name: batchWorkflow})
	running.RegisterWorkflowWithOptions(keepPiece, workflow.RegisterOptions{Name: pieceWorkflow})
	for name, do := range w.activities {
		running.RegisterActivityWithOptions(do, activity.RegisterOptions{Name: name})
	}
	if err := running.Start(); err != nil {
		return err
	}
	defer running.Stop()
	fmt.Fprintf(os.Stderr, "Working on the queue %q at %s, %d batches at once.\n", w.queue, w.address, slots)
	select {
	case <-ctx.Done():
		return nil
	case err := <-fatal:
		return err
	}
}
