package regalloc

import "github.com/wavepipe/wavepipe/internal/leaf/table"

// occupied records which registers are taken in each gap, and tells in one
// query all that are taken anywhere in a range. It is a tree of fan-out 16.
type occupied struct {
	leaves []words
	levels [][]span
}

// span covers 16 nodes of the level below.
type span struct{ somewhere, throughout words }

// words is a regSet as it is stored, so that one register can be added by an index.
type words [4]uint64

func (w *words) set() regSet { return regSet{w[0], w[1], w[2], w[3]} }

func (w *words) add(s regSet) { w[0], w[1], w[2], w[3] = w[0]|s.w0, w[1]|s.w1, w[2]|s.w2, w[3]|s.w3 }

const fanOut = 4 // log2

func (o *occupied) reset(gaps int) {
	o.leaves = table.Sized(o.leaves, gaps)
	depth := 0
	for n := gaps; n > 2<<fanOut; depth++ {
		n = n>>fanOut + 1
		o.levels = table.Grown(o.levels, depth+1)
		o.levels[depth] = table.Sized(o.levels[depth], n)
	}
	o.levels = o.levels[:depth]
}

// inner returns the part of nodes lo to hi-1 that whole nodes of the next level cover; it may be empty.
func (o *occupied) inner(level int, lo, hi int32) (from, to int32) {
	const mask = 1<<fanOut - 1
	if from, to = (lo+mask)&^mask, hi&^mask; level == len(o.levels) || from >= to {
		return hi, hi
	}
	return from, to
}

// take marks register n as taken from start to end-1.
func (o *occupied) take(start, end int32, n int) {
	word, bit := n>>6&3, uint64(1)<<(n&63)
	from, to := o.inner(0, start, end)
	for i := start; i < from; i++ {
		o.leaves[i][word] |= bit
	}
	for i := to; i < end; i++ {
		o.leaves[i][word] |= bit
	}
	first, last := start, end-1
	for depth, level := range o.levels {
		first, last = first>>fanOut, last>>fanOut
		level[first].somewhere[word] |= bit
		level[last].somewhere[word] |= bit
		if from == to {
			continue
		}
		lo, hi := from>>fanOut, to>>fanOut
		from, to = o.inner(depth+1, lo, hi)
		for _, nodes := range [2][]span{level[lo:from], level[to:hi]} {
			for i := range nodes {
				nodes[i].somewhere[word] |= bit
				nodes[i].throughout[word] |= bit
			}
		}
	}
}

// takeAll marks a set of registers as taken in one gap.
func (o *occupied) takeAll(gap int32, regs regSet) {
	o.leaves[gap].add(regs)
	for _, level := range o.levels {
		gap >>= fanOut
		level[gap].somewhere.add(regs)
	}
}

// anywhere returns the registers that are taken in any gap.
func (o *occupied) anywhere() regSet { return o.collect(0, int32(len(o.leaves))) }

// collect returns the registers that are taken anywhere from start to end-1.
func (o *occupied) collect(start, end int32) (taken regSet) {
	add := func(w *words) { taken = taken.or(w.set()) }
	from, to := o.inner(0, start, end)
	for i := start; i < from; i++ {
		add(&o.leaves[i])
	}
	for i := to; i < end; i++ {
		add(&o.leaves[i])
	}
	first, last := start, end-1
	for depth, level := range o.levels {
		first, last = first>>fanOut, last>>fanOut
		add(&level[first].throughout)
		if first != last {
			add(&level[last].throughout)
		}
		if from == to {
			continue
		}
		lo, hi := from>>fanOut, to>>fanOut
		from, to = o.inner(depth+1, lo, hi)
		for i := lo; i < from; i++ {
			add(&level[i].somewhere)
		}
		for i := to; i < hi; i++ {
			add(&level[i].somewhere)
		}
	}
	return taken
}
