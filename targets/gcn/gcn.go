// Package gcn is what the subtargets from gfx600 to gfx1250 share: their passes and pipelines.
package gcn

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"

	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/pipeline"
)

//go:embed pipelines/*.pipeline
var pipelines embed.FS

// Subtarget returns a subtarget for chips that package isa describes; their old names are added.
// Decorate its *isa.Chip, not its *isa.Target: each function's target is made anew from the chip.
func Subtarget(name string, chips ...string) pipeline.Subtarget {
	s := pipeline.Subtarget{Name: name, Arch: "amdgcn", Module: shared}
	for _, name := range chips {
		s.Chips = append(s.Chips, name)
		if chip, ok := isa.LookupChip(name); ok {
			s.Chips = append(s.Chips, chip.Aliases...)
		}
	}
	return s
}

var shared = fx.Options(passes, fx.Provide(newChip, newTarget, readPresets))

func newChip(s pipeline.Selection) (*isa.Chip, error) {
	chip, ok := isa.LookupChip(s.CPU)
	if !ok {
		return nil, fmt.Errorf("unknown chip '%s'", s.CPU)
	}
	return chip, nil
}

func newTarget(chip *isa.Chip, s pipeline.Selection) (*isa.Target, error) {
	target, err := isa.NewTarget(chip, s.Features)
	if err != nil {
		return nil, fmt.Errorf("in -mattr: %w", err)
	}
	return target, nil
}

func readPresets() (pipeline.Presets, error) {
	files, err := fs.ReadDir(pipelines, "pipelines")
	if err != nil {
		return nil, err
	}
	presets := pipeline.Presets{}
	for _, file := range files {
		text, err := pipelines.ReadFile("pipelines/" + file.Name())
		if err != nil {
			return nil, err
		}
		presets[strings.TrimSuffix(file.Name(), ".pipeline")] = string(text)
	}
	return presets, nil
}
