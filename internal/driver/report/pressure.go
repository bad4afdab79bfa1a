package report

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// tracker counts live registers, and keeps its storage from one function to the next.
type tracker struct {
	liveness mir.Liveness
	live     []bool    // by register; all false between walks
	met      []mir.Reg // all that have been live in this walk
	unused   [][2]int32
	out      []mir.Reg // valid until the next is asked for
}

// liveOut follows virtual registers before allocation, and physical ones after it.
func (t *tracker) liveOut(f *mir.Func) func(mir.BlockID) []mir.Reg {
	t.live = table.Grown(t.live, f.NumRegs())
	if f.Props&mir.RegistersAssigned == 0 {
		t.liveness.Compute(f)
		return func(b mir.BlockID) []mir.Reg {
			t.out = slices.AppendSeq(t.out[:0], t.liveness.Out(b).All())
			return t.out
		}
	}
	in := make([][]mir.Reg, len(f.Blocks))
	out := func(b mir.BlockID) []mir.Reg {
		t.out = t.out[:0]
		for _, s := range f.WaveSuccs(b) {
			t.out = append(t.out, in[s]...)
		}
		return t.out
	}
	for grew := len(f.Layout) > 1 || len(f.WaveSuccs(f.Layout[0].ID)) > 0; grew; {
		grew = false
		for _, b := range slices.Backward(f.Layout) {
			t.unused = table.Grown(t.unused, len(b.Insts)+1)
			if live := t.walkBack(f, b, out(b.ID), t.unused); len(live) > len(in[b.ID]) {
				grew, in[b.ID] = true, slices.Clone(live)
			}
		}
	}
	return out
}

// walkBack fills in the pressure on entry to b and after each instruction, and returns what is live on entry,
// which is valid until the next walk.
func (t *tracker) walkBack(f *mir.Func, b *mir.Block, out []mir.Reg, pressure [][2]int32) (in []mir.Reg) {
	live := t.live
	t.met = t.met[:0]
	var counts [2]int32
	set := func(r mir.Reg, on bool) {
		if int(r) >= f.NumRegs() || live[r] == on || r >= mir.Reg(isa.VCC) && r < mir.Reg(isa.V0) {
			return
		}
		count := &counts[1]
		if f.Whole(r).Kind == mir.SGPR {
			count = &counts[0]
		}
		if live[r] = on; on {
			t.met = append(t.met, r)
			*count++
		} else {
			*count--
		}
	}
	setAll := func(operands []mir.Operand, on bool) {
		for _, o := range operands {
			for r := o.Reg; o.IsReg() && r < o.End(); r++ {
				set(r, on)
			}
		}
	}
	for _, r := range out {
		set(r, true)
	}
	for i, in := range slices.Backward(b.Insts) {
		pressure[i+1] = counts
		if setAll(in.Defs(), false); in.Op != mir.Phi && in.Op != mir.MaskPhi {
			setAll(in.Sources(), true)
		}
	}
	pressure[0] = counts
	in = t.met[:0]
	for _, r := range t.met {
		if live[r] {
			in, live[r] = append(in, r), false
		}
	}
	return in
}
