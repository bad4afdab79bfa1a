package asmsource

import (
	"fmt"
	"strconv"
	"strings"
)

// Value is Plus - Minus + Number, where either name may be absent. A name keeps its suffix, such as @rel32@lo.
type Value struct {
	Plus, Minus string
	Number      int64
}

// IsNumber reports whether the value depends on no address.
func (v Value) IsNumber() bool { return v.Plus == "" && v.Minus == "" }

// Evaluate reads an expression. Names that the scope has not set stand for addresses.
func (s *Scope) Evaluate(text string) (Value, error) {
	e := evaluator{scope: s, rest: text}
	if v, ok := e.binary(0); ok && strings.TrimSpace(e.rest) == "" {
		return v, nil
	}
	return Value{}, fmt.Errorf("cannot work out %q", strings.TrimSpace(text))
}

// Number reads an expression that must be known now.
func (s *Scope) Number(text string) (int64, error) {
	v, err := s.Evaluate(text)
	if err == nil && !v.IsNumber() {
		err = fmt.Errorf("%s has no value", v.Plus+v.Minus)
	}
	return v.Number, err
}

type evaluator struct {
	scope *Scope
	rest  string
	depth int
	// numbersOnly makes an address a failure, so that registers are not taken for names.
	numbersOnly bool
}

const maxNesting = 200

// operators has the longer spellings first. The ranks are the GNU assembler's, not C's.
var operators = [...]struct {
	text string
	rank int
}{
	{"||", 1}, {"&&", 2}, {"==", 3}, {"!=", 3}, {"<>", 3}, {"<=", 3}, {">=", 3}, {"<<", 6}, {">>", 6},
	{"<", 3}, {">", 3}, {"+", 4}, {"-", 4}, {"|", 5}, {"^", 5}, {"&", 5}, {"!", 5}, {"*", 6}, {"/", 6}, {"%", 6},
}

// binary reads as much as makes an expression, and leaves an operator that has nothing to its right.
func (e *evaluator) binary(above int) (Value, bool) {
	left, ok := e.unary()
	for ok {
		before, text, rank := e.rest, "", 0
		for _, op := range operators {
			if rest, found := strings.CutPrefix(strings.TrimLeft(before, blanks), op.text); found {
				e.rest, text, rank = rest, op.text, op.rank
				break
			}
		}
		var right Value
		if ok = rank > above; ok {
			right, ok = e.binary(rank)
		}
		if !ok {
			e.rest = before
			return left, true
		}
		left, ok = apply(text, left, right)
	}
	return left, false
}

func (e *evaluator) unary() (v Value, ok bool) {
	text := strings.TrimLeft(e.rest, blanks)
	if e.depth++; text == "" || e.depth > maxNesting {
		return v, false
	}
	defer func() { e.depth-- }()
	e.rest = text[1:]
	switch text[0] {
	case '(':
		v, ok = e.binary(0)
		rest, closed := strings.CutPrefix(strings.TrimLeft(e.rest, blanks), ")")
		e.rest = rest
		return v, ok && closed
	case '+':
		return e.unary()
	case '-':
		v, ok = e.unary()
		return Value{v.Minus, v.Plus, -v.Number}, ok
	case '~':
		v, ok = e.unary()
		return Value{Number: ^v.Number}, ok && v.IsNumber()
	case '!':
		v, ok = e.unary()
		return Value{Number: truth(v.Number == 0)}, ok && v.IsNumber()
	}
	word := leadingWord(text)
	e.rest = text[len(word):]
	if n, err := strconv.ParseUint(word, 0, 64); err == nil {
		return Value{Number: int64(n)}, true
	} else if n, known := e.scope.numbers[word]; known {
		return Value{Number: n}, true
	}
	return Value{Plus: word}, word != "" && !isDigit(word[0]) && !e.numbersOnly
}

func truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func apply(op string, a, b Value) (Value, bool) {
	if op == "-" {
		op, b = "+", Value{b.Minus, b.Plus, -b.Number}
	}
	x, y := a.Number, b.Number
	if op == "+" {
		return Value{a.Plus + b.Plus, a.Minus + b.Minus, x + y}, (a.Plus == "" || b.Plus == "") && (a.Minus == "" || b.Minus == "")
	}
	if !a.IsNumber() || !b.IsNumber() || y == 0 && (op == "/" || op == "%") {
		return a, false
	}
	return Value{Number: compute(op, x, y)}, true
}

// compute gives a true comparison all ones.
func compute(op string, x, y int64) int64 {
	switch op {
	case "||":
		return truth(x != 0 || y != 0)
	case "&&":
		return truth(x != 0 && y != 0)
	case "<<":
		return x << uint64(y)
	case ">>":
		return int64(uint64(x) >> uint64(y))
	case "|":
		return x | y
	case "^":
		return x ^ y
	case "&":
		return x & y
	case "!":
		return x | ^y
	case "*":
		return x * y
	case "/":
		return x / y
	case "%":
		return x % y
	case "!=":
		op = "<>"
	}
	return -truth(x < y && op[0] == '<' || x > y && strings.Contains(op, ">") || x == y && strings.Contains(op, "="))
}

// fold replaces each expression among an instruction's operands with its value. A number alone keeps its spelling.
func (s *Scope) fold(operands string) string {
	var out []byte
	for rest, mayStart := operands, true; rest != ""; {
		if mayStart && rest[0] != ' ' {
			e := evaluator{scope: s, rest: rest, numbersOnly: true}
			if v, ok := e.binary(0); ok {
				text := strings.TrimSpace(rest[:len(rest)-len(e.rest)])
				if _, err := strconv.ParseUint(text, 0, 64); err != nil {
					text = strconv.FormatInt(v.Number, 10)
				}
				out, rest, mayStart = append(out, text...), e.rest, false
				continue
			}
		}
		word := rest[:max(len(leadingWord(rest)), 1)]
		out, rest, mayStart = append(out, word...), rest[len(word):], strings.Contains(",:[(", word) || word == " " && mayStart
	}
	return string(out)
}

const blanks = " \t\r"

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func leadingWord(text string) string {
	end := strings.IndexFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_.$@", r)
	})
	if end < 0 {
		return text
	}
	return text[:end]
}
