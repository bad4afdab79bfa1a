package edit

import (
	"slices"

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
	state, work := s.state, s.work[:0]
	for _, b := range slices.Backward(f.Layout) {
		for _, v := range slices.Backward(f.Insts(b)) {
			if state[v] |= passed; state[v]&wanted == 0 && s.isRemovable(f, v) {
				continue
			}
			for state[v] |= wanted; ; v, work = work[len(work)-1], work[:len(work)-1] {
				for _, arg := range f.Args(v) {
					if state[arg] == passed {
						work = append(work, arg)
					}
					state[arg] |= wanted
				}
				if len(work) == 0 {
					break
				}
			}
		}
	}
	s.work = work
	for _, b := range f.Layout {
		list := f.Insts(b)
		if kept := slices.DeleteFunc(list, func(v ir.Value) bool { return state[v]&wanted == 0 }); len(kept) < len(list) {
			f.SetInsts(b, kept)
		}
	}
}

func (s *Sweeper) isRemovable(f *ir.Func, v ir.Value) bool {
	if op := f.Op(v); op != ir.Load && (op != ir.Call || s.KeepCalls) && !op.Is(ir.OpBuffer) {
		return op.Effects().Removable()
	}
	return f.Effects(v).Removable()
}
