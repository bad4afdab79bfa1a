package schedule

import (
	"cmp"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
	"github.com/wavepipe/wavepipe/mir"
)

// A clock times one wave through a region: it issues in order, and stalls for a result or for a busy unit.
type clock struct {
	*graph
	hazards  *machine.Hazards
	caches   *machine.Caches
	kinds    []machine.Kinds
	costs    []machine.Cost // by node
	ready    []int32        // by node: when its inputs are there
	now      int32
	free     [machine.NumUnits]int32
	end      int32 // when the loads so far have returned
	between  [2]machine.Kinds
	rules    []*machine.Hazard
	late     lateness
	earliest []int32 // by node: when what it needs from before the region is there
}

func drainsLDS(in *mir.Inst) bool {
	return in.Op == mir.Fence || in.Op == isa.SWaitcnt || in.Op == isa.SWaitDscnt
}

// price finds what each node costs, and makes the edges say what the hardware will wait for.
func (c *clock) price(looped bool) {
	c.earliest, c.between = table.Sized(c.earliest, len(c.nodes)), [2]machine.Kinds{}
	var firstFence, carried int32 // in a loop, it waits for the stores that ended the trip before
	c.costs, c.kinds = table.Sized(c.costs, len(c.nodes)), table.Sized(c.kinds, len(c.nodes))
	for id := int32(1); int(id) < len(c.nodes); id++ {
		in := c.Inst(id)
		c.earliest[id] = c.late[in]
		c.costs[id] = c.timing.CostOf(in, c.f.Target.WaveSize)
		switch {
		case drainsLDS(in):
			firstFence, carried = cmp.Or(firstFence, id), 0
		case looped && in.Has(isa.LDS) && in.Has(isa.Store):
			carried = max(carried, c.Nodes[id].Latency) + c.costs[id].Busy/2
		}
		c.addWaitStates(id)
		scalar := c.costs[id].Unit == machine.ScalarUnit && c.timing.VectorToScalar > 0
		if !drainsLDS(in) && !isMatrix(in) && !scalar {
			continue
		}
		global := in.Op == mir.Fence && in.Mem.Spaces != mir.Local &&
			(in.Mem.Scope > mir.Workgroup || c.caches.GroupReleaseWaits)
		for from, e := range c.Edges(id, up) {
			switch earlier := c.Inst(from); {
			case drainsLDS(in) && (earlier.Has(isa.LDS) || global && earlier.Has(isa.VMEM)):
				e.Latency = c.Nodes[from].Latency
			case scalar && e.Latency > 1 && earlier.Has(isa.VALU):
				e.Latency = c.timing.VectorToScalar
			case isMatrix(in) && isMatrix(earlier) && !in.Args[1].Overlaps(earlier.Args[0]) &&
				!in.Args[2].Overlaps(earlier.Args[0]):
				e.Latency = min(e.Latency, c.costs[from].Busy) // an accumulator is forwarded
			}
		}
	}
	c.earliest[firstFence] = carried
}

// addWaitStates lengthens the edges from vector instructions that would otherwise be padded with s_nop.
func (c *clock) addWaitStates(id int32) {
	in := c.Inst(id)
	if c.timing.ClocksPerTurn == 1 || in.IsPseudo() { // such a chip stalls by itself, for longer
		return
	}
	c.kinds[id] = machine.KindsOf(in)
	for from, e := range c.Edges(id, up) {
		if c.kinds[from]&(machine.Vector|machine.MFMA) != machine.Vector || e.Latency == 0 {
			continue
		}
		for _, r := range c.rulesBetween(c.kinds[from], c.kinds[id]) {
			if r.Linked == nil || r.Linked(c.Inst(from), in) {
				e.Latency = max(e.Latency, c.costs[from].Busy+int32(r.Reach))
			}
		}
	}
}

// rulesBetween keeps its last answer, since most edges join two plain instructions.
func (c *clock) rulesBetween(producer, consumer machine.Kinds) []*machine.Hazard {
	if pair := [...]machine.Kinds{producer, consumer}; pair != c.between {
		c.between, c.rules = pair, c.rules[:0]
		for i := range c.hazards.Rows {
			if r := &c.hazards.Rows[i]; r.Consumer&consumer != 0 && r.Producer&producer != 0 && r.Across == 0 && r.Distance == nil {
				c.rules = append(c.rules, r)
			}
		}
	}
	return c.rules
}

func (c *clock) restart() {
	c.ready, c.now, c.end, c.free = append(c.ready[:0], c.earliest...), 0, 0, [machine.NumUnits]int32{}
}

// start returns when a node could issue, if it came next.
func (c *clock) start(id int32) int32 {
	cost := &c.costs[id]
	return max(c.now, c.ready[id], c.free[cost.Unit]-cost.Queue)
}

// occupy issues a node and returns when its unit begins on it.
func (c *clock) occupy(id int32) (begun int32) {
	cost, issued := &c.costs[id], c.start(id)
	begun = max(issued, c.free[cost.Unit])
	c.now, c.free[cost.Unit] = issued+cost.Issue, begun+cost.Busy
	if cost.Blocks > 0 {
		c.free[machine.VectorUnit] = max(c.free[machine.VectorUnit], begun+cost.Blocks)
	}
	return begun
}

func (c *clock) issue(id int32) {
	begun := c.occupy(id)
	for to, e := range c.Edges(id, down) {
		if e.Latency > 1 {
			c.ready[to] = max(c.ready[to], begun+e.Latency)
		}
	}
	if c.Inst(id).Has(isa.Load | isa.LDS) {
		c.end = max(c.end, begun+c.Nodes[id].Latency)
	}
}

func (c *clock) elapsed() int32 { return max(c.now, c.end, c.free[machine.MatrixUnit]) }

func (c *clock) time(order []int32) int32 {
	c.restart()
	for _, id := range order {
		c.issue(id)
	}
	return c.elapsed()
}

// work returns the time of the busiest unit, which more waves cannot shorten.
func (c *clock) work() (most int32) {
	var busy [machine.NumUnits]int32
	for _, cost := range c.costs {
		busy[cost.Unit] += cost.Busy
		busy[machine.VectorUnit] += cost.Blocks
		most = max(most, busy[cost.Unit], busy[machine.VectorUnit])
	}
	return most
}
