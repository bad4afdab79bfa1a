// Package passhost makes a plugin's passes look like any others.
//
// A plugin gets one call at a time, so that a crash, a hang or a stray print belongs to one batch.
// When a batch has such trouble, its functions are sent again one by one to learn which it was.
package passhost

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"time"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/internal/process"
	"github.com/wavepipe/wavepipe/plugins/internal/protocol"
)

// Plugin is a plugin that serves one compile at a time.
type Plugin struct {
	*protocol.Description
	path  string
	ctx   context.Context
	limit time.Duration
	log   io.Writer

	mutex   sync.Mutex
	process *process.Process // nil after a failure, until the next call starts another
}

// Load starts a plugin and asks what it offers. What it prints goes to log.
func Load(ctx context.Context, path string, limit time.Duration, log io.Writer) (*Plugin, error) {
	p := &Plugin{path: path, ctx: ctx, limit: limit, log: log}
	printed, err := p.call(func(ctx context.Context, client protocol.Client) (err error) {
		p.Description, err = client.Describe(ctx)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("plugin %s %w", path, err)
	}
	p.show(printed, "starting")
	return p, nil
}

// Use hands the plugin on to another compile.
func (p *Plugin) Use(ctx context.Context, limit time.Duration, log io.Writer) {
	p.ctx, p.limit, p.log = ctx, limit, log
}

// Path returns the executable.
func (p *Plugin) Path() string { return p.path }

// IsRunning reports whether the plugin has a live process.
func (p *Plugin) IsRunning() bool { return p.process != nil && !p.process.HasEnded() }

// Compile asks one of the plugin's subtargets, which has a limit of its own since its one call is the whole compile.
func (p *Plugin) Compile(
	request *protocol.CompileRequest, limit time.Duration,
) (response *protocol.CompileResponse, err error) {
	p.limit = limit
	out, err := p.call(func(ctx context.Context, client protocol.Client) (err error) {
		response, err = client.Compile(ctx, request, p.log)
		return err
	})
	fmt.Fprintf(p.log, "%s%s", out.stdout, out.stderr)
	return response, err
}

// Close ends the plugin's process.
func (p *Plugin) Close() {
	if p.process != nil {
		p.process.Close()
		p.process = nil
	}
}

type printed struct{ stdout, stderr []byte }

func (p *Plugin) call(do func(context.Context, protocol.Client) error) (out printed, err error) {
	const leastToStart = 5 * time.Second // a short limit is meant for passes, not for an interpreter's start
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.process == nil {
		limit := p.limit
		if limit != 0 {
			limit = max(limit, leastToStart)
		}
		if p.process, err = process.Launch(p.ctx, limit, exec.Command(p.path)); err != nil {
			return out, err
		}
	}
	ctx, cancel := process.WithLimit(p.ctx, p.limit)
	defer cancel()
	if err := do(ctx, p.process.Client); err != nil {
		defer p.Close()
		return out, p.process.Explain(ctx, err)
	}
	out.stdout, out.stderr = p.process.Output()
	return out, nil
}

func (p *Plugin) show(out printed, doing string) {
	if len(out.stdout) > 0 {
		fmt.Fprintf(p.log, "warning: plugin %s printed to standard output while %s; it should use standard error:\n%s", p.path, doing, out.stdout)
		if out.stdout[len(out.stdout)-1] != '\n' {
			fmt.Fprintln(p.log)
		}
	}
	if len(out.stderr) > 0 {
		fmt.Fprintf(p.log, "%s", out.stderr)
	}
}

// Subtarget is what a plugin is told of the chip.
type Subtarget struct {
	// Chip is nil when opt has none.
	Chip *isa.Chip
	// Features are the switches of the whole module, and FeaturesOf returns all of one function's.
	Features   string
	FeaturesOf func(*ir.Func) string
}

// remotePass is one of a plugin's passes.
type remotePass struct {
	*Plugin
	pass      *pipeline.Pass
	compact   bool
	subtarget Subtarget
	chip      *protocol.Chip
}

// PassesFor returns the plugin's passes, ready for a catalogue.
func (p *Plugin) PassesFor(subtarget Subtarget) (passes []*pipeline.Pass, err error) {
	for _, described := range p.Passes {
		pass, err := declare(described)
		if err != nil {
			return nil, fmt.Errorf("plugin %s %w", p.path, err)
		}
		remote := &remotePass{p, pass, described.Compact, subtarget, describeChip(subtarget.Chip)}
		if pass.Origin = p.path; described.Kind == protocol.Pass_IR {
			pass.Module = remote.runOnModule
			pass.Breaks |= mir.UniformityMarked // the marks are not in the text
		} else {
			pass.Batch = remote.runOnBatch
		}
		passes = append(passes, pass)
	}
	return passes, nil
}

func (r *remotePass) newRequest(c *pipeline.Context) *protocol.PassRequest {
	request := &protocol.PassRequest{
		Pass: r.pass.Name, Options: map[string]string{}, Chip: r.chip, Features: r.subtarget.Features,
		Triple: c.Env.Triple, CodeObjectVersion: int32(c.Env.CodeObjectVersion), WantRemarks: c.Remarking(),
	}
	for _, o := range r.pass.Options {
		request.Options[o.Name] = c.String(o.Name)
	}
	return request
}

func (r *remotePass) send(request *protocol.PassRequest) (response *protocol.PassResponse, out printed, err error) {
	out, err = r.call(func(ctx context.Context, client protocol.Client) (err error) {
		response, err = client.RunPass(ctx, request)
		return err
	})
	if err != nil {
		err = fmt.Errorf("the plugin %w", err)
	}
	return response, out, err
}

// settle takes the statistics and remarks of a response, and returns its error.
func settle(c *pipeline.Context, response *protocol.PassResponse) error {
	for name, n := range response.Statistics {
		c.Count(name, int(n))
	}
	for _, remark := range response.Remarks {
		c.AddRemark(remark.Plain())
	}
	if response.Error == "" {
		return nil
	}
	err := &pipeline.Crash{Err: errors.New(response.Error), Stack: response.Stack}
	if c.Module.LookupFunc(response.ErrorFunction) == nil {
		return err
	}
	return &pipeline.FuncError{Name: response.ErrorFunction, Err: err}
}

// rubbish does not wrap the cause: an *ir.Error would pass for a fault in the user's input.
func rubbish(cause error) error { return errors.New("the plugin returned rubbish: " + cause.Error()) }
