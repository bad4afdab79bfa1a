// Package callconv says where a function finds its arguments and implicit inputs,
// and what its attributes allow it, in LLVM's AMDGPU conventions.
package callconv

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

// KernelArg is the place of one explicit argument in the argument segment.
type KernelArg struct {
	Offset, Size, Align uint64
	// Type is what the segment holds: for a byref argument, what it points to.
	Type  ir.Type
	ByRef bool
}

// KernelLayout is a kernel's argument segment.
type KernelLayout struct {
	Args []KernelArg
	// End is where the explicit arguments end, and Implicit where the hidden ones start.
	End, Implicit uint64
	Align         uint64
}

// LayOutKernel places a kernel's arguments.
func LayOutKernel(f *ir.Func, os pipeline.OS) KernelLayout {
	start, implicitAlign := uint64(0), uint64(4)
	switch os {
	case pipeline.NoOS:
		start = 36 // after the group counts and the global and local sizes
	case pipeline.HSA:
		implicitAlign = 8
	}
	types, size := f.Module.Types, uint64(0)
	layout := KernelLayout{Args: make([]KernelArg, len(f.ParamTypes())), Align: 4}
	for i, t := range f.ParamTypes() {
		arg := KernelArg{Type: t}
		if pointee := f.Attrs.Param(i).Type(ir.AttrByRef); pointee != ir.Void {
			arg = KernelArg{Type: pointee, ByRef: true, Align: f.Attrs.Param(i).Int(ir.AttrAlign)}
		}
		if arg.Align == 0 {
			arg.Align = types.AlignOf(arg.Type)
		}
		size = AlignUp(size, arg.Align)
		arg.Offset, arg.Size = start+size, types.SizeOf(arg.Type)
		size += arg.Size
		layout.Args[i], layout.Align = arg, max(layout.Align, arg.Align)
	}
	layout.End, layout.Implicit = start+size, start+AlignUp(size, implicitAlign)
	return layout
}

// Preloaded returns how many dwords of a kernel's arguments arrive in SGPRs: its leading inreg ones, as far as there is room.
func Preloaded(f *ir.Func, t *isa.Target, os pipeline.OS) (dwords int) {
	if !t.Has(isa.KernargPreload) || os != pipeline.HSA || RoleOf(f) != mir.Kernel || !f.Attrs.Param(0).Has(ir.AttrInReg) {
		return 0
	}
	room, inputs := t.MaxUserSGPRs, DeclaredInputs(f.Attrs.Fn)|mir.KernargPtr|mir.ScratchDescriptor
	if t.Has(isa.ScratchInsts) {
		inputs &^= mir.ScratchDescriptor | mir.FlatScratchInit
	}
	if NeedsFlatScratchInit(t, os) {
		inputs |= mir.FlatScratchInit
	}
	for input := mir.ScratchDescriptor; input < mir.GroupIDX; input <<= 1 {
		if inputs&input != 0 {
			room -= input.Size()
		}
	}
	for i, arg := range LayOutKernel(f, os).Args {
		end := int(arg.Offset+arg.Size+3) / 4
		if !f.Attrs.Param(i).Has(ir.AttrInReg) || arg.ByRef || end > room {
			break
		}
		dwords = end
	}
	return dwords
}

// NeedsFlatScratchInit reports whether every kernel takes that input, because all its private memory depends on it.
func NeedsFlatScratchInit(t *isa.Target, os pipeline.OS) bool {
	return t.Has(isa.ScratchInsts) && !t.Has(isa.ArchitectedFlatScratch) && os != pipeline.PAL
}

// AlignUp rounds n up to a multiple of a power of two.
func AlignUp(n, align uint64) uint64 { return (n + align - 1) &^ (align - 1) }

// CommonAlign returns the alignment of an address that lies offset bytes after an aligned one.
func CommonAlign(align, offset uint64) uint64 { return (align | offset) & -(align | offset) }

// HandlesTraps reports whether s_trap leads anywhere.
func HandlesTraps(t *isa.Target, os pipeline.OS) bool {
	return os == pipeline.HSA && t.Has(isa.TrapHandler)
}
