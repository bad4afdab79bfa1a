// Corpus makes the large real modules that the compiler is measured on, and prints their paths.
// They are other projects' work, so they are made from installed packages and kept in a cache:
// Debian's clang-22, llvm-22, libclc-22 and hashcat-data, and ROCm's device libraries, which micromamba installs.
package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
	"github.com/wavepipe/wavepipe/test/kernels"
)

// The modules are optimised for this chip, and then freed from it.
const chip = "gfx900"

const hashcatModes = "m00000_a3-optimized,m01400_a0-pure,m01700_a3-optimized,m03200-pure,m22000-pure"

func main() { os.Exit(flags.Status("corpus", run())) }

type recipe func() ([]byte, error)

func run() error {
	cache, _ := os.UserCacheDir() // without one, the folder is in the current one
	f := flags.New("corpus", "[flags]")
	folder := f.String("o", filepath.Join(cache, "wavepipe-corpus"), "the `FOLDER` that keeps the modules")
	modes := f.String("hashcat", hashcatModes, "the `MODES` of hashcat")
	raw := f.Bool("raw", false, "make only the hashcat modules, before optimisation, as input for opt")
	onlyLibraries := f.Bool("device-libs", false, "only install ROCm's device libraries, and print their folder")
	if _, err := f.Parse(os.Args[1:], os.Stdout); err != nil {
		return err
	}
	libraries, err := installLibraries(filepath.Join(*folder, "rocm"))
	if err != nil || *onlyLibraries {
		fmt.Println(libraries)
		return err
	}
	recipes, prefix := map[string]recipe{}, "raw-hashcat-"
	if !*raw {
		prefix = "hashcat-"
		recipes["libclc.bc"] = func() ([]byte, error) { return os.ReadFile("/usr/lib/clc/amdgcn-amd-amdhsa.bc") }
		recipes["ocml.ll"] = func() ([]byte, error) { return mathLibrary(libraries) }
	}
	for mode := range strings.SplitSeq(*modes, ",") {
		recipes[prefix+mode+".ll"] = func() ([]byte, error) { return hashcat(mode, libraries, *raw) }
	}
	for _, name := range slices.Sorted(maps.Keys(recipes)) {
		path := filepath.Join(*folder, name)
		if err := keep(path, recipes[name]); err != nil {
			return fmt.Errorf("making %s: %w", name, err)
		}
		fmt.Println(path)
	}
	return nil
}

// keep makes a file unless it is there.
func keep(path string, make recipe) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	module, err := make()
	if err != nil {
		return err
	}
	return textfile.Write(path, module)
}

func installLibraries(prefix string) (folder string, err error) {
	folder = filepath.Join(prefix, "lib", "amdgcn", "bitcode")
	if _, err = os.Stat(folder); err != nil {
		_, err = kernels.Pipe(nil, []string{
			"micromamba", "create", "--yes", "--quiet", "--no-deps", "--channel=conda-forge", "--prefix=" + prefix,
			"rocm-device-libs=6.4.3",
		})
	}
	return folder, err
}

// mathLibrary is ocml with its settings folded in. Its functions become external, or the optimiser would drop them all.
func mathLibrary(libraries string) ([]byte, error) {
	files := kernels.DeviceLibraries(libraries, chip)
	ocml, settings := files[1], files[3:]
	module, err := kernels.Pipe(nil, []string{"llvm-dis-22", "-o", "-", ocml})
	if err != nil {
		return nil, err
	}
	module, err = kernels.Pipe(regexp.MustCompile(`(?m)^define linkonce_odr `).ReplaceAll(module, []byte("define ")),
		append([]string{"llvm-link-22", "-S", "-"}, settings...), []string{"opt-22", "-S", "-O2", "-mcpu=" + chip})
	return withoutChip(module), err
}

// hashcatSettings are the macros that hashcat's host program would define for a mask attack on a GPU.
const hashcatSettings = `KERNEL_STATIC XM2S(x)=#x M2S(x)=XM2S(x)
	VENDOR_ID=2147483648 DEVICE_TYPE=4 CUDA_ARCH=0 HAS_VPERM=0 LOCAL_MEM_TYPE=1 FIXED_LOCAL_SIZE=8 VECT_SIZE=1
	ATTACK_MODE=3 ATTACK_KERN=3 ATTACK_EXEC=11 KERN_TYPE=0 DGST_ELEM=4 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1`

// hashcat is the kernels of one mode, without the shared code that they do not call.
func hashcat(mode, libraries string, raw bool) ([]byte, error) {
	const sources = "/usr/share/hashcat/OpenCL"
	clang := []string{
		"clang-22", filepath.Join(sources, mode+".cl"), "-I", sources, "-DINCLUDE_PATH=" + sources, "-cl-std=CL1.2", "-w",
		"--target=amdgcn-amd-amdhsa", "-mcpu=" + chip, "--rocm-device-lib-path=" + libraries,
		"-O2", "-emit-llvm", "-S", "-o", "-",
	}
	for setting := range strings.FieldsSeq(hashcatSettings) {
		clang = append(clang, "-D"+setting)
	}
	if raw {
		clang = append(clang, "-Xclang", "-disable-llvm-passes")
	}
	module, err := kernels.Pipe(nil, clang)
	if err != nil {
		return nil, err
	}
	prune := []string{"opt-22", "-S", "-passes=internalize,globaldce"}
	for _, kernel := range regexp.MustCompile(`amdgpu_kernel void @(m\d{5}\w*)`).FindAllSubmatch(module, -1) {
		prune = append(prune, "-internalize-public-api-list="+string(kernel[1]))
	}
	module, err = kernels.Pipe(module, prune)
	return withoutChip(module), err
}

// withoutChip leaves the choice of chip to -mcpu.
func withoutChip(module []byte) []byte {
	module = regexp.MustCompile(` "(?:target-cpu|target-features|amdgpu-waves-per-eu)"="[^"]*"`).ReplaceAll(module, nil)
	return bytes.ReplaceAll(module, []byte("= { }\n"), []byte("= { nounwind }\n")) // a group may not be empty
}
