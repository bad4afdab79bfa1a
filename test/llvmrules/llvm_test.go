// Package llvmrules checks our waits, hazard fixes and cache controls against the passes of LLVM 22.
package llvmrules

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/test/testenv"
)

const triple = "amdgcn-amd-amdhsa"

var compiler = wavepipe.New()

// A chip is a target with the switches that made it, written as "gfx1100,+cumode".
type chip struct {
	*isa.Target
	features string
}

func chipNamed(t *testing.T, name string) chip {
	t.Helper()
	cpu, features, _ := strings.Cut(name, ",")
	base, ok := isa.LookupChip(cpu)
	if !ok {
		t.Fatalf("there is no chip %s", cpu)
	}
	target, err := isa.NewTarget(base, features)
	if err != nil {
		t.Fatal(err)
	}
	return chip{target, features}
}

// forChips runs a test for each chip, side by side.
func forChips(t *testing.T, names string, test func(*testing.T, chip)) {
	testenv.LLVM(t, "llc")
	for name := range strings.FieldsSeq(names) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, chipNamed(t, name))
		})
	}
}

// compile returns our assembly for a module.
func (c chip) compile(t *testing.T, source wavepipe.Source) (string, error) {
	options := wavepipe.Options{Triple: triple, CPU: c.Name, Features: c.features, Passes: "set(emit<plain-wave64>)"}
	assembly, err := compiler.Compile(t.Context(), source, options)
	return string(assembly), err
}

// llvm runs llc or llvm-mc for the chip.
func (c chip) llvm(t *testing.T, program, input string, args ...string) string {
	t.Helper()
	output, err := c.tryLLVM(t, program, input, args...)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func (c chip) tryLLVM(t *testing.T, program, input string, args ...string) (string, error) {
	tripleFlag, features := "-mtriple=", c.features
	if program == "llvm-mc" {
		tripleFlag = "-triple="
	}
	if c.Has(isa.RealTrue16) {
		features += ",+real-true16"
	}
	args = append([]string{tripleFlag + triple, "-mcpu=" + c.Name, "-mattr=" + strings.TrimPrefix(features, ",")}, args...)
	cmd := exec.CommandContext(t.Context(), testenv.LLVM(t, program), args...)
	var messages bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &messages
	output, err := cmd.Output()
	if err != nil {
		text := messages.String()
		return "", fmt.Errorf("%s: %w\n%.1500s", program, err, text[max(strings.Index(text, "*** Bad machine code"), 0):])
	}
	return string(output), nil
}

// A function is the labels and instructions of one function of a listing.
type function struct {
	name   string
	kernel bool
	lines  []string
}

func isLabel(line string) bool { return strings.HasSuffix(line, ":") }

func functionsOf(assembly string) (all []function) {
	for body := range strings.SplitSeq(assembly, ",@function\n") {
		body, rest, found := strings.Cut(body, "\n.Lfunc_end")
		if !found {
			continue
		}
		var f function
		for line := range strings.Lines(body) {
			line, _, _ = strings.Cut(line, ";")
			switch line = strings.TrimSpace(line); {
			case f.name == "":
				f.name = strings.TrimSuffix(line, ":")
			case isLabel(line) || line != "" && line[0] != '.':
				f.lines = append(f.lines, line)
			}
		}
		f.kernel = strings.Contains(body+rest, ".amdhsa_kernel "+f.name+"\n")
		all = append(all, f)
	}
	return all
}
