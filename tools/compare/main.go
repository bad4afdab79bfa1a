//go:build unix

// Compare gives modules to our llc and to LLVM's, or to both opts, and sets time, memory and code side by side.
// It prints a row for each module and chip, and then geometric means: for each chip, for all, and of the worst row.
// There, speed is LLVM's time over ours, and the other figures are ours over LLVM's.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/tools/internal/usage"
)

func main() { os.Exit(flags.Status("compare", run(os.Args[1:], os.Stdout))) }

func run(args []string, out io.Writer) (err error) {
	var b bench
	f := flags.New("compare", "[flags] MODULE...")
	f.StringVar(&b.bin, "bin", "bin", "the `FOLDER` of our programs")
	f.StringVar(&b.ourFlags, "flags", "-O2", "`FLAGS` for our program")
	f.StringVar(&b.theirFlags, "llvm-flags", "-O2", "`FLAGS` for LLVM's")
	f.BoolVar(&b.optimize, "opt", false, "time the two opts, and compile what each writes with our llc")
	f.Number("runs", "take the median of `N` runs (default 1)", 1, func(n int) { b.runs = n })
	chips := f.String("cpus", "gfx900,gfx942,gfx1100,gfx1200", "the `CHIPS`")
	modules, err := f.Parse(args, out)
	if err != nil || len(modules) == 0 {
		return cmp.Or(err, errors.New("give some modules; -help lists the flags"))
	}
	if b.folder, err = os.MkdirTemp("", "compare"); err != nil {
		return err
	}
	defer os.RemoveAll(b.folder)

	fmt.Fprintln(out, "module\tcpu\twall s\tCPU s\tMiB\tinstructions\tkernel VGPRs\tscratch bytes\t(each: ours/LLVM)")
	var failures []error
	byChip := map[string][]pair{}
	for _, module := range modules {
		name := filepath.Base(strings.TrimSuffix(module, "/kernel.ll"))
		for chip := range strings.SplitSeq(*chips, ",") {
			p, err := b.measure(module, chip)
			if err != nil {
				failures = append(failures, fmt.Errorf("%s for %s: %w", name, chip, err))
				continue
			}
			byChip[chip] = append(byChip[chip], p)
			fmt.Fprintf(out, "%s\t%s\t%v\n", name, chip, p)
		}
	}
	var all []pair
	for chip := range strings.SplitSeq(*chips, ",") {
		summarize(out, chip, byChip[chip], usage.GeometricMean)
		all = append(all, byChip[chip]...)
	}
	summarize(out, "all", all, usage.GeometricMean)
	summarize(out, "worst", all, slices.Max)
	return errors.Join(failures...)
}

// A measure indexes the figures of one compile.
type measure int

const (
	wallSeconds measure = iota
	cpuSeconds
	peakMiB
	instructions
	vgprs
	scratch
	measures
)

type figures [measures]float64

type pair struct{ ours, theirs figures }

func (p pair) String() string {
	var cells []string
	for m := range measures {
		digits := 0
		if m == wallSeconds || m == cpuSeconds {
			digits = 3
		}
		cells = append(cells, fmt.Sprintf("%.*f/%.*f", digits, p.ours[m], digits, p.theirs[m]))
	}
	return strings.Join(cells, "\t")
}

func summarize(out io.Writer, title string, pairs []pair, combine func([]float64) float64) {
	ratio := func(m measure) float64 {
		var ratios []float64
		for _, p := range pairs {
			if p.ours[m] > 0 && p.theirs[m] > 0 { // a library has no kernel, and so declares no VGPRs
				ratios = append(ratios, p.ours[m]/p.theirs[m])
			}
		}
		if len(ratios) == 0 {
			return math.NaN()
		}
		return combine(ratios)
	}
	fmt.Fprintf(out, "%s: cpu_speed=%.2f wall_speed=%.2f memory=%.2f instructions=%.3f vgprs=%.3f\n",
		title, 1/ratio(cpuSeconds), 1/ratio(wallSeconds), ratio(peakMiB), ratio(instructions), ratio(vgprs))
}
