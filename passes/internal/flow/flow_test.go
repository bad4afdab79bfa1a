package flow

import (
	"math/rand/v2"
	"testing"

	"github.com/wavepipe/wavepipe/mir"
)

// visited is the set of blocks that may have run.
type visited uint64

func (v *visited) Reset() { *v = 0 }

func (v *visited) Merge(from *visited) bool {
	before := *v
	*v |= *from
	return *v != before
}

func TestFinalVisitSeesEveryPath(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var solver Solver[visited, *visited]
	for range 2000 {
		f, n := new(mir.Func), 1+random.IntN(12)
		for range n {
			b := f.NewBlock()
			for range random.IntN(3) {
				b.Succs = append(b.Succs, mir.BlockID(random.IntN(n)))
			}
			f.Layout = append(f.Layout, b)
		}
		want := make([]visited, n)
		for range n {
			for _, b := range f.Layout {
				for _, next := range b.Succs {
					want[next] |= want[b.ID] | 1<<b.ID
				}
			}
		}
		finals := 0
		solver.Forward(f, func(b *mir.Block, state *visited, final bool) {
			if final {
				if finals++; *state != want[b.ID] {
					t.Fatalf("block %d of %d has the state %b, want %b", b.ID, n, *state, want[b.ID])
				}
			}
			*state |= 1 << b.ID
		})
		if finals != n {
			t.Fatalf("%d final visits of %d blocks", finals, n)
		}
	}
}
