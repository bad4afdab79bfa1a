package regalloc

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// spiller rewrites the values that the evictor chose. A store stands directly after the
// definition and a reload directly before the use, so both run with that instruction's lanes.
type spiller struct {
	pieces  []piece // by virtual tuple
	spilled []mir.Reg
	out     []*mir.Inst
	stores  []*mir.Inst
}

// piece is the register that stands for a spilled value for now.
type piece struct {
	reg     mir.Reg // stands for the dword at
	at      uint8
	size    uint8
	present uint64 // the dwords of the value that it holds
	until   int32  // the position after which it ends
	slot    int32
}

func (a *allocator) insertSpillCode() {
	a.pieces = table.Sized(a.pieces, len(a.values))
	a.assignSlots()
	call, parking := 0, a.planParking()
	for i, b := range a.f.Layout {
		pos, end := a.lives.starts[i]+1, a.lives.starts[i+1]
		a.out = a.out[:0]
		for _, in := range b.Insts {
			if in.Op != mir.Call {
				a.rewriteSpilled(in, pos, end)
			} else {
				a.park(mir.Spill, call, parking)
				a.rewriteSpilled(in, pos, end)
				a.park(mir.Reload, call, parking)
				call++
			}
			pos += width(in)
		}
		a.f.SetInsts(b, a.out)
	}
	n := a.f.NumRegs()
	a.origin, a.urgent = table.Grown(a.origin, n), table.Grown(a.urgent, n)
	for len(a.phys) < n {
		a.phys = append(a.phys, unassigned)
	}
}

// assignSlots lets values of one size share a slot when their lives do not meet.
func (a *allocator) assignSlots() {
	a.spilled = a.spilled[:0]
	for i := range a.values {
		if v := &a.values[i]; v.spilled && v.constant == nil {
			a.spilled = append(a.spilled, mir.FirstVirtual+mir.Reg(i))
		}
	}
	a.c.Count("values spilled", len(a.spilled))
	start := func(r mir.Reg) int32 { s, _ := a.extent(a.f.Whole(r)); return s }
	slices.SortStableFunc(a.spilled, func(x, y mir.Reg) int { return cmp.Compare(start(x), start(y)) })
	busyUntil := map[uint8]*table.Heap[int64]{}
	for _, r := range a.spilled {
		tuple := a.f.Whole(r)
		from, to := a.extent(tuple)
		slots := busyUntil[tuple.Size]
		if slots == nil {
			slots = new(table.Heap[int64])
			busyUntil[tuple.Size] = slots
		}
		var slot int32
		if len(*slots) > 0 && int32((*slots)[0]>>32) < from {
			slot = int32(slots.Pop())
		} else {
			slot = a.newSlot(tuple.Kind, int(tuple.Size))
		}
		slots.Push(int64(to)<<32 | int64(slot))
		a.pieces[r-mir.FirstVirtual].slot = slot
	}
}

func (a *allocator) newSlot(bank mir.Kind, dwords int) (offset int32) {
	if bank == mir.SGPR {
		a.lanes += dwords
		return int32(4 * (a.lanes - dwords))
	}
	offset = int32(a.f.Frame.Size+3) &^ 3
	a.f.Frame.Size = int(offset) + 4*dwords
	return offset
}

func (a *allocator) isSpilled(o mir.Operand) bool {
	return o.Kind == a.bank.kind && o.Reg.Virtual() && a.value(a.f.Whole(o.Reg).Reg).spilled
}

func (a *allocator) rewriteSpilled(in *mir.Inst, pos, blockEnd int32) {
	if in.Op == mir.Copy && a.isSpilled(in.Args[0]) && a.value(a.f.Whole(in.Args[0].Reg).Reg).constant != nil {
		return
	}
	first := len(a.out)
	a.stores = a.stores[:0]
	for i := len(in.Args) - 1; i >= 0; i-- { // sources before definitions
		o := &in.Args[i]
		if !a.isSpilled(*o) {
			continue
		}
		tuple := a.f.Whole(o.Reg)
		p, at := a.pieceAt(tuple, in, pos, blockEnd), uint8(o.Reg-tuple.Reg)
		if i < int(in.NumDefs) {
			p.present |= (1<<o.Size - 1) << at
			a.store(p, tuple, at, o.Size, pos)
		} else {
			a.reload(p, tuple, at, o.Size)
		}
		o.Reg = p.reg + mir.Reg(at-p.at)
	}
	a.out = append(append(a.out, in), a.stores...)
	for _, added := range a.out[first:] {
		// Only scalar values appear in terminators, and their spills do not depend on EXEC.
		added.Flags |= in.Flags & mir.Terminator
	}
}

// pieceAt returns the piece of a value that an instruction mentions, starting a new one if need be.
func (a *allocator) pieceAt(tuple mir.Operand, in *mir.Inst, pos, blockEnd int32) *piece {
	index := int(tuple.Reg - mir.FirstVirtual)
	p := &a.pieces[index]
	if p.until >= pos {
		return p
	}
	p.until, p.present, p.at, p.size = blockEnd-1, 0, 0, tuple.Size
	cuts := a.cuts.Of(index)
	if i, _ := slices.BinarySearch(cuts, pos); i < len(cuts) {
		p.until = min(p.until, cuts[i])
	}
	if a.values[index].always {
		p.until = pos
	}
	if p.until == pos && a.values[index].constant == nil {
		p.at, p.size = a.mentionedPart(tuple, in)
	}
	p.reg = a.f.NewReg(tuple.Kind, int(p.size)).Reg
	a.origin = table.Grown(a.origin, a.f.NumRegs())
	for i := range mir.Reg(p.size) {
		from := tuple.Reg + mir.Reg(p.at) + i
		a.origin[p.reg+i] = cmp.Or(a.origin[from], from)
	}
	return p
}

// mentionedPart returns the run of a tuple that an instruction needs, keeping its operands aligned.
func (a *allocator) mentionedPart(tuple mir.Operand, in *mir.Inst) (at, size uint8) {
	from, to, align := tuple.End(), tuple.Reg, 1
	for _, o := range in.Args {
		if o.Overlaps(tuple) {
			from, to = min(from, o.Reg), max(to, o.End())
			align = max(align, alignment(a.f, o.Kind, int(o.Size)))
		}
	}
	at = uint8(from-tuple.Reg) &^ uint8(align-1)
	return at, uint8(to-tuple.Reg) - at
}

func (p *piece) part(kind mir.Kind, at, size uint8) mir.Operand {
	return mir.Regs(kind, p.reg+mir.Reg(at-p.at), int(size))
}

func (a *allocator) reload(p *piece, tuple mir.Operand, at, size uint8) {
	if def := a.value(tuple.Reg).constant; def != nil {
		if p.present == 0 {
			p.present = 1
			again := a.f.New(mir.Copy, p.part(tuple.Kind, 0, tuple.Size), def.Args[1])
			a.out = append(a.out, again)
		}
		return
	}
	for from, end := at, at+size; from < end; from++ {
		to := from
		for to < end && p.present>>to&1 == 0 {
			p.present |= 1 << to
			to++
		}
		if to > from {
			a.out = append(a.out, a.access(mir.Reload, p.part(tuple.Kind, from, to-from), p.slot+4*int32(from)))
			from = to
		}
	}
}

// store saves the dwords just written, if any of them outlives the piece.
func (a *allocator) store(p *piece, tuple mir.Operand, at, size uint8, pos int32) {
	for r := tuple.Reg + mir.Reg(at); r < tuple.Reg+mir.Reg(at+size); r++ {
		list := a.lives.of(r)
		if i := after(list, pos); i < len(list) && list[i].end > p.until {
			a.stores = append(a.stores, a.access(mir.Spill, p.part(tuple.Kind, at, size), p.slot+4*int32(at)))
			return
		}
	}
}

func (a *allocator) access(op isa.Op, regs mir.Operand, offset int32) *mir.Inst {
	if op == mir.Spill && regs.Kind == mir.SGPR {
		a.f.Frame.SpilledSGPRs += int(regs.Size)
	} else if op == mir.Spill {
		a.f.Frame.SpilledVGPRs += int(regs.Size)
	}
	in := a.f.New(op, regs)
	in.Offset = offset
	return in
}
