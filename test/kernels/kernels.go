// Package kernels is the acceptance kernels, which README.md describes, and the way to link them with ROCm's libraries.
package kernels

import (
	"bytes"
	"embed"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed index.tsv
var index string

// Files has each kernel's folder, for a program that runs far from the checkout.
//
//go:embed */kernel.ll */launch.json */*.bin
var Files embed.FS

// Kernel is a row of the index, and has a folder of its name.
type Kernel struct {
	Name           string
	Tier           int
	NeedsLibraries bool
}

// All returns the kernels, the simplest first.
func All() (all []Kernel) {
	_, rows, _ := strings.Cut(index, "\n")
	for row := range strings.Lines(rows) {
		fields := strings.Fields(row)
		all = append(all, Kernel{fields[0], int(fields[1][0] - '0'), fields[3] == "yes"})
	}
	return all
}

// DeviceLibraries lists the files of ROCm's folder that OpenCL code for a chip needs, in link order:
// opencl, ocml, ockl, and then the settings.
func DeviceLibraries(folder, chip string) (files []string) {
	version, wave64 := strings.TrimPrefix(chip, "gfx"), "off"
	if len(version) == 3 {
		wave64 = "on"
	} else if strings.HasPrefix(version, "125") { // newer than ROCm 6.4
		version = "1201"
	}
	for _, name := range []string{
		"opencl", "ocml", "ockl", "oclc_daz_opt_off", "oclc_finite_only_off", "oclc_unsafe_math_off",
		"oclc_correctly_rounded_sqrt_on", "oclc_wavefrontsize64_" + wave64, "oclc_isa_version_" + version,
		"oclc_abi_version_600",
	} {
		files = append(files, filepath.Join(folder, name+".bc"))
	}
	return files
}

// Pipe passes input through commands, one after the other, and returns what the last one prints.
func Pipe(input []byte, commands ...[]string) ([]byte, error) {
	for _, words := range commands {
		var complaint bytes.Buffer
		command := exec.Command(words[0], words[1:]...)
		command.Stdin, command.Stderr = bytes.NewReader(input), &complaint
		var err error
		if input, err = command.Output(); err != nil {
			return nil, fmt.Errorf("%s: %w: %.500s", words[0], err, &complaint)
		}
	}
	return input, nil
}
