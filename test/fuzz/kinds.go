package fuzz

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"time"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/test/exectest"
	"github.com/wavepipe/wavepipe/test/progen"
)

// subject returns nil for a program that its judge fails on.
func (c *attempt) subject(ctx context.Context, options progen.Options) (*exectest.Subject, error) {
	s, err := c.NewSubject(ctx, c.seed, options)
	if errors.Is(err, exec.ErrNotFound) || ctx.Err() != nil {
		return nil, err
	} else if err != nil {
		c.tally("programs that the judge fails on")
		c.note("seed %d is left out: %.200q", c.seed, err.Error())
		return nil, nil
	}
	return s, nil
}

func (c *attempt) programs(ctx context.Context) error { return c.generated(ctx, progen.Options{}) }

func (c *attempt) r600(ctx context.Context) error {
	return c.generated(ctx, progen.Options{R600: true})
}

func (c *attempt) opt(ctx context.Context) error {
	return c.generated(ctx, progen.Options{ForOpt: true})
}

func (c *attempt) generated(ctx context.Context, options progen.Options) error {
	s, err := c.subject(ctx, options)
	if s == nil {
		return err
	}
	var configs []exectest.Config
	for range c.Rounds {
		for _, config := range s.Configs() {
			if !slices.Contains(configs, config) {
				configs = append(configs, config)
			}
		}
	}
	if len(configs) > 0 { // a pass that never finds its pattern has not been tested
		for pass, changed := range c.Changes(ctx, s.Source, configs[c.seed%uint64(len(configs))]) {
			c.tally(fmt.Sprintf("sampled builds that pass '%s' %s", pass,
				map[bool]string{true: "changed", false: "left alone"}[changed]))
		}
	}
	for _, config := range configs {
		err := c.Check(ctx, s, config)
		if over(ctx, err) {
			break
		}
		c.score.Checks++
		if exectest.OverBudget(config, err) {
			c.score.Unjudged++
		} else if err != nil {
			c.report(s, config, err)
			break
		}
	}
	return nil
}

func (c *attempt) linked(ctx context.Context) error {
	s, err := c.subject(ctx, progen.Options{Linkable: true})
	if s == nil {
		return err
	}
	configs := s.Configs()
	if len(configs) == 0 {
		return nil
	}
	config := configs[c.seed%uint64(len(configs))]
	for first := range 2 {
		c.score.Checks++
		if err := c.CheckLinked(ctx, s, config, first); err == nil || ctx.Err() != nil {
			continue
		} else if p, refusal := c.Theirs(ctx, s.Source, config); refusal != nil || s.Judge(ctx, p) != nil {
			c.score.Unjudged++
		} else {
			ctx, cancel := context.WithTimeout(c.whole, c.Options.Reduce)
			err := c.Bench.Reduce(ctx, s, err, func(s *exectest.Subject) error {
				return c.CheckLinked(ctx, s, config, first)
			})
			cancel()
			c.fail(config, s.Source, fmt.Errorf("with LLVM's functions from number %d: %w", first, err))
			break
		}
	}
	return nil
}

func (c *attempt) operations(ctx context.Context) error {
	list := exectest.Operations()
	for i, config := range c.Chips() {
		c.score.Checks += int64(len(list))
		c.Sweep(ctx, list, config, rand.New(rand.NewPCG(c.seed, uint64(i))),
			func(t *exectest.Trial, config exectest.Config, err error) {
				if ctx.Err() == nil {
					c.fail(config, t.Kernel("trial"), fmt.Errorf("%v: %w", t.Operation, err))
				}
			})
	}
	return nil
}

// stress only compiles, with both compilers. A refusal counts as a failure where llc takes the module.
func (c *attempt) stress(ctx context.Context) error {
	source, err := exectest.Command(ctx, "", "llvm-stress-22", fmt.Sprint("-seed=", c.seed), "-size=200")
	if err != nil {
		return err
	}
	configs := slices.DeleteFunc(c.Chips(), func(config exectest.Config) bool {
		return config.Chip() == "gfx600" // which has no flat addressing
	})
	if len(configs) == 0 {
		return nil
	}
	config := configs[c.seed%uint64(len(configs))]
	if config.Passes == "" {
		config.Level = []wavepipe.Level{wavepipe.O2, wavepipe.O3, wavepipe.O2, wavepipe.O0}[c.seed%4]
	}
	// It knows nothing of the address space that allocas must be in.
	moved := regexp.MustCompile(`(?m)^  (%\w+) = (alloca .*)$`).ReplaceAllString(string(source),
		"  $1.private = $2, addrspace(5)\n  $1 = addrspacecast ptr addrspace(5) $1.private to ptr")
	for form, text := range map[string]string{"as generated": string(source), "with allocas moved": moved} {
		_, ours := c.Object(ctx, text, config)
		limited, cancel := context.WithTimeout(ctx, time.Minute)
		_, theirs := c.TheirObject(limited, text, config)
		if cancel(); ctx.Err() != nil {
			return nil
		}
		c.score.Checks++
		c.tally(fmt.Sprintf("%s: wavepipe %s, llc-22 %s", form, verdict(ours, "refuses"), verdict(theirs, "fails")))
		if _, refusal := ours.(*ir.Error); ours != nil && (!refusal || theirs == nil) {
			c.fail(config, text, ours)
		}
	}
	return nil
}

func verdict(err error, failure string) string {
	if err != nil {
		return failure
	}
	return "compiles"
}

// library calls a seeded sample of the functions of each file.
func (c *attempt) library(ctx context.Context) error {
	for _, file := range c.Libraries {
		module, err := exectest.Command(ctx, "", c.Opt, "-S", file)
		if err != nil {
			return err
		}
		r, calls := rand.New(rand.NewPCG(c.seed, 0)), exectest.LibraryCalls(string(module))
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(calls)), func(name string) bool {
			return !c.only.MatchString(name)
		})
		var trials []*exectest.Trial
		for _, n := range r.Perm(len(names))[:min(len(names), c.Functions)] {
			trials = append(trials, exectest.LibraryTrial(calls[names[n]], r))
		}
		for _, config := range c.Chips() {
			c.score.Checks += int64(len(trials))
			err := c.CompareLibrary(ctx, string(module), trials, config, func(t *exectest.Trial, err error) {
				if errors.As(err, new(exectest.ReferenceError)) {
					c.score.Unjudged++
					c.note("%v: %v is not judged: %v", config, t.Operation, err)
				} else if ctx.Err() == nil {
					c.fail(config, t.Kernel("trial"), fmt.Errorf("%v: %w", t.Operation, err))
				}
			})
			if err != nil {
				return fmt.Errorf("%s, %v: %w", file, config, err)
			}
		}
	}
	return nil
}
