// Waverun runs the kernels of an AMDGPU code object on a GPU as a launch file says, compares the results and
// measures the time. docs/gpu.md describes it.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/cmd/waverun/internal/hip"
	"github.com/wavepipe/wavepipe/internal/driver/launcher"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/internal/leaf/worker"
	"github.com/wavepipe/wavepipe/sim"
)

func main() { os.Exit(flags.Status("waverun", run(os.Args[1:]))) }

type command struct {
	launcher.Command
	library      string
	device, runs int
}

func run(args []string) error {
	c := &command{Command: launcher.Command{Call: worker.Direct(args), Out: os.Stdout}, runs: 20}
	f := flags.New("waverun", launcher.Usage+"\n       waverun -survey=REPORT.json [flags] [KERNEL...]")
	c.Flags(f, "the device and each launch's times")
	f.StringVar(&c.library, "hip", os.Getenv("WAVEPIPE_HIP"), "the `file` of the HIP runtime, libamdhip64.so")
	f.Number("device", "the `number` of the GPU (default 0)", 0, func(n int) { c.device = n })
	f.Number("runs", "time so `many` runs after the first (default 20)", 1, func(n int) { c.runs = n })
	simulatorFlags(f)
	var s survey
	s.flags(f)
	paths, err := f.Parse(args, os.Stdout)
	if err != nil {
		return err
	}
	if s.path != "" {
		return s.run(c, paths)
	}
	if err := c.Load("waverun", paths); err != nil || c.Launches == nil {
		return err
	}
	return c.launch()
}

// simulatorFlags accepts those of wavesim's that only say how to simulate, and refuses those that ask for more.
func simulatorFlags(f *flags.Set) {
	for name := range strings.FieldsSeq("races strict timing progress") {
		f.Action(name, "", func() {})
	}
	for name := range strings.FieldsSeq("threads seed max-instructions wave-size") {
		f.Each(name, "", func(string) {})
	}
	for name := range strings.FieldsSeq(
		"profile compute-units stack-size trace trace-group trace-wave trace-match trace-addresses") {
		f.BoolFunc(name, "", func(string) error { return errors.New("only wavesim can do that") })
	}
}

// statistics are those of one launch.
type statistics struct {
	Version      int         `json:"version"`
	Device       *hip.Device `json:"device"`
	Runs         int         `json:"runs"`
	Microseconds float64     `json:"microseconds"` // the median
	Least        float64     `json:"least_microseconds"`
	Most         float64     `json:"most_microseconds"`
}

func (s statistics) Print(out io.Writer) {
	fmt.Fprintf(out, "%-17s%s (%s), %s\n", "device", s.Device.Name, s.Device.Target, s.Device.Runtime)
	fmt.Fprintf(out, "%-17s%.3f, from %.3f to %.3f in %d runs\n", "microseconds", s.Microseconds, s.Least, s.Most,
		s.Runs)
}

func (c *command) launch() error {
	device, err := hip.Open(c.library, c.device)
	if err != nil {
		return err
	}
	s, err := newSession(device, c.File)
	if err != nil {
		return fmt.Errorf("the code for %s: %w", c.Program.Chip(), err)
	}
	defer runtime.KeepAlive(s) // the runtime may read the image late
	measured, err := s.measure(c.Launches, c.runs)
	if err != nil {
		return err
	}
	total := 0.0
	err = c.Each(func(i int, launch *sim.Launch) error {
		m := measured[i]
		total += m.median()
		return c.Finish(launch, m.result,
			statistics{1, device, c.runs, m.median(), slices.Min(m.times), slices.Max(m.times)})
	})
	if err == nil && c.Stats != "json" && c.StatsOutput == "" {
		_, err = fmt.Printf("time: %.3f us (median of %d runs)\n", total, c.runs)
	}
	return err
}
