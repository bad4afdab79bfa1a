package regalloc

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/pipeline/analysis"
)

// The spiller writes the code for the evictor's stays. A dword's slot holds its value whenever it is away. To that end
// a tuple is stored either after each write or wherever a dirty stay ends, whichever runs less often.
//
// Until the registers are assigned a slot is a virtual register too, so liveness tells which stores are needed
// and which slots can be shared, and the scheduler sees what a reload waits for.
type spiller struct {
	edits, exits []edit
	out          []*mir.Inst
	tracker      mir.Tracker
	webs
}

// An edit stores or reloads a dword before a position.
type edit struct {
	pos    int32
	reload bool
	reg    mir.Reg
}

func (a *allocator) insertSpillCode() {
	slices.SortFunc(a.stays, func(x, y stay) int {
		return cmp.Or(cmp.Compare(x.reg, y.reg), cmp.Compare(x.from, y.from))
	})
	a.edits = a.edits[:0]
	for rest := a.stays; len(rest) > 0; {
		n, end := 0, a.f.Whole(rest[0].reg).End()
		for n < len(rest) && rest[n].reg < end {
			n++
		}
		a.planTuple(rest[:n])
		rest = rest[n:]
	}
	slices.SortFunc(a.edits, func(x, y edit) int {
		if x.pos == y.pos && x.reload != y.reload { // a store may free the register that a reload takes
			if x.reload {
				return 1
			}
			return -1
		}
		return cmp.Or(cmp.Compare(x.pos, y.pos), cmp.Compare(x.reg, y.reg))
	})
	edits := slices.Compact(a.edits)
	for i, b := range a.f.Layout {
		pos := a.places[i].start + 1
		a.out = a.f.Draft(len(b.Insts))
		for _, in := range b.Insts {
			edits = a.apply(edits, pos)
			if !a.isIdleStore(in, pos) {
				a.out = append(a.out, in)
			}
			pos += width(in)
		}
		edits = a.apply(edits, pos)
		a.f.SetInsts(b, a.out)
	}
	a.sweepSpillCode()
}

// staysOf returns a dword's stays, once they are sorted.
func staysOf(stays []stay, r mir.Reg) []stay {
	by := func(s stay, r mir.Reg) int { return cmp.Compare(s.reg, r) }
	from, _ := slices.BinarySearchFunc(stays, r, by)
	to, _ := slices.BinarySearchFunc(stays, r+1, by)
	return stays[from:to]
}

// stayAt returns the one of a dword's stays that holds a moment, or nil.
func stayAt(stays []stay, at moment) *stay {
	i, _ := slices.BinarySearchFunc(stays, at+1, func(s stay, at moment) int { return cmp.Compare(s.from, at) })
	if i > 0 && at < stays[i-1].to {
		return &stays[i-1]
	}
	return nil
}

// isIdleStore finds again the stores that storesWhatIsAway picked out. The others' dwords have been brought back.
func (a *allocator) isIdleStore(in *mir.Inst, pos int32) bool {
	if in.Op != mir.Spill || !in.NamesSlot() || !a.mine(in.Args[1]) {
		return false
	}
	stays := staysOf(a.stays, in.Args[1].Reg)
	return len(stays) > 0 && stayAt(stays, during(pos-1)) == nil
}

func (a *allocator) planTuple(stays []stay) {
	tuple := a.f.Whole(stays[0].reg)
	first, saving := len(a.edits), float32(0)
	a.exits = a.exits[:0]
	for r := tuple.Reg; r < tuple.End(); r++ {
		if own := staysOf(stays, r); len(own) > 0 && a.dword(r).constant == nil {
			a.findExits(own)
			counted := -1
			for _, pos := range a.writes.Of(int(r - mir.FirstVirtual)) {
				at := a.placeAt(pos)
				if a.edits = append(a.edits, edit{pos: pos + 1, reg: r}); at != counted {
					saving, counted = saving+frequency(a.f.Layout[at]), at
				}
			}
		}
	}
	for _, e := range a.exits {
		saving -= frequency(a.f.Layout[a.placeAt(e.pos-1)])
	}
	if saving >= 0 {
		a.edits = append(a.edits[:first], a.exits...)
	}
	for _, s := range stays {
		if s.reloadAt > 0 {
			a.edits = append(a.edits, edit{s.reloadAt, true, s.reg})
		}
	}
}

// findExits lists where one dword's dirty stays end: inside a block, or on an edge to where it is away or taken for
// clean.
func (a *allocator) findExits(stays []stay) {
	r := stays[0].reg
	for _, s := range stays {
		if s.dirty == never {
			continue
		}
		if s.storeAt > 0 {
			a.exits = append(a.exits, edit{pos: s.storeAt, reg: r})
		}
		a.eachEdge(r, s.dirty/2, s.to/2+1, func(from, to *place) {
			if from.leaving() < s.dirty || from.leaving() >= s.to {
				return
			}
			if next := stayAt(stays, to.entering()); next == nil || next.dirty > to.entering() {
				a.exits = append(a.exits, edit{pos: from.exit, reg: r})
			}
		})
	}
}

// eachEdge visits the edges on which a dword is live, of the blocks whose last gap is in a range.
func (a *allocator) eachEdge(r mir.Reg, start, end int32, visit func(from, to *place)) {
	list := a.lives.of(r)
	for _, s := range list[after(list, start):] {
		if s.start >= end {
			break
		}
		for i := a.placeAt(max(s.start, start)); i < len(a.places) && a.places[i].end <= min(s.end, end); i++ {
			for _, id := range a.succs(a.f.Layout[i]) {
				to := &a.places[a.placeOf[id]]
				if _, live := a.liveAt(r, to.start); live {
					visit(&a.places[i], to)
				}
			}
		}
	}
}

// apply writes the edits of a position, with one instruction for each run of a tuple, and returns the rest.
func (a *allocator) apply(edits []edit, pos int32) []edit {
	for len(edits) > 0 && edits[0].pos == pos {
		e, n := edits[0], 1
		constant := a.dword(e.reg).constant
		for end := a.f.Whole(e.reg).End(); n < len(edits) && e.reg+mir.Reg(n) < end &&
			edits[n] == (edit{pos, e.reload, e.reg + mir.Reg(n)}) && a.dword(edits[n].reg).constant == constant; {
			n++
		}
		regs := mir.Regs(a.bank.kind, e.reg, n)
		var in *mir.Inst
		switch {
		case constant != nil:
			in = a.f.New(mir.Copy, regs, constant.Args[1].Part(int(e.reg-constant.Args[0].Reg), n))
		case e.reload:
			in = a.f.New(mir.Reload, regs, a.slotFor(regs))
		default:
			in = a.f.New(mir.Spill, a.slotFor(regs), regs)
			in.NumDefs = 1
		}
		if len(a.out) > 0 {
			in.Flags |= a.out[len(a.out)-1].Flags & mir.Terminator
		}
		a.out, edits = append(a.out, in), edits[n:]
	}
	return edits
}

// sweepSpillCode removes the stores, reloads and constants that nothing reads. Liveness may then say too much.
func (a *allocator) sweepSpillCode() {
	analysis.Liveness.Forget(a.c)
	live, t := analysis.Liveness.Of(a.c), &a.tracker
	removable := func(in *mir.Inst) bool {
		return in.NamesSlot() || in.Op == mir.Copy && in.Args[1].IsImm() && a.mine(in.Args[0])
	}
	t.Reset(a.f)
	for _, b := range slices.Backward(a.f.Layout) {
		if !slices.ContainsFunc(b.Insts, removable) {
			continue
		}
		t.Enter(live, b.ID)
		for _, in := range slices.Backward(b.Insts) {
			dead := removable(in)
			for i := 0; dead && i < int(in.Args[0].Size); i++ {
				dead = !t.Has(in.Args[0].Reg + mir.Reg(i))
			}
			if t.Retreat(in); dead {
				in.Op = 0
			}
		}
		b.Sweep()
	}
}

// newReg returns a register that the allocator's tables have room for.
func (a *allocator) newReg(kind mir.Kind, size int) mir.Reg {
	r, n := a.f.NewReg(kind, size).Reg, a.f.NumRegs()
	a.origin, a.urgent = table.Grown(a.origin, n), table.Grown(a.urgent, n)
	for len(a.phys) < n {
		a.phys = append(a.phys, unassigned)
	}
	return r
}
