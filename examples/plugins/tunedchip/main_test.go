package main

import (
	"regexp"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/targets"
)

const source = `
define i32 @twice(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define float @chains(float %x, float %y) {
  %a = fmul float %y, %y
  %b = fmul float %a, %a
  %c = fmul float %b, %b
  %d = fmul float %c, %c
  %e = fmul float %d, %d
  %inverse = call float @llvm.amdgcn.rcp.f32(float %x)
  %r = fadd float %e, %inverse
  ret float %r
}`

func TestTheModelChangesTheCode(t *testing.T) {
	compiler := wavepipe.NewFor(append(targets.All(), tuned()))
	for cpu, want := range map[string]string{
		"gfx1100":       `(?s)v_lshlrev_b32.*v_mul_f32.*v_rcp_f32`,
		"gfx1100-tuned": `(?s)v_add_nc_u32_e32 v0, v0, v0.*v_rcp_f32(.*v_mul_f32){5}`,
	} {
		code, err := compiler.Compile(t.Context(), wavepipe.Source{Data: []byte(source)}, wavepipe.Options{CPU: cpu})
		if err != nil || !regexp.MustCompile(want).Match(code) {
			t.Errorf("%s: %v\n%s", cpu, err, code)
		}
	}
}
