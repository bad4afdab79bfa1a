package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// under returns a run of llc with the shell's ulimit settings.
func under(t *testing.T, limits string, args ...string) *exec.Cmd {
	return exec.CommandContext(t.Context(), "sh", append([]string{"-c", limits + `; exec llc "$@"`, "sh"}, args...)...)
}

func inKernel(globals, lines string) string {
	return globals + "\ndefine amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {\n" + lines + "\nret void\n}\n"
}

func squared(typ string) string {
	return inKernel("", fmt.Sprintf("%%x = load %s, ptr addrspace(1) %%p\n%%y = mul %[1]s %%x, %%x\nstore %[1]s %%y, ptr addrspace(1) %%p", typ))
}

func assembly(constraints, operands string) string {
	return inKernel("", fmt.Sprintf(`call void asm sideeffect "", "%s"(%s)`, constraints, operands))
}

func repeated(item string, n int) string { return item + strings.Repeat(","+item, n-1) }

// Each refusal must come within 400 MiB of memory and five seconds of processor time.
func TestLimits(t *testing.T) {
	doubling := "%t0 = type {}\n"
	for i := range 60 {
		doubling += fmt.Sprintf("%%t%d = type { %%t%d, %%t%[2]d }\n", i+1, i)
	}
	const (
		lds     = "@g = addrspace(3) global [65537 x i8] poison"
		useLDS  = "%q = getelementptr i8, ptr addrspace(3) @g, i32 %n\nstore i8 1, ptr addrspace(3) %q"
		scratch = "%%a = alloca [%d x i8], addrspace(5)\n%%q = getelementptr i8, ptr addrspace(5) %%a, i32 %%n\nstore volatile i8 1, ptr addrspace(5) %%q"
	)
	for _, c := range []struct{ name, flag, input, want string }{
		{"input size", "", "", "larger than the limit of 1 GiB"},
		{"nested types", "", "@g = global " + strings.Repeat("[1 x ", 1e6), "deeper than the limit of 256"},
		{"nested constants", "", "@g = global i64 " + strings.Repeat("add (i64 ", 1e6), "deeper than the limit of 256"},
		{"nested metadata", "", "!0 = " + strings.Repeat("!{", 1e6), "deeper than the limit of 256"},
		{"nested pipeline", "-passes=" + strings.Repeat("module(", 1e4), ";", "deeper than the limit of 32"},
		{"long pipeline", "-passes=" + strings.Repeat("dce,dce,replace<dce>(", 30) + strings.Repeat(")", 30), ";", "limit of 10000 passes"},
		{"integer width", "", "@g = global i16384 0", "1 to 16383 bits"},
		{"vector length", "", "@g = global <4000000000 x i8> poison", "the limit is 16383"},
		{"type size", "", "@g = global [4000000000 x [4000000000 x i8]] poison", "limit of 281474976710656 bytes"},
		{"fields", "", doubling, "2^20 fields"},
		{"scalars", "", inKernel("", "%x = load volatile [100000000 x i32], ptr addrspace(1) %p"), "more than 65536 scalars"},
		{"wide vector", "", squared("<16383 x i16383>"), "takes 8388096 operations on 32-bit parts, and the limit is 16384"},
		{"wide product", "", squared("i8192"), "takes 65536 operations on 32-bit parts, and the limit is 16384"},
		{"alignment", "", "define void @f() align 4294967296 { ret void }", "alignment is 4294967296, and the limit is 16777216"},
		{"data", "", "@a = constant [600000000 x i8] undef\n@b = constant [600000000 x i8] undef", "bytes, and the limit is 1073741824"},
		{"kernel arguments", "", "define amdgpu_kernel void @k([2000000 x i8] %a) { ret void }", "2000256 bytes, and the limit is 1048576"},
		{"block numbers", "", "wavepipe-mir 1\nfunc @f {\nbb1000000:\n}", "too many block numbers are unused"},

		{"LDS", "", inKernel(lds, useLDS), "needs 65537 bytes of LDS, and the chip has 65536"},
		{"LDS of R600", "-mcpu=cypress", inKernel(lds, useLDS), "needs 65537 bytes of LDS, and the chip has 32768"},
		{"scratch", "", inKernel("", fmt.Sprintf(scratch, 200000)), "needs 200000 bytes of scratch for each work-item, and gfx900 allows 131056"},
		{"scratch beyond 32 bits", "", inKernel("", fmt.Sprintf(scratch, 1<<32+4)), "needs 4294967300 bytes of private memory, and no chip has more than 16777216"},
		{"scratch of R600", "-mcpu=cypress", inKernel("", fmt.Sprintf(scratch, 2000)), "2000 bytes of private arrays, and cypress keeps at most 1792"},
		{"a named VGPR", "", strings.Replace(assembly("{v200}", "i32 1"), ") {", `) "amdgpu-flat-work-group-size"="1,1024" {`, 1), "needs 201 vector registers, and gfx900 allows 64"},
		{"VGPRs", "", assembly(repeated("v", 9), repeated("<32 x i32> zeroinitializer", 9)), "needs 288 VGPRs at once, and the function may use 64"},
		{"SGPRs", "", assembly(repeated("s", 9), repeated("<16 x i32> zeroinitializer", 9)), "needs 144 SGPRs at once, and the function may use 96"},
		{"shader arguments", "-mtriple=amdgcn", "define amdgpu_cs void @f([300 x i32] inreg %a) { ret void }", "arguments need 300 SGPRs, and gfx900 has 102"},
		{"shader results", "-mtriple=amdgcn", "define amdgpu_cs [300 x float] @f() { ret [300 x float] undef }", "results need 300 VGPRs, and gfx900 has 256"},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "in")
			err := os.WriteFile(path, []byte(c.input), 0o666)
			if c.input == "" && err == nil {
				err = os.Truncate(path, 1<<30+1) // it takes no room on the disk
			}
			if err != nil {
				t.Fatal(err)
			}
			args := append([]string{path, "-mcpu=gfx900", "-filetype=obj", "-j1"}, strings.Fields(c.flag)...)
			llc := under(t, "ulimit -d 409600; ulimit -t 5", args...)
			message, _ := llc.CombinedOutput()
			if llc.ProcessState.ExitCode() != 1 || !strings.Contains(string(message), c.want) || strings.Count(string(message), "\n") != 1 {
				t.Errorf("%v with %.500q, want %q", llc.ProcessState, message, c.want)
			}
		})
	}
}
