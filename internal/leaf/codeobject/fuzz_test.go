package codeobject_test

import (
	"os"
	"path/filepath"
	"testing"

	co "github.com/wavepipe/wavepipe/internal/leaf/codeobject"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/test/testenv"
)

// The files in testdata are small kernels, compiled for each kind of loader.
func FuzzLoad(f *testing.F) {
	o := sample()
	o.Section(4).Size, o.Section(4).Align = 64, 8
	f.Add(must(o.Relocatable()))
	f.Add(must(o.Loadable()))
	for _, path := range must(filepath.Glob("testdata/*.*")) {
		f.Add(must(os.ReadFile(path)))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		testenv.Allocates(t, 2<<30+64<<20, func() { // each load may take 1 GiB for zeroed sections
			if image, err := co.Load(file, base, nil); err == nil {
				_, _ = image.Metadata()
			}
			if program, err := sim.Load(file); err == nil {
				_, _ = program.Chip(), program.Kernels()
			}
		})
	})
}
