package text

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/internal/spell"
)

// tokenKind is one of these constants, or the byte of a punctuation mark.
type tokenKind uint8

const (
	tokEOF    tokenKind = iota
	tokWord             // a keyword, a type or a number
	tokString           // "text"
	tokLabel            // name:
	tokLocal            // %name
	tokGlobal           // @name
	tokComdat           // $name
	tokMD               // !name
	tokHash             // #name
)

// place is a position in the source.
type place struct{ offset, line, lineStart int }

// lexer holds the current token. Its text has no sigil, quotes or escapes.
type lexer struct {
	file, src string
	function  string // the one being read, for messages

	kind   tokenKind
	quoted bool
	text   string
	at     place // of the token
	rest   place // of what follows it
	prev   int   // where the token before it ended
}

// failAt abandons the parse; catch recovers the error.
func (l *lexer) failAt(at place, format string, args ...any) {
	panic(&ir.Error{File: l.file, Line: at.line, Col: at.offset - at.lineStart + 1, Func: l.function, Msg: fmt.Sprintf(format, args...)})
}

func (l *lexer) fail(format string, args ...any) { l.failAt(l.at, format, args...) }

func catch(run func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *ir.Error:
			err = r
		default:
			// Bodies are read on other goroutines, where a panic would end the caller's process.
			err = fmt.Errorf("internal error while reading IR: %v", r)
		}
	}()
	run()
	return nil
}

// expected fails at the current token, which is not what was wanted.
func (l *lexer) expected(want string) {
	if l.kind == tokEOF {
		l.fail("expected %s, but the file ends here", want)
	}
	l.fail("expected %s, found %s", want, excerpt(l.src[l.at.offset:l.rest.offset]))
}

func excerpt(s string) string {
	const longest = 60
	if len(s) > longest {
		s = s[:longest] + "..."
	}
	quoted := strconv.Quote(s)
	return "'" + strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`) + "'"
}

// seek makes the token at a place the current one.
func (l *lexer) seek(at place) {
	l.rest = at
	l.next()
}

// skip makes the token from an offset on the current one. No line may end before that offset.
func (l *lexer) skip(to int) {
	l.rest.offset = to
	l.next()
}

func (l *lexer) next() {
	src, i := l.src, l.rest.offset
	if l.prev = i; uint(i) < uint(len(src)) && src[i] == ' ' {
		i++
	}
	if uint(i) >= uint(len(src)) || mayBeBlank[src[i]] {
		if i = l.skipBlanks(i); i == len(src) {
			l.at, l.quoted = place{i, l.rest.line, l.rest.lineStart}, false
			l.kind, l.text, l.rest.offset = tokEOF, "", i
			return
		}
	}
	l.at, l.quoted = place{i, l.rest.line, l.rest.lineStart}, false
	switch c := src[i]; c {
	case ',', '=', '(', ')', '[', ']', '{', '}', '<', '>', '*', '|', '^':
		l.kind, l.rest.offset = tokenKind(c), i+1
	case '%':
		l.name(tokLocal, i+1)
	case '@':
		l.name(tokGlobal, i+1)
	case '#':
		l.name(tokHash, i+1)
	case '!':
		l.metadataName(i + 1)
	case '"':
		l.kind = tokString
		l.quotedText(i)
		l.labelIfColon()
	default:
		l.word(i)
	}
}

var mayBeBlank = [256]bool{' ': true, '\t': true, '\r': true, '\n': true, ';': true, '/': true}

// skipBlanks returns where the first token from an offset on begins.
func (l *lexer) skipBlanks(i int) int {
	for src := l.src; i < len(src) && mayBeBlank[src[i]]; i++ {
		switch src[i] {
		case '\n':
			l.rest.line, l.rest.lineStart = l.rest.line+1, i+1
		case ';':
			i = lineEnd(src, i) - 1
		case '/':
			if !strings.HasPrefix(src[i:], "/*") {
				return i
			}
			i = l.skipTo(i, 2, "*/", "comment") - 1
		}
	}
	return i
}

func lineEnd(src string, i int) int {
	if n := strings.IndexByte(src[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(src)
}

// skipTo returns the offset after the closer of what opens at i, and counts the lines between.
func (l *lexer) skipTo(i, opener int, closer, what string) int {
	n := strings.Index(l.src[i+opener:], closer)
	if n < 0 {
		l.failAt(place{i, l.rest.line, l.rest.lineStart}, "this %s is never closed", what)
	}
	l.countLines(i, i+opener+n)
	return i + opener + n + len(closer)
}

func (l *lexer) countLines(from, to int) {
	if lines := strings.Count(l.src[from:to], "\n"); lines > 0 {
		l.rest.line, l.rest.lineStart = l.rest.line+lines, from+strings.LastIndexByte(l.src[from:to], '\n')+1
	}
}

func nameEnd(src string, i int) int {
	for uint(i) < uint(len(src)) && spell.IsNameByte(src[i]) { // unsigned, which spares a check of the index
		i++
	}
	return i
}

func (l *lexer) word(start int) {
	src := l.src
	end := nameEnd(src, start)
	if uint(end) < uint(len(src)) && src[end] != '+' && src[end] != ':' && end > start && src[start] != '$' {
		l.kind, l.text, l.rest.offset = tokWord, src[start:end], end
	} else {
		l.rareWord(start, end)
	}
}

// rareWord reads a number with a plus sign, a label or the name of a comdat.
func (l *lexer) rareWord(start, end int) {
	src := l.src
	if end < len(src) && src[end] == '+' && (end == start || src[end-1]|0x20 == 'e') {
		end = nameEnd(src, end+1)
	}
	if end == start {
		l.fail("unexpected character %s", excerpt(string([]rune(src[start:min(len(src), start+4)])[:1])))
	}
	l.kind, l.text, l.rest.offset = tokWord, src[start:end], end
	if l.labelIfColon(); src[start] == '$' && l.kind == tokWord {
		l.name(tokComdat, start+1)
	}
}

func (l *lexer) labelIfColon() {
	if i := l.rest.offset; i < len(l.src) && l.src[i] == ':' {
		l.kind, l.rest.offset = tokLabel, i+1
	}
}

func (l *lexer) name(kind tokenKind, start int) {
	l.kind = kind
	if end := nameEnd(l.src, start); end > start {
		l.text, l.rest.offset = l.src[start:end], end
		return
	}
	if !strings.HasPrefix(l.src[start:], `"`) {
		l.fail("expected a name after '%c'", l.src[start-1])
	}
	if l.quotedText(start); l.text == "" || strings.Contains(l.text, "\x00") {
		l.fail("a name may be neither empty nor hold a zero byte")
	}
}

func (l *lexer) metadataName(start int) {
	end := nameEnd(l.src, start)
	for end < len(l.src) && l.src[end] == '\\' {
		end = nameEnd(l.src, end+1)
	}
	l.kind, l.text, l.rest.offset = tokMD, unescape(l.src[start:end]), end
	if end == start {
		l.kind = '!'
	}
}

func (l *lexer) quotedText(start int) {
	l.rest.offset = l.skipTo(start, 1, `"`, "string")
	l.text, l.quoted = unescape(l.src[start+1:l.rest.offset-1]), true
}

func unescape(s string) string {
	if strings.IndexByte(s, '\\') < 0 {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '\\' && i+1 < len(s) && s[i+1] == '\\' {
			i++
		} else if c == '\\' && i+2 < len(s) {
			if n, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, i = byte(n), i+2
			}
		}
		out = append(out, c)
	}
	return string(out)
}

// bodyMarks are the bytes that can open or close something in a function body.
const bodyMarks = `{}"/`

// markFinder remembers where each of bodyMarks next occurs, so no text is searched twice.
type markFinder [len(bodyMarks)]int

// from returns the offset of the first mark at or after i, or the length of src.
func (next *markFinder) from(src string, i int) int {
	first := len(src)
	for k := range next {
		if next[k] < i {
			if next[k] = i + strings.IndexByte(src[i:], bodyMarks[k]); next[k] < i {
				next[k] = len(src)
			}
		}
		first = min(first, next[k])
	}
	return first
}

// skipBody moves past the brace that closes the current one, making no tokens.
func (l *lexer) skipBody(marks *markFinder) {
	src := l.src
	for i, depth := l.rest.offset, 1; depth > 0; l.rest.offset = i {
		mark := marks.from(src, i)
		if mark == len(src) {
			l.fail("this function's body is never closed")
		}
		l.countLines(i, mark)
		switch {
		case strings.IndexByte(src[max(i, l.rest.lineStart):mark], ';') >= 0:
			i = lineEnd(src, mark)
		case src[mark] == '"':
			i = l.skipTo(mark, 1, `"`, "string")
		case strings.HasPrefix(src[mark:], "/*"):
			i = l.skipTo(mark, 2, "*/", "comment")
		case src[mark] == '{':
			i, depth = mark+1, depth+1
		case src[mark] == '}':
			i, depth = mark+1, depth-1
		default:
			i = mark + 1
		}
	}
	l.next()
}

func (l *lexer) accept(kind tokenKind) bool {
	if l.kind != kind {
		return false
	}
	l.next()
	return true
}

func (l *lexer) expect(mark tokenKind) {
	if l.kind != mark {
		l.expected("'" + string(rune(mark)) + "'")
	}
	l.next()
}

func (l *lexer) isWord(word string) bool { return l.kind == tokWord && l.text == word }

func (l *lexer) acceptWord(word string) bool { return l.isWord(word) && l.accept(tokWord) }

func (l *lexer) expectWord(word string) {
	if !l.acceptWord(word) {
		l.expected("'" + word + "'")
	}
}

// take consumes a token of a kind and returns its text.
func (l *lexer) take(kind tokenKind, what string) string {
	text := l.text
	if !l.accept(kind) {
		l.expected(what)
	}
	return text
}

// more reports whether a list has another item, and consumes the comma before it or the closer.
func (l *lexer) more(first bool, closer tokenKind) bool {
	if l.accept(closer) {
		return false
	}
	if !first && !l.accept(',') {
		l.expected("',' or '" + string(rune(closer)) + "'")
	}
	return true
}

// decimal reads up to 19 digits, which cannot overflow.
func decimal(s string) (n uint64, ok bool) {
	for i := range len(s) {
		digit := s[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + uint64(digit)
	}
	return n, len(s) > 0 && len(s) <= 19
}

// number returns the value of a token such as %7 or !7.
func (l *lexer) number() (uint64, bool) {
	if l.quoted {
		return 0, false
	}
	return decimal(l.text)
}

// unsigned consumes a number of at most limit.
func (l *lexer) unsigned(what string, limit uint64) uint64 {
	n, err := strconv.ParseUint(l.text, 10, 64)
	if l.kind != tokWord || err != nil && n == 0 {
		l.expected(what)
	}
	if err != nil || n > limit {
		l.fail("%s is too large for %s: the limit is %d", excerpt(l.text), what, limit)
	}
	l.next()
	return n
}
