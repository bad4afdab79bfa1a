// Package testenv finds what tests need from outside the checkout.
// A missing tool skips the test with a reason, and fails it under CI.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing ends a test that cannot run on this machine.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing, and CI must run every test", what)
	}
	t.Skipf("%s is missing", what)
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// LLVM returns the path of an LLVM 22 program, such as "llc" or "ld.lld".
func LLVM(t testing.TB, name string) string {
	t.Helper()
	return Program(t, name+"-22")
}

// Root returns a path inside the checkout.
func Root(elem ...string) string {
	return filepath.Join(append([]string{root}, elem...)...)
}

// root is found before any test changes its folder, and not from a source path, which -trimpath hides.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// Kernels returns a path inside the folder of the acceptance kernels.
func Kernels(elem ...string) string {
	return Root(append([]string{"test", "kernels"}, elem...)...)
}

// DeviceLibraries returns the folder of ROCm's device libraries, which go run ./tools/corpus -device-libs installs.
func DeviceLibraries(t testing.TB) string {
	t.Helper()
	folder := os.Getenv("WAVEPIPE_DEVICE_LIBS")
	if folder == "" {
		Missing(t, "the folder of ROCm's opencl.bc in WAVEPIPE_DEVICE_LIBS")
	}
	return folder
}

// Outside returns a path inside the folder that WAVEPIPE_OUTSIDE_TESTS names, which has inputs that belong to
// other projects and cannot be installed. Without it the test is skipped, even under CI.
func Outside(t testing.TB, elem ...string) string {
	t.Helper()
	folder := os.Getenv("WAVEPIPE_OUTSIDE_TESTS")
	if folder == "" {
		t.Skip("WAVEPIPE_OUTSIDE_TESTS names no folder")
	}
	return filepath.Join(append([]string{folder}, elem...)...)
}
