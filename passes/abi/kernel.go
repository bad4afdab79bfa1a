package abi

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

var kernelABI = &pipeline.Pass{
	Name:      "kernel-abi",
	Doc:       "load a kernel's arguments from its argument segment",
	Gives:     mir.ABILowered,
	Precedes:  mir.Legal,
	Preserves: analysis.Graphs,
	Func: func(c *pipeline.Context, f *ir.Func) error {
		if callconv.RoleOf(f) == mir.Kernel && len(f.Params) > 0 {
			loadArguments(f, callconv.LayOutKernel(f, c.Env.OS))
		}
		return nil
	},
}

func loadArguments(f *ir.Func, layout callconv.KernelLayout) {
	const segmentAlign = 16
	b := ir.Builder{Func: f, Position: ir.Position{Line: uint32(f.Line)}}
	segment := b.Emit(ir.AMDKernargSegmentPtr, ir.Ptr(ir.ConstantSpace))
	added, values := []ir.Value{segment}, make([]ir.Value, len(f.Params)+1)
	for i, arg := range layout.Args {
		param := f.Params[i]
		value := b.PtrAdd(segment, f.ConstInt(ir.I64, arg.Offset))
		added = append(added, value)
		if !arg.ByRef {
			value = b.Load(arg.Type, value, callconv.CommonAlign(segmentAlign, arg.Offset))
			added = append(added, value)
		} else if f.Type(param) != f.Type(value) {
			value = b.Cast(ir.AddrSpaceCast, value, f.Type(param))
			added = append(added, value)
		}
		values[param] = value
	}
	f.ReplaceAll(values)
	f.Insert(f.Entry(), 0, added...)
}
