package regalloc

import (
	"slices"

	"github.com/wavepipe/wavepipe/isa"
	"github.com/wavepipe/wavepipe/mir"
	"github.com/wavepipe/wavepipe/passes/internal/callconv"
)

// A value outlives a call in a VGPR that the callee's convention has it save, or in one that it is known to leave
// alone.
type calls struct {
	// promised is what all the callees' conventions keep, and preserved has the rest too.
	promised, preserved regSet
}

// savedVGPRs returns those that a function of either convention gives back.
func savedVGPRs(private bool) regSet {
	const stripes = 0xff00ff00ff00ff00
	if private {
		return regSet{w0: 0xff << mir.FirstSavedVGPR}
	}
	return regSet{stripes &^ (1<<mir.FirstSavedVGPR - 1), stripes, stripes, stripes}
}

// meetCallees finds which convention the function has, and what its calls leave alone.
func (a *allocator) meetCallees() {
	f, known := a.f, a.c.Bool("interprocedural")
	f.Private = known && callconv.IsPrivate(a.c.Func)
	a.promised, a.preserved = savedVGPRs(false), below(bankSize)
	if f.CallsUnknown {
		a.preserved = a.promised
	}
	for _, name := range f.Callees {
		callee := a.c.Module.LookupFunc(name)
		saved := savedVGPRs(known && callee != nil && callconv.IsPrivate(callee))
		if a.promised = a.promised.and(saved); known {
			abi, _ := a.c.Callee(name)
			saved.add(setOf(abi.Untouched, abi.MoreUntouched))
		}
		a.preserved = a.preserved.and(saved)
	}
}

func (a *allocator) noteEntrusted() {
	var taken regSet
	for _, gap := range a.lives.calls {
		taken.add(a.page.collect(gap, gap+1))
	}
	a.f.Entrusted, a.f.MoreEntrusted = taken.and(a.preserved).without(a.promised).export()
}

// noteUntouched tells the callers what nothing writes, and lower-frame what it must save on the callees' behalf.
func (a *allocator) noteUntouched(written regSet) {
	f := a.f
	if f.Role != mir.Callable {
		return
	}
	for _, r := range f.Frame.LaneVGPRs {
		written.include(isa.Reg(r).Index(), 1)
	}
	if a.spareVGPRs > 0 {
		written.include(f.Frame.SpareVGPR.Index(), 1)
	}
	saved := savedVGPRs(f.Private)
	f.Untouched, f.MoreUntouched = a.preserved.without(written).without(saved).export()
	for n := range saved.without(a.preserved).and(below(min(f.Target.VGPRs, bankSize))).all() {
		f.Frame.Exposed = append(f.Frame.Exposed, isa.V(n))
	}
}

// meetsCall reports whether a call runs in a stretch of gaps.
func (a *allocator) meetsCall(start, end int32) bool {
	i, _ := slices.BinarySearch(a.lives.calls, start)
	return i < len(a.lives.calls) && a.lives.calls[i] < end
}
