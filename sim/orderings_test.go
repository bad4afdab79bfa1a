package sim_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/sim"
)

// series is a part of testdata/orderings/measured.txt.
type series struct {
	header   []string
	variants [][]string
	modelled []float64
}

func readSeries() (all []*series) {
	for line := range strings.Lines(string(must(os.ReadFile("testdata/orderings/measured.txt")))) {
		line, starts := strings.CutPrefix(line, "==")
		fields := strings.Split(line, "|")
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
		if starts {
			all = append(all, &series{header: fields})
		} else if len(fields) == 4 && line[0] != '#' {
			all[len(all)-1].variants = append(all[len(all)-1].variants, fields)
		}
	}
	return all
}

// model returns the estimated time of a variant, for one unit of work.
func (s *series) model(t *testing.T, variant []string) float64 {
	var file, chip string
	var units, groups, size, number, work int
	must(fmt.Sscan(s.header[2]+" "+variant[2], &file, &chip, &units, &groups, &size, &number, &work))
	var flags []string
	for _, macro := range strings.Fields(s.header[4] + " " + variant[3]) {
		if macro[0] != '-' {
			macro = "-D" + macro
		}
		flags = append(flags, macro)
	}
	large, small := sim.Arg{Kind: sim.BufferArg, Data: make([]byte, 17<<20)}, sim.Arg{Kind: sim.BufferArg, Data: make([]byte, 5<<20)}
	launch := &sim.Launch{Kernel: "k", Grid: []int{groups * size}, Block: []int{size}, Args: []sim.Arg{large, small, small, sim.Value(int32(number))}}
	result, err := openCL(t, chip, "testdata/orderings/"+file, "", flags...).Run(t.Context(), launch, sim.Options{Timing: true, ComputeUnits: units})
	if err != nil {
		t.Fatalf("%s: %v", variant[0], err)
	}
	timing := result.Stats.Timing
	t.Logf("%s: %d cycles, bound by %s; %v; %+v", variant[0], timing.EstimatedCycles, timing.Bound, timing.Resources[0], result.Stats.Occupancy)
	return float64(timing.EstimatedCycles) / float64(work)
}

// agreement compares two ratios of times. A measured change of under 5% is none, and the model's must then be under 15%.
func agreement(measured, modelled float64) (direction, size bool) {
	apart := func(a, b float64) float64 { return max(a/b, b/a) }
	if direction = apart(modelled, 1) > 1.01 && measured > 1 == (modelled > 1); apart(measured, 1) < 1.05 {
		direction = apart(modelled, 1) < 1.15
	}
	return direction, direction && apart(measured, modelled) <= 1.5
}

// TestMeasuredOrderings prints, with -v, the table of docs/timing.md.
func TestMeasuredOrderings(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles and runs about ninety kernels")
	}
	llvm(t, "clang", nil, "--version")
	all := readSeries()
	t.Run("model", func(t *testing.T) {
		for _, s := range all {
			t.Run(s.header[0], func(t *testing.T) {
				t.Parallel()
				for _, variant := range s.variants {
					s.modelled = append(s.modelled, s.model(t, variant))
				}
			})
		}
	})
	table := "| chip, source | kernel | variants | measured | model |\n| --- | --- | --- | --- | --- |\n"
	var steps, directions, sizes int
	for _, s := range all {
		labels, measured, modelled := []string{s.variants[0][0]}, []string{}, []string{}
		for i := 1; i < len(s.modelled); i++ {
			ratio := must(strconv.ParseFloat(s.variants[i][1], 64)) / must(strconv.ParseFloat(s.variants[i-1][1], 64))
			if s.header[3] == "rate" {
				ratio = 1 / ratio
			}
			direction, size := agreement(ratio, s.modelled[i]/s.modelled[i-1])
			form := "**%.2f**"
			if steps++; direction {
				directions, form = directions+1, "*%.2f*"
			}
			if size {
				sizes, form = sizes+1, "%.2f"
			}
			labels, measured = append(labels, s.variants[i][0]), append(measured, fmt.Sprintf("%.2f", ratio))
			modelled = append(modelled, fmt.Sprintf(form, s.modelled[i]/s.modelled[i-1]))
		}
		table += fmt.Sprintf("| %s, %s | %s | %s | %s | %s |\n", strings.Fields(s.header[2])[1], s.header[1], s.header[0],
			strings.Join(labels, "; "), strings.Join(measured, ", "), strings.Join(modelled, ", "))
	}
	t.Logf("\n%s\nOf %d steps, %d agree in direction, and %d in size too.", table, steps, directions, sizes)
	if 10*directions < 9*steps || 4*sizes < 3*steps {
		t.Error("at least 90% must agree in direction, and 75% in size")
	}
}
