package text

import (
	"math"
	"math/bits"
	"sync"

	"github.com/wavepipe/wavepipe/ir"
)

// opcodeTable holds each instruction at the first free place from the hash of its name. A map takes twice as long.
type opcodeTable [256]ir.Op

func (t *opcodeTable) find(name string) *ir.Op {
	at := name[0]*31 + name[len(name)/2]*7 + name[len(name)-1] + uint8(len(name))*67
	for t[at] != ir.Invalid && t[at].String() != name {
		at++
	}
	return &t[at]
}

var opcodes = sync.OnceValue(func() *opcodeTable {
	var t opcodeTable
	for op := ir.Call; op.IsInst(); op-- { // downwards, so that "br" is Br
		*t.find(op.String()) = op
	}
	return &t
})

// opcode returns the instruction that the current token names, or Invalid.
func (p *parser) opcode() ir.Op {
	if p.kind != tokWord {
		return ir.Invalid
	}
	return *p.opcodes.find(p.text)
}

// flagNamed returns the flags that a word stands for, or 0.
func flagNamed(word string) ir.Flags {
	switch word {
	case "nuw":
		return ir.NUW
	case "nsw":
		return ir.NSW
	case "exact":
		return ir.Exact
	case "disjoint":
		return ir.Disjoint
	case "nneg":
		return ir.NNeg
	case "samesign":
		return ir.SameSign
	case "inbounds":
		return ir.InBounds | ir.NUSW
	case "nusw":
		return ir.NUSW
	case "fast":
		return ir.FastMath
	case "reassoc":
		return ir.Reassoc
	case "nnan":
		return ir.NoNaNs
	case "ninf":
		return ir.NoInfs
	case "nsz":
		return ir.NoSignedZeros
	case "arcp":
		return ir.AllowReciprocal
	case "contract":
		return ir.AllowContract
	case "afn":
		return ir.ApproxFunc
	case "volatile":
		return ir.Volatile
	case "weak":
		return ir.Weak
	}
	return 0
}

func (p *parser) flags(op ir.Op) (flags ir.Flags) {
	for p.kind == tokWord {
		flag := flagNamed(p.text)
		if flag == 0 {
			break
		}
		if !op.AllowedFlags().Has(flag) {
			p.fail("%s cannot be '%s'", op, p.text)
		}
		flags |= flag
		p.next()
	}
	return flags
}

// instruction reads one instruction. It returns 0 for one that became a debug record.
func (p *parser) instruction() ir.Value {
	name := &p.result
	name.at, name.text, name.numbered = p.at, "", false
	if p.hasResult = p.kind == tokLocal; p.hasResult {
		if name.number, name.numbered = p.number(); !name.numbered {
			name.text = p.text
		}
		p.next()
		p.expect('=')
	}
	var flags ir.Flags
	op := p.opcode()
	if op == ir.Invalid {
		op, flags = ir.Call, p.tailMarker()
	}
	p.expect(tokWord)
	atomic := (op == ir.Load || op == ir.Store) && p.acceptWord("atomic")
	flags |= p.flags(op)
	v := p.operands(op, atomic)
	attached := p.attachments()
	if v == 0 {
		p.locateRecord(attached)
		return 0
	}
	if op == ir.Call && p.f.Op(v) == ir.AtomicRMW { // a former intrinsic
		flags, attached = 0, append(p.f.Attachments(v), attached...)
	}
	p.f.Inst(v).Flags |= flags
	if len(attached) > 0 {
		p.attach(v, attached)
		p.takeFacts(v)
	}
	return v
}

// takeFacts turns the attachment that spells an instruction's facts back into them.
func (p *parser) takeFacts(v ir.Value) {
	node := p.f.Attached(v, ir.MDFacts)
	if node == 0 {
		return
	}
	for _, word := range p.m.Node(node).Ops {
		if !p.f.Inst(v).SetFactWord(word.Text) {
			p.fail("the instruction before this has the unknown fact %q", word.Text)
		}
	}
	p.f.Attach(v, ir.MDFacts, 0)
}

// tailMarker reads what may stand before "call"; nothing else may open an instruction but its opcode.
func (p *parser) tailMarker() (flag ir.Flags) {
	if p.kind == tokLabel || p.kind == '}' {
		p.fail("the block before this has no terminator, such as 'br' or 'ret'")
	}
	word := ""
	if p.kind == tokWord {
		word = p.text
	}
	switch word {
	case "tail":
		flag = ir.Tail
	case "musttail":
		flag = ir.MustTail
	case "notail":
		flag = ir.NoTail
	case "invoke", "resume", "landingpad", "callbr", "indirectbr", "catchswitch", "catchpad", "catchret", "cleanuppad", "cleanupret":
		p.fail("instruction '%s' is not supported", word)
	default:
		p.expected("an instruction")
	}
	if p.next(); !p.isWord("call") {
		p.expected("'call'")
	}
	return flag
}

func (p *parser) operands(op ir.Op, atomic bool) ir.Value {
	f := p.f
	switch {
	case op.IsBinary():
		x, y := p.pair()
		return p.emit(op, f.Type(x), x, y)
	case op.IsCast():
		x := p.typedValue()
		p.expectWord("to")
		return p.emit(op, p.valueType(), x)
	case op.IsTerminator():
		return p.terminator(op)
	}
	switch op {
	case ir.Call:
		return p.call()
	case ir.Phi:
		return p.phi()
	case ir.GEP:
		return p.gep()
	case ir.Alloca:
		return p.alloca()
	case ir.Load, ir.Store, ir.AtomicRMW, ir.CmpXchg, ir.Fence:
		return p.access(op, atomic)
	case ir.ICmp, ir.FCmp:
		return p.compare(op)
	case ir.ExtractValue, ir.InsertValue:
		return p.memberAccess(op)
	}
	x := p.typedValue()
	switch t := f.Type(x); op {
	case ir.Select:
		y, z := p.nextValue(), p.nextValue()
		return p.emit(op, f.Type(y), x, y, z)
	case ir.ExtractElement:
		return p.emit(op, t.Elem(), x, p.nextValue())
	case ir.InsertElement:
		return p.emit(op, t, x, p.nextValue(), p.nextValue())
	case ir.ShuffleVector:
		y, mask := p.nextValue(), p.nextValue()
		if !t.IsVector() {
			p.failAt(p.result.at, "shufflevector takes vectors, not %s", p.typeName(t))
		}
		return p.emit(op, f.Type(mask).WithElem(t.Elem()), x, y, mask)
	case ir.VAArg:
		p.expect(',')
		return p.emit(op, p.valueType(), x)
	default:
		return p.emit(op, t, x)
	}
}

// pair reads two operands after one type.
func (p *parser) pair() (x, y ir.Value) {
	t := p.valueType()
	x = p.value(t)
	p.expect(',')
	return x, p.value(t)
}

// keyword consumes the word that spells one of first to last.
func keyword[E interface {
	~uint8
	String() string
}](p *parser, first, last E, what string) E {
	for e := first; e <= last; e++ {
		if p.acceptWord(e.String()) {
			return e
		}
	}
	p.expected(what)
	return first
}

func (p *parser) compare(op ir.Op) ir.Value {
	first, last := ir.IntEQ, ir.IntSLE
	if op == ir.FCmp {
		first, last = ir.FloatFalse, ir.FloatTrue
	}
	pred := keyword(p, first, last, "a predicate")
	x, y := p.pair()
	v := p.emit(op, p.f.Type(x).WithElem(ir.I1), x, y)
	p.f.Inst(v).SetPred(pred)
	return v
}

func (p *parser) terminator(op ir.Op) ir.Value {
	args, targets := p.args[:0], p.targets[:0]
	switch {
	case op == ir.Unreachable:
		return p.emit(op, ir.Void)
	case op == ir.Ret:
		if t := p.resultType(); t != ir.Void {
			args = append(args, p.value(t))
		}
		return p.emit(op, ir.Void, args...)
	case op == ir.Switch:
		args, targets = append(args, p.typedValue()), append(targets, p.nextLabel())
		for p.expect('['); !p.accept(']'); {
			args, targets = append(args, p.typedValue()), append(targets, p.nextLabel())
		}
	case p.acceptWord("label"):
		targets = append(targets, p.blockName())
	default:
		op, args, targets = ir.CondBr, append(args, p.typedValue()), append(targets, p.nextLabel(), p.nextLabel())
	}
	return p.emitWithTargets(op, ir.Void, args, targets)
}

func (p *parser) emitWithTargets(op ir.Op, t ir.Type, args []ir.Value, targets []ir.Block) ir.Value {
	v := p.emit(op, t, args...)
	p.f.SetTargets(v, targets...)
	p.args, p.targets = args, targets
	return v
}

func (p *parser) phi() ir.Value {
	t, args, targets := p.valueType(), p.args[:0], p.targets[:0]
	for more := p.kind == '['; more; more = p.clause() {
		p.expect('[')
		args = append(args, p.value(t))
		p.expect(',')
		targets = append(targets, p.blockName())
		p.expect(']')
	}
	return p.emitWithTargets(ir.Phi, t, args, targets)
}

func (p *parser) gep() ir.Value {
	elem := p.valueType()
	p.args = append(p.args[:0], p.nextValue())
	t := p.f.Type(p.args[0])
	for p.clause() {
		index := p.typedValue()
		p.args, t = append(p.args, index), widened(t, p.f.Type(index))
	}
	v := p.emit(ir.GEP, t, p.args...)
	p.f.Inst(v).SetElemType(elem)
	return v
}

func (p *parser) memberAccess(op ir.Op) ir.Value {
	p.args = append(p.args[:0], p.typedValue())
	if op == ir.InsertValue {
		p.args = append(p.args, p.nextValue())
	}
	t := p.f.Type(p.args[0])
	p.expect(',')
	for more := true; more; more = p.clause() {
		at := p.at
		i := p.unsigned("an index", math.MaxInt32)
		if !t.IsAggregate() || i >= p.m.Types.Len(t) {
			p.failAt(at, "type %s has no member %d", p.typeName(t), i)
		}
		t, p.args = p.m.Types.Member(t, int(i)), append(p.args, p.f.ConstInt(ir.I32, i))
	}
	if op == ir.InsertValue {
		t = p.f.Type(p.args[0])
	}
	return p.emit(op, t, p.args...)
}

func (p *parser) alloca() ir.Value {
	elem := p.valueType()
	count, align, space := ir.Value(0), p.m.Types.AlignOf(elem), 0
	for p.clause() {
		switch {
		case p.acceptWord("align"):
			align = p.alignment()
		case p.isWord("addrspace"):
			space = p.addrSpace()
		case count == 0:
			count = p.typedValue()
		default:
			p.expected("'align' or 'addrspace'")
		}
	}
	if count == 0 {
		count = p.f.ConstInt(ir.I32, 1)
	}
	v := p.emit(ir.Alloca, ir.Ptr(space), count)
	p.f.Inst(v).SetElemType(elem)
	p.f.Inst(v).SetAlign(align)
	return v
}

// access reads a load, a store, an atomic update or a fence.
func (p *parser) access(op ir.Op, atomic bool) (v ir.Value) {
	f, types := p.f, p.m.Types
	var t ir.Type
	switch op {
	case ir.Load:
		t = p.valueType()
		v = p.emit(op, t, p.nextValue())
	case ir.Store:
		x := p.typedValue()
		t, v = f.Type(x), p.emit(op, ir.Void, x, p.nextValue())
	case ir.AtomicRMW:
		rmw := keyword(p, ir.RMWXchg, ir.RMWFMinimum, "an atomic operation")
		ptr, x := p.typedValue(), p.nextValue()
		t, v = f.Type(x), p.emit(op, f.Type(x), ptr, x)
		f.Inst(v).SetRMWOp(rmw)
	case ir.CmpXchg:
		ptr, old, x := p.typedValue(), p.nextValue(), p.nextValue()
		t, v = f.Type(x), p.emit(op, types.Struct(f.Type(x), ir.I1), ptr, old, x)
	default:
		v = p.emit(op, ir.Void)
	}
	in := f.Inst(v)
	if atomic = atomic || op != ir.Load && op != ir.Store; atomic {
		in.SetScope(p.scope())
		in.SetOrdering(p.ordering())
	}
	if op == ir.CmpXchg {
		in.SetFailureOrdering(p.ordering())
	}
	switch {
	case op == ir.Fence:
	case p.clause():
		p.expectWord("align")
		in.SetAlign(p.alignment())
	case atomic:
		in.SetAlign(1 << bits.Len64(types.StoreSize(t)-1))
	default:
		in.SetAlign(types.AlignOf(t))
	}
	return v
}

func (p *parser) ordering() ir.Ordering {
	return keyword(p, ir.Unordered, ir.SeqCst, "a memory ordering")
}

func (p *parser) scope() ir.Scope {
	if !p.acceptWord("syncscope") {
		return ir.SystemScope
	}
	p.expect('(')
	at := p.at
	name := p.take(tokString, "a scope name")
	scope, ok := ir.LookupScope(name)
	if !ok {
		p.failAt(at, "AMDGPU has no synchronization scope %s", excerpt(name))
	}
	p.expect(')')
	return scope
}
