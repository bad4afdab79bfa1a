package exectest

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/test/progen"
	"github.com/wavepipe/wavepipe/test/testenv"
)

func benchWithLLVM(t *testing.T) *Bench {
	t.Parallel()
	return &Bench{
		Compiler: wavepipe.New(),
		LLC:      testenv.LLVM(t, "llc"), LLI: testenv.LLVM(t, "lli"), LLD: testenv.LLVM(t, "ld.lld"), Opt: testenv.LLVM(t, "opt"),
	}
}

func TestGeneratedPrograms(t *testing.T) {
	b := benchWithLLVM(t)
	for n := range uint64(20) {
		s, err := b.NewSubject(t.Context(), *seed+n, progen.Options{R600: n >= 14})
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range s.Configs() {
			if err := b.Check(t.Context(), s, c); err != nil && !OverBudget(c, err) {
				t.Errorf("seed %d, %v: %v", *seed+n, c, err)
			}
		}
	}
}

func TestGeneratedProgramsLinkWithLLVM(t *testing.T) {
	b := benchWithLLVM(t)
	for n, cpu := range []string{"gfx803", "gfx900", "gfx942", "gfx1100"} {
		s, err := b.NewSubject(t.Context(), *seed+uint64(n), progen.Options{Linkable: true})
		if err != nil {
			t.Fatal(err)
		}
		for first := range 2 {
			if err := b.CheckLinked(t.Context(), s, Config{CPU: cpu}, first); err != nil {
				t.Errorf("%s, with LLVM's functions from number %d: %v", cpu, first, err)
			}
		}
	}
}

func TestLibraryFunctionsAgreeWithLLVM(t *testing.T) {
	b := benchWithLLVM(t)
	const library = "/usr/lib/clc/amdgcn-amd-amdhsa.bc"
	if _, err := os.Stat(library); err != nil {
		testenv.Missing(t, "libclc")
	}
	module, err := Command(t.Context(), "", b.Opt, "-S", library)
	if err != nil {
		t.Fatal(err)
	}
	r, calls := random(0), LibraryCalls(string(module))
	names := slices.Sorted(maps.Keys(calls))
	var trials []*Trial
	for _, n := range r.Perm(len(names))[:30] {
		trials = append(trials, LibraryTrial(calls[names[n]], r))
	}
	if err := b.CompareLibrary(t.Context(), string(module), trials, Config{CPU: "gfx900"}, func(trial *Trial, err error) { t.Errorf("%v: %v", trial.Operation, err) }); err != nil {
		t.Error(err)
	}
}
