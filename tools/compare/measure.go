//go:build unix

package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/wavepipe/wavepipe/tools/internal/usage"
)

// bench runs the two compilers. LLVM's tools read what both have made, so that we do not judge ourselves.
type bench struct {
	bin, ourFlags, theirFlags string
	optimize                  bool
	runs                      int
	folder                    string
}

func (b *bench) measure(module, chip string) (p pair, err error) {
	program := "llc"
	if b.optimize {
		program = "opt"
	}
	var ours, theirs []string
	if p.ours, ours, err = b.compile(filepath.Join(b.bin, program), b.ourFlags, module, chip); err != nil {
		return p, err
	}
	if p.theirs, theirs, err = b.compile(program+"-22", b.theirFlags, module, chip); err != nil {
		return p, err
	}
	for _, name := range theirs {
		if _, found := slices.BinarySearch(ours, name); !found {
			return p, fmt.Errorf("our object lacks the function %s", name)
		}
	}
	return p, nil
}

// compile returns the figures of one compiler, and the sorted names of the functions that its object exports.
func (b *bench) compile(program, flags, module, chip string) (f figures, exported []string, err error) {
	target := []string{"-mtriple=amdgcn-amd-amdhsa", "-mcpu=" + chip}
	object, optimized := filepath.Join(b.folder, "out.o"), filepath.Join(b.folder, "out.ll")
	output := []string{"-filetype=obj", "-o", object}
	if b.optimize {
		output = []string{"-S", "-o", optimized}
	}
	runs := make([]figures, max(b.runs, 1))
	for i := range runs {
		if runs[i], err = cost(program, slices.Concat(strings.Fields(flags), target, output, []string{module})); err != nil {
			return f, nil, err
		}
	}
	for m := range measures {
		slices.SortFunc(runs, func(a, b figures) int { return cmp.Compare(a[m], b[m]) })
		f[m] = runs[len(runs)/2][m]
	}
	if b.optimize {
		if _, err := cost(filepath.Join(b.bin, "llc"), append(target, "-filetype=obj", "-o", object, optimized)); err != nil {
			return f, nil, err
		}
	}
	exported, err = f.readObject(object)
	return f, exported, err
}

func cost(program string, args []string) (figures, error) {
	c, err := usage.Of(program, args...)
	return figures{wallSeconds: c.WallSeconds, cpuSeconds: c.CPUSeconds, peakMiB: c.PeakMiB}, err
}

func (f *figures) readObject(object string) (exported []string, err error) {
	var code listing
	err = cmp.Or(
		eachLine(code.add, "llvm-objdump-22", "--disassemble", "--no-show-raw-insn", object),
		eachLine(f.addNote, "llvm-readelf-22", "--notes", object),
		eachLine(func(line string) {
			if fields := strings.Fields(line); len(fields) == 3 && (fields[1] == "T" || fields[1] == "W") {
				exported = append(exported, fields[2])
			}
		}, "llvm-nm-22", "--extern-only", "--defined-only", object),
		code.err)
	f[instructions] = float64(code.count)
	slices.Sort(exported)
	return exported, err
}

func (f *figures) addNote(line string) {
	key, value, _ := strings.Cut(strings.TrimLeft(line, " -"), ":")
	n, _ := strconv.ParseFloat(strings.TrimSpace(value), 64) // other keys have other values
	switch key {
	case ".vgpr_count":
		f[vgprs] += n
	case ".private_segment_fixed_size":
		f[scratch] += n
	}
}

// listing counts the instructions of a disassembly, less the padding between functions.
type listing struct {
	count, trailingNops int
	err                 error
}

func (l *listing) add(line string) {
	text, indented := strings.CutPrefix(line, "\t")
	switch mnemonic, _, _ := strings.Cut(text, " "); {
	case !indented:
		l.trailingNops = 0
	case mnemonic == ".long" || mnemonic == "<unknown>":
		l.err = fmt.Errorf("LLVM cannot decode %s", text)
	case mnemonic == "s_nop":
		l.trailingNops++
	case mnemonic != "s_code_end" && !strings.HasPrefix(mnemonic, "\t"):
		l.count, l.trailingNops = l.count+l.trailingNops+1, 0
	}
}

// eachLine streams a program's output, since a child's peak memory starts at that of its parent.
func eachLine(take func(string), program string, args ...string) error {
	command := exec.Command(program, args...)
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		take(lines.Text())
	}
	_, _ = io.Copy(io.Discard, output) // after a line that is too long, which lines.Err reports
	return cmp.Or(command.Wait(), lines.Err())
}
