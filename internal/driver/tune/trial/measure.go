package trial

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/sim"
)

// measure has a command run the code, and returns the microseconds that it reports.
func (b *Bench) measure(ctx context.Context, s *subject, code []byte) (microseconds float64, err error) {
	b.measuring.Lock()
	defer b.measuring.Unlock()
	err = inFolder(func(folder string) error {
		object, launch := filepath.Join(folder, "kernel.hsaco"), filepath.Join(folder, "launch.json")
		files := sim.LaunchFiles("launch", s.launches)
		files[filepath.Base(object)] = code
		for name, data := range files {
			if err := os.WriteFile(filepath.Join(folder, name), data, 0o666); err != nil {
				return err
			}
		}
		output, _, err := execute(ctx, append(slices.Clone(b.tools.commands[s.Measure]), object, launch), nil)
		if err == nil {
			microseconds, err = readTime(string(output))
		}
		return err
	})
	return microseconds, err
}

// readTime takes the last time with a unit that follows the word "time", or else a last line that is only a number.
func readTime(output string) (microseconds float64, err error) {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	number, unit := strings.TrimSpace(lines[len(lines)-1]), "us"
	timed := regexp.MustCompile(`(?i)\btime\b[^-\d\n]*([\d.]+(?:e[-+]?\d+)?) *(ns|us|µs|ms|s)\b`)
	if all := timed.FindAllStringSubmatch(output, -1); all != nil {
		number, unit = all[len(all)-1][1], strings.ToLower(all[len(all)-1][2])
	}
	value, err := strconv.ParseFloat(number, 64)
	if err != nil || !(value > 0) || math.IsInf(value, 0) {
		return 0, fmt.Errorf(`the measuring command printed no line such as "time: 12.5 us", but %.100q`, output)
	}
	return value * cmp.Or(map[string]float64{"ns": 1e-3, "ms": 1e3, "s": 1e6}[unit], 1), nil
}
