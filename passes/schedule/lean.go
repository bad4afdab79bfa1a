package schedule

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// A lean order needs few registers and hides no latency. Its skeleton is the instructions with effects and the
// steps of a product. All else comes just before what first needs it, or as soon as it frees as much as it takes.
type leaner struct {
	*graph
	*values
	order, skeleton, level, stack []int32
}

func isMatrix(in *mir.Inst) bool { return in.Has(isa.MFMA | isa.WMMA) }

func hasEffect(in *mir.Inst) bool {
	return in.Has(isa.Store|isa.SideEffects) || in.Flags&mir.Pinned != 0
}

// isMultiplyAdd picks the steps of a product that has no matrix instructions.
func isMultiplyAdd(in *mir.Inst) bool {
	switch in.Op {
	case isa.VFmaF32, isa.VFmacF32, isa.VMadF32, isa.VMacF32, isa.VPkFmaF32, isa.VPkFmaF16, isa.VFmaMixF32,
		isa.VFmaF64, isa.VFmacF64:
		return true
	}
	return in.Has(isa.Dot)
}

// lean returns such an order, which is valid until the next. With byLevel, a run of steps
// takes one on every accumulator before the next, so that few factors are live at once.
func (l *leaner) lean(isStep func(*mir.Inst) bool, byLevel bool) []int32 {
	l.order, l.skeleton, l.level = l.order[:0], l.skeleton[:0], table.Sized(l.level, len(l.nodes))
	run := 0
	sortRun := func() {
		if byLevel {
			slices.SortStableFunc(l.skeleton[run:], func(a, b int32) int { return cmp.Compare(l.level[a], l.level[b]) })
		}
	}
	for id := int32(1); int(id) < len(l.nodes); id++ {
		l.nodes[id].done, l.nodes[id].left = false, l.Nodes[id].Degree
		for from := range l.Edges(id, up) {
			l.level[id] = max(l.level[id], l.level[from])
		}
		if in := l.Inst(id); isStep(in) {
			l.level[id]++
			l.skeleton = append(l.skeleton, id)
		} else if hasEffect(in) {
			sortRun()
			l.skeleton = append(l.skeleton, id)
			run = len(l.skeleton)
		}
	}
	sortRun()
	l.rewind()
	for id := int32(1); int(id) < len(l.nodes); id++ {
		l.offer(id)
	}
	for _, id := range l.skeleton {
		l.demand(id)
	}
	for id := int32(1); int(id) < len(l.nodes); id++ {
		if l.Nodes[id].Degree[down] == 0 {
			l.demand(id)
		}
	}
	return l.order
}

// demand places a node after all that it needs, the longest chains first.
func (l *leaner) demand(id int32) {
	if l.nodes[id].done {
		return
	}
	base := len(l.stack)
	for from := range l.Edges(id, up) {
		if !l.nodes[from].done {
			l.stack = append(l.stack, from)
		}
	}
	needs := l.stack[base:]
	slices.SortFunc(needs, func(a, b int32) int {
		return cmp.Or(cmp.Compare(min(l.nodes[b].left[up], 1), min(l.nodes[a].left[up], 1)), cmp.Compare(a, b))
	})
	for _, from := range needs {
		l.demand(from)
	}
	if l.stack = l.stack[:base]; !l.nodes[id].done {
		l.emit(id)
	}
}

func (l *leaner) emit(id int32) {
	l.nodes[id].done, l.order = true, append(l.order, id)
	l.place(id)
	for to := range l.Edges(id, down) {
		l.nodes[to].left[up]--
	}
	for _, at := range l.readBy(id) {
		if x := &l.all[at]; x.left == 1 && !x.outlives {
			l.offer(x.leftXor)
		}
	}
	for to := range l.Edges(id, down) {
		l.offer(to)
	}
}

// offer places a node now if that takes no registers.
func (l *leaner) offer(id int32) {
	if n, in := &l.nodes[id], l.Inst(id); !n.done && n.left[up] == 0 && !hasEffect(in) && !in.Has(isa.Load) &&
		!grows(l.growth(id)) {
		l.emit(id)
	}
}
