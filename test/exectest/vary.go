package exectest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/targets"
)

// catalogue has the passes that all GCN subtargets share. Edits are drawn from it, so that a new pass or option is tried unasked.
var catalogue = sync.OnceValue(func() *pipeline.Catalogue {
	var parts struct {
		fx.In
		Passes  []*pipeline.Pass `group:"passes"`
		Presets pipeline.Presets
	}
	const cpu = "gfx900"
	err := fx.New(fx.NopLogger, fx.Supply(pipeline.Selection{CPU: cpu}), subtargetOf(cpu).Module, fx.Populate(&parts)).Err()
	if err != nil {
		panic(err)
	}
	c, err := pipeline.NewCatalogue(parts.Passes, parts.Presets)
	if err != nil {
		panic(err)
	}
	return c
})

func subtargetOf(cpu string) pipeline.Subtarget {
	all := targets.All()
	return all[slices.IndexFunc(all, func(s pipeline.Subtarget) bool { return slices.Contains(s.Chips, cpu) })]
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// Configs returns a random way to compile the program for each kind of chip that can run it.
func (s *Subject) Configs() []Config {
	var list []Config
	if s.options.R600 {
		for _, level := range []wavepipe.Level{wavepipe.O0, wavepipe.O2, wavepipe.O3} {
			list = append(list, Config{Triple: "r600", CPU: pick(s.random, subtargetOf("cypress").Chips...), Level: level})
		}
		return list
	}
	for _, c := range Chips() {
		chip, _ := isa.LookupChip(c.CPU)
		if s.Flat && !chip.Features.Has(isa.FlatAddressing) || s.DPP && !chip.Features.Has(isa.HasDPP) {
			continue
		}
		list = append(list, s.vary(c))
	}
	return list
}

func (s *Subject) vary(c Config) Config {
	r := s.random
	if r.IntN(3) == 0 {
		chip, _ := isa.LookupChip(pick(r, subtargetOf(c.CPU).Chips...))
		c.CPU = chip.Name
	}
	if r.IntN(5) == 0 {
		c.Features = strings.TrimPrefix(c.Features+","+pick(r, switches(c.CPU)...), ",")
	}
	c.Level = pick(r, wavepipe.O0, wavepipe.O0, wavepipe.O1, wavepipe.O2, wavepipe.O2, wavepipe.O2, wavepipe.O3, wavepipe.O3, wavepipe.O3, wavepipe.O3)
	if r.IntN(5) == 0 || s.options.ForOpt {
		c.Optimize = pick(r, "default<O1>", "default<O2>", "default<O3>", "default<O3>", someOptimizations(r))
	}
	calls := s.Stack
	if r.IntN(6) == 0 && !s.Flat && !calls { // only HSA gives flat access to scratch, and a stack of unknown size
		c.Triple = pick(r, "amdgcn", "amdgcn-mesa-mesa3d")
	}
	if r.IntN(8) == 0 {
		c.edit(pick(r, "default<llvm18>", "default<global-isel>"))
	}
	if r.IntN(4) == 0 {
		for range pick(r, 1, 1, 2, 5) {
			c.editAtRandom(r)
		}
	}
	if s.options.Linkable { // the other part must find our functions, and have the registers that it expects
		if strings.Contains(c.Passes+c.Optimize, "internalize") {
			c.Passes, c.Optimize = "", ""
		}
	} else if r.IntN(4) == 0 {
		vgprs, sgprs := 12+r.IntN(20), 30+r.IntN(12)
		if calls { // the calling convention has registers of its own
			vgprs, sgprs = vgprs+30, sgprs+18
		}
		c.edit(fmt.Sprintf("set(allocate-registers<vgprs=%d;sgprs=%d>)", vgprs, sgprs))
	}
	return c
}

// switches returns the settings of -mattr that make a difference on a chip.
func switches(cpu string) []string {
	chip, _ := isa.LookupChip(cpu)
	list := []string{"-unaligned-access-mode"}
	for _, s := range [...]struct {
		needs isa.Feature
		names string
	}{
		{isa.XnackSupport, "+xnack -xnack"}, {isa.SramEccSupport, "-sramecc"}, {isa.WGPs, "+cumode"},
		{isa.UnifiedVGPRFile, "+tgsplit"}, {isa.True16, "+real-true16 -real-true16"}, {isa.Addr64, "-flat-for-global"},
	} {
		if chip.Features.Has(s.needs) {
			list = append(list, strings.Fields(s.names)...)
		}
	}
	return list
}

func optionalPasses() []*pipeline.Pass {
	return slices.DeleteFunc(slices.Clone(catalogue().Passes()), func(p *pipeline.Pass) bool { return !p.Optional })
}

// someOptimizations returns passes of opt in a random order.
func someOptimizations(r *rand.Rand) string {
	names := []string{"sroa"}
	for passes := optionalPasses(); len(names) < 8; {
		if p := pick(r, passes...); p.Needs == 0 && (p.Func != nil || p.Module != nil) && p.Name != "fall-back" {
			names = append(names, p.Name)
		}
	}
	return strings.Join(names, ",")
}

func (c *Config) edit(text string) { c.Passes = strings.TrimPrefix(c.Passes+","+text, ",") }

func (c Config) steps() (pipeline.Pipeline, error) {
	steps, err := catalogue().Build(pipeline.Defaults{Level: string(c.Level)}, pipeline.Source{Text: cmp.Or(c.Passes, "default")})
	if err != nil {
		return nil, err
	}
	steps = slices.DeleteFunc(steps, pipeline.Step.IsPoint)
	return steps, steps.Check(0, catalogue())
}

// editAtRandom drops, moves or adds an optional pass, or changes an option, in any way that the passes declare to be right.
func (c *Config) editAtRandom(r *rand.Rand) {
	steps, err := c.steps()
	for kind := r.IntN(4); err == nil; {
		edited, pass, place := *c, pick(r, steps...).Pass, pick(r, steps...).Pass
		switch {
		case kind == 0 && pass.Optional:
			edited.edit("disable<" + pass.Name + ">")
		case kind == 1 && pass.Optional:
			edited.edit(fmt.Sprintf("disable<%s>,insert-before<%s>(%[1]s)", pass.Name, place.Name))
		case kind == 2:
			edited.edit(fmt.Sprintf("insert-before<%s>(%s)", place.Name, pick(r, optionalPasses()...).Name))
		case kind == 3 && len(pass.Options) > 0:
			edited.edit(fmt.Sprintf("set(%s<%s>)", pass.Name, setting(r, pick(r, pass.Options...))))
		default:
			kind = r.IntN(4)
			continue
		}
		if _, refusal := edited.steps(); refusal == nil {
			*c = edited
			return
		}
	}
}

func setting(r *rand.Rand, o pipeline.Option) string {
	switch o.Kind {
	case pipeline.BoolOption:
		return pick(r, "", "no-") + o.Name
	case pipeline.ChoiceOption:
		return o.Name + "=" + pick(r, o.Choices...)
	case pipeline.IntOption:
		usual, _ := strconv.Atoi(o.Default)
		return fmt.Sprint(o.Name, "=", pick(r, usual/4, usual*4))
	}
	return o.Name + "=" + o.Default
}
