package fuzz

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/test/testenv"
)

type untilFailure struct{ silent }

func (untilFailure) Seed(s Score) bool { return len(s.Failures) == 0 }

// find returns the first failure of a campaign with a plugin, which must have been made small.
func find(t *testing.T, plugin string, o Options) Failure {
	t.Helper()
	o.Plugins, o.Judge, o.Reduce = []string{plugin}, "stock", 5*time.Minute
	score, err := Watch(t.Context(), o, 1, 1000, 1, untilFailure{})
	if err != nil || len(score.Failures) != 1 {
		t.Fatalf("%v, with %v", err, score)
	}
	f := score.Failures[0]
	t.Logf("%v:\n%s", score, f.Files[f.Name])
	if lines := bytes.Count(f.Files[f.Name], []byte("\n")); lines >= 30 {
		t.Errorf("the program has %d lines", lines)
	}
	return f
}

func TestPlantedWrongCodeIsFoundAndReduced(t *testing.T) {
	t.Parallel()
	plugin := testenv.Build(t, "examples/plugins/cheapmul", "bits.Len64(factor.Imm)-1", "bits.Len64(factor.Imm)")
	f, folder := find(t, plugin, Options{CPUs: "gfx900", Plain: true}), t.TempDir()
	if err := f.Write(folder); err != nil || !strings.Contains(f.Message, "the stock build is right") {
		t.Fatalf("%v: %s", err, f.Message)
	}
	launch, err := sim.ReadLaunch(filepath.Join(folder, strings.TrimSuffix(f.Name, ".ll")+".json"))
	if err != nil {
		t.Fatal(err)
	}
	compiler := wavepipe.New()
	defer compiler.Close()
	for _, plugins := range [][]string{nil, {plugin}} {
		options := wavepipe.Options{CPU: "gfx900", FileType: wavepipe.CodeObject, Plugins: plugins}
		object, err := compiler.Compile(t.Context(), wavepipe.Source{Data: f.Files[f.Name]}, options)
		program, loadError := sim.Load(object)
		if err := errors.Join(err, loadError); err != nil {
			t.Fatal(err)
		}
		result, err := program.Run(t.Context(), launch, sim.Options{})
		if err == nil {
			err = launch.Check(result)
		}
		if (err == nil) != (plugins == nil) {
			t.Errorf("with the plugins %v, the files that were kept give: %v", plugins, err)
		}
	}
}

func TestPlantedCrashIsFoundWithItsStack(t *testing.T) {
	t.Parallel()
	plugin := testenv.Build(t, "examples/plugins/cheapmul", "in.Args[2]", "in.Args[3]")
	f := find(t, plugin, Options{CPUs: "gfx1100"})
	if !strings.Contains(f.Message, "index out of range") || !strings.Contains(f.Message, "\nmain.run(") {
		t.Error(f.Message)
	}
}

func TestPlantedAllocatorFaultIsProved(t *testing.T) {
	t.Parallel()
	plugin := testenv.Build(t, "examples/plugins/linearscan", "until >= lives[r].from", "until > lives[r].from+1")
	if f := find(t, plugin, Options{CPUs: "gfx1100"}); !strings.Contains(f.Message, "the register allocation is wrong") {
		t.Error(f.Message)
	}
}

func TestRightPluginsPass(t *testing.T) {
	t.Parallel()
	for plugin, o := range map[string]Options{
		"loadsfirst": {CPUs: "gfx942,gfx1200"},
		"linearscan": {CPUs: "gfx803,gfx90a,gfx1100"},
		"tunedchip":  {Rounds: 2},
	} {
		o.Plugins, o.Judge = []string{testenv.Build(t, "examples/plugins/"+plugin)}, "stock"
		score, err := Run(t.Context(), o, 1, 8, 2)
		if err != nil || len(score.Failures) > 0 || score.Checks-score.Unjudged < 4 {
			t.Errorf("%s: %v, with %v", plugin, err, score)
		}
		for _, f := range score.Failures {
			t.Log(f.Message)
		}
		if plugin == "loadsfirst" && score.Tallies["sampled builds that pass 'loads-first' changed"] == 0 {
			t.Errorf("the pass was not placed: %v", score.Tallies)
		}
	}
}

func TestSeedsAreCutShort(t *testing.T) {
	score, err := Run(t.Context(), Options{Judge: "stock", Rounds: 1000, SeedTime: time.Millisecond}, 1, 3, 1)
	if err != nil || score.Seeds != 3 || score.Tallies["seeds that -seed-time has cut short"] != 3 {
		t.Errorf("%v, with %v: %v", err, score, score.Tallies)
	}
}

func TestBadOptionsAreFoundFirst(t *testing.T) {
	for want, o := range map[string]Options{
		"no campaign":        {Kind: "program"},
		"unknown chip":       {CPUs: "gfx901"},
		"unknown pass":       {Passes: "disable<shedule>"},
		"cannot load plugin": {Plugins: []string{"absent"}},
		"lli or stock":       {Judge: "me"},
		"takes libraries":    {Kind: "library"},
	} {
		if score, err := Run(t.Context(), o, 1, 1, 1); err == nil || !strings.Contains(err.Error(), want) || score.Seeds > 0 {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
