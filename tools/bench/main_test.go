//go:build unix

package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/test/testenv"
)

func TestPageTakesNewLinesAndIsDrawn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.md")
	before := "Text.\n\n" + workHeading.String() + "\n| --- |\n| `a<b` | 10 | 2 |  |\n| c | 1 |  |  |\n\n| d | 5 |  |  |\n"
	if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := updatePage(path, []line{{"c", "100", "", ""}}); err != nil {
		t.Fatal(err)
	}
	if after, _ := os.ReadFile(path); string(after) != strings.Replace(before, "| c | 1 |", "| c | 100 |", 1) {
		t.Errorf("the page is now:\n%s", after)
	}
	var svg struct {
		Rects []struct {
			Width string `xml:"width,attr"`
		} `xml:"rect"`
	}
	chart, _ := os.ReadFile(strings.TrimSuffix(path, ".md") + ".svg")
	if err := xml.Unmarshal(chart, &svg); err != nil {
		t.Fatal(err)
	}
	if len(svg.Rects) != 3 || svg.Rects[1].Width != "160" || svg.Rects[2].Width != "320" {
		t.Errorf("want a background and bars of one and two decades, got %v", svg.Rects)
	}
	if err := updatePage(path, []line{{"e", "1"}}); err == nil {
		t.Error("a line that the page lacks was lost with no error")
	}
}

func TestEachInputCountsOnce(t *testing.T) {
	got := summary("title", [][]ratios{{{1, 1, 4, 0}, {4, 1, 4, 0}, {2, 1, 4, 0}}, {{32, 0.25, 64, 0}}})[0].String()
	if want := "| title | 8.0 | 1.00 | 0.50 | 16.0 (4.0) |  |"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWarmRowIsMeasured(t *testing.T) {
	testenv.LLVM(t, "llc")
	t.Chdir(testenv.Root())
	var out strings.Builder
	err := run([]string{"-rows=^warm$"}, &out)
	if err != nil || !regexp.MustCompile(`\| saxpy, warm Go library \| \d`).MatchString(out.String()) {
		t.Errorf("%v\n%s", err, &out)
	}
}
