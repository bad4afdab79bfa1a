package mir

import "github.com/wavepipe/wavepipe/isa"

// ABI is how a function meets the outside: what it is given, and what it may use.
type ABI struct {
	Role Role
	// Compute tells a compute shader from the graphics ones.
	Compute bool
	Inputs  Inputs
	Mode    Mode
	Frame   Frame

	// UserSGPRs counts a kernel's preloaded registers before the group ids, padding included.
	UserSGPRs int
	// Preloaded is how many of those, after the inputs, hold the first dwords of its arguments.
	Preloaded int
	// InputSGPRs and InputVGPRs count all registers that an entry point finds filled.
	InputSGPRs, InputVGPRs int
	// PixelInputs has a bit for each of a pixel shader's interpolation inputs that is given a register.
	PixelInputs uint32
	// LDS is the bytes of local memory that an entry point needs, without the dynamic part.
	LDS int
	// MaxSGPRs and MaxVGPRs are the register budget; the allocator uses registers below them.
	MaxSGPRs, MaxVGPRs int
	// UnplannedVGPRs is set if the function needs more VGPRs than that many, which schedule aimed at.
	// It has then left the latency to be hidden once the spills are known.
	UnplannedVGPRs int
	// MaxWorkgroupSize is the most work-items that share a barrier.
	MaxWorkgroupSize int

	// Callees are the functions called by name, and CallsUnknown says that a pointer is called.
	Callees      []string
	CallsUnknown bool
	// OnlyJumps says that all those calls are tail calls, which never come back.
	OnlyJumps bool
	// Private says that of the callee-saved VGPRs the function gives back only the first eight.
	Private bool
	// Untouched has bit N set if a callable function leaves vN as it was, though it has not promised to. Entrusted has
	// it set if the function keeps a value there across a call for that reason. All come from the allocator.
	Untouched, Entrusted uint64
	// MoreUntouched and MoreEntrusted go on from v64, a word for every 64.
	MoreUntouched, MoreEntrusted []uint64
}

// Role is the way a function is entered.
type Role uint8

// All but Callable are entry points, started by the hardware.
const (
	Callable Role = iota
	Kernel
	Shader
)

// Inputs is a set of the values that the hardware or a caller passes without being asked.
type Inputs uint32

// The scalar inputs are listed in the order of a kernel's registers.
const (
	ScratchDescriptor Inputs = 1 << iota
	DispatchPtr
	QueuePtr
	KernargPtr
	DispatchID
	FlatScratchInit
	GroupIDX
	GroupIDY
	GroupIDZ
	ScratchOffset
	ItemIDX
	ItemIDY
	ItemIDZ
	ImplicitArgPtr
	LDSKernelID
)

// InputRegister returns where a kernel finds one of its scalar inputs, up to GroupIDZ.
func (a *ABI) InputRegister(input Inputs) Operand {
	first := 0
	for earlier := ScratchDescriptor; earlier <= input; earlier <<= 1 {
		if earlier == GroupIDX {
			first = a.UserSGPRs
		}
		if earlier < input && a.Inputs&earlier != 0 {
			first += earlier.Size()
		}
	}
	return Phys(isa.S(first), input.Size())
}

// PreloadRegister returns where a kernel finds a preloaded dword of its arguments.
func (a *ABI) PreloadRegister(dword int) Operand {
	return Phys(isa.S(a.UserSGPRs-a.Preloaded+dword), 1)
}

// Size returns the dwords of one input.
func (i Inputs) Size() int {
	switch {
	case i == ScratchDescriptor:
		return 4
	case i < GroupIDX || i == ImplicitArgPtr:
		return 2
	}
	return 1
}

// Mode is the floating-point mode that the function's code assumes.
type Mode struct {
	// Denormals32 and Denormals64 are the two-bit fields of the MODE register:
	// bit 0 keeps denormal inputs, bit 1 denormal results. The second also governs half.
	Denormals32, Denormals64 uint8
	IEEE, DX10Clamp          bool
}

// Frame is one lane's private memory: arguments passed on the stack, then allocas, then spills.
type Frame struct {
	Size int
	// Align is what the stack pointer must be a multiple of at calls, where an argument asks for more than every frame has.
	Align int
	// Base is the SGPR that holds the frame's start in a callable function; an entry point's starts at zero.
	Base isa.Reg
	// Dynamic says that the stack pointer moves while the function runs.
	Dynamic bool
	// Spare is a pair of SGPRs that the allocator leaves free, for far branches and large frame offsets.
	Spare isa.Reg
	// SpareVGPR is free for the moves into accumulator registers that must go through a VGPR.
	SpareVGPR isa.Reg
	// Descriptor is the first of the four SGPRs that describe private memory, on chips that need them.
	// It has its value once HasDescriptor is set.
	Descriptor    isa.Reg
	HasDescriptor bool
	// LaneVGPRs hold spilled SGPRs in their lanes, whether or not those lanes are active.
	// The allocator's slots from SavedLane on lie in scratch, and are reached through the last of these.
	LaneVGPRs []Reg
	// Saved lists the SGPRs that the prologue keeps for the caller, in those lanes from SavedLane on.
	Saved     []isa.Reg
	SavedLane int
	// Exposed has the VGPRs that the function must give back and that a private callee overwrites.
	Exposed []isa.Reg
	// SpilledSGPRs and SpilledVGPRs count the dwords of the allocator's stores.
	SpilledSGPRs, SpilledVGPRs int
}

// Calls reports whether the function calls another and goes on afterwards.
func (a *ABI) Calls() bool { return (len(a.Callees) > 0 || a.CallsUnknown) && !a.OnlyJumps }

// UsesScratch reports whether the function needs private memory.
func (a *ABI) UsesScratch() bool { return a.Frame.Size > 0 || a.Frame.Dynamic || a.Calls() }

// Registers with a fixed meaning in LLVM's calling convention.
const (
	ReturnAddress isa.Reg = 30
	StackPointer  isa.Reg = 32
	FramePointer  isa.Reg = 33
)

// FirstSavedVGPR is the number of the lowest callee-saved VGPR.
const FirstSavedVGPR = 40

// Saves reports whether a callable function must leave a register as it was.
func (a *ABI) Saves(r isa.Reg) bool {
	return CalleeSaved(r) && (!a.Private || !r.IsVGPR() || r.Index() < FirstSavedVGPR+8)
}

// CalleeSaved reports whether a call leaves a register as it was.
func CalleeSaved(r isa.Reg) bool {
	switch {
	case r >= isa.A0:
		return r >= isa.A0+32
	case r >= isa.V0:
		return r >= isa.V0+FirstSavedVGPR && (r-isa.V0)&8 != 0
	}
	return r >= StackPointer && r < isa.VCC && (r&8 == 0 || r >= 96)
}

// Lane returns the register and lane of the nth slot for spilled SGPRs.
func (f *Func) Lane(n int) (vgpr, lane Operand) {
	size := int(f.Target.WaveSize)
	return f.Whole(f.Frame.LaneVGPRs[n/size]), Imm(uint32(n % size))
}

// ScratchDescriptor returns the SGPRs that describe private memory, choosing them on the first call.
// An entry point that is not given them where it needs them builds them at the top of its budget,
// where they cost nothing unless used.
func (f *Func) ScratchDescriptor() Operand {
	if !f.Frame.HasDescriptor && f.Role != Callable && (f.Inputs&ScratchDescriptor == 0 || !f.UsesScratch()) {
		first := isa.S(f.MaxSGPRs-4) &^ 3
		for f.Calls() && first > FramePointer+4 && !CalleeSaved(first) {
			first -= 4
		}
		f.Frame.Descriptor = first
	}
	f.Frame.HasDescriptor = true
	return Phys(f.Frame.Descriptor, 4)
}
