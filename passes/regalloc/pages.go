package regalloc

import (
	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// A chip that has more VGPRs than an instruction can name has them in pages, and no tuple crosses from one to the next.
// Changing pages takes an instruction, so wide tuples fill them from the last, and leave the first to the many narrow
// ones.
type pager struct {
	pages [4]page
	page  *page  // the one at hand, which is the first except while a tuple is being placed
	low   []bool // by virtual tuple: it must be in the first
}

type page struct {
	occupied
	first  int // register
	usable regSet
}

func (b *bank) numPages() int { return max((b.budget+bankSize-1)/bankSize, 1) }

// size returns how many registers can be given out.
func (b *bank) size() int { return b.usable.count() + max(b.budget-bankSize, 0) }

func (a *allocator) clearPages() {
	for i := range a.bank.numPages() {
		p := &a.pages[i]
		if p.first, p.usable = i*bankSize, a.bank.usable; i > 0 {
			p.usable = below(min(a.bank.budget-p.first, bankSize))
		}
		p.reset(a.lives.length())
	}
	a.page = &a.pages[0]
}

// findPlace gives a tuple a place in some page, and failing that lets it hop.
func (a *allocator) findPlace(tuple mir.Operand) bool {
	const wide = 8
	n := a.bank.numPages()
	if n == 1 || a.low[tuple.Reg] {
		return a.place(tuple) || a.order == tightly && a.hop(tuple)
	}
	found := false
	for try := 0; !found && (try < n || try < 2*n && a.order == tightly); try++ {
		if a.page = &a.pages[try%n]; tuple.Size >= wide {
			a.page = &a.pages[n-1-try%n]
		}
		found = try < n && a.place(tuple) || try >= n && a.hop(tuple)
	}
	a.page = &a.pages[0]
	return found
}

// findLowTuples marks the operands that have no high bits, or whose instructions are not known yet.
func (a *allocator) findLowTuples() {
	a.low = table.Sized(a.low, a.f.NumRegs())
	for _, b := range a.f.Layout {
		for _, in := range b.Insts {
			operands := in.Info().Operands
			for n, o := range in.Args {
				scales := n < len(operands) &&
					(operands[n].Field == isa.FieldScaleA || operands[n].Field == isa.FieldScaleB)
				if a.mine(o) && (scales || in.Op == mir.InlineAsm || in.Op == mir.Indexed || in.Has(isa.Image)) {
					a.low[a.f.Whole(o.Reg).Reg] = true
				}
			}
		}
	}
}

// assignFewPages tries the budgets that leave room for more waves, and reports whether one is enough.
func (a *allocator) assignFewPages(most int) bool {
	t := a.f.Target
	for waves := t.Occupancy(bankSize, 0); waves > 0 && t.MaxVGPRs(waves) < most; waves-- {
		if a.useBank(a.vectorBank(t.MaxVGPRs(waves))); a.assignAsItIs() || a.assignTightly() {
			return true
		}
		clear(a.urgent)
	}
	return false
}
