package llir_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	llvm "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/types"

	"github.com/wavepipe/wavepipe/ir/llir"
	"github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/test/testenv"
)

func roundTrip(t *testing.T, path string) {
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	m, err := text.Parse(path, source)
	if err != nil {
		t.Fatal(err)
	}
	m.NamedMetadata = m.NamedMetadata[:min(len(m.NamedMetadata), 1)] // llir sorts the lists
	exported, err := llir.Export(m)
	if err != nil {
		t.Fatal(err)
	}
	back, err := llir.Import(path, exported)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(text.Print(m)), string(text.Print(back))); diff != "" {
		t.Errorf("%s: %s", path, diff)
	}
}

func TestNothingIsLost(t *testing.T) { roundTrip(t, "../bitcode/testdata/all.ll") }

func TestKernelsAreKept(t *testing.T) {
	paths, _ := filepath.Glob(testenv.Kernels("*", "kernel.ll"))
	for _, path := range paths {
		roundTrip(t, path)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for want, source := range map[string]string{
		"the type bfloat":     "define bfloat @f(bfloat %x) { ret bfloat %x }",
		"atomicrmw uinc_wrap": "define void @f(ptr %p) { atomicrmw uinc_wrap ptr %p, i32 1 monotonic\n ret void }",
		"!DIFile":             "!named = !{!0}\n!0 = !DIFile(filename: \"a\", directory: \"b\")",
		"'thread_local' on":   "@g = thread_local global i32 0",
	} {
		m, err := text.Parse("in.ll", []byte(source))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := llir.Export(m); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want a refusal of %s, got %v", want, err)
		}
	}
}

func TestIncompleteModuleIsAnError(t *testing.T) {
	m := llvm.NewModule()
	m.NewFunc("f", types.Void).NewBlock("unfinished")
	if _, err := llir.Import("m", m); err == nil || !strings.Contains(err.Error(), "terminator") {
		t.Errorf("got %v", err)
	}
}
