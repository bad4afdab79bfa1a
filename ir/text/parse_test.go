package text_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/test/testenv"
)

func check(src []byte) (*ir.Module, error) {
	m, err := text.Parse("in.ll", src)
	if err != nil {
		return nil, err
	}
	return m, ir.Verify(m)
}

// inBody puts lines, from line 2, in a function that then returns.
func inBody(lines string) string {
	return "define void @f(i32 %x, float %y, ptr %p, i1 %c) {\n" + lines + "\nret void\n}\n"
}

func TestErrors(t *testing.T) {
	for _, c := range []struct{ src, place, message string }{
		{"bogus", "1:1", "expected a definition or declaration, found 'bogus'"},
		{"define void @f() {\nret void", "1:18", "never closed"},
		{"@g = global [1 x i8] c\"a", "1:23", "string is never closed"},
		{"@g = global i32 0\n@g = global i32 1", "2:1", "'@g' is defined twice"},
		{"@g = global ptr @h", "1:17", "'@h' is not defined"},
		{"@g = addrspace(1) global ptr @g", "1:30", "has type ptr addrspace(1), not ptr"},
		{"@g = global [2 x i32] [i32 1]", "1:24", "has 2 members, but 1 are given"},
		{"@g = global float 0.1", "1:19", "not exact in type float"},
		{"@g = global i16384 0", "1:13", "1 to 16383 bits"},
		{"@g = global <16384 x i8> poison", "1:14", "the limit is 16383"},
		{"@g = global [9999999999 x [9999999999 x i8]] poison", "1:13", "larger than the limit"},
		{"@g = global " + strings.Repeat("[1 x ", 300), "1:1293", "nesting is deeper"},
		{"@g = global i32 ptrtoint (i64 1 to i32)", "1:0", "converts a pointer"},
		{"@a = alias i8, ptr @b\n@b = alias i8, ptr @a", "1:0", "must lead to a variable"},
		{"%a = type { %b }\n%b = type { %a }", "2:13", "contains itself"},
		{`%a = type target("t", [1 x target("t")])`, "1:40", "cannot be a nested type"},
		{"!0 = !{!1}", "1:8", "!1 is not defined"},
		{"attributes #0 = { nounwound }", "1:19", "expected an attribute"},
		{"define amdgpu_kernel i32 @k() {\nret i32 0\n}", "1:0", "a kernel must return void"},
		{"define i32 @f() {\n  ret i64 0\n}", "2:3", "the function returns i32"},
		{"define void @f() {\ne:\nbr label %e\n}", "3:1", "entry block"},
		{"__kernel void k(__global int *p) {}", "1:1", "this is OpenCL source"},
		{"\x7fELF\x02\x01\x01\x00", "0:0", "this is an ELF file"},
		{inBody("%a = frob i32 %x"), "2:6", "in function @f: expected an instruction, found 'frob'"},
		{inBody("%a = add i32 %x, %y"), "2:18", "'%y' has type float, not i32"},
		{inBody("%a = add i32 %x, %nope"), "2:18", "'%nope' is not defined"},
		{inBody("%a = add exact i32 %x, 1"), "2:10", "add cannot be 'exact'"},
		{inBody("%a = add i32 %b, 1\n%b = add i64 1, 1"), "3:1", "has type i64, but was used as i32"},
		{inBody("%x = add i32 1, 1"), "2:1", "'%x' is defined twice"},
		{inBody("%0 = add i32 1, 1"), "2:1", "out of order"},
		{inBody("%a = store i32 0, ptr %p"), "2:1", "cannot have a name"},
		{inBody("%a = add i32 1, 1\nnext:"), "3:1", "no terminator"},
		{inBody("br label %nowhere"), "2:10", "'%nowhere' is not defined"},
		{inBody("call void @g()"), "2:11", "'@g' is not defined"},
		{inBody("store i8 0, ptr %p, align 3"), "2:27", "not a power of two"},
		{inBody(`fence syncscope("block") acquire`), "2:17", "no synchronization scope 'block'"},
		{inBody("invoke void @f()"), "2:1", "'invoke' is not supported"},
		{inBody("%a = extractvalue { i8 } poison, 1"), "2:34", "has no member 1"},
		{inBody("%a = add float %y, %y"), "2:1", "invalid float add(float, float)"},
		{inBody("%a = zext i32 %x to i8"), "2:1", "makes an integer wider"},
		{inBody("%a = bitcast i32 %x to double"), "2:1", "sizes differ"},
		{inBody("%a = select i32 %x, i32 1, i32 2"), "2:1", "i1 condition"},
		{inBody("%a = load atomic i32, ptr %p release, align 4"), "2:1", "a load cannot release"},
		{inBody("%a = atomicrmw fadd ptr %p, i32 1 monotonic"), "2:1", "needs a floating-point value"},
		{inBody("%a = getelementptr { i8 }, ptr %p, i32 0, i32 %x"), "2:1", "names a field"},
		{inBody("%a = shufflevector <1 x i8> poison, <1 x i8> poison, <1 x i32> <i32 2>"), "2:1", "lanes that exist"},
		{inBody("call void (i8) %p(i32 1)"), "2:1", "do not fit void (i8)"},
		{inBody("%a = call float @llvm.fabs.f32(i32 %x)"), "2:1", "argument 1 must be float"},
		{inBody("%a = call i32 @llvm.ctlz.i32(i32 %x, i1 %c)"), "2:1", "argument 2 must be a constant"},
		{inBody("%a = call i32 @llvm.amdgcn.workitem.id.x(i32 1)"), "2:1", "takes 0 arguments"},
		{inBody("switch i32 %x, label %e [ i32 1, label %e i32 1, label %e ]\ne:"), "2:1", "a case occurs twice"},
		{inBody("%a = add i32 %a, 1"), "2:1", "does not dominate"},
		{inBody("br i1 %c, label %t, label %e\nt:\n%a = add i32 1, 1\nbr label %e\ne:\n%b = add i32 %a, 1"), "7:1", "(the add at line 4) does not dominate"},
		{inBody("br i1 %c, label %t, label %e\nt:\n%a = add i32 1, 1\nbr label %e\ne:\n%b = phi i32 [ %a, %0 ], [ %a, %t ]"), "7:1", "does not dominate"},
		{inBody("br i1 %c, label %e, label %e\ne:\n%a = phi i32 [ 1, %0 ]"), "4:1", "1 entries, but 2 edges"},
		{inBody("br i1 %c, label %e, label %e\ne:\n%a = phi i32 [ 1, %0 ], [ 2, %0 ]"), "4:1", "different values"},
		{inBody("br label %e\ne:\n%a = phi i32 [ 1, %e ]"), "4:1", "no edge from %e"},
		{inBody("br label %e\ne:\nfence acquire\n%a = phi i32 [ 1, %0 ]"), "5:1", "start of its block"},
	} {
		_, err := check([]byte(c.src))
		var e *ir.Error
		if !errors.As(err, &e) || fmt.Sprintf("%d:%d", e.Line, e.Col) != c.place || !strings.Contains(e.Error(), c.message) {
			t.Errorf("%.200s\ngot  %v\nwant %s: ...%s", c.src, err, c.place, c.message)
		}
	}
}

func TestIntrinsicsBecomeOps(t *testing.T) {
	m := load(t, []byte(inBody("%a = call float @llvm.fabs(float %y)\n%b = call float @llvm.amdgcn.rcp.new.f32(float %a)")))
	f := m.LookupFunc("f")
	known, unknown := f.Insts(f.Entry())[0], f.Insts(f.Entry())[1]
	if got, want := text.Inst(f, known), "%a = call float @llvm.fabs.f32(float %y)"; f.Op(known) != ir.Fabs || got != want {
		t.Errorf("got %s, an op %s; want %s", got, f.Op(known), want)
	}
	if callee := f.Callee(unknown); callee == nil || callee.Name != "llvm.amdgcn.rcp.new.f32" || !callee.IsDeclaration() {
		t.Errorf("an unknown intrinsic became %s", text.Inst(f, unknown))
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := read(t, "testdata/constructs.ll")
	want := text.Print(load(t, clean))
	crlf := bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))
	wide := func(order binary.ByteOrder, mark string) []byte {
		out, _ := binary.Append(nil, order, utf16.Encode([]rune(mark+string(crlf))))
		return out
	}
	for name, src := range map[string][]byte{
		"crlf": crlf, "bom": append([]byte("\ufeff"), clean...), "no last newline": bytes.TrimSpace(clean),
		"tabs":     bytes.ReplaceAll(clean, []byte("  "), []byte("\t")),
		"utf-16le": wide(binary.LittleEndian, "\ufeff"), "utf-16be": wide(binary.BigEndian, "\ufeff"),
	} {
		if !bytes.Equal(text.Print(load(t, src)), want) {
			t.Errorf("%s changes the module", name)
		}
	}
}

// Bodies of a large file are read on several goroutines.
func TestLargeModuleReportsItsFirstError(t *testing.T) {
	var src strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&src, "define void @f%d() {\n  call void @llvm.new%d({ i%d } poison), !note !{}\n  ret void\n}\n", i, i%7, i%7+1)
	}
	if m := load(t, []byte(src.String())); len(m.Funcs) != 6007 || m.Funcs[6003].Name != "llvm.new3" {
		t.Errorf("got %d functions, or declarations out of order", len(m.Funcs))
	}
	broken := strings.ReplaceAll(src.String(), "999() {\n", "999() {\n?")
	if _, err := check([]byte(broken)); err == nil || !strings.HasPrefix(err.Error(), "in.ll:3998:1:") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkRead takes the acceptance kernels, or the files that match WAVEPIPE_IR_FILES.
func BenchmarkRead(b *testing.B) {
	pattern := os.Getenv("WAVEPIPE_IR_FILES")
	if pattern == "" {
		pattern = testenv.Kernels("*", "kernel.ll")
	}
	paths, _ := filepath.Glob(pattern)
	var sources [][]byte
	var modules []*ir.Module
	insts := 0
	for i, path := range paths {
		sources = append(sources, read(b, path))
		modules = append(modules, load(b, sources[i]))
		for _, f := range modules[i].Funcs {
			for _, block := range f.Layout {
				insts += len(f.Insts(block))
			}
		}
	}
	measure := func(name string, do func(i int)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				for i := range sources {
					do(i)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*insts), "ns/inst")
		})
	}
	measure("parse", func(i int) { _, _ = text.Parse("in.ll", sources[i]) })
	measure("verify", func(i int) { _ = ir.Verify(modules[i]) })
	measure("print", func(i int) { text.Print(modules[i]) })
}

// The reader knows a type or a vector that it has seen by its text, which must change nothing.
func TestRepeatedSpellings(t *testing.T) {
	const source = `define <2 x i32> @f(<2 x i32> %x, ptr addrspace(1) %p, ptr addrspace( 1 ) %q, <2 x i32> addrspace(1)* %r) {
  %a = add <2 x i32> %x, <i32 1, i32 2>
  %b = add <2 x i32> %a, <i32 1, i32 2>
  %c = add <2 x i32> %b, <i32 1, /* > */ i32 3>
  %d = add <2 x
    i32> %c, <i32 1, /* > */ i32 4>
  store <2 x i32> %d, <2 x i32> addrspace(1)* %r
  %e = add <2 x
    i32> %d, %LAST
  ret <2 x i32> %e
}`
	m, err := text.Parse("in.ll", []byte(strings.Replace(source, "%LAST", "<i32 1, i32 2>", 1)))
	if err != nil {
		t.Fatal(err)
	}
	printed := string(text.Print(m))
	for want, times := range map[string]int{"<i32 1, i32 2>": 3, "<i32 1, i32 3>": 1, "<i32 1, i32 4>": 1, "ptr addrspace(1)": 4} {
		if got := strings.Count(printed, want); got != times {
			t.Errorf("%s stands %d times, want %d:\n%s", want, got, times, printed)
		}
	}
	if _, err := text.Parse("in.ll", []byte(source)); err == nil || !strings.HasPrefix(err.Error(), "in.ll:9:14:") {
		t.Errorf("got the error %v, want one at 9:14", err)
	}
}
