package text

import (
	"math"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
)

// attrForm returns how the attribute with a keyword is written, if it is one.
func attrForm(word string) (ir.AttrForm, bool) {
	switch word {
	case "align", "alignstack", "dereferenceable", "dereferenceable_or_null":
		return ir.IntAttr, true
	case "byref", "byval", "elementtype", "inalloca", "preallocated", "sret":
		return ir.TypeAttr, true
	case "allockind", "allocsize", "captures", "denormal_fpenv", "initializes", "memory", "nofpclass", "range", "vscale_range":
		return ir.TextAttr, true
	case "allocalign", "allocptr", "alwaysinline", "argmemonly", "builtin", "cold", "convergent",
		"coro_elide_safe", "coro_only_destroy_when_complete", "dead_on_return", "dead_on_unwind",
		"disable_sanitizer_instrumentation", "fn_ret_thunk_extern", "hot", "hybrid_patchable", "immarg",
		"inaccessiblemem_or_argmemonly", "inaccessiblememonly", "inlinehint", "inreg", "jumptable", "minsize",
		"mustprogress", "naked", "nest", "noalias", "nobuiltin", "nocallback", "nocapture", "nocf_check",
		"nocreateundeforpoison", "nodivergencesource", "noduplicate", "noext", "nofree", "noimplicitfloat",
		"noinline", "nomerge", "nonlazybind", "nonnull", "noprofile", "norecurse", "noredzone", "noreturn",
		"nosanitize_bounds", "nosanitize_coverage", "nosync", "noundef", "nounwind", "null_pointer_is_valid",
		"optdebug", "optforfuzzing", "optnone", "optsize", "presplitcoroutine", "readnone", "readonly", "returned",
		"returns_twice", "safestack", "sanitize_address", "sanitize_alloc_token", "sanitize_hwaddress",
		"sanitize_memory", "sanitize_memtag", "sanitize_numerical_stability", "sanitize_realtime",
		"sanitize_realtime_blocking", "sanitize_thread", "sanitize_type", "shadowcallstack", "signext",
		"skipprofile", "speculatable", "speculative_load_hardening", "ssp", "sspreq", "sspstrong", "strictfp",
		"swiftasync", "swifterror", "swiftself", "uwtable", "willreturn", "writable", "writeonly", "zeroext":
		return ir.FlagAttr, true
	}
	return 0, false
}

// attr reads an attribute if one is next.
func (p *parser) attr() (ir.Attr, bool) {
	a := ir.Attr{Key: p.text}
	if p.accept(tokString) {
		if a.Form = ir.StringAttr; p.accept('=') {
			a.Text = p.take(tokString, "a string")
		}
		return a, true
	}
	form, known := attrForm(p.text)
	if p.kind != tokWord || !known {
		return a, false
	}
	p.next()
	switch a.Form = form; {
	case form == ir.IntAttr:
		parens := !p.accept('=') && p.accept('(')
		if a.Key == ir.AttrAlign {
			a.Int = p.alignment()
		} else {
			a.Int = p.unsigned("a number", math.MaxUint64)
		}
		if parens {
			p.expect(')')
		}
	case form == ir.TypeAttr:
		p.expect('(')
		a.Type = p.anyType()
		p.expect(')')
	case form == ir.TextAttr || p.kind == '(':
		a.Form, a.Text = ir.TextAttr, p.parenthesized()
	}
	return a, true
}

// parenthesized returns the source text between a parenthesis and its match.
func (l *lexer) parenthesized() string {
	l.expect('(')
	start, end := l.at.offset, l.at.offset
	for depth := 0; depth > 0 || l.kind != ')'; l.next() {
		switch l.kind {
		case '(':
			depth++
		case ')':
			depth--
		case tokEOF:
			l.expected("')'")
		}
		end = l.rest.offset
	}
	l.next()
	return l.src[start:end]
}

// valueAttrs reads the attributes of a parameter, argument or result. Equal lists share storage.
func (p *parser) valueAttrs() ir.AttrSet {
	if p.kind != tokWord && p.kind != tokString {
		return nil
	}
	start, set := p.at.offset, p.attrBuf[:0]
	for a, ok := p.attr(); ok; a, ok = p.attr() {
		set = append(set, a)
	}
	if p.attrBuf = set; len(set) == 0 {
		return nil
	}
	source := p.src[start:p.prev]
	shared := p.attrSets[source]
	if shared == nil {
		shared = slices.Clip(slices.Clone(set))
		p.attrSets[source] = shared
	}
	return shared
}

// functionAttrs reads attributes and references to groups. As in LLVM, a group that is never defined is empty.
func (p *parser) functionAttrs(set *ir.AttrSet) {
	for !p.isWord("align") {
		if _, isGroup := p.number(); isGroup && p.kind == tokHash {
			group := p.take(tokHash, "")
			p.later(func() { *set = joinAttrs(*set, p.groups[group]) })
		} else if a, ok := p.attr(); ok {
			*set = append(*set, a)
		} else {
			return
		}
	}
}

func joinAttrs(a, b ir.AttrSet) ir.AttrSet {
	if len(a) == 0 {
		return slices.Clip(b)
	}
	return append(a, b...)
}

func (p *parser) attributeGroup() {
	name := p.take(tokHash, "an attribute group such as #0")
	p.expect('=')
	p.expect('{')
	const usual = 48
	set := append(table.Room(p.attrBuf, usual), p.groups[name]...)
	for !p.accept('}') {
		a, ok := p.attr()
		if !ok {
			p.expected("an attribute or '}'")
		}
		set = append(set, a)
	}
	if p.attrBuf = set; len(set) > 0 {
		p.groups[name] = slices.Clone(set)
	}
}
