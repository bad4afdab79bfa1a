package regalloc

import (
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// A surveyed function has what the evictor asks of its blocks and of one bank's dwords.
type surveyed struct {
	places        []place
	placeOf       []int32             // by block
	dwords        []dword             // by virtual dword
	reads, writes table.Groups[int32] // by virtual dword; a reload does not count as a write
	changes       table.Groups[change]
}

// place is a block of the layout, in the graph that the bank's registers follow.
type place struct {
	start, end int32
	exit       int32 // the position before which the code for its edges goes
	firstPred  int32 // the earliest place that leads forwards to it
	loopEnd    int32 // of a loop's header: the end of the last block that leads back to it
	outer      int32 // the header of the loop round it, or -1
	// entered is what a header found in registers, and dropped what it is not to keep there.
	entered, dropped []mir.Reg
}

// change is a virtual or physical register coming to life or dying.
type change struct {
	reg mir.Reg
	by  int8
}

func (a *allocator) dword(r mir.Reg) *dword { return &a.dwords[r-mir.FirstVirtual] }

func (a *allocator) mine(o mir.Operand) bool {
	return o.Kind == a.bank.kind && o.Reg.Virtual() && !a.isSlot(o.Reg)
}

func (a *allocator) succs(b *mir.Block) []mir.BlockID {
	if a.bank.kind == mir.SGPR {
		return b.WaveSuccs
	}
	return b.Succs
}

func (a *allocator) survey() {
	f := a.f
	n := f.NumRegs() - int(mir.FirstVirtual)
	a.surveyPlaces()
	a.dwords = table.Sized(a.dwords, n)
	a.reads.Reset(n)
	a.writes.Reset(n)
	for i, b := range f.Layout {
		pos := a.places[i].start + 1
		for _, in := range b.Insts {
			a.surveyInst(in, pos)
			pos += width(in)
		}
	}
	a.reads.Finish()
	a.writes.Finish()

	a.changes.Reset(a.lives.length() + 1)
	for _, s := range a.lives.built {
		if a.inBank(s.reg) && (s.reg.Virtual() || a.bank.usable.has(a.bank.number(s.reg))) {
			a.changes.Add(int(s.start), change{s.reg, 1})
			a.changes.Add(int(s.end), change{s.reg, -1})
		}
	}
	a.changes.Finish()
}

func (a *allocator) surveyInst(in *mir.Inst, pos int32) {
	for n, o := range in.Args {
		for r := o.Reg; r < o.End() && a.mine(o); r++ {
			if n >= int(in.NumDefs) {
				a.reads.Add(int(r-mir.FirstVirtual), pos)
				continue
			}
			d := a.dword(r)
			if d.constant = nil; !d.defined && in.Op == mir.Copy && in.Args[1].IsImm() && !a.hasSlot(r) {
				d.constant = in
			}
			if d.defined = true; in.Op != mir.Reload {
				a.writes.Add(int(r-mir.FirstVirtual), pos)
			}
		}
	}
}

func (a *allocator) surveyPlaces() {
	f := a.f
	a.places, a.placeOf = table.Sized(a.places, len(f.Layout)), table.Sized(a.placeOf, len(f.Blocks))
	for i, b := range f.Layout {
		p := &a.places[i]
		p.start, p.end, p.firstPred, a.placeOf[b.ID] = a.lives.starts[i], a.lives.starts[i+1], int32(i), int32(i)
		// The spills of scalars do not depend on EXEC, and the terminators before the branches may name them.
		edges := b.FirstTerminator()
		for a.bank.kind == mir.SGPR && edges < len(b.Insts) && !b.Insts[edges].Has(isa.Branch) {
			edges++
		}
		if p.exit = p.end; len(a.succs(b)) > 0 {
			p.exit -= int32(len(b.Insts) - edges)
		}
	}
	for i, b := range f.Layout {
		for _, s := range a.succs(b) {
			if to := &a.places[a.placeOf[s]]; a.placeOf[s] <= int32(i) {
				to.loopEnd = a.places[i].end
			} else {
				to.firstPred = min(to.firstPred, int32(i))
			}
		}
	}
	outer := int32(-1)
	for i := range a.places {
		p := &a.places[i]
		for outer >= 0 && a.places[outer].loopEnd <= p.start {
			outer = a.places[outer].outer
		}
		if p.outer = outer; p.loopEnd > 0 {
			outer = int32(i)
		}
	}
}

// placeAt returns the block that holds a gap.
func (a *allocator) placeAt(gap int32) int {
	i, _ := slices.BinarySearch(a.lives.starts, gap+1)
	return i - 1
}

// liveAt returns the index of a dword's segment that covers a gap.
func (a *allocator) liveAt(r mir.Reg, gap int32) (int, bool) {
	list := a.lives.of(r)
	i := after(list, gap)
	return i, i < len(list) && list[i].start <= gap
}

// firstFrom returns the first of some ascending positions that is not before one.
func firstFrom(positions []int32, pos int32) int32 {
	if i, _ := slices.BinarySearch(positions, pos); i < len(positions) {
		return positions[i]
	}
	return never
}

// isWaterfall reports whether the wave repeats a block for different lanes. Until it has picked those,
// the block may write no vector register, since the others come by again.
func (a *allocator) isWaterfall(b *mir.Block) bool {
	return a.bank.kind != mir.SGPR && slices.Contains(b.WaveSuccs, b.ID) && len(b.Succs) == 1 && b.Succs[0] != b.ID &&
		slices.ContainsFunc(b.Insts[:b.FirstTerminator()], (*mir.Inst).WritesExec)
}
