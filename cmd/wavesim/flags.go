package main

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/driver/launcher"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/sim/profile"
)

type command struct {
	launcher.Command
	log      io.Writer
	options  sim.Options
	profiles []string
	progress bool

	session  *sim.Session
	profiled []profile.Launch
}

func (c *command) parse(args []string) error {
	f, o := flags.New("wavesim", launcher.Usage), &c.options
	c.Flags(f, "statistics and estimated cycles")
	f.Func("profile", "write a profile to a `file` that ends in .html, .json, or .pprof for go tool pprof; may be repeated", c.addProfile)
	f.IntVar(&o.ComputeUnits, "compute-units", 0, "give the chip so many, with its shared caches and bandwidth in proportion")
	timing := f.Bool("timing", true, "estimate cycles for the statistics")
	races := f.Bool("races", true, "look for races and stale caches")
	f.BoolVar(&o.Strict, "strict", false, "hold LLVM's code, too, to the rules that were found after LLVM 22")
	trace := f.Bool("trace", false, "print every executed instruction")
	f.Func("trace-group", "trace only the work-group `X,Y,Z`", c.traceGroup)
	f.Func("trace-wave", "trace only the wave with this `number` in its group", c.traceWave)
	f.Func("trace-match", "trace only the instructions that match a regular `expression`", c.traceMatch)
	f.Func("trace-addresses", "trace only the instructions at `FROM-TO`, in hexadecimal", c.traceAddresses)
	f.BoolVar(&c.progress, "progress", true, "show a progress bar during long runs, if standard error is a terminal")
	f.IntVar(&o.Threads, "threads", 0, "use at most so many threads (default: one for each core)")
	f.Uint64Var(&o.MaxInstructions, "max-instructions", 0, "instructions after which a work-group counts as endless (default 50000000)")
	f.IntVar(&o.WaveSize, "wave-size", 0, "32 or 64, for code without a kernel descriptor (default: the chip's)")
	f.Number("stack-size", "`N` bytes of scratch for each lane's stack, where its depth is unknown (default 16384)", 0,
		func(n int) { o.StackSize = uint32(n) })
	seed := f.Uint("seed", 0, "picks the garbage in unwritten registers and memory")
	paths, err := f.Parse(args, c.Out)
	if err != nil {
		return err
	}
	o.Seed, o.IgnoreRaces = uint32(*seed), !*races
	if o.Timing, o.Profile = *timing && (c.Stats != "" || c.StatsOutput != ""), len(c.profiles) > 0; *trace || o.TraceOnly != nil {
		o.Trace = c.Out
	}
	return c.Load("wavesim", paths)
}

// traceOnly narrows the trace further.
func (c *command) traceOnly(wanted func(sim.Step) bool) {
	earlier := c.options.TraceOnly
	c.options.TraceOnly = func(s sim.Step) bool { return (earlier == nil || earlier(s)) && wanted(s) }
}

func (c *command) traceGroup(value string) error {
	var group [3]uint32
	for axis, text := range strings.Split(value, ",") {
		n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 32)
		if err != nil || axis >= len(group) {
			return errors.New("it takes one to three numbers")
		}
		group[axis] = uint32(n)
	}
	c.traceOnly(func(s sim.Step) bool { return s.Group == group })
	return nil
}

func (c *command) traceWave(value string) error {
	wave, err := strconv.Atoi(value)
	if err != nil {
		return errors.New("it takes a number")
	}
	c.traceOnly(func(s sim.Step) bool { return s.Wave == wave })
	return nil
}

func (c *command) traceMatch(value string) error {
	pattern, err := regexp.Compile(value)
	c.traceOnly(func(s sim.Step) bool { return pattern.MatchString(s.Instruction) })
	return err
}

func (c *command) traceAddresses(value string) error {
	var from, to uint64
	if _, err := fmt.Sscanf(strings.ReplaceAll(value, "0x", ""), "%x-%x", &from, &to); err != nil {
		return errors.New("it takes two hexadecimal numbers, as in 1a00-1b40")
	}
	c.traceOnly(func(s sim.Step) bool { return from <= s.Address && s.Address <= to })
	return nil
}
