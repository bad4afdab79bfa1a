package regalloc

import (
	"cmp"
	"slices"

	"github.com/wavepipe/wavepipe/internal/leaf/table"
	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
)

// Before a VGPR goes to memory, the accumulators that the function has to spare take tuples for good. Matrix
// instructions, copies, and on a chip with one file most loads and stores, can name them as they are. Any other
// instruction gets a copy before or after it, so the tuples that need fewest of those go first.
type lodger struct {
	lodgings []lodging // by virtual dword; only that of a tuple's first is used
	families []mir.Reg
	loads    [2][]int32 // by gap: the live VGPRs, and AGPRs
}

// A family is the tuples that must be of one kind, as a product and its addend are.
type lodging struct {
	parent, next mir.Reg // the family's first member, and its next
	cost         float32
	size         int32
	fixed        bool
	moved        mir.Reg
}

// takesAGPR reports whether an instruction could have an accumulator for an operand.
func (a *allocator) takesAGPR(in *mir.Inst, n int) bool {
	info := in.Info()
	switch {
	case in.Op == mir.Copy || in.Op == mir.Undef:
		return true
	case in.Has(isa.MFMA):
		return n >= len(info.Operands) || info.Operands[n].May&isa.MayAGPR != 0
	case n >= len(info.Operands) || info.Operands[n].May&isa.MayAGPR == 0 || !a.f.Target.Has(isa.UnifiedVGPRFile):
		return false
	}
	return in.Has(isa.LDS|isa.VMEM) && in.Has(isa.Load) != in.Has(isa.Store) && in.Tied() == nil &&
		!in.Has(isa.Image) && (!in.Has(isa.TwoAddr) || in.Has(isa.Load))
}

func (a *allocator) family(r mir.Reg) *lodging {
	l := &a.lodgings[a.f.Whole(r).Reg]
	if l.parent != 0 {
		return &a.lodgings[l.parent]
	}
	return l
}

func (a *allocator) joinFamilies(x, y mir.Reg) {
	x, y = a.f.Whole(x).Reg, a.f.Whole(y).Reg
	x, y = cmp.Or(a.lodgings[x].parent, x), cmp.Or(a.lodgings[y].parent, y)
	if a.lodgings[x].size < a.lodgings[y].size {
		x, y = y, x
	}
	if x == y {
		return
	}
	first, last := &a.lodgings[x], y
	first.size, first.cost = first.size+a.lodgings[y].size, first.cost+a.lodgings[y].cost
	first.fixed = first.fixed || a.lodgings[y].fixed
	for r := y; r != 0; last, r = r, a.lodgings[r].next {
		a.lodgings[r].parent = x
	}
	first.next, a.lodgings[last].next = y, first.next
}

func (a *allocator) weighLodgings() {
	f := a.f
	a.lodgings, a.families = table.Sized(a.lodgings, f.NumRegs()), a.families[:0]
	for r := mir.FirstVirtual; int(r) < f.NumRegs(); r = f.Whole(r).End() {
		a.lodgings[r].size = int32(f.Whole(r).Size)
	}
	for _, b := range f.Layout {
		waterfall := a.isWaterfall(b)
		for _, in := range b.Insts {
			for n, o := range in.Args {
				if !a.mine(o) {
					continue
				}
				l := a.family(o.Reg)
				if !a.takesAGPR(in, n) || in.Op == mir.Copy {
					l.cost += frequency(b) * float32(o.Size)
				}
				unevenly := func(other mir.Operand) bool {
					return other.Overlaps(o) && (other.Reg != o.Reg || other.Size != o.Size)
				}
				l.fixed = l.fixed || waterfall || in.Flags&mir.AllLanes != 0 || in.Op == mir.Indexed ||
					n < int(in.NumDefs) && !a.takesAGPR(in, n) && slices.ContainsFunc(in.Args, unevenly)
			}
			if in.Has(isa.MFMA) && !in.Has(isa.Sparse) && in.Args[3].IsReg() {
				a.keepAlike(in.Args[0], in.Args[3])
			}
		}
	}
	for r := mir.FirstVirtual; int(r) < f.NumRegs(); r = f.Whole(r).End() {
		if l := &a.lodgings[r]; a.mine(f.Whole(r)) && l.parent == 0 && !l.fixed {
			a.families = append(a.families, r)
		}
	}
}

func (a *allocator) keepAlike(x, y mir.Operand) {
	switch {
	case a.mine(x) && a.mine(y):
		a.joinFamilies(x.Reg, y.Reg)
	case a.mine(x):
		a.family(x.Reg).fixed = true
	case a.mine(y):
		a.family(y.Reg).fixed = true
	}
}

// eachSegment visits the lives of a family's dwords.
func (a *allocator) eachSegment(family mir.Reg, visit func(segment)) {
	for member := family; member != 0; member = a.lodgings[member].next {
		for r := member; r < a.f.Whole(member).End(); r++ {
			for _, s := range a.lives.of(r) {
				visit(s)
			}
		}
	}
}

func (a *allocator) findLoads() {
	for i, kind := range [...]mir.Kind{mir.VGPR, mir.AGPR} {
		load := table.Sized(a.loads[i], a.lives.length()+1)
		for _, s := range a.lives.built {
			if a.f.Whole(s.reg).Kind == kind {
				load[s.start]++
				load[s.end]--
			}
		}
		for gap := 1; gap < len(load); gap++ {
			load[gap] += load[gap-1]
		}
		a.loads[i] = load
	}
}

// lodge moves families to the accumulators until the VGPRs are within a limit, and reports whether it moved any.
func (a *allocator) lodge(vgprs, agprs int32) (moved bool) {
	a.weighLodgings()
	a.findLoads()
	// A family is worth the gaps that it would relieve.
	crowded := make([]int32, len(a.loads[0])+1)
	for gap, load := range a.loads[0] {
		crowded[gap+1] = crowded[gap] + min(max(load-vgprs, 0), 1)
	}
	a.families = slices.DeleteFunc(a.families, func(r mir.Reg) bool {
		worth := float32(0)
		a.eachSegment(r, func(s segment) { worth += float32(crowded[s.end] - crowded[s.start]) })
		a.lodgings[r].cost = (a.lodgings[r].cost + 1) / worth
		return worth == 0
	})
	slices.SortStableFunc(a.families, func(x, y mir.Reg) int {
		return cmp.Compare(a.lodgings[x].cost, a.lodgings[y].cost)
	})
	for _, family := range a.families {
		helps, fits := false, true
		shift := func(by int32) {
			a.eachSegment(family, func(s segment) {
				a.f.Budget.Spend(int(s.end-s.start) / placesPerStep)
				for gap := s.start; gap < s.end; gap++ {
					helps = helps || a.loads[0][gap] > vgprs
					a.loads[0][gap], a.loads[1][gap] = a.loads[0][gap]-by, a.loads[1][gap]+by
					fits = fits && a.loads[1][gap] <= agprs
				}
			})
		}
		if shift(1); !helps || !fits {
			shift(-1)
			continue
		}
		for r := family; r != 0; r = a.lodgings[r].next {
			a.lodgings[r].moved, moved = a.newReg(mir.AGPR, int(a.f.Whole(r).Size)), true
			a.c.Count("values kept in accumulators", 1)
		}
	}
	for _, b := range a.f.Layout {
		a.out = a.f.Draft(len(b.Insts))
		for _, in := range b.Insts {
			a.rewriteLodged(in)
		}
		a.f.SetInsts(b, a.out)
	}
	return moved
}

func (a *allocator) rewriteLodged(in *mir.Inst) {
	var old, after []mir.Operand
	for n := len(in.Args) - 1; n >= 0; n-- { // sources before definitions
		o := &in.Args[n]
		if !a.mine(*o) || a.lodgings[a.f.Whole(o.Reg).Reg].moved == 0 {
			continue
		}
		first := a.f.Whole(o.Reg).Reg
		home := mir.Regs(mir.AGPR, a.lodgings[first].moved+o.Reg-first, int(o.Size))
		if a.takesAGPR(in, n) {
			o.Kind, o.Reg = home.Kind, home.Reg
			continue
		}
		// Equal operands, as tied ones are, share a copy. It follows its original in old.
		at := slices.Index(old, home)
		if at < 0 {
			at, old = len(old), append(old, home, mir.Regs(mir.VGPR, a.newReg(mir.VGPR, int(o.Size)), int(o.Size)))
			if n >= int(in.NumDefs) {
				a.out = append(a.out, a.f.New(mir.Copy, old[at+1], home))
			}
		}
		if o.Reg = old[at+1].Reg; n < int(in.NumDefs) {
			after = append(after, home, old[at+1])
		}
	}
	for a.out = append(a.out, in); len(after) > 0; after = after[2:] {
		a.out = append(a.out, a.f.New(mir.Copy, after[0], after[1]))
	}
}
