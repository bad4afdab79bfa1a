package hip_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/wavepipe/wavepipe/test/testenv"
)

func TestProgramRunsOnBothChips(t *testing.T) {
	clang, folder := testenv.LLVM(t, "clang++"), t.TempDir()
	here := func(elem ...string) string {
		return filepath.Join(testenv.Root("examples", "hip"), filepath.Join(elem...))
	}
	run := func(env []string, program string, args ...string) string {
		t.Helper()
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Stderr = folder, t.Output()
		cmd.Env = append(append(os.Environ(), "CLANG="+clang, "LLC=./llc", "WAVESIM=./wavesim"), env...)
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v", program, err)
		}
		return string(out)
	}
	run(nil, "go", "build", "-C", testenv.Root(), "-o", folder, "./cmd/llc", "./cmd/wavesim")
	if err := os.CopyFS(filepath.Join(folder, "include"), os.DirFS(here("testdata"))); err != nil {
		t.Fatal(err)
	}
	const flags = "HIPFLAGS=-O2 -g -nogpuinc -nogpulib -fhip-new-launch-api -Iinclude"
	run([]string{flags}, here("build.sh"), "whole.o", here("main.hip"))
	run([]string{flags + " -DSEPARATE", "RDC=1"}, here("build.sh"), "separate.o", here("main.hip"), here("scale.hip"))
	for _, object := range []string{"whole.o", "separate.o"} {
		run(nil, testenv.LLVM(t, "clang"), object, "include/runtime.c", "-o", "program")
		for _, chip := range []string{"gfx942", "gfx1100"} {
			_ = os.Remove(filepath.Join(folder, "code"))
			if got := run([]string{"CHIP=" + chip}, "./program"); got != "4 7 10 13\n" {
				t.Errorf("%s on %s printed %q", object, chip, got)
			}
		}
	}
}
