package trial

import (
	"cmp"
	"context"
	"encoding/json"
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
		if err := cmp.Or(os.WriteFile(object, code, 0o666), writeLaunches(launch, s.launches)); err != nil {
			return err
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

type launchCopy struct {
	Kernel     string    `json:"kernel"`
	Grid       []int     `json:"grid"`
	Block      []int     `json:"block"`
	DynamicLDS int       `json:"dynamic_lds,omitempty"`
	Args       []argCopy `json:"args"`
	Globals    []argCopy `json:"globals,omitempty"`
}

type argCopy struct {
	Type       sim.Type `json:"type,omitempty"`
	Value      []int    `json:"value,omitempty"`
	File       string   `json:"file,omitempty"`
	Local      *int     `json:"local,omitempty"`
	Null       bool     `json:"null,omitempty"`
	Offset     int      `json:"offset,omitempty"`
	Name       string   `json:"name,omitempty"`
	Atomic     bool     `json:"atomic,omitempty"`
	ExpectFile string   `json:"expect_file,omitempty"`
	Abs        float64  `json:"abs,omitempty"`
	Rel        float64  `json:"rel,omitempty"`
}

// writeLaunches writes a launch file that reads only files beside it, and has no outputs. Values are spelt as bytes.
func writeLaunches(path string, launches []*sim.Launch) (err error) {
	files := 0
	keep := func(data []byte) string {
		if data == nil {
			return ""
		}
		files++
		name := fmt.Sprint(files, ".bin")
		err = cmp.Or(err, os.WriteFile(filepath.Join(filepath.Dir(path), name), data, 0o666))
		return name
	}
	copyArgs := func(args []sim.Arg) (copies []argCopy) {
		for _, a := range args {
			c := argCopy{Null: a.Kind == sim.NullArg}
			switch a.Kind {
			case sim.ValueArg:
				for _, b := range a.Data {
					c.Type, c.Value = "u8", append(c.Value, int(b))
				}
			case sim.LocalArg:
				c.Local = &a.Size
			case sim.BufferArg:
				c = argCopy{
					Type: a.Type, File: keep(a.Data), Offset: a.Offset, Name: a.Name, Atomic: a.Atomic,
					ExpectFile: keep(a.Expect), Abs: a.Abs, Rel: a.Rel,
				}
			}
			copies = append(copies, c)
		}
		return copies
	}
	var copies []launchCopy
	for _, l := range launches {
		copies = append(copies,
			launchCopy{l.Kernel, l.Grid, l.Block, l.DynamicLDS, copyArgs(l.Args), copyArgs(l.Globals)})
	}
	text, unfit := json.Marshal(map[string][]launchCopy{"launches": copies})
	if len(copies) == 1 {
		text, unfit = json.Marshal(copies[0])
	}
	return cmp.Or(err, unfit, os.WriteFile(path, text, 0o666))
}
