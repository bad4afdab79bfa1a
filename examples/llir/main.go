// Llir builds a kernel with github.com/llir/llvm, compiles it in one call, and runs it in the simulator.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/sim"
)

func build() *ir.Module {
	m := ir.NewModule()
	laneID := m.NewFunc("llvm.amdgcn.workitem.id.x", types.I32)
	numbers := ir.NewParam("numbers", &types.PointerType{ElemType: types.Float, AddrSpace: 1})
	kernel := m.NewFunc("halve", types.Void, numbers)
	kernel.CallingConv = enum.CallingConvAMDGPUKernel

	b := kernel.NewBlock("entry")
	mine := b.NewGetElementPtr(types.Float, numbers, b.NewCall(laneID))
	b.NewStore(b.NewFMul(b.NewLoad(types.Float, mine), constant.NewFloat(types.Float, 0.5)), mine)
	b.NewRet(nil)
	return m
}

func main() {
	ctx := context.Background()
	code, err := wavepipe.New().CompileLLIR(ctx, build(), wavepipe.Options{CPU: "gfx1100", FileType: wavepipe.CodeObject})
	if err != nil {
		log.Fatal(err)
	}
	program, err := sim.Load(code)
	if err != nil {
		log.Fatal(err)
	}
	launch := &sim.Launch{Kernel: "halve", Grid: []int{4}, Block: []int{4}, Args: []sim.Arg{sim.Buffer([]float32{1, 2, 3, 4})}}
	result, err := program.Run(ctx, launch, sim.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sim.Elements[float32](result.Buffers[0]))
}
