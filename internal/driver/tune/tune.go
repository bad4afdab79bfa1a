// Package tune is wavetune: it looks for the pipeline under which a kernel is right and has the lowest cycle estimate.
package tune

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/wavepipe/wavepipe/internal/driver"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
	"github.com/wavepipe/wavepipe/plugins/host"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/targets"
)

const usage = `[flags] KERNEL.ll LAUNCH.json

Compile and simulate a kernel under many pipelines, drop those whose results are wrong,
and rank the rest by estimated cycles.`

type command struct {
	request              *host.Request
	space, output        string
	plugins              []string
	limit, workers, rows int
	blame                bool
}

// Main runs the program and returns its status.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	err := run(ctx, args)
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	return flags.Status("wavetune", err)
}

func (c *command) flags() *flags.Set {
	f, r, levels := flags.New("wavetune", usage), c.request, []string{"0", "1", "2", "3"}
	f.StringVar(&r.Cpu, "mcpu", "", "the `CHIP` (default: the module's)")
	f.StringVar(&r.Triple, "mtriple", "", "the `TRIPLE` (default: the module's)")
	f.StringVar(&r.Features, "mattr", "", "`SWITCHES` such as +wavefrontsize64")
	driver.LibraryFlags(f, r)
	f.Each("link-bitcode", "link what is needed from a library's `FILE`; may be repeated", func(path string) {
		r.Link = append(r.Link, &host.File{Name: path, Path: path})
	})
	f.Choice("O", "the `LEVEL` to start from, as in -O2", levels, func(i int) { r.Level = "O" + levels[i] })
	f.StringVar(&r.Preset, "preset", "", "the `NAME` of the preset to start from")
	f.Each("passes", "the `PIPELINE` to start from, or edits of the default", func(text string) {
		r.Pipelines = append(r.Pipelines, &host.File{Name: "-passes", Data: []byte(text)})
	})
	f.Each("passes-file", "the same, from a `FILE`", func(path string) {
		r.Pipelines = append(r.Pipelines, &host.File{Name: path, Path: path})
	})
	f.Each("load-pass-plugin", "add the passes of an `EXECUTABLE`; may be repeated",
		func(path string) { c.plugins = append(c.plugins, path) })
	f.StringVar(&c.space, "space", "", "the `FILE` of alternatives to try (default: the passes' own options)")
	f.Number("max", "try at most `N` candidates (default 300)", 1, func(n int) { c.limit = n })
	f.Number("top", "print `N` rows (default 10)", 1, func(n int) { c.rows = n })
	f.Number("j", "try `N` candidates at once (default: one for each processor)", 1, func(n int) { c.workers = n })
	f.StringVar(&c.output, "o", "best.pipeline", "the `FILE` for the best pipeline")
	f.BoolVar(&c.blame, "blame", false, "do not tune: find the optional pass that makes the results wrong")
	return f
}

func run(ctx context.Context, args []string) error {
	c := &command{limit: 300, rows: 10, workers: runtime.GOMAXPROCS(0), request: &host.Request{
		FileType: host.CodeObject, Workers: 1, PluginTimeoutMs: time.Minute.Milliseconds(),
	}}
	inputs, err := c.flags().Parse(args, os.Stdout)
	switch {
	case err != nil:
		return err
	case len(inputs) != 2:
		return errors.New("give a kernel and its launch file; -help lists the flags")
	}
	if err := checkWritable(c.output); err != nil && !c.blame {
		return err
	}
	if c.request.Plugins, err = host.Discover(c.plugins); err != nil {
		return err
	}
	c.request.Input = &host.File{Name: inputs[0], Path: inputs[0]}
	for _, file := range append([]*host.File{c.request.Input}, c.request.Pipelines...) {
		if file.Data, err = file.Contents(); err != nil { // once, since it may be a pipe
			return err
		}
		file.Path = ""
	}
	b := &bench{driver: &driver.Driver{Subtargets: targets.All()}, request: c.request, runs: map[[sha256.Size]byte]func() (*sim.Result, error){}}
	if b.launch, err = sim.ReadLaunch(inputs[1]); err != nil {
		return err
	}
	if err := b.expectSomething(ctx, os.Stderr); err != nil {
		return err
	}
	if c.blame {
		return b.blame(ctx, os.Stdout)
	}
	return c.tune(ctx, b, os.Stdout)
}

// checkWritable finds out before a search whether its result can be kept.
func checkWritable(path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := textfile.Write(path, nil); err != nil {
		return err
	}
	return os.Remove(path)
}

func (c *command) tune(ctx context.Context, b *bench, out io.Writer) error {
	start := b.try(ctx, b.requestWith(nil), os.Stderr)
	if !start.compiled {
		return start.err
	}
	if start.err != nil {
		return fmt.Errorf("the starting pipeline's results are wrong: %w; -blame looks for the pass", start.err)
	}
	s := &search{bench: b, space: spaceOf(start.pipeline, c.request.Level), limit: c.limit, workers: c.workers, progress: os.Stderr}
	if c.space != "" {
		data, err := (&host.File{Name: c.space, Path: c.space}).Contents()
		if err != nil {
			return err
		}
		if s.space, err = parseSpace(c.space, data); err != nil {
			return err
		}
		if err := b.checkNames(ctx, s.space); err != nil {
			return fmt.Errorf("in %s: %w", c.space, err)
		}
	}
	if s.run(ctx, start); ctx.Err() != nil {
		return ctx.Err()
	}
	s.print(out, c.rows)
	best := s.trials[s.best()]
	var file bytes.Buffer
	fmt.Fprintf(&file, "version 1\n# Tuned for %q on %s: %d estimated cycles, from %d.\n# %s\n", b.launch.Kernel,
		cmp.Or(c.request.Cpu, "its own chip"), best.cycles(), start.cycles(), strings.Join(strings.Fields(best.label()), " "))
	for _, step := range best.pipeline.Texts() {
		fmt.Fprintln(&file, step)
	}
	if err := textfile.Write(c.output, file.Bytes()); err != nil {
		return err
	}
	fmt.Fprintf(out, "The best is in %s; llc takes it with -passes-file.\n", c.output)
	return nil
}
