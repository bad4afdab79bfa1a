package llvmrules

import (
	"regexp"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
)

// Rules that LLVM 22 cannot judge and that depend on what the passes before selection know. The late passes have their own cases.
func TestBeyondLLVM(t *testing.T) {
	const (
		wait    = `(lgkmcnt\(0\)|s_wait_kmcnt 0x0)`
		pending = `s_load_(b32|dword) [^;]*;( [vs]_[^w][^;]*;)* `
	)
	for _, c := range []struct{ name, chips, source, wanted, forbidden string }{{
		name: "a store waits for a scalar load of its object", chips: "gfx803 gfx942 gfx1100 gfx1250",
		source: `define amdgpu_kernel void @f(ptr addrspace(1) %p, ptr addrspace(1) %out) {
			%old = load i32, ptr addrspace(1) %p
			store i32 0, ptr addrspace(1) %p
			store i32 %old, ptr addrspace(1) %out
			ret void }`,
		wanted: `s_load_(b32|dword) .*` + wait + `.*_store_.*_store_`,
	}, {
		name: "but not for one of memory that it cannot reach", chips: "gfx942 gfx1200",
		source: `define amdgpu_kernel void @f(ptr addrspace(1) noalias %p, ptr addrspace(1) noalias %out) {
			%old = load i32, ptr addrspace(1) %p
			call void @llvm.amdgcn.sched.barrier(i32 0)
			store i32 0, ptr addrspace(1) %out
			call void @llvm.amdgcn.sched.barrier(i32 0)
			call void asm sideeffect "", "s"(i32 %old)
			ret void }`,
		wanted: pending + `global_store`,
	}, {
		name: "the host may write what the kernel has only read, once that is released", chips: "gfx1200 gfx1250",
		source: `define amdgpu_kernel void @f(ptr addrspace(1) %p, ptr addrspace(1) noalias %flag, ptr addrspace(1) noalias %out) {
			%old = load i32, ptr addrspace(1) %p
			store atomic i32 1, ptr addrspace(1) %flag release, align 4
			store i32 %old, ptr addrspace(1) %out
			ret void }`,
		wanted: `s_load_b32 .*` + wait + `.*global_store_b32 [^;]*SCOPE_SYS`,
	}, {
		name: "a packed fma reads no later source's high half first", chips: "gfx950",
		source: `define <2 x float> @f(ptr addrspace(1) %p, <2 x float> %c) {
			%a = load volatile <2 x float>, ptr addrspace(1) %p
			%b = load volatile <2 x float>, ptr addrspace(1) %p
			%high = shufflevector <2 x float> %b, <2 x float> poison, <2 x i32> <i32 1, i32 1>
			%swapped = shufflevector <2 x float> %a, <2 x float> poison, <2 x i32> <i32 1, i32 0>
			%sum = call <2 x float> @llvm.fma.v2f32(<2 x float> %c, <2 x float> %high, <2 x float> %swapped)
			ret <2 x float> %sum }`,
		wanted: `v_pk_fma_f32 [^;]*op_sel:\[1,0,0\]`, forbidden: `op_sel:\[.,(1,.|.,1)\]`,
	}} {
		for name := range strings.FieldsSeq(c.chips) {
			assembly, err := chipNamed(t, name).compile(t, wavepipe.Source{Name: c.name, Data: []byte(c.source)})
			if err != nil {
				t.Fatal(err)
			}
			code := strings.Join(functionsOf(assembly)[0].lines, "; ")
			if !regexp.MustCompile(c.wanted).MatchString(code) || c.forbidden != "" && regexp.MustCompile(c.forbidden).MatchString(code) {
				t.Errorf("%s, on %s:\n%s", c.name, name, code)
			}
		}
	}
}
