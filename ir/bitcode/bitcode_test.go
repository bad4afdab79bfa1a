package bitcode_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/bitcode"
	"github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/test/testenv"
)

func file(t testing.TB, name string) []byte {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func read(data []byte) (string, error) {
	m, err := bitcode.Parse("in.bc", data)
	if err == nil {
		err = ir.VerifyGlobals(m)
	}
	if err != nil {
		return "", err
	}
	for _, f := range m.Funcs {
		if err := f.Materialize(); err != nil {
			return "", err
		}
	}
	return string(text.Print(m)), nil
}

func mustRead(t *testing.T, data []byte) string {
	t.Helper()
	got, err := read(data)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func run(t *testing.T, input []byte, program string, args ...string) []byte {
	t.Helper()
	cmd := exec.Command(testenv.LLVM(t, program), args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", program, err)
	}
	return out
}

func TestLLVMSeesTheSameModule(t *testing.T) {
	data := file(t, "all.bc")
	got, want := run(t, []byte(mustRead(t, data)), "opt", "-S"), run(t, data, "opt", "-S")
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Error(diff)
	}
}

func TestWrapper(t *testing.T) {
	data := file(t, "all.bc")
	var wrapped []byte
	for _, word := range []uint32{0x0B17C0DE, 0, 20, uint32(len(data)), 0} {
		wrapped = binary.LittleEndian.AppendUint32(wrapped, word)
	}
	wrapped = append(append(wrapped, data...), "trailer"...)
	if got := mustRead(t, wrapped); !bitcode.Is(wrapped) || got != mustRead(t, data) || !strings.Contains(got, "%next = add nuw nsw i32 %i, %n") {
		t.Errorf("the wrapped module differs:\n%s", got)
	}
}

func TestBodiesAreLazyAndIndependent(t *testing.T) {
	m, err := bitcode.Parse("in.bc", file(t, "all.bc"))
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for _, f := range m.Funcs {
		if f.NumValues() != 0 || f.IsDeclaration() {
			t.Errorf("%s is not a lazy definition", f.Name)
		}
		group.Go(func() {
			if err := f.Materialize(); err != nil || len(f.Layout) == 0 {
				t.Errorf("%s has no body: %v", f.Name, err)
			}
		})
	}
	group.Wait()
}

func TestAnotherProcessorIsNamed(t *testing.T) {
	source := []byte("target triple = \"x86_64-pc-linux-gnu\"\n@g = external global x86_fp80")
	if _, err := read(run(t, source, "opt", "-o", "-")); err == nil || !strings.Contains(err.Error(), "built for x86_64-pc-linux-gnu") {
		t.Error(err)
	}
}

func TestDamageIsAnError(t *testing.T) {
	data := file(t, "all.bc")
	for n := 0; n < len(data)-8; n += 7 {
		if _, err := read(data[:n]); err == nil {
			t.Errorf("the first %d bytes were accepted", n)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		damaged := bytes.Clone(data)
		for range 1 + random.IntN(3) {
			damaged[random.IntN(len(data))] ^= 1 << random.IntN(8)
		}
		checkError(t, damaged)
	}
}

func checkError(t *testing.T, data []byte) {
	if _, err := read(data); err != nil && !strings.HasPrefix(err.Error(), "in.bc: error: ") {
		t.Errorf("the error has no place: %v", err)
	}
}
