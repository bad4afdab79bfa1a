package emit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
)

// describeFunctions works out what the runtime must be told of each function, and refuses what the chip cannot run.
func (e *emitter) describeFunctions() error {
	e.sumUsage()
	for _, f := range e.funcs {
		if f == nil {
			continue
		}
		if f.lost != 0 {
			return e.errorIn(f, "it keeps a value in v%d across a call, and a pass after allocation has made the callee write that register; "+
				"use allocate-registers<no-interprocedural>", f.lost.Index())
		}
		if f.abi.Role == mir.Kernel {
			if f.kernel = e.kernelArgs(f); f.kernel.size > maxKernargSize {
				return e.errorIn(f, "its arguments take %d bytes, and the limit is %d", f.kernel.size, maxKernargSize)
			}
		}
		if f.abi.Role == mir.Kernel && f.total.dynamicStack && e.isVersion4() { // its runtimes give a kernel no more than it states
			const assumedStack = 16384
			f.total.stack += assumedStack
		}
		f.program = codeobject.Program{
			SGPRSpills: uint32(f.abi.Frame.SpilledSGPRs), VGPRSpills: uint32(f.abi.Frame.SpilledVGPRs),
			Name: e.symbolName(f.source.Name), Stage: stageOf(f.source.CallConv), Descriptor: f.descriptor(),
			PixelInputEna: f.abi.PixelInputs, PixelInputAddr: f.abi.PixelInputs,
		}
		if e.hasKernelCode(f) && e.env.FileType == pipeline.Assembly && needsEscapes(f.program.Name) {
			return e.errorIn(f, "in assembly for Mesa a kernel's name can have no quote or backslash; use -filetype=obj")
		}
		if f.abi.Role == mir.Shader && e.env.OS == pipeline.HSA {
			return e.errorIn(f, "HSA has no shaders; use the amdpal or mesa3d triple, or none")
		}
		if f.abi.Role != mir.Callable {
			if err := e.checkLimits(f); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *emitter) checkLimits(f *function) error {
	t, u := f.target, f.total
	if _, required := f.source.RequiredGroupSize(); !required && !f.source.Attrs.Fn.Has("amdgpu-flat-work-group-size") {
		for t.TotalVGPRs(u.vgprs, u.agprs) > f.mostVGPRs() && f.abi.MaxWorkgroupSize > t.WaveSize { // the runtime refuses larger groups
			f.abi.MaxWorkgroupSize /= 2
		}
	}
	for _, limit := range []struct {
		what         string
		needs, bound int
	}{
		{"bytes of scratch for each work-item", u.stack, t.MaxWaveScratch / t.WaveSize},
		{"bytes of LDS", f.abi.LDS, t.LDSBytes},
		{"SGPRs", u.sgprs, t.SGPRs},
		{"vector registers", t.TotalVGPRs(u.vgprs, u.agprs), f.mostVGPRs()},
	} {
		if limit.needs > limit.bound {
			return e.errorIn(f, "it needs %d %s, and %s allows %d", limit.needs, limit.what, t.Name, limit.bound)
		}
	}
	return nil
}

func stageOf(cc ir.CallConv) codeobject.Stage {
	switch cc {
	case ir.CallKernel, ir.CallSPIRKernel:
		return codeobject.StageKernel
	case ir.CallCS:
		return codeobject.StageCompute
	case ir.CallPS:
		return codeobject.StagePixel
	case ir.CallVS:
		return codeobject.StageVertex
	case ir.CallGS:
		return codeobject.StageGeometry
	case ir.CallHS:
		return codeobject.StageHull
	case ir.CallES:
		return codeobject.StageExport
	case ir.CallLS:
		return codeobject.StageLocal
	case ir.CallGfx:
		return codeobject.StageGfxFunction
	}
	return codeobject.StageFunction
}

func (f *function) descriptor() codeobject.Descriptor {
	t, u, abi := f.target, f.total, &f.abi
	has := func(input mir.Inputs) bool { return abi.Role == mir.Kernel && abi.Inputs&input != 0 }
	d := codeobject.DefaultDescriptor()
	d.GroupSegmentSize, d.PrivateSegmentSize, d.KernargSize = uint32(abi.LDS), uint32(u.stack), uint32(f.kernel.size)
	d.VGPRs, d.SGPRs = uint32(max(t.TotalVGPRs(u.vgprs, u.agprs), 1)), uint32(u.sgprs)
	d.AccumOffset = uint32(max(u.vgprs, 1)+3) &^ 3
	d.ReserveVCC, d.ReserveFlatScratch = u.vcc, u.flatScratch || has(mir.FlatScratchInit)

	d.PrivateSegmentBuffer, d.DispatchPtr, d.QueuePtr = has(mir.ScratchDescriptor), has(mir.DispatchPtr), has(mir.QueuePtr)
	d.KernargPtr, d.DispatchID, d.FlatScratchInit = has(mir.KernargPtr), has(mir.DispatchID), has(mir.FlatScratchInit)
	d.UserSGPRs, d.PreloadLength = uint32(abi.UserSGPRs), uint32(abi.Preloaded)
	d.WorkgroupID = [3]bool{has(mir.GroupIDX), has(mir.GroupIDY), has(mir.GroupIDZ)}
	d.PrivateSegment = u.stack > 0 || u.dynamicStack || abi.Inputs&mir.ScratchOffset != 0
	switch d.WorkitemID = 0; {
	case has(mir.ItemIDZ):
		d.WorkitemID = 2
	case has(mir.ItemIDY):
		d.WorkitemID = 1
	}

	d.Denorm32, d.Denorm16And64 = uint32(abi.Mode.Denormals32), uint32(abi.Mode.Denormals64)
	d.DX10Clamp, d.IEEEMode = abi.Mode.DX10Clamp, abi.Mode.IEEE
	d.Wave32, d.DynamicStack = t.WaveSize == 32, u.dynamicStack
	d.WGPMode, d.TGSplit = !t.Has(isa.CUMode), t.Has(isa.TgSplit)
	d.NamedBarriers = uint32(max(callconv.Number(f.source.Attrs.Fn, callconv.NamedBarriersAttr), 0)+3) / 4
	d.InstPrefetch = uint32(min((len(f.code)+127)/128, t.MaxInstPrefetch))
	return d
}

// hasConfig reports whether the runtime reads each function's registers from a section.
func (e *emitter) hasConfig() bool { return e.env.OS == pipeline.NoOS || e.env.OS == pipeline.Mesa3D }

// hasKernelCode reports whether a function starts with an amd_kernel_code_t header.
func (e *emitter) hasKernelCode(f *function) bool {
	return e.env.OS == pipeline.Mesa3D && f.abi.Role == mir.Kernel
}

func (e *emitter) programs() (programs []codeobject.Program) {
	for _, f := range e.funcs {
		if f != nil {
			programs = append(programs, f.program)
		}
	}
	return programs
}

// targetID names the target under the triple that was asked for, with its empty parts spelt out.
func (e *emitter) targetID() string {
	if e.env.Triple == "" {
		return e.target.ID()
	}
	parts := strings.Split(e.env.Triple, "-")
	if len(parts) > 1 && hasPrefix(parts[1], "amdhsa", "amdpal", "mesa3d") {
		parts = slices.Insert(parts, 1, "")
	}
	for i := range parts {
		parts[i] = cmp.Or(parts[i], "unknown")
	}
	return e.target.IDFor(strings.Join(parts, "-"))
}

// mostVGPRs returns the vector registers with which a whole work-group still fits.
func (f *function) mostVGPRs() int {
	return f.target.MaxVGPRs(callconv.WavesOfGroup(f.target, f.abi.MaxWorkgroupSize))
}
