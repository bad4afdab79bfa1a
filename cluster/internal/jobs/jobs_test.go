package jobs

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/wavepipe/wavepipe/cluster/internal/devserver"
	"github.com/wavepipe/wavepipe/internal/driver/tune"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins"
	"github.com/wavepipe/wavepipe/test/fuzz"
	"github.com/wavepipe/wavepipe/test/testenv"
)

var candidates = flag.Int("candidates", 4000, "the size of the sweep, a multiple of 200")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"wavecluster": func() { os.Exit(Main(os.Args[1:])) },
		"wavetune":    func() { os.Exit(tune.Main(os.Args[1:])) },
		"faulty":      func() { plugins.Serve(addToSub) },
	})
}

var addToSub = &pipeline.Pass{Name: "add-to-sub", Optional: true, Func: func(_ *pipeline.Context, f *ir.Func) error {
	for _, v := range f.Insts(f.Entry()) {
		if f.Op(v) == ir.Add {
			f.Rewrite(v, ir.Sub, f.Arg(v, 0), f.Arg(v, 1))
		}
	}
	return nil
}}

// example is a path in the checkout, of which this module is a folder.
func example(name string) string { return testenv.Root("..", "examples", name) }

type process struct {
	*exec.Cmd
	out, log bytes.Buffer
}

// start runs a program in a folder, where the worker's is not the submitter's.
func start(t *testing.T, folder string, args ...string) *process {
	p := &process{Cmd: exec.CommandContext(t.Context(), args[0], args[1:]...)}
	p.Dir, p.Stdout, p.Stderr = folder, &p.out, &p.log
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Wait() })
	return p
}

func (p *process) output(t *testing.T) string {
	t.Helper()
	if err := p.Wait(); err != nil {
		t.Fatalf("%v: %v\n%s%s", p.Args, err, &p.out, &p.log)
	}
	return p.out.String()
}

func (p *process) fails(t *testing.T, want string) {
	t.Helper()
	if err := p.Wait(); err == nil || !strings.Contains(p.log.String(), want) {
		t.Fatalf("%v: %v, and not %q\n%s%s", p.Args, err, want, &p.out, &p.log)
	}
}

func (p *process) cpu() time.Duration { return p.ProcessState.UserTime() + p.ProcessState.SystemTime() }

// sweep returns the arguments of a sweep, and writes its space.
func sweep(t *testing.T) []string {
	var budgets []string
	for n := range *candidates/200 - 1 {
		budgets = append(budgets, fmt.Sprint(4+n))
	}
	path := filepath.Join(t.TempDir(), "space")
	if err := os.WriteFile(path, fmt.Appendf(nil, `
		default<O3>
		set(schedule<strategy={source,latency}>) | disable<schedule> | disable<post-schedule>
		disable<{shrink,coalesce,fold-modifiers,select}>
		set(insert-waits<everywhere>) | disable<{form-clauses,insert-delay-alu}>
		set(allocate-registers<vgprs={%s}>)`, strings.Join(budgets, ",")), 0o666); err != nil {
		t.Fatal(err)
	}
	return []string{"-mcpu=gfx1100", "-journal=journal", "-max=2000000",
		"-space=" + path, example("saxpy.ll"), example("saxpy.json")}
}

// results returns a journal's outcomes, in a fixed order.
func results(folder string) []string {
	text, _ := os.ReadFile(filepath.Join(folder, "journal"))
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")[1:]
	slices.Sort(lines)
	return lines
}

func TestASweepOutlivesAWorkerTheServerAndItsSubmitter(t *testing.T) {
	server, args, here, there := devserver.Start(t), sweep(t), t.TempDir(), t.TempDir()
	local := start(t, here, append([]string{"wavetune"}, args...)...)
	want := local.output(t)

	work := []string{"wavecluster", "worker", "-j1", "-address=" + server.Address}
	doomed, survivor := start(t, t.TempDir(), work...), start(t, t.TempDir(), work...)
	submit := append([]string{"wavecluster", "tune", "-patience=3", "-ahead=4",
		fmt.Sprint("-batch=", *candidates/80), "-address=" + server.Address}, args...)
	interrupted := start(t, there, submit...)
	at := func(share float64) {
		goal := int(share * float64(*candidates))
		for began := time.Now(); len(results(there)) < goal; time.Sleep(20 * time.Millisecond) {
			if time.Since(began) > 5*time.Minute {
				t.Fatalf("the sweep stands at %d", len(results(there)))
			}
		}
		if len(results(there)) >= *candidates {
			t.Fatal("the sweep was over too soon")
		}
	}
	at(0.1)
	if err := interrupted.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	interrupted.fails(t, "the same command goes on from there")
	submitter := start(t, there, submit...)
	at(0.3)
	if err := doomed.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	at(0.5)
	server.Restart()

	got := submitter.output(t)
	if got != want || !strings.Contains(got, fmt.Sprint("\n", *candidates, " candidates")) {
		t.Errorf("the cluster says\n%s\nand one machine\n%s", got, want)
	}
	if a, b := results(here), results(there); len(a) != *candidates || !slices.Equal(a, b) {
		t.Errorf("the %d outcomes of one machine are not the cluster's %d", len(a), len(b))
	}
	if err := survivor.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	survivor.output(t)
	doomed.fails(t, "Working on the queue")
	server.Kill()
	each := func(d time.Duration) time.Duration { return d / time.Duration(*candidates) }
	t.Logf("processor time for each candidate: one machine %v; workers %v, submitter %v, server %v\n%s%s",
		each(local.cpu()),
		each(doomed.cpu()+survivor.cpu()), each(interrupted.cpu()+submitter.cpu()),
		each(server.CPU), &local.log, &submitter.log)
}

func TestComparingUsesOnlyTheOperatorsPrograms(t *testing.T) {
	server, here := devserver.Start(t), t.TempDir()
	faulty, llc := testenv.Program(t, "faulty"), testenv.LLVM(t, "llc")
	start(t, t.TempDir(), "wavecluster", "worker", "-address="+server.Address, "-queue=bare")
	start(t, t.TempDir(), "wavecluster", "worker",
		"-address="+server.Address, "-load-pass-plugin="+faulty, "-allow-command="+llc)
	compare := func(program string, args ...string) *process {
		return start(t, here,
			slices.Concat([]string{program, "compare", "-mcpu=gfx900,gfx1100", "-o=out.csv", "-with=-O2",
				"-match=^(saxpy|crc32|vector_add)$", testenv.Root("..", "test", "kernels")}, args)...)
	}
	mine, theirs := "-with=mine=-passes=at<start>(add-to-sub) -load-pass-plugin="+faulty, "-with="+llc
	compare("wavecluster", "-address="+server.Address, "-queue=bare", mine).
		fails(t, "the worker was not given the plugin faulty")
	compare("wavecluster", "-address="+server.Address, "-queue=bare", theirs).
		fails(t, "the worker was not given the command")

	table := func(p *process) string {
		p.fails(t, `"mine" fails where another way does not`)
		text, _ := os.ReadFile(filepath.Join(here, "out.csv"))
		compileTime := regexp.MustCompile(`(?m)^((?:[^,]*,){9})[\d.]+`)
		return compileTime.ReplaceAllString(string(text), "$1")
	}
	got := table(compare("wavecluster", "-address="+server.Address, mine, theirs))
	if want := table(compare("wavetune", mine, theirs)); got != want || strings.Count(got, "\n") != 19 {
		t.Errorf("the cluster says\n%s\nand one machine\n%s", got, want)
	}
}

func TestACampaignFindsWhatOneMachineFinds(t *testing.T) {
	server, here, faulty := devserver.Start(t), t.TempDir(), testenv.Program(t, "faulty")
	theirs := filepath.Join(t.TempDir(), "faulty") // at another path
	if err := os.Symlink(faulty, theirs); err != nil {
		t.Fatal(err)
	}
	start(t, t.TempDir(), "wavecluster", "worker", "-address="+server.Address, "-queue=bare")
	start(t, t.TempDir(), "wavecluster", "worker", "-address="+server.Address, "-load-pass-plugin="+theirs)
	submit := func(args ...string) *process {
		return start(t, here, append([]string{"wavecluster", "fuzz", "-address=" + server.Address,
			"-judge=stock", "-mcpu=gfx900", "-plain", "-reduce=0s", "-seed=3", "-n=5", "-batch=2"}, args...)...)
	}
	o := fuzz.Options{Judge: "stock", CPUs: "gfx900", Plain: true}
	want, err := fuzz.Run(t.Context(), o, 3, 5, 1)
	if got := submit().output(t); err != nil || !strings.HasSuffix(got, want.String()+"\n") || want.Checks == 0 {
		t.Errorf("the cluster says %s, and one machine %v, %v", got, want, err)
	}

	o.Plugins, o.Passes = []string{faulty}, "at<start>(add-to-sub)"
	broken := []string{"-load-pass-plugin=" + faulty, "-passes=" + o.Passes}
	submit(append(broken, "-queue=bare")...).fails(t, "the worker was not given the plugin")
	submit(broken...).fails(t, "the failing IR is in wavefuzz-failures")
	if want, err = fuzz.Run(t.Context(), o, 3, 5, 1); err != nil || len(want.Failures) == 0 {
		t.Fatal(want, err)
	}
	for _, failure := range want.Failures {
		got, err := os.ReadFile(filepath.Join(here, "wavefuzz-failures", failure.Name))
		if !bytes.Equal(got, failure.Files[failure.Name]) {
			t.Errorf("%s: %v\n%.300s\nwant\n%.300s", failure.Name, err, got, failure.Files[failure.Name])
		}
	}
	submit(append(broken, "-n=1000000000", "-failures=1")...).fails(t, "the failing IR is in")
}
