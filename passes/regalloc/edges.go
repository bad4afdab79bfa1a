package regalloc

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/mir"
)

// This is what the evictor does at the start and the end of a block.

// enter drops what some predecessor may not have in a register, and what a loop has no room for.
func (a *allocator) enter(p *place) {
	if since := a.places[p.firstPred].leaving(); a.returned > since {
		for _, r := range slices.Backward(a.resident) {
			if a.dword(r).from > since {
				a.endStay(r, p.entering(), 0)
			}
		}
	}
	if p.loopEnd == 0 {
		return
	}
	for _, r := range p.dropped {
		if d := a.dword(r); d.live > 0 && !d.away {
			a.endStay(r, p.entering(), 0)
		}
	}
	p.entered = append(p.entered[:0], a.resident...)
	for _, r := range a.resident {
		if d := a.dword(r); a.writtenIn(r, p) {
			d.dirty = min(d.dirty, p.entering())
		}
	}
}

func (a *allocator) writtenIn(r mir.Reg, header *place) bool {
	return firstFrom(a.writes.Of(int(r-mir.FirstVirtual)), header.start) < header.loopEnd
}

// leave brings back what the blocks that follow are to find in registers.
func (a *allocator) leave(p *place, b *mir.Block) {
	a.stamp++
	a.evictUrged(betweenBlocks, p.exit-1)
	for _, s := range a.succs(b) {
		switch next := &a.places[a.placeOf[s]]; {
		case next.start <= p.start:
			for i, r := range next.entered {
				if a.dword(r).away {
					next.dropped, a.again = append(table.Spare(next.dropped, len(next.entered)-i), r), true
				}
				a.bringBack(r, p.exit)
			}
		case a.isWaterfall(a.f.Blocks[s]):
			for _, in := range a.f.Blocks[s].Insts {
				a.admit(in.Sources(), p.exit)
			}
		case next.loopEnd > 0 && len(a.stays) > 0:
			a.preload(p, a.placeOf[s])
		}
	}
	a.makeRoom(a.limit, p.exit-1)
}

// preload brings back what a loop reads before the loop begins, as far as the values that it leaves alone can make
// room.
func (a *allocator) preload(p *place, header int32) {
	loop, room := &a.places[header], a.limit-a.fixed
	for _, r := range a.resident {
		if firstFrom(a.reads.Of(int(r-mir.FirstVirtual)), loop.start) < loop.loopEnd {
			a.dword(r).pinned, room = a.stamp, room-1
		}
	}
	for _, r := range loop.dropped {
		a.dword(r).barred = a.stamp
	}
	for i := header; int(i) < len(a.places) && a.places[i].start < loop.loopEnd && room > 0; i++ {
		// What lies two loops further in is left to those loops, which keeps the work linear.
		if inner := &a.places[i]; i > header && inner.loopEnd > 0 && inner.outer != header {
			i = int32(a.placeAt(inner.loopEnd - 1))
			continue
		}
		for _, in := range a.f.Layout[i].Insts {
			for _, o := range in.Sources() {
				if int(o.Size) <= room && a.mine(o) {
					room -= a.preloadOperand(o, loop, p.exit)
				}
			}
		}
	}
}

func (a *allocator) preloadOperand(o mir.Operand, loop *place, pos int32) (dwords int) {
	for r := o.Reg; r < o.End(); r++ {
		if d := a.dword(r); d.away && d.leaves < betweenBlocks && d.barred != a.stamp {
			if _, live := a.liveAt(r, loop.start); live {
				a.bringBack(r, pos)
				dwords++
			}
		}
	}
	return dwords
}
