package mirwire_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/plugins/internal/mirwire"
	"github.com/wavepipe/wavepipe/test/testenv"
)

var wire = &pipeline.Pass{Name: "wire", Machine: func(_ *pipeline.Context, f *mir.Func) error {
	table := new(mirwire.Table)
	data, err := table.Append(nil, f)
	if err != nil {
		return err
	}
	f.ABI = mir.ABI{}
	return table.Decode(data, f)
}}

// Going through the compact form after every machine pass changes nothing in the output.
func TestKernelsSurviveAtEveryStage(t *testing.T) {
	paths, _ := filepath.Glob(testenv.Kernels("*", "kernel.ll"))
	if len(paths) == 0 {
		t.Fatal("there are no kernels")
	}
	c := wavepipe.New(pipeline.Offer(wire))
	for i, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		source := wavepipe.Source{Name: path, Data: data}
		options := wavepipe.Options{CPU: []string{"gfx900", "gfx1100", "gfx942", "gfx700", "gfx1250"}[i%5]}
		want, err := c.Compile(t.Context(), source, options)
		if err != nil {
			t.Fatal(err)
		}
		text, _ := c.Pipeline(t.Context(), options)
		steps := strings.Split(regexp.MustCompile(`[a-z-]*\(|\)`).ReplaceAllString(text, ""), ",")
		selection := slices.IndexFunc(steps, func(step string) bool { return strings.HasPrefix(step, "select") })
		options.Passes = strings.Join(steps[:selection], ",") + "," + strings.Join(steps[selection:], ",wire,")
		if got, err := c.Compile(t.Context(), source, options); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s for %s differs (%v)", path, options.CPU, err)
		}
	}
}
