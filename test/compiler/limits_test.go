package compiler_test

import (
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/sim"
	"github.com/wavepipe/wavepipe/test/testenv"

	"github.com/wavepipe/wavepipe"
)

// These code objects are small and valid, and ask the simulator for more than it gives.
func TestSimulatorRefusesBeforeItAllocates(t *testing.T) {
	for want, source := range map[string]string{
		"the limit of 1073741824 bytes": `@g = addrspace(1) global [4000000000 x i8] zeroinitializer
			define amdgpu_kernel void @k(i32 %n) { ret void }`,
		"scratch for each lane are more than the limit of 1048576": `define amdgpu_kernel void @k(i32 %n) {
			%a = alloca i8, i32 %n, addrspace(5)
			store volatile i8 1, ptr addrspace(5) %a
			ret void }`,
	} {
		code, err := wavepipe.New().Compile(t.Context(), wavepipe.Source{Name: "in.ll", Data: []byte(source)}, wavepipe.Options{CPU: "gfx900", FileType: wavepipe.CodeObject})
		if err != nil {
			t.Fatal(err)
		}
		testenv.Allocates(t, 64<<20, func() {
			program, err := sim.Load(code)
			if err == nil {
				launch := &sim.Launch{Kernel: "k", Grid: []int{64}, Block: []int{64}, Args: []sim.Arg{sim.Value[int32](1)}}
				_, err = program.Run(t.Context(), launch, sim.Options{StackSize: 1 << 30})
			}
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}
