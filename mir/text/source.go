package text

import (
	"fmt"
	"math"

	"github.com/wavepipe/wavepipe/mir"
)

func appendPlace(out []byte, p mir.Place) []byte {
	return fmt.Appendf(out, "%d:%d:%d", p.Scope, p.Line, p.Col)
}

func appendScopes(out []byte, source *mir.Source) []byte {
	for i, s := range source.Scopes {
		out = fmt.Appendf(out, "  scope %d", i+1)
		for j, text := range scopeTexts(&s) {
			if *text != "" {
				out = appendName(fmt.Appendf(out, " %s=", scopeKeys[j]), *text)
			}
		}
		if s.Line != 0 {
			out = fmt.Appendf(out, " line=%d", s.Line)
		}
		if s.Parent.Scope != 0 {
			out = appendPlace(append(out, " parent="...), s.Parent)
		}
		out = append(out, '\n')
	}
	return out
}

// scopeKeys begins with the keys of scopeTexts.
var scopeKeys = []string{"function", "linkage", "directory", "file", "line", "parent"}

func scopeTexts(s *mir.SourceScope) []*string {
	return []*string{&s.Function, &s.LinkageName, &s.Directory, &s.File}
}

func (p *parser) scope() {
	var s mir.SourceScope
	next := int64(len(p.f.Source.Scopes) + 1)
	for p.number(next, next); !p.atEnd(); {
		key := p.choice(scopeKeys, "")
		switch p.expect("="); scopeKeys[key] {
		case "line":
			s.Line = uint32(p.number(0, math.MaxUint32))
		case "parent":
			s.Parent = p.place()
		default:
			*scopeTexts(&s)[key] = p.name()
		}
	}
	if next > 1 && s.Parent.Scope == 0 {
		p.fail("each scope but the first needs a parent")
	}
	p.f.Source.Scopes = append(p.f.Source.Scopes, s)
}

func (p *parser) place() (at mir.Place) {
	if len(p.f.Source.Scopes) == 0 {
		p.fail("no scope has been declared")
	}
	at.Scope = uint32(p.number(1, int64(len(p.f.Source.Scopes))))
	p.expect(":")
	at.Line = uint32(p.number(0, math.MaxUint32))
	p.expect(":")
	at.Col = uint32(p.number(0, math.MaxUint32))
	return at
}
