package compiler_test

import (
	"testing"

	"github.com/wavepipe/wavepipe/sim"

	"github.com/wavepipe/wavepipe"
)

// Files that users stored with version 1 of each format must go on giving a kernel that runs. These are never made anew.
func TestStoredFilesOfVersion1(t *testing.T) {
	launch, err := sim.ReadLaunch("testdata/version1/sum.json")
	if err != nil {
		t.Fatal(err)
	}
	const sum = "test/compiler/testdata/version1/sum.ll"
	pipeline := func(name string) string { return string(read(t, "test/compiler/testdata/version1/"+name).Data) }
	for _, c := range []struct {
		path    string
		options wavepipe.Options
	}{
		{sum, wavepipe.Options{Passes: pipeline("edits.pipeline")}},
		{sum, wavepipe.Options{Passes: pipeline("whole.pipeline")}},
		{"mir/text/testdata/selected.mir", wavepipe.Options{StartAfter: "select"}},
		{"mir/text/testdata/masked.mir", wavepipe.Options{StartAfter: "exec-masks"}},
		{"mir/text/testdata/final.mir", wavepipe.Options{StartAfter: "insert-delay-alu"}},
	} {
		c.options.CPU, c.options.FileType, c.options.Verify = "gfx1100", wavepipe.CodeObject, true
		code, err := wavepipe.New().Compile(t.Context(), read(t, c.path), c.options)
		if err != nil {
			t.Fatalf("%s with %+v: %v", c.path, c.options, err)
		}
		program, err := sim.Load(code)
		if err != nil {
			t.Fatal(err)
		}
		result, err := program.Run(t.Context(), launch, sim.Options{})
		if err == nil {
			err = launch.Check(result)
		}
		if err != nil {
			t.Errorf("%s with %+v: %v", c.path, c.options, err)
		}
	}
}
