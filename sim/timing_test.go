package sim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/sim"
)

// timed runs the body of a kernel with a buffer a of 16 MiB.
func timed(t *testing.T, chip, body string, groups, size int) *sim.Timing {
	t.Helper()
	program := openCL(t, chip, "-", fmt.Sprintf("KERNEL(%d)(global int *a) {\n%s;\n}", size, body), "-g")
	launch := &sim.Launch{Kernel: "k", Grid: []int{groups * size}, Block: []int{size}, Args: []sim.Arg{{Kind: sim.BufferArg, Data: make([]byte, 16<<20)}}}
	return must(program.Run(t.Context(), launch, sim.Options{Profile: true})).Stats.Timing
}

// Each case is a kernel with a number in it, and by how much the second number must be slower than the first.
func TestWhatCostsTime(t *testing.T) {
	const add = "__scoped_atomic_fetch_add(%s, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)"
	for _, c := range []struct {
		name, chip, body         string
		fast, slow, groups, size int
		least, most              float64
		bound                    string
	}{
		{"strided loads", "gfx942", "KEEP(a[(GROUP * 256 + ITEM) * N])", 1, 64, 256, 256, 3, 6, "memory"},
		{"half-written lines", "gfx1201", "a[(GROUP * 256 + ITEM) / 16 * N + ITEM % 16] = 1", 16, 32, 2048, 256, 3.5, 5, "memory"},
		{"bank conflicts", "gfx942", "volatile local int t[8192]; for (int i = 0; i < 200; i++) KEEP(t[ITEM * N])", 1, 32, 1, 256, 4, 32, "LDS"},
		{"contended atomics", "gfx1100", "int at = (GROUP * 256 + ITEM) * N; __asm__(\"\" : \"+v\"(at)); " + fmt.Sprintf(add, "a + at"),
			1, 0, 256, 256, 20, 200, "atomics on one line"},
		{"scratch", "gfx90a", "volatile int t[64]; for (int i = 0; i < N; i++) t[i] = i; KEEP(t[ITEM % 8])", 8, 64, 416, 256, 3, 9, ""},
		{"the instruction cache", "gfx1100", `LOOP for (int i = 0; i < 256000 / N; i++) __asm__ volatile(".rept %0\nv_nop\n.endr" :: "n"(N))`,
			4000, 16000, 1, 32, 3, 8, "latency: instruction fetch"},
		{"register banks", "gfx1200", `__asm__ volatile(".rept 999\nv_fma_f32 v1, v0, v4, v%0\nv_fma_f32 v2, v0, v12, v%0\n.endr" :: "n"(N) : "v1", "v2", "v12")`,
			7, 8, 1, 32, 3.5, 5, "vector ALU"},
		{"transcendentals", "gfx942", `__asm__ volatile(".rept 999\n.if %0\nv_exp_f32 v1, v0\n.else\nv_mov_b32 v1, v0\n.endif\n.endr" :: "n"(N) : "v1")`,
			0, 1, 1, 64, 3.5, 4, "vector ALU"},
		{"vector work under an MFMA", "gfx942", `__asm__ volatile(".rept 200\nv_mfma_f32_32x32x8_f16 a[0:15], v[2:3], v[2:3], a[0:15]\n` +
			`.rept %0\nv_mov_b32 v1, v0\n.endr\n.endr" :: "n"(N) : "v1", "v3", "a15")`, 0, 7, 1, 64, 1, 1.02, "matrix unit"},
		{"pairs", "gfx1100", `__asm__ volatile(".rept 2000\n.if %0\nv_mov_b32 v1, 0\nv_mov_b32 v2, 0\n.else\n` +
			`v_dual_mov_b32 v1, 0 :: v_dual_mov_b32 v2, 0\n.endif\n.endr" :: "n"(N) : "v1", "v2")`, 0, 1, 1, 32, 1.8, 2, "vector ALU"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			with := func(n int) *sim.Timing {
				return timed(t, c.chip, fmt.Sprintf("#define N %d\n%s", n, c.body), c.groups, c.size)
			}
			fast, slow := with(c.fast), with(c.slow)
			if ratio := float64(slow.EstimatedCycles) / float64(fast.EstimatedCycles); ratio < c.least || ratio > c.most || c.bound != "" && slow.Bound != c.bound {
				t.Errorf("%d cycles become %d, bound by %s", fast.EstimatedCycles, slow.EstimatedCycles, slow.Bound)
			}
		})
	}
}

func TestTheGridSpreadsOverTheChip(t *testing.T) {
	const body = "float x = ITEM; LOOP for (int i = 0; i < 50; i++) UNROLL for (int j = 0; j < 16; j++) x = x * x + 1; KEEP(x)"
	one, all, more := timed(t, "gfx90a", body, 1, 256), timed(t, "gfx90a", body, 104, 256), timed(t, "gfx90a", body, 10*104, 256)
	if all.UnitsUsed != 104 || all.EstimatedCycles > one.EstimatedCycles*11/10 || more.EstimatedCycles < 6*one.EstimatedCycles {
		t.Errorf("one group takes %d cycles, one for each unit %d, and ten for each %d", one.EstimatedCycles, all.EstimatedCycles, more.EstimatedCycles)
	}
}

func TestTheProfileBlamesTheRightLines(t *testing.T) {
	timing := timed(t, "gfx942", "volatile local int t[4096];\nint x = a[ITEM * 32];\nt[ITEM * 4] = x", 1, 64)
	var cycles, conflicts, wasted uint64
	for _, in := range timing.Profile.Instructions {
		if cycles += in.Cycles[0] + in.Stalled(); in.Line == 3 && strings.HasPrefix(in.Text, "global_load") {
			wasted += in.BytesMoved - in.BytesUsed
		} else if in.Line == 4 && strings.HasPrefix(in.Text, "ds_write") {
			conflicts += in.BankConflicts
		}
	}
	life := timing.Profile.Timeline[0]
	if lived := life.End - life.Start; conflicts != 6 || wasted != 64*124 || cycles+5 < lived || cycles > lived+5 || !strings.Contains(life.Causes, "333") {
		t.Errorf("%d conflicts, %d wasted bytes and %d cycles, for %+v", conflicts, wasted, cycles, life)
	}
}

func TestAFaultNamesItsLineAndWhereThatWasInlined(t *testing.T) {
	const source = "static void put(global int *p) {\n  p[ITEM] = 1;\n}\nKERNEL(64)(global int *a) {\n  put(a);\n}"
	for _, version := range []string{"-gdwarf-4", "-gdwarf-5"} {
		launch := &sim.Launch{Kernel: "k", Grid: []int{64}, Block: []int{64}, Args: []sim.Arg{sim.Buffer([]int32{0})}}
		_, err := openCL(t, "gfx1100", "-", source, version).Run(t.Context(), launch, sim.Options{})
		if _, place, _ := strings.Cut(fmt.Sprint(err), "<stdin>:2, inlined at "); !strings.Contains(place, "<stdin>:5") {
			t.Errorf("%s: got %v", version, err)
		}
	}
}
