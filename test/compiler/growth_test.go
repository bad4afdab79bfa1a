package compiler_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/test/testenv"

	"github.com/wavepipe/wavepipe"
)

// each repeats lines with THIS from 1 to n, and PREV and NEXT for its neighbours.
func each(n int, lines string) string {
	var w strings.Builder
	for i := 1; i <= n; i++ {
		w.WriteString(strings.NewReplacer("PREV", strconv.Itoa(i-1), "THIS", strconv.Itoa(i), "NEXT", strconv.Itoa(i+1)).Replace(lines) + "\n")
	}
	return w.String()
}

// largeKernel gives a body the lane's own pointer, which $q stands for, and fills in NN and N1 as n and n+1.
func largeKernel(n int, before, body string) string {
	return strings.NewReplacer("$q", "ptr addrspace(1) %q", "N1", strconv.Itoa(n+1), "NN", strconv.Itoa(n)).Replace(before + `
		define amdgpu_kernel void @k(ptr addrspace(1) %p) {
		b0:
		%id = call i32 @llvm.amdgcn.workitem.id.x()
		%q = getelementptr i32, ptr addrspace(1) %p, i32 %id
		` + body + "\nret void\n}")
}

func insertions(n int, typ, insertion string) string {
	return largeKernel(n, "%T = type {i32"+strings.Repeat(", i32", n)+"}", "%w0 = bitcast i32 0 to i32\n"+
		strings.Replace(each(n, insertion), "%w0", "zeroinitializer", 1)+"store "+typ+" %wNN, $q")
}

func probes(n int, after, end string) string {
	return "br label %b1\n" + each(n, "bTHIS:\n%xTHIS = load volatile i32, $q\n%cTHIS = icmp eq i32 %xTHIS, THIS\n"+after) + "bN1:\n" + end
}

func callChain(n int, attributes, body string) string {
	return largeKernel(n, "define internal i32 @f0(i32 %x) "+attributes+" {\n%y = mul i32 %x, %x\nret i32 %y\n}\n"+
		each(n, "define internal i32 @fTHIS(i32 %x) "+attributes+" {\n"+body+"\nret i32 %z\n}"), "%r = call i32 @fNN(i32 %id)\nstore i32 %r, $q")
}

func onVectors(lanes int, operation, element string) string {
	return largeKernel(lanes, "", fmt.Sprintf("%%a = load <NN x %s>, $q\n%%b = load volatile <NN x %[1]s>, $q\n%%c = %s <NN x %[1]s> %%a, %%b\nstore <NN x %[1]s> %%c, $q", element, operation))
}

func compileLarge(t *testing.T, optimize bool, source string, workers int) (string, error) {
	run, options := wavepipe.New().Compile, wavepipe.Options{CPU: "gfx900", Workers: workers, FileType: wavepipe.Object}
	if optimize {
		run, options = wavepipe.New().Optimize, wavepipe.Options{CPU: "gfx900", Workers: workers, Level: wavepipe.O2}
	}
	out, err := run(t.Context(), wavepipe.Source{Name: "in.ll", Data: []byte(source)}, options)
	return string(out), err
}

// At these sizes, a cost that grew with the square would pass the bound several times over.
func TestMemoryGrowsWithTheInput(t *testing.T) {
	const link = "%a = mul i32 %x, %x\n%y = call i32 @fPREV(i32 %a)\n%z = xor i32 %y, %x"
	for _, c := range []struct {
		name      string
		optimize  bool
		mebibytes uint64
		source    string
	}{
		{"a chain of calls", true, 100, callChain(3000, "", link)},
		{"a chain of alwaysinline calls", true, 100, callChain(3000, "alwaysinline", link)},
		{"insertions of constants", true, 50, insertions(8000, "<N1 x i32>", "%wTHIS = insertelement <N1 x i32> %wPREV, i32 THIS, i32 THIS")},
		{"insertelement", false, 100, insertions(12000, "<N1 x i32>", "%wTHIS = insertelement <N1 x i32> %wPREV, i32 %id, i32 THIS")},
		{"insertvalue between extractions", false, 250, insertions(12000, "%T",
			"%wTHIS = insertvalue %T %wPREV, i32 %id, THIS\n%eTHIS = extractvalue %T %wTHIS, PREV\nstore volatile i32 %eTHIS, $q")},
		{"a masked load", false, 150, largeKernel(1024, "", "%a = load <NN x i8>, $q\n%m = icmp ne <NN x i8> %a, zeroinitializer\n"+
			"%c = call <NN x i32> @llvm.masked.load($q, <NN x i1> %m, <NN x i32> zeroinitializer)\nstore <NN x i32> %c, $q")},
		{"exits of a loop", false, 500, largeKernel(8000, "", probes(8000,
			"br i1 %cTHIS, label %eTHIS, label %bNEXT\neTHIS:\nstore i32 THIS, ptr addrspace(1) %p\nbr label %done", "br label %b1\ndone:"))},
		{"switches into one phi", false, 150, largeKernel(3000, "", probes(3000, "switch i32 %xTHIS, label %bNEXT [i32 1, label %done i32 5, label %done]",
			"br label %done\ndone:\n%r = phi i32 [0, %bN1]"+each(3000, ", [THIS, %bTHIS], [THIS, %bTHIS]")+"store i32 %r, $q"))},
	} {
		t.Run(c.name, func(t *testing.T) {
			testenv.Allocates(t, c.mebibytes<<20, func() {
				out, err := compileLarge(t, c.optimize, c.source, 1)
				if err != nil || c.optimize && strings.Contains(out, "call i32 @f") {
					t.Errorf("got %v, and %.200q", err, out)
				}
			})
		})
	}
}

func TestGrowthBeyondTheBudgetIsRefused(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	// No function here is beyond the budget, but their sum is.
	sum := each(40, "define void @fTHIS(ptr addrspace(1) %p) {\n%a = load <500 x i64>, ptr addrspace(1) %p\n%b = load volatile <500 x i64>, ptr addrspace(1) %p\n"+
		"%c = sdiv <500 x i64> %a, %b\nstore <500 x i64> %c, ptr addrspace(1) %p\nret void\n}")
	for _, c := range []struct {
		name     string
		optimize bool
		source   string
	}{
		{"a doubling tree", true, callChain(40, "alwaysinline", "%y = call i32 @fPREV(i32 %x)\n%z = call i32 @fPREV(i32 %y)")},
		{"frem", false, onVectors(16000, "frem", "double")},
		{"a long name, copied", true, "declare void @" + long + "()\ndefine internal void @g() alwaysinline {\ncall void @" + long + "()\nret void\n}\n" +
			"define void @f() {\n" + each(10000, "call void @g()") + "ret void\n}"},
		{"operations that make no code", false, largeKernel(8000, "", "%w0 = load <16000 x i32>, $q\n"+
			each(8000, "%wTHIS = add <16000 x i32> %wPREV, zeroinitializer")+"store <16000 x i32> %wNN, $q")},
		{"many functions", false, sum},
		{"nested irreducible loops", false, largeKernel(3000, "", "%c = icmp eq i32 %id, 0\nbr i1 %c, label %in, label %bNN\nin:\n"+
			strings.Replace(probes(3000, "br i1 %cTHIS, label %bNEXT, label %bPREV", ""), "%b0", "%b1", 1))},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := fmt.Sprintf("in.ll: error: the module grows too far beyond its input: compiling it takes more than the budget of %d steps", 4<<20+4*len(c.source))
			testenv.Allocates(t, 1500<<20, func() {
				if _, err := compileLarge(t, c.optimize, c.source, 2); err == nil || err.Error() != want {
					t.Errorf("got %v, want %q", err, want)
				}
			})
		})
	}
}

// Inlining that nobody asked for stops, and does not cause a refusal.
func TestOptionalInliningKeepsWithinTheBudget(t *testing.T) {
	source := "define void @leaf(ptr addrspace(1) %p) {\n" + each(400, "store volatile i32 THIS, ptr addrspace(1) %p") + "ret void\n}\n" +
		each(100, "define void @fTHIS(ptr addrspace(1) %p) {\n"+strings.Repeat("call void @leaf(ptr addrspace(1) %p)\n", 200)+"ret void\n}")
	out, err := compileLarge(t, true, source, 2)
	if calls := strings.Count(out, "call void @leaf"); err != nil || calls == 0 || calls == 100*200 {
		t.Errorf("got %v, and %d calls", err, calls)
	}
}
