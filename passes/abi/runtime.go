package abi

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/link"
	irtext "github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

var bindRuntime = &pipeline.Pass{
	Name:     "bind-runtime",
	Doc:      "turn OpenCL's printf into records for the runtime, and make the kernels that run global constructors and destructors",
	Precedes: mir.MemoryLaidOut,
	Module: func(c *pipeline.Context, m *ir.Module) error {
		globals := m.NumGlobals()
		err := cmp.Or(lowerPrintf(m, c.Env.CodeObjectVersion), constructors.lower(m, c.Env), destructors.lower(m, c.Env))
		if m.NumGlobals() == globals && m.Named(printfFormats) == nil {
			c.Unchanged()
		}
		return err
	},
}

// defineFromText gives a module a function that is written out in IR.
func defineFromText(m *ir.Module, name, text string) (*ir.Func, error) {
	library, err := irtext.Parse(name, []byte(text))
	if err != nil {
		return nil, err
	}
	if m.Lookup(name) == nil {
		m.NewFunc(name, m.Types.Import(library.Types, library.LookupFunc(name).ValueType))
	}
	return m.LookupFunc(name), link.Libraries(m, library)
}

// A startup is a list of functions that the runtime runs by launching one kernel.
type startup struct {
	list, stage string
	backwards   bool
}

var (
	constructors = startup{"llvm.global_ctors", "init", false}
	destructors  = startup{"llvm.global_dtors", "fini", true}
)

// arrayWalker calls what the linker has gathered from the sections of all objects.
const arrayWalker = `
@__%[1]s_array_start = external hidden addrspace(1) constant [0 x ptr]
@__%[1]s_array_end = external hidden addrspace(1) constant [0 x ptr]
define amdgpu_kernel void @amdgcn.device.%[1]s() {
entry:
  br label %%test
test:
  %%at = phi ptr addrspace(1) [ @__%[1]s_array_%[2]s, %%entry ], [ %%next, %%run ]
  %%done = icmp eq ptr addrspace(1) %%at, @__%[1]s_array_%[3]s
  br i1 %%done, label %%exit, label %%run
run:
  %%next = getelementptr ptr, ptr addrspace(1) %%at, i64 %[4]d
  %%function = load ptr, ptr addrspace(1) %[5]s
  call void %%function()
  br label %%test
exit:
  ret void
}`

// lower calls the functions directly in a finished code object. In any other file it leaves them to the linker.
func (s startup) lower(m *ir.Module, env *pipeline.Env) error {
	list, name := m.Lookup(s.list), "amdgcn.device."+s.stage
	if list == nil || list.Init == nil {
		return nil
	}
	entries := slices.DeleteFunc(slices.Clone(list.Init.Args), func(c *ir.Const) bool { return len(c.Args) < 2 || c.Args[1].Op == ir.Zero })
	m.RemoveGlobals(func(g *ir.Global) bool { return g == list })
	if len(entries) == 0 || m.Lookup(name) != nil { // LLVM's opt may have made the kernel and the sections
		return nil
	}
	slices.SortStableFunc(entries, func(a, b *ir.Const) int { return cmp.Compare(a.Args[0].Bits, b.Args[0].Bits) })
	for _, entry := range entries {
		makeCallable(m, entry.Args[1])
	}
	if env.FileType == pipeline.CodeObject {
		kernel := m.NewFunc(name, m.Types.Func(ir.Void, nil, false))
		s.describe(kernel)
		b := ir.NewBuilder(kernel)
		defer b.Ret()
		if s.backwards {
			slices.Reverse(entries)
		}
		for _, entry := range entries {
			b.CallIndirect(kernel.ValueType, ir.CallC, kernel.Import(entry.Args[1]))
		}
		return nil
	}
	for i, entry := range entries {
		const lowestPriority = 65535
		g := m.NewVar(fmt.Sprintf("__%s_array_entry.%d", s.stage, i), entry.Args[1].Type, ir.GlobalSpace)
		g.Init, g.Linkage, g.Constant, g.Section = entry.Args[1], ir.Private, true, "."+s.stage+"_array"
		if priority := entry.Args[0].Bits; priority != lowestPriority {
			g.Section += fmt.Sprint(".", priority)
		}
	}
	text := fmt.Sprintf(arrayWalker, s.stage, "start", "end", 1, "%at")
	if s.backwards {
		text = fmt.Sprintf(arrayWalker, s.stage, "end", "start", -1, "%next")
	}
	kernel, err := defineFromText(m, name, text)
	if err == nil {
		s.describe(kernel)
	}
	return err
}

// makeCallable mends a constructor that clang has marked as a kernel, though nothing outside can launch it.
func makeCallable(m *ir.Module, address *ir.Const) {
	if address.Op != ir.GlobalAddr {
		return
	}
	if f := m.LookupFunc(address.Global.Name); f != nil && f.CallConv == ir.CallKernel && f.Linkage == ir.Internal &&
		len(f.Params) == 0 {
		f.CallConv = ir.CallC
	}
}

func (s startup) describe(kernel *ir.Func) {
	kernel.CallConv, kernel.Linkage, kernel.Visibility = ir.CallKernel, ir.WeakODR, ir.Protected
	kernel.Attrs.Fn = ir.AttrSet{
		{Key: "amdgpu-flat-work-group-size", Form: ir.StringAttr, Text: "1,1"},
		{Key: "device-" + s.stage, Form: ir.StringAttr},
	}
}
