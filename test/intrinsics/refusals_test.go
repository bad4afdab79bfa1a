package intrinsics

import (
	"errors"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/pipeline"
)

func TestWhatCannotBeRightIsRefused(t *testing.T) {
	const (
		set  = "%s = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 0)\n"
		fork = "%c = icmp eq i32 %x, 0\nbr i1 %c, label %next, label %out\nout:\nret i32 1\nnext:\n"
		end  = "%n = call i32 @llvm.amdgcn.ds.swizzle(i32 %y, i32 1055)\n%r = call i32 @llvm.amdgcn.strict.wwm(i32 %n)\nret i32 %r"
	)
	compiler := wavepipe.New()
	for _, c := range []struct{ cpu, body, want string }{
		{"gfx900", set + fork + "%y = add i32 %s, 1\n" + end, "lies in its own block"},
		{"gfx900", set + "%y = call i32 @other(i32 %s)\n" + end, "without a call"},
		{"gfx900", "%y = load i32, ptr addrspace(1) %p\n" + end, "must go through llvm.amdgcn.set.inactive"},
		{"gfx900", "call void @llvm.write_register.i64(metadata !{!\"exec\"}, i64 1)\nret i32 0",
			"only in an entry point"},
		{"gfx803", "call void @llvm.write_register.i32(metadata !{!\"m0\"}, i32 1)\nret i32 0",
			"where LDS may be accessed"},
		{"gfx942", "%y = load i32, ptr addrspace(2) null\nret i32 %y", "no global data share"},
	} {
		text := "declare i32 @other(i32)\ndefine i32 @f(i32 %x, ptr addrspace(1) %p) {\n" + c.body + "\n}"
		_, err := compiler.Compile(t.Context(), wavepipe.Source{Name: "f.ll", Data: []byte(text)},
			wavepipe.Options{CPU: c.cpu})
		if _, failed := errors.AsType[*pipeline.Failure](err); err == nil || failed ||
			!strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want a refusal with %q, for\n%s", err, c.want, text)
		}
	}
}
