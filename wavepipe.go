// Package wavepipe compiles LLVM IR for AMD GPUs inside a Go program, with no child process but plugins.
// It gives the same bytes as llc and opt.
package wavepipe

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe/internal/driver"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/host"
	"github.com/wavepipe/wavepipe/targets"
)

// Compiler is safe for concurrent use. Keep one: the first compile for a chip composes its passes,
// and later ones reuse them and their storage.
type Compiler struct{ driver driver.Driver }

// New returns a compiler for the built-in subtargets. The extras join each subtarget's fx module:
// [pipeline.Offer] adds a pass, and fx.Decorate replaces something that passes depend on.
func New(extras ...fx.Option) *Compiler { return NewFor(targets.All(), extras...) }

// NewFor is New for a choice of subtargets, which may be the caller's own.
func NewFor(subtargets []pipeline.Subtarget, extras ...fx.Option) *Compiler {
	return &Compiler{driver.Driver{Subtargets: subtargets, Extras: extras, Plugins: new(host.Pool)}}
}

// Close ends the plugins that earlier compiles have left running. A compiler that has loaded none needs no closing.
func (c *Compiler) Close() { c.driver.Plugins.Close() }

// Level says how hard the compiler tries.
type Level string

// The empty level is O2.
const (
	O0 Level = "O0"
	O1 Level = "O1"
	O2 Level = "O2"
	O3 Level = "O3"
)

// The kinds of output.
const (
	Assembly   = pipeline.Assembly
	Object     = pipeline.Object
	CodeObject = pipeline.CodeObject
)

// Source is a file's contents, with a name for messages.
type Source struct {
	Name string
	Data []byte
}

// Options mirrors the flags of llc and opt. The zero value compiles to assembly for the module's own chip.
type Options struct {
	// Triple, CPU and Features are -mtriple, -mcpu and -mattr.
	Triple, CPU, Features string
	Level                 Level
	Preset                string
	// Passes is the text of a pipeline, or of edits to the default one.
	Passes   string
	FileType pipeline.FileType
	// CodeObjectVersion is 4, 5 or 6; zero takes the module's, or else 6.
	CodeObjectVersion int
	// Link and LinkBuiltins are -link-bitcode and -link-builtins.
	Link         []Source
	LinkBuiltins bool
	// LinkROCm is the folder of -link-rocm; "auto" looks in the usual places.
	LinkROCm string
	// StartAfter and StopAfter name passes. A pipeline that stops early writes IR or machine IR as text.
	StartAfter, StopAfter string
	// Verify checks the code after every pass.
	Verify bool
	// Workers bounds the functions compiled at once; zero means one for each processor.
	Workers int
	// Plugins are the paths of executables, as for -load-pass-plugin. They run on until [Compiler.Close].
	Plugins []string
	// PluginTimeout bounds one call of a plugin; zero is no limit.
	PluginTimeout time.Duration
}

// Compile is llc: it takes LLVM IR or machine IR. A fault in the input is an [*ir.Error],
// and a pass that fails gives a [*pipeline.Failure].
func (c *Compiler) Compile(ctx context.Context, source Source, options Options) ([]byte, error) {
	return c.run(ctx, options.request(host.Compile, source), nil)
}

// CompileModule is Compile for a module in memory, which it uses up.
func (c *Compiler) CompileModule(ctx context.Context, m *ir.Module, options Options) ([]byte, error) {
	if m == nil {
		return nil, fmt.Errorf("the module is nil")
	}
	return c.run(ctx, options.request(host.Compile, Source{Name: m.File}), m)
}

// Optimize is opt: it returns the text of the module after the IR passes.
func (c *Compiler) Optimize(ctx context.Context, source Source, options Options) ([]byte, error) {
	return c.run(ctx, options.request(host.Optimize, source), nil)
}

// Pipeline returns the passes that Compile would run, as text that Options.Passes takes.
func (c *Compiler) Pipeline(ctx context.Context, options Options) (string, error) {
	request := options.request(host.Compile, Source{})
	request.Input, request.Query = nil, host.PrintPipeline
	result, err := c.driver.Compile(ctx, request, nil, io.Discard)
	return strings.TrimSuffix(string(result.Output), "\n"), err
}

func (c *Compiler) run(ctx context.Context, request *host.Request, m *ir.Module) ([]byte, error) {
	result, err := c.driver.Compile(ctx, request, m, io.Discard)
	return result.Output, err
}

func (s Source) file() *host.File {
	return &host.File{Name: cmp.Or(s.Name, "<input>"), Data: s.Data}
}

func (o *Options) request(action host.Action, source Source) *host.Request {
	request := &host.Request{
		Action: action, Input: source.file(), Triple: o.Triple, Cpu: o.CPU, Features: o.Features,
		Level: string(o.Level), Preset: o.Preset, FileType: host.FileType(o.FileType),
		CodeObjectVersion: int32(o.CodeObjectVersion), LinkBuiltins: o.LinkBuiltins, LinkRocm: o.LinkROCm,
		StartAfter: o.StartAfter, StopAfter: o.StopAfter, VerifyEach: o.Verify, Workers: int32(o.Workers),
		Plugins: o.Plugins, PluginTimeoutMs: o.PluginTimeout.Milliseconds(),
		SubtargetTimeoutMs: o.PluginTimeout.Milliseconds(),
	}
	if o.Passes != "" {
		request.Pipelines = []*host.File{{Name: "<passes>", Data: []byte(o.Passes)}}
	}
	for _, library := range o.Link {
		request.Link = append(request.Link, library.file())
	}
	return request
}
