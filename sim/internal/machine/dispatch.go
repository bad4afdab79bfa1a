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
	// Timing turns on the timing model, which fills Stats.Timing.
	Timing bool
	// Profile does the same, and also fills Stats.Timing.Profile.
	Profile bool
	// ComputeUnits gives the chip so many, with its shared caches and its bandwidth in proportion. Zero leaves it as it is.
	ComputeUnits int
	// IgnoreRaces turns off the search for races and stale caches.
	IgnoreRaces bool
	// Threads bounds the threads of a launch. Zero means one for each core. Results do not depend on it.
	Threads int
	// Strict makes faults of what would be Stats.Warnings.
	Strict bool
	// Trace, if set, receives a line for each executed instruction.
	Trace io.Writer
	// TraceOnly, if set, picks the instructions that are traced.
	TraceOnly func(Step) bool
	// Output, if set, receives what the kernel prints, when the launch has ended or failed.
	Output io.Writer
	// Progress, if set, is told of each finished work-group, by one thread at a time. A launch may start over.
	Progress func(finished, total uint64)
}

// Step is an instruction that a wave has executed.
type Step struct {
	Group       [3]uint32
	Wave        int
	Address     uint64
	Instruction string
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
	Source      Source   // if the code object has a line table
	InlinedAt   []Source // the calls through which that line was inlined, the innermost first
	Register    string   // if the rule is about one
	Detail      string
	Group       [3]uint32
	Wave        int
}

func (f *Fault) Error() string {
	instruction := ""
	if f.Instruction != "" {
		instruction = " `" + f.Instruction + "`"
	}
	place := f.Place
	if f.Source.Line > 0 {
		place += fmt.Sprintf(", %s:%d", f.Source.File, f.Source.Line)
	}
	for _, call := range f.InlinedAt {
		place += fmt.Sprintf(", inlined at %s:%d", call.File, call.Line)
	}
	return fmt.Sprintf("%s: %s, at %#x (%s)%s in wave %d of work-group %d,%d,%d",
		f.Rule, f.Detail, f.Address, place, instruction, f.Wave, f.Group[0], f.Group[1], f.Group[2])
}
