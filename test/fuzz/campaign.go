// Package fuzz runs campaigns of seeded checks on the compiler and its plugins. docs/testing.md describes them.
package fuzz

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
	"github.com/wavepipe/wavepipe/test/exectest"
)

// Score is what a range of seeds has shown.
type Score struct {
	Seeds, Checks, Unjudged int64
	Failures                []Failure
	// Tallies count other outcomes by their description.
	Tallies map[string]int
}

// Add takes in the score of another range.
func (s *Score) Add(other Score) {
	s.Seeds, s.Checks, s.Unjudged = s.Seeds+other.Seeds, s.Checks+other.Checks, s.Unjudged+other.Unjudged
	s.Failures = append(s.Failures, other.Failures...)
	for outcome, n := range other.Tallies {
		if s.Tallies == nil {
			s.Tallies = map[string]int{}
		}
		s.Tallies[outcome] += n
	}
}

func (s Score) String() string {
	return fmt.Sprintf("%d seeds, %d checks, %d failed, %d not judged", s.Seeds, s.Checks, len(s.Failures), s.Unjudged)
}

// Failure is a check that has failed.
type Failure struct {
	Seed uint64
	// Name is that of the IR among the Files. Message has the flags that bring the failure about.
	Name, Message string
	Files         map[string][]byte
}

// Write puts the files into a folder.
func (f Failure) Write(folder string) error {
	err := os.MkdirAll(folder, 0o777)
	for name, data := range f.Files {
		if err == nil {
			err = textfile.Write(filepath.Join(folder, filepath.Base(name)), data)
		}
	}
	return err
}

// A Watcher is told of a campaign as it goes, by one seed at a time.
type Watcher interface {
	Note(text string)
	// Seed is given the score of one seed, and returns whether to start more.
	Seed(Score) bool
}

type silent struct{}

func (silent) Note(string)     {}
func (silent) Seed(Score) bool { return true }

// Run tries count seeds from first, some at once. It prints and writes nothing.
func Run(ctx context.Context, o Options, first, count uint64, workers int) (Score, error) {
	return Watch(ctx, o, first, count, workers, silent{})
}

type campaign struct {
	Options
	exectest.Bench
	only *regexp.Regexp

	mutex   sync.Mutex
	watcher Watcher
	total   Score
	ended   bool
}

// An attempt is the part of a campaign that one seed decides.
type attempt struct {
	*campaign
	seed  uint64
	score Score
	// whole has no time limit, so that a failure that is found late is still reduced.
	whole context.Context
}

// Watch is Run with a watcher. The failures are in the order of their seeds.
func Watch(ctx context.Context, o Options, first, count uint64, workers int, watcher Watcher) (Score, error) {
	c := &campaign{Options: o, watcher: watcher}
	try, err := c.prepare(ctx)
	if c.Compiler != nil {
		defer c.Compiler.Close()
	}
	if err != nil {
		return Score{}, err
	}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(max(workers, 1))
	goOn := func() bool {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		return running.Err() == nil && !c.ended
	}
	for n := uint64(0); n < count && goOn(); n++ {
		group.Go(func() error {
			if !goOn() {
				return nil
			}
			return (&attempt{campaign: c, seed: first + n, whole: running}).run(try)
		})
	}
	err = group.Wait()
	slices.SortStableFunc(c.total.Failures, func(a, b Failure) int { return cmp.Compare(a.Seed, b.Seed) })
	return c.total, cmp.Or(err, ctx.Err())
}

func (c *attempt) run(try kind) error {
	ctx, cancel := context.WithTimeout(c.whole, cmp.Or(c.SeedTime, time.Duration(1<<62)))
	defer cancel()
	err := try(c, ctx)
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("seed %d: %w", c.seed, err)
	}
	if c.whole.Err() == nil {
		if c.score.Seeds = 1; ctx.Err() != nil && len(c.score.Failures) == 0 {
			c.tally("seeds that -seed-time has cut short")
			c.note("seed %d is cut short after %v and %d checks", c.seed, c.SeedTime, c.score.Checks)
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.total.Add(c.score)
	c.ended = !c.watcher.Seed(c.score) || c.ended
	return nil
}

func (c *campaign) note(format string, args ...any) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.watcher.Note(fmt.Sprintf(format, args...))
}

func (c *attempt) tally(outcome string) { c.score.Add(Score{Tallies: map[string]int{outcome: 1}}) }

// over reports whether a check has ended because the time is up, and not with a finding.
func over(ctx context.Context, err error) bool {
	return ctx.Err() != nil && !errors.Is(err, exectest.ErrStuck)
}

// stem names the files of the next failure.
func (c *attempt) stem(config exectest.Config) string {
	return fmt.Sprintf("%d-%s-%d", c.seed, config.CPU, len(c.score.Failures)+1)
}

// fail keeps a failure's IR, under a comment that says what is wrong. It returns the files, for more to be added.
func (c *attempt) fail(config exectest.Config, source string, failure error) map[string][]byte {
	f := Failure{Seed: c.seed, Name: c.stem(config) + ".ll", Message: fmt.Sprintf("%s: %v", c.FlagsOf(config), failure)}
	f.Files = map[string][]byte{f.Name: []byte("; " + strings.ReplaceAll(f.Message, "\n", "\n; ") + "\n" + source)}
	c.score.Failures = append(c.score.Failures, f)
	return f.Files
}
