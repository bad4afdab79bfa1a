package regalloc

import (
	"math/bits"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// assigner places one bank's tuples in order of priority: those tied to a physical register, then
// wide before narrow, then those that span blocks, longest first, then the rest as they begin.
// Each takes a register that saves a copy if one is free, and otherwise the lowest free one.
type assigner struct {
	order             order
	load              []int32 // by gap: the change in the number of live dwords
	hints             table.Groups[hint]
	queue, spareQueue []uint64
	block             int // where local last looked
	failed            []mir.Reg
}

// order is a way to go through the tuples.
type order uint8

const (
	byPriority order = iota
	// tightly is for a full bank, where only the holes matter. Wide tuples go first, and those of one
	// size as they begin.
	tightly
)

// hint says that a dword of a tuple would best share its place with another register.
type hint struct {
	at     uint8
	with   mir.Reg
	weight float32
}

func (a *allocator) findHints() {
	f := a.f
	a.hints.Reset(f.NumRegs() - int(mir.FirstVirtual))
	a.wholeWave = regSet{}
	for _, b := range f.Layout {
		weight := frequency(b)
		for _, in := range b.Insts {
			for i := 0; in.Flags&mir.AllLanes != 0 && i < int(in.NumDefs); i++ {
				if o := in.Args[i]; o.Kind == mir.VGPR {
					a.wholeWave.include(isa.Reg(o.Reg).Index(), int(o.Size))
				}
			}
			switch info := in.Info(); {
			case in.Op == mir.Copy:
				a.hintBoth(in.Args[0], in.Args[1], weight*float32(in.Args[0].Size))
			case info.Format == isa.FormatVOPC || info.Format == isa.FormatVOP2:
				// The short encodings have no room to name a mask.
				for i := range info.Operands {
					if info.Operands[i].Type == isa.LaneMask {
						a.hintBoth(in.Args[i], f.VCC(), weight/8)
					}
				}
			case info.Is(isa.MFMA | isa.WMMA):
				a.hintBoth(in.Args[0], in.Args[3], weight)
			case in.Op == isa.VFmaF32 && in.Args[1].Mods|in.Args[2].Mods|in.Args[3].Mods == 0 && f.Target.HasOp(isa.VFmacF32):
				a.hintBoth(in.Args[0], in.Args[3], weight/8)
			}
		}
	}
	a.hints.Finish()
}

func (a *allocator) hintBoth(x, y mir.Operand, weight float32) {
	if x.Kind != y.Kind || !allocatable(x) || !allocatable(y) {
		return
	}
	for range 2 {
		if x.Reg.Virtual() {
			whole := a.f.Whole(x.Reg)
			if at := x.Reg - whole.Reg; y.Reg.Virtual() || int(y.Reg-at)%alignment(a.f, whole.Kind, int(whole.Size)) == 0 {
				a.hints.Add(int(whole.Reg-mir.FirstVirtual), hint{uint8(at), y.Reg, weight})
			}
		}
		x, y = y, x
	}
}

// assign reports whether every tuple of the bank found a place.
func (a *allocator) assign(order order) bool {
	a.order, a.failed, a.detours, a.barred = order, a.failed[:0], a.detours[:0], a.barred[:0]
	if a.overfull() {
		return false
	}
	if a.bank.numPages() > 1 {
		a.findLowTuples()
	}
	a.enqueue()
	if len(a.queue) == 0 && a.bank.kind == mir.AGPR && !slices.ContainsFunc(a.lives.fixed, func(s ownedSegment) bool { return a.inBank(s.reg) }) {
		return true
	}
	a.clearPages()
	a.takeFixed()
	if a.bank.kind == mir.VGPR && !a.placeLaneVGPRs() {
		return false
	}
	for _, key := range a.queue {
		if r := mir.Reg(uint32(key)); !a.findPlace(a.f.Whole(r)) {
			if a.failed = append(a.failed, r); order == byPriority {
				break
			}
		}
	}
	if len(a.failed) == 0 && len(a.detours) > 0 {
		a.insertHops()
		a.stale = true
	}
	return len(a.failed) == 0
}

// overfull reports whether more dwords are live at once than the bank has, which spares an attempt that must fail.
func (a *allocator) overfull() bool {
	room := int32(a.bank.size() - a.wholeFunction())
	if a.bank.kind == mir.SGPR {
		room += 2 // VCC
	}
	if len(a.lives.built) < 4*int(room) || a.bank.kind == mir.AGPR {
		return false
	}
	a.load = table.Sized(a.load, a.lives.length()+1)
	for i := range a.lives.built {
		if s := &a.lives.built[i]; s.reg.Virtual() && a.inBank(s.reg) {
			a.load[s.start]++
			a.load[s.end]--
		}
	}
	for _, change := range a.load {
		if room -= change; room < 0 {
			return true
		}
	}
	return false
}

func (a *allocator) enqueue() {
	a.queue = table.Room(a.queue, a.f.NumRegs()-int(mir.FirstVirtual))
	for r := mir.FirstVirtual; int(r) < a.f.NumRegs(); {
		tuple := a.f.Whole(r)
		r = tuple.End()
		if tuple.Kind != a.bank.kind || a.isSlot(tuple.Reg) {
			continue
		}
		if start, end := a.extent(tuple); start < end {
			a.queue = append(a.queue, uint64(^a.priority(tuple, start, end))<<32|uint64(tuple.Reg))
			for i := tuple.Reg; i < r; i++ {
				a.phys[i] = unassigned
			}
		}
	}
	a.queue, a.spareQueue = table.SortByHigh(a.queue, a.spareQueue)
}

// extent returns the first gap in which part of a tuple is live, and the one after the last.
func (a *allocator) extent(tuple mir.Operand) (start, end int32) {
	start = 1 << 30
	for r := tuple.Reg; r < tuple.End(); r++ {
		if list := a.lives.of(r); len(list) > 0 {
			start, end = min(start, list[0].start), max(end, list[len(list)-1].end)
		}
	}
	return start, end
}

// local reports whether a stretch of gaps lies inside one block.
func (a *allocator) local(start, end int32) bool {
	starts := a.lives.starts
	if len(starts) == 2 {
		return true
	}
	if i := a.block; i <= 0 || i >= len(starts) || start <= starts[i-1] || start > starts[i] {
		a.block, _ = slices.BinarySearch(starts, start)
	}
	return start != starts[a.block] && end < starts[a.block]
}

func (a *allocator) priority(tuple mir.Operand, start, end int32) uint32 {
	const lengthBits = 23
	p := uint32(1<<lengthBits - 1 - min(start, 1<<lengthBits-1))
	if a.bank.numPages() > 1 && a.low[tuple.Reg] {
		p |= 1 << 31
	}
	if a.order == tightly {
		return p | uint32(min(tuple.Size, 32))<<(lengthBits+1) | uint32(a.urgent[tuple.Reg])<<30
	}
	if !a.local(start, end) || int(end-start) > 2*a.bank.budget {
		p = p&(1<<31) | 1<<lengthBits | uint32(min(end-start, 1<<lengthBits-1))
	}
	p |= uint32(min(tuple.Size, 32)) << (lengthBits + 1)
	for _, h := range a.hints.Of(int(tuple.Reg - mir.FirstVirtual)) {
		if !h.with.Virtual() && (h.with != mir.Reg(isa.VCC) || p>>lengthBits&1 == 0) {
			p |= 1 << 30
		}
	}
	return p
}

// number returns a physical register's number in the bank; it is out of range for another bank's.
func (b *bank) number(r mir.Reg) int { return int(r) - int(b.first) }

func (b *bank) register(n int) isa.Reg { return b.first + isa.Reg(n) }

func (a *allocator) inBank(r mir.Reg) bool { return a.f.Whole(r).Kind == a.bank.kind && !a.isSlot(r) }

func (a *allocator) takeFixed() {
	for _, s := range a.lives.fixed {
		if a.inBank(s.reg) {
			a.page.take(s.start, s.end, a.bank.number(s.reg))
		}
	}
	for i, gap := range a.lives.calls {
		a.page.takeAll(gap, below(bankSize).without(a.keptAcross(a.lives.callers[i], a.bank.kind)))
	}
}

// placeLaneVGPRs gives each a register for the whole function: its inactive
// lanes matter, so it can never be shared, copied or spilled like other values.
func (a *allocator) placeLaneVGPRs() bool {
	for i := range a.wholeFunction() {
		n := a.cheapest(a.bank.usable.without(a.page.anywhere()), 1)
		if n < 0 {
			return false
		}
		a.page.take(0, int32(a.lives.length()), n)
		if i < len(a.f.Frame.LaneVGPRs) {
			a.f.Frame.LaneVGPRs[i] = mir.Reg(isa.V(n))
		} else {
			a.f.Frame.SpareVGPR = isa.V(n)
		}
	}
	return true
}

func (a *allocator) place(tuple mir.Operand) bool {
	size := int(tuple.Size)
	open, usable := multiples(alignment(a.f, tuple.Kind, size)), a.page.usable
	for i := range size {
		var busy regSet
		for _, s := range a.lives.of(tuple.Reg + mir.Reg(i)) {
			busy = busy.or(a.page.collect(s.start, s.end))
		}
		if i > 0 {
			busy, usable = busy.shifted(i), usable.and(a.page.usable.shifted(i))
		}
		open = open.without(busy)
	}
	free := open.and(usable)
	n := a.hinted(tuple, free, tuple.Kind == mir.SGPR && size == a.f.MaskSize() && open.has(int(isa.VCC)))
	if n < 0 {
		if a.order == tightly {
			n = snuggest(free, size)
		} else {
			n = a.cheapest(free, size)
		}
	}
	if n < 0 {
		return false
	}
	for i := range size {
		r := tuple.Reg + mir.Reg(i)
		a.phys[r] = a.bank.register(a.page.first + n + i)
		for _, s := range a.lives.of(r) {
			a.page.take(s.start, s.end, n+i)
		}
	}
	return true
}

// hinted returns the free place that the heaviest hint asks for, or -1.
func (a *allocator) hinted(tuple mir.Operand, free regSet, vccFree bool) int {
	best, heaviest := -1, float32(0)
	for _, h := range a.hints.Of(int(tuple.Reg - mir.FirstVirtual)) {
		with := h.with
		if with.Virtual() {
			with = mir.Reg(a.phys[with])
		}
		n := a.bank.number(with) - int(h.at) - a.page.first
		if with != mir.Reg(unassigned) && h.weight > heaviest && (free.has(n) || vccFree && n == int(isa.VCC)) {
			best, heaviest = n, h.weight
		}
	}
	return best
}

// snuggest returns the lowest free place, and if it can one at a multiple of the size, so that holes stay whole.
func snuggest(free regSet, size int) int {
	if n := free.and(multiples(min(1<<(bits.Len(uint(size))-1), 8))).lowest(); n >= 0 {
		return n
	}
	return free.lowest()
}

// cheapest returns the lowest free place, but avoids those that a callable function would have to save.
func (a *allocator) cheapest(free regSet, size int) int {
	if a.f.Role == mir.Callable {
		kept := a.bank.calleeSaved
		if n := free.without(kept).without(kept.shifted(size - 1)).lowest(); n >= 0 && size <= 8 {
			return n
		}
	}
	return free.lowest()
}
