package callconv

import (
	"math"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// LDSSizeAttr is the attribute in which lower-lds gives an entry point's bytes of local memory.
const LDSSizeAttr = "amdgpu-lds-size"

// PrivateAttr is the attribute by which private-calls gives a function the convention of mir.ABI.Private.
const PrivateAttr = "wavepipe-private-calls"

// IsPrivate reports whether a function has that convention.
func IsPrivate(f *ir.Func) bool { return f.Linkage.IsLocal() && f.Attrs.Fn.Has(PrivateAttr) }

// RoleOf returns how a function is entered.
func RoleOf(f *ir.Func) mir.Role {
	switch f.CallConv {
	case ir.CallKernel, ir.CallSPIRKernel:
		return mir.Kernel
	case ir.CallVS, ir.CallGS, ir.CallPS, ir.CallCS, ir.CallHS, ir.CallLS, ir.CallES:
		return mir.Shader
	}
	return mir.Callable
}

// InputAttr pairs an input with the attribute that says a function does without it.
type InputAttr struct {
	Input mir.Inputs
	Attr  string
}

// InputAttrs lists the inputs that attributes can turn off.
func InputAttrs() [12]InputAttr {
	return [...]InputAttr{
		{mir.DispatchPtr, "amdgpu-no-dispatch-ptr"}, {mir.QueuePtr, "amdgpu-no-queue-ptr"},
		{mir.ImplicitArgPtr, "amdgpu-no-implicitarg-ptr"}, {mir.DispatchID, "amdgpu-no-dispatch-id"},
		{mir.GroupIDX, "amdgpu-no-workgroup-id-x"}, {mir.GroupIDY, "amdgpu-no-workgroup-id-y"},
		{mir.GroupIDZ, "amdgpu-no-workgroup-id-z"}, {mir.ItemIDX, "amdgpu-no-workitem-id-x"},
		{mir.ItemIDY, "amdgpu-no-workitem-id-y"}, {mir.ItemIDZ, "amdgpu-no-workitem-id-z"},
		{mir.LDSKernelID, NoKernelIDAttr}, {mir.FlatScratchInit, "amdgpu-no-flat-scratch-init"},
	}
}

// DeclaredInputs returns the inputs that a function's attributes do not turn off.
func DeclaredInputs(attrs ir.AttrSet) (inputs mir.Inputs) {
	all := InputAttrs()
	for _, a := range all {
		inputs |= a.Input
	}
	for i := range attrs {
		if key := attrs[i].Key; strings.HasPrefix(key, "amdgpu-no-") {
			for _, a := range all {
				if a.Attr == key {
					inputs &^= a.Input
				}
			}
		}
	}
	return inputs
}

// InputOf returns the input that an intrinsic reads, or 0.
func InputOf(op ir.Op) mir.Inputs {
	switch op.Base() {
	case ir.AMDWorkitemIDX:
		return mir.ItemIDX
	case ir.AMDWorkitemIDY:
		return mir.ItemIDY
	case ir.AMDWorkitemIDZ:
		return mir.ItemIDZ
	case ir.AMDWorkgroupIDX:
		return mir.GroupIDX
	case ir.AMDWorkgroupIDY:
		return mir.GroupIDY
	case ir.AMDWorkgroupIDZ:
		return mir.GroupIDZ
	case ir.AMDDispatchPtr:
		return mir.DispatchPtr
	case ir.AMDQueuePtr:
		return mir.QueuePtr
	case ir.AMDImplicitArgPtr:
		return mir.ImplicitArgPtr
	case ir.AMDKernargSegmentPtr:
		return mir.KernargPtr
	case ir.AMDDispatchID:
		return mir.DispatchID
	case ir.AMDLDSKernelID:
		return mir.LDSKernelID
	}
	return 0
}

// Range parses an attribute of the form "low,high"; a part that is missing keeps its default.
func Range(attrs ir.AttrSet, key string, low, high int) (int, int) {
	text, ok := attrs.Text(key)
	if !ok {
		return low, high
	}
	first, second, _ := strings.Cut(text, ",")
	if n, err := strconv.ParseInt(strings.TrimSpace(first), 0, 64); err == nil {
		low = int(n)
	}
	if n, err := strconv.ParseInt(strings.TrimSpace(second), 0, 64); err == nil {
		high = int(n)
	}
	return low, high
}

// Number parses an attribute that is one number, or returns 0.
func Number(attrs ir.AttrSet, key string) int {
	n, _ := Range(attrs, key, 0, 0)
	return n
}

// MaxGroupSize returns the most work-items in a group that runs the function.
func MaxGroupSize(f *ir.Func, t *isa.Target) int {
	size := ir.MaxGroupSize
	if RoleOf(f) == mir.Shader && f.CallConv != ir.CallCS {
		size = t.WaveSize
	}
	if low, high := Range(f.Attrs.Fn, "amdgpu-flat-work-group-size", 1, size); low >= 1 && low <= high && high <= ir.MaxGroupSize {
		size = high
	}
	return size
}

// ModeOf returns the floating-point mode that a function runs in.
func ModeOf(f *ir.Func) mir.Mode {
	attrs := f.Attrs.Fn
	flag := func(key string, otherwise bool) bool {
		if text, ok := attrs.Text(key); ok {
			return text == "true"
		}
		return otherwise
	}
	mode := mir.Mode{IEEE: flag("amdgpu-ieee", RoleOf(f) != mir.Shader), DX10Clamp: flag("amdgpu-dx10-clamp", true)}
	mode.Denormals64 = denormals(attrs, "denormal-fp-math", KeepDenormals)
	mode.Denormals32 = denormals(attrs, "denormal-fp-math-f32", mode.Denormals64)
	return mode
}

// KeepDenormals is the value of a denormal mode that flushes nothing.
const KeepDenormals = 3

func denormals(attrs ir.AttrSet, key string, otherwise uint8) uint8 {
	text, ok := attrs.Text(key)
	if !ok {
		return otherwise
	}
	results, inputs, both := strings.Cut(text, ",")
	if !both {
		inputs = results
	}
	keeps := func(kind string) uint8 {
		if kind == "preserve-sign" || kind == "positive-zero" {
			return 0
		}
		return 1
	}
	return keeps(results)<<1 | keeps(inputs)
}

// DynamicDenormals reports whether a function must work in whichever f32 denormal mode it is called.
func DynamicDenormals(f *ir.Func) bool {
	text, ok := f.Attrs.Fn.Text("denormal-fp-math-f32")
	if !ok {
		text, _ = f.Attrs.Fn.Text("denormal-fp-math")
	}
	return strings.Contains(text, "dynamic")
}

// Budget returns how many registers a function may use and still fit its work-group and its waves-per-eu.
func Budget(f *ir.Func, t *isa.Target) (sgprs, vgprs int) { return BudgetOfAtLeast(f, t, 0) }

// Unbounded asks BudgetOfAtLeast for all that the work-group allows, whatever the attributes wish.
const Unbounded = math.MaxInt

// BudgetOfAtLeast is Budget with waves-per-eu, which is only a goal, lowered until it leaves some number of VGPRs.
func BudgetOfAtLeast(f *ir.Func, t *isa.Target, least int) (sgprs, vgprs int) {
	waves := WavesOfGroup(t, MaxGroupSize(f, t))
	if asked := Number(f.Attrs.Fn, "amdgpu-waves-per-eu"); asked <= t.MaxWaves {
		for asked > waves && t.MaxVGPRs(asked) < least {
			asked--
		}
		waves = max(waves, asked)
	}
	sgprs, vgprs = min(t.SGPRs, t.MaxSGPRs(waves)-t.ExtraSGPRs(true, true)), t.MaxVGPRs(waves)
	if least == Unbounded {
		return sgprs, vgprs
	}
	if n := Number(f.Attrs.Fn, "amdgpu-num-vgpr"); n > 0 {
		vgprs = min(vgprs, n)
	}
	if n := Number(f.Attrs.Fn, "amdgpu-num-sgpr"); n > t.ExtraSGPRs(true, true) {
		sgprs = min(sgprs, n-t.ExtraSGPRs(true, true))
	}
	return sgprs, vgprs
}

// WavesOfGroup returns how many of a work-group's waves share one SIMD.
func WavesOfGroup(t *isa.Target, size int) int {
	simds := 4
	if t.Has(isa.WGPs) && t.Has(isa.CUMode) {
		simds = 2
	}
	return ((size+t.WaveSize-1)/t.WaveSize + simds - 1) / simds
}
