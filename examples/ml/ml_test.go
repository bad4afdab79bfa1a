package ml

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/internal/leaf/minifloat"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/test/testenv"
)

var waveSizes = map[string]int{"gfx908": 64, "gfx90a": 64, "gfx942": 64, "gfx950": 64, "gfx1100": 32, "gfx1200": 32}

type matrix [][]float64

func randomHalves(seed uint64, rows, columns int) (matrix, sim.Arg) {
	random, m := rand.New(rand.NewPCG(seed, 0)), make(matrix, rows)
	var bits []uint16
	for i := range rows * columns {
		half := minifloat.F16().Encode(2*random.Float64() - 1)
		bits, m[i/columns] = append(bits, uint16(half)), append(m[i/columns], minifloat.F16().Decode(half))
	}
	return m, sim.Buffer(bits)
}

func (a matrix) timesTransposed(b matrix) matrix {
	c := make(matrix, len(a))
	for i := range a {
		c[i] = make([]float64, len(b))
		for j := range b {
			for k := range a[i] {
				c[i][j] += a[i][k] * b[j][k]
			}
		}
	}
	return c
}

func (a matrix) softmax(scale float64) matrix {
	c := make(matrix, len(a))
	for i, row := range a {
		total := 0.0
		for _, x := range row {
			total += math.Exp(x * scale)
		}
		for _, x := range row {
			c[i] = append(c[i], math.Exp(x*scale)/total)
		}
	}
	return c
}

func (a matrix) floats() sim.Arg {
	var list []float32
	for _, x := range slices.Concat(a...) {
		list = append(list, float32(x))
	}
	return sim.Buffer(list)
}

func (a matrix) expected(tolerance float64) sim.Arg {
	arg := a.floats()
	arg.Expect, arg.Data, arg.Abs = arg.Data, make([]byte, len(arg.Data)), tolerance
	return arg
}

// Each launch goes round its kernel's loop as often as it is told.
var launches = map[string]func(wave, trips int) *sim.Launch{
	"gemm": func(wave, trips int) *sim.Launch {
		a, aArg := randomHalves(1, 64, 32*trips)
		b, bArg := randomHalves(2, 128, 32*trips)
		return &sim.Launch{Kernel: "gemm", Grid: []int{8 * wave}, Block: []int{4 * wave},
			Args: []sim.Arg{aArg, bArg, a.timesTransposed(b).expected(1e-5), sim.Value[int32](128), sim.Value(int32(32 * trips))}}
	},
	"attention": func(wave, trips int) *sim.Launch {
		q, qArg := randomHalves(1, 32, 64)
		k, kArg := randomHalves(2, 32*trips, 64)
		vt, vArg := randomHalves(3, 64, 32*trips)
		out := q.timesTransposed(k).softmax(0.5).timesTransposed(vt).expected(5e-4) // the weights are rounded to half
		return &sim.Launch{Kernel: "attention", Grid: []int{2 * wave}, Block: []int{wave},
			Args: []sim.Arg{qArg, kArg, vArg, out, sim.Value(int32(32 * trips)), sim.Value[float32](0.5)}}
	},
	"softmax": func(wave, trips int) *sim.Launch {
		in, _ := randomHalves(1, 3, trips*wave-5)
		return &sim.Launch{Kernel: "softmax", Grid: []int{3 * wave}, Block: []int{wave},
			Args: []sim.Arg{in.floats(), in.softmax(1).expected(1e-7), sim.Value(int32(len(in[0])))}}
	},
}

func output(t *testing.T, input []byte, program string, args ...string) []byte {
	var complaints bytes.Buffer
	command := exec.Command(program, args...)
	command.Stdin, command.Stderr = bytes.NewReader(input), &complaints
	out, err := command.Output()
	if err != nil {
		t.Fatal(err, complaints.String())
	}
	return out
}

func frontEnd(t *testing.T, kernel, chip string) []byte {
	return output(t, nil, testenv.LLVM(t, "clang"), "-target", "amdgcn-amd-amdhsa", "-mcpu="+chip, "-nogpulib", "-O2", "-S", "-emit-llvm", kernel+".cl", "-o", "-")
}

func run(t *testing.T, code []byte, launch *sim.Launch) sim.Stats {
	program, err := sim.Load(code)
	if err != nil {
		t.Fatal(err)
	}
	result, err := program.Run(t.Context(), launch, sim.Options{Timing: true})
	if err == nil {
		err = launch.Check(result)
	}
	if err != nil {
		t.Fatal(err)
	}
	return result.Stats
}

// The scheduler example mixes the LDS reads with the matrix instructions. With -v this prints the table in docs/matrix-kernels.md.
func TestPluginInterleavesTheGEMM(t *testing.T) {
	bin := t.TempDir()
	output(t, nil, "go", "build", "-ldflags=-s -w", "-o", bin, "../../cmd/llc", "../plugins/loadsfirst")
	mixed := regexp.MustCompile(`(?s)v_(mfma|wmma).*ds_(read|load)`)
	for _, chip := range []string{"gfx942", "gfx950", "gfx1100", "gfx1200"} {
		source := frontEnd(t, "gemm", chip)
		for _, passes := range []string{"default", "replace<schedule>(loads-first),disable<post-schedule>", "replace<schedule>(loads-first<interleave>),disable<post-schedule>"} {
			llc := func(filetype string) []byte {
				return output(t, source, filepath.Join(bin, "llc"), "-load-pass-plugin", filepath.Join(bin, "loadsfirst"), "-passes", passes, "-filetype", filetype, "-o", "-")
			}
			kernel, _, _ := bytes.Cut(llc("asm"), []byte("s_endpgm"))
			if passes != "default" && mixed.Match(kernel) != strings.Contains(passes, "interleave") {
				t.Errorf("%s on %s gave\n%s", passes, chip, kernel)
			}
			stats := run(t, llc("hsaco"), launches["gemm"](waveSizes[chip], 8))
			t.Logf("%s %s: %d cycles, %d VGPRs", chip, passes, stats.Timing.EstimatedCycles, stats.Occupancy.VGPRs)
		}
	}
}

func TestKernelsMatchTheHost(t *testing.T) {
	compiler := wavepipe.New()
	for chip, wave := range waveSizes {
		for kernel, launch := range launches {
			t.Run(kernel+"/"+chip, func(t *testing.T) {
				source := frontEnd(t, kernel, chip)
				code, err := compiler.Compile(t.Context(), wavepipe.Source{Name: kernel, Data: source}, wavepipe.Options{FileType: wavepipe.CodeObject, Verify: true})
				if err != nil {
					t.Fatal(err)
				}
				// One more trip costs the loop's instructions and no others.
				measure := func(code []byte) (sim.Stats, uint64) {
					long, short := run(t, code, launch(wave, 3)), run(t, code, launch(wave, 2))
					return long, (long.Instructions.Total - short.Instructions.Total) / uint64(long.Waves)
				}
				ours, ourLoop := measure(code)
				theirs, theirLoop := measure(output(t, source, testenv.LLVM(t, "llc"), "-mcpu="+chip, "-filetype=obj", "-o", "-"))
				t.Logf("loop %d/%d, occupancy %v/%v, cycles %d/%d", ourLoop, theirLoop, ours.Occupancy.WavesPerSIMD, theirs.Occupancy.WavesPerSIMD, ours.Timing.EstimatedCycles, theirs.Timing.EstimatedCycles)
				if chip == "gfx908" || chip == "gfx90a" {
					return // these are held to the right results only
				}
				// Waves and instructions may be spent on loading ahead, but only where that pays.
				o, l := ours.Occupancy, theirs.Occupancy
				spends := o.WavesPerSIMD < l.WavesPerSIMD || 100*ourLoop > 105*theirLoop
				allowed := map[bool]uint64{false: 105, true: 95}[spends]
				if o.ScratchBytes > l.ScratchBytes || 100*ours.Timing.EstimatedCycles > allowed*theirs.Timing.EstimatedCycles {
					t.Errorf("our code is worse than LLVM's: %+v against %+v", o, l)
				}
			})
		}
	}
}
