// Package launcher is the command line that wavesim and waverun share: it reads a code object and a launch file,
// and checks, prints and saves what a device makes of each launch.
package launcher

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/internal/leaf/worker"
	"github.com/wavepipe/wavepipe/sim"
)

// Usage is what follows the program's name.
const Usage = "[flags] CODE_OBJECT launch.json"

// Command is one run of either program.
type Command struct {
	Call *worker.Call
	Out  io.Writer
	// Stats is "", "text" or "json".
	Stats, StatsOutput string

	// File is the code object, and Program the same as the simulator has loaded it.
	File     []byte
	Program  *sim.Program
	Launches []*sim.Launch

	listKernels bool
	saves       []string
}

// Flags defines those that both programs have. What the statistics are is for the program to say.
func (c *Command) Flags(f *flags.Set, statistics string) {
	f.BoolFunc("stats", "print "+statistics+"; -stats=json prints them as JSON", func(value string) error {
		format, known := map[string]string{"true": "text", "text": "text", "json": "json", "false": ""}[value]
		if c.Stats = format; !known {
			return errors.New("it takes text or json")
		}
		return nil
	})
	f.StringVar(&c.StatsOutput, "stats-output", "",
		"write the last launch's statistics to a `file` of JSON, and print no verdict")
	f.Each("save", "write a buffer after the run, as `WHICH=FILE`: an argument's number, or the name of a buffer or global; may be repeated",
		func(value string) { c.saves = append(c.saves, value) })
	f.BoolVar(&c.listKernels, "kernels", false, "list the kernels of the code object")
}

// Load reads the files. With -kernels it answers, and leaves no launches.
func (c *Command) Load(program string, paths []string) (err error) {
	if len(paths) != 2 && (!c.listKernels || len(paths) != 1) {
		return errors.New("usage: " + program + " " + Usage)
	}
	if c.File, err = c.read(paths[0]); err != nil {
		return err
	}
	if c.Program, err = sim.Load(c.File); err != nil {
		return fmt.Errorf("%s: %w", paths[0], err)
	}
	if c.listKernels {
		_, err := fmt.Fprintln(c.Out, strings.Join(c.Program.Kernels(), "\n"))
		return err
	}
	if c.Launches, err = sim.ReadLaunchesWith(paths[1], c.read); err != nil {
		return err
	}
	return c.addOutputs(c.Launches)
}

func (c *Command) read(name string) ([]byte, error) {
	data, err := c.Call.Read(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	return data, nil
}

// Each visits the launches up to the first that fails.
func (c *Command) Each(visit func(int, *sim.Launch) error) error {
	for i, launch := range c.Launches {
		if err := visit(i, launch); err != nil && len(c.Launches) > 1 {
			return fmt.Errorf("launch %d: %w", i, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Statistics describe one launch. They are encoded as JSON too.
type Statistics interface{ Print(io.Writer) }

// Finish checks a launch's result, prints its statistics and verdict, and saves its outputs, even wrong ones.
func (c *Command) Finish(launch *sim.Launch, result *sim.Result, stats Statistics) error {
	var text, encoded bytes.Buffer
	if c.Stats == "json" || c.StatsOutput != "" {
		encoder := json.NewEncoder(&encoded)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(stats); err != nil {
			return err
		}
	}
	switch c.Stats {
	case "json":
		text.Write(encoded.Bytes())
	case "text":
		stats.Print(&text)
	}
	mismatch := launch.Check(result)
	if c.StatsOutput != "" {
		if err := c.Call.Write(c.StatsOutput, encoded.Bytes()); err != nil {
			return err
		}
	} else if mismatch == nil && c.Stats != "json" {
		fmt.Fprintf(&text, "%s on %s: %s\n", launch.Kernel, c.Program.Chip(), verdict(launch))
	}
	_, err := text.WriteTo(c.Out)
	return cmp.Or(launch.SaveWith(result, c.Call.Write), mismatch, err)
}

func verdict(launch *sim.Launch) string {
	if slices.ContainsFunc(slices.Concat(launch.Args, launch.Globals),
		func(a sim.Arg) bool { return a.Expect != nil }) {
		return "the results are as expected"
	}
	return "ran to its end; the launch file expects no results"
}
