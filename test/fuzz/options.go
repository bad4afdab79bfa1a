package fuzz

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/plugins/host"
	"github.com/wavepipe/wavepipe/test/exectest"
)

// Options says what a campaign does with each seed. It is plain data, which [Options.Flags] explains.
type Options struct {
	Kind, CPUs, Judge string
	Rounds            int
	Reduce, SeedTime  time.Duration

	Plugins       []string
	PluginTimeout time.Duration
	Passes        string
	Plain         bool

	Libraries []string
	Functions int
	Match     string
}

// A kind tries one seed. It returns an error only if the campaign cannot go on.
type kind func(*attempt, context.Context) error

func kinds() map[string]kind {
	return map[string]kind{
		"programs": (*attempt).programs, "operations": (*attempt).operations, "linked": (*attempt).linked,
		"stress": (*attempt).stress, "library": (*attempt).library, "r600": (*attempt).r600, "opt": (*attempt).opt,
	}
}

func kindNames() string { return strings.Join(slices.Sorted(maps.Keys(kinds())), ", ") }

// Flags defines a flag for each option but Libraries, and gives it its default.
func (o *Options) Flags(f *flags.Set) {
	f.StringVar(&o.Kind, "kind", "programs", "the campaign: "+kindNames())
	f.StringVar(&o.CPUs, "mcpu", "", "try only these `CHIPS`, with commas between")
	f.StringVar(&o.Judge, "judge", "", "`WHO` says what a program must compute: lli, or stock for our own -O0 build "+
		"with no plugins (default: lli if LLVM 22 is installed)")
	f.IntVar(&o.Rounds, "rounds", 1, "in how many ways to compile each program for each kind of chip")
	f.DurationVar(&o.Reduce, "reduce", time.Minute, "how long to spend on making each failing program smaller")
	f.DurationVar(&o.SeedTime, "seed-time", time.Minute, "leave a seed's other checks out after this long; 0 is never")
	f.Each("load-pass-plugin", "test the passes and chips of an `EXECUTABLE`; may be repeated",
		func(path string) { o.Plugins = append(o.Plugins, path) })
	f.DurationVar(&o.PluginTimeout, "plugin-timeout", 20*time.Second, "a plugin that takes longer over a call has hung")
	f.StringVar(&o.Passes, "passes", "", "the `PIPELINE` to test, or edits of the default one")
	f.BoolVar(&o.Plain, "plain", false, "drop, move and add no pass, and change no option")
	f.IntVar(&o.Functions, "functions", 1000, "how many functions of each library to call for each seed")
	f.StringVar(&o.Match, "match", "", "call only the library functions whose names match this regular expression")
}

// prepare finds what is wrong with the options before any seed is tried.
func (c *campaign) prepare(ctx context.Context) (try kind, err error) {
	c.Kind, c.Rounds = cmp.Or(c.Kind, "programs"), max(c.Rounds, 1)
	if try = kinds()[c.Kind]; try == nil {
		return nil, fmt.Errorf("there is no campaign %q, only %s", c.Kind, kindNames())
	}
	if c.only, err = regexp.Compile(c.Match); err != nil {
		return nil, err
	}
	if c.Kind == "library" != (len(c.Libraries) > 0) {
		return nil, errors.New("-kind library takes libraries after the flags, and no other campaign takes a file")
	}
	c.Bench = exectest.Bench{Compiler: wavepipe.New(), LLC: "llc-22", LLI: "lli-22", LLD: "ld.lld-22", Opt: "opt-22"}
	if err := c.chooseJudge(); err != nil {
		return nil, err
	}
	variety := exectest.Variety{Passes: c.Passes, Plain: c.Plain, PluginTimeout: c.PluginTimeout,
		R600: c.Kind == "r600"}
	if c.CPUs != "" {
		variety.CPUs = strings.Split(c.CPUs, ",")
	}
	if variety.Plugins, err = host.Discover(c.Plugins); err != nil {
		return nil, err
	}
	return try, c.Vary(ctx, variety)
}

func (c *campaign) chooseJudge() error {
	_, missing := exec.LookPath(c.LLI)
	generates := slices.Contains([]string{"programs", "opt", "r600"}, c.Kind)
	switch {
	case c.Judge != "" && c.Judge != "lli" && c.Judge != "stock":
		return fmt.Errorf("the judge is lli or stock, not %q", c.Judge)
	case c.Judge == "stock" && !generates:
		return fmt.Errorf("the campaign %s has a judge of its own", c.Kind)
	case c.Judge == "" && missing != nil && generates:
		c.note("%s is not installed, so the judge is our own -O0 build with no plugins", c.LLI)
		fallthrough
	case c.Judge == "stock":
		c.LLC, c.LLI, c.Opt = "", "", ""
	}
	return nil
}
