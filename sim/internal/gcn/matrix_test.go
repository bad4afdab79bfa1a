package gcn

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavepipe/wavepipe/sim/internal/fp"
	"github.com/wavepipe/wavepipe/sim/internal/machine"
)

// TestMatrixProducts fills the registers from the manuals' tables, which go from a lane and an item to an element.
func TestMatrixProducts(t *testing.T) {
	type place func(lane, item int) (block, line, k int)
	split := func(size, perLane int) place {
		return func(l, n int) (int, int, int) { return 0, l % size, l/size*perLane + n }
	}
	strips16 := func(l, n int) (int, int, int) { return 0, 4*(l/16) + n, l % 16 }
	halves := func(l, n int) (int, int, int) { return 0, 8*(l/16) + n, l % 16 }
	for _, c := range []struct {
		chip, op               string
		in, out                fp.Format
		depth, inRegs, outRegs int
		input, output          place
	}{
		{"gfx942", "v_mfma_f32_16x16x16_f16", fp.F16, fp.F32, 16, 2, 4, split(16, 4), strips16},
		{"gfx942", "v_mfma_f32_16x16x32_fp8_fp8", fp.FP8UZ, fp.F32, 32, 2, 4, split(16, 8), strips16},
		{"gfx950", "v_mfma_f32_32x32x16_bf16", fp.BF16, fp.F32, 16, 4, 16, split(32, 8),
			func(l, n int) (int, int, int) { return 0, 8*(n/4) + 4*(l/32) + n%4, l % 32 }},
		{"gfx950", "v_mfma_f32_16x16x128_f8f6f4", fp.FP8, fp.F32, 128, 8, 4, split(16, 32), strips16},
		{"gfx90a", "v_mfma_f32_4x4x4f16", fp.F16, fp.F32, 4, 2, 4,
			func(l, n int) (int, int, int) { return l / 4, l % 4, n }, func(l, n int) (int, int, int) { return l / 4, n, l % 4 }},
		{"gfx90a", "v_mfma_f32_16x16x1f32", fp.F32, fp.F32, 1, 1, 16,
			func(l, _ int) (int, int, int) { return l / 16, l % 16, 0 },
			func(l, n int) (int, int, int) { return n / 4, 4*(l/16) + n%4, l % 16 }},
		{"gfx1100", "v_wmma_f32_16x16x16_f16", fp.F16, fp.F32, 16, 8, 8,
			func(l, n int) (int, int, int) { return 0, l % 16, n }, func(l, n int) (int, int, int) { return 0, 2*n + l/16, l % 16 }},
		{"gfx1200", "v_wmma_f16_16x16x16_f16", fp.F16, fp.F16, 16, 4, 4,
			func(l, n int) (int, int, int) { return 0, l % 16, 8*(n/4) + 4*(l/16) + n%4 }, halves},
		{"gfx1250", "v_wmma_f32_16x16x32_bf16", fp.BF16, fp.F32, 32, 8, 8, split(16, 16), halves},
	} {
		t.Run(c.op, func(t *testing.T) {
			lanes := pick(strings.Contains(c.op, "wmma"), 32, 64)
			tuple := func(first, n int) string { return fmt.Sprintf("v[%d:%d]", first, first+n-1) }
			p := assemble(t, c.chip, fmt.Sprintf("f: %s %s, %s, %s, %[2]s; s_endpgm", c.op, tuple(32, c.outRegs), tuple(0, c.inRegs), tuple(16, c.inRegs)))
			value := func(source, block, line, k int) float64 {
				return float64(rand.New(rand.NewPCG(uint64(source<<8|block), uint64(line<<8|k))).IntN(9) - 4)
			}
			regs := Registers{VGPRs: map[int][]uint32{}}
			fill := func(source, count int, f fp.Format, where place) {
				for lane := range lanes {
					var s bitString
					for item := range count * 32 / int(f.Width()) {
						block, line, k := where(lane, item)
						putItem(s[:], item, f.Width(), f.Encode(value(source, block, line, k), fp.Nearest, false))
					}
					for n := range count {
						regs.VGPRs[16*source+n] = append(regs.VGPRs[16*source+n], s[n])
					}
				}
			}
			fill(0, c.inRegs, c.in, c.input)
			fill(1, c.inRegs, c.in, c.input)
			fill(2, c.outRegs, c.out, c.output)
			out, _, err := p.Call(context.Background(), "f", regs, new(machine.Memory), machine.Options{})
			if err != nil {
				t.Fatal(err)
			}
			for lane := range lanes {
				var s bitString
				for n := range c.outRegs {
					s[n] = out.VGPRs[32+n][lane]
				}
				for item := range c.outRegs * 32 / int(c.out.Width()) {
					block, row, column := c.output(lane, item)
					want := value(2, block, row, column)
					for k := range c.depth {
						want += value(0, block, row, k) * value(1, block, column, k)
					}
					if got := c.out.Decode(itemAt(s[:], item, c.out.Width())); got != want {
						t.Fatalf("block %d, row %d, column %d: got %g, want %g", block, row, column, got, want)
					}
				}
			}
		})
	}
}
