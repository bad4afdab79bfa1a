package regalloc

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/mir"
)

// All pieces of a tuple share its slot. Slots whose lives do not meet share memory, dword by dword.
type slots struct {
	slotOf    []mir.Reg // by virtual dword
	unplaced  []uint64  // the start of a slot's life, and the slot
	offsets   []int32   // by virtual tuple
	busyUntil []int32   // by dword of memory
}

// aSlot is the origin of a register that stands for a slot.
const aSlot mir.Reg = 1

func (a *allocator) isSlot(r mir.Reg) bool { return a.origin[r] == aSlot }

func (a *allocator) hasSlot(r mir.Reg) bool {
	r = cmp.Or(a.origin[r], r)
	return int(r) < len(a.slotOf) && a.slotOf[r] != 0
}

// slotFor returns the part of a slot for some registers. That of a vector is an AGPR, which is live along the same
// graph, and which the scheduler does not count among the VGPRs.
func (a *allocator) slotFor(regs mir.Operand) mir.Operand {
	r, kind := cmp.Or(a.origin[regs.Reg], regs.Reg), mir.AGPR
	if regs.Kind == mir.SGPR {
		kind = mir.SGPR
	}
	if !a.hasSlot(r) {
		tuple := a.f.Whole(r)
		slot := a.newReg(kind, int(tuple.Size))
		a.slotOf = table.Grown(a.slotOf, int(tuple.End()))
		for i := range mir.Reg(tuple.Size) {
			a.slotOf[tuple.Reg+i], a.origin[slot+i] = slot+i, aSlot
		}
		a.c.Count("values spilled", 1)
	}
	return mir.Regs(kind, a.slotOf[r], int(regs.Size))
}

// placeSlots gives the slots of scalars their lanes, or those of vectors their memory, and puts offsets in their stead.
func (a *allocator) placeSlots(scalar bool) {
	f := a.f
	if len(a.slotOf) == 0 {
		return
	}
	a.unplaced, a.busyUntil, a.offsets = a.unplaced[:0], a.busyUntil[:0], table.Sized(a.offsets, f.NumRegs())
	for _, r := range a.slotOf {
		if slot := f.Whole(r); r != 0 && r == slot.Reg && (slot.Kind == mir.SGPR) == scalar {
			start, _ := a.extent(slot)
			a.unplaced = append(a.unplaced, uint64(start)<<32|uint64(r))
		}
	}
	slices.Sort(a.unplaced)
	for _, key := range a.unplaced {
		a.offsets[uint32(key)] = a.placeSlot(f.Whole(mir.Reg(uint32(key))))
	}
	base, stored := int32(0), &f.Frame.SpilledSGPRs
	if scalar {
		a.lanes = len(a.busyUntil)
	} else if stored = &f.Frame.SpilledVGPRs; len(a.busyUntil) > 0 {
		base = int32(f.Frame.Size+3) &^ 3
		f.Frame.Size = int(base) + 4*len(a.busyUntil)
	}
	for _, b := range f.Layout {
		for _, in := range b.Insts {
			if !in.NamesSlot() || (in.Args[0].Kind == mir.SGPR) != scalar {
				continue
			}
			regs, slot := in.Args[0], in.Args[1]
			if in.Op == mir.Spill {
				regs, slot, in.NumDefs = slot, regs, 0
				*stored += int(regs.Size)
			}
			first := f.Whole(slot.Reg).Reg
			in.Args, in.Offset = append(in.Args[:0], regs), base+4*(a.offsets[first]+int32(slot.Reg-first))
		}
	}
}

// placeSlot returns the first dword of memory at which the used parts of a slot are free.
func (a *allocator) placeSlot(slot mir.Operand) int32 {
	const tries = 1024 // which keep the work linear
	type part struct{ at, start, end int32 }
	used := make([]part, 0, 64)
	for at := range int(slot.Size) {
		if start, end := a.extent(slot.Part(at, 1)); start < end {
			used = append(used, part{int32(at), start, end})
		}
	}
	if len(used) == 0 {
		return 0
	}
	n := int32(max(len(a.busyUntil)-tries, 0)) - used[0].at
	busy := func(p part) bool { return int(n+p.at) < len(a.busyUntil) && a.busyUntil[n+p.at] > p.start }
	for slices.ContainsFunc(used, busy) {
		n++
	}
	for _, p := range used {
		a.busyUntil = table.Grown(a.busyUntil, int(n+p.at)+1)
		a.busyUntil[n+p.at] = p.end
	}
	return n
}
