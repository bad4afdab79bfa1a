package schedule

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/mir/depend"
)

// A zone fills in one of the directions in which edges are followed.
const down, up = depend.Down, depend.Up

// node is what a scheduler keeps beside a node of the graph.
type node struct {
	slots   int32    // cycles that it takes to issue
	left    [2]int32 // how many successors and predecessors are still to schedule
	path    [2]int32 // the longest latency below it, and above it
	ready   int32    // the cycle from which it does not stall
	cluster int32    // nodes with the same one like to be adjacent
	partner [2]int32 // its neighbours in the cluster
	done    bool
	bias    int8
	visited int32
}

// graph is the dependences within one region, and the state of its scheduling.
type graph struct {
	depend.Graph
	f       *mir.Func
	timing  *machine.Timing
	latency func(*mir.Inst) int32
	nodes   []node
	clusters
	work []int32
}

// bench is the storage that the schedulers before and after allocation use in turn.
type bench struct {
	graph
	zone     zone
	hoister  hoister
	arrivals arrivals
}

func (g *graph) start(f *mir.Func, timing *machine.Timing) {
	if g.latency == nil {
		g.latency = func(in *mir.Inst) int32 { return g.timing.LatencyOf(in) }
	}
	g.f, g.timing = f, timing
	g.Start(f, g.latency)
}

func (g *graph) build(region, rest []*mir.Inst, together func([]*mir.Inst) int) {
	g.Build(region, rest, together)
	g.nodes = table.Sized(g.nodes, len(g.Nodes))
	g.obeyMasks()
}

// issueSlots counts a vector instruction that also writes a mask as two.
func issueSlots(in *mir.Inst) int32 {
	switch {
	case in.Op == mir.Undef:
		return 0
	case in.NumDefs == 2:
		return 2
	}
	return 1
}

// measure finds each node's longest path in both directions. If added edges point backwards, it sorts first.
func (g *graph) measure() {
	order := table.Room(g.work, len(g.nodes))
	for id := int32(1); int(id) < len(g.nodes); id++ {
		n := &g.nodes[id]
		for _, in := range g.InstsOf(id) {
			n.slots = max(n.slots, issueSlots(in))
		}
		n.left = g.Nodes[id].Degree
		if !g.Backward {
			for from, e := range g.Edges(id, up) {
				n.path[up] = max(n.path[up], g.nodes[from].path[up]+e.Latency)
			}
			order = append(order, id)
		} else if n.ready = n.left[up]; n.ready == 0 {
			order = append(order, id)
		}
	}
	for i := 0; g.Backward && i < len(order); i++ {
		from := &g.nodes[order[i]]
		for next, e := range g.Edges(order[i], down) {
			to := &g.nodes[next]
			to.path[up] = max(to.path[up], from.path[up]+e.Latency)
			if to.ready--; to.ready == 0 {
				order = append(order, next)
			}
		}
	}
	if len(order) != len(g.nodes)-1 {
		panic("the dependences between instructions form a cycle")
	}
	for _, id := range slices.Backward(order) {
		n := &g.nodes[id]
		if n.left[down] == 0 && g.Inst(id).Has(isa.Load) {
			n.path[down] = g.Nodes[id].Latency - 1 // its result is wanted after the region
		}
		for next, e := range g.Edges(id, down) {
			n.path[down] = max(n.path[down], g.nodes[next].path[down]+e.Latency)
		}
	}
	g.work = order
}
