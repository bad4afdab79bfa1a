package compiler_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/test/testenv"

	"github.com/wavepipe/wavepipe"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The functions of the reference listings compute what llc-22's builds of them do, under the default and each preset.
func TestReferenceListingsRun(t *testing.T) {
	compiler := wavepipe.New()
	for file, chips := range map[string][]string{
		"cvt.pknorm.u16.ll": {"tahiti", "bonaire", "fiji", "gfx900"}, "fp32_to_fp16.ll": {"gfx600", "tonga", "gfx1100"},
		"cos.bf16.ll": {"gfx1250"}, "cvt.scalef32.pk.ll": {"gfx950"},
	} {
		path := testenv.Outside(t, "reference", file)
		source := wavepipe.Source{Name: path, Data: must(os.ReadFile(path))}
		module := must(text.Parse(path, source.Data))
		for _, chip := range chips {
			theirs := must(exec.Command(testenv.LLVM(t, "llc"), "-mtriple=amdgcn", "-mcpu="+chip, "-filetype=obj", path, "-o", "-").Output())
			for _, preset := range []string{"", "llvm18", "global-isel"} {
				ours := must(compiler.Compile(t.Context(), source, wavepipe.Options{Triple: "amdgcn", CPU: chip, Preset: preset, FileType: wavepipe.Object, Verify: true}))
				for _, f := range module.Funcs {
					if f.IsDeclaration() {
						continue
					}
					before, got := runOnFloats(t, ours, f)
					if _, want := runOnFloats(t, theirs, f); !bytes.Equal(got, want) || bytes.Equal(got, before) {
						t.Errorf("%s on %s with preset %q wrote % x, want % x", f.Name, chip, preset, got[:24], want[:24])
					}
				}
			}
		}
	}
}

// runOnFloats runs a kernel or shader on seeded numbers, and returns its output buffer before and after.
func runOnFloats(t *testing.T, code []byte, f *ir.Func) (before, after []byte) {
	random, program := rand.New(rand.NewPCG(1, 2)), must(sim.Load(code))
	floats := func(n int) sim.Arg {
		list := make([]float32, n)
		for i := range list {
			list[i] = 2*random.Float32() - 1
		}
		return sim.Buffer(list)
	}
	if f.CallConv == ir.CallKernel {
		launch := sim.Launch{Kernel: f.Name, Grid: []int{32}, Block: []int{32}}
		for _, param := range f.ParamTypes() {
			arg := floats(32)
			if !param.IsPtr() {
				arg.Kind, arg.Data = sim.ValueArg, arg.Data[4-param.Bits()/8:4]
			}
			launch.Args = append(launch.Args, arg)
		}
		return launch.Args[0].Data, must(program.Run(t.Context(), &launch, sim.Options{})).Buffers[0]
	}
	before = floats(8).Data
	call := sim.Call{Function: f.Name, SGPRs: map[int]uint32{}, VGPRs: map[int][]uint32{}, Exec: 1, Buffers: [][]byte{slices.Clone(before)}}
	for i, param := range f.ParamTypes() {
		for word := range param.Bits() / 32 {
			bits := 0x3c003c00 + random.Uint32()&0x87ff87ff
			if param.IsPtr() {
				bits = uint32(sim.BufferAddress(0) >> (32 * word))
			}
			if f.Attrs.Param(i).Has(ir.AttrInReg) {
				call.SGPRs[len(call.SGPRs)] = bits
			} else {
				call.VGPRs[len(call.VGPRs)] = []uint32{bits}
			}
		}
	}
	return before, must(program.Call(t.Context(), call, sim.Options{})).Buffers[0]
}
