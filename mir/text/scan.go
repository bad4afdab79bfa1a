package text

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/suggest"
	"github.com/wavepipe/wavepipe/ir"
)

// lines is a place in a text that is read line by line.
type lines struct {
	file  string
	text  string // after the current line
	line  int
	width int
	rest  string // of the current line
}

// syntaxError is what fail panics with.
type syntaxError struct{ err *ir.Error }

func catch(err *error) {
	switch value := recover().(type) {
	case nil:
	case syntaxError:
		*err = value.err
	default:
		panic(value)
	}
}

func (l *lines) fail(format string, args ...any) {
	panic(syntaxError{&ir.Error{File: l.file, Line: l.line, Col: l.width - len(l.rest) + 1, Msg: fmt.Sprintf(format, args...)}})
}

// nextLine goes to the next line that is not blank or a comment.
func (l *lines) nextLine() bool {
	for l.text != "" {
		l.rest, l.text, _ = strings.Cut(l.text, "\n")
		if l.line, l.width = l.line+1, len(l.rest); !l.atEnd() {
			return true
		}
	}
	l.rest = ""
	return false
}

func (l *lines) skipBlanks() {
	for l.rest != "" && (l.rest[0] == ' ' || l.rest[0] == '\t') {
		l.rest = l.rest[1:]
	}
}

func (l *lines) atEnd() bool {
	l.skipBlanks()
	return l.rest == "" || l.rest[0] == ';'
}

func (l *lines) endLine() {
	if !l.atEnd() {
		l.fail("expected the end of the line, found %.20q", l.rest)
	}
}

func isWordByte(c byte) bool { return c == '_' || isDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'z' }
func isDigit(c byte) bool    { return c >= '0' && c <= '9' }

// accept takes a mark, or a whole word.
func (l *lines) accept(token string) bool {
	l.skipBlanks()
	rest, found := strings.CutPrefix(l.rest, token)
	if !found || isWordByte(token[0]) && rest != "" && isWordByte(rest[0]) {
		return false
	}
	l.rest = rest
	return true
}

func (l *lines) expect(token string) {
	if !l.accept(token) {
		l.fail("expected '%s'", token)
	}
}

// peek returns the letters, digits and underscores that come next, with any of the extra characters.
func (l *lines) peek(extra string) string {
	l.skipBlanks()
	n := 0
	for n < len(l.rest) && (isWordByte(l.rest[n]) || strings.IndexByte(extra, l.rest[n]) >= 0) {
		n++
	}
	return l.rest[:n]
}

func (l *lines) word(extra string) string {
	word := l.peek(extra)
	l.rest = l.rest[len(word):]
	return word
}

func (l *lines) number(least, most int64) int64 {
	word := l.peek("-")
	n, err := strconv.ParseInt(word, 0, 64)
	if err != nil || n < least || n > most {
		l.fail("expected a number from %d to %d", least, most)
	}
	l.rest = l.rest[len(word):]
	return n
}

// choice takes one of words and returns its index.
func (l *lines) choice(words []string, extra string) int {
	word := l.peek(extra)
	i := slices.Index(words, word)
	if i < 0 {
		l.fail("unknown word '%.40s'%s", word, suggest.Hint(word, words))
	}
	l.rest = l.rest[len(word):]
	return i
}

// value reads what appendValue writes.
func (l *lines) value(words []string, bits bool) (n int64) {
	for {
		switch word := l.peek("-"); {
		case words == nil || word != "" && (isDigit(word[0]) || word[0] == '-'):
			n |= l.number(-1<<31, 1<<32-1)
		case bits:
			n |= 1 << l.choice(words, "")
		default:
			n = int64(l.choice(words, ""))
		}
		if !bits || !l.accept("|") {
			return n
		}
	}
}

func (l *lines) name() string {
	l.expect("@")
	if !strings.HasPrefix(l.rest, `"`) {
		if l.peek(".$") == "" {
			l.fail("expected a name")
		}
		return l.word(".$")
	}
	quoted, err := strconv.QuotedPrefix(l.rest)
	if err != nil {
		l.fail("the quoted name is malformed")
	}
	l.rest = l.rest[len(quoted):]
	name, _ := strconv.Unquote(quoted) // checked by QuotedPrefix
	return name
}
