package r600

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa/r600"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// parameterSpace is the address space in which R600 code sees its parameters.
const parameterSpace = 7

func newABI(chip r600.Chip) *pipeline.Pass {
	return &pipeline.Pass{
		Name: "r600-abi", Doc: "lower the r600 intrinsics, find the buffer of each load, and refuse what the chip lacks",
		Needs: mir.ABILowered | mir.Expanded, Precedes: mir.Legal, Preserves: analysis.Graphs,
		Func: func(_ *pipeline.Context, f *ir.Func) error {
			f.Attrs.Fn = f.Attrs.Fn.With(ir.Attr{Key: "denormal-fp-math-f32", Form: ir.StringAttr, Text: "preserve-sign,preserve-sign"}).
				With(ir.Attr{Key: "amdgpu-ieee", Form: ir.StringAttr, Text: "false"})
			for _, b := range f.Layout {
				if err := lowerBlock(chip, f, b); err != nil {
					return err
				}
			}
			return markBuffers(f)
		},
	}
}

// sharedWithGCN reports whether an amdgcn intrinsic means the same here. libclc uses the estimates.
func sharedWithGCN(op ir.Op) bool {
	return slices.Contains([]ir.Op{ir.AMDKernargSegmentPtr, ir.AMDRcp, ir.AMDRsq, ir.AMDSqrt, ir.AMDExp2, ir.AMDLog, ir.AMDFract}, op)
}

func lowerBlock(chip r600.Chip, f *ir.Func, b ir.Block) error {
	insts := slices.Clone(f.Insts(b))
	f.SetInsts(b, nil)
	for _, v := range insts {
		isDouble := func(x ir.Value) bool { return f.Type(x).Elem() == ir.Double }
		switch op := f.Op(v); {
		case isDouble(v) || slices.ContainsFunc(f.Args(v), isDouble):
			return f.Errorf(v, "%s has no double-precision arithmetic: cannot compile %s", chip.Name, f.Describe(v))
		case op == ir.FMA && !chip.FMA:
			return f.Errorf(v, "%s has no fused multiply-add; llvm.fmuladd does not need one", chip.Name)
		case op.IsTargetIntrinsic() && !sharedWithGCN(op):
			return f.Errorf(v, "%s is not an intrinsic of %s", op, chip.Name)
		case op == ir.Call:
			if err := lowerCall(&ir.Builder{Func: f, Block: b}, v); err != nil {
				return err
			}
		}
		if in := f.Inst(v); in.Type == ir.Ptr(parameterSpace) {
			if in.Type = ir.Ptr(ir.ConstantSpace); in.Op == ir.AddrSpaceCast && f.Type(f.Arg(v, 0)) == in.Type {
				f.Rewrite(v, ir.BitCast, f.Arg(v, 0))
			}
		}
		f.Append(b, v)
	}
	return nil
}

// lowerCall turns a call of an r600 intrinsic into the operation that the shared passes know it as.
func lowerCall(b *ir.Builder, v ir.Value) error {
	f := b.Func
	callee := f.Callee(v)
	if callee == nil {
		return f.Errorf(v, "R600 has no indirect calls and no inline assembly")
	}
	if !strings.HasPrefix(callee.Name, "llvm.") {
		return f.Errorf(v, "R600 has no calls, and %s could not be inlined; link its definition in", callee.Name)
	}
	name, args := strings.TrimPrefix(callee.Name, "llvm.r600."), slices.Clone(f.Args(v)[1:])
	switch t := f.Type(v); {
	case name == "group.barrier" && t == ir.Void:
		f.Rewrite(v, ir.AMDSBarrier)
	case name == "implicitarg.ptr" && t == ir.Ptr(parameterSpace):
		f.Rewrite(v, ir.AMDImplicitArgPtr)
	case strings.HasPrefix(name, "recipsqrt.ieee") && t == ir.Float && len(args) == 1:
		f.Rewrite(v, ir.AMDRsq, args...)
	case strings.HasPrefix(name, "recipsqrt.clamped") && t == ir.Float && len(args) == 1:
		f.Rewrite(v, ir.AMDRsqClamp, args...)
	case t == ir.I32 && len(name) > 2:
		dim := slices.Index([]string{".x", ".y", ".z"}, name[len(name)-2:])
		which := slices.Index([]string{"read.ngroups", "read.global.size", "read.local.size", "read.tidig", "read.tgid"}, name[:len(name)-2])
		if dim >= 0 && which >= 3 {
			f.Rewrite(v, [...]ir.Op{ir.WorkitemID(dim), ir.WorkgroupID(dim)}[which-3])
		} else if dim >= 0 && which >= 0 {
			parameters := b.Emit(ir.AMDKernargSegmentPtr, ir.Ptr(ir.ConstantSpace))
			f.Rewrite(v, ir.Load, b.PtrAdd(parameters, f.ConstInt(ir.I32, uint64(12*which+4*dim))))
			f.Inst(v).SetAlign(4)
		}
	}
	return nil
}

// buffers is a set of the buffers that a pointer may point into.
type buffers uint8

const inGlobal buffers = 1 << r600.GlobalBuffer

// origins follows pointers back to where they come from, since the same address means something else in each buffer.
type origins struct {
	f    *ir.Func
	sets []buffers
}

func passesPointer(op ir.Op) bool {
	switch op {
	case ir.GEP, ir.Phi, ir.Select, ir.BitCast, ir.AddrSpaceCast, ir.Freeze, ir.PtrMask, ir.LaunderInvariantGroup, ir.StripInvariantGroup,
		ir.InsertElement, ir.ExtractElement, ir.ShuffleVector, ir.InsertValue, ir.ExtractValue:
		return true
	}
	return false
}

func (o *origins) of(v ir.Value) buffers {
	if o.f.Op(v).IsInst() {
		return o.sets[v]
	}
	return o.derive(v)
}

func (o *origins) derive(v ir.Value) (set buffers) {
	op, t := o.f.Op(v), o.f.Type(v)
	switch {
	case op == ir.GlobalAddr:
		return 1 << r600.CodeBuffer
	case op == ir.AMDKernargSegmentPtr || op == ir.AMDImplicitArgPtr:
		return 1 << r600.ParameterBuffer
	case op == ir.ConstExpr || op == ir.ConstAggregate || passesPointer(op) && (t.Elem().IsPtr() || t.IsAggregate()):
		for _, arg := range o.f.Args(v) {
			set |= o.of(arg)
		}
	case op.IsInst() && (t.Elem().IsPtr() || t.IsAggregate()):
		return inGlobal
	}
	return set
}

// markBuffers gives each load the number of its buffer as its object.
func markBuffers(f *ir.Func) error {
	o := origins{f, make([]buffers, f.NumValues())}
	for changed := true; changed; {
		changed = false
		for _, b := range f.Layout {
			for _, v := range f.Insts(b) {
				if set := o.derive(v); set != o.sets[v] {
					o.sets[v], changed = set, true
				}
			}
		}
	}
	for _, b := range f.Layout {
		for _, v := range f.Insts(b) {
			if err := o.mark(v); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *origins) mark(v ir.Value) error {
	f, op := o.f, o.f.Op(v)
	if op == ir.Load {
		for buffer := range uint8(r600.ParameterBuffer + 1) {
			if max(o.of(f.Arg(v, 0)), inGlobal) == 1<<buffer {
				f.Inst(v).SetObject(buffer)
				return nil
			}
		}
		return f.Errorf(v, "the pointer may be to a constant table, a parameter or global memory, which R600 reads by different instructions")
	}
	for _, arg := range f.Args(v) {
		harmless := op == ir.ICmp || op == ir.Call || op.Is(ir.OpHint) || passesPointer(op)
		if o.of(arg)&^inGlobal != 0 && (!harmless || f.Type(arg).Elem().IsInt()) {
			return f.Errorf(v, "on R600 the address of a module's variable or of a parameter can only be loaded from: cannot compile %s", f.Describe(v))
		}
	}
	return nil
}
