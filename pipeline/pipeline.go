package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/mir"
)

// Pipeline is the steps to run, in order.
type Pipeline []Step

// String returns text from which Build makes the same pipeline.
func (p Pipeline) String() string {
	var parts []string
	for texts := p.Texts(); len(p) > 0; {
		kind, n := p[0].kind(), 1
		for n < len(p) && p[n].kind() == kind {
			n++
		}
		text := strings.Join(texts[:n], ",")
		if kind == functionKind || kind == machineKind {
			text = kind + "(" + text + ")"
		}
		parts, p, texts = append(parts, text), p[n:], texts[n:]
	}
	return strings.Join(parts, ",")
}

// Texts returns the text of each step. That of a point keeps out the passes that would join there and are not in p.
func (p Pipeline) Texts() []string {
	texts := make([]string, len(p))
	for i, s := range p {
		texts[i] = s.String()
		for _, pass := range s.joining {
			if !slices.ContainsFunc(p, func(s Step) bool { return s.Pass == pass }) {
				texts[i] += ",disable<" + pass.Name + ">"
			}
		}
	}
	return texts
}

// kind is that of the step's pass; a point has none.
func (s Step) kind() string {
	if s.IsPoint() {
		return ""
	}
	return s.Pass.Kind()
}

// After returns the properties that hold after the pipeline, if start held before it.
func (p Pipeline) After(start mir.Properties) mir.Properties {
	for _, s := range p {
		start = s.Pass.after(start)
	}
	return start
}

func (p *Pass) gives() mir.Properties {
	switch {
	case p.Select != nil:
		return p.Gives | mir.Selected
	case p.Emit != nil:
		return p.Gives | mir.Encoded
	}
	return p.Gives
}

func (p *Pass) after(before mir.Properties) mir.Properties { return before&^p.Breaks | p.gives() }

// Check reports the first pass that cannot run where it stands, given the properties of the input.
// The catalogue is searched for the pass that is missing.
func (p Pipeline) Check(have mir.Properties, c *Catalogue) error {
	for i, s := range p {
		needs, precedes := s.Pass.Needs, s.Pass.Precedes|mir.Encoded
		switch s.kind() {
		case "":
			continue
		case machineKind:
			needs |= mir.Selected
		case moduleKind, functionKind, selectKind:
			precedes |= mir.Selected
		}
		if missing := lowest(needs &^ have); missing != 0 {
			return fmt.Errorf("pass '%s' needs the property %s: %s", s.Pass.Name, missing, p.remedy(i, missing, c))
		}
		if late := lowest(precedes & have); late != 0 {
			for _, earlier := range slices.Backward(p[:i]) {
				if earlier.Pass.gives()&late != 0 {
					return fmt.Errorf("pass '%s' cannot run after '%s', which gives the property %s", s.Pass.Name, earlier.Pass.Name, late)
				}
			}
			return fmt.Errorf("pass '%s' cannot run on input that has the property %s", s.Pass.Name, late)
		}
		have = s.Pass.after(have)
	}
	return nil
}

func lowest(p mir.Properties) mir.Properties { return p & -p }

func (p Pipeline) remedy(at int, missing mir.Properties, c *Catalogue) string {
	var givers []string
	for _, pass := range c.Passes() {
		if pass.gives()&missing != 0 {
			givers = append(givers, "'"+pass.Name+"'")
		}
	}
	advice := "no pass gives it"
	if len(givers) > 0 {
		advice = "run " + strings.Join(givers, " or ") + " before it"
	}
	for _, earlier := range slices.Backward(p[:at]) {
		if earlier.Pass.Breaks&missing != 0 {
			return fmt.Sprintf("'%s' has destroyed it; put '%s' earlier, or %s", earlier.Pass.Name, p[at].Pass.Name, advice)
		}
	}
	return advice
}
