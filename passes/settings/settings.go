// Package settings has the passes that flags stand for. Each writes what its flag says into the module, as
// attributes and flags of instructions, so that no other pass need know of the command line.
package settings

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

// Module offers the passes.
var Module = pipeline.Bundle(passes)

func passes() []*pipeline.Pass {
	const tooLate = mir.ABILowered | mir.Legal
	return []*pipeline.Pass{{
		Name: "fp-contract", Doc: "let every multiply and add fuse, or none", Precedes: mir.Legal, Func: contract,
		Options: []pipeline.Option{{
			Name: "mode", Kind: pipeline.ChoiceOption, Choices: []string{"fast", "off"}, Doc: "as in -fp-contract",
		}},
	}, {
		Name: "default-attribute", Doc: "give a string attribute to each definition that lacks it", Precedes: tooLate,
		Options: []pipeline.Option{
			{Name: "key", Kind: pipeline.StringOption, Doc: "its key"},
			{Name: "value", Kind: pipeline.StringOption, Doc: "its value, with ':' for a comma"},
		},
		Module: onDefinitions(func(c *pipeline.Context, f *ir.Func) {
			if key := c.String("key"); key != "" && !f.Attrs.Fn.Has(key) {
				value := strings.ReplaceAll(c.String("value"), ":", ",")
				f.Attrs.Fn = f.Attrs.Fn.With(ir.Attr{Form: ir.StringAttr, Key: key, Text: value})
			}
		}),
	}, {
		Name: "amdgpu-always-inline", Doc: "make alwaysinline of every function that is not noinline", Precedes: tooLate,
		Module: onDefinitions(func(_ *pipeline.Context, f *ir.Func) {
			if !f.CallConv.IsKernel() && !f.CallConv.IsShader() && !f.Attrs.Fn.Has(ir.AttrNoInline) {
				f.Attrs.Fn = f.Attrs.Fn.With(ir.Attr{Key: ir.AttrAlwaysInline})
			}
		}),
	}, {
		Name: "amdgpu-preload-kernel-arguments", Doc: "ask for a kernel's first arguments in registers", Precedes: tooLate,
		Options: []pipeline.Option{{Name: "count", Kind: pipeline.IntOption, Doc: "how many, as far as there is room"}},
		Module:  onDefinitions(preload),
	}, {
		Name: "strip-debug", Doc: "remove the debug information", Precedes: mir.Legal, Module: stripDebug,
	}}
}

func onDefinitions(do func(*pipeline.Context, *ir.Func)) func(*pipeline.Context, *ir.Module) error {
	return func(c *pipeline.Context, m *ir.Module) error {
		for _, f := range m.Funcs {
			if !f.IsDeclaration() {
				do(c, f)
			}
		}
		return nil
	}
}

func contract(c *pipeline.Context, f *ir.Func) error {
	fast := c.String("mode") == "fast" && !f.Attrs.Fn.Has("strictfp")
	var list []ir.Value
	for _, b := range f.Layout {
		list = list[:0]
		for _, v := range f.Insts(b) {
			switch in := f.Inst(v); {
			case !fast && in.Op == ir.FMulAdd:
				at := ir.Builder{Func: f, Position: in.Position, Math: in.Flags & ir.FastMath &^ ir.AllowContract}
				product := at.Op(ir.FMul, f.Arg(v, 0), f.Arg(v, 1))
				f.Rewrite(v, ir.FAdd, product, f.Arg(v, 2))
				f.Inst(v).Flags, list = at.Math, append(list, product)
			case in.Op != ir.FMul && in.Op != ir.FAdd && in.Op != ir.FSub:
			case fast:
				in.Flags |= ir.AllowContract
			default:
				in.Flags &^= ir.AllowContract
			}
			list = append(list, v)
		}
		if len(list) > len(f.Insts(b)) {
			f.SetInsts(b, list)
		}
	}
	return nil
}

func preload(c *pipeline.Context, f *ir.Func) {
	if !f.CallConv.IsKernel() {
		return
	}
	params := f.ParamTypes()
	attrs := append(slices.Clone(f.Attrs.Params), make([]ir.AttrSet, max(len(params)-len(f.Attrs.Params), 0))...)
	for i, t := range params[:min(max(c.Int("count"), 0), len(params))] {
		if t.IsAggregate() || attrs[i].Has(ir.AttrByRef) {
			break
		}
		attrs[i] = attrs[i].With(ir.Attr{Key: ir.AttrInReg})
	}
	f.Attrs.Params = attrs
}

func stripDebug(_ *pipeline.Context, m *ir.Module) error {
	isDebug := func(a ir.Attachment) bool { return m.Node(a.Node).Kind != "" }
	without := func(list []ir.Attachment) []ir.Attachment { return slices.DeleteFunc(slices.Clone(list), isDebug) }
	m.NamedMetadata = slices.DeleteFunc(m.NamedMetadata, func(n ir.NamedMD) bool { return strings.HasPrefix(n.Name, "llvm.dbg.") })
	for _, g := range m.Vars {
		g.Metadata = without(g.Metadata)
	}
	for _, f := range m.Funcs {
		if err := f.Materialize(); err != nil {
			return err
		}
		f.Metadata = without(f.Metadata)
		for v := range ir.Value(f.NumValues()) {
			f.Inst(v).Debug = 0
			f.SetDebugRecords(v, nil)
			f.SetAttachments(v, without(f.Attachments(v)))
			if md := f.Attached(v, ir.MDLoop); md != 0 { // which has the places of the loop's start and end
				hints := m.Node(md)
				hints.Ops = slices.DeleteFunc(hints.Ops, func(o ir.MDOperand) bool { return m.Node(o.Node).Kind != "" })
			}
		}
	}
	return nil
}
