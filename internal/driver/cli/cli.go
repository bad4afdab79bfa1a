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

	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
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
	serveIfAsked(args)
	c, err := parseCommand(t, args)
	if err == nil {
		err = c.run(context.Background())
	}
	return flags.Status(t.name, err)
}

func (c *command) run(ctx context.Context) error {
	var err error
	if c.request.Plugins, err = host.Discover(c.plugins); err != nil {
		return err
	}
	if c.request.Cpu == "help" || c.request.Features == "help" {
		return c.listChips(ctx)
	}
	if err := c.gatherFiles(); err != nil {
		return err
	}
	// From here on there may be a socket or a half-written file to remove before ending.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	response, err := c.compile(ctx)
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	if err != nil {
		return err
	}
	if len(response.Report) > 0 {
		if err := writeOutput(c.report, response.Report); err != nil {
			return err
		}
	}
	switch {
	case response.Error != "":
		return errors.New(response.Error + c.explainFailure(response))
	case c.request.Query != host.NoQuery:
		return writeOutput("-", response.Output)
	case c.request.FileType == host.NoFile:
		return nil
	}
	return writeOutput(c.outputPath(), response.Output)
}

func (c *command) listChips(ctx context.Context) error {
	outside, _, err := c.outsideSubtargets(ctx)
	if err != nil {
		return err
	}
	out := []byte("Chips for -mcpu, by subtarget:\n")
	for _, s := range append(targets.All(), outside...) {
		out = fmt.Appendf(out, "  %-8s %s\n", s.Name, strings.Join(s.Chips, " "))
	}
	return writeOutput("-", append(out, `Switches for -mattr, each after + or -:
  wavefrontsize32 wavefrontsize64 xnack sramecc cumode tgsplit flat-for-global unaligned-access-mode
`...))
}

// gatherFiles completes the request with what the command line only names.
func (c *command) gatherFiles() (err error) {
	r := c.request
	for _, s := range c.sources {
		file := &host.File{Name: "-passes", Data: []byte(s.text)}
		if s.path != "" {
			if file, err = openFile(s.path); err != nil {
				return err
			}
		}
		r.Pipelines = append(r.Pipelines, file)
	}
	if len(r.Pipelines) == 0 && c.tool == Opt && r.Level+r.Preset == "" {
		r.Level = "O0"
	}
	for _, edit := range c.edits {
		r.Pipelines = append(r.Pipelines, &host.File{Name: "-amdgpu-scalarize-global-loads", Data: []byte(edit)})
	}
	for _, path := range c.libraries {
		library, err := openFile(path)
		if err != nil {
			return err
		}
		r.Link = append(r.Link, library)
	}
	if c.input != "" || r.Query == host.NoQuery {
		r.Input, err = openFile(cmp.Or(c.input, "-"))
	}
	return err
}

// openFile leaves a regular file for the subtarget to read, which spares copying it between processes.
func openFile(path string) (*host.File, error) {
	file := &host.File{Name: host.ValidText(path), Path: path}
	var err error
	if path == "-" {
		file.Name = "<stdin>"
		if file.Data, err = textfile.ReadOpen(os.Stdin); err != nil {
			err = fmt.Errorf("cannot read standard input: %w", err)
		}
	} else if isShareable(path) {
		return file, nil
	} else {
		file.Data, err = file.Contents()
	}
	file.Path = ""
	return file, err
}

// isShareable reports whether a child finds the same bytes at a path.
func isShareable(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && utf8.ValidString(path)
}

// outputPath keeps an object off the terminal by naming it after its input, as LLVM does.
func (c *command) outputPath() string {
	if c.output != "" || c.input == "" || c.input == "-" || c.request.FileType == host.Assembly {
		return cmp.Or(c.output, "-")
	}
	base := c.input
	if extension := filepath.Ext(base); extension == ".ll" || extension == ".bc" || extension == ".mir" {
		base = strings.TrimSuffix(base, extension)
	}
	if c.request.FileType == host.Object {
		return base + ".o"
	}
	return base + ".hsaco"
}

func writeOutput(path string, data []byte) error {
	if path != "-" {
		return textfile.Write(path, data)
	}
	if _, err := os.Stdout.Write(data); err != nil {
		return fmt.Errorf("cannot write standard output: %w", errors.Unwrap(err))
	}
	return nil
}
