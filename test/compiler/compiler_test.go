package compiler_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/targets"
	"github.com/wavepipe/wavepipe/test/testenv"

	"github.com/wavepipe/wavepipe"
)

func read(t testing.TB, path string) wavepipe.Source {
	if !filepath.IsAbs(path) {
		path = testenv.Root(path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return wavepipe.Source{Name: filepath.Base(path), Data: data}
}

func TestEveryChipHasOneSubtarget(t *testing.T) {
	var chips []string
	for _, s := range targets.All() {
		chips = append(chips, s.Chips...)
	}
	for _, name := range isa.ChipNames() {
		if i := slices.Index(chips, name); i < 0 || slices.Contains(chips[i+1:], name) {
			t.Errorf("%s is not in exactly one subtarget", name)
		}
	}
}

// After every machine pass, going through the text changes nothing in the output.
func TestMachineIRSurvivesAtEveryStage(t *testing.T) {
	kernels, _ := filepath.Glob(testenv.Kernels("*", "kernel.ll"))
	c := wavepipe.New()
	tried := 0
	for i, path := range kernels {
		source, options := read(t, path), wavepipe.Options{CPU: []string{"gfx900", "gfx1100", "gfx942", "gfx600", "gfx1250"}[i%5]}
		want, err := c.Compile(t.Context(), source, options)
		if err != nil || len(source.Data) > 30_000 {
			continue // it is for other chips, or takes long
		}
		tried++
		text, _ := c.Pipeline(t.Context(), options)
		steps := strings.Split(regexp.MustCompile(`[a-z-]*\(|\)`).ReplaceAllString(text, ""), ",")
		uses, selected := map[string]int{}, false
		for _, step := range steps[:len(steps)-1] {
			name, _, _ := strings.Cut(step, "<")
			uses[name]++
			if selected = selected || name == "select"; !selected || name == "point" {
				continue
			}
			stop, start := options, wavepipe.Options{StartAfter: name + "," + strconv.Itoa(uses[name])}
			stop.StopAfter = start.StartAfter
			got, err := c.Compile(t.Context(), source, stop)
			if err == nil {
				got, err = c.Compile(t.Context(), wavepipe.Source{Name: "saved.mir", Data: got}, start)
			}
			if err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s for %s differs through text after %s (%v)", path, options.CPU, name, err)
			}
		}
	}
	if tried < 20 {
		t.Errorf("only %d kernels compile", tried)
	}
}

func BenchmarkWarmSaxpy(b *testing.B) {
	c, source := wavepipe.New(), read(b, "examples/saxpy.ll")
	for b.Loop() {
		if _, err := c.Compile(b.Context(), source, wavepipe.Options{CPU: "gfx1100", FileType: wavepipe.CodeObject}); err != nil {
			b.Fatal(err)
		}
	}
}

func TestDocumentedMachineIRRuns(t *testing.T) {
	example := strings.Split(string(read(t, "docs/machine-ir.md").Data), "```")[1]
	code, err := wavepipe.New().Compile(t.Context(), wavepipe.Source{Name: "example.mir", Data: []byte(example)}, wavepipe.Options{StartAfter: "select", FileType: wavepipe.CodeObject, Verify: true})
	if err != nil {
		t.Fatal(err)
	}
	program, err := sim.Load(code)
	if err != nil {
		t.Fatal(err)
	}
	launch := &sim.Launch{Kernel: "double", Grid: []int{2}, Block: []int{2}, Args: []sim.Arg{sim.Buffer([]float32{1.5, -4})}}
	result, err := program.Run(t.Context(), launch, sim.Options{})
	if err != nil || !slices.Equal(sim.Elements[float32](result.Buffers[0]), []float32{3, -8}) {
		t.Error(result, err)
	}
}
