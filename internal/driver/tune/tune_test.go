package tune

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe/internal/driver/cli"
	"github.com/wavepipe/wavepipe/internal/driver/tune/trial"
	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/targets/gfx900"
	"github.com/wavepipe/wavepipe/test/testenv"
)

func TestMain(m *testing.M) {
	trial.ServeIfAsked(os.Args[1:])
	testscript.Main(m, map[string]func(){
		"llc":       func() { os.Exit(cli.LLC.Main(os.Args[1:])) },
		"wavetune":  func() { os.Exit(Main(os.Args[1:])) },
		"faulty":    func() { plugins.Serve(addToSub) },
		"slowchip":  serveSlowChip,
		"stopwatch": stopwatch,
	})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		for _, name := range []string{"faulty", "slowchip"} {
			path, _ := exec.LookPath(name)
			env.Setenv(strings.ToUpper(name), path)
		}
		env.Setenv("EXAMPLES", testenv.Root("examples"))
		env.Setenv("KERNELS", testenv.Kernels())
		env.Setenv("TMPDIR", os.TempDir()) // that of a script may be too long for a socket
		return nil
	}})
}

var addToSub = &pipeline.Pass{Name: "add-to-sub", Optional: true, Func: func(_ *pipeline.Context, f *ir.Func) error {
	for _, v := range f.Insts(f.Entry()) {
		if f.Op(v) == ir.Add {
			f.Rewrite(v, ir.Sub, f.Arg(v, 0), f.Arg(v, 1))
		}
	}
	return nil
}}

func serveSlowChip() {
	s := gfx900.Subtarget()
	s.Name, s.Chips = "slow", []string{"gfx900-slow"}
	s.Module = fx.Options(s.Module, fx.Decorate(func(s pipeline.Selection) pipeline.Selection {
		s.CPU = "gfx900"
		return s
	}, func(base pipeline.Presets) pipeline.Presets {
		presets := maps.Clone(base)
		presets["O2"] += "\nset(insert-waits<everywhere>)"
		return presets
	}))
	plugins.ServeSubtargets(s)
}

// stopwatch checks a launch, and reports its first argument over the instructions executed as the time.
func stopwatch() {
	check := func(err error) {
		if err != nil {
			fmt.Fprintln(os.Stderr, "a warning first\nerror:", err)
			os.Exit(1)
		}
	}
	scale, _ := strconv.ParseFloat(os.Args[1], 64)
	code, _ := os.ReadFile(os.Args[2])
	program, err := sim.Load(code)
	check(err)
	launch, err := sim.ReadLaunch(os.Args[3])
	check(err)
	result, err := program.Run(context.Background(), launch, sim.Options{})
	check(err)
	check(launch.Check(result))
	fmt.Printf("time: %.3f ns (median of 20 runs)\n", scale/float64(result.Stats.Instructions.Total))
}

// tiring does so many trials, and then fails.
type tiring struct {
	mutex      sync.Mutex
	left, done int
}

func (*tiring) Flags(*flags.Set) {}

func (r *tiring) Run(ctx context.Context, round trial.Round, done func(int, trial.Outcome) error) error {
	bench := trial.NewBench(&trial.Tools{}, round.Files.Fetch)
	defer bench.Close()
	return bench.Runner(3)(ctx, round, func(i int, o trial.Outcome) error {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if r.left == 0 {
			return errors.New("tired")
		}
		r.left, r.done = r.left-1, r.done+1
		return done(i, o)
	})
}

func TestAResumedSearchRepeatsNothingAndEndsTheSame(t *testing.T) {
	best := filepath.Join(t.TempDir(), "best")
	args := []string{"-mcpu=gfx1100", "-max=120", "-o", best, "-match=^(saxpy|bit_ops|narrow_ints|vector_add)$",
		testenv.Kernels()}
	whole, pieces := &tiring{left: -1}, &tiring{}
	if err := Tune(t.Context(), "", args, whole); err != nil {
		t.Fatal(err)
	}
	want, _ := os.ReadFile(best)
	os.Remove(best)
	for range whole.done/70 + 1 {
		pieces.left = 70
		if Tune(t.Context(), "", args, pieces) == nil {
			break
		}
	}
	if got, _ := os.ReadFile(best); string(got) != string(want) || pieces.done != whole.done || whole.done < 300 {
		t.Errorf("%d trials gave\n%s\nand %d in pieces\n%s", whole.done, want, pieces.done, got)
	}
}

func TestThePageBesideLLVM(t *testing.T) {
	const name = `<img src=x onerror=alert(1)> & "co"`
	folder := t.TempDir()
	for _, extension := range []string{".ll", ".json"} {
		for _, stem := range []string{name, "plain"} {
			if err := os.Symlink(testenv.Root("examples", "saxpy"+extension),
				filepath.Join(folder, stem+extension)); err != nil {
				t.Fatal(err)
			}
		}
	}
	path := filepath.Join(folder, "out.html")
	if err := Compare(t.Context(), "", []string{
		"-mcpu=gfx900", "-with=-O2", "-with=</script>=-passes=set(insert-waits<everywhere>)",
		"-with=llvm=" + testenv.LLVM(t, "llc") + " -O3", "-link-builtins", "-o", path, folder,
	}, nil); err != nil {
		t.Fatal(err)
	}
	page, _ := os.ReadFile(path)
	got := testenv.Browse(t, page, `
		const all = s => [...document.querySelectorAll(s)], texts = s => all(s).map(e => e.textContent).join("|");
		const words = s => [...new Set(all(s).map(e => e.textContent.split(" ")[0]))].join("|");
		const seen = [texts("#summary td:first-child"), texts("#summary td:nth-child(2)"), texts("#kernels a"), all("circle").length];
		all("#kernels button")[0].click();
		seen.push(texts("#kernels a"));
		byId("filter").value = "IMG";
		byId("filter").dispatchEvent(new Event("input"));
		seen.push(all("circle").length);
		all("#kernels a")[0].click();
		while (all("#assembly td").length === 0) await new Promise(resolve => setTimeout(resolve, 10));
		seen.push(texts("#kernel"), words(".added"), texts("#assembly tr:last-child td"), all("img").length);
		const long = Array.from({length: 5000}, (_, i) => "op" + i % 97), rows = pair(long, long.toSpliced(2500, 3));
		return [...seen, rows.length, rows.filter(row => !row[2]).length].join("\n");`)
	want := strings.Join([]string{
		"-O2|</script>|llvm", "2|2|2", name + "|plain", "8", "plain|" + name, "4",
		name + " on gfx900", "s_waitcnt", "s_endpgm|s_endpgm", "0", "5000", "3",
	}, "\n")
	if got != want {
		t.Errorf("the page shows\n%s\nwant\n%s", got, want)
	}
}
