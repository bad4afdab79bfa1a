package main

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/wavepipe/wavepipe/internal/driver/cli"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins"
	"github.com/wavepipe/wavepipe/test/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"wavereduce": main,
		"llc":        func() { os.Exit(cli.LLC.Main(os.Args[1:])) },
		"opt":        func() { os.Exit(cli.Opt.Main(os.Args[1:])) },
		"faulty":     func() { plugins.Serve(hatesLDS, addToSub) },
	})
}

var hatesLDS = &pipeline.Pass{Name: "hates-lds", Machine: func(_ *pipeline.Context, f *mir.Func) error {
	for _, b := range f.Layout {
		for i, in := range b.Insts {
			if in.Has(isa.LDS) && in.Has(isa.Store) {
				if os.Getenv("HANG") != "" {
					time.Sleep(time.Hour)
				}
				panic("a store at " + strconv.Itoa(i))
			}
		}
	}
	return nil
}}

var addToSub = &pipeline.Pass{Name: "fadd-to-fsub", Func: func(_ *pipeline.Context, f *ir.Func) error {
	for _, b := range f.Layout {
		for _, v := range f.Insts(b) {
			if f.Op(v) == ir.FAdd {
				f.Rewrite(v, ir.FSub, f.Arg(v, 0), f.Arg(v, 1))
			}
		}
	}
	return nil
}}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("FAULTY", testenv.Program(t, "faulty"))
			env.Setenv("WAVEPIPE_REPRODUCERS", env.WorkDir)
			env.Setenv("TMPDIR", os.TempDir()) // that of a script may be too long for a socket
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"at-most-lines": func(ts *testscript.TestScript, _ bool, args []string) {
				if limit, _ := strconv.Atoi(args[0]); strings.Count(ts.ReadFile(args[1]), "\n") > limit {
					ts.Fatalf("%s is too long:\n%s", args[1], ts.ReadFile(args[1]))
				}
			},
		},
	})
}
