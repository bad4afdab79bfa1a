package schedule

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// The two directions in which edges are followed, and in which a zone fills.
const (
	down = 0 // from the top, towards successors
	up   = 1
)

// node is an instruction, or several that stay together. Nodes are numbered from 1 in their old order.
type node struct {
	first, count int32
	latency      int32
	slots        int32    // cycles that it takes to issue
	edges        [2]int32 // the heads of its lists of successors and predecessors
	left         [2]int32 // how many of each there are still to schedule
	path         [2]int32 // the longest latency below it, and above it
	ready        int32    // the cycle from which it does not stall
	cluster      int32    // nodes with the same one like to be adjacent
	partner      [2]int32 // its neighbours in the cluster
	done         bool
	bias         int8
	visited      int32
}

type edge struct {
	to      [2]int32
	next    [2]int32
	latency int32
}

// graph is the dependences within one region.
type graph struct {
	f         *mir.Func
	latencies *Latencies
	insts     []*mir.Inst
	nodes     []node
	edges     []edge

	regs    []regState
	readers []reader
	stamp   int32
	scc     sccState
	memory  memoryState
	clusters
	work []int32
}

// regState is a register's latest writer in the region, and the list of its readers since.
type regState struct{ stamp, writer, readers int32 }

type reader struct{ node, next int32 }

// sccState lets the many instructions that write SCC for nobody pass one another.
type sccState struct {
	writer        int32
	readers, idle []int32
	wanted        []bool // by node
}

func (g *graph) start(f *mir.Func, latencies *Latencies) {
	g.f, g.latencies = f, latencies
	if g.regs = table.Grown(g.regs, f.NumRegs()); g.stamp > 1<<30 {
		g.stamp = 0
		clear(g.regs)
	}
}

// build makes the graph of a region; together says how many instructions from the first given form one node.
func (g *graph) build(region, rest []*mir.Inst, together func([]*mir.Inst) int) {
	g.insts = append(g.insts[:0], region...)
	g.nodes, g.edges, g.readers = append(table.Room(g.nodes, len(region)+1), node{}), append(table.Room(g.edges, 3*len(region)), edge{}), append(table.Room(g.readers, 3*len(region)), reader{})
	g.stamp++
	for i := 0; i < len(region); {
		n := node{first: int32(i), count: int32(together(region[i:]))}
		for _, in := range region[i : i+int(n.count)] {
			n.latency, n.slots = max(n.latency, g.latencies.of(in)), max(n.slots, issueSlots(in))
		}
		n.latency += n.count - 1
		g.nodes = append(g.nodes, n)
		i += int(n.count)
	}
	g.findWantedSCC(rest)
	g.memory.reset()
	for id := int32(1); int(id) < len(g.nodes); id++ {
		for _, in := range g.instsOf(id) {
			g.addMemoryEdges(id, in)
			g.addRegisterEdges(id, in)
			g.addSCCEdges(id, in)
		}
	}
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

func (g *graph) instsOf(id int32) []*mir.Inst { return g.insts[g.nodes[id].first:][:g.nodes[id].count] }

// link says that one node comes at least some cycles before another.
func (g *graph) link(from, to, latency int32) {
	if from == 0 || from == to {
		return
	}
	source, target := &g.nodes[from], &g.nodes[to]
	if last := &g.edges[source.edges[down]]; last.to[down] == to {
		last.latency = max(last.latency, latency)
		return
	}
	g.edges = table.Append(g.edges, edge{[2]int32{to, from}, [2]int32{source.edges[down], target.edges[up]}, latency})
	source.edges[down], target.edges[up] = int32(len(g.edges)-1), int32(len(g.edges)-1)
	source.left[down]++
	target.left[up]++
}

func (g *graph) state(r mir.Reg) *regState {
	s := &g.regs[r]
	if s.stamp != g.stamp {
		*s = regState{stamp: g.stamp}
	}
	return s
}

// resultLatency returns how long after a node's start its result in r arrives.
func (g *graph) resultLatency(id int32, r mir.Reg) int32 {
	n := &g.nodes[id]
	for i := n.count - 1; n.count > 1 && i >= 0; i-- {
		if in := g.insts[n.first+i]; in.NumDefs > 0 && in.Args[0].Reg <= r && r < in.Args[0].End() {
			return max(g.latencies.of(in)-(n.count-1-i), 0)
		}
	}
	return n.latency
}

func (g *graph) addRegisterEdges(id int32, in *mir.Inst) {
	for _, o := range in.Sources() {
		for r := o.Reg; o.IsReg() && r < o.End(); r++ {
			s := g.state(r)
			if s.writer != 0 {
				g.link(s.writer, id, g.resultLatency(s.writer, r))
			}
			g.readers = append(g.readers, reader{id, s.readers})
			s.readers = int32(len(g.readers) - 1)
		}
	}
	for _, o := range in.Defs() {
		for r := o.Reg; o.IsReg() && !o.Is(isa.Null) && r < o.End(); r++ {
			s := g.state(r)
			g.link(s.writer, id, 1)
			for at := s.readers; at != 0; at = g.readers[at].next {
				g.link(g.readers[at].node, id, 0)
			}
			s.writer, s.readers = id, 0
		}
	}
}

func (g *graph) findWantedSCC(rest []*mir.Inst) {
	const furthest = 64 // beyond that it is taken to be wanted
	live := len(rest) > furthest
	for _, in := range rest[:min(len(rest), furthest)] {
		if in.Has(isa.ReadsSCC | isa.WritesSCC) {
			live = in.Has(isa.ReadsSCC)
			break
		}
	}
	g.scc = sccState{readers: g.scc.readers[:0], idle: g.scc.idle[:0], wanted: table.Sized(g.scc.wanted, len(g.nodes))}
	for id := int32(len(g.nodes) - 1); id > 0; id-- {
		insts := g.instsOf(id)
		for i := len(insts) - 1; i >= 0; i-- {
			if in := insts[i]; in.Has(isa.ReadsSCC | isa.WritesSCC) {
				g.scc.wanted[id] = g.scc.wanted[id] || live
				live = in.Has(isa.ReadsSCC)
			}
		}
	}
}

func (g *graph) addSCCEdges(id int32, in *mir.Inst) {
	s := &g.scc
	if in.Has(isa.ReadsSCC) {
		g.link(s.writer, id, g.nodes[s.writer].latency)
		s.readers = append(s.readers, id)
	}
	if !in.Has(isa.WritesSCC) {
		return
	}
	for _, r := range s.readers {
		g.link(r, id, 0)
	}
	if !s.wanted[id] {
		if len(s.readers) == 0 { // the writer's node holds its own reader
			g.link(s.writer, id, 0)
		}
		s.idle = append(s.idle, id)
		return
	}
	for _, w := range s.idle {
		g.link(w, id, 1)
	}
	g.link(s.writer, id, 1)
	s.writer, s.readers, s.idle = id, s.readers[:0], s.idle[:0]
}

// measure finds each node's longest path in both directions. Added edges may point backwards, so it sorts first.
func (g *graph) measure() {
	order := g.work[:0]
	for id := int32(1); int(id) < len(g.nodes); id++ {
		n := &g.nodes[id]
		if n.ready = n.left[up]; n.ready == 0 {
			order = append(order, id)
		}
	}
	for i := 0; i < len(order); i++ {
		from := &g.nodes[order[i]]
		for at := from.edges[down]; at != 0; at = g.edges[at].next[down] {
			e := &g.edges[at]
			to := &g.nodes[e.to[down]]
			to.path[up] = max(to.path[up], from.path[up]+e.latency)
			if to.ready--; to.ready == 0 {
				order = append(order, e.to[down])
			}
		}
	}
	if len(order) != len(g.nodes)-1 {
		panic("the dependences between instructions form a cycle")
	}
	for i := len(order) - 1; i >= 0; i-- {
		n := &g.nodes[order[i]]
		if n.edges[down] == 0 && g.insts[n.first].Has(isa.Load) {
			n.path[down] = n.latency - 1 // its result is wanted after the region
		}
		for at := n.edges[down]; at != 0; at = g.edges[at].next[down] {
			n.path[down] = max(n.path[down], g.nodes[g.edges[at].to[down]].path[down]+g.edges[at].latency)
		}
	}
	g.work = order
}
