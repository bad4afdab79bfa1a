// Package r600 describes the Evergreen chips of the R600 family: their instructions, encodings and text.
//
// A program is a list of control-flow instructions (CF) followed by the clauses that they start.
// An ALU clause is a list of groups of up to five instructions, each group followed by its literals.
// Addresses count 64-bit slots from the start of the program.
package r600

// Chip is one processor.
type Chip struct {
	Name     string
	Machine  uint32 // in the flags of an ELF header
	WaveSize int
	FMA      bool // has the fused multiply-add
	PushBug  bool // ALU_PUSH_BEFORE fails where the push crosses into a new stack entry
}

// Chips returns the chips that the package describes.
func Chips() []Chip {
	return []Chip{
		{Name: "cedar", Machine: 0x08, WaveSize: 32, PushBug: true},
		{Name: "cypress", Machine: 0x09, WaveSize: 64, FMA: true},
		{Name: "juniper", Machine: 0x0a, WaveSize: 64},
		{Name: "redwood", Machine: 0x0b, WaveSize: 64, PushBug: true},
		{Name: "sumo", Machine: 0x0c, WaveSize: 64, PushBug: true},
	}
}

// The limits of all chips.
const (
	GPRs             = 128
	LDSBytes         = 32 << 10
	MaxLiterals      = 4   // of one group
	MaxClauseSlots   = 128 // of one ALU clause, with its literals
	MaxClauseFetches = 16
)

// The registers that the .AMDGPU.config section sets for each kernel, in this order.
const (
	ConfigResources     = 0x0288d4 // the GPR count, and from bit 8 the stack entries
	ConfigShaderControl = 0x02880c
	ConfigLDS           = 0x0288e8 // in dwords
)

// The buffers that fetches read.
const (
	GlobalBuffer    = 1
	CodeBuffer      = 2 // the text section, which holds the constant tables
	ParameterBuffer = 3
)

func field(word uint64, at, width int) uint32 { return uint32(word >> at & (1<<width - 1)) }

func bit(word uint64, at int) bool { return word>>at&1 != 0 }

func flag(set bool, at int) uint64 {
	if set {
		return 1 << at
	}
	return 0
}

func choose(cond bool, yes, no string) string {
	if cond {
		return yes
	}
	return no
}

const channels = "XYZW"
