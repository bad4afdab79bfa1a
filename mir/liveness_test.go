package mir_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavepipe/wavepipe/ir"
	"github.com/wavepipe/wavepipe/mir"
)

// randomFunc has copies in blocks whose lane and wave graphs differ. One in five has so many registers that its sets have several pages.
func randomFunc(r *rand.Rand) *mir.Func {
	f := &mir.Func{Props: mir.ExecMasked}
	var regs []mir.Operand
	count, blocks, copies := 200, 2+r.IntN(150), 12
	if r.IntN(5) == 0 {
		count, blocks, copies = 8000, 2+r.IntN(30), 1000
	}
	for range count {
		regs = append(regs, f.NewReg(mir.SGPR+mir.Kind(r.IntN(2)), 1+r.IntN(2)))
	}
	edges := func(from int) []mir.BlockID {
		return []mir.BlockID{mir.BlockID(min(from+1, blocks-1)), mir.BlockID(r.IntN(blocks))}[:r.IntN(3)]
	}
	for i := range blocks {
		b := f.NewBlock()
		b.Succs, b.WaveSuccs = edges(i), edges(i)
		for range r.IntN(copies) {
			b.Insts = append(b.Insts, f.New(mir.Copy, regs[r.IntN(len(regs))], regs[r.IntN(len(regs))]))
		}
		f.Layout = append(f.Layout, b)
	}
	r.Shuffle(blocks, func(i, j int) { f.Layout[i], f.Layout[j] = f.Layout[j], f.Layout[i] })
	return f
}

func textbookLiveness(f *mir.Func) (in, out []map[mir.Reg]bool) {
	in, out = make([]map[mir.Reg]bool, len(f.Blocks)), make([]map[mir.Reg]bool, len(f.Blocks))
	for grew := true; grew; {
		grew = false
		for _, b := range slices.Backward(f.Blocks) {
			live := map[mir.Reg]bool{}
			for kind, succs := range map[mir.Kind][]mir.BlockID{mir.VGPR: b.Succs, mir.SGPR: b.WaveSuccs} {
				for _, s := range succs {
					for r := range in[s] {
						if f.Whole(r).Kind == kind {
							live[r] = true
						}
					}
				}
			}
			out[b.ID] = maps.Clone(live)
			for _, inst := range slices.Backward(b.Insts) {
				for r := inst.Args[0].Reg; r < inst.Args[0].End(); r++ {
					delete(live, r)
				}
				for r := inst.Args[1].Reg; r < inst.Args[1].End(); r++ {
					live[r] = true
				}
			}
			grew, in[b.ID] = grew || len(live) > len(in[b.ID]), live
		}
	}
	return in, out
}

func TestLivenessAgreesWithTheTextbook(t *testing.T) {
	var l mir.Liveness
	for seed := range uint64(20) {
		f := randomFunc(rand.New(rand.NewPCG(seed, 0)))
		in, out := textbookLiveness(f)
		l.Compute(f)
		for _, b := range f.Blocks {
			check := func(what string, got []mir.Reg, want map[mir.Reg]bool) {
				if slices.Sort(got); !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
					t.Fatalf("seed %d, block %d: %s is %v, want %v", seed, b.ID, what, got, want)
				}
			}
			scalar, vector := l.Split(l.In(b.ID))
			check("in", slices.AppendSeq(slices.Collect(scalar.All()), vector.All()), in[b.ID])
			check("out", slices.Collect(l.Out(b.ID).All()), out[b.ID])
			ending := maps.Clone(in[b.ID])
			maps.DeleteFunc(ending, func(r mir.Reg, _ bool) bool { return l.Contains(l.Out(b.ID), r) })
			check("in without out", slices.Collect(l.In(b.ID).Without(l.Out(b.ID))), ending)
		}
	}
}

// Each level's value is read at its head, where the loop is left, so it is live through all the loops inside.
func TestLivenessOfLoopsLeftAtTheirHeadsIsLinear(t *testing.T) {
	const depth, stepsEach = 3000, 40
	f := &mir.Func{}
	for range 2*depth + 2 {
		f.Layout = append(f.Layout, f.NewBlock())
	}
	for level := 1; level <= depth; level++ {
		before, head, latch, value := f.Layout[level-1], f.Layout[level], f.Layout[2*depth+1-level], f.NewReg(mir.VGPR, 1)
		before.Insts = append(before.Insts, f.New(mir.Copy, value, mir.Imm(0)))
		head.Insts = append(head.Insts, f.New(mir.Copy, f.NewReg(mir.VGPR, 1), value))
		head.Succs, latch.Succs = f.Edges(head.ID+1, latch.ID+1), f.Edges(head.ID)
	}
	f.Layout[0].Succs, f.Budget = f.Edges(1), ir.NewBudget(depth*stepsEach)
	var l mir.Liveness
	l.Compute(f)
	if got := len(slices.Collect(l.In(depth).All())); got != depth {
		t.Errorf("%d values are live in the innermost loop, want %d", got, depth)
	}
}
