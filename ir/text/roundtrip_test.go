package text_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/test/testenv"
)

func read(t testing.TB, path string) []byte {
	t.Helper()
	src, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return src
}

func load(t testing.TB, src []byte) *ir.Module {
	t.Helper()
	m, err := text.Parse("in.ll", src)
	if err == nil {
		err = ir.Verify(m)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func run(t *testing.T, stdin []byte, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(testenv.LLVM(t, program), args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil || strings.Contains(stderr.String(), "invalid debug info") {
		t.Fatalf("%s: %v\n%.2000s", program, err, &stderr)
	}
	return out
}

// canonical returns the lines of a module as LLVM verifies and prints it. That
// is stricter than llvm-diff, which overlooks flags, attributes and metadata.
// Intrinsic declarations move when we print, so they go, and with them the
// numbers of attribute groups. So does the order of predecessors in comments.
func canonical(t *testing.T, src []byte) []string {
	t.Helper()
	lines := strings.Split(string(run(t, run(t, src, "llvm-as"), "llvm-dis")), "\n")
	groups := map[string]string{}
	for _, line := range lines {
		if rest, ok := strings.CutPrefix(line, "attributes "); ok {
			name, body, _ := strings.Cut(rest, " = ")
			groups[name] = body
		}
	}
	lines = slices.DeleteFunc(lines, func(line string) bool {
		return line == "" || line[0] == ';' || strings.HasPrefix(line, "attributes ") ||
			strings.HasPrefix(line, "declare ") && strings.Contains(line, "@llvm.")
	})
	group := regexp.MustCompile(`#\d+`)
	for i, line := range lines {
		line, _, _ = strings.Cut(line, "; preds")
		if lines[i] = line; strings.Contains(line, "#") {
			lines[i] = group.ReplaceAllStringFunc(line, func(name string) string { return groups[name] })
		}
	}
	return lines
}

func roundTrip(t *testing.T, src []byte) {
	t.Helper()
	printed := text.Print(load(t, src))
	if again := text.Print(load(t, printed)); !bytes.Equal(printed, again) {
		t.Errorf("printing is not stable:\n%.2000s", cmp.Diff(string(printed), string(again)))
	}
	want, got := canonical(t, src), canonical(t, printed)
	for i := range min(len(want), len(got)) {
		if want[i] != got[i] {
			t.Fatalf("LLVM reads something else:\nwant %.500s\ngot  %.500s", want[i], got[i])
		}
	}
	if len(want) != len(got) {
		t.Errorf("LLVM reads %d lines, want %d", len(got), len(want))
	}
}

func roundTripFiles(t *testing.T, pattern string) {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			roundTrip(t, read(t, path))
		})
	}
}

func TestRoundTripKernels(t *testing.T) {
	roundTripFiles(t, testenv.Kernels("*", "kernel.ll"))
}

func TestRoundTripReference(t *testing.T) {
	roundTripFiles(t, filepath.Join(testenv.Outside(t, "reference"), "*.ll"))
}

// TestRoundTripOwnFiles also takes further files from the pattern in WAVEPIPE_IR_FILES.
func TestRoundTripOwnFiles(t *testing.T) {
	roundTripFiles(t, "testdata/*.ll")
	if pattern := os.Getenv("WAVEPIPE_IR_FILES"); pattern != "" {
		roundTripFiles(t, pattern)
	}
}

func TestRoundTripDebugInfo(t *testing.T) {
	kernels := testenv.Kernels()
	for _, kernel := range []string{"bvh_traverse", "struct_copy", "atomic_stats"} {
		for _, level := range []string{"-O0", "-O2"} {
			t.Run(kernel+level, func(t *testing.T) {
				t.Parallel()
				roundTrip(t, run(t, nil, "clang", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-cl-no-stdinc", "-g", level,
					"-fno-discard-value-names", "--include="+filepath.Join(kernels, "prelude.h"), "-S", "-emit-llvm", "-o", "-",
					filepath.Join(kernels, kernel, "kernel.cl")))
			})
		}
	}
}

func TestRoundTripStress(t *testing.T) {
	for _, seed := range []string{"1", "2", "3", "4"} {
		roundTrip(t, run(t, nil, "llvm-stress", "-size=500", "-seed="+seed))
	}
}
