package main

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/internal/leaf/worker"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/sim/profile"
)

const usage = "[flags] CODE_OBJECT launch.json"

type command struct {
	call            *worker.Call
	statsOutput     string
	listKernels     bool
	out, log        io.Writer
	options         sim.Options
	stats           statsFormat
	paths           []string
	saves, profiles []string
	progress        bool

	program  *sim.Program
	session  *sim.Session
	profiled []profile.Launch
}

func (c *command) parse(args []string) (err error) {
	f, o := flags.New("wavesim", usage), &c.options
	f.Var(&c.stats, "stats", "print statistics and estimated cycles; -stats=json prints them as JSON")
	f.Func("profile", "write a profile to a `file` that ends in .html, .json, or .pprof for go tool pprof; may be repeated", c.addProfile)
	f.Func("save", "write a buffer after the run, as `WHICH=FILE`: an argument's number, or the name of a buffer or global; may be repeated",
		func(value string) error {
			c.saves = append(c.saves, value)
			return nil
		})
	f.IntVar(&o.ComputeUnits, "compute-units", 0, "give the chip so many, with its shared caches and bandwidth in proportion")
	f.StringVar(&c.statsOutput, "stats-output", "", "write the last launch's statistics to a `file` of JSON, and print no verdict")
	timing := f.Bool("timing", true, "estimate cycles for the statistics")
	f.BoolVar(&c.listKernels, "kernels", false, "list the kernels of the code object")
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
	if c.paths, err = f.Parse(args, c.out); err != nil {
		return err
	}
	o.Seed, o.IgnoreRaces = uint32(*seed), !*races
	if o.Timing, o.Profile = *timing && (c.stats != "" || c.statsOutput != ""), len(c.profiles) > 0; *trace || o.TraceOnly != nil {
		o.Trace = c.out
	}
	if len(c.paths) != 2 && (!c.listKernels || len(c.paths) != 1) {
		return errors.New("usage: wavesim " + usage)
	}
	return nil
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
