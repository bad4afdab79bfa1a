package callconv

import (
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
)

// NoKernelIDAttr says that a function need not be told which kernel it runs under.
const NoKernelIDAttr = "amdgpu-no-lds-kernel-id"

const kernelIDKind ir.MDKind = "llvm.amdgcn.lds.kernel.id"

// KernelID returns the number by which a kernel's callees find their LDS variables, if it has one.
func KernelID(f *ir.Func) (int, bool) {
	const most = 1 << 20
	if ops := f.Module.Node(f.FindMetadata(kernelIDKind)).Ops; len(ops) == 1 {
		id, ok := ops[0].Int()
		return int(id), ok && id < most
	}
	return 0, false
}

// SetKernelID sets what KernelID returns.
func SetKernelID(f *ir.Func, id int) {
	node := f.Module.AddNode(ir.MDNode{Ops: []ir.MDOperand{{Form: ir.MDConst, Const: ir.IntConst(ir.I32, uint64(id))}}})
	f.Metadata = slices.Insert(slices.Clone(f.Metadata), 0, ir.Attachment{Kind: kernelIDKind, Node: node})
}

// LDSTableName names the array that has an LDS variable's address under each kernel, where those differ.
func LDSTableName(variable *ir.Global) string { return "wavepipe.lds.addresses." + variable.Name }

// RuntimeHandle returns the variable that the runtime fills so that a kernel can be enqueued from the device, or nil.
func RuntimeHandle(f *ir.Func) *ir.Global {
	ops := f.Module.Node(f.FindMetadata("associated")).Ops
	if len(ops) == 0 || ops[0].Const == nil || RoleOf(f) != mir.Kernel {
		return nil
	}
	if g := ops[0].Const.Global; g != nil && g.Section == ".amdgpu.kernel.runtime.handle" {
		return g
	}
	return nil
}
