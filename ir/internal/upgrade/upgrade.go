// Package upgrade turns calls of intrinsics, as older LLVM wrote them, into today's. Both readers use it.
package upgrade

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
)

// DebugPrefix opens the names of the calls that debug records replaced.
const DebugPrefix = "llvm.dbg."

// Lookup is ir.LookupIntrinsic that knows former names too.
// It returns AtomicRMW for the intrinsics that [Atomic] replaces.
func Lookup(name string) ir.Op {
	switch {
	case !strings.HasPrefix(name, "llvm."):
	case strings.HasPrefix(name, "llvm.amdgcn.ldexp."):
		return ir.Ldexp
	case name == "llvm.amdgcn.wwm" || strings.HasPrefix(name, "llvm.amdgcn.wwm."):
		return ir.AMDStrictWWM
	case name == "llvm.amdgcn.alignbit":
		return ir.Fshr
	case name == "llvm.flt.rounds":
		return ir.GetRounding
	case atomicOp(name) != ir.RMWXchg:
		return ir.AtomicRMW
	}
	return ir.LookupIntrinsic(name)
}

// Arguments gives an old call of an intrinsic today's arguments. It edits both slices, which are equally long.
func Arguments(f *ir.Func, op ir.Op, args []ir.Value, attrs []ir.AttrSet) ([]ir.Value, []ir.AttrSet) {
	remove := func(i int) { args, attrs = slices.Delete(args, i, i+1), slices.Delete(attrs, i, i+1) }
	alignToAttr := func(i int, pointers ...int) {
		if align, _ := f.IntValue(args[i]); align != 0 && align&(align-1) == 0 {
			for _, ptr := range pointers {
				attrs[ptr] = attrs[ptr].With(ir.Attr{Key: ir.AttrAlign, Form: ir.IntAttr, Int: align})
			}
		}
		remove(i)
	}
	switch n := len(args); {
	case n == 2 && (op == ir.LifetimeStart || op == ir.LifetimeEnd):
		remove(0)
	case n == 5 && (op == ir.Memcpy || op == ir.Memmove):
		alignToAttr(3, 0, 1)
	case n == 5 && op == ir.Memset:
		alignToAttr(3, 0)
	case n == 4 && (op == ir.MaskedLoad || op == ir.MaskedGather):
		alignToAttr(1, 0)
	case n == 4 && (op == ir.MaskedStore || op == ir.MaskedScatter):
		alignToAttr(2, 1)
	case n == 1 && (op == ir.Ctlz || op == ir.Cttz):
		args = append(args, f.Bool(false))
	}
	return args, attrs
}

// atomicOp returns what a former atomic intrinsic did, or RMWXchg if the name is not one.
func atomicOp(name string) ir.RMWOp {
	rest, _ := strings.CutPrefix(name, "llvm.amdgcn.")
	for _, family := range [...]string{"atomic.", "ds.", "global.atomic.", "flat.atomic."} {
		if rest, ok := strings.CutPrefix(rest, family); ok && !strings.Contains(rest, ".num") && !strings.Contains(rest, "bf16") {
			switch word, _, _ := strings.Cut(rest, "."); word {
			case "inc":
				return ir.RMWUIncWrap
			case "dec":
				return ir.RMWUDecWrap
			case "csub":
				return ir.RMWUSubSat
			case "cond":
				return ir.RMWUSubCond
			case "fadd":
				return ir.RMWFAdd
			case "fmin":
				return ir.RMWFMin
			case "fmax":
				return ir.RMWFMax
			}
		}
	}
	return ir.RMWXchg
}

// Atomic completes v, an AtomicRMW that still has all the arguments of the named intrinsic.
func Atomic(f *ir.Func, v ir.Value, name string) {
	args, in := f.Args(v), f.Inst(v)
	if len(args) < 2 {
		return // for the verifier to refuse
	}
	in.SetRMWOp(atomicOp(name))
	in.SetScope(ir.AgentScope)
	in.SetOrdering(ir.SeqCst)
	in.SetAlign(f.Module.Types.StoreSize(in.Type))
	if len(args) == 5 {
		switch order, _ := f.IntValue(args[2]); order {
		case 2:
			in.SetOrdering(ir.Monotonic)
		case 4, 5, 6:
			in.SetOrdering(ir.Ordering(order - 1))
		}
		if volatile, known := f.IntValue(args[4]); !known || volatile != 0 {
			in.Flags |= ir.Volatile
		}
	}
	if f.SetArgs(v, args[:2]...); f.Type(args[0]) != ir.Ptr(ir.LocalSpace) {
		empty := f.Module.AddNode(ir.MDNode{})
		f.Attach(v, "amdgpu.no.fine.grained.memory", empty)
		if in.RMWOp() == ir.RMWFAdd && in.Type == ir.Float {
			f.Attach(v, "amdgpu.ignore.denormal.mode", empty)
		}
	}
}
