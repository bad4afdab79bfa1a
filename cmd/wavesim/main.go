// Wavesim runs the kernels of an AMDGPU code object as a launch file says, and compares the results.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/wavepipe/wavepipe/internal/driver/launcher"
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
	c := command{Command: launcher.Command{Call: call, Out: out}, log: call.Log}
	if err := c.parse(call.Args); err != nil || c.Launches == nil {
		return err
	}
	c.session = c.Program.NewSession()
	err := c.Each(func(_ int, launch *sim.Launch) error { return c.launch(ctx, launch) })
	return cmp.Or(err, c.saveProfiles()) // wrong results have a profile too
}

func (c *command) launch(ctx context.Context, launch *sim.Launch) error {
	options := c.options
	if options.Output = c.Out; c.Stats == "json" {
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
		c.profiled = append(c.profiled, profile.Launch{Kernel: launch.Kernel, Chip: c.Program.Chip(), Stats: stats})
	}
	return c.Finish(launch, result, statistics{1, &result.Stats})
}
