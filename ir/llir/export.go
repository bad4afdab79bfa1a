package llir

import (
	"fmt"

	llvm "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/metadata"
	"github.com/llir/llvm/ir/types"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/internal/spell"
)

type exporter struct {
	m          *ir.Module
	out        *llvm.Module
	types      map[ir.Type]types.Type
	globals    map[*ir.Global]constant.Constant
	nodes      map[ir.MD]*metadata.Tuple
	comdats    map[string]*llvm.ComdatDef
	intrinsics map[string]*llvm.Func
	function   string // for messages
}

// refusal is what the exporter panics with.
type refusal string

func refuse(what string) { panic(refusal(what)) }

// Export returns the equal of a module in llir's types. It materializes all functions.
func Export(m *ir.Module) (out *llvm.Module, err error) {
	x := &exporter{
		m: m, out: llvm.NewModule(), types: map[ir.Type]types.Type{}, globals: map[*ir.Global]constant.Constant{},
		nodes: map[ir.MD]*metadata.Tuple{}, comdats: map[string]*llvm.ComdatDef{}, intrinsics: map[string]*llvm.Func{},
	}
	for _, f := range m.Funcs {
		if err := f.Materialize(); err != nil {
			return nil, err
		}
	}
	defer func() {
		switch what := recover().(type) {
		case nil:
		case refusal:
			out, err = nil, &ir.Error{File: m.File, Func: x.function, Msg: "llir cannot express " + string(what)}
		default:
			panic(what)
		}
	}()
	x.module()
	return x.out, nil
}

func (x *exporter) module() {
	m, out := x.m, x.out
	out.SourceFilename, out.DataLayout, out.TargetTriple, out.ModuleAsms = m.SourceName, m.DataLayout, m.Triple, m.Asm
	for _, g := range m.Vars {
		x.variable(g)
	}
	for _, f := range m.Funcs {
		x.declare(f)
	}
	for _, g := range m.Aliases {
		alias := &llvm.Alias{Typ: pointer(x.typ(g.ValueType), g.AddrSpace)}
		alias.SetName(g.Name)
		alias.Linkage, alias.Preemption, alias.Visibility, alias.UnnamedAddr = symbol(g)
		x.globals[g], out.Aliases = alias, append(out.Aliases, alias)
	}
	for i, g := range m.Aliases {
		out.Aliases[i].Aliasee = castConstant(x.constant(g.Init), out.Aliases[i].Typ)
	}
	for i, g := range m.Vars {
		if out.Globals[i].Metadata = x.attachments(g.Metadata); g.Init != nil {
			out.Globals[i].Init = x.constant(g.Init)
		}
	}
	for _, named := range m.NamedMetadata {
		def := &metadata.NamedDef{Name: named.Name}
		for _, md := range named.Nodes {
			def.Nodes = append(def.Nodes, x.node(md))
		}
		out.NamedMetadataDefs[named.Name] = def
	}
	for i, f := range m.Funcs {
		x.function = f.Name
		if out.Funcs[i].Metadata = x.attachments(f.Metadata); !f.IsDeclaration() {
			x.body(f, out.Funcs[i])
		}
	}
}

// member finds the value of one of llir's enumerations that has a spelling.
func member[E interface {
	~uint8
	String() string
}](spelling string) (E, bool) {
	const longest = 80
	for e := E(0); e < longest; e++ {
		if e.String() == spelling {
			return e, true
		}
	}
	return 0, false
}

// must is member for what has to be there; kind introduces it in the refusal.
func must[E interface {
	~uint8
	String() string
}](kind string, spelling fmt.Stringer) E {
	e, ok := member[E](spelling.String())
	if !ok {
		refuse(kind + " " + spelling.String())
	}
	return e
}

func symbol(g *ir.Global) (l enum.Linkage, p enum.Preemption, v enum.Visibility, u enum.UnnamedAddr) {
	for _, clauses := range [...][]string{g.Qualifiers, g.Properties} {
		if len(clauses) > 0 {
			refuse("'" + clauses[0] + "' on @" + g.Name)
		}
	}
	if g.Linkage != ir.External || g.Func == nil && g.Init == nil {
		l = must[enum.Linkage]("linkage", g.Linkage)
	}
	if g.DSOLocal {
		p = enum.PreemptionDSOLocal
	}
	if g.Visibility != ir.DefaultVisibility {
		v = must[enum.Visibility]("visibility", g.Visibility)
	}
	return l, p, v, [...]enum.UnnamedAddr{enum.UnnamedAddrNone, enum.UnnamedAddrLocalUnnamedAddr, enum.UnnamedAddrUnnamedAddr}[g.UnnamedAddr]
}

func (x *exporter) comdat(c *ir.Comdat) *llvm.ComdatDef {
	if c == nil {
		return nil
	}
	if x.comdats[c.Name] == nil {
		x.comdats[c.Name] = &llvm.ComdatDef{Name: c.Name, Kind: must[enum.SelectionKind]("comdat", Attribute(c.Selection))}
		x.out.ComdatDefs = append(x.out.ComdatDefs, x.comdats[c.Name])
	}
	return x.comdats[c.Name]
}

func (x *exporter) variable(g *ir.Global) {
	v := x.out.NewGlobal(g.Name, x.typ(g.ValueType))
	v.Linkage, v.Preemption, v.Visibility, v.UnnamedAddr = symbol(g)
	v.Typ, v.AddrSpace, v.Align = pointer(v.ContentType, g.AddrSpace), types.AddrSpace(g.AddrSpace), llvm.Align(g.Align)
	v.Immutable, v.ExternallyInitialized, v.Section, v.Comdat = g.Constant, g.ExternallyInitialized, g.Section, x.comdat(g.Comdat)
	if len(g.VarAttrs) > 0 {
		group := &llvm.AttrGroupDef{ID: int64(len(x.out.AttrGroupDefs)), FuncAttrs: x.funcAttrs(g.VarAttrs)}
		v.FuncAttrs, x.out.AttrGroupDefs = []llvm.FuncAttribute{group}, append(x.out.AttrGroupDefs, group)
	}
	x.globals[g] = v
}

func (x *exporter) newFunc(name string, sig *types.FuncType) *llvm.Func {
	params := make([]*llvm.Param, len(sig.Params))
	for i, t := range sig.Params {
		params[i] = llvm.NewParam("", t)
	}
	f := x.out.NewFunc(name, sig.RetType, params...)
	f.Sig.Variadic = sig.Variadic
	return f
}

func (x *exporter) declare(f *ir.Func) {
	out := x.newFunc(f.Name, x.typ(f.ValueType).(*types.FuncType))
	out.Linkage, out.Preemption, out.Visibility, out.UnnamedAddr = symbol(&f.Global)
	out.Typ, out.AddrSpace, out.Align = pointer(out.Sig, f.AddrSpace), types.AddrSpace(f.AddrSpace), llvm.Align(f.Align)
	out.CallingConv, out.Section, out.Comdat = enum.CallingConv(f.CallConv), f.Section, x.comdat(f.Comdat)
	out.FuncAttrs, out.ReturnAttrs = x.funcAttrs(f.Attrs.Fn), x.resultAttrs(f.Attrs.Ret)
	for i, param := range out.Params {
		param.Attrs = x.paramAttrs(f.Attrs.Param(i))
	}
	x.globals[&f.Global] = out
}

func (x *exporter) verbatim(a ir.Attr) Attribute {
	switch {
	case a.Form == ir.StringAttr:
		return Attribute(spell.Quoted(append(spell.Quoted(nil, a.Key), '='), a.Text))
	case a.Form == ir.TypeAttr:
		return Attribute(a.Key + "(" + x.typ(a.Type).String() + ")")
	case a.Form == ir.TextAttr:
		return Attribute(a.Key + "(" + a.Text + ")")
	case a.Key == ir.AttrAlign:
		return Attribute(fmt.Sprint("align ", a.Int))
	case a.Form == ir.IntAttr:
		return Attribute(fmt.Sprintf("%s(%d)", a.Key, a.Int))
	}
	return Attribute(a.Key)
}

func (x *exporter) funcAttrs(set ir.AttrSet) (list []llvm.FuncAttribute) {
	for _, a := range set {
		var attr llvm.FuncAttribute = x.verbatim(a)
		if a.Form == ir.StringAttr && a.Text == "" {
			attr = llvm.AttrString(a.Key)
		} else if a.Form == ir.StringAttr {
			attr = llvm.AttrPair{Key: a.Key, Value: a.Text}
		} else if flag, ok := member[enum.FuncAttr](attr.String()); ok {
			attr = flag
		}
		list = append(list, attr)
	}
	return list
}

func (x *exporter) paramAttrs(set ir.AttrSet) (list []llvm.ParamAttribute) {
	for _, a := range set {
		var attr llvm.ParamAttribute = x.verbatim(a)
		if a.Key == ir.AttrAlign && a.Form == ir.IntAttr {
			attr = llvm.Align(a.Int)
		} else if flag, ok := member[enum.ParamAttr](attr.String()); ok {
			attr = flag
		}
		list = append(list, attr)
	}
	return list
}

func (x *exporter) resultAttrs(set ir.AttrSet) (list []llvm.ReturnAttribute) {
	for _, a := range set {
		var attr llvm.ReturnAttribute = x.verbatim(a)
		if flag, ok := member[enum.ReturnAttr](attr.String()); ok {
			attr = flag
		}
		list = append(list, attr)
	}
	return list
}

func (x *exporter) node(md ir.MD) *metadata.Tuple {
	if tuple := x.nodes[md]; tuple != nil {
		return tuple
	}
	node := x.m.Node(md)
	if node.Kind != "" {
		refuse("the debug information of LLVM 22 (!" + node.Kind + "); build without -g")
	}
	tuple := &metadata.Tuple{MetadataID: -1, Distinct: node.Distinct}
	x.nodes[md], x.out.MetadataDefs = tuple, append(x.out.MetadataDefs, tuple)
	for _, op := range node.Ops {
		tuple.Fields = append(tuple.Fields, x.field(op))
	}
	return tuple
}

func (x *exporter) field(op ir.MDOperand) metadata.Field {
	switch op.Form {
	case ir.MDRef:
		return x.node(op.Node)
	case ir.MDString:
		return &metadata.String{Value: op.Text}
	case ir.MDConst:
		return x.constant(op.Const)
	}
	return metadata.Null
}

func (x *exporter) attachments(list []ir.Attachment) (out llvm.Metadata) {
	for _, a := range list {
		out = append(out, &metadata.Attachment{Name: string(a.Kind), Node: x.node(a.Node)})
	}
	return out
}
