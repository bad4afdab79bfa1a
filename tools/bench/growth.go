//go:build unix

package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/tools/internal/usage"
)

type text struct{ strings.Builder }

// each writes a pattern for i from 1 to n; in it %[1]d is i, %[2]d is i-1 and %[3]d is i+1, and $ is a percent sign.
func (t *text) each(n int, pattern string) {
	for i := 1; i <= n; i++ {
		t.once(pattern, i)
	}
}

func (t *text) once(pattern string, i int) {
	for _, part := range [...][2]string{
		{"%[1]d", strconv.Itoa(i)}, {"%[2]d", strconv.Itoa(i - 1)}, {"%[3]d", strconv.Itoa(i + 1)}, {"$", "%"},
	} {
		pattern = strings.ReplaceAll(pattern, part[0], part[1])
	}
	t.WriteString(pattern + "\n")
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
	{"many functions", 2000, func(t *text, n int) {
		t.each(n, opening+"\n$v%[1]d = mul i32 $v0, %[3]d\n"+closing)
	}},
	{"one block", 10000, func(t *text, n int) {
		t.once(opening, 0)
		t.each(n, "$m%[1]d = mul i32 $v%[2]d, $v%[2]d\n$v%[1]d = xor i32 $m%[1]d, %[1]d")
		t.once(closing, n)
	}},
	{"many blocks", 3000, func(t *text, n int) {
		t.once(opening, 0)
		t.each(n, "$c%[1]d = icmp ult i32 $v%[2]d, %[1]d\nbr i1 $c%[1]d, label $t%[1]d, label $b%[1]d\nt%[1]d:\n"+
			"$m%[1]d = mul i32 $v%[2]d, $v0\nbr label $b%[1]d\nb%[1]d:\n$v%[1]d = phi i32 [$v%[2]d, $b%[2]d], [$m%[1]d, $t%[1]d]")
		t.once(closing, n)
	}},
	{"nested loops", 300, func(t *text, n int) {
		t.once(opening, 0)
		t.each(n, "br label $b%[1]d\nb%[1]d:\n$v%[1]d = phi i32 [$v%[2]d, $b%[2]d], [$w%[1]d, $l%[1]d]")
		t.once("$w%[3]d = add i32 $v%[1]d, 1\nbr label $l%[1]d", n)
		for i := n; i > 0; i-- {
			t.once("l%[1]d:\n$w%[1]d = add i32 $w%[3]d, 3\n$c%[1]d = icmp ult i32 $w%[1]d, 99\nbr i1 $c%[1]d, label $b%[1]d, label $l%[2]d", i)
		}
		t.once("l0:\nstore i32 $w1, ptr addrspace(1) $q\nret void\n}", 0)
	}},
	{"loops left at their heads", 300, func(t *text, n int) {
		t.once(opening+"\nbr label $b1", 0)
		t.each(n, "b%[1]d:\n$v%[1]d = phi i32 [$v%[2]d, $b%[2]d], [$w%[1]d, $l%[1]d]\n$c%[1]d = icmp ult i32 $v%[1]d, %[1]d\n"+
			"br i1 $c%[1]d, label $b%[3]d, label $l%[2]d")
		t.once("b%[3]d:\nbr label $l%[1]d", n)
		for i := n; i > 0; i-- {
			t.once("l%[1]d:\n$w%[1]d = add i32 $v%[1]d, 3\nstore volatile i32 $w%[1]d, ptr addrspace(1) $q\nbr label $b%[1]d", i)
		}
		t.once("l0:\n"+closing, 0)
	}},
	{"one switch", 3000, func(t *text, n int) {
		t.once(opening+"\nswitch i32 $v0, label $end [", 0)
		t.each(n, "i32 %[1]d0, label $b%[1]d")
		t.once("]", 0)
		t.each(n, "b%[1]d:\n$m%[1]d = mul i32 $v0, %[1]d7\nbr label $end")
		t.once("end:\n$v1 = phi i32 [0, $b0]", 0)
		t.each(n, ", [$m%[1]d, $b%[1]d]")
		t.once(closing, 1)
	}},
	{"live values", 3000, func(t *text, n int) {
		t.once(opening, 0)
		t.each(n, "$x%[1]d = load volatile i32, ptr addrspace(1) $q")
		t.each(n, "store volatile i32 $x%[1]d, ptr addrspace(1) $q")
		t.once(closing, 0)
	}},
	{"calls", 1000, func(t *text, n int) {
		t.once("define internal i32 @other(i32 $x) { ret i32 $x }\n"+opening, 0)
		t.each(n, "$x%[1]d = call i32 @other(i32 %[1]d)")
		t.each(n, "store volatile i32 $x%[1]d, ptr addrspace(1) $q")
		t.once(closing, 0)
	}},
	{"values live across blocks", 500, func(t *text, n int) {
		t.once(opening, 0)
		t.each(n, "$x%[1]d = load volatile i32, ptr addrspace(1) $q")
		t.each(n, "$c%[1]d = icmp ult i32 $v0, %[1]d\nbr i1 $c%[1]d, label $t%[1]d, label $b%[1]d\nt%[1]d:\n"+
			"store volatile i32 $x%[1]d, ptr addrspace(1) $q\nbr label $b%[1]d\nb%[1]d:")
		t.once(closing, 0)
	}},
}

// growth multiplies each shape's size by ten. In brackets, the time of a compile of nothing is taken off both sides.
func (b *bench) growth() (lines []line) {
	const leastSeconds, mostDoublings = 0.03, 4 // less time would be all noise
	for _, shape := range shapes {
		l := line{shape.name}
		for _, program := range []string{"llc", "opt"} {
			fixed := b.leastCost(program, func(*text) {}).CPUSeconds
			at := func(size int) usage.Cost {
				cost := b.leastCost(program, func(t *text) { shape.write(t, size) })
				cost.CPUSeconds -= fixed
				return cost
			}
			size, one := shape.size, at(shape.size)
			for ; one.CPUSeconds < leastSeconds && size < shape.size<<mostDoublings; one = at(size) {
				size *= 2
			}
			ten := at(10 * size)
			fmt.Fprintf(b.log, "%.4f, %.4f s\t%s on %s, %d\n", one.CPUSeconds, ten.CPUSeconds, program, shape.name, size)
			time := fmt.Sprintf("%s (%s)", figure((ten.CPUSeconds+fixed)/(one.CPUSeconds+fixed)), figure(ten.CPUSeconds/one.CPUSeconds))
			l = append(l, time, figure(ten.PeakMiB/one.PeakMiB))
		}
		lines = append(lines, l)
	}
	return lines
}

// leastCost is the best of a few runs at -O2.
func (b *bench) leastCost(program string, write func(*text)) usage.Cost {
	var module text
	write(&module)
	command := b.ours(program, b.write("growth.ll", module.String()), mainChip, "-O2")
	best := b.run(command)
	for range 4 {
		next := b.run(command)
		best.CPUSeconds, best.PeakMiB = min(best.CPUSeconds, next.CPUSeconds), min(best.PeakMiB, next.PeakMiB)
	}
	return best
}
