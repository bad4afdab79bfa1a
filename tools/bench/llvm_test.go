package bench

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/test/kernels"
	"github.com/wavepipe/wavepipe/test/testenv"
)

var keep = flag.String("keep", "", "also write the large module to this file")

func run(b *testing.B, program string, args ...string) time.Duration {
	command := exec.Command(program, args...)
	if out, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", program, err, out)
	}
	return command.ProcessState.UserTime() + command.ProcessState.SystemTime()
}

// largeModule links renamed copies of the acceptance kernels of tiers 1 and 2, over 50,000 IR instructions in all.
func largeModule(b *testing.B) string {
	const copies = 24
	dir, ownName := b.TempDir(), regexp.MustCompile(`(?m)(@\w+)([ ,(\])]|$)`)
	path := filepath.Join(dir, "large.ll")
	if *keep != "" {
		path = *keep
	}
	args := []string{"-S", "-o", path}
	for _, k := range kernels.All() {
		for n := 0; n < copies && k.Tier < 3; n++ {
			text, err := os.ReadFile(testenv.Kernels(k.Name, "kernel.ll"))
			if err != nil {
				b.Fatal(err)
			}
			args = append(args, filepath.Join(dir, fmt.Sprint(k.Name, n, ".ll")))
			if err := os.WriteFile(args[len(args)-1], ownName.ReplaceAll(text, fmt.Append(nil, "${1}_", n, "${2}")), 0o600); err != nil {
				b.Fatal(err)
			}
		}
	}
	run(b, testenv.LLVM(b, "llvm-link"), args...)
	return path
}

// BenchmarkBesideLLVM reports llc-22's CPU time over that of our llc with its subtarget process.
func BenchmarkBesideLLVM(b *testing.B) {
	ours := filepath.Join(b.TempDir(), "llc")
	run(b, "go", "build", "-o", ours, testenv.Root("cmd", "llc"))
	for name, module := range map[string]string{"large": largeModule(b), "saxpy": testenv.Root("examples", "saxpy.ll")} {
		for _, chip := range []string{"gfx900", "gfx1100"} {
			b.Run(name+"/"+chip, func(b *testing.B) {
				args := []string{"-O2", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=" + chip, "-filetype=obj", module, "-o", filepath.Join(b.TempDir(), "out.o")}
				var mine, theirs time.Duration
				for b.Loop() {
					mine, theirs = mine+run(b, ours, args...), theirs+run(b, testenv.LLVM(b, "llc"), args...)
				}
				b.ReportMetric(float64(theirs)/float64(mine), "times-llvm")
			})
		}
	}
}

// BenchmarkWarmLibrary reports how many compiles from text to code object fit in the CPU time of one run of llc-22.
func BenchmarkWarmLibrary(b *testing.B) {
	path := testenv.Root("examples", "saxpy.ll")
	text, err := os.ReadFile(path)
	if err != nil {
		b.Fatal(err)
	}
	theirs := run(b, testenv.LLVM(b, "llc"), "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-filetype=obj", path, "-o", filepath.Join(b.TempDir(), "out.o"))
	compiler := wavepipe.New()
	for b.Loop() {
		compile(b, compiler, text)
	}
	b.ReportMetric(float64(theirs)*float64(b.N)/float64(b.Elapsed()), "times-llvm")
}

func compile(b *testing.B, compiler *wavepipe.Compiler, text []byte) {
	options := wavepipe.Options{Triple: "amdgcn-amd-amdhsa", CPU: "gfx1100", FileType: wavepipe.CodeObject, Workers: 1}
	if _, err := compiler.Compile(b.Context(), wavepipe.Source{Name: "input.ll", Data: text}, options); err != nil {
		b.Fatal(err)
	}
}
