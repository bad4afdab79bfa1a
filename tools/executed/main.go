// Executed runs kernels on the simulator as our llc and as LLVM's llc -O2 compile them, checks
// the results of both, and compares executed instructions, estimated cycles and occupancy.
//
// Each argument is a folder with a kernel.ll and a launch.json.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/wavepipe/wavepipe/sim"
)

func main() {
	var t tools
	flag.StringVar(&t.llc, "llc", "bin/llc", "our llc")
	flag.StringVar(&t.flags, "flags", "-O3", "flags for our llc alone")
	flag.StringVar(&t.suffix, "llvm-suffix", "-22", "what follows the names of LLVM's tools")
	flag.StringVar(&t.libraries, "device-libs", "", "the folder of ROCm's device libraries; without it, kernels that call them are left out")
	flag.StringVar(&t.kept, "keep", "", "a folder that keeps LLVM's output from one run to the next")
	chips := flag.String("cpus", "gfx900,gfx942,gfx1100,gfx1200", "the chips to compile for")
	flag.Parse()
	if err := survey(os.Stdout, t, strings.Split(*chips, ","), flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "executed:", err)
		os.Exit(1)
	}
}

var errNoReference = errors.New("left out, since LLVM's code fails")

// figures are executed instructions, estimated cycles and waves per SIMD.
type figures [3]uint64

func survey(out io.Writer, t tools, chips, folders []string) error {
	temporary, err := os.MkdirTemp("", "executed")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temporary)
	if t.temporary = temporary; t.kept == "" {
		t.kept = temporary
	} else if err := os.MkdirAll(t.kept, 0o777); err != nil {
		return err
	}
	fmt.Fprintln(out, "kernel\tcpu\texecuted\tcycles\twaves\t(each: ours/LLVM)")
	for _, chip := range chips {
		var logs [len(figures{})]float64
		count := 0
		for _, folder := range folders {
			module, err := t.module(folder, chip)
			if err != nil {
				return err
			} else if module == "" {
				continue
			}
			a, b, err := t.measure(folder, module, chip)
			if errors.Is(err, errNoReference) {
				fmt.Fprintf(out, "%s\t%s\t%v\n", filepath.Base(folder), chip, err)
				continue
			} else if err != nil {
				return fmt.Errorf("%s on %s: %w", folder, chip, err)
			}
			fmt.Fprintf(out, "%s\t%s\t%d/%d\t%d/%d\t%d/%d\n", filepath.Base(folder), chip, a[0], b[0], a[1], b[1], a[2], b[2])
			for i := range logs {
				logs[i] += math.Log(float64(a[i]) / float64(b[i]))
			}
			count++
		}
		mean := func(i int) float64 { return math.Exp(logs[i] / float64(count)) }
		fmt.Fprintf(out, "%s: kernels=%d executed=%.3f cycles=%.3f occupancy=%.3f\n", chip, count, mean(0), mean(1), mean(2))
	}
	return nil
}

func (t tools) measure(folder, module, chip string) (ours, theirs figures, err error) {
	launch, err := sim.ReadLaunch(filepath.Join(folder, "launch.json"))
	if err != nil {
		return ours, theirs, err
	}
	object, err := t.compileOurs(module, chip)
	if err != nil {
		return ours, theirs, err
	}
	if ours, err = execute(launch, object, 0); err != nil {
		return ours, theirs, err
	}
	if object, err = t.compileTheirs(module, chip); err != nil {
		return ours, theirs, err
	}
	if theirs, err = execute(launch, object, 10*ours[0]); err != nil {
		return ours, theirs, fmt.Errorf("%w: %w", errNoReference, err)
	}
	return ours, theirs, nil
}

func execute(launch *sim.Launch, object []byte, limit uint64) (figures, error) {
	program, err := sim.Load(object)
	if err != nil {
		return figures{}, err
	}
	result, err := program.Run(context.Background(), launch, sim.Options{Timing: true, MaxInstructions: limit})
	if err != nil {
		return figures{}, err
	}
	stats := result.Stats
	return figures{stats.Instructions.Total, stats.Timing.EstimatedCycles, uint64(stats.Occupancy.WavesPerSIMD)}, launch.Check(result)
}
