package compiler_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/test/testenv"
)

// All that passes tell one another is printed, so a compile can stop anywhere and go on from the text.
func TestRestartAfterAnyPass(t *testing.T) {
	const source = `target triple = "amdgcn-amd-amdhsa"
@a = internal addrspace(3) global [64 x i32] poison
@b = internal addrspace(3) global [64 x i32] poison
define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %x = load i32, ptr addrspace(1) %in
  %product = mul i32 %id, 77
  %quotient = udiv i32 %x, %n
  store i32 %quotient, ptr addrspace(3) @a
  %y = load i32, ptr addrspace(3) @b
  %z = call i32 asm "v_not_b32 $0, $1", "=v,v"(i32 %y)
  %wide = zext i32 %product to i64
  %at = getelementptr i32, ptr addrspace(1) %out, i64 %wide
  store i32 %z, ptr addrspace(1) %at, !nontemporal !{i32 1}
  ret void
}`
	text, err := os.ReadFile(testenv.Root("targets", "gcn", "pipelines", "O2.pipeline"))
	if err != nil {
		t.Fatal(err)
	}
	compiler := wavepipe.New()
	compile := func(input string, options wavepipe.Options) string {
		out, err := compiler.Compile(t.Context(), wavepipe.Source{Name: "k", Data: []byte(input)}, options)
		if err != nil {
			t.Fatalf("%+v: %v", options, err)
		}
		return string(out)
	}
	for cpu := range strings.FieldsSeq("gfx700 gfx942 gfx1250") {
		whole := compile(source, wavepipe.Options{CPU: cpu})
		for _, pass := range regexp.MustCompile(`(?m)^[a-z-]+$`).FindAllString(strings.TrimSuffix(string(text), "emit\n"), -1) {
			part := compile(source, wavepipe.Options{CPU: cpu, StopAfter: pass})
			if compile(part, wavepipe.Options{CPU: cpu, StartAfter: pass}) != whole {
				t.Errorf("on %s, stopping after %s changes the code", cpu, pass)
			}
		}
	}
}
