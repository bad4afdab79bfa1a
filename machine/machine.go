// Package machine has the types of the machine model, and no chip's values.
//
// Each package under targets builds its chips' Model, and fx hands each pass the parts that it asks for.
// A plugin may decorate any of them. Registers and occupancy are the *isa.Chip, which is decorated likewise.
// The model describes a chip; what a function can switch, such as its wave size, is asked of its own isa.Target.
package machine

import "github.com/wavepipe/wavepipe/isa"

// Model is all that the passes know of a chip, beyond its instruction set and its registers.
type Model struct {
	Counters Counters
	Caches   Caches
	Hazards  Hazards
	Timing   Timing
	Quirks   Quirks
	Rules    Rules
	Legality Legality
}

// Legality tells the passes that work on IR whether a function's target has an instruction that does what op does.
// They expand what it lacks. A chip whose instructions are not those of package isa answers for its own.
type Legality func(t *isa.Target, op isa.Op) bool

// Parts is the fx constructor that takes a model apart.
func (m Model) Parts() (Counters, Caches, Hazards, Timing, Quirks, Rules, Legality) {
	return m.Counters, m.Caches, m.Hazards, m.Timing, m.Quirks, m.Rules, m.Legality
}
