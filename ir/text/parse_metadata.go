package text

import (
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
)

// numberedNode is a !7 that has been used or defined.
type numberedNode struct {
	md      ir.MD
	defined bool
}

// nodeTable finds nodes by their numbers, which are dense unless a person has chosen them.
type nodeTable struct {
	dense  []numberedNode
	sparse map[uint64]*numberedNode
}

// nodeStorage is where one parser keeps the operands of nodes and debug records, of which a module may have millions.
type nodeStorage struct {
	open         []ir.MDOperand // of the nodes that are being read
	nodeOperands table.Arena[ir.MDOperand]
	openArgs     []ir.DebugArg
	debugArgs    table.Arena[ir.DebugArg]
	debugValues  table.Arena[ir.Value]
}

// nodeNumbered returns the entry for a number, which is valid until the next call.
func (p *parser) nodeNumbered(n uint64) *numberedNode {
	const shortestDefinition = len("!0=!{}")
	switch t := &p.nodes; {
	case n < uint64(len(t.dense)):
		return &t.dense[n]
	case t.sparse[n] != nil:
		return t.sparse[n]
	case p.settled: // the table is shared now
		return &numberedNode{}
	case n < uint64(len(p.src)/shortestDefinition):
		t.dense = table.Grown(t.dense, int(n)+1)
		return &t.dense[n]
	default:
		t.sparse[n] = &numberedNode{}
		return t.sparse[n]
	}
}

// numberedNode consumes a !7.
func (p *parser) numberedNode(n uint64) ir.MD {
	node := p.nodeNumbered(n)
	if node.md == 0 {
		at := p.at
		p.later(func() {
			if !p.nodeNumbered(n).defined {
				p.failAt(at, "metadata !%d is not defined", n)
			}
		})
		node.md = p.m.AddNode(ir.MDNode{})
	}
	p.next()
	return node.md
}

func (p *parser) metadataDefinition() {
	name, at := p.text, p.at
	if n, ok := p.number(); ok {
		node := p.nodeNumbered(n)
		if node.defined {
			p.failAt(at, "metadata !%d is defined twice", n)
		}
		if node.defined = true; node.md == 0 {
			node.md = p.m.AddNode(ir.MDNode{})
		}
		body := p.m.Node(node.md)
		p.next()
		p.expect('=')
		*body = p.nodeBody()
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
		return p.numberedNode(n)
	}
	node := p.nodeBody()
	if node.Kind != "DIExpression" || len(node.Ops) > 0 || node.Distinct {
		return p.m.AddNode(node)
	}
	p.noExpression.Do(func() { p.noExpression.md = p.m.AddNode(ir.MDNode{Kind: node.Kind}) })
	return p.noExpression.md
}

func (p *parser) nodeBody() ir.MDNode {
	p.enter()
	node, first := ir.MDNode{Distinct: p.acceptWord("distinct")}, len(p.open)
	switch {
	case p.accept('!'):
		p.expect('{')
		for p.more(len(p.open) == first, '}') {
			operand := p.metadataOperand()
			p.open = append(p.open, operand)
		}
	case p.kind == tokMD && (strings.HasPrefix(p.text, "DI") || p.text == "GenericDINode"):
		node.Kind = p.take(tokMD, "")
		p.expect('(')
		for p.more(len(p.open) == first, ')') {
			operand := p.field()
			p.open = append(p.open, operand)
		}
	default:
		p.expected("a metadata node")
	}
	node.Ops, p.open = p.nodeOperands.Keep(p.open[first:]...), p.open[:first]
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
	for p.openArgs = p.openArgs[:0]; p.more(len(p.openArgs) == 0, ')'); {
		p.openArgs = append(p.openArgs, p.debugArg())
	}
	p.records = append(p.records, ir.DebugRecord{Kind: kind, Args: p.debugArgs.Keep(p.openArgs...)})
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
		arg.Values = p.debugValues.Keep(p.typedValue())
	}
	return arg
}
