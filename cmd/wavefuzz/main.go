// Wavefuzz hunts for wrong code and crashes in the compiler and its plugins. docs/testing.md describes its campaigns.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/test/fuzz"
)

func main() { os.Exit(flags.Status("wavefuzz", run())) }

// console shows a campaign, keeps its failures as they come, and says when it is over.
type console struct {
	out             string
	limit           time.Duration
	patience        int
	start, reported time.Time
	score           fuzz.Score
	err             error
}

func (c *console) Note(text string) { fmt.Println(text) }

func (c *console) Seed(score fuzz.Score) bool {
	for _, failure := range score.Failures {
		fmt.Printf("%s: %s\n", failure.Name, failure.Message)
		c.err = cmp.Or(c.err, failure.Write(c.out))
	}
	if c.score.Add(score); time.Since(c.reported) > 30*time.Second {
		c.progress()
	}
	return c.err == nil && (c.limit == 0 || time.Since(c.start) < c.limit) &&
		(c.patience == 0 || len(c.score.Failures) < c.patience)
}

func (c *console) progress() {
	fmt.Printf("%v: %v\n", time.Since(c.start).Round(time.Second), c.score)
	c.reported = time.Now()
}

func run() (err error) {
	c := &console{start: time.Now(), reported: time.Now()}
	var options fuzz.Options
	f := flags.New("wavefuzz", "[flags] [LIBRARY...]")
	options.Flags(f)
	first := f.Uint64("seed", 1, "the first seed")
	count := f.Uint64("n", 1, "how many seeds to try")
	f.DurationVar(&c.limit, "time", 0, "start no further seed after this long")
	f.IntVar(&c.patience, "failures", 0, "start no further seed after this many failures")
	workers := f.Int("j", runtime.GOMAXPROCS(0), "how many seeds to try at once")
	f.StringVar(&c.out, "out", "wavefuzz-failures", "the folder for the IR that fails")
	profile := f.String("cpuprofile", "", "write a CPU profile to this file")
	if options.Libraries, err = f.Parse(os.Args[1:], os.Stdout); err != nil {
		return err
	}
	endProfile, err := flags.ProfileCPU(*profile)
	if err != nil {
		return err
	}
	defer endProfile()
	debug.SetGCPercent(150)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	score, err := fuzz.Watch(ctx, options, *first, *count, *workers, c)
	for _, outcome := range slices.Sorted(maps.Keys(score.Tallies)) {
		fmt.Printf("%s: %d\n", outcome, score.Tallies[outcome])
	}
	if err == nil || score.Checks > 0 {
		c.progress()
	}
	switch {
	case c.err != nil:
		return c.err
	case len(score.Failures) > 0:
		return errors.New("the failing IR is in " + c.out)
	case ctx.Err() != nil:
		return errors.New("interrupted")
	case err == nil && score.Checks == 0:
		return errors.New("nothing was checked")
	}
	return err
}
