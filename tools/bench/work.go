//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/tools/internal/usage"
)

const (
	mainChip = "gfx1100"
	saxpy    = "examples/saxpy.ll"
	// otherModes are hashcat's modules of 100 to 400 KB that the corpus lacks.
	otherModes = "m00100_a3-optimized,m00600_a3-optimized,m00900_a3-optimized,m05100_a3-optimized," +
		"m10100_a3-optimized,m17400_a3-optimized"
)

var chips = []string{mainChip, "gfx900", "gfx942", "gfx1200"}

// corpus returns the paths of the modules that tools/corpus makes.
func (b *bench) corpus(flags ...string) []string {
	listed := b.output(append([]string{"go", "run", "./tools/corpus"}, flags...)...)
	return strings.FieldsFunc(listed, func(r rune) bool { return r == '\n' })
}

// hashcat returns only the modules of some modes.
func (b *bench) hashcat(modes string) []string {
	return slices.DeleteFunc(b.corpus("-hashcat="+modes), func(path string) bool {
		return !strings.HasPrefix(filepath.Base(path), "hashcat-")
	})
}

// summary is the line for some inputs, each of which counts once, however many chips it was compiled for.
func summary(title string, inputs [][]ratios) []line {
	of := func(ratio func(ratios) float64) (mean, worst string) {
		var means, all []float64
		for _, input := range inputs {
			for _, r := range input {
				all = append(all, ratio(r))
			}
			means = append(means, usage.GeometricMean(all[len(all)-len(input):]))
		}
		if len(all) > 1 {
			worst = figure(slices.Min(all))
		}
		if slices.Contains(all, 0) {
			return "", ""
		}
		return figure(usage.GeometricMean(means)), worst
	}
	speed, worst := of(func(r ratios) float64 { return r.speed })
	memory, _ := of(func(r ratios) float64 { return r.memory })
	reading, worstReading := of(func(r ratios) float64 { return r.reading })
	required, _ := of(func(r ratios) float64 { return r.required })
	if worstReading != "" {
		reading += " (" + worstReading + ")"
	}
	return []line{{title, speed, worst, memory, reading, required}}
}

// each compiles modules for count chips each, which take turns.
func (b *bench) each(program, level string, modules []string, count int) (inputs [][]ratios) {
	for i, module := range modules {
		var input []ratios
		for n := range count {
			if n == 0 || b.full || filepath.Base(module) != "libclc.bc" { // over a minute of LLVM's time
				input = append(input, b.compare(b.bounded(b.same(program, module, chips[(i+n)%len(chips)], level)), 0))
			}
		}
		inputs = append(inputs, input)
	}
	return inputs
}

func (b *bench) corpusAtO2() []line {
	return summary("`llc -O2`, the corpus", b.each("llc", "-O2", b.corpus(), len(chips)))
}

func (b *bench) otherHashcat() []line {
	return summary("`llc -O2`, other hashcat modes", b.each("llc", "-O2", b.hashcat(otherModes), 1))
}

func (b *bench) corpusAtO0() []line {
	return summary("`llc -O0`, the corpus", b.each("llc", "-O0", b.corpus(), 1))
}

func (b *bench) rawCorpus() []line {
	return summary("`opt -O2`, the raw corpus", b.each("opt", "-O2", b.corpus("-raw"), len(chips)))
}

func (b *bench) frontEndModules() []line {
	if b.frontEnds == "" {
		return nil
	}
	modules, err := filepath.Glob(filepath.Join(b.frontEnds, "*-*-*.ll.gz"))
	if len(modules) == 0 {
		b.err = cmp.Or(b.err, err, fmt.Errorf("%s has no FRONTEND-KERNEL-CHIP.ll.gz", b.frontEnds))
	}
	var inputs [][]ratios
	for _, module := range modules {
		name := strings.TrimSuffix(filepath.Base(module), ".ll.gz")
		source := b.write(name+".ll", b.output("gzip", "--decompress", "--stdout", module))
		inputs = append(inputs, []ratios{b.compare(b.bounded(b.asFrontEnd(name, source)), 0)})
	}
	return summary("front ends' modules, cold commands", inputs)
}

// asFrontEnd is the work that a module's front end leaves to LLVM.
// A code object is made if the module has a launch file.
func (b *bench) asFrontEnd(name, source string) (j job) {
	frontEnd, chip := name[:strings.Index(name, "-")], name[strings.LastIndex(name, "-")+1:]
	flags := []string{"-O3"}
	if frontEnd == "tinygrad" {
		flags = append(flags, "-mattr=+cumode")
	}
	if frontEnd == "tinygrad" || frontEnd == "mlir" || strings.Contains(name, "_raw-") {
		j, source = b.same("opt", source, chip, append(flags, "-disable-verify")...), b.path("opt.out")
	}
	if flags = append(flags, "-relocation-model=pic"); frontEnd == "triton" {
		flags = append(flags, "-fp-contract=fast")
		if strings.HasPrefix(chip, "gfx11") {
			flags = append(flags, "-mattr=-real-true16")
		}
	}
	j.theirs = append(j.theirs, b.theirs("llc", source, chip, flags...))
	if _, err := os.Stat(filepath.Join(b.frontEnds, name+".json")); err == nil {
		flags = append(flags, "-filetype=hsaco")
		j.theirs = append(j.theirs, []string{"ld.lld-22", "-shared", b.path("llc.out"), "-o", b.path("linked")})
	}
	j.ours = append(j.ours, b.ours("llc", source, chip, flags...))
	return j
}

func (b *bench) coldSaxpy() []line {
	j := b.same("llc", saxpy, mainChip)
	apart := b.compare(b.bounded(j), 3)
	j.ours[0] = append(j.ours[0], "-in-process")
	return slices.Concat(summary("saxpy, cold, through the subtarget's process", [][]ratios{{apart}}),
		summary("saxpy, cold, `-in-process`", [][]ratios{{b.compare(j, 2)}}))
}

// warm returns the CPU seconds of one compile by a warm Go library, and of one run of LLVM's llc.
func (b *bench) warm(module string, flags ...string) (ours, theirs float64) {
	rounds := 0.0
	for ; b.err == nil && theirs < 1; rounds++ {
		theirs += b.runOnce(b.theirs("llc", module, mainChip)).CPUSeconds
	}
	text := b.output(slices.Concat([]string{b.path("library"), "-mcpu=" + mainChip, module}, flags)...)
	ours, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	b.err = cmp.Or(b.err, err)
	fmt.Fprintf(b.log, "%.6f/%.4f s\tlibrary %s %s\n", ours, theirs/rounds, module, flags)
	return ours, theirs / rounds
}

func (b *bench) warmSaxpy() []line {
	ours, theirs := b.warm(saxpy)
	required, again := b.warm(saxpy, "-passes=default<O0>")
	return []line{{"saxpy, warm Go library", figure(theirs / ours), "", "", "", figure(again / required)}}
}

func (b *bench) triton() (lines []line) {
	if b.python == "" {
		return nil
	}
	every := map[bool]string{false: "7", true: "1"}[b.full]
	b.output("env", "PYTHONPATH=python", "WAVEPIPE_BIN="+b.folder, b.python, "python/tests/benchmark.py",
		"--rounds=2", "--every="+every, "--json="+b.path("triton.json"))
	var speeds map[string][]float64
	text, err := os.ReadFile(b.path("triton.json"))
	if b.err = cmp.Or(b.err, err, json.Unmarshal(text, &speeds)); b.err != nil {
		return nil
	}
	for _, part := range [...]struct{ title, key string }{
		{"Triton's back-end stages", "our opt: amdgcn+hsaco"},
		{"Triton's whole compile", "our opt: whole"},
		{"Triton's whole compile, `optimize=False`", "LLVM's opt: whole"},
	} {
		all := speeds[part.key]
		lines = append(lines, line{part.title, figure(usage.GeometricMean(all)), figure(slices.Min(all)), "", "", ""})
	}
	return lines
}
