// Wavesim runs the kernels of an AMDGPU code object as a launch file says, and compares the results.
package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/internal/leaf/worker"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/sim/profile"
)

func main() {
	if worker.Asked(os.Args[1:]) {
		os.Exit(worker.Main("wavesim", os.Args[1:], func(ctx context.Context, call *worker.Call) error {
			return run(ctx, call, call.Out())
		}))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, worker.Direct(os.Args[1:]), os.Stdout)
	stop()
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	os.Exit(flags.Status("wavesim", err))
}

func run(ctx context.Context, call *worker.Call, out io.Writer) error {
	c := command{call: call, out: out, log: call.Log}
	if err := c.parse(call.Args); err != nil {
		return err
	}
	file, err := c.read(c.paths[0])
	if err != nil {
		return err
	}
	if c.program, err = sim.Load(file); err != nil {
		return fmt.Errorf("%s: %w", c.paths[0], err)
	}
	if c.listKernels {
		_, err := fmt.Fprintln(out, strings.Join(c.program.Kernels(), "\n"))
		return err
	}
	launches, err := sim.ReadLaunchesWith(c.paths[1], c.read)
	if err != nil {
		return err
	}
	if err := c.addOutputs(launches); err != nil {
		return err
	}
	c.session = c.program.NewSession()
	for i, launch := range launches {
		if err = c.launch(ctx, launch); err != nil && len(launches) > 1 {
			err = fmt.Errorf("launch %d: %w", i, err)
		}
		if err != nil {
			break
		}
	}
	return cmp.Or(err, c.saveProfiles()) // wrong results have a profile too
}

func (c *command) read(name string) ([]byte, error) {
	data, err := c.call.Read(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	return data, nil
}

func (c *command) launch(ctx context.Context, launch *sim.Launch) error {
	options := c.options
	if options.Output = c.out; c.stats == "json" {
		options.Output = c.log
	}
	var endProgress func()
	options.Progress, endProgress = c.progressBar(launch.Kernel)
	result, err := c.session.Run(ctx, launch, options)
	if endProgress(); err != nil {
		return err
	}
	for _, warning := range result.Stats.Warnings {
		fmt.Fprintln(c.log, "wavesim: warning:", warning)
	}
	if t := result.Stats.Timing; t != nil && t.Profile != nil {
		timing, stats := *t, result.Stats
		stats.Timing, t.Profile = &timing, nil
		c.profiled = append(c.profiled, profile.Launch{Kernel: launch.Kernel, Chip: c.program.Chip(), Stats: stats})
	}
	mismatch := launch.Check(result)
	buffered := bufio.NewWriter(c.out)
	c.stats.print(buffered, &result.Stats)
	if c.statsOutput != "" {
		var file bytes.Buffer
		writer := bufio.NewWriter(&file)
		statsFormat("json").print(writer, &result.Stats)
		if err := cmp.Or(writer.Flush(), c.call.Write(c.statsOutput, file.Bytes())); err != nil {
			return err
		}
	} else if mismatch == nil && c.stats != "json" {
		fmt.Fprintf(buffered, "%s on %s: %s\n", launch.Kernel, c.program.Chip(), verdict(launch))
	}
	return cmp.Or(launch.SaveWith(result, c.call.Write), mismatch, buffered.Flush())
}

func verdict(launch *sim.Launch) string {
	if slices.ContainsFunc(slices.Concat(launch.Args, launch.Globals), func(a sim.Arg) bool { return a.Expect != nil }) {
		return "the results are as expected"
	}
	return "ran to its end; the launch file expects no results"
}
