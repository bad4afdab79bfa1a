package schedule

import (
	"math"
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/machine"
)

// A hoister hides latency by moving instructions ahead of their place in the order that a region has.
//
// Each node has a deadline: the latest time at which it can issue if that order is to run without a stall.
// From the top down, the most urgent node that would not stall comes next. It may come early only if the
// pressure stays within the limit all the way down to its old place. So the old order of the nodes that are
// left always fits, and no choice leads to a dead end.
type hoister struct {
	clock
	values   *values // nil once registers are assigned
	forecast forecast

	given, order    []int32
	deadline        []int32  // by node
	urgent, rank    []int32  // the nodes by deadline, and its inverse
	released        []uint64 // by rank: what has no predecessor left
	keys, spareKeys []uint64
	// starved says that the limit held something back.
	starved bool
}

// prepare finds the deadlines, once the graph is built and priced.
func (h *hoister) prepare() {
	h.given, h.deadline = table.Room(h.given, len(h.nodes)), table.Sized(h.deadline, len(h.nodes))
	h.restart()
	for id := int32(1); int(id) < len(h.nodes); id++ {
		h.given, h.deadline[id] = append(h.given, id), h.now
		if h.costs[id].Queue == 0 {
			h.deadline[id] = h.occupy(id)
		} else {
			h.now++
		}
	}
	var next [machine.NumUnits]int32 // the deadline of the following access
	for unit := range next {
		next[unit] = math.MaxInt32
	}
	for _, id := range slices.Backward(h.given) {
		due, cost := h.deadline[id], &h.costs[id]
		if h.Inst(id).Has(isa.Load | isa.LDS) {
			due = min(due, h.now-h.Nodes[id].Latency)
		}
		for to, e := range h.Edges(id, down) {
			due = min(due, h.deadline[to]-e.Latency)
		}
		if cost.Queue > 0 {
			due = min(due, next[cost.Unit]-cost.Busy)
			next[cost.Unit] = due
		}
		h.deadline[id] = due
	}
	h.keys, h.urgent, h.rank = table.Room(h.keys, len(h.nodes)), table.Room(h.urgent, len(h.nodes)), table.Sized(h.rank, len(h.nodes))
	for _, id := range h.given {
		h.keys = append(h.keys, uint64(int64(h.deadline[id])-math.MinInt32)<<32|uint64(id))
	}
	h.keys, h.spareKeys = table.SortByHigh(h.keys, h.spareKeys)
	for rank, key := range h.keys {
		h.urgent, h.rank[uint32(key)] = append(h.urgent, int32(key)), int32(rank)
	}
}

func (h *hoister) release(id int32) { h.released[h.rank[id]/64] |= 1 << (h.rank[id] % 64) }

// hoist fills h.order, and returns its time.
func (h *hoister) hoist(limit pressure) int32 {
	if h.values != nil {
		h.forecast.start(h.values, h.given)
		h.values.rewind()
	}
	h.restart()
	h.order, h.starved, h.released = table.Room(h.order, len(h.nodes)), false, table.Sized(h.released, len(h.nodes)/64+1)
	for _, id := range h.given {
		if h.nodes[id].done, h.nodes[id].left = false, h.Nodes[id].Degree; h.nodes[id].left[up] == 0 {
			h.release(id)
		}
	}
	for oldest, mostUrgent := int32(1), 0; len(h.order) < len(h.given); {
		for h.nodes[oldest].done {
			oldest++
		}
		for h.nodes[h.urgent[mostUrgent]].done {
			mostUrgent++
		}
		h.take(h.choose(oldest, mostUrgent/64, limit))
	}
	return h.elapsed()
}

func (h *hoister) choose(oldest int32, firstWord int, limit pressure) int32 {
	const words, candidates = 16, 24 // which keep the work linear
	best, soonest, tried := oldest, int32(math.MaxInt32), 0
	for w := firstWord; w < min(firstWord+words, len(h.released)) && tried < candidates; w++ {
		for rest := h.released[w]; rest != 0 && tried < candidates; rest &= rest - 1 {
			id := h.urgent[w*64+bits.TrailingZeros64(rest)]
			tried++
			start := h.start(id)
			if start >= soonest || id != oldest && !h.fits(id, limit, soonest != math.MaxInt32) {
				continue
			}
			if best, soonest = id, start; start == h.now {
				return id
			}
		}
	}
	if h.start(oldest) < soonest {
		return oldest
	}
	return best
}

// fits reports whether a node can come next. One that only fills a stall leaves room for the urgent ones.
func (h *hoister) fits(id int32, limit pressure, fills bool) bool {
	if h.values == nil {
		return true
	}
	growth := h.values.growth(id)
	if !grows(growth) {
		return true
	}
	if fills && !h.Inst(id).Has(isa.Load) {
		limit = sum(limit, pressure{scalar: -reach, vector: -reach})
	}
	needed := sum(sum(h.values.now, growth), h.forecast.rise(id-1))
	for bank := range needed {
		if growth[bank] > 0 && needed[bank] > limit[bank] {
			h.starved = h.starved || bank == vector
			return false
		}
	}
	return true
}

func (h *hoister) take(id int32) {
	h.nodes[id].done, h.order = true, append(h.order, id)
	h.released[h.rank[id]/64] &^= 1 << (h.rank[id] % 64)
	if h.issue(id); h.values != nil {
		h.values.place(id)
		h.forecast.remove(id - 1)
	}
	for to := range h.Edges(id, down) {
		if h.nodes[to].left[up]--; h.nodes[to].left[up] == 0 {
			h.release(to)
		}
	}
}

// worthTaking reports whether a new order saves enough to outweigh what the clock cannot see, such as short encodings.
func worthTaking(before, after int32) bool { return before-after > max(before/64, 8) }

// mayGain reports whether any order could be worth taking. None is faster than the busiest unit, or than the issue.
func (h *hoister) mayGain(before int32) bool {
	issue := int32(0)
	for i := range h.costs {
		issue += h.costs[i].Issue
	}
	return worthTaking(before, max(issue, h.work()))
}
