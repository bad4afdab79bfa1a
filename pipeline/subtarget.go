package pipeline

import "go.uber.org/fx"

// Subtarget is a group of chips that share their passes and pipelines.
type Subtarget struct {
	Name string
	// Arch is the first part of the triple: "amdgcn" or "r600".
	Arch string
	// Chips are the names that -mcpu takes for it.
	Chips []string
	// Module is given a Selection. It offers passes and provides Presets. If its chips are
	// described by package isa, it provides the *isa.Chip and its *isa.Target too.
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
