package instrument

import (
	"bytes"
	"fmt"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/wavepipe/wavepipe/internal/driver/report"
	"github.com/wavepipe/wavepipe/ir"
	irtext "github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/pipeline"
)

// comparable returns the code that -print-changed compares.
func (o *Observer) comparable(c *pipeline.Context) (text []byte) {
	switch {
	case !o.PrintDiff || c.Machine != nil:
		return o.code(c)
	case c.Func != nil:
		return o.steady(c.Func)
	}
	for line := range bytes.Lines(o.code(c)) {
		if line[0] == '@' {
			text = append(text, line...)
		}
	}
	for _, f := range c.Module.Funcs {
		if o.shows(f) && f.Materialize() == nil {
			text = append(text, o.steady(f)...)
		}
	}
	return text
}

func (o *Observer) steady(f *ir.Func) []byte {
	if o.numberings[f.Name] == nil {
		o.numberings[f.Name] = new(report.Numbering)
	}
	return append(o.numberings[f.Name].Steady(irtext.PrintFunc(f)), '\n')
}

func (o *Observer) printChange(c *pipeline.Context, s pipeline.Step) {
	code := o.comparable(c)
	switch before, after := withoutProperties(o.before[c.Func]), withoutProperties(code); {
	case bytes.Equal(before, after):
		if !o.PrintQuietly {
			fmt.Fprintf(o.log, "; *** IR Dump After %s on %s omitted because no change ***\n", s, subject(c))
		}
	case o.PrintDiff:
		const headings = 3
		o.dump("After", c, s, bytes.SplitN(diff.Diff("", before, "", after), []byte("\n"), headings+1)[headings])
	default:
		o.dump("After", c, s, code)
	}
}

// withoutProperties drops the line of a machine function that the manager writes, not the pass.
func withoutProperties(code []byte) []byte {
	if bytes.HasPrefix(code, []byte("func ")) {
		return bytes.SplitN(code, []byte("\n"), 3)[2]
	}
	return code
}
