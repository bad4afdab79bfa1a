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
	// Options adjusts a run. The zero value is ready for use. Its fields are MaxInstructions (for one
	// work-group), StackSize, WaveSize (for code without a descriptor), Seed (of the garbage), Timing, Strict and Trace.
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
	// Timing is the latency model's estimate: EstimatedCycles, and where the Stalls are.
	Timing = machine.Timing
	// Stall is an instruction at which waves stood still.
	Stall = machine.Stall
)

// Program is a loaded code object. It may be run any number of times, from many goroutines at once.
type Program struct{ code family }

// family is what the simulator of each architecture offers.
type family interface {
	Chip() string
	Kernels() []string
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

// Result is what a launch leaves.
type Result struct {
	Buffers [][]byte // by argument; nil for those that are not buffers
	Stats   Stats
}

// BufferAddress returns where argument i of a [Launch], or buffer i of a [Call], lies in global memory.
// Each buffer crosses a multiple of 2^32 after 256 bytes, so that a lost carry shows.
func BufferAddress(i int) uint64 { return 0x1000_0000_0000 + uint64(i+1)<<34 - 256 }

func mapBuffer(memory *machine.Memory, name string, i int, data []byte) []byte {
	data = append([]byte{}, data...)
	memory.Map(machine.Region{Name: fmt.Sprint(name, " ", i), Base: BufferAddress(i), Data: data})
	return data
}

// Run runs a kernel. It does not change the launch, and does not compare results: see [Launch.Check].
func (p *Program) Run(ctx context.Context, l *Launch, options Options) (*Result, error) {
	d, err := l.dispatch()
	if err != nil {
		return nil, err
	}
	result := &Result{Buffers: make([][]byte, len(l.Args))}
	for i, a := range l.Args {
		arg := machine.Arg{Kind: machine.ByValue, Value: a.Data}
		switch a.Kind {
		case BufferArg:
			result.Buffers[i] = mapBuffer(d.Memory, "argument", i, a.Data)
			arg = machine.Arg{Kind: machine.Pointer, Address: BufferAddress(i)}
		case LocalArg:
			arg = machine.Arg{Kind: machine.Local, Size: uint32(a.Size)}
		}
		d.Args = append(d.Args, arg)
	}
	if result.Stats, err = p.code.Dispatch(ctx, d, options); err != nil {
		return nil, err
	}
	return result, nil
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
	memory, buffers := new(machine.Memory), slices.Clone(c.Buffers)
	for i := range buffers {
		buffers[i] = mapBuffer(memory, "buffer", i, buffers[i])
	}
	out, stats, err := code.Call(ctx, c.Function, gcn.Registers{SGPRs: c.SGPRs, VGPRs: c.VGPRs, Exec: c.Exec}, memory, options)
	if err != nil {
		return nil, err
	}
	return &CallResult{out.SGPRs, out.VGPRs, out.Exec, buffers, stats}, nil
}
