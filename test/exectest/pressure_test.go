package exectest

import (
	bytewise "encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/sim"
)

// manyScalars has a function keep n uniform values of three widths across a store, and then hash them in the odd lanes only.
func manyScalars(n, frame int, callee bool) string {
	var loads, hashes strings.Builder
	for i := range n {
		lanes := []int{1, 2, 4}[i%3]
		fmt.Fprintf(&loads, "%%p%d = getelementptr [8 x i32], ptr addrspace(4) %%in, i32 %[1]d\n%%v%[1]d = load <%d x i32>, ptr addrspace(4) %%p%[1]d\n", i, lanes)
		fmt.Fprintf(&hashes, "%%s%d = call i32 @llvm.vector.reduce.xor(<%d x i32> %%v%[1]d)\n%%m%[1]d = mul i32 %%h%[1]d, 3\n%%h%[3]d = add i32 %%m%[1]d, %%s%[1]d\n", i, lanes, i+1)
	}
	header, kernel := "amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(4) %in)", ""
	if callee {
		kernel = "define " + header + " {\ncall void @f(ptr addrspace(1) %out, ptr addrspace(4) inreg %in)\nret void\n}"
		header = "internal void @f(ptr addrspace(1) %out, ptr addrspace(4) inreg %in) noinline"
	}
	return fmt.Sprintf(`define %s {
		%%frame = alloca [%d x i32], addrspace(5)
		%%h0 = call i32 @llvm.amdgcn.workitem.id.x()
		%%mine = getelementptr i32, ptr addrspace(5) %%frame, i32 %%h0
		%s
		store volatile i32 0, ptr addrspace(5) %%mine
		%%odd = trunc i32 %%h0 to i1
		br i1 %%odd, label %%hash, label %%done
		hash:
		%s
		%%to = getelementptr i32, ptr addrspace(1) %%out, i32 %%h0
		store i32 %%h%d, ptr addrspace(1) %%to
		br label %%done
		done:
		ret void
		}
		%s`, header, frame, &loads, &hashes, n, kernel)
}

func TestScalarsSpillBeyondTheLanes(t *testing.T) {
	t.Parallel()
	const values, items = 900, 40
	var in []byte
	for i := range uint32(8 * values) {
		in = bytewise.LittleEndian.AppendUint32(in, i*0x9e3779b1)
	}
	b := &Bench{Compiler: wavepipe.New()}
	for n, c := range Chips() {
		c.Level, c.Passes = wavepipe.O0, "set(allocate-registers<vgprs=44>)"
		source := manyScalars(values, []int{items, 2000}[n/2%2], n%2 == 1)
		listing, err := b.Compiler.Compile(t.Context(), wavepipe.Source{Data: []byte(source)}, wavepipe.Options{CPU: c.CPU, Features: c.Features, Level: c.Level, Passes: c.Passes})
		if err != nil || !strings.Contains(string(listing), " exec, 4, ") && !strings.Contains(string(listing), " exec_lo, 4, ") {
			t.Fatalf("%v: no scalar goes to scratch: %v", c, err)
		}
		p, err := b.Ours(t.Context(), source, c)
		if err != nil {
			t.Fatalf("%v: %v", c, err)
		}
		buffers, err := run(t.Context(), p, "k", items, sim.Buffer(make([]byte, 4*items)), sim.Buffer(in))
		if err != nil {
			t.Fatalf("%v: %v", c, err)
		}
		for item := range uint32(items) {
			want := item
			for i := range uint32(values) {
				sum := uint32(0)
				for lane := range uint32(1) << (i % 3) {
					sum ^= (8*i + lane) * 0x9e3779b1
				}
				want = want*3 + sum
			}
			if got := bytewise.LittleEndian.Uint32(buffers[0][4*item:]); got != want*(item%2) {
				t.Fatalf("%v: item %d has %#x, want %#x", c, item, got, want*(item%2))
			}
		}
	}
}

func TestSpillsDoNotGrowWithGuardedCalls(t *testing.T) {
	t.Parallel()
	spills := func(calls int) int {
		source := "declare hidden void @report(i32)\ndefine void @check(ptr addrspace(1) %p) {\nbr label %b0\n"
		for i := range calls {
			source += fmt.Sprintf("b%d:\n%%x%[1]d = load volatile i32, ptr addrspace(1) %%p\n%%c%[1]d = icmp ugt i32 %%x%[1]d, 9\n"+
				"br i1 %%c%[1]d, label %%f%[1]d, label %%b%d\nf%[1]d:\ncall void @report(i32 %%x%[1]d)\nbr label %%b%d\n", i, i+1)
		}
		listing, err := wavepipe.New().Compile(t.Context(), wavepipe.Source{Data: fmt.Appendf(nil, "%sb%d:\nret void\n}", source, calls)}, wavepipe.Options{CPU: "gfx900"})
		if err != nil {
			t.Fatal(err)
		}
		return strings.Count(string(listing), "v_writelane") + strings.Count(string(listing), "buffer_store")
	}
	if few, many := spills(3), spills(300); many != few {
		t.Errorf("3 calls need %d spills, and 300 need %d", few, many)
	}
}
