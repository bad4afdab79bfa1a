// Leanchip is a whole subtarget as a plugin. With -mcpu=gfx900-lean it compiles for a gfx900 whose waves
// have 32 VGPRs, and that waits for memory before every instruction.
package main

import (
	"maps"

	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins"
	"github.com/wavepipe/wavepipe/targets/gfx900"
)

func main() {
	lean := gfx900.Subtarget()
	lean.Name, lean.Chips = "lean", []string{"gfx900-lean"}
	lean.Module = fx.Options(lean.Module, fx.Decorate(selectBase, limitRegisters, waitEverywhere))
	plugins.ServeSubtargets(lean)
}

func selectBase(s pipeline.Selection) pipeline.Selection {
	s.CPU = "gfx900"
	return s
}

func limitRegisters(base *isa.Chip) *isa.Chip {
	chip := *base
	chip.VGPRs = 32
	return &chip
}

func waitEverywhere(base pipeline.Presets) pipeline.Presets {
	presets := maps.Clone(base)
	for _, level := range []string{"O0", "O1", "O2", "O3"} {
		presets[level] += "\nset(insert-waits<everywhere>)"
	}
	return presets
}
