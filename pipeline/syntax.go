package pipeline

import (
	"fmt"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
)

// syntaxVersion is the newest "version" line of a pipeline file that is understood.
const syntaxVersion = 1

const maxNesting = 32

// element is name<argument;argument>(element,element), where both lists may be left out.
type element struct {
	name     string
	args     []string
	children []element
	nested   bool
	place    place
}

type place struct {
	file      string
	line, col int
}

func (p place) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d:%d: error: %s", p.file, p.line, p.col, fmt.Sprintf(format, args...))
}

type parser struct {
	rest  string
	place place
}

// Source is the text of a pipeline, with a name for messages.
type Source struct{ Name, Text string }

func parse(source Source) ([]element, error) {
	text := textfile.Normalize([]byte(source.Text))
	p := parser{string(text), place{source.Name, 1, 1}}
	if kind := textfile.Binary(text); kind != "" {
		return nil, p.place.errorf("this is %s, not a pipeline", kind)
	}
	p.skip(" \t\n")
	if after, ok := strings.CutPrefix(p.rest, "version"); ok && strings.IndexAny(after, " \t") == 0 {
		p.take(len("version"))
		p.skip(" \t")
		if at, version := p.place, p.name(); version != fmt.Sprint(syntaxVersion) {
			return nil, at.errorf("this is version %q of the pipeline syntax, and the newest known is %d", version, syntaxVersion)
		}
	}
	list, err := p.list(0)
	if err == nil && p.rest != "" {
		err = p.place.errorf("')' closes nothing")
	}
	return list, err
}

func (p *parser) take(n int) string {
	taken := p.rest[:n]
	for i := range n {
		if p.place.col++; taken[i] == '\n' {
			p.place.line, p.place.col = p.place.line+1, 1
		}
	}
	p.rest = p.rest[n:]
	return taken
}

func (p *parser) accept(prefix string) bool {
	found := strings.HasPrefix(p.rest, prefix)
	if found {
		p.take(len(prefix))
	}
	return found
}

// skip passes over comments and the characters in blanks.
func (p *parser) skip(blanks string) {
	for {
		p.take(len(p.rest) - len(strings.TrimLeft(p.rest, blanks)))
		if !strings.HasPrefix(p.rest, "#") {
			return
		}
		comment, _, _ := strings.Cut(p.rest, "\n")
		p.take(len(comment))
	}
}

const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

func isName(s string) bool { return s != "" && strings.TrimLeft(s, nameCharacters) == "" }

func (p *parser) name() string {
	return p.take(len(p.rest) - len(strings.TrimLeft(p.rest, nameCharacters)))
}

func (p *parser) atListEnd() bool { return p.rest == "" || p.rest[0] == ')' }

func (p *parser) list(depth int) ([]element, error) {
	if depth > maxNesting {
		return nil, p.place.errorf("the pipeline is nested deeper than the limit of %d", maxNesting)
	}
	var list []element
	for p.skip(" \t\n,"); !p.atListEnd(); p.skip(" \t\n,") {
		e, err := p.element(depth)
		if err != nil {
			return nil, err
		}
		list = append(list, e)
		if p.skip(" \t"); !p.atListEnd() && !p.accept(",") && !p.accept("\n") {
			return nil, p.place.errorf("expected ',' or a new line after '%s', found %.1q", e.name, p.rest)
		}
	}
	return list, nil
}

func (p *parser) element(depth int) (e element, err error) {
	e.place = p.place
	if e.name = p.name(); e.name == "" {
		return e, p.place.errorf("expected the name of a pass, found %.1q", p.rest)
	}
	if p.accept("<") {
		end := strings.IndexAny(p.rest, "<>")
		if end < 0 || p.rest[end] != '>' {
			return e, e.place.errorf("the '<' after '%s' is not closed", e.name)
		}
		for arg := range strings.SplitSeq(p.take(end), ";") {
			if arg = strings.TrimSpace(arg); arg != "" {
				e.args = append(e.args, arg)
			}
		}
		p.take(1)
	}
	if p.skip(" \t"); p.accept("(") {
		e.nested = true
		if e.children, err = p.list(depth + 1); err == nil && !p.accept(")") {
			err = e.place.errorf("the '(' after '%s' is not closed", e.name)
		}
	}
	return e, err
}
