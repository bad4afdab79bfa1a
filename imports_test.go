package wavepipe

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Imports between the top folders point one way, even by way of internal.
func TestImportDirections(t *testing.T) {
	below := map[string]string{
		"isa":      "",
		"ir":       "",
		"sim":      "isa",
		"mir":      "isa ir",
		"pipeline": "isa ir mir",
		"plugins":  "isa ir mir pipeline",
		"passes":   "isa ir mir pipeline",
		"targets":  "isa ir mir pipeline passes",
	}
	const module = "github.com/wavepipe/wavepipe"
	list, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	top := func(path string) string { return strings.Split(path+"/.", "/")[3] }
	checked := 0
	for line := range strings.Lines(string(list)) {
		paths := strings.Fields(line)
		allowed, ruled := below[top(paths[0])]
		if !ruled || slices.Contains(paths, "testing") { // a helper of tests may use anything
			continue
		}
		checked++
		for _, path := range paths[1:] {
			if strings.HasPrefix(path, module) && !slices.Contains(append(strings.Fields(allowed), top(paths[0]), "internal"), top(path)) {
				t.Errorf("%s depends on %s", paths[0], path)
			}
		}
	}
	if checked < len(below) {
		t.Errorf("only %d packages were found", checked)
	}
}
