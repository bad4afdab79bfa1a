package testenv

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Build makes the program in a folder of the checkout, and returns its path. Each pair of texts is a
// change to its main.go, from the first to the second.
func Build(t testing.TB, folder string, changes ...string) string {
	t.Helper()
	main, out := Root(folder, "main.go"), t.TempDir()
	data, err := os.ReadFile(main)
	if err != nil {
		t.Fatal(err)
	}
	source := string(data)
	for ; len(changes) > 0; changes = changes[2:] {
		if !strings.Contains(source, changes[0]) {
			t.Fatalf("%s lacks %q", main, changes[0])
		}
		source = strings.Replace(source, changes[0], changes[1], 1)
	}
	overlay, _ := json.Marshal(map[string]map[string]string{"Replace": {main: filepath.Join(out, "main.go")}})
	for name, data := range map[string][]byte{"main.go": []byte(source), "overlay.json": overlay} {
		if err := os.WriteFile(filepath.Join(out, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	program := filepath.Join(out, filepath.Base(folder))
	build := exec.Command("go", "build", "-overlay", filepath.Join(out, "overlay.json"), "-o", program, ".")
	build.Dir = Root(folder)
	if messages, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, messages)
	}
	return program
}
