package tune

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/wavepipe/wavepipe/internal/driver"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/host"
	"github.com/wavepipe/wavepipe/sim"
)

// bench compiles one kernel in many ways, and runs what comes out.
type bench struct {
	driver  *driver.Driver
	request *host.Request // with the starting pipeline
	launch  *sim.Launch

	mutex sync.Mutex
	runs  map[[sha256.Size]byte]func() (*sim.Result, error) // many pipelines give the same code
}

// trial is one pipeline's outcome.
type trial struct {
	changes  []string
	pipeline pipeline.Pipeline
	code     [sha256.Size]byte
	stats    sim.Stats
	compiled bool
	err      error // why it does not compile, or how it is wrong
}

func (t *trial) cycles() uint64 { return t.stats.Timing.EstimatedCycles }

// requestWith applies changes to the starting pipeline. A change that is not an edit goes under all the edits.
func (b *bench) requestWith(changes []string) *host.Request {
	request := proto.CloneOf(b.request)
	var edits []*host.File
	for _, text := range changes {
		if file := (&host.File{Name: "<space>", Data: []byte(text)}); pipeline.IsEdit(text) {
			edits = append(edits, file)
		} else {
			request.Pipelines = slices.DeleteFunc(request.Pipelines, func(f *host.File) bool { return !pipeline.IsEdit(string(f.Data)) })
			request.Pipelines = slices.Insert(request.Pipelines, 0, file)
		}
	}
	request.Pipelines = append(request.Pipelines, edits...)
	return request
}

// checkNames refuses a pass that does not exist. Other faults of an alternative may be cured by one on another axis.
func (b *bench) checkNames(ctx context.Context, s space) error {
	for _, axis := range s {
		for _, text := range axis[1:] {
			request := b.requestWith([]string{text})
			request.Query = host.PrintPipeline
			if _, err := b.driver.Compile(ctx, request, nil, io.Discard); err != nil && strings.Contains(err.Error(), "unknown pass") {
				return err
			}
		}
	}
	return nil
}

func (b *bench) try(ctx context.Context, request *host.Request, log io.Writer) *trial {
	compiled, err := b.driver.Compile(ctx, request, nil, log)
	t := &trial{pipeline: compiled.Pipeline, code: sha256.Sum256(compiled.Output), compiled: err == nil, err: err}
	if err != nil {
		return t
	}
	b.mutex.Lock()
	run := b.runs[t.code]
	if run == nil {
		run = sync.OnceValues(func() (*sim.Result, error) {
			result, err := b.simulate(ctx, compiled.Output)
			if err != nil {
				return nil, err
			}
			return &sim.Result{Stats: result.Stats}, b.launch.Check(result)
		})
		b.runs[t.code] = run
	}
	b.mutex.Unlock()
	result, err := run()
	if t.err = err; err == nil {
		t.stats = result.Stats
	}
	return t
}

func (b *bench) simulate(ctx context.Context, code []byte) (*sim.Result, error) {
	program, err := sim.Load(code)
	if err != nil {
		return nil, err
	}
	return program.Run(ctx, b.launch, sim.Options{Timing: true})
}

// expectSomething makes the results at -O0 the expected ones, if the launch file has none.
func (b *bench) expectSomething(ctx context.Context, log io.Writer) error {
	if slices.ContainsFunc(b.launch.Args, func(arg sim.Arg) bool { return arg.Expect != nil }) {
		return nil
	}
	fmt.Fprintln(log, "The launch file expects nothing, so results are compared with those at -O0.")
	request := b.requestWith(nil)
	request.Level, request.Preset, request.Pipelines, request.Plugins = "O0", "", nil, nil
	compiled, err := b.driver.Compile(ctx, request, nil, log)
	if err != nil {
		return err
	}
	result, err := b.simulate(ctx, compiled.Output)
	if err != nil {
		return fmt.Errorf("at -O0: %w", err)
	}
	for i, buffer := range result.Buffers {
		b.launch.Args[i].Expect = buffer
	}
	return nil
}

// blame bisects the runs of optional passes for the first after which the results are wrong.
func (b *bench) blame(ctx context.Context, out io.Writer) error {
	var log strings.Builder
	tryFirst := func(n int) *trial {
		request := b.requestWith(nil)
		request.Instruments = &host.Instruments{BisectLimit: new(int64(n))}
		if n < 0 {
			return b.try(ctx, request, &log)
		}
		return b.try(ctx, request, io.Discard)
	}
	whole := tryFirst(-1)
	if whole.err == nil {
		fmt.Fprintln(out, "The results are right: there is nothing to blame.")
		return nil
	}
	var runs []string
	for line := range strings.Lines(log.String()) {
		if _, run, _ := strings.Cut(line, ") "); strings.HasPrefix(line, "BISECT: ") {
			runs = append(runs, strings.TrimSpace(run))
		}
	}
	if bare := tryFirst(0); bare.err != nil || len(runs) == 0 {
		if !whole.compiled {
			return whole.err
		}
		return fmt.Errorf("no optional pass is to blame: the results are wrong without any of them (%w)", whole.err)
	}
	right, wrong, symptom := 0, len(runs), whole.err
	for wrong-right > 1 {
		if middle := (right + wrong) / 2; tryFirst(middle).err == nil {
			right = middle
		} else {
			wrong = middle
		}
	}
	if err := tryFirst(wrong).err; err != nil {
		symptom = err
	}
	fmt.Fprintf(out, "To blame: %s\n  %v\n  llc is right with -opt-bisect-limit=%d and wrong with -opt-bisect-limit=%d\n", runs[wrong-1], symptom, right, wrong)
	return ctx.Err()
}
