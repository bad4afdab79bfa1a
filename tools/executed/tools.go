package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/test/kernels"
)

// tools runs the two compilers.
type tools struct {
	llc, flags, suffix, libraries string
	kept, temporary               string
}

func run(program string, args ...string) error {
	if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, output)
	}
	return nil
}

func target(module, chip, output string) []string {
	return []string{"-mtriple=amdgcn-amd-amdhsa", "-mcpu=" + chip, "-filetype=obj", module, "-o", output}
}

func (t tools) compileOurs(module, chip string) ([]byte, error) {
	object := filepath.Join(t.temporary, "ours.o")
	if err := run(t.llc, slices.Concat(strings.Fields(t.flags), target(module, chip, object))...); err != nil {
		return nil, err
	}
	return os.ReadFile(object)
}

func (t tools) compileTheirs(module, chip string) ([]byte, error) {
	object, err := t.made(module, chip+".o", func(output string) error {
		return run("llc"+t.suffix, append(target(module, chip, output), "-O2")...)
	})
	if err != nil {
		return nil, err
	}
	return os.ReadFile(object)
}

// made returns the path of what LLVM makes from a file, and makes it unless an earlier run has.
func (t tools) made(source, ending string, write func(output string) error) (string, error) {
	text, err := os.ReadFile(source)
	if err != nil {
		return "", err
	}
	output := filepath.Join(t.kept, fmt.Sprintf("%.8x%s.%s", sha256.Sum256(text), t.suffix, ending))
	if _, err := os.Stat(output); err == nil {
		return output, nil
	}
	return output, write(output)
}

// module returns the file that both compilers are given, or "" if there is none. A kernel
// that calls the device libraries is first linked with them and optimised by LLVM.
func (t tools) module(folder, chip string) (string, error) {
	source := filepath.Join(folder, "kernel.ll")
	text, err := os.ReadFile(source)
	if err != nil {
		return "", err
	}
	if !regexp.MustCompile(`(?m)^declare [^@]*@_`).Match(text) {
		return source, nil
	} else if t.libraries == "" {
		return "", nil
	}
	return t.made(source, chip+".bc", func(output string) error {
		linked := filepath.Join(t.temporary, "linked.bc")
		libraries := kernels.DeviceLibraries(t.libraries, chip)
		if err := run("llvm-link"+t.suffix, append([]string{source, "--only-needed", "--internalize", "-o", linked}, libraries...)...); err != nil {
			return err
		}
		return run("opt"+t.suffix, "-O2", "-mcpu="+chip, linked, "-o", output)
	})
}
