package kernels

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/test/testenv"
)

const hsa = "amdgcn-amd-amdhsa"

var compiler = wavepipe.New()

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func read(t *testing.T, path ...string) wavepipe.Source {
	return wavepipe.Source{Name: filepath.Join(path...), Data: must(os.ReadFile(filepath.Join(path...)))(t)}
}

// each makes a test of every kernel up to a tier.
func each(t *testing.T, name string, tier int, test func(*testing.T, Kernel)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		for _, k := range All() {
			if k.Tier <= tier {
				t.Run(k.Name, func(t *testing.T) { test(t, k) })
			}
		}
	})
}

func (k Kernel) launch(t *testing.T) *sim.Launch {
	return must(sim.ReadLaunch(filepath.Join(k.Name, "launch.json")))(t)
}

func (k Kernel) run(t *testing.T, code []byte) {
	launch := k.launch(t)
	if err := launch.Check(must(must(sim.Load(code))(t).Run(t.Context(), launch, sim.Options{}))(t)); err != nil {
		t.Error(err)
	}
}

func (k Kernel) compile(t *testing.T, options wavepipe.Options) []byte {
	if options.Triple = hsa; k.NeedsLibraries {
		for _, path := range DeviceLibraries(testenv.DeviceLibraries(t), options.CPU) {
			options.Link = append(options.Link, read(t, path))
		}
	}
	return must(compiler.Compile(t.Context(), read(t, k.Name, "kernel.ll"), options))(t)
}

func machineCode(t *testing.T, object []byte) []byte {
	return must(must(elf.NewFile(bytes.NewReader(object)))(t).Section(".text").Data())(t)
}

// Each kernel gives its expected results, and LLVM's assembler makes our machine code from our assembly.
func TestEveryChip(t *testing.T) {
	for way := range strings.FieldsSeq(`gfx600 gfx700 gfx803 gfx900 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1200 gfx1250
		gfx1010 gfx1251 gfx9-generic gfx9-4-generic gfx10-1-generic gfx10-3-generic gfx11-generic gfx12-generic
		gfx1100,+wavefrontsize64`) {
		chip, features, wave64 := strings.Cut(way, ",")
		each(t, way, map[bool]int{false: 3, true: 2}[wave64], func(t *testing.T, k Kernel) {
			k.run(t, k.compile(t, wavepipe.Options{CPU: chip, Features: features, FileType: wavepipe.CodeObject, Verify: true}))
			t.Run("assembly", func(t *testing.T) {
				assemble := []string{testenv.LLVM(t, "llvm-mc"), "-filetype=obj",
					"-triple=" + hsa, "-mcpu=" + chip, "-mattr=" + features}
				theirs := must(Pipe(k.compile(t, wavepipe.Options{CPU: chip, Features: features}), assemble))(t)
				ours := k.compile(t, wavepipe.Options{CPU: chip, Features: features, FileType: wavepipe.Object})
				if !bytes.Equal(machineCode(t, ours), machineCode(t, theirs)) {
					t.Error("llvm-mc makes other code from our assembly")
				}
			})
		})
	}
}

func TestOtherPipelines(t *testing.T) {
	for _, options := range []wavepipe.Options{
		{CPU: "gfx803", Level: wavepipe.O0}, {CPU: "gfx700", Level: wavepipe.O3}, {CPU: "gfx950", Level: wavepipe.O3},
		{CPU: "gfx1100", Preset: "llvm18"}, {CPU: "gfx900", Preset: "global-isel"},
		{CPU: "gfx1200", Passes: "set(schedule<strategy=latency>)"},
		{CPU: "gfx1030", Passes: "set(schedule<strategy=source>)"},
		{CPU: "gfx90a", Passes: "set(allocate-registers<vgprs=48;sgprs=48>)"},
	} {
		options.FileType, options.Verify = wavepipe.CodeObject, true
		each(t, fmt.Sprint(options.CPU, options.Level, options.Preset), 3, func(t *testing.T, k Kernel) {
			k.run(t, k.compile(t, options))
		})
	}
}

// This tests the simulator, and not the compiler.
func TestLLVMsCode(t *testing.T) {
	llc := testenv.LLVM(t, "llc")
	for _, chip := range []string{"gfx900", "gfx1100"} {
		each(t, chip, 2, func(t *testing.T, k Kernel) {
			compile := []string{llc, "-mtriple=" + hsa, "-mcpu=" + chip, "-filetype=obj"}
			k.run(t, must(Pipe(read(t, k.Name, "kernel.ll").Data, compile))(t))
		})
	}
}

// With -v, this prints the figures of docs/r600.md.
func TestR600(t *testing.T) {
	const library = "/usr/lib/clc/cypress-r600--.bc"
	if _, err := os.Stat(library); err != nil {
		testenv.Missing(t, "libclc for cypress")
	}
	beyondClang := strings.Fields("conversions atomic_stats div_sqrt reduce_argmax spmv_csr")
	ofTier3 := strings.Fields("chacha20 sha256 bigint_mul private_sort")
	ours, theirs, worst := 0, 0, 0.0
	for _, k := range All() {
		if slices.Contains(beyondClang, k.Name) || k.Tier == 3 && !slices.Contains(ofTier3, k.Name) {
			continue
		}
		t.Run(k.Name, func(t *testing.T) {
			source := wavepipe.Source{Name: k.Name, Data: must(Pipe(nil,
				[]string{
					testenv.LLVM(t, "clang"), "--target=r600--", "-mcpu=cypress", "-cl-std=CL1.2", "-O2", "-w", "-c", "-emit-llvm",
					"-Xclang", "-mlink-builtin-bitcode", "-Xclang", library, filepath.Join(k.Name, "kernel.cl"), "-o", "-",
				},
				[]string{testenv.LLVM(t, "opt"), "-S", "-passes=internalize,globaldce",
					"-internalize-public-api-list=" + k.launch(t).Kernel},
			))(t)}
			k.run(t, must(compiler.Compile(t.Context(), source, wavepipe.Options{CPU: "cypress", FileType: wavepipe.Object}))(t))
			a := aluGroups(must(compiler.Compile(t.Context(), source, wavepipe.Options{CPU: "cypress"}))(t))
			b := aluGroups(must(Pipe(source.Data, []string{testenv.LLVM(t, "llc"), "-mcpu=cypress"}))(t))
			ours, theirs, worst = ours+a, theirs+b, max(worst, float64(a)/float64(b))
		})
	}
	t.Logf("%.2f times LLVM's ALU groups; at worst %.2f", float64(ours)/float64(theirs), worst)
}

func aluGroups(listing []byte) int {
	return len(regexp.MustCompile(`(?m)^\t  (\w+ ?\* |GROUP_BARRIER)`).FindAll(listing, -1))
}
