//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/test/testenv"
)

func TestLLVMEqualsItself(t *testing.T) {
	bin := t.TempDir()
	for _, program := range []string{"llc", "opt"} {
		if err := os.Symlink(testenv.LLVM(t, program), filepath.Join(bin, program)); err != nil {
			t.Fatal(err)
		}
	}
	for _, mode := range []string{"-runs=2", "-opt"} {
		var out strings.Builder
		err := run([]string{mode, "-bin", bin, "-cpus=gfx1100", testenv.Kernels("saxpy", "kernel.ll")}, &out)
		if err != nil || !strings.Contains(out.String(), "saxpy\tgfx1100") || !strings.Contains(out.String(), "instructions=1.000 vgprs=1.000") {
			t.Errorf("%s: %v\n%s", mode, err, &out)
		}
	}
}

func TestPaddingIsNotCounted(t *testing.T) {
	var l listing
	for line := range strings.SplitSeq("0 <f>:\n\ts_nop 1\n\ts_endpgm // 0\n\ts_nop 0\n\t\t...\n\n100 <g>:\n\ts_endpgm\n\ts_code_end", "\n") {
		l.add(line)
	}
	if l.count != 3 {
		t.Errorf("counted %d instructions, want 3", l.count)
	}
}
