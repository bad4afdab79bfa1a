// Package driver serves one compile: it reads the input, composes the subtarget, builds the
// pipeline and runs it. A subtarget's process, -in-process and the Go library all come here.
package driver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"sync"

	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe/internal/driver/instrument"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/host"
)

// Driver is safe for concurrent use, and keeps what it has composed for later compiles.
type Driver struct {
	Subtargets []pipeline.Subtarget
	// Extras join each subtarget's module.
	Extras []fx.Option
	// Plugins, if set, keeps them running between compiles.
	Plugins *host.Pool

	mutex     sync.Mutex
	instances map[pipeline.Selection]*instance
}

// Result is what a compile leaves, even one that fails.
type Result struct {
	Output, Report []byte
	// Summary has the statistics and times.
	Summary []byte
	pipeline.Extras
	Remarks []pipeline.Remark
	// Files are those that passes have written.
	Files []*host.File
	// Pipeline is what ran.
	Pipeline pipeline.Pipeline

	answer *host.Response // that of a plugin's subtarget, if the chip is one of its own
}

// Serve is Compile with its outcome as a message.
func (d *Driver) Serve(ctx context.Context, request *host.Request, log io.Writer) *host.Response {
	result, err := d.Compile(ctx, request, nil, log)
	if result.answer != nil {
		return result.answer
	}
	response := &host.Response{
		Output: result.Output, Report: result.Report, Assembly: result.Assembly,
		Summary: result.Summary, Remarks: host.RemarksOf(result.Remarks), Files: result.Files,
	}
	if request.WantResources && result.Resources != nil && err == nil {
		response.Resources, err = json.Marshal(result.Resources)
	}
	if err != nil {
		response.Error = host.ValidText(err.Error())
	}
	if failure, ok := errors.AsType[*pipeline.Failure](err); ok {
		response.FailedPipeline, response.Stack = result.Pipeline.String(), host.ValidText(failure.Stack)
		response.StackIsPlugins = failure.Plugin != ""
	} else if crash, ok := errors.AsType[*pipeline.Crash](err); ok {
		response.Stack, response.StackIsPlugins = host.ValidText(crash.Stack), true
	}
	return response
}

// Compile never panics. A module, if given, takes the place of the request's input and is used up.
func (d *Driver) Compile(ctx context.Context, request *host.Request, module *ir.Module, log io.Writer) (result Result, err error) {
	c := &compile{Request: request, log: log}
	defer func() {
		if value := recover(); value != nil {
			place := &ir.Error{File: request.GetInput().GetName(), Msg: fmt.Sprint("internal error: ", value)}
			result, err = c.Result, &pipeline.Failure{Err: place, Cause: place.Msg, Stack: string(debug.Stack())}
		}
	}()
	c.job.Module, c.inMemory = module, module != nil
	err = c.run(ctx, d)
	return c.Result, err
}

// compile is the state of one request.
type compile struct {
	*host.Request
	Result
	log       io.Writer
	instance  *instance
	catalogue *pipeline.Catalogue
	job       pipeline.Job
	saved     *savedState // nil unless the input is machine IR
	inMemory  bool        // the module came in place of the input
	notes     pipeline.Notes
	// sharedFeatures are the switches that one function has set for all.
	sharedFeatures string
}

func (c *compile) run(ctx context.Context, d *Driver) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if c.FileType < 0 || c.FileType > host.NoFile {
		return fmt.Errorf("there is no file type %d", c.FileType)
	}
	plugins := c.startPlugins(ctx, d.Plugins)
	defer plugins.close()
	if over, err := c.handOver(d, plugins, c.Cpu); over {
		return err
	}
	if err := c.read(); err != nil {
		return err
	}
	if c.Cpu == "" && len(c.Plugins) > 0 && c.job.Module != nil {
		if over, err := c.handOver(d, plugins, cmp.Or(c.saved.cpu(), moduleCPU(c.job.Module))); over {
			return err
		}
	}
	if err := c.chooseTarget(d); err != nil {
		return err
	}
	if err := c.addPlugins(plugins); err != nil {
		return err
	}
	if c.Query == host.ListPasses {
		c.Output = describePasses(c.catalogue, c.instance.presets)
		return nil
	}
	if err := c.buildPipeline(); err != nil {
		return err
	}
	if c.Query == host.PrintPipeline {
		c.Output = []byte(c.Pipeline.String() + "\n")
		return nil
	}
	if err := c.link(); err != nil {
		return err
	}
	return c.runPipeline(ctx)
}

func (c *compile) runPipeline(ctx context.Context) error {
	job := &c.job
	job.Workers, job.VerifyEach, job.Pool = int(c.Workers), c.VerifyEach, &c.instance.pool
	job.Env.FileType, job.Env.VerifyMachine = pipeline.FileType(c.FileType), c.VerifyMachine || c.VerifyEach
	reports := c.Instruments.GetReport()
	if c.WantAssembly || c.WantResources || reports {
		c.Extras = pipeline.Extras{WantAssembly: c.WantAssembly || reports}
		job.Env.Extras = &c.Extras
	}
	job.Env.Notes, c.notes.WantRemarks = &c.notes, c.WantRemarks || reports
	observer, err := instrument.New(c.Instruments, c.catalogue, c.log)
	if err != nil {
		return err
	}
	if observer != nil {
		observer.Timing = c.instance.timing
		if job.Observer = observer; observer.NeedsOrder() {
			job.Workers = 1
		}
	}
	c.Output, err = c.Pipeline.Run(ctx, job)
	c.takeNotes()
	if observer != nil {
		c.Summary, c.Report = observer.Summary(), observer.Finish(job, err)
	}
	switch props := c.Pipeline.After(job.Props); {
	case err != nil || c.FileType == host.NoFile:
		c.Output = nil
	case props&mir.Encoded == 0:
		err = job.WithinBudget(func() (err error) {
			c.Output, err = c.print(props)
			return err
		})
	}
	return err
}

func (c *compile) takeNotes() {
	c.notes.Sort(c.job.Module)
	c.Remarks = c.notes.Remarks
	for _, listing := range c.notes.Listings {
		if listing.File == "" {
			fmt.Fprintf(c.log, "%s", listing.Text)
		} else {
			c.Files = append(c.Files, &host.File{Name: host.ValidText(listing.File), Data: listing.Text})
		}
	}
}

func (c *compile) optimizes() bool { return c.Action == host.Optimize }

// buildEdited applies those of the flags' edits that have something to edit.
func (c *compile) buildEdited(defaults pipeline.Defaults, sources []pipeline.Source) (pipeline.Pipeline, error) {
	p, err := c.build(defaults, sources)
	for _, edit := range c.Edits {
		edited := func(s pipeline.Step) bool {
			return s.Pass.Name == edit.Name && (len(s.Pass.Options) > 0 || !bytes.HasPrefix(edit.Data, []byte("set")))
		}
		if err == nil && slices.ContainsFunc(p, edited) {
			sources = append(sources, pipeline.Source{Name: "a flag", Text: string(edit.Data)})
			p, err = c.build(defaults, sources)
		}
	}
	return p, err
}

// afterPrologue puts the passes that flags stand for before a pipeline, unless that takes up where another stopped.
func (c *compile) afterPrologue(p pipeline.Pipeline) (pipeline.Pipeline, error) {
	if c.Prologue == "" || c.saved != nil || c.StartBefore+c.StartAfter != "" {
		return p, nil
	}
	first, err := c.buildEdited(pipeline.Defaults{Optimizer: true}, []pipeline.Source{{Name: "a flag", Text: c.Prologue}})
	return slices.Concat(slices.DeleteFunc(slices.Clone(first), pipeline.Step.IsPoint), p), err
}

func (c *compile) buildPipeline() (err error) {
	var sources []pipeline.Source
	for _, file := range c.Pipelines {
		text, err := file.Contents()
		if err != nil {
			return err
		}
		sources = append(sources, pipeline.Source{Name: file.Name, Text: string(text)})
	}
	if len(sources) == 0 {
		sources = []pipeline.Source{{Name: "-preset", Text: "default"}}
	}
	defaults := pipeline.Defaults{Level: cmp.Or(c.Level, "O2"), Preset: c.Preset, Optimizer: c.optimizes()}
	whole, err := c.buildEdited(defaults, sources)
	if err != nil {
		return err
	}
	if c.Pipeline, err = c.cut(whole); err != nil {
		return err
	}
	if c.Pipeline, err = c.afterPrologue(c.Pipeline); err != nil {
		return err
	}
	if c.Pipeline, err = c.afterLink(defaults, c.Pipeline); err != nil {
		return err
	}
	if c.Query == host.PrintPipeline && c.job.Module == nil {
		return whole.Check(0, c.catalogue)
	}
	if err := c.Pipeline.Check(c.job.Props, c.catalogue); err != nil {
		return err
	}
	props := c.Pipeline.After(c.job.Props)
	switch {
	case c.optimizes() && props&(mir.Selected|mir.Encoded) != 0:
		return errors.New("opt works on IR alone; use llc for machine passes")
	case props&mir.Encoded == 0 && (c.FileType == host.Object || c.FileType == host.CodeObject):
		return errors.New("the pipeline stops before 'emit', so it cannot write an object file")
	}
	return nil
}
