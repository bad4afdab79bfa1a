package r600

import (
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/pipeline"
)

var checkCalls = &pipeline.Pass{
	Name: "r600-force-inline", Doc: "mark every function for inlining, since the chip has no calls, and refuse recursion",
	Module: func(c *pipeline.Context, m *ir.Module) error {
		if c.Env.OS != pipeline.NoOS {
			return m.Errorf(nil, "the triple %s names a runtime, and R600 code has none; use -mtriple=r600", c.Env.Triple)
		}
		finished := map[*ir.Func]bool{}
		kernels := 0
		for _, f := range m.Funcs {
			if f.CallConv.IsShader() && !f.IsDeclaration() {
				return f.Errorf(0, "only compute kernels can be compiled for R600, and not a shader")
			}
			if f.CallConv.IsKernel() {
				kernels++
				if err := forceInline(f, finished); err != nil {
					return err
				}
			}
		}
		for _, f := range m.Funcs {
			if kernels == 0 && !f.IsDeclaration() && f.Linkage == ir.External {
				return f.Errorf(0, "R600 has no calls, so a function can only be inlined into a kernel, and the module has none")
			}
		}
		return nil
	},
}

func forceInline(f *ir.Func, finished map[*ir.Func]bool) error {
	if finished[f] || f.IsDeclaration() {
		return nil
	}
	if err := f.Materialize(); err != nil {
		return err
	}
	finished[f] = false
	f.Attrs.Fn = f.Attrs.Fn.Without(ir.AttrNoInline).Without(ir.AttrOptNone).With(ir.Attr{Key: ir.AttrAlwaysInline})
	for _, b := range f.Layout {
		for _, v := range f.Insts(b) {
			if f.Op(v) != ir.Call || f.Callee(v) == nil {
				continue
			}
			callee, attrs := f.Callee(v), f.CallAttrs(v)
			if done, entered := finished[callee]; entered && !done {
				return f.Errorf(v, "the call of %s is recursive, and R600 has no call stack", callee.Name)
			}
			attrs.Fn = attrs.Fn.Without(ir.AttrNoInline)
			f.SetCallAttrs(v, &attrs)
			if err := forceInline(callee, finished); err != nil {
				return err
			}
		}
	}
	finished[f] = true
	return nil
}

var dropFunctions = &pipeline.Pass{
	Name: "r600-drop-functions", Doc: "drop the bodies of all functions but kernels, once they are inlined",
	Module: func(_ *pipeline.Context, m *ir.Module) error {
		for _, f := range m.Funcs {
			if !f.CallConv.IsKernel() && !f.IsDeclaration() {
				f.Undefine()
				f.Linkage = ir.External
			} else if err := checkStackless(f); err != nil {
				return err
			}
		}
		return nil
	},
}

// checkStackless refuses what expand would turn into GCN's operations on whole waves.
func checkStackless(f *ir.Func) error {
	for _, b := range f.Layout {
		for _, v := range f.Insts(b) {
			if f.Op(v) == ir.Call && f.Callee(v) == nil {
				return f.Errorf(v, "R600 has no indirect calls and no inline assembly")
			}
			if f.Op(v) == ir.Alloca && (b != f.Entry() || !f.IsConst(f.Arg(v, 0))) {
				return f.Errorf(v, "R600 has no stack, so an alloca must have a constant size and stand in the entry block")
			}
		}
	}
	return nil
}
