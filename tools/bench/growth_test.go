package bench

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/wavepipe/wavepipe"
)

type text struct{ strings.Builder }

// each writes a pattern for i from 1 to n; in it %[1]d is i, %[2]d is i-1 and %[3]d is i+1, and $ is a percent sign.
func (t *text) each(n int, pattern string) {
	for i := 1; i <= n; i++ {
		t.once(pattern, i)
	}
}

func (t *text) once(pattern string, i int) {
	line := strings.NewReplacer("%[1]d", fmt.Sprint(i), "%[2]d", fmt.Sprint(i-1), "%[3]d", fmt.Sprint(i+1), "$", "%").Replace(pattern)
	t.WriteString(line + "\n")
}

const (
	opening = "define amdgpu_kernel void @k%[1]d(ptr addrspace(1) $p) {\nb0:\n$v0 = call i32 @llvm.amdgcn.workitem.id.x()\n" +
		"$q = getelementptr i32, ptr addrspace(1) $p, i32 $v0"
	closing = "store i32 $v%[1]d, ptr addrspace(1) $q\nret void\n}"
)

var shapes = []struct {
	name  string
	size  int
	write func(t *text, n int)
}{
	{"functions", 500, func(t *text, n int) {
		t.each(n, opening+"\n$v%[1]d = mul i32 $v0, %[3]d\n"+closing)
	}},
	{"block", 5000, func(t *text, n int) {
		t.once(opening, 0)
		t.each(n, "$m%[1]d = mul i32 $v%[2]d, $v%[2]d\n$v%[1]d = xor i32 $m%[1]d, %[1]d")
		t.once(closing, n)
	}},
	{"blocks", 1000, func(t *text, n int) {
		t.once(opening, 0)
		t.each(n, "$c%[1]d = icmp ult i32 $v%[2]d, %[1]d\nbr i1 $c%[1]d, label $t%[1]d, label $b%[1]d\nt%[1]d:\n"+
			"$m%[1]d = mul i32 $v%[2]d, $v0\nbr label $b%[1]d\nb%[1]d:\n$v%[1]d = phi i32 [$v%[2]d, $b%[2]d], [$m%[1]d, $t%[1]d]")
		t.once(closing, n)
	}},
	{"nests", 100, func(t *text, n int) {
		t.once(opening, 0)
		t.each(n, "br label $b%[1]d\nb%[1]d:\n$v%[1]d = phi i32 [$v%[2]d, $b%[2]d], [$w%[1]d, $l%[1]d]")
		t.once("$w%[3]d = add i32 $v%[1]d, 1\nbr label $l%[1]d", n)
		for i := n; i > 0; i-- {
			t.once("l%[1]d:\n$w%[1]d = add i32 $w%[3]d, 3\n$c%[1]d = icmp ult i32 $w%[1]d, 99\nbr i1 $c%[1]d, label $b%[1]d, label $l%[2]d", i)
		}
		t.once("l0:\nstore i32 $w1, ptr addrspace(1) $q\nret void\n}", 0)
	}},
	{"switch", 1000, func(t *text, n int) {
		t.once(opening+"\nswitch i32 $v0, label $end [", 0)
		t.each(n, "i32 %[1]d0, label $b%[1]d")
		t.once("]", 0)
		t.each(n, "b%[1]d:\n$m%[1]d = mul i32 $v0, %[1]d7\nbr label $end")
		t.once("end:\n$v1 = phi i32 [0, $b0]", 0)
		t.each(n, ", [$m%[1]d, $b%[1]d]")
		t.once(closing, 1)
	}},
	{"live", 1000, func(t *text, n int) {
		t.once(opening, 0)
		t.each(n, "$x%[1]d = load volatile i32, ptr addrspace(1) $q")
		t.each(n, "store volatile i32 $x%[1]d, ptr addrspace(1) $q")
		t.once(closing, 0)
	}},
	{"calls", 300, func(t *text, n int) {
		t.once("define internal i32 @other(i32 $x) { ret i32 $x }\n"+opening, 0)
		t.each(n, "$x%[1]d = call i32 @other(i32 %[1]d)")
		t.each(n, "store volatile i32 $x%[1]d, ptr addrspace(1) $q")
		t.once(closing, 0)
	}},
	{"live-across-blocks", 200, func(t *text, n int) {
		t.once(opening, 0)
		t.each(n, "$x%[1]d = load volatile i32, ptr addrspace(1) $q")
		t.each(n, "$c%[1]d = icmp ult i32 $v0, %[1]d\nbr i1 $c%[1]d, label $t%[1]d, label $b%[1]d\nt%[1]d:\n"+
			"store volatile i32 $x%[1]d, ptr addrspace(1) $q\nbr label $b%[1]d\nb%[1]d:")
		t.once(closing, 0)
	}},
}

// BenchmarkGrowth reports by how much ten times the input multiplies the compile time and the bytes allocated, for each way of being large.
func BenchmarkGrowth(b *testing.B) {
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			var inputs [2]text
			shape.write(&inputs[0], shape.size)
			shape.write(&inputs[1], 10*shape.size)
			var times, bytes [2]float64
			for b.Loop() {
				for i := range inputs {
					elapsed, allocated := compileCold(b, []byte(inputs[i].String()))
					times[i], bytes[i] = times[i]+elapsed.Seconds(), float64(allocated)
				}
			}
			b.ReportMetric(times[1]/times[0], "time-growth")
			b.ReportMetric(bytes[1]/bytes[0], "memory-growth")
		})
	}
}

// compileCold starts as llc does, with no storage to reuse. Otherwise only the smaller input would find all its memory ready.
func compileCold(b *testing.B, module []byte) (elapsed time.Duration, allocated uint64) {
	var before, after runtime.MemStats
	debug.FreeOSMemory()
	runtime.ReadMemStats(&before)
	start := time.Now()
	compile(b, wavepipe.New(), module)
	elapsed = time.Since(start)
	runtime.ReadMemStats(&after)
	return elapsed, after.TotalAlloc - before.TotalAlloc
}
