package sim_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavepipe/wavepipe/sim"
)

// openCL compiles a file of testdata, or with the name "-" a text.
func openCL(t testing.TB, chip, name, text string, flags ...string) *sim.Program {
	t.Helper()
	args := []string{"-x", "cl", "-cl-std=CL2.0", "--target=" + hsa, "-mcpu=" + chip, "-nogpulib", "-O3", "-w", "-c", "-o", "-",
		"-include", "testdata/common.h", name}
	return must(sim.Load(llvm(t, "clang", []byte(text), append(args, flags...)...)))
}

func raceLaunch(kernel string) *sim.Launch {
	return &sim.Launch{Kernel: kernel, Grid: []int{1024}, Block: []int{128},
		Args: []sim.Arg{sim.Buffer(make([]int32, 1024)), sim.Buffer(make([]int32, 2048))}}
}

func TestRaces(t *testing.T) {
	kernels := regexp.MustCompile(`// (.*)\nTEST\((\w+)`).FindAllStringSubmatch(string(must(os.ReadFile("testdata/races.cl"))), -1)
	if len(kernels) < 20 {
		t.Fatalf("only %d kernels were found", len(kernels))
	}
	for _, chip := range strings.Fields("gfx900 gfx942 gfx1030 gfx1100 gfx1200 gfx1250") {
		for _, level := range []string{"-O3", "-O0"} {
			t.Run(chip+level, func(t *testing.T) {
				t.Parallel()
				program := openCL(t, chip, "testdata/races.cl", "", level)
				for _, k := range kernels {
					result, err := program.Run(t.Context(), raceLaunch(k[2]), sim.Options{MaxInstructions: 600_000, Threads: 4, Timing: true})
					got := fmt.Sprint(err)
					if fault, ok := errors.AsType[*sim.Fault](err); ok {
						got = fault.Rule
					} else if err == nil {
						got = fmt.Sprint(sim.Elements[int32](result.Buffers[0])[0])
					}
					if !slices.Contains(strings.Split(k[1], " or "), got) {
						t.Errorf("%s: want %s, got %s: %v", k[2], k[1], got, err)
					}
				}
			})
		}
	}
}

func TestARaceNamesBothPlaces(t *testing.T) {
	program := openCL(t, "gfx942", "testdata/races.cl", "", "-g")
	_, err := program.Run(t.Context(), raceLaunch("reads_too_early"), sim.Options{})
	want := regexp.MustCompile("^race: lane \\d+ writes byte \\d+ of LDS, which wave 0 read by `ds_read.*races.cl:14.*races.cl:13.*`ds_write.* in wave 1 ")
	if err == nil || !want.MatchString(err.Error()) {
		t.Errorf("got %v", err)
	}
	for _, kernel := range []string{"reads_too_early", "groups_count_without_atomics"} {
		if _, err := program.Run(t.Context(), raceLaunch(kernel), sim.Options{IgnoreRaces: true}); err != nil {
			t.Errorf("%s, with races ignored: %v", kernel, err)
		}
	}
}

func TestTheHardwaresGridBarrierOrdersAccesses(t *testing.T) {
	const source = `
KERNEL(128)(global int *a, global int *b) {
  int id = GROUP * 128 + ITEM;
  if (id == 0) __builtin_amdgcn_ds_gws_init(7, 0);
  b[id] = id;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
  sync();
  if (ITEM == 0 && MEET) __builtin_amdgcn_ds_gws_barrier(7, 0);
  sync();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
  a[id] = b[1023 - id];
}`
	result, err := openCL(t, "gfx90a", "-", source, "-DMEET=1").Run(t.Context(), raceLaunch("k"), sim.Options{})
	if err != nil || sim.Elements[int32](result.Buffers[0])[0] != 1023 {
		t.Errorf("got %v", err)
	}
	if _, err := openCL(t, "gfx90a", "-", source, "-DMEET=0").Run(t.Context(), raceLaunch("k"), sim.Options{}); !strings.HasPrefix(fmt.Sprint(err), "race: ") {
		t.Errorf("without the barrier, got %v", err)
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	program := openCL(t, "gfx1100", "-", `
KERNEL(64)(global int *a, global int *b, int mode) {
  int x = ITEM, id = GROUP * 64 + ITEM;
  LOOP for (int i = 0; i < 2000; i++) x = x * 5 + b[(id + i) % 2048];
  LOOP for (int i = 0; i < 2000; i++) x = x * x + i;
  if (mode == 1 && GROUP > 3) x += __scoped_atomic_fetch_add(a + 2047, x, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  if (mode == 2 && GROUP > 3) x += a[id - 64];
  a[mode == 3 && GROUP > 5 ? -id : id] = x;
}`)
	for mode, want := range []string{"", "", "race: ", "work-group 6,"} {
		run := func(threads int) (*sim.Result, string) {
			launch := &sim.Launch{Kernel: "k", Grid: []int{1024}, Block: []int{64},
				Args: []sim.Arg{sim.Buffer(make([]int32, 2048)), sim.Buffer(slices.Repeat([]int32{1, 2}, 1024)), sim.Value(int32(mode))}}
			result, err := program.Run(t.Context(), launch, sim.Options{Threads: threads, Profile: true, ComputeUnits: 8})
			return result, fmt.Sprint(err)
		}
		one, oneErr := run(1)
		many, manyErr := run(8)
		if diff := cmp.Diff(one, many); diff != "" || oneErr != manyErr || !strings.Contains(oneErr, want) || (one == nil) != (want != "") {
			t.Errorf("mode %d: with one thread %s, and with eight %s\n%.2000s", mode, oneErr, manyErr, diff)
		}
	}
}
