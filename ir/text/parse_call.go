package text

import (
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/internal/upgrade"
)

func (p *parser) intrinsic(name string) ir.Op {
	op, ok := p.intrinsics[name]
	if !ok {
		if p.intrinsics == nil {
			p.intrinsics = map[string]ir.Op{}
		}
		op = upgrade.Lookup(name)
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
	name := p.text
	switch {
	case p.acceptWord("asm"):
		callee = p.inlineAsm()
	case p.kind == tokGlobal && p.intrinsics[name] != ir.Invalid:
		op = p.intrinsics[name]
		p.next()
	case p.kind != tokGlobal || p.findGlobal(p.peekName()) != nil:
		callee = p.value(calleeType)
	case strings.HasPrefix(p.text, upgrade.DebugPrefix):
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
		p.args, p.argAttrs = upgrade.Arguments(f, op, p.args, p.argAttrs)
		if v = p.emit(op, result, p.args...); op == ir.AtomicRMW {
			upgrade.Atomic(f, v, name)
			return v
		}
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
		attrs.Params = p.argAttrs
	}
	if attrs.Fn != nil || attrs.Ret != nil || attrs.Params != nil {
		f.SetCallAttrs(v, p.keep(&attrs))
	}
	return v
}

// keep returns a lasting copy of a call's attributes.
func (p *parser) keep(attrs *ir.Attrs) *ir.Attrs {
	same := func(a, b ir.AttrSet) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }
	for _, kept := range p.recentAttrs {
		if kept != nil && same(kept.Fn, attrs.Fn) && same(kept.Ret, attrs.Ret) && slices.EqualFunc(kept.Params, attrs.Params, same) {
			return kept
		}
	}
	copy(p.recentAttrs[1:], p.recentAttrs[:])
	p.recentAttrs[0] = &ir.Attrs{Fn: attrs.Fn, Ret: attrs.Ret, Params: slices.Clone(attrs.Params)}
	return p.recentAttrs[0]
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

// bundles drops the operand bundles of an assume, which are only hints, and convergence
// tokens, since no pass here moves a convergent operation. It refuses others.
func (p *parser) bundles(op ir.Op) {
	p.expect('[')
	for first := true; p.more(first, ']'); first = false {
		if p.kind == tokString && op != ir.Assume && string(p.text) != "convergencectrl" {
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

// debugCall turns a call of llvm.dbg.* into a record; locateRecord completes it.
func (p *parser) debugCall() {
	record := ir.DebugRecord{Kind: strings.TrimPrefix(p.take(tokGlobal, ""), upgrade.DebugPrefix)}
	if !slices.Contains([]string{"value", "declare", "assign", "label"}, record.Kind) {
		p.failAt(p.result.at, "intrinsic %s is not supported", excerpt(upgrade.DebugPrefix+record.Kind))
	}
	for p.expect('('); p.more(record.Args == nil, ')'); {
		if len(record.Args) == 1 && p.acceptWord("i64") { // the offset that LLVM 5 had
			p.value(ir.I64)
			continue
		}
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
