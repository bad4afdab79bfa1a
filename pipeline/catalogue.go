package pipeline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/suggest"
)

// Catalogue is the passes and presets from which pipelines are built.
type Catalogue struct {
	passes     map[string]*Pass
	presets    Presets
	supervised map[*Pass]*Pass
}

// NewCatalogue checks the passes' declarations. Their order does not matter.
func NewCatalogue(passes []*Pass, presets Presets) (*Catalogue, error) {
	c := &Catalogue{passes: make(map[string]*Pass, len(passes)), presets: presets}
	for _, p := range passes {
		if err := p.validate(); err != nil {
			return nil, err
		}
		if c.passes[p.Name] != nil {
			return nil, fmt.Errorf("two passes are named '%s'; give yours another name, and use replace<%[1]s>(NAME)", p.Name)
		}
		c.passes[p.Name] = p
	}
	c.superviseAllocators(passes)
	return c, nil
}

// Passes returns the passes in the order of their names.
func (c *Catalogue) Passes() []*Pass {
	return slices.SortedFunc(maps.Values(c.passes), func(a, b *Pass) int { return cmp.Compare(a.Name, b.Name) })
}

// Kind returns "module", "function", "select", "machine-function" or "emit".
func (p *Pass) Kind() string {
	switch {
	case p.Module != nil:
		return moduleKind
	case p.Func != nil:
		return functionKind
	case p.Select != nil:
		return selectKind
	case p.Emit != nil:
		return emitKind
	}
	return machineKind
}

const (
	moduleKind   = "module"
	functionKind = "function"
	selectKind   = "select"
	machineKind  = "machine-function"
	emitKind     = "emit"
)

func (p *Pass) validate() error {
	if p == nil {
		return fmt.Errorf("a nil pass was offered")
	}
	if !isName(p.Name) && !isPrinter(p.Name) || slices.Contains(strings.Fields(keywords), p.Name) {
		return fmt.Errorf("%q cannot be the name of a pass", p.Name)
	}
	set := 0
	for _, isSet := range [...]bool{p.Module != nil, p.Func != nil, p.Select != nil, p.Machine != nil, p.Batch != nil, p.Emit != nil} {
		if isSet {
			set++
		}
	}
	if set != 1 {
		return fmt.Errorf("pass '%s' must set exactly one of Module, Func, Select, Machine, Batch and Emit", p.Name)
	}
	for _, o := range p.Options {
		if !isName(o.Name) {
			return fmt.Errorf("%q cannot be the name of an option of pass '%s'", o.Name, p.Name)
		}
		if _, err := o.canonical(o.initial()); err != nil {
			return fmt.Errorf("the default of pass '%s' is wrong: %w", p.Name, err)
		}
	}
	return nil
}

// isPrinter reports whether a name is print<ANALYSIS>.
func isPrinter(name string) bool {
	inner, ok := strings.CutPrefix(name, "print<")
	return ok && strings.HasSuffix(inner, ">") && isName(inner[:len(inner)-1])
}

// initial returns the option's value where a pipeline gives none.
func (o Option) initial() string {
	switch {
	case o.Default != "":
		return o.Default
	case o.Kind == BoolOption:
		return "false"
	case o.Kind == IntOption:
		return "0"
	case o.Kind == ChoiceOption && len(o.Choices) > 0:
		return o.Choices[0]
	}
	return ""
}

func (o Option) canonical(value string) (string, error) {
	switch o.Kind {
	case BoolOption:
		b, err := strconv.ParseBool(value)
		if err != nil {
			return "", fmt.Errorf("option '%s' is true or false, not %q", o.Name, value)
		}
		return strconv.FormatBool(b), nil
	case IntOption:
		n, err := strconv.ParseInt(value, 10, 32)
		if err != nil {
			return "", fmt.Errorf("option '%s' takes a whole number, not %q", o.Name, value)
		}
		return strconv.FormatInt(n, 10), nil
	case ChoiceOption:
		if !slices.Contains(o.Choices, value) {
			return "", fmt.Errorf("option '%s' is one of %s, not %q", o.Name, strings.Join(o.Choices, ", "), value)
		}
	}
	return value, nil
}

// Step is one use of a pass in a pipeline.
type Step struct {
	Pass    *Pass
	options map[string]string
	// An extension point is a step that does nothing. It has a name, and the passes that join there.
	point   string
	joining []*Pass
}

// pointPass is the pass of every extension point.
var pointPass = &Pass{Name: "point"}

// IsPoint reports whether the step is an extension point.
func (s Step) IsPoint() bool { return s.Pass == pointPass }

// NewStep returns a use of a pass with settings such as "strategy=latency" or "no-kernels".
func NewStep(p *Pass, settings ...string) (Step, error) {
	s := Step{Pass: p, options: make(map[string]string, len(p.Options))}
	for _, o := range p.Options {
		s.options[o.Name] = o.initial()
	}
	return s, s.set(settings)
}

func (s Step) set(settings []string) error {
	names := make([]string, len(s.Pass.Options))
	for i, o := range s.Pass.Options {
		names[i] = o.Name
	}
	for _, setting := range settings {
		name, value, valued := strings.Cut(setting, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !valued {
			value = "true"
			if rest, negated := strings.CutPrefix(name, "no-"); negated && !slices.Contains(names, name) {
				name, value = rest, "false"
			}
		}
		i := slices.Index(names, name)
		if i < 0 {
			return fmt.Errorf("pass '%s' has no option '%s'%s", s.Pass.Name, name, suggest.Hint(name, names))
		}
		o := s.Pass.Options[i]
		if !valued && o.Kind != BoolOption {
			return fmt.Errorf("option '%s' of pass '%s' is written %[1]s=VALUE", name, s.Pass.Name)
		}
		var err error
		if s.options[name], err = o.canonical(value); err != nil {
			return fmt.Errorf("in pass '%s', %w", s.Pass.Name, err)
		}
	}
	return nil
}

// Option returns the value that the step gives an option.
func (s Step) Option(name string) string { return s.options[name] }

// String returns the step as a pipeline writes it, with the options that are not at their defaults.
func (s Step) String() string {
	if s.IsPoint() {
		return "point<" + s.point + ">"
	}
	var settings []string
	for _, o := range s.Pass.Options {
		switch value := s.options[o.Name]; {
		case value == o.initial():
		case o.Kind != BoolOption:
			settings = append(settings, o.Name+"="+value)
		case value == "true":
			settings = append(settings, o.Name)
		default:
			settings = append(settings, "no-"+o.Name)
		}
	}
	if len(settings) == 0 {
		return s.Pass.Name
	}
	return s.Pass.Name + "<" + strings.Join(settings, ";") + ">"
}
