package codeobject

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/wavepipe/wavepipe/internal/leaf/packed"
)

// yamlWriter turns msgpack into YAML, so that the note and the directives cannot disagree.
// It reads only what pack has just written, so decoding cannot fail.
type yamlWriter struct {
	in  *msgpack.Decoder
	out []byte
}

func appendYAML(b, document []byte) []byte {
	w := yamlWriter{msgpack.NewDecoder(bytes.NewReader(document)), append(b, "---"...)}
	w.value(0, false)
	return append(w.out, "\n...\n"...)
}

func (w *yamlWriter) newline(indent int) {
	w.out = append(w.out, '\n')
	for range indent {
		w.out = append(w.out, ' ')
	}
}

// value writes one value, after a key's colon or, if item is set, after a list's dash.
func (w *yamlWriter) value(indent int, item bool) {
	switch code, _ := w.in.PeekCode(); {
	case packed.IsMap(code):
		n, _ := w.in.DecodeMapLen()
		if n == 0 {
			w.out = append(w.out, " {}"...)
		}
		for i := range n {
			if i == 0 && item {
				w.out = append(w.out, ' ')
			} else {
				w.newline(indent)
			}
			start := len(w.out)
			w.scalar()
			w.out = append(w.out, ':')
			if next, _ := w.in.PeekCode(); !packed.IsMap(next) && !packed.IsArray(next) {
				const column = "                "
				w.out = append(w.out, column[min(len(w.out)-start, len(column)):]...)
			}
			w.value(indent+2, false)
		}
	case packed.IsArray(code):
		n, _ := w.in.DecodeArrayLen()
		if n == 0 {
			w.out = append(w.out, " []"...)
		}
		for range n {
			w.newline(indent)
			w.out = append(w.out, '-')
			w.value(indent+2, true)
		}
	default:
		w.out = append(w.out, ' ')
		w.scalar()
	}
}

func (w *yamlWriter) scalar() {
	switch code, _ := w.in.PeekCode(); {
	case msgpcode.IsString(code):
		s, _ := w.in.DecodeString()
		w.out = appendYAMLString(w.out, s)
	case code == msgpcode.True, code == msgpcode.False:
		v, _ := w.in.DecodeBool()
		w.out = strconv.AppendBool(w.out, v)
	default:
		v, _ := w.in.DecodeUint64()
		w.out = strconv.AppendUint(w.out, v, 10)
	}
}

// appendYAMLString writes s so that neither YAML nor the assembler around it takes it for anything else.
// Quotes alone do not do: the assembler guesses the type of every scalar that has no tag.
func appendYAMLString(b []byte, s string) []byte {
	if plainYAML(s) {
		return append(b, s...)
	}
	b = append(b, `!str "`...)
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case size > 1:
			b = fmt.Appendf(b, `\U%08x`, r)
		case r < ' ' || r == 0x7f || r == '"' || r == '\\':
			b = fmt.Appendf(b, `\x%02x`, r)
		default:
			b = append(b, s[i])
		}
		i += size
	}
	return append(b, '"')
}

func plainYAML(s string) bool {
	word := strings.TrimPrefix(s, ".")
	if word == "" || !isLetter(word[0]) {
		return false
	}
	for i := range len(word) {
		c := word[i]
		joins := (c == ' ' || c == ':') && i+1 < len(word) && isLetter(word[i+1])
		if !isLetter(c) && !isDigit(c) && !joins && c != '.' && c != '-' && c != '+' && c != '*' {
			return false
		}
	}
	for _, special := range [...]string{"y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf", "infinity"} {
		if len(word) == len(special) && strings.EqualFold(word, special) {
			return false
		}
	}
	return true
}
