//go:build unix

// Bench times the compiler beside LLVM 22 through each of its doors, and prints the tables of docs/performance.md.
// Run it at the top of the repository. It builds the programs, and has tools/corpus make the inputs.
package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavepipe/wavepipe/internal/leaf/flags"
	"github.com/wavepipe/wavepipe/test/kernels"
	"github.com/wavepipe/wavepipe/tools/internal/usage"
)

func main() { os.Exit(flags.Status("bench", run(os.Args[1:], os.Stdout))) }

// A row measures one or more lines of a table.
type row struct {
	name    string
	heading line
	measure func(*bench) []line
}

var (
	workHeading   = line{"work", "speed", "worst input", "peak memory", "only reading (worst)", "no optional pass"}
	doorHeading   = line{"door", "speed, small", "speed, large", "cost, small", "cost, large", "peak memory, large"}
	growthHeading = line{"ten times as much of", "`llc` time", "`llc` memory", "`opt` time", "`opt` memory"}
)

func allRows() []row {
	rows := []row{
		{"corpus", workHeading, (*bench).corpusAtO2},
		{"hashcat", workHeading, (*bench).otherHashcat},
		{"O0", workHeading, (*bench).corpusAtO0},
		{"opt", workHeading, (*bench).rawCorpus},
		{"frontends", workHeading, (*bench).frontEndModules},
		{"cold", workHeading, (*bench).coldSaxpy},
		{"warm", workHeading, (*bench).warmSaxpy},
		{"triton", workHeading, (*bench).triton},
	}
	for _, d := range doors {
		rows = append(rows, row{"door-" + d.name, doorHeading, d.measure})
	}
	return append(rows, row{"growth", growthHeading, (*bench).growth})
}

func run(args []string, out io.Writer) (err error) {
	b := &bench{log: io.Discard, earlier: map[string]usage.Cost{}}
	f := flags.New("bench", "[flags]")
	var names []string
	for _, r := range allRows() {
		names = append(names, r.name)
	}
	pattern := f.String("rows", "", "a `PATTERN` that chooses among "+strings.Join(names, " "))
	page := f.String("write", "", "put the figures into this `PAGE`, docs/performance.md, and draw its chart")
	f.StringVar(&b.frontEnds, "frontends", "", "a `FOLDER` of modules named FRONTEND-KERNEL-CHIP.ll.gz")
	f.StringVar(&b.python, "python", "", "a Python `PROGRAM` that has Triton")
	f.BoolVar(&b.full, "full", false, "take all chips for libclc, and all of Triton's kernels")
	f.Action("v", "print the times of each input", func() { b.log = os.Stderr })
	if _, err := f.Parse(args, out); err != nil {
		return err
	}
	chosen, err := regexp.Compile(*pattern)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(names, chosen.MatchString) {
		return fmt.Errorf("no row matches %q; -help lists them", *pattern)
	}
	if b.folder, err = os.MkdirTemp("", "bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.folder)
	b.output("go", "build", "-o", b.folder, "./cmd/llc", "./cmd/opt", "./tools/bench/library",
		"./examples/plugins/cheapmul", "./examples/plugins/streamstores")

	var heading line
	for _, r := range allRows() {
		if !chosen.MatchString(r.name) {
			continue
		}
		lines := r.measure(b)
		if b.err != nil {
			return fmt.Errorf("row %s: %w", r.name, b.err)
		}
		if len(lines) > 0 && !slices.Equal(heading, r.heading) {
			heading = r.heading
			fmt.Fprintf(out, "\n%v\n%v\n", heading, line(slices.Repeat([]string{"---"}, len(heading))))
		}
		for _, l := range lines {
			fmt.Fprintln(out, l)
		}
		if *page != "" {
			if err := updatePage(*page, lines); err != nil {
				return err
			}
		}
	}
	return nil
}

// bench runs programs. After a failure, which stays in err, it runs no more.
type bench struct {
	folder            string // for the programs, and for files
	frontEnds, python string
	full              bool
	log               io.Writer
	earlier           map[string]usage.Cost
	err               error
}

func (b *bench) path(name string) string { return filepath.Join(b.folder, name) }

func (b *bench) write(name, text string) (path string) {
	b.err = cmp.Or(b.err, os.WriteFile(b.path(name), []byte(text), 0o600))
	return b.path(name)
}

func (b *bench) output(command ...string) string {
	var text []byte
	if b.err == nil {
		text, b.err = kernels.Pipe(nil, command)
	}
	return string(text)
}

// run returns the cost of some commands, one after the other.
func (b *bench) run(commands ...[]string) (sum usage.Cost) {
	for _, command := range commands {
		if b.err != nil {
			break
		}
		var cost usage.Cost
		cost, b.err = usage.Of(command[0], command[1:]...)
		sum.CPUSeconds, sum.PeakMiB = sum.CPUSeconds+cost.CPUSeconds, max(sum.PeakMiB, cost.PeakMiB)
	}
	return sum
}

// runOnce is run for work that several rows share, which is not done again if it is long.
func (b *bench) runOnce(commands ...[]string) usage.Cost {
	key := fmt.Sprint(commands)
	if b.earlier[key].CPUSeconds < 1 {
		b.earlier[key] = b.run(commands...)
	}
	return b.earlier[key]
}

// ours is the command that has our llc write an object or our opt write text, unless the flags say otherwise.
func (b *bench) ours(program, module, chip string, flags ...string) []string {
	output := map[string]string{"llc": "-filetype=obj", "opt": "-S"}[program]
	return slices.Concat([]string{b.path(program), module, "-mtriple=amdgcn-amd-amdhsa", "-mcpu=" + chip,
		"-o", b.path(program + ".out")}, withoutRepeats(output, flags))
}

// withoutRepeats leaves the usual kind of output out if the flags name another, since LLVM takes a flag only once.
func withoutRepeats(output string, flags []string) []string {
	if slices.ContainsFunc(flags, func(f string) bool { return strings.HasPrefix(f, "-filetype") }) {
		return flags
	}
	return append([]string{output}, flags...)
}

// theirs is the same for LLVM's.
func (b *bench) theirs(program, module, chip string, flags ...string) []string {
	return append([]string{program + "-22"}, b.ours(program, module, chip, flags...)[1:]...)
}

// A job is the commands with which each compiler does the same work.
type job struct {
	ours, theirs [][]string
	// These may have our commands for a part of it: starting and reading the input, and the passes that right code needs.
	reading, required [][]string
}

// bounded gives a job its commands for reading, and if it is one run of llc -O2 those for the required passes.
func (b *bench) bounded(j job) job {
	for _, command := range j.ours {
		chip := strings.TrimPrefix(command[3], "-mcpu=")
		j.reading = append(j.reading, b.ours("opt", command[1], chip, "-disable-output"))
		if command[0] == b.path("llc") && slices.Contains(command, "-O2") {
			j.required = [][]string{append(slices.Clone(command), "-passes=default<O0>")}
		}
	}
	return j
}

// same is the job in which both compilers take the same flags.
func (b *bench) same(program, module, chip string, flags ...string) job {
	return job{
		ours:   [][]string{b.ours(program, module, chip, flags...)},
		theirs: [][]string{b.theirs(program, module, chip, flags...)},
	}
}

// ratios are LLVM's CPU time over ours, and our peak memory over LLVM's.
type ratios struct {
	speed, memory float64
	// These bound the speed. They are LLVM's time over ours for a part of the work, or 0.
	reading, required float64
}

// compare takes turns between the compilers, until LLVM has had some seconds in all.
func (b *bench) compare(j job, seconds float64) ratios {
	var ours, theirs usage.Cost
	var rounds, reading, required float64
	for ; b.err == nil && (rounds == 0 || theirs.CPUSeconds < seconds); rounds++ {
		one, other := b.run(j.ours...), b.runOnce(j.theirs...)
		ours.CPUSeconds, ours.PeakMiB = ours.CPUSeconds+one.CPUSeconds, one.PeakMiB
		theirs.CPUSeconds, theirs.PeakMiB = theirs.CPUSeconds+other.CPUSeconds, other.PeakMiB
		reading, required = reading+b.run(j.reading...).CPUSeconds, required+b.run(j.required...).CPUSeconds
	}
	speed := func(seconds float64) float64 {
		if seconds == 0 {
			return 0
		}
		return theirs.CPUSeconds / seconds
	}
	fmt.Fprintf(b.log, "%.4f/%.4f s\t%.0f/%.0f MiB\t%s\n", ours.CPUSeconds/rounds, theirs.CPUSeconds/rounds,
		ours.PeakMiB, theirs.PeakMiB, strings.ReplaceAll(strings.Join(j.ours[0], " "), b.folder+"/", ""))
	return ratios{speed(ours.CPUSeconds), ours.PeakMiB / theirs.PeakMiB, speed(reading), speed(required)}
}
