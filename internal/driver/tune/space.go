package tune

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
	"github.com/wavepipe/wavepipe/pipeline"
)

const maxAlternatives = 1000

// space is a list of axes. A candidate takes one alternative from each; the first of each is "", for no change.
type space [][]string

// parseSpace reads an axis from each line, with alternatives between bars, and {a,b} for each of a and b.
func parseSpace(name string, data []byte) (s space, err error) {
	braces := regexp.MustCompile(`\{([^{}]*)\}`)
	for number, line := range strings.Split(string(textfile.Normalize(data)), "\n") {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		if words[0] == "version" {
			if len(words) != 2 || words[1] != "1" {
				return nil, fmt.Errorf("%s:%d:1: error: only version 1 of search spaces is known", name, number+1)
			}
			continue
		}
		axis := []string{""}
		for pending := strings.Split(line, "|"); len(pending) > 0; {
			text := strings.TrimSpace(pending[0])
			pending = pending[1:]
			if at := braces.FindStringSubmatchIndex(text); at != nil {
				for item := range strings.SplitSeq(text[at[2]:at[3]], ",") {
					pending = append(pending, text[:at[0]]+strings.TrimSpace(item)+text[at[1]:])
				}
			} else if !slices.Contains(axis, text) {
				axis = append(axis, text)
			}
			if len(axis)+len(pending) > maxAlternatives {
				return nil, fmt.Errorf("%s:%d:1: error: the line has more than the limit of %d alternatives",
					name, number+1, maxAlternatives)
			}
		}
		s = append(s, axis)
	}
	if len(s) == 0 {
		return nil, fmt.Errorf("%s lists no alternatives", name)
	}
	return s, nil
}

// spaceOf varies what a pipeline's passes declare: choices, switches, register budgets, and being optional.
func spaceOf(p pipeline.Pipeline, level string) space {
	var s space
	if level != "O3" {
		s = append(s, []string{"", "default<O3>"})
	}
	seen := map[*pipeline.Pass]bool{}
	for _, step := range p {
		pass := step.Pass
		if seen[pass] {
			continue
		}
		seen[pass] = true
		for _, o := range pass.Options {
			settings := o.Choices
			switch {
			case o.Kind == pipeline.BoolOption:
				settings = []string{"true", "false"}
			case o.Name == "vgprs":
				settings = []string{"24", "32", "48", "64", "96", "128"}
			}
			axis := []string{""}
			for _, value := range settings {
				if value != step.Option(o.Name) {
					axis = append(axis, fmt.Sprintf("set(%s<%s=%s>)", pass.Name, o.Name, value))
				}
			}
			if len(axis) > 1 {
				s = append(s, axis)
			}
		}
		if pass.Optional {
			s = append(s, []string{"", "disable<" + pass.Name + ">"})
		}
	}
	return s
}

// choice has the index of an alternative for each axis.
type choice []int

// changes returns the alternatives that a choice takes.
func (s space) changes(c choice) (texts []string) {
	for axis, i := range c {
		if i > 0 {
			texts = append(texts, s[axis][i])
		}
	}
	return texts
}

// size counts the choices, but not beyond limit+1.
func (s space) size(limit int) int {
	size := 1
	for _, axis := range s {
		size = min(size*len(axis), limit+1)
	}
	return size
}

// all returns every choice, the one that changes nothing first.
func (s space) all() []choice {
	choices := []choice{nil}
	for _, axis := range s {
		var longer []choice
		for _, c := range choices {
			for i := range axis {
				longer = append(longer, append(slices.Clone(c), i))
			}
		}
		choices = longer
	}
	return choices
}

// neighbours returns the choices that differ from c on one axis.
func (s space) neighbours(c choice) (choices []choice) {
	for axis := range s {
		for i := range s[axis] {
			if i != c[axis] {
				near := slices.Clone(c)
				near[axis] = i
				choices = append(choices, near)
			}
		}
	}
	return choices
}
