package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/shlex"

	"github.com/wavepipe/wavepipe/internal/driver/tune/trial"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
)

const compareUsage = `[flags] -with=A -with=B... FOLDER...

Compile and run every kernel in each way, and set them beside the first. A way is flags of llc, as in
-with='-O3 -load-pass-plugin=mine', or another compiler, as in -with='llc-22 -O3'. It may begin with NAME=.`

// contender is one of the ways that are compared.
type contender struct {
	name  string
	chip  string // if set, it takes the place of each kernel's
	build *trial.Build
}

type comparing struct {
	*session
	ways, outputs []string
	contenders    []contender
}

// Compare is the command that compares. A nil remote does the trials in this process.
func Compare(ctx context.Context, program string, args []string, remote Remote) error {
	c := &comparing{session: newOptions(remote).newSession()}
	return c.endWith(c.main(ctx, program, args))
}

func (c *comparing) main(ctx context.Context, program string, args []string) error {
	f := c.flags(program, compareUsage)
	f.Each("with", "a `WAY` to compile; give two or more", func(text string) { c.ways = append(c.ways, text) })
	f.Each("o", "write a `FILE` that ends in .html, .json or .csv; may be repeated (default compare.html)",
		func(path string) { c.outputs = append(c.outputs, path) })
	inputs, err := f.Parse(args, os.Stdout)
	if err != nil {
		return err
	}
	if err := cmp.Or(c.readWays(), c.checkOutputs()); err != nil {
		return err
	}
	items, err := c.corpus(inputs, os.Stderr)
	if err != nil {
		return err
	}
	if err := c.checkPipelines(ctx, items); err != nil {
		return err
	}
	var tasks []trial.Task
	ways := len(c.contenders)
	for i, it := range items {
		for turn := range ways { // each goes first in turn, since that costs compile time
			who := c.contenders[(i+turn)%ways]
			task := c.task(it, who.build, nil)
			task.Chip, task.Detailed = cmp.Or(who.chip, it.chip), true
			tasks = append(tasks, task)
		}
	}
	if err := c.begin(c.outputs[0], len(tasks)); err != nil {
		return err
	}
	outcomes, err := c.run(ctx, tasks)
	if err != nil {
		return err
	}
	for i := range items {
		row, first := outcomes[i*ways:][:ways], (ways-i%ways)%ways
		copy(row, slices.Concat(row[first:], row[:first]))
	}
	c.endProgress()
	return c.publish(c.report(items, outcomes))
}

func (c *comparing) readWays() error {
	if len(c.ways) < 2 {
		return errors.New("give two or more ways to compile, as in -with=-O2 -with=-O3; -help lists the flags")
	}
	for _, text := range c.ways {
		who, err := c.readWay(strings.TrimSpace(text))
		if err != nil {
			return fmt.Errorf("in -with=%q: %w", text, err)
		}
		if slices.ContainsFunc(c.contenders, func(other contender) bool { return other.name == who.name }) {
			return fmt.Errorf("two ways are named %q; begin one with NAME=", who.name)
		}
		c.contenders = append(c.contenders, who)
	}
	return nil
}

// readWay adds a way's flags to those that all share.
func (c *comparing) readWay(text string) (who contender, err error) {
	who.name = cmp.Or(text, "default")
	if parts := regexp.MustCompile(`(?s)^([^-=\s][^=\s]*)=(.*)$`).FindStringSubmatch(text); parts != nil {
		who.name, text = parts[1], strings.TrimSpace(parts[2])
	}
	w := c.way
	if w.plugins, w.sources = slices.Clone(w.plugins), slices.Clone(w.sources); text != "" && text[0] != '-' {
		w = way{Build: trial.Build{Command: text, Triple: w.Triple, Features: w.Features}}
	} else {
		f := flags.New("-with", "")
		w.flags(f)
		f.StringVar(&who.chip, "mcpu", "", "the `CHIP`")
		words, err := shlex.Split(text)
		if err != nil {
			return who, err
		}
		if rest, err := f.Parse(words, io.Discard); err != nil {
			return who, errors.New(err.Error()) // not even -help is a request for help here
		} else if len(rest) > 0 {
			return who, fmt.Errorf("%q is not a flag", rest[0])
		}
	}
	who.build, err = c.build(w)
	return who, err
}

func (c *comparing) checkOutputs() error {
	if len(c.outputs) == 0 {
		c.outputs = []string{"compare.html"}
	}
	for _, path := range c.outputs {
		if formatOf(path) == nil {
			return fmt.Errorf("cannot write %s: its name must end in .html, .json or .csv", path)
		}
		if err := checkWritable(path); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparing) checkPipelines(ctx context.Context, items []item) error {
	for _, who := range c.contenders {
		for _, it := range onEachChip(items) {
			if it.chip = cmp.Or(who.chip, it.chip); who.build.Command != "" {
				continue
			}
			if _, _, err := c.pipelineOf(ctx, it, *who.build); err != nil {
				return fmt.Errorf("in the way %q: %w", who.name, err)
			}
		}
	}
	return nil
}

func formatOf(path string) func(*report) ([]byte, error) {
	return map[string]func(*report) ([]byte, error){
		".html": (*report).page, ".json": (*report).json, ".csv": (*report).csv,
	}[strings.ToLower(filepath.Ext(path))]
}

// publish fails if one of our ways does on a kernel that is not to blame, since another way handles it.
func (c *comparing) publish(r *report) error {
	r.print(os.Stdout)
	for _, path := range c.outputs {
		data, err := formatOf(path)(r)
		if err == nil {
			err = textfile.Write(path, data)
		}
		if err != nil {
			return cutShort{err}
		}
	}
	fmt.Printf("Wrote %s.\n", strings.Join(c.outputs, ", "))
	handled := slices.DeleteFunc(slices.Clone(r.Rows), func(row row) bool {
		return !slices.ContainsFunc(row.Results, func(r result) bool { return !r.Verdict.Failed() })
	})
	if len(handled) == 0 {
		return errors.New("every way fails on every kernel")
	}
	for i, who := range c.contenders {
		for _, row := range handled {
			if who.build.Command == "" && row.Results[i].Verdict.Failed() {
				return fmt.Errorf("%q fails where another way does not, first for %s on %s",
					who.name, row.Kernel, row.Chip)
			}
		}
	}
	return nil
}
