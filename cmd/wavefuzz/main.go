// Wavefuzz hunts for wrong code and crashes in the compiler. docs/testing.md describes its campaigns.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/test/exectest"
)

func main() { os.Exit(flags.Status("wavefuzz", run())) }

func run() (err error) {
	c := &campaign{Bench: exectest.Bench{Compiler: wavepipe.New(), LLC: "llc-22", LLI: "lli-22", LLD: "ld.lld-22", Opt: "opt-22"}}
	kinds := map[string]func(*attempt, context.Context) error{
		"programs": (*attempt).programs, "operations": (*attempt).operations, "linked": (*attempt).linked,
		"stress": (*attempt).stress, "library": (*attempt).library, "r600": (*attempt).r600, "opt": (*attempt).opt,
	}
	names := strings.Join(slices.Sorted(maps.Keys(kinds)), ", ")
	f := flags.New("wavefuzz", "[flags] [LIBRARY...]")
	kind := f.String("kind", "programs", "the campaign: "+names)
	f.Uint64Var(&c.first, "seed", 1, "the first seed")
	f.Uint64Var(&c.count, "n", 1, "how many seeds to try")
	f.DurationVar(&c.limit, "time", 0, "start no further seed after this long")
	f.Int64Var(&c.patience, "failures", 0, "start no further seed after this many failures")
	workers := f.Int("j", runtime.GOMAXPROCS(0), "how many seeds to try at once")
	f.IntVar(&c.rounds, "rounds", 1, "in how many ways to compile each program for each kind of chip")
	f.StringVar(&c.cpus, "mcpu", "", "try only these chips, with commas between")
	f.StringVar(&c.out, "out", "wavefuzz-failures", "the folder for the IR that fails")
	f.DurationVar(&c.reduce, "reduce", time.Minute, "how long to spend on making each failing program smaller")
	f.IntVar(&c.sample, "functions", 1000, "how many functions of each library to call for each seed")
	only := f.String("match", "", "call only the library functions whose names match this regular expression")
	profile := f.String("cpuprofile", "", "write a CPU profile to this file")
	if c.files, err = f.Parse(os.Args[1:], os.Stdout); err != nil {
		return err
	}
	if kinds[*kind] == nil {
		return fmt.Errorf("there is no campaign %q, only %s", *kind, names)
	}
	if c.only, err = regexp.Compile(*only); err != nil {
		return err
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	debug.SetGCPercent(150)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	switch err := c.run(ctx, kinds[*kind], max(*workers, 1)); {
	case err != nil:
		return err
	case c.failures.Load() > 0:
		return errors.New("the failing IR is in " + c.out)
	case c.checks.Load() == 0:
		return errors.New("nothing was checked")
	}
	return ctx.Err()
}
