package regalloc

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/mir"
)

// In a full bank a tuple may find no place that is free for its whole life, though some place is free in every gap.
// It then hops from one to the next, by copies, which cost far less than a spill. At the edges of blocks it is always
// at home, in one place, so every detour lies inside a block and no edge needs code.
type hopper struct {
	barred    []bool // by gap: no copy can go there
	stretches []stretch
	detours   []detour // of all tuples
	visits    []detour // of one, those at home among them
	current   []int32  // by virtual tuple: 1 + the index of its detour, while the code is rewritten
	blockage  [bankSize]float32
}

// stretch is the part of a tuple's life, between two gaps in which none of it is live, that lies in one block.
type stretch struct {
	start, end     int32
	enters, leaves bool
	weight         float32
}

// A detour has a tuple in another place from one gap to another, both included. The copies are in those.
type detour struct {
	tuple       mir.Reg
	first, last int32
	place       int
	copied      bool // in the first gap, where otherwise an instruction writes it
	reg         mir.Reg
}

func (a *allocator) findBarredGaps() {
	a.barred = table.Sized(a.barred, a.lives.length())
	for i, b := range a.f.Layout {
		gap := a.lives.starts[i]
		closed := a.isWaterfall(b) || a.bank.kind != mir.SGPR && b.LeavesVectorsAlone()
		a.barred[gap] = closed
		for _, in := range b.Insts {
			if gap++; in.Op == mir.Call {
				a.barred[gap] = true
				gap++
			}
			a.barred[gap] = closed || in.Flags&(mir.Terminator|mir.AllLanes) != 0
		}
	}
}

// room returns the places that a tuple can have throughout some gaps.
func (a *allocator) room(tuple mir.Operand, start, end int32) regSet {
	free := a.page.usable.without(a.page.collect(start, end))
	places := free.and(multiples(alignment(a.f, tuple.Kind, int(tuple.Size))))
	for i := 1; i < int(tuple.Size); i++ {
		places = places.and(free.shifted(i))
	}
	return places
}

func (a *allocator) findStretches(tuple mir.Operand) {
	var all []segment
	for r := tuple.Reg; r < tuple.End(); r++ {
		all = append(all, a.lives.of(r)...)
	}
	slices.SortFunc(all, func(x, y segment) int { return cmp.Compare(x.start, y.start) })
	a.stretches = a.stretches[:0]
	for len(all) > 0 {
		start, end := all[0].start, all[0].end
		for ; len(all) > 0 && all[0].start <= end; all = all[1:] {
			end = max(end, all[0].end)
		}
		a.f.Budget.Spend(int(end-start) / 16)
		for i := a.placeAt(start); start < end; i++ {
			from, to := a.lives.starts[i], a.lives.starts[i+1]
			weight := frequency(a.f.Layout[i])
			a.stretches = append(a.stretches, stretch{start, min(end, to), start == from, end >= to, weight})
			start = to
		}
	}
}

// chooseHome returns the place that is free at all the tuple's edges, and in the way of fewest stretches.
func (a *allocator) chooseHome(tuple mir.Operand) (home int, ok bool) {
	homes := below(bankSize)
	for _, s := range a.stretches {
		if s.enters {
			homes = homes.and(a.room(tuple, s.start, s.start+1))
		}
		if s.leaves {
			homes = homes.and(a.room(tuple, a.lastOpenGap(s.start, s.end-1), s.end))
		}
		if homes == (regSet{}) {
			return -1, false
		}
	}
	clear(a.blockage[:])
	for _, s := range a.stretches {
		for n := range homes.without(a.room(tuple, s.start, s.end)).all() {
			a.blockage[n] += s.weight
		}
	}
	home = homes.lowest()
	for n := range homes.all() {
		if a.blockage[n] < a.blockage[home] {
			home = n
		}
	}
	return home, home >= 0
}

// lastOpenGap returns the last gap in a range where a copy can go, or else the first.
func (a *allocator) lastOpenGap(first, last int32) int32 {
	for last > first && a.barred[last] {
		last--
	}
	return last
}

// hop places a tuple by detours, if it can.
func (a *allocator) hop(tuple mir.Operand) bool {
	if len(a.barred) == 0 {
		a.findBarredGaps()
	}
	a.findStretches(tuple)
	home, ok := a.chooseHome(tuple)
	a.visits = a.visits[:0]
	for i := 0; ok && i < len(a.stretches); i++ {
		ok = a.route(tuple, a.stretches[i], home)
	}
	if !ok {
		return false
	}
	for i := range int(tuple.Size) {
		a.phys[tuple.Reg+mir.Reg(i)] = a.bank.register(a.page.first + home + i)
		for _, v := range a.visits {
			a.page.take(v.first, v.last+1, v.place+i)
		}
	}
	for _, v := range a.visits {
		if v.copied || v.place != home {
			v.place += a.page.first
			a.detours = append(a.detours, v)
		}
	}
	return true
}

// route stays in each place for as long as it can, which takes the fewest copies.
func (a *allocator) route(tuple mir.Operand, s stretch, home int) bool {
	v := detour{tuple: tuple.Reg, first: s.start}
	places := a.room(tuple, s.start, s.start+1)
	if s.enters {
		places = single(home)
	}
	// moveOn ends the visit at the last gap that it can, and begins one in any of some places.
	moveOn := func(gap int32, next regSet) bool {
		v.last, v.place = a.lastOpenGap(v.first, gap), places.lowest()
		if places.has(home) {
			v.place = home
		}
		if v.place < 0 || a.barred[v.last] || v.last == v.first && v.copied {
			return false
		}
		a.visits = append(a.visits, v)
		v.first, v.copied, places = v.last, true, next.and(a.room(tuple, v.last, gap+1))
		return places != regSet{}
	}
	for gap, stride := s.start+1, s.end-s.start; gap < s.end; { // long strides, which shrink where they fail
		end := min(gap+stride, s.end)
		switch free := a.room(tuple, gap, end); {
		case places.and(free) != regSet{}:
			places, gap, stride = places.and(free), end, 2*(end-gap)
		case end-gap > 1:
			stride = (end - gap + 3) / 4
		case moveOn(gap-1, free):
			gap++
		default:
			return false
		}
	}
	if s.leaves && !places.has(home) && !moveOn(s.end-1, single(home)) {
		return false
	}
	if v.last, v.place = s.end-1, places.lowest(); places.has(home) {
		v.place = home
	}
	a.visits = append(a.visits, v)
	return v.place >= 0
}

// insertHops gives each detour a register of its own, and writes the copies. The intervals are then out of date.
func (a *allocator) insertHops() {
	slices.SortStableFunc(a.detours, func(x, y detour) int { return cmp.Compare(x.first, y.first) })
	a.c.Count("hops", len(a.detours))
	a.current = table.Sized(a.current, a.f.NumRegs())
	next := 0
	nameAt := func(r mir.Reg, gap int32) mir.Reg {
		if tuple := a.f.Whole(r).Reg; a.current[tuple] > 0 && gap <= a.detours[a.current[tuple]-1].last {
			return a.detours[a.current[tuple]-1].reg + r - tuple
		}
		return r
	}
	// begin starts the detours of a gap: first those that a write begins, and then those that a copy does.
	begin := func(gap int32, copied bool, following []*mir.Inst) {
		for i := next; i < len(a.detours) && a.detours[i].first <= gap; i++ {
			if d := &a.detours[i]; d.copied == copied && d.reg == 0 {
				old := nameAt(d.tuple, gap)
				if a.nameDetour(d); copied {
					a.copyLive(d, old, following)
				}
				a.current[d.tuple] = int32(i + 1)
			}
		}
		for copied && next < len(a.detours) && a.detours[next].first <= gap {
			next++
		}
	}
	rename := func(operands []mir.Operand, gap int32) {
		for i := range operands {
			if o := &operands[i]; a.mine(*o) {
				o.Reg = nameAt(o.Reg, gap)
			}
		}
	}
	for i, b := range a.f.Layout {
		gap := a.lives.starts[i]
		a.out = a.f.Draft(len(b.Insts))
		for at, in := range b.Insts {
			begin(gap, false, nil)
			begin(gap, true, b.Insts[at:])
			rename(in.Sources(), gap)
			gap += width(in)
			begin(gap, false, nil)
			rename(in.Defs(), gap)
			a.out = append(a.out, in)
		}
		begin(gap, true, nil)
		a.f.SetInsts(b, a.out)
	}
}

func (a *allocator) nameDetour(d *detour) {
	tuple := a.f.Whole(d.tuple)
	if a.bank.register(d.place) == a.phys[d.tuple] {
		d.reg = d.tuple
		return
	}
	d.reg = a.newReg(tuple.Kind, int(tuple.Size))
	for i := range mir.Reg(tuple.Size) {
		a.origin[d.reg+i], a.phys[d.reg+i] = cmp.Or(a.origin[d.tuple+i], d.tuple+i), a.bank.register(d.place+int(i))
	}
}

// copyLive moves the dwords that hold something, in an order that is right if the two places overlap.
func (a *allocator) copyLive(d *detour, old mir.Reg, following []*mir.Inst) {
	first, kind := len(a.out), a.bank.kind
	for i := range mir.Reg(a.f.Whole(d.tuple).Size) {
		dword := mir.Regs(kind, d.tuple+i, 1)
		_, live := a.liveAt(dword.Reg, d.first)
		if live && len(following) > 0 && slices.ContainsFunc(following[0].Defs(), dword.Overlaps) {
			live = slices.ContainsFunc(following[0].Sources(), dword.Overlaps)
		}
		if live {
			a.out = append(a.out, a.f.New(mir.Copy, mir.Regs(kind, d.reg+i, 1), mir.Regs(kind, old+i, 1)))
		}
	}
	if a.phys[d.reg] > a.phys[old] {
		slices.Reverse(a.out[first:])
	}
}
