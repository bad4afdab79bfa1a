// Listings generates small kernels, compiles them with our llc and with LLVM's,
// and counts how many come out with the same instructions, operands and order.
package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
)

const allChips = "tahiti,fiji,gfx900,gfx950,gfx1100,gfx1250"

func main() {
	ours, theirs := flag.String("llc", "bin/llc", "our llc"), flag.String("llvm", "llc-22", "LLVM's llc")
	chips := flag.String("cpus", allChips, "the chips to compile for")
	count, seed := flag.Int("n", 100, "variations for each chip"), flag.Uint64("seed", 1, "picks the variations")
	show := flag.Int("show", 0, "print this many differing functions for each chip")
	flag.Parse()
	total, err := survey(*ours, *theirs, *chips, *count, *seed, *show)
	if err != nil {
		fmt.Fprintln(os.Stderr, "listings:", err)
		os.Exit(1)
	}
	fmt.Println("all:", total)
}

func survey(ours, theirs, chips string, count int, seed uint64, show int) (total tally, err error) {
	for i, chip := range strings.Split(chips, ",") {
		random, sources := rand.New(rand.NewPCG(seed, uint64(i))), make([]string, count)
		for n := range sources {
			sources[n] = variation(random, fmt.Sprint("f", n), chip)
		}
		here, err := compare(ours, theirs, chip, sources, show)
		if err != nil {
			return total, err
		}
		fmt.Printf("%s: %s\n", chip, here)
		total = tally{total.all + here.all, total.same + here.same, total.noLonger + here.noLonger}
	}
	return total, nil
}

type tally struct{ all, same, noLonger int }

func (t tally) String() string {
	return fmt.Sprintf("%d variations, %.1f%% the same, %.1f%% no longer", t.all, 100*float64(t.same)/float64(t.all), 100*float64(t.noLonger)/float64(t.all))
}

func compare(ours, theirs, chip string, sources []string, show int) (tally, error) {
	got, err := compile(ours, chip, sources)
	if err != nil {
		return tally{}, err
	}
	want, err := compile(theirs, chip, sources)
	if err != nil {
		return tally{}, err
	}
	t := tally{all: len(sources)}
	for i, source := range sources {
		if len(got[i]) <= len(want[i]) {
			t.noLonger++
		}
		if slices.Equal(got[i], want[i]) {
			t.same++
		} else if show--; show >= 0 {
			fmt.Print(source)
			sideBySide(got[i], want[i])
		}
	}
	return t, nil
}

// compile returns the instructions of each function, without those that write a mode.
func compile(llc, chip string, sources []string) ([][]string, error) {
	command := exec.Command(llc, "-mtriple=amdgcn", "-mcpu="+chip, "-o", "-")
	command.Stdin, command.Stderr = strings.NewReader(strings.Join(sources, "\n")), os.Stderr
	text, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s for %s: %w", llc, chip, err)
	}
	var functions [][]string
	inside := false
	for line := range strings.Lines(string(text)) {
		instruction, _, _ := strings.Cut(line, ";")
		switch instruction = strings.TrimSpace(instruction); {
		case instruction == fmt.Sprintf("f%d:", len(functions)):
			functions, inside = append(functions, nil), true
		case inside && instruction != "" && !strings.HasPrefix(instruction, "s_setreg"):
			functions[len(functions)-1] = append(functions[len(functions)-1], instruction)
			inside = instruction != "s_endpgm"
		}
	}
	if len(functions) != len(sources) {
		return nil, fmt.Errorf("%s for %s gave %d functions of %d", llc, chip, len(functions), len(sources))
	}
	return functions, nil
}

func sideBySide(left, right []string) {
	rows := max(len(left), len(right))
	left, right = append(left, make([]string, rows)...), append(right, make([]string, rows)...)
	for i := range rows {
		if left[i] == right[i] {
			fmt.Printf("    %s\n", left[i])
		} else {
			fmt.Printf("    %-56s | %s\n", left[i], right[i])
		}
	}
}
