package text

import (
	"math"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
)

// local is what a %name stands for: a value or a block. A value that is used
// before its definition is made at once, with op Invalid, and filled in later.
type local struct {
	value   ir.Value
	block   ir.Block
	defined bool
}

// locals is the state for one function body. Its storage serves the next.
type locals struct {
	f         *ir.Func
	current   *body
	scratch   ir.Body
	numbered  []local
	named     namedLocals
	vectors   map[string]ir.Value // constants, by their text
	undefined int                 // how many of forward still have no definition
	forward   []place             // first uses that came before the definition
	unnamed   uint64              // the number of the next unnamed value

	result    symbolName // of the instruction being read
	hasResult bool
	args      []ir.Value
	targets   []ir.Block
	argTypes  []ir.Type
	argAttrs  []ir.AttrSet
	attached  []ir.Attachment // a chunk that instructions take their lists from
	records   []ir.DebugRecord

	intrinsics  map[string]ir.Op
	recentAttrs [8]*ir.Attrs // of the latest calls, which the next is likely to share
}

func (p *parser) readBody(b *body) {
	const keptVectors = 1 << 10 // clearing a larger map for each small function costs more than a new one
	if p.vectors == nil || len(p.vectors) > keptVectors {
		p.vectors = map[string]ir.Value{}
	}
	clear(p.vectors)
	p.f, p.current, p.function, p.depth, p.undefined = b.f, b, b.f.Name, 0, 0
	p.numbered, p.forward, p.records, p.unnamed = p.numbered[:0], p.forward[:0], nil, 0

	// A long body is read where it stays, since room that is never touched costs nothing. Many short ones are copied to fit.
	const leastLine, long, few = 8, 32 << 10, 4
	copied := b.size < long && len(p.bodies) > few
	if b.f.Body = (ir.Body{}); copied {
		b.f.Body = p.scratch
	}
	b.f.Define()
	values := min(b.lines+b.lines/2, b.size/leastLine) // with the constants
	if b.size >= long {
		b.f.Grow(2*values, 4*values) // and what the first passes add
	}
	b.f.Grow(values, 2*values)
	b.f.GrowBlocks(values / 4)
	p.numbered = table.Room(p.numbered, values)
	p.named.reset(min(b.lines, values))
	if b.err = catch(p.blocks); copied {
		p.scratch = b.f.Body
		b.f.Body = p.scratch.Copy()
	}
}

// slot returns the entry for a name. It is valid until the next call.
func (p *parser) slot(name *symbolName) *local {
	key := name.text
	if name.numbered {
		if name.number < uint64(p.current.size) {
			for uint64(len(p.numbered)) <= name.number {
				p.numbered = table.Append(p.numbered, local{})
			}
			return &p.numbered[name.number]
		}
		key = "\x00" + strconv.FormatUint(name.number, 10)
	}
	return p.named.find(key)
}

// tokenSlot is slot for the current token. It spares most operands the making of a symbolName.
func (p *parser) tokenSlot() *local {
	if n, ok := p.number(); ok && n < uint64(len(p.numbered)) {
		return &p.numbered[n]
	} else if !ok {
		return p.named.find(p.text)
	}
	name := p.peekName()
	return p.slot(&name)
}

// define returns the entry for a definition; one with no name takes the next number.
func (p *parser) define(name *symbolName) *local {
	if name.text == "" {
		if !name.numbered {
			name.number, name.numbered = p.unnamed, true
		} else if name.number < p.unnamed {
			p.failAt(name.at, "%s is out of order: the next unnamed value is %%%d", p.spelling(name.at), p.unnamed)
		}
		p.unnamed = name.number + 1
	}
	l := p.slot(name)
	if l.defined {
		p.failAt(name.at, "%s is defined twice", p.spelling(name.at))
	}
	if l.defined = true; l.value != 0 || l.block != 0 {
		p.undefined--
	}
	return l
}

func (p *parser) blocks() {
	f := p.f
	for i, name := range p.current.params {
		p.define(&name).value = f.Params[i]
		f.SetValueName(f.Params[i], name.text)
	}
	p.seek(p.current.start)
	for len(f.Layout) == 0 || p.kind != '}' {
		if p.isWord("uselistorder") {
			p.skipUseListOrder()
		} else {
			p.block()
		}
	}
	for i := 0; p.undefined > 0; i++ {
		if p.seek(p.forward[i]); !p.tokenSlot().defined {
			p.fail("%s is not defined", p.spelling(p.at))
		}
	}
}

func (p *parser) block() {
	f, name := p.f, symbolName{at: p.at}
	if p.kind == tokLabel {
		name = p.takeName()
	}
	l := p.define(&name)
	if l.value != 0 {
		p.failAt(name.at, "this block was used as a value")
	}
	if l.block == 0 {
		l.block = f.NewBlock()
	}
	b := l.block
	f.Layout = table.Append(f.Layout, b)
	f.SetBlockName(b, name.text)
	for {
		if p.kind == tokHash {
			p.debugRecord()
		} else if v := p.instruction(); v != 0 {
			if f.Append(b, v); p.records != nil {
				f.SetDebugRecords(v, p.records)
				p.records = nil
			}
			if f.Op(v).IsTerminator() {
				return
			}
		}
	}
}

// emit makes the instruction being read, and binds its name.
func (p *parser) emit(op ir.Op, t ir.Type, args ...ir.Value) (v ir.Value) {
	f := p.f
	if t == ir.Void {
		if p.hasResult {
			p.failAt(p.result.at, "an instruction with no result cannot have a name")
		}
		v = f.New(op, t, args...)
	} else {
		l := p.define(&p.result)
		switch v = l.value; {
		case l.block != 0:
			p.failAt(p.result.at, "this value was used as a label")
		case v == 0:
			v = f.New(op, t, args...)
			l.value = v
		case f.Type(v) != t:
			p.failAt(p.result.at, "this value has type %s, but was used as %s", p.typeName(t), p.typeName(f.Type(v)))
		default:
			f.Rewrite(v, op, args...)
		}
		if p.result.text != "" {
			f.SetValueName(v, p.result.text)
		}
	}
	in := f.Inst(v)
	in.Line, in.Col = uint32(p.result.at.line), uint16(min(p.result.at.offset-p.result.at.lineStart+1, math.MaxUint16))
	return v
}

// value reads an operand of type t.
func (p *parser) value(t ir.Type) ir.Value {
	f := p.f
	switch p.kind {
	case tokWord:
		if t.IsPtr() && p.acceptWord("asm") { // an operand in legalized IR; the verifier refuses it elsewhere
			return p.inlineAsm()
		}
	case tokLocal:
		l := p.tokenSlot()
		switch {
		case l.block != 0:
			p.fail("%s is a label, not a value", p.spelling(p.at))
		case l.value == 0:
			p.undefined++
			l.value, p.forward = f.New(ir.Invalid, t), table.Append(p.forward, p.at)
		case f.Type(l.value) != t:
			p.fail("%s has type %s, not %s", p.spelling(p.at), p.typeName(f.Type(l.value)), p.typeName(t))
		}
		p.next()
		return l.value
	case tokGlobal:
		return f.GlobalAddr(p.global(p.takeName(), t))
	}
	if bits, ok := p.scalarBits(t); ok {
		return f.ConstWords(t, []uint64{bits})
	}
	switch {
	case p.acceptWord("poison"):
		return f.Poison(t)
	case p.kind == '<' && t.IsVector():
		return p.vectorConstant(t)
	}
	return f.Import(p.constant(t))
}

// vectorConstant reads each spelling once for a function, whose shuffles tend to repeat their masks.
func (p *parser) vectorConstant(t ir.Type) ir.Value {
	start := p.at.offset
	text := p.src[start : start+strings.IndexByte(p.src[start:], '>')+1]
	if v := p.vectors[text]; v != 0 && p.f.Type(v) == t {
		p.skip(start + len(text))
		return v
	}
	v := p.f.Import(p.constant(t))
	if p.prev == start+len(text) && !strings.Contains(text, "\n") {
		p.vectors[text] = v
	}
	return v
}

func (p *parser) typedValue() ir.Value { return p.value(p.valueType()) }

// nextValue reads a comma and a typed operand.
func (p *parser) nextValue() ir.Value {
	p.expect(',')
	return p.typedValue()
}

func (p *parser) blockName() ir.Block {
	if p.kind != tokLocal {
		p.expected("a label")
	}
	l := p.tokenSlot()
	if l.value != 0 {
		p.fail("%s is a value, not a label", p.spelling(p.at))
	}
	if l.block == 0 {
		p.undefined++
		l.block, p.forward = p.f.NewBlock(), table.Append(p.forward, p.at)
	}
	p.next()
	return l.block
}

// nextLabel reads ", label %name".
func (p *parser) nextLabel() ir.Block {
	p.expect(',')
	p.expectWord("label")
	return p.blockName()
}

// attachments reads the metadata that ends an instruction, whose first comma may have been consumed.
// The list is valid until the next, unless attach is given it.
func (p *parser) attachments() []ir.Attachment {
	if !p.accept(',') && p.kind != tokMD {
		return nil
	}
	const chunk, room, bytesEach = 256, 8, 128
	if cap(p.attached) < room {
		p.attached = make([]ir.Attachment, 0, min(chunk, room+len(p.src)/bytesEach))
	}
	list := p.attached
	for more := true; more; more = p.accept(',') {
		list = append(list, p.attachment())
	}
	p.attached = list[:0]
	return list[:len(list):len(list)]
}

// attach leaves the list's storage to the next instruction, unless this one keeps it.
func (p *parser) attach(v ir.Value, list []ir.Attachment) {
	p.f.SetAttachments(v, list)
	if kept := p.f.Attachments(v); len(kept) > 0 && cap(p.attached) > 0 && &kept[0] == &p.attached[:1][0] {
		p.attached = p.attached[len(kept):len(kept)]
	}
}

// clause consumes a comma, and reports whether more than metadata follows it.
func (p *parser) clause() bool { return p.accept(',') && p.kind != tokMD }
