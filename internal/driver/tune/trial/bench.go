package trial

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/wavepipe/wavepipe/internal/driver"
	"github.com/wavepipe/wavepipe/plugins/host"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/targets"
)

// Fetch returns the bytes of a file.
type Fetch func(context.Context, Digest) ([]byte, error)

// Fetch is for a bench on the machine that has the files.
func (f Files) Fetch(_ context.Context, digest Digest) ([]byte, error) {
	data, ok := f[digest]
	if !ok {
		return nil, fmt.Errorf("there is no file %s", digest)
	}
	return data, nil
}

// Bench does tasks. It is safe for concurrent use.
type Bench struct {
	tools  *Tools
	fetch  Fetch
	driver driver.Driver

	subjects  memo[*subject]
	runs      memo[Outcome] // many pipelines give the same code
	measuring sync.Mutex    // there is one GPU, and a kernel's time counts only if it has that to itself
}

// NewBench returns a bench, which must be closed.
func NewBench(tools *Tools, fetch Fetch) *Bench {
	return &Bench{
		tools: tools, fetch: fetch, driver: driver.Driver{Subtargets: targets.All(), Plugins: new(host.Pool)},
		subjects: memo[*subject]{limit: 32}, runs: memo[Outcome]{limit: 1 << 17},
	}
}

// Close ends the plugins.
func (b *Bench) Close() { b.driver.Plugins.Close() }

// Runner does so many tasks at once.
func (b *Bench) Runner(workers int) Runner {
	return func(parent context.Context, round Round, done func(int, Outcome) error) error {
		group, ctx := errgroup.WithContext(parent)
		group.SetLimit(workers)
		for i := 0; i < len(round.Tasks) && ctx.Err() == nil; i++ {
			group.Go(func() error {
				outcome, err := b.Do(ctx, round.Tasks[i])
				if err != nil {
					return err
				}
				return done(i, outcome)
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		return parent.Err()
	}
}

// subject is what the tasks of one kernel, chip and build share.
type subject struct {
	Task
	key      Digest
	request  *host.Request // before any changes
	launches []*sim.Launch

	reference memo[string] // why there are no results to expect
}

// Do returns an error only if the task has no outcome here and now: code that fails has one.
func (b *Bench) Do(ctx context.Context, task Task) (Outcome, error) {
	s, err := b.subjectOf(ctx, task)
	if err != nil {
		return Outcome{}, err
	}
	return b.try(ctx, s, withChanges(s.request, task.Changes), io.Discard)
}

func (b *Bench) subjectOf(ctx context.Context, task Task) (*subject, error) {
	if err := b.tools.check(task); err != nil {
		return nil, err
	}
	task.Changes = nil
	key := task.Digest()
	return b.subjects.get(ctx, key, func() (_ *subject, err error) {
		s := &subject{Task: task, key: key, request: b.request(task.Build, task.Chip),
			reference: memo[string]{limit: 1}}
		for _, file := range append([]File{task.Kernel.Source}, task.Build.Link...) {
			data, err := b.fetch(ctx, file.Digest)
			if err != nil {
				return nil, err
			}
			s.request.Link = append(s.request.Link, &host.File{Name: host.ValidText(file.Name), Data: data})
		}
		s.request.Input, s.request.Link = s.request.Link[0], s.request.Link[1:]
		if s.launches, err = b.launchesOf(ctx, task.Kernel); len(s.launches) == 0 {
			s.request.FileType = host.Object // what is not run need not define all it uses
		}
		return s, err
	})
}

func (b *Bench) try(ctx context.Context, s *subject, request *host.Request, log io.Writer) (Outcome, error) {
	var code []byte
	var seconds float64
	var err error
	switch {
	case s.Build.Command != "":
		code, seconds, err = b.compileOutside(ctx, s)
	case s.Detailed:
		code, seconds, err = compileInChild(ctx, request)
	default:
		code, err = compile(ctx, &b.driver, request, log)
	}
	if err != nil {
		return failure(Refused, err), ctx.Err()
	}
	digest := DigestOf(code)
	outcome, err := b.runs.get(ctx, s.key+digest, func() (Outcome, error) { return b.judge(ctx, s, code) })
	outcome.Code = string(digest[:16])
	if s.Detailed && outcome.Verdict != Refused {
		outcome.Details = describe(code)
		outcome.Details.CompileSeconds = seconds
	}
	return outcome, err
}

func failure(verdict Verdict, err error) Outcome {
	reason, _, _ := strings.Cut(strings.TrimSpace(err.Error()), "\n")
	return Outcome{Verdict: verdict, Reason: host.ValidText(fmt.Sprintf("%.500s", reason))}
}
