// Package depend finds which instructions of a block must stay in order.
//
// A block is cut into regions at the instructions that nothing may cross. Within a region, any order
// that keeps the edges of its graph computes the same. A scheduler may add edges for what it prefers.
package depend

import (
	"iter"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// The two directions in which edges are followed.
const (
	Down = 0 // towards successors
	Up   = 1
)

// Node is an instruction, or several that stay together.
type Node struct {
	First, Count int32 // in Graph.Insts
	Latency      int32
	Degree       [2]int32 // its edges in each direction

	edges [2]int32 // the heads of their lists
}

// Edge says that the node To[Up] comes at least Latency cycles before To[Down].
type Edge struct {
	To      [2]int32
	Latency int32

	next [2]int32
}

// Graph is the dependences within one region. Its storage serves for one region after another.
type Graph struct {
	// Insts is a copy of the region as it was.
	Insts []*mir.Inst
	// Nodes are numbered from 1, in that order.
	Nodes []Node
	// Accesses lists the loads and stores that are neither ordered nor atomic.
	Accesses []Access
	// Backward says that some edge has been added against the order of the nodes.
	Backward bool

	target  *isa.Target
	latency func(*mir.Inst) int32
	edges   []Edge
	regs    []regState
	readers []reader
	stamp   int32
	scc     sccState
	memory  memoryState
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

// Regions yields each stretch of a block that may be reordered in place, even an empty one, last first,
// with what follows it. That begins with the instruction that ends the region.
func Regions(b *mir.Block) iter.Seq2[[]*mir.Inst, []*mir.Inst] {
	return func(yield func(region, rest []*mir.Inst) bool) {
		for end := len(b.Insts); end >= 0; {
			start := end
			for start > 0 && !EndsRegion(b.Insts[start-1]) {
				start--
			}
			if !yield(b.Insts[start:end], b.Insts[end:]) {
				return
			}
			end = start - 1
		}
	}
}

// EndsRegion reports whether nothing may cross an instruction.
func EndsRegion(in *mir.Inst) bool {
	return in.Flags&mir.Terminator != 0 || in.Flags&mir.Pinned != 0 && !ordersMemory(in) && !in.IsScheduleMask() ||
		in.WritesExec()
}

// ordersMemory reports whether an instruction has an effect, but only on the order of accesses.
func ordersMemory(in *mir.Inst) bool {
	switch in.Op {
	case mir.Fence, isa.SBarrier, isa.SBarrierSignal, isa.SBarrierWait, isa.SWaitcnt, isa.SWaitDscnt:
		return true
	}
	return false
}

// Start makes the graph ready for a function, given the cycles until each instruction's result can be used.
func (g *Graph) Start(f *mir.Func, latency func(*mir.Inst) int32) {
	g.target, g.latency, g.regs = f.Target, latency, table.Grown(g.regs, f.NumRegs())
	if g.stamp > 1<<30 {
		g.stamp = 0
		clear(g.regs)
	}
}

// Glued returns how many instructions from the first cannot be parted.
func Glued(insts []*mir.Inst) int {
	n := 1
	for n < len(insts) && insts[n].Flags&mir.Glued != 0 {
		n++
	}
	return n
}

// Build makes the graph of a region. Like Glued, together says how many instructions from the first form one node.
func (g *Graph) Build(region, rest []*mir.Inst, together func([]*mir.Inst) int) {
	g.Insts, g.Accesses = append(table.Room(g.Insts, len(region)), region...), g.Accesses[:0]
	g.Nodes = append(table.Room(g.Nodes, len(region)+1), Node{})
	g.edges = append(table.Room(g.edges, 3*len(region)), Edge{})
	g.readers = append(table.Room(g.readers, 3*len(region)), reader{})
	m := &g.memory
	*m = memoryState{loads: m.loads[:0], stores: m.stores[:0], floating: m.floating[:0], invariant: m.invariant[:0]}
	g.stamp, g.Backward = g.stamp+1, false
	var traits isa.Traits
	for i := 0; i < len(region); {
		count, latency := together(region[i:]), int32(0)
		for _, in := range region[i : i+count] {
			latency, traits = max(latency, g.latency(in)), traits|in.Info().Traits
		}
		n := table.Extend(&g.Nodes)
		*n = Node{}
		n.First, n.Count, n.Latency = int32(i), int32(count), latency+int32(count)-1
		i += count
	}
	if traits&(isa.ReadsSCC|isa.WritesSCC) != 0 {
		g.findWantedSCC(rest)
	}
	for id := int32(1); int(id) < len(g.Nodes); id++ {
		for _, in := range g.InstsOf(id) {
			traits := in.Info().Traits
			if traits&(isa.Load|isa.Store|isa.SideEffects) != 0 || in.Flags&mir.Pinned != 0 {
				g.addMemoryEdges(id, in)
			}
			if g.addRegisterEdges(id, in); traits&(isa.ReadsSCC|isa.WritesSCC) != 0 {
				g.addSCCEdges(id, in)
			}
		}
	}
}

// InstsOf returns the instructions of a node.
func (g *Graph) InstsOf(id int32) []*mir.Inst { return g.Insts[g.Nodes[id].First:][:g.Nodes[id].Count] }

// Inst returns the first instruction of a node.
func (g *Graph) Inst(id int32) *mir.Inst { return g.Insts[g.Nodes[id].First] }

// Edges yields a node's neighbours in one direction, latest edge first. An edge is valid until the next Link.
func (g *Graph) Edges(id int32, toward int) iter.Seq2[int32, *Edge] {
	return func(yield func(int32, *Edge) bool) {
		for at := g.Nodes[id].edges[toward]; at != 0; at = g.edges[at].next[toward] {
			if e := &g.edges[at]; !yield(e.To[toward], e) {
				return
			}
		}
	}
}

// Link says that one node comes at least some cycles before another. It must not close a cycle.
func (g *Graph) Link(from, to, latency int32) {
	if from == 0 || from == to {
		return
	}
	source, target := &g.Nodes[from], &g.Nodes[to]
	if last := &g.edges[source.edges[Down]]; last.To[Down] == to {
		last.Latency = max(last.Latency, latency)
		return
	}
	e := table.Extend(&g.edges)
	e.To[Down], e.To[Up], e.Latency, e.next[Down], e.next[Up] = to, from, latency, source.edges[Down], target.edges[Up]
	g.Backward = g.Backward || from > to
	source.edges[Down], target.edges[Up] = int32(len(g.edges)-1), int32(len(g.edges)-1)
	source.Degree[Down]++
	target.Degree[Up]++
}

func (g *Graph) state(r mir.Reg) *regState {
	s := &g.regs[r]
	if s.stamp != g.stamp {
		*s = regState{stamp: g.stamp}
	}
	return s
}

// resultLatency returns how long after a node's start its result in r arrives.
func (g *Graph) resultLatency(id int32, r mir.Reg) int32 {
	if n := &g.Nodes[id]; n.Count == 1 {
		return n.Latency
	}
	return g.latencyWithin(&g.Nodes[id], r)
}

func (g *Graph) latencyWithin(n *Node, r mir.Reg) int32 {
	for i := n.Count - 1; i >= 0; i-- {
		if in := g.Insts[n.First+i]; in.NumDefs > 0 && in.Args[0].Reg <= r && r < in.Args[0].End() {
			return max(g.latency(in)-(n.Count-1-i), 0)
		}
	}
	return n.Latency
}

func (g *Graph) addRegisterEdges(id int32, in *mir.Inst) {
	for i := int(in.NumDefs); i < len(in.Args); i++ {
		o := &in.Args[i]
		if !o.IsReg() {
			continue
		}
		for r := o.Reg; r < o.End(); r++ {
			s := g.state(r)
			if s.writer != 0 {
				g.Link(s.writer, id, g.resultLatency(s.writer, r))
			}
			g.readers = append(g.readers, reader{id, s.readers})
			s.readers = int32(len(g.readers) - 1)
		}
	}
	for i := range in.Defs() {
		o := &in.Args[i]
		if !o.IsReg() || o.Reg == mir.Reg(isa.Null) {
			continue
		}
		for r := o.Reg; r < o.End(); r++ {
			s := g.state(r)
			if s.writer != 0 {
				g.Link(s.writer, id, 1)
			}
			for at := s.readers; at != 0; at = g.readers[at].next {
				g.Link(g.readers[at].node, id, 0)
			}
			s.writer, s.readers = id, 0
		}
	}
}

func (g *Graph) findWantedSCC(rest []*mir.Inst) {
	live := mir.SCCLive(rest)
	g.scc = sccState{readers: g.scc.readers[:0], idle: g.scc.idle[:0], wanted: table.Sized(g.scc.wanted, len(g.Nodes))}
	for id := int32(len(g.Nodes) - 1); id > 0; id-- {
		for _, in := range slices.Backward(g.InstsOf(id)) {
			g.scc.wanted[id] = g.scc.wanted[id] || live && in.Has(isa.ReadsSCC|isa.WritesSCC)
			live = in.SCCLiveBefore(live)
		}
	}
}

func (g *Graph) addSCCEdges(id int32, in *mir.Inst) {
	s := &g.scc
	if in.Has(isa.ReadsSCC) {
		g.Link(s.writer, id, g.Nodes[s.writer].Latency)
		s.readers = append(s.readers, id)
	}
	if !in.Has(isa.WritesSCC) {
		return
	}
	for _, r := range s.readers {
		g.Link(r, id, 0)
	}
	if !s.wanted[id] {
		if len(s.readers) == 0 { // the writer's node holds its own reader
			g.Link(s.writer, id, 0)
		}
		s.idle = append(s.idle, id)
		return
	}
	for _, w := range s.idle {
		g.Link(w, id, 1)
	}
	g.Link(s.writer, id, 1)
	s.writer, s.readers, s.idle = id, s.readers[:0], s.idle[:0]
}
