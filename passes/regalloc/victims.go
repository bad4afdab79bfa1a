package regalloc

import (
	"github.com/wavepipe/wavepipe/mir"
)

// This is how the evictor chooses what to send away.

// makeRoom evicts dwords that are not pinned until a gap is within a limit.
func (a *allocator) makeRoom(limit int, gap int32) {
	for len(a.resident)+a.fixed > limit {
		victim, best := mir.Reg(0), float32(0)
		for _, r := range a.resident {
			if d := a.dword(r); d.pinned != a.stamp {
				if d.due <= gap || d.dueIn != a.loop {
					a.appraise(r, gap)
				}
				if score := float32(d.due-gap) / d.cost; score > best || score == best && r < victim {
					victim, best = r, score
				}
			}
		}
		if victim == 0 {
			return
		}
		// Half of a wide operand would leave a hole that is of little use.
		tuple, due := a.f.Whole(victim), a.dword(victim).due
		for r := tuple.Reg; r < tuple.End(); r++ {
			if d := a.dword(r); d.live > 0 && !d.away && d.pinned != a.stamp && d.due == due {
				a.sendAway(r, gap)
			}
		}
		a.f.Budget.Spend(len(a.resident) / placesPerStep)
	}
}

// appraise finds when a dword is next read, going round the loops that read it, and what it costs to evict.
func (a *allocator) appraise(r mir.Reg, gap int32) {
	const beyondLoop, deepest = 1 << 14, 8
	d, reads := a.dword(r), a.reads.Of(int(r-mir.FirstVirtual))
	next, penalty := firstFrom(reads, gap+1), int32(0)
	d.due, d.dueIn, d.cost = next, a.loop, 1
	for at := a.loop; at >= 0 && penalty < deepest*beyondLoop; at = a.places[at].outer {
		loop := &a.places[at]
		if next < loop.loopEnd {
			break
		}
		if first := firstFrom(reads, loop.start); first < loop.loopEnd {
			if _, carried := a.liveAt(r, loop.start); carried {
				d.due = loop.loopEnd + first - loop.start
				break
			}
		}
		penalty += beyondLoop
	}
	d.due += penalty
	if d.dirty != never && (a.loop < 0 || a.writtenIn(r, &a.places[a.loop])) {
		d.cost++ // a store as well
	}
	if !d.known && !a.hasSlot(r) {
		d.cost += 1 // and more scratch
	}
	if d.constant != nil {
		d.cost = 0.125
	}
}
