package jobs

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wavepipe/wavepipe/cluster/internal/batch"
	"github.com/wavepipe/wavepipe/internal/driver/tune/trial"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/internal/leaf/journal"
	"github.com/wavepipe/wavepipe/internal/leaf/progress"
	"github.com/wavepipe/wavepipe/test/fuzz"
)

const seedsJob batch.Kind[seeds, fuzz.Score] = "seeds"

// seeds is a part of a campaign. The paths in its options mean nothing to a worker, which goes by the files.
type seeds struct {
	Options            fuzz.Options
	Plugins, Libraries []trial.File
	First, Count       uint64
}

func serveSeeds(w *batch.Worker, tools *trial.Tools, fetch trial.Fetch) {
	seedsJob.Serve(w, func(ctx context.Context, s seeds) (score fuzz.Score, err error) {
		o := s.Options
		if o.Plugins, err = tools.Plugins(s.Plugins); err != nil {
			return score, err
		}
		folder, err := os.MkdirTemp("", "wavecluster")
		if err != nil {
			return score, err
		}
		defer os.RemoveAll(folder)
		o.Libraries = nil
		for i, library := range s.Libraries {
			path := filepath.Join(folder, fmt.Sprint(i, "-", filepath.Base(library.Name)))
			data, err := fetch(ctx, library.Digest)
			if err != nil {
				return score, err
			}
			if err := os.WriteFile(path, data, 0o666); err != nil {
				return score, err
			}
			o.Libraries = append(o.Libraries, path)
		}
		score, err = fuzz.Run(ctx, o, s.First, s.Count, 1)
		for i, path := range o.Plugins {
			rename(score.Failures, path, s.Plugins[i].Name)
		}
		return score, err
	})
}

// rename makes the flags that bring a failure about work on the submitter's machine.
func rename(failures []fuzz.Failure, from, to string) {
	for i := range failures {
		f := &failures[i]
		f.Message = strings.ReplaceAll(f.Message, from, to)
		for name, data := range f.Files {
			f.Files[name] = bytes.ReplaceAll(data, []byte(from), []byte(to))
		}
	}
}

// campaign is wavefuzz, with its seeds tried elsewhere.
type campaign struct {
	*batch.Submitter
	whole        seeds
	files        map[string][]byte
	out          string
	size, enough int
	limit        time.Duration

	mutex sync.Mutex
	score fuzz.Score
}

func (c *campaign) parse(ctx context.Context, program string, args []string) (err error) {
	f, o := flags.New(program, "[flags] [LIBRARY...]"), &c.whole.Options
	o.Flags(f)
	c.Flags(f)
	f.Uint64Var(&c.whole.First, "seed", 1, "the first seed")
	f.Uint64Var(&c.whole.Count, "n", 1, "how many seeds to try")
	f.DurationVar(&c.limit, "time", 0, "stop after this long")
	f.IntVar(&c.enough, "failures", 0, "stop after this many failures")
	f.StringVar(&c.out, "out", "wavefuzz-failures", "the folder for the IR that fails")
	c.size = 4
	f.Number("batch", "put `N` seeds in a batch (default 4)", 1, func(n int) { c.size = n })
	if o.Libraries, err = f.Parse(args, os.Stdout); err != nil {
		return err
	}
	if _, err := fuzz.Run(ctx, *o, 0, 0, 1); err != nil { // with no seeds, it only checks the options
		return err
	}
	var tools trial.Tools
	if c.whole.Plugins, err = tools.AllowPlugins(o.Plugins); err != nil {
		return err
	}
	paths, err := tools.Plugins(c.whole.Plugins)
	for i, path := range paths {
		c.whole.Plugins[i].Name = path
	}
	c.files = map[string][]byte{}
	for _, path := range o.Libraries {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		file := trial.File{Name: path, Digest: trial.DigestOf(data)}
		c.whole.Libraries, c.files[string(file.Digest)] = append(c.whole.Libraries, file), data
	}
	return err
}

func (c *campaign) main(ctx context.Context, program string, args []string) error {
	if err := c.parse(ctx, program, args); err != nil {
		return err
	}
	path := filepath.Clean(c.out) + ".journal"
	kept, err := journal.Open[fuzz.Score](path)
	if err != nil {
		return err
	}
	err = cmp.Or(c.run(ctx, kept), kept.Close())
	if err != nil && ctx.Err() == nil && c.score.Seeds == 0 && len(kept.Earlier) == 0 {
		return errors.Join(err, os.Remove(path))
	} else if err != nil {
		fmt.Fprintf(os.Stderr, "The results so far are in %s, and the same command goes on from there.\n", path)
		return err
	}
	for _, outcome := range slices.Sorted(maps.Keys(c.score.Tallies)) {
		fmt.Printf("%s: %d\n", outcome, c.score.Tallies[outcome])
	}
	fmt.Println(c.score)
	switch err := os.Remove(path); {
	case len(c.score.Failures) > 0:
		return errors.New("the failing IR is in " + c.out)
	case c.score.Checks == 0:
		return errors.New("nothing was checked")
	default:
		return err
	}
}

func (c *campaign) run(ctx context.Context, kept *journal.Journal[fuzz.Score]) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if c.limit > 0 {
		defer time.AfterFunc(c.limit, func() { stop(batch.ErrEnough) }).Stop()
	}
	count := int(min(c.whole.Count, 1<<62))
	meter := progress.New(os.Stderr, "seeds", count)
	defer meter.End()
	err := c.Each(ctx, (count+c.size-1)/c.size, func(ctx context.Context, n int) error {
		part := c.whole
		part.First, part.Count = part.First+uint64(n*c.size), uint64(min(c.size, count-n*c.size))
		text, err := json.Marshal(part)
		key := string(trial.DigestOf(append(text, c.Identity...)))
		score, known := kept.Earlier[key]
		if !known && err == nil {
			if score, err = seedsJob.Do(ctx, c.Submitter, kept.Run, part, c.files); err == nil {
				err = kept.Add(key, score)
			}
		}
		meter.Add(int(score.Seeds))
		c.mutex.Lock()
		defer c.mutex.Unlock()
		for _, failure := range score.Failures {
			fmt.Printf("%s: %s\n", failure.Name, failure.Message)
			err = cmp.Or(err, failure.Write(c.out))
		}
		if c.score.Add(score); err == nil && c.enough > 0 && len(c.score.Failures) >= c.enough {
			stop(batch.ErrEnough)
		}
		return err
	})
	if errors.Is(context.Cause(ctx), batch.ErrEnough) {
		return nil
	}
	return err
}
