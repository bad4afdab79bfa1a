package regalloc_test

import (
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passtest"
	"github.com/wavepipe/wavepipe/pipeline"
)

func TestFiles(t *testing.T) { passtest.Run(t, "testdata/*.txtar") }

func TestLoopsThatFitTouchNoScratch(t *testing.T) {
	for name, passes := range map[string]string{
		"round-loops": "set(schedule<vgprs=30>), set(allocate-registers<vgprs=30>)",
		"parks":       "set(allocate-registers<vgprs=40;no-interprocedural>)",
	} {
		archive, err := txtar.ParseFile("testdata/" + name + ".txtar")
		if err != nil {
			t.Fatal(err)
		}
		var inside, outside int
		count := &pipeline.Pass{Name: "count", Machine: func(_ *pipeline.Context, f *mir.Func) error {
			for _, b := range f.Layout {
				for _, in := range b.Insts {
					if in.Op != mir.Spill && in.Op != mir.Reload {
						continue
					} else if b.Depth > 0 {
						inside++
					} else {
						outside++
					}
				}
			}
			return nil
		}}
		options := wavepipe.Options{
			CPU: "gfx1100", Workers: 1, Passes: passes + ", insert-after<allocate-registers>(count)",
		}
		source := wavepipe.Source{Name: name, Data: archive.Files[0].Data}
		_, err = wavepipe.New(pipeline.Offer(count)).Compile(t.Context(), source, options)
		if err != nil || inside > 0 || outside == 0 {
			t.Errorf("%s: %d accesses in loops and %d outside them: %v", name, inside, outside, err)
		}
	}
}
