package text

import (
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/internal/upgrade"
)

// symbolName is a global or local name as written.
type symbolName struct {
	text     string // "" if it is numbered or absent
	number   uint64
	numbered bool
	at       place
}

// peekName returns the name in the current token.
func (l *lexer) peekName() symbolName {
	if n, ok := l.number(); ok {
		return symbolName{number: n, numbered: true, at: l.at}
	}
	return symbolName{text: l.text, at: l.at}
}

func (l *lexer) takeName() symbolName {
	name := l.peekName()
	l.next()
	return name
}

// spelling returns a name as it stands in the source.
func (l *lexer) spelling(at place) string {
	other := *l
	other.seek(at)
	return excerpt(strings.TrimSuffix(l.src[at.offset:other.rest.offset], ":"))
}

func (p *parser) findGlobal(name symbolName) *ir.Global {
	if name.numbered {
		return p.numberedGlobals[name.number]
	}
	return p.m.Lookup(name.text)
}

// global returns the global that an operand of type t names.
func (p *parser) global(name symbolName, t ir.Type) *ir.Global {
	g := p.findGlobal(name)
	switch {
	case g == nil && ir.LookupIntrinsic(name.text) != ir.Invalid:
		p.failAt(name.at, "intrinsic %s can only be called", p.spelling(name.at))
	case g == nil:
		p.failAt(name.at, "%s is not defined", p.spelling(name.at))
	case g.PtrType() != t:
		p.failAt(name.at, "%s has type %s, not %s", p.spelling(name.at), g.PtrType(), p.typeName(t))
	}
	return g
}

func (p *parser) checkFresh(name symbolName) {
	if p.findGlobal(name) != nil {
		p.failAt(name.at, "%s is defined twice", p.spelling(name.at))
	}
}

// symbolPrefix is the keywords that open a variable or a function.
type symbolPrefix struct {
	linkage    ir.Linkage
	hasLinkage bool
	visibility ir.Visibility
	dsoLocal   bool
	qualifiers []string
}

func (p *parser) symbolPrefix() (s symbolPrefix) {
	for l := ir.External; l <= ir.ExternWeak && !s.hasLinkage; l++ {
		if p.acceptWord(l.String()) {
			s.linkage, s.hasLinkage = l, true
		}
	}
	s.dsoLocal = !p.acceptWord("dso_preemptable") && p.acceptWord("dso_local")
	for v := ir.DefaultVisibility; v <= ir.Protected; v++ {
		if p.acceptWord(v.String()) {
			s.visibility = v
		}
	}
	for p.isWord("dllimport") || p.isWord("dllexport") || p.isWord("thread_local") {
		word := p.take(tokWord, "")
		if p.kind == '(' {
			word += "(" + p.parenthesized() + ")"
		}
		s.qualifiers = append(s.qualifiers, word)
	}
	return s
}

func (p *parser) initGlobal(g *ir.Global, name symbolName, s symbolPrefix) {
	g.Linkage, g.Visibility, g.DSOLocal, g.Qualifiers, g.Line = s.linkage, s.visibility, s.dsoLocal, s.qualifiers, name.at.line
	if name.numbered {
		p.numberedGlobals[name.number] = g
	}
}

func (p *parser) unnamedAddr() ir.UnnamedAddr {
	switch {
	case p.acceptWord("unnamed_addr"):
		return ir.GlobalUnnamedAddr
	case p.acceptWord("local_unnamed_addr"):
		return ir.LocalUnnamedAddr
	}
	return ir.AddrSignificant
}

func (p *parser) variable() {
	name := p.takeName()
	p.checkFresh(name)
	p.expect('=')
	prefix, unnamed, space := p.symbolPrefix(), p.unnamedAddr(), p.addrSpace()
	external := p.acceptWord("externally_initialized")
	var g *ir.Global
	switch constant := p.isWord("constant"); {
	case p.acceptWord("alias"):
		t := p.anyType()
		p.expect(',')
		target := p.aliasTarget()
		g = p.m.NewAlias(name.text, t, target.Type.AddrSpace())
		g.Init = target
	case p.acceptWord("global") || p.acceptWord("constant"):
		g = p.m.NewVar(name.text, p.valueType(), space)
		g.Constant = constant
		if !prefix.hasLinkage || prefix.linkage != ir.External && prefix.linkage != ir.ExternWeak {
			g.Init = p.constant(g.ValueType)
		}
	case p.isWord("ifunc"):
		p.fail("ifunc is not supported on AMDGPU")
	default:
		p.expected("'global', 'constant' or 'alias'")
	}
	p.initGlobal(g, name, prefix)
	g.UnnamedAddr, g.ExternallyInitialized = unnamed, external
	for p.accept(',') {
		if p.kind == tokMD {
			g.Metadata = append(g.Metadata, p.attachment())
		} else if !p.property(g) {
			p.expected("a property of a global, such as 'align'")
		}
	}
	if p.kind == tokHash {
		p.functionAttrs(&g.VarAttrs)
	}
}

// aliasTarget reads a constant whose type is left out if it is an expression.
func (p *parser) aliasTarget() *ir.Const {
	at := p.at
	var c *ir.Const
	if op := p.opcode(); op != ir.Invalid {
		c = p.constantExpr(op)
	} else {
		c = p.constant(p.valueType())
	}
	if !c.Type.IsPtr() {
		p.failAt(at, "an alias must name a pointer")
	}
	return c
}

// property reads a clause that follows a variable's initializer or a function's attributes.
func (p *parser) property(g *ir.Global) bool {
	at := p.at
	switch {
	case p.acceptWord("align"):
		g.Align = p.alignment()
	case p.acceptWord("section"):
		g.Section = p.take(tokString, "a section name")
	case p.acceptWord("comdat"):
		name := g.Name
		if p.accept('(') {
			name = p.take(tokComdat, "a comdat name")
			p.expect(')')
		}
		g.Comdat = p.comdatNamed(name)
		p.later(func() {
			if g.Comdat.Selection == "" {
				p.failAt(at, "comdat %s is not defined", excerpt(name))
			}
		})
	case p.acceptWord("partition") || p.acceptWord("code_model") || p.acceptWord("gc"):
		p.take(tokString, "a string")
		g.Properties = append(g.Properties, p.src[at.offset:p.prev])
	case p.kind == tokWord && g.Func == nil && strings.Contains(p.text, "sanitize_"):
		g.Properties = append(g.Properties, p.take(tokWord, ""))
	case p.isWord("prefix") || p.isWord("prologue") || p.isWord("personality"):
		p.fail("'%s' is not supported on AMDGPU", p.text)
	default:
		return false
	}
	return true
}

func (p *parser) alignment() uint64 {
	at := p.at
	n := p.unsigned("an alignment", 1<<32)
	if n == 0 || n&(n-1) != 0 {
		p.failAt(at, "alignment %d is not a power of two", n)
	}
	return n
}

func (p *parser) callConv() ir.CallConv {
	if p.kind != tokWord || !strings.Contains(p.text, "cc") && !strings.Contains(p.text, "_") {
		return ir.CallC
	}
	if p.acceptWord("cc") {
		return ir.CallConv(p.unsigned("a calling convention", 1023))
	}
	if n, ok := decimal(strings.TrimPrefix(p.text, "cc")); ok && n <= 1023 {
		p.next()
		return ir.CallConv(n)
	}
	cc, ok := ir.LookupCallConv(p.text)
	if ok {
		p.next()
	} else if strings.HasSuffix(p.text, "cc") || strings.HasPrefix(p.text, "ptx_") {
		p.fail("calling convention %s is not supported on AMDGPU", excerpt(p.text))
	}
	return cc
}

func (p *parser) functionHeader() {
	defines := p.take(tokWord, "") == "define"
	var attached []ir.Attachment
	for !defines && p.kind == tokMD {
		attached = append(attached, p.attachment())
	}
	prefix, cc := p.symbolPrefix(), p.callConv()
	attrs := ir.Attrs{Ret: p.valueAttrs()}
	result := p.resultType()
	if p.kind != tokGlobal {
		p.expected("a function name")
	}
	name := p.takeName()
	p.checkFresh(name)
	types, names, variadic := p.parameters(&attrs)

	var f *ir.Func
	sig := p.m.Types.Func(result, types, variadic)
	switch {
	case defines && strings.HasPrefix(name.text, "llvm."):
		p.failAt(name.at, "an intrinsic cannot be defined")
	case !defines && (upgrade.Lookup(name.text) != ir.Invalid || strings.HasPrefix(name.text, upgrade.DebugPrefix)):
		f = &ir.Func{} // read, and left out of the module
	default:
		f = p.m.NewFunc(name.text, sig)
	}
	p.initGlobal(&f.Global, name, prefix)
	f.CallConv, f.Attrs, f.UnnamedAddr, f.AddrSpace = cc, attrs, p.unnamedAddr(), p.addrSpace()
	p.functionAttrs(&f.Attrs.Fn)
	for more := true; more; {
		more = p.property(&f.Global)
	}
	for defines && p.kind == tokMD {
		attached = append(attached, p.attachment())
	}
	if f.Metadata = attached; !defines {
		return
	}
	if p.kind != '{' {
		p.expected("'{'")
	}
	start := p.rest
	p.skipBody(&p.marks)
	p.bodies = table.Append(p.bodies, body{f: f, params: names, start: start, size: p.prev - start.offset, lines: p.at.line - start.line})
}

func (p *parser) parameters(attrs *ir.Attrs) (types []ir.Type, names []symbolName, variadic bool) {
	p.expect('(')
	for p.more(len(types) == 0, ')') {
		if p.acceptWord("...") {
			p.expect(')')
			return types, names, true
		}
		name := symbolName{at: p.at}
		types = append(types, p.argumentType())
		attrs.Params = append(attrs.Params, p.valueAttrs())
		if p.kind == tokLocal {
			name = p.takeName()
		}
		names = append(names, name)
	}
	return types, names, false
}
