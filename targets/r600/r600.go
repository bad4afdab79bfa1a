// Package r600 is the subtarget of the Evergreen chips.
package r600

import (
	"embed"
	"fmt"

	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/isa/r600"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/passes/abi"
	"github.com/wavepipe/wavepipe/passes/expand"
	"github.com/wavepipe/wavepipe/passes/legalize"
	"github.com/wavepipe/wavepipe/passes/optimize"
	own "github.com/wavepipe/wavepipe/passes/r600"
	"github.com/wavepipe/wavepipe/passes/settings"
	"github.com/wavepipe/wavepipe/passes/structurize"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/targets/gfx600"
)

//go:embed pipelines/*.pipeline
var pipelines embed.FS

// Subtarget returns the subtarget.
func Subtarget() pipeline.Subtarget {
	s := pipeline.Subtarget{Name: "r600", Arch: "r600", Module: fx.Options(
		abi.Module, expand.Module, legalize.Module, optimize.Module, settings.Module, structurize.Module, own.Module,
		fx.Provide(newChip, newLegality, readPresets, gfx600.Model, machine.Model.Parts),
	)}
	for _, chip := range r600.Chips() {
		s.Chips = append(s.Chips, chip.Name)
	}
	return s
}

func newChip(s pipeline.Selection) (r600.Chip, error) {
	if s.Features != "" && s.OS == pipeline.NoOS {
		return r600.Chip{}, fmt.Errorf("in -mattr: %s has no switches", s.CPU)
	}
	for _, chip := range r600.Chips() {
		if chip.Name == s.CPU {
			return chip, nil
		}
	}
	return r600.Chip{}, fmt.Errorf("unknown chip '%s'", s.CPU)
}

// newLegality returns what the shared IR passes take the chip for. The oldest GCN chip has the same gaps:
// no 16-bit arithmetic, no packed operations, no flat addresses and no unaligned accesses.
func newLegality(chip r600.Chip) (*isa.Target, error) {
	oldest, _ := isa.LookupChip("gfx600")
	like := *oldest
	like.Name, like.Aliases, like.LDSBytes = chip.Name, nil, r600.LDSBytes
	like.Features = like.Features.With(isa.EmulatedSystemAtomics) // its memory is all its own
	return isa.NewTarget(&like, "")
}

func readPresets() (pipeline.Presets, error) { return pipeline.ReadPresets(pipelines) }
