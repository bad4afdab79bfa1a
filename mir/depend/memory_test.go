package depend_test

import (
	"math/rand/v2"
	"testing"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/depend"
)

// randomAccesses has loads and stores that share no register but their bases, so that only memory orders them.
func randomAccesses(r *rand.Rand) (*mir.Func, []*mir.Inst) {
	f := &mir.Func{}
	bases := []mir.Operand{f.NewReg(mir.VGPR, 1), f.NewReg(mir.VGPR, 1)}[:1+r.IntN(2)]
	insts, storesInTen := make([]*mir.Inst, 2+r.IntN(200)), r.IntN(11)
	for i := range insts {
		base, data := bases[r.IntN(len(bases))], f.NewReg(mir.VGPR, 1)
		if insts[i] = f.New(isa.DsLoadB32, data, base); r.IntN(10) < storesInTen {
			insts[i] = f.New(isa.DsStoreB32, base, data)
		}
		insts[i].Offset, insts[i].Mem = 4*r.Int32N(6), mir.Memory{Spaces: mir.Local, Object: uint8(r.IntN(3))}
		if r.IntN(100) == 0 {
			insts[i].Mem.Flags = mir.Volatile
		}
	}
	return f, insts
}

func conflict(a, b *mir.Inst) bool {
	base := func(in *mir.Inst) mir.Operand { return in.Args[in.NumDefs] }
	return (a.Has(isa.Store) || b.Has(isa.Store)) && (a.Mem.Object == b.Mem.Object || a.Mem.Object*b.Mem.Object == 0) &&
		(base(a) != base(b) || a.Offset == b.Offset)
}

func TestConflictingAccessesStayInOrder(t *testing.T) {
	var g depend.Graph
	for seed := range uint64(300) {
		f, insts := randomAccesses(rand.New(rand.NewPCG(seed, 0)))
		g.Start(f, func(*mir.Inst) int32 { return 1 })
		g.Build(insts, nil, depend.Glued)
		for first := int32(1); int(first) < len(g.Nodes); first++ {
			reached := map[int32]bool{first: true}
			for second := first + 1; int(second) < len(g.Nodes); second++ {
				for earlier := range g.Edges(second, depend.Up) {
					reached[second] = reached[second] || reached[earlier]
				}
				if conflict(g.Inst(first), g.Inst(second)) && !reached[second] {
					t.Fatalf("seed %d: access %d may pass access %d", seed, second, first)
				}
			}
		}
	}
}

func TestStoresThatAllOverlapFormAChain(t *testing.T) {
	f, insts := &mir.Func{}, make([]*mir.Inst, 200)
	for i := range insts {
		insts[i] = f.New(isa.DsStoreB32, f.NewReg(mir.VGPR, 1), f.NewReg(mir.VGPR, 1))
	}
	var g depend.Graph
	g.Start(f, func(*mir.Inst) int32 { return 1 })
	g.Build(insts, nil, depend.Glued)
	for id, n := range g.Nodes {
		if n.Degree[depend.Up] > 2 {
			t.Fatalf("store %d has %d edges, where one to the last store and one to the barrier would do", id, n.Degree[depend.Up])
		}
	}
}
