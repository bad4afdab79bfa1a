package sim_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/test/testenv"
)

func llvm(t testing.TB, tool string, input []byte, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(testenv.LLVM(t, tool), args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", tool, err, &stderr)
	}
	return out
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func compile(t testing.TB, ir []byte, triple, chip string) []byte {
	t.Helper()
	return llvm(t, "llc", ir, "-mtriple="+triple, "-mcpu="+chip, "-filetype=obj")
}

func acceptanceKernel(t testing.TB, name string) ([]byte, *sim.Launch) {
	t.Helper()
	folder := testenv.Kernels(name)
	return must(os.ReadFile(filepath.Join(folder, "kernel.ll"))), must(sim.ReadLaunch(filepath.Join(folder, "launch.json")))
}

const hsa = "amdgcn-amd-amdhsa"

var chips = strings.Fields("gfx600 gfx700 gfx803 gfx900 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1200 gfx1250")

func TestLLVMsKernelsGiveTheExpectedResults(t *testing.T) {
	for _, name := range strings.Fields("conversions permute_3d atomic_stats div_sqrt reduce_argmax calls_nested struct_copy") {
		for _, chip := range chips {
			t.Run(name+"/"+chip, func(t *testing.T) {
				t.Parallel()
				ir, launch := acceptanceKernel(t, name)
				result, err := must(sim.Load(compile(t, ir, hsa, chip))).Run(context.Background(), launch, sim.Options{})
				if err == nil {
					err = launch.Check(result)
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
	}
}

func TestAMissingWaitNamesItsRegister(t *testing.T) {
	ir, launch := acceptanceKernel(t, "saxpy")
	text := llvm(t, "llc", ir, "-mtriple="+hsa, "-mcpu=gfx900")
	text = bytes.ReplaceAll(text, []byte("s_waitcnt vmcnt(0)"), nil)
	object := llvm(t, "llvm-mc", text, "-triple="+hsa, "-mcpu=gfx900", "-filetype=obj")
	_, err := must(sim.Load(object)).Run(context.Background(), launch, sim.Options{})
	fault, ok := errors.AsType[*sim.Fault](err)
	if !ok || fault.Rule != "wait-vmcnt" || !strings.Contains(fault.Instruction, fault.Register) || !strings.HasPrefix(fault.Place, "saxpy+") {
		t.Errorf("got %v", err)
	}
}

// spaces reads through a flat pointer that, by lane, points at global, local or private memory.
const spaces = `
@shared = addrspace(3) global [64 x i32] poison
@table = addrspace(4) constant [2 x i32] [i32 1000, i32 2000]
define amdgpu_kernel void @k(i8 %step, <3 x i32> %v, ptr addrspace(1) %out) {
  %own = alloca [4 x i32], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = and i32 %id, 3
  %p = getelementptr i32, ptr addrspace(5) %own, i32 %slot
  %l = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  %g = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %odd = and i32 %id, 1
  %t = getelementptr i32, ptr addrspace(4) @table, i32 %odd
  %tv = load i32, ptr addrspace(4) %t
  %z = extractelement <3 x i32> %v, i32 2
  %s = zext i8 %step to i32
  %zs = add i32 %z, %s
  %pv = add i32 %tv, %id
  store volatile i32 %pv, ptr addrspace(5) %p
  store volatile i32 %zs, ptr addrspace(3) %l
  %is0 = icmp eq i32 %slot, 0
  %is1 = icmp eq i32 %slot, 1
  READ
  store i32 %r, ptr addrspace(1) %g
  ret void
}`

const readFlat = `
  %pf = addrspacecast ptr addrspace(5) %p to ptr
  %lf = addrspacecast ptr addrspace(3) %l to ptr
  %gf = addrspacecast ptr addrspace(1) %g to ptr
  %f0 = select i1 %is0, ptr %gf, ptr %pf
  %f = select i1 %is1, ptr %lf, ptr %f0
  %r = load volatile i32, ptr %f`

const readApart = `
  %a = load volatile i32, ptr addrspace(5) %p
  %b = load volatile i32, ptr addrspace(3) %l
  %c = load volatile i32, ptr addrspace(1) %g
  %r0 = select i1 %is0, i32 %c, i32 %a
  %r = select i1 %is1, i32 %b, i32 %r0`

func TestEveryKindOfMemoryUnderEveryRuntime(t *testing.T) {
	launch := &sim.Launch{Kernel: "k", Grid: []int{64}, Block: []int{64},
		Args: []sim.Arg{sim.Value[uint8](4), sim.Value[int32](1, 2, 30), sim.Buffer(slices.Repeat([]int32{7}, 64))}}
	var want []int32
	for id := range int32(64) {
		want = append(want, [...]int32{7, 34, 1000 + id, 2000 + id}[id%4])
	}
	for _, triple := range []string{hsa, "amdgcn", "amdgcn-mesa-mesa3d"} {
		for _, chip := range chips {
			t.Run(triple+"/"+chip, func(t *testing.T) {
				t.Parallel()
				read := readApart
				if triple == hsa && chip != "gfx600" {
					read = readFlat
				}
				program := must(sim.Load(compile(t, []byte(strings.Replace(spaces, "READ", read, 1)), triple, chip)))
				result, err := program.Run(context.Background(), launch, sim.Options{})
				if err != nil {
					t.Fatal(err)
				}
				if got := sim.Elements[int32](result.Buffers[2]); !slices.Equal(got, want) {
					t.Errorf("got %v", got)
				}
			})
		}
	}
}

func TestDynamicLDSFollowsTheKernelsOwn(t *testing.T) {
	program := must(sim.Load(compile(t, []byte(`
@own = addrspace(3) global i32 poison
@more = external addrspace(3) global [0 x i32], align 16
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  store volatile i32 1, ptr addrspace(3) @own
  store volatile i32 2, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @more, i32 9)
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %p = getelementptr i8, ptr addrspace(4) %hidden, i32 120
  %q = getelementptr i8, ptr addrspace(4) %packet, i32 28
  %dynamic = load i32, ptr addrspace(4) %p
  %total = load i32, ptr addrspace(4) %q
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %dynamic, ptr addrspace(1) %out
  store i32 %total, ptr addrspace(1) %second
  ret void
}`), hsa, "gfx942")))
	launch := must(sim.ParseLaunch([]byte(`{"kernel": "k", "grid": [1], "block": [1], "dynamic_lds": 40,
		"args": [{"type": "i32", "count": 2, "expect": [40, 56]}]}`), nil))
	if err := launch.Check(must(program.Run(context.Background(), launch, sim.Options{}))); err != nil {
		t.Error(err)
	}
	for size, want := range map[int]string{39: "lds-bounds", 1 << 16: "gfx942 has 65536", -1: "no size"} {
		launch.DynamicLDS = size
		if _, err := program.Run(context.Background(), launch, sim.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %d bytes: got %v", size, err)
		}
	}
}

func TestLLVMsCodeIsWarnedOfWhatWasFoundLater(t *testing.T) {
	// Every wave reads the word, and after the barrier the first work-item clears it.
	text := llvm(t, "llc", []byte(`
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %old = call i32 asm sideeffect "s_load_b32 $0, $1, 0\0As_barrier_signal -1\0As_barrier_wait -1\0As_wait_kmcnt 0", "=&s,s"(ptr addrspace(1) %p)
  store i32 %old, ptr addrspace(1) %p
  ret void
}`), "-mtriple="+hsa, "-mcpu=gfx1200")
	run := func(text []byte, options sim.Options) (*sim.Result, error) {
		object := llvm(t, "llvm-mc", text, "-triple="+hsa, "-mcpu=gfx1200", "-filetype=obj")
		launch := &sim.Launch{Kernel: "k", Grid: []int{64}, Block: []int{64}, Args: []sim.Arg{sim.Buffer([]int32{1})}}
		return must(sim.Load(object)).Run(context.Background(), launch, options)
	}
	if warnings := must(run(text, sim.Options{})).Stats.Warnings; len(warnings) != 1 || warnings[0].Rule != "barrier-scalar-load" {
		t.Errorf("the warnings are %v", warnings)
	}
	_, strict := run(text, sim.Options{Strict: true})
	_, other := run(bytes.ReplaceAll(text, []byte("gpr_maximums"), []byte("other")), sim.Options{})
	for _, err := range []error{strict, other} {
		if fault, ok := errors.AsType[*sim.Fault](err); !ok || fault.Rule != "barrier-scalar-load" {
			t.Errorf("got %v", err)
		}
	}
}

func TestATrapNeedsAHandler(t *testing.T) {
	ir := []byte(`define amdgpu_kernel void @k() { call void asm sideeffect "s_trap 2", ""()  ret void }`)
	for triple, traps := range map[string]bool{hsa: true, "amdgcn-mesa-mesa3d": false} {
		launch := &sim.Launch{Kernel: "k", Grid: []int{1}, Block: []int{1}}
		if _, err := must(sim.Load(compile(t, ir, triple, "gfx900"))).Run(context.Background(), launch, sim.Options{}); (err != nil) != traps {
			t.Errorf("%s: got %v", triple, err)
		}
	}
	for _, chip := range chips {
		program := must(sim.Load(compile(t, []byte(`define amdgpu_kernel void @k() { call void @llvm.trap()  unreachable }`), hsa, chip)))
		_, err := program.Run(context.Background(), &sim.Launch{Kernel: "k", Grid: []int{1}, Block: []int{1}}, sim.Options{})
		if fault, ok := errors.AsType[*sim.Fault](err); !ok || fault.Rule != "trap" {
			t.Errorf("llvm.trap on %s: got %v", chip, err)
		}
	}
}

func TestCallRunsShadersAndFunctions(t *testing.T) {
	program := must(sim.Load(compile(t, []byte(`
define amdgpu_ps float @shader(float inreg %a, float %b) { %r = fmul float %a, %b  ret float %r }
define i32 @function(ptr addrspace(1) %p) { %r = atomicrmw add ptr addrspace(1) %p, i32 2 monotonic  ret i32 %r }`), "amdgcn", "gfx1100")))
	out := must(program.Call(context.Background(), sim.Call{Function: "shader",
		SGPRs: map[int]uint32{0: 0x40000000}, VGPRs: map[int][]uint32{0: {0x3f800000, 0x40400000}}}, sim.Options{}))
	if got := out.VGPRs[0][:2]; !slices.Equal(got, []uint32{0x40000000, 0x40c00000}) {
		t.Errorf("the shader gives %#x", got)
	}
	at := sim.BufferAddress(0)
	out = must(program.Call(context.Background(), sim.Call{Function: "function", Exec: 7, Buffers: [][]byte{{5, 0, 0, 0}},
		VGPRs: map[int][]uint32{0: {uint32(at)}, 1: {uint32(at >> 32)}}}, sim.Options{}))
	if out.VGPRs[0][2] != 9 || out.Buffers[0][0] != 11 {
		t.Errorf("the function gives %v and leaves %v", out.VGPRs[0][:3], out.Buffers[0])
	}
}

func TestStatsAndEstimate(t *testing.T) {
	ir, launch := acceptanceKernel(t, "matmul_tiled")
	stats := func(level string) sim.Stats {
		object := llvm(t, "llc", ir, level, "-mtriple="+hsa, "-mcpu=gfx1100", "-filetype=obj")
		return must(must(sim.Load(object)).Run(context.Background(), launch, sim.Options{Timing: true})).Stats
	}
	good, poor := stats("-O2"), stats("-O0")
	n := good.Instructions
	if n.Total != n.SALU+n.VALU+n.Trans+n.SMEM+n.VMEM+n.LDS+n.Branch+n.Control || n.LDS == 0 || good.Traffic.LDSRead == 0 {
		t.Errorf("got %+v", good)
	}
	if good.Traffic.ScratchWrite != 0 || poor.Traffic.ScratchWrite == 0 || good.Traffic.GlobalWrite != poor.Traffic.GlobalWrite {
		t.Errorf("the traffic is %+v at -O2 and %+v at -O0", good.Traffic, poor.Traffic)
	}
	if good.Timing.EstimatedCycles >= poor.Timing.EstimatedCycles || !strings.HasPrefix(good.Timing.Stalls[0].Instruction, "s_") {
		t.Errorf("the estimate is %+v at -O2 and %+v at -O0", good.Timing, poor.Timing)
	}
}

func TestRunsAreIndependentAndCanBeCancelled(t *testing.T) {
	ir, launch := acceptanceKernel(t, "saxpy")
	program := must(sim.Load(compile(t, ir, hsa, "gfx900")))
	var all sync.WaitGroup
	for seed := range uint32(4) {
		all.Go(func() {
			if err := launch.Check(must(program.Run(context.Background(), launch, sim.Options{Seed: seed}))); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if _, err := program.Run(ctx, launch, sim.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestALaunchMustFitItsKernel(t *testing.T) {
	ir, launch := acceptanceKernel(t, "saxpy")
	program := must(sim.Load(compile(t, ir, hsa, "gfx900")))
	for want, change := range map[string]func(*sim.Launch){
		`no kernel "other": the code object has saxpy`: func(l *sim.Launch) { l.Kernel = "other" },
		"takes 4 arguments, and the launch gives 3":    func(l *sim.Launch) { l.Args = l.Args[:3] },
		"argument 0 has 4 bytes":                       func(l *sim.Launch) { l.Args[0] = sim.Value[int64](1) },
		"argument 2 is a buffer":                       func(l *sim.Launch) { l.Args[2] = sim.Value[int64](1) },
		"more than its limit of 256":                   func(l *sim.Launch) { l.Grid, l.Block = []int{512}, []int{512} },
		"of argument 2, which has 4 bytes":             func(l *sim.Launch) { l.Args[2] = sim.Buffer([]float32{1}) },
	} {
		changed := *launch
		changed.Args = slices.Clone(launch.Args)
		change(&changed)
		if _, err := program.Run(context.Background(), &changed, sim.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// BenchmarkRun loads and runs LLVM's code for a few kernels.
func BenchmarkRun(b *testing.B) {
	for _, name := range strings.Fields("vector_add sha256 matmul_tiled divrem64 mandelbrot") {
		for _, chip := range []string{"gfx900", "gfx1100"} {
			b.Run(name+"/"+chip, func(b *testing.B) {
				ir, launch := acceptanceKernel(b, name)
				object, executed := compile(b, ir, hsa, chip), uint64(0)
				b.ReportAllocs()
				for b.Loop() {
					executed += must(must(sim.Load(object)).Run(context.Background(), launch, sim.Options{})).Stats.Instructions.Total
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(executed), "ns/instruction")
			})
		}
	}
}
