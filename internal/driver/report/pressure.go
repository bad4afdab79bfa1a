package report

import (
	"maps"
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// liveOut follows virtual registers before allocation, and physical ones after it.
func liveOut(f *mir.Func) func(mir.BlockID) []mir.Reg {
	if f.Props&mir.RegistersAssigned == 0 {
		var liveness mir.Liveness
		liveness.Compute(f)
		return func(b mir.BlockID) []mir.Reg { return slices.Collect(liveness.Out(b).All()) }
	}
	in := make([][]mir.Reg, len(f.Blocks))
	out := func(b mir.BlockID) (live []mir.Reg) {
		for _, s := range f.WaveSuccs(b) {
			live = append(live, in[s]...)
		}
		return live
	}
	for grew := true; grew; {
		grew = false
		for _, b := range slices.Backward(f.Layout) {
			live := walkBack(f, b, out(b.ID), make([][2]int, len(b.Insts)+1))
			grew, in[b.ID] = grew || len(live) > len(in[b.ID]), live
		}
	}
	return out
}

// walkBack fills in the pressure on entry to b and after each instruction, and returns what is live on entry.
func walkBack(f *mir.Func, b *mir.Block, out []mir.Reg, pressure [][2]int) []mir.Reg {
	live := map[mir.Reg]bool{}
	var counts [2]int
	set := func(r mir.Reg, on bool) {
		if live[r] == on || int(r) >= f.NumRegs() || r >= mir.Reg(isa.VCC) && r < mir.Reg(isa.V0) {
			return
		}
		count := &counts[1]
		if f.Whole(r).Kind == mir.SGPR {
			count = &counts[0]
		}
		if on {
			live[r] = true
			*count++
		} else {
			delete(live, r)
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
	return slices.Collect(maps.Keys(live))
}
