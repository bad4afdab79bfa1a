package schedule

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/mir"
)

// A value is one dword of a virtual register, from a write until the last read before the next write.
type value struct {
	bank     uint8
	outlives bool  // the region
	readers  int32 // nodes
	left     int32 // readers not yet placed
	leftXor  int32 // of their numbers, which names the last one
	last     int32 // the latest reader that a walk has met
}

// values follows the pressure from the top of a region down, for any order of its nodes.
type values struct {
	all     []value
	current []int32 // by register; stale if it is below first
	first   int32   // the number of all[0]
	reads   []int32
	spans   []int32    // by node: where its reads end
	written []pressure // by node: its results that anything wants
	writers []int32    // by value: its node, or 0
	top     pressure
	now     pressure
}

// find numbers the values of a graph's region. The tracker is at the region's end.
func (v *values) find(g *graph, live *mir.Tracker) {
	if v.first += int32(len(v.all)) + 1; v.first > 1<<30 {
		v.first = 1
		clear(v.current)
	}
	v.all, v.reads, v.current = table.Room(v.all, 2*len(g.nodes)), table.Room(v.reads, 3*len(g.nodes)), table.Grown(v.current, g.f.NumRegs())
	v.spans, v.written = table.Sized(v.spans, len(g.nodes)), table.Sized(v.written, len(g.nodes))
	v.writers = table.Room(v.writers, cap(v.all))
	for id := int32(1); int(id) < len(g.nodes); id++ {
		in := g.Inst(id)
		for _, o := range in.Sources() {
			for r := o.Reg; o.IsVirtual() && r < o.End(); r++ {
				if v.current[r] < v.first {
					v.begin(r, o.Kind, 0)
				}
				if at := v.current[r] - v.first; v.all[at].last != id {
					v.all[at].last, v.reads = id, append(v.reads, at)
					v.all[at].readers++
				}
			}
		}
		v.spans[id] = int32(len(v.reads))
		for _, o := range in.Defs() {
			for r := o.Reg; o.IsVirtual() && r < o.End(); r++ {
				v.begin(r, o.Kind, id)
			}
		}
	}
	for _, in := range g.Insts {
		for _, o := range in.Args {
			for r := o.Reg; o.IsVirtual() && r < o.End(); r++ {
				v.all[v.current[r]-v.first].outlives = live.Has(r)
			}
		}
	}
	v.top = live.Now
	for i, x := range v.all {
		if writer := v.writers[i]; writer != 0 && (x.outlives || x.readers > 0) {
			v.written[writer][x.bank]++
			v.top[x.bank]--
		}
		if !x.outlives && x.readers > 0 {
			v.top[x.bank]++
		}
	}
}

func (v *values) begin(r mir.Reg, kind mir.Kind, writer int32) {
	v.current[r] = v.first + int32(len(v.all))
	v.all, v.writers = append(v.all, value{bank: uint8(kind.Bank())}), append(v.writers, writer)
}

func (v *values) readBy(id int32) []int32 { return v.reads[v.spans[id-1]:v.spans[id]] }

// rewind goes back to the top of the region.
func (v *values) rewind() {
	v.now = v.top
	for i := range v.all {
		v.all[i].left, v.all[i].leftXor = v.all[i].readers, 0
	}
	for id := int32(1); int(id) < len(v.spans); id++ {
		for _, at := range v.readBy(id) {
			v.all[at].leftXor ^= id
		}
	}
}

// growth returns what placing a node next adds to the pressure.
func (v *values) growth(id int32) pressure {
	p := v.written[id]
	for _, at := range v.readBy(id) {
		if x := &v.all[at]; x.left == 1 && !x.outlives {
			p[x.bank]--
		}
	}
	return p
}

// place moves below a node.
func (v *values) place(id int32) {
	for bank := range v.now {
		v.now[bank] += v.written[id][bank]
	}
	for _, at := range v.readBy(id) {
		x := &v.all[at]
		if x.left, x.leftXor = x.left-1, x.leftXor^id; x.left == 0 && !x.outlives {
			v.now[x.bank]--
		}
	}
}

func (v *values) peak(order []int32) pressure {
	v.rewind()
	most := v.now
	for _, id := range order {
		v.place(id)
		most.Raise(&v.now)
	}
	return most
}

func sum(p, q pressure) pressure { return pressure{p[0] + q[0], p[1] + q[1], p[2] + q[2]} }

func grows(p pressure) bool { return p[0] > 0 || p[1] > 0 || p[2] > 0 }

// A forecast holds what each node still to come adds to the pressure, by its place in an order.
// It is a tree of sums and of highest partial sums, so that a change or a question takes logarithmic time.
type forecast []struct{ sum, most pressure }

func (f *forecast) start(v *values, order []int32) {
	size := 1
	for size <= len(order) {
		size *= 2
	}
	*f = table.Sized(*f, 2*size)
	v.rewind()
	for at, id := range order {
		leaf := &(*f)[size+at]
		v.now = pressure{}
		v.place(id)
		for bank := range v.now {
			leaf.sum[bank], leaf.most[bank] = v.now[bank], max(v.now[bank], 0)
		}
	}
	for i := size - 1; i > 0; i-- {
		f.join(i)
	}
}

func (f forecast) join(i int) {
	left, right := &f[2*i], &f[2*i+1]
	for bank, to := 0, &f[i]; bank < len(to.sum); bank++ {
		to.sum[bank], to.most[bank] = left.sum[bank]+right.sum[bank], max(left.most[bank], left.sum[bank]+right.most[bank])
	}
}

func (f forecast) remove(at int32) {
	i := len(f)/2 + int(at)
	if f[i].sum == (pressure{}) {
		return
	}
	for f[i].sum, f[i].most = (pressure{}), (pressure{}); i > 1; i /= 2 {
		f.join(i / 2)
	}
}

// rise returns the most by which the pressure rises before a place.
func (f forecast) rise(at int32) (most pressure) {
	for i := len(f)/2 + int(at); i > 1; i /= 2 {
		for bank, left := 0, &f[i-1]; i%2 == 1 && bank < len(most); bank++ {
			most[bank] = max(left.most[bank], left.sum[bank]+most[bank])
		}
	}
	return most
}
