package regalloc

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/mir"
)

// evictor decides what to spill, in one walk that keeps count of the dwords in registers.
// Wherever they are too many it evicts the value whose next use is furthest off for its cost.
//
// A spilled value is in memory between blocks. Inside a block it is reloaded for its first
// use and stays until it is evicted again, so its life splits into pieces, each a new register.
type evictor struct {
	values   []value // by virtual tuple
	mentions table.Groups[int32]
	changes  table.Groups[change]
	cuts     table.Groups[int32] // by virtual tuple: the mentions after which it is evicted
	resident []mir.Reg
	reloaded []mir.Reg // spilled values that have come back in this block
	pressure int
}

type value struct {
	weight      float32 // how often the blocks that mention it run
	parkingCost float32
	constant    *mir.Inst // its only definition, if that can be repeated in place of a reload
	defs        int32
	next        int32 // index of its next mention
	lastBlock   int32
	live        int16
	resident    bool // it counts towards the pressure
	listed      bool
	spilled     bool
	parked      bool
	always      bool // evicted after every mention
}

// change is a dword of a tuple, or a physical register, coming to life or dying.
type change struct {
	tuple mir.Reg
	by    int16
}

func (a *allocator) value(r mir.Reg) *value { return &a.values[r-mir.FirstVirtual] }

// chooseSpills marks values as spilled, and reports whether another round can do better.
func (a *allocator) chooseSpills(round int) bool {
	a.surveyValues()
	a.cuts.Reset(len(a.values))
	// Values with gaps in their lives can defeat any order, however low the pressure.
	progress := false
	for _, r := range a.failed {
		if round > 1 && !a.local(a.extent(a.f.Whole(r))) && a.origin[r] == 0 {
			v := a.value(r)
			v.parked = v.betterParked()
			v.spilled, progress = !v.parked, true
		}
	}
	// Tuples leave holes, so aim a little lower each round.
	limit := a.bank.usable.count() - a.wholeFunction()
	progress = a.relievePressure(limit-min(2*round, limit/4)) || progress
	a.cuts.Finish()
	if progress && round < patientRounds {
		return true
	}
	for _, r := range a.failed {
		v := a.value(r)
		if start, end := a.extent(a.f.Whole(r)); a.origin[r] == 0 || end-start > 2*int32(a.f.Whole(r).Size)+4 {
			v.spilled, v.always, progress = true, true, true
		} else if !a.urgent[r] {
			a.urgent[r], progress = true, true
		}
	}
	return progress || round < maxRounds/2
}

func (a *allocator) wholeFunction() int {
	if a.bank.kind == mir.VGPR {
		return len(a.f.Frame.LaneVGPRs) + a.spareVGPRs
	}
	return 0
}

func (a *allocator) surveyValues() {
	f := a.f
	a.values = table.Sized(a.values, f.NumRegs()-int(mir.FirstVirtual))
	a.mentions.Reset(len(a.values))
	for i, b := range f.Layout {
		pos := a.lives.starts[i] + 1
		for _, in := range b.Insts {
			for n := range in.Args {
				o := &in.Args[n]
				if o.Kind != a.bank.kind || !o.Reg.Virtual() {
					continue
				}
				whole := f.Whole(o.Reg)
				v := a.value(whole.Reg)
				a.mentions.Add(int(whole.Reg-mir.FirstVirtual), pos)
				if v.lastBlock != int32(i+1) {
					v.weight, v.lastBlock = v.weight+frequency(b), int32(i+1)
				}
				if n < int(in.NumDefs) {
					v.constant = nil
					if v.defs++; v.defs == 1 && in.Op == mir.Copy && in.Args[1].IsImm() && o.Size == whole.Size {
						v.constant = in
					}
				}
			}
			pos += width(in)
		}
	}
	a.mentions.Finish()
	a.weighParking()

	a.changes.Reset(a.lives.length() + 1)
	for _, s := range a.lives.built {
		if whole := f.Whole(s.reg); whole.Kind == a.bank.kind && (s.reg.Virtual() || a.bank.usable.has(a.bank.number(s.reg))) {
			a.changes.Add(int(s.start), change{whole.Reg, 1})
			a.changes.Add(int(s.end), change{whole.Reg, -1})
		}
	}
	a.changes.Finish()
}

func (a *allocator) relievePressure(limit int) (evicted bool) {
	acrossCall := min(limit, a.bank.usable.and(a.bank.outlivesCalls).count()-a.wholeFunction())
	a.resident, a.reloaded, a.pressure = a.resident[:0], a.reloaded[:0], 0
	for i, b := range a.f.Layout {
		pos, end := a.lives.starts[i], a.lives.starts[i+1]
		for _, r := range a.reloaded {
			a.leave(r)
		}
		a.reloaded = a.reloaded[:0]
		a.advance(pos)
		for _, in := range b.Insts {
			pos++
			a.admit(in.Sources())
			if earlyClobber(a.f, in, in.Info().Traits) {
				a.admit(in.Defs())
			}
			evicted = a.evictDownTo(limit, pos, end, b, in.Args) || evicted
			a.advance(pos)
			if in.Op == mir.Call {
				parked, chosen := a.parkDownTo(acrossCall)
				evicted = a.evictDownTo(acrossCall+parked, pos+1, end, b, nil) || chosen || evicted
				pos++
				a.advance(pos)
			}
			a.admit(in.Defs())
			evicted = a.evictDownTo(limit, pos+1, end, b, in.Defs()) || evicted
		}
	}
	return evicted
}

// advance moves the count into the gap after pos.
func (a *allocator) advance(pos int32) {
	for _, c := range a.changes.Of(int(pos)) {
		if !c.tuple.Virtual() {
			a.pressure += int(c.by)
			continue
		}
		v := a.value(c.tuple)
		v.live += c.by
		if v.resident {
			a.pressure += int(c.by)
		}
		if c.by > 0 && (v.resident || !v.spilled) {
			a.arrive(c.tuple)
		}
	}
}

func (a *allocator) admit(operands []mir.Operand) {
	for _, o := range operands {
		if o.Kind == a.bank.kind && o.Reg.Virtual() {
			a.arrive(a.f.Whole(o.Reg).Reg)
		}
	}
}

func (a *allocator) arrive(r mir.Reg) {
	v := a.value(r)
	if !v.resident {
		v.resident = true
		a.pressure += int(v.live)
		if v.spilled {
			a.reloaded = append(a.reloaded, r)
		}
	}
	if !v.listed {
		v.listed = true
		a.resident = append(a.resident, r)
	}
}

func (a *allocator) leave(r mir.Reg) {
	if v := a.value(r); v.resident {
		v.resident = false
		a.pressure -= int(v.live)
	}
}

func (a *allocator) forgetDead() {
	a.resident = slices.DeleteFunc(a.resident, func(r mir.Reg) bool {
		v := a.value(r)
		v.listed = v.resident && v.live > 0
		return !v.listed
	})
}

// evictDownTo evicts values, except those in keep, until the gap before pos is within the limit.
// Keep is nil at a call, where a parked value takes no room.
func (a *allocator) evictDownTo(limit int, pos, blockEnd int32, b *mir.Block, keep []mir.Operand) (evicted bool) {
	if a.pressure <= limit && len(a.resident) < 4*bankSize {
		return false
	}
	a.forgetDead()
	for a.pressure > limit {
		victim, best := mir.Reg(0), float32(0)
		for _, r := range a.resident {
			if v := a.value(r); keep == nil && v.parked && !v.spilled {
				continue
			}
			if score := a.worthEvicting(r, pos, blockEnd, b); score > best && !mentions(keep, a.f.Whole(r)) {
				victim, best = r, score
			}
		}
		if victim == 0 {
			break
		}
		v := a.value(victim)
		if v.next > 0 {
			a.cuts.Add(int(victim-mir.FirstVirtual), a.mentions.Of(int(victim - mir.FirstVirtual))[v.next-1])
		}
		a.leave(victim)
		v.spilled, evicted = true, true
	}
	return evicted
}

func mentions(operands []mir.Operand, tuple mir.Operand) bool {
	for i := range operands {
		if operands[i].Overlaps(tuple) {
			return true
		}
	}
	return false
}

func (a *allocator) worthEvicting(r mir.Reg, pos, blockEnd int32, b *mir.Block) float32 {
	v, places := a.value(r), a.mentions.Of(int(r-mir.FirstVirtual))
	if !v.resident {
		return 0
	}
	for int(v.next) < len(places) && places[v.next] < pos {
		v.next++
	}
	const beyondBlock = 200
	distance, cost := float32(blockEnd-pos+beyondBlock), v.weight
	if int(v.next) < len(places) && places[v.next] < blockEnd {
		distance = float32(places[v.next] - pos + 1)
	}
	if v.spilled {
		cost = frequency(b) / 2
	}
	if v.constant != nil {
		cost /= 8
	}
	return distance / cost
}
