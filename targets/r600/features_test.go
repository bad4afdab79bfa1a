package r600_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/sim"
)

// kernel wraps a body that leaves %r, which work-item %id stores. The output starts as 10, 20, 30, 40.
func kernel(globals, params, body string) string {
	return strings.NewReplacer("$G", "ptr addrspace(1)", "$L", "ptr addrspace(3)", "$C", "ptr addrspace(4)", "$P", "ptr addrspace(5)").Replace(globals + `
declare i32 @llvm.r600.read.tidig.x()
define amdgpu_kernel void @k($G %out` + params + `) {
entry:
  %id = call i32 @llvm.r600.read.tidig.x()
  %mine = getelementptr i32, $G %out, i32 %id
  ` + body + `
  store i32 %r, $G %mine
  ret void
}`)
}

// crowd loads many values that are all live at once.
func crowd(n int) (body string) {
	for i := range n {
		body += fmt.Sprintf("%%v%d = load volatile i32, $G %%mine\n", i)
	}
	body += fmt.Sprintf("%%s%d = add i32 0, 0\n", n)
	for i := n - 1; i >= 0; i-- {
		body += fmt.Sprintf("%%s%d = add i32 %%s%d, %%v%[1]d\n", i, i+1)
	}
	return body + "%r = add i32 %s0, 0"
}

func TestFeatures(t *testing.T) {
	const tables = "@a = addrspace(4) constant [4 x i16] [i16 1, i16 2, i16 3, i16 -4]\n@b = internal addrspace(4) constant [4 x i16] [i16 5, i16 6, i16 7, i16 8]"
	many := make([]uint32, 256)
	many[2], many[200] = 7, 9
	for name, test := range map[string]struct {
		source string
		args   []sim.Arg
		want   []uint32
	}{
		"two tables": {kernel(tables, "", `%odd = trunc i32 %id to i1
			%t = select i1 %odd, $C @a, $C @b
			%p = getelementptr i16, $C %t, i32 %id
			%v = load i16, $C %p
			%r = sext i16 %v to i32`), nil, []uint32{5, 2, 7, 1<<32 - 4}},
		"calls that ask not to be inlined": {kernel(`define void @twice($P %p) noinline optnone {
			%v = load i32, $P %p
			%w = shl i32 %v, 1
			store i32 %w, $P %p
			ret void }`, "", `%x = alloca i32, addrspace(5)
			store i32 %id, $P %x
			call void @twice($P %x) noinline
			call void @twice($P %x)
			%r = load i32, $P %x`), nil, []uint32{0, 4, 8, 12}},
		"pointers in memory": {kernel("", ", i32 %one", `%x = alloca [3 x $G], addrspace(5)
			store <2 x i32> <i32 -1, i32 -1>, $P %x, align 4
			%last = getelementptr $G, $P %x, i32 2
			store i32 5, $P %last
			%p = getelementptr $G, $P %x, i32 %one
			store $G %mine, $P %p
			%q = load volatile $G, $P %p
			%v = load i32, $G %q
			%same = icmp eq $G %q, %mine
			%w = load i32, $P %last
			%sum = add i32 %v, %w
			%r = select i1 %same, i32 %sum, i32 0`), []sim.Arg{sim.Value[uint32](1)}, []uint32{15, 25, 35, 45}},
		"pointers as parts of a variable": {kernel("", "", `%x = alloca {$G, i32}, addrspace(5)
			%second = getelementptr i8, $P %x, i32 4
			store i32 3, $P %second
			store $G %mine, $P %x
			%both = load i64, $P %x
			%low = trunc i64 %both to i32
			%q = inttoptr i32 %low to $G
			%v = load i32, $G %q
			%w = load i32, $P %second
			%r = add i32 %v, %w`), nil, []uint32{13, 23, 33, 43}},
		"narrow and wide arguments": {kernel("", ", i8 %a, i16 %b, i64 %c", `%x = sext i8 %a to i32
			%y = zext i16 %b to i32
			%h = lshr i64 %c, 32
			%z = trunc i64 %h to i32
			%s = add i32 %x, %y
			%r = add i32 %s, %z`), []sim.Arg{sim.Value[int8](-1), sim.Value[uint16](300), sim.Value[uint64](2 << 32)}, []uint32{301, 301, 301, 301}},
		"arguments beyond the constant cache, and indexed": {kernel("", ", ptr addrspace(7) byref(<256 x i32>) %v", `%p = getelementptr i32, ptr addrspace(7) %v, i32 %id
			%q = getelementptr i32, ptr addrspace(7) %v, i32 200
			%x = load i32, ptr addrspace(7) %p
			%y = load i32, ptr addrspace(7) %q
			%r = add i32 %x, %y`), []sim.Arg{sim.Value(many...)}, []uint32{9, 9, 16, 9}},
		"atomics": {kernel("@l = addrspace(3) global i32 poison", "", `store i32 0, $L @l
			%f = atomicrmw fadd $L @l, float 1.0 monotonic
			%n = load i32, $L @l
			%g = atomicrmw sub $G %mine, i32 %id monotonic
			%c = cmpxchg $G %mine, i32 19, i32 77 monotonic monotonic
			%v = load i32, $G %mine
			%r = xor i32 %n, %v`), nil, []uint32{0x40800000 + 10, 0x40800000 + 77, 0x40800000 + 28, 0x40800000 + 37}},
		"more loads than one channel holds": {kernel("", "", crowd(300)), nil, []uint32{3000, 6000, 9000, 12000}},
	} {
		for _, level := range []wavepipe.Level{wavepipe.O0, wavepipe.O2} {
			program, err := load(t, test.source, wavepipe.Options{Level: level})
			var result *sim.Result
			if err == nil {
				args := append([]sim.Arg{sim.Buffer([]uint32{10, 20, 30, 40})}, test.args...)
				result, err = program.Run(t.Context(), &sim.Launch{Kernel: "k", Grid: []int{4}, Block: []int{4}, Args: args}, sim.Options{})
			}
			if err != nil {
				t.Errorf("%s at %s: %v", name, level, err)
			} else if got := sim.Elements[uint32](result.Buffers[0]); !slices.Equal(got, test.want) {
				t.Errorf("%s at %s: got %d, want %d", name, level, got, test.want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	const table = "@t = addrspace(4) constant i32 1"
	for want, source := range map[string]string{
		"no double-precision":    kernel("", ", double %d", "%r = fptosi double %d to i32"),
		"is recursive":           kernel("define i32 @f() {\n%r = call i32 @f()\nret i32 %r\n}", "", "%r = call i32 @f()"),
		"could not be inlined":   kernel("declare i32 @f()", "", "%r = call i32 @f()"),
		"no indirect calls":      kernel("", ", ptr %f", "%r = call i32 %f()"),
		"is not an intrinsic of": kernel("", "", "%r = call i32 @llvm.amdgcn.workitem.id.x()"),
		"no fused multiply-add":  kernel("", ", float %x", "%f = call float @llvm.fma.f32(float %x, float %x, float %x)\n%r = bitcast float %f to i32"),
		"give back the old":      kernel("", "", "%r = atomicrmw add $G %out, i32 1 monotonic"),
		"only 32-bit atomics":    kernel("", "", "%o = atomicrmw add $G %out, i64 1 monotonic\n%r = add i32 0, 0"),
		"of private arrays":      kernel("", "", "%a = alloca [999 x i32], addrspace(5)\n%p = getelementptr i32, $P %a, i32 %id\n%r = load volatile i32, $P %p"),
		"different instructions": kernel(table, ", $C %p, i1 %c", "%q = select i1 %c, $C %p, $C @t\n%r = load i32, $C %q"),
		"only be loaded from":    kernel(table, "", "%r = ptrtoint $C @t to i32"),
		"124 registers":          kernel("", "", crowd(600)),
		"module has none":        "define void @f() {\nret void\n}",
	} {
		if _, err := compile(t, source, wavepipe.Options{CPU: "redwood"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
