package link_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/bitcode"
	"github.com/wavepipe/wavepipe/ir/link"
	"github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/test/testenv"
)

func parse(t testing.TB, source string) *ir.Module {
	t.Helper()
	m, err := text.Parse("in.ll", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestLibraries(t *testing.T) {
	for name, test := range map[string]struct {
		module     string
		libraries  []string
		has, lacks []string
	}{
		"only what is needed, from the first that has it, in any order": {
			"declare i32 @a()",
			[]string{
				"define i32 @b() { ret i32 1 }\n define i32 @unused() { ret i32 2 }",
				"declare i32 @b()\n define i32 @a() { %x = call i32 @b()\n ret i32 %x }",
				"define i32 @a() { ret i32 3 }",
			},
			[]string{"define internal i32 @a", "define internal i32 @b", "ret i32 1"}, []string{"unused", "ret i32 3"},
		},
		"private names do not meet": {
			"declare ptr @a()\n declare ptr @b()\n @t = internal global i32 1",
			[]string{"@t = internal global i32 2\n define ptr @a() { ret ptr @t }", "@t = global i32 3\n define ptr @b() { ret ptr @t }"},
			[]string{"global i32 1", "global i32 2", "global i32 3"}, nil,
		},
		"the module's own definition wins": {
			"declare i32 @a()\n define i32 @b() { ret i32 1 }",
			[]string{"define linkonce_odr i32 @b() { ret i32 2 }\n define i32 @a() { %x = call i32 @b()\n ret i32 %x }"},
			[]string{"define i32 @b", "call i32 @b"}, []string{"ret i32 2"},
		},
		"both spellings of a generic pointer, and an alias": {
			"declare i32 @_Z1fDv2_fPS_S0_(<2 x float>, ptr, ptr)\n declare i32 @_Z1gPU3AS0Kf(ptr)",
			[]string{"define i32 @real(<2 x float>, ptr, ptr) { ret i32 1 }\n @_Z1fDv2_fPU3AS0S_S1_ = alias i32 (<2 x float>, ptr, ptr), ptr @real\n" +
				"define i32 @_Z1gPU3AS1Kf(ptr addrspace(1)) { ret i32 2 }\n define i32 @_Z1gPKf(ptr) { ret i32 3 }"},
			[]string{"ret i32 1", "ret i32 3"}, []string{"declare", "ret i32 2"},
		},
		"structs of one name": {
			"%s = type { i8 }\n declare void @a()\n @g = global %s zeroinitializer",
			[]string{"%s = type { i64 }\n define void @a() { %v = alloca %s, addrspace(5)\n ret void }"},
			[]string{"%s = type { i8 }", "alloca %linked.s"}, nil,
		},
	} {
		m, libraries := parse(t, test.module), []*ir.Module(nil)
		for _, source := range test.libraries {
			libraries = append(libraries, parse(t, source))
		}
		if err := link.Libraries(m, libraries...); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := string(text.Print(m))
		if err := ir.Verify(parse(t, got)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		for i, part := range append(test.has, test.lacks...) {
			if strings.Contains(got, part) != (i < len(test.has)) {
				t.Errorf("%s: wrong about %q:\n%s", name, part, got)
			}
		}
	}
}

func TestMismatchesAreRefused(t *testing.T) {
	for want, library := range map[string]string{
		"is declared as i32 ()": "define float @a() { ret float 0.0 }",
		"another kind of thing": "@a = global i32 0",
		"was built for x86_64":  "target triple = \"x86_64-linux\"",
	} {
		err := link.Libraries(parse(t, "target triple = \"amdgcn--\"\n declare i32 @a()"), parse(t, library))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestControlConstantsChooseTheCode(t *testing.T) {
	const kernel = "declare i32 @pick(i32)\n define amdgpu_kernel void @k(ptr addrspace(1) %p) { %x = call i32 @pick(i32 1)\n store i32 %x, ptr addrspace(1) %p\n ret void }"
	const library = `@__oclc_ISA_version = external addrspace(4) constant i32
define i32 @pick(i32 %x) "target-features"="+gfx11-insts" {
  %isa = load i32, ptr addrspace(4) @__oclc_ISA_version
  %new = icmp sge i32 %isa, 11000
  br i1 %new, label %yes, label %no
yes:
  %y = call i32 @llvm.amdgcn.s.sendmsg.rtn.i32(i32 131)
  ret i32 %y
no:
  ret i32 4660
}`
	const control = "@__oclc_ISA_version = linkonce_odr addrspace(4) constant i32 9000"
	out, err := wavepipe.New().Compile(t.Context(), wavepipe.Source{Data: []byte(kernel)},
		wavepipe.Options{CPU: "gfx900", Level: wavepipe.O0, Link: []wavepipe.Source{{Data: []byte(library)}, {Data: []byte(control)}}})
	if got := string(out); err != nil || !strings.Contains(got, "0x1234") || strings.Contains(got, "pick") || strings.Contains(got, "oclc") {
		t.Errorf("%v\n%s", err, out)
	}
}

// deviceLibrary reads one of ROCm's files.
func deviceLibrary(t testing.TB, name string) wavepipe.Source {
	folder := testenv.DeviceLibraries(t)
	data, err := os.ReadFile(filepath.Join(folder, name+".bc"))
	if err != nil {
		t.Fatal(err)
	}
	return wavepipe.Source{Name: name, Data: data}
}

func BenchmarkLinkOneFunction(b *testing.B) {
	for b.Loop() {
		m := parse(b, "declare float @_Z5fractfPf(float, ptr)")
		library, err := bitcode.Parse("opencl.bc", deviceLibrary(b, "opencl").Data)
		if err == nil {
			err = link.Libraries(m, library)
		}
		if err != nil || m.Funcs[0].IsDeclaration() {
			b.Fatal("the function was not linked: ", err)
		}
	}
}
