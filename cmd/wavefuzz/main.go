// Wavefuzz hunts for wrong code and crashes in the compiler. docs/testing.md describes its campaigns.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/internal/exectest"
)

type campaign struct {
	exectest.Bench
	cpus, out string
	reduce    time.Duration
	sample    int
	files     []string

	seed                       uint64
	checks, failures, unjudged int
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "wavefuzz:", err)
		os.Exit(1)
	}
}

func run() error {
	c := campaign{Bench: exectest.Bench{Compiler: wavepipe.New(), LLC: "llc-22", LLI: "lli-22", LLD: "ld.lld-22", Opt: "opt-22"}}
	kinds := map[string]func(context.Context) error{
		"programs": c.programs, "operations": c.operations, "linked": c.linked, "stress": c.stress, "library": c.library,
	}
	names := strings.Join(slices.Sorted(maps.Keys(kinds)), ", ")
	kind := flag.String("kind", "programs", "the campaign: "+names)
	first := flag.Uint64("seed", 1, "the first seed")
	count := flag.Uint64("n", 1, "how many seeds to try")
	limit := flag.Duration("time", 0, "start no further seed after this long")
	flag.StringVar(&c.cpus, "mcpu", "", "try only these chips, with commas between")
	flag.StringVar(&c.out, "out", "wavefuzz-failures", "the folder for the IR that fails")
	flag.DurationVar(&c.reduce, "reduce", time.Minute, "how long to spend on making each failing program smaller")
	flag.IntVar(&c.sample, "functions", 1000, "how many functions of each library to call for each seed")
	flag.Parse()
	if c.files = flag.Args(); kinds[*kind] == nil {
		return fmt.Errorf("there is no campaign %q, only %s", *kind, names)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	start, reported := time.Now(), time.Now()
	progress := func() {
		fmt.Printf("%v: %d seeds, %d checks, %d failed, %d not judged\n", time.Since(start).Round(time.Second), c.seed-*first, c.checks, c.failures, c.unjudged)
	}
	for c.seed = *first; c.seed-*first < *count && ctx.Err() == nil && (*limit == 0 || time.Since(start) < *limit); c.seed++ {
		if time.Since(reported) > 30*time.Second {
			progress()
			reported = time.Now()
		}
		if err := kinds[*kind](ctx); err != nil && ctx.Err() == nil {
			return fmt.Errorf("seed %d: %w", c.seed, err)
		}
	}
	if progress(); c.failures > 0 {
		return errors.New("the failing IR is in " + c.out)
	}
	if c.checks == 0 {
		return errors.New("nothing was checked")
	}
	return ctx.Err()
}

func (c *campaign) chosen(configs []exectest.Config) []exectest.Config {
	return slices.DeleteFunc(configs, func(config exectest.Config) bool {
		return c.cpus != "" && !slices.Contains(strings.Split(c.cpus, ","), config.CPU)
	})
}

// fail reports a failure and keeps its IR.
func (c *campaign) fail(config exectest.Config, source string, failure error) {
	c.failures++
	name := fmt.Sprintf("%d-%s-%d.ll", c.seed, config.CPU, c.failures)
	heading := fmt.Sprintf("%v: %v", config, failure)
	fmt.Printf("%s: %s\n", name, heading)
	err := os.MkdirAll(c.out, 0o777)
	if err == nil {
		err = os.WriteFile(filepath.Join(c.out, name), []byte("; "+strings.ReplaceAll(heading, "\n", "\n; ")+"\n"+source), 0o666)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "wavefuzz:", err)
	}
}
