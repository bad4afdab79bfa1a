// Package cli is the command line of llc and opt.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/wavepipe/wavepipe/internal/driver"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/internal/leaf/worker"
	"github.com/wavepipe/wavepipe/plugins/host"
	"github.com/wavepipe/wavepipe/targets"
)

// Tool is one of the two programs.
type Tool struct {
	name    string
	purpose string
	action  host.Action
}

// The programs.
var (
	LLC = Tool{"llc", "Compile LLVM IR for an AMD GPU.", host.Compile}
	Opt = Tool{"opt", "Run IR passes over an LLVM module.", host.Optimize}
)

// Main runs the program and returns its status.
func (t Tool) Main(args []string) int {
	ServeIfAsked(args)
	if !worker.Asked(args) {
		return flags.Status(t.name, t.run(context.Background(), worker.Direct(args), nil))
	}
	warm := &driver.Driver{Subtargets: targets.All(), Plugins: new(host.Pool)}
	defer warm.Plugins.Close()
	return worker.Main(t.name, args, func(ctx context.Context, call *worker.Call) error { return t.run(ctx, call, warm) })
}

func (t Tool) run(ctx context.Context, call *worker.Call, warm *driver.Driver) error {
	c, err := parseCommand(t, call)
	if err != nil {
		return err
	}
	c.warm = warm
	return c.run(ctx)
}

func (c *command) run(ctx context.Context) error {
	var err error
	for i, name := range c.plugins {
		c.plugins[i] = c.call.Path(name)
	}
	if c.request.Plugins, err = host.Discover(c.plugins); err != nil {
		return err
	}
	if c.request.Cpu == "help" || c.request.Features == "help" {
		return c.listChips(ctx)
	}
	if err := c.gatherFiles(); err != nil {
		return err
	}
	if c.warm == nil { // from here on there may be a socket or a half-written file to remove before ending
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop)
	}
	response, err := c.compile(ctx)
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	if err != nil {
		return err
	}
	if err := c.writeNotes(response); err != nil {
		return err
	}
	switch {
	case response.Error != "":
		return errors.New(response.Error + c.explainFailure(response))
	case c.request.Query != host.NoQuery:
		return c.call.Write("-", response.Output)
	}
	if err := c.writeExtras(response); err != nil || c.request.FileType == host.NoFile {
		return err
	}
	return c.call.Write(c.outputPath(), response.Output)
}

func (c *command) listChips(ctx context.Context) error {
	outside, err := c.outsideSubtargets(ctx)
	if err != nil {
		return err
	}
	out := []byte("Chips for -mcpu, by subtarget:\n")
	for _, s := range append(targets.All(), outside...) {
		out = fmt.Appendf(out, "  %-8s %s\n", s.Name, strings.Join(s.Chips, " "))
	}
	return c.call.Write("-", append(out, `Switches for -mattr, each after + or -:
  wavefrontsize32 wavefrontsize64 xnack sramecc cumode tgsplit flat-for-global unaligned-access-mode
`...))
}

// gatherFiles completes the request with what the command line only names.
func (c *command) gatherFiles() (err error) {
	r := c.request
	for _, s := range c.sources {
		file := &host.File{Name: "-passes", Data: []byte(s.text)}
		if s.path != "" {
			if file, err = c.openFile(s.path); err != nil {
				return err
			}
		}
		r.Pipelines = append(r.Pipelines, file)
	}
	if len(r.Pipelines) == 0 && c.tool == Opt && r.Level+r.Preset == "" {
		r.Level = "O0"
	}
	if r.Link, err = c.openFiles(c.libraries); err != nil {
		return err
	}
	if len(c.inputs) == 0 && r.Query == host.NoQuery {
		c.inputs = []string{worker.Standard}
	}
	inputs, err := c.openFiles(c.inputs)
	if len(inputs) > 0 {
		r.Input, r.Merge = inputs[0], inputs[1:]
	}
	return err
}

// openFile leaves a regular file for the subtarget to read, which spares copying it between processes.
func (c *command) openFile(name string) (file *host.File, err error) {
	file = &host.File{Name: host.ValidText(name)}
	if path := c.call.Path(name); path != "" && isShareable(path) {
		file.Path = path
		return file, nil
	}
	if name == worker.Standard {
		file.Name, name = "<stdin>", "standard input"
		file.Data, err = c.call.Read(worker.Standard)
	} else {
		file.Data, err = c.call.Read(name)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	return file, nil
}

func (c *command) openFiles(names []string) (files []*host.File, err error) {
	files = make([]*host.File, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		files[i], err = c.openFile(names[i])
	}
	return files, err
}

// isShareable reports whether a child finds the same bytes at a path.
func isShareable(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && utf8.ValidString(path)
}

// outputPath keeps an object off the terminal by naming it after its input, as LLVM does.
func (c *command) outputPath() string {
	if c.output != "" || c.inputs[0] == worker.Standard || c.request.FileType == host.Assembly {
		return cmp.Or(c.output, "-")
	}
	base := c.inputs[0]
	if extension := filepath.Ext(base); extension == ".ll" || extension == ".bc" || extension == ".mir" {
		base = strings.TrimSuffix(base, extension)
	}
	if c.request.FileType == host.Object {
		return base + ".o"
	}
	return base + ".hsaco"
}
