package schedule

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// kindsOf returns an instruction's bits in the masks of llvm.amdgcn.sched.barrier and sched.group.barrier.
func kindsOf(in *mir.Inst) uint64 {
	const alu, valu, salu, matrix, vmem, lds, transcendental = 0x1, 0x2, 0x4, 0x8, 0x10, 0x80, 0x400
	memory := func(all uint64) uint64 {
		if in.Has(isa.Store) {
			return all | all<<2
		}
		return all | all<<1
	}
	switch {
	case in.Has(isa.MFMA | isa.WMMA):
		return alu | matrix
	case in.Has(isa.Trans):
		return alu | transcendental
	case in.Has(isa.VALU):
		return alu | valu
	case in.Has(isa.SALU):
		return alu | salu
	case in.Has(isa.VMEM):
		return memory(vmem)
	case in.Has(isa.LDS):
		return memory(lds)
	}
	return 0
}

// orderGroups fills each group that the region asks for with the earliest instructions of its kinds,
// and puts them after the members of the group before it wherever dependences allow. It reports whether there are any.
func (g *graph) orderGroups() bool {
	if !slices.ContainsFunc(g.Insts, (*mir.Inst).IsScheduleGroup) {
		return false
	}
	g.horizon, g.thorough = 0, true
	taken, previous := make([]bool, len(g.nodes)), map[uint64][]int32{}
	for _, group := range g.Insts {
		if !group.IsScheduleGroup() {
			continue
		}
		kinds, size, id := group.Args[0].Imm, int(group.Args[1].Imm), group.Args[2].Imm
		var members []int32
		for n := int32(1); int(n) < len(g.nodes) && len(members) < size; n++ {
			if !taken[n] && kindsOf(g.Inst(n))&kinds != 0 {
				taken[n], members = true, append(members, n)
				for _, earlier := range previous[id] {
					g.order(earlier, n)
				}
			}
		}
		if len(members) > 0 {
			previous[id] = members
		}
	}
	g.thorough = false
	return true
}
