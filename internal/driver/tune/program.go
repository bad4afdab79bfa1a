// Package tune is wavetune: it looks for the pipeline under which kernels are right and quickest, and compares
// pipelines and compilers over a corpus. Both only make rounds of [trial.Task], and do not mind where those are run.
package tune

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"

	"github.com/wavepipe/wavepipe/internal/driver"
	"github.com/wavepipe/wavepipe/internal/driver/tune/trial"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/host"
)

// Remote is another place for trials than this process.
type Remote interface {
	// Flags adds those that say where it is.
	Flags(*flags.Set)
	Run(ctx context.Context, round trial.Round, done func(task int, outcome trial.Outcome) error) error
}

// Main runs wavetune and returns its status.
func Main(args []string) int {
	trial.ServeIfAsked(args)
	return Interruptible("wavetune", func(ctx context.Context) error {
		if len(args) > 0 && args[0] == "compare" {
			return Compare(ctx, "wavetune compare", args[1:], nil)
		}
		return Tune(ctx, "wavetune", args, nil)
	})
}

// Interruptible runs a program until a signal asks it to stop, and returns its status.
func Interruptible(program string, run func(context.Context) error) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	err := run(ctx)
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	return flags.Status(program, err)
}

// options is what tuning and comparing share.
type options struct {
	remote         Remote // nil for this process
	way            way
	libraries      host.Request // only its flags for libraries
	link, chips    []string
	match, measure string
	journal        string
	noise          float64
	workers        int

	tools trial.Tools
	files trial.Files
}

// way is the flags that say how to compile.
type way struct {
	trial.Build
	plugins []string
	sources []*host.File
}

func (w *way) flags(f *flags.Set) {
	levels := []string{"0", "1", "2", "3"}
	f.StringVar(&w.Triple, "mtriple", w.Triple, "the `TRIPLE` (default: the module's)")
	f.StringVar(&w.Features, "mattr", w.Features, "`SWITCHES` such as +wavefrontsize64")
	f.Choice("O", "the `LEVEL` to start from, as in -O2", levels, func(i int) { w.Level = "O" + levels[i] })
	f.StringVar(&w.Preset, "preset", w.Preset, "the `NAME` of the preset to start from")
	f.Each("passes", "the `PIPELINE` to start from, or edits of the default", func(text string) {
		w.sources = append(w.sources, &host.File{Name: "-passes", Data: []byte(text)})
	})
	f.Each("passes-file", "the same, from a `FILE`", func(path string) {
		w.sources = append(w.sources, &host.File{Name: path, Path: path})
	})
	f.Each("load-pass-plugin", "add the passes and chips of an `EXECUTABLE`; may be repeated",
		func(path string) { w.plugins = append(w.plugins, path) })
}

func newOptions(remote Remote) *options {
	return &options{remote: remote, noise: 0.03, workers: runtime.GOMAXPROCS(0), files: trial.Files{}}
}

func (o *options) flags(program, usage string) *flags.Set {
	f := flags.New(program, usage)
	o.way.flags(f)
	f.List(&o.chips, "mcpu", "the `CHIPS`, with commas between (default: each kernel's own)")
	driver.LibraryFlags(f, &o.libraries)
	f.Each("link-bitcode", "link what is needed from a library's `FILE`; may be repeated",
		func(path string) { o.link = append(o.link, path) })
	f.StringVar(&o.match, "match", "", "take only the kernels whose names match a regular `EXPRESSION`")
	f.StringVar(&o.measure, "measure", "",
		"have a `COMMAND` such as waverun run and time the code, in place of the simulator")
	percentFlag(f, &o.noise, "noise", "the `PERCENT` by which one kernel's time may differ by chance (default 3)")
	f.StringVar(&o.journal, "journal", "",
		"keep all results in a `FILE`, and reuse those there (default: one beside the output, until the end)")
	if o.remote != nil {
		o.remote.Flags(f)
	} else {
		f.Number("j", "do `N` trials at once (default: one for each processor)", 1, func(n int) { o.workers = n })
	}
	return f
}

func percentFlag(f *flags.Set, share *float64, name, usage string) {
	f.Func(name, usage, func(value string) error {
		if last := len(value) - 1; last > 0 && value[last] == '%' {
			value = value[:last]
		}
		percent, err := strconv.ParseFloat(value, 64)
		if err != nil || !(percent >= 0 && percent < 100) {
			return errors.New("it takes a percentage below 100")
		}
		*share = percent / 100
		return nil
	})
}

// build reads the files that a way names, and lets this process use its programs.
func (o *options) build(w way) (_ *trial.Build, err error) {
	b := w.Build
	o.tools.ROCm = o.libraries.LinkRocm
	b.LinkBuiltins, b.LinkROCm = o.libraries.LinkBuiltins, o.tools.ROCm != ""
	for _, path := range o.link {
		data, err := readInput(path)
		if err != nil {
			return nil, err
		}
		b.Link = append(b.Link, o.files.Add(path, data))
	}
	for _, file := range w.sources {
		if file.Data, err = file.Contents(); err != nil {
			return nil, err
		}
		file.Path = "" // it is read once, since it may be a pipe
		text := string(textfile.Normalize(file.Data))
		b.Pipelines = append(b.Pipelines, pipeline.Source{Name: file.Name, Text: text})
	}
	if b.Plugins, err = o.tools.AllowPlugins(w.plugins); err != nil {
		return nil, err
	}
	for _, command := range []string{b.Command, o.measure} {
		if command != "" && o.remote == nil {
			if err := o.tools.AllowCommand(command); err != nil {
				return nil, err
			}
		}
	}
	return &b, nil
}

// unit names what an outcome's cost is in.
func (o *options) unit() string {
	if o.measure != "" {
		return "measured microseconds"
	}
	return "estimated cycles"
}

// checkWritable finds out before a search whether its result can be kept.
func checkWritable(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("cannot write %s: it is a folder", path)
	} else if err == nil {
		return nil
	}
	if err := textfile.Write(path, nil); err != nil {
		return err
	}
	return os.Remove(path)
}
