package compiler_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/test/testenv"

	"github.com/wavepipe/wavepipe"
)

// escaped returns any bytes as a string of LLVM IR.
func escaped(s string) string {
	var b strings.Builder
	for _, c := range []byte(s) {
		fmt.Fprintf(&b, `\%02X`, c)
	}
	return `"` + b.String() + `"`
}

// Inline assembly is compiled to valid code or refused with its place. It never makes a pass fail.
func FuzzInlineAssembly(f *testing.F) {
	cpus := []string{"gfx900", "gfx942", "gfx1100", "gfx600", "gfx1250"}
	signatures := [][2]string{
		{"void", ""}, {"i32", "i32 %v"}, {"i32", "i32 %s, i32 3"}, {"i32", "i32 %s, i32 %v"}, {"i32", "ptr addrspace(1) %to"},
		{"{ i32, i1 }", "i32 %v, i1 %c"}, {"<4 x float>", "double 1.0, <2 x half> zeroinitializer, i8 -1"}, {"i64", "i64 %w"},
	}
	f.Add("s_nop 0 ; wait\ns_waitcnt vmcnt(0) & lgkmcnt(1)", "~{memory},~{v[4:7]},~{vcc}", byte(0), byte(0))
	f.Add("v_accvgpr_write_b32 $0, $1", "=a,v", byte(1), byte(1))
	f.Add("v_mov_b32_dpp $0, $1 quad_perm:[1,0,3,2]", "=&{v9},{v3}", byte(1), byte(2))
	f.Add("s_mov_b32 s7, $2\ns_mul_i32 $0, ${1:x}, s7 // product", "=s,s,i,~{s7}", byte(2), byte(3))
	f.Add("v_xor_b32 $0, $1, $0", "=v,s,0", byte(3), byte(4))
	f.Add("s_mov_b32 m0, $1\nds_read_b32 $0, $2 offset:4", "=v,s,v,~{m0}", byte(3), byte(0))
	f.Add("global_load_dword $0, $1, off glc", "=v,v", byte(4), byte(0))
	f.Add("v_add_co_ci_u32 $0, $1, $2, $2, $3", "=v,=s,v,s", byte(5), byte(2))
	f.Add("/* nothing */", "={v[8:11]},s,v,n", byte(6), byte(1))
	f.Add("v_fma_f64 $0, -|$1|, 1.0, $1 clamp", "=v,{s[4:5]}", byte(7), byte(0))
	f.Add("s_mov_b64 $0, exec", "=s,{exec}", byte(7), byte(0))
	f.Add("s_cselect_b32 $0, 1, 0", "=s,v", byte(1), byte(0))
	f.Add("", "=s,v,~{s[0:31]},~{s[32:63]},~{s[64:95]},~{s[96:101]}", byte(1), byte(0))
	c := wavepipe.New()
	f.Fuzz(func(t *testing.T, text, constraints string, signature, cpu byte) {
		result, args := signatures[int(signature)%len(signatures)][0], signatures[int(signature)%len(signatures)][1]
		call := fmt.Sprintf("call %s asm sideeffect %s, %s(%s)", result, escaped(text), escaped(constraints), args)
		if result != "void" {
			call = fmt.Sprintf("%%r = %s\nstore %s %%r, ptr addrspace(1) %%to", call, result)
		}
		source := `define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %s, i64 %w) {
			%v = call i32 @llvm.amdgcn.workitem.id.x()
			%c = icmp ult i32 %v, %s
			%to = getelementptr i32, ptr addrspace(1) %out, i32 %v
			` + call + "\nret void\n}"
		testenv.Bounded(t, len(source), func() {
			_, err := c.Compile(t.Context(), wavepipe.Source{Name: "k.ll", Data: []byte(source)}, wavepipe.Options{CPU: cpus[int(cpu)%len(cpus)], Verify: true, Workers: 1})
			_, failed := errors.AsType[*pipeline.Failure](err)
			if _, placed := errors.AsType[*ir.Error](err); failed || err != nil && !placed {
				t.Fatalf("%v\n%q, %q: %s(%s)", err, text, constraints, result, args)
			}
		})
	})
}
