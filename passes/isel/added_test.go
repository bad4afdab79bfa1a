package isel_test

import (
	"strings"
	"testing"

	"go.uber.org/fx"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/machine"
)

func TestAddedRules(t *testing.T) {
	const triple = "define i32 @f(i32 %x, i32 %y) {\n %a = mul i32 %x, 3\n %b = add i32 %y, %a\n ret i32 %b\n}"
	const call = "declare i32 @llvm.my.sad(i32, i32, i1)\n" +
		"define i32 @f(i32 %x) {\n %r = call i32 @llvm.my.sad(i32 %x, i32 7, i1 true)\n ret i32 %r\n}"
	for _, test := range []struct {
		rules        machine.Rules
		source, want string
	}{
		{machine.Rules{Patterns: []string{"i32 add(mul(x, 3), y) => v_mad_u32_u24 x, 3, y"}}, triple, "v_mad_u32_u24 v0, v0, 3, v1"},
		{machine.Rules{Patterns: []string{"i32 add(x, y) => v_add_u32 x, z"}}, triple, "z is neither a variable"},
		{machine.Rules{Patterns: []string{"i32 plus(x, y) => v_add_u32 x, y"}}, triple, "no operation plus"},
		{machine.Rules{Intrinsics: []string{"-  llvm.my.sad  i32: i32 i32 #i1=clamp  -  v_add_i32"}}, call, "v_add_i32 v0, v0, 7 clamp"},
		{machine.Rules{Intrinsics: []string{"-  llvm.my.sad  i32: i32 f32 #i1  -  v_add_i32"}}, call, "argument 2 must be float"},
		{machine.Rules{Intrinsics: []string{"-  llvm.my.sad  i32: i32 i32 #i1  odd  v_add_i32"}}, call, `unknown effect "odd"`},
		{machine.Rules{}, call, "llvm.my.sad is not supported"},
	} {
		compiler := wavepipe.New(fx.Decorate(func(machine.Rules) machine.Rules { return test.rules }))
		out, err := compiler.Compile(t.Context(), wavepipe.Source{Data: []byte(test.source)}, wavepipe.Options{CPU: "gfx900", Verify: true})
		if err != nil {
			out = []byte(err.Error())
		}
		if !strings.Contains(string(out), test.want) {
			t.Errorf("with %v, want %q in:\n%s", test.rules, test.want, out)
		}
	}
}
