package machine

import (
	"fmt"
	"io"
)

// Options adjusts a run. The zero value is ready for use.
type Options struct {
	// MaxInstructions is how many instructions the waves of one work-group may execute before the run
	// counts as an endless loop. Zero means 50 million.
	MaxInstructions uint64
	// StackSize is the bytes of scratch that each lane gets for a stack of unknown depth. Zero means 16 KiB.
	StackSize uint32
	// WaveSize is 32 or 64, for code without a descriptor to say so. Zero means the chip's default.
	WaveSize int
	// Seed picks the garbage in unwritten registers and memory.
	Seed uint32
	// Timing turns on the latency model, which fills Stats.Timing.
	Timing bool
	// Strict makes faults of what would be Stats.Warnings.
	Strict bool
	// Trace, if set, receives a line for each executed instruction.
	Trace io.Writer
}

// ArgKind says what a kernel argument is.
type ArgKind uint8

// The kinds of argument.
const (
	ByValue ArgKind = iota
	Pointer
	Local
)

func (k ArgKind) String() string { return [...]string{"a value", "a buffer", "local memory"}[k] }

// Arg is a kernel argument whose buffer, if it has one, is already mapped.
type Arg struct {
	Kind    ArgKind
	Value   []byte // ByValue
	Address uint64 // Pointer
	Size    uint32 // Local
}

// Dispatch is one launch of a kernel.
type Dispatch struct {
	Kernel      string
	Grid, Block [3]uint32
	Dimensions  int
	DynamicLDS  uint32 // bytes after the kernel's own LDS, and before that of the arguments
	Args        []Arg
	Memory      *Memory
}

// Fault reports that the code broke a rule of the hardware.
type Fault struct {
	Rule        string // the rule's name, such as "wait-vmcnt"
	Address     uint64 // of the instruction, as a disassembler shows it
	Place       string // the same, as a symbol and an offset
	Instruction string
	Register    string // if the rule is about one
	Detail      string
	Group       [3]uint32
	Wave        int
}

func (f *Fault) Error() string {
	instruction := ""
	if f.Instruction != "" {
		instruction = " `" + f.Instruction + "`"
	}
	return fmt.Sprintf("%s: %s, at %#x (%s)%s in wave %d of work-group %d,%d,%d",
		f.Rule, f.Detail, f.Address, f.Place, instruction, f.Wave, f.Group[0], f.Group[1], f.Group[2])
}

// Stats describes a run.
type Stats struct {
	Workgroups   uint64       `json:"workgroups"`
	Waves        uint64       `json:"waves"`
	WaveSize     int          `json:"wave_size"`
	Instructions Instructions `json:"instructions"`
	Traffic      Traffic      `json:"traffic"`
	Occupancy    Occupancy    `json:"occupancy"`
	Timing       *Timing      `json:"timing,omitempty"`
	// Warnings has the first breach, in LLVM's code, of each rule that was found after LLVM 22.
	Warnings []*Fault `json:"-"`
}

// Instructions counts what the waves executed, by unit. A dual-issue pair counts once.
type Instructions struct {
	Total   uint64 `json:"total"`
	SALU    uint64 `json:"salu"`
	VALU    uint64 `json:"valu"`
	Trans   uint64 `json:"trans"`
	SMEM    uint64 `json:"smem"`
	VMEM    uint64 `json:"vmem"`
	LDS     uint64 `json:"lds"`
	Branch  uint64 `json:"branch"`
	Control uint64 `json:"control"` // waits, barriers, no-ops and messages
}

// Traffic counts the bytes that were accessed. An atomic counts as a read and a write.
type Traffic struct {
	ScalarRead   uint64 `json:"scalar_read"`
	GlobalRead   uint64 `json:"global_read"`
	GlobalWrite  uint64 `json:"global_write"`
	LDSRead      uint64 `json:"lds_read"`
	LDSWrite     uint64 `json:"lds_write"`
	ScratchRead  uint64 `json:"scratch_read"`
	ScratchWrite uint64 `json:"scratch_write"`
}

// Occupancy says how many waves fit on a SIMD, and why no more.
type Occupancy struct {
	WavesPerSIMD int    `json:"waves_per_simd"`
	LimitedBy    string `json:"limited_by"` // "hardware", "vgprs", "sgprs" or "lds"
	VGPRs        uint32 `json:"vgprs"`
	SGPRs        uint32 `json:"sgprs"`
	LDSBytes     uint32 `json:"lds_bytes"`
	ScratchBytes uint32 `json:"scratch_bytes"` // of one lane
}

// Timing is the latency model's estimate. All but EstimatedCycles are summed over the waves.
type Timing struct {
	EstimatedCycles  uint64  `json:"estimated_cycles"` // for the whole grid on one compute unit
	IssueCycles      uint64  `json:"issue_cycles"`
	MemoryStalls     uint64  `json:"memory_stalls"`
	DependencyStalls uint64  `json:"dependency_stalls"`
	BarrierStalls    uint64  `json:"barrier_stalls"`
	Stalls           []Stall `json:"stalls"` // the worst places, worst first
}

// Stall is an instruction at which waves stood still.
type Stall struct {
	Address     uint64 `json:"address"`
	Place       string `json:"place"`
	Instruction string `json:"instruction"`
	Executed    uint64 `json:"executed"`
	Cycles      uint64 `json:"cycles"`
}
