package compiler_test

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/test/testenv"
)

func askLLVM(t *testing.T, input []byte, program string, args ...string) []byte {
	t.Helper()
	cmd := exec.Command(testenv.LLVM(t, program), args...)
	var complaints bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &complaints
	out, err := cmd.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("%s: %v\n%s%s", program, err, &complaints, out)
	}
	return out
}

func withInlinedFrames(t *testing.T, compiler *wavepipe.Compiler) wavepipe.Source {
	data, err := os.ReadFile("testdata/inlined.ll")
	if err == nil {
		data, err = compiler.Optimize(t.Context(), wavepipe.Source{Data: data}, wavepipe.Options{Level: wavepipe.O2})
	}
	if err != nil {
		t.Fatal(err)
	}
	askLLVM(t, data, "opt", "-passes=verify", "-disable-output")
	return wavepipe.Source{Data: data}
}

func compiled(t *testing.T, compiler *wavepipe.Compiler, source wavepipe.Source, options wavepipe.Options) []byte {
	t.Helper()
	out, err := compiler.Compile(t.Context(), source, options)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// framesOfText returns the distinct stacks of inlined frames in .text, as llvm-symbolizer finds them.
func framesOfText(t *testing.T, object []byte) (stacks []string) {
	path := filepath.Join(t.TempDir(), "object")
	file, err := elf.NewFile(bytes.NewReader(object))
	if err != nil || os.WriteFile(path, object, 0o600) != nil {
		t.Fatal(err)
	}
	if report := askLLVM(t, nil, "llvm-dwarfdump", "--verify", path); bytes.Contains(report, []byte("warning")) {
		t.Errorf("%s", report)
	}
	symbols, _ := file.Symbols()
	kernel := symbols[slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == "first" })]
	var addresses []byte
	for at := uint64(0); at < kernel.Size; at += 4 {
		addresses = fmt.Appendf(addresses, "%#x\n", kernel.Value+at)
	}
	for stack := range strings.SplitSeq(strings.TrimSpace(string(askLLVM(t, addresses, "llvm-symbolizer", "--functions=short", "--obj="+path))), "\n\n") {
		stacks = append(stacks, strings.ReplaceAll(stack, "\n", " "))
	}
	slices.Sort(stacks)
	return slices.Compact(stacks)
}

func TestInlinedFramesInEachKindOfFile(t *testing.T) {
	compiler := wavepipe.New()
	source := bytes.Replace(withInlinedFrames(t, compiler).Data, []byte(` section "other"`), nil, 1)
	const fetch = `fetch /include/café "util".h:3:9 scale /include/café "util".h:700:5 `
	want := []string{
		fetch + "first /src/main.hip:41:4", fetch + "first /src/main.hip:42:4",
		"first /src/main.hip:40:0", "first /src/main.hip:43:4", "first /src/main.hip:44:4", "first /src/main.hip:45:1",
		"scale /src/body.inc:1:7 first /src/main.hip:41:4", "scale /src/body.inc:1:7 first /src/main.hip:42:4",
	}
	as := func(kind pipeline.FileType) []byte {
		return compiled(t, compiler, wavepipe.Source{Data: source}, wavepipe.Options{CPU: "gfx942", FileType: kind})
	}
	for name, object := range map[string][]byte{
		"object": as(pipeline.Object), "code object": as(pipeline.CodeObject),
		"assembled": askLLVM(t, as(pipeline.Assembly), "llvm-mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj"),
		"linked":    linkedByLLD(t, as(pipeline.Object)),
	} {
		if diff := cmp.Diff(want, framesOfText(t, object)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func linkedByLLD(t *testing.T, object []byte) []byte {
	path := filepath.Join(t.TempDir(), "in.o")
	if err := os.WriteFile(path, object, 0o600); err != nil {
		t.Fatal(err)
	}
	return askLLVM(t, nil, "ld.lld", "-shared", path, "-o", "-")
}

func TestLocationsSurviveMachineIR(t *testing.T) {
	compiler := wavepipe.New()
	source := withInlinedFrames(t, compiler)
	want := compiled(t, compiler, source, wavepipe.Options{CPU: "gfx1100"})
	for _, pass := range []string{"select", "allocate-registers"} {
		half := compiled(t, compiler, source, wavepipe.Options{CPU: "gfx1100", StopAfter: pass})
		got := compiled(t, compiler, wavepipe.Source{Data: half}, wavepipe.Options{CPU: "gfx1100", StartAfter: pass})
		if diff := cmp.Diff(string(want), string(got)); diff != "" {
			t.Errorf("after %s:\n%s", pass, diff)
		}
	}
}

func TestDebugInformationChangesNoInstruction(t *testing.T) {
	compiler, instruction := wavepipe.New(), regexp.MustCompile(`(?m)^\t[a-z].*`)
	source, err := os.ReadFile(testenv.Root("ir", "bitcode", "testdata", "debug.hip"))
	if err != nil {
		t.Fatal(err)
	}
	for _, cpu := range []string{"gfx942", "gfx1100"} {
		with := askLLVM(t, source, "clang", "-x", "hip", "--offload-arch="+cpu, "--offload-device-only", "-nogpulib", "-nogpuinc",
			"-O2", "-Xclang", "-disable-llvm-passes", "-g", "-c", "-emit-llvm", "-o", "-", "-")
		code := func(module []byte) ([]string, bool) {
			optimized, err := compiler.Optimize(t.Context(), wavepipe.Source{Data: module}, wavepipe.Options{Level: wavepipe.O2})
			if err != nil {
				t.Fatal(err)
			}
			askLLVM(t, optimized, "opt", "-passes=verify", "-disable-output")
			text := string(compiled(t, compiler, wavepipe.Source{Data: optimized}, wavepipe.Options{}))
			return instruction.FindAllString(text, -1), strings.Contains(text, "\t.loc\t")
		}
		got, located := code(with)
		want, _ := code(askLLVM(t, with, "opt", "-strip-debug", "-o", "-"))
		if diff := cmp.Diff(want, got); diff != "" || !located {
			t.Errorf("%s: has lines: %v\n%s", cpu, located, diff)
		}
	}
}
