package mir

import "github.com/wavepipe/wavepipe/isa"

const firstPseudo = isa.FirstPseudo

// Pseudo instructions. All are gone, or emit nothing, by the time the function is encoded.
const (
	// Copy dst, src copies registers or a constant. A copy from VGPRs to SGPRs
	// reads the first active lane, so its source must be uniform.
	Copy = firstPseudo + iota
	// Undef dst gives registers an arbitrary value.
	Undef
	// Tuple dst, parts... joins its sources; a None source of some size leaves a gap.
	Tuple
	// Phi dst, (value, block)... picks by the block that a lane came from.
	Phi
	// MaskPhi is a Phi of lane masks whose lanes may come from different blocks.
	MaskPhi
	// Sign dst, src, width applies the modifiers of src to a float of 16, 32 or 64 bits, or to a PairOfHalves.
	Sign
	// Address dst, symbol makes a 64-bit address from the PC; the relocation is RelLo or GOTLo.
	Address

	// Jump goes to the block's only successor.
	Jump
	// BranchSCC goes to the first successor if SCC is set, else to the second.
	BranchSCC
	// BranchDivergent mask sends each lane its own way.
	BranchDivergent
	// Return values... leaves the function; its sources are the registers that hold results.
	Return

	// Call results..., target, arguments... calls the address in target and clobbers the caller-saved registers.
	Call
	// Spill src stores vector registers in the frame at Offset, or SGPRs in the lanes from Offset/4 on.
	Spill
	// Reload dst loads what a Spill with that Offset stored.
	Reload
	// InlineAsm outputs..., clobbers..., inputs..., text is assembled once its registers are known. Its first
	// Sel outputs are tied to its first inputs, the text names operands as ${N}, and Offset is its source line.
	InlineAsm
	// Fence orders memory as Mem says.
	Fence
	// ScheduleBarrier mask emits nothing, and only the kinds in the mask are moved across it. With a size and an id as well, and not
	// Pinned, it asks for that many instructions of the kinds in mask to follow those of the id's last group.
	ScheduleBarrier
	// Indexed dst, m0, tuple, index reads the VGPR of a tuple that an SGPR picks. With a
	// value as well, dst is the whole tuple with that VGPR replaced, and is tied to it.
	Indexed
	// SetInactive dst, active, inactive is the first source, but to a WholeWave it is the second in the lanes that are off.
	SetInactive
	// WholeWave dst, src copies a value that must have been computed with all lanes on.
	WholeWave

	endPseudo
)

// PairOfHalves is the width operand of a Sign that changes both halves of a dword.
const PairOfHalves = 216

var pseudoInfo = [endPseudo - firstPseudo]isa.Info{
	Copy - firstPseudo:            {Name: "copy", Defs: 1},
	Undef - firstPseudo:           {Name: "undef", Defs: 1},
	Tuple - firstPseudo:           {Name: "tuple", Defs: 1},
	Phi - firstPseudo:             {Name: "phi", Defs: 1},
	MaskPhi - firstPseudo:         {Name: "mask_phi", Defs: 1},
	Sign - firstPseudo:            {Name: "sign", Defs: 1, Traits: isa.WritesSCC},
	Address - firstPseudo:         {Name: "address", Defs: 1, Traits: isa.WritesSCC},
	Jump - firstPseudo:            {Name: "jump", Traits: isa.Branch},
	BranchSCC - firstPseudo:       {Name: "branch_scc", Traits: isa.Branch | isa.ReadsSCC},
	BranchDivergent - firstPseudo: {Name: "branch_divergent", Traits: isa.Branch | isa.WritesSCC},
	Return - firstPseudo:          {Name: "return", Traits: isa.Branch},
	Call - firstPseudo:            {Name: "call", Traits: isa.SideEffects | isa.WritesSCC | isa.Load | isa.Store},
	Spill - firstPseudo:           {Name: "spill", Traits: isa.Store},
	Reload - firstPseudo:          {Name: "reload", Defs: 1, Traits: isa.Load},
	InlineAsm - firstPseudo:       {Name: "inline_asm", Traits: isa.SideEffects | isa.WritesSCC | isa.Load | isa.Store},
	Fence - firstPseudo:           {Name: "fence", Traits: isa.SideEffects},
	ScheduleBarrier - firstPseudo: {Name: "schedule_barrier", Traits: isa.SideEffects},
	Indexed - firstPseudo:         {Name: "indexed", Defs: 2},
	SetInactive - firstPseudo:     {Name: "set_inactive", Defs: 1},
	WholeWave - firstPseudo:       {Name: "whole_wave", Defs: 1, Traits: isa.WritesSCC},
}

// Info returns the table row of a real or pseudo instruction. A pseudo's row lists no operands.
func Info(op isa.Op) *isa.Info {
	if op >= firstPseudo {
		return &pseudoInfo[op-firstPseudo]
	}
	return op.Info()
}

// IsPseudo reports whether an operation is not one of the hardware's.
func IsPseudo(op isa.Op) bool { return op >= firstPseudo }
