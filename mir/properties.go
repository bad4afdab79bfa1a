package mir

import "strings"

// Properties says how far a function has come. The first few describe IR, the rest machine IR.
type Properties uint32

// Passes name these in Needs and Gives.
const (
	// MemoryLaidOut: every LDS variable has its address.
	MemoryLaidOut Properties = 1 << iota
	// ABILowered: kernel arguments are loads.
	ABILowered
	// Expanded: no operation is left that needs control flow of its own.
	Expanded
	// Structured: reducible, no switch, loops with a preheader and one latch, blocks in wave order.
	Structured
	// Legal: only types and operations that the selector has rules for.
	Legal
	// UniformityMarked: divergent values carry their mark, and none is hidden by a loop exit.
	UniformityMarked

	// Selected: the function is machine IR.
	Selected
	// SSA: every virtual register has one definition, and phis remain.
	SSA
	// OperandsLegal: every instruction has an encoding that takes its kinds of operand.
	OperandsLegal
	// NoPhis: phis and tuples have become copies, and tied operands are one register.
	NoPhis
	// ExecMasked: branches are the wave's, and EXEC says which lanes run.
	ExecMasked
	// RegistersAssigned: no virtual register remains.
	RegistersAssigned
	// FrameLowered: the prologue, epilogue, calls and spills are real instructions.
	FrameLowered
	// CopiesLowered: copies are moves.
	CopiesLowered
	// MemoryOrdered: atomics, fences and volatile accesses have their cache bits and waits.
	MemoryOrdered
	// WaitsInserted: no result of a memory operation is touched before it has arrived.
	WaitsInserted
	// HazardsFixed: instructions stand as far apart as the chip requires.
	HazardsFixed
	// Encoded: the function has been turned into bytes or text.
	Encoded

	// Bundled: the ALU instructions of a VLIW chip stand in groups.
	Bundled
	// Forwarded: sources name the previous group's results where they can, and bank swizzles are chosen.
	Forwarded
	// ClausesFormed: instructions stand in clauses.
	ClausesFormed
	// ControlFlowFinal: the program that starts the clauses is complete, with its addresses.
	ControlFlowFinal
)

// String lists the properties by name, with commas between.
func (p Properties) String() string {
	names := make([]string, 0, 32)
	for name := range strings.FieldsSeq(propertyNames) {
		if p&1 != 0 {
			names = append(names, name)
		}
		p >>= 1
	}
	return strings.Join(names, ",")
}

const propertyNames = `memory-laid-out abi-lowered expanded structured legal uniformity-marked
	selected ssa operands-legal no-phis exec-masked registers-assigned frame-lowered copies-lowered
	memory-ordered waits-inserted hazards-fixed encoded bundled forwarded clauses-formed control-flow-final`
