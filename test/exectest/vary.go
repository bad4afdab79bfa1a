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

type stockParts struct {
	fx.In
	Passes  []*pipeline.Pass `group:"passes"`
	Presets pipeline.Presets
}

// stock has the passes that all GCN subtargets share. Edits are drawn from them, so that a new one is tried unasked.
var stock = sync.OnceValues(func() (*pipeline.Catalogue, pipeline.Presets) {
	var parts stockParts
	const cpu = "gfx900"
	err := fx.New(fx.NopLogger, fx.Supply(pipeline.Selection{CPU: cpu}), subtargetOf(cpu).Module, fx.Populate(&parts)).Err()
	if err != nil {
		panic(err)
	}
	c, err := pipeline.NewCatalogue(parts.Passes, parts.Presets)
	if err != nil {
		panic(err)
	}
	return c, parts.Presets
})

func subtargetOf(cpu string) pipeline.Subtarget {
	all := targets.All()
	return all[slices.IndexFunc(all, func(s pipeline.Subtarget) bool { return slices.Contains(s.Chips, cpu) })]
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// Configs returns a random way to compile the program for each kind of chip that can run it.
func (s *Subject) Configs() []Config {
	var list []Config
	catalogue, _ := stock()
	v := cmp.Or(s.bench.variety, &Variety{catalogue: catalogue})
	if s.options.R600 {
		chips := v.CPUs
		if len(chips) == 0 {
			chips = subtargetOf("cypress").Chips
		}
		for _, level := range []wavepipe.Level{wavepipe.O0, wavepipe.O2, wavepipe.O3} {
			list = append(list, Config{Triple: "r600", CPU: pick(s.random, chips...), Level: level, Passes: v.Passes})
		}
		return list
	}
	for _, c := range s.bench.Chips() {
		chip, known := isa.LookupChip(c.Chip())
		if !known || s.Flat && !chip.Features.Has(isa.FlatAddressing) || s.DPP && !chip.Features.Has(isa.HasDPP) {
			continue
		}
		list = append(list, s.vary(v, c))
	}
	return list
}

func (s *Subject) vary(v *Variety, c Config) Config {
	r := s.random
	if r.IntN(3) == 0 && len(v.CPUs) == 0 {
		chip, _ := isa.LookupChip(pick(r, subtargetOf(c.CPU).Chips...))
		c.CPU = chip.Name
	}
	if r.IntN(5) == 0 {
		c.Features = strings.TrimPrefix(c.Features+","+pick(r, switches(c.Chip())...), ",")
	}
	c.Level = pick(r, wavepipe.O0, wavepipe.O0, wavepipe.O1, wavepipe.O2, wavepipe.O2, wavepipe.O2, wavepipe.O3, wavepipe.O3, wavepipe.O3, wavepipe.O3)
	if r.IntN(5) == 0 || s.options.ForOpt {
		c.Optimize = pick(r, "default<O1>", "default<O2>", "default<O3>", "default<O3>", v.someOptimizations(r))
	}
	if r.IntN(6) == 0 && !s.Flat && !s.Stack { // only HSA gives flat access to scratch, and a stack of unknown size
		c.Triple = pick(r, "amdgcn", "amdgcn-mesa-mesa3d")
	}
	given := c.Passes
	edits := !v.Plain && c.Base == "" // a plugin's subtarget has passes and presets of its own
	if c.Passes = v.Passes; r.IntN(8) == 0 && edits && v.Passes == "" {
		c.edit(pick(r, "default<llvm18>", "default<global-isel>"))
	}
	if _, err := v.steps(c); err != nil || v.placeGuests(&c, r) != nil { // the level lacks what they need
		c.Level, c.Passes = wavepipe.O2, given
	}
	if edits {
		s.editPipeline(v, &c)
	}
	if s.options.Linkable && strings.Contains(c.Passes+c.Optimize, "internalize") { // the other part must find our functions
		c.Level, c.Passes, c.Optimize = wavepipe.O2, given, ""
	}
	return c
}

func (s *Subject) editPipeline(v *Variety, c *Config) {
	r := s.random
	if r.IntN(4) == 0 {
		for range pick(r, 1, 1, 2, 5) {
			v.editAtRandom(c, r)
		}
	}
	if !s.options.Linkable && r.IntN(4) == 0 { // else the other part expects all the registers
		vgprs, sgprs := 12+r.IntN(20), 30+r.IntN(12)
		if s.Stack { // the calling convention has registers of its own
			vgprs, sgprs = vgprs+30, sgprs+18
		}
		v.tryEdit(c, fmt.Sprintf("set(allocate-registers<vgprs=%d;sgprs=%d>)", vgprs, sgprs))
		if r.IntN(2) == 0 { // the scheduler then moves code between blocks, and plans after the spills
			v.tryEdit(c, fmt.Sprintf("set(schedule<vgprs=%d>)", vgprs))
		}
	}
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

func (v *Variety) optionalPasses() []*pipeline.Pass {
	return slices.DeleteFunc(v.catalogue.Passes(), func(p *pipeline.Pass) bool { return !p.Optional })
}

// someOptimizations returns passes of opt in a random order.
func (v *Variety) someOptimizations(r *rand.Rand) string {
	names := []string{"sroa"}
	for passes := v.optionalPasses(); len(names) < 8; {
		if p := pick(r, passes...); p.Needs == 0 && (p.Func != nil || p.Module != nil) && p.Name != "fall-back" {
			names = append(names, p.Name)
		}
	}
	return strings.Join(names, ",")
}

func (c *Config) edit(text string) { c.Passes = strings.TrimPrefix(c.Passes+","+text, ",") }

func (v *Variety) steps(c Config) (pipeline.Pipeline, error) {
	steps, err := v.catalogue.Build(pipeline.Defaults{Level: string(c.Level)}, pipeline.Source{Text: cmp.Or(c.Passes, "default")})
	if err != nil {
		return nil, err
	}
	steps = slices.DeleteFunc(steps, pipeline.Step.IsPoint)
	return steps, steps.Check(0, v.catalogue)
}

// tryEdit makes an edit if the passes declare the result to be right.
func (v *Variety) tryEdit(c *Config, text string) bool {
	edited := *c
	edited.edit(text)
	if _, refusal := v.steps(edited); refusal != nil {
		return false
	}
	*c = edited
	return true
}

// editAtRandom drops, moves or adds an optional pass, or changes an option, in any way that the passes declare to be right.
func (v *Variety) editAtRandom(c *Config, r *rand.Rand) {
	steps, err := v.steps(*c)
	for kind := r.IntN(4); err == nil; {
		edit, pass, place := "", pick(r, steps...).Pass, pick(r, steps...).Pass
		switch {
		case kind == 0 && pass.Optional:
			edit = "disable<" + pass.Name + ">"
		case kind == 1 && pass.Optional:
			edit = fmt.Sprintf("disable<%s>,insert-before<%s>(%[1]s)", pass.Name, place.Name)
		case kind == 2:
			edit = fmt.Sprintf("insert-before<%s>(%s)", place.Name, pick(r, v.optionalPasses()...).Name)
		case kind == 3 && len(pass.Options) > 0:
			edit = fmt.Sprintf("set(%s<%s>)", pass.Name, setting(r, pick(r, pass.Options...)))
		default:
			kind = r.IntN(4)
			continue
		}
		if v.tryEdit(c, edit) {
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
