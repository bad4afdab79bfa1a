package trial

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/wavepipe/wavepipe/internal/driver"
	"github.com/wavepipe/wavepipe/internal/leaf/gctune"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/host"
	"github.com/wavepipe/wavepipe/targets"
)

const pluginLimit = time.Minute

// request has no input yet.
func (b *Bench) request(build *Build, chip string) *host.Request {
	r := &host.Request{
		Cpu: chip, Triple: build.Triple, Features: build.Features, Level: build.Level, Preset: build.Preset,
		LinkBuiltins: build.LinkBuiltins, FileType: host.CodeObject, Workers: 1,
		PluginTimeoutMs: pluginLimit.Milliseconds(), SubtargetTimeoutMs: commandLimit.Milliseconds(),
	}
	r.Plugins, _ = b.tools.Plugins(build.Plugins) // one that is forbidden is left out, and its task refused
	if subtarget, _ := driver.Find(b.driver.Subtargets, chip); subtarget.Arch == "r600" {
		r.FileType = host.Object // it has no code objects
	}
	if build.LinkROCm {
		r.LinkRocm = b.tools.ROCm
	}
	for _, source := range build.Pipelines {
		r.Pipelines = append(r.Pipelines, &host.File{Name: host.ValidText(source.Name), Data: []byte(source.Text)})
	}
	return r
}

// clone shares the modules, which are large and never changed.
func clone(r *host.Request) *host.Request {
	c := new(host.Request)
	from, to := r.ProtoReflect(), c.ProtoReflect()
	for field, value := range from.Range {
		to.Set(field, value)
	}
	c.Pipelines, c.Plugins = slices.Clone(r.Pipelines), slices.Clone(r.Plugins)
	return c
}

func withChanges(request *host.Request, changes []string) *host.Request {
	r := clone(request)
	var edits []*host.File
	for _, text := range changes {
		if file := (&host.File{Name: "<space>", Data: []byte(text)}); pipeline.IsEdit(text) {
			edits = append(edits, file)
		} else {
			r.Pipelines = slices.DeleteFunc(r.Pipelines,
				func(f *host.File) bool { return !pipeline.IsEdit(string(f.Data)) })
			r.Pipelines = slices.Insert(r.Pipelines, 0, file)
		}
	}
	r.Pipelines = append(r.Pipelines, edits...)
	return r
}

// Pipeline returns what a build would run after some changes, as text with no comments.
// The steps are nil if the chip is a plugin's.
func (b *Bench) Pipeline(
	ctx context.Context, build *Build, chip string, changes []string,
) (string, pipeline.Pipeline, error) {
	r := withChanges(b.request(build, chip), changes)
	r.Query, r.LinkBuiltins, r.LinkRocm = host.PrintPipeline, false, ""
	result, err := b.driver.Compile(ctx, r, nil, io.Discard)
	if result.Pipeline == nil {
		return string(result.Output), nil, err
	}
	return strings.Join(result.Pipeline.Texts(), "\n") + "\n", result.Pipeline, err
}

func compile(ctx context.Context, d *driver.Driver, r *host.Request, log io.Writer) ([]byte, error) {
	result, err := d.Compile(ctx, r, nil, log)
	return result.Output, err
}

// childFlag, as the only argument, makes the program compile the request on its standard input.
const childFlag = "-compile-request"

// compileInChild is for a compile time that can stand beside another compiler's: that of a whole process.
func compileInChild(ctx context.Context, r *host.Request) (code []byte, seconds float64, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, 0, err
	}
	message, err := proto.Marshal(r)
	if err != nil {
		return nil, 0, err
	}
	return execute(ctx, []string{self, childFlag}, bytes.NewReader(message))
}

// ServeIfAsked must come first in the main function of a program that has a bench. If it serves, it does not return.
func ServeIfAsked(args []string) {
	if len(args) != 1 || args[0] != childFlag {
		return
	}
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve() error {
	gctune.ForOneCompile(0)
	message, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	r := new(host.Request)
	if err := proto.Unmarshal(message, r); err != nil {
		return err
	}
	d := &driver.Driver{Subtargets: targets.All(), Plugins: new(host.Pool)}
	defer d.Plugins.Close()
	code, err := compile(context.Background(), d, r, io.Discard)
	if err == nil {
		_, err = os.Stdout.Write(code)
	}
	return err
}
