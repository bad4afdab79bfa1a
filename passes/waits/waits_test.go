package waits_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/passes/internal/latetest"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/sim"
)

func TestCases(t *testing.T) {
	latetest.Suite{Pass: "insert-waits", Needed: true}.Run(t, "testdata/cases.txt")
}

const copyKernel = `wavepipe-mir 1
cpu gfx900
| define amdgpu_kernel void @copy(ptr addrspace(1) %p) { unreachable }
func @copy {
  ` + latetest.Properties + `
  abi role=kernel inputs=kernarg_ptr usersgprs=2 inputsgprs=2 inputvgprs=1 maxworkgroupsize=64
bb0:
  s[2:3] = s_load_b64 s[0:1], _
  v0 = v_mov_b32 0
  v1 = global_load_b32 v0, s[2:3]
  global_store_b32 v0, v1, s[2:3] {offset=4}
  s_endpgm
}`

func TestTakingAWaitOutNamesTheRegister(t *testing.T) {
	env := pipeline.Env{OS: pipeline.HSA, FileType: pipeline.CodeObject}
	file := latetest.MustCompile(t, copyKernel, env, "insert-waits")
	run := func(file []byte) (*sim.Result, error) {
		program, err := sim.Load(file)
		if err != nil {
			t.Fatal(err)
		}
		launch := &sim.Launch{Kernel: "copy", Grid: []int{1}, Block: []int{1}, Args: []sim.Arg{sim.Buffer([]int32{7, 0})}}
		return program.Run(t.Context(), launch, sim.Options{})
	}
	if result, err := run(file); err != nil || !slices.Equal(sim.Elements[int32](result.Buffers[0]), []int32{7, 7}) {
		t.Fatalf("got %v, %v", result, err)
	}
	chip, _ := isa.LookupChip("gfx900")
	target, _ := isa.NewTarget(chip, "")
	encode := func(op isa.Op, imm uint16) []byte {
		code, _ := target.Encode(nil, &isa.Inst{Op: op, Args: [isa.MaxOperands]isa.Operand{isa.Imm(uint64(imm))}})
		return code
	}
	for register, wait := range map[string]isa.Waitcnt{"s2": {VM: -1, Exp: -1}, "v1": {Exp: -1, LGKM: -1}} {
		_, err := run(bytes.Replace(file, encode(isa.SWaitcnt, target.PackWaitcnt(wait)), encode(isa.SNop, 0), 1))
		if fault, ok := errors.AsType[*sim.Fault](err); !ok || fault.Register != register {
			t.Errorf("without the wait for %s: got %v", register, err)
		}
	}
}
