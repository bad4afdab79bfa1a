// Package python_test builds the wheel, installs it outside the checkout, and runs the Python package's tests on that.
package python_test

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/test/testenv"
)

func TestPackage(t *testing.T) {
	python := cmp.Or(os.Getenv("WAVEPIPE_PYTHON"), "python3")
	if exec.Command(python, "-c", "import ml_dtypes, numpy, pip, pytest, triton").Run() != nil {
		testenv.Missing(t, "a Python with pip, pytest, numpy, ml_dtypes and Triton 3.6 (WAVEPIPE_PYTHON names it)")
	}
	// So that Go's cache of test results sees the sources that only the children read.
	_ = filepath.WalkDir(testenv.Root(), func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return nil
	})
	cgo, err := exec.Command("go", "env", "CGO_ENABLED").Output() // the same as ours, which spares a second build
	if err != nil {
		t.Fatal(err)
	}
	site := t.TempDir()
	for _, args := range [][]string{
		{"pip", "install", "--quiet", "--no-index", "--target", site, testenv.Root("python")},
		{"pytest", "-q", "-rs", "-p", "no:cacheprovider", "--tb=short", "tests"},
	} {
		cmd := exec.Command(python, append([]string{"-m"}, args...)...)
		cmd.Env = append(os.Environ(), "PYTHONPATH="+site, "PYTHONDONTWRITEBYTECODE=1", "PYTHONSAFEPATH=1", "WAVEPIPE_BIN=",
			"CGO_ENABLED="+strings.TrimSpace(string(cgo)))
		out, err := cmd.CombinedOutput()
		if t.Logf("%s", bytes.TrimSpace(out)); err != nil {
			t.Fatalf("%s: %v", args[0], err)
		}
	}
}
