package wavepipe

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers has the folders from the bottom up. A package belongs to the longest that holds it, and may import
// its own layer and those that the layer names, with all that those may.
var layers = []struct{ folder, over string }{
	{"internal/leaf", ""},
	{"isa", "internal/leaf"},
	{"ir", "internal/leaf"},
	{"sim", "isa"}, // so that it cannot share a pass's mistake
	{"mir", "ir isa"},
	{"machine", "mir"},
	{"pipeline", "machine"},
	{"passes", "pipeline"},
	{"targets", "passes"},
	{"plugins/internal", "pipeline"},
	{"plugins/host", "plugins/internal"},
	{"internal/driver", "plugins/host"},
	{"plugins", "internal/driver"}, // a built-in subtarget has no private door, so this sees no pass
	{"internal/driver/cli", "plugins targets"},
	{"internal/driver/tune", "internal/driver targets sim"},
	{"internal/driver/reduce", "internal/driver sim"},
	{"internal/driver/launcher", "sim"},
	{".", "internal/driver targets"},
	{"passtest", ". sim"},
	{"test", ". internal/driver/reduce"},
	{"examples", "passtest plugins"},
	{"tools", "test"},
	{"python", "test"},
	{"cmd", "internal/driver/cli internal/driver/launcher internal/driver/tune test"},
}

func layerOf(path string) (layer string) {
	folder := strings.TrimPrefix(path, modulePath+"/")
	if path == modulePath {
		return "."
	}
	for _, l := range layers {
		if strings.HasPrefix(folder+"/", l.folder+"/") && len(l.folder) > len(layer) {
			layer = l.folder
		}
	}
	return layer
}

func TestImportsPointOneWay(t *testing.T) {
	allowed := map[string][]string{}
	for _, l := range layers {
		allowed[l.folder] = []string{l.folder}
		for _, below := range strings.Fields(l.over) {
			allowed[l.folder] = append(allowed[l.folder], allowed[below]...)
		}
	}
	list, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil || len(list) == 0 {
		t.Fatal("go list: ", err)
	}
	for line := range strings.Lines(string(list)) {
		paths := strings.Fields(line)
		layer := layerOf(paths[0])
		if layer == "" {
			t.Errorf("%s is in no layer", paths[0])
		}
		if slices.Contains(paths, "testing") { // a helper of tests may use anything
			continue
		}
		for _, path := range paths[1:] {
			if strings.Contains(path, "/purego") && !strings.Contains(paths[0], "/cmd/waverun/") {
				t.Errorf("%s imports %s, which makes a program need the C library", paths[0], path)
			}
			if strings.HasPrefix(path, modulePath) && !slices.Contains(allowed[layer], layerOf(path)) {
				t.Errorf("%s imports %s", paths[0], path)
			}
		}
	}
}
