package gcn

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
	"github.com/wavepipe/wavepipe/test/testenv"
)

const bufferAt = 0x12_3456_7000

func tool(t testing.TB, name, input string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(testenv.LLVM(t, name), args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%.2000s", name, err, &stderr)
	}
	return out
}

// build runs an LLVM tool for a chip, which "/64" may follow, and loads what it makes.
func build(t testing.TB, name, chip, source string, attrs string) *Program {
	t.Helper()
	chip, wave64 := strings.CutSuffix(chip, "/64")
	if wave64 {
		attrs += ",+wavefrontsize64"
	}
	triple := "-mtriple"
	if name == "llvm-mc" {
		triple = "-triple"
	}
	p, err := Load(tool(t, name, source, triple+"=amdgcn-amd-amdhsa", "-mcpu="+chip, "-mattr="+attrs, "-filetype=obj"))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func assemble(t testing.TB, chip, source string) *Program {
	t.Helper()
	attrs := ""
	if strings.Contains(source, ".h,") {
		attrs = "+real-true16"
	} else if strings.HasPrefix(chip, "gfx11") {
		attrs = "-real-true16"
	}
	return build(t, "llvm-mc", chip, strings.ReplaceAll(source, ";", "\n"), attrs)
}

// call runs a function in the state that the files in testdata describe.
func call(p *Program, chip, function string) (Registers, error) {
	memory := p.NewMemory()
	memory.Map(machine.Region{Name: "the buffer", Base: bufferAt, Data: make([]byte, 1024)})
	const low, high = bufferAt & 0xffffffff, bufferAt >> 32
	options := machine.Options{MaxInstructions: 1000, Profile: true}
	lanes := make([]uint32, 32)
	if p.chip.Family < isa.GFX10 || strings.HasSuffix(chip, "/64") {
		options.WaveSize, lanes = 64, make([]uint32, 64)
	}
	for i := range lanes {
		lanes[i] = uint32(100 + i)
	}
	in := Registers{
		SGPRs: map[int]uint32{4: low, 5: high, 8: low, 9: high, 10: 1024, 11: uint32(b2u(p.chip.Family >= isa.GFX10)) * 3 << 28},
		VGPRs: map[int][]uint32{0: {0}, 1: lanes, 2: {low}, 3: {high}},
	}
	out, _, err := p.Call(context.Background(), function, in, memory, options)
	return out, err
}

type testCase struct{ header, lines []string }

func readCases(t *testing.T, path string) []testCase {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var cases []testCase
	for line := range strings.Lines(string(text)) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case strings.HasPrefix(line, "=="):
			cases = append(cases, testCase{header: strings.Fields(line)[1:]})
		default:
			cases[len(cases)-1].lines = append(cases[len(cases)-1].lines, line)
		}
	}
	return cases
}
