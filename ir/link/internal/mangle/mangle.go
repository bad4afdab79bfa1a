// Package mangle reads the Itanium names that OpenCL gives its overloaded functions.
package mangle

import (
	"strconv"
	"strings"
)

// Param is a parameter's type, or what it points to. Qualifiers other than the address space are left out.
type Param struct {
	// Base is a builtin type's code, such as "i" or "Dh", or the name of another type.
	Base    string
	Lanes   int // 0 for a scalar
	Pointer bool
	Space   int
}

// IsSigned reports whether Base is a signed integer.
func (p Param) IsSigned() bool { return len(p.Base) == 1 && strings.Contains("acsilx", p.Base) }

// Stem returns how a mangled name begins, up to its parameters, or "".
func Stem(symbol string) string {
	rest, ok := strings.CutPrefix(symbol, "_Z")
	p := parser{rest: rest}
	if p.name(); !ok || p.failed {
		return ""
	}
	return symbol[:len(symbol)-len(p.rest)]
}

// Parse takes a function's symbol apart.
func Parse(symbol string) (name string, params []Param, ok bool) {
	rest, ok := strings.CutPrefix(symbol, "_Z")
	p := parser{rest: rest, failed: !ok || len(symbol) > 1024}
	if name = p.name(); p.rest == "v" {
		p.rest = ""
	}
	for p.rest != "" && !p.failed {
		params = append(params, p.param())
	}
	return name, params, !p.failed
}

type parser struct {
	rest   string
	seen   []Param // what a substitution can name
	failed bool
}

func (p *parser) accept(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) number() int {
	after := strings.TrimLeft(p.rest, "0123456789")
	n, err := strconv.Atoi(p.rest[:len(p.rest)-len(after)])
	p.rest, p.failed = after, p.failed || err != nil
	return n
}

func (p *parser) take(n int) (text string) {
	if p.failed = p.failed || n > len(p.rest); !p.failed {
		text, p.rest = p.rest[:n], p.rest[n:]
	}
	return text
}

func (p *parser) name() string { return p.take(p.number()) }

func (p *parser) param() (t Param) {
	switch {
	case p.failed || p.rest == "":
		p.failed = true
	case p.accept("P"):
		t = p.param()
		p.failed, t.Pointer = p.failed || t.Pointer, true
	case p.accept("U7_Atomic"):
		t = p.param()
	case strings.ContainsAny(p.rest[:1], "UVK"):
		space := 0
		if p.accept("U3AS") {
			space, _ = strconv.Atoi(p.take(1))
		}
		p.rest = strings.TrimLeft(p.rest, "VK")
		p.failed = p.failed || strings.HasPrefix(p.rest, "U") && !strings.HasPrefix(p.rest, "U7_Atomic")
		t = p.param()
		t.Space = space
	case p.accept("Dv"):
		lanes := p.number()
		p.accept("_")
		t = p.param()
		t.Lanes = lanes
	case p.accept("S"):
		digits, rest, _ := strings.Cut(p.rest, "_")
		i, err := strconv.ParseUint(digits, 36, 16)
		if p.rest = rest; digits != "" {
			i++
		}
		if p.failed = digits != "" && err != nil || i >= uint64(len(p.seen)); p.failed {
			return t
		}
		return p.seen[i]
	case p.accept("Dh") || p.accept("DF16_"):
		return Param{Base: "Dh"}
	case p.rest[0] >= 'a' && p.rest[0] <= 'z':
		return Param{Base: p.take(1)}
	default:
		t.Base = p.name()
	}
	p.seen = append(p.seen, t)
	return t
}
