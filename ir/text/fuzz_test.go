package text_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/test/testenv"
)

// What is read and verified must print as text that is read and verified again.
func FuzzParse(f *testing.F) {
	for _, path := range []string{"testdata/constructs.ll", "testdata/old.ll", "../bitcode/testdata/all.ll", "../../examples/saxpy.ll"} {
		src := read(f, path)
		f.Add(src)
		for line := range strings.Lines(string(src)) {
			if strings.HasPrefix(line, "  ") {
				line = "define void @f(ptr addrspace(1) %p, <4 x float> %v, i32 %n, i32 %a) {\n" + line + "ret void\n}"
			}
			f.Add([]byte(line))
		}
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		testenv.Bounded(t, len(src), func() {
			m, err := check(src)
			if err != nil {
				if _, placed := errors.AsType[*ir.Error](err); !placed {
					t.Fatal(err)
				}
				return
			}
			for _, g := range m.Vars {
				if g.Init != nil && m.Types.SizeOf(g.ValueType) < 1<<20 {
					_, _, _ = m.Flatten(g.Init)
				}
			}
			printed := text.Print(m)
			if _, err := check(printed); err != nil {
				t.Fatalf("%v\n%s", err, printed)
			}
		})
	})
}
