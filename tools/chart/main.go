// Command chart draws the CPU speeds in the output of tools/compare, from standard input, as an SVG bar chart.
package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"os"
	"path"
	"slices"
	"strings"
)

// result is one row of compare: LLVM's CPU time over ours.
type result struct {
	module, chip string
	speed        float64
}

func main() {
	results := read(os.Stdin)
	if len(results) == 0 {
		log.Fatal("no rows of compare's output on standard input")
	}
	fmt.Print(draw(results))
}

func read(r io.Reader) (results []result) {
	for lines := bufio.NewScanner(r); lines.Scan(); {
		var ours, theirs float64
		if fields := strings.Split(lines.Text(), "\t"); len(fields) > 3 {
			if _, err := fmt.Sscanf(fields[3], "%g/%g", &ours, &theirs); err == nil {
				results = append(results, result{strings.TrimSuffix(fields[0], path.Ext(fields[0])), fields[1], theirs / ours})
			}
		}
	}
	return results
}

const (
	left, top, plotWidth = 210, 56, 480
	bar, gap             = 11, 10
	tick                 = 5
)

func draw(results []result) string {
	var chips []string
	var body strings.Builder
	most, y := 0.0, top-gap
	for _, r := range results {
		most = max(most, r.speed)
	}
	end := (int(most)/tick + 1) * tick
	x := func(speed float64) int { return left + int(speed*plotWidth/float64(end)) }
	colour := func(chip int) string {
		return [...]string{"#0072b2", "#56b4e9", "#d55e00", "#e69f00", "#009e73"}[chip%5]
	}
	for i, r := range results {
		if !slices.Contains(chips, r.chip) {
			chips = append(chips, r.chip)
		}
		if i == 0 || results[i-1].module != r.module {
			y += gap
			fmt.Fprintf(&body, "<text x='%d' y='%d' text-anchor='end'>%s</text>\n", left-8, y+bar, r.module)
		}
		fmt.Fprintf(&body, "<rect x='%d' y='%d' width='%d' height='%d' fill='%s'/><text x='%d' y='%d' font-size='10'>%.1f</text>\n",
			left, y, x(r.speed)-left, bar-1, colour(slices.Index(chips, r.chip)), x(r.speed)+4, y+bar-2, r.speed)
		y += bar
	}

	var out strings.Builder
	fmt.Fprintf(&out, "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>\n", left+plotWidth+40, y+32)
	fmt.Fprintf(&out, "<rect width='100%%' height='100%%' fill='white'/>\n<text x='%d' y='20' font-size='14'>CPU time of llc-22 -O2 over wavepipe's</text>\n", left)
	for i, chip := range chips {
		fmt.Fprintf(&out, "<rect x='%d' y='31' width='10' height='10' fill='%s'/><text x='%d' y='40'>%s</text>\n", left+90*i, colour(i), left+90*i+14, chip)
	}
	for n := 0; n <= end; n += tick {
		fmt.Fprintf(&out, "<path d='M%d %dV%d' stroke='#ccc'/><text x='%[1]d' y='%[4]d' text-anchor='middle'>%d×</text>\n", x(float64(n)), top-4, y+4, y+20, n)
	}
	return out.String() + body.String() + "</svg>\n"
}
