package pipeline

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/suggest"
)

const (
	edits    = "insert-before insert-after at replace disable set"
	keywords = edits + " version default preset point module cgscc function loop loop-mssa machine-function"
	maxSteps = 10_000
)

// Defaults says what the word "default" stands for in a pipeline's text.
type Defaults struct {
	// Level is "O0" to "O3", "Os" or "Oz".
	Level string
	// Preset, if not empty, takes the level's place. In the preset's own text, default is the level.
	Preset string
	// Optimizer makes the levels mean opt's pipelines and not llc's.
	Optimizer bool
}

// entry is a step of a pipeline that is being built.
type entry struct {
	Step
	automatic bool // here because of the pass's At
}

type builder struct {
	*Catalogue
	Defaults
	including []string
	visited   int // elements; nested edits can ask for countless ones and keep none
}

// Build makes a pipeline from texts that are read one after the other, so that a later one can edit
// an earlier one. If they begin with an edit, it edits the default. See also [Pipeline.Check].
func (c *Catalogue) Build(defaults Defaults, sources ...Source) (Pipeline, error) {
	var elements []element
	for _, source := range sources {
		more, err := parse(source)
		if err != nil {
			return nil, err
		}
		elements = append(elements, more...)
	}
	entries, err := (&builder{Catalogue: c, Defaults: defaults}).whole(elements)
	if err != nil {
		return nil, err
	}
	placed := map[*Pass]bool{}
	for _, e := range entries {
		placed[e.Pass] = placed[e.Pass] || !e.automatic
	}
	var p Pipeline
	for _, e := range entries {
		if !e.automatic || !placed[e.Pass] {
			p = append(p, e.Step)
		}
	}
	return p, nil
}

// IsEdit reports whether a pipeline's text begins with an edit, such as disable<schedule>.
func IsEdit(text string) bool {
	elements, _ := parse(Source{Text: text})
	return len(elements) > 0 && elements[0].edits()
}

func (e element) edits() bool { return slices.Contains(strings.Fields(edits), e.name) }

func (b *builder) whole(elements []element) ([]entry, error) {
	if len(elements) > 0 && elements[0].edits() {
		elements = slices.Insert(elements, 0, element{name: "default", place: elements[0].place})
	}
	return b.list(elements)
}

func (b *builder) list(elements []element) (list []entry, err error) {
	for _, e := range elements {
		if e.edits() {
			list, err = b.edit(list, e)
		} else {
			var more []entry
			more, err = b.expand(e)
			list = append(list, more...)
		}
		if err != nil {
			return nil, err
		}
		if b.visited++; len(list) > maxSteps || b.visited > 5*maxSteps {
			return nil, tooLong(e)
		}
	}
	return list, nil
}

func tooLong(e element) error {
	return e.place.errorf("the pipeline is longer than the limit of %d passes", maxSteps)
}

func (b *builder) expand(e element) ([]entry, error) {
	switch e.name {
	case moduleKind, "cgscc", functionKind, "loop", "loop-mssa", machineKind:
		return b.group(e)
	}
	if e.nested {
		return nil, e.place.errorf("'%s' takes no passes in parentheses%s", e.name, suggest.Hint(e.name, strings.Fields(keywords)))
	}
	switch e.name {
	case "default", "preset", "lto", "lto-pre-link", "thinlto", "thinlto-pre-link": // the last four as LLVM's scripts have them
		return b.include(e)
	case "point":
		return b.point(e)
	}
	if e.name == "print" && len(e.args) == 1 && b.passes[e.name] == nil {
		e.name, e.args = "print<"+e.args[0]+">", nil
	}
	pass, err := b.lookup(e.place, e.name)
	if err != nil {
		return nil, err
	}
	step, err := NewStep(pass, e.args...)
	if err != nil {
		return nil, e.place.errorf("%v", err)
	}
	return []entry{{Step: step}}, nil
}

func (b *builder) lookup(at place, name string) (*Pass, error) {
	if pass := b.passes[name]; pass != nil {
		return b.runnable(pass), nil
	}
	hint := suggest.Hint(name, append(slices.Sorted(maps.Keys(b.passes)), strings.Fields(keywords)...))
	return nil, at.errorf("unknown pass '%s'%s", name, cmp.Or(hint, "; -print-passes lists them"))
}

// group checks nesting, which changes nothing else: a pass knows what it runs on.
func (b *builder) group(e element) ([]entry, error) {
	if !e.nested {
		return nil, e.place.errorf("'%s' is written %[1]s(PASSES)", e.name)
	}
	list, err := b.list(e.children)
	for _, inner := range list {
		if inner.IsPoint() {
			continue
		}
		kind := inner.Pass.Kind()
		if kind == moduleKind && inner.Pass.Origin != "" {
			kind = functionKind // a plugin's function pass is sent the whole module
		}
		if e.name == functionKind && kind == moduleKind || e.name == machineKind && (kind == moduleKind || kind == functionKind) {
			return nil, e.place.errorf("'%s' is a %s pass, and cannot be inside %s(...)", inner.Pass.Name, kind, e.name)
		}
	}
	return list, err
}

func (b *builder) include(e element) ([]entry, error) {
	name := cmp.Or(b.Level, "O2")
	switch {
	case len(e.args) == 1:
		name = e.args[0]
	case len(e.args) > 1 || e.name == "preset":
		return nil, e.place.errorf("'%s' is written %[1]s<NAME>", e.name)
	case len(b.including) == 0:
		name = cmp.Or(b.Preset, name)
	}
	if _, ok := b.presets["opt-"+name]; ok && b.Optimizer {
		name = "opt-" + name
	}
	if _, ok := b.presets[name]; !ok && (name == "Os" || name == "Oz") { // size is a matter for opt
		return b.include(element{name: "preset", args: []string{"O2"}, place: e.place})
	}
	text, ok := b.presets[name]
	if !ok {
		return nil, e.place.errorf("unknown preset '%s'; there are %s", name, strings.Join(slices.Sorted(maps.Keys(b.presets)), ", "))
	}
	if slices.Contains(b.including, name) {
		return nil, e.place.errorf("preset '%s' includes itself", name)
	}
	elements, err := parse(Source{name + ".pipeline", text})
	if err != nil {
		return nil, err
	}
	b.including = append(b.including, name)
	defer func() { b.including = b.including[:len(b.including)-1] }()
	return b.whole(elements)
}

func (b *builder) point(e element) ([]entry, error) {
	if len(e.args) != 1 {
		return nil, e.place.errorf("an extension point is written point<NAME>")
	}
	var list []entry
	point := Step{Pass: pointPass, point: e.args[0]}
	for _, pass := range b.Passes() {
		if pass.At == e.args[0] {
			pass = b.runnable(pass)
			step, _ := NewStep(pass) // only settings can be wrong
			list, point.joining = append(list, entry{Step: step, automatic: true}), append(point.joining, pass)
		}
	}
	return append(list, entry{Step: point}), nil
}

func (b *builder) edit(list []entry, e element) ([]entry, error) {
	switch {
	case e.name == "set":
		return list, b.setOptions(list, e)
	case e.name == "disable" && (e.nested || len(e.args) == 0 || len(e.args) > 2):
		return nil, e.place.errorf("'disable' is written disable<PASS> or disable<PASS;N>")
	case e.name != "disable" && (!e.nested || len(e.args) == 0 || len(e.args) > 2):
		return nil, e.place.errorf("'%s' is written %[1]s<NAME>(PASSES)", e.name)
	}
	places, err := b.find(list, e)
	if err != nil {
		return nil, err
	}
	if e.name != "replace" && e.name != "disable" {
		places = places[:1]
	}
	for _, i := range slices.Backward(places) {
		added, err := b.list(e.children)
		if err != nil {
			return nil, err
		}
		switch e.name {
		case "insert-before", "at":
			list = slices.Insert(list, i, added...)
		case "insert-after":
			list = slices.Insert(list, i+1, added...)
		default:
			list = slices.Replace(list, i, i+1, added...)
		}
		if len(list) > maxSteps {
			return nil, tooLong(e)
		}
	}
	return list, nil
}

// find returns where the pass or point that an edit names stands: everywhere, or the Nth time.
func (b *builder) find(list []entry, e element) (places []int, err error) {
	name := e.args[0]
	var points []string
	for i, entry := range list {
		if entry.IsPoint() {
			points = append(points, entry.point)
		}
		if e.name == "at" && entry.point == name || e.name != "at" && !entry.IsPoint() && entry.Pass.Name == name {
			places = append(places, i)
		}
	}
	if len(places) == 0 {
		if e.name == "at" {
			return nil, e.place.errorf("unknown extension point '%s'; the pipeline has: %s", name, strings.Join(points, ", "))
		}
		if _, err := b.lookup(e.place, name); err != nil {
			return nil, err
		}
		return nil, e.place.errorf("pass '%s' is not in the pipeline", name)
	}
	if len(e.args) == 1 {
		return places, nil
	}
	n, err := strconv.Atoi(e.args[1])
	if err != nil || n < 1 || n > len(places) {
		return nil, e.place.errorf("the number after '%s' must be from 1 to %d, not %q", name, len(places), e.args[1])
	}
	return places[n-1 : n], nil
}

func (b *builder) setOptions(list []entry, e element) error {
	if !e.nested || len(e.args) > 0 {
		return e.place.errorf("'set' is written set(PASS<OPTIONS>)")
	}
	for _, child := range e.children {
		places, err := b.find(list, element{args: []string{child.name}, place: child.place})
		// A preset may set options of a pass that the level leaves out.
		if err != nil && (len(b.including) == 0 || b.passes[child.name] == nil) {
			return err
		}
		for _, i := range places {
			if err := list[i].set(child.args); err != nil {
				return child.place.errorf("%v", err)
			}
		}
	}
	return nil
}
