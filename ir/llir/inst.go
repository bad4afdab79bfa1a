package llir

import (
	llvm "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/wavepipe/wavepipe/ir"
)

func (b *bodyExporter) args(v ir.Value, from int) (list []value.Value) {
	for i := from; i < len(b.f.Args(v)); i++ {
		list = append(list, b.arg(v, i))
	}
	return list
}

func (b *bodyExporter) path(v ir.Value, from int) (list []uint64) {
	for _, index := range b.f.Args(v)[from:] {
		list = append(list, b.f.Inst(index).Aux)
	}
	return list
}

func (b *bodyExporter) instruction(v ir.Value) llvm.LLStringer {
	in, out := b.f.Inst(v), b.block
	switch op := in.Op; {
	case op.IsTerminator():
		return b.terminator(v)
	case op.IsBinary():
		return binary(out, op, b.arg(v, 0), b.arg(v, 1))
	case op.IsCast():
		return cast(out, op, b.arg(v, 0), b.typ(in.Type))
	case op.Is(ir.OpCalls):
		return b.call(v)
	}
	switch in.Op {
	case ir.Phi:
		phi := &llvm.InstPhi{Typ: b.typ(in.Type)}
		out.Insts = append(out.Insts, phi)
		return phi
	case ir.FNeg:
		return out.NewFNeg(b.arg(v, 0))
	case ir.ICmp:
		return out.NewICmp(must[enum.IPred]("icmp", in.Pred()), b.arg(v, 0), b.arg(v, 1))
	case ir.FCmp:
		return out.NewFCmp(must[enum.FPred]("fcmp", in.Pred()), b.arg(v, 0), b.arg(v, 1))
	case ir.Select:
		return out.NewSelect(b.arg(v, 0), b.arg(v, 1), b.arg(v, 2))
	case ir.Freeze:
		freeze := &llvm.InstFreeze{X: b.arg(v, 0), Typ: b.typ(in.Type)}
		out.Insts = append(out.Insts, freeze)
		return freeze
	case ir.ExtractElement:
		return out.NewExtractElement(b.arg(v, 0), b.arg(v, 1))
	case ir.InsertElement:
		return out.NewInsertElement(b.arg(v, 0), b.arg(v, 1), b.arg(v, 2))
	case ir.ShuffleVector:
		return out.NewShuffleVector(b.arg(v, 0), b.arg(v, 1), b.arg(v, 2))
	case ir.ExtractValue:
		return out.NewExtractValue(b.arg(v, 0), b.path(v, 1)...)
	case ir.InsertValue:
		return out.NewInsertValue(b.arg(v, 0), b.arg(v, 1), b.path(v, 2)...)
	case ir.VAArg:
		return out.NewVAArg(b.arg(v, 0), b.typ(in.Type))
	}
	return b.memory(v)
}

func (b *bodyExporter) memory(v ir.Value) llvm.LLStringer {
	in, out := b.f.Inst(v), b.block
	ordering := func(o ir.Ordering) enum.AtomicOrdering {
		if o == ir.NotAtomic {
			return enum.AtomicOrderingNone
		}
		return must[enum.AtomicOrdering]("the ordering", o)
	}
	switch in.Op {
	case ir.Alloca:
		alloca := out.NewAlloca(b.typ(in.ElemType()))
		alloca.Typ, alloca.AddrSpace = pointer(alloca.ElemType, in.Type.AddrSpace()), types.AddrSpace(in.Type.AddrSpace())
		alloca.Align = llvm.Align(in.Align())
		if count := b.f.Inst(b.f.Arg(v, 0)); count.Op != ir.ConstInt || count.Aux != 1 || count.Type != ir.I32 {
			alloca.NElems = b.arg(v, 0)
		}
		return alloca
	case ir.GEP:
		return out.NewGetElementPtr(b.typ(in.ElemType()), b.address(v, 0, in.ElemType()), b.args(v, 1)...)
	case ir.Load:
		load := out.NewLoad(b.typ(in.Type), b.address(v, 0, in.Type))
		load.Align, load.Atomic, load.Ordering, load.SyncScope = llvm.Align(in.Align()), in.Ordering() != 0, ordering(in.Ordering()), in.Scope().String()
		return load
	case ir.Store:
		store := out.NewStore(b.arg(v, 0), b.address(v, 1, b.f.Type(b.f.Arg(v, 0))))
		store.Align, store.Atomic, store.Ordering, store.SyncScope = llvm.Align(in.Align()), in.Ordering() != 0, ordering(in.Ordering()), in.Scope().String()
		return store
	case ir.AtomicRMW:
		rmw := out.NewAtomicRMW(must[enum.AtomicOp]("atomicrmw", in.RMWOp()), b.address(v, 0, in.Type), b.arg(v, 1), ordering(in.Ordering()))
		rmw.SyncScope = in.Scope().String()
		return rmw
	case ir.CmpXchg:
		swap := out.NewCmpXchg(b.address(v, 0, b.f.Type(b.f.Arg(v, 1))), b.arg(v, 1), b.arg(v, 2), ordering(in.Ordering()), ordering(in.FailureOrdering()))
		swap.SyncScope = in.Scope().String()
		return swap
	}
	fence := out.NewFence(ordering(in.Ordering()))
	fence.SyncScope = in.Scope().String()
	return fence
}

func (b *bodyExporter) terminator(v ir.Value) llvm.LLStringer {
	args, targets, out := b.args(v, 0), b.f.Targets(v), b.block
	switch b.f.Op(v) {
	case ir.Ret:
		return out.NewRet(append(args, nil)[0])
	case ir.Br:
		return out.NewBr(b.blocks[targets[0]])
	case ir.CondBr:
		return out.NewCondBr(args[0], b.blocks[targets[0]], b.blocks[targets[1]])
	case ir.Switch:
		var cases []*llvm.Case
		for i := 1; i < len(args); i++ {
			cases = append(cases, llvm.NewCase(args[i].(constant.Constant), b.blocks[targets[i]]))
		}
		return out.NewSwitch(args[0], b.blocks[targets[0]], cases...)
	}
	return out.NewUnreachable()
}

func (b *bodyExporter) call(v ir.Value) llvm.LLStringer {
	in, attrs := b.f.Inst(v), b.f.CallAttrs(v)
	var callee value.Value
	var args []value.Value
	if in.Op == ir.Call {
		callee, args = b.address(v, 0, in.FuncType()), b.args(v, 1)
	} else {
		name, sig := b.f.IntrinsicName(v), &types.FuncType{RetType: b.typ(in.Type)}
		args = b.args(v, 0)
		for _, arg := range args {
			sig.Params = append(sig.Params, arg.Type())
		}
		if b.intrinsics[name] == nil {
			b.intrinsics[name] = b.newFunc(name, sig)
		}
		callee = b.intrinsics[name]
	}
	for i := range args {
		if set := attrs.Param(i); len(set) > 0 {
			args[i] = llvm.NewArg(args[i], b.paramAttrs(set)...)
		}
	}
	call := b.block.NewCall(callee, args...)
	call.FuncAttrs, call.ReturnAttrs = b.funcAttrs(attrs.Fn), b.resultAttrs(attrs.Ret)
	call.Tail = map[ir.Flags]enum.Tail{ir.Tail: enum.TailTail, ir.MustTail: enum.TailMustTail, ir.NoTail: enum.TailNoTail}[in.Flags&(ir.Tail|ir.MustTail|ir.NoTail)]
	if in.Op == ir.Call {
		call.CallingConv, call.AddrSpace = enum.CallingConv(in.CallConv()), types.AddrSpace(b.f.Type(b.f.Arg(v, 0)).AddrSpace())
	}
	return call
}

func binary(out *llvm.Block, op ir.Op, x, y value.Value) llvm.LLStringer {
	switch op {
	case ir.Add:
		return out.NewAdd(x, y)
	case ir.Sub:
		return out.NewSub(x, y)
	case ir.Mul:
		return out.NewMul(x, y)
	case ir.UDiv:
		return out.NewUDiv(x, y)
	case ir.SDiv:
		return out.NewSDiv(x, y)
	case ir.URem:
		return out.NewURem(x, y)
	case ir.SRem:
		return out.NewSRem(x, y)
	case ir.Shl:
		return out.NewShl(x, y)
	case ir.LShr:
		return out.NewLShr(x, y)
	case ir.AShr:
		return out.NewAShr(x, y)
	case ir.And:
		return out.NewAnd(x, y)
	case ir.Or:
		return out.NewOr(x, y)
	case ir.Xor:
		return out.NewXor(x, y)
	case ir.FAdd:
		return out.NewFAdd(x, y)
	case ir.FSub:
		return out.NewFSub(x, y)
	case ir.FMul:
		return out.NewFMul(x, y)
	case ir.FDiv:
		return out.NewFDiv(x, y)
	}
	return out.NewFRem(x, y)
}

func cast(out *llvm.Block, op ir.Op, x value.Value, t types.Type) llvm.LLStringer {
	switch op {
	case ir.Trunc:
		return out.NewTrunc(x, t)
	case ir.ZExt:
		return out.NewZExt(x, t)
	case ir.SExt:
		return out.NewSExt(x, t)
	case ir.FPTrunc:
		return out.NewFPTrunc(x, t)
	case ir.FPExt:
		return out.NewFPExt(x, t)
	case ir.FPToUI:
		return out.NewFPToUI(x, t)
	case ir.FPToSI:
		return out.NewFPToSI(x, t)
	case ir.UIToFP:
		return out.NewUIToFP(x, t)
	case ir.SIToFP:
		return out.NewSIToFP(x, t)
	case ir.PtrToInt:
		return out.NewPtrToInt(x, t)
	case ir.IntToPtr:
		return out.NewIntToPtr(x, t)
	case ir.BitCast:
		return out.NewBitCast(x, t)
	case ir.AddrSpaceCast:
		return out.NewAddrSpaceCast(x, t)
	}
	refuse(op.String())
	return nil
}
