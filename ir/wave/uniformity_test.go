package wave_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/ir/text"
	"github.com/wavepipe/wavepipe/ir/wave"
)

// Each phi hands its value to the next a trip later, so that divergence takes as many sweeps as there are phis.
func TestDivergenceGoesRoundALoop(t *testing.T) {
	for length := 1; length < 8; length++ {
		var phis strings.Builder
		for i := length; i > 0; i-- {
			fmt.Fprintf(&phis, "%%p%d = phi i32 [0, %%entry], [%%p%d, %%loop]\n", i, i-1)
		}
		m, err := text.Parse("in.ll", fmt.Appendf(nil, `define amdgpu_kernel void @k(i32 %%n) {
entry:
  %%id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %%loop
loop:
  %s
  %%count = phi i32 [0, %%entry], [%%next, %%loop]
  %%next = add i32 %%count, 1
  %%p0 = add i32 %%id, %%count
  %%again = icmp ult i32 %%p%d, %%n
  br i1 %%again, label %%loop, label %%exit
exit:
  %%after = add i32 %%next, 1
  ret void
}`, &phis, length))
		if err != nil {
			t.Fatal(err)
		}
		f, got := m.Funcs[0], ""
		for v, uniform := range wave.Uniform(f) {
			if name := f.ValueName(ir.Value(v)); uniform && name != "" {
				got += " " + name
			}
		}
		if want := " n next count"; got != want {
			t.Errorf("with %d phis the uniform values are%s, want%s", length, got, want)
		}
	}
}
