package emit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
)

// kernelArgs is a kernel's argument segment.
type kernelArgs struct {
	callconv.KernelLayout
	hidden      uint64 // bytes
	size, align uint64
}

const (
	mesaHiddenSize = 16
	maxKernargSize = 1 << 20
)

func (e *emitter) isVersion4() bool { return e.env.CodeObjectVersion == 4 }

func (e *emitter) kernelArgs(f *function) kernelArgs {
	k := kernelArgs{KernelLayout: callconv.LayOutKernel(f.source, e.env.OS)}
	k.size, k.align = k.End, k.Align
	if (callconv.DeclaredInputs(f.source.Attrs.Fn)|f.abi.Inputs)&mir.ImplicitArgPtr != 0 {
		if k.hidden = codeobject.HiddenSize; e.isVersion4() {
			k.hidden = codeobject.HiddenSizeV4
		}
		if e.env.OS == pipeline.Mesa3D {
			k.hidden = mesaHiddenSize
		} else if _, given := f.source.Attrs.Fn.Text("amdgpu-implicitarg-num-bytes"); given {
			k.hidden = uint64(max(callconv.Number(f.source.Attrs.Fn, "amdgpu-implicitarg-num-bytes"), 0))
		}
	}
	if k.hidden > 0 {
		k.size, k.align = k.Implicit+k.hidden, max(k.align, codeobject.HiddenAlign)
	}
	k.size = callconv.AlignUp(k.size, 4)
	return k
}

func (e *emitter) metadata() *codeobject.Metadata {
	kernels := make([]codeobject.Kernel, 0, len(e.funcs))
	for _, f := range e.funcs {
		if f != nil && f.abi.Role == mir.Kernel {
			k := e.kernelMetadata(f)
			if n := len(kernels); n > 0 && slices.Equal(k.Args, kernels[n-1].Args) {
				e.args, k.Args = k.Args, kernels[n-1].Args
			} else {
				e.args = nil
			}
			kernels = append(kernels, k)
		}
	}
	m := codeobject.NewMetadata(e.target, kernels)
	for _, md := range e.m.Named("llvm.printf.fmts") {
		if ops := e.m.Node(md).Ops; len(ops) > 0 {
			m.Printf = append(m.Printf, ops[0].Text)
		}
	}
	return m
}

func (e *emitter) kernelMetadata(f *function) codeobject.Kernel {
	d, source := &f.program.Descriptor, f.source
	k := codeobject.Kernel{
		Name: f.program.Name, Symbol: f.program.Name + codeobject.DescriptorSuffix,
		GroupSegmentSize: d.GroupSegmentSize, PrivateSegmentSize: d.PrivateSegmentSize, DynamicStack: d.DynamicStack,
		KernargSize: d.KernargSize, KernargAlign: uint32(f.kernel.align),
		MaxFlatWorkgroupSize: uint32(f.abi.MaxWorkgroupSize), WavefrontSize: uint32(f.target.WaveSize),
		SGPRs: d.TotalSGPRs(e.target), VGPRs: uint32(f.target.TotalVGPRs(f.total.vgprs, f.total.agprs)),
		SGPRSpills: f.program.SGPRSpills, VGPRSpills: f.program.VGPRSpills,
		RequiredWorkgroupSize: e.numbers(source.FindMetadata(ir.MDReqdWorkGroupSize)),
		WorkgroupSizeHint:     e.numbers(source.FindMetadata("work_group_size_hint")),
	}
	if f.target.Has(isa.AGPRs) {
		k.AGPRs = new(uint32(f.total.agprs))
	}
	if f.target.Has(isa.WGPs) && !e.isVersion4() {
		if k.WGPMode = new(uint32(0)); d.WGPMode {
			*k.WGPMode = 1
		}
	}
	if versions := e.m.Named("opencl.ocl.version"); len(versions) > 0 && len(e.numbers(versions[0])) > 1 {
		k.Language, k.LanguageVersion = "OpenCL C", e.numbers(versions[0])[:2]
	}
	attrs := source.Attrs.Fn
	if text, _ := attrs.Text("uniform-work-group-size"); text == "true" && !e.isVersion4() {
		k.UniformWorkgroupSize = 1
	}
	if attrs.Has("device-init") {
		k.Kind = "init"
	} else if attrs.Has("device-fini") {
		k.Kind = "fini"
	}
	k.EnqueueSymbol, _ = attrs.Text("runtime-handle")
	if handle := callconv.RuntimeHandle(source); handle != nil {
		k.EnqueueSymbol = symbolOf(handle)
	}
	if f.target.Has(isa.Clusters) {
		k.ClusterDims = fixedClusterDims(attrs)
	}
	bounds, _ := attrs.Text("amdgpu-max-num-workgroups")
	for i, text := range strings.SplitN(bounds, ",", 3) {
		if n, err := strconv.ParseUint(text, 10, 32); err == nil && n != 1<<32-1 {
			*[]*uint32{&k.MaxWorkgroupsX, &k.MaxWorkgroupsY, &k.MaxWorkgroupsZ}[i] = uint32(n)
		}
	}
	k.Args = table.Room(e.args, len(f.kernel.Args)+int(min(f.kernel.hidden, codeobject.MostHidden)))
	for i := range f.kernel.Args {
		k.Args = append(k.Args, e.argMetadata(f, i))
	}
	if f.kernel.hidden > 0 {
		appendHidden := codeobject.AppendHiddenArgs
		if e.isVersion4() {
			appendHidden = codeobject.AppendHiddenArgsV4
		}
		k.Args = appendHidden(k.Args, uint32(f.kernel.Implicit), e.optionalHiddenArgs(f, k.Args)...)
		k.Args = slices.DeleteFunc(k.Args, func(a codeobject.Arg) bool { return a.Offset+a.Size > k.KernargSize })
	}
	return k
}

// fixedClusterDims returns nothing where a kernel has no clusters, or leaves their size to the launch.
func fixedClusterDims(attrs ir.AttrSet) (dims []uint32) {
	const variable = 1024
	text, _ := attrs.Text("amdgpu-cluster-dims")
	for word := range strings.SplitSeq(text, ",") {
		n, _ := strconv.ParseUint(strings.TrimSpace(word), 10, 32)
		if n == 0 || n >= variable {
			return nil
		}
		dims = append(dims, uint32(n))
	}
	return dims
}

// objectKind returns which of OpenCL's opaque objects an argument is, or "".
func objectKind(baseType string, isPipe bool) codeobject.ArgKind {
	switch {
	case isPipe:
		return codeobject.Pipe
	case baseType == "sampler_t":
		return codeobject.Sampler
	case baseType == "queue_t":
		return codeobject.Queue
	case len(baseType) > 7 && slices.Contains([]string{"image1d", "image2d", "image3d"}, baseType[:7]) && strings.HasSuffix(baseType, "_t"):
		return codeobject.ImageObject
	}
	return ""
}

func (e *emitter) numbers(md ir.MD) (list []uint32) {
	for _, op := range e.m.Node(md).Ops {
		n, _ := op.Int()
		list = append(list, uint32(n))
	}
	return list
}

var spaceNames = [...]string{
	ir.FlatSpace: "generic", ir.GlobalSpace: "global", ir.RegionSpace: "region",
	ir.LocalSpace: "local", ir.ConstantSpace: "constant", ir.PrivateSpace: "private",
}

func (e *emitter) argMetadata(f *function, i int) codeobject.Arg {
	place, attrs := f.kernel.Args[i], f.source.Attrs.Param(i)
	openCL := func(kind ir.MDKind) string {
		if ops := e.m.Node(f.source.FindMetadata(kind)).Ops; i < len(ops) {
			return ops[i].Text
		}
		return ""
	}
	qualifiers := strings.Fields(openCL("kernel_arg_type_qual"))
	arg := codeobject.Arg{
		Offset: uint32(place.Offset), Size: uint32(place.Size), Kind: codeobject.ByValue,
		Name: openCL("kernel_arg_name"), TypeName: openCL("kernel_arg_type"),
		IsConst: slices.Contains(qualifiers, "const"), IsRestrict: slices.Contains(qualifiers, "restrict"),
		IsVolatile: slices.Contains(qualifiers, "volatile"), IsPipe: slices.Contains(qualifiers, "pipe"),
	}
	if arg.Name == "" && i < len(e.paramNames[f.index]) {
		arg.Name = e.paramNames[f.index][i]
	}
	if access := openCL("kernel_arg_access_qual"); access != "none" {
		arg.Access = access
	}
	if kind := objectKind(openCL("kernel_arg_base_type"), arg.IsPipe); kind != "" {
		arg.Kind = kind
		return arg
	}
	if place.Type.Kind() != ir.PtrKind || place.Type.IsVector() {
		return arg
	}
	space := place.Type.AddrSpace()
	if arg.Kind = codeobject.GlobalBuffer; space < len(spaceNames) {
		arg.AddressSpace = spaceNames[space]
	}
	switch {
	case space == ir.LocalSpace:
		arg.Kind, arg.PointeeAlign = codeobject.DynamicSharedPointer, uint32(max(attrs.Int(ir.AttrAlign), 1))
	case attrs.Has("noalias") && (attrs.Has("readonly") || attrs.Has("readnone")):
		arg.ActualAccess = "read_only"
	case attrs.Has("noalias") && attrs.Has("writeonly"):
		arg.ActualAccess = "write_only"
	}
	return arg
}

func (e *emitter) optionalHiddenArgs(f *function, explicit []codeobject.Arg) (kinds []codeobject.ArgKind) {
	attrs, kinds := f.source.Attrs.Fn, e.hiddenKinds[:0]
	dynamicLDS := slices.ContainsFunc(explicit, func(a codeobject.Arg) bool { return a.Kind == codeobject.DynamicSharedPointer })
	for _, optional := range []struct {
		kind   codeobject.ArgKind
		wanted bool
	}{
		{codeobject.HiddenPrintfBuffer, len(e.m.Named("llvm.printf.fmts")) > 0},
		{codeobject.HiddenHostcallBuffer, !attrs.Has("amdgpu-no-hostcall-ptr")},
		{codeobject.HiddenMultigridSync, !attrs.Has("amdgpu-no-multigrid-sync-arg")},
		{codeobject.HiddenHeap, !attrs.Has("amdgpu-no-heap-ptr")},
		{codeobject.HiddenDefaultQueue, !attrs.Has("amdgpu-no-default-queue")},
		{codeobject.HiddenCompletionAction, !attrs.Has("amdgpu-no-completion-action")},
		{codeobject.HiddenDynamicLDSSize, dynamicLDS || e.hasDynamicLDS},
		{codeobject.HiddenPrivateBase, !f.target.Has(isa.ApertureRegs)},
		{codeobject.HiddenSharedBase, !f.target.Has(isa.ApertureRegs)},
		{codeobject.HiddenQueuePtr, callconv.DeclaredInputs(attrs)&mir.QueuePtr != 0},
	} {
		if optional.wanted {
			kinds = append(kinds, optional.kind)
		}
	}
	return kinds
}
