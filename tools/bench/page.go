//go:build unix

package main

import (
	"cmp"
	"fmt"
	"html"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/textfile"
)

// A line is the cells of a row of a Markdown table, of which the first is its title.
type line []string

func (l line) String() string { return "| " + strings.Join(l, " | ") + " |" }

func parseLine(text string) (l line) {
	if inner, ok := strings.CutPrefix(text, "|"); ok {
		for cell := range strings.SplitSeq(strings.TrimSuffix(inner, "|"), "|") {
			l = append(l, strings.TrimSpace(cell))
		}
	}
	return l
}

// figure has no more digits than a timing can tell.
func figure(value float64) string {
	digits := 0
	if value < 3 {
		digits = 2
	} else if value < 100 {
		digits = 1
	}
	return strconv.FormatFloat(value, 'f', digits, 64)
}

// updatePage replaces the page's lines that have the same titles, and draws its table of work beside it.
func updatePage(path string, lines []line) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	page := strings.Split(string(data), "\n")
	find := func(l line) int {
		return slices.IndexFunc(page, func(text string) bool { return strings.HasPrefix(text, l[:1].String()) })
	}
	for _, l := range append(lines, workHeading) {
		if find(l) < 0 {
			return fmt.Errorf("%s has no line for %q", path, l[0])
		}
		page[find(l)] = l.String()
	}
	var work []line
	for i := find(workHeading) + 2; i < len(page) && parseLine(page[i]) != nil; i++ {
		work = append(work, parseLine(page[i]))
	}
	return cmp.Or(textfile.Write(path, []byte(strings.Join(page, "\n"))),
		textfile.Write(strings.TrimSuffix(path, ".md")+".svg", []byte(draw(work))))
}

// draw makes a bar for each line's speed, on a logarithmic axis, with a mark for its worst input.
func draw(work []line) string {
	const left, top, decade, step, bar, most = 290, 44, 160, 22, 14, 500
	x := func(speed float64) int { return left + int(math.Round(decade*math.Log10(max(speed, 1)))) }
	bottom := top + step*len(work)
	var svg strings.Builder
	fmt.Fprintf(&svg, "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "+
		"font-family='sans-serif' font-size='12'>\n<rect width='100%%' height='100%%' fill='white'/>\n",
		x(most)+40, bottom+28)
	fmt.Fprintf(&svg, "<text x='%d' y='20' font-size='14'>LLVM's CPU time over wavepipe's; "+
		"a mark is the worst input</text>\n", left)
	for _, tick := range []float64{1, 2, 5, 10, 20, 50, 100, 200, most} {
		fmt.Fprintf(&svg, "<path d='M%d %dV%d' stroke='#ccc'/>"+
			"<text x='%[1]d' y='%[4]d' text-anchor='middle'>%g×</text>\n",
			x(tick), top-6, bottom, bottom+16, tick)
	}
	for i, l := range work {
		y := top + i*step
		fmt.Fprintf(&svg, "<text x='%d' y='%d' text-anchor='end'>%s</text>\n",
			left-8, y+bar-3, html.EscapeString(strings.ReplaceAll(l[0], "`", "")))
		if speed, err := strconv.ParseFloat(l[1], 64); err == nil {
			fmt.Fprintf(&svg, "<rect x='%d' y='%d' width='%d' height='%d' fill='#0072b2'/>"+
				"<text x='%d' y='%d'>%s</text>\n",
				left, y, x(speed)-left, bar, x(speed)+4, y+bar-3, l[1])
		}
		if worst, err := strconv.ParseFloat(l[2], 64); err == nil {
			fmt.Fprintf(&svg, "<path d='M%d %dv%d' stroke='#e69f00' stroke-width='3'/>\n", x(worst), y, bar)
		}
	}
	return svg.String() + "</svg>\n"
}
