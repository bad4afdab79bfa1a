// Package gcn is what the subtargets from gfx600 to gfx1250 share: their passes and pipelines,
// and the model of the first GCN chips, from which the later ones are told by their differences.
package gcn

import (
	"embed"
	"fmt"
	"slices"
	"sync"

	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/pipeline"
)

//go:embed pipelines/*.pipeline
var pipelines embed.FS

var offer = sync.OnceValue(func() fx.Option { return pipeline.Offer(passes) })

// Group is some chips of package isa that have one model.
type Group struct {
	model func() machine.Model
	names []string
}

// Chips returns the group of the named chips, which also answer to their old names.
func Chips(model func() machine.Model, names ...string) Group {
	g := Group{model: model}
	for _, name := range names {
		g.names = append(append(g.names, name), isa.Aliases(name)...)
	}
	return g
}

// Subtarget returns a subtarget whose module provides the *isa.Chip and each part of its machine.Model.
// Decorate those, not the *isa.Target: each function's target is made anew from the chip.
func Subtarget(name string, groups ...Group) pipeline.Subtarget {
	describe := func(s pipeline.Selection) (*isa.Chip, machine.Model, pipeline.Presets, error) {
		chip, known := isa.LookupChip(s.CPU)
		i := slices.IndexFunc(groups, func(g Group) bool { return slices.Contains(g.names, s.CPU) })
		if !known || i < 0 {
			return nil, machine.Model{}, nil, fmt.Errorf("unknown chip '%s'", s.CPU)
		}
		presets, err := pipeline.ReadPresets(pipelines)
		return chip, groups[i].model(), presets, err
	}
	s := pipeline.Subtarget{Name: name, Arch: "amdgcn",
		Module: fx.Options(offer(), fx.Provide(describe, newTarget, machine.Model.Parts))}
	for _, g := range groups {
		s.Chips = append(s.Chips, g.names...)
	}
	return s
}

func newTarget(chip *isa.Chip, s pipeline.Selection) (*isa.Target, error) {
	target, err := isa.NewTarget(chip, s.Features)
	if err != nil {
		return nil, fmt.Errorf("in -mattr: %w", err)
	}
	return target, nil
}
