package testenv

import (
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Browse opens a page in Chromium, runs the body of an asynchronous function there, and returns its result.
func Browse(t testing.TB, page []byte, script string) string {
	t.Helper()
	chromium, folder := Program(t, "chromium"), t.TempDir()
	// Virtual time would run out during work on other threads, were it not for the timers that count it out.
	visit := `<script>const busy = setInterval(() => { for (let i = 0; i < 1e6; i++); }, 10); (async () => {` + script +
		`})().catch(String).then(seen => { clearInterval(busy);` +
		` document.body.textContent = "SEEN\n" + seen + "\nEND"; })</script></body>`
	path := filepath.Join(folder, "page.html")
	if err := os.WriteFile(path, []byte(strings.Replace(string(page), "</body>", visit, 1)), 0o666); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--user-data-dir=" + folder, "--virtual-time-budget=200000", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	dom, err := exec.CommandContext(t.Context(), chromium, append(args, "file://"+path)...).Output()
	_, seen, _ := strings.Cut(html.UnescapeString(string(dom)), "SEEN\n")
	seen, _, ended := strings.Cut(seen, "\nEND")
	if err != nil || !ended {
		t.Fatalf("the visit did not end: %v", err)
	}
	return seen
}
