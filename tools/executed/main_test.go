package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/test/testenv"
)

// With LLVM on both sides, every ratio must be one.
func TestLLVMBesideItself(t *testing.T) {
	llc := testenv.LLVM(t, "llc")
	if _, err := exec.LookPath("llc-22"); err != nil {
		testenv.Missing(t, "llc-22")
	}
	folders := []string{testenv.Kernels("saxpy"), testenv.Kernels("nbody")}
	var out strings.Builder
	if err := survey(&out, tools{llc: llc, flags: "-O2", suffix: "-22"}, []string{"gfx900"}, folders); err != nil {
		t.Fatal(err)
	}
	want := regexp.MustCompile(`\nsaxpy\tgfx900\t[1-9].*\ngfx900: kernels=1 executed=1.000 cycles=1.000 occupancy=1.000\n$`)
	if !want.MatchString(out.String()) {
		t.Errorf("got:\n%s", out.String())
	}
}
