package examples

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/test/testenv"
)

var install = flag.Bool("install", false, "follow the tutorials' installation too, which builds everything anew")

// follow runs a page's commands word for word in an empty folder, which it returns. With -install the last commit of
// this checkout stands in for the published project; otherwise a workspace takes the place of the page's first
// commands.
func follow(t *testing.T, name string) string {
	page, err := os.ReadFile(testenv.Root("docs", name))
	if err != nil {
		t.Fatal(err)
	}
	var script []string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(page, -1) {
		script = append(script, string(block[1]))
	}
	root, folder := filepath.Clean(testenv.Root()), t.TempDir()
	env := append(os.Environ(), "GOPRIVATE=github.com/wavepipe", "GOWORK=off", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+root+".insteadOf",
		"GIT_CONFIG_VALUE_0=https://github.com/wavepipe/wavepipe")
	if !*install {
		env = append(os.Environ(), "GOWORK=", "CHECKOUT="+root)
		script[0] = `go mod init example.com/tutorial; go work init . "$CHECKOUT"; ` +
			`go build -o bin/ "$CHECKOUT/cmd/wavetune"` + "\n"
	}
	shell := exec.Command(testenv.Program(t, "bash"), "-exc", strings.Join(script, ""))
	shell.Dir, shell.Env = folder, env
	out, err := shell.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestTutorial(t *testing.T) {
	if !*install {
		t.Skip("it needs -install")
	}
	follow(t, "tutorial.md")
}

func TestSchedulerTutorial(t *testing.T) {
	folder := follow(t, "scheduler-tutorial.md")
	table, _ := os.ReadFile(filepath.Join(folder, "report.csv"))
	right := strings.Count(string(table), ",tuned,right,")
	if right < 90 || right != strings.Count(string(table), ",tuned,") {
		t.Errorf("%d kernels are right in\n%s", right, table)
	}
	if page, _ := os.ReadFile(filepath.Join(folder, "report.html")); !strings.Contains(string(page), `"name":"tuned"`) {
		t.Error("the page lacks the tuned scheduler")
	}
}
