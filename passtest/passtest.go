// Package passtest runs file-based tests of passes:
//
//	func TestPass(t *testing.T) { passtest.Run(t, "testdata/*.txtar", myPass) }
//
// A test is a txtar archive. Its comment may have these lines, among any others:
//
//	cpu: gfx900 gfx1100       the chips to try; the default is these two
//	passes: PIPELINE          as -passes; the default is the default pipeline
//	start-after: PASS         also stop-after, mattr and mtriple, as in llc
//
// Its files are:
//
//	in.ll or in.mir   the input
//	has               lines that the output must contain, in this order
//	lacks             lines that it must not contain
//	want              the whole output; WAVEPIPE_UPDATE=1 rewrites it
//	error             text in the message of a compile that must fail
//	launch.json       a launch that the finished kernel must pass in the simulator, whose files lie beside the archive
//
// The four kinds of text may be for some chips only, as in "has gfx900 gfx942".
// The code is verified after every pass.
package passtest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/sim"
)

// Run runs each archive that matches a pattern, with the passes added to the built-in ones.
// Each is what [pipeline.Offer] takes: a *pipeline.Pass or its constructor.
func Run(t *testing.T, pattern string, passes ...any) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	compiler := wavepipe.New(pipeline.Offer(passes...))
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			test := &test{compiler, path, txtar.Parse(textfile.Normalize(data))}
			for _, cpu := range strings.Fields(cmp.Or(test.setting("cpu"), "gfx900 gfx1100")) {
				t.Run(cpu, func(t *testing.T) {
					if err := test.run(t, cpu); err != nil {
						t.Errorf("%s: %v", path, err)
					}
				})
			}
		})
	}
}

type test struct {
	compiler *wavepipe.Compiler
	path     string
	archive  *txtar.Archive
}

func (test *test) setting(key string) string {
	var values []string
	for line := range strings.Lines(string(test.archive.Comment)) {
		if value, ok := strings.CutPrefix(line, key+":"); ok {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return strings.Join(values, "\n")
}

// files returns those of a kind that apply to a chip.
func (test *test) files(kind, cpu string) (files []*txtar.File) {
	for i, file := range test.archive.Files {
		if words := strings.Fields(file.Name); words[0] == kind && (len(words) == 1 || slices.Contains(words[1:], cpu)) {
			files = append(files, &test.archive.Files[i])
		}
	}
	return files
}

func (test *test) run(t *testing.T, cpu string) error {
	inputs := append(test.files("in.ll", cpu), test.files("in.mir", cpu)...)
	if len(inputs) != 1 {
		return fmt.Errorf("there must be one in.ll or in.mir")
	}
	if !slices.ContainsFunc([]string{"has", "lacks", "want", "error", "launch.json"}, func(kind string) bool { return test.files(kind, cpu) != nil }) {
		return fmt.Errorf("nothing is checked: add has, lacks, want, error or launch.json")
	}
	source := wavepipe.Source{Name: inputs[0].Name, Data: inputs[0].Data}
	options := wavepipe.Options{
		CPU: cpu, Triple: test.setting("mtriple"), Features: test.setting("mattr"), Passes: test.setting("passes"),
		StartAfter: test.setting("start-after"), StopAfter: test.setting("stop-after"), Verify: true,
	}
	output, err := test.compiler.Compile(t.Context(), source, options)
	for _, file := range test.files("error", cpu) {
		if want := strings.TrimSpace(string(file.Data)); err == nil || !strings.Contains(err.Error(), want) {
			return fmt.Errorf("want an error with %q, got: %v", want, err)
		}
	}
	if test.files("error", cpu) != nil {
		return nil
	}
	if err == nil {
		err = test.checkText(string(output), cpu)
	}
	if launches := test.files("launch.json", cpu); err == nil && launches != nil {
		options.StopAfter, options.FileType = "", wavepipe.CodeObject
		if output, err = test.compiler.Compile(t.Context(), source, options); err == nil {
			err = test.execute(t, output, launches[0].Data)
		}
	}
	return err
}

func (test *test) checkText(output, cpu string) error {
	for _, file := range test.files("has", cpu) {
		rest := output
		for line := range strings.Lines(string(file.Data)) {
			var found bool
			if _, rest, found = strings.Cut(rest, strings.TrimSpace(line)); !found {
				return fmt.Errorf("the output lacks %q, or has it too early:\n%s", strings.TrimSpace(line), output)
			}
		}
	}
	for _, file := range test.files("lacks", cpu) {
		for line := range strings.Lines(string(file.Data)) {
			if line = strings.TrimSpace(line); line != "" && strings.Contains(output, line) {
				return fmt.Errorf("the output has %q:\n%s", line, output)
			}
		}
	}
	for _, file := range test.files("want", cpu) {
		difference := gocmp.Diff(string(file.Data), output)
		if difference == "" {
			continue
		}
		if os.Getenv("WAVEPIPE_UPDATE") == "" {
			return fmt.Errorf("the output differs (-want +got); WAVEPIPE_UPDATE=1 accepts it:\n%s", difference)
		}
		file.Data = []byte(output)
		if err := os.WriteFile(test.path, txtar.Format(test.archive), 0o666); err != nil {
			return err
		}
	}
	return nil
}

func (test *test) execute(t *testing.T, code, launchText []byte) error {
	launch, err := sim.ParseLaunch(launchText, func(name string) ([]byte, error) {
		return os.ReadFile(filepath.Join(filepath.Dir(test.path), name))
	})
	if err != nil {
		return err
	}
	program, err := sim.Load(code)
	if err != nil {
		return err
	}
	result, err := program.Run(t.Context(), launch, sim.Options{})
	if err != nil {
		return err
	}
	return launch.Check(result)
}
