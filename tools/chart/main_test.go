package main

import (
	"encoding/xml"
	"strings"
	"testing"
)

func TestBarsAreInProportion(t *testing.T) {
	const table = "module\tcpu\twall s\tCPU s\n" +
		"a.ll\tgfx900\t1/1\t0.5/4.0\n" +
		"a.ll\tgfx1100\t1/1\t0.25/4.0\n" +
		"b.ll\tgfx900\tFAILED: no\n"
	var svg struct {
		Rects []struct {
			Width string `xml:"width,attr"`
		} `xml:"rect"`
	}
	if err := xml.Unmarshal([]byte(draw(read(strings.NewReader(table)))), &svg); err != nil {
		t.Fatal(err)
	}
	if n := len(svg.Rects); n != 5 || svg.Rects[3].Width != "192" || svg.Rects[4].Width != "384" {
		t.Errorf("want a background, two keys, and bars of 8 and 16 on an axis of 20, got %v", svg.Rects)
	}
}
