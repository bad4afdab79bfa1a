// Package instrument watches passes run: it dumps, times, counts, bisects and reports.
package instrument

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/wavepipe/wavepipe/internal/driver/report"
	"github.com/wavepipe/wavepipe/internal/leaf/suggest"
	"github.com/wavepipe/wavepipe/ir"
	irtext "github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/machine"
	mirtext "github.com/wavepipe/wavepipe/mir/text"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/host"
)

const allPasses = "*"

// Observer is a pipeline.Observer.
type Observer struct {
	*host.Instruments
	// Timing gives a report its estimate.
	Timing machine.Timing
	log    io.Writer

	mutex      sync.Mutex
	times      map[string]time.Duration
	statistics map[statistic]int
	optionals  int64
	report     report.Report
	before     map[*ir.Func][]byte // the code as the running pass found it; the module's is under nil
	numberings map[string]*report.Numbering
}

type statistic struct{ pass, name string }

// New returns nil if nothing is to be watched.
func New(wanted *host.Instruments, catalogue *pipeline.Catalogue, log io.Writer) (*Observer, error) {
	if proto.Size(wanted) == 0 {
		return nil, nil
	}
	var names []string
	for _, p := range catalogue.Passes() {
		names = append(names, p.Name)
	}
	for _, name := range slices.Concat(wanted.PrintBefore, wanted.PrintAfter) {
		if name != allPasses && !slices.Contains(names, name) {
			return nil, fmt.Errorf("cannot print at unknown pass '%s'%s", name, suggest.Hint(name, names))
		}
	}
	return &Observer{
		Instruments: wanted, log: log,
		times: map[string]time.Duration{}, statistics: map[statistic]int{}, before: map[*ir.Func][]byte{},
		numberings: map[string]*report.Numbering{},
	}, nil
}

// NeedsOrder reports whether the functions must be compiled one after the other.
func (o *Observer) NeedsOrder() bool {
	return len(o.PrintBefore)+len(o.PrintAfter) > 0 || o.PrintChanged || o.BisectLimit != nil || o.Report
}

func subject(c *pipeline.Context) string {
	if c.Func == nil {
		return "[module]"
	}
	return c.Func.Name
}

func lists(names []string, s pipeline.Step) bool {
	return slices.Contains(names, allPasses) || slices.Contains(names, s.Pass.Name)
}

func (o *Observer) shows(f *ir.Func) bool {
	return len(o.Functions) == 0 || slices.Contains(o.Functions, f.Name)
}

// watches leaves out filtered functions, and the start and end of emission, where no code is left to show.
func (o *Observer) watches(c *pipeline.Context, s pipeline.Step) bool {
	if c.Func == nil {
		return s.Pass.Emit == nil
	}
	return o.shows(c.Func)
}

func (o *Observer) code(c *pipeline.Context) (text []byte) {
	switch {
	case c.Machine != nil:
		return mirtext.PrintFunc(c.Machine)
	case c.Func != nil:
		return irtext.PrintFunc(c.Func)
	}
	for _, f := range c.Module.Funcs {
		if f.IsDeclaration() || !o.shows(f) || f.Materialize() != nil { // the manager reports a body that cannot be read
			continue
		}
		if len(o.Functions) > 0 {
			text = append(text, irtext.PrintFunc(f)...)
		}
	}
	if len(o.Functions) > 0 {
		return text
	}
	return irtext.Print(c.Module)
}

func (o *Observer) dump(when string, c *pipeline.Context, s pipeline.Step, code []byte) {
	fmt.Fprintf(o.log, "; *** IR Dump %s %s on %s ***\n%s", when, s, subject(c), code)
}

// Before implements pipeline.Observer.
func (o *Observer) Before(c *pipeline.Context, s pipeline.Step) bool {
	if o.BisectLimit != nil && s.Pass.Optional {
		o.optionals++
		runs, verb := *o.BisectLimit < 0 || o.optionals <= *o.BisectLimit, "running"
		if !runs {
			verb = "NOT running"
		}
		if fmt.Fprintf(o.log, "BISECT: %s pass (%d) %s on %s\n", verb, o.optionals, s, subject(c)); !runs {
			return false
		}
	}
	if !o.watches(c, s) {
		return true
	}
	o.eachReported(c, func(f *ir.Func) {
		if !o.report.Has(f) {
			o.report.Add(f, c.Machine, "input", 0)
		}
	})
	if o.Report && s.Pass.Emit != nil && c.Machine != nil {
		o.report.AddFinal(c.Machine, &o.Timing)
	}
	if lists(o.PrintBefore, s) {
		o.dump("Before", c, s, o.code(c))
	}
	if o.PrintChanged {
		o.before[c.Func] = o.comparable(c)
	}
	return true
}

// After implements pipeline.Observer.
func (o *Observer) After(c *pipeline.Context, s pipeline.Step, elapsed time.Duration, counts map[string]int) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.times[s.Pass.Name] += elapsed
	for name, n := range counts {
		o.statistics[statistic{s.Pass.Name, name}] += n
	}
	if !o.watches(c, s) {
		return
	}
	o.eachReported(c, func(f *ir.Func) {
		if c.IsUnchanged() {
			o.report.AddUnchanged(f, s.String(), elapsed)
		} else {
			o.report.Add(f, c.Machine, s.String(), elapsed)
		}
	})
	if lists(o.PrintAfter, s) {
		o.dump("After", c, s, o.code(c))
	} else if o.PrintChanged {
		o.printChange(c, s)
	}
	delete(o.before, c.Func)
}

// eachReported visits the functions that a pass may touch, if a report is wanted.
func (o *Observer) eachReported(c *pipeline.Context, visit func(*ir.Func)) {
	switch {
	case !o.Report:
	case c.Func != nil:
		visit(c.Func)
	default:
		for _, f := range c.Module.Funcs {
			if o.shows(f) {
				visit(f)
			}
		}
	}
}

// Finish returns the report, if one is wanted.
func (o *Observer) Finish(job *pipeline.Job, failure error) []byte {
	if !o.Report {
		return nil
	}
	if o.report.File = job.Module.File; failure != nil {
		o.report.Error = failure.Error()
	}
	o.report.AddOutput(job.Env.Extras, job.Env.Notes.Remarks)
	for _, name := range o.slowestFirst() {
		o.report.Times = append(o.report.Times, report.Time{Pass: name, Milliseconds: o.times[name].Seconds() * 1000})
	}
	return o.report.HTML()
}
