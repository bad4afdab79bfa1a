package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wavepipe/wavepipe/test/exectest"
)

// A campaign tries a range of seeds, several at once, and keeps the score.
type campaign struct {
	exectest.Bench
	first, count   uint64
	limit, reduce  time.Duration
	patience       int64
	cpus, out      string
	sample, rounds int
	only           *regexp.Regexp
	files          []string

	seeds, checks, failures, unjudged atomic.Int64

	mutex   sync.Mutex
	tallies map[string]int
}

// An attempt is the part of a campaign that one seed decides.
type attempt struct {
	*campaign
	seed uint64
}

func (c *campaign) run(ctx context.Context, try func(*attempt, context.Context) error, workers int) error {
	start, reported := time.Now(), time.Now()
	progress := func() {
		c.note("%v: %d seeds, %d checks, %d failed, %d not judged",
			time.Since(start).Round(time.Second), c.seeds.Load(), c.checks.Load(), c.failures.Load(), c.unjudged.Load())
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	goOn := func() bool {
		return ctx.Err() == nil && (c.limit == 0 || time.Since(start) < c.limit) && (c.patience == 0 || c.failures.Load() < c.patience)
	}
	for n := uint64(0); n < c.count && goOn(); n++ {
		if time.Since(reported) > 30*time.Second {
			progress()
			reported = time.Now()
		}
		group.Go(func() error {
			if !goOn() {
				return nil
			}
			defer c.seeds.Add(1)
			if err := try(&attempt{c, c.first + n}, ctx); err != nil && ctx.Err() == nil {
				return fmt.Errorf("seed %d: %w", c.first+n, err)
			}
			return nil
		})
	}
	err := group.Wait()
	for _, outcome := range slices.Sorted(maps.Keys(c.tallies)) {
		c.note("%s: %d", outcome, c.tallies[outcome])
	}
	progress()
	return err
}

func (c *campaign) note(format string, args ...any) { fmt.Printf(format+"\n", args...) }

func (c *campaign) tally(outcome string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.tallies == nil {
		c.tallies = map[string]int{}
	}
	c.tallies[outcome]++
}

func (c *campaign) chosen(configs []exectest.Config) []exectest.Config {
	return slices.DeleteFunc(configs, func(config exectest.Config) bool {
		return c.cpus != "" && !slices.Contains(strings.Split(c.cpus, ","), config.CPU)
	})
}

// fail reports a failure and keeps its IR. It returns the file's name.
func (c *attempt) fail(config exectest.Config, source string, failure error) string {
	name := fmt.Sprintf("%d-%s-%d.ll", c.seed, config.CPU, c.failures.Add(1))
	heading := fmt.Sprintf("%v: %v", config, failure)
	c.note("%s: %s", name, heading)
	c.keep(name, "; "+strings.ReplaceAll(heading, "\n", "\n; ")+"\n"+source)
	return name
}

func (c *campaign) keep(name, text string) {
	err := os.MkdirAll(c.out, 0o777)
	if err == nil {
		err = os.WriteFile(filepath.Join(c.out, name), []byte(text), 0o666)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "wavefuzz:", err)
	}
}
