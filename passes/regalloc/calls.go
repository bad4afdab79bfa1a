package regalloc

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// A value outlives a call in a callee-saved register, or in one that the callees are known to leave
// alone. When those run out, a value that is used more often than it meets a call is "parked":
// stored before each call and loaded after it, and otherwise left in its register.
type parker struct {
	callWeights []float32                 // how often the calls before each one run, together
	parked      table.Groups[mir.Operand] // by call
}

// untouchedByCallees returns the bits of mir.ABI.Untouched that every callee has.
func (a *allocator) untouchedByCallees() uint64 {
	if a.f.CallsUnknown {
		return 0
	}
	untouched := ^uint64(0)
	for _, name := range a.f.Callees {
		callee, _ := a.c.Callee(name)
		untouched &= callee.Untouched
	}
	return untouched
}

func (a *allocator) noteEntrusted(untouched uint64) {
	for _, gap := range a.lives.calls {
		var taken regSet
		taken.add(a.taken.collect(gap, gap+1))
		a.f.Entrusted |= taken.w0 & untouched &^ a.bank.calleeSaved.w0
	}
}

// noteUntouched tells the callers what no instruction writes, less what lower-frame is going to.
func (a *allocator) noteUntouched(untouched uint64) {
	f := a.f
	for _, r := range f.Frame.LaneVGPRs {
		untouched &^= vgprBits(f.Whole(r))
	}
	if a.spareVGPRs > 0 {
		untouched &^= vgprBits(mir.Phys(f.Frame.SpareVGPR, 1))
	}
	if f.Role == mir.Callable {
		f.Untouched = untouched & (1<<firstCalleeSaved - 1)
	}
}

const firstCalleeSaved = 40

func vgprBits(o mir.Operand) uint64 { return (1<<o.Size - 1) << (o.Reg - mir.Reg(isa.V0)) }

// callsIn returns the range of the calls that a segment outlives.
func (a *allocator) callsIn(s segment) (from, to int) {
	from, _ = slices.BinarySearch(a.lives.calls, s.start)
	to, _ = slices.BinarySearch(a.lives.calls[from:], s.end)
	return from, from + to
}

// weighParking sets what it would cost to park each value.
func (a *allocator) weighParking() {
	if len(a.lives.calls) == 0 {
		return
	}
	a.callWeights = append(a.callWeights[:0], 0)
	for _, gap := range a.lives.calls {
		next, _ := slices.BinarySearch(a.lives.starts, gap)
		a.callWeights = append(a.callWeights, a.callWeights[len(a.callWeights)-1]+frequency(a.f.Layout[next-1]))
	}
	for _, s := range a.lives.built {
		if whole := a.f.Whole(s.reg); s.reg.Virtual() && whole.Kind == a.bank.kind {
			from, to := a.callsIn(s.segment)
			a.value(whole.Reg).parkingCost += 2 * (a.callWeights[to] - a.callWeights[from]) / float32(whole.Size)
		}
	}
}

func (v *value) betterParked() bool {
	return v.parkingCost > 0 && v.parkingCost < v.weight && v.constant == nil && !v.spilled
}

// parkDownTo makes room at a call by parking, as far as that is cheaper than spilling.
// It returns the dwords that are parked here, and whether it has chosen a new value.
func (a *allocator) parkDownTo(limit int) (dwords int, chosen bool) {
	if a.pressure <= limit {
		return 0, false
	}
	a.forgetDead()
	for _, r := range a.resident {
		if v := a.value(r); v.parked && !v.spilled {
			dwords += int(v.live)
		}
	}
	for a.pressure-dwords > limit {
		var cheapest *value
		for _, r := range a.resident {
			if v := a.value(r); !v.parked && v.betterParked() && (cheapest == nil || v.parkingCost < cheapest.parkingCost) {
				cheapest = v
			}
		}
		if cheapest == nil || a.pressure-dwords-a.cheaperSpills(cheapest.parkingCost) <= limit {
			break
		}
		cheapest.parked, dwords, chosen = true, dwords+int(cheapest.live), true
	}
	return dwords, chosen
}

// cheaperSpills returns the dwords in registers that cost less to spill than a price.
func (a *allocator) cheaperSpills(price float32) (dwords int) {
	for _, r := range a.resident {
		if v := a.value(r); v.spilled || !v.parked && !v.betterParked() && (v.weight <= price || v.constant != nil) {
			dwords += int(v.live)
		}
	}
	return dwords
}

// planParking lists what each call parks, and returns the offset of the room that all calls share.
func (a *allocator) planParking() (slot int32) {
	a.parked.Reset(len(a.lives.calls))
	for i := range a.values {
		if v := &a.values[i]; !v.parked || v.spilled {
			continue
		}
		tuple := a.f.Whole(mir.FirstVirtual + mir.Reg(i))
		for at := range int(tuple.Size) {
			for _, s := range a.lives.of(tuple.Reg + mir.Reg(at)) {
				call, end := a.callsIn(s)
				for a.f.Budget.Spend(end - call); call < end; call++ {
					a.parked.Add(call, tuple.Part(at, 1))
				}
			}
		}
	}
	a.parked.Finish()
	most := 0
	for call := range a.lives.calls {
		most = max(most, len(a.parked.Of(call)))
	}
	if most == 0 {
		return 0
	}
	return a.newSlot(a.bank.kind, most)
}

// park appends the stores that come before a call, or the loads that follow it.
func (a *allocator) park(op isa.Op, call int, slot int32) {
	for i, dword := range a.parked.Of(call) {
		a.out = append(a.out, a.access(op, dword, slot+4*int32(i)))
	}
}
