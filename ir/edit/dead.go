package edit

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/ir"
)

// Sweeper removes dead code, and keeps its storage from one function to the next.
type Sweeper struct {
	// KeepCalls is for legal IR, in which a call's results are not its value.
	KeepCalls bool

	state []uint8
	work  []ir.Value
}

// Sweep deletes every instruction that no effect depends on.
//
// It goes backwards, so in a layout in which definitions come before their uses, only what phis
// take from further on needs the work list.
func (s *Sweeper) Sweep(f *ir.Func) {
	const wanted, passed = 1, 2
	s.state = table.Sized(s.state, f.NumValues())
	state, work, unwanted := s.state, s.work[:0], 0
	for k := len(f.Layout) - 1; k >= 0; k-- {
		list := f.Insts(f.Layout[k])
		for i := len(list) - 1; i >= 0; i-- {
			v := list[i]
			if state[v] != wanted && s.isRemovable(f, v) {
				state[v], unwanted = passed, unwanted+1
				continue
			}
			for state[v] = wanted; ; v, work = work[len(work)-1], work[:len(work)-1] {
				for _, arg := range f.Args(v) {
					if state[arg] == passed {
						work, unwanted = append(work, arg), unwanted-1
					}
					state[arg] = wanted
				}
				if len(work) == 0 {
					break
				}
			}
		}
	}
	s.work = work
	for k := 0; unwanted > 0; k++ {
		list, n := f.Insts(f.Layout[k]), 0
		for _, v := range list {
			if list[n] = v; state[v] == wanted {
				n++
			}
		}
		if n < len(list) {
			f.SetInsts(f.Layout[k], list[:n])
			unwanted -= len(list) - n
		}
	}
}

func (s *Sweeper) isRemovable(f *ir.Func, v ir.Value) bool {
	if op := f.Op(v); op != ir.Load && (op != ir.Call || s.KeepCalls) && !op.Is(ir.OpBuffer) {
		return op.Effects().Removable()
	}
	return f.Effects(v).Removable()
}
