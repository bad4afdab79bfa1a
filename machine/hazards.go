package machine

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// Hazards are the orderings that a chip leaves to the compiler.
type Hazards struct {
	Rows []Hazard

	// The rest involve more than two instructions.

	// Replayed holds the kinds of access of which, with xnack, a page fault repeats a whole run.
	Replayed Kinds
	// PartialForwarding: in wave64, results from both sides of a change of EXEC must be waited for.
	PartialForwarding bool
	// MaskWrite: in wave64, a wait must follow a write to an SGPR that a vector instruction read as a lane mask.
	MaskWrite bool
	// SGPRRead: once a vector instruction has read part of an SGPR pair, each write to it must be waited for.
	SGPRRead bool
	// ScratchBase: a write to s102 or s103 must be waited for before the flat scratch base is read.
	ScratchBase bool
	// FirstAccessAlone: a wave's first vector memory instruction must not be in a clause.
	FirstAccessAlone bool
	// BeforeFarBranch, if not zero, is the wait that lets the assembler overwrite SGPRs after the rows have
	// been applied.
	BeforeFarBranch isa.Depctr
	// PairMisreads, if set, reports whether a dual-issue pair that can be encoded may still read a wrong value.
	PairMisreads func(t *isa.Target, x, y *isa.Inst) bool
}

// WatchesSGPRs reports whether a write to an SGPR can be a hazard long after the register was read.
func (h *Hazards) WatchesSGPRs() bool { return h.MaskWrite || h.SGPRRead || h.ScratchBase }

// Set adds rows, each in place of any that has its name.
func (h *Hazards) Set(rows ...Hazard) {
	for _, row := range rows {
		h.Remove(row.Name)
	}
	h.Rows = append(h.Rows, rows...)
}

// Remove takes out the row of a name.
func (h *Hazards) Remove(name string) {
	h.Rows = slices.DeleteFunc(h.Rows, func(row Hazard) bool { return row.Name == name })
}

// Hazard is a trigger, a consumer that follows a producer, and its cure.
type Hazard struct {
	Name string
	// Without a Producer, a consumer needs the cure whatever came before, and Linked is given nil.
	Producer, Consumer Kinds
	// Across, if set, limits the row to pairs with an instruction of those kinds between them.
	Across Kinds
	// Linked, if set, reports whether two instructions of those kinds are a hazard.
	Linked func(producer, consumer *mir.Inst) bool

	Cure Cure
	// Reach is the distance that the two must keep. Where that varies it is the largest, and Distance gives each.
	Reach    int
	Distance func(t *Timing, producer, consumer *mir.Inst) int
	// A hazard that no distance ends lasts Until some instruction, and its cure is Insert.
	// Opens, if set, says which instructions of the producer's kinds begin it.
	Opens, Until func(*mir.Inst) bool
	// Op and Args are the instruction that the cure Insert adds.
	Op   isa.Op
	Args []mir.Operand
}

// Cure is what ends a hazard, which also decides what its distance counts.
type Cure uint8

// The cures.
const (
	// ScalarNops counts wait states, and adds s_nop.
	ScalarNops Cure = iota
	// VectorNops counts vector instructions, and adds v_nop.
	VectorNops
	// VectorMove counts vector instructions other than v_nop, and adds a move of a register to itself.
	VectorMove
	// WaitForVector counts vector instructions, and waits until their results are written.
	// A second transcendental or any vector memory or LDS instruction ends the hazard.
	WaitForVector
	// Insert adds the row's own instruction.
	Insert
)
