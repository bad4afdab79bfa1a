package text

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
)

// debugIntrinsics opens the names of the calls that debug records replaced.
const debugIntrinsics = "llvm.dbg."

// lookupIntrinsic is ir.LookupIntrinsic that knows former names too.
func lookupIntrinsic(name string) ir.Op {
	switch {
	case strings.HasPrefix(name, "llvm.amdgcn.ldexp."):
		return ir.Ldexp
	case strings.HasPrefix(name, "llvm.amdgcn.wwm."):
		return ir.AMDStrictWWM
	case name == "llvm.amdgcn.alignbit":
		return ir.Fshr
	case name == "llvm.flt.rounds":
		return ir.GetRounding
	}
	return ir.LookupIntrinsic(name)
}

func (p *parser) intrinsic(name string) ir.Op {
	op, ok := p.intrinsics[name]
	if !ok {
		if p.intrinsics == nil {
			p.intrinsics = map[string]ir.Op{}
		}
		op = lookupIntrinsic(name)
		p.intrinsics[name] = op
	}
	return op
}

func (p *parser) call() ir.Value {
	f, types := p.f, p.m.Types
	cc, attrs := p.callConv(), ir.Attrs{Ret: p.valueAttrs()}
	calleeType := ir.Ptr(p.addrSpace())
	sig := p.anyType()
	result := sig
	if sig.Kind() == ir.FuncKind {
		result = types.Result(sig)
	}

	op, callee := ir.Call, ir.Value(0)
	var undeclared symbolName
	switch {
	case p.acceptWord("asm"):
		callee = p.inlineAsm()
	case p.kind != tokGlobal || p.findGlobal(p.peekName()) != nil:
		callee = p.value(calleeType)
	case strings.HasPrefix(p.text, debugIntrinsics):
		p.debugCall()
		return 0
	case p.intrinsic(p.text) != ir.Invalid:
		op = p.intrinsic(p.takeName().text)
	case strings.HasPrefix(p.text, "llvm."):
		undeclared = p.takeName()
	default:
		p.fail("%s is not defined", p.spelling(p.at))
	}

	p.arguments()
	if p.kind == tokHash || p.kind == tokWord || p.kind == tokString {
		attrs.Fn = p.callSiteAttrs()
	}
	if p.kind == '[' {
		p.bundles(op)
	}
	var v ir.Value
	if op != ir.Call {
		p.upgradeArguments(op)
		v = p.emit(op, result, p.args...)
	} else {
		if sig == result {
			sig = types.Func(result, p.argTypes, false)
		}
		if callee == 0 {
			callee = f.GlobalAddr(p.declare(undeclared, sig))
		}
		p.args = slices.Insert(p.args, 0, callee)
		v = p.emit(op, result, p.args...)
		f.Inst(v).SetFuncType(sig)
		f.Inst(v).SetCallConv(cc)
	}
	if slices.ContainsFunc(p.argAttrs, func(s ir.AttrSet) bool { return s != nil }) {
		attrs.Params = slices.Clone(p.argAttrs)
	}
	if attrs.Fn != nil || attrs.Ret != nil || attrs.Params != nil {
		f.SetCallAttrs(v, new(attrs))
	}
	return v
}

// callSiteAttrs is functionAttrs once the groups are known.
func (p *parser) callSiteAttrs() (set ir.AttrSet) {
	for {
		if _, isGroup := p.number(); isGroup && p.kind == tokHash {
			set = joinAttrs(set, p.groups[p.take(tokHash, "")])
		} else if a, ok := p.attr(); ok {
			set = append(set, a)
		} else {
			return set
		}
	}
}

// declare adds the declaration of an intrinsic that has no op.
func (p *parser) declare(name symbolName, sig ir.Type) *ir.Global {
	if !p.mayDeclare {
		p.current.undeclared = true
		p.failAt(name.at, "%s is not declared", p.spelling(name.at))
	}
	return &p.m.NewFunc(name.text, sig).Global
}

// arguments fills args, argTypes and argAttrs.
func (p *parser) arguments() {
	p.args, p.argTypes, p.argAttrs = p.args[:0], p.argTypes[:0], p.argAttrs[:0]
	for p.expect('('); p.more(len(p.args) == 0, ')'); {
		t := p.argumentType()
		p.argTypes, p.argAttrs = append(p.argTypes, t), append(p.argAttrs, p.valueAttrs())
		if t == ir.Metadata {
			p.args = append(p.args, p.f.MetadataArg(p.metadataOperand()))
		} else {
			p.args = append(p.args, p.value(t))
		}
	}
}

// bundles drops the operand bundles of an assume, which are only hints, and refuses others.
func (p *parser) bundles(op ir.Op) {
	p.expect('[')
	for first := true; p.more(first, ']'); first = false {
		if p.kind == tokString && op != ir.Assume {
			p.fail("operand bundle %s is not supported", excerpt(p.text))
		}
		p.take(tokString, "an operand bundle")
		p.parenthesized()
	}
}

func (p *parser) inlineAsm() ir.Value {
	asm := ir.Asm{
		SideEffect: p.acceptWord("sideeffect"), AlignStack: p.acceptWord("alignstack"),
		Intel: p.acceptWord("inteldialect"), Unwind: p.acceptWord("unwind"),
		Text: p.take(tokString, "assembly text"),
	}
	p.expect(',')
	asm.Constraints = p.take(tokString, "constraints")
	return p.f.InlineAsm(asm)
}

// upgradeArguments gives an old call of an intrinsic today's arguments.
func (p *parser) upgradeArguments(op ir.Op) {
	remove := func(i int) {
		p.args, p.argAttrs = slices.Delete(p.args, i, i+1), slices.Delete(p.argAttrs, i, i+1)
	}
	alignToAttr := func(i int, pointers ...int) {
		if align, _ := p.f.IntValue(p.args[i]); align != 0 && align&(align-1) == 0 {
			for _, ptr := range pointers {
				p.argAttrs[ptr] = p.argAttrs[ptr].With(ir.Attr{Key: ir.AttrAlign, Form: ir.IntAttr, Int: align})
			}
		}
		remove(i)
	}
	switch n := len(p.args); {
	case n == 2 && (op == ir.LifetimeStart || op == ir.LifetimeEnd):
		remove(0)
	case n == 5 && (op == ir.Memcpy || op == ir.Memmove):
		alignToAttr(3, 0, 1)
	case n == 5 && op == ir.Memset:
		alignToAttr(3, 0)
	case n == 4 && (op == ir.MaskedLoad || op == ir.MaskedGather):
		alignToAttr(1, 0)
	case n == 4 && (op == ir.MaskedStore || op == ir.MaskedScatter):
		alignToAttr(2, 1)
	case n == 1 && (op == ir.Ctlz || op == ir.Cttz):
		p.args = append(p.args, p.f.Bool(false))
	}
}

// debugCall turns a call of llvm.dbg.* into a record; locateRecord completes it.
func (p *parser) debugCall() {
	record := ir.DebugRecord{Kind: strings.TrimPrefix(p.take(tokGlobal, ""), debugIntrinsics)}
	if !slices.Contains([]string{"value", "declare", "assign", "label"}, record.Kind) {
		p.failAt(p.result.at, "intrinsic %s is not supported", excerpt(debugIntrinsics+record.Kind))
	}
	for p.expect('('); p.more(record.Args == nil, ')'); {
		p.expectWord("metadata")
		record.Args = append(record.Args, p.debugArg())
	}
	p.callSiteAttrs()
	p.records = append(p.records, record)
}

func (p *parser) locateRecord(attached []ir.Attachment) {
	last := len(p.records) - 1
	for _, a := range attached {
		if a.Kind == ir.MDDebug {
			p.records[last].Args = append(p.records[last].Args, ir.DebugArg{MD: ir.MDOperand{Form: ir.MDRef, Node: a.Node}})
			return
		}
	}
	p.records = p.records[:last]
}
