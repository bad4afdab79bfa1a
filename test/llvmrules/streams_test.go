package llvmrules

import (
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/test/testenv"
)

const everyKind = "gfx600 gfx700 gfx803 gfx900 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1010,+wavefrontsize64 gfx1030 " +
	"gfx1100 gfx1100,+wavefrontsize64 gfx1151 gfx1200 gfx1200,+wavefrontsize64 gfx1250"

var (
	folder = flag.String("ir", "", "check every .ll and .ll.gz file below this `folder`")
	chips  = flag.String("chips", everyKind, "the `chips` for files that name none, with spaces between")
)

// A few kernels with loops, LDS, atomics, scratch, spills, calls and narrow types.
func TestKernels(t *testing.T) {
	var paths []string
	for name := range strings.FieldsSeq("atomic_stats calls_divergent div_sqrt half_storage loop_exits matmul_tiled private_sort sgpr_pressure") {
		paths = append(paths, testenv.Kernels(name, "kernel.ll"))
	}
	forChips(t, *chips, func(t *testing.T, c chip) { c.checkFiles(t, paths) })
}

var namedChip = regexp.MustCompile(`"target-cpu"="(\w+)"|-(gfx\w+)\.ll`)

func TestFolder(t *testing.T) {
	if *folder == "" {
		t.Skip("no folder was given with -ir")
	}
	paths := map[string][]string{}
	err := filepath.WalkDir(*folder, func(path string, _ fs.DirEntry, err error) error {
		if !strings.HasSuffix(strings.TrimSuffix(path, ".gz"), ".ll") {
			return err
		}
		names := *chips
		if m := namedChip.FindStringSubmatch(path + string(read(t, path))); m != nil {
			names = m[1] + m[2]
		}
		for name := range strings.FieldsSeq(names) {
			paths[name] = append(paths[name], path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		forChips(t, name, func(t *testing.T, c chip) { c.checkFiles(t, paths[name]) })
	}
}

func read(t *testing.T, path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var reader io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if reader, err = gzip.NewReader(file); err != nil {
			t.Fatal(err)
		}
	}
	data, err := io.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// checkFiles passes over a file that the chip cannot take, as long as it takes most.
func (c chip) checkFiles(t *testing.T, paths []string) {
	var functions []function
	refused := 0
	for _, path := range paths {
		assembly, err := c.compile(t, wavepipe.Source{Name: path, Data: read(t, path)})
		if err != nil {
			refused++
			t.Log(err)
		}
		for _, f := range functionsOf(assembly) {
			f.name = fmt.Sprintf("%s of %s", f.name, path)
			functions = append(functions, f)
		}
	}
	if 2*refused >= len(paths) {
		t.Fatalf("%d of %d files were refused", refused, len(paths))
	}
	c.check(t, functions)
}
