package link

import (
	"slices"
	"strconv"

	"github.com/wavepipe/wavepipe/ir"
)

// typ returns the module's equal of a library's type. A named struct becomes
// one of the module's with the same fields if there is one, as with llvm-link.
func (l *library) typ(t ir.Type) ir.Type {
	if t.IsScalar() || t.IsVector() || t == ir.Void {
		return t
	}
	if mine, ok := l.types[t]; ok {
		return mine
	}
	from, types := l.from.Types, l.m.Types
	each := func(list []ir.Type) []ir.Type {
		list = slices.Clone(list)
		for i := range list {
			list[i] = l.typ(list[i])
		}
		return list
	}
	switch t.Kind() {
	case ir.ArrayKind:
		l.types[t] = types.Array(from.Len(t), l.typ(from.Member(t, 0)))
	case ir.FuncKind:
		l.types[t] = types.Func(l.typ(from.Result(t)), each(from.Params(t)), from.IsVariadic(t))
	case ir.StructKind:
		l.types[t] = l.structure(from.Name(t), from.IsPacked(t), each(from.Fields(t)))
	default:
		l.types[t] = types.Import(from, t)
	}
	return l.types[t]
}

func (l *linker) structure(name string, packed bool, fields []ir.Type) ir.Type {
	types := l.m.Types
	if name == "" {
		return types.NamedStruct("", packed, fields...)
	}
	named := types.Named()
	alike := func(t ir.Type) bool {
		return types.IsSized(t) && types.IsPacked(t) == packed && slices.Equal(types.Fields(t), fields)
	}
	namesake := slices.IndexFunc(named, func(t ir.Type) bool { return types.Name(t) == name })
	if namesake >= 0 && alike(named[namesake]) {
		return named[namesake]
	}
	if i := slices.IndexFunc(named, alike); i >= 0 {
		return named[i]
	}
	if namesake >= 0 || name[0] <= '9' {
		name = "linked." + name + "." + strconv.Itoa(len(named))
	}
	return types.NamedStruct(name, packed, fields...)
}

func (l *library) constant(c *ir.Const) *ir.Const {
	mine := *c
	mine.Type, mine.ElemType, mine.Args = l.typ(c.Type), l.typ(c.ElemType), slices.Clone(c.Args)
	if c.Global != nil {
		mine.Global = l.global(c.Global)
	}
	for i, arg := range c.Args {
		mine.Args[i] = l.constant(arg)
	}
	return &mine
}

func (l *library) attrSet(set ir.AttrSet) ir.AttrSet {
	if slices.ContainsFunc(set, func(a ir.Attr) bool { return a.Form == ir.TypeAttr }) {
		set = slices.Clone(set)
		for i := range set {
			set[i].Type = l.typ(set[i].Type)
		}
	}
	return set
}

func (l *library) attrs(a ir.Attrs) ir.Attrs {
	a.Params = slices.Clone(a.Params)
	for i, set := range a.Params {
		a.Params[i] = l.attrSet(set)
	}
	return a
}

// node copies a node. A library's debug information is left out, so it gives 0 for that.
func (l *library) node(md ir.MD) ir.MD {
	source := l.from.Node(md)
	if source.Kind != "" && !l.whole || md == 0 || l.nodes[md] != 0 {
		return l.nodes[md]
	}
	mine := l.m.AddNode(ir.MDNode{Kind: source.Kind, Distinct: source.Distinct})
	l.nodes[md] = mine
	for _, op := range source.Ops {
		if op = l.operand(op); op.Form != ir.MDRef || op.Node != 0 {
			l.m.Node(mine).Ops = append(l.m.Node(mine).Ops, op)
		}
	}
	return mine
}

func (l *library) operand(op ir.MDOperand) ir.MDOperand {
	switch op.Form {
	case ir.MDRef:
		op.Node = l.node(op.Node)
	case ir.MDConst:
		op.Const = l.constant(op.Const)
	}
	return op
}

func (l *library) attachments(list []ir.Attachment) (mine []ir.Attachment) {
	for _, a := range list {
		if a.Node = l.node(a.Node); a.Node != 0 {
			mine = append(mine, a)
		}
	}
	return mine
}

// function copies a body with the same numbering of blocks.
func (l *library) function(f, source *ir.Func) error {
	if err := source.Materialize(); err != nil {
		return err
	}
	if err := ir.VerifyFunc(source); err != nil {
		return err
	}
	f.CallConv, f.Attrs, f.Metadata = source.CallConv, l.attrs(source.Attrs), l.attachments(source.Metadata)
	if !l.whole { // a library serves many chips, and its control constants choose what suits this one
		f.Attrs.Fn = f.Attrs.Fn.Without("target-cpu").Without("target-features").Without("amdgpu-waves-per-eu")
	}
	f.Define()
	values := make([]ir.Value, source.NumValues())
	copy(values[1:], f.Params)
	for _, param := range f.Params {
		f.SetValueName(param, source.ValueName(param))
	}
	for f.NumBlocks() < source.NumBlocks() {
		f.NewBlock()
	}
	f.Layout = append(f.Layout, source.Layout...)
	for _, b := range source.Layout {
		f.SetBlockName(b, source.BlockName(b))
		for _, v := range source.Insts(b) {
			values[v] = l.instruction(f, source, v)
			f.Append(b, values[v])
		}
	}
	for _, b := range source.Layout {
		for _, v := range source.Insts(b) {
			for i, arg := range source.Args(v) {
				switch {
				case values[arg] != 0:
				case source.Op(arg) == ir.InlineAsm:
					values[arg] = f.InlineAsm(source.AsmOf(arg))
				case source.Op(arg) == ir.MetadataArg:
					values[arg] = f.MetadataArg(l.operand(source.MetadataOf(arg)))
				default:
					values[arg] = f.Import(l.constant(source.Export(arg)))
				}
				f.SetArg(values[v], i, values[arg])
			}
		}
	}
	return nil
}

// instruction copies all of v but its operands.
func (l *library) instruction(f, source *ir.Func, v ir.Value) ir.Value {
	old := source.Inst(v)
	mine := f.New(old.Op, l.typ(old.Type), source.Args(v)...)
	in := f.Inst(mine)
	in.Flags, in.Debug = old.Flags, l.node(old.Debug)
	if targets := source.Targets(v); len(targets) > 0 {
		f.SetTargets(mine, targets...)
	} else if in.Aux = old.Aux; in.Op == ir.GEP || in.Op == ir.Alloca || in.Op == ir.Call {
		in.SetElemType(l.typ(old.ElemType()))
	}
	f.SetAttachments(mine, l.attachments(source.Attachments(v)))
	if old.Op.Is(ir.OpCalls) {
		f.SetCallAttrs(mine, new(l.attrs(source.CallAttrs(v))))
	}
	return mine
}
