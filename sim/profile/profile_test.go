package profile

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/wavepipe/wavepipe/sim"
)

const hostile = `</script><img src=x onerror="document.title='broken'">`

func sample() []Launch {
	return []Launch{{Kernel: hostile, Chip: "gfx942", Stats: sim.Stats{Timing: &sim.Timing{EstimatedCycles: 1234, Bound: "LDS",
		Resources: []sim.Resource{{Name: "LDS", Busy: 0.9}}, Profile: &sim.Profile{
			Timeline: []sim.WaveLife{{Start: 1, End: 9, Step: 4, Causes: "05"}},
			Instructions: []sim.InstructionCost{
				{Place: "k+0x0", Text: "s_nop 0", Executed: 1, Cycles: [9]uint64{4}},
				{Address: 4, Place: "k+0x4", Text: "ds_read_b32 v0, v1", Source: sim.Source{File: "k.cl", Line: 2}, Executed: 1,
					Cycles: [9]uint64{0: 4, 5: 60}, BankConflicts: 4321},
			}}}}}}
}

func TestJSONAndPprof(t *testing.T) {
	var text, packed bytes.Buffer
	if WriteJSON(&text, sample()) != nil || WritePprof(&packed, sample()) != nil {
		t.Fatal("they cannot be written")
	}
	var d document
	if err := json.Unmarshal(text.Bytes(), &d); err != nil || d.Causes[5] != "LDS" || d.Launches[0].instructions()[1].Line != 2 {
		t.Errorf("%v: %s", err, &text)
	}
	p, err := pprof.Parse(&packed)
	if err != nil {
		t.Fatal(err)
	}
	if s := p.Sample[1]; p.SampleType[0].Type != "cycles" || s.Value[0] != 64 || s.Location[0].Line[0].Line != 2 || s.Location[0].Line[0].Function.Name != "k" {
		t.Errorf("got %s", p)
	}
}

func TestThePage(t *testing.T) {
	var page bytes.Buffer
	if err := WriteHTML(&page, sample(), func(string) []byte { return []byte("secret\r\nx = tile[i]; // " + hostile + "\r\n") }); err != nil {
		t.Fatal(err)
	}
	if text := page.String(); strings.Contains(text, "<img") || strings.Contains(text, "secret") || !strings.Contains(text, "x = tile[i]") {
		t.Errorf("the page must hold the lines that have code, as text, and no others:\n%s", text)
	}
	browser, err := exec.LookPath("chromium")
	if err != nil || testing.Short() {
		t.Skip("the rest needs chromium, and some seconds")
	}
	path := filepath.Join(t.TempDir(), "profile.html")
	if err := os.WriteFile(path, page.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	shown, err := exec.CommandContext(t.Context(), browser, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
		"--user-data-dir="+t.TempDir(), "--dump-dom", "file://"+path).Output()
	for _, want := range []string{"<b>1,234</b>", "Bound by LDS", ">k.cl:2<", ">4,321<", ">ds_read_b32 v0, v1<", "<title>&lt;/script&gt;"} {
		if !bytes.Contains(shown, []byte(want)) {
			t.Errorf("%v: the browser does not show %s", err, want)
		}
	}
}
