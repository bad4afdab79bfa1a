package driver

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/pipeline"
)

// describePasses answers -print-passes.
func describePasses(catalogue *pipeline.Catalogue, presets pipeline.Presets) (out []byte) {
	for _, section := range [...]struct{ kind, title string }{
		{"module", "Module passes"}, {"function", "Function passes"}, {"select", "Selection passes"},
		{"machine-function", "Machine function passes"}, {"emit", "Emission passes"},
	} {
		out = fmt.Appendf(out, "%s:\n", section.title)
		for _, p := range catalogue.Passes() {
			if p.Kind() == section.kind {
				out = describePass(out, p)
			}
		}
	}
	var points []string
	for _, name := range slices.Sorted(maps.Keys(presets)) {
		for _, after := range strings.Split(presets[name], "point<")[1:] {
			if point, _, _ := strings.Cut(after, ">"); !slices.Contains(points, point) {
				points = append(points, point)
			}
		}
	}
	out = fmt.Appendf(out, "Extension points:\n  %s\n", strings.Join(points, "\n  "))
	return fmt.Appendf(out, "Presets:\n  %s\n", strings.Join(slices.Sorted(maps.Keys(presets)), "\n  "))
}

func describePass(out []byte, p *pipeline.Pass) []byte {
	out = fmt.Appendf(out, "  %-22s %s\n", p.Name, p.Doc)
	for _, o := range p.Options {
		form, initial := "[no-]"+o.Name, cmp.Or(o.Default, "false")
		switch o.Kind {
		case pipeline.IntOption:
			form, initial = o.Name+"=N", cmp.Or(o.Default, "0")
		case pipeline.ChoiceOption:
			form, initial = o.Name+"="+strings.Join(o.Choices, "|"), cmp.Or(o.Default, o.Choices[0])
		case pipeline.StringOption:
			form, initial = o.Name+"=TEXT", fmt.Sprintf("%q", o.Default)
		}
		out = fmt.Appendf(out, "      <%s> %s (default %s)\n", form, o.Doc, initial)
	}
	var facts []string
	for _, fact := range [...][2]string{
		{"needs ", p.Needs.String()}, {"gives ", p.Gives.String()}, {"breaks ", p.Breaks.String()},
		{"precedes ", p.Precedes.String()}, {"joins at ", p.At}, {"from ", p.Origin},
	} {
		if fact[1] != "" {
			facts = append(facts, fact[0]+fact[1])
		}
	}
	if p.Optional {
		facts = append(facts, "optional")
	}
	if len(facts) == 0 {
		return out
	}
	return fmt.Appendf(out, "      (%s)\n", strings.Join(facts, "; "))
}
