package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/internal/driver/cli"
	"github.com/wavepipe/wavepipe/test/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"llc":     func() { os.Exit(cli.LLC.Main(os.Args[1:])) },
		"waverun": main,
	})
}

func standInLibrary(t *testing.T) string {
	library := filepath.Join(t.TempDir(), "libamdhip64.so")
	build := exec.Command("go", "build", "-buildmode=c-shared", "-o", library, "./testdata/standin")
	build.Env = append(os.Environ(), "CGO_ENABLED=1", "CC="+testenv.Program(t, "cc"))
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return library
}

func TestOnTheStandIn(t *testing.T) {
	library := standInLibrary(t)
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		env.Setenv("GODEBUG", "asyncpreemptoff=1")
		env.Setenv("WAVEPIPE_HIP", library)
		env.Setenv("TMPDIR", os.TempDir()) // that of a script may be too long for a socket
		return nil
	}})
}

func TestSurveyOfAllKernels(t *testing.T) {
	t.Parallel()
	library, report := standInLibrary(t), filepath.Join(t.TempDir(), "report.json")
	survey := exec.Command("waverun", "-survey="+report, "-runs=1", "-hip="+library, "-link-rocm="+testenv.DeviceLibraries(t))
	survey.Env = append(os.Environ(), "GODEBUG=asyncpreemptoff=1", "STAND_IN_CHIP=gfx942")
	if out, err := survey.CombinedOutput(); err != nil || !strings.Contains(string(out), " right, 0 failed, 0 skipped") {
		t.Errorf("%v:\n%s", err, out)
	}
}

// Loading resolves every symbol, so the runtime's own answer shows that all are there.
func TestTheRealRuntime(t *testing.T) {
	library := os.Getenv("WAVEPIPE_HIP")
	if library == "" {
		testenv.Missing(t, "libamdhip64.so, named by WAVEPIPE_HIP,")
	}
	survey := exec.Command("waverun", "-survey="+filepath.Join(t.TempDir(), "report.json"), "saxpy")
	survey.Env = append(os.Environ(), "HIP_VISIBLE_DEVICES=-1")
	if out, err := survey.CombinedOutput(); err == nil || !strings.Contains(string(out), "waverun: error: the HIP runtime finds no AMD GPU (") {
		t.Errorf("%v: %s", err, out)
	}
}

// The runtime reads the metadata with LLVM's reader.
func TestLLVMReadsTheRewrittenMetadata(t *testing.T) {
	const source = "define amdgpu_kernel void @k(ptr addrspace(3) %a) { store i32 1, ptr addrspace(3) %a\n ret void }"
	object, err := wavepipe.New().Compile(t.Context(), wavepipe.Source{Data: []byte(source)},
		wavepipe.Options{CPU: "gfx1100", FileType: wavepipe.CodeObject})
	if err != nil {
		t.Fatal(err)
	}
	image, err := newImage(object)
	if err != nil {
		t.Fatal(err)
	}
	readelf := exec.Command(testenv.LLVM(t, "llvm-readelf"), "--notes", "-")
	readelf.Stdin = strings.NewReader(string(image.file))
	if out, err := readelf.CombinedOutput(); err != nil || !strings.Contains(string(out), "by_value") || strings.Contains(string(out), "local") {
		t.Errorf("%v: %s", err, out)
	}
}
