package r600

import (
	"encoding/binary"

	"github.com/wavepipe/wavepipe/isa/r600"
)

// runGroup reads all of a group's sources before it writes any result, and reports whether it holds a barrier.
func (w *wave) runGroup(group []slotted) (barrier bool) {
	var results [5]lanes
	var enabled [5]mask
	pops := false
	for i := range group {
		a := &group[i]
		w.begin(a.at, a, w.counterOf(a))
		on := w.active & [...]mask{^mask(0), 0, ^w.predicate, w.predicate}[a.Predicate]
		var in [3]lanes
		for n, o := range a.Sources() {
			w.read(&in[n], o, on)
			pops = pops || o.Sel == r600.Queue
		}
		switch enabled[i] = on; {
		case a.Op == r600.GroupBarrier:
			barrier = true
		case a.Op.Is(r600.LDS):
			w.accessLDS(a.Op, &in, on)
		default:
			for lane := range on.each {
				results[i][lane] = compute(a.Op, in[0][lane], in[1][lane], in[2][lane])
			}
		}
	}
	if pops {
		w.queue = w.queue[:copy(w.queue, w.queue[1:])]
	}
	for i := range group {
		w.write(&group[i], &results[i], enabled[i])
	}
	for i := range group {
		if group[i].Op == r600.MovA {
			w.address = results[i]
		}
	}
	return barrier
}

func (w *wave) counterOf(a *slotted) *uint64 {
	switch counts := &w.stats.Instructions; {
	case a.Op == r600.GroupBarrier:
		return &counts.Control
	case a.Op.Is(r600.LDS):
		return &counts.LDS
	case a.slot == trans:
		return &counts.Trans
	default:
		return &counts.VALU
	}
}

// register returns a lane's part of a register operand.
func (w *wave) register(o r600.Operand, lane int) *uint32 {
	index := uint32(o.Sel)
	if o.Relative {
		if index += w.address[lane]; index >= w.gprs {
			w.fail("register-count", "in lane %d, %s is register %d, and the config section has %d", lane, o, int32(index), w.gprs)
			index = 0
		}
	}
	return &w.registers[index][o.Chan][lane]
}

func (w *wave) read(to *lanes, o r600.Operand, on mask) {
	switch {
	case o.Relative:
		for lane := range on.each {
			to[lane] = *w.register(o, lane)
		}
	case o.Sel < r600.GPRs:
		*to = w.registers[o.Sel][o.Chan]
	case o.Sel == r600.PV:
		*to = w.previous[o.Chan]
	case o.Sel == r600.PS:
		*to = w.previous[trans]
	case o.Sel == r600.Queue:
		*to = w.queue[0]
	default:
		value, inline := o.Constant()
		if !inline {
			value = binary.LittleEndian.Uint32(w.parameters[16*int(o.Sel-r600.KC0)+4*int(o.Chan):])
		}
		for lane := range to {
			to[lane] = value
		}
	}
	if !o.Abs && !o.Neg {
		return
	}
	for lane := range to {
		if o.Abs {
			to[lane] &^= signBit
		}
		if o.Neg {
			to[lane] ^= signBit
		}
	}
}

func (w *wave) write(a *slotted, result *lanes, on mask) {
	w.at, w.current = a.at, a
	var holds mask
	for lane := range on.each {
		value := result[lane]
		if a.Op.Is(r600.SetsPredicate) { // the result is 0.0 where the condition holds
			holds |= mask(value&1) << lane
			value = ^value & one
		}
		if a.Clamp {
			value = compute(r600.MinDX10, compute(r600.MaxDX10, value, 0, 0), one, 0)
		}
		if w.previous[a.slot][lane] = value; a.Write {
			*w.register(a.Dst, lane) = value
		}
	}
	if a.UpdatePred {
		w.predicate = w.predicate&^on | holds
	}
	if a.UpdateExec {
		w.afterClause = w.afterClause&^on | holds
	}
}
