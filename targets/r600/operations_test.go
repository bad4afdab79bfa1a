package r600_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/test/exectest"
)

var compiler = wavepipe.New()

func compile(t *testing.T, source string, options wavepipe.Options) ([]byte, error) {
	options.Triple, options.Verify = "r600", true
	return compiler.Compile(t.Context(), wavepipe.Source{Name: "in.ll", Data: []byte(source)}, options)
}

func load(t *testing.T, source string, options wavepipe.Options) (*sim.Program, error) {
	options.FileType = wavepipe.Object
	object, err := compile(t, source, options)
	if err != nil {
		return nil, err
	}
	return sim.Load(object)
}

// Every operation that is not refused for needing doubles gives what its definition says.
func TestOperations(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	ran := 0
	for _, o := range exectest.Operations() {
		if o.Define == nil || strings.Contains(o.String(), "double") || strings.Contains(o.Text, "amdgcn") {
			continue
		}
		if lanes := []int{0, 0, 0, 2, 3, 4}[r.IntN(6)]; lanes > 0 && o.Args[0].Bits <= 64 && !strings.Contains(o.Text, ".fp16") {
			o = o.Vector(lanes)
		}
		trial := exectest.NewTrial(o, r)
		trial.Flush = true
		source := strings.ReplaceAll(trial.Kernel("trial"), "amdgcn.workitem.id.x", "r600.read.tidig.x") + "declare i32 @llvm.r600.read.tidig.x()\n"
		level := []wavepipe.Level{wavepipe.O0, wavepipe.O2, wavepipe.O3}[r.IntN(3)]
		cpu := "cypress"
		if o.Result.Float == "" && r.IntN(2) == 0 { // integer results must be exact without FMA too
			cpu = "cedar"
		}
		program, err := load(t, source, wavepipe.Options{CPU: cpu, Level: level})
		if err != nil && strings.Contains(err.Error(), "double") {
			continue
		}
		var results []byte
		if err == nil {
			results, err = trial.Run(t.Context(), &exectest.Build{Program: program}, "trial")
		}
		if err == nil {
			err = trial.Judge(results, nil)
		}
		if ran++; err != nil {
			t.Errorf("%s on %s at %s: %v", o, cpu, level, err)
		}
	}
	if t.Logf("%d operations ran", ran); ran < 500 {
		t.Error("too few operations ran")
	}
}
