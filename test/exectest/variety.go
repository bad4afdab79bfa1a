package exectest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/internal/driver"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/host"
	"github.com/wavepipe/wavepipe/targets"
)

// Variety says what a bench tests beside the stock compiler, and how far it may stray from that.
type Variety struct {
	Plugins       []string
	PluginTimeout time.Duration
	// Passes is a pipeline, or edits that every configuration has.
	Passes string
	// CPUs keeps to some chips. If the plugins have chips, those are the default.
	CPUs []string
	// Plain leaves the pipeline as the level and Passes make it.
	Plain bool
	R600  bool

	catalogue *pipeline.Catalogue
	guests    []*pipeline.Pass  // the plugins' passes
	bases     map[string]string // for a plugin's chip, the built-in one whose instructions it has
}

// Vary loads the plugins, and checks that there is a way to compile with them.
func (b *Bench) Vary(ctx context.Context, v Variety) (err error) {
	subtargets, outside := targets.All(), []string(nil)
	for _, path := range v.Plugins {
		plugin, err := (*host.Pool)(nil).Load(ctx, path, v.PluginTimeout, io.Discard)
		if err != nil {
			return err
		}
		plugin.Close()
		passes, err := plugin.PassesFor(host.Subtarget{})
		if err != nil {
			return err
		}
		v.guests = append(v.guests, passes...)
		for _, s := range plugin.Subtargets {
			subtargets, outside = append(subtargets, pipeline.Subtarget{Chips: s.Chips}), append(outside, s.Chips...)
		}
	}
	if len(v.CPUs) == 0 {
		v.CPUs = outside
	}
	b.variety, v.bases = &v, map[string]string{}
	for _, cpu := range v.CPUs {
		if _, err := driver.Find(subtargets, cpu); err != nil {
			return err
		}
		if slices.Contains(outside, cpu) {
			p, err := b.Ours(ctx, "define amdgpu_kernel void @k() { ret void }", Config{CPU: cpu})
			if err != nil {
				return fmt.Errorf("the simulator cannot run code for %s: %w", cpu, err)
			}
			v.bases[cpu] = p.Chip()
		}
	}
	first := b.Chips()[0]
	if _, err := b.Compiler.Pipeline(ctx, b.options(first)); err != nil {
		return err
	}
	catalogue, presets := stock()
	v.catalogue, err = pipeline.NewCatalogue(append(catalogue.Passes(), v.guests...), presets)
	if err != nil || v.R600 {
		return err
	}
	return v.placeGuests(&first, rand.New(rand.NewPCG(0, 0)))
}

// Stock returns the bench with no plugins and no pipeline of the user's.
func (b *Bench) Stock() *Bench {
	plain := *b
	plain.variety = nil
	return &plain
}

// Chips returns a configuration for each chip that is to be tested, in each of its wave sizes.
func (b *Bench) Chips() (list []Config) {
	v := cmp.Or(b.variety, &Variety{})
	if list = Chips(); v.R600 {
		list = []Config{{CPU: "cypress", Triple: "r600"}}
	}
	if len(v.CPUs) > 0 {
		list = nil
	}
	for _, cpu := range v.CPUs {
		c := Config{CPU: cpu, Base: v.bases[cpu]}
		if subtargetOf(c.Chip()).Arch == "r600" {
			c.Triple = "r600"
		}
		if list = append(list, c); slices.ContainsFunc(Chips(), func(kind Config) bool {
			return kind.Features != "" && slices.Contains(subtargetOf(kind.CPU).Chips, c.Chip())
		}) {
			c.Features = "+wavefrontsize64"
			list = append(list, c)
		}
	}
	for i := range list {
		list[i].Passes = v.Passes
		if v.catalogue != nil && !v.R600 {
			_ = v.placeGuests(&list[i], rand.New(rand.NewPCG(0, uint64(i)))) // Vary has reported what fits nowhere
		}
	}
	return list
}

// Changes reports, for each of the plugins' passes that a configuration can do without, whether it changes the code.
func (b *Bench) Changes(ctx context.Context, source string, c Config) map[string]bool {
	changes, v := map[string]bool{}, cmp.Or(b.variety, &Variety{})
	if len(v.guests) == 0 {
		return nil
	}
	with, err := b.Object(ctx, source, c)
	for _, guest := range v.guests {
		if other := c; err == nil && v.tryEdit(&other, "disable<"+guest.Name+">") {
			if without, err := b.Object(ctx, source, other); err == nil {
				changes[guest.Name] = !bytes.Equal(with, without)
			}
		}
	}
	return changes
}

// FlagsOf returns all the flags that make llc compile as the bench does.
func (b *Bench) FlagsOf(c Config) (text string) {
	for _, path := range cmp.Or(b.variety, &Variety{}).Plugins {
		text += flags.Quote("-load-pass-plugin="+path) + " "
	}
	return text + c.String()
}

func (b *Bench) options(c Config) wavepipe.Options {
	v := cmp.Or(b.variety, &Variety{})
	return wavepipe.Options{
		Triple: c.triple(), CPU: c.CPU, Features: c.Features, Level: c.Level, Passes: c.Passes, Verify: true, Workers: 1,
		Plugins: v.Plugins, PluginTimeout: v.PluginTimeout,
	}
}

// placeGuests puts each of the plugins' passes that is not yet in the pipeline at a place that it declares to be
// right, or in the stead of a pass that gives the same. Where the user has written the pipeline, that stands.
func (v *Variety) placeGuests(c *Config, r *rand.Rand) error {
	if v.Passes != "" {
		return nil
	}
	for _, guest := range v.guests {
		steps, err := v.steps(*c)
		if err != nil {
			return err
		}
		placed := slices.ContainsFunc(steps, func(s pipeline.Step) bool { return s.Pass.Name == guest.Name })
		for _, i := range r.Perm(len(steps)) {
			verb := "insert-before"
			if guest.Gives&steps[i].Pass.Gives != 0 {
				verb = "replace"
			}
			placed = placed || v.tryEdit(c, fmt.Sprintf("%s<%s>(%s)", verb, steps[i].Pass.Name, guest.Name))
		}
		if !placed {
			return fmt.Errorf("pass '%s' of plugin %s fits nowhere; say where with -passes", guest.Name, guest.Origin)
		}
	}
	return nil
}
