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
	"github.com/wavepipe/wavepipe/internal/leaf/atomicfile"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/plugins/host"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/targets"
)

const usage = `Usage: wavetune [flags] KERNEL.ll LAUNCH.json

Compile and simulate a kernel under many pipelines, drop those whose results are wrong,
and rank the rest by estimated cycles.

`

type command struct {
	request              *host.Request
	space, output        string
	plugins              []string
	limit, workers, rows int
	blame, help          bool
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

func (c *command) flags() []flags.Flag {
	r := c.request
	levels := []string{"0", "1", "2", "3"}
	return []flags.Flag{
		flags.Text("mcpu", "CHIP", "the chip (default: the module's)", &r.Cpu),
		flags.Text("mtriple", "TRIPLE", "the triple (default: the module's)", &r.Triple),
		flags.Text("mattr", "+A,-B", "switches such as +wavefrontsize64", &r.Features),
		flags.Switch("link-builtins", "link the built-in OpenCL library", &r.LinkBuiltins),
		flags.Each("link-bitcode", "FILE", "link what is needed from a library; may be repeated", func(path string) {
			r.Link = append(r.Link, &host.File{Name: path, Path: path})
		}),
		flags.Choice("O", "the level to start from, as in -O2", levels, func(i int) { r.Level = "O" + levels[i] }),
		flags.Text("preset", "NAME", "the preset to start from", &r.Preset),
		flags.Each("passes", "PIPELINE", "the pipeline to start from, or edits of the default", func(text string) {
			r.Pipelines = append(r.Pipelines, &host.File{Name: "-passes", Data: []byte(text)})
		}),
		flags.Each("passes-file", "FILE", "the same, from a file", func(path string) {
			r.Pipelines = append(r.Pipelines, &host.File{Name: path, Path: path})
		}),
		flags.Each("load-pass-plugin", "EXECUTABLE", "add a plugin's passes; may be repeated", func(path string) { c.plugins = append(c.plugins, path) }),
		flags.Text("space", "FILE", "the alternatives to try (default: the passes' own options)", &c.space),
		flags.Number("max", "try at most N candidates (default 300)", 1, func(n int) { c.limit = n }),
		flags.Number("top", "print N rows (default 10)", 1, func(n int) { c.rows = n }),
		flags.Number("j", "try N candidates at once (default: one for each processor)", 1, func(n int) { c.workers = n }),
		flags.Text("o", "FILE", "where the best pipeline goes (default best.pipeline)", &c.output),
		flags.Switch("blame", "do not tune: find the optional pass that makes the results wrong", &c.blame),
		flags.Switch("help", "print this list", &c.help),
		flags.Switch("h", "", &c.help),
	}
}

func run(ctx context.Context, args []string) error {
	c := &command{output: "best.pipeline", limit: 300, rows: 10, workers: runtime.GOMAXPROCS(0), request: &host.Request{
		FileType: host.CodeObject, Workers: 1, PluginTimeoutMs: time.Minute.Milliseconds(),
	}}
	inputs, err := flags.Parse(c.flags(), args)
	switch {
	case err != nil:
		return err
	case c.help:
		fmt.Print(usage)
		flags.Help(os.Stdout, c.flags())
		return nil
	case len(inputs) != 2:
		return errors.New("give a kernel and its launch file; -help lists the flags")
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
	}
	if info, err := os.Stderr.Stat(); err == nil {
		s.terminal = info.Mode()&os.ModeCharDevice != 0
	}
	if s.run(ctx, start); ctx.Err() != nil {
		return ctx.Err()
	}
	s.print(out, c.rows)
	best := s.trials[s.best()]
	var file bytes.Buffer
	fmt.Fprintf(&file, "version 1\n# Tuned for %q on %s: %d estimated cycles, from %d.\n# %s\n", b.launch.Kernel,
		cmp.Or(c.request.Cpu, "its own chip"), best.cycles(), start.cycles(), strings.Join(strings.Fields(best.label()), " "))
	for _, step := range best.pipeline {
		fmt.Fprintln(&file, step)
	}
	if err := atomicfile.Write(c.output, file.Bytes()); err != nil {
		return err
	}
	fmt.Fprintf(out, "The best is in %s; llc takes it with -passes-file.\n", c.output)
	return nil
}
