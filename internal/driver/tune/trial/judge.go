package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/wavepipe/wavepipe/sim"
)

// launchesOf reads nothing from this machine, whatever paths the launch file has.
func (b *Bench) launchesOf(ctx context.Context, k *Kernel) ([]*sim.Launch, error) {
	if len(k.Launch) == 0 {
		return nil, nil
	}
	return sim.ReadLaunchesWith(k.Launch[0].Name, func(name string) ([]byte, error) {
		i := slices.IndexFunc(k.Launch, func(f File) bool { return f.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("%s did not come with the launch file", name)
		}
		return b.fetch(ctx, k.Launch[i].Digest)
	})
}

// AddLaunch gives a kernel a launch file and the files that it names, and reports whether that expects any results.
func (f Files) AddLaunch(k *Kernel, path string, read func(path string) ([]byte, error)) (expects bool, err error) {
	folder := filepath.Dir(path)
	launches, err := sim.ReadLaunchesWith(filepath.Base(path), func(name string) ([]byte, error) {
		whole := name
		if !filepath.IsAbs(name) {
			whole = filepath.Join(folder, name)
		}
		data, err := read(whole)
		k.Launch = append(k.Launch, f.Add(name, data))
		return data, err
	})
	if err != nil && folder != "." {
		err = fmt.Errorf("in %s: %w", folder, err)
	}
	return expectsResults(launches), err
}

func expectsResults(launches []*sim.Launch) bool {
	return slices.ContainsFunc(launches, func(l *sim.Launch) bool {
		return slices.ContainsFunc(slices.Concat(l.Args, l.Globals), func(a sim.Arg) bool { return a.Expect != nil })
	})
}

func (b *Bench) judge(ctx context.Context, s *subject, code []byte) (Outcome, error) {
	if len(s.launches) == 0 {
		return Outcome{Verdict: Unrun}, nil
	}
	trouble, err := s.reference.get(ctx, "", func() (string, error) {
		if err := b.expectSomething(ctx, s); err != nil {
			return "the launch file expects nothing, and at -O0: " + err.Error(), nil
		}
		return "", nil
	})
	if err != nil || trouble != "" {
		return failure(Wrong, errors.New(trouble)), err
	}
	program, err := sim.Load(code)
	if err != nil { // another compiler's object does not link
		return failure(Refused, err), nil
	}
	o := Outcome{Verdict: Right, Chip: program.Chip()}
	if s.Measure != "" {
		o.Cost, err = b.measure(ctx, s, code)
	} else {
		err = simulate(ctx, program, s.launches, true, func(l *sim.Launch, result *sim.Result) error {
			if waves := result.Stats.Occupancy.WavesPerSIMD; o.Waves == 0 || waves < o.Waves {
				o.Waves = waves
			}
			if timing := result.Stats.Timing; timing != nil {
				o.Cost += float64(timing.EstimatedCycles)
			}
			o.Executed += result.Stats.Instructions.Total
			return l.Check(result)
		})
	}
	if err != nil {
		return failure(Wrong, err), nil
	}
	return o, nil
}

func simulate(
	ctx context.Context, p *sim.Program, launches []*sim.Launch, timing bool, take func(*sim.Launch, *sim.Result) error,
) error {
	session := p.NewSession()
	for _, launch := range launches {
		result, err := session.Run(ctx, launch, sim.Options{Timing: timing, Threads: 1})
		if err == nil {
			err = take(launch, result)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// expectSomething makes the results at -O0 the expected ones, if the launch file has none.
func (b *Bench) expectSomething(ctx context.Context, s *subject) error {
	if expectsResults(s.launches) {
		return nil
	}
	r := clone(s.request)
	r.Level, r.Preset, r.Pipelines = "O0", "", nil
	// Plugins' passes are on trial, but the chip may be a plugin's too.
	r.Plugins = slices.DeleteFunc(r.Plugins, func(path string) bool {
		plugin, err := b.driver.Plugins.Load(ctx, path, pluginLimit, io.Discard)
		if err == nil {
			defer b.driver.Plugins.Release(plugin)
		}
		return err == nil && len(plugin.Subtargets) == 0
	})
	code, err := compile(ctx, &b.driver, r, io.Discard)
	if err != nil {
		return err
	}
	program, err := sim.Load(code)
	if err != nil {
		return err
	}
	var results []*sim.Result
	if err := simulate(ctx, program, s.launches, false, func(_ *sim.Launch, result *sim.Result) error {
		results = append(results, result)
		return nil
	}); err != nil {
		return err
	}
	for n, launch := range s.launches {
		for i, buffer := range results[n].Buffers {
			launch.Args[i].Expect = buffer
		}
		for i, global := range results[n].Globals {
			if launch.Globals[i].Type != "" {
				launch.Globals[i].Expect = global
			}
		}
	}
	return nil
}
