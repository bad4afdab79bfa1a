package text

import (
	"math"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
)

// namedType is a %name = type definition. It is read when first needed, so
// that a type's members always exist before it.
type namedType struct {
	start, end    place // of what follows "type"
	t             ir.Type
	reading, done bool
	declared      bool
}

func (p *parser) typeName(t ir.Type) string { return p.m.Types.String(t) }

func (p *parser) typeDefinition() {
	name, at := p.text, p.at
	p.next()
	p.expect('=')
	p.expectWord("type")
	def := p.types[name]
	if def == nil {
		def = &namedType{start: p.at}
		p.types[name] = def
	}
	if def.declared {
		p.failAt(at, "type %s is defined twice", p.spelling(at))
	}
	def.declared = true
	p.readNamedType(name, def)
	p.seek(def.end)
}

func (p *parser) readNamedType(name string, def *namedType) {
	if def.done {
		return
	}
	resume := p.lexer
	def.reading = true
	p.seek(def.start)
	switch {
	case p.acceptWord("opaque"):
		def.t = p.m.Types.Opaque(name)
	case p.kind == '{' || p.kind == '<' && p.peek() == '{':
		def.t = p.structType(name)
	default:
		def.t = p.anyType()
	}
	p.checkLimits(def.start, def.t)
	def.end, def.reading, def.done = p.at, false, true
	p.lexer = resume
}

// peek returns the kind of the token after the current one.
func (l *lexer) peek() tokenKind {
	ahead := *l
	ahead.next()
	return ahead.kind
}

// findType looks further on for the definition of a type that is used before it.
func (p *parser) findType(name string) *namedType {
	scan := p.lexer
	if p.typeScan.offset > scan.at.offset {
		scan.seek(p.typeScan)
	}
	for p.types[name] == nil && scan.kind != tokEOF {
		candidate := scan.text
		if !scan.accept(tokLocal) {
			scan.next()
		} else if scan.accept('=') && scan.acceptWord("type") && p.types[candidate] == nil {
			p.types[candidate] = &namedType{start: scan.at}
		}
	}
	p.typeScan = scan.at
	return p.types[name]
}

func (p *parser) namedType() ir.Type {
	name, at := p.text, p.at
	def := p.types[name]
	if def == nil && !p.settled {
		def = p.findType(name)
	}
	if def == nil {
		p.fail("expected a type, found %s, which is not defined as one", p.spelling(at))
	}
	p.next()
	if !def.done && (p.kind == '*' || p.isWord("addrspace")) {
		return ir.I8 // what a typed pointer points at is dropped
	}
	if def.reading {
		p.failAt(at, "type %s contains itself", p.spelling(at))
	}
	p.readNamedType(name, def)
	return def.t
}

// addrSpace reads an optional addrspace(N).
func (p *parser) addrSpace() int {
	if !p.acceptWord("addrspace") {
		return 0
	}
	p.expect('(')
	var space int
	switch {
	case p.kind != tokString:
		space = int(p.unsigned("an address space", ir.MaxAddrSpace))
		p.expect(')')
		return space
	case p.text == "A":
		space = ir.PrivateSpace
	case p.text == "G":
		space = ir.GlobalSpace
	case p.text != "P":
		p.expected("an address space")
	}
	p.next()
	p.expect(')')
	return space
}

// simpleType returns the type that a word alone spells.
func simpleType(word string) (ir.Type, bool) {
	switch word {
	case "i32":
		return ir.I32, true
	case "ptr":
		return ir.Ptr(0), true
	case "void":
		return ir.Void, true
	case "half":
		return ir.Half, true
	case "bfloat":
		return ir.BFloat, true
	case "float":
		return ir.Float, true
	case "double":
		return ir.Double, true
	case "fp128":
		return ir.FP128, true
	case "label":
		return ir.Label, true
	case "metadata":
		return ir.Metadata, true
	case "token":
		return ir.Token, true
	}
	if n, ok := decimal(word[1:]); ok && word[0] == 'i' && n >= 1 && n <= ir.MaxIntBits {
		return ir.Int(int(n)), true
	}
	return ir.Void, false
}

func (p *parser) anyType() ir.Type {
	t, simple := ir.Void, false
	if p.kind == tokWord {
		t, simple = simpleType(p.text)
	}
	if !simple {
		t = p.repeatedType()
	} else if space, ok := p.plainAddrSpace(t); ok {
		t = ir.Ptr(space)
	} else if p.next(); t == ir.Ptr(0) {
		t = ir.Ptr(p.addrSpace())
	}
	for {
		switch {
		case p.kind == '(':
			t = p.functionType(t)
		case p.kind == '*' || p.isWord("addrspace"):
			t = ir.Ptr(p.addrSpace())
			p.expect('*')
		default:
			return t
		}
	}
}

// plainAddrSpace reads "ptr addrspace(N)" at one stroke, if it is spelt as LLVM prints it and N is one digit.
func (p *parser) plainAddrSpace(t ir.Type) (space int, ok bool) {
	const opener = " addrspace("
	rest := p.src[p.rest.offset:]
	if t != ir.Ptr(0) || len(rest) < len(opener)+2 || rest[:len(opener)] != opener || rest[len(opener)]-'0' > 9 ||
		rest[len(opener)+1] != ')' {
		return 0, false
	}
	p.skip(p.rest.offset + len(opener) + 2)
	return int(rest[len(opener)] - '0'), true
}

// spelledType is a type in brackets with its text, which lies on one line.
type spelledType struct {
	text string
	t    ir.Type
}

// repeatedType is compoundType, but knows the last few by their text. Unoptimised code spells a long struct at each use.
func (p *parser) repeatedType() ir.Type {
	if !p.settled || p.kind != '<' && p.kind != '{' && p.kind != '[' {
		return p.compoundType()
	}
	at := p.at
	for i := range p.recentTypes {
		if known := &p.recentTypes[i]; known.text != "" && strings.HasPrefix(p.src[at.offset:], known.text) {
			p.skip(at.offset + len(known.text))
			return known.t
		}
	}
	t := p.compoundType()
	if p.prev > at.offset && !strings.Contains(p.src[at.offset:p.prev], "\n") {
		p.recentTypes[p.typesRead%len(p.recentTypes)] = spelledType{p.src[at.offset:p.prev], t}
		p.typesRead++
	}
	return t
}

func (p *parser) compoundType() (t ir.Type) {
	at := p.at
	p.enter()
	switch {
	case p.kind == tokLocal:
		t = p.namedType()
	case p.kind == '{' || p.kind == '<' && p.peek() == '{':
		t = p.structType("")
	case p.accept('<'):
		t = p.vectorType()
	case p.accept('['):
		n := p.unsigned("an array length", math.MaxUint64)
		p.expectWord("x")
		t = p.m.Types.Array(n, p.valueType())
		p.expect(']')
	case p.acceptWord("target"):
		t = p.targetType()
	case p.isWord("x86_fp80") || p.isWord("ppc_fp128") || p.isWord("x86_amx"):
		p.fail("type %s belongs to another processor; compile the source with --target=amdgcn-amd-amdhsa", p.text)
	default:
		if p.kind == tokWord && p.text[0] == 'i' {
			if _, ok := decimal(p.text[1:]); ok {
				p.fail("an integer type has 1 to %d bits", ir.MaxIntBits)
			}
		}
		p.expected("a type")
	}
	p.leave()
	p.checkLimits(at, t)
	return t
}

func (p *parser) checkLimits(at place, t ir.Type) {
	if p.m.Types.Depth(t) > ir.MaxNesting {
		p.failAt(at, "nesting is deeper than the limit of %d", ir.MaxNesting)
	}
	if t.IsAggregate() && p.m.Types.SizeOf(t) > ir.MaxTypeSize {
		p.failAt(at, "this type is larger than the limit of %d bytes or 2^20 fields", uint64(ir.MaxTypeSize))
	}
}

func (p *parser) vectorType() ir.Type {
	if p.isWord("vscale") {
		p.fail("scalable vectors are not supported on AMDGPU")
	}
	at := p.at
	lanes := p.unsigned("a vector length", ir.MaxLanes)
	p.expectWord("x")
	elem := p.anyType()
	if lanes == 0 || !elem.IsScalar() {
		p.failAt(at, "a vector holds one or more integers, floats or pointers")
	}
	p.expect('>')
	return ir.Vec(int(lanes), elem)
}

func (p *parser) structType(name string) ir.Type {
	packed := p.accept('<')
	p.expect('{')
	fields := make([]ir.Type, 0, 8)
	for p.more(len(fields) == 0, '}') {
		fields = append(fields, p.valueType())
	}
	if packed {
		p.expect('>')
	}
	return p.m.Types.NamedStruct(name, packed, fields...)
}

func (p *parser) functionType(result ir.Type) ir.Type {
	if result.Kind() == ir.FuncKind {
		p.fail("a function cannot return a function")
	}
	p.enter()
	p.expect('(')
	var params []ir.Type
	variadic := false
	for p.more(params == nil, ')') {
		if variadic = p.acceptWord("..."); variadic {
			p.expect(')')
			break
		}
		params = append(params, p.argumentType())
	}
	p.leave()
	return p.m.Types.Func(result, params, variadic)
}

func (p *parser) targetType() ir.Type {
	p.expect('(')
	name := p.take(tokString, "a type name")
	var types []ir.Type
	var ints []uint32
	for p.more(false, ')') {
		if _, ok := p.number(); ok && p.kind == tokWord {
			ints = append(ints, uint32(p.unsigned("a number", math.MaxUint32)))
			continue
		}
		// Through type aliases, nested target types could print exponentially longer than they are written.
		t := p.anyType()
		if p.m.Types.Depth(t) > 1 {
			p.fail("the parameter of a target type cannot be a nested type")
		}
		types = append(types, t)
	}
	return p.m.Types.Target(name, types, ints)
}

// typeWhere reads the type of a value, or the one other type given.
func (p *parser) typeWhere(also ir.Type) ir.Type {
	at := p.at
	t := p.anyType()
	if t != also && (t == ir.Void || t == ir.Label || t == ir.Metadata || t.Kind() == ir.FuncKind) {
		p.failAt(at, "type %s cannot be used here", p.typeName(t))
	}
	return t
}

func (p *parser) valueType() ir.Type    { return p.typeWhere(ir.I32) }
func (p *parser) resultType() ir.Type   { return p.typeWhere(ir.Void) }
func (p *parser) argumentType() ir.Type { return p.typeWhere(ir.Metadata) }
