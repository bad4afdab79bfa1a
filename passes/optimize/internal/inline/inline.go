// Package inline has the passes that work across functions.
package inline

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/edit"
	"github.com/wavepipe/wavepipe/passes/optimize/internal/ssa"
	"github.com/wavepipe/wavepipe/pipeline"
)

// Inliner visits callees before their callers, so that a function is judged by its size once
// simplified. A call into a function that is still being visited closes a cycle, and stays.
//
// In a long chain of functions that are each called once, every link would get a copy of all below it.
// So there a callee is only promised to its caller, and the first that is no link copies each of them once.
type Inliner struct {
	// Context, if set, takes the remarks.
	Context *pipeline.Context
	// Threshold is the size in instructions up to which a function is inlined; 0 means only alwaysinline.
	Threshold int
	// Open starts the editor on a function, and Cleanup simplifies it.
	Open    func(*ir.Func) *ssa.Editor
	Cleanup func(*ssa.Editor)

	funcs []summary
	room  int64 // the instructions that optional inlining may still add to the module
}

type summary struct {
	seen, done, movable bool
	waits               bool // for another thread or the host, beside which a call costs nothing
	size, references    int
	frame               uint64 // the bytes of its large variables
	depth               int    // of the calls inlined into it
	// promised says that its only call is yet to be expanded, owes that it has such calls, and absorbed that it is no
	// longer called.
	promised, owes, absorbed bool
}

// largestCaller bounds what optional inlining makes of a function; alwaysinline may go on to ten times that.
const largestCaller = 200_000

// A function is promised only if it is larger and deeper than these, since it is then simplified later than others are.
const (
	promisedSize  = 200
	promisedDepth = 8
)

// A smallVariable will most likely end in registers. Optional inlining lets larger ones add up to largestFrame.
const (
	smallVariable = 128
	largestFrame  = 32 << 10
)

func frameBytes(f *ir.Func, alloca ir.Value) uint64 {
	count, _ := f.IntValue(f.Arg(alloca, 0))
	return count * f.Module.Types.SizeOf(f.Inst(alloca).ElemType())
}

func frameOf(f *ir.Func) (bytes uint64) {
	for _, v := range f.Insts(f.Entry()) {
		if f.Op(v) == ir.Alloca && frameBytes(f, v) > smallVariable {
			bytes += frameBytes(f, v)
		}
	}
	return bytes
}

// budgetShare is the part of the module's budget that optional inlining may fill with instructions. Later passes spend
// more on each.
const budgetShare = 8

// Run inlines throughout a module.
func (in *Inliner) Run(m *ir.Module) error {
	in.funcs, in.room = make([]summary, m.NumGlobals()), m.Budget.Left()/budgetShare
	for _, f := range m.Funcs {
		if err := f.Materialize(); err != nil {
			return err
		}
		f.References(func(g *ir.Global) { in.funcs[g.ID()].references++ })
	}
	for _, f := range m.Funcs {
		in.visit(f)
	}
	for _, f := range m.Funcs {
		if s := &in.funcs[f.ID()]; s.owes && !s.absorbed {
			e := in.Open(f)
			in.expandAll(e, func(call ir.Value) bool { return in.isPromised(f, call) })
			e.Close()
		}
	}
	return nil
}

func (in *Inliner) calledOnce(f *ir.Func) bool {
	return f.Linkage.IsLocal() && in.funcs[f.ID()].references == 1
}

func (in *Inliner) isPromised(f *ir.Func, v ir.Value) bool {
	callee := f.Callee(v)
	return callee != nil && in.funcs[callee.ID()].promised
}

func calls(f *ir.Func) (list []ir.Value) {
	for _, b := range f.Layout {
		for _, v := range f.Insts(b) {
			if callee := f.Callee(v); callee != nil && !callee.IsDeclaration() {
				list = append(list, v)
			}
		}
	}
	return list
}

func (in *Inliner) visit(f *ir.Func) {
	s := &in.funcs[f.ID()]
	if s.seen || f.IsDeclaration() {
		return
	}
	s.seen, s.frame = true, frameOf(f)
	sites := calls(f)
	for _, v := range sites {
		in.visit(f.Callee(v))
	}
	var chosen []bool
	size, owed := f.Size(), 0
	for _, v := range sites {
		objection := in.objection(f, v, size)
		if in.remark(f, v, objection); objection != "" {
			continue
		}
		callee := &in.funcs[f.Callee(v).ID()]
		size, s.depth, callee.absorbed = size+callee.size, max(s.depth, callee.depth+1), in.calledOnce(f.Callee(v))
		if s.frame += callee.frame; !callee.absorbed {
			in.room -= int64(callee.size)
		}
		if callee.absorbed && in.calledOnce(f) &&
			(callee.owes || callee.size > promisedSize && callee.depth > promisedDepth) {
			callee.promised, s.owes, owed = true, true, owed+callee.size
		} else {
			chosen = table.Grown(chosen, f.NumValues())
			chosen[v] = true
		}
	}
	if len(chosen) > 0 {
		e, added := in.Open(f), size-owed-f.Size()
		e.Grow(added+added/2, 3*added)
		in.expandAll(e, func(v ir.Value) bool {
			return int(v) < len(chosen) && chosen[v] || f.Op(v) == ir.Call && !s.owes && in.isPromised(f, v)
		})
		e.Close()
	}
	s.done, s.size, s.movable = true, f.Size()+owed, isMovable(f)
	s.waits = slices.ContainsFunc(f.Layout, func(b ir.Block) bool {
		return slices.ContainsFunc(f.Insts(b), func(v ir.Value) bool { return f.Op(v) == ir.AMDSSleep })
	})
}

// expandAll expands the chosen calls, those in the new copies too, and simplifies the result.
func (in *Inliner) expandAll(e *ssa.Editor, chosen func(ir.Value) bool) {
	var variables [][]ir.Value
	for i := 0; i < len(e.Layout); i++ {
		if b := e.Layout[i]; slices.ContainsFunc(e.Insts(b), chosen) {
			variables = append(variables, in.expandCalls(e, b, chosen))
		}
	}
	slices.Reverse(variables)
	e.Insert(e.Entry(), 0, slices.Concat(variables...)...)
	if e.Tidy(); in.Threshold > 0 && !ssa.IsOptNone(e.Func) {
		in.Cleanup(e)
	}
}

// isMovable reports whether a function's body means the same inside another.
func isMovable(f *ir.Func) bool {
	for _, b := range f.Layout {
		for _, v := range f.Insts(b) {
			switch f.Op(v) {
			case ir.Alloca:
				if b != f.Entry() || !f.IsConst(f.Arg(v, 0)) {
					return false
				}
			case ir.ReturnAddress, ir.FrameAddress, ir.VAStart:
				return false
			case ir.Call:
				if f.Callee(v) == f || f.Inst(v).Flags.Has(ir.MustTail) {
					return false
				}
			}
		}
	}
	return ssa.IsFinal(&f.Global) && !f.Module.Types.IsVariadic(f.ValueType) && !f.CallConv.IsKernel() &&
		!f.CallConv.IsShader() && f.CallConv != ir.CallGfxWholeWave && !f.Attrs.Fn.Has("naked")
}

// sameModes reports whether a callee's arithmetic gives the same results under its caller's settings.
func sameModes(caller, callee ir.AttrSet) bool {
	if len(caller) == len(callee) && (len(caller) == 0 || &caller[0] == &callee[0]) {
		return true
	}
	for _, key := range [...]string{"denormal-fp-math", "denormal-fp-math-f32", "amdgpu-ieee", "amdgpu-dx10-clamp"} {
		mode := func(set ir.AttrSet) string {
			text, ok := set.Text(key)
			if !ok && key == "denormal-fp-math-f32" {
				text, _ = set.Text("denormal-fp-math")
			}
			if text == "ieee,ieee" || text == "ieee" || text == "true" {
				return ""
			}
			return text
		}
		if wanted := mode(callee); wanted != mode(caller) && wanted != "dynamic,dynamic" && wanted != "dynamic" {
			return false
		}
	}
	return !callee.Has("strictfp") || caller.Has("strictfp")
}

func (in *Inliner) remark(f *ir.Func, call ir.Value, objection string) {
	switch c := in.Context; {
	case c == nil || !c.Remarking() || f.Callee(call).IsDeclaration():
	case objection == "":
		c.RemarkOn(pipeline.Passed, "inline", f, call, "@%s is inlined", f.Callee(call).Name)
	default:
		c.RemarkOn(pipeline.Missed, "inline", f, call, "@%s is not inlined, because %s", f.Callee(call).Name, objection)
	}
}

// objection returns why a call is to stay, or "".
func (in *Inliner) objection(f *ir.Func, call ir.Value, callerSize int) string {
	callee, site := f.Callee(call), f.CallAttrs(call).Fn
	s, attrs := in.funcs[callee.ID()], callee.Attrs.Fn
	switch {
	case !s.done || !s.movable || f.Inst(call).FuncType() != callee.ValueType:
		return "it is recursive, can be replaced, or depends on its own frame or signature"
	case site.Has(ir.AttrNoInline):
		return "the call is noinline"
	case (attrs.Has(ir.AttrAlwaysInline) || site.Has(ir.AttrAlwaysInline)) && callerSize+s.size < 10*largestCaller:
		return ""
	case callerSize+s.size > largestCaller:
		return "the caller would grow too large"
	case attrs.Has(ir.AttrNoInline):
		return "it is noinline"
	case in.Threshold == 0 || ssa.IsOptNone(f):
		return "the caller is not to be optimised"
	case !sameModes(f.Attrs.Fn, attrs):
		return "its floating-point modes are not the caller's"
	case s.frame > 0 && in.funcs[f.ID()].frame+s.frame > largestFrame:
		return "the caller's frame would grow too large"
	}
	limit := in.Threshold
	for _, arg := range f.Args(call)[1:] {
		if f.Type(arg) == ir.Ptr(ir.PrivateSpace) ||
			f.Op(arg) == ir.AddrSpaceCast && f.Type(f.Arg(arg, 0)) == ir.Ptr(ir.PrivateSpace) {
			limit = 4 * in.Threshold // the variable may then leave memory
		}
	}
	if s.waits || attrs.Has("cold") || attrs.Has("noreturn") || site.Has("cold") {
		limit = in.Threshold / 4
	}
	if s.size <= limit && int64(s.size) <= in.room || in.calledOnce(callee) {
		return ""
	}
	return "it has several callers, and is larger than the threshold or than the module may still grow"
}

// expandCalls cuts a block at each chosen call, and puts a copy of the callee between the pieces.
// It returns the callees' variables.
func (in *Inliner) expandCalls(e *ssa.Editor, b ir.Block, chosen func(ir.Value) bool) (variables []ir.Value) {
	list, current := slices.Clone(e.Insts(b)), b
	e.SetInsts(b, nil)
	for _, v := range list {
		if chosen(v) {
			from, at, known := current, len(e.Insts(current)), len(variables)
			current = expand(e, v, current, &variables, in.funcs[e.Callee(v).ID()].owes)
			for _, own := range variables[known:] { // so that the copies can share their memory
				if frameBytes(e.Func, own) > smallVariable {
					e.Insert(from, at, e.New(ir.LifetimeStart, ir.Void, own))
					e.Append(current, e.New(ir.LifetimeEnd, ir.Void, own))
				}
			}
		} else {
			e.Append(current, v)
		}
	}
	for _, to := range e.Succs(current) {
		edit.RenameIncoming(e.Func, to, b, current)
	}
	return variables
}

// expand ends a block with a call's body, and returns the block in which the caller goes on.
// If the callee owes calls, its copy is in new blocks, where they will be found.
func expand(e *ssa.Editor, call ir.Value, b ir.Block, variables *[]ir.Value, owes bool) ir.Block {
	callee := e.Callee(call)
	copier := e.NewCopier(&callee.Body)
	for i, param := range callee.Params {
		copier.Values[param] = e.Arg(call, i+1)
		if t := callee.Attrs.Param(i).Type(ir.AttrByVal); t != ir.Void {
			own := (&ir.Builder{Func: e.Func}).Alloca(t)
			e.Inst(own).SetAlign(max(e.Inst(own).Align(), callee.Attrs.Param(i).Int(ir.AttrAlign)))
			*variables = append(*variables, own)
			at := edit.At(e.Func, b)
			at.Emit(ir.Memcpy, ir.Void, own, e.Arg(call, i+1), e.ConstInt(ir.I64, e.Types.SizeOf(t)), e.Bool(false))
			if copier.Values[param] = own; callee.Type(param) != e.Type(own) {
				copier.Values[param] = at.Cast(ir.AddrSpaceCast, own, callee.Type(param))
			}
		}
	}
	locations := e.Module.NewInlining(e.Inst(call).Debug)
	leaves := func(v ir.Value) bool { // the block that it is copied to
		if relocate(e, v, call, callee, locations); e.Op(v) == ir.Alloca {
			*variables = append(*variables, v)
		}
		return e.Op(v) == ir.Alloca || e.Op(v) == ir.NoAliasScopeDecl
	}
	if last := callee.Terminator(callee.Entry()); callee.Op(last) == ir.Ret &&
		!owes { // as most are, so that they need no block
		list := callee.Insts(callee.Entry())
		for _, v := range list[:len(list)-1] {
			if v = copier.Inst(v); !leaves(v) {
				e.Append(b, v)
			}
		}
		for _, result := range callee.Args(last) {
			e.Replace(call, copier.Value(result))
		}
		return b
	}
	copies, after := copier.Duplicate(callee.Layout...), e.AddBlock()
	edit.At(e.Func, b).Br(copies[0])
	var results []ir.Value
	var from []ir.Block
	for _, block := range copies {
		e.SetInsts(block, slices.DeleteFunc(e.Insts(block), leaves))
		if last := e.Terminator(block); e.Op(last) == ir.Ret {
			results, from = append(results, e.Args(last)...), append(from, block)
			e.Jump(block, after)
		}
	}
	switch t := e.Type(call); {
	case t == ir.Void:
	case len(results) == 0:
		e.Replace(call, e.Poison(t))
	default:
		e.Replace(call, edit.NewPhi(e.Func, after, t, results, from))
	}
	return after
}

// relocate makes an inlined instruction belong to the call, in the source too.
func relocate(e *ssa.Editor, v, call ir.Value, callee *ir.Func, locations *ir.Inlining) {
	in := e.Inst(v)
	if in.Op == ir.Call { // it may now be handed the caller's variables
		in.Flags &^= ir.Tail
	}
	if in.Line == 0 {
		in.Line, in.Col = e.Inst(call).Line, e.Inst(call).Col
	}
	in.Debug = locations.Move(in.Debug)
	if in.Debug != 0 || callee.FindMetadata(ir.MDDebug) != 0 {
		e.DropMetadata(v, "DIAssignID")
		if hints := e.Attached(v, ir.MDLoop); hints != 0 {
			e.Attach(v, ir.MDLoop, e.LoopHints(hints, func(node *ir.MDNode) bool { return node.Kind == "" }))
		}
	}
}
