package exectest

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/sim"
)

// Each file names its chips in its first line. Every kernel of it fills a buffer, from another of random bytes.
func TestCooperationAgreesWithLLVM(t *testing.T) {
	const items, size = 128, 1 << 13
	b, input := benchWithLLVM(t), make([]byte, size)
	for r, i := random(0), 0; i < size; i++ {
		input[i] = byte(r.Uint32())
	}
	paths, _ := filepath.Glob("testdata/cooperation/*.ll")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		heading, _, _ := strings.Cut(string(text), "\n")
		for _, chip := range strings.Fields(heading)[1:] {
			cpu, features, _ := strings.Cut(chip, ":")
			outputs := func(build *Build, err error) map[string][]byte {
				if err != nil {
					t.Errorf("%s on %s: %v", path, chip, err)
					return nil
				}
				all := map[string][]byte{}
				for _, kernel := range regexp.MustCompile(`amdgpu_kernel void @(\w+)`).FindAllStringSubmatch(string(text), -1) {
					buffers, err := run(t.Context(), build, kernel[1], items, sim.Buffer(make([]byte, size)), sim.Buffer(input))
					if err != nil {
						t.Errorf("%s, %s on %s: %v", path, kernel[1], chip, err)
					} else if all[kernel[1]] = buffers[0]; bytes.Count(buffers[0], []byte{0}) == size {
						t.Errorf("%s, %s on %s: nothing is written", path, kernel[1], chip)
					}
				}
				return all
			}
			want := outputs(b.Theirs(t.Context(), string(text), Config{CPU: cpu, Features: features}))
			for _, level := range []wavepipe.Level{wavepipe.O0, wavepipe.O2, wavepipe.O3} {
				for name, got := range outputs(b.Ours(t.Context(), string(text), Config{CPU: cpu, Features: features, Level: level})) {
					if want[name] != nil && !bytes.Equal(got, want[name]) {
						t.Errorf("%s, %s on %s at %v: the results differ from those of LLVM's build", path, name, chip, level)
					}
				}
			}
		}
	}
}
