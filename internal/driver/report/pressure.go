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
}

// liveOut follows virtual registers before allocation, and physical ones after it.
func (t *tracker) liveOut(f *mir.Func) func(mir.BlockID) []mir.Reg {
	t.live = table.Grown(t.live, f.NumRegs())
	if f.Props&mir.RegistersAssigned == 0 {
		t.liveness.Compute(f)
		return func(b mir.BlockID) []mir.Reg { return slices.Collect(t.liveness.Out(b).All()) }
	}
	in := make([][]mir.Reg, len(f.Blocks))
	out := func(b mir.BlockID) (live []mir.Reg) {
		for _, s := range f.WaveSuccs(b) {
			live = append(live, in[s]...)
		}
		return live
	}
	for grew := len(f.Layout) > 1 || len(f.WaveSuccs(f.Layout[0].ID)) > 0; grew; {
		grew = false
		for _, b := range slices.Backward(f.Layout) {
			t.unused = table.Grown(t.unused, len(b.Insts)+1)
			live := t.walkBack(f, b, out(b.ID), t.unused)
			grew, in[b.ID] = grew || len(live) > len(in[b.ID]), live
		}
	}
	return out
}

// walkBack fills in the pressure on entry to b and after each instruction, and returns what is live on entry.
func (t *tracker) walkBack(f *mir.Func, b *mir.Block, out []mir.Reg, pressure [][2]int32) (in []mir.Reg) {
	live := t.live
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
	for _, r := range t.met {
		if live[r] {
			in, live[r] = append(in, r), false
		}
	}
	t.met = t.met[:0]
	return in
}
