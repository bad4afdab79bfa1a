package plugins

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wavepipe/wavepipe/internal/driver"
	"github.com/wavepipe/wavepipe/ir"
	irtext "github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/internal/mirwire"
	"github.com/wavepipe/wavepipe/plugins/internal/passhost"
	"github.com/wavepipe/wavepipe/plugins/internal/protocol"
)

// runner runs one pass at a time under the same manager as the host's, and keeps its storage between calls.
type runner struct {
	pool       pipeline.Pool
	targets    map[[2]string]*isa.Target // by chip and features
	machine    mir.Func
	encoded    []byte
	handedBack bool // by the last run of the pass

	request  *protocol.PassRequest
	response *protocol.PassResponse
	job      pipeline.Job
	pipeline pipeline.Pipeline
}

func (r *runner) serve(ctx context.Context, p *pipeline.Pass, request *protocol.PassRequest) *protocol.PassResponse {
	r.request, r.response = request, &protocol.PassResponse{Statistics: map[string]int64{}}
	err := r.run(ctx, p)
	if err == nil {
		r.response.Remarks = r.remarks()
		return r.response
	}
	message, function, stack := err.Error(), "", ""
	if located, ok := errors.AsType[*ir.Error](err); ok {
		message, function = located.Msg, located.Func
	}
	if failure, ok := errors.AsType[*pipeline.Failure](err); ok {
		message, stack = failure.Cause, failure.Stack
	}
	return &protocol.PassResponse{
		Error: protocol.ValidText(message), ErrorFunction: protocol.ValidText(function), Stack: protocol.ValidText(stack),
	}
}

// remarks leaves to the host the place of those that name a line of the text that it has sent.
func (r *runner) remarks() []*protocol.Remark {
	if !r.request.WantRemarks {
		return nil
	}
	remarks := protocol.RemarksOf(r.job.Env.Notes.Remarks)
	for _, remark := range remarks {
		if remark.File == sentModule {
			remark.File, remark.Line = "", 0
		}
	}
	return remarks
}

const sentModule = "<module>"

func (r *runner) run(ctx context.Context, p *pipeline.Pass) error {
	var settings []string
	for name, value := range r.request.Options {
		settings = append(settings, name+"="+value)
	}
	step, err := pipeline.NewStep(p, settings...)
	if err != nil {
		return err
	}
	r.pipeline = pipeline.Pipeline{step}
	r.job = pipeline.Job{Workers: 1, Trusted: true, Observer: r, Pool: &r.pool}
	r.job.Env = pipeline.Env{Triple: r.request.Triple, CodeObjectVersion: int(r.request.CodeObjectVersion)}
	if r.request.WantRemarks {
		r.job.Env.Notes = &pipeline.Notes{WantRemarks: true}
	}
	if _, r.job.Env.OS, err = driver.ParseTriple(r.request.Triple); err != nil {
		return err
	}
	if r.job.Target, err = r.target(r.request.Features); err != nil {
		return err
	}
	if p.Module != nil || p.Func != nil {
		return r.runOnModule(ctx)
	}
	table, err := mirwire.NewTable(r.request.Operations)
	if err != nil {
		return err
	}
	r.job.Module = ir.NewModule()
	for _, sent := range r.request.Functions {
		if err := r.runOnFunc(ctx, table, sent); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) target(features string) (*isa.Target, error) {
	key := [2]string{r.request.Chip.GetName(), features}
	if target := r.targets[key]; target != nil || r.request.Chip == nil {
		return target, nil
	}
	chip, err := passhost.ChipOf(r.request.Chip)
	if err != nil {
		return nil, err
	}
	if r.targets == nil {
		r.targets = map[[2]string]*isa.Target{}
	}
	r.targets[key], err = isa.NewTarget(chip, features)
	return r.targets[key], err
}

func (r *runner) runOnModule(ctx context.Context) (err error) {
	if r.job.Module, err = irtext.ParseOwned(sentModule, r.request.Module); err != nil {
		return err
	}
	r.job.VerifyEach = true // invalid IR may not survive printing
	r.job.TargetOf = func(f *ir.Func) (*isa.Target, error) {
		own, _ := f.Attrs.Fn.Text("target-features")
		return r.target(r.request.Features + "," + own)
	}
	if _, err := r.pipeline.Run(ctx, &r.job); err != nil {
		return err
	}
	if text := irtext.Print(r.job.Module); !bytes.Equal(text, r.request.Module) {
		r.response.Module = text
	}
	return nil
}

func (r *runner) runOnFunc(ctx context.Context, table *mirwire.Table, sent *protocol.Function) (err error) {
	f, m := &r.machine, r.job.Module
	f.Reset()
	f.Name = sent.Name
	if f.Target, err = r.target(sent.Features); err != nil {
		return err
	}
	if err := table.Decode(sent.Compact, f); err != nil {
		return err
	}
	if len(sent.Locations) > 0 {
		if err := mirwire.DecodeLocations(sent.Locations, f); err != nil {
			return err
		}
	}
	m.RemoveGlobals(func(*ir.Global) bool { return true })
	m.NewFunc(sent.Name, m.Types.Func(ir.Void, nil, false))
	props := f.Props
	r.job.Props, r.job.Machine = props, []*mir.Func{f}
	if _, err := r.pipeline.Run(ctx, &r.job); err != nil {
		return err
	}
	f.Props = props // the host keeps these, and they should not count as a change
	if r.encoded, err = table.Append(r.encoded[:0], f); err != nil {
		return &ir.Error{Func: sent.Name, Msg: fmt.Sprint("it left invalid code: ", err)}
	}
	returned := &protocol.Function{Name: sent.Name, HandedBack: r.handedBack}
	end := len(r.encoded)
	r.encoded = mirwire.AppendLocations(r.encoded, f)
	if !bytes.Equal(r.encoded[:end], sent.Compact) || len(sent.Locations) > 0 && !bytes.Equal(r.encoded[end:], sent.Locations) {
		both := bytes.Clone(r.encoded)
		returned.Compact, returned.Locations, r.response.Operations = both[:end], both[end:], table.Operations
	}
	r.response.Functions = append(r.response.Functions, returned)
	return nil
}

// Before implements pipeline.Observer.
func (*runner) Before(*pipeline.Context, pipeline.Step) bool { return true }

// After sums a pass's statistics.
func (r *runner) After(c *pipeline.Context, _ pipeline.Step, _ time.Duration, counts map[string]int) {
	r.handedBack = len(c.TakeHandedBack()) > 0
	for name, n := range counts {
		r.response.Statistics[protocol.ValidText(name)] += int64(n)
	}
}
