package exectest

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/passtest"
	"github.com/wavepipe/wavepipe/sim"
)

// A fault is a kernel that one kind of miscompile would spoil. Its body has %out, %in (whose dword i is word(i)),
// %item, and %three, which is uniform; it defines the item's result %r.
type fault struct {
	name, body, module string
	want               func(item uint32) uint32
	passes             string
}

func word(i uint32) uint32 { return i*2654435761 + 7 }

func repeat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.NewReplacer("$i", fmt.Sprint(i), "$j", fmt.Sprint(i+1)).Replace(format) + "\n")
	}
	return text.String()
}

func fold(n, start uint32, step func(sum, i uint32) uint32) uint32 {
	for i := range n {
		start = step(start, i)
	}
	return start
}

func (f fault) check(t *testing.T, b *Bench, c Config) {
	const items = 70
	source := f.module + `
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(4) %in, i32 %three) {
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %item
` + f.body + "\n  store i32 %r, ptr addrspace(1) %mine\n  ret void\n}\n"
	p, err := b.Ours(t.Context(), source, c)
	if err != nil {
		t.Fatalf("%v: %v", c, err)
	}
	input := make([]uint32, 256)
	for i := range input {
		input[i] = word(uint32(i))
	}
	buffers, err := run(t.Context(), p, "k", items, sim.Buffer(make([]uint32, 1024)), sim.Buffer(input), sim.Value(uint32(3)))
	if err != nil {
		t.Fatalf("%v: %v", c, err)
	}
	for item, got := range sim.Elements[uint32](buffers[0])[:items] {
		if want := f.want(uint32(item)); got != want {
			t.Fatalf("%v: item %d has %#x, want %#x", c, item, got, want)
		}
	}
}

func checkFaults(t *testing.T, faults []fault) {
	t.Parallel()
	b := &Bench{Compiler: wavepipe.New()}
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			for _, c := range Chips() {
				for _, c.Level = range []wavepipe.Level{wavepipe.O2, wavepipe.O0} {
					c.Passes = f.passes
					f.check(t, b, c)
				}
			}
		})
	}
}

// These are the kinds of miscompile that have been reported against other AMDGPU back ends.
func TestKnownKindsOfFault(t *testing.T) {
	checkFaults(t, []fault{{
		name: "uniform values read after a divergent loop",
		body: `br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, 1
  %odd = trunc i32 %i to i1
  %row = getelementptr i32, ptr addrspace(4) %in, i32 %i
  %more = icmp ult i32 %i, %item
  br i1 %more, label %loop, label %done
done:
  %at = getelementptr inbounds i32, ptr addrspace(4) %row, i32 2
  %x = load i32, ptr addrspace(4) %at
  %r = select i1 %odd, i32 %x, i32 %next`,
		want: func(item uint32) uint32 { return []uint32{item + 1, word(item + 2)}[item&1] },
	}, {
		name: "spills round a divergent branch", passes: "set(allocate-registers<vgprs=12>)",
		body: "%row = getelementptr i32, ptr addrspace(4) %in, i32 %item\n" +
			repeat(24, "%p$i = getelementptr i32, ptr addrspace(4) %row, i32 $i\n%x$i = load volatile i32, ptr addrspace(4) %p$i") +
			"%odd = trunc i32 %item to i1\nbr i1 %odd, label %then, label %join\nthen:\n%a0 = add i32 0, 0\n" +
			repeat(24, "%a$j = xor i32 %a$i, %x$i") + "br label %join\njoin:\n%s0 = phi i32 [%a24, %then], [0, %entry]\n" +
			repeat(24, "%s$j = add i32 %s$i, %x$i") + "%r = add i32 %s24, 0",
		want: func(item uint32) uint32 {
			mixed := fold(24*(item&1), 0, func(sum, i uint32) uint32 { return sum ^ word(item+i) })
			return fold(24, mixed, func(sum, i uint32) uint32 { return sum + word(item+i) })
		},
	}, {
		name: "a scalar load that no lane reaches",
		body: `%never = icmp ugt i32 %item, 500
  %far = shl i32 %three, 26
  %wild = add i32 %far, %item
  br i1 %never, label %then, label %join
then:
  %first = call i32 @llvm.amdgcn.readfirstlane(i32 %wild)
  %at = getelementptr i32, ptr addrspace(4) %in, i32 %first
  %x = load i32, ptr addrspace(4) %at
  br label %join
join:
  %r = phi i32 [%x, %then], [%item, %entry]`,
		want: func(item uint32) uint32 { return item },
	}, {
		name: "an endless loop that no lane enters",
		body: `%never = icmp ugt i32 %item, 500
  br i1 %never, label %loop, label %join
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, 2
  %more = icmp ne i32 %next, %three
  br i1 %more, label %loop, label %join
join:
  %r = phi i32 [%next, %loop], [%item, %entry]`,
		want: func(item uint32) uint32 { return item },
	}, {
		name: "a load that is read in the next iteration",
		body: `br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %x = phi i32 [0, %entry], [%loaded, %loop]
  %sum = phi i32 [0, %entry], [%r, %loop]
  %r = add i32 %sum, %x
  %index = add i32 %i, %item
  %at = getelementptr i32, ptr addrspace(4) %in, i32 %index
  %loaded = load i32, ptr addrspace(4) %at
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %three
  br i1 %more, label %loop, label %done
done:`,
		want: func(item uint32) uint32 { return word(item) + word(item+1) },
	}, {
		name: "a release between two waves",
		body: `%slot = getelementptr i32, ptr addrspace(1) %mine, i32 128
  store i32 %item, ptr addrspace(1) %slot
  fence release
  call void @llvm.amdgcn.s.barrier()
  fence acquire
  %other = sub i32 197, %item
  %theirs = getelementptr i32, ptr addrspace(1) %out, i32 %other
  %r = load i32, ptr addrspace(1) %theirs`,
		want: func(item uint32) uint32 { return 69 - item },
	}, {
		name: "an address overwritten after a branch that falls through",
		body: `%slot = getelementptr i32, ptr addrspace(1) %mine, i32 128
  store i32 %item, ptr addrspace(1) %slot
  %always = icmp eq i32 %three, 3
  br i1 %always, label %then, label %join
then:
  %x = mul i32 %item, %item
  %next = getelementptr i32, ptr addrspace(1) %slot, i32 %item
  %y = load volatile i32, ptr addrspace(1) %next
  br label %join
join:
  %r = phi i32 [%x, %then], [0, %entry]`,
		want: func(item uint32) uint32 { return item * item },
	}, {
		name: "scalars spilled to lanes across calls by some lanes", passes: "set(allocate-registers<vgprs=44;sgprs=48>)",
		module: "define internal i32 @leaf(i32 %x) {\n%y = add i32 %x, 1\nret i32 %y\n}\n" +
			"define internal i32 @middle(ptr addrspace(4) inreg %in, i32 %item) {\nentry:\n" +
			repeat(70, "%p$i = getelementptr i32, ptr addrspace(4) %in, i32 $i\n%x$i = load i32, ptr addrspace(4) %p$i") +
			"%odd = trunc i32 %item to i1\nbr i1 %odd, label %then, label %join\nthen:\n%y = call i32 @leaf(i32 %item)\nbr label %join\n" +
			"join:\n%s0 = phi i32 [%y, %then], [0, %entry]\n" + repeat(70, "%s$j = add i32 %s$i, %x$i") + "ret i32 %s70\n}",
		body: `%late = icmp ugt i32 %item, 40
  br i1 %late, label %then, label %join
then:
  %x = call i32 @middle(ptr addrspace(4) inreg %in, i32 %item)
  br label %join
join:
  %r = phi i32 [%x, %then], [%item, %entry]`,
		want: func(item uint32) uint32 {
			if item <= 40 {
				return item
			}
			return fold(70, (item+1)*(item&1), func(sum, i uint32) uint32 { return sum + word(i) })
		},
	}, {
		name: "a negated float that is read as an integer",
		body: `%x = uitofp i32 %item to float
  %negated = fneg float %x
  %bits = bitcast float %negated to i32
  %back = sitofp i32 %bits to float
  %scaled = call float @llvm.ldexp(float 1.0, i32 %bits)
  %sum = fadd float %back, %scaled
  %raw = bitcast float %sum to i32
  %r = call i32 @llvm.smax(i32 %raw, i32 %bits)`,
		want: func(item uint32) uint32 {
			bits := int32(math.Float32bits(float32(item)) | 1<<31)
			return uint32(max(int32(math.Float32bits(float32(bits))), bits))
		},
	}, {
		name: "a wide store's data overwritten across a back edge", passes: "disable<layout-branches>",
		body: `%row = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %item
  %slot = getelementptr i32, ptr addrspace(1) %row, i32 128
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %x = add i32 %i, %item
  %data = insertelement <4 x i32> zeroinitializer, i32 %x, i32 0
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %three
  store <4 x i32> %data, ptr addrspace(1) %slot
  br i1 %more, label %loop, label %done
done:
  %r = load volatile i32, ptr addrspace(1) %slot`,
		want: func(item uint32) uint32 { return item + 2 },
	}, {
		name:   "scalar choices among other writers of SCC",
		module: "@table = internal addrspace(4) constant [2 x i32] [i32 5, i32 9]",
		body: "%s0 = load i32, ptr addrspace(4) %in\n" + repeat(6, `%c$i = icmp ult i32 %s$i, 2000000000
  %m$i = mul i32 %s$i, 1103515245
  %n$i = select i1 %c$i, i32 %m$i, i32 12345
  %k$i = and i32 %three, 1
  %p$i = getelementptr i32, ptr addrspace(4) @table, i32 %k$i
  %x$i = load volatile i32, ptr addrspace(4) %p$i
  %h$i = shl i32 %three, $j
  %t$i = xor i32 %n$i, %h$i
  %s$j = add i32 %t$i, %x$i`) + "%r = add i32 %s6, %item",
		want: func(item uint32) uint32 {
			return item + fold(6, word(0), func(s, i uint32) uint32 {
				chosen := uint32(12345)
				if s < 2000000000 {
					chosen = s * 1103515245
				}
				return (chosen ^ 3<<(i+1)) + 9
			})
		},
	}})
}

// The scalars fill the lanes of more callee-saved VGPRs than ten waves would leave.
func TestOccupancyGoalGivesWayToSpilledScalars(t *testing.T) {
	t.Parallel()
	const scalars = 700
	f := fault{
		module: "define internal i32 @leaf(i32 %x) {\nret i32 %x\n}\n" +
			"define internal i32 @middle(ptr addrspace(4) inreg %in, i32 %item) \"amdgpu-waves-per-eu\"=\"10\" {\n" +
			"%seed = load i32, ptr addrspace(4) %in\n%x0 = add i32 %seed, 0\n" + repeat(scalars, "%x$j = mul i32 %x$i, %seed") +
			"%odd = trunc i32 %item to i1\nbr i1 %odd, label %then, label %join\nthen:\ncall i32 @leaf(i32 %item)\nbr label %join\n" +
			"join:\n%s0 = add i32 %item, 0\n" + repeat(scalars, "%s$j = xor i32 %s$i, %x$i") + "ret i32 %s700\n}",
		body: "%r = call i32 @middle(ptr addrspace(4) inreg %in, i32 %item)",
		want: func(item uint32) uint32 {
			x := uint32(1)
			return fold(scalars, item, func(s, _ uint32) uint32 { x *= word(0); return s ^ x })
		},
	}
	f.check(t, &Bench{Compiler: wavepipe.New()}, Config{CPU: "gfx900", Level: wavepipe.O0})
}

// The block is longer than a branch reaches, and the chain gives the structurizer thousands of blocks.
func TestHugeKernel(t *testing.T) {
	t.Parallel()
	const steps, branches = 12000, 1000
	f := fault{
		body: "br label %loop\nloop:\n%i = phi i32 [0, %entry], [%next, %loop]\n%x0 = phi i32 [%item, %entry], [%x12000, %loop]\n" +
			repeat(steps, "%m$i = mul i32 %x$i, 77$i\n%x$j = xor i32 %m$i, 99$i") +
			"%next = add i32 %i, 1\n%more = icmp ult i32 %next, %three\nbr i1 %more, label %loop, label %j0\nj0:\n%y0 = add i32 %x12000, 0\n" +
			repeat(branches, "%c$i = icmp slt i32 %y$i, 0\nbr i1 %c$i, label %t$i, label %j$j\nt$i:\n%z$i = mul i32 %y$i, -77\nbr label %j$j\n"+
				"j$j:\n%w$i = phi i32 [%z$i, %t$i], [%y$i, %j$i]\n%y$j = mul i32 %w$i, 5") + "%r = add i32 %y1000, 0",
		want: func(item uint32) uint32 {
			x := fold(3*steps, item, func(x, i uint32) uint32 {
				scale := uint32(math.Pow10(len(fmt.Sprint(i % steps))))
				return x*(77*scale+i%steps) ^ (99*scale + i%steps)
			})
			return fold(branches, x, func(y, _ uint32) uint32 { return 5 * []uint32{y, -(77 * y)}[y>>31] })
		},
	}
	for _, cpu := range []string{"gfx900", "gfx1200"} {
		f.check(t, &Bench{Compiler: wavepipe.New()}, Config{CPU: cpu})
	}
}

func TestAddressingAndLayout(t *testing.T) {
	checkFaults(t, []fault{{
		name: "neighbouring loads whose index the chip scales",
		body: `%row = getelementptr inbounds i32, ptr addrspace(4) %in, i32 %item
  %next = getelementptr inbounds i32, ptr addrspace(4) %row, i32 1
  %x = load i32, ptr addrspace(4) %row
  %y = load i32, ptr addrspace(4) %next
  %r = xor i32 %x, %y`,
		want: func(item uint32) uint32 { return word(item) ^ word(item+1) },
	}, {
		name: "negative offsets from a divergent pointer",
		body: `%index = add i32 %item, 8
  %row = getelementptr i32, ptr addrspace(4) %in, i32 %index
  %back = sub i32 0, %three
  %p = getelementptr i32, ptr addrspace(4) %row, i32 %back
  %q = getelementptr i32, ptr addrspace(4) %row, i32 -5
  %x = load i32, ptr addrspace(4) %p
  %y = load i32, ptr addrspace(4) %q
  %r = xor i32 %x, %y`,
		want: func(item uint32) uint32 { return word(item+5) ^ word(item+3) },
	}, {
		name: "a loop whose header and latch are empty",
		body: `br label %header
header:
  br label %body
body:
  %old = atomicrmw add ptr addrspace(1) %mine, i32 1 monotonic
  %r = call i32 @llvm.amdgcn.readfirstlane(i32 %old)
  %more = icmp ult i32 %r, %three
  br i1 %more, label %latch, label %done
latch:
  br label %header
done:`,
		want: func(uint32) uint32 { return 3 },
	}, {
		name: "a far reload before a long stretch with no scalar arithmetic", passes: "set(allocate-registers<vgprs=44>)",
		module: "define internal i32 @far(ptr addrspace(4) %in, i32 %item) noinline {\n%room = alloca [5000 x i8], addrspace(5)\n" +
			"store volatile i32 0, ptr addrspace(5) %room\n" +
			repeat(60, "%p$i = getelementptr i32, ptr addrspace(4) %in, i32 $i\n%x$i = load volatile i32, ptr addrspace(4) %p$i") +
			"%s0 = add i32 %item, 0\n%odd = trunc i32 %item to i1\nbr i1 %odd, label %then, label %join\nthen:\nstore volatile i32 1, ptr addrspace(5) %room\nbr label %join\njoin:\n" +
			repeat(60, "%s$j = xor i32 %s$i, %x$i") + "%m0 = add i32 %s60, 0\n" + repeat(300, "%m$j = mul i32 %m$i, %s60") + "ret i32 %m300\n}",
		body: "%r = call i32 @far(ptr addrspace(4) %in, i32 %item)",
		want: func(item uint32) uint32 {
			x := fold(60, item, func(x, i uint32) uint32 { return x ^ word(i) })
			return fold(300, x, func(m, _ uint32) uint32 { return m * x })
		},
	}, {
		name: "a result too large for registers, and one by sret",
		module: `define internal <40 x i32> @wide(i32 %x) {
  %v = insertelement <40 x i32> zeroinitializer, i32 %x, i32 39
  ret <40 x i32> %v
}
define internal void @fill(ptr addrspace(5) sret(i32) %to, i32 %x) {
  %v = call <40 x i32> @wide(i32 %x)
  %last = extractelement <40 x i32> %v, i32 39
  store i32 %last, ptr addrspace(5) %to
  ret void
}`,
		body: `%room = alloca i32, addrspace(5)
  call void @fill(ptr addrspace(5) sret(i32) %room, i32 %item)
  %r = load i32, ptr addrspace(5) %room`,
		want: func(item uint32) uint32 { return item },
	}})
}

func TestHugeAndDeepCode(t *testing.T) {
	const steps, depth = 900, 40
	var nest func(item, level, x uint32) uint32
	nest = func(item, level, x uint32) uint32 {
		if level == depth || item <= level {
			return x
		}
		return nest(item, level+1, 3*x+1) ^ x
	}
	checkFaults(t, []fault{{
		name:   "a region that is scheduled in parts, with addresses and carries where it is cut",
		module: repeat(steps, "@g$i = addrspace(1) global i32 $j"),
		body: "br label %loop\nloop:\n%n = phi i32 [%three, %entry], [0, %loop]\n%s0 = zext i32 %n to i64\n%v0 = add i32 %item, %n\n" + repeat(steps, `%x$i = load i32, ptr addrspace(1) @g$i
  %t$i = add i64 %s$i, 4026531840
  %s$j = xor i64 %t$i, $i
  %m$i = mul i32 %v$i, %v$i
  %v$j = xor i32 %m$i, %x$i
  store volatile i32 %v$j, ptr addrspace(1) %mine`) +
			"%again = icmp ne i32 %n, 0\nbr i1 %again, label %loop, label %done\ndone:\n" +
			fmt.Sprintf("%%high = lshr i64 %%s%d, 32\n%%h = trunc i64 %%high to i32\n%%r = add i32 %%v%[1]d, %%h", steps),
		want: func(item uint32) uint32 {
			return fold(steps, item, func(v, i uint32) uint32 { return v*v ^ (i + 1) }) + 4026531840*steps>>32
		},
	}, {
		name: "spills in divergent loops that are left at their heads", passes: "set(allocate-registers<vgprs=12;sgprs=40>)",
		body: "br label %in0\nin0:\n%y0 = add i32 %item, 0\nbr label %head0\n" + repeat(depth, `head$i:
  %first$i = phi i1 [true, %in$i], [false, %latch$j]
  %x$i = phi i32 [%y$i, %in$i], [%z$j, %latch$j]
  %deep$i = icmp ugt i32 %item, $i
  %enter$i = and i1 %first$i, %deep$i
  br i1 %enter$i, label %in$j, label %latch$i
latch$j:
  %z$j = xor i32 %x$j, %x$i
  br label %head$i
in$j:
  %triple$i = mul i32 %x$i, 3
  %y$j = add i32 %triple$i, 1
  br label %head$j`) + fmt.Sprintf("head%d:\n%%x%[1]d = add i32 %%y%[1]d, 0\nbr label %%latch%[1]d\n", depth) +
			"latch0:\n%r = add i32 %x0, 0",
		want: func(item uint32) uint32 { return nest(item, 0, item) },
	}})
}

func TestFiles(t *testing.T) { passtest.Run(t, "testdata/*.txtar") }
