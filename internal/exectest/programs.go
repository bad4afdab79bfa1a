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
	"github.com/wavepipe/wavepipe/internal/progen"
	"github.com/wavepipe/wavepipe/sim"
)

// A Subject is a generated program, with what the host makes of it.
type Subject struct {
	*progen.Program
	// Source is the IR for the GPU, after the passes of LLVM's opt that give it its shape.
	Source string

	passes string
	want   []byte
	random *rand.Rand
}

// NewSubject generates the program for a seed and runs it on the host.
func (b *Bench) NewSubject(ctx context.Context, seed uint64, options progen.Options) (*Subject, error) {
	s := &Subject{Program: progen.Generate(seed, options), random: rand.New(rand.NewPCG(seed, 1))}
	s.passes = []string{"function(mem2reg)", "function(mem2reg)", "function(mem2reg,simplifycfg)", "function(mem2reg,early-cse,lcssa)", "default<O2>", "default<O2>", "verify"}[s.random.IntN(7)]
	return s, b.prepare(ctx, s)
}

func (b *Bench) shaped(ctx context.Context, s *Subject, source string) (string, error) {
	text, err := Command(ctx, source, b.Opt, "-S", "-mtriple=amdgcn-amd-amdhsa", "-passes="+s.passes+",function(dce),globaldce")
	return string(text), err
}

func (b *Bench) prepare(ctx context.Context, s *Subject) (err error) {
	if s.Source, err = b.shaped(ctx, s, s.Device()); err != nil {
		return err
	}
	if s.want, err = Command(ctx, s.Host(), b.LLI, "-O0"); err == nil && len(s.want) != s.OutputBytes() {
		return fmt.Errorf("lli wrote %d bytes and not %d", len(s.want), s.OutputBytes())
	}
	return err
}

// Configs returns a way to compile the program for each chip that can run it: a level, a preset or a small budget of registers.
func (s *Subject) Configs() []Config {
	var list []Config
	optional := strings.Fields("infer-inputs annotate-memory fold-modifiers merge-memory dead-code coalesce schedule layout-branches shrink post-schedule")
	relatives := map[string]string{
		"gfx600": "gfx601", "gfx700": "gfx701 gfx704", "gfx803": "gfx801 gfx802 gfx810", "gfx900": "gfx902 gfx906 gfx908",
		"gfx1030": "gfx1031", "gfx1100": "gfx1102 gfx1150 gfx1151", "gfx1200": "gfx1201",
	}
	for _, c := range Chips() {
		switch r := s.random; r.IntN(12) {
		case 0:
			c.Level = wavepipe.O0
		case 1:
			c.Level = []wavepipe.Level{wavepipe.O1, wavepipe.O3, wavepipe.O3}[r.IntN(3)]
		case 2:
			c.Passes = "default<" + []string{"llvm18", "global-isel"}[r.IntN(2)] + ">"
		case 3:
			c.Passes = "disable<" + optional[r.IntN(len(optional))] + ">"
		case 7: // only HSA gives flat access to scratch, and a stack of unknown size
			if !s.Flat && s.Functions() == 1 && !strings.Contains(s.Source, "stacksave") {
				c.Triple = []string{"amdgcn", "amdgcn-mesa-mesa3d"}[r.IntN(2)]
			}
		case 4, 5, 6:
			vgprs, sgprs := 12+r.IntN(20), 30+r.IntN(12)
			if s.Functions() > 1 || strings.Contains(s.Source, "stacksave") { // the calling convention has registers of its own
				vgprs, sgprs = vgprs+30, sgprs+18
			}
			c.Passes = fmt.Sprintf("set(allocate-registers<vgprs=%d;sgprs=%d>)", vgprs, sgprs)
		}
		if !s.Flat || c.CPU != "gfx600" {
			if others := strings.Fields(relatives[c.CPU]); len(others) > 0 && s.random.IntN(3) == 0 {
				c.CPU = others[s.random.IntN(len(others))]
			}
			list = append(list, c)
		}
	}
	return list
}

// Check compiles and runs a subject, and compares its output with the host's.
func (b *Bench) Check(ctx context.Context, s *Subject, c Config) error {
	p, err := b.Ours(ctx, s.Source, c)
	if err != nil {
		return err
	}
	return s.Judge(ctx, p)
}

// Judge runs a build of the subject.
func (s *Subject) Judge(ctx context.Context, p *sim.Program) error {
	buffers, err := run(ctx, p, progen.Kernel, s.Items, sim.Buffer(make([]byte, len(s.want))), sim.Buffer(s.Input), sim.Value(s.Scalars[0]), sim.Value(s.Scalars[1]))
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
func (b *Bench) Reduce(ctx context.Context, s *Subject, check func(*Subject) error) {
	manner := func(err error) string {
		var fault *sim.Fault
		if errors.As(err, &fault) {
			return fmt.Sprint(fault.Rule)
		}
		return fmt.Sprintf("%T", err)
	}
	first := manner(check(s))
	s.Reduce(func() bool {
		smaller := *s
		if b.prepare(ctx, &smaller) != nil || manner(check(&smaller)) != first || ctx.Err() != nil {
			return false
		}
		*s = smaller
		return true
	})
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
	p, err := b.Link(ctx, objects[:]...)
	if err != nil {
		return err
	}
	return s.Judge(ctx, p)
}

// Link links objects with lld, and loads the result.
func (b *Bench) Link(ctx context.Context, objects ...[]byte) (*sim.Program, error) {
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
	return load(Command(ctx, "", b.LLD, args...))
}
