package driver

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/suggest"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

// cut applies the -start and -stop flags. The passes that are skipped are taken to have run on an IR input.
func (c *compile) cut(p pipeline.Pipeline) (pipeline.Pipeline, error) {
	start, err := boundary(p, "start", c.StartBefore, c.StartAfter, 0)
	if err != nil {
		return nil, err
	}
	stop, err := boundary(p, "stop", c.StopBefore, c.StopAfter, len(p))
	if err != nil {
		return nil, err
	}
	if stop < start {
		return nil, errors.New("the pipeline would stop before it starts")
	}
	if c.saved == nil && c.job.Module != nil {
		if c.job.Props = p[:start].After(0); c.job.Props&mir.Selected != 0 {
			return nil, errors.New("starting after selection needs machine IR as the input; -stop-after writes it")
		}
	}
	if c.saved == nil && c.job.Props&mir.UniformityMarked != 0 { // the marks are not in the text
		marker := slices.IndexFunc(p, func(s pipeline.Step) bool { return s.Pass.Gives&mir.UniformityMarked != 0 })
		c.job.Props &^= mir.UniformityMarked
		return append(pipeline.Pipeline{p[marker]}, p[start:stop]...), nil
	}
	return p[start:stop], nil
}

// boundary finds the place before or after "name" or "name,N", where N counts from 1.
func boundary(p pipeline.Pipeline, verb, before, after string, otherwise int) (int, error) {
	if before != "" && after != "" {
		return 0, fmt.Errorf("-%s-before and -%[1]s-after cannot both be given", verb)
	}
	if before == "" && after == "" {
		return otherwise, nil
	}
	name, number, _ := strings.Cut(before+after, ",")
	n, err := strconv.Atoi(cmp.Or(number, "1"))
	if err != nil || n < 1 {
		return 0, fmt.Errorf("cannot %s at %q: write NAME, or NAME,N for the Nth use of a pass", verb, before+after)
	}
	var names []string
	seen := 0
	for i, s := range p {
		if names = append(names, s.Pass.Name); s.Pass.Name != name {
			continue
		}
		if seen++; seen == n && before != "" {
			return i, nil
		} else if seen == n {
			return i + 1, nil
		}
	}
	if seen > 0 {
		return 0, fmt.Errorf("cannot %s at use %d of '%s': the pipeline has %d", verb, n, name, seen)
	}
	return 0, fmt.Errorf("cannot %s at '%s', which is not in the pipeline%s", verb, name, suggest.Hint(name, names))
}
