package regalloc

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/mir"
)

// The evictor decides when each dword is in a register. It walks the layout and keeps count; wherever the dwords
// are too many it sends away the one whose next use is furthest off for its cost, and it brings one back for a use.
// So a life becomes a series of stays, and a value that one loop has no room for still stays in another.
//
// No edge is ever split. A dword enters a block in a register only if it has been there since the end of the block's
// earliest predecessor, and so at the end of them all. What enters a loop's header is brought back at the latch. If
// anything had to be, the walk is made again with that left out at the header, so that it leaves before the loop.
type evictor struct {
	surveyed
	stays    []stay
	resident []mir.Reg // live, and not away
	fixed    int       // live physical registers
	limit    int
	at       int32 // the place
	loop     int32 // the header of the innermost loop, or -1
	stamp    int32 // of the dwords that may not be evicted now
	returned moment
	again    bool
	lastWalk bool // no other may follow
}

// A moment is finer than a gap: a block is entered, then dwords come and go in each of its gaps, and then it is left.
type moment = int32

const never = 1 << 30

func (p *place) entering() moment { return 2 * p.start }
func (p *place) leaving() moment  { return 2*p.end - 1 }
func during(gap int32) moment     { return 2*gap + 1 }

// A stay is a time in which a dword has a register whenever it is live.
type stay struct {
	reg      mir.Reg
	from, to moment
	dirty    moment // from when its slot may not hold its value
	reloadAt int32  // the position before which it is brought back, or 0 if a write begins the stay
	storeAt  int32  // where it can be stored, if it ends inside a block
}

// urge says when a dword leaves its register. Each includes those before it.
type urge uint8

const (
	whenFull urge = iota
	atCalls
	betweenBlocks
	always
)

type dword struct {
	constant *mir.Inst // its only definition, if that can be repeated in place of a reload
	defined  bool
	leaves   urge
	known    bool // it has been away, in this walk or an earlier one
	walked
}

// walked is what each walk finds anew.
type walked struct {
	stay
	away, split    bool
	live           int8
	index          int32 // in resident
	barred, pinned int32 // stamps
	written        int32 // the position after its latest write
	due, dueIn     int32 // the distance to its next use, as a position, and the loop that this was found in
	cost           float32
}

// evict finds stays that keep the pressure within a limit, and reports whether any dword leaves its register.
func (a *allocator) evict(limit int) bool {
	const walks = 3
	a.limit, a.again = limit, true
	for walk := 0; walk < walks && a.again; walk++ {
		a.stays, a.resident, a.fixed, a.returned, a.again = a.stays[:0], a.resident[:0], 0, 0, false
		a.stamp, a.lastWalk = 0, walk == walks-1
		for i := range a.dwords {
			a.dwords[i].walked = walked{stay: stay{dirty: never}}
		}
		for i, b := range a.f.Layout {
			a.walkBlock(int32(i), b)
		}
	}
	for i := range a.dwords {
		if d := &a.dwords[i]; d.split && !d.away {
			a.endStay(mir.FirstVirtual+mir.Reg(i), never, 0)
		}
	}
	return len(a.stays) > 0
}

func (a *allocator) walkBlock(index int32, b *mir.Block) {
	p := &a.places[index]
	if a.at, a.loop = index, p.outer; p.loopEnd > 0 {
		a.loop = index
	}
	a.advance(p.start)
	if a.bank.kind != mir.SGPR && b.LeavesVectorsAlone() {
		return
	}
	a.enter(p)
	pos, settled := p.start+1, a.isWaterfall(b)
	for i, in := range b.Insts {
		if pos == p.exit {
			break
		}
		early := earlyClobber(a.f, in, in.Info().Traits)
		if a.stamp++; !a.storesWhatIsAway(in) {
			a.admit(in.Sources(), pos)
		}
		if early {
			a.define(in, pos, pos-1)
		}
		a.makeRoom(a.limit, pos-1)
		if a.advance(pos); in.Op == mir.Call {
			a.stamp++
			a.evictUrged(atCalls, pos)
			kept := a.bank.usable.and(a.keptAcross(in, a.bank.kind))
			a.makeRoom(min(a.limit, kept.count()-a.wholeFunction()), pos)
			pos++
			a.advance(pos)
		}
		a.stamp++
		a.define(in, pos, pos)
		if i+1 < len(b.Insts) && earlyClobber(a.f, b.Insts[i+1], b.Insts[i+1].Info().Traits) {
			a.pin(b.Insts[i+1].Defs()) // they are live, but hold nothing yet
		}
		a.makeRoom(a.limit, pos)
		if settled = settled && !in.WritesExec(); !settled {
			a.evictMentioned(in, b.Insts[i+1:], pos)
		}
		pos++
	}
	if len(a.succs(b)) > 0 {
		a.leave(p, b)
	}
	for ; pos < p.end; pos++ {
		a.advance(pos)
	}
}

// storesWhatIsAway picks out a store of an earlier round that has no more to do.
func (a *allocator) storesWhatIsAway(in *mir.Inst) bool {
	if in.Op != mir.Spill || !in.NamesSlot() || !a.mine(in.Args[1]) {
		return false
	}
	for r := in.Args[1].Reg; r < in.Args[1].End(); r++ {
		if !a.dword(r).away {
			return false
		}
	}
	return true
}

// advance moves the count into a gap.
func (a *allocator) advance(gap int32) {
	for _, c := range a.changes.Of(int(gap)) {
		if !c.reg.Virtual() {
			a.fixed += int(c.by)
			continue
		}
		d := a.dword(c.reg)
		if d.live += c.by; !d.away && d.live == 1 && c.by > 0 {
			a.list(c.reg)
		} else if !d.away && d.live == 0 {
			a.unlist(c.reg)
		}
	}
}

func (a *allocator) list(r mir.Reg) {
	d := a.dword(r)
	d.index, d.due, a.resident = int32(len(a.resident)), 0, append(a.resident, r)
}

func (a *allocator) unlist(r mir.Reg) {
	last, index := a.resident[len(a.resident)-1], a.dword(r).index
	a.resident[index], a.dword(last).index = last, index
	a.resident = a.resident[:len(a.resident)-1]
}

func (a *allocator) pin(operands []mir.Operand) {
	for _, o := range operands {
		for r := o.Reg; r < o.End() && a.mine(o); r++ {
			a.dword(r).pinned = a.stamp
		}
	}
}

// admit has the live dwords of some operands in registers before a position.
func (a *allocator) admit(operands []mir.Operand, pos int32) {
	for _, o := range operands {
		for r := o.Reg; r < o.End() && a.mine(o); r++ {
			a.bringBack(r, pos)
		}
	}
}

func (a *allocator) bringBack(r mir.Reg, pos int32) {
	d := a.dword(r)
	if d.pinned, d.due = a.stamp, 0; d.away && d.live > 0 {
		a.beginStay(r, pos-1, pos)
	}
}

// define notes the results of the instruction at a position, which take their registers in a gap.
func (a *allocator) define(in *mir.Inst, pos, gap int32) {
	for _, o := range in.Defs() {
		for r := o.Reg; r < o.End() && a.mine(o); r++ {
			d := a.dword(r)
			if d.away {
				a.beginStay(r, gap, 0)
			}
			if d.pinned, d.due, d.written = a.stamp, 0, pos+1; in.Op != mir.Reload {
				d.dirty = min(d.dirty, during(gap))
			}
		}
	}
}

func (a *allocator) beginStay(r mir.Reg, gap, reloadAt int32) {
	d := a.dword(r)
	d.away, d.stay, a.returned = false, stay{from: during(gap), dirty: never, reloadAt: reloadAt}, during(gap)
	if d.written = max(d.written, reloadAt); d.live > 0 {
		a.list(r)
	}
}

func (a *allocator) endStay(r mir.Reg, to moment, storeAt int32) {
	d := a.dword(r)
	if d.live > 0 {
		a.unlist(r)
	}
	d.away, d.split, d.known, d.reg, d.to, d.storeAt = true, true, true, r, to, storeAt
	if !a.again || a.lastWalk || len(a.stays) == 0 { // of a walk that is made again, it only matters that it has some
		a.stays = table.Append(a.stays, d.stay)
	}
}

// sendAway evicts a dword in a gap. Its register is free from its last mention.
func (a *allocator) sendAway(r mir.Reg, gap int32) {
	a.endStay(r, during(gap), max(a.dword(r).written, a.places[a.at].start+1))
}

func (a *allocator) evictUrged(least urge, gap int32) {
	for _, r := range slices.Backward(a.resident) {
		if a.dword(r).leaves >= least {
			a.sendAway(r, gap)
		}
	}
}

// evictMentioned sends away the operands that always leave, except those that the next instruction has begun to write.
func (a *allocator) evictMentioned(in *mir.Inst, rest []*mir.Inst, gap int32) {
	for _, o := range in.Args {
		for r := o.Reg; r < o.End() && a.mine(o); r++ {
			if d := a.dword(r); d.leaves == always && !d.away && d.live > 0 &&
				(len(rest) == 0 || !slices.ContainsFunc(rest[0].Defs(), mir.Regs(o.Kind, r, 1).Overlaps)) {
				a.sendAway(r, gap)
			}
		}
	}
}
