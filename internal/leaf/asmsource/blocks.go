package asmsource

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// closerOf returns the directive that ends what a word begins, if it begins anything.
func closerOf(word string) string {
	switch {
	case word == ".rept" || word == ".rep" || word == ".irp" || word == ".irpc":
		return ".endr"
	case word == ".macro":
		return ".endm"
	case strings.HasPrefix(word, ".if"):
		return ".endif"
	}
	return ""
}

// enclosed returns the lines up to the matching end, and those after it.
func (s *Scope) enclosed(lines []string, opener, end string) (body, rest []string, err error) {
	open := 1
	for i, line := range lines {
		s.spend(0)
		if word, _ := split(line); closerOf(word) == end {
			open++
		} else if word == end || word == ".endmacro" && end == ".endm" {
			if open--; open == 0 {
				return lines[:i], lines[i+1:], nil
			}
		}
	}
	return nil, nil, fmt.Errorf("%s has no %s", opener, end)
}

func (s *Scope) block(word, operands string, body []string) error {
	switch word {
	case ".rept", ".rep":
		count, err := s.Number(operands)
		if count < 0 {
			return fmt.Errorf("%s has a count below zero", word)
		}
		for ; count > 0 && len(body) > 0 && err == nil; count-- {
			err = s.lines(body)
		}
		return err
	case ".irp", ".irpc":
		name, list, _ := strings.Cut(operands, ",")
		values := arguments(list)
		if word == ".irpc" {
			values = strings.Split(strings.TrimSpace(list), "")
		}
		for _, value := range values {
			if err := s.lines(s.substitute(body, map[string]string{strings.TrimSpace(name): value})); err != nil {
				return err
			}
		}
		return nil
	case ".macro":
		return s.define(operands, body)
	}
	return s.choose(word, operands, body)
}

// choose expands the first branch of a condition that holds.
func (s *Scope) choose(word, operands string, body []string) error {
	start, open := 0, 0
	for i, line := range append(slices.Clip(body), ".else") {
		next, rest := split(line)
		switch {
		case closerOf(next) == ".endif":
			open++
		case next == ".endif":
			open--
		case open == 0 && (next == ".else" || next == ".elseif"):
			if holds, err := s.holds(word, operands); err != nil {
				return err
			} else if holds {
				return s.lines(body[start:i])
			}
			word, operands, start = next, rest, i+1
		}
	}
	return nil
}

func (s *Scope) holds(word, operands string) (bool, error) {
	switch word {
	case ".else":
		return true, nil
	case ".ifdef", ".ifndef", ".ifnotdef":
		_, set := s.numbers[operands]
		return (set || s.labels[operands] > 0) == (word == ".ifdef"), nil
	case ".ifb", ".ifnb":
		return (operands == "") == (word == ".ifb"), nil
	case ".ifc", ".ifnc", ".ifeqs", ".ifnes":
		a, b, _ := strings.Cut(operands, ",")
		return (strings.TrimSpace(a) == strings.TrimSpace(b)) == (word[3] != 'n'), nil
	}
	relation, known := map[string]string{".if": "<>", ".elseif": "<>", ".ifne": "<>", ".ifeq": "==", ".ifgt": ">", ".ifge": ">=", ".iflt": "<", ".ifle": "<="}[word]
	if !known {
		return false, fmt.Errorf("there is no directive %s", word)
	}
	n, err := s.Number(operands)
	return compute(relation, n, 0) != 0, err
}

type macro struct {
	name             string
	params, defaults []string
	// takesRest says that the last parameter gets all the remaining arguments.
	takesRest bool
	body      []string
}

// arguments cuts at the commas outside brackets, and at the spaces there that are not beside an operator.
func arguments(list string) (words []string) {
	const joining = "+-*/%&|^<>=,"
	list = strings.Join(strings.Fields(list), " ")
	depth, start := 0, 0
	for i, c := range []byte(list) {
		switch {
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		case depth == 0 && (c == ',' || c == ' ' && !strings.ContainsAny(list[i-1:i+2], joining)):
			words, start = append(words, strings.TrimSpace(list[start:i])), i+1
		}
	}
	if list == "" {
		return nil
	}
	return append(words, strings.TrimSpace(list[start:]))
}

func (s *Scope) define(header string, body []string) error {
	name, list := split(header)
	if name == "" {
		return errors.New(".macro has no name")
	}
	m := &macro{name: name, body: body}
	for _, param := range arguments(strings.TrimPrefix(list, ",")) {
		param, fallback, _ := strings.Cut(param, "=")
		param, kind, _ := strings.Cut(strings.TrimSpace(param), ":")
		m.params, m.defaults, m.takesRest = append(m.params, param), append(m.defaults, strings.TrimSpace(fallback)), kind == "vararg"
	}
	s.macros[name] = m
	return nil
}

func (s *Scope) call(m *macro, operands string) error {
	given, values := arguments(operands), map[string]string{}
	if last := len(m.params) - 1; m.takesRest && len(given) > last {
		given = append(given[:last], strings.Join(given[last:], ", "))
	}
	if len(given) > len(m.params) {
		return fmt.Errorf("the macro %s takes %d arguments", m.name, len(m.params))
	}
	for i, text := range given {
		if name, value, named := strings.Cut(text, "="); named && slices.Contains(m.params, strings.TrimSpace(name)) {
			values[strings.TrimSpace(name)] = value
		} else {
			values[m.params[i]] = text
		}
	}
	for i, name := range m.params {
		values[name] = cmp.Or(values[name], m.defaults[i])
	}
	body := s.substitute(m.body, values)
	s.calls++
	return s.lines(body)
}

// substitute replaces \name with its value, \@ with the number of the macro call, and \() with nothing.
func (s *Scope) substitute(body []string, values map[string]string) []string {
	lines := make([]string, len(body))
	for i, line := range body {
		parts := strings.Split(line, `\`)
		for n, part := range parts[1:] {
			name, _, _ := strings.Cut(leadingWord(part), "@")
			value, known := values[name]
			switch {
			case strings.HasPrefix(part, "()"):
				name, value = "()", ""
			case strings.HasPrefix(part, "@"):
				name, value = "@", strconv.Itoa(s.calls)
			case !known:
				value = `\` + name
			}
			s.spend(len(value))
			parts[n+1] = value + part[len(name):]
		}
		lines[i] = strings.Join(parts, "")
	}
	return lines
}
