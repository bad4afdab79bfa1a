package bitcode_test

import (
	"testing"

	"github.com/wavepipe/wavepipe/test/testenv"
)

// The seeds are all.ll, examples/saxpy.ll and ir/text's constructs.ll, through llvm-as.
func FuzzParse(f *testing.F) {
	for _, name := range []string{"all.bc", "saxpy.bc", "constructs.bc"} {
		f.Add(file(f, name))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		testenv.Bounded(t, len(data), func() { checkError(t, data) })
	})
}
