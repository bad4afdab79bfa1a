package fuzz

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/internal/driver/reduce"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/test/exectest"
)

// report makes a failing program and its flags as small as the time allows, and keeps them with a launch file.
func (c *attempt) report(s *exectest.Subject, config exectest.Config, failure error) {
	ctx, cancel := context.WithTimeout(c.whole, c.Options.Reduce)
	defer cancel()
	failing := reduce.Case{Text: []byte(s.Source), Launches: []*sim.Launch{s.Launch()}}
	_, refused := errors.AsType[*ir.Error](failure)
	if refused {
		failing.Launches = nil
	}
	if !errors.Is(failure, exectest.ErrStuck) {
		config, failing, failure = c.reduced(ctx, s, config, failing, failure)
	}
	message := fmt.Errorf("%w (%s)", failure, c.secondOpinion(failing, config))
	if crash, ok := errors.AsType[*pipeline.Failure](failure); ok && crash.Stack != "" {
		message = fmt.Errorf("%w\n%s", message, strings.TrimSpace(crash.Stack))
	}
	stem := c.stem(config)
	if files := c.fail(config, string(failing.Text), message); !refused {
		maps.Copy(files, sim.LaunchFiles(stem, failing.Launches))
	}
}

func (c *attempt) reduced(
	ctx context.Context, s *exectest.Subject, config exectest.Config, failing reduce.Case, failure error,
) (exectest.Config, reduce.Case, error) {
	stock := c.Stock()
	judge := &reduce.Judge{Suspect: build(c.Object, &config), Options: config.SimOptions()}
	for _, reference := range []exectest.Config{{Level: wavepipe.O0}, {Optimize: "default<O2>"}, {}} {
		reference.CPU, reference.Features, reference.Triple = config.Chip(), config.Features, config.Triple
		judge.References = append(judge.References, build(stock.Object, &reference))
	}
	if c.LLC != "" {
		judge.References = append(judge.References, build(c.TheirObject, &config))
	}
	if _, err := judge.Start(ctx, failing); errors.Is(err, reduce.ErrNoReference) { // but the host can still judge
		failure = c.Bench.Reduce(ctx, s, failure, func(s *exectest.Subject) error { return c.Check(ctx, s, config) })
		return config, reduce.Case{Text: []byte(s.Source), Launches: []*sim.Launch{s.Launch()}}, failure
	} else if err != nil {
		return config, failing, failure
	}
	simplify := func() {
		for i := len(config.Simpler()) - 1; i >= 0; i = min(i, len(config.Simpler())) - 1 {
			before := config
			if config = config.Simpler()[i]; !judge.Fails(ctx, failing) || ctx.Err() != nil {
				config = before
			}
		}
	}
	simplify()
	reducer := reduce.Reducer{Fails: judge.Fails,
		Optimize: func(ctx context.Context, text []byte, passes string) ([]byte, error) {
			return stock.Compiler.Optimize(ctx, wavepipe.Source{Data: text}, wavepipe.Options{Passes: passes, Workers: 1})
		}}
	smallest := reducer.Run(ctx, failing)
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), opinionTime+c.PluginTimeout)
	defer cancel()
	if judged, err := judge.Failure(last, smallest); err != nil && last.Err() == nil {
		failing, failure = judged, err
	}
	return config, failing, failure
}

// build reads the configuration at each call, since the search changes it.
func build(compile func(context.Context, string, exectest.Config) ([]byte, error),
	config *exectest.Config) reduce.Build {
	return func(ctx context.Context, text []byte) ([]byte, error) { return compile(ctx, string(text), *config) }
}

const opinionTime = 10 * time.Second

// secondOpinion helps to tell a plugin's faults from ours, and ours from those of the simulator, of opt and of lli.
func (c *attempt) secondOpinion(failing reduce.Case, config exectest.Config) string {
	ctx, cancel := context.WithTimeout(c.whole, opinionTime)
	defer cancel()
	who, compile := "llc's build", c.Theirs
	if len(c.Plugins) > 0 || c.LLC == "" {
		who, compile = "the stock build", c.Stock().Ours
		config = exectest.Config{CPU: config.Chip(), Features: config.Features, Triple: config.Triple,
			Level: config.Level}
	}
	p, err := compile(ctx, string(failing.Text), config)
	if err == nil && failing.Launches == nil {
		return who + " compiles"
	} else if err == nil {
		err = p.Check(ctx, failing.Launches[0])
	}
	if err != nil {
		return fmt.Sprintf("%s fails too: %.200v", who, err)
	}
	return who + " is right"
}
