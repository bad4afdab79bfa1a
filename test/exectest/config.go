// Package exectest checks the compiler by running what it makes. Results from the simulator are
// compared with plain definitions in Go, with llc's build of the same IR, or with lli on the host.
package exectest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"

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
}

// Object compiles IR to a relocatable object, verifying the code after every pass.
func (b *Bench) Object(ctx context.Context, source string, c Config) (_ []byte, err error) {
	input := wavepipe.Source{Name: "in.ll", Data: []byte(source)}
	options := wavepipe.Options{Triple: c.triple(), CPU: c.CPU, Features: c.Features, Passes: c.Optimize, Verify: true, Workers: 1}
	if c.Optimize != "" {
		if input.Data, err = b.Compiler.Optimize(ctx, input, options); err != nil {
			return nil, err
		}
	}
	options.Level, options.Passes, options.FileType = c.Level, c.Passes, wavepipe.Object
	return b.Compiler.Compile(ctx, input, options)
}

// Ours compiles and loads IR.
func (b *Bench) Ours(ctx context.Context, source string, c Config) (*Build, error) {
	return c.load(b.Object(ctx, source, c))
}

// TheirObject is Object by LLVM.
func (b *Bench) TheirObject(ctx context.Context, source string, c Config) ([]byte, error) {
	return Command(ctx, source, b.LLC, "-mtriple="+c.triple(), "-mcpu="+c.CPU, "-mattr="+c.Features, "-filetype=obj", "-o", "-")
}

// Theirs is Ours by LLVM.
func (b *Bench) Theirs(ctx context.Context, source string, c Config) (*Build, error) {
	return c.load(b.TheirObject(ctx, source, c))
}

// A Build is loaded code, with the size of its waves, which a file for no OS does not say.
type Build struct {
	*sim.Program
	waveSize int
}

func (c Config) load(object []byte, err error) (*Build, error) {
	if err != nil {
		return nil, err
	}
	b := &Build{}
	if strings.Contains(c.Features, "+wavefrontsize64") {
		b.waveSize = 64
	}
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
	result, err := p.Run(ctx, launch, sim.Options{WaveSize: p.waveSize})
	if err != nil {
		return nil, err
	}
	return result.Buffers, nil
}
