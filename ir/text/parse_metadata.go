package text

import (
	"strings"

	"github.com/wavepipe/wavepipe/ir"
)

// numberedNode is a !7 that has been used or defined.
type numberedNode struct {
	md      ir.MD
	defined bool
}

// numberedNode consumes a !7.
func (p *parser) numberedNode(n uint64) *numberedNode {
	node, at := p.nodes[n], p.at
	if node == nil {
		node = &numberedNode{md: p.m.AddNode(ir.MDNode{})}
		p.later(func() {
			if !node.defined {
				p.failAt(at, "metadata !%d is not defined", n)
			}
		})
		p.nodes[n] = node
	}
	p.next()
	return node
}

func (p *parser) metadataDefinition() {
	name, at := p.text, p.at
	if n, ok := p.number(); ok {
		node := p.numberedNode(n)
		if node.defined {
			p.failAt(at, "metadata !%d is defined twice", n)
		}
		p.expect('=')
		*p.m.Node(node.md), node.defined = p.nodeBody(), true
		return
	}
	p.next()
	p.expect('=')
	p.expect('!')
	p.expect('{')
	i, known := p.namedMetadata[name]
	if !known {
		i = len(p.m.NamedMetadata)
		p.namedMetadata[name], p.m.NamedMetadata = i, append(p.m.NamedMetadata, ir.NamedMD{Name: name})
	}
	named := &p.m.NamedMetadata[i]
	for first := true; p.more(first, '}'); first = false {
		named.Nodes = append(named.Nodes, p.node())
	}
}

// node reads a reference to a node, or one written in place.
func (p *parser) node() ir.MD {
	if n, ok := p.number(); ok && p.kind == tokMD {
		return p.numberedNode(n).md
	}
	return p.m.AddNode(p.nodeBody())
}

func (p *parser) nodeBody() ir.MDNode {
	p.enter()
	node := ir.MDNode{Distinct: p.acceptWord("distinct")}
	switch {
	case p.accept('!'):
		p.expect('{')
		for p.more(node.Ops == nil, '}') {
			node.Ops = append(node.Ops, p.metadataOperand())
		}
	case p.kind == tokMD && (strings.HasPrefix(p.text, "DI") || p.text == "GenericDINode"):
		node.Kind = p.take(tokMD, "")
		p.expect('(')
		for p.more(node.Ops == nil, ')') {
			node.Ops = append(node.Ops, p.field())
		}
	default:
		p.expected("a metadata node")
	}
	p.leave()
	return node
}

func (p *parser) atNode() bool { return p.kind == '!' || p.kind == tokMD || p.isWord("distinct") }

func (p *parser) metadataOperand() ir.MDOperand {
	switch {
	case p.acceptWord("null"):
		return ir.MDOperand{}
	case p.kind == '!' && p.peek() == tokString:
		p.next()
		return ir.MDOperand{Form: ir.MDString, Text: p.take(tokString, "")}
	case p.atNode():
		return ir.MDOperand{Form: ir.MDRef, Node: p.node()}
	}
	return ir.MDOperand{Form: ir.MDConst, Const: p.constant(p.valueType())}
}

// field reads an operand of a specialized node.
func (p *parser) field() (o ir.MDOperand) {
	label := ""
	if p.kind == tokLabel && !p.quoted {
		label = p.take(tokLabel, "")
	}
	isLiteral := p.kind == tokWord && p.text != "null" && p.text != "distinct"
	if isLiteral {
		_, isType := simpleType(p.text)
		isLiteral = !isType
	}
	switch {
	case p.kind == tokString:
		o = ir.MDOperand{Form: ir.MDString, Text: p.take(tokString, "")}
	case isLiteral:
		start := p.at.offset
		for p.next(); p.accept('|'); {
			p.take(tokWord, "a flag")
		}
		o = ir.MDOperand{Form: ir.MDLiteral, Text: p.src[start:p.prev]}
	default:
		o = p.metadataOperand()
	}
	o.Field = label
	return o
}

func (p *parser) attachment() ir.Attachment {
	if _, numbered := p.number(); numbered {
		p.expected("a kind of metadata, such as !dbg")
	}
	return ir.Attachment{Kind: ir.MDKind(p.take(tokMD, "metadata")), Node: p.node()}
}

// debugRecord reads a #dbg_ record, which waits for the next instruction.
func (p *parser) debugRecord() {
	kind, ok := strings.CutPrefix(p.text, "dbg_")
	if !ok {
		p.expected("an instruction")
	}
	p.next()
	p.expect('(')
	record := ir.DebugRecord{Kind: kind}
	for p.more(record.Args == nil, ')') {
		record.Args = append(record.Args, p.debugArg())
	}
	p.records = append(p.records, record)
}

func (p *parser) debugArg() (arg ir.DebugArg) {
	switch {
	case p.kind == tokMD && p.text == "DIArgList":
		p.next()
		p.expect('(')
		for arg.IsList = true; p.more(arg.Values == nil, ')'); {
			arg.Values = append(arg.Values, p.typedValue())
		}
	case p.atNode():
		arg.MD = p.metadataOperand()
	default:
		arg.Values = []ir.Value{p.typedValue()}
	}
	return arg
}
