package text

import (
	"strconv"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/internal/spell"
)

// printer numbers attribute groups, metadata and intrinsic declarations in the
// order of their first use, so equal modules print alike.
type printer struct {
	out []byte
	m   *ir.Module
	// budget has been paid for the first bytes of out. Only the printing of a whole module has one.
	budget *ir.Budget
	paid   int

	unnamedGlobals map[*ir.Global]int
	groupNumbers   map[string]int
	groupOfSet     map[setIdentity]int
	groups         []string
	nodeNumbers    map[ir.MD]int
	nodes          []ir.MD
	declared       map[string]bool
	declarations   []byte

	f      *ir.Func
	values []localName
	blocks []localName
	names  []string
	taken  table.Names
}

func newPrinter(m *ir.Module) *printer {
	return &printer{
		m: m, groupNumbers: map[string]int{}, groupOfSet: map[setIdentity]int{}, nodeNumbers: map[ir.MD]int{},
		declared: map[string]bool{},
	}
}

// Print returns the text of a module, which LLVM 22 reads. Lazily defined
// functions must have been materialized.
func Print(m *ir.Module) []byte {
	p := newPrinter(m)
	const bytesPerInst, bytesPerNode = 80, 100 // room that is never touched costs nothing
	size := bytesPerNode * (m.NumNodes() + m.NumGlobals())
	for _, f := range m.Funcs {
		size += bytesPerInst * f.Size()
	}
	p.budget, p.out = m.Budget, make([]byte, 0, size)
	p.header()
	p.typeDefinitions()
	p.comdats()
	for _, list := range [...][]*ir.Global{m.Vars, m.Aliases} {
		p.gap()
		for _, g := range list {
			p.variable(g)
		}
	}
	for _, f := range m.Funcs {
		p.gap()
		p.function(f)
	}
	p.gap()
	p.out = append(p.out, p.declarations...)
	p.gap()
	for i, group := range p.groups {
		p.put("attributes #").int(i).put(" = {").put(group).put(" }\n")
	}
	p.metadataDefinitions()
	if n := len(p.out); n > 1 && p.out[n-2] == '\n' {
		return p.out[:n-1]
	}
	return p.out
}

// PrintFunc returns the text of one function, without what it refers to.
func PrintFunc(f *ir.Func) []byte { return AppendFunc(nil, f) }

// AppendFunc appends what PrintFunc returns.
func AppendFunc(out []byte, f *ir.Func) []byte {
	p := newPrinter(f.Module)
	p.out = out
	p.function(f)
	return p.out
}

// Inst returns the text of one value of f, for a message. It takes time linear in the size of f.
func Inst(f *ir.Func, v ir.Value) string {
	p := newPrinter(f.Module)
	p.nameLocals(f)
	if f.Op(v).IsInst() {
		p.instruction(v)
	} else {
		p.typedValue(v)
	}
	return string(p.out)
}

func (p *printer) put(s string) *printer {
	p.out = append(p.out, s...)
	return p
}

// pay follows whatever may be long and be printed many times: a type, a name, a string or a constant.
func (p *printer) pay() *printer {
	const batch = 64 << 10
	if len(p.out)-p.paid > batch {
		p.budget.Spend((len(p.out) - p.paid) / ir.BytesPerStep)
		p.paid = len(p.out)
	}
	return p
}

func (p *printer) putIf(cond bool, s string) *printer {
	if cond {
		p.put(s)
	}
	return p
}

func (p *printer) int(n int) *printer {
	p.out = strconv.AppendInt(p.out, int64(n), 10)
	return p
}

func (p *printer) uint(n uint64) *printer {
	p.out = strconv.AppendUint(p.out, n, 10)
	return p
}

func (p *printer) quoted(s string) *printer {
	p.out = spell.Quoted(p.out, s)
	return p.pay()
}

func (p *printer) name(s string) *printer {
	p.out = spell.Name(p.out, s)
	return p.pay()
}

func (p *printer) typ(t ir.Type) *printer {
	p.out = p.m.Types.Append(p.out, t)
	return p.pay()
}

// comma separates item i of a list from the one before.
func (p *printer) comma(i int) *printer { return p.putIf(i > 0, ", ") }

// gap leaves one empty line.
func (p *printer) gap() {
	p.putIf(len(p.out) > 1 && p.out[len(p.out)-2] != '\n', "\n")
}

func (p *printer) header() {
	for _, line := range [...]struct{ key, value string }{
		{"source_filename", p.m.SourceName}, {"target datalayout", p.m.DataLayout}, {"target triple", p.m.Triple},
	} {
		if line.value != "" {
			p.put(line.key).put(" = ").quoted(line.value).put("\n")
		}
	}
	p.gap()
	for _, line := range p.m.Asm {
		p.put("module asm ").quoted(line).put("\n")
	}
}

func (p *printer) typeDefinitions() {
	p.gap()
	for _, t := range p.m.Types.Named() {
		p.typ(t).put(" = type ")
		p.out = append(p.m.Types.AppendBody(p.out, t), '\n')
	}
}

// eachGlobal visits the globals in the order in which they are printed.
func (p *printer) eachGlobal(visit func(*ir.Global)) {
	for _, g := range p.m.Vars {
		visit(g)
	}
	for _, g := range p.m.Aliases {
		visit(g)
	}
	for _, f := range p.m.Funcs {
		visit(&f.Global)
	}
}

func (p *printer) comdats() {
	p.gap()
	seen := map[string]bool{}
	p.eachGlobal(func(g *ir.Global) {
		if c := g.Comdat; c != nil && !seen[c.Name] {
			seen[c.Name] = true
			p.put("$").name(c.Name).put(" = comdat ").put(c.Selection).put("\n")
		}
	})
}

func (p *printer) globalName(g *ir.Global) *printer {
	if g.Name != "" {
		return p.put("@").name(g.Name)
	}
	if p.unnamedGlobals == nil {
		p.unnamedGlobals = map[*ir.Global]int{}
		p.eachGlobal(func(g *ir.Global) {
			if g.Name == "" {
				p.unnamedGlobals[g] = len(p.unnamedGlobals)
			}
		})
	}
	return p.put("@").int(p.unnamedGlobals[g])
}

func (p *printer) symbolPrefix(g *ir.Global) {
	if g.Linkage != ir.External || g.Func == nil && g.Init == nil {
		p.put(g.Linkage.String()).put(" ")
	}
	p.putIf(g.DSOLocal, "dso_local ")
	if g.Visibility != ir.DefaultVisibility {
		p.put(g.Visibility.String()).put(" ")
	}
	for _, word := range g.Qualifiers {
		p.put(word).put(" ")
	}
}

// placement prints unnamed_addr and the address space, each after a space.
func (p *printer) placement(g *ir.Global) {
	p.putIf(g.UnnamedAddr == ir.GlobalUnnamedAddr, " unnamed_addr")
	p.putIf(g.UnnamedAddr == ir.LocalUnnamedAddr, " local_unnamed_addr")
	if g.AddrSpace != 0 && !g.IsAlias {
		p.put(" addrspace(").int(g.AddrSpace).put(")")
	}
}

func (p *printer) properties(g *ir.Global, separator string) {
	if g.Section != "" {
		p.put(separator).put("section ").quoted(g.Section)
	}
	collector := ""
	for _, clause := range g.Properties {
		if clause[0] == 'g' { // gc alone stands after the alignment
			collector = separator + clause
		} else {
			p.put(separator).put(clause)
		}
	}
	if g.Comdat != nil {
		if p.put(separator).put("comdat"); g.Comdat.Name != g.Name {
			p.put("($").name(g.Comdat.Name).put(")")
		}
	}
	if g.Align != 0 {
		p.put(separator).put("align ").uint(g.Align)
	}
	p.put(collector)
}

func (p *printer) variable(g *ir.Global) {
	p.globalName(g).put(" = ").symbolPrefix(g)
	p.out = p.out[:len(p.out)-1]
	p.placement(g)
	p.putIf(g.ExternallyInitialized, " externally_initialized")
	switch {
	case g.IsAlias:
		p.put(" alias ").typ(g.ValueType).put(",")
		if !g.Init.Op.IsInst() {
			p.put(" ").typ(g.Init.Type)
		}
	case g.Constant:
		p.put(" constant ").typ(g.ValueType)
	default:
		p.put(" global ").typ(g.ValueType)
	}
	if g.Init != nil {
		p.put(" ").constant(g.Init)
	}
	p.properties(g, ", ")
	p.attachments(g.Metadata, ", ")
	p.group(g.VarAttrs)
	p.put("\n")
}

func (p *printer) function(f *ir.Func) {
	defined := len(f.Layout) > 0
	if defined {
		p.nameLocals(f)
		p.put("define ")
	} else {
		p.put("declare").attachments(f.Metadata, " ")
		p.put(" ")
	}
	p.symbolPrefix(&f.Global)
	p.out = p.out[:len(p.out)-1]
	p.callConv(f.CallConv).attrs(f.Attrs.Ret).put(" ").typ(f.ResultType()).put(" ").globalName(&f.Global).put("(")
	for i, t := range f.ParamTypes() {
		if p.comma(i).typ(t).attrs(f.Attrs.Param(i)); defined {
			p.put(" ").value(f.Params[i])
		}
	}
	if p.m.Types.IsVariadic(f.ValueType) {
		p.comma(len(f.ParamTypes())).put("...")
	}
	p.put(")").placement(&f.Global)
	p.group(f.Attrs.Fn)
	p.properties(&f.Global, " ")
	if defined {
		p.attachments(f.Metadata, " ")
		p.put(" {\n").body()
		p.put("}")
	}
	p.put("\n")
}

func (p *printer) callConv(cc ir.CallConv) *printer {
	if cc != ir.CallC {
		p.put(" ").put(cc.String())
	}
	return p
}

// attrs prints each attribute after a space.
func (p *printer) attrs(set ir.AttrSet) *printer {
	for _, a := range set {
		p.attr(a, false)
	}
	return p
}

func (p *printer) attr(a ir.Attr, inGroup bool) {
	if a.Form == ir.StringAttr {
		if p.put(" ").quoted(a.Key); a.Text != "" {
			p.put("=").quoted(a.Text)
		}
		return
	}
	switch p.put(" ").put(a.Key); {
	case a.Form == ir.TypeAttr:
		p.put("(").typ(a.Type).put(")")
	case a.Form == ir.TextAttr:
		p.put("(").put(a.Text).put(")").pay()
	case a.Form != ir.IntAttr:
	case inGroup:
		p.put("=").uint(a.Int)
	case a.Key == ir.AttrAlign:
		p.put(" ").uint(a.Int)
	default:
		p.put("(").uint(a.Int).put(")")
	}
}

// group prints a reference to the attribute group that holds set.
func (p *printer) group(set ir.AttrSet) {
	if len(set) == 0 {
		return
	}
	n, known := p.groupOfSet[setIdentity{&set[0], len(set)}]
	if !known {
		n = p.groupNumber(set)
		p.groupOfSet[setIdentity{&set[0], len(set)}] = n
	}
	p.put(" #").int(n)
}

// setIdentity is the same for the many functions and calls that share one set.
type setIdentity struct {
	first  *ir.Attr
	length int
}

func (p *printer) groupNumber(set ir.AttrSet) int {
	start := len(p.out)
	for _, a := range set {
		p.attr(a, true)
	}
	n, ok := p.groupNumbers[string(p.out[start:])]
	if !ok {
		n, p.groups = len(p.groups), append(p.groups, string(p.out[start:]))
		p.groupNumbers[p.groups[n]] = n
	}
	p.out = p.out[:start]
	return n
}
