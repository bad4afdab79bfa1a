package cli

import (
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe/internal/leaf/worker"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins"
	"github.com/wavepipe/wavepipe/targets/gfx900"
	"github.com/wavepipe/wavepipe/test/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"llc":     func() { os.Exit(LLC.Main(os.Args[1:])) },
		"opt":     func() { os.Exit(Opt.Main(os.Args[1:])) },
		"faulty":  func() { plugins.Serve(misbehave, idle, breakIR, moveDown) },
		"badchip": serveBadChip,
	})
}

func TestScripts(t *testing.T) {
	rawbytes := filepath.Join(t.TempDir(), "rawbytes")
	build := exec.Command("go", "build", "-o", rawbytes, testenv.Root("plugins", "internal", "rawbytes"))
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			for _, name := range []string{"faulty", "badchip"} {
				env.Setenv(strings.ToUpper(name), program(t, name))
			}
			env.Setenv("RAWBYTES", rawbytes)
			env.Setenv("EXAMPLES", testenv.Root("examples"))
			env.Setenv("WAVEPIPE_REPRODUCERS", env.WorkDir)
			env.Setenv("TMPDIR", os.TempDir()) // that of a script may be too long for a socket
			return os.WriteFile(filepath.Join(env.WorkDir, "many.ll"), manyKernels(t, 40), 0o666)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// reproduce runs the command that the last one's note gave.
			"reproduce": func(ts *testscript.TestScript, _ bool, _ []string) {
				_, command, _ := strings.Cut(ts.ReadFile("stderr"), "run: ")
				words := strings.Fields(command)
				if len(words) != 2 || ts.Exec(words[0], strings.Trim(words[1], "'")) == nil {
					ts.Fatalf("%q does not fail again", command)
				}
			},
		},
	})
}

func program(t testing.TB, name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// manyKernels repeats saxpy as k0, k1 and so on.
func manyKernels(t testing.TB, n int) (module []byte) {
	saxpy, err := os.ReadFile(testenv.Root("examples", "saxpy.ll"))
	if err != nil {
		t.Fatal(err)
	}
	header, kernel, _ := strings.Cut(string(saxpy), "define")
	module = []byte(header)
	for i := range n {
		module = append(module, "define"+strings.Replace(kernel, "@saxpy", fmt.Sprint("@k", i), 1)...)
	}
	return module
}

var idle = &pipeline.Pass{Name: "idle", Doc: "do nothing", Machine: func(*pipeline.Context, *mir.Func) error { return nil }}

var moveDown = &pipeline.Pass{Name: "move-down", Machine: func(c *pipeline.Context, f *mir.Func) error {
	for i := range f.Source.Places {
		f.Source.Places[i].Line += 1000
	}
	if i := slices.IndexFunc(f.Layout[0].Insts, func(in *mir.Inst) bool { return in.Has(isa.Global) }); i >= 0 {
		c.Remark(pipeline.Passed, "moved", f.Layout[0].Insts[i].Loc, "moved by %d", 1000)
	}
	return nil
}}

var misbehave = &pipeline.Pass{
	Name:    "misbehave",
	Options: []pipeline.Option{{Name: "how", Kind: pipeline.StringOption}},
	Machine: func(c *pipeline.Context, f *mir.Func) error {
		if f.Name != "k3" {
			return nil
		}
		switch c.String("how") {
		case "panic":
			panic("oh no")
		case "crash":
			go panic("out of reach")
			select {}
		case "exit":
			os.Exit(3)
		case "hang":
			if path := os.Getenv("PID_FILE"); path != "" {
				if err := os.WriteFile(path, fmt.Appendln(nil, os.Getpid(), os.Getppid()), 0o666); err != nil {
					return err
				}
			}
			time.Sleep(time.Hour)
		case "print":
			fmt.Print("chatter")
			fmt.Fprintln(os.Stderr, "a proper note")
		case "error":
			return fmt.Errorf("cannot do it")
		case "invalid":
			f.Layout[0].Insert(0, f.New(isa.VMovB32, f.NewReg(mir.VGPR, 1), f.NewReg(mir.VGPR, 1)))
		}
		return nil
	},
}

var breakIR = &pipeline.Pass{Name: "break-ir", Func: func(_ *pipeline.Context, f *ir.Func) error {
	f.SetInsts(f.Entry(), f.Insts(f.Entry())[1:])
	return nil
}}

func serveBadChip() {
	s := gfx900.Subtarget()
	s.Name, s.Chips = "bad", []string{"gfx-bad"}
	s.Module = fx.Options(s.Module, pipeline.Offer(misbehave), fx.Decorate(func(s pipeline.Selection) pipeline.Selection {
		s.CPU = "gfx900"
		return s
	}))
	plugins.ServeSubtargets(s)
}

// BenchmarkIdlePlugin reports what a machine pass that does nothing adds to a compile of 50,000 instructions.
func BenchmarkIdlePlugin(b *testing.B) {
	input := filepath.Join(b.TempDir(), "many.ll")
	if err := os.WriteFile(input, manyKernels(b, 2000), 0o666); err != nil {
		b.Fatal(err)
	}
	var wall, cpu [2]time.Duration
	for b.Loop() {
		for i, extra := range [][]string{nil, {"-load-pass-plugin", program(b, "faulty"), "-passes=at<machine-ssa>(idle)"}} {
			llc := exec.Command("llc", append(extra, "-mcpu=gfx900", "-filetype=obj", "-o", "-", input)...)
			llc.Stdout, llc.Stderr = io.Discard, os.Stderr
			start := time.Now()
			if err := llc.Run(); err != nil {
				b.Fatal(err)
			}
			wall[i] += time.Since(start)
			cpu[i] += llc.ProcessState.UserTime() + llc.ProcessState.SystemTime()
		}
	}
	b.ReportMetric(float64(wall[1])/float64(wall[0]), "wall-ratio")
	b.ReportMetric(float64(cpu[1])/float64(cpu[0]), "cpu-ratio")
}

func TestFlagsAreDocumented(t *testing.T) {
	manual, err := os.ReadFile(testenv.Root("docs", "command-line.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, tool := range []Tool{LLC, Opt} {
		c, _ := parseCommand(tool, worker.Direct(nil))
		c.flags(true).VisitAll(func(f *flag.Flag) {
			if f.Name != "cpu-profile" && !strings.Contains(string(manual), "-"+f.Name) {
				t.Errorf("docs/command-line.md lacks -%s", f.Name)
			}
		})
	}
}
