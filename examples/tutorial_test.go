//go:build tutorial

package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/wavepipe/wavepipe/test/testenv"
)

// TestTutorial follows docs/tutorial.md word for word in an empty folder, with the last commit of this
// checkout standing in for the published project. It builds everything anew: go test -tags tutorial ./examples
func TestTutorial(t *testing.T) {
	testenv.Program(t, "git")
	page, err := os.ReadFile(testenv.Root("docs", "tutorial.md"))
	if err != nil {
		t.Fatal(err)
	}
	var script []byte
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(page, -1) {
		script = append(script, block[1]...)
	}
	shell := exec.Command(testenv.Program(t, "bash"), "-exc", string(script))
	shell.Dir = t.TempDir()
	shell.Env = append(os.Environ(), "GOPRIVATE=github.com/wavepipe", "GOWORK=off", "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+filepath.Clean(testenv.Root())+".insteadOf", "GIT_CONFIG_VALUE_0=https://github.com/wavepipe/wavepipe")
	out, err := shell.CombinedOutput()
	if t.Logf("%s", out); err != nil || len(script) == 0 {
		t.Fatal(err)
	}
}
