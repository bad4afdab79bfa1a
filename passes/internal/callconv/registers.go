package callconv

import (
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

// ItemIDs is the three work-item ids, and ItemIDRegister where a callable function finds them, packed.
const (
	ItemIDs        = mir.ItemIDX | mir.ItemIDY | mir.ItemIDZ
	ItemIDRegister = isa.V0 + 31
)

// ResultVGPRs is the most dwords that a function returns in registers.
const ResultVGPRs = 32

// NameableVGPRs returns how much of a function's budget it can use as VGPRs. The calling convention ends at v255.
func NameableVGPRs(f *mir.Func) int {
	if f.Role == mir.Callable || f.Calls() {
		return min(f.MaxVGPRs, 256)
	}
	return min(f.MaxVGPRs, f.Target.VGPRs)
}

// SpareAGPRs returns how many accumulators a function has beside all its VGPRs, for values that would spill.
// One that calls or is called has none, since the kernel's share of them is settled by then.
func SpareAGPRs(f *mir.Func) int {
	switch t := f.Target; {
	case !t.Has(isa.AGPRs) || f.Role == mir.Callable || f.Calls():
		return 0
	case t.Has(isa.UnifiedVGPRFile):
		return f.MaxVGPRs - NameableVGPRs(f)
	}
	return NameableVGPRs(f)
}

// ScalarInputs lists the scalar inputs that a caller passes on.
func ScalarInputs() [8]mir.Inputs {
	return [...]mir.Inputs{
		mir.DispatchPtr, mir.QueuePtr, mir.ImplicitArgPtr, mir.DispatchID, mir.GroupIDX, mir.GroupIDY, mir.GroupIDZ, mir.LDSKernelID,
	}
}

// InputRegister returns where a callable function finds one of ScalarInputs.
func InputRegister(input mir.Inputs) isa.Reg {
	r := isa.S(4)
	for _, earlier := range ScalarInputs() {
		if earlier == input {
			break
		}
		r += isa.Reg(earlier.Size())
	}
	return r
}

// Place is where one dword of an argument travels: a register, or else an offset on the stack.
type Place struct {
	Reg     isa.Reg
	OnStack bool
	Offset  uint64
}

// Assigner hands out the places of a function's arguments in order.
type Assigner struct {
	// SGPRs and VGPRs are the next free registers, and Stack the bytes used so far.
	SGPRs, VGPRs int
	Stack        uint64
	shader       bool
}

// NewAssigner starts at the first argument of a callable function or a shader.
func NewAssigner(role mir.Role, t *isa.Target, os pipeline.OS) Assigner {
	a := Assigner{shader: role == mir.Shader}
	if !a.shader && !t.Has(isa.ScratchInsts) {
		a.SGPRs = 4 // past the scratch descriptor
	} else if a.shader && os == pipeline.Mesa3D {
		a.SGPRs = 2 // past the pointer to the driver's buffer
	}
	return a
}

// Next returns the place of the next dword. An inreg one goes in an SGPR while any is left.
func (a *Assigner) Next(inReg bool) Place {
	const firstInput, afterInputs = 4, 16
	if inReg && !a.shader && a.SGPRs == firstInput {
		a.SGPRs = afterInputs
	}
	switch {
	case inReg && (a.shader || a.SGPRs < int(mir.ReturnAddress)):
		a.SGPRs++
		return Place{Reg: isa.S(a.SGPRs - 1)}
	case a.shader || isa.V(a.VGPRs) < ItemIDRegister:
		a.VGPRs++
		return Place{Reg: isa.V(a.VGPRs - 1)}
	}
	return Place{OnStack: true, Offset: a.Reserve(4, 4)}
}

// Reserve sets stack bytes aside and returns their offset.
func (a *Assigner) Reserve(size, align uint64) uint64 {
	offset := AlignUp(a.Stack, max(align, 4))
	a.Stack = offset + AlignUp(size, 4)
	return offset
}
