// Library compiles a kernel inside a Go program, with a pass of its own linked in, and runs it in the simulator.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
	"github.com/wavepipe/wavepipe/sim"
)

const kernel = `
define amdgpu_kernel void @square(ptr addrspace(1) %numbers) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %numbers, i32 %i
  %x = load i32, ptr addrspace(1) %p
  %square = mul i32 %x, %x
  store i32 %square, ptr addrspace(1) %p
  ret void
}`

var countStores = &pipeline.Pass{
	Name: "count-stores",
	At:   "before-emit",
	Machine: func(_ *pipeline.Context, f *mir.Func) error {
		stores := 0
		for _, b := range f.Layout {
			for _, in := range b.Insts {
				if in.Has(isa.Store) {
					stores++
				}
			}
		}
		fmt.Println("stores in", f.Name, "-", stores)
		return nil
	},
}

func main() {
	ctx := context.Background()
	compiler := wavepipe.New(pipeline.Offer(countStores))
	code, err := compiler.Compile(ctx, wavepipe.Source{Name: "square.ll", Data: []byte(kernel)},
		wavepipe.Options{CPU: "gfx1100", FileType: wavepipe.CodeObject})
	if err != nil {
		log.Fatal(err)
	}
	program, err := sim.Load(code)
	if err != nil {
		log.Fatal(err)
	}
	launch := &sim.Launch{Kernel: "square", Grid: []int{4}, Block: []int{4}, Args: []sim.Arg{sim.Buffer([]int32{1, 2, 3, 4})}}
	result, err := program.Run(ctx, launch, sim.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sim.Elements[int32](result.Buffers[0]))
}
