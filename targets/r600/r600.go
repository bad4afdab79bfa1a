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
	"github.com/wavepipe/wavepipe/passes/show"
	"github.com/wavepipe/wavepipe/passes/structurize"
	"github.com/wavepipe/wavepipe/pipeline"
)

//go:embed pipelines/*.pipeline
var pipelines embed.FS

// Subtarget returns the subtarget.
func Subtarget() pipeline.Subtarget {
	s := pipeline.Subtarget{Name: "r600", Arch: "r600", Module: fx.Options(
		pipeline.Offer(abi.Module, expand.Module, legalize.Module, optimize.Module, settings.Module, show.Module, structurize.Module,
			own.Module),
		fx.Provide(newChip, describe, machine.Model.Parts),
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

// describe tells the IR passes of the chip. Its target has no feature and no instruction of package isa.
func describe(chip r600.Chip) (*isa.Target, machine.Model, pipeline.Presets, error) {
	const lanes, dwords = 64, 4 * r600.GPRs
	target := &isa.Target{
		Chip: isa.Chip{Name: chip.Name, LDSBytes: r600.LDSBytes, SGPRs: dwords, VGPRs: dwords}, WaveSize: lanes,
	}
	model := machine.Model{Legality: has, Quirks: machine.Quirks{
		IEEEMode: true, MinMaxIgnoreDenormals: true, FractBug: true, TrigNeedsFract: true,
		EmulatedSystemAtomics: true, // its memory is all its own
	}}
	presets, err := pipeline.ReadPresets(pipelines)
	return target, model, presets, err
}

// has picks what the selector can do among the operations that the IR passes would otherwise expand.
func has(_ *isa.Target, op isa.Op) bool {
	integerAtomic := op.Is(isa.Atomic) && !op.Info().Operands[0].Type.IsFloat()
	return integerAtomic || op == isa.VMadF32 || op == isa.VLdexpF32 || op == isa.VRsqClampF32
}
