package reduce

import (
	"bytes"
	"context"
	"slices"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/bitcode"
	"github.com/wavepipe/wavepipe/ir/edit"
	irtext "github.com/wavepipe/wavepipe/ir/text"
)

// irSteps keep the IR valid, and bring in no undefined value.
func (r *Reducer) irSteps(ctx context.Context) []step {
	runs := len(r.best.Launches) > 0
	return []step{
		onModule(dropGlobals), onModule(dropBodies),
		onInsts(dropEffect), r.passes(ctx, "sroa"),
		onInsts(takeBranch(0)), onInsts(takeBranch(1)), onInsts(replaceBy(constant(0, runs))), onFuncs(joinBlocks),
		onInsts(replaceBy(operand(0))), onInsts(replaceBy(operand(1))), onInsts(replaceBy(operand(2))),
		onInsts(replaceBy(parameter(0))), onInsts(replaceBy(parameter(1))), onInsts(replaceBy(constant(1, runs))),
		onInsts(storeOperand(0)), onInsts(storeOperand(1)), onInsts(storeOperand(2)), onInsts(storeAndReturn),
		onInsts(returnEarly), onInsts(dropCases), onModule(dropDecorations), onFuncs(dropNames),
		r.passes(ctx, "amdgpu-always-inline,always-inline,globaldce,simplifycfg"), r.passes(ctx, "simplifycfg"),
		r.passes(ctx, "early-cse,instsimplify"), r.passes(ctx, "instcombine"), r.passes(ctx, "strip-debug"),
		validLines,
	}
}

func read(text []byte) (m *ir.Module, err error) {
	if bitcode.Is(text) {
		m, err = bitcode.Parse("input", text)
	} else {
		m, err = irtext.Parse("input", text)
	}
	for i := 0; err == nil && i < len(m.Funcs); i++ {
		err = m.Funcs[i].Materialize()
	}
	if err != nil {
		return nil, err
	}
	return m, ir.Verify(m)
}

// asIRText returns valid IR as the printer spells it.
func asIRText(input []byte) ([]byte, bool) {
	printed, valid := onModule(func(*ir.Module, *picker) {})(Case{Text: input}, nil)
	return printed.Text, valid
}

// onModule survives a crash of the reader or an editor, which may be the very fault that is being reduced.
func onModule(change func(*ir.Module, *picker)) step {
	return func(c Case, p *picker) (_ Case, valid bool) {
		defer func() { valid = recover() == nil && valid }()
		m, err := read(c.Text)
		if err != nil {
			return c, false
		}
		if change(m, p); p != nil && p.end == 0 || ir.Verify(m) != nil {
			return c, false
		}
		return Case{bytes.ReplaceAll(irtext.Print(m), []byte("\n\n"), []byte("\n")), c.Launches}, true
	}
}

// onFuncs clears up after the change, in the functions that it has touched.
func onFuncs(change func(*edit.Editor, *picker)) step {
	return onModule(func(m *ir.Module, p *picker) {
		var e edit.Editor
		for _, f := range m.Funcs {
			if f.IsDeclaration() {
				continue
			}
			before := p.seen
			e.Open(f)
			if change(&e, p); before < p.end && p.seen > p.first {
				e.Analyze()
				e.TrivialPhis()
				e.DeadCode()
			}
			e.Close()
		}
	})
}

func onInsts(change func(*edit.Editor, ir.Value, *picker)) step {
	return onFuncs(func(e *edit.Editor, p *picker) {
		for _, b := range slices.Clone(e.Layout) {
			for _, v := range slices.Clone(e.Insts(b)) {
				change(e, v, p)
			}
		}
	})
}

func (r *Reducer) passes(ctx context.Context, passes string) step {
	return func(c Case, p *picker) (Case, bool) {
		if r.Optimize == nil || !p.take() {
			return c, false
		}
		text, err := r.Optimize(ctx, c.Text, passes)
		if err != nil {
			return c, false
		}
		text, valid := asIRText(text)
		return Case{text, c.Launches}, valid
	}
}

// validLines gets at what has no step of its own, such as a declaration or the data layout.
func validLines(c Case, p *picker) (Case, bool) {
	const mostLines = 2000 // each try reads the whole text, and few succeed
	if c.Lines() > mostLines || bitcode.Is(c.Text) {
		return c, false
	}
	text, valid := asIRText(without(c, "\n", p).Text)
	return Case{text, c.Launches}, valid
}

// dropGlobals removes functions and variables that nothing names.
func dropGlobals(m *ir.Module, p *picker) {
	named := map[*ir.Global]bool{}
	for _, g := range slices.Concat(m.Vars, m.Aliases) {
		if g.Init != nil {
			g.Init.References(func(g *ir.Global) { named[g] = true })
		}
	}
	for _, f := range m.Funcs {
		for v := ir.Value(1); int(v) < f.NumValues(); v++ {
			if g := f.GlobalOf(v); g != nil && g != &f.Global {
				named[g] = true
			}
		}
	}
	m.RemoveGlobals(func(g *ir.Global) bool { return !named[g] && p.take() })
}

// dropBodies leaves a function that only returns zero.
func dropBodies(m *ir.Module, p *picker) {
	for _, f := range m.Funcs {
		if !f.IsDeclaration() && f.Size() > 1 && p.take() {
			returnZero(ir.NewBuilder(f))
		}
	}
}

func dropDecorations(m *ir.Module, p *picker) {
	some := func(attrs ir.AttrSet) ir.AttrSet {
		return slices.DeleteFunc(slices.Clone(attrs), func(ir.Attr) bool { return p.take() })
	}
	m.NamedMetadata = slices.DeleteFunc(m.NamedMetadata, func(ir.NamedMD) bool { return p.take() })
	for _, f := range m.Funcs {
		f.Metadata = slices.DeleteFunc(f.Metadata, func(ir.Attachment) bool { return p.take() })
		f.Attrs = ir.Attrs{Fn: some(f.Attrs.Fn), Ret: some(f.Attrs.Ret), Params: slices.Clone(f.Attrs.Params)}
		for i := range f.Attrs.Params {
			f.Attrs.Params[i] = some(f.Attrs.Params[i])
		}
		for _, b := range f.Layout {
			for _, v := range f.Insts(b) {
				const promises = ir.NUW | ir.NSW | ir.Exact | ir.Disjoint | ir.NNeg | ir.SameSign | ir.InBounds | ir.NUSW
				if f.Inst(v).Flags&(promises|ir.FastMath|ir.Tail) != 0 && p.take() {
					f.Inst(v).Flags &^= promises | ir.FastMath | ir.Tail
				}
				if len(f.Attachments(v)) > 0 && p.take() {
					f.SetAttachments(v, nil)
				}
				if attrs := f.CallAttrs(v); len(attrs.Fn)+len(attrs.Ret)+len(attrs.Params) > 0 && p.take() {
					f.SetCallAttrs(v, nil)
				}
			}
		}
	}
}

func dropNames(e *edit.Editor, p *picker) {
	if !p.take() {
		return
	}
	for _, b := range e.Layout {
		e.SetBlockName(b, "")
		for _, v := range e.Insts(b) {
			e.SetValueName(v, "")
		}
	}
}

// joinBlocks appends a block to the only one that leads to it.
func joinBlocks(e *edit.Editor, p *picker) {
	edges := make([]int, e.NumBlocks())
	for _, b := range e.Layout {
		for _, s := range e.Succs(b) {
			edges[s]++
		}
	}
	for _, b := range slices.Backward(e.Layout) {
		if e.Op(e.Terminator(b)) != ir.Br {
			continue
		}
		next := e.Succs(b)[0]
		if edges[next] != 1 || next == b || len(e.Phis(next)) > 0 || !p.take() {
			continue
		}
		for _, s := range e.Succs(next) {
			edit.RenameIncoming(e.Func, s, next, b)
		}
		own := e.Insts(b)
		e.SetInsts(b, slices.Concat(own[:len(own)-1], e.Insts(next)))
		e.SetInsts(next, []ir.Value{e.New(ir.Unreachable, ir.Void)})
	}
}

func isTerminator(e *edit.Editor, v ir.Value) bool { return e.Terminator(e.Inst(v).Block) == v }

func dropEffect(e *edit.Editor, v ir.Value, p *picker) {
	if e.Type(v) == ir.Void && !isTerminator(e, v) && p.take() {
		e.Remove(v)
	}
}

func takeBranch(target int) func(*edit.Editor, ir.Value, *picker) {
	return func(e *edit.Editor, v ir.Value, p *picker) {
		if isTerminator(e, v) && len(e.Targets(v)) > 1 && p.take() {
			e.Jump(e.Inst(v).Block, e.Targets(v)[target])
		}
	}
}

func returnEarly(e *edit.Editor, v ir.Value, p *picker) {
	if !isTerminator(e, v) || len(e.Targets(v)) == 0 || !p.take() {
		return
	}
	b := e.Inst(v).Block
	e.SetInsts(b, slices.Clone(e.Insts(b)[:len(e.Insts(b))-1]))
	returnZero(edit.At(e.Func, b))
}

func returnZero(b *ir.Builder) {
	if t := b.Func.ResultType(); t != ir.Void {
		b.Ret(b.Func.Zero(t))
	} else {
		b.Ret()
	}
}

func dropCases(e *edit.Editor, v ir.Value, p *picker) {
	if e.Op(v) != ir.Switch {
		return
	}
	args, targets := slices.Clone(e.Args(v)[:1]), slices.Clone(e.Targets(v)[:1])
	for i := 1; i < len(e.Targets(v)); i++ {
		if !p.take() {
			args, targets = append(args, e.Arg(v, i)), append(targets, e.Targets(v)[i])
		}
	}
	e.SetArgs(v, args...)
	e.SetTargets(v, targets...)
}

// A substitute returns what may stand for a value, or 0.
type substitute func(*edit.Editor, ir.Value) ir.Value

func replaceBy(find substitute) func(*edit.Editor, ir.Value, *picker) {
	return func(e *edit.Editor, v ir.Value, p *picker) {
		if e.Type(v) == ir.Void {
			return
		}
		if with := find(e, v); with != 0 && p.take() && e.Resolve(with) != v {
			e.Replace(v, with)
		}
	}
}

// constant gives no null pointer to a program that runs, since an access there may work by chance.
func constant(n uint64, runs bool) substitute {
	return func(e *edit.Editor, v ir.Value) ir.Value {
		switch t := e.Type(v); {
		case n == 0 && (!runs || !t.Elem().IsPtr()):
			return e.Zero(t)
		case t.Elem().IsInt():
			return e.ConstInt(t, n)
		case slices.Contains([]ir.Type{ir.Half, ir.BFloat, ir.Float, ir.Double}, t.Elem()):
			return e.FloatOf(t, float64(n))
		}
		return 0
	}
}

func operand(n int) substitute {
	return func(e *edit.Editor, v ir.Value) ir.Value { return nthLike(e, v, e.Args(v), n) }
}

func parameter(n int) substitute {
	return func(e *edit.Editor, v ir.Value) ir.Value { return nthLike(e, v, e.Params, n) }
}

func nthLike(e *edit.Editor, v ir.Value, values []ir.Value, n int) ir.Value {
	for _, other := range values {
		if e.Type(other) == e.Type(v) && !e.IsUndefined(other) {
			if n--; n < 0 {
				return other
			}
		}
	}
	return 0
}

// storeOperand shows an earlier value of a chain, which may have another type, in place of its result.
func storeOperand(n int) func(*edit.Editor, ir.Value, *picker) {
	return func(e *edit.Editor, v ir.Value, p *picker) {
		if e.Op(v) != ir.Store {
			return
		}
		stored := e.Arg(v, 0)
		if e.IsConst(stored) || e.Op(stored) == ir.Phi || n >= len(e.Args(stored)) {
			return
		}
		if earlier := e.Arg(stored, n); !e.IsConst(earlier) && !e.Type(earlier).IsPtr() && p.take() {
			e.SetArg(v, 0, earlier)
		}
	}
}

// storeAndReturn ends a kernel at a value, which it writes to its first buffer. That cuts off all that carries a
// wrong value to the output, even through memory, branches and loops.
func storeAndReturn(e *edit.Editor, v ir.Value, p *picker) {
	out := slices.IndexFunc(e.Params, func(v ir.Value) bool { return e.Type(v) == ir.Ptr(ir.GlobalSpace) })
	if t := e.Type(v).Elem(); out < 0 || e.ResultType() != ir.Void || !t.IsInt() && !t.IsFloat() || !p.take() {
		return
	}
	if p.seen != (p.first+p.end+1)/2 { // an earlier end would hide the others of the chunk
		return
	}
	b := e.Inst(v).Block
	e.SetInsts(b, slices.Clone(e.Insts(b)[:max(slices.Index(e.Insts(b), v)+1, len(e.Phis(b)))]))
	end := edit.At(e.Func, b)
	end.Store(v, e.Params[out], 1)
	end.Ret()
}
