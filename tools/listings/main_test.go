package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/wavepipe/wavepipe/test/testenv"
)

func TestMostListingsAreLLVMs(t *testing.T) {
	theirs, ours := testenv.LLVM(t, "llc"), filepath.Join(t.TempDir(), "llc")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", ours, testenv.Root("cmd", "llc")).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	total, err := survey(ours, theirs, allChips, 100, 1, 0)
	if err != nil || 100*total.same < 80*total.all || 100*total.noLonger < 95*total.all {
		t.Error(total, err)
	}
}
