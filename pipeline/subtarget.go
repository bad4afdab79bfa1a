package pipeline

import (
	"io/fs"
	"strings"

	"go.uber.org/fx"
)

// Subtarget is a group of chips that share their passes and pipelines.
type Subtarget struct {
	Name string
	// Arch is the first part of the triple: "amdgcn" or "r600".
	Arch string
	// Chips are the names that -mcpu takes for it.
	Chips []string
	// Module is given a Selection. It offers passes and provides Presets. If its chips are
	// described by package isa, it provides the *isa.Chip, its *isa.Target and the parts of its machine.Model too.
	Module fx.Option
}

// Selection is what the user asked of a subtarget.
type Selection struct {
	// CPU is one of the subtarget's Chips.
	CPU string
	// Features is a list of switches in the syntax of -mattr.
	Features string
	OS       OS
}

// Presets holds a subtarget's pipelines by name. "O0" to "O3" are llc's, "opt-O0" to "opt-O3" opt's.
type Presets map[string]string

// ReadPresets returns the pipelines in the files pipelines/NAME.pipeline.
func ReadPresets(files fs.FS) (Presets, error) {
	entries, err := fs.ReadDir(files, "pipelines")
	presets := Presets{}
	for _, entry := range entries {
		text, err := fs.ReadFile(files, "pipelines/"+entry.Name())
		if err != nil {
			return nil, err
		}
		presets[strings.TrimSuffix(entry.Name(), ".pipeline")] = string(text)
	}
	return presets, err
}
