package exectest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/test/progen"
)

// A Subject is a generated program, with what the host makes of it.
type Subject struct {
	*progen.Program
	// Source is the IR for the GPU, after the passes of LLVM's opt that give it its shape.
	Source string

	passes  string
	options progen.Options
	want    []byte
	random  *rand.Rand
	bench   *Bench
}

// NewSubject generates the program for a seed and runs it on the host.
func (b *Bench) NewSubject(ctx context.Context, seed uint64, options progen.Options) (*Subject, error) {
	s := &Subject{Program: progen.Generate(seed, options), options: options, random: rand.New(rand.NewPCG(seed, 1)), bench: b}
	s.passes = pick(s.random, "function(mem2reg)", "function(mem2reg)", "function(mem2reg,simplifycfg)", "function(mem2reg,early-cse,lcssa)", "default<O2>", "default<O2>", "")
	if options.Linkable {
		s.passes = "function(mem2reg)" // as its parts get
	} else if options.ForOpt {
		s.passes = pick(s.random, "", "", s.passes)
	}
	return s, b.prepare(ctx, s)
}

func (b *Bench) shaped(ctx context.Context, s *Subject) (string, error) {
	if s.passes == "" {
		return s.Device(), nil
	}
	triple := "amdgcn-amd-amdhsa"
	if s.options.R600 {
		triple = "r600"
	}
	if b.Opt == "" {
		passes := strings.Replace(s.passes, ",lcssa", "", 1) + ",function(dce),globaldce"
		text, err := b.Compiler.Optimize(ctx, wavepipe.Source{Data: []byte(s.Device())}, wavepipe.Options{Triple: triple, Passes: passes})
		return string(text), err
	}
	text, err := Command(ctx, s.Device(), b.Opt, "-S", "-mtriple="+triple, "-passes="+s.passes+",function(dce),globaldce")
	return string(text), err
}

func (b *Bench) prepare(ctx context.Context, s *Subject) (err error) {
	if s.Source, err = b.shaped(ctx, s); err != nil {
		return err
	}
	if b.LLI == "" {
		return b.runStock(ctx, s)
	}
	if s.want, err = Command(ctx, s.Host(), b.LLI, "-O0", "-jit-kind=mcjit", "-disable-lazy-compilation"); err == nil && len(s.want) != s.OutputBytes() {
		return fmt.Errorf("lli wrote %d bytes and not %d", len(s.want), s.OutputBytes())
	}
	return err
}

// runStock takes the results of the plainest build for the right ones.
func (b *Bench) runStock(ctx context.Context, s *Subject) error {
	plainest := Config{CPU: "gfx1100", Level: wavepipe.O0}
	if s.options.R600 {
		plainest.CPU, plainest.Triple = "cypress", "r600"
	}
	p, err := b.Stock().Ours(ctx, s.Source, plainest)
	if err != nil {
		return err
	}
	buffers, err := p.launch(ctx, s.Launch())
	if err == nil {
		s.want = buffers[0]
	}
	return err
}

// Check compiles and runs a subject, and compares its output with the host's.
func (b *Bench) Check(ctx context.Context, s *Subject, c Config) error {
	p, err := b.Ours(ctx, s.Source, c)
	if err != nil {
		return err
	}
	return s.Judge(ctx, p)
}

// OverBudget reports whether a check failed only because the program cannot fit the small budget
// of registers that it was given, or those of R600, where nothing is spilled.
func OverBudget(c Config, err error) bool {
	says := func(text string) bool { return err != nil && strings.Contains(err.Error(), text) }
	if strings.Contains(c.Passes, "allocate-registers<vgprs=") || c.Base != "" {
		return says("even with everything else spilled") || says("at once, and the function may use")
	}
	return c.Triple == "r600" && says("registers of the chip")
}

// Launch returns the launch that expects the right output.
func (s *Subject) Launch() *sim.Launch {
	launch := &sim.Launch{Kernel: progen.Kernel, Block: s.Block[:], DynamicLDS: s.DynamicLDS, Args: []sim.Arg{
		sim.Buffer(make([]byte, s.OutputBytes())), sim.Buffer(s.Input), sim.Value(s.Scalars[0]), sim.Value(s.Scalars[1]),
	}}
	for axis, groups := range s.Groups {
		launch.Grid = append(launch.Grid, groups*s.Block[axis])
	}
	launch.Args[0].Expect = s.want
	return launch
}

// Judge runs a build of the subject.
func (s *Subject) Judge(ctx context.Context, p *Build) error {
	buffers, err := p.launch(ctx, s.Launch())
	if err != nil {
		return err
	}
	for i, got := range buffers[0] {
		if got != s.want[i] {
			return fmt.Errorf("wrong output: %s is %#x, want %#x", s.Describe(i), got, s.want[i])
		}
	}
	return nil
}

// Reduce makes a failing subject smaller while it fails in the same way, or until the context ends.
// It returns how the subject then fails.
func (b *Bench) Reduce(ctx context.Context, s *Subject, failure error, check func(*Subject) error) error {
	manner := func(err error) string {
		var fault *sim.Fault
		if errors.As(err, &fault) {
			return fmt.Sprint(fault.Rule)
		}
		return fmt.Sprintf("%T", err)
	}
	s.Reduce(ctx, func() bool {
		smaller := *s
		if b.prepare(ctx, &smaller) != nil {
			return false
		}
		err := check(&smaller)
		if manner(err) != manner(failure) || ctx.Err() != nil {
			return false
		}
		*s, failure = smaller, err
		return true
	})
	return failure
}

// CheckLinked has LLVM compile every second function, beginning with the first or the second, and links them with ours.
func (b *Bench) CheckLinked(ctx context.Context, s *Subject, c Config, first int) error {
	// LLVM takes a function that it cannot see to need no more registers than those that it can.
	const greedy = "define hidden void @greedy() {\ncall void asm sideeffect \"\", \"~{v127},~{s99},~{vcc},~{flat_scratch}\"()\nret void\n}\n"
	var objects [2][]byte
	for side, compile := range []func(context.Context, string, Config) ([]byte, error){b.TheirObject, b.Object} {
		source, err := Command(ctx, s.Part(func(n int) bool { return (n+first)%2 == side }), b.Opt, "-S", "-mtriple=amdgcn-amd-amdhsa", "-passes=function(mem2reg),globaldce")
		if err != nil {
			return err
		}
		if objects[side], err = compile(ctx, string(source)+[]string{greedy, ""}[side], c); err != nil {
			return err
		}
	}
	p, err := b.link(ctx, c, objects[:]...)
	if err != nil {
		return err
	}
	return s.Judge(ctx, p)
}

// link links objects with lld, and loads the result.
func (b *Bench) link(ctx context.Context, c Config, objects ...[]byte) (*Build, error) {
	folder, err := os.MkdirTemp("", "wavepipe-link")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	args := []string{"-shared", "--no-undefined", "-o", "-"}
	for n, object := range objects {
		path := filepath.Join(folder, fmt.Sprint(n, ".o"))
		if err := os.WriteFile(path, object, 0o600); err != nil {
			return nil, err
		}
		args = append(args, path)
	}
	return c.load(Command(ctx, "", b.LLD, args...))
}
