package compiler_test

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/wavepipe/wavepipe"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline"
)

func hugeKernel() wavepipe.Source {
	const steps = 2500
	text := []byte("define amdgpu_kernel void @k(ptr addrspace(1) %p) {\nb0:\n%v0 = call i32 @llvm.amdgcn.workitem.id.x()\n")
	for i := 1; i <= steps; i++ {
		text = fmt.Appendf(text, `%%c%[1]d = icmp ult i32 %%v%[2]d, %[1]d
br i1 %%c%[1]d, label %%t%[1]d, label %%b%[1]d
t%[1]d:
%%q%[1]d = getelementptr i32, ptr addrspace(1) %%p, i32 %%v%[2]d
%%x%[1]d = load i32, ptr addrspace(1) %%q%[1]d
%%m%[1]d = mul i32 %%x%[1]d, %%v0
br label %%b%[1]d
b%[1]d:
%%v%[1]d = phi i32 [%%v%[2]d, %%b%[2]d], [%%m%[1]d, %%t%[1]d]
`, i, i-1)
	}
	return wavepipe.Source{Name: "huge.ll", Data: fmt.Appendf(text, "store i32 %%v%d, ptr addrspace(1) %%p\nret void\n}", steps)}
}

func TestConcurrentBlocksOfOneKernel(t *testing.T) {
	var (
		mutex        sync.Mutex
		blocks, runs int
		fails        bool
	)
	compiler := wavepipe.New(pipeline.Offer(&pipeline.Pass{
		Name: "probe", Doc: "count", At: "after-allocation",
		Machine: func(c *pipeline.Context, f *mir.Func) error {
			blocks, runs = -len(f.Layout), 0
			c.ShareBlocks(func(_ *pipeline.Context, run []*mir.Block) {
				mutex.Lock()
				defer mutex.Unlock()
				if blocks, runs = blocks+len(run), runs+1; fails && runs == 2 {
					panic("planted")
				}
			})
			return nil
		},
	}))
	var outputs [2][]byte
	for i, workers := range []int{1, 4} {
		result, err := compiler.Compile(t.Context(), hugeKernel(), wavepipe.Options{CPU: "gfx1100", Workers: workers})
		if outputs[i] = result; err != nil || blocks != 0 || (runs > 1) != (workers > 1) {
			t.Fatalf("%d workers: %d runs, %d blocks too many, error %v", workers, runs, blocks, err)
		}
	}
	if !bytes.Equal(outputs[0], outputs[1]) {
		t.Error("the output depends on the number of workers")
	}
	fails = true
	_, err := compiler.Compile(t.Context(), hugeKernel(), wavepipe.Options{CPU: "gfx1100", Workers: 4})
	if err == nil || !strings.Contains(err.Error(), "planted") {
		t.Errorf("got the error %v, want the pass's panic", err)
	}
}
