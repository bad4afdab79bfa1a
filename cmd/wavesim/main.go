// Wavesim runs a kernel of an AMDGPU code object as a launch file says, and compares the results.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
	"github.com/wavepipe/wavepipe/sim"
)

const usage = "[flags] CODE_OBJECT launch.json"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	os.Exit(flags.Status("wavesim", err))
}

type command struct {
	options sim.Options
	stats   statsFormat
	trace   bool
	paths   []string
}

func (c *command) parse(args []string, out io.Writer) (err error) {
	f := flags.New("wavesim", usage)
	f.Var(&c.stats, "stats", "print statistics and estimated cycles; -stats=json prints them as JSON")
	f.BoolVar(&c.trace, "trace", false, "print every executed instruction")
	f.BoolVar(&c.options.Strict, "strict", false, "hold LLVM's code, too, to the rules that were found after LLVM 22")
	f.Uint64Var(&c.options.MaxInstructions, "max-instructions", 0, "instructions after which a work-group counts as endless (default 50000000)")
	f.IntVar(&c.options.WaveSize, "wave-size", 0, "32 or 64, for code without a kernel descriptor (default: the chip's)")
	f.Number("stack-size", "`N` bytes of scratch for each lane's stack, where its depth is unknown (default 16384)", 0,
		func(n int) { c.options.StackSize = uint32(n) })
	seed := f.Uint("seed", 0, "picks the garbage in unwritten registers and memory")
	if c.paths, err = f.Parse(args, out); err != nil {
		return err
	}
	c.options.Seed, c.options.Timing = uint32(*seed), c.stats != ""
	if len(c.paths) != 2 {
		return errors.New("usage: wavesim " + usage)
	}
	return nil
}

func run(ctx context.Context, args []string, out io.Writer) error {
	var c command
	if err := c.parse(args, out); err != nil {
		return err
	}
	file, err := textfile.Read(c.paths[0])
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", c.paths[0], err)
	}
	program, err := sim.Load(file)
	if err != nil {
		return fmt.Errorf("%s: %w", c.paths[0], err)
	}
	launch, err := sim.ReadLaunch(c.paths[1])
	if err != nil {
		return err
	}
	if c.trace {
		c.options.Trace = out
	}
	result, err := program.Run(ctx, launch, c.options)
	if err != nil {
		return err
	}
	for _, warning := range result.Stats.Warnings {
		fmt.Fprintln(os.Stderr, "wavesim: warning:", warning)
	}
	mismatch := launch.Check(result)
	buffered := bufio.NewWriter(out)
	c.stats.print(buffered, &result.Stats)
	if mismatch == nil && c.stats != "json" {
		fmt.Fprintf(buffered, "%s on %s: %s\n", launch.Kernel, program.Chip(), verdict(launch))
	}
	if err := buffered.Flush(); mismatch == nil {
		return err
	}
	return mismatch
}

func verdict(launch *sim.Launch) string {
	for _, a := range launch.Args {
		if a.Expect != nil {
			return "the results are as expected"
		}
	}
	return "ran to its end; the launch file expects no results"
}
