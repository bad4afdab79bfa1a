// Package latetest runs the test files of the passes that follow register allocation.
//
// A file is a list of cases. Each starts with "case NAME: CHIP..." and goes on with machine IR.
// A line that starts with "+" is assembly that the pass must add there, and nothing else may be added.
// A line that starts with "=" is assembly that the instruction before it must have become.
// A chip may carry switches, as in gfx1100,+wavefrontsize64. In the code, s[8:9] and v[0:1] hold
// the address of a buffer, s[12:15] is its descriptor, and the other low registers are zero.
package latetest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir/text"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/targets"
)

// Suite says how the cases of a file are run.
type Suite struct {
	// Before are the passes that run in any event, and Pass the one under test, with its options after spaces.
	Before []string
	Pass   string
	// Needed says that the simulator must refuse a case's code without what the pass adds.
	// A case whose name ends in "?" is excused: the pass is more careful there than the simulator.
	Needed bool
}

type testCase struct {
	name  string
	chips []string
	lines []string
}

// Run runs the cases of a file, and returns their names.
func (s Suite) Run(t *testing.T, file string) (names []string) {
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var cases []testCase
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSpace(line)
		if header, ok := strings.CutPrefix(line, "case "); ok {
			name, chips, _ := strings.Cut(header, ":")
			cases = append(cases, testCase{name: name, chips: strings.Fields(chips)})
		} else if line != "" && line[0] != '#' {
			cases[len(cases)-1].lines = append(cases[len(cases)-1].lines, line)
		}
	}
	for _, c := range cases {
		names = append(names, strings.TrimSuffix(c.name, "?"))
		for _, chip := range c.chips {
			t.Run(c.name+"/"+chip, func(t *testing.T) { s.runCase(t, c, chip) })
		}
	}
	return names
}

func (c testCase) source(chip string) string {
	cpu, features, _ := strings.Cut(chip, ",")
	code := slices.DeleteFunc(slices.Clone(c.lines), func(line string) bool { return line[0] == '+' || line[0] == '=' })
	abi := "abi role=shader"
	if strings.HasPrefix(code[0], "abi ") {
		abi, code = code[0], code[1:]
	}
	if !strings.HasPrefix(code[0], "bb0:") {
		code = slices.Insert(code, 0, "bb0:")
	}
	if !strings.Contains(code[len(code)-1], "s_setpc_b64") {
		code = append(code, "s_endpgm")
	}
	return fmt.Sprintf("wavepipe-mir 1\ncpu %s\nfeatures %s\nfunc @f {\n%s\n%s\n%s\n}\n", cpu, features, Properties, abi, strings.Join(code, "\n"))
}

// Properties is the line that says a machine function is ready for the late passes.
const Properties = "properties selected,operands-legal,no-phis,exec-masked,registers-assigned,frame-lowered,copies-lowered"

func (s Suite) runCase(t *testing.T, c testCase, chip string) {
	source, with := c.source(chip), append(slices.Clone(s.Before), s.Pass)
	got := Instructions(MustCompile(t, source, pipeline.Env{}, with...))
	rest, last := got, ""
	for _, line := range c.lines {
		want := strings.TrimSpace(line[1:])
		switch {
		case strings.HasPrefix(line, "bb") || strings.HasPrefix(line, "abi ") || strings.HasPrefix(line, "fence"):
			continue
		case line[0] == '=':
			rest = slices.Insert(slices.Clone(rest), 0, last)
		case line[0] != '+':
			want = ""
		}
		if len(rest) == 0 || want != "" && rest[0] != want || want == "" && isAdded(rest[0]) && !isAdded(line) {
			t.Fatalf("the code parts from the case at %q:\n%s", line, strings.Join(got, "\n"))
		}
		last, rest = rest[0], rest[1:]
	}
	if len(rest) > 1 {
		t.Fatalf("there is more code than the case has:\n%s", strings.Join(got, "\n"))
	}
	if !s.Needed {
		return
	}
	object := pipeline.Env{FileType: pipeline.Object}
	if err := simulate(t, MustCompile(t, source, object, with...), chip); err != nil {
		t.Errorf("with the pass: %v", err)
	}
	if slices.ContainsFunc(c.lines, func(line string) bool { return line[0] == '+' }) && !strings.HasSuffix(c.name, "?") {
		err := simulate(t, MustCompile(t, source, object, s.Before...), chip)
		if _, ok := errors.AsType[*sim.Fault](err); !ok {
			t.Errorf("without the pass the simulator must object; got %v", err)
		}
	}
}

func isAdded(line string) bool {
	return slices.ContainsFunc([]string{"s_wait", "s_nop", "v_nop", "s_delay", "s_clause", "s_sendmsg"},
		func(prefix string) bool { return strings.HasPrefix(line, prefix) })
}

// Instructions returns the instructions of an assembly file.
func Instructions(assembly []byte) (lines []string) {
	for line := range strings.Lines(string(assembly)) {
		if _, comment, found := strings.Cut(line, " ; "); found && strings.HasPrefix(line, "\t.long") {
			line = "\t" + comment
		}
		if len(line) > 2 && line[0] == '\t' && line[1] != '.' && line[1] != ';' && line[1] != '\t' {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

func simulate(t *testing.T, object []byte, chip string) error {
	program, err := sim.Load(object)
	if err != nil {
		t.Fatal(err)
	}
	const size, registers = 1024, 104
	call := sim.Call{Function: "f", SGPRs: map[int]uint32{}, VGPRs: map[int][]uint32{}, Buffers: [][]byte{make([]byte, size)}}
	for r := range registers {
		call.VGPRs[r] = []uint32{0}
		if r >= 4 && r < 30 {
			call.SGPRs[r] = 0
		}
	}
	lo, hi := uint32(sim.BufferAddress(0)), uint32(sim.BufferAddress(0)>>32)
	call.SGPRs[8], call.SGPRs[9], call.VGPRs[0], call.VGPRs[1] = lo, hi, []uint32{lo}, []uint32{hi}
	call.SGPRs[12], call.SGPRs[13], call.SGPRs[14], call.SGPRs[15] = lo, hi, size, 0x31027000
	var options sim.Options
	if strings.Contains(chip, "+wavefrontsize64") {
		options.WaveSize = 64
	}
	_, err = program.Call(t.Context(), call, options)
	if fault, ok := errors.AsType[*sim.Fault](err); ok && fault.Rule == "unsupported" {
		t.Fatalf("the code cannot be run: %v", err)
	}
	return err
}

// Parts is what the subtarget of a chip provides.
type Parts struct {
	fx.In
	Passes  []*pipeline.Pass `group:"passes"`
	Target  *isa.Target
	Hazards machine.Hazards
}

// PartsOf composes the built-in subtarget of a chip.
func PartsOf(cpu, features string) (parts Parts, err error) {
	for _, s := range targets.All() {
		if slices.Contains(s.Chips, cpu) {
			selection := fx.Supply(pipeline.Selection{CPU: cpu, Features: features})
			err = fx.New(fx.NopLogger, selection, s.Module, fx.Invoke(func(p Parts) { parts = p })).Err()
			return parts, err
		}
	}
	return parts, fmt.Errorf("unknown chip %s", cpu)
}

// MustCompile is Compile for input that has no fault.
func MustCompile(t testing.TB, source string, env pipeline.Env, passes ...string) []byte {
	t.Helper()
	output, err := Compile(source, env, passes...)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

// Compile runs the passes and then emit, without asking whether the code is ready for them.
func Compile(source string, env pipeline.Env, passes ...string) ([]byte, error) {
	file, err := text.ParseFile("test.mir", []byte(source))
	if err != nil {
		return nil, err
	}
	parts, err := PartsOf(file.CPU, file.Features)
	if err != nil {
		return nil, err
	}
	job := &pipeline.Job{Module: file.Module, Env: env, Trusted: true, Target: parts.Target}
	if job.Machine, job.Props, err = file.Funcs(func(*ir.Func) (*isa.Target, error) { return job.Target, nil }); err != nil {
		return nil, err
	}
	var steps pipeline.Pipeline
	for _, use := range append(slices.Clone(passes), "emit") {
		words := strings.Fields(use)
		i := slices.IndexFunc(parts.Passes, func(p *pipeline.Pass) bool { return p.Name == words[0] })
		step, err := pipeline.NewStep(parts.Passes[i], words[1:]...)
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return steps.Run(context.Background(), job)
}
