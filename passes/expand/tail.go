package expand

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// A tail call can be a jump only if no lane waits for the function to go on, since the callee then returns
// for all of them. That is certain at the only exit. Elsewhere the wave tests it: where some lanes have
// finished, the rest make an ordinary call, so the stack grows at most once for each lane.
//
// Afterwards musttail marks just the calls at which the whole wave may jump.

// tailCalls returns the calls whose result the function returns at once, and takes musttail from all calls.
func (e *expander) tailCalls() (calls []value, required []bool) {
	f := e.f
	for _, b := range f.Layout {
		for i, v := range f.Insts(b) {
			flags := f.Inst(v).Flags
			if f.Op(v) != ir.Call {
				continue
			}
			if e.recursive = e.recursive || f.Callee(v) == f; flags&(ir.Tail|ir.MustTail) == 0 {
				continue
			}
			f.Inst(v).Flags &^= ir.MustTail
			if callconv.RoleOf(f) == mir.Callable && e.returnsAtOnce(v, f.Insts(b)[i+1:]) && e.mayJump(v, flags.Has(ir.MustTail)) {
				calls, required = append(calls, v), append(required, flags.Has(ir.MustTail))
			}
		}
	}
	return calls, required
}

func (e *expander) returnsAtOnce(call value, rest []value) bool {
	f := e.f
	for f.Op(rest[0]) == ir.LifetimeEnd {
		rest = rest[1:]
	}
	last, from := rest[0], f.Inst(call).Block
	if f.Op(last) == ir.Br {
		exit := f.Targets(last)[0]
		last = f.Insts(exit)[len(f.Phis(exit))]
	}
	if f.Op(last) != ir.Ret || len(f.Args(last)) == 0 {
		return f.Op(last) == ir.Ret
	}
	result := f.Arg(last, 0)
	return result == call || f.Op(result) == ir.Phi && last != rest[0] && f.Incoming(result, from) == call
}

func (e *expander) mayJump(call value, required bool) bool {
	f, attrs := e.f, e.f.CallAttrs(call)
	callee, target := f.Callee(call), f.Arg(call, 0)
	isIntrinsic := callee != nil && strings.HasPrefix(callee.Name, "llvm.")
	if isIntrinsic || f.Op(target) == ir.InlineAsm || f.IsUndefined(target) || e.comparesMemory(call) {
		return false
	}
	if f.Module.Types.IsVariadic(f.Inst(call).FuncType()) { // the arguments lie in this frame
		if required {
			e.err = f.Errorf(call, "cannot compile a musttail call with variable arguments")
		}
		return false
	}
	if disabled, _ := f.Attrs.Fn.Text("disable-tail-calls"); required || disabled == "true" {
		return required
	}
	if callee := f.Callee(call); callee != nil && callconv.IsPrivate(callee) && !callconv.IsPrivate(f) {
		return false // this function has registers to restore afterwards
	}
	for _, extension := range [...]string{ir.AttrSignExt, ir.AttrZeroExt} {
		if f.Attrs.Ret.Has(extension) && !attrs.Ret.Has(extension) {
			return false
		}
	}
	return !copiesArgument(attrs) && (callee == nil || !copiesArgument(callee.Attrs))
}

func copiesArgument(attrs ir.Attrs) bool {
	return slices.ContainsFunc(attrs.Params, func(set ir.AttrSet) bool { return set.Has(ir.AttrByVal) })
}

// planTailCalls turns tail calls into loops and jumps, and reports whether it changed anything.
func (e *expander) planTailCalls() bool {
	f := e.f
	calls, required := e.tailCalls()
	if e.recursive && e.loopWithAccumulator(calls) {
		return true
	} else if len(calls) == 0 {
		return false
	}
	var recursions []value
	var everyone value
	exits, loops := e.countExits(), e.mayLoop()
	var agreement []int32
	if slices.ContainsFunc(calls, e.isIndirect) {
		agreement = e.uniformOperands()
	}
	for i, call := range calls {
		callee := f.Callee(call)
		switch {
		case callee == f && loops && f.Inst(call).FuncType() == f.ValueType:
			recursions = append(recursions, call)
		case (f.IsConst(f.Arg(call, 0)) || agreement[call] > 0) && exits == 1 &&
			f.Op(f.Terminator(f.Inst(call).Block)) == ir.Ret:
			f.Inst(call).Flags = f.Inst(call).Flags&^ir.Tail | ir.MustTail
		case required[i] || !f.Attrs.Fn.Has("norecurse") && (callee == nil || !callee.Attrs.Fn.Has("norecurse")):
			if everyone == 0 {
				everyone = f.New(ir.AMDBallot, ir.Int(e.t.WaveSize), f.Bool(true))
			}
			e.jumpIfTogether(call, everyone)
		}
	}
	if len(recursions) > 0 {
		e.loopInstead(recursions)
	}
	if everyone != 0 {
		f.Insert(f.Entry(), 0, everyone)
	}
	return true
}

func (e *expander) countExits() (n int) {
	for _, b := range e.f.Layout {
		if len(e.f.Succs(b)) == 0 {
			n++
		}
	}
	return n
}

// mayLoop reports whether the function can call itself by going back to its start.
// In a loop, lanes that end at different depths would come together for its last steps.
func (e *expander) mayLoop() bool {
	f := e.f
	for _, b := range f.Layout {
		for _, v := range f.Insts(b) {
			if f.Op(v) == ir.Alloca && !e.isStaticAlloca(v) || f.Op(v) != ir.Call && f.Op(v).Effects()&ir.Convergent != 0 {
				return false
			}
			if f.Op(v) == ir.Call && f.Callee(v) != f && f.Effects(v)&ir.Convergent != 0 {
				return false
			}
		}
	}
	return f.Linkage != ir.WeakAny && f.Linkage != ir.LinkOnce && !copiesArgument(f.Attrs)
}

func (e *expander) isStaticAlloca(v value) bool {
	return e.f.Op(v) == ir.Alloca && e.f.Inst(v).Block == e.f.Entry() && e.f.IsConst(e.f.Arg(v, 0))
}

// cutAt removes a tail call and what follows it, and builds on from there.
func (e *expander) cutAt(call value) {
	f, b := e.f, e.f.Inst(call).Block
	for _, succ := range f.Succs(b) {
		edit.KeepIncoming(f, succ, func(from ir.Block) bool { return from != b })
	}
	f.SetInsts(b, f.Insts(b)[:slices.Index(f.Insts(b), call)])
	e.Block, e.Position = b, f.Inst(call).Position
}

func (e *expander) jumpIfTogether(call, everyone value) {
	f, target := e.f, e.f.Arg(call, 0)
	e.cutAt(call)
	first, agrees := target, f.Bool(true)
	if !f.IsConst(target) {
		first = e.Op(ir.AMDReadFirstLane, target)
		agrees = e.Cmp(ir.IntEQ, target, first)
	}
	together, apart := f.AddBlock(), f.AddBlock()
	e.CondBr(e.Cmp(ir.IntEQ, e.Emit(ir.AMDBallot, f.Type(everyone), agrees), everyone), together, apart)
	f.Inst(call).Flags &^= ir.Tail
	jump := f.Clone(&f.Body, call, append([]value{first}, f.Args(call)[1:]...)...)
	f.Inst(jump).Flags |= ir.MustTail
	for i, v := range [...]value{jump, call} {
		e.Block = [...]ir.Block{together, apart}[i]
		if e.keep(v); f.ResultType() == ir.Void {
			e.Ret()
		} else {
			e.Ret(v)
		}
	}
}

// loopInstead makes the old entry block a loop's header, whose phis stand for the parameters. What is kept takes a
// call's place.
func (e *expander) loopInstead(calls []value, kept ...value) {
	f, header, entry := e.f, e.f.Entry(), e.f.NewBlock()
	from := []ir.Block{entry}
	for _, call := range calls {
		e.cutAt(call)
		for _, v := range kept {
			e.keep(v)
		}
		e.Br(header)
		from = append(from, e.Block)
	}
	variables := slices.DeleteFunc(slices.Clone(f.Insts(header)), func(v value) bool { return !e.isStaticAlloca(v) })
	f.SetInsts(header, slices.DeleteFunc(f.Insts(header), e.isStaticAlloca))
	f.SetInsts(entry, variables)
	f.Layout, e.Block = slices.Insert(f.Layout, 0, entry), entry
	e.Br(header)
	current := make([]value, len(f.Params)+1)
	for _, param := range f.Params {
		current[param] = edit.NewPhi(f, header, f.Type(param), nil, from)
	}
	f.ReplaceAll(current)
	for i, param := range f.Params {
		incoming := []value{param}
		for _, call := range calls {
			incoming = append(incoming, f.Arg(call, i+1))
		}
		f.SetArgs(current[param], incoming...)
	}
}
