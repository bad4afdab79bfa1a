// Package race finds accesses to memory that nothing orders, and those that a cache could get wrong.
//
// The simulator's memory is coherent, so a run shows one lucky outcome. This package asks of each pair of accesses to
// the same bytes, by two waves and one of them a write, whether the hardware would have had to give that outcome:
//
//  1. The later wave must know of the earlier access, through barriers and flags.
//  2. It must know that the access had finished, and that the writer's L2 was written back, where the chip needs that.
//  3. A load must have invalidated its own caches after it learnt all this, or must go past them.
//
// What a wave knows is never changed, only replaced, so a store can keep it by pointer for whoever reads the store as
// a flag. A barrier gives marks for the whole group at once. Flags give a graph, which is searched only when two
// accesses meet, and no further back than the earlier one. Waves are taken to be as far apart as the chip may put them.
package race

import "container/heap"

// Counter is what a wave waits on to know that an access has finished.
type Counter uint8

// The counters. Fills are loads from global memory into LDS.
const (
	Loads Counter = iota
	Stores
	LDS
	Fills
	counters
)

// Marks says how far a wave has come, in the times of its accesses.
type Marks struct {
	Issued      uint64
	Finished    [counters]uint64
	WrittenBack uint64 // when its latest finished write-back began
}

func (m *Marks) raise(to *Marks) {
	m.Issued, m.WrittenBack = max(m.Issued, to.Issued), max(m.WrittenBack, to.WrittenBack)
	for c := range m.Finished {
		m.Finished[c] = max(m.Finished[c], to.Finished[c])
	}
}

// inOrder returns the marks as a wave behind the same cache passes them on: its accesses follow these.
func (m Marks) inOrder() *Marks {
	m.Finished[Loads], m.Finished[Stores] = m.Issued, m.Issued
	return &m
}

// Caches describes a chip's caches, as they are for one kernel.
type Caches struct {
	SplitGroup bool // the waves of a group may be behind different first caches
	WriteBack  bool // groups may be behind different L2s, which keep plain stores until they are told to write back
}

// waveID is a group's number and a wave's index in it.
type waveID uint64

const waveBits = 5

func (id waveID) group() uint64 { return uint64(id >> waveBits) }
func (id waveID) index() int    { return int(id & (1<<waveBits - 1)) }

// view is what a wave knows of others.
type view struct {
	barrier []Marks // of its group's waves, at the last barrier
	flags   *node
}

// cleared is the part of what a wave knows by flags that is older than an invalidation.
type cleared struct {
	outer *node // of the caches that several groups share
	both  *node // of those, and then of the first cache
}

// release is the state of a wave at a store.
type release struct {
	marks   Marks
	known   view
	cleared cleared
}

// node is knowledge from flags: the stores that were read, and earlier knowledge.
type node struct {
	time    uint64 // nothing in it is later
	reader  waveID
	stores  []*record
	parents [2]*node
}

func join(a, b *node) *node {
	switch {
	case a == nil || a == b || b != nil && b.parents[0] == a:
		return b
	case b == nil || a.parents[0] == b:
		return a
	}
	return &node{time: max(a.time, b.time), parents: [2]*node{a, b}}
}

// Group is the state of a work-group.
type Group struct {
	arrived, passed gathering
}

type gathering struct {
	view
	cleared
}

// Wave is the state of a wave.
type Wave struct {
	detector *Detector
	id       waveID
	known    view
	settled  *node // of known.flags, what no unfinished access is still to bring
	learning struct {
		time    uint64
		counter Counter
	}
	inner    view // what was settled when the first cache was last invalidated
	cleared  cleared
	searches [3]*search
}

// NewWave returns a wave that knows nothing.
func (d *Detector) NewWave(group uint64, index int) Wave {
	return Wave{detector: d, id: waveID(group<<waveBits) | waveID(index)}
}

// Arrive records that a wave has signalled the barrier of its group of so many waves.
func (g *Group) Arrive(w *Wave, waves int, marks Marks) {
	a := &g.arrived
	if a.barrier == nil {
		a.barrier = make([]Marks, waves)
	}
	a.barrier[w.id.index()] = marks
	a.flags, a.outer, a.both = join(a.flags, w.known.flags), join(a.outer, w.cleared.outer), join(a.both, w.cleared.both)
}

// Open records that all waves have arrived.
func (g *Group) Open() { g.passed, g.arrived = g.arrived, gathering{} }

// Pass tells a wave what the others knew at the barrier.
func (g *Group) Pass(w *Wave) {
	w.known = view{g.passed.barrier, join(w.known.flags, g.passed.flags)}
	w.settled = join(w.settled, g.passed.flags)
	w.shareCleared(g.passed.cleared)
}

// shareCleared takes over the invalidations of another wave of the group.
func (w *Wave) shareCleared(c cleared) {
	if w.cleared.outer = join(w.cleared.outer, c.outer); !w.detector.SplitGroup {
		w.cleared.both = join(w.cleared.both, c.both)
	}
}

func (w *Wave) settle(marks *Marks) {
	if marks.Finished[w.learning.counter] >= w.learning.time {
		w.settled = w.known.flags
	}
}

// Invalidate records that the wave empties the outer caches, its first cache, or both.
func (w *Wave) Invalidate(outer, inner bool, marks Marks) {
	if w.settle(&marks); outer {
		w.cleared.outer = w.settled
	}
	if inner {
		w.inner, w.cleared.both = view{w.known.barrier, w.settled}, w.cleared.outer
	}
}

// acquire learns what the writers of flags knew.
func (w *Wave) acquire(stores []*record, a *Access) {
	w.settle(&a.Marks)
	w.known.flags = &node{time: a.Marks.Issued, reader: w.id, stores: stores, parents: [2]*node{w.known.flags}}
	w.learning.time, w.learning.counter = a.Marks.Issued, a.Counter
	for _, s := range stores {
		if s.wave.group() == w.id.group() {
			w.shareCleared(s.from.cleared)
		}
	}
}

// Signal is a means of waiting that lies outside memory.
type Signal struct{ latest *record }

// Use tells a wave what the earlier users of a signal knew, and the later ones what it knows.
func (s *Signal) Use(w *Wave, marks Marks) {
	if s.latest != nil && s.latest.wave != w.id {
		w.acquire([]*record{s.latest}, &Access{Marks: marks})
		w.settled = w.known.flags
	}
	s.latest = &record{time: marks.Issued, wave: w.id, from: &release{marks, w.known, w.cleared}}
}

// demand is what must be known of an access.
type demand uint8

const (
	issued demand = iota
	finished
	writtenBack
)

func (m *Marks) cover(r *record, d demand) bool {
	if d == issued {
		return r.time <= m.Issued
	}
	return r.time <= m.Finished[r.counter]
}

// knows reports whether a view covers an access. Each of the wave's views keeps its search, to go on with.
func (w *Wave) knows(v view, kept **search, r *record, d demand) bool {
	if v.barrier != nil && r.wave.group() == w.id.group() && v.barrier[r.wave.index()].cover(r, d) {
		return true
	}
	if v.flags == nil || v.flags.time < r.time {
		return false
	}
	if *kept == nil || (*kept).root != v.flags {
		*kept = &search{root: v.flags, frontier: frontier{v.flags}, seen: map[*node]bool{},
			marks: map[waveID]*Marks{}, writtenBack: map[uint64]uint64{}, inOrder: !w.detector.SplitGroup}
	}
	return (*kept).finds(r, d)
}

// search unfolds a graph of flags, latest first.
type search struct {
	root        *node
	frontier    frontier
	seen        map[*node]bool
	marks       map[waveID]*Marks
	writtenBack map[uint64]uint64 // by group
	inOrder     bool
}

func (s *search) finds(r *record, d demand) bool {
	for {
		if m := s.marks[r.wave]; m != nil && m.cover(r, d) && (d < writtenBack || s.writtenBack[r.wave.group()] > r.time) {
			return true
		}
		if len(s.frontier) == 0 || s.frontier[0].time < r.time {
			return false
		}
		s.unfold(heap.Pop(&s.frontier).(*node))
	}
}

func (s *search) unfold(n *node) {
	s.visit(n.parents[0])
	s.visit(n.parents[1])
	for _, store := range n.stores {
		s.learn(store.wave, &store.from.marks, store.wave.group() == n.reader.group())
		for index := range store.from.known.barrier {
			id := store.wave - waveID(store.wave.index()) + waveID(index)
			s.learn(id, &store.from.known.barrier[index], id != store.wave)
		}
		s.visit(store.from.known.flags)
	}
}

func (s *search) visit(n *node) {
	if n != nil && !s.seen[n] {
		s.seen[n] = true
		heap.Push(&s.frontier, n)
	}
}

func (s *search) learn(id waveID, m *Marks, byNeighbour bool) {
	if byNeighbour && s.inOrder {
		m = m.inOrder()
	}
	if s.marks[id] == nil {
		s.marks[id] = new(Marks)
	}
	s.marks[id].raise(m)
	s.writtenBack[id.group()] = max(s.writtenBack[id.group()], m.WrittenBack)
}

type frontier []*node

func (f frontier) Len() int           { return len(f) }
func (f frontier) Less(i, j int) bool { return f[i].time > f[j].time }
func (f frontier) Swap(i, j int)      { f[i], f[j] = f[j], f[i] }
func (f *frontier) Push(n any)        { *f = append(*f, n.(*node)) }

func (f *frontier) Pop() any {
	last := (*f)[len(*f)-1]
	*f = (*f)[:len(*f)-1]
	return last
}
