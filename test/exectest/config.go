// Package exectest checks the compiler by running what it makes. Results from the simulator are
// compared with plain definitions in Go, with llc's build of the same IR, or with lli on the host.
package exectest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/sim"
)

// Config is one way to compile.
type Config struct {
	CPU, Features string
	Triple        string // empty for HSA
	Level         wavepipe.Level
	Passes        string
	// Optimize has the passes that our own opt runs first, if any.
	Optimize string
	// Base is the built-in chip from which a plugin's CPU is derived.
	Base string
}

// Chip returns the built-in chip that runs the code.
func (c Config) Chip() string { return cmp.Or(c.Base, c.CPU) }

// Simpler returns the configurations that lack one thing of this one's, but keep its waves and its launch.
func (c Config) Simpler() (list []Config) {
	add := func(change func(*Config)) {
		simpler := c
		if change(&simpler); simpler != c {
			list = append(list, simpler)
		}
	}
	add(func(c *Config) { c.Level = "" })
	add(func(c *Config) { c.Optimize = "" })
	edits := regexp.MustCompile(`[^,(]+(\([^)]*\))?`).FindAllString(c.Passes, -1)
	for i := 0; i < len(edits) && strings.Join(edits, ",") == c.Passes; i++ {
		add(func(c *Config) { c.Passes = strings.Join(slices.Delete(slices.Clone(edits), i, i+1), ",") })
	}
	return list
}

// SimOptions returns what the simulator must be told, since a file for no OS does not say the size of its waves.
func (c Config) SimOptions() (options sim.Options) {
	if strings.Contains(c.Features, "+wavefrontsize64") {
		options.WaveSize = 64
	}
	return options
}

// Chips returns one configuration for each kind of chip and wave size.
func Chips() []Config {
	var list []Config
	for cpu := range strings.FieldsSeq("gfx600 gfx700 gfx803 gfx900 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1200 gfx1250") {
		list = append(list, Config{CPU: cpu})
	}
	for cpu := range strings.FieldsSeq("gfx1010 gfx1030 gfx1100 gfx1200") {
		list = append(list, Config{CPU: cpu, Features: "+wavefrontsize64"})
	}
	return list
}

func (c Config) triple() string {
	return cmp.Or(c.Triple, "amdgcn-amd-amdhsa")
}

// String returns the flags that make llc compile in this way.
func (c Config) String() string {
	flags := "-mcpu=" + c.CPU
	if c.Triple != "" {
		flags += " -mtriple=" + c.triple()
	}
	if c.Features != "" {
		flags += " -mattr=" + c.Features
	}
	if c.Level != "" {
		flags += " -" + string(c.Level)
	}
	if c.Passes != "" {
		flags += " -passes='" + c.Passes + "'"
	}
	if c.Optimize != "" {
		flags += " after opt -passes='" + c.Optimize + "'"
	}
	return flags
}

// Bench holds a compiler and the paths of the LLVM programs that judge it. Those that a check does not need may be empty.
type Bench struct {
	Compiler           *wavepipe.Compiler
	LLC, LLI, LLD, Opt string

	variety *Variety
}

// ErrStuck is the error of a pass that goes on long after its compile has been stopped.
var ErrStuck = errors.New("a pass does not end")

// Object compiles IR to a relocatable object, verifying the code after every pass.
func (b *Bench) Object(ctx context.Context, source string, c Config) ([]byte, error) {
	const patience = 15 * time.Second // a compile stops only between passes
	var object []byte
	done := make(chan error, 1)
	go func() {
		var err error
		object, err = b.compile(ctx, source, c)
		done <- err
	}()
	select {
	case err := <-done:
		return object, err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return nil, cmp.Or(ctx.Err(), err)
	case <-time.After(patience):
		return nil, ErrStuck
	}
}

func (b *Bench) compile(ctx context.Context, source string, c Config) (_ []byte, err error) {
	input, options := wavepipe.Source{Name: "in.ll", Data: []byte(source)}, b.options(c)
	if first := options; c.Optimize != "" {
		first.Level, first.Passes = "", c.Optimize
		if input.Data, err = b.Compiler.Optimize(ctx, input, first); err != nil {
			return nil, err
		}
	}
	options.FileType = wavepipe.Object
	return b.Compiler.Compile(ctx, input, options)
}

// Ours compiles and loads IR.
func (b *Bench) Ours(ctx context.Context, source string, c Config) (*Build, error) {
	return c.load(b.Object(ctx, source, c))
}

// TheirObject is Object by LLVM.
func (b *Bench) TheirObject(ctx context.Context, source string, c Config) ([]byte, error) {
	flags := []string{"-mtriple=" + c.triple(), "-mcpu=" + c.Chip(), "-mattr=" + c.Features, "-filetype=obj", "-o", "-"}
	if strings.HasPrefix(c.Chip(), "gfx8") { // where this pass of llc-22 can loop for ever
		flags = append(flags, "-amdgpu-sdwa-peephole=false")
	}
	return Command(ctx, source, b.LLC, flags...)
}

// Theirs is Ours by LLVM.
func (b *Bench) Theirs(ctx context.Context, source string, c Config) (*Build, error) {
	return c.load(b.TheirObject(ctx, source, c))
}

// A Build is loaded code.
type Build struct {
	*sim.Program
	options sim.Options
}

func (c Config) load(object []byte, err error) (*Build, error) {
	if err != nil {
		return nil, err
	}
	b := &Build{options: c.SimOptions()}
	b.Program, err = sim.Load(object)
	return b, err
}

// Command runs a program on some input and returns its output.
func Command(ctx context.Context, input, program string, args ...string) ([]byte, error) {
	var messages bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &messages
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %.300s", program, err, &messages)
	}
	return output, nil
}

// run launches one work-group and returns its buffers.
func run(ctx context.Context, p *Build, kernel string, items int, args ...sim.Arg) ([][]byte, error) {
	return p.launch(ctx, &sim.Launch{Kernel: kernel, Grid: []int{items}, Block: []int{items}, Args: args})
}

func (p *Build) launch(ctx context.Context, launch *sim.Launch) ([][]byte, error) {
	result, err := p.Run(ctx, launch, p.options)
	if err != nil {
		return nil, err
	}
	return result.Buffers, nil
}

// Check runs a launch, and compares its results with those that it expects.
func (p *Build) Check(ctx context.Context, launch *sim.Launch) error {
	result, err := p.Run(ctx, launch, p.options)
	if err != nil {
		return err
	}
	return launch.Check(result)
}
