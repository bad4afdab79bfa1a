package text

import (
	"os"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/test/testenv"
)

// What is read goes to the verifiers, and must print as text that is read again.
func FuzzParse(f *testing.F) {
	f.Add("wavepipe-mir 1\ncpu gfx900\n| @g = global i32 0\n" + version1)
	f.Add("wavepipe-mir 1\nfunc @a {\nbb1000000:\n%16000000:v1 = undef\n}")
	for _, path := range []string{"testdata/selected.mir", "testdata/masked.mir", "testdata/final.mir", "../../passes/emit/testdata/module.mir"} {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(data))
	}
	for line := range strings.Lines(version1) {
		f.Add("wavepipe-mir 1\nfunc @a {\nproperties ssa\nbb0:\n" + line + "return\n}")
	}
	chip, _ := isa.LookupChip("gfx1100")
	target, err := isa.NewTarget(chip, "")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, source string) {
		testenv.Bounded(t, len(source), func() {
			file, err := ParseFile("f.mir", []byte(source))
			if err != nil {
				return
			}
			funcs, _, _ := file.Funcs(func(*ir.Func) (*isa.Target, error) { return target, nil })
			_ = ir.Verify(file.Module)
			for _, read := range funcs {
				if read == nil {
					continue
				}
				_ = mir.Verify(read)
				printed := PrintFunc(read)
				if err := ParseFunc("again.mir", printed, new(mir.Func)); err != nil {
					t.Fatalf("%v in\n%s", err, printed)
				}
			}
		})
	})
}
