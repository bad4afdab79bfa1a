// Package sim runs AMDGPU code objects on the host, more strictly than hardware does: code that breaks a rule
// of the chip stops with a [Fault], and unwritten registers and memory hold garbage.
//
//	program, err := sim.Load(codeObject)
//	launch, err := sim.ReadLaunch("launch.json")
//	result, err := program.Run(ctx, launch, sim.Options{})
//	err = launch.Check(result)
package sim

import (
	"context"
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/sim/internal/gcn"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
	"github.com/wavepipe/wavepipe/sim/internal/r600"
)

type (
	// Options adjusts a run. The zero value is ready for use. Its fields are MaxInstructions (for one work-group),
	// StackSize, WaveSize (for code without a descriptor), Seed (of the garbage), Timing, Profile, ComputeUnits,
	// IgnoreRaces, Threads, Strict, Trace, TraceOnly, Output (for what the kernel prints) and Progress.
	Options = machine.Options
	// Fault is the error for code that breaks a rule of the hardware. It has the Rule's name, the Address,
	// Place and text of the Instruction, the Register if there is one, a Detail, and the Group and Wave.
	Fault = machine.Fault
	// Stats describes a run: its Instructions, Traffic, Occupancy and, if Options.Timing is set, Timing.
	Stats = machine.Stats
	// Instructions counts executed instructions by unit.
	Instructions = machine.Instructions
	// Traffic counts the bytes read and written in each kind of memory.
	Traffic = machine.Traffic
	// Occupancy says how many waves fit on a SIMD, and why no more.
	Occupancy = machine.Occupancy
	// Timing is the timing model's estimate: EstimatedCycles, what is the Bound, and where the Stalls are.
	Timing = machine.Timing
	// Stall is an instruction at which waves stood still.
	Stall = machine.Stall
	// Resource is a part of the chip, with the share of the time for which it was Busy.
	Resource = machine.Resource
	// Profile says where the time went: the cost of all Instructions, and a Timeline.
	Profile = machine.Profile
	// InstructionCost is what one instruction cost. Its Cycles are by the [Causes].
	InstructionCost = machine.InstructionCost
	// WaveLife is a wave on a timeline.
	WaveLife = machine.WaveLife
	// Source is a Line of a source File.
	Source = machine.Source
	// Step is an executed instruction, as Options.TraceOnly sees it: its Group, Wave, Address and Instruction.
	Step = machine.Step
)

// Causes names what a wave can spend time on.
func Causes() [9]string { return machine.Causes() }

// Program is a loaded code object. It may be run any number of times, from many goroutines at once.
type Program struct{ code family }

// family is what the simulator of each architecture offers.
type family interface {
	Chip() string
	Kernels() []string
	NewMemory() *machine.Memory
	Global(name string) (address, size uint64, ok bool)
	Dispatch(context.Context, *machine.Dispatch, Options) (Stats, error)
}

// Load loads a finished or a relocatable code object. The chip comes from the file.
func Load(codeObject []byte) (*Program, error) {
	var code family
	var err error
	if r600.Recognizes(codeObject) {
		code, err = r600.Load(codeObject)
	} else {
		code, err = gcn.Load(codeObject)
	}
	if err != nil {
		return nil, err
	}
	return &Program{code}, nil
}

// Chip returns the name of the processor that the code is for.
func (p *Program) Chip() string { return p.code.Chip() }

// Kernels returns the names of the kernels.
func (p *Program) Kernels() []string { return p.code.Kernels() }

// Run runs a kernel in a session of its own. It does not change the launch, and does not compare results: see [Launch.Check].
func (p *Program) Run(ctx context.Context, l *Launch, options Options) (*Result, error) {
	return p.NewSession().Run(ctx, l, options)
}

// Call says how to run a plain function or a shader as a single wave.
//
// The wave starts as a callee does: with a return address in s[30:31], a stack pointer in s32 and, where scratch
// needs one, its descriptor in s[0:3]. The registers given here override those. It stops when it returns, ends,
// or falls off the end of its symbol as a shader that returns values does.
type Call struct {
	Function string
	SGPRs    map[int]uint32
	VGPRs    map[int][]uint32 // a value for each lane from lane 0, or a single one for all lanes
	Exec     uint64           // zero means all lanes
	Buffers  [][]byte         // buffer i lies at BufferAddress(i)
}

// CallResult is what a call leaves.
type CallResult struct {
	SGPRs   map[int]uint32   // 106 and 107 are VCC
	VGPRs   map[int][]uint32 // those given, and all up to the highest that the code named
	Exec    uint64
	Buffers [][]byte
	Stats   Stats
}

// Call runs a function or a shader.
func (p *Program) Call(ctx context.Context, c Call, options Options) (*CallResult, error) {
	code, ok := p.code.(*gcn.Program)
	if !ok {
		return nil, fmt.Errorf("%s has no calls: only its kernels can be run", p.Chip())
	}
	memory, buffers := code.NewMemory(), slices.Clone(c.Buffers)
	for i := range buffers {
		buffers[i] = memory.Map(bufferRegion(fmt.Sprint("buffer ", i), i, buffers[i])).Data
	}
	out, stats, err := code.Call(ctx, c.Function, gcn.Registers{SGPRs: c.SGPRs, VGPRs: c.VGPRs, Exec: c.Exec}, memory, options)
	if err != nil {
		return nil, err
	}
	return &CallResult{out.SGPRs, out.VGPRs, out.Exec, buffers, stats}, nil
}
