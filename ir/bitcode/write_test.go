package bitcode_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/bitcode"
	"github.com/wavepipe/wavepipe/ir/text"
)

// unkept is comments, and hints that the reader leaves out.
var unkept = regexp.MustCompile(`(?m)^; ModuleID.*|m:e-| *; preds = .*|, atomGroup: \d+|, atomRank: \d+|, keyInstructions: true|` +
	`, target_mem\d: none|inrange\(.*?\) `)

func asLLVMSees(t *testing.T, module []byte) string {
	t.Helper()
	printed := unkept.ReplaceAll(run(t, module, "opt", "-S"), nil)
	return unkept.ReplaceAllString(string(run(t, printed, "opt", "-S")), "")
}

func write(t *testing.T, source []byte) (*ir.Module, []byte) {
	t.Helper()
	m, err := text.Parse("in.ll", source)
	if err != nil {
		t.Fatal(err)
	}
	written, err := bitcode.Write(m)
	if err != nil {
		t.Fatal(err)
	}
	return m, written
}

func checkWriter(t *testing.T, source []byte) {
	t.Helper()
	m, written := write(t, source)
	want := asLLVMSees(t, text.Print(m))
	if diff := cmp.Diff(want, asLLVMSees(t, written)); diff != "" {
		t.Errorf("LLVM reads our text (-) and our bitcode (+) differently:\n%.3000s", diff)
	}
	if diff := cmp.Diff(want, asLLVMSees(t, []byte(mustRead(t, written)))); diff != "" {
		t.Errorf("we read our text (-) and our bitcode (+) differently:\n%.3000s", diff)
	}
}

func TestLLVMReadsWhatIsWritten(t *testing.T) {
	checkWriter(t, file(t, "all.ll"))
	checkWriter(t, []byte(mustRead(t, file(t, "constructs.bc"))))
}

func TestDebugInformation(t *testing.T) {
	for _, level := range []string{"-O0", "-O2"} {
		t.Run(level, func(t *testing.T) {
			data := run(t, file(t, "debug.hip"), "clang", "-x", "hip", "--offload-arch=gfx942", "--offload-device-only",
				"-nogpulib", "-nogpuinc", level, "-g", "-fdebug-macro", "-c", "-emit-llvm", "-o", "-", "-")
			source := run(t, data, "opt", "-S")
			m, _ := write(t, source)
			if diff := cmp.Diff(asLLVMSees(t, text.Print(m)), asLLVMSees(t, []byte(mustRead(t, data)))); diff != "" {
				t.Errorf("we read LLVM's text (-) and its bitcode (+) differently:\n%.3000s", diff)
			}
			checkWriter(t, source)
		})
	}
}

func TestConvergenceTokensAndHintsAreRead(t *testing.T) {
	const source = `define void @f(ptr %p) convergent {
		%t = call token @llvm.experimental.convergence.entry()
		call void @llvm.assume(i1 true) ["align"(ptr %p, i64 16)]
		call void @f(ptr %p) ["convergencectrl"(token %t)]
		ret void
	}`
	if got := mustRead(t, run(t, []byte(source), "opt", "-o", "-")); !strings.Contains(got, "call void @f(ptr %p)\n") {
		t.Error(got)
	}
}
