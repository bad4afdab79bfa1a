package race

import "slices"

// A named barrier has only some waves of a group, so what each knew of the others must be carried over.

// ArriveAmong is Arrive at a named barrier.
func (g *Group) ArriveAmong(w *Wave, waves int, marks Marks) {
	g.Arrive(w, waves, marks)
	keepLater(g.arrived.barrier, w.known.barrier)
}

// PassAmong is Pass at a named barrier.
func (g *Group) PassAmong(w *Wave) {
	before := w.known.barrier
	g.Pass(w)
	w.known.barrier = slices.Clone(w.known.barrier)
	keepLater(w.known.barrier, before)
}

func keepLater(marks, others []Marks) {
	for i := range others {
		if others[i].Issued > marks[i].Issued {
			marks[i] = others[i]
		}
	}
}
