// Package asmsource is the part of an assembler that knows no instruction: comments, labels,
// expressions, repeats, conditions and macros. It turns text into a flat list of statements.
package asmsource

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Statement is a label, an instruction or a directive that [Scope.Expand] leaves to its caller.
type Statement struct {
	// Name is the label, the mnemonic or the directive with its dot.
	Name string
	// Operands have numbers in place of expressions, as far as those are known.
	Operands string
	IsLabel  bool
}

func (s Statement) String() string { return strings.TrimSpace(s.Name + " " + s.Operands) }

// IsDirective reports whether the statement is neither a label nor an instruction.
func (s Statement) IsDirective() bool { return !s.IsLabel && s.Name[0] == '.' }

// Scope holds what one text leaves for the next.
type Scope struct {
	numbers map[string]int64
	macros  map[string]*macro
	// labels counts the definitions of each; a label that is a number may have many.
	labels map[string]int
	calls  int
	// spend is told the length of each line as it is expanded, and may panic to stop a text that grows without end.
	spend func(bytes int)
	out   []Statement
	depth int
}

// NewScope returns an empty scope.
func NewScope(spend func(bytes int)) *Scope {
	return &Scope{numbers: map[string]int64{}, macros: map[string]*macro{}, labels: map[string]int{}, spend: spend}
}

// Clone returns a scope that starts with the same definitions.
func (s *Scope) Clone() *Scope {
	return &Scope{numbers: maps.Clone(s.numbers), macros: maps.Clone(s.macros), labels: maps.Clone(s.labels), calls: s.calls, spend: s.spend}
}

var (
	commentOrString = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?ms)"(?:[^"\\\n]|\\.)*"|/\*.*?\*/|(?:;|//|^[ \t]*#)[^\n]*`)
	})
	nearLabel = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d+[bf]$`) })
)

// Expand returns the statements of a text.
func (s *Scope) Expand(text string) ([]Statement, error) {
	text = commentOrString().ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '"' {
			return match
		}
		return " "
	})
	s.out = nil
	err := s.lines(strings.Split(text, "\n"))
	return s.out, err
}

// split returns a line's first word and what follows it.
func split(line string) (word, rest string) {
	line = strings.Trim(line, blanks)
	word = leadingWord(line)
	return word, strings.TrimLeft(line[len(word):], blanks)
}

func (s *Scope) lines(lines []string) (err error) {
	if s.depth++; s.depth > maxNesting {
		return errors.New("macros, repeats and conditions nest too deeply")
	}
	defer func() { s.depth-- }()
	for len(lines) > 0 && err == nil {
		s.spend(len(lines[0]))
		word, rest := split(lines[0])
		for lines = lines[1:]; word != "" && strings.HasPrefix(rest, ":"); word, rest = split(rest[1:]) {
			s.labels[word]++
			s.out = append(s.out, Statement{Name: labelName(word, s.labels[word]), IsLabel: true})
		}
		if end := closerOf(word); end != "" {
			var body []string
			if body, lines, err = s.enclosed(lines, word, end); err == nil {
				err = s.block(word, rest, body)
			}
		} else {
			err = s.statement(word, rest)
		}
	}
	return err
}

// labelName tells apart the definitions of a label that is a number.
func labelName(word string, definition int) string {
	if isDigit(word[0]) {
		return ".L" + word + "$" + strconv.Itoa(definition)
	}
	return word
}

func (s *Scope) statement(word, rest string) error {
	if value, assigns := strings.CutPrefix(rest, "="); assigns {
		word, rest = ".set", word+","+value
	}
	if m := s.macros[word]; m != nil {
		return s.call(m, rest)
	}
	switch word {
	case "":
		if rest != "" {
			return fmt.Errorf("cannot read %q", rest)
		}
		return nil
	case ".set", ".equ", ".equiv":
		name, value, _ := strings.Cut(rest, ",")
		if n, err := s.Number(value); err == nil {
			s.numbers[strings.TrimSpace(name)] = n
			return nil
		}
		word = ".set"
	case ".purgem":
		delete(s.macros, rest)
		return nil
	case ".error", ".err":
		return fmt.Errorf("the text stops with %s %s", word, rest)
	case ".else", ".elseif", ".endif", ".endr", ".endm", ".endmacro":
		return fmt.Errorf("%s closes nothing", word)
	}
	if nearLabel().MatchString(rest) {
		number := rest[:len(rest)-1]
		rest = labelName(number, s.labels[number]+int(truth(rest[len(number)] == 'f')))
	}
	if !strings.Contains(rest, `"`) {
		rest = s.fold(rest)
	}
	s.out = append(s.out, Statement{Name: strings.ToLower(word), Operands: rest})
	return nil
}
