package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"golang.org/x/sync/errgroup"

	"github.com/wavepipe/wavepipe/internal/leaf/flags"
)

// abandoned is how long a batch waits for a worker.
const abandoned = 7 * 24 * time.Hour

// ErrEnough, as the cause of a context's end, takes its batches off the server.
// Otherwise they stay for a run that resumes.
var ErrEnough = errors.New("the run needs no more")

// Kind names a job that takes an In and gives an Out. Both are plain data.
type Kind[In, Out any] string

// Submitter hands out batches.
type Submitter struct {
	Server
	ahead    int
	patience time.Duration
}

// Flags adds those of the server, and those that pace the batches.
func (s *Submitter) Flags(f *flags.Set) {
	s.Server.Flags(f)
	s.ahead, s.patience = 64, 30*time.Second
	f.Number("ahead", "keep `N` batches on the server: at least as many as all workers do at once (default 64)",
		1, func(n int) { s.ahead = n })
	f.Number("patience", "give a batch to another worker after `N` seconds of silence (default 30)", 2,
		func(n int) { s.patience = time.Duration(n) * time.Second })
}

// Each calls do for each batch's number, for a limited number at once, until one fails.
func (s *Submitter) Each(parent context.Context, batches int, do func(ctx context.Context, batch int) error) error {
	if err := s.open(parent); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(parent)
	group.SetLimit(s.ahead)
	for i := 0; i < batches && ctx.Err() == nil; i++ {
		group.Go(func() error { return do(ctx, i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return parent.Err()
}

func (s *Submitter) open(ctx context.Context) error {
	if s.client != nil {
		return nil
	}
	if err := s.connect(ctx, slog.LevelError+1); err != nil {
		return err
	}
	queue, err := s.client.DescribeTaskQueue(ctx, s.queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	if err == nil && len(queue.Pollers) == 0 {
		fmt.Fprintf(os.Stderr, "Waiting for a worker on the queue %q; 'wavecluster worker' starts one.\n", s.queue)
	}
	return err
}

// Do has a worker do one batch, inside [Submitter.Each]. The files, by their digests, are there for it to fetch.
// If the run has submitted the same batch before, that one's result is taken.
func (kind Kind[In, Out]) Do(
	ctx context.Context, s *Submitter, run string, in In, files map[string][]byte,
) (out Out, err error) {
	text, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	id := fmt.Sprintf("wavepipe-%s-%s-%.32s", kind, run,
		digestOf(fmt.Appendln(nil, s.Identity, s.queue, digestOf(text))))
	const mostLosses = 5
	for losses := 0; ; losses++ {
		var result parcel
		if result, err = s.do(ctx, string(kind), id, text, files); err == nil {
			if out, err = unwrap[Out](ctx, &s.Server, result); err != nil {
				id += "+" // that workflow is complete, and would only give the same parcel
			}
		}
		failure, failed := errors.AsType[*temporal.ApplicationError](err)
		switch lost := isNotFound(err) || failed && failure.Type() == missingFile; {
		case lost && losses < mostLosses: // the server has dropped its history, or begun anew
			s.forgetSent()
		case failed:
			return out, errors.New(failure.Message())
		case temporal.IsTimeoutError(err):
			return out, fmt.Errorf("no worker has lived to finish the batch %s", id)
		default:
			return out, err
		}
	}
}

func (s *Submitter) do(
	ctx context.Context, kind, id string, text []byte, files map[string][]byte,
) (result parcel, err error) {
	for digest, data := range files {
		if err := s.send(ctx, digest, data); err != nil {
			return result, err
		}
	}
	input, err := s.wrap(ctx, text)
	if err != nil {
		return result, err
	}
	options := client.StartWorkflowOptions{
		ID: id, TaskQueue: s.queue, WorkflowExecutionTimeout: abandoned,
		WorkflowTaskTimeout:   min(s.patience, 10*time.Second),
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY,
	}
	err = s.patiently(ctx, func() error {
		run, err := s.client.ExecuteWorkflow(ctx, options, batchWorkflow, order{kind, s.Identity, s.patience, input})
		if err != nil {
			return err
		}
		return run.Get(ctx, &result)
	})
	if errors.Is(context.Cause(ctx), ErrEnough) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_ = s.client.TerminateWorkflow(ctx, id, "", ErrEnough.Error()) // at worst it is done for nothing
	}
	return result, err
}
