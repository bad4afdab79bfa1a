package schedule

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
)

// These tell which instructions the shortener may move, and when it is worth running for latency.

// movable reports whether each lane's result depends on nothing but that lane's operands, the mode or LDS.
func movable(in *mir.Inst) bool {
	const crosses = machine.DPP | machine.LaneAccess | machine.Permlane | machine.ReadsFlag | machine.ReadsM0
	const special = isa.SideEffects | isa.Store | isa.Transpose | isa.MFMA | isa.WMMA | isa.TiedDst | isa.ReadsM0
	fixed := func(o mir.Operand) bool { return o.IsReg() && !o.IsVirtual() && !o.Is(isa.Null) || o.Kind == mir.AGPR }
	if in.Flags&^mir.EarlyClobber != 0 || in.Has(special) || in.Mem.Ordered() || in.Enc.IsDPP() ||
		in.NumDefs == 0 || in.Args[0].Kind != mir.VGPR || slices.ContainsFunc(in.Args, fixed) {
		return false
	}
	return in.Op == mir.Copy ||
		(in.Has(isa.VALU) || in.Has(isa.LDS) && in.Has(isa.Load)) && machine.KindsOf(in)&crosses == 0
}

func cheap(in *mir.Inst) bool { return machine.ClassOf(in) == machine.VectorALU }

func loadsVGPRs(in *mir.Inst) bool {
	return in.Has(isa.VMEM) && !in.Has(isa.Store) && in.NumDefs > 0 && in.Args[0].Kind == mir.VGPR
}

// waitsBetweenLoads reports whether the result of one guarded load is worked on just before the guard of another.
func waitsBetweenLoads(f *mir.Func) bool {
	const longest = 8
	guarded := func(b *mir.Block) *mir.Inst {
		if len(b.Insts) <= longest && len(b.Succs) == 1 {
			if i := slices.IndexFunc(b.Insts, loadsVGPRs); i >= 0 {
				return b.Insts[i]
			}
		}
		return nil
	}
	for _, b := range f.Layout {
		load := guarded(b)
		if load == nil {
			continue
		}
		join := f.Blocks[b.Succs[0]]
		if len(join.Succs) == 2 &&
			(guarded(f.Blocks[join.Succs[0]]) != nil || guarded(f.Blocks[join.Succs[1]]) != nil) &&
			slices.ContainsFunc(join.Insts, func(in *mir.Inst) bool {
				return slices.ContainsFunc(in.Sources(), load.Args[0].Overlaps) && movable(in)
			}) {
			return true
		}
	}
	return false
}
